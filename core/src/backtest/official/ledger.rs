//! Whether a solution's tokens add up, and whether its prices can be believed.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};

use super::candidate::{Candidate, Fault};
use super::driver::Leg;
use super::report::Proof;
use super::route::Backing;
use crate::backtest::claimed::is_outsized;
use crate::backtest::market::Market;
use crate::protocol::order::{Amounts, OrderUid};
use crate::protocol::score::total;
use crate::wire::solve_response::Step;

pub(super) const IMPLAUSIBLE: &str = "implausible";

/// A route may fall short by this many basis points as ordinary slippage, which its solver pays.
const SLIPPAGE_BPS: u64 = 5;

pub(super) fn is_slippage(shortfall: U256, volume: U256) -> bool {
    shortfall <= volume.saturating_mul(U256::from(SLIPPAGE_BPS)) / U256::from(10_000)
}

/// A trade that hands out this many times the value that it takes is no market price.
const OVERVALUED: f64 = 1.2;

/// What enters and leaves the settlement contract, by token. The native coin counts as wrapped.
#[derive(Clone)]
pub(super) struct Ledger<'a> {
    market: &'a Market<'a>,
    flows: BTreeMap<Address, (U256, U256)>,
    /// Each trade may round by an atom or two in the trader's favour.
    rounding: U256,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(market: &'a Market<'a>, trades: usize) -> Self {
        Self { market, flows: BTreeMap::new(), rounding: U256::from(2 * trades) }
    }

    pub(super) fn post(&mut self, token: Address, credit: U256, debit: U256) {
        let (came, went) = self.flows.entry(self.market.network.wrap(token)).or_default();
        *came = came.saturating_add(credit);
        *went = went.saturating_add(debit);
    }

    /// A ledger of a candidate's trades, and of those of its steps that pass `keep`.
    fn declared(
        market: &'a Market<'a>,
        candidate: &Candidate,
        keep: impl Fn(&Step, Backing) -> bool,
    ) -> Self {
        let mut ledger = Self::new(market, candidate.trades.len());
        for trade in &candidate.trades {
            let Amounts { sell, buy } = trade.owed();
            ledger.post(trade.leg.order.sell_token, sell, U256::ZERO);
            ledger.post(trade.leg.order.buy_token, U256::ZERO, buy);
        }
        let steps = candidate.steps().filter(|(step, backing)| keep(step, *backing));
        steps.for_each(|(step, _)| ledger.post_step(step));
        ledger
    }

    pub(super) fn post_step(&mut self, step: &Step) {
        let (inputs, outputs) = step.flows();
        inputs.iter().for_each(|input| self.post(input.token.0, U256::ZERO, input.amount.0));
        outputs.iter().for_each(|output| self.post(output.token.0, output.amount.0, U256::ZERO));
    }

    fn deficits(&self) -> impl Iterator<Item = (Address, U256)> {
        let all =
            self.flows.iter().map(|(token, (came, went))| (*token, went.saturating_sub(*came)));
        all.filter(|(_, deficit)| *deficit > self.rounding)
    }

    fn uncovered(&self) -> Option<Fault> {
        self.deficits().find_map(|(token, deficit)| {
            let buffer = self.market.body.token(token).and_then(|it| it.available_balance.amount());
            // A buffer that the body does not show cannot be relied on.
            let buffer = buffer.unwrap_or(U256::ZERO);
            let symbol = self.market.symbol(token);
            let detail = format!(
                "it pays out {deficit} atoms of {symbol} more than it takes in, and the buffer holds {buffer}"
            );
            (deficit > buffer).then_some(("not_covered", detail))
        })
    }

    /// A token of which clearly more goes out than comes in.
    fn unexplained(&self) -> Option<Fault> {
        let went = |token| self.flows.get(&token).map_or(U256::ZERO, |(_, went)| *went);
        let (token, deficit) =
            self.deficits().find(|(token, deficit)| !is_slippage(*deficit, went(*token)))?;
        let detail = format!("no step brings in {deficit} atoms of {}", self.market.symbol(token));
        Some(("unexplained", detail))
    }

    /// The wei by which the route falls short of what the trades and the solver's own fee need.
    pub(super) fn slippage(&self, candidate: &Candidate) -> U256 {
        // With no deficit, the fee is there, if perhaps swapped into another token.
        if self.deficits().next().is_none() {
            return U256::ZERO;
        }
        let mut without_fees = self.clone();
        for Leg { order, proposal, .. } in candidate.trades.iter().map(|trade| &trade.leg) {
            without_fees.post(order.sell_token, U256::ZERO, proposal.fee);
        }
        without_fees.loss().map_or(U256::ZERO, |loss| loss.wei)
    }

    /// By how much the buffers end up poorer. They may trade, but not subsidise a price.
    pub(super) fn loss(&self) -> Option<Loss> {
        let value = |token, atoms| self.market.value(token, atoms);
        let (token, deficit) =
            self.deficits().max_by_key(|(token, atoms)| value(*token, *atoms))?;
        let gains =
            self.flows.iter().map(|(token, (came, went))| (*token, came.saturating_sub(*went)));
        let gained = total(gains.filter_map(|(token, atoms)| value(token, atoms)));
        let lost: Vec<_> = self.deficits().map(|(token, atoms)| value(token, atoms)).collect();
        let wei = total(lost.iter().flatten().copied()).saturating_sub(gained);
        let symbol = self.market.symbol(token);
        let detail =
            format!("the buffers pay {deficit} atoms of {symbol} and lose {wei} wei in all");
        let is_priced = !lost.contains(&None);
        (!wei.is_zero() || !is_priced).then_some(Loss {
            wei,
            is_priced,
            fault: ("buffer_loss", detail),
        })
    }
}

/// What a settlement takes from the buffers, less what it leaves there, at the reference prices.
pub(super) struct Loss {
    pub(super) wei: U256,
    /// False if it also takes a token that has no price, which `wei` leaves out.
    pub(super) is_priced: bool,
    pub(super) fault: Fault,
}

/// What stands behind a solution's prices while it has not been run, and what is lacking.
pub(super) fn proof(
    market: &Market<'_>,
    precedent: &Precedent,
    candidate: &Candidate,
) -> (Proof, Option<Fault>) {
    let doubts = [overstatement(market, candidate), shortfall(market, candidate)];
    let is_fatal = |(proof, _): &&(Proof, Fault)| *proof == Proof::Unproven;
    let fatal = doubts.iter().flatten().find(is_fatal).cloned();
    let implausible = || {
        let fault = implausibility(market, precedent, candidate)?;
        (!is_paid_by_pools(market, candidate)).then_some((Proof::Unproven, fault))
    };
    match fatal.or_else(implausible).or_else(|| doubts.into_iter().flatten().next()) {
        Some((proof, fault)) => (proof, Some(fault)),
        None => (Proof::ConsistentAsDeclared, None),
    }
}

/// Whether the steps that were recomputed from the body's pools pay for the trades by themselves.
pub(super) fn is_paid_by_pools(market: &Market<'_>, candidate: &Candidate) -> bool {
    candidate.route.steps.contains(&Backing::Pool)
        && candidate.trades.iter().all(|trade| trade.leg.shown.is_some())
        && Ledger::declared(market, candidate, |_, it| it == Backing::Pool).loss().is_none()
}

/// The step that most surely claims more than its pool gives. A little more is no proof of a
/// fault, since an engine may know a pool better than the body does.
fn overstatement(market: &Market<'_>, candidate: &Candidate) -> Option<(Proof, Fault)> {
    let overstated = candidate.steps().filter_map(|(step, backing)| {
        let (Step::Liquidity(swap), Backing::Overstated(real)) = (step, backing) else {
            return None;
        };
        let claimed = swap.output_amount.0;
        let symbol = market.symbol(swap.output_token.0);
        let detail = format!("pool {} gives {real} atoms of {symbol}, not {claimed}", swap.id);
        let is_near = is_slippage(claimed.saturating_sub(real), real);
        Some((
            if is_near { Proof::Unchecked } else { Proof::Unproven },
            ("overstated_output", detail),
        ))
    });
    overstated.min_by_key(|(proof, _)| *proof != Proof::Unproven)
}

/// Why the declared inputs and outputs, with the buffers, do not pay for the trades. The driver
/// reads no such declaration, so where a call may deliver more than it says, that proves nothing.
fn shortfall(market: &Market<'_>, candidate: &Candidate) -> Option<(Proof, Fault)> {
    let Candidate { route, solution, .. } = candidate;
    // An internalized step does not run, so the buffers must cover the trades without it. Its
    // amounts still show that the price is a fair one, so it counts when looking for a loss.
    let running = Ledger::declared(market, candidate, |step, _| !step.is_internalized());
    let whole = Ledger::declared(market, candidate, |_, _| true);
    let (fault, may_be_loose) = match (running.uncovered(), whole.loss()) {
        (Some(fault), _) => (fault, route.runs_opaque_calls(solution)),
        (None, Some(loss)) => (loss.fault, route.is_opaque()),
        // The buffers could pay, but such a call is more likely to do so, and it may revert.
        (None, None) => (whole.unexplained().filter(|_| route.is_opaque())?, true),
    };
    if !may_be_loose {
        return Some((Proof::Unproven, fault));
    }
    let detail = format!("only --simulate can check it. As declared, {}", fault.1);
    Some((Proof::Unchecked, ("loose_declarations", detail)))
}

/// What the real auction showed to be possible.
#[derive(Default)]
pub(crate) struct Precedent {
    pub(super) winners_score: Option<U256>,
    /// For each order, the most atoms bought per atom sold that anyone offered.
    pub(super) best_rates: BTreeMap<OrderUid, f64>,
}

pub(super) fn rate(executed: Amounts) -> f64 {
    f64::from(executed.buy) / f64::from(executed.sell)
}

/// Why a solution that was not simulated is too good to believe.
fn implausibility(
    market: &Market<'_>,
    precedent: &Precedent,
    candidate: &Candidate,
) -> Option<Fault> {
    let is_far_ahead =
        precedent.winners_score.is_some_and(|winners| is_outsized(candidate.bid.score, winners));
    candidate.trades.iter().filter(|trade| trade.score.is_some()).find_map(|trade| {
        let ratio = market.value_ratio(trade.leg.pair(), trade.gross)?;
        let best = precedent.best_rates.get(&trade.leg.uid);
        let is_unmatched = best.is_none_or(|best| rate(trade.gross) > best * OVERVALUED);
        let gives = format!("{} gives {ratio:.4} times the value that it takes", trade.label.pair);
        if ratio > OVERVALUED && is_unmatched {
            Some((IMPLAUSIBLE, gives))
        } else if ratio > 1.0 && is_far_ahead {
            Some((IMPLAUSIBLE, format!("{gives}, for over ten times the winners' score")))
        } else {
            None
        }
    })
}
