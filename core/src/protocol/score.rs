//! Surplus, and the score that a fill adds to its solution (CIP-38, and CIP-65 for buy orders).

use alloy_primitives::{Address, U256};

use super::math::{self, MathError, Rounding, mul_div_down, mul_div_up};
use super::order::{Amounts, Kind, Order, Pair};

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
        ScoreRule::TODAY.score(self, &[fees], buy_price)
    }
}

/// In how many steps surplus and fees are converted to the native coin. Each step rounds down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conversion {
    /// Their sum is converted.
    Once,
    /// The surplus is converted, and so is the sum of the fees.
    FeesTogether,
    /// The surplus is converted, and so is each fee.
    EachFee,
}

/// The arithmetic of a score under CIP-38, whose details have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScoreRule {
    /// Without CIP-65, a buy order's surplus and fees are valued at the price of its sell token.
    pub(crate) has_cip_65: bool,
    pub(crate) conversion: Conversion,
    pub(crate) rounding: Rounding,
}

impl ScoreRule {
    pub(crate) const TODAY: Self =
        Self { has_cip_65: true, conversion: Conversion::Once, rounding: Rounding::Nearest };

    /// The token at whose price an order is scored.
    pub(crate) fn priced_token(self, order: &Order) -> Address {
        self.priced_side(order.pair(), order.kind)
    }

    /// The same for any order of this pair and kind.
    pub(crate) fn priced_side(self, pair: Pair, kind: Kind) -> Address {
        if self.has_cip_65 { pair.buy } else { pair.surplus_token(kind) }
    }

    /// The score in wei of a fill that paid `fees`, at the `price` of its [`Self::priced_token`].
    pub(crate) fn score(self, fill: &Fill, fees: &[U256], price: U256) -> Result<U256, MathError> {
        let in_wei = |atoms: U256| -> Result<U256, MathError> {
            let priced = match fill.kind {
                Kind::Buy if self.has_cip_65 => {
                    math::wide_mul_div_down(atoms, fill.limits.buy, fill.limits.sell)?
                }
                _ => atoms,
            };
            Ok(math::native_value(priced, price).unwrap_or(U256::MAX))
        };
        let surplus = fill.surplus()?;
        let all_fees = fees.iter().copied().try_fold(U256::ZERO, math::add)?;
        match self.conversion {
            Conversion::Once => in_wei(math::add(surplus, all_fees)?),
            Conversion::FeesTogether => Ok(total([in_wei(surplus)?, in_wei(all_fees)?])),
            Conversion::EachFee => {
                let parts = fees.iter().copied().chain([surplus]).map(in_wei);
                parts.collect::<Result<Vec<_>, _>>().map(total)
            }
        }
    }

    /// How it differs from today's arithmetic, in words.
    pub(crate) fn differences(self) -> Vec<&'static str> {
        let differences = [
            (!self.has_cip_65, "buy orders valued in the sell token (before CIP-65)"),
            (self.conversion != Conversion::Once, "surplus and fees converted one by one"),
            (self.rounding == Rounding::CutOff, "fee factors cut off at 18 places"),
        ];
        differences.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| words).collect()
    }
}

/// The sum of some scores. Like the autopilot's, it stops at 2^256 − 1.
pub(crate) fn total(scores: impl IntoIterator<Item = U256>) -> U256 {
    scores.into_iter().fold(U256::ZERO, U256::saturating_add)
}
