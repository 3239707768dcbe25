//! The whole state of the pools between some tokens, from which a solver can work out any swap.

use alloy_primitives::{Address, I256, U256};
use alloy_sol_types::SolCall;

use super::batch::{Read, Reading, Reply, State, Unreadable};
use super::quote::Pair;
use super::ticks::{self, Subject, Ticks};
use super::{Pool, abi};
use crate::fetch::evidence::Stop;
use crate::protocol::exchanges::{Exchanges, Reserves};

alloy_sol_types::sol! {
    function liquidity();
}

/// A pool that exists and holds something.
pub(crate) struct Snapshot {
    pub(crate) pool: Pool,
    pub(crate) router: Address,
    /// In ascending order.
    pub(crate) tokens: [Address; 2],
    pub(crate) depth: Depth,
}

/// What a pool holds, in the terms of its formula.
pub(crate) enum Depth {
    /// Its `input` is that of the first token.
    V2(Reserves),
    V3 {
        fee: u32,
        sqrt_price: U256,
        tick: i32,
        liquidity: u128,
        ticks: Ticks,
    },
}

fn reads(pool: Pool, tokens: [Address; 2]) -> Vec<Read> {
    match pool {
        Pool::V2 { address, fork } => Pair::reads(fork, address, tokens),
        Pool::V3 { address, .. } => [abi::slot0Call::SELECTOR, liquidityCall::SELECTOR]
            .map(|selector| Read::new(address, selector.to_vec()))
            .into(),
        Pool::Balancer { .. } => Vec::new(),
    }
}

/// A pool as the first round trip shows it, which is without its ticks.
fn without_ticks(pool: Pool, tokens: [Address; 2], replies: &[Reply]) -> Option<Snapshot> {
    let (router, depth) = match (pool, replies) {
        (Pool::V2 { fork, .. }, _) => {
            let reserves = Pair::from_replies(fork, tokens, replies)?.reserves;
            let is_empty = reserves.input.is_zero() || reserves.output.is_zero();
            (fork.router, (!is_empty).then_some(Depth::V2(reserves))?)
        }
        (Pool::V3 { fee, deployment, .. }, [slot, liquidity]) => {
            let depth = Depth::V3 {
                fee,
                sqrt_price: slot.word(0)?,
                tick: I256::from_raw(slot.word(1)?).try_into().ok()?,
                liquidity: liquidity.word(0).filter(|it| !it.is_zero())?.try_into().ok()?,
                ticks: Ticks::new(),
            };
            (deployment.router, depth)
        }
        _ => return None,
    };
    Some(Snapshot { pool, router, tokens, depth })
}

impl Snapshot {
    fn subject(&self) -> Option<Subject> {
        match (self.pool, &self.depth) {
            (Pool::V3 { address, fee, deployment }, &Depth::V3 { tick, liquidity, .. }) => {
                Some(Subject { address, deployment, fee, tick, liquidity })
            }
            _ => None,
        }
    }
}

/// Every V2 and V3 pool of these pairs, each of which is in ascending order. It takes three round
/// trips. Balancer's pools cannot be looked up by pair.
pub(crate) fn take(
    state: State<'_, '_>,
    exchanges: &'static Exchanges,
    pairs: &[[Address; 2]],
) -> Reading<Vec<Snapshot>> {
    let candidates = pairs.iter().flat_map(|&tokens @ [a, b]| {
        let pools = Pool::between(exchanges, &[], a, b).into_iter();
        pools.map(move |pool| (pool, tokens, reads(pool, tokens)))
    });
    let candidates: Vec<_> = candidates.collect();
    let all_reads: Vec<_> = candidates.iter().flat_map(|(.., reads)| reads.clone()).collect();
    let mut replies = state.read(&all_reads)?.into_iter();
    let existing = candidates.into_iter().filter_map(|(pool, tokens, reads)| {
        without_ticks(pool, tokens, &replies.by_ref().take(reads.len()).collect::<Vec<_>>())
    });
    let mut pools: Vec<_> = existing.collect();

    let subjects: Vec<_> = pools.iter().filter_map(Snapshot::subject).collect();
    let mut found = ticks::read(state, &subjects)?.into_iter();
    for Snapshot { pool, depth, .. } in &mut pools {
        let Depth::V3 { ticks, .. } = depth else { continue };
        *ticks = found.next().flatten().ok_or_else(|| {
            let cause = format!("it gave no ticks for pool {:#x}", pool.address());
            Stop::Failed(Unreadable::Refused { block: state.block, cause })
        })?;
    }
    Ok(pools)
}
