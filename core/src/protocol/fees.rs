//! Fee policies: charged as a driver does, and read back from a fill as the autopilot does.
//!
//! Fees count towards a score (CIP-38), so they must be exact. The
//! formulas are those of the autopilot's winner selection, and fees are in the surplus token.
//!
//! Factors are doubles and are combined in double arithmetic, because the protocol's are.

use alloy_primitives::U256;

use super::math::{
    self, MathError, Rounding, mul_div_down, mul_div_up, mul_factor, wide_mul_div_down,
    wide_mul_div_up,
};
use super::order::{Amounts, Kind};
use super::score::Fill;
use super::settle::{EncodedTrade, Prices};

/// What an order was quoted when it was placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Quote {
    pub(crate) sell: U256,
    pub(crate) buy: U256,
    /// The network fee, in the sell token.
    pub(crate) fee: U256,
}

impl Quote {
    /// The quoted amounts after the network fee: a sell order gets `buy − ⌊fee·buy/sell⌋`, and a buy
    /// order pays `sell + fee`.
    pub(crate) fn net(&self, kind: Kind) -> Result<Amounts, MathError> {
        let Self { sell, buy, fee } = *self;
        Ok(match kind {
            Kind::Sell => Amounts { sell, buy: math::sub(buy, mul_div_down(fee, buy, sell)?)? },
            Kind::Buy => Amounts { sell: math::add(sell, fee)?, buy },
        })
    }

    /// The tighter of the signed limits and the quote, from which a price improvement is measured.
    /// The net quote is first scaled to the order's size, rounding down.
    pub(crate) fn reference(&self, kind: Kind, limits: Amounts) -> Result<Amounts, MathError> {
        let net = self.net(kind)?;
        let Amounts { sell, buy } = limits;
        Ok(match kind {
            Kind::Sell => Amounts { sell, buy: buy.max(mul_div_down(net.buy, sell, net.sell)?) },
            Kind::Buy => Amounts { sell: sell.min(mul_div_down(net.sell, buy, net.buy)?), buy },
        })
    }
}

/// One fee on an order. Its volume and surplus are those before the fee.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Policy {
    /// `min(factor · surplus over the limit, max_volume_factor · volume)`
    Surplus { factor: f64, max_volume_factor: f64 },
    /// `min(factor · surplus over the quote, max_volume_factor · volume)`, and zero below the quote.
    PriceImprovement { factor: f64, max_volume_factor: f64, quote: Quote },
    /// `factor · volume`
    Volume { factor: f64 },
}

/// The form that all policies share: a part of the volume, or a part of some gain if that is less.
struct Shares {
    volume_factor: f64,
    /// The share, and the limits over which the gain is measured.
    gain: Option<(f64, Amounts)>,
}

impl Policy {
    fn shares(&self, kind: Kind, limits: Amounts) -> Result<Shares, MathError> {
        let (volume_factor, gain) = match *self {
            Self::Volume { factor } => (factor, None),
            Self::Surplus { factor, max_volume_factor } => {
                (max_volume_factor, Some((factor, limits)))
            }
            Self::PriceImprovement { factor, max_volume_factor, quote } => {
                (max_volume_factor, Some((factor, quote.reference(kind, limits)?)))
            }
        };
        Ok(Shares { volume_factor, gain })
    }

    /// What this policy took from `fill`, given what the policies after it took.
    ///
    /// The fill's amounts are those after the fee, so a share `f` becomes `f / (1 − f)`. A buy
    /// order's volume includes the fee, so there the volume's share becomes `f / (1 + f)`.
    fn read_back(
        &self,
        fill: &Fill,
        later_fees: U256,
        rounding: Rounding,
    ) -> Result<U256, MathError> {
        self.read_back_within(fill, later_fees, rounding, |share| {
            let after_fee = match fill.kind {
                Kind::Sell => 1.0 - share,
                Kind::Buy => 1.0 + share,
            };
            rounding.mul_factor(fill.volume(later_fees)?, share / after_fee)
        })
    }

    /// What a sell order's only policy took while its volume was measured in the sell token, in
    /// the first weeks of CIP-34: at most the volume's share of what was sold, at the `uniform` prices.
    pub(crate) fn read_back_by_sold(
        &self,
        fill: &Fill,
        uniform: Prices,
        rounding: Rounding,
    ) -> Result<U256, MathError> {
        self.read_back_within(fill, U256::ZERO, rounding, |share| {
            let of_sold = rounding.mul_factor(fill.executed.sell, share)?;
            wide_mul_div_down(of_sold, uniform.sell, uniform.buy)
        })
    }

    /// The policy's share of the gain, up to what `of_volume` makes of its share of the volume.
    fn read_back_within(
        &self,
        fill: &Fill,
        later_fees: U256,
        rounding: Rounding,
        of_volume: impl FnOnce(f64) -> Result<U256, MathError>,
    ) -> Result<U256, MathError> {
        let Shares { volume_factor, gain } = self.shares(fill.kind, fill.limits)?;
        let of_volume = of_volume(volume_factor)?;
        let Some((factor, limits)) = gain else { return Ok(of_volume) };
        let gain = match (self, fill.surplus_over(limits, later_fees)) {
            (Self::PriceImprovement { .. }, Err(MathError::Negative)) => U256::ZERO,
            (_, gain) => gain?,
        };
        Ok(rounding.mul_factor(gain, factor / (1.0 - factor))?.min(of_volume))
    }
}

/// What each policy took from `fill`, in the surplus token and in the order of `policies`.
/// They are charged first to last, and so undone last to first.
pub(crate) fn read_back(
    fill: &Fill,
    policies: &[Policy],
    rounding: Rounding,
) -> Result<Vec<U256>, MathError> {
    let mut fees = vec![U256::ZERO; policies.len()];
    let mut later_fees = U256::ZERO;
    for (policy, fee) in policies.iter().zip(&mut fees).rev() {
        *fee = policy.read_back(fill, later_fees, rounding)?;
        later_fees = math::add(later_fees, *fee)?;
    }
    Ok(fees)
}

/// One trade as a solver engine proposes it, before protocol fees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Proposal {
    pub(crate) kind: Kind,
    /// The full signed amounts.
    pub(crate) limits: Amounts,
    /// The amount sold, without `fee`, by a sell order; the amount bought by a buy order.
    pub(crate) executed: U256,
    /// The network fee, in the sell token.
    pub(crate) fee: U256,
    /// The solution's uniform prices.
    pub(crate) prices: Prices,
    /// The part of `executed` that the driver holds back, which is zero by default.
    pub(crate) haircut: U256,
}

impl Proposal {
    /// The fill that the driver bids once it has charged `policies`.
    #[cfg(test)]
    pub(crate) fn charge(self, policies: &[Policy]) -> Result<Fill, MathError> {
        self.charged(policies)?.fill()
    }

    /// The amounts of this trade as it stands.
    pub(crate) fn fill(&self) -> Result<Fill, MathError> {
        Ok(Fill { kind: self.kind, limits: self.limits, executed: self.amounts(self.haircut)? })
    }

    /// The same trade with `policies` charged.
    ///
    /// Each fee is added to the network fee. A sell order's is first converted to the sell token,
    /// `⌊fee · buy price / sell price⌋`, and that much less is swapped.
    pub(crate) fn charged(mut self, policies: &[Policy]) -> Result<Self, MathError> {
        for policy in policies {
            let fee = self.fee_under(policy)?;
            match self.kind {
                Kind::Sell => {
                    let withheld = wide_mul_div_down(fee, self.prices.buy, self.prices.sell)?;
                    self.fee = math::add(self.fee, withheld)?;
                    self.executed = math::sub(self.executed, withheld)?;
                }
                Kind::Buy => self.fee = math::add(self.fee, fee)?,
            }
        }
        Ok(self)
    }

    /// What the trader pays and gets. A sell order gets `⌈executed · sell price / buy price⌉`, and a
    /// buy order pays `⌊executed · buy price / sell price⌋ + fee`; the haircut makes either worse.
    fn amounts(&self, haircut: U256) -> Result<Amounts, MathError> {
        let Self { executed, fee, prices, .. } = *self;
        Ok(match self.kind {
            Kind::Sell => {
                let bought = mul_div_up(executed, prices.sell, prices.buy)?;
                let held_back = mul_div_down(haircut, prices.sell, prices.buy)?;
                Amounts { sell: math::add(executed, fee)?, buy: math::sub(bought, held_back)? }
            }
            Kind::Buy => {
                let sold = math::add(mul_div_down(executed, prices.buy, prices.sell)?, fee)?;
                let held_back = mul_div_down(haircut, prices.buy, prices.sell)?;
                Amounts { sell: math::add(sold, held_back)?, buy: executed }
            }
        })
    }

    fn fee_under(&self, policy: &Policy) -> Result<U256, MathError> {
        let Shares { volume_factor, gain } = policy.shares(self.kind, self.limits)?;
        let traded = self.amounts(self.haircut)?;
        let of_volume = mul_factor(traded.surplus_side(self.kind), volume_factor)?;
        let Some((factor, limits)) = gain else { return Ok(of_volume) };
        let Amounts { sell, buy } = self.amounts(U256::ZERO)?;
        let gain = match self.kind {
            Kind::Sell => buy.saturating_sub(mul_div_up(limits.buy, sell, limits.sell)?),
            Kind::Buy => mul_div_down(limits.sell, buy, limits.buy)?.saturating_sub(sell),
        };
        Ok(mul_factor(gain, factor)?.min(of_volume))
    }
}

/// The limits that a driver shows its solver for the `open` part of an order.
///
/// They are the signed limits in proportion, tightened once for each volume policy so that the fee
/// can be paid: `buy / (1 − factor)` for a sell order, `sell / (1 + factor)` for a buy order.
pub(crate) fn presented_limits(
    kind: Kind,
    limits: Amounts,
    open: U256,
    policies: &[Policy],
) -> Result<Amounts, MathError> {
    let whole = limits.fixed_side(kind);
    let mut amounts = Amounts {
        sell: wide_mul_div_down(limits.sell, open, whole)?,
        buy: wide_mul_div_up(limits.buy, open, whole)?,
    };
    for policy in policies {
        let Policy::Volume { factor } = policy else { continue };
        match kind {
            Kind::Sell => amounts.buy = mul_factor(amounts.buy, 1.0 / (1.0 - factor))?,
            Kind::Buy => amounts.sell = mul_factor(amounts.sell, 1.0 / (1.0 + factor))?,
        }
    }
    Ok(amounts)
}

/// The surplus of `filled`, an amount on the order's own side, at a pair of clearing prices.
///
/// As `GPv2Settlement` rounds, it is `⌈filled · sell price / buy price⌉ − limit` for a sell order,
/// and `limit − ⌊filled · buy price / sell price⌋` for a buy order.
pub(crate) fn surplus_at(
    kind: Kind,
    limits: Amounts,
    filled: U256,
    prices: Prices,
) -> Result<U256, MathError> {
    let limit = limits.limit_for(kind, Amounts { sell: filled, buy: filled })?;
    match kind {
        Kind::Sell => math::sub(wide_mul_div_up(filled, prices.sell, prices.buy)?, limit),
        Kind::Buy => math::sub(limit, wide_mul_div_down(filled, prices.buy, prices.sell)?),
    }
}

/// An amount of the surplus token in the sell token, at the uniform prices.
pub(crate) fn in_sell_token(kind: Kind, amount: U256, uniform: Prices) -> Result<U256, MathError> {
    match kind {
        Kind::Sell => wide_mul_div_down(amount, uniform.buy, uniform.sell),
        Kind::Buy => Ok(amount),
    }
}

/// Fees as the calldata shows them, in the surplus token. They are only as honest as the solver's
/// uniform prices, and leave out an order's signed `feeAmount`.
impl EncodedTrade {
    /// Protocol, partner and network fees together: the surplus at the uniform prices, less that at
    /// the trade's own prices.
    pub(crate) fn total_fee(&self) -> Result<U256, MathError> {
        let surplus =
            |prices| surplus_at(self.order.kind, self.order.limits, self.filled(), prices);
        math::sub(surplus(self.uniform_prices)?, surplus(self.prices)?)
    }

    /// What is left of the total after `policy_fees`, the protocol's and the partners'.
    pub(crate) fn network_fee(&self, policy_fees: U256) -> Result<U256, MathError> {
        // Reading fees back rounds differently from charging them, by atoms of either token.
        const ROUNDING_ATOMS: u64 = 16;
        let total = self.total_fee()?;
        let prices = self.uniform_prices;
        let excess = policy_fees.saturating_sub(total);
        let is_rounding = excess <= policy_fees / U256::from(1_000_000_000_u64)
            || excess.min(in_sell_token(self.order.kind, excess, prices)?)
                <= U256::from(ROUNDING_ATOMS);
        if is_rounding { Ok(total.saturating_sub(policy_fees)) } else { Err(MathError::Negative) }
    }
}
