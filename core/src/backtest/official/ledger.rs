//! Whether a solution's tokens add up, and whether its prices can be believed.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};

use super::candidate::{Candidate, Fault, Priced};
use crate::backtest::claimed::is_outsized;
use crate::backtest::market::Market;
use crate::protocol::order::{Amounts, OrderUid};
use crate::protocol::score::total;
use crate::wire::solve_response::Step;

const IMPLAUSIBLE: &str = "implausible";

/// A trade that hands out this many times the value that it takes is no market price.
const OVERVALUED: f64 = 1.2;

/// What enters and leaves the settlement contract, by token. The native coin counts as wrapped.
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

    pub(super) fn post_trade(&mut self, trade: &Priced, amounts: Amounts) {
        self.post(trade.leg.order.sell_token, amounts.sell, U256::ZERO);
        self.post(trade.leg.order.buy_token, U256::ZERO, amounts.buy);
    }

    fn post_step(&mut self, step: &Step) {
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

    /// The wei by which the buffers end up poorer. They may trade, but not subsidise a price.
    pub(super) fn loss(&self) -> Option<(U256, Fault)> {
        let value = |token, atoms| self.market.value(token, atoms);
        let (token, deficit) =
            self.deficits().max_by_key(|(token, atoms)| value(*token, *atoms))?;
        let gains =
            self.flows.iter().map(|(token, (came, went))| (*token, came.saturating_sub(*went)));
        let gained = total(gains.filter_map(|(token, atoms)| value(token, atoms)));
        let lost: Vec<_> = self.deficits().map(|(token, atoms)| value(token, atoms)).collect();
        let loss = total(lost.iter().flatten().copied()).saturating_sub(gained);
        let symbol = self.market.symbol(token);
        let detail =
            format!("the buffers pay {deficit} atoms of {symbol} and lose {loss} wei in all");
        (!loss.is_zero() || lost.contains(&None)).then_some((loss, ("buffer_loss", detail)))
    }
}

/// Why the declared inputs and outputs, with the buffers, do not pay for the trades.
pub(super) fn shortfall(market: &Market<'_>, candidate: &Candidate) -> Option<Fault> {
    let mut ledger = Ledger::new(market, candidate.trades.len());
    candidate.trades.iter().for_each(|trade| ledger.post_trade(trade, trade.owed()));
    let steps = || candidate.solution.interactions.iter();
    steps().filter(|step| !step.is_internalized()).for_each(|step| ledger.post_step(step));
    // An internalized step does not run, so the buffers must cover the trades without it. Its
    // amounts still show that the price is a fair one, so it counts when looking for a loss.
    let uncovered = ledger.uncovered();
    steps().filter(|step| step.is_internalized()).for_each(|step| ledger.post_step(step));
    uncovered.or_else(|| Some(ledger.loss()?.1))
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
pub(super) fn implausibility(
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
