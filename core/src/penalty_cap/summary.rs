//! A replay's counts.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Verdict;
use super::order::{Flag, Regime, Replayed};
use super::reference::Reference;
use crate::wire::cap_body::Tokens;

/// How many orders had each verdict, regime and flag.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct CapCounts {
    pub(crate) orders: usize,
    distinct_orders: usize,
    pub(crate) verdicts: BTreeMap<Verdict, usize>,
    pub(crate) regimes: BTreeMap<Regime, usize>,
    pub(crate) inferred_matches: usize,
    pub(crate) matches_with_unknown_bound: usize,
    reference_price_in_body: bool,
    reference_price_retained: bool,
    prices: usize,
    pub(crate) flags: BTreeMap<Flag, usize>,
    /// For each factor in ppm, how many differences it would explain.
    pub(crate) implied_ppm: BTreeMap<u32, usize>,
}

pub(super) fn tally<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts
}

impl CapCounts {
    pub(super) fn of(orders: &[Replayed], tokens: &Tokens, reference: &Reference) -> Self {
        let all = || orders.iter();
        let matches = all().filter(|order| order.verdict() == Verdict::Match).count();
        Self {
            orders: orders.len(),
            distinct_orders: all().filter_map(Replayed::uid).collect::<BTreeSet<_>>().len(),
            verdicts: tally(all().map(Replayed::verdict)),
            regimes: tally(all().filter_map(Replayed::regime)),
            inferred_matches: all().filter(|order| order.is_inferred()).count(),
            matches_with_unknown_bound: if reference.bound.is_none() { matches } else { 0 },
            reference_price_in_body: reference.price.is_some(),
            reference_price_retained: reference.retained.is_some(),
            prices: tokens.0.values().filter_map(|token| token.reference_price.value()).count(),
            flags: tally(all().flat_map(|order| order.flags.iter().copied())),
            implied_ppm: tally(all().filter_map(Replayed::implied_factor).map(|factor| factor.0)),
        }
    }
}

/// `3 MATCH, 1 DIFFERENCE`.
pub(super) fn listed<T: Copy + Into<&'static str>>(counts: &BTreeMap<T, usize>) -> String {
    let parts: Vec<_> =
        counts.iter().map(|(name, count)| format!("{count} {}", (*name).into())).collect();
    if parts.is_empty() { "none".to_owned() } else { parts.join(", ") }
}
