//! Following a chain, for the audit's watch and the backtest's.
//!
//! A watch keeps a [`Position`] and saves it with its results. Each round it takes a
//! [`Follower::look`], deals with what that found, calls [`Position::advance`], and then
//! [`Follower::rest`]s. A round that fails moves nothing, so no block is ever skipped.

use std::cell::Cell;

use super::context::Context;
use super::fetching::Fetcher;
use crate::fetch::Millis;
use crate::protocol::network::Network;
use crate::scan::{self, Blocks, Filter, NodeError, Position, Scan, Scanned, Sweep, usual_lag};

/// The shortest rest, so that an interval of zero does not flood the node.
const SHORTEST_REST: Millis = 50;
/// Nodes that have had no new block for this long are reported as stalled.
const LONGEST_STANDSTILL: Millis = 900_000;

/// What to follow, and how closely.
#[derive(Debug)]
pub(crate) struct Follower {
    pub(crate) network: Network,
    pub(crate) filter: Filter,
    /// How many blocks to stay behind the newest.
    pub(crate) confirmations: u64,
    /// The time between two looks.
    pub(crate) interval: Millis,
    /// How many calls for logs may run at once.
    pub(crate) workers: usize,
    /// The newest block so far, and when it was first announced.
    pub(crate) newest: Cell<Option<(u64, Millis)>>,
}

/// What one look at the chain found.
pub(crate) struct Look {
    /// The node's newest block.
    pub(crate) head: u64,
    pub(crate) sweep: Sweep,
    /// The logs of all the sweep's blocks. Those that overlap earlier sweeps may be known already,
    /// and a gap among those is no loss.
    pub(crate) scanned: Scanned,
    /// Whether more confirmed blocks are waiting after this sweep.
    pub(crate) is_behind: bool,
}

impl Look {
    /// Says why, if some of the sweep's blocks could not be scanned.
    pub(crate) fn gap(&self) -> Option<String> {
        let Blocks(first, _) = self.scanned.gaps.first()?;
        Some(format!("blocks from {first} on could not be scanned ({})", self.scanned.gap_cause()))
    }
}

impl Follower {
    /// Scans the confirmed blocks after `position`, and any that a reorganisation has replaced.
    /// It is `None` while there is nothing new.
    pub(crate) async fn look<E: 'static>(
        &self,
        fetcher: &Fetcher<E>,
        position: &Position,
    ) -> Result<Option<Look>, NodeError> {
        let sources = &fetcher.sources;
        let head = fetcher.run_afresh(scan::head(sources, self.network)).await?;
        let standstill = self.standstill(head, fetcher.now());
        let confirmed = head.saturating_sub(self.confirmations);
        let Some(sweep) =
            fetcher.run_afresh(position.plan(sources, self.network, confirmed)).await?
        else {
            let next = position.next_block();
            if head.saturating_add(usual_lag(self.network)) < next {
                return Err(NodeError::Behind { next });
            }
            let is_stalled = standstill > LONGEST_STANDSTILL;
            return if is_stalled { Err(NodeError::Stalled { head }) } else { Ok(None) };
        };
        if sweep.first_undone().is_some() {
            fetcher.forget();
        }
        let scan = Scan::new(sources, self.network, self.filter, &[sweep.blocks()]);
        let mut scanned = fetcher.scan(scan, self.workers, |_| ()).await;
        scanned.keep_gaps_within(sweep.new_blocks());
        Ok(Some(Look { head, sweep, scanned, is_behind: sweep.blocks().1 < confirmed }))
    }

    /// For how long no newer block has been announced.
    fn standstill(&self, head: u64, now: Millis) -> Millis {
        let newest = self.newest.get().filter(|(block, _)| *block >= head).unwrap_or((head, now));
        self.newest.set(Some(newest));
        now.saturating_sub(newest.1)
    }

    /// Waits until the next look is due, which is at once while the watch is catching up.
    pub(crate) async fn rest<E>(&self, context: &Context<E>, is_behind: bool) {
        if !is_behind {
            context.sleep(self.interval.max(SHORTEST_REST)).await;
        }
    }
}

/// What is holding a watch up, kept so that an outage is told once and not in every round.
#[derive(Default)]
pub(crate) struct Outage(Option<String>);

impl Outage {
    /// Takes in how a round ended, and gives a line for the user if that has changed.
    pub(crate) fn update(&mut self, trouble: Option<String>) -> Option<String> {
        if trouble == self.0 {
            return None;
        }
        self.0 = trouble;
        Some(match &self.0 {
            Some(trouble) => format!("warning: {trouble}; trying again"),
            None => "working again".to_owned(),
        })
    }
}
