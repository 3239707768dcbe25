//! The running totals of many replays.

use std::collections::BTreeMap;
use std::fmt;

use super::order::{Flag, Regime};
use super::summary::listed;
use super::{Report, Verdict};
use crate::Network;
use crate::text::amount::in_atoms;
use crate::text::{count, excerpt};

const DIFFERENCES_SHOWN: usize = 20;

/// Totals over several auctions. It displays as a summary of a few lines.
#[derive(Default)]
pub struct Corpus {
    auctions: BTreeMap<Verdict, usize>,
    orders: BTreeMap<Verdict, usize>,
    regimes: BTreeMap<Regime, usize>,
    flags: BTreeMap<Flag, usize>,
    inferred: usize,
    /// Whether each distinct order has matched in some auction.
    has_matched: BTreeMap<(Network, String), bool>,
    first_differences: Vec<String>,
}

fn add_counts<T: Copy + Ord>(totals: &mut BTreeMap<T, usize>, counts: &BTreeMap<T, usize>) {
    for (key, count) in counts {
        *totals.entry(*key).or_default() += count;
    }
}

impl Corpus {
    /// Counts one replay.
    pub fn add(&mut self, report: &Report) {
        *self.auctions.entry(report.overall()).or_default() += 1;
        add_counts(&mut self.orders, &report.summary.verdicts);
        add_counts(&mut self.regimes, &report.summary.regimes);
        add_counts(&mut self.flags, &report.summary.flags);
        self.inferred += report.summary.inferred_matches;
        let network = report.config.network;
        for order in &report.judgement.orders {
            let uid = order.uid().filter(|uid| !uid.is_empty());
            if let Some(uid) = uid {
                *self.has_matched.entry((network, uid.to_owned())).or_default() |=
                    order.verdict() == Verdict::Match;
            }
            if order.verdict() == Verdict::Difference
                && self.first_differences.len() < DIFFERENCES_SHOWN
            {
                let env = report.env;
                let auction = report.auction_name();
                let uid = excerpt(uid.unwrap_or("no uid"), 114);
                let published = in_atoms(order.published());
                let expected = in_atoms(order.expected());
                self.first_differences.push(format!(
                    "{network} {env} {auction} {uid}: published {published}, expected {expected}"
                ));
            }
        }
    }

    /// Whether any order of any auction is a difference.
    pub fn has_difference(&self) -> bool {
        self.orders.contains_key(&Verdict::Difference)
    }
}

impl fmt::Display for Corpus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let auctions = self.auctions.values().sum::<usize>();
        let orders = self.orders.values().sum::<usize>();
        let matched = self.has_matched.values().filter(|has_matched| **has_matched).count();
        writeln!(f, "auctions replayed: {auctions} ({})", listed(&self.auctions))?;
        writeln!(f, "order instances: {orders} ({})", listed(&self.orders))?;
        writeln!(f, "distinct orders: {}, of which {matched} matched", self.has_matched.len())?;
        writeln!(f, "regimes: {} ({} inferred)", listed(&self.regimes), self.inferred)?;
        for (flag, orders) in &self.flags {
            writeln!(f, "doubtful: {} with {}", count(*orders, "order"), flag.meaning())?;
        }
        self.first_differences.iter().try_for_each(|line| writeln!(f, "difference: {line}"))
    }
}
