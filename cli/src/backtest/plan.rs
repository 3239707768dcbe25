//! From a window of blocks to the auctions to replay.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::B256;
use cowitness_core::backtest::engine::{Deferred, Meta, Settled, Skip, Stamp};
use cowitness_core::scan::{Blocks, Filter, Scan, Sighting};
use futures_util::{StreamExt, stream};

use super::Run;
use super::progress::Progress;
use super::store::Kind;

/// How long a watch keeps asking for what is missing, in seconds.
const RETRY_FOR: u64 = 600;
/// How long it waits for more winners, or for the record.
const WAIT_FOR: u64 = 120;

/// One auction to replay.
pub(super) struct Task {
    pub(super) id: u64,
    pub(super) settlements: Vec<Settled>,
    /// The blocks in which another winner may settle have not all been seen.
    pub(super) is_open: bool,
    pub(super) may_wait: bool,
    /// When a watch first saw it, if it may try again in a later cycle.
    pub(super) retry_since: Option<u64>,
}

impl Task {
    /// Leaves the auction to the next cycle, or else counts it as skipped.
    pub(super) fn put_off(&self, skip: Option<Skip>, meta: &mut Meta) {
        match self.retry_since.filter(|_| skip.is_none_or(Skip::may_pass)) {
            Some(since) => meta.deferred.extend(self.settlements.iter().map(|settled| Deferred {
                place: settled.place,
                since,
                is_formed: true,
            })),
            None => skip.into_iter().for_each(|skip| meta.skip(skip, 1)),
        }
    }
}

/// What a scan saw.
pub(super) struct Seen {
    pub(super) found: BTreeSet<Sighting>,
    pub(super) gaps: Vec<Blocks>,
    pub(super) cause: Option<String>,
}

/// Which transactions a window answers for: those in its blocks, and those that a watch put off.
struct Scope<'a> {
    stamp: &'a Stamp,
    carried: BTreeMap<B256, &'a Deferred>,
    now: u64,
}

impl Scope<'_> {
    fn owns(&self, place: Sighting) -> bool {
        self.stamp.blocks().contains(place.block) || self.carried.contains_key(&place.tx)
    }

    fn first_seen(&self, place: Sighting) -> u64 {
        self.carried.get(&place.tx).map_or(self.now, |deferred| deferred.since)
    }

    /// Only a watch has a later cycle to wait for.
    fn has_time(&self, since: u64, patience: u64) -> bool {
        self.stamp.cycle.is_some() && self.now.saturating_sub(since) < patience
    }
}

impl Run<'_> {
    /// The window with room on both sides, since its edge may part the winners of one auction.
    /// A watch needs none before a later cycle: it carries open auctions over.
    fn with_margins(&self, stamp: &Stamp) -> Blocks {
        let (Blocks(from, to), margin) = (stamp.blocks(), self.gatherer.settings.settling_blocks());
        let before = if stamp.cycle > Some(1) { 0 } else { margin };
        let after = if stamp.cycle.is_some() { 0 } else { margin };
        Blocks(from.saturating_sub(before), to.saturating_add(after).min(self.gatherer.head.get()))
    }

    pub(super) async fn scan(&self, stamp: &Stamp) -> Seen {
        let (gatherer, blocks) = (&self.gatherer, self.with_margins(stamp));
        let (covered, archived): (Vec<_>, Vec<_>) =
            gatherer.store.scans(blocks).into_iter().unzip();
        let ranges = blocks.without(covered);
        let (transport, settings) = (&gatherer.transport, &gatherer.settings);
        let scan = Scan::new(
            &transport.sources,
            settings.network,
            Filter::trades(settings.env, None),
            &ranges,
        );
        let total = ranges.iter().map(|range| range.count()).sum();
        let mut progress = Progress::new("blocks scanned", total, self.args.files.quiet);
        let scanned = transport.scan(scan, self.workers(), |done| progress.set(done)).await;
        for part in ranges.iter().flat_map(|range| range.without(scanned.gaps.iter().copied())) {
            let found: Vec<_> =
                scanned.found.iter().filter(|seen| part.contains(seen.block)).collect();
            gatherer.store.save(Kind::Scan, format!("{}-{}", part.0, part.1), &found, false);
        }
        Seen {
            found: archived.into_iter().flatten().chain(scanned.found).collect(),
            gaps: scanned.gaps.iter().filter_map(|gap| gap.overlap(stamp.blocks())).collect(),
            cause: scanned.cause,
        }
    }

    /// The auctions that belong to this window, oldest first.
    pub(super) async fn plan(
        &self,
        stamp: &Stamp,
        seen: Seen,
        carried: &[Deferred],
        meta: &mut Meta,
    ) -> Vec<Task> {
        let (blocks, now) = (stamp.blocks(), self.gatherer.now());
        let scope =
            Scope { stamp, now, carried: carried.iter().map(|it| (it.place.tx, it)).collect() };
        let mut places: BTreeMap<B256, Sighting> =
            seen.found.iter().map(|it| (it.tx, *it)).collect();
        meta.settlement_txs_found =
            places.values().filter(|it| blocks.contains(it.block)).count() as u64;
        places.extend(carried.iter().map(|it| (it.place.tx, it.place)));
        let cause = seen.cause.filter(|_| !seen.gaps.is_empty());
        meta.notices.extend(cause.map(|why| format!("Some blocks were not scanned: {why}.")));
        meta.add_gaps(seen.gaps);

        let mut auctions = self.group(places.into_values().collect(), &scope, meta).await;
        let of_earlier_shard = |it: &Settled| (stamp.window.0..blocks.0).contains(&it.place.block);
        auctions.retain(|_, all| {
            all.iter().any(|it| scope.owns(it.place)) && !all.iter().any(of_earlier_shard)
        });
        let is_formed =
            |it: &Settled| scope.carried.get(&it.place.tx).is_some_and(|it| it.is_formed);
        meta.auctions_formed =
            auctions.values().filter(|all| !all.iter().any(is_formed)).count() as u64;

        let seen_to = self.with_margins(stamp).1.max(blocks.1);
        let task = |(id, settlements): (u64, Vec<Settled>)| {
            let first = settlements.iter().map(|it| it.place.block).min().unwrap_or_default();
            let since =
                settlements.iter().map(|it| scope.first_seen(it.place)).min().unwrap_or(now);
            Task {
                id,
                settlements,
                is_open: first.saturating_add(self.gatherer.settings.settling_blocks()) > seen_to,
                may_wait: scope.has_time(since, WAIT_FOR),
                retry_since: scope.has_time(since, RETRY_FOR).then_some(since),
            }
        };
        self.select(auctions.into_iter().map(task).collect(), meta)
    }

    /// Reads every transaction, and sorts its settlements by auction.
    async fn group(
        &self,
        places: Vec<Sighting>,
        scope: &Scope<'_>,
        meta: &mut Meta,
    ) -> BTreeMap<u64, Vec<Settled>> {
        let mut progress =
            Progress::new("settlements read", places.len() as u64, self.args.files.quiet);
        let read =
            |place: Sighting| async move { (place, self.gatherer.settlements(place.tx).await) };
        let results = stream::iter(places).map(read).buffer_unordered(self.workers());
        let mut results = results.zip(stream::iter(1..));
        let mut auctions = BTreeMap::<u64, Vec<Settled>>::new();
        while let Some(((place, result), done)) = results.next().await {
            progress.set(done);
            let since = scope.first_seen(place);
            match result {
                Ok(all) => all.into_iter().for_each(|it| {
                    auctions.entry(it.auction.unwrap_or_default()).or_default().push(it)
                }),
                Err(_) if !scope.owns(place) => {}
                Err(skip) if skip.may_pass() && scope.has_time(since, RETRY_FOR) => {
                    meta.deferred.push(Deferred { place, since, is_formed: false });
                }
                Err(skip) => meta.skip(skip, 1),
            }
        }
        auctions
    }

    fn select(&self, mut tasks: Vec<Task>, meta: &mut Meta) -> Vec<Task> {
        let formed = tasks.len();
        tasks.retain(|task| self.gatherer.settings.selection.has_id(task.id));
        meta.not_selected = (formed - tasks.len()) as u64;
        if let Ok(cap @ 1..) = usize::try_from(meta.max_auctions) {
            tasks.drain(..tasks.len().saturating_sub(cap));
        }
        tasks
    }
}
