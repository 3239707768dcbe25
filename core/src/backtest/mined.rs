//! A transaction as a backtest stores it. A stored copy gets the same checks as a node's answer.

use alloy_primitives::{Address, B256, Bytes};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use super::settled::{Settled, Skip};
use crate::facts::settlement::execution::{Execution, SecondOpinion};
use crate::facts::settlement::route::{self, Route};
use crate::fetch::evidence::{Evidence, Pending, unless_pending};
use crate::fetch::need::Nodes;
use crate::protocol::contracts::Contract;
use crate::protocol::events::{self, Log};
use crate::protocol::network::Network;
use crate::protocol::settle::{SELECTOR, SettleCall};
use crate::wire::lenient::Number;
use crate::wire::node::Receipt;
use crate::wire::transaction::{SignedFields, Transaction};

/// A mined transaction with its logs. It serializes under the keys of cow-backtester's cache.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Stored")]
pub(crate) struct Mined {
    stored: Stored,
    /// What it settled, worked out once. `None` for a copy that does not name its hash and chain.
    settlements: Option<Result<Vec<Settled>, Skip>>,
}

/// The stored form. The keys from `inner_calls` on are ours, and older copies lack them.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Stored {
    calldata: Bytes,
    from: Address,
    to: Option<Address>,
    block: u64,
    gas_used: Option<u64>,
    eff_gas_price: Option<u64>,
    status: String,
    logs: Box<RawValue>,
    /// The `settle()` calls that a trace showed, where the calldata hides them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    inner_calls: Vec<Bytes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hash: Option<B256>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chain_id: Option<u64>,
    /// With `calldata` and `to`, all that is needed to recompute `hash` and `from`.
    #[serde(default)]
    signed: SignedFields,
}

impl Mined {
    /// Fetches a transaction and its receipt. A trace is asked for only where the calldata hides a
    /// call. `None` if the nodes lack either.
    pub(super) fn fetch(
        evidence: &Evidence<'_>,
        network: Network,
        hash: B256,
    ) -> Result<Option<Self>, Pending> {
        let nodes = Nodes::Of(network);
        let observed = Execution::observe(evidence, network, nodes, hash, SecondOpinion::Nobody);
        let Ok(execution) = unless_pending(observed)? else { return Ok(None) };
        let mut route = Route::follow(&execution, None);
        let hides_call =
            route.settlements.iter().any(|it| it.call.is_none() && !it.trades.is_empty());
        if !route.is_direct && hides_call {
            // The full wait is worth it: a copy without the call is stored, and gives only a lower bound.
            let trace = route::trace(evidence, &nodes.trace(hash), &execution)?;
            route = Route::follow(&execution, trace);
        }
        let settlements = Some(Settled::all(&execution, &route));
        Ok(Stored::new(&execution, &route).map(|stored| Self { stored, settlements }))
    }

    /// Its block.
    pub(crate) fn block(&self) -> u64 {
        self.stored.block
    }

    /// Whether it may be stored, or used from a store: its logs can be read, and nothing in it
    /// contradicts its hash or its calldata.
    pub(crate) fn is_sound(&self) -> bool {
        match &self.settlements {
            Some(Ok(_)) => true,
            Some(Err(skip)) => !skip.blames_the_copy(),
            None => self.stored.receipt().is_some(),
        }
    }

    /// Its settlements on any contract, if it is the transaction `hash` of `network`.
    pub(super) fn settlements(&self, network: Network, hash: B256) -> Result<Vec<Settled>, Skip> {
        match &self.settlements {
            Some(known) if self.stored.identity() == Some((network, hash)) => known.clone(),
            Some(_) => Err(Skip::TxHashMismatch),
            None => self.stored.settlements(network, hash),
        }
    }
}

impl From<Stored> for Mined {
    fn from(stored: Stored) -> Self {
        let settlements =
            stored.identity().map(|(network, hash)| stored.settlements(network, hash));
        Self { stored, settlements }
    }
}

impl Serialize for Mined {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored.serialize(serializer)
    }
}

impl Stored {
    /// `None` without a receipt that gives a block, a status and logs.
    fn new(execution: &Execution<'_>, route: &Route<'_>) -> Option<Self> {
        let tx = execution.tx;
        let receipt = execution.receipt?;
        let frames = route.settlements.iter().filter_map(|it| Some(it.traced.as_ref()?.frame));
        Some(Self {
            calldata: tx.input.clone(),
            from: tx.from,
            to: tx.to,
            block: receipt.block_number()?,
            gas_used: receipt.gas_used,
            eff_gas_price: receipt.gas_price,
            status: format!("{:#x}", u8::from(receipt.succeeded()?)),
            logs: receipt.logs_json.clone()?,
            inner_calls: frames
                .filter(|frame| frame.settle_call().is_some())
                .map(|frame| frame.input.clone())
                .collect(),
            hash: Some(execution.hash),
            chain_id: Some(execution.network.chain_id()),
            signed: tx.signed.clone(),
        })
    }

    fn identity(&self) -> Option<(Network, B256)> {
        self.chain_id.and_then(Network::from_chain_id).zip(self.hash)
    }

    fn receipt(&self) -> Option<Receipt> {
        Receipt::stored(self.block, Number::parse(&self.status)?.small()?, &self.logs)
    }

    fn settlements(&self, network: Network, hash: B256) -> Result<Vec<Settled>, Skip> {
        let mut receipt = self.receipt().ok_or(Skip::RpcFetchFailed)?;
        // The oldest copies lack `to`. They are direct calls, to the contract that logged.
        let logger = || {
            let first = events::settlements(&receipt.logs).into_iter().next();
            first.filter(|_| self.calldata.starts_with(&SELECTOR)).map(|it| it.contract.address())
        };
        let to = self.to.or_else(logger);
        if self.hash.is_none() {
            // A copy in cow-backtester's form may hold only the `Trade` logs.
            let is_direct = to.and_then(Contract::at).is_some();
            let caller = to.filter(|_| !is_direct).unwrap_or(self.from);
            let logged = events::settlements(&receipt.logs).into_iter();
            let unclosed = logged.filter(|it| it.caller.is_none());
            receipt.logs.extend(unclosed.map(|it| Log::of_settlement(it.contract, caller)));
        }
        let tx = Transaction::new(self.from, to, self.calldata.clone(), self.signed.clone());
        let traced: Vec<_> =
            self.inner_calls.iter().filter_map(|it| SettleCall::decode(it)).collect();
        let execution = Execution::restore(network, hash, &tx, &receipt);
        Settled::all(&execution, &Route::restore(&execution, &traced))
    }
}
