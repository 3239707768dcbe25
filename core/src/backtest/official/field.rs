//! The real competition, as a backtest sees it through the auction's body.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};

use super::consistency;
use super::fees::FeeBook;
use super::ledger::{Precedent, rate};
use super::real;
use super::report::{FeeSource, Standing, Winners, WonOrder};
use crate::backtest::baseline::Won;
use crate::backtest::market::{Market, UNKNOWN_SIZE};
use crate::backtest::row::Label;
use crate::facts::fast_path::FastPath;
use crate::facts::fate::FateKind;
use crate::facts::field::{self, Rival, RivalOrder};
use crate::facts::replay::{pair_of, replay_in};
use crate::protocol::math::wide_mul_div_down;
use crate::protocol::order::{Kind, OrderUid};
use crate::protocol::score::{Fill, total};
use crate::text::Decimal;
use crate::wire::competition::BidOrder;

/// A winning trade that hands out this many times the value that it takes has a wrong price.
const MISVALUED: f64 = 2.0;

/// The record's bids in their order of rank; `None` without a record that can be replayed.
pub(super) fn rivals<'a>(book: &FeeBook<'a>) -> Option<Vec<Rival<'a>>> {
    // A score that its solver chose is net of gas and risk, and so no match for a computed one.
    let record = book.market.record.filter(|it| !it.has_chosen_scores(book.market.era))?;
    let replay = replay_in(record, book.market.era, FastPath::No).ok()?;
    Some(field::rivals(&replay, |_, solution| scoring_orders(book, &solution.orders)))
}

/// A bid's scoring orders. Where an order's fees are unknown, its score is that of its surplus.
fn scoring_orders(book: &FeeBook<'_>, orders: &[BidOrder]) -> Vec<RivalOrder> {
    let market = book.market;
    let scoring = orders.iter().filter_map(|order| {
        let uid = order.uid.filter(|uid| market.scores(*uid))?;
        let pair = pair_of(order)?;
        let shown = market.body.order(uid);
        let fill = shown.as_ref().zip(order.executed);
        let fill = fill.map(|(it, executed)| Fill { kind: it.kind, limits: it.limits(), executed });
        // A bid's only order gets the whole recorded score, so its policies are not needed.
        let known = shown.filter(|_| orders.len() > 1).map(|shown| book.policies(&shown));
        let score = known.as_ref().and_then(|known| {
            let (score, _) = market.score(&fill?, pair, &known.policies).ok()?;
            Some(score)
        });
        let is_exact = score.is_some() && known.is_some_and(|it| it.source != FeeSource::Unknown);
        Some(RivalOrder { uid, pair, fill, score: score.unwrap_or(U256::ZERO), is_exact })
    });
    scoring.collect()
}

/// The score of a settled trade, had its whole surplus at the uniform prices gone to the trader.
/// A trade that cannot be valued adds nothing, as the protocol gives it no score either.
fn score_at_uniform_prices(market: &Market<'_>, won: &Won) -> U256 {
    let limits = won.terms.limits;
    let atoms = match won.terms.kind {
        Kind::Sell => Some(won.surplus),
        Kind::Buy => wide_mul_div_down(won.surplus, limits.buy, limits.sell).ok(),
    };
    atoms.and_then(|atoms| market.value(won.pair.buy, atoms)).unwrap_or(U256::ZERO)
}

fn published_score(market: &Market<'_>) -> Option<U256> {
    let scores = market.record?.winners().map(|winner| winner.score).collect::<Option<Vec<_>>>()?;
    (!scores.is_empty()).then(|| total(scores))
}

fn winners_score(market: &Market<'_>, won: &[Won]) -> U256 {
    let estimate = || total(won.iter().map(|won| score_at_uniform_prices(market, won)));
    published_score(market).unwrap_or_else(estimate)
}

impl Precedent {
    pub(in crate::backtest) fn of(market: &Market<'_>, won: &[Won]) -> Self {
        let bids = market.record.iter().flat_map(|it| &it.solutions).flat_map(|it| &it.orders);
        let bids = bids.filter_map(|order| order.uid.zip(order.executed));
        let mut best_rates = BTreeMap::<OrderUid, f64>::new();
        for (uid, executed) in bids.chain(won.iter().map(|won| (won.label.uid, won.executed))) {
            let best = best_rates.entry(uid).or_default();
            *best = best.max(rate(executed));
        }
        Self { winners_score: Some(winners_score(market, won)), best_rates }
    }
}

/// The label of an order in a real bid, whether or not it was executed.
pub(super) fn label_of(market: &Market<'_>, won: &[Won], order: &RivalOrder) -> Label {
    let RivalOrder { uid, pair, fill, .. } = *order;
    match (won.iter().find(|won| won.label.uid == uid), fill) {
        (Some(won), _) => won.label.clone(),
        (None, Some(fill)) => {
            market.label(uid, pair, fill.kind, fill.executed.fixed_side(fill.kind))
        }
        (None, None) => Label { uid, pair: market.pair_name(pair), size: UNKNOWN_SIZE.into() },
    }
}

pub(super) fn winners(
    market: &Market<'_>,
    won: &[Won],
    fates: &[Option<FateKind>],
    rivals: Option<&[Rival<'_>]>,
) -> Winners {
    let recorded = rivals.into_iter().flatten().filter(|rival| rival.solution.is_winner);
    let recorded = recorded.flat_map(|rival| {
        let solver = rival.bid.solver;
        let describe = move |it| WonOrder {
            order: label_of(market, won, it),
            solver,
            score_wei: Decimal(it.score),
        };
        rival.orders.iter().map(describe)
    });
    let mut orders: Vec<WonOrder> = recorded.collect();
    if orders.is_empty() {
        orders.extend(won.iter().map(|won| WonOrder {
            order: won.label.clone(),
            solver: won.submitter,
            score_wei: Decimal(score_at_uniform_prices(market, won)),
        }));
    }
    let is_misvalued = |won: &Won| market.value_ratio(won.pair, won.executed) > Some(MISVALUED);
    let all_bids = rivals.unwrap_or(&[]);
    let bids = real::bids(market, all_bids, &orders);
    Winners {
        more_bids: all_bids.len() - bids.len(),
        bids,
        self_address: market.settings.self_address,
        routes: real::routes(market, won),
        usd_per_native: market.usd_per_native(),
        score_wei: Decimal(winners_score(market, won)),
        from_record: published_score(market).is_some(),
        misvalued: won.iter().any(is_misvalued),
        orders,
        field: rivals.map(|rivals| standings(market, won, fates, rivals)).unwrap_or_default(),
    }
}

fn standings(
    market: &Market<'_>,
    won: &[Won],
    fates: &[Option<FateKind>],
    rivals: &[Rival<'_>],
) -> BTreeMap<Address, Standing> {
    let fair = rivals.iter().filter(|rival| !rival.solution.filtered_out);
    let shares = consistency::shares(won.iter().map(|won| won.label.uid), fair, &[]).field;
    let mut field: BTreeMap<Address, Standing> = BTreeMap::new();
    for (solver, shares) in shares {
        field.entry(solver).or_default().shares = shares;
    }
    for (winner, fate) in market.record.iter().flat_map(|it| it.winners()).zip(fates) {
        let Some(rival) = rivals.iter().find(|it| std::ptr::eq(it.solution, winner)) else {
            continue;
        };
        let standing = field.entry(rival.bid.solver).or_default();
        // A win of unknown fate is neither a success nor a failure.
        let Some(fate) = fate.filter(|fate| *fate != FateKind::Unknown) else { continue };
        let orders = u32::try_from(rival.orders.len()).unwrap_or(u32::MAX);
        standing.orders_won += orders;
        standing.settled_in_time += orders * u32::from(fate == FateKind::OnTime);
    }
    field
}
