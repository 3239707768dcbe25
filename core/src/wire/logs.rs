//! A node's answer to `eth_getLogs`.

use alloy_primitives::{Address, B256, Bytes};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::lenient::{Maybe, Number};
use crate::protocol::events::Log;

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

/// A whole log, with where it was emitted.
#[derive(Debug, Deserialize)]
#[serde(from = "PlacedLogFields")]
pub(crate) struct PlacedLog {
    pub(crate) log: Log,
    pub(crate) block: Option<u64>,
    pub(crate) tx: B256,
    /// The transaction's place in its block.
    pub(crate) tx_index: Option<u64>,
    pub(crate) removed: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PlacedLogFields {
    address: Address,
    topics: Vec<B256>,
    data: Bytes,
    block_number: Number,
    transaction_hash: B256,
    #[serde(default)]
    transaction_index: Maybe<Number>,
    removed: Option<bool>,
}

impl From<PlacedLogFields> for PlacedLog {
    fn from(fields: PlacedLogFields) -> Self {
        Self {
            log: Log { address: fields.address, topics: fields.topics, data: fields.data },
            block: fields.block_number.small(),
            tx: fields.transaction_hash,
            tx_index: fields.transaction_index.small(),
            removed: fields.removed,
        }
    }
}

/// The logs of a range, or a refusal. Being told that a range is too wide is a result, not a failure.
#[derive(Debug)]
pub(crate) enum Logs<Entry = LogPlace> {
    Found(Vec<Entry>),
    /// The node's message.
    Refused(String),
}

impl<'de, Entry: DeserializeOwned> Deserialize<'de> for Logs<Entry> {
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
