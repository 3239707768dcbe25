//! The logs that a scan looks for, and the transactions that they show.

use alloy_primitives::{Address, B256};
use alloy_sol_types::SolEvent;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::blocks::Blocks;
use crate::fetch::evidence::{Evidence, Pending};
use crate::fetch::need::{Need, Nodes};
use crate::protocol::contracts::{Contract, STAGING_MOVED_BY};
use crate::protocol::events::abi;
use crate::protocol::network::Env;
use crate::wire::logs::{LogPlace, Logs};

/// Which logs of a settlement contract to look for.
#[derive(Clone, Copy, Debug)]
pub struct Filter {
    /// Today's contract, then any that the environment used before.
    contracts: &'static [Contract],
    event: B256,
    indexed: Option<Address>,
}

impl Filter {
    /// `Settlement` events, all of them or those of one caller.
    pub fn settlements(env: Env, caller: Option<Address>) -> Self {
        Self { contracts: env.contracts(), event: abi::Settlement::SIGNATURE_HASH, indexed: caller }
    }

    /// `Trade` events, all of them or those of one owner.
    pub fn trades(env: Env, owner: Option<Address>) -> Self {
        Self { contracts: env.contracts(), event: abi::Trade::SIGNATURE_HASH, indexed: owner }
    }

    /// The filter for blocks from `first` on. The contract that staging once shared is left out if
    /// the node shows that staging had moved by then.
    pub(super) fn since(
        self,
        evidence: &Evidence<'_>,
        nodes: Nodes,
        first: u64,
    ) -> Result<Self, Pending> {
        let Some((current, [_, ..])) = self.contracts.split_at_checked(1) else { return Ok(self) };
        let header = evidence.ask(&nodes.header(&format!("{first:#x}")).optional())?.found();
        let has_moved = header.and_then(|it| it.timestamp.small()) >= Some(STAGING_MOVED_BY);
        Ok(if has_moved { Self { contracts: current, ..self } } else { self })
    }

    fn takes(self, address: Address) -> bool {
        self.contracts.iter().any(|contract| contract.address() == address)
    }

    /// The transactions of those `logs` that were asked for and are on the chain.
    pub(crate) fn sightings(self, logs: &[LogPlace], blocks: Blocks) -> Vec<Sighting> {
        let genuine =
            logs.iter().filter(|log| log.removed != Some(true) && self.takes(log.address));
        let sightings = genuine.filter_map(|log| {
            Some(Sighting { block: log.block_number.small()?, tx: log.transaction_hash })
        });
        sightings.filter(|seen| blocks.contains(seen.block)).collect()
    }

    pub(crate) fn logs(self, nodes: Nodes, blocks: Blocks) -> Need<Logs> {
        self.logs_as(nodes, blocks)
    }

    /// The same, with each log read as an `Entry`.
    pub(crate) fn logs_as<Entry: DeserializeOwned + Send + Sync + 'static>(
        self,
        nodes: Nodes,
        blocks: Blocks,
    ) -> Need<Logs<Entry>> {
        let topics: Vec<B256> =
            [self.event].into_iter().chain(self.indexed.map(|who| who.into_word())).collect();
        let (from, to) = (format!("{:#x}", blocks.0), format!("{:#x}", blocks.1));
        let address = match self.contracts {
            [only] => json!(only.address()),
            several => several.iter().map(|contract| json!(contract.address())).collect(),
        };
        let filter =
            json!({ "address": address, "topics": topics, "fromBlock": from, "toBlock": to });
        nodes.rpc("eth_getLogs", json!([filter]))
    }
}

/// A transaction with a matching log. They sort by block, then hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Sighting {
    /// Its block.
    pub block: u64,
    /// Its hash.
    pub tx: B256,
}
