//! Pools for a body that has none, as a driver that indexes the public exchanges would list them.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, keccak256};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::facts::Services;
use crate::facts::pools::batch::State;
use crate::facts::pools::snapshot::{self, Depth, Snapshot};
use crate::fetch::Session;
use crate::fetch::evidence::unless_pending;
use crate::protocol::exchanges::{Exchanges, Protocol};
use crate::protocol::network::Network;
use crate::protocol::order::Pair;

/// The fee that a driver states for every copy of Uniswap V2 but Swapr, whatever it really is.
const V2_FEE_BPS: u16 = 30;

/// The pools that one auction lacks.
pub(crate) struct PoolQuery {
    network: Network,
    exchanges: &'static Exchanges,
    pub(crate) block: u64,
    /// Each in ascending order.
    pairs: Vec<[Address; 2]>,
}

/// Entries for a body's `liquidity`, in a form that a host can store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AddedPools {
    pub(super) entries: Vec<Value>,
    /// All that they trade.
    pub(super) tokens: BTreeSet<Address>,
}

impl PoolQuery {
    /// A driver's choice for some orders: each order's pair, each of its tokens with each base
    /// token, and the base tokens with one another. `None` on a chain with no known exchanges.
    pub(super) fn new(
        network: Network,
        block: u64,
        orders: impl Iterator<Item = Pair>,
    ) -> Option<Self> {
        let exchanges = Exchanges::of(network)?;
        let mut pairs = BTreeSet::new();
        for order in orders {
            let own = [order.sell, order.buy].map(|token| network.wrap(token));
            let tokens = || own.iter().chain(exchanges.base_tokens).copied();
            pairs.extend(
                tokens().flat_map(|a| tokens().filter(move |b| a < *b).map(move |b| [a, b])),
            );
        }
        Some(Self { network, exchanges, block, pairs: pairs.into_iter().collect() })
    }

    /// The name under which its answer is stored.
    pub(crate) fn name(&self) -> String {
        let digest =
            keccak256(self.pairs.as_flattened().iter().flat_map(|it| it.0).collect::<Vec<_>>());
        format!("{}-{}", self.block, alloy_primitives::hex::encode(digest.split_at(8).0))
    }

    /// Reads the pools from the run's nodes. The error says why those cannot give them.
    pub(crate) fn fetch(self, services: &Services) -> Session<Result<AddedPools, String>> {
        let (sources, nodes) = services.node();
        Session::new(sources, move |evidence| {
            let state = State { evidence, nodes, network: self.network, block: self.block };
            let pools = unless_pending(snapshot::take(state, self.exchanges, &self.pairs))?;
            Ok(pools.map_err(|error| error.to_string()).map(|pools| AddedPools {
                entries: pools.iter().enumerate().map(|(id, pool)| entry(id, pool)).collect(),
                tokens: pools.iter().flat_map(|pool| pool.tokens).collect(),
            }))
        })
    }
}

/// A fee in millionths, as a decimal fraction.
fn fraction(millionths: u32) -> String {
    (f64::from(millionths) / 1e6).to_string()
}

fn entry(id: usize, snapshot: &Snapshot) -> Value {
    let Snapshot { pool, router, tokens: tokens @ [first, second], depth } = snapshot;
    let id = id.to_string();
    let gas = pool.protocol().swap_gas().to_string();
    match depth {
        Depth::V2(reserves) => {
            let is_own_fee = pool.protocol() == Protocol::Swapr;
            let fee_bps = if is_own_fee { reserves.fee_bps } else { V2_FEE_BPS };
            let holdings = [(first, reserves.input), (second, reserves.output)]
                .map(|(token, balance)| (token, json!({ "balance": balance.to_string() })));
            json!({
                "kind": "constantProduct", "id": id, "address": pool.address(), "router": router,
                "gasEstimate": gas, "tokens": BTreeMap::from(holdings),
                "fee": fraction(u32::from(fee_bps) * 100),
            })
        }
        Depth::V3 { fee, sqrt_price, tick, liquidity, ticks } => {
            let net: BTreeMap<_, _> = ticks.iter().map(|(at, net)| (at, net.to_string())).collect();
            json!({
                "kind": "concentratedLiquidity", "id": id, "address": pool.address(),
                "router": router, "gasEstimate": gas, "tokens": tokens,
                "sqrtPrice": sqrt_price.to_string(), "liquidity": liquidity.to_string(),
                "tick": tick, "liquidityNet": net, "fee": fraction(*fee),
            })
        }
    }
}
