//! Many calls on the state of one past block, in one round trip.
//!
//! Calls go through Uniswap's multicall, which limits the gas of each, so that one empty pool
//! cannot spoil the rest. Each batch ends with a sentinel: a call that costs a known amount of gas.
//! If that fails, the node cut the gas short and any call before it may have failed for that reason
//! alone, so the batch is asked again in halves.

use alloy_primitives::{Address, Bytes, U256, hex};
use alloy_sol_types::SolCall;
use serde_json::json;

use super::abi::word;
use crate::fetch::evidence::{Evidence, Outcome, Stop, together, unless_pending};
use crate::fetch::need::{Need, Nodes};
use crate::protocol::exchanges::{Exchanges, MULTICALL3};
use crate::protocol::network::Network;
use crate::wire::node::CallOutcome;

/// The gas of one request. Every common client allows this much.
pub(super) const REQUEST_GAS: u64 = 15_000_000;
/// The gas of an ordinary call: enough for a swap across some 23 ticks.
const CALL_GAS: u64 = 1_000_000;
/// The gas of a call that has a request to itself.
pub(crate) const HEAVY_CALL_GAS: u64 = REQUEST_GAS - CALL_GAS;
/// Keeps an answer of short results under Erigon's limit of 100,000 bytes.
const CALLS_PER_BATCH: usize = 150;

/// The precompile that checks pairings (EIP-197). It costs 45,000 gas, and 34,000 for each pair.
const SENTINEL: Address = Address::with_last_byte(8);
const PAIR_BYTES: usize = 192;
/// A call that runs out of gas leaves each of its callers 1/64. The sentinel must cost more.
const PAIRS_AFTER_HEAVY_CALL: usize = 24;

alloy_sol_types::sol! {
    struct CappedCall { address target; uint256 gasLimit; bytes data; }
    struct CappedResult { bool success; uint256 gasUsed; bytes data; }
    function multicall(CappedCall[] calls) returns (uint256 block, CappedResult[] results);

    struct PlainCall { address target; bool allowFailure; bytes data; }
    struct PlainResult { bool success; bytes data; }
    function aggregate3(PlainCall[] calls) returns (PlainResult[] results);
    function getBlockNumber();
}

/// One call to make.
#[derive(Clone, Debug)]
pub(crate) struct Read {
    pub(crate) to: Address,
    pub(crate) data: Vec<u8>,
    /// With [`HEAVY_CALL_GAS`], it is sent alone.
    pub(crate) gas: u64,
}

impl Read {
    pub(crate) fn new(to: Address, data: Vec<u8>) -> Self {
        Self { to, data, gas: CALL_GAS }
    }

    pub(crate) fn heavy(self) -> Self {
        Self { gas: HEAVY_CALL_GAS, ..self }
    }

    fn is_heavy(&self) -> bool {
        self.gas >= HEAVY_CALL_GAS
    }
}

/// How one call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reply {
    /// An address without code returns nothing, and succeeds.
    Returned(Bytes),
    Reverted,
    /// It ran out of gas, so its answer is unknown.
    Starved,
}

impl Reply {
    /// The word at `index` of what it returned.
    pub(crate) fn word(&self, index: usize) -> Option<U256> {
        match self {
            Self::Returned(bytes) => word(bytes, index),
            _ => None,
        }
    }
}

/// Why the state of a block cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error(
        "no node gave the state at block {block} ({cause}). Ordinary nodes keep it only for minutes; an older trade needs an archive node"
    )]
    NoState { block: u64, cause: String },
    #[error("the node did not answer the calls at block {block} ({cause})")]
    Refused { block: u64, cause: String },
    #[error("the contract that batches calls had not been deployed at block {0}")]
    NoMulticall(u64),
    #[error("the node was asked about block {asked}, and answered for block {answered}")]
    OtherBlock { asked: u64, answered: U256 },
}

/// A step that reads pools.
pub(crate) type Reading<T> = Result<T, Stop<Unreadable>>;

/// Collects steps without stopping at the first that is pending, so that each gets to ask.
pub(crate) fn all<T>(steps: impl IntoIterator<Item = Reading<T>>) -> Reading<Vec<T>> {
    let ended = together(steps.into_iter().map(unless_pending))?;
    ended.into_iter().collect::<Result<_, _>>().map_err(Stop::Failed)
}

/// A chain's state at the end of one block.
#[derive(Clone, Copy)]
pub(crate) struct State<'e, 'a> {
    pub(crate) evidence: &'e Evidence<'a>,
    pub(crate) nodes: Nodes,
    pub(crate) network: Network,
    pub(crate) block: u64,
}

/// Why one batch has no replies.
struct Failed {
    cause: String,
    /// A smaller batch may do better.
    is_worth_splitting: bool,
}

impl State<'_, '_> {
    pub(crate) fn at(self, block: u64) -> Self {
        Self { block, ..self }
    }

    /// The reply to each call, for calls that return a few words.
    pub(crate) fn read(self, reads: &[Read]) -> Reading<Vec<Reply>> {
        self.read_in_batches(reads, CALLS_PER_BATCH)
    }

    /// The reply to each call, with at most `per_batch` of them in a request.
    pub(crate) fn read_in_batches(self, reads: &[Read], per_batch: usize) -> Reading<Vec<Reply>> {
        let (heavy, light): (Vec<_>, Vec<_>) = reads.iter().partition(|read| read.is_heavy());
        let batches = light.chunks(per_batch.max(1)).chain(heavy.chunks(1));
        let mut replies = all(batches.map(|batch| self.in_halves(batch)))?.into_iter().flatten();
        let mut of_light = replies.by_ref().take(light.len()).collect::<Vec<_>>().into_iter();
        let next = |read: &Read| if read.is_heavy() { replies.next() } else { of_light.next() };
        Ok(reads.iter().filter_map(next).collect())
    }

    /// Whether each call can be given a limit on its gas. If not, one that may run away should be
    /// [heavy](Read::heavy).
    pub(crate) fn limits_gas(self) -> bool {
        self.capped_multicall().is_some()
    }

    fn capped_multicall(self) -> Option<Address> {
        Exchanges::of(self.network)?.v3.as_ref()?.multicall
    }

    fn in_halves(self, reads: &[&Read]) -> Reading<Vec<Reply>> {
        let block = self.block;
        let Failed { cause, is_worth_splitting } = match self.once(reads)? {
            Ok(replies) => return Ok(replies),
            Err(failed) => failed,
        };
        if !is_worth_splitting {
            return Err(Stop::Failed(Unreadable::Refused { block, cause }));
        }
        // Nodes share no code for missing state. An empty batch tells it from too large a request.
        if let Err(Failed { cause, .. }) = self.once(&[])? {
            return Err(Stop::Failed(Unreadable::NoState { block, cause }));
        }
        match reads {
            [only] if only.is_heavy() => Ok(vec![Reply::Starved]),
            [] | [_] => Err(Stop::Failed(Unreadable::Refused { block, cause })),
            _ => {
                let halves = reads.chunks(reads.len().div_ceil(2));
                Ok(all(halves.map(|half| self.in_halves(half)))?.concat())
            }
        }
    }

    fn once(self, reads: &[&Read]) -> Reading<Result<Vec<Reply>, Failed>> {
        let failed = |cause: &str| Failed { cause: cause.to_owned(), is_worth_splitting: true };
        let need = self.need(reads);
        let returned = match self.evidence.ask(&need)? {
            Outcome::Found(CallOutcome::Returned(returned)) => returned,
            Outcome::Found(_) | Outcome::Absent => return Ok(Err(failed("the call failed"))),
            Outcome::Unavailable(cause) => {
                let is_worth_splitting = !self.evidence.is_rate_limited(&need);
                return Ok(Err(Failed { is_worth_splitting, ..failed(cause) }));
            }
        };
        if returned.is_empty() {
            return Err(Stop::Failed(Unreadable::NoMulticall(self.block)));
        }
        let Some((answered, mut replies)) = self.decode(returned, reads) else {
            return Ok(Err(Failed {
                is_worth_splitting: false,
                ..failed("its answer is malformed")
            }));
        };
        // On Arbitrum a contract sees the number of Ethereum's block.
        if answered != U256::from(self.block) && self.network != Network::Arbitrum {
            return Err(Stop::Failed(Unreadable::OtherBlock { asked: self.block, answered }));
        }
        let had_gas = replies.pop().is_some_and(|sentinel| sentinel.word(0) == Some(U256::ONE));
        Ok(match reads {
            _ if had_gas => Ok(replies),
            [_] => Ok(vec![Reply::Starved]),
            _ => Err(failed("it allows too little gas")),
        })
    }

    fn need(self, reads: &[&Read]) -> Need<CallOutcome> {
        let pairs = if reads.iter().any(|it| it.is_heavy()) { PAIRS_AFTER_HEAVY_CALL } else { 1 };
        let sentinel = Read::new(SENTINEL, vec![0; PAIR_BYTES * pairs]);
        let reads = reads.iter().copied().chain([&sentinel]);
        let (to, data) = if let Some(multicall) = self.capped_multicall() {
            let call = |read: &Read| CappedCall {
                target: read.to,
                gasLimit: U256::from(read.gas),
                data: read.data.clone().into(),
            };
            (multicall, multicallCall { calls: reads.map(call).collect() }.abi_encode())
        } else {
            let number = Read::new(MULTICALL3, getBlockNumberCall::SELECTOR.to_vec());
            let call = |read: &Read| PlainCall {
                target: read.to,
                allowFailure: true,
                data: read.data.clone().into(),
            };
            let calls = [call(&number)].into_iter().chain(reads.map(call)).collect();
            (MULTICALL3, aggregate3Call { calls }.abi_encode())
        };
        let call = json!({ "to": to, "data": hex::encode_prefixed(data), "gas": format!("{REQUEST_GAS:#x}") });
        self.nodes.rpc("eth_call", json!([call, format!("{:#x}", self.block)]))
    }

    /// The block that the node says it used, and the replies with the sentinel's last.
    fn decode(self, returned: &[u8], reads: &[&Read]) -> Option<(U256, Vec<Reply>)> {
        let ended = |success, data| if success { Reply::Returned(data) } else { Reply::Reverted };
        let (block, replies): (_, Vec<_>) = if self.limits_gas() {
            let answer = multicallCall::abi_decode_returns(returned).ok()?;
            let limits = reads.iter().map(|read| read.gas).chain(std::iter::repeat(CALL_GAS));
            let reply = |(result, limit): (CappedResult, u64)| {
                let is_starved = !result.success && result.gasUsed > U256::from(limit / 10 * 9);
                if is_starved { Reply::Starved } else { ended(result.success, result.data) }
            };
            (answer.block, answer.results.into_iter().zip(limits).map(reply).collect())
        } else {
            let results = aggregate3Call::abi_decode_returns(returned).ok()?;
            let mut replies = results.into_iter().map(|it| ended(it.success, it.data));
            (replies.next()?.word(0)?, replies.collect())
        };
        (replies.len() == reads.len() + 1).then_some((block, replies))
    }
}
