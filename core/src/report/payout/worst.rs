//! Where a team lost the most.

use std::cmp::Reverse;

use alloy_primitives::B256;

use crate::fetch::tokens::Token;
use crate::payout::Statement;
use crate::payout::figures::{Missed, TokenTotal};
use crate::payout::rows::TransactionRow;
use crate::report::document::{Block, Facts, Line, Section};
use crate::report::page::explorer_link;
use crate::text::amount::Coin;
use crate::text::{count, excerpt, short};

/// The most rows of each list. The JSON and the CSV have all.
const SHOWN: usize = 10;

fn aside(text: Option<String>) -> Block {
    Block::paragraph(text.map(|text| Line::default().soft(text)))
}

fn rest(all: usize, what: &str) -> Block {
    aside((all > SHOWN).then(|| format!("The JSON has all {all} {what}.")))
}

impl Statement {
    fn link(&self, line: Line, hash: B256) -> Line {
        line.link(short(hash), explorer_link(self.books.network, hash))
    }

    pub(super) fn worst_penalties(&self) -> Section {
        let mut missed: Vec<&Missed> = self.figures.missed.iter().collect();
        // One that is unknown may be the worst of all.
        missed.sort_by_key(|it| (it.penalty_wei.is_some(), Reverse(it.penalty_wei)));
        let mut facts = Facts::default();
        for it in missed.iter().take(SHOWN) {
            let detail = excerpt(it.detail.as_deref().unwrap_or(it.why.key()), 300);
            let line = Line::default().strong(self.coin().fixed(it.penalty_wei));
            let line = line.plain(format!("  {detail}"));
            let line = match it.tx_hash {
                Some(hash) => self.link(line.plain("  "), hash),
                None => line,
            };
            facts.add(&format!("Auction {}", it.auction_id), line);
        }
        Section::new("Worst penalties", [Block::Facts(facts), rest(missed.len(), "missed wins")])
    }

    fn token_row(&self, total: &TokenTotal) -> Vec<String> {
        let known = self.books.tokens.iter().find(|token| token.address == total.token);
        let symbol = known.and_then(|it| it.symbol.as_deref()).map(|it| excerpt(it, 64));
        let token =
            Token { address: total.token, symbol, decimals: known.and_then(|it| it.decimals) };
        vec![
            token.name(),
            token.amount(total.atoms),
            total.transactions.to_string(),
            Coin::cell(total.wei),
        ]
    }

    pub(super) fn worst_slippage(&self) -> Section {
        let value = format!("Slippage, {}", self.coin().symbol);
        let tokens = &self.figures.slippage_by_token;
        let rows = tokens.iter().take(SHOWN).map(|total| self.token_row(total));
        let by_token = Block::table(["Token", "Left over", "Settlements", &value], 1, rows);

        let settled = || self.books.transactions.iter().filter(|row| row.may_settle());
        let is_loss = |row: &&TransactionRow| row.slippage_wei.is_some_and(|it| it.0.is_negative());
        let mut losses: Vec<_> = settled().filter(is_loss).collect();
        losses.sort_by_key(|row| row.slippage_wei);
        let loss_row = |row: &&TransactionRow| {
            let auction = row.auction_id.map(|id| id.to_string());
            vec![
                self.link(Line::default(), row.tx_hash),
                auction.into(),
                Coin::cell(row.slippage_wei).into(),
            ]
        };
        let rows = losses.iter().take(SHOWN).map(loss_row);
        let by_transaction = Block::table(["Settlement", "Auction", &value], 2, rows);

        let unknown = || settled().filter(|row| row.slippage_wei.is_none());
        let example = unknown().next().map(|row| {
            let cause = excerpt(row.doubt.as_deref().unwrap_or("no cause is known"), 200);
            let left_out = count(unknown().count(), "settlement");
            format!(
                "Left out: {left_out} of unknown slippage. For {}, {cause}.",
                short(row.tx_hash)
            )
        });
        let blocks = [
            by_token,
            rest(tokens.len(), "tokens"),
            by_transaction,
            rest(losses.len(), "losses"),
            aside(example),
        ];
        Section::new("Worst slippage", blocks)
    }
}
