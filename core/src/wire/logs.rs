//! A node's answer to `eth_getLogs`.

use alloy_primitives::{Address, B256};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::lenient::Number;

/// Where a log was emitted.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LogPlace {
    pub(crate) address: Address,
    pub(crate) block_number: Number,
    pub(crate) transaction_hash: B256,
    /// Some nodes write null for false.
    pub(crate) removed: Option<bool>,
}

/// The logs of a range, or a refusal. Being told that a range is too wide is a result, not a failure.
#[derive(Debug)]
pub(crate) enum Logs {
    Found(Vec<LogPlace>),
    /// The node's message.
    Refused(String),
}

impl<'de> Deserialize<'de> for Logs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Refusal {
            message: String,
        }
        let json = <&RawValue>::deserialize(deserializer)?.get();
        if json.starts_with('{') {
            serde_json::from_str(json).map(|Refusal { message }| Self::Refused(message))
        } else {
            serde_json::from_str(json).map(Self::Found)
        }
        .map_err(D::Error::custom)
    }
}
