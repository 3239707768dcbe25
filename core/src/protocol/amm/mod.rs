//! What a pool gives for an input, worked out from its state alone.
//!
//! Fees, weights and scales are in units of 10^-18. A result is `None` where the formula has no
//! value, as for an empty pool or an overflow.

mod balancer;
mod concentrated;

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};

pub(crate) use self::concentrated::{Concentrated, MAX_TICK};
use super::exchanges::Reserves;
use super::math::{E18, wide_mul_div_down, wide_mul_div_up};
use super::order::Kind;

/// One token of a pool.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reserve {
    pub(crate) balance: U256,
    /// What Balancer multiplies amounts by, to bring them to 18 decimals and a common rate.
    pub(crate) scale: U256,
    pub(crate) weight: Option<U256>,
}

/// The formula of a pool whose state is its balances.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Curve {
    ConstantProduct,
    Weighted,
    Stable { amplification: U256 },
}

/// The state of a source of liquidity.
#[derive(Clone, Debug)]
pub(crate) enum Amm {
    Reserves {
        curve: Curve,
        fee: U256,
        reserves: BTreeMap<Address, Reserve>,
    },
    Concentrated(Concentrated),
    /// What is still open of an order at a fixed price.
    LimitOrder {
        gives: U256,
        takes: U256,
    },
}

impl Amm {
    /// Swaps `input` atoms of `from` for `to`, and gives the output. The state moves with it.
    pub(crate) fn swap(&mut self, from: Address, to: Address, input: U256) -> Option<U256> {
        match self {
            Self::Concentrated(pool) => pool.swap(from < to, input),
            Self::LimitOrder { gives, takes } => {
                let taken = input.min(*takes);
                let output = wide_mul_div_down(taken, *gives, *takes).ok()?;
                *takes -= taken;
                *gives -= output;
                Some(output)
            }
            Self::Reserves { curve, fee, reserves } => {
                let output = curve.output(reserves, *fee, (from, to), input)?;
                let grown = &mut reserves.get_mut(&from)?.balance;
                *grown = grown.checked_add(input)?;
                let shrunk = &mut reserves.get_mut(&to)?.balance;
                *shrunk = shrunk.checked_sub(output)?;
                Some(output)
            }
        }
    }
}

impl Curve {
    fn output(
        self,
        reserves: &BTreeMap<Address, Reserve>,
        fee: U256,
        (from, to): (Address, Address),
        input: U256,
    ) -> Option<U256> {
        let (source, target) = (reserves.get(&from)?, reserves.get(&to)?);
        let after_fee = || input.checked_sub(wide_mul_div_up(input, fee, E18).ok()?);
        match self {
            Self::ConstantProduct => {
                let fee_bps =
                    wide_mul_div_down(fee, U256::from(10_000), E18).ok()?.try_into().ok()?;
                let pair = Reserves { input: source.balance, output: target.balance, fee_bps };
                let is_empty = pair.input.is_zero() || pair.output.is_zero();
                if is_empty { Some(U256::ZERO) } else { pair.quote(Kind::Sell, input) }
            }
            Self::Weighted => balancer::weighted(source, target, after_fee()?),
            Self::Stable { amplification } => {
                balancer::stable(reserves, amplification, (from, to), after_fee()?)
            }
        }
    }
}
