//! A node's receipts, traces, block headers and call results.

use alloy_primitives::{Address, B256, Bytes};
use serde::Deserialize;

use super::lenient::{Maybe, Number};
use crate::protocol::events::Log;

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
