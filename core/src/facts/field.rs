//! The field: an auction's bids with their scores by order and by pair.
//!
//! A record gives only each bid's total, but the fairness filter (CIP-67) compares scores by pair.

use alloy_primitives::U256;

use super::replay::{Discrepancy, Replay, pair_of};
use super::score::BidScore;
use crate::protocol::math::wide_mul_div_down;
use crate::protocol::order::{OrderUid, Pair};
use crate::protocol::score::{Fill, total};
use crate::protocol::winners::{Baselines, Bid, SelectionRule, Shortfall};
use crate::wire::competition::Solution;

/// An order that scores in a bid.
pub(crate) struct RivalOrder {
    pub(crate) uid: OrderUid,
    pub(crate) pair: Pair,
    /// `None` if the order's signed limits are unknown.
    pub(crate) fill: Option<Fill>,
    /// In wei.
    pub(crate) score: U256,
    /// Whether `score` was recomputed under the order's real fee policies. If not, it is an estimate.
    pub(crate) is_exact: bool,
}

/// A bid of the record.
pub(crate) struct Rival<'a> {
    pub(crate) solution: &'a Solution,
    /// The rule that its record fits.
    pub(crate) rule: SelectionRule,
    /// With its `pair_scores` if it trades one pair, or if `orders` is not empty.
    pub(crate) bid: Bid,
    /// Its scoring orders. Their scores add up to the recorded one, but for rounding in estimates.
    pub(crate) orders: Vec<RivalOrder>,
}

/// The record's bids in order of rank. `recompute` gives the scoring orders of the bid at an
/// index, as far as they are known.
pub(crate) fn rivals<'a>(
    replay: &Replay<'a>,
    recompute: impl Fn(usize, &Solution) -> Vec<RivalOrder>,
) -> Vec<Rival<'a>> {
    let ranked = replay.entries.iter().zip(replay.bids.iter().cloned()).enumerate();
    let rivals = ranked.map(|(index, (entry, mut bid))| {
        let mut orders = recompute(index, entry.solution);
        if !orders.is_empty() {
            apportion(&mut orders, bid.score);
            let scores = orders.iter().map(|order| (order.pair, Some(order.score)));
            bid.pair_scores = Bid::new(bid.solver, scores).pair_scores;
        }
        Rival { solution: entry.solution, rule: replay.rule, bid, orders }
    });
    rivals.collect()
}

/// Makes the orders' scores add up to the recorded one. Exact scores stand, and the rest goes to
/// the other orders in proportion to their estimates.
fn apportion(orders: &mut [RivalOrder], recorded: U256) {
    let exact = total(orders.iter().filter(|order| order.is_exact).map(|order| order.score));
    let has_estimates = orders.iter().any(|order| !order.is_exact);
    let rest = match recorded.checked_sub(exact) {
        Some(rest) if rest.is_zero() || has_estimates => rest,
        // The record refutes the scores that were thought exact.
        _ => {
            orders.iter_mut().for_each(|order| order.is_exact = false);
            recorded
        }
    };
    // The extra wei gives a share to orders of which nothing is known.
    let weight = |order: &RivalOrder| order.score.saturating_add(U256::ONE);
    let weights = total(orders.iter().filter(|order| !order.is_exact).map(weight));
    for order in orders.iter_mut().filter(|order| !order.is_exact) {
        // A weight is positive and at most the sum of all, so the division cannot fail.
        order.score = wide_mul_div_down(rest, weight(order), weights).unwrap_or(rest);
    }
}

impl BidScore {
    /// The scoring orders of `bid`, whose score this is. There are none unless it is reproduced.
    pub(crate) fn exact_orders(&self, bid: &Solution) -> Vec<RivalOrder> {
        let scoring = bid
            .orders
            .iter()
            .zip(&self.orders)
            .filter(|(_, order)| order.counts && self.is_reproduced());
        let exact = scoring.filter_map(|(traded, order)| {
            Some(RivalOrder {
                uid: order.uid,
                pair: pair_of(traded)?,
                fill: order.fill,
                score: order.score.ok()?,
                is_exact: true,
            })
        });
        exact.collect()
    }
}

impl Rival<'_> {
    /// Whether the fairness filter removes this bid once the baselines go from `before` to `after`.
    ///
    /// The record's answer is kept unless a baseline on one of the bid's pairs moved, because its
    /// scores by pair may be only estimates.
    pub(crate) fn is_filtered_after(&self, before: &Baselines, after: &Baselines) -> bool {
        let level =
            |baselines: &Baselines, pair| baselines.get(pair).map(|baseline| baseline.score);
        let mut pairs = (self.bid.pair_scores.iter())
            .map(|(pair, score)| (level(before, *pair), level(after, *pair), Some(*score)));
        if self.solution.filtered_out {
            !pairs.any(|(old, new, _)| new < old) || after.shortfall(&self.bid).is_some()
        } else {
            pairs.len() > 1 && pairs.any(|(old, new, score)| new > old && score < new)
        }
    }
}

/// The fairness filter run again, on exact scores only.
pub(crate) struct Fairness<'a> {
    replay: &'a Replay<'a>,
    /// One for each of the replay's entries, with `pair_scores` wherever they are certain.
    bids: Vec<Bid>,
    baselines: Baselines,
    /// False if a bid whose scores by pair are unknown might score on one pair only.
    has_every_baseline: bool,
}

impl<'a> Fairness<'a> {
    pub(crate) fn new(replay: &'a Replay<'a>, rivals: &[Rival<'_>]) -> Self {
        let certain = |(rival, recorded): (&Rival<'_>, &Bid)| {
            if rival.orders.iter().all(|order| order.is_exact) {
                rival.bid.clone()
            } else {
                recorded.clone()
            }
        };
        let bids: Vec<Bid> = rivals.iter().zip(&replay.bids).map(certain).collect();
        let has_every_baseline = (bids.iter().zip(&replay.entries))
            .all(|(bid, entry)| !bid.pair_scores.is_empty() || entry.scoring_pairs.len() > 1);
        Self { replay, baselines: Baselines::of(&bids), bids, has_every_baseline }
    }

    /// A pair on which the bid at `index` is known to give less than the baseline.
    pub(crate) fn shortfall(&self, index: usize) -> Option<Shortfall> {
        let bid = self.bids.get(index).filter(|_| self.replay.rule.has_fairness_filter())?;
        self.baselines.shortfall(bid)
    }

    /// Whether the filter removes a bid, if that is known.
    fn removes(&self, index: usize) -> Option<bool> {
        match self.bids.get(index)?.pair_scores.len() {
            _ if !self.replay.rule.has_fairness_filter() => {
                self.replay.entries.get(index)?.is_unfair
            }
            _ if self.shortfall(index).is_some() => Some(true),
            1 => Some(false),
            2.. if self.has_every_baseline => Some(false),
            _ => self.replay.entries.get(index)?.is_unfair,
        }
    }

    /// How many bids the filter can be neither confirmed nor refuted for.
    pub(crate) fn unchecked(&self) -> usize {
        (0..self.bids.len()).filter(|index| self.removes(*index).is_none()).count()
    }

    /// The replay's discrepancies, with those about the filter found again from scores by pair.
    pub(crate) fn discrepancies(&self) -> Vec<Discrepancy> {
        let others = self.replay.discrepancies.iter().copied().filter(|found| {
            !matches!(
                found,
                Discrepancy::ShouldBeFair { .. } | Discrepancy::ShouldBeFiltered { .. }
            )
        });
        let entries = self.replay.entries.iter().enumerate();
        others
            .chain(entries.filter_map(|(index, entry)| entry.misfiltered(self.removes(index))))
            .collect()
    }
}
