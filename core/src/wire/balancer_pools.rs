//! The Balancer pools in an auction's body, read without the rest of it.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::lenient::Maybe;

/// An auction's body, of which only the pools are read.
#[derive(Debug, Deserialize)]
pub(crate) struct Liquidity {
    #[serde(default)]
    liquidity: Maybe<Vec<Maybe<Entry>>>,
}

/// Any other kind of pool has no such id, and is not read.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    balancer_pool_id: B256,
    tokens: BTreeMap<Address, IgnoredAny>,
}

impl Liquidity {
    /// The id and the tokens of each Balancer pool.
    pub(crate) fn balancer_pools(&self) -> impl Iterator<Item = (B256, Vec<Address>)> {
        let entries = self.liquidity.0.iter().flatten().filter_map(|entry| entry.0.as_ref());
        entries.map(|entry| (entry.balancer_pool_id, entry.tokens.keys().copied().collect()))
    }
}
