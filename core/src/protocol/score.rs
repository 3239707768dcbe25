//! Surplus, and the score that a fill adds to its solution (CIP-38, and CIP-65 for buy orders).

use alloy_primitives::U256;

use super::math::{self, MathError, mul_div_down, mul_div_up};
use super::order::{Amounts, Kind, Order};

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
    pub(crate) fn of(order: &Order, executed: Amounts) -> Self {
        Self { kind: order.kind, limits: order.limits, executed }
    }

    /// What the trader kept beyond the limit price: `bought − ⌈sold · limit buy / limit sell⌉` for a
    /// sell order, and `⌊bought · limit sell / limit buy⌋ − sold` for a buy order.
    pub(crate) fn surplus(&self) -> Result<U256, MathError> {
        self.surplus_over(self.limits, U256::ZERO)
    }

    /// The amount traded in the surplus token, had `fees` not been taken: `bought + fees` for a sell
    /// order, and `sold − fees` for a buy order.
    pub(super) fn volume(&self, fees: U256) -> Result<U256, MathError> {
        // Multiplying and dividing by the same amount changes nothing, but the autopilot does it,
        // and so it must overflow here too.
        let Amounts { sell, buy } = self.executed;
        match self.kind {
            Kind::Sell => mul_div_up(sell, math::add(buy, fees)?, sell),
            Kind::Buy => mul_div_down(buy, math::sub(sell, fees)?, buy),
        }
    }

    /// The surplus over any limits, had `fees` not been taken.
    pub(super) fn surplus_over(&self, limits: Amounts, fees: U256) -> Result<U256, MathError> {
        let volume = self.volume(fees)?;
        let Amounts { sell, buy } = self.executed;
        match self.kind {
            Kind::Sell => math::sub(volume, mul_div_up(sell, limits.buy, limits.sell)?),
            Kind::Buy => math::sub(mul_div_down(limits.sell, buy, limits.buy)?, volume),
        }
    }

    /// The score in wei (CIP-38): `⌊(surplus + fees) · buy_price / 10^18⌋`, where `fees` are the
    /// protocol's and the partners'.
    ///
    /// A buy order's `surplus + fees` is in the sell token. It is first converted to the buy token
    /// at the order's limit price, rounding down (CIP-65).
    pub(crate) fn score(&self, fees: U256, buy_price: U256) -> Result<U256, MathError> {
        let total = math::add(self.surplus()?, fees)?;
        let in_buy_token = match self.kind {
            Kind::Sell => total,
            Kind::Buy => math::wide_mul_div_down(total, self.limits.buy, self.limits.sell)?,
        };
        Ok(math::native_value(in_buy_token, buy_price).unwrap_or(U256::MAX))
    }
}

/// The sum of some scores. Like the autopilot's, it stops at 2^256 − 1.
pub(crate) fn total(scores: impl IntoIterator<Item = U256>) -> U256 {
    scores.into_iter().fold(U256::ZERO, U256::saturating_add)
}
