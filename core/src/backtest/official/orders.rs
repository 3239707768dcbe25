//! What became of each order when the auction was run again, and by how much it was lost.

use alloy_primitives::{Address, Bytes, U256};
use serde::{Deserialize, Serialize};

use super::candidate::{Candidate, Priced};
use super::field::label_of;
use super::real::price_gap;
use super::report::{Fate, OrderResult};
use super::rerun::Rerun;
use crate::backtest::baseline::Won;
use crate::backtest::market::Market;
use crate::backtest::numbers::Signed;
use crate::backtest::row::Label;
use crate::protocol::fee_schedule::Policies;
use crate::protocol::fees::Proposal;
use crate::protocol::order::{Kind, OrderUid};
use crate::protocol::score::{Fill, total};
use crate::protocol::settle::Interaction;
use crate::protocol::winners::{Bid, Placement};
use crate::text::Decimal;
use crate::wire::solve_response::Step;

/// A proposal's part in one order. The four amounts are atoms on the order's own side: sold by a
/// sell order, and bought by a buy order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Offer {
    pub(crate) score_wei: Decimal,
    /// The solver's own fee; `None` if the sell token has no price.
    pub(crate) network_fee_wei: Option<Decimal>,
    /// What the proposal fills.
    pub(crate) filled: Decimal,
    /// What the auction showed as open.
    pub(crate) open: Decimal,
    /// What the order was signed for.
    pub(crate) size: Decimal,
    /// What this auction's real winners filled.
    pub(crate) executed: Decimal,
}

/// How far a proposal was from winning. A batch's amounts are divided evenly among its orders.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Gap {
    /// The score that it lacked to draw level.
    pub(crate) short_wei: Decimal,
    /// How much better the rival's price on this order was, if the rival held it too.
    pub(crate) bps: Option<f64>,
    /// What the solver kept: its `fee`, and whatever its route gives beyond its prices.
    pub(crate) own_fee_wei: Option<Decimal>,
    /// How much higher its score would have been had it kept nothing.
    pub(crate) fee_score_wei: Decimal,
    pub(crate) gas_cost_wei: Option<Decimal>,
}

impl OrderResult {
    fn new(order: Label, outcome: Fate) -> Self {
        Self {
            order,
            outcome,
            score_wei: Decimal(U256::ZERO),
            fee_policies: None,
            lost_to: None,
            behind_wei: None,
            behind_on_order_wei: None,
            offer: None,
            gap: None,
            share: 0.0,
            pools_shared: Vec::new(),
            has_custom_route: false,
        }
    }
}

fn offer(market: &Market<'_>, trade: &Priced, won: &[Won]) -> Option<Offer> {
    let leg = &trade.leg;
    let kind = leg.order.kind;
    let size = leg.order.limits.fixed_side(kind);
    let real = won.iter().filter(|won| won.label.uid == leg.uid);
    Some(Offer {
        score_wei: Decimal(trade.score?),
        network_fee_wei: trade.network_fee_wei(market).map(Decimal),
        filled: Decimal(trade.fill.executed.fixed_side(kind)),
        open: Decimal(leg.shown.as_ref().map_or(size, |it| it.presented().fixed_side(kind))),
        size: Decimal(size),
        executed: real.map(|won| won.terms.filled).sum(),
    })
}

/// The atoms of the surplus token that a lone trade's route declares beyond what its prices pay.
/// A solver may take its fee in this way too.
fn margin(market: &Market<'_>, candidate: &Candidate) -> Option<U256> {
    let [trade] = candidate.trades.as_slice() else { return None };
    let order = &trade.leg.order;
    let token = market.network.wrap(order.surplus_token());
    let (mut taken, mut given) = (U256::ZERO, U256::ZERO);
    for (inputs, outputs) in candidate.solution.interactions.iter().map(Step::flows) {
        for (assets, sum) in [(inputs, &mut taken), (outputs, &mut given)] {
            let amounts = assets.iter().filter(|it| it.token.0 == token).map(|it| it.amount.0);
            *sum = sum.saturating_add(total(amounts));
        }
    }
    let owed = trade.owed();
    let margin = match order.kind {
        Kind::Sell => given.checked_sub(taken)?.checked_sub(owed.buy)?,
        Kind::Buy => {
            owed.sell.checked_sub(trade.leg.proposal.fee)?.checked_sub(taken.checked_sub(given)?)?
        }
    };
    // Over a tenth of the trade is a loose declaration, and no fee.
    (margin <= owed.surplus_side(order.kind) / U256::from(10)).then_some(margin)
}

/// How much more a trade scores if its solver keeps neither its fee nor `margin`.
fn fee_score(market: &Market<'_>, trade: &Priced, margin: U256) -> Option<U256> {
    let own = trade.leg.proposal;
    let executed = match own.kind {
        Kind::Sell => own.executed.checked_add(own.fee)?,
        Kind::Buy => own.executed,
    };
    let mut free = Proposal { executed, fee: U256::ZERO, ..own }.fill().ok()?;
    match own.kind {
        Kind::Sell => free.executed.buy = free.executed.buy.checked_add(margin)?,
        Kind::Buy => free.executed.sell = free.executed.sell.checked_sub(margin)?,
    }
    let score = |fill: Fill| Some(market.score(&fill, trade.leg.pair(), &Policies::NONE).ok()?.0);
    score(free)?.checked_sub(score(own.fill().ok()?)?)
}

/// The gap of a proposal that lacked `short`, but for its price on any one order.
fn gap(market: &Market<'_>, candidate: &Candidate, short: U256) -> Gap {
    let trades = || candidate.trades.iter().filter(|trade| trade.score.is_some());
    let each = |wei: U256| Decimal(wei / U256::from(trades().count().max(1)));
    let margin = margin(market, candidate).unwrap_or(U256::ZERO);
    let kept = trades().map(|trade| {
        let margin = market.value(trade.leg.order.surplus_token(), margin)?;
        Some(trade.network_fee_wei(market)?.saturating_add(margin))
    });
    Gap {
        short_wei: each(short),
        bps: None,
        own_fee_wei: kept.collect::<Option<Vec<_>>>().map(total).map(each),
        fee_score_wei: each(total(trades().filter_map(|trade| fee_score(market, trade, margin)))),
        gas_cost_wei: candidate.gas_cost_wei(market).map(each),
    }
}

/// Whether a step swaps through `pool`, as far as its target and its calldata tell.
fn names_pool(market: &Market<'_>, step: &Step, pool: &Bytes) -> bool {
    let is_pool = |address: Address| address.as_slice() == &pool[..];
    match step {
        Step::Liquidity(swap) => {
            market.body.pool(&swap.id).and_then(|it| it.address).is_some_and(is_pool)
        }
        Step::Custom(call, _) => {
            let call = Interaction::from(call);
            is_pool(call.target) || memchr::memmem::find(&call.data, pool).is_some()
        }
    }
}

impl OrderResult {
    /// Notes which of the real winner's pools the solver's own solutions for the order use too.
    fn compare_routes(&mut self, market: &Market<'_>, won: &[Won], candidates: &[Candidate]) {
        let uid = self.order.uid;
        let Some(won) = won.iter().find(|won| won.label.uid == uid && !won.pools.is_empty()) else {
            return;
        };
        let own = candidates.iter().filter(|it| it.trades.iter().any(|it| it.leg.uid == uid));
        let steps = || own.clone().flat_map(|it| &it.solution.interactions);
        let pools = won.pools.iter().map(|it| &it.pool);
        let shared = pools.filter(|pool| steps().any(|step| names_pool(market, step, pool)));
        self.pools_shared = shared.cloned().collect();
        self.has_custom_route = steps().any(|step| matches!(step, Step::Custom(..)));
    }
}

impl Rerun<'_> {
    /// Each order that was proposed, or really won or executed, under the best proposal that holds it.
    pub(super) fn orders(&self, won: &[Won], candidates: &[Candidate]) -> Vec<OrderResult> {
        let mut results = Vec::new();
        for (index, (proposal, fate)) in self.own().enumerate() {
            let blocker = self.blocker(&proposal.bid, fate);
            let gap = blocker.map(|it| gap(self.market, proposal, it.short));
            for trade in proposal.trades.iter().filter(|trade| trade.score.is_some()) {
                let score = trade.score.filter(|_| self.counted.contains(&index));
                let mut result = OrderResult {
                    score_wei: Decimal(score.unwrap_or(U256::ZERO)),
                    fee_policies: Some(trade.source),
                    offer: offer(self.market, trade, won),
                    gap: gap.clone(),
                    ..OrderResult::new(trade.label.clone(), self.outcome(fate))
                };
                blocker.inspect(|blocker| self.explain(*blocker, trade, &mut result));
                results.push(result);
            }
        }
        let awarded = self.rivals().iter().filter(|rival| rival.solution.is_winner);
        let awarded = awarded.flat_map(|it| &it.orders).map(|it| label_of(self.market, won, it));
        let labels = won.iter().map(|won| won.label.clone()).chain(awarded);
        results.extend(labels.map(|label| self.without_bid(label)));
        results.sort_by_key(|it| {
            (it.order.uid, it.outcome != Fate::Won, it.score_wei.0.is_zero(), it.outcome)
        });
        results.dedup_by(|other, best| {
            let is_same = other.order.uid == best.order.uid;
            if is_same {
                best.score_wei = best.score_wei.max(other.score_wei);
            }
            is_same
        });
        for result in results.iter_mut().filter(|it| it.outcome != Fate::Won) {
            result.compare_routes(self.market, won, candidates);
        }
        results
    }

    fn without_bid(&self, label: Label) -> OrderResult {
        let winner = self.winner_of(label.uid);
        OrderResult {
            lost_to: winner.map(|(solver, _)| solver),
            behind_wei: winner.map(|(_, score)| Decimal(score)),
            ..OrderResult::new(label, Fate::NoBid)
        }
    }

    fn winner_of(&self, uid: OrderUid) -> Option<(Address, U256)> {
        self.ranking.winners().filter_map(|index| self.rivals().get(index)).find_map(|rival| {
            let order = rival.orders.iter().find(|order| order.uid == uid)?;
            Some((rival.bid.solver, order.score))
        })
    }

    fn blocker(&self, bid: &Bid, fate: Placement) -> Option<Blocker> {
        match fate {
            Placement::Outbid { by, pair } => {
                let winner = self.bids.get(by)?;
                let behind = winner.score.saturating_sub(bid.score);
                // A bid on one pair has a batch filtered out by passing it on that pair.
                let can_filter = self.rule.has_fairness_filter() && bid.pair_scores.len() == 1;
                let on_pair = winner.pair_scores.get(&pair).filter(|_| can_filter);
                let short = on_pair.map_or(behind, |score| score.saturating_sub(bid.score));
                Some(Blocker { by, behind, short })
            }
            Placement::NoRoom if !self.rule.has_fairness_filter() => {
                let by = self.ranking.winners().next()?;
                let behind = self.bids.get(by)?.score.saturating_sub(bid.score);
                Some(Blocker { by, behind, short: behind })
            }
            Placement::Filtered => {
                let shortfall = self.baselines.shortfall(bid)?;
                let behind = shortfall.baseline.score.saturating_sub(shortfall.score);
                Some(Blocker { by: shortfall.baseline.bid, behind, short: behind })
            }
            _ => None,
        }
    }

    fn explain(
        &self,
        Blocker { by, behind, .. }: Blocker,
        trade: &Priced,
        result: &mut OrderResult,
    ) {
        result.lost_to = self.bids.get(by).map(|winner| winner.solver);
        result.behind_wei = Some(Decimal(behind));
        let mut theirs = self.rivals().get(by).into_iter().flat_map(|rival| &rival.orders);
        let theirs = theirs.find(|order| order.uid == trade.leg.uid);
        let Some((theirs, ours)) = theirs.zip(trade.score) else { return };
        result.behind_on_order_wei = Some(Signed::difference(theirs.score, ours));
        if let (Some(gap), Some(fill)) = (&mut result.gap, theirs.fill) {
            gap.bps = price_gap(self.market, theirs.pair, (theirs.score, fill), (ours, trade.fill));
        }
    }

    /// The best proposal's place among all bids, from 1; `None` without a record.
    pub(super) fn rank(&self) -> Option<usize> {
        let rivals = self.rivals.as_ref()?.len();
        Some(1 + self.ranking.places.iter().position(|(index, _)| *index >= rivals)?)
    }
}

/// The bid that kept a proposal from winning.
#[derive(Clone, Copy)]
struct Blocker {
    /// Its index among the bids.
    by: usize,
    /// By how much it scored more: on the whole, or on the pair if it set the baseline.
    behind: U256,
    /// The score that the proposal lacked to draw level with it.
    short: U256,
}
