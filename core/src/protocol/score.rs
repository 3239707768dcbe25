//! Surplus, and the score that a fill adds to its solution (CIP-38, and CIP-65 for buy orders).

use alloy_primitives::U256;

use super::math::{self, MathError, mul_div_down, mul_div_up};
use super::order::{Amounts, Kind};

/// One execution of an order. Surplus and protocol fees are counted in its surplus token: the buy
/// token of a sell order, the sell token of a buy order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fill {
    pub(crate) kind: Kind,
    /// The full signed amounts, also for a partial fill.
    pub(crate) limits: Amounts,
    /// What left the owner and what reached the receiver, after every fee.
    pub(crate) executed: Amounts,
}

impl Fill {
    /// What the trader kept beyond the limit price.
    pub(crate) fn surplus(&self) -> Result<U256, MathError> {
        self.surplus_over(self.limits, U256::ZERO)
    }

    /// The amount traded in the surplus token, had `fees` not been taken.
    pub(super) fn volume(&self, fees: U256) -> Result<U256, MathError> {
        // The autopilot goes through a price here, and so fails where that product does.
        let Amounts { sell, buy } = self.executed;
        match self.kind {
            Kind::Sell => mul_div_up(sell, math::add(buy, fees)?, sell),
            Kind::Buy => mul_div_down(buy, math::sub(sell, fees)?, buy),
        }
    }

    /// The surplus over any limits, had `fees` not been taken.
    pub(super) fn surplus_over(&self, limits: Amounts, fees: U256) -> Result<U256, MathError> {
        let (volume, Amounts { sell, buy }) = (self.volume(fees)?, self.executed);
        match self.kind {
            Kind::Sell => math::sub(volume, mul_div_up(sell, limits.buy, limits.sell)?),
            Kind::Buy => math::sub(mul_div_down(limits.sell, buy, limits.buy)?, volume),
        }
    }

    /// The score in wei, given the sum of its protocol and partner fees. Both kinds of order are
    /// valued at the native price of the buy token.
    pub(crate) fn score(&self, fees: U256, buy_price: U256) -> Result<U256, MathError> {
        let total = math::add(self.surplus()?, fees)?;
        let in_buy_token = match self.kind {
            Kind::Sell => total,
            Kind::Buy => math::wide_mul_div_down(total, self.limits.buy, self.limits.sell)?,
        };
        Ok(math::native_value(in_buy_token, buy_price).unwrap_or(U256::MAX))
    }
}

/// Scores add up without overflowing.
pub(crate) fn total(scores: impl IntoIterator<Item = U256>) -> U256 {
    scores.into_iter().fold(U256::ZERO, U256::saturating_add)
}
