//! The logs by which a pool tells that it was swapped through.
//!
//! Any contract may write such a log, so it shows a route and proves nothing.

use alloy_primitives::{B256, Bytes, keccak256};
use std::sync::LazyLock;

use super::events::Log;

/// Where a log names its pool.
#[derive(Clone, Copy)]
enum Naming {
    /// The pool wrote the log.
    Emitter,
    /// A vault wrote it, and the first topic begins with the pool's address.
    StartOfTopic,
    /// A vault wrote it, and the first topic is the pool's address.
    AddressInTopic,
    /// The pool has no address, and the first topic is its id.
    WholeTopic,
}

/// Each kind of pool, with its event. Forks of a protocol share its event, and so its name here.
const EVENTS: [(&str, &str, Naming); 9] = [
    ("uniswap_v2", "Swap(address,uint256,uint256,uint256,uint256,address)", Naming::Emitter),
    ("uniswap_v3", "Swap(address,address,int256,int256,uint160,uint128,int24)", Naming::Emitter),
    (
        "uniswap_v4",
        "Swap(bytes32,address,int128,int128,uint160,uint128,int24,uint24)",
        Naming::WholeTopic,
    ),
    (
        "pancakeswap_v3",
        "Swap(address,address,int256,int256,uint160,uint128,int24,uint128,uint128)",
        Naming::Emitter,
    ),
    ("aerodrome", "Swap(address,address,uint256,uint256,uint256,uint256)", Naming::Emitter),
    ("balancer_v2", "Swap(bytes32,address,address,uint256,uint256)", Naming::StartOfTopic),
    (
        "balancer_v3",
        "Swap(address,address,address,uint256,uint256,uint256,uint256)",
        Naming::AddressInTopic,
    ),
    ("curve", "TokenExchange(address,int128,uint256,int128,uint256)", Naming::Emitter),
    ("curve", "TokenExchange(address,uint256,uint256,uint256,uint256)", Naming::Emitter),
];

static TOPICS: LazyLock<[B256; EVENTS.len()]> =
    LazyLock::new(|| EVENTS.map(|(_, event, _)| keccak256(event)));

/// A pool that logged a swap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SwappedPool {
    /// Its address, or its id of 32 bytes if it has none.
    pub(crate) pool: Bytes,
    pub(crate) protocol: &'static str,
}

fn swapped_pool(log: &Log) -> Option<SwappedPool> {
    let event = log.topics.first()?;
    let (&(protocol, _, naming), _) = EVENTS.iter().zip(&*TOPICS).find(|(_, it)| *it == event)?;
    let pool = match naming {
        Naming::Emitter => log.address.as_slice(),
        Naming::StartOfTopic => log.topics.get(1)?.get(..20)?,
        Naming::AddressInTopic => log.topics.get(1)?.get(12..)?,
        Naming::WholeTopic => log.topics.get(1)?.as_slice(),
    };
    Some(SwappedPool { pool: Bytes::copy_from_slice(pool), protocol })
}

/// The pools that these logs swap through, each once.
pub(crate) fn swapped_pools(logs: &[Log]) -> Vec<SwappedPool> {
    let mut pools: Vec<_> = logs.iter().filter_map(swapped_pool).collect();
    pools.sort();
    pools.dedup();
    pools
}

#[cfg(test)]
mod tests {
    use alloy_primitives::{Address, b256};

    use super::*;

    #[test]
    fn a_pool_is_the_emitter_unless_a_vault_logs_for_it() {
        let v2 = b256!("d78ad95fa46c994b6551d0da85fc275fe613ce37657fb8d5e3d130840159d822");
        let v3 = b256!("c42079f94a6350d7e6235f29174924f928cc2ac818eb64fed8004e115fbcca67");
        let vault = b256!("2170c741c41531aec20e7c107c24eecfdd15e69c9bb0a8dd37b1840b9e0b207b");
        let log = |emitter, event| Log {
            address: Address::repeat_byte(emitter),
            topics: vec![event, B256::repeat_byte(9)],
            data: Bytes::new(),
        };
        let logs = [log(1, v2), log(1, v2), log(2, v3), log(3, vault), log(4, B256::ZERO)];
        let found = swapped_pools(&logs).into_iter().map(|it| (it.pool.to_vec(), it.protocol));
        let expected = [(1, "uniswap_v2"), (2, "uniswap_v3"), (9, "balancer_v2")];
        assert!(found.eq(expected.map(|(byte, protocol)| (vec![byte; 20], protocol))));
    }
}
