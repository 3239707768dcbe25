//! Public pools at a past block: what they would have given, and by which route.
//!
//! Everything is a plain `eth_call` at a numbered block, on contracts that the exchanges' makers
//! deployed. So any node that still has the state can answer, also to a browser, and anyone can
//! repeat a quote.

pub(crate) mod abi;
pub(crate) mod batch;
pub(crate) mod moves;
pub(crate) mod quote;
pub(crate) mod rehearsal;
pub(crate) mod search;
pub(crate) mod snapshot;
#[cfg(test)]
mod tests;
mod ticks;

use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize};

use crate::protocol::exchanges::{Exchanges, Protocol, V2Fork, V3Deployment};
use crate::protocol::order::{Amounts, Kind};

/// A pool that may exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pool {
    V2 { address: Address, fork: &'static V2Fork },
    V3 { address: Address, fee: u32, deployment: &'static V3Deployment },
    Balancer { id: B256 },
}

/// A Balancer pool that an auction's body names. The vault cannot be asked for the pools of a pair.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct BalancerPool {
    pub(crate) id: B256,
    pub(crate) tokens: Vec<Address>,
}

impl Pool {
    /// Every pool that could trade `a` for `b`. Most of them do not exist.
    pub(crate) fn between(
        exchanges: &'static Exchanges,
        balancer: &[BalancerPool],
        a: Address,
        b: Address,
    ) -> Vec<Self> {
        let v2 = exchanges.v2.iter().map(|fork| Self::V2 { address: fork.pair(a, b), fork });
        let v3 = exchanges.v3.iter().flat_map(|deployment| {
            let pool =
                move |&fee| Self::V3 { address: deployment.pool(a, b, fee), fee, deployment };
            deployment.tiers.iter().map(pool)
        });
        let known = balancer.iter().filter(|it| it.tokens.contains(&a) && it.tokens.contains(&b));
        v2.chain(v3).chain(known.map(|pool| Self::Balancer { id: pool.id })).collect()
    }

    pub(crate) fn address(self) -> Address {
        match self {
            Self::V2 { address, .. } | Self::V3 { address, .. } => address,
            // An id begins with the pool's address.
            Self::Balancer { id } => {
                Address::from_word(U256::from_be_bytes(id.0).wrapping_shr(96).into())
            }
        }
    }

    pub(crate) fn protocol(self) -> Protocol {
        match self {
            Self::V2 { fork, .. } => fork.protocol,
            Self::V3 { .. } => Protocol::UniswapV3,
            Self::Balancer { .. } => Protocol::BalancerV2,
        }
    }
}

/// An exchange of two tokens, of which one amount is fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Swap {
    pub(crate) sell: Address,
    pub(crate) buy: Address,
    /// Whether `amount` is what is sold or what is bought.
    pub(crate) kind: Kind,
    pub(crate) amount: U256,
}

/// A swap on one pool, as quoted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hop {
    pub(crate) pool: Pool,
    pub(crate) swap: Swap,
    /// The other amount: what a sale gives, or what a purchase costs.
    pub(crate) quoted: U256,
    pub(crate) state: PoolState,
}

/// What a quote showed of its pool, besides the amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PoolState {
    V2 {
        fee_bps: u16,
        /// It holds more than its reserves, as it would of a token that grows by itself.
        has_excess: bool,
    },
    V3 {
        /// The square root of its price before the swap, in Q64.96, if that was read.
        root_price: Option<U256>,
        /// The quote needed more gas than a batch gives to one call.
        is_heavy: bool,
    },
    Balancer,
}

impl Hop {
    pub(crate) fn amounts(&self) -> Amounts {
        match self.swap.kind {
            Kind::Sell => Amounts { sell: self.swap.amount, buy: self.quoted },
            Kind::Buy => Amounts { sell: self.quoted, buy: self.swap.amount },
        }
    }
}

/// One hop, or two through a base token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Route {
    /// The hop at the fixed amount: the first of a sale, and the last of a purchase.
    pub(crate) near: Hop,
    pub(crate) far: Option<Hop>,
}

impl Route {
    pub(crate) fn kind(&self) -> Kind {
        self.near.swap.kind
    }

    /// What the whole route gives for a sale, or costs for a purchase.
    pub(crate) fn quoted(&self) -> U256 {
        self.far.unwrap_or(self.near).quoted
    }

    /// The hops from the token sold to the token bought.
    pub(crate) fn hops(&self) -> impl Iterator<Item = Hop> + use<> {
        let hops = match self.kind() {
            Kind::Sell => [Some(self.near), self.far],
            Kind::Buy => [self.far, Some(self.near)],
        };
        hops.into_iter().flatten()
    }

    pub(crate) fn gas(&self) -> u64 {
        self.hops().map(|hop| hop.pool.protocol().swap_gas()).sum()
    }
}

/// The worse of two quotes for the trader: less received, or more paid.
pub(crate) fn worse(kind: Kind, a: U256, b: U256) -> U256 {
    match kind {
        Kind::Sell => a.min(b),
        Kind::Buy => a.max(b),
    }
}
