//! How far a chain has been scanned, and which blocks to scan next.

use std::collections::VecDeque;

use alloy_primitives::B256;
use serde::{Deserialize, Serialize};

use super::blocks::Blocks;
use super::period::NodeError;
use crate::fetch::evidence::{Evidence, Outcome, Pending};
use crate::fetch::need::Nodes;
use crate::fetch::{Session, Sources};
use crate::protocol::network::Network;

const MAX_CHECKPOINTS: usize = 64;
/// If every checkpoint was reorganised away, the next sweep starts this far before the oldest.
pub(crate) const DEEPEST_REORG: u64 = 256;
/// The most new blocks in one sweep. A long absence is caught up on in steps, each of which is saved.
const LONGEST_SWEEP: u64 = 5_000;

/// How many blocks a sound node, or its logs, may be behind: a minute's worth, and at least 32.
pub(crate) fn usual_lag(network: Network) -> u64 {
    (60_000 / network.chain().block_millis).clamp(32, DEEPEST_REORG)
}

/// A watch's place on its chain. In JSON it is at most 6 kB.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Position {
    /// Nothing before this block is scanned again.
    first_block: u64,
    /// The last block of each recent sweep, with its hash, oldest first. A hash that has changed
    /// shows a reorganisation.
    checkpoints: VecDeque<(u64, B256)>,
}

/// The blocks to scan next.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    blocks: Blocks,
    /// The first block that no earlier sweep covered as the chain now has it.
    first_new: u64,
    last_hash: B256,
    /// How many checkpoints are still on the chain.
    surviving: usize,
    is_reorg: bool,
}

/// What a sweep changes in a position.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Advance {
    /// How many checkpoints stay.
    surviving: usize,
    checkpoint: (u64, B256),
}

impl Sweep {
    pub(crate) fn advance(&self) -> Advance {
        Advance { surviving: self.surviving, checkpoint: (self.blocks.1, self.last_hash) }
    }

    /// All its blocks. They overlap earlier sweeps, in case a node's logs were behind.
    pub fn blocks(&self) -> Blocks {
        self.blocks
    }

    /// The blocks that are new, or that a reorganisation has replaced.
    pub(crate) fn new_blocks(&self) -> Blocks {
        Blocks(self.first_new, self.blocks.1)
    }

    /// After a reorganisation, the first block in which what was seen may no longer be true.
    pub(crate) fn first_undone(&self) -> Option<u64> {
        self.is_reorg.then_some(self.first_new)
    }
}

impl Position {
    /// A position from which `first_block` is the first to be scanned.
    pub(crate) fn new(first_block: u64) -> Self {
        Self { first_block, checkpoints: VecDeque::new() }
    }

    /// The first block that has not been scanned.
    pub(crate) fn next_block(&self) -> u64 {
        self.checkpoints.back().map_or(self.first_block, |(block, _)| block.saturating_add(1))
    }

    /// The oldest block that a sweep may still cover. What was seen before it can be forgotten.
    pub(crate) fn horizon(&self) -> u64 {
        let oldest = self.checkpoints.front().map_or(0, |(block, _)| *block);
        oldest.saturating_sub(DEEPEST_REORG).max(self.first_block)
    }

    /// Works out what to scan, up to block `last`. It is `None` while there is nothing new.
    pub(crate) fn plan(
        &self,
        sources: &Sources,
        network: Network,
        last: u64,
    ) -> Session<Result<Option<Sweep>, NodeError>> {
        let position = self.clone();
        let last = last.min(self.next_block().saturating_add(LONGEST_SWEEP));
        Session::new(sources, move |evidence| position.sweep_to(evidence, network, last))
    }

    fn sweep_to(
        &self,
        evidence: &Evidence<'_>,
        network: Network,
        last: u64,
    ) -> Result<Result<Option<Sweep>, NodeError>, Pending> {
        let nodes = Nodes::Of(network);
        // A node that is behind cannot tell a reorganisation from its own lag.
        if last.saturating_add(1) < self.next_block() || last < self.first_block {
            return Ok(Ok(None));
        }
        // Read before the logs, so that a reorganisation during the scan shows next time.
        let last_hash = hash_at(evidence, nodes, last);
        let mut surviving = self.checkpoints.len();
        for (block, hash) in self.checkpoints.iter().rev() {
            match hash_at(evidence, nodes, *block)? {
                Err(error) => return Ok(Err(error)),
                Ok(current) if current == *hash => break,
                Ok(_) => surviving -= 1,
            }
        }
        let is_reorg = surviving < self.checkpoints.len();
        if !is_reorg && last < self.next_block() {
            return Ok(Ok(None));
        }
        let first_new = self.block_after(surviving);
        let lagging_from = first_new.saturating_sub(usual_lag(network)).max(self.horizon());
        let blocks = Blocks(self.block_after(surviving.saturating_sub(1)).min(lagging_from), last);
        let sweep = |last_hash| Some(Sweep { blocks, first_new, last_hash, surviving, is_reorg });
        Ok(last_hash?.map(sweep))
    }

    /// The first block after the oldest `count` checkpoints.
    fn block_after(&self, count: usize) -> u64 {
        let checkpoint = count.checked_sub(1).and_then(|index| self.checkpoints.get(index));
        checkpoint.map_or(self.horizon(), |(block, _)| block.saturating_add(1))
    }

    /// Moves past a sweep that was planned from this position.
    pub(crate) fn advance(&mut self, sweep: Sweep) {
        self.apply(sweep.advance());
    }

    pub(crate) fn apply(&mut self, Advance { surviving, checkpoint }: Advance) {
        self.checkpoints.truncate(surviving);
        self.checkpoints.push_back(checkpoint);
        let is_stale =
            |(block, _): &(u64, B256)| block.saturating_add(LONGEST_SWEEP) < checkpoint.0;
        while self.checkpoints.len() > MAX_CHECKPOINTS
            || (self.checkpoints.len() > 2 && self.checkpoints.front().is_some_and(is_stale))
        {
            self.checkpoints.pop_front();
        }
        self.first_block = self.horizon();
    }
}

fn hash_at(
    evidence: &Evidence<'_>,
    nodes: Nodes,
    block: u64,
) -> Result<Result<B256, NodeError>, Pending> {
    let silent =
        |cause: &str| NodeError::Silent { method: "eth_getBlockByNumber", cause: cause.to_owned() };
    Ok(match evidence.peek(&nodes.header(&format!("{block:#x}")))? {
        Outcome::Found(header) => Ok(header.hash),
        Outcome::Absent => Err(silent("it lacks a block that it has announced")),
        Outcome::Unavailable(cause) => Err(silent(cause)),
    })
}
