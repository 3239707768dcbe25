//! A statement's totals by wallet, by chain and by pair.

use std::cmp::Reverse;

use crate::audit::statement::figures::PairSums;
use crate::audit::statement::sums::Sums;
use crate::audit::{Audit, Scope, Statement};
use crate::report::document::{Block, Section};
use crate::text::amount::{UNKNOWN, percentage};
use crate::text::{count, short};

/// The JSON has the pairs, and a partner's traders, past this many.
const ROWS_SHOWN: usize = 15;

/// One row of a table: its words, and its totals unless they are unknown.
pub(super) type Group<'a> = (Vec<String>, Option<&'a Sums>);

impl Statement {
    fn figure_names(&self) -> &'static [&'static str] {
        match self.scope() {
            Scope::Partner(_) => &["Trades", "Volume", "Gross fees", "After the cut"],
            _ => &["Trades", "Volume", "Fees", "Of volume", "Against quotes"],
        }
    }

    fn figure_cells(&self, sums: Option<&Sums>) -> Vec<String> {
        let Some(sums) = sums else { return vec![UNKNOWN.to_owned(); self.figure_names().len()] };
        let fills = sums.fills;
        let mut cells = vec![fills.to_string(), sums.volume.cell(fills)];
        if let Scope::Partner(_) = self.scope() {
            cells.extend([sums.partner_gross.cell(fills), sums.partner_net.cell(fills)]);
        } else {
            let share = match sums.fees.percent() {
                None if fills == 0 => "-".to_owned(),
                None => UNKNOWN.to_owned(),
                share => percentage(share),
            };
            cells.extend([sums.fees.cell(fills), share, sums.vs_quote.cell(fills)]);
        }
        cells
    }

    /// A table of groups, with a note if some total covers only a part of its trades.
    pub(super) fn totals_table(&self, names: &[&str], groups: Vec<Group<'_>>) -> Vec<Block> {
        let mut is_starred = false;
        let mut rows = Vec::new();
        for (words, sums) in groups {
            let cells = self.figure_cells(sums);
            is_starred |= cells.iter().any(|cell| cell.ends_with('*'));
            rows.push([words, cells].concat());
        }
        let table =
            Block::table(names.iter().chain(self.figure_names()).copied(), names.len(), rows);
        let note =
            is_starred.then(|| Block::note("* Only the trades for which the figure is known."));
        [table].into_iter().chain(note).collect()
    }

    pub(super) fn by_wallet(&self) -> Section {
        let sums = &self.figures.by_wallet;
        let wallets = self.wallets();
        if wallets.is_empty() {
            let groups = sums.iter().map(|(wallet, sums)| (vec![short(wallet)], Some(sums)));
            return Section::new(
                "By trader",
                self.largest(&["Trader"], groups.collect(), "trader"),
            );
        }
        let name = |wallet| match self.terms.label(wallet) {
            Some(label) => format!("{label} ({})", short(wallet)),
            None => short(wallet),
        };
        // Where something is missing, a wallet without trades has unknown totals, not empty ones.
        let known = |wallet| sums.get(wallet).filter(|sums| sums.fills > 0 || self.is_complete());
        let groups = wallets.iter().map(|wallet| (vec![name(*wallet)], known(wallet)));
        let groups = groups.filter(|_| wallets.len() > 1).collect();
        Section::new("By wallet", self.totals_table(&["Wallet"], groups))
    }

    pub(super) fn by_chain(&self) -> Section {
        let group = |audit: &Audit| {
            let sums = self.figures.by_network.get(&audit.network).map(|chain| &chain.sums);
            // A chain on which nothing could be read has unknown totals, not empty ones.
            let sums = sums.filter(|sums| sums.fills > 0 || audit.is_complete());
            (vec![audit.network.title().to_owned()], sums)
        };
        let groups = self.audits().filter(|_| self.chains.len() > 1).map(group).collect();
        Section::new("By chain", self.totals_table(&["Chain"], groups))
    }

    pub(super) fn by_pair(&self) -> Section {
        let has_chains = self.chains.len() > 1;
        let words = |pair: &PairSums| {
            let sold = pair.sold_token.amount(pair.sold.atoms);
            let received = pair.received_token.amount(pair.received.atoms);
            let chain = has_chains.then(|| pair.network.title().to_owned());
            [sold, received].into_iter().chain(chain).collect()
        };
        let groups = self.figures.by_pair.values().map(|pair| (words(pair), Some(&pair.sums)));
        let names: &[_] =
            if has_chains { &["Sold", "Received", "Chain"] } else { &["Sold", "Received"] };
        Section::new("By pair", self.largest(names, groups.collect(), "pair"))
    }

    /// The groups with the most volume.
    fn largest(&self, names: &[&str], mut groups: Vec<Group<'_>>, noun: &str) -> Vec<Block> {
        groups.sort_by_key(|(_, sums)| Reverse(sums.map(|sums| (sums.volume.usd, sums.fills))));
        let hidden = groups.len().saturating_sub(ROWS_SHOWN);
        groups.truncate(ROWS_SHOWN);
        let mut blocks = self.totals_table(names, groups);
        let more =
            format!("The ledger and the JSON have {}.", count(hidden, &format!("smaller {noun}")));
        blocks.extend((hidden > 0).then(|| Block::note(more)));
        blocks
    }
}
