//! An entry of a body's `liquidity`: a pool, with its state as the driver knew it.

use std::collections::BTreeMap;

use alloy_primitives::utils::parse_ether;
use alloy_primitives::{Address, B256, U256};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::lenient::{Maybe, Number};
use crate::protocol::amm::{Amm, Concentrated, Curve, Reserve};
use crate::protocol::math::E18;

/// The kinds of pool that a driver knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum PoolKind {
    /// Uniswap V2 and its forks.
    ConstantProduct,
    /// Uniswap V3.
    ConcentratedLiquidity,
    /// Balancer V2.
    WeightedProduct,
    /// Balancer V2.
    Stable,
    /// A 0x order.
    LimitOrder,
}

/// A fraction that is written in decimal, such as `"0.003"`, in units of 10^-18.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fraction(pub(crate) U256);

impl<'de> Deserialize<'de> for Fraction {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get().trim_matches('"');
        let is_plain = !text.is_empty() && text.len() < 70;
        let is_plain = is_plain && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let units = is_plain.then(|| parse_ether(text).ok()).flatten();
        units.map(Self).ok_or_else(|| D::Error::custom("expected a decimal fraction"))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Holding {
    balance: Number,
    scaling_factor: Option<Fraction>,
    weight: Option<Fraction>,
}

/// A pool's `tokens`: a bare pair for Uniswap V3, and else each with its balance.
#[derive(Clone, Debug, Default)]
struct Tokens {
    pair: Option<[Address; 2]>,
    holdings: Option<BTreeMap<Address, Holding>>,
}

impl<'de> Deserialize<'de> for Tokens {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        Ok(Self {
            pair: serde_json::from_str(json).ok(),
            holdings: serde_json::from_str(json).ok(),
        })
    }
}

/// Any field may be missing or odd, and only what rests on that field is then unknown.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Pool {
    pub(crate) kind: Maybe<PoolKind>,
    pub(crate) address: Option<Address>,
    pub(crate) router: Maybe<Address>,
    pub(crate) balancer_pool_id: Maybe<B256>,
    pub(crate) fee: Maybe<Fraction>,
    tokens: Tokens,
    amplification_parameter: Maybe<Fraction>,
    sqrt_price: Maybe<Number>,
    liquidity: Maybe<Number>,
    tick: Maybe<i32>,
    /// It can hold thousands of ticks, so it is read only for a swap.
    liquidity_net: Option<Box<RawValue>>,
    maker_token: Maybe<Address>,
    taker_token: Maybe<Address>,
    maker_amount: Maybe<Number>,
    taker_amount: Maybe<Number>,
}

impl Pool {
    /// A pool of which nothing is known.
    pub(super) fn unreadable() -> Self {
        Self::default()
    }

    /// Whether it swaps `input` for `output`; `None` if the body does not show its tokens.
    pub(crate) fn swaps(&self, input: Address, output: Address) -> Option<bool> {
        if self.kind.0 == Some(PoolKind::LimitOrder) {
            return Some(self.taker_token.0? == input && self.maker_token.0? == output);
        }
        let holds = |token| match (&self.tokens.pair, &self.tokens.holdings) {
            (Some(pair), _) => Some(pair.contains(&token)),
            (_, holdings) => Some(holdings.as_ref()?.contains_key(&token)),
        };
        Some(input != output && holds(input)? && holds(output)?)
    }

    /// Its state, if the body gives all that its formula needs.
    pub(crate) fn state(&self) -> Option<Amm> {
        let curve = match self.kind.0? {
            PoolKind::ConstantProduct => Curve::ConstantProduct,
            PoolKind::WeightedProduct => Curve::Weighted,
            PoolKind::Stable => Curve::Stable { amplification: self.amplification_parameter.0?.0 },
            PoolKind::ConcentratedLiquidity => return self.concentrated().map(Amm::Concentrated),
            PoolKind::LimitOrder => {
                let (gives, takes) = (self.maker_amount.amount()?, self.taker_amount.amount()?);
                return Some(Amm::LimitOrder { gives, takes });
            }
        };
        // A composable stable pool lists its own shares too, which are no part of its invariant.
        let holdings = self.tokens.holdings.as_ref()?.iter();
        let holdings = holdings.filter(|(token, _)| Some(**token) != self.address);
        let reserves = holdings.map(|(token, holding)| {
            let reserve = Reserve {
                balance: holding.balance.0,
                scale: holding.scaling_factor.map_or(E18, |factor| factor.0),
                weight: holding.weight.map(|weight| weight.0),
            };
            (*token, reserve)
        });
        Some(Amm::Reserves { curve, fee: self.fee.0?.0, reserves: reserves.collect() })
    }

    fn concentrated(&self) -> Option<Concentrated> {
        let ticks: BTreeMap<i32, &str> =
            serde_json::from_str(self.liquidity_net.as_ref()?.get()).ok()?;
        let ticks = ticks.into_iter().map(|(tick, net)| Some((tick, net.parse().ok()?)));
        Some(Concentrated {
            fee: self.fee.0?.0,
            sqrt_price: self.sqrt_price.amount()?,
            liquidity: u128::try_from(self.liquidity.amount()?).ok()?,
            tick: self.tick.0?,
            liquidity_net: ticks.collect::<Option<_>>()?,
        })
    }
}
