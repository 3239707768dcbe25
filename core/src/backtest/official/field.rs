//! The real competition, with each bid's score split by order.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};

use super::consistency;
use super::fees::{FeeBook, score};
use super::ledger::{Precedent, rate};
use super::report::{FeeSource, Standing, Winners, WonOrder};
use crate::backtest::baseline::Won;
use crate::backtest::market::{Market, UNKNOWN_SIZE};
use crate::backtest::numbers::worth;
use crate::backtest::row::{Label, WinnerTx};
use crate::competition::replay::{pair_of, replay};
use crate::protocol::math::wide_mul_div_down;
use crate::protocol::order::OrderUid;
use crate::protocol::score::{Fill, total};
use crate::protocol::winners::{Bid, Pair};
use crate::text::Decimal;
use crate::wire::competition::{BidOrder, Solution};

/// A winning trade that hands out this many times the value that it takes has a wrong price.
const MISVALUED: f64 = 2.0;

/// An order that scores in a rival's bid.
pub(super) struct RivalOrder {
    pub(super) uid: OrderUid,
    pub(super) pair: Pair,
    /// `None` if the body lacks the order.
    pub(super) fill: Option<Fill>,
    pub(super) score: U256,
}

pub(super) struct Rival<'a> {
    pub(super) solution: &'a Solution,
    pub(super) bid: Bid,
    pub(super) orders: Vec<RivalOrder>,
}

/// The record's bids in their order of rank; `None` without a record that can be replayed.
pub(super) fn rivals<'a>(book: &FeeBook<'a>) -> Option<Vec<Rival<'a>>> {
    let replay = replay(book.market.record?, book.market.network).ok()?;
    let rivals = replay.entries.iter().zip(replay.bids).map(|(entry, mut bid)| {
        let orders = split(book, &entry.solution.orders, bid.score);
        if !orders.is_empty() {
            let scores = orders.iter().map(|order| (order.pair, Some(order.score)));
            bid.pair_scores = Bid::new(bid.solver, scores).pair_scores;
        }
        Rival { solution: entry.solution, bid, orders }
    });
    Some(rivals.collect())
}

/// Each order gets its recomputed score where its fees are known. What is left of the published
/// score goes to the others, in proportion to their surplus.
fn split(book: &FeeBook<'_>, orders: &[BidOrder], published: U256) -> Vec<RivalOrder> {
    let market = book.market;
    let scoring = orders.iter().filter_map(|order| {
        let (uid, pair) = (order.uid.filter(|uid| market.scores(*uid))?, pair_of(order)?);
        let shown = market.body.order(uid);
        let fill = shown.as_ref().zip(order.executed);
        let fill = fill.map(|(it, executed)| Fill { kind: it.kind, limits: it.limits(), executed });
        let terms = shown.filter(|_| orders.len() > 1).map(|shown| book.terms(&shown));
        let recomputed = terms.as_ref().and_then(|terms| {
            score(&fill?, &terms.policies, market.price(pair.buy)?).map(|(score, _)| score)
        });
        let is_exact =
            recomputed.is_some() && terms.is_some_and(|it| it.source != FeeSource::Unknown);
        Some((RivalOrder { uid, pair, fill, score: recomputed.unwrap_or_default() }, is_exact))
    });
    let mut scoring: Vec<_> = scoring.collect();
    let exact = total(scoring.iter().filter(|(_, is_exact)| *is_exact).map(|(it, _)| it.score));
    let is_settled = exact == published || (exact < published && scoring.iter().any(|it| !it.1));
    let mut open: Vec<_> =
        scoring.iter_mut().filter(|(_, exact)| !(*exact && is_settled)).collect();
    let rest = if is_settled { published - exact } else { published };
    let weight = |order: &RivalOrder| order.score.saturating_add(U256::ONE);
    let weights = total(open.iter().map(|(order, _)| weight(order)));
    for (order, _) in &mut open {
        order.score = wide_mul_div_down(rest, weight(order), weights).unwrap_or_default();
    }
    scoring.into_iter().map(|(order, _)| order).collect()
}

/// The score of a settled trade, had its whole surplus at the uniform prices gone to the trader.
fn score_at_uniform_prices(market: &Market<'_>, won: &Won) -> U256 {
    let limits = won.terms.limits;
    let in_buy_token =
        || wide_mul_div_down(won.surplus, limits.buy, limits.sell).unwrap_or_default();
    let atoms = won.terms.kind.pick(won.surplus, in_buy_token());
    worth(atoms, market.price(won.pair.buy).unwrap_or_default())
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

pub(super) fn winners(
    market: &Market<'_>,
    won: &[Won],
    txs: &[WinnerTx],
    rivals: Option<&[Rival<'_>]>,
) -> Winners {
    let label = |order: &RivalOrder| match won.iter().find(|won| won.label.uid == order.uid) {
        Some(won) => won.label.clone(),
        None => {
            Label { uid: order.uid, pair: market.pair_name(order.pair), size: UNKNOWN_SIZE.into() }
        }
    };
    let recorded = rivals.into_iter().flatten().filter(|rival| rival.solution.is_winner);
    let recorded = recorded.flat_map(|rival| {
        let solver = rival.bid.solver;
        let describe =
            move |it| WonOrder { order: label(it), solver, score_wei: Decimal(it.score) };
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
    Winners {
        score_wei: Decimal(winners_score(market, won)),
        from_record: published_score(market).is_some(),
        misvalued: won.iter().any(is_misvalued),
        orders,
        field: rivals.map(|rivals| standings(market, won, txs, rivals)).unwrap_or_default(),
    }
}

fn standings(
    market: &Market<'_>,
    won: &[Won],
    txs: &[WinnerTx],
    rivals: &[Rival<'_>],
) -> BTreeMap<Address, Standing> {
    let fair = rivals.iter().filter(|rival| !rival.solution.filtered_out);
    let shares = consistency::shares(won.iter().map(|won| won.label.uid), fair, &[]).field;
    let mut field: BTreeMap<Address, Standing> = BTreeMap::new();
    for (solver, shares) in shares {
        field.entry(solver).or_default().shares = shares;
    }
    let deadline = market.record.and_then(|record| record.deadline_block).unwrap_or(u64::MAX);
    let is_in_time = |hash| !txs.iter().any(|tx| tx.tx == hash && tx.block > deadline);
    for winner in rivals.iter().filter(|rival| rival.solution.is_winner) {
        let orders = u32::try_from(winner.orders.len()).unwrap_or_default();
        let standing = field.entry(winner.bid.solver).or_default();
        standing.orders_won += orders;
        standing.settled_in_time +=
            orders * u32::from(winner.solution.tx_hash.is_some_and(is_in_time));
    }
    field
}
