//! A node's receipts, traces, block headers and call results.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use alloy_primitives::{Address, B256, Bytes, U256};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::lenient::{Maybe, Number};
use crate::protocol::contracts::{Contract, NATIVE_MARKER};
use crate::protocol::events::{Log, Transfer};
use crate::protocol::settle::{SELECTOR, SWAP_SELECTOR, SettleCall};

/// A node's answer to `eth_getTransactionReceipt`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "ReceiptFields")]
pub(crate) struct Receipt {
    pub(crate) transaction_hash: Option<B256>,
    pub(crate) block_hash: Option<B256>,
    block_number: Option<u64>,
    pub(crate) from: Option<Address>,
    pub(crate) to: Option<Address>,
    status: Option<u64>,
    pub(crate) gas_used: Option<u64>,
    /// In wei per gas, as paid.
    pub(crate) gas_price: Option<u64>,
    /// In wei: what a rollup such as Base charges for data, on top of gas.
    l1_fee: Option<U256>,
    /// The transaction's place in its block.
    pub(crate) transaction_index: Option<u64>,
    /// In the order of their indexes.
    pub(crate) logs: Vec<Log>,
    /// The same log was served twice, under one index.
    pub(crate) repeats_a_log: bool,
    /// The indexes skip a number, or a log names another transaction.
    pub(crate) may_lack_logs: bool,
    /// The logs as they were served, for a store to keep.
    pub(crate) logs_json: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ReceiptFields {
    transaction_hash: Option<B256>,
    block_hash: Option<B256>,
    block_number: Maybe<Number>,
    from: Option<Address>,
    to: Option<Address>,
    status: Maybe<Number>,
    gas_used: Maybe<Number>,
    effective_gas_price: Maybe<Number>,
    l1_fee: Maybe<Number>,
    transaction_index: Maybe<Number>,
    logs: Option<Box<RawValue>>,
}

/// A log, with its place as the node gives it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ServedLog {
    address: Address,
    topics: Vec<B256>,
    data: Bytes,
    #[serde(default)]
    log_index: Maybe<Number>,
    #[serde(default)]
    transaction_hash: Maybe<B256>,
}

impl TryFrom<ReceiptFields> for Receipt {
    type Error = serde_json::Error;

    fn try_from(fields: ReceiptFields) -> Result<Self, Self::Error> {
        let logs = fields.logs.as_ref().map_or("[]", |json| json.get());
        let with_logs = Self::of_logs(logs, fields.transaction_hash)?;
        Ok(Self {
            transaction_hash: fields.transaction_hash,
            block_hash: fields.block_hash,
            block_number: fields.block_number.small(),
            from: fields.from,
            to: fields.to,
            status: fields.status.small(),
            gas_used: fields.gas_used.small(),
            gas_price: fields.effective_gas_price.small(),
            l1_fee: fields.l1_fee.amount(),
            transaction_index: fields.transaction_index.small(),
            logs_json: fields.logs,
            ..with_logs
        })
    }
}

impl Receipt {
    /// A receipt from what a store kept of it. `None` if the logs cannot be read.
    pub(crate) fn stored(block: u64, status: u64, logs: &RawValue) -> Option<Self> {
        let with_logs = Self::of_logs(logs.get(), None).ok()?;
        Some(Self { block_number: Some(block), status: Some(status), ..with_logs })
    }

    /// A receipt of the transaction `hash` that holds nothing but these logs.
    fn of_logs(json: &str, hash: Option<B256>) -> serde_json::Result<Self> {
        let mut served: Vec<ServedLog> = serde_json::from_str(json)?;
        let indexes: BTreeSet<u64> = served.iter().filter_map(|it| it.log_index.small()).collect();
        // Some nodes give no indexes, or the same one to all. Their order is then all there is.
        if indexes.len() == served.len() {
            served.sort_by_key(|log| log.log_index.small());
        }
        let mut seen = BTreeSet::new();
        let repeats_a_log = served.iter().any(|log| {
            let index = log.log_index.small();
            index.is_some() && !seen.insert((index, log.address, &log.topics, &log.data))
        });
        let has_gap = indexes.iter().zip(indexes.iter().skip(1)).any(|(a, b)| b - a > 1);
        let is_foreign =
            |log: &ServedLog| log.transaction_hash.0.zip(hash).is_some_and(|(a, b)| a != b);
        let may_lack_logs = has_gap || served.iter().any(is_foreign);
        let log = |it: ServedLog| Log { address: it.address, topics: it.topics, data: it.data };
        let logs = served.into_iter().map(log).collect();
        Ok(Self { logs, repeats_a_log, may_lack_logs, ..Self::default() })
    }

    pub(crate) fn block_number(&self) -> Option<u64> {
        self.block_number
    }

    /// All that the sender paid for the transaction, in wei.
    pub(crate) fn cost(&self) -> Option<U256> {
        let gas = U256::from(self.gas_used?) * U256::from(self.gas_price?);
        self.l1_fee.map_or(Some(gas), |fee| gas.checked_add(fee))
    }

    /// `None` unless the status is an explicit 1 or 0.
    pub(crate) fn succeeded(&self) -> Option<bool> {
        self.status.filter(|status| *status <= 1).map(|status| status == 1)
    }
}

/// One call of a `callTracer` trace.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Frame {
    #[serde(rename = "type")]
    opcode: Option<String>,
    pub(crate) from: Address,
    pub(crate) to: Option<Address>,
    #[serde(default)]
    pub(crate) input: Bytes,
    /// The gas that the call was given.
    #[serde(default)]
    pub(crate) gas: Maybe<Number>,
    #[serde(default)]
    value: Maybe<Number>,
    pub(crate) output: Option<Bytes>,
    pub(crate) error: Option<String>,
    calls: Option<Vec<Frame>>,
    #[serde(skip)]
    settle_call: OnceLock<Option<Box<SettleCall>>>,
}

impl Frame {
    /// Its input as a `settle()` call, decoded once.
    pub(crate) fn settle_call(&self) -> Option<&SettleCall> {
        self.settle_call.get_or_init(|| SettleCall::decode(&self.input).map(Box::new)).as_deref()
    }

    pub(crate) fn calls(&self) -> &[Frame] {
        self.calls.as_deref().unwrap_or_default()
    }

    /// Whether `to` ran as itself and could change state.
    pub(crate) fn is_plain_call(&self) -> bool {
        self.opcode.as_ref().is_none_or(|opcode| opcode.eq_ignore_ascii_case("call"))
    }

    pub(crate) fn failed(&self) -> bool {
        self.error.as_ref().is_some_and(|error| !error.is_empty())
    }

    pub(crate) fn ran_out_of_gas(&self) -> bool {
        // Nodes write "out of gas" or "OutOfGas".
        let plain = |error: &String| error.to_ascii_lowercase().replace(' ', "");
        self.error.as_ref().is_some_and(|error| plain(error).contains("outofgas"))
    }

    /// Every lasting payment of the native coin in this call and below it.
    pub(crate) fn payments(&self) -> Vec<Transfer> {
        if self.failed() {
            return Vec::new();
        }
        // A delegated call shows its caller's value again, without moving it.
        let repeats = |kind: &String| {
            ["delegatecall", "callcode"].iter().any(|it| kind.eq_ignore_ascii_case(it))
        };
        let amount = self
            .value
            .amount()
            .filter(|it| !it.is_zero() && !self.opcode.as_ref().is_some_and(repeats));
        let own = amount.zip(self.to).map(|(amount, to)| Transfer {
            token: NATIVE_MARKER,
            from: self.from,
            to,
            amount,
        });
        own.into_iter().chain(self.calls().iter().flat_map(Self::payments)).collect()
    }

    /// Whether this call, or any below it, passes `test`.
    pub(crate) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.calls().iter().any(|call| call.any(test))
    }

    /// The calls into a settlement contract, in execution order. With `lasting_only`, those that
    /// were rolled back are left out.
    pub(crate) fn settlement_calls(&self, lasting_only: bool) -> Vec<Traced<'_>> {
        let mut found = Vec::new();
        self.walk(lasting_only, &mut Vec::new(), &mut found);
        found
    }

    /// Collects the calls into a settlement contract below this one. The JSON parser caps the depth.
    fn walk<'a>(
        &'a self,
        lasting_only: bool,
        callers: &mut Vec<Address>,
        found: &mut Vec<Traced<'a>>,
    ) {
        if lasting_only && self.failed() {
            return;
        }
        callers.push(self.from);
        let is_entry =
            [SELECTOR, SWAP_SELECTOR].iter().any(|selector| self.input.starts_with(selector));
        if is_entry && self.is_plain_call() && self.to.and_then(Contract::at).is_some() {
            found.push(Traced { frame: self, callers: callers.clone() });
        } else {
            self.calls().iter().for_each(|call| call.walk(lasting_only, callers, found));
        }
        callers.pop();
    }
}

/// A call to a settlement contract in a trace.
#[derive(Clone)]
pub(crate) struct Traced<'a> {
    pub(crate) frame: &'a Frame,
    /// From the transaction's sender down to the contract's caller.
    pub(crate) callers: Vec<Address>,
}

/// A node's answer to `eth_getBlockByNumber`.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct BlockHeader {
    pub(crate) number: Number,
    pub(crate) hash: B256,
    pub(crate) timestamp: Number,
}

/// The end of an `eth_call`. A revert is a result, not a failure to ask.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub(crate) enum CallOutcome {
    Returned(Bytes),
    Reverted { message: String, data: Option<serde_json::Value> },
}

impl CallOutcome {
    pub(crate) fn returned(&self) -> Option<&[u8]> {
        match self {
            Self::Returned(bytes) => Some(bytes),
            Self::Reverted { .. } => None,
        }
    }
}
