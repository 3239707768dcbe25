//! Finding the transactions that left a kind of log in a range of blocks.
//!
//! A host takes sessions from [`Scan::next_session`], runs as many at once as it likes, and hands
//! each result to [`Scan::absorb`], until there is neither a session to take nor one running.

mod period;
mod position;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, VecDeque};

use alloy_primitives::{Address, B256};
use alloy_sol_types::SolEvent;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fetch::evidence::{Evidence, Outcome, Pending};
use crate::fetch::need::Nodes;
use crate::fetch::node_error::hinted_span;
use crate::fetch::{Session, Sources};
use crate::protocol::contracts::{Contract, STAGING_MOVED_BY};
use crate::protocol::events::abi;
use crate::protocol::network::{Env, Network};
use crate::wire::logs::Logs;
pub use period::{NodeError, Period, PeriodError, first_block_since, head};
pub use position::Sweep;
pub(crate) use position::{DEEPEST_REORG, Position};

/// The blocks asked for in one call until a node refuses that many.
const FIRST_SPAN: u64 = 2000;

/// A range of blocks with both ends included. In JSON it is `[first, last]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Blocks(pub u64, pub u64);

impl Blocks {
    /// How many blocks it holds.
    pub fn count(self) -> u64 {
        self.1.checked_sub(self.0).map_or(0, |gap| gap.saturating_add(1))
    }

    /// Whether it holds `block`.
    pub fn contains(self, block: u64) -> bool {
        (self.0..=self.1).contains(&block)
    }

    /// The blocks that both hold.
    pub fn overlap(self, other: Self) -> Option<Self> {
        Some(Self(self.0.max(other.0), self.1.min(other.1))).filter(|both| both.count() > 0)
    }

    /// The same blocks as few ranges as possible, in order.
    pub fn joined(ranges: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut joined: Vec<Self> = Vec::new();
        for range in ranges.into_iter().collect::<BTreeSet<_>>() {
            match joined.last_mut() {
                Some(last) if range.0 <= last.1.saturating_add(1) => last.1 = last.1.max(range.1),
                _ => joined.push(range),
            }
        }
        joined
    }

    /// The parts that none of `others` holds.
    pub fn without(self, others: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let (mut left, mut next) = (Vec::new(), Some(self.0));
        for other in Self::joined(others.into_iter().filter_map(|other| other.overlap(self))) {
            left.extend(next.filter(|next| *next < other.0).map(|next| Self(next, other.0 - 1)));
            next = other.1.checked_add(1);
        }
        left.extend(next.filter(|next| *next <= self.1).map(|next| Self(next, self.1)));
        left
    }
}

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
    fn since(self, evidence: &Evidence<'_>, nodes: Nodes, first: u64) -> Result<Self, Pending> {
        let Some((current, [_, ..])) = self.contracts.split_at_checked(1) else { return Ok(self) };
        let header = evidence.ask(&nodes.header(&format!("{first:#x}")).optional())?.found();
        let has_moved = header.and_then(|it| it.timestamp.small()) >= Some(STAGING_MOVED_BY);
        Ok(if has_moved { Self { contracts: current, ..self } } else { self })
    }

    fn takes(self, address: Address) -> bool {
        self.contracts.iter().any(|contract| contract.address() == address)
    }

    pub(crate) fn params(self, blocks: Blocks) -> Value {
        let topics: Vec<B256> =
            [self.event].into_iter().chain(self.indexed.map(|who| who.into_word())).collect();
        let (from, to) = (format!("{:#x}", blocks.0), format!("{:#x}", blocks.1));
        let address = match self.contracts {
            [only] => json!(only.address()),
            several => several.iter().map(|contract| json!(contract.address())).collect(),
        };
        json!([{ "address": address, "topics": topics, "fromBlock": from, "toBlock": to }])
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

/// What a scan found, and what it could not look at.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scanned {
    /// Each transaction once.
    pub found: BTreeSet<Sighting>,
    /// Blocks for which no node gave logs, in order.
    pub gaps: Vec<Blocks>,
    /// Why the first of them failed.
    pub cause: Option<String>,
}

impl Scanned {
    /// Why there are gaps.
    pub(crate) fn gap_cause(&self) -> &str {
        self.cause.as_deref().unwrap_or("the scan was stopped")
    }
}

/// The result of one of a scan's sessions.
pub struct Piece(Blocks, Answer);

enum Answer {
    Found(Vec<Sighting>),
    /// Refused as too wide, perhaps naming a span that would do.
    TooWide(Option<u64>),
    /// Failed for no stated reason, while a single block of it works.
    Troubled,
    Failed(String),
}

/// A scan in progress. It narrows its calls to what the node allows, down to one block.
pub struct Scan {
    sources: Sources,
    nodes: Nodes,
    filter: Filter,
    waiting: VecDeque<Blocks>,
    running: usize,
    /// Until a call has worked there is one at a time, so that a limit is learnt once.
    has_answer: bool,
    done: u64,
    result: Scanned,
}

impl Scan {
    /// A scan of `ranges`. Scans that share `sources` share what they learn of the nodes' limit.
    pub fn new(sources: &Sources, network: Network, filter: Filter, ranges: &[Blocks]) -> Self {
        Self {
            sources: sources.clone(),
            nodes: Nodes::Of(network),
            filter,
            waiting: ranges.iter().copied().filter(|range| range.count() > 0).collect(),
            running: 0,
            has_answer: false,
            done: 0,
            result: Scanned::default(),
        }
    }

    /// The next call to make, if one can be made now.
    pub fn next_session(&mut self) -> Option<Session<Piece>> {
        if self.running > 0 && !self.has_answer {
            return None;
        }
        let range = self.waiting.pop_front()?;
        let span = self.sources.log_span(self.nodes).unwrap_or(FIRST_SPAN);
        let blocks = Blocks(range.0, range.1.min(range.0.saturating_add(span - 1)));
        if blocks.1 < range.1 {
            self.waiting.push_front(Blocks(blocks.1 + 1, range.1));
        }
        self.running += 1;
        let (nodes, filter) = (self.nodes, self.filter);
        Some(Session::new(&self.sources, move |evidence| {
            let filter = filter.since(evidence, nodes, blocks.0)?;
            let need = |blocks| nodes.rpc::<Logs>("eth_getLogs", filter.params(blocks));
            let ask = |blocks| evidence.ask(&need(blocks));
            let cause = match ask(blocks)? {
                Outcome::Found(logs) => return Ok(Piece(blocks, read(logs, filter, blocks))),
                Outcome::Absent => "the node answered null",
                Outcome::Unavailable(cause) => cause,
            };
            // Halving helps only if the node gives logs at all, and never against a rate limit.
            let may_split = blocks.count() > 1 && !evidence.is_rate_limited(&need(blocks));
            let gives = |block| Ok(ask(Blocks(block, block))?.found().is_some());
            let works = may_split && (gives(blocks.1)? || gives(blocks.0)?);
            Ok(Piece(blocks, if works { Answer::Troubled } else { Answer::Failed(cause.into()) }))
        }))
    }

    /// Takes in the result of a session.
    pub fn absorb(&mut self, Piece(blocks, answer): Piece) {
        self.running = self.running.saturating_sub(1);
        let half = blocks.count().div_ceil(2);
        match answer {
            Answer::TooWide(hint) if blocks.count() > 1 => {
                self.sources.narrow_log_span(self.nodes, hint.unwrap_or(half));
                return self.waiting.push_front(blocks);
            }
            Answer::Troubled => {
                self.waiting.push_front(Blocks(blocks.0 + half, blocks.1));
                return self.waiting.push_front(Blocks(blocks.0, blocks.0 + half - 1));
            }
            Answer::TooWide(_) => self.give_up(blocks, "the node refuses even one block".into()),
            Answer::Failed(cause) => self.give_up(blocks, cause),
            Answer::Found(found) => self.result.found.extend(found),
        }
        self.has_answer = true;
        self.done = self.done.saturating_add(blocks.count());
    }

    fn give_up(&mut self, blocks: Blocks, cause: String) {
        self.result.gaps.push(blocks);
        self.result.cause.get_or_insert(cause);
    }

    /// The number of blocks dealt with so far.
    pub fn blocks_done(&self) -> u64 {
        self.done
    }

    /// The result. Blocks that were never asked for count as gaps.
    pub fn finish(mut self) -> Scanned {
        self.result.gaps = Blocks::joined(self.result.gaps.into_iter().chain(self.waiting));
        self.result
    }
}

fn read(logs: &Logs, filter: Filter, blocks: Blocks) -> Answer {
    match logs {
        Logs::Refused(message) => Answer::TooWide(hinted_span(message, blocks.count())),
        Logs::Found(logs) => {
            let genuine = logs.iter().filter(|log| !log.removed && filter.takes(log.address));
            let sightings = genuine.filter_map(|log| {
                Some(Sighting { block: log.block_number.small()?, tx: log.transaction_hash })
            });
            Answer::Found(sightings.filter(|seen| blocks.contains(seen.block)).collect())
        }
    }
}
