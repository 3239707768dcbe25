//! Following the chain in cycles, each of which is a window of its own.
//!
//! The position and the rows of the verdict are in the output, so a restart goes on where the last
//! process stopped. Windows never overlap: a transaction that turns up in blocks already covered,
//! after a reorganisation or because a node's logs were behind, is carried into the next cycle.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::future::ready;

use alloy_primitives::B256;

use super::BacktestError;
use super::runner::{Ending, Runner};
use crate::backtest::meta::{Deferred, Meta, TakenUp};
use crate::backtest::row::Stamp;
use crate::fetch::Millis;
use crate::runs::follow::{Follower, Look, Outage};
use crate::scan::{Blocks, DEEPEST_REORG, Filter, Position, Scanned, Sighting};

/// How long blocks that cannot be scanned hold the watch up before they are given up as a gap.
const SCAN_PATIENCE: Millis = 600_000;

/// A watch between its cycles.
struct Watch<'a> {
    runner: &'a Runner,
    follower: Follower,
    /// The block of each recent transaction that a cycle has taken up.
    seen: BTreeMap<B256, u64>,
    /// `seen` is complete from this block on. A watch of version 0.1.0 did not save it.
    seen_from: u64,
    /// Since when the blocks that come next cannot be scanned.
    failing_since: Option<Millis>,
    outage: Outage,
}

impl Runner {
    /// Covers `first` unless it is finished, and then each stretch of new blocks, until stopped.
    pub(super) async fn watch(
        &self,
        first: Stamp,
        position: Option<Position>,
        interval: Millis,
    ) -> Result<Ending, BacktestError> {
        let settings = &self.gatherer.settings;
        let follower = Follower {
            network: settings.network,
            filter: Filter::trades(settings.env, None),
            confirmations: 0,
            interval,
            workers: self.workers,
            newest: Cell::default(),
        };
        let is_finished = self.summary.borrow().last_run().is_some_and(|(_, finished)| finished);
        let mut watch = Watch {
            runner: self,
            follower,
            seen: BTreeMap::new(),
            seen_from: if is_finished { first.window.1.saturating_add(1) } else { first.window.0 },
            failing_since: None,
            outage: Outage::default(),
        };
        watch.recall(first.window.1);
        let position = async {
            match position {
                Some(position) => position,
                None => watch.position_after(first.window).await,
            }
        };
        let Some(position) = self.context.unless_stopped(position).await else {
            return Ok(Ending::Interrupted);
        };
        if !is_finished && let Some(ending) = watch.cover_first(&first, &position).await? {
            return Ok(ending);
        }
        watch.follow(position).await
    }
}

impl Watch<'_> {
    /// Takes over what an earlier process had seen up to block `last`.
    fn recall(&mut self, last: u64) {
        let Some(earlier) = self.runner.taken_up.take() else { return };
        let rows = self.runner.recent_rows.borrow();
        let places = rows.0.keys().chain(&earlier.places).filter(|place| place.block <= last);
        self.seen.extend(places.map(|place| (place.tx, place.block)));
        self.seen_from = self.seen_from.min(earlier.from_block);
    }

    /// Has the next `_meta` line say what has been seen.
    fn remember(&self) {
        let places = self.seen.iter().map(|(tx, block)| Sighting { block: *block, tx: *tx });
        let taken_up = TakenUp { from_block: self.seen_from, places: places.collect() };
        self.runner.taken_up.replace(Some(taken_up));
    }

    /// The position just after `window`. If no node gives the hash of its last block, a
    /// reorganisation within the window goes unnoticed.
    async fn position_after(&self, window: Blocks) -> Position {
        let fetcher = &self.runner.gatherer.fetcher;
        let first = self.runner.summary.borrow().first_block().unwrap_or(window.0);
        let mut position = Position::new(window.1.saturating_sub(DEEPEST_REORG).max(first));
        let plan = position.plan(&fetcher.sources, self.follower.network, window.1);
        match fetcher.run(plan).await {
            Ok(Some(sweep)) => position.advance(sweep),
            _ => position = Position::new(window.1.saturating_add(1)),
        }
        position
    }

    /// Waits for the next look. False if the watch was stopped meanwhile.
    async fn rest(&self, is_behind: bool) -> bool {
        let context = &self.runner.context;
        context.unless_stopped(self.follower.rest(context, is_behind)).await.is_some()
    }

    fn tell(&mut self, trouble: Option<String>) {
        if let Some(line) = self.outage.update(trouble) {
            self.runner.note(line);
        }
    }

    /// Whether to go on with this scan. One with gaps is tried again, until patience runs out.
    fn accepts(&mut self, scanned: &Scanned) -> bool {
        let now = self.runner.context.now();
        let trouble = scanned
            .cause
            .as_ref()
            .filter(|_| now - *self.failing_since.get_or_insert(now) < SCAN_PATIENCE)
            .map(|cause| format!("some blocks cannot be scanned ({cause})"));
        let is_accepted = trouble.is_none();
        if is_accepted {
            self.failing_since = None;
        }
        self.tell(trouble);
        is_accepted
    }

    /// Covers the window that the watch starts with, or the one in which it was interrupted. It
    /// gives an ending if the watch was stopped.
    async fn cover_first(
        &mut self,
        stamp: &Stamp,
        position: &Position,
    ) -> Result<Option<Ending>, BacktestError> {
        let runner = self.runner;
        let last = runner.summary.borrow().last_finished().cloned();
        let carried: Vec<_> = last.into_iter().flat_map(|meta| meta.deferred).collect();
        loop {
            let meta = Meta { position: Some(position.clone()), ..runner.blank_meta(stamp) };
            let scan = async {
                let scanned = Some(runner.scan(stamp).await).filter(|it| self.accepts(it))?;
                self.seen.extend(scanned.found.iter().map(|place| (place.tx, place.block)));
                self.remember();
                Some(scanned)
            };
            let ending = runner.cover(stamp, meta, &carried, scan).await?;
            if ending == Ending::Interrupted {
                return Ok(Some(ending));
            } else if !self.rest(false).await {
                return Ok(Some(Ending::Finished));
            } else if ending == Ending::Finished {
                return Ok(None);
            }
        }
    }

    async fn follow(&mut self, mut position: Position) -> Result<Ending, BacktestError> {
        let runner = self.runner;
        loop {
            let look = self.follower.look(&runner.gatherer.fetcher, &position);
            let Some(look) = runner.context.unless_stopped(look).await else { break };
            let mut is_behind = false;
            match look {
                Err(error) => self.tell(Some(error.to_string())),
                Ok(look) => {
                    if self.accepts_look(look.as_ref()) {
                        is_behind = look.as_ref().is_some_and(|look| look.is_behind);
                        if self.cycle(look, &mut position).await? == Ending::Interrupted {
                            return Ok(Ending::Interrupted);
                        }
                    }
                }
            }
            if !self.rest(is_behind).await {
                break;
            }
        }
        Ok(Ending::Finished)
    }

    /// As [`Self::accepts`]. With no new block there is nothing to refuse.
    fn accepts_look(&mut self, look: Option<&Look>) -> bool {
        let Some(look) = look else {
            self.tell(None);
            return true;
        };
        self.accepts(&look.scanned)
    }

    /// Covers what a look has found. With no new block, it only retries what was deferred.
    async fn cycle(
        &mut self,
        look: Option<Look>,
        position: &mut Position,
    ) -> Result<Ending, BacktestError> {
        let runner = self.runner;
        let last = runner.summary.borrow().last_finished().cloned();
        let Some(Meta { run: Some(last), deferred: mut carried, .. }) = last else {
            return Ok(Ending::Finished);
        };
        let end = look.as_ref().map_or(0, |look| look.sweep.blocks().1).max(last.window.1);
        let stamp = Stamp {
            window: Blocks(last.window.1.saturating_add(1), end),
            cycle: last.cycle.map(|cycle| cycle.saturating_add(1)),
            ..last
        };
        let mut meta = runner.blank_meta(&stamp);
        let mut scanned = Scanned::default();
        if let Some(look) = look {
            runner.gatherer.head.set(look.head);
            runner.gatherer.store.archive_scan(look.sweep.new_blocks(), &look.scanned).await;
            meta.notices.extend(self.forget_undone(&look, &mut carried));
            position.advance(look.sweep);
            let (late, new) = self.take_up(&look, stamp.window.0, position.horizon());
            let since = runner.gatherer.now();
            meta.settlement_txs_found = late.len() as u64;
            carried.extend(late.into_iter().map(|place| Deferred {
                place,
                since,
                is_formed: false,
            }));
            scanned = Scanned { found: new, ..look.scanned };
        }
        meta.position = Some(position.clone());
        self.remember();
        runner.cover(&stamp, meta, &carried, ready(Some(scanned))).await
    }

    /// The look's transactions that no cycle has had: those before block `next`, and the others.
    fn take_up(
        &mut self,
        look: &Look,
        next: u64,
        horizon: u64,
    ) -> (BTreeSet<Sighting>, BTreeSet<Sighting>) {
        self.seen_from = self.seen_from.min(look.sweep.first_undone().unwrap_or(u64::MAX));
        let recent = look.scanned.found.iter().filter(|place| place.block >= self.seen_from);
        let unseen = recent.filter(|place| self.seen.insert(place.tx, place.block).is_none());
        let parts = unseen.partition(|place| place.block < next);
        self.seen.retain(|_, block| *block >= horizon);
        self.runner.recent_rows.borrow_mut().0.retain(|place, _| place.block >= horizon);
        parts
    }

    /// Forgets the transactions that a reorganisation has taken off the chain, and says which. Of
    /// the blocks that it replaced, those that stay are not taken up a second time.
    fn forget_undone(&mut self, look: &Look, carried: &mut Vec<Deferred>) -> Vec<String> {
        let Some(first) = look.sweep.first_undone() else { return Vec::new() };
        let found: BTreeSet<_> = look.scanned.found.iter().map(|place| place.tx).collect();
        let is_undone = |place: Sighting| {
            let is_unscanned = look.scanned.gaps.iter().any(|gap| gap.contains(place.block));
            place.block >= first && !is_unscanned && !found.contains(&place.tx)
        };
        let mut notices = Vec::new();
        let mut rows = self.runner.recent_rows.borrow_mut();
        for (place, id) in rows.0.extract_if(.., |place, _| is_undone(*place)) {
            notices.push(format!(
                "A reorganisation undid transaction {}. The row of auction {id} still counts it as a winner.",
                place.tx
            ));
        }
        for Deferred { place, .. } in carried.extract_if(.., |deferred| is_undone(deferred.place)) {
            notices.push(format!(
                "A reorganisation undid transaction {} before its auction was replayed.",
                place.tx
            ));
        }
        self.seen.retain(|tx, block| !is_undone(Sighting { block: *block, tx: *tx }));
        let staying = rows.0.keys().copied().chain(carried.iter().map(|deferred| deferred.place));
        self.seen.extend(staying.map(|place| (place.tx, place.block)));
        notices
    }
}
