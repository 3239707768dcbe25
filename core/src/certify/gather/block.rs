//! When the transaction was mined, and how final its block is.

use serde::Serialize;

use crate::facts::settlement::execution::Execution;
use crate::fetch::evidence::{Evidence, Pending};
use crate::fetch::need::Nodes;

/// How safe a block is from a reorganisation, by the node's `finalized` and `safe` tags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Finality {
    Finalized,
    Safe,
    Recent,
    #[default]
    Unknown,
}

/// The block that holds the transaction.
#[derive(Default)]
pub(crate) struct Block {
    pub(crate) timestamp: Option<u64>,
    pub(crate) finality: Finality,
    /// The time of the chain's newest finalized block.
    pub(crate) finalized_at: Option<u64>,
    /// The node has another block at that height than the receipt names.
    pub(crate) is_replaced: bool,
}

pub(super) fn read(
    evidence: &Evidence<'_>,
    nodes: Nodes,
    execution: &Execution<'_>,
) -> Result<Block, Pending> {
    let Some(number) = execution.block() else { return Ok(Block::default()) };
    let [own, finalized, safe] = [&format!("{number:#x}"), "finalized", "safe"]
        .map(|tag| evidence.ask(&nodes.header(tag).optional()).map(|header| header.found()));
    let own = own?;
    let hash = execution.receipt.and_then(|receipt| receipt.block_hash);
    if own.zip(hash).is_some_and(|(header, hash)| header.hash != hash) {
        return Ok(Block { is_replaced: true, ..Block::default() });
    }
    let reaches = [finalized?, safe?].map(|header| Some(header?.number.small()? >= number));
    let finality = match reaches {
        [Some(true), _] => Finality::Finalized,
        [_, Some(true)] => Finality::Safe,
        [None, None] => Finality::Unknown,
        _ => Finality::Recent,
    };
    Ok(Block {
        timestamp: own.and_then(|header| header.timestamp.small()),
        finality,
        finalized_at: finalized?.and_then(|header| header.timestamp.small()),
        is_replaced: false,
    })
}
