//! What only the whole auction can tell: which bound was in force, and which matches to doubt.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};

use super::Verdict;
use super::dollars::{DollarToken, Dollars, are_far_apart};
use super::order::{Finding, Flag, Regime, Replayed};
use super::reference::Reference;
use super::settings::Config;
use crate::wire::cap_body::{CapOrder, IfObject, Tokens};

/// Every order of an auction, replayed.
pub(crate) struct Judgement {
    /// In the body's order.
    pub(crate) orders: Vec<Replayed>,
    /// The dollar tokens, all with one bound, through which some caps were explained.
    pub(crate) inferred_tokens: Vec<DollarToken>,
}

pub(super) fn judge(
    orders: &[IfObject<CapOrder>],
    tokens: &Tokens,
    config: &Config,
    reference: &Reference,
    strict: bool,
) -> Judgement {
    let replay = |order: &IfObject<_>| {
        Replayed::new(order.0.as_ref(), tokens, config, reference.bound, strict)
    };
    let mut orders: Vec<Replayed> = orders.iter().map(replay).collect();
    let dollars = Dollars::of(tokens, config);
    if reference.bound.is_none() {
        doubt_unknown_bound(&mut orders, &dollars, reference);
    }
    let retained = reference.retained.map(|retained| retained.bound);
    let mut inferred_tokens = Vec::new();
    if !strict && !explain(&mut orders, retained, Finding::RetainedBound) {
        let bound = other_bound(&orders, &dollars.tokens);
        explain(&mut orders, bound, Finding::OtherBound);
        inferred_tokens.extend(dollars.tokens.iter().filter(|token| Some(token.bound) == bound));
    }
    doubt_correlations(&mut orders, tokens);
    Judgement { orders, inferred_tokens }
}

/// Flags matches that are too large for any likely bound. Without the reference price, a factor
/// alone would reproduce a cap of any size.
fn doubt_unknown_bound(orders: &mut [Replayed], dollars: &Dollars, reference: &Reference) {
    for order in orders.iter_mut().filter(|order| order.verdict() == Verdict::Match) {
        let Some(cap) = order.published() else { continue };
        let is_allowed = reference.retained.map(|retained| cap <= retained.bound);
        if is_allowed == Some(false) {
            order.flags.push(Flag::RetainedContradiction);
        }
        if is_allowed != Some(true) && dollars.rule_out(cap) {
            order.flags.push(Flag::ImplausibleBound);
            order.finding = Finding::AboveFairBound;
        }
    }
}

/// Gives `finding` to the orders that `bound` explains, and tells whether there were any.
fn explain(orders: &mut [Replayed], bound: Option<U256>, finding: Finding) -> bool {
    let explained =
        orders.iter_mut().filter(|order| bound.is_some() && order.needed_bound() == bound);
    explained.map(|order| order.finding = finding).count() > 0
}

/// The dollar token's bound that explains most orders and upsets no match. An auction has only one.
fn other_bound(orders: &[Replayed], tokens: &[DollarToken]) -> Option<U256> {
    let mut highest_match = U256::ZERO;
    for order in orders {
        match order.regime() {
            Some(Regime::AbsoluteBound | Regime::NoPriceFallback) => return None,
            Some(_) => highest_match = highest_match.max(order.published()?),
            None => {}
        }
    }
    let possible = tokens.iter().filter(|token| token.bound >= highest_match);
    let mut votes: BTreeMap<U256, usize> = possible.map(|token| (token.bound, 0)).collect();
    for needed in orders.iter().filter_map(Replayed::needed_bound) {
        votes.entry(needed).and_modify(|votes| *votes += 1);
    }
    let (bound, votes) = votes.into_iter().max_by_key(|(_, votes)| *votes)?;
    (votes > 0).then_some(bound)
}

/// Flags the correlated factor on a pair that is priced far apart, or has its full factor elsewhere.
fn doubt_correlations(orders: &mut [Replayed], tokens: &Tokens) {
    if !orders.iter().any(|order| order.finding == Finding::Correlated) {
        return;
    }
    let unordered = |[a, b]: [Address; 2]| [a.min(b), a.max(b)];
    let at_full_factor: BTreeSet<_> = orders
        .iter()
        .filter(|order| order.finding == Finding::Stated)
        .filter_map(|order| order.figures.as_ref())
        .filter(|figures| figures.correlated.is_some() && figures.correlated != figures.expected)
        .map(|figures| unordered(figures.pair))
        .collect();
    for order in orders.iter_mut().filter(|order| order.finding == Finding::Correlated) {
        let Some(pair) = order.figures.as_ref().map(|figures| figures.pair) else { continue };
        order.flags.extend(are_far_apart(tokens, pair).then_some(Flag::ImplausibleCorrelation));
        order
            .flags
            .extend(at_full_factor.contains(&unordered(pair)).then_some(Flag::InconsistentPair));
    }
}
