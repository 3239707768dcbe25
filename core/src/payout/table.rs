//! A statement as a table, with a row for each auction that an address of the team won.

use std::collections::BTreeMap;

use alloy_primitives::I256;

use super::Statement;
use super::figures::{as_signed, sum_all, wei};
use super::rows::{RewardRow, TransactionRow};
use crate::text::utc;

const COLUMNS: [&str; 19] = [
    "auction_id",
    "time",
    "deadline_block",
    "solver",
    "wins",
    "fate",
    "score_wei",
    "reference_score_wei",
    "uncapped_wei",
    "upper_cap_wei",
    "penalty_cap_wei",
    "reward_wei",
    "penalty_wei",
    "network_fees_wei",
    "slippage_wei",
    "gas_wei",
    "net_wei",
    "tx_hash",
    "note",
];

fn cell(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

fn sum(parts: impl IntoIterator<Item = Option<I256>>) -> Option<I256> {
    wei(sum_all(parts))
}

/// A cell's text, which a spreadsheet must not take for a formula.
fn as_text(note: Option<&String>) -> String {
    let note = cell(note.map(|note| crate::text::excerpt(note, 300)));
    if note.starts_with(['=', '+', '-', '@']) { format!("'{note}") } else { note }
}

impl Statement {
    /// The cells of its CSV: a header, a row for each auction won, and one for each transaction that
    /// belongs to none of them. Unknown is an empty cell.
    pub fn table(&self) -> impl Iterator<Item = Vec<String>> {
        let mut by_auction = BTreeMap::<_, Vec<&TransactionRow>>::new();
        let mut others = Vec::new();
        let won = &self.books.auctions;
        for sent in &self.books.transactions {
            let key = (sent.auction_id, sent.solver);
            match won.binary_search_by_key(&key, |row| (Some(row.auction_id), row.solver)) {
                Ok(_) => by_auction.entry(key).or_default().push(sent),
                Err(_) => others.push(sent),
            }
        }
        let of_auction = move |row: &RewardRow| {
            let sent = by_auction.get(&(Some(row.auction_id), row.solver));
            auction_cells(row, sent.map_or(&[], Vec::as_slice))
        };
        let header = COLUMNS.map(str::to_owned).to_vec();
        [header]
            .into_iter()
            .chain(won.iter().map(of_auction))
            .chain(others.into_iter().map(other_cells))
    }
}

/// The network fees, the slippage, the gas, and the net of these and `reward`.
fn money(reward: Option<I256>, sent: &[&TransactionRow]) -> [String; 4] {
    let fees = sum(sent.iter().map(|it| wei(it.network_fees_wei)));
    let slippage = sum(sent.iter().map(|it| wei(it.slippage_wei)));
    let gas = sum(sent.iter().map(|it| as_signed(it.gas_wei)));
    let net = sum([reward, fees, slippage, gas.and_then(I256::checked_neg)]);
    [fees, slippage, gas, net].map(cell)
}

fn hashes(sent: &[&TransactionRow]) -> String {
    sent.iter().map(|it| it.tx_hash.to_string()).collect::<Vec<_>>().join(" ")
}

fn auction_cells(row: &RewardRow, sent: &[&TransactionRow]) -> Vec<String> {
    let worst = row.missed().or(row.wins.iter().max_by_key(|win| win.fate));
    let mut cells = vec![
        row.auction_id.to_string(),
        cell(row.time.map(utc)),
        row.deadline_block.to_string(),
        format!("{:#x}", row.solver),
        row.wins.len().to_string(),
        cell(worst.map(|win| win.fate.key())),
        cell(sum(row.wins.iter().map(|win| as_signed(win.score_wei)))),
        cell(as_signed(row.reference_score_wei)),
        cell(wei(row.uncapped_wei)),
        cell(as_signed(row.upper_cap_wei)),
        cell(as_signed(row.penalty_cap_wei)),
        cell(wei(row.reward_wei)),
        cell(row.penalty()),
    ];
    cells.extend(money(wei(row.reward_wei), sent));
    let doubt = || row.doubt.as_ref().or(sent.iter().find_map(|it| it.doubt.as_ref()));
    cells.extend([hashes(sent), as_text(worst.and_then(|win| win.detail.as_ref()).or_else(doubt))]);
    cells
}

/// A cancellation, or a settlement whose auction belongs to another period.
fn other_cells(sent: &TransactionRow) -> Vec<String> {
    let blank = String::new;
    let solver = format!("{:#x}", sent.solver);
    let mut cells = vec![cell(sent.auction_id), blank(), blank(), solver, "0".to_owned()];
    cells.extend(vec![blank(); 8]);
    cells.extend(money(Some(I256::ZERO), &[sent]));
    let kind = format!("{} transaction outside the auctions won", sent.kind.key());
    cells.extend([hashes(&[sent]), as_text(sent.doubt.as_ref().or(Some(&kind)))]);
    cells
}
