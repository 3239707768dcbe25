//! A node's receipts, traces, block headers and call results.

use alloy_primitives::{Address, B256, Bytes};
use serde::Deserialize;

use super::lenient::{Maybe, Number};
use crate::protocol::events::Log;
use crate::protocol::network::Env;
use crate::protocol::settle::{SELECTOR, SWAP_SELECTOR};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Receipt {
    pub(crate) transaction_hash: Option<B256>,
    pub(crate) block_hash: Option<B256>,
    #[serde(default)]
    block_number: Maybe<Number>,
    pub(crate) from: Option<Address>,
    pub(crate) to: Option<Address>,
    #[serde(default)]
    status: Maybe<Number>,
    #[serde(default)]
    pub(crate) logs: Vec<Log>,
}

impl Receipt {
    pub(crate) fn block_number(&self) -> Option<u64> {
        self.block_number.small()
    }

    /// `None` unless the status is an explicit 1 or 0.
    pub(crate) fn succeeded(&self) -> Option<bool> {
        self.status.small().filter(|status| *status <= 1).map(|status| status == 1)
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
    pub(crate) output: Option<Bytes>,
    pub(crate) error: Option<String>,
    calls: Option<Vec<Frame>>,
}

impl Frame {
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

    /// The calls into a settlement contract, in execution order. With `lasting_only`, those that
    /// were rolled back are left out.
    pub(crate) fn settlement_calls(&self, lasting_only: bool) -> Vec<Traced<'_>> {
        let mut found = Vec::new();
        self.walk(lasting_only, &mut Vec::new(), &mut found);
        found
    }

    /// The JSON parser caps the depth.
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
        if is_entry && self.is_plain_call() && self.to.and_then(Env::of_settlement).is_some() {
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
