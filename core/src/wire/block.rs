//! A block with its transactions, as far as a search for a solver's needs them.

use std::borrow::Cow;

use alloy_primitives::{Address, B256, hex};
use serde::{Deserialize, Deserializer};

use super::lenient::Number;
use crate::protocol::settle::SELECTOR;

/// A node's answer to `eth_getBlockByNumber` with whole transactions.
#[derive(Debug, Deserialize)]
pub(crate) struct FullBlock {
    pub(crate) number: Number,
    pub(crate) transactions: Vec<ListedTransaction>,
}

/// One transaction of a block. Nothing here is proven: it only says which ones to ask for.
#[derive(Debug, Deserialize)]
pub(crate) struct ListedTransaction {
    pub(crate) hash: B256,
    pub(crate) from: Option<Address>,
    pub(crate) to: Option<Address>,
    /// The input in lower-case hex, kept only if the selector of `settle()` is somewhere in it.
    #[serde(default, rename = "input", deserialize_with = "if_it_settles")]
    settling_input: Option<String>,
}

fn if_it_settles<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let input = Option::<Cow<'_, str>>::deserialize(deserializer)?;
    let input = input.map(|input| input.to_ascii_lowercase());
    Ok(input.filter(|input| input.contains(&hex::encode(SELECTOR))))
}

impl ListedTransaction {
    /// Whether its input seems to hold a `settle()` call with this auction's id.
    pub(crate) fn may_settle(&self, auction_id: u64) -> bool {
        let id = hex::encode(auction_id.to_be_bytes());
        self.settling_input.as_ref().is_some_and(|input| input.contains(&id))
    }
}
