//! Why one order was lost, from its auction's row.

use alloy_primitives::{Address, U256};
use serde::Serialize;

use crate::backtest::official::orders::Gap;
use crate::backtest::official::real::UsedPool;
use crate::backtest::official::report::{Fate, Official, OrderResult};
use crate::backtest::row::{Entry, Label, Outcome, Row};
use crate::protocol::order::OrderUid;
use crate::text::{Decimal, excerpt};

/// Why an order was lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Cause {
    /// The bid would have won had the solver kept nothing.
    OwnFee,
    /// The rival's price was better even without that fee. A real bid's fee is not public, so for
    /// real bids this stands for route and fee together.
    Route,
    /// The price was as good, but the rival filled more of the order.
    SmallerFill,
    /// The rival's score was the same, and the lot is taken to fall against the solver.
    Tie,
    /// Other orders decided it: a worse one in the same bid, or a rival's on the same pair.
    OtherOrders,
    /// The fairness filter removed the bid.
    Filtered,
    /// The solution was past the driver's limit.
    NotProposed,
    /// The solution's prices are unproven.
    Unproven,
    /// The answer failed, or the driver refused it or dropped the solution.
    Rejected,
    /// The answer came too late, or never.
    Deadline,
    /// No solution held the order.
    NoBid,
}

/// The loss of one order.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Loss {
    pub(crate) cause: Cause,
    /// The driver's or the proof's reason, where there is one.
    pub(crate) reason: Option<String>,
    pub(crate) rival: Option<Address>,
    /// What was at stake: the real winner's score on the order, or the solver's own if nobody won it.
    pub(crate) score_wei: Decimal,
    /// The solver's own score on the order.
    pub(crate) offered_wei: Option<Decimal>,
    /// The score that its bid lacked.
    pub(crate) short_wei: Option<Decimal>,
    /// How much better the rival's price was.
    pub(crate) gap_bps: Option<f64>,
    /// What the solver kept for itself.
    pub(crate) own_fee_wei: Option<Decimal>,
    /// The pools of the winner's transaction that the solver's route does not name.
    pub(crate) pools: Vec<UsedPool>,
    /// The solver's route has calls of its own, which may reach those pools without naming them.
    pub(crate) has_custom_route: bool,
    /// A fee of just the cost of its gas would have won.
    #[serde(skip)]
    pub(super) wins_at_cost: bool,
    /// It offered more for the order than a real winner did.
    #[serde(skip)]
    pub(super) was_better: bool,
}

/// The cause where a rival's bid on the same order scored `theirs`, and the solver's own `ours`.
fn by_score(theirs: U256, ours: U256, gap_bps: Option<f64>) -> Cause {
    match theirs.cmp(&ours) {
        std::cmp::Ordering::Less => Cause::OtherOrders,
        std::cmp::Ordering::Equal => Cause::Tie,
        _ if gap_bps.is_some_and(|bps| bps <= 0.0) && is_far_below(ours, theirs) => {
            Cause::SmallerFill
        }
        _ => Cause::Route,
    }
}

/// A gap rounds to zero long before the scores are level, so they must differ by a thousandth.
fn is_far_below(ours: U256, theirs: U256) -> bool {
    theirs.saturating_sub(ours) > theirs / U256::from(1000)
}

/// Stands in for the gap in a row of version 0.1.0. The surplus that it claims is before any fee.
fn gap_without_amounts(entry: &Entry, order: &OrderResult) -> Option<Gap> {
    let claimed = entry.trades.iter().find(|trade| trade.order.uid == order.order.uid);
    let scored = Some(order.score_wei.0).filter(|score| !score.is_zero());
    let kept =
        claimed.zip(scored).map(|(it, score)| Decimal(it.surplus_wei.0.saturating_sub(score)));
    Some(Gap {
        short_wei: order.behind_wei?,
        own_fee_wei: kept,
        fee_score_wei: kept.unwrap_or(Decimal(U256::ZERO)),
        ..Gap::default()
    })
}

impl Row {
    fn pools_used_for(&self, uid: OrderUid) -> impl Iterator<Item = &UsedPool> {
        let routes = self.official.iter().flat_map(|winners| &winners.routes);
        routes.filter(move |route| route.orders.contains(&uid)).flat_map(|route| &route.pools)
    }
}

impl Loss {
    fn new(row: &Row, uid: OrderUid, cause: Cause, offered: Option<Decimal>) -> Self {
        let winner = row.winner_of(uid);
        let awarded = winner.map(|winner| winner.score_wei);
        Self {
            cause,
            reason: None,
            rival: winner.map(|winner| winner.solver),
            score_wei: awarded.or(offered).unwrap_or(Decimal(U256::ZERO)),
            offered_wei: offered,
            short_wei: None,
            gap_bps: None,
            own_fee_wei: None,
            pools: row.pools_used_for(uid).cloned().collect(),
            has_custom_route: false,
            wins_at_cost: false,
            was_better: awarded.is_some() && offered > awarded,
        }
    }

    /// `None` if the engine won the order, or if there is no record to tell.
    pub(crate) fn of_engine(
        row: &Row,
        (entry, official): (&Entry, &Official),
        order: &OrderResult,
    ) -> Option<Self> {
        let uid = order.order.uid;
        let cause = match order.outcome {
            Fate::Won | Fate::Proposed | Fate::AlreadyWon => return None,
            Fate::Lost => Cause::OtherOrders,
            Fate::Filtered => Cause::Filtered,
            Fate::NotProposed => Cause::NotProposed,
            Fate::Unproven => Cause::Unproven,
            Fate::Rejected if entry.outcome == Outcome::DeadlineMiss => Cause::Deadline,
            Fate::Dropped | Fate::Rejected => Cause::Rejected,
            Fate::NoBid => Cause::NoBid,
        };
        let alike = || official.solutions.iter().filter(|it| it.outcome == order.outcome);
        let holding = alike().find_map(|solution| {
            Some((solution, solution.trades.iter().find(|trade| trade.order.uid == uid)?))
        });
        let offered = order.offer.as_ref().map(|offer| offer.score_wei);
        let mut loss =
            Self::new(row, uid, cause, offered.or(holding.and_then(|it| it.1.score_wei)));
        // A dropped solution does not list its trades.
        let solution = holding.map(|(solution, _)| solution).or_else(|| alike().next());
        let reason = official.rejection.as_ref().map(|rejection| &rejection.reason);
        loss.reason =
            reason.or(solution.and_then(|it| it.reason.as_ref())).map(|it| excerpt(it, 40));
        loss.rival = order.lost_to.filter(|rival| !rival.is_zero()).or(loss.rival);
        loss.has_custom_route = order.has_custom_route;
        // An answer that was never read shows nothing of the pools that the engine knows.
        let is_read = !matches!(cause, Cause::Rejected | Cause::Deadline);
        loss.pools.retain(|it| is_read && !order.pools_shared.contains(&it.pool));
        if matches!(order.outcome, Fate::Lost | Fate::Filtered)
            && let Some(gap) = order.gap.clone().or_else(|| gap_without_amounts(entry, order))
        {
            loss.measure(order, &gap);
        }
        Some(loss)
    }

    fn measure(&mut self, order: &OrderResult, gap: &Gap) {
        self.short_wei = Some(gap.short_wei);
        self.gap_bps = gap.bps;
        self.own_fee_wei = gap.own_fee_wei;
        if order.outcome == Fate::Filtered {
            return;
        }
        if gap.fee_score_wei > gap.short_wei {
            self.cause = Cause::OwnFee;
            let spare = gap.gas_cost_wei.and_then(|gas| gap.fee_score_wei.0.checked_sub(gas.0));
            self.wins_at_cost = spare > Some(gap.short_wei.0);
        } else if let Some((behind, ours)) = order.behind_on_order_wei.zip(self.offered_wei) {
            let size = behind.0.unsigned_abs();
            let is_decided_elsewhere =
                behind.0.is_negative() || size.is_zero() && !gap.short_wei.0.is_zero();
            if !is_decided_elsewhere {
                self.cause = by_score(ours.0.saturating_add(size), ours.0, gap.bps);
            }
        }
    }

    /// The orders that others won in a row, with the loss of the solver that really bid as `own`.
    pub(crate) fn of_real_bids(row: &Row, own: Address) -> Vec<(Label, Self)> {
        let Some(winners) = &row.official else { return Vec::new() };
        let lost = winners.orders.iter().enumerate().filter(|(_, won)| won.solver != own);
        let losses = lost.map(|(position, won)| {
            let offers = winners.bids.iter().filter(|bid| bid.solver == own).filter_map(|bid| {
                Some((bid.outcome, bid.offers.iter().find(|offer| offer.order == position)?))
            });
            let best =
                offers.max_by_key(|(outcome, it)| (*outcome != Fate::Filtered, it.score_wei));
            let cause = match best {
                None => Cause::NoBid,
                Some((Fate::Filtered, _)) => Cause::Filtered,
                Some((_, offer)) => by_score(won.score_wei.0, offer.score_wei.0, offer.gap_bps),
            };
            let offered = best.map(|(_, offer)| offer.score_wei);
            let loss = Self {
                short_wei: offered.and_then(|it| won.score_wei.0.checked_sub(it.0)).map(Decimal),
                gap_bps: best.and_then(|(_, offer)| offer.gap_bps),
                ..Self::new(row, won.order.uid, cause, offered)
            };
            (won.order.clone(), loss)
        });
        losses.collect()
    }
}
