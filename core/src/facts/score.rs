//! A bid's score, recomputed order by order, and how it compares with the recorded one.

use std::collections::BTreeMap;

use alloy_primitives::U256;

use super::fees::{Fees, surplus};
use super::not_computable::NotComputable;
use super::policies::{Candidates, PolicySource};
use crate::protocol::fee_schedule::Policies;
use crate::protocol::network::Network;
use crate::protocol::order::{Amounts, Order, OrderUid};
use crate::protocol::score::{Fill, total};
use crate::wire::competition::{Record, Solution};

/// How many partial sums the search for a reported score may hold.
const SEARCH_BUDGET: usize = 20_000;

/// One order of a solution.
#[derive(Clone, Copy, Debug)]
pub(super) struct Traded<'a> {
    pub(crate) uid: OrderUid,
    /// `None` if unknown, as for liquidity that a losing bid brought with it.
    pub(crate) order: Option<&'a Order>,
    pub(crate) executed: Amounts,
    pub(crate) candidates: &'a Candidates,
}

/// What one order adds to a bid's score, under one list of fee policies.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OrderScore {
    pub(crate) uid: OrderUid,
    /// False for liquidity from outside the auction, which pays no fees and scores zero.
    pub(crate) counts: bool,
    /// `None` for an order from outside the auction, which has no policies.
    pub(crate) source: Option<PolicySource>,
    /// `None` if the order's signed limits are unknown.
    pub(crate) fill: Option<Fill>,
    /// In atoms of the surplus token.
    pub(crate) surplus: Result<U256, NotComputable>,
    pub(crate) fees: Result<Fees, NotComputable>,
    /// In wei.
    pub(crate) score: Result<U256, NotComputable>,
    /// The score if there were no fees.
    pub(crate) lower_bound: Result<U256, NotComputable>,
}

/// How a recomputed score compares with the recorded one. Amounts are in wei.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScoreJudgement {
    /// They are equal to the wei.
    Reproduced,
    /// The published fee policies give another score.
    Differs {
        recomputed: U256,
        reported: U256,
    },
    /// The traders' surplus alone is worth more than the recorded score, and fees only add to it.
    BelowBound {
        bound: U256,
        reported: U256,
    },
    /// The likeliest policies give another score, but others may have been in force.
    Unconfirmed {
        recomputed: U256,
    },
    /// The record gives no score to compare with.
    Unreported {
        recomputed: U256,
    },
    NotComputable(NotComputable),
}

/// A bid's recomputed score.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BidScore {
    /// In the bid's order. Unless the score is reproduced, each is under its likeliest policies.
    pub(crate) orders: Vec<OrderScore>,
    pub(crate) score: Result<U256, NotComputable>,
    /// The score if there were no fees.
    pub(crate) lower_bound: Result<U256, NotComputable>,
    /// The least reliable source among the orders.
    pub(crate) source: PolicySource,
    pub(crate) judgement: ScoreJudgement,
}

impl BidScore {
    /// Scores a bid of the record. `known` gives an order's signed terms and its fee policies.
    /// It is `None` if the record gives the bid no orders, or garbles one.
    pub(crate) fn of<'a>(
        network: Network,
        record: &Record,
        bid: &Solution,
        known: impl Fn(OrderUid) -> Option<(&'a Order, &'a Candidates)>,
    ) -> Option<Self> {
        let trades = bid.orders.iter().map(|order| {
            let uid = order.uid?;
            let (signed, candidates) = known(uid).unzip();
            let candidates = candidates.unwrap_or(&Candidates::NONE);
            Some(Traded { uid, order: signed, executed: order.executed?, candidates })
        });
        let trades = trades.collect::<Option<Vec<_>>>().filter(|trades| !trades.is_empty())?;
        Some(Self::of_trades(network, record, &trades, bid.score))
    }

    /// Scores trades at the record's prices, under the policies that give `reported` if any do.
    pub(super) fn of_trades(
        network: Network,
        record: &Record,
        trades: &[Traded<'_>],
        reported: Option<U256>,
    ) -> Self {
        let readings: Vec<_> = trades.iter().map(|trade| trade.readings(network, record)).collect();
        let fit = reported.map(|reported| search(&readings, reported));
        let orders: Vec<OrderScore> = match &fit {
            Some(Fit::Found(choice)) => {
                let chosen = readings.iter().zip(choice).filter_map(|(all, index)| all.get(*index));
                chosen.cloned().map(OrderScore::into_confirmed).collect()
            }
            _ => readings.iter().filter_map(|all| all.first()).cloned().collect(),
        };
        let sum = |figure: fn(&OrderScore) -> Result<U256, NotComputable>| {
            orders.iter().map(figure).collect::<Result<Vec<_>, _>>().map(total)
        };
        let score = sum(|order| order.score);
        let sources = orders.iter().filter_map(|order| order.source);
        let source = sources.max().unwrap_or(PolicySource::None);

        // An order that the auction did not hold may score nothing, so it raises no bound.
        let listed = orders.iter().filter(|order| record.lists(order.uid) == Some(true));
        let bound = total(listed.filter_map(|order| order.lower_bound.ok()));
        let is_refuted = source == PolicySource::Published
            && fit == Some(Fit::None)
            && readings.iter().flatten().all(|reading| reading.score.is_ok());
        let judgement = match (score, reported) {
            _ if matches!(fit, Some(Fit::Found(_))) => ScoreJudgement::Reproduced,
            (Ok(recomputed), Some(reported)) if is_refuted => {
                ScoreJudgement::Differs { recomputed, reported }
            }
            (_, Some(reported)) if reported < bound => {
                ScoreJudgement::BelowBound { bound, reported }
            }
            (Ok(recomputed), Some(_)) => ScoreJudgement::Unconfirmed { recomputed },
            (Ok(recomputed), None) => ScoreJudgement::Unreported { recomputed },
            (Err(reason), _) => ScoreJudgement::NotComputable(reason),
        };
        Self { score, lower_bound: sum(|order| order.lower_bound), source, judgement, orders }
    }

    pub(crate) fn is_reproduced(&self) -> bool {
        self.judgement == ScoreJudgement::Reproduced
    }

    /// The list among an order's `candidates` under which the bid gives its recorded score.
    pub(crate) fn confirmed_policies(
        &self,
        uid: OrderUid,
        candidates: &Candidates,
    ) -> Option<Policies> {
        let order = self.orders.iter().find(|order| order.uid == uid && self.is_reproduced())?;
        let charged = &order.fees.as_ref().ok()?.charged;
        candidates
            .confirmed(|policies| policies.list.iter().eq(charged.iter().map(|(policy, _)| policy)))
    }
}

impl OrderScore {
    /// This reading once the recorded score has confirmed it. See [`Candidates::confirmed`].
    fn into_confirmed(mut self) -> Self {
        if let (Some(PolicySource::Derived), Ok(fees)) = (self.source, &mut self.fees) {
            fees.partner.get_or_insert(U256::ZERO);
        }
        self
    }
}

/// A fill's score in wei under some policies, and the fees that are part of it.
pub(crate) fn score_under(
    fill: &Fill,
    policies: &Policies,
    buy_price: U256,
) -> Result<(U256, Fees), NotComputable> {
    let fees = Fees::read_back(fill, policies)?;
    Ok((fill.score(fees.total, buy_price)?, fees))
}

/// The record's bids on one order alone, each with its score. Such a score tests a list of policies.
pub(crate) fn lone_bids(record: &Record, uid: OrderUid, order: &Order) -> Vec<(Fill, U256)> {
    let lone = record.solutions.iter().filter_map(|bid| match bid.orders.as_slice() {
        [only] if only.uid == Some(uid) => Some((Fill::of(order, only.executed?), bid.score?)),
        _ => None,
    });
    lone.collect()
}

impl Traded<'_> {
    /// Every way in which the autopilot may have scored this order, the likeliest first.
    fn readings(&self, network: Network, record: &Record) -> Vec<OrderScore> {
        let order = self.order.ok_or(NotComputable::UnknownOrder);
        let fill = order.map(|order| Fill::of(order, self.executed));
        let surplus = fill.and_then(|fill| surplus(&fill));
        let score_with = |fees: U256| {
            surplus?;
            let token = order?.buy_token;
            let price = record.price(network, token).ok_or(NotComputable::NoPrice(token))?;
            Ok(fill?.score(fees, price)?)
        };
        let as_liquidity = OrderScore {
            uid: self.uid,
            counts: false,
            source: None,
            fill: fill.ok(),
            surplus,
            fees: Ok(Fees::NONE),
            score: Ok(U256::ZERO),
            lower_bound: Ok(U256::ZERO),
        };
        let scored = |source, fees: Result<Fees, NotComputable>| OrderScore {
            uid: self.uid,
            counts: true,
            source,
            fill: fill.ok(),
            surplus,
            score: fees.as_ref().map_err(|reason| *reason).and_then(|fees| score_with(fees.total)),
            lower_bound: score_with(U256::ZERO),
            fees,
        };
        let is_listed = record.lists(self.uid);
        if is_listed == Some(false) {
            // Liquidity scores only if its owner is on a list, which the record does not give.
            return vec![as_liquidity, scored(None, Ok(Fees::NONE))];
        }
        let source = Some(self.candidates.source);
        let fees_under = |policies| {
            surplus?;
            Ok(Fees::read_back(&fill?, policies)?)
        };
        let mut readings = match &self.candidates.lists {
            Ok(lists) => lists.iter().map(|list| scored(source, fees_under(list))).collect(),
            Err(reason) => vec![scored(source, fill.and(Err(*reason)))],
        };
        readings.extend(is_listed.is_none().then_some(as_liquidity));
        readings
    }
}

/// How the search for a recorded score ended.
#[derive(PartialEq)]
enum Fit {
    /// The index of one reading for each order.
    Found(Vec<usize>),
    None,
    /// There were too many combinations to try them all.
    GaveUp,
}

/// Looks for one reading of each order, such that their scores add up to `target`.
fn search(readings: &[Vec<OrderScore>], target: U256) -> Fit {
    fn scores(readings: &[OrderScore]) -> impl Iterator<Item = (usize, U256)> {
        readings
            .iter()
            .enumerate()
            .filter_map(|(index, reading)| Some((index, reading.score.ok()?)))
    }
    // The least and the most that the orders after each one can add.
    let mut least = U256::ZERO;
    let mut most = U256::ZERO;
    let mut rest = Vec::new();
    for order in readings.iter().rev() {
        rest.push((least, most));
        let own = || scores(order).map(|(_, score)| score);
        let Some((lowest, highest)) = own().min().zip(own().max()) else { return Fit::None };
        least = least.saturating_add(lowest);
        most = most.saturating_add(highest);
    }
    // For each order: the sums that can still reach the target, and the step that led to each.
    let mut layers: Vec<BTreeMap<U256, (U256, usize)>> = Vec::new();
    let mut sums = vec![U256::ZERO];
    let mut budget = SEARCH_BUDGET + readings.len();
    for (order, (least, most)) in readings.iter().zip(rest.into_iter().rev()) {
        let mut layer = BTreeMap::new();
        for before in sums {
            for (index, score) in scores(order) {
                let sum = before.saturating_add(score);
                if (sum.saturating_add(least)..=sum.saturating_add(most)).contains(&target) {
                    layer.entry(sum).or_insert((before, index));
                }
            }
        }
        let Some(left) = budget.checked_sub(layer.len()) else { return Fit::GaveUp };
        budget = left;
        sums = layer.keys().copied().collect();
        layers.push(layer);
    }
    // Walks the steps back from the target.
    let mut sum = target;
    let mut choice = Vec::new();
    for layer in layers.iter().rev() {
        let Some(&(before, index)) = layer.get(&sum) else { return Fit::None };
        choice.push(index);
        sum = before;
    }
    choice.reverse();
    if sum.is_zero() { Fit::Found(choice) } else { Fit::None }
}
