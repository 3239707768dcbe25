//! What a solution brings its solver apart from the reward, and what it costs.

use alloy_primitives::U256;

use super::candidate::{Candidate, Priced};
use super::report::{GasSource, Win};
use crate::backtest::market::Market;
use crate::protocol::score::total;
use crate::text::Decimal;

impl Priced {
    /// The solver's own fee at the auction's price of the sell token, as CoW pays it out.
    pub(super) fn network_fee_wei(&self, market: &Market<'_>) -> Option<U256> {
        let fee = self.leg.proposal.fee;
        if fee.is_zero() { Some(fee) } else { market.value(self.leg.order.sell_token, fee) }
    }
}

impl Candidate {
    /// The gas of its settlement. None is free, so a declared zero tells nothing.
    fn gas(&self) -> Option<(u64, GasSource)> {
        let simulated = self.result.simulation.as_ref().filter(|it| it.succeeded);
        let declared = self.solution.gas.filter(|gas| *gas > 0);
        simulated
            .map(|it| (it.gas, GasSource::Simulated))
            .or(declared.map(|gas| (gas, GasSource::Declared)))
    }

    /// That gas at the body's `effectiveGasPrice`.
    pub(super) fn gas_cost_wei(&self, market: &Market<'_>) -> Option<U256> {
        market.body.gas_price()?.checked_mul(U256::from(self.gas()?.0))
    }
}

impl Win {
    /// The same win with the fees and the costs of its `solutions`, each of which is settled alone.
    pub(super) fn with_takings(self, market: &Market<'_>, solutions: &[&Candidate]) -> Self {
        let sum = |amounts: Option<Vec<U256>>| amounts.map(total).map(Decimal);
        let gas: Option<Vec<_>> = solutions.iter().map(|it| it.gas()).collect();
        let trades = solutions.iter().flat_map(|it| &it.trades).filter(|it| it.score.is_some());
        let simulations = solutions.iter().filter_map(|it| it.result.simulation.as_ref());
        let slippage = total(simulations.map(|it| it.slippage_wei.0));
        let win = Self {
            gas: gas
                .as_ref()
                .map(|all| all.iter().fold(0, |sum, (gas, _)| gas.saturating_add(sum))),
            gas_source: gas.and_then(|all| all.into_iter().map(|(_, source)| source).max()),
            gas_cost_wei: sum(solutions.iter().map(|it| it.gas_cost_wei(market)).collect()),
            network_fee_wei: sum(trades.map(|it| it.network_fee_wei(market)).collect()),
            slippage_wei: (!slippage.is_zero()).then_some(Decimal(slippage)),
            ..self
        };
        win.with_net()
    }
}
