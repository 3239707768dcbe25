//! Counts and totals over rows.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, B256, U256};
use serde::{Serialize, Serializer};

use super::row::{Row, Split};
use crate::certify::Verdict;
use crate::fetch::tokens::Token;
use crate::protocol::network::Network;
use crate::protocol::order::OrderUid;
use crate::text::Decimal;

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
    /// Trades of which some figure is unknown, and so is missing from the totals.
    pub(crate) incomplete_trades: usize,
    pub(crate) estimated_trades: usize,
    pub(crate) totals: BTreeMap<Network, Totals>,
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

/// A sum that has overflowed is `None`.
type Sums = Split<Option<Decimal<U256>>>;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Totals {
    /// In wei, each trade at its own auction's prices.
    pub(crate) native: Sums,
    #[serde(serialize_with = "values")]
    #[cfg_attr(feature = "schemas", schemars(with = "Vec<TokenTotals>"))]
    pub(crate) by_token: BTreeMap<Address, TokenTotals>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct TokenTotals {
    pub(crate) token: Token,
    pub(crate) atoms: Sums,
}

fn values<S: Serializer>(
    map: &BTreeMap<Address, TokenTotals>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(map.values())
}

fn zeros() -> Sums {
    Split::of([Some(Decimal(U256::ZERO)); 4])
}

fn add(sums: &mut Sums, amounts: Sums) {
    let mut parts = sums.parts();
    for (sum, amount) in parts.iter_mut().zip(amounts.parts()) {
        *sum = sum.and_then(|sum| sum.0.checked_add(amount.unwrap_or_default().0)).map(Decimal);
    }
    *sums = Split::of(parts);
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
            self.incomplete_trades += usize::from(trade.native.parts().contains(&None));
            self.estimated_trades += usize::from(trade.fees_estimated);
            let totals = self
                .totals
                .entry(network)
                .or_insert_with(|| Totals { native: zeros(), by_token: BTreeMap::new() });
            add(&mut totals.native, trade.native);
            if let Some(token) = trade.surplus_token() {
                let fresh = || TokenTotals { token: token.clone(), atoms: zeros() };
                add(
                    &mut totals.by_token.entry(token.address).or_insert_with(fresh).atoms,
                    trade.atoms,
                );
            }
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
