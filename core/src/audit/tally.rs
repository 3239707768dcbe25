//! Counts and totals over rows.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::B256;
use serde::Serialize;

use super::figures::Destination;
use super::row::Row;
use super::totals::Totals;
use crate::certify::Verdict;
use crate::certify::best_price::totals::PriceTotals;
use crate::protocol::network::Network;
use crate::protocol::order::OrderUid;

/// Counts and totals over rows.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Tally {
    pub(crate) certified: usize,
    errors: usize,
    pub(crate) verdicts: Verdicts,
    /// By `<check id>:<verdict>`.
    pub(crate) flagged: BTreeMap<String, usize>,
    /// The rows that have a warning, by its kind.
    pub(crate) warnings: BTreeMap<String, usize>,
    pub(crate) trades: usize,
    /// Trades that some total in wei lacks, since a fee or a price is unknown.
    pub(crate) incomplete_trades: usize,
    pub(crate) estimated_trades: usize,
    pub(crate) totals: BTreeMap<Network, Totals>,
    /// The trades against public pools, if they were compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) best_price: Option<PriceTotals>,
    /// Each trade in the totals: its transaction, its order, and which fill of that order in the
    /// transaction it is. Several rows may hold one trade, but its money counts once.
    #[serde(skip)]
    counted: BTreeSet<(B256, OrderUid, usize)>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "UPPERCASE")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Verdicts {
    pub(crate) pass: usize,
    pub(crate) uncertain: usize,
    pub(crate) violation: usize,
}

impl Tally {
    /// Counts one row.
    pub fn add(&mut self, row: &Row) {
        self.errors += usize::from(row.error.is_some());
        let (Some(verdict), Some(network), Some(hash)) = (row.verdict, row.network, row.tx_hash)
        else {
            return;
        };
        self.certified += 1;
        *match verdict {
            Verdict::Violation => &mut self.verdicts.violation,
            Verdict::Pass => &mut self.verdicts.pass,
            _ => &mut self.verdicts.uncertain,
        } += 1;
        for flag in &row.flagged {
            *self.flagged.entry(format!("{}:{}", flag.check, flag.verdict)).or_default() += 1;
        }
        for kind in row.warning_kinds() {
            *self.warnings.entry(kind.to_owned()).or_default() += 1;
        }
        let mut fills = BTreeMap::<OrderUid, usize>::new();
        for trade in &row.trades {
            let fill = fills.entry(trade.uid).or_default();
            *fill += 1;
            if !self.counted.insert((hash, trade.uid, *fill)) {
                continue;
            }
            self.trades += 1;
            let native = Destination::BASIC.map(|destination| trade.native.get(destination));
            self.incomplete_trades += usize::from(native.contains(&None));
            self.estimated_trades += usize::from(trade.fees_estimated);
            self.totals.entry(network).or_default().add(hash, trade);
            if let Some(check) = &trade.best_price {
                self.best_price.get_or_insert_default().add(
                    network,
                    hash,
                    trade.surplus_token(),
                    check,
                );
            }
        }
    }

    /// Forgets which trades it has counted, for a caller that gives each transaction once.
    pub(super) fn forget_trades(&mut self) {
        self.counted.clear();
    }

    /// Adds the counts of another chain.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.certified += other.certified;
        self.errors += other.errors;
        self.verdicts.pass += other.verdicts.pass;
        self.verdicts.uncertain += other.verdicts.uncertain;
        self.verdicts.violation += other.verdicts.violation;
        for (own, others) in
            [(&mut self.flagged, &other.flagged), (&mut self.warnings, &other.warnings)]
        {
            others.iter().for_each(|(key, rows)| *own.entry(key.clone()).or_default() += rows);
        }
        self.trades += other.trades;
        self.incomplete_trades += other.incomplete_trades;
        self.estimated_trades += other.estimated_trades;
        self.totals.extend(other.totals.clone());
        if let Some(prices) = &other.best_price {
            self.best_price.get_or_insert_default().absorb(prices);
        }
    }

    /// The rows whose certificate is missing or incomplete.
    pub fn errors(&self) -> usize {
        self.errors
    }

    /// The rows with this overall verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        match verdict {
            Verdict::Pass => self.verdicts.pass,
            Verdict::Info => 0,
            Verdict::Uncertain => self.verdicts.uncertain,
            Verdict::Violation => self.verdicts.violation,
        }
    }
}
