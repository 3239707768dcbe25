//! From a window of blocks to the auctions to replay.

use std::collections::BTreeMap;

use alloy_primitives::B256;
use futures_util::{StreamExt, stream};

use super::runner::Runner;
use crate::backtest::meta::{Deferred, Meta};
use crate::backtest::row::Stamp;
use crate::backtest::settled::{Settled, Skip};
use crate::scan::{Blocks, Filter, Scan, Scanned, Sighting};

/// How long a watch keeps asking for a transaction or a body that is missing, in seconds.
const RETRY_FOR: u64 = 600;
/// How long it waits for an auction's other winners, or for its record, in seconds.
const WAIT_FOR: u64 = 120;

/// One auction to replay.
pub(super) struct Task {
    pub(super) id: u64,
    /// Only an auction that was asked for by id may have none.
    pub(super) settlements: Vec<Settled>,
    /// Whether the scan found those, and not a search for the record's wins.
    pub(super) is_scanned: bool,
    /// Whether another winner may still settle, in a block that has not been scanned.
    pub(super) is_open: bool,
    /// Whether a watch has time left to wait for that winner, or for the record.
    pub(super) may_wait: bool,
    /// When a watch first saw it, if it may try again in a later cycle.
    pub(super) retry_since: Option<u64>,
}

impl Task {
    pub(super) fn without_settlements(id: u64) -> Self {
        Self {
            id,
            settlements: Vec::new(),
            is_scanned: false,
            is_open: false,
            may_wait: false,
            retry_since: None,
        }
    }

    /// Leaves the auction to the next cycle of a watch. False if there is no time for that.
    pub(super) fn defer(&self, meta: &mut Meta) -> bool {
        let Some(since) = self.retry_since else { return false };
        let places = self.settlements.iter().map(|settled| settled.place);
        meta.deferred.extend(places.map(|place| Deferred { place, since, is_formed: true }));
        true
    }
}

/// The transactions that a window answers for: those in its blocks, and those carried over to it.
struct Scope<'a> {
    stamp: &'a Stamp,
    carried: BTreeMap<B256, &'a Deferred>,
    /// In seconds since 1970.
    now: u64,
}

impl Scope<'_> {
    fn owns(&self, place: Sighting) -> bool {
        self.stamp.blocks().contains(place.block) || self.carried.contains_key(&place.tx)
    }

    /// Whether the auction with these settlements is this window's. One whose winners lie in two
    /// shards belongs to the first, so that it counts once.
    fn owns_auction(&self, settlements: &[Settled]) -> bool {
        let earlier_shards = self.stamp.window.0..self.stamp.blocks().0;
        settlements.iter().any(|settled| self.owns(settled.place))
            && !settlements.iter().any(|settled| earlier_shards.contains(&settled.place.block))
    }

    /// Whether an earlier cycle has counted this settlement's auction as formed.
    fn has_counted(&self, settled: &Settled) -> bool {
        self.carried.get(&settled.place.tx).is_some_and(|deferred| deferred.is_formed)
    }

    /// Never later than now, even if the clock has been set back since.
    fn first_seen(&self, place: Sighting) -> u64 {
        self.carried.get(&place.tx).map_or(self.now, |deferred| deferred.since.min(self.now))
    }

    /// Whether a later cycle can take up what was first seen at `since`. Only a watch has one.
    fn has_time(&self, since: u64, patience: u64) -> bool {
        self.stamp.cycle.is_some() && self.now.saturating_sub(since) < patience
    }
}

impl Runner {
    /// The blocks to scan: the window with room on both sides, since its edge may part the winners
    /// of one auction. A watch carries open auctions over, so it needs room only before its start.
    fn with_margins(&self, stamp: &Stamp) -> Blocks {
        let Blocks(from, to) = stamp.blocks();
        let margin = self.gatherer.settings.settling_blocks();
        let before = if stamp.cycle > Some(1) { 0 } else { margin };
        let after = if stamp.cycle.is_some() { 0 } else { margin };
        Blocks(from.saturating_sub(before), to.saturating_add(after).min(self.gatherer.head.get()))
    }

    /// The transactions with a trade in or near the window, and the gaps within it.
    pub(super) async fn scan(&self, stamp: &Stamp) -> Scanned {
        let fetcher = &self.gatherer.fetcher;
        let settings = &self.gatherer.settings;
        let store = &self.gatherer.store;
        let blocks = self.with_margins(stamp);
        let (covered, archived) = store.archived_sightings(blocks).await;
        let ranges = blocks.without(covered);
        let filter = Filter::trades(settings.env, None);
        let scan = Scan::new(&fetcher.sources, settings.network, filter, &ranges);
        let total = ranges.iter().map(|range| range.count()).sum();
        let progress = |done| self.progress("blocks scanned", done, total);
        progress(0);
        let mut scanned = fetcher.scan(scan, self.workers, progress).await;
        for range in ranges {
            store.archive_scan(range, &scanned).await;
        }
        scanned.found.extend(archived);
        scanned.keep_gaps_within(stamp.blocks());
        scanned
    }

    /// The auctions that belong to this window, oldest first.
    pub(super) async fn plan(
        &self,
        stamp: &Stamp,
        scanned: Scanned,
        carried: &[Deferred],
        meta: &mut Meta,
    ) -> Vec<Task> {
        let blocks = stamp.blocks();
        let scope = Scope {
            stamp,
            carried: carried.iter().map(|deferred| (deferred.place.tx, deferred)).collect(),
            now: self.gatherer.now(),
        };
        let mut places: BTreeMap<B256, Sighting> =
            scanned.found.iter().map(|place| (place.tx, *place)).collect();
        meta.settlement_txs_found +=
            places.values().filter(|place| blocks.contains(place.block)).count() as u64;
        places.extend(carried.iter().map(|deferred| (deferred.place.tx, deferred.place)));
        meta.notices
            .extend(scanned.cause.map(|why| format!("Some blocks were not scanned: {why}.")));
        meta.add_gaps(scanned.gaps);

        let mut auctions = self.group(places.into_values().collect(), &scope, meta).await;
        let unsettled = self.unsettled(stamp, &auctions.keys().copied().collect(), meta).await;
        auctions.retain(|_, settlements| scope.owns_auction(settlements));
        let is_counted = |id: u64, all: &[Settled]| {
            self.summary.borrow().has_from_earlier_cycle(id, stamp)
                || all.iter().any(|settled| scope.has_counted(settled))
        };
        meta.auctions_formed =
            auctions.iter().filter(|(id, all)| !is_counted(**id, all)).count() as u64;
        let tasks = auctions.into_iter().map(|(id, all)| self.task(id, all, &scope));
        meta.auctions_formed += unsettled.len() as u64;
        let mut tasks: Vec<_> = tasks.chain(unsettled).collect();
        tasks.sort_by_key(|task| task.id);
        self.select(tasks, meta)
    }

    fn task(&self, id: u64, settlements: Vec<Settled>, scope: &Scope<'_>) -> Task {
        let scanned_to = self.with_margins(scope.stamp).1.max(scope.stamp.blocks().1);
        let settling = self.gatherer.settings.settling_blocks();
        let places = || settlements.iter().map(|settled| settled.place);
        let since = places().map(|place| scope.first_seen(place)).fold(scope.now, u64::min);
        Task {
            id,
            is_scanned: true,
            is_open: places().all(|place| place.block.saturating_add(settling) > scanned_to),
            may_wait: scope.has_time(since, WAIT_FOR),
            retry_since: scope.has_time(since, RETRY_FOR).then_some(since),
            settlements,
        }
    }

    /// Reads every transaction, and sorts its settlements by auction.
    async fn group(
        &self,
        places: Vec<Sighting>,
        scope: &Scope<'_>,
        meta: &mut Meta,
    ) -> BTreeMap<u64, Vec<Settled>> {
        let total = places.len() as u64;
        self.progress("settlements read", 0, total);
        let read =
            |place: Sighting| async move { (place, self.gatherer.settlements(place.tx).await) };
        let results = stream::iter(places).map(read).buffer_unordered(self.workers);
        let mut results = results.zip(stream::iter(1..));
        let mut auctions = BTreeMap::<u64, Vec<Settled>>::new();
        while let Some(((place, result), done)) = results.next().await {
            self.progress("settlements read", done, total);
            match result {
                Ok(all) => {
                    all.into_iter().for_each(|(id, one)| auctions.entry(id).or_default().push(one))
                }
                Err(skip) if scope.owns(place) => leave_out(place, skip, scope, meta),
                Err(_) => {}
            }
        }
        auctions
    }

    fn select(&self, mut tasks: Vec<Task>, meta: &mut Meta) -> Vec<Task> {
        let formed = tasks.len();
        tasks.retain(|task| self.gatherer.settings.selection.has_id(task.id));
        meta.not_selected = (formed - tasks.len()) as u64;
        if let Ok(cap @ 1..) = usize::try_from(self.window.max_auctions) {
            tasks.drain(..tasks.len().saturating_sub(cap));
        }
        tasks
    }
}

/// Leaves a transaction that could not be read to the next cycle, or else counts it as skipped.
fn leave_out(place: Sighting, skip: Skip, scope: &Scope<'_>, meta: &mut Meta) {
    let since = scope.first_seen(place);
    if skip.may_pass() && scope.has_time(since, RETRY_FOR) {
        meta.deferred.push(Deferred { place, since, is_formed: false });
    } else {
        meta.skip(skip, 1);
    }
}
