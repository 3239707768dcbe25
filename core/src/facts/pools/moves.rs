//! How a route's pools moved over a range of blocks, from their logs.
//!
//! A call sees only the end of a block. The states inside one are known from logs alone: exactly
//! for a V2 pair, and by its price for a V3 pool.

use alloy_primitives::{B256, U256};
use alloy_sol_types::SolEvent;
use serde_json::json;

use super::abi::{Sync, word};
use super::batch::State;
use super::{Hop, Pool, PoolState, Route, worse};
use crate::fetch::evidence::{Outcome, Pending};
use crate::protocol::contracts::BALANCER_VAULT;
use crate::protocol::events::Log;
use crate::protocol::exchanges::Reserves;
use crate::protocol::math::wide_mul_div_down;
use crate::protocol::order::Kind;
use crate::wire::logs::{Logs, PlacedLog};

mod v3 {
    alloy_sol_types::sol! {
        event Swap(address indexed sender, address indexed to, int256 amount0, int256 amount1, uint160 rootPrice, uint128 liquidity, int24 tick);
        event Burn(address indexed owner, int24 indexed lower, int24 indexed upper, uint128 liquidity, uint256 amount0, uint256 amount1);
    }
}

/// One log of a pool.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pool: Pool,
    pub(crate) block: u64,
    pub(crate) tx: B256,
    /// The transaction's place in its block.
    pub(crate) tx_index: Option<u64>,
    effect: Effect,
}

/// What a log says of its pool's state just after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Effect {
    /// A V2 pair's reserves, in the order of its tokens.
    Reserves(U256, U256),
    /// The square root of a V3 pool's price.
    RootPrice(U256),
    /// The pool is no worse for any trader than it was.
    Harmless,
    Unknown,
}

impl Pool {
    /// Whether this pool, or the vault for it, emitted the log.
    pub(crate) fn emitted(self, log: &Log) -> bool {
        match self {
            Self::Balancer { id } => {
                log.address == BALANCER_VAULT && log.topics.get(1) == Some(&id)
            }
            _ => log.address == self.address(),
        }
    }

    fn effect(self, log: &Log) -> Effect {
        let is = |signature| log.topics.first() == Some(&signature);
        let word = |index| word(&log.data, index);
        let effect = match self {
            Self::V2 { .. } if is(Sync::SIGNATURE_HASH) => {
                word(0).zip(word(1)).map(|(a, b)| Effect::Reserves(a, b))
            }
            Self::V3 { .. } if is(v3::Swap::SIGNATURE_HASH) => word(2).map(Effect::RootPrice),
            // Burning nothing is how an owner collects fees.
            Self::V3 { .. } if is(v3::Burn::SIGNATURE_HASH) && word(0) != Some(U256::ZERO) => None,
            Self::Balancer { .. } => None,
            _ => Some(Effect::Harmless),
        };
        effect.unwrap_or(Effect::Unknown)
    }
}

/// The logs of the route's pools after `state` and up to block `last`, or why there are none to
/// be had.
pub(crate) fn since(
    state: State<'_, '_>,
    route: &Route,
    last: u64,
) -> Result<Result<Vec<Move>, String>, Pending> {
    let first = state.block.saturating_add(1);
    let need = |hop: Hop| {
        let (address, topics) = match hop.pool {
            Pool::Balancer { id } => (BALANCER_VAULT, json!([null, id])),
            pool => (pool.address(), json!([])),
        };
        let filter = json!({
            "address": address, "topics": topics,
            "fromBlock": format!("{first:#x}"), "toBlock": format!("{last:#x}"),
        });
        state.nodes.rpc::<Logs<PlacedLog>>("eth_getLogs", json!([filter]))
    };
    let mut moves = Vec::new();
    for (Hop { pool, .. }, outcome) in
        route.hops().zip(state.evidence.ask_each(route.hops().map(need))?)
    {
        let logs = match outcome {
            Outcome::Found(Logs::Found(logs)) => logs,
            Outcome::Found(Logs::Refused(_)) => return Ok(Err("it refused the range".to_owned())),
            Outcome::Absent => return Ok(Err("its answer was null".to_owned())),
            Outcome::Unavailable(cause) => return Ok(Err(cause.to_owned())),
        };
        for placed in logs.iter().filter(|it| it.removed != Some(true) && pool.emitted(&it.log)) {
            let Some(block) = placed.block.filter(|block| (first..=last).contains(block)) else {
                return Ok(Err("it gave logs of other blocks".to_owned()));
            };
            let effect = pool.effect(&placed.log);
            moves.push(Move { pool, block, tx: placed.tx, tx_index: placed.tx_index, effect });
        }
    }
    Ok(Ok(moves))
}

impl Route {
    /// The worst that the route offered at the state of its quote or just after any of `moves`,
    /// with each pool at its own worst. `None` if a log leaves a state unknown.
    pub(crate) fn worst_during(&self, moves: &[Move]) -> Option<U256> {
        let near = self.near.worst_during(moves, self.near.swap.amount)?;
        self.far.map_or(Some(near), |far| far.worst_during(moves, near))
    }
}

impl Hop {
    /// `amount` may be a little worse than the one that was quoted, after an earlier hop.
    fn worst_during(&self, moves: &[Move], amount: U256) -> Option<U256> {
        let kind = self.swap.kind;
        let sells_first_token = self.swap.sell < self.swap.buy;
        let in_proportion = wide_mul_div_down(self.quoted, amount, self.swap.amount).ok()?;
        let after = |effect| match (effect, self.state) {
            (Effect::Harmless, _) => Some(in_proportion),
            (Effect::Reserves(first, second), PoolState::V2 { fee_bps, .. }) => {
                let (input, output) =
                    if sells_first_token { (first, second) } else { (second, first) };
                Reserves { input, output, fee_bps }.quote(kind, amount)
            }
            (Effect::RootPrice(moved), PoolState::V3 { root_price, .. }) => {
                // The price is that of the first token in the second.
                let is_in_second_token = sells_first_token == (kind == Kind::Sell);
                let (over, under) =
                    if is_in_second_token { (moved, root_price?) } else { (root_price?, moved) };
                let scaled = |amount| wide_mul_div_down(amount, over, under).ok();
                scaled(scaled(in_proportion)?)
            }
            _ => None,
        };
        let mut own = moves.iter().filter(|it| it.pool == self.pool);
        own.try_fold(in_proportion, |worst, it| Some(worse(kind, worst, after(it.effect)?)))
    }
}
