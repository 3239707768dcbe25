//! Getting each fact from an archive, the cache or the network, in that order.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use alloy_primitives::{B256, hex};
use bytes::Bytes;
use futures_util::future::{join, join_all};

use super::News;
use super::layout::FactKind;
use super::orders::KnownOrders;
use super::plan::Task;
use super::single::Given;
use super::store::Store;
use crate::backtest::Settings;
use crate::backtest::auction::{Auction, AuctionBody, Gathered, Left};
use crate::backtest::facts::{Competition, Fetched, Services};
use crate::backtest::mined::Mined;
use crate::backtest::real_win::{RealWin, StoredFate};
use crate::backtest::row::Stamp;
use crate::backtest::settled::{Attribution, Settled, Skip};
use crate::backtest::timing::Timing;
use crate::facts::fate::FateKind;
use crate::runs::Place;
use crate::runs::context::Context;
use crate::runs::fetching::Fetcher;
use crate::scan::Sighting;

/// Blocks this close to the head may be reorganised, so nothing of them is cached.
const REORG_MARGIN: u64 = 32;
/// This many seconds after a settlement, the API has all that it will ever have on its auction.
const API_FINAL_AFTER: u64 = 3600;

/// Whether the API had, at time `now`, all that it will ever have on what was settled at `settled_at`.
pub(super) fn is_api_final(settled_at: Option<u64>, now: u64) -> bool {
    settled_at.is_some_and(|time| time.saturating_add(API_FINAL_AFTER) < now)
}

/// Why an auction gets no row now.
pub(super) enum NoRow {
    Skipped(Skip),
    Left(Left),
    /// A watch waits for more winners, or for the record.
    TooEarly,
}

impl From<Skip> for NoRow {
    fn from(skip: Skip) -> Self {
        Self::Skipped(skip)
    }
}

/// An auction's body, checked and hashed.
struct HashedBody {
    body: AuctionBody,
    digest: B256,
    /// Its bytes as served, if the cache lacks them.
    uncached: Option<Bytes>,
}

/// What the API adds to the settlements that a scan found.
#[derive(Default)]
struct History {
    /// `None` if the settings have no use for it.
    record: Option<Fetched<Competition>>,
    /// The time of the auction's start block.
    started: Option<u64>,
    /// The winners' settlements that only the record names.
    unseen: Vec<Settled>,
}

/// A run's way to its facts.
pub(super) struct Gatherer {
    context: Context<News>,
    pub(super) settings: Arc<Settings>,
    pub(super) fetcher: Fetcher<News>,
    pub(super) store: Store,
    pub(super) services: Services,
    /// What the user gave of the run's only auction.
    pub(super) given: Given,
    /// The newest block known.
    pub(super) head: Cell<u64>,
    pub(super) known_orders: KnownOrders,
    /// Why pools could not be read, the first time in this window.
    pub(super) pools_failure: RefCell<Option<String>>,
    sha256: fn(&[&[u8]]) -> [u8; 32],
}

impl Gatherer {
    pub(super) fn new(
        context: &Context<News>,
        settings: Settings,
        fetcher: Fetcher<News>,
        store: Store,
        sha256: fn(&[&[u8]]) -> [u8; 32],
    ) -> Self {
        Self {
            context: context.clone(),
            services: Services::new(&fetcher.sources, &settings),
            settings: settings.into(),
            fetcher,
            store,
            given: Given::default(),
            head: Cell::new(0),
            known_orders: KnownOrders::default(),
            pools_failure: RefCell::default(),
            sha256,
        }
    }

    /// Seconds since 1970.
    pub(super) fn now(&self) -> u64 {
        self.context.now() / 1000
    }

    pub(super) fn is_deep(&self, block: u64) -> bool {
        block.saturating_add(REORG_MARGIN) <= self.head.get()
    }

    async fn mined(&self, tx: B256) -> Option<Mined> {
        // A sound copy may still be that of another transaction, under the wrong name.
        let is_believed = |copy: &Mined| {
            copy.is_sound()
                && !Settled::read(&self.settings, tx, copy)
                    .is_err_and(|skip| skip.blames_the_copy())
        };
        if let Some(stored) = self.store.load(FactKind::Settlement, tx, is_believed).await {
            return Some(stored);
        }
        let mined = self.fetcher.run(self.services.mined(tx)).await?;
        if mined.is_sound() {
            self.store.save(FactKind::Settlement, tx, &mined, self.is_deep(mined.block())).await;
        }
        Some(mined)
    }

    /// The auction and the solver that the API names for a transaction.
    async fn attribution(&self, tx: B256) -> Fetched<Option<Attribution>> {
        if let Some(stored) = self.store.load(FactKind::Attribution, tx, |_| true).await {
            return Fetched::Found(Some(stored));
        }
        let record = match self.fetcher.patient().run(self.services.competition_of(tx)).await {
            Fetched::Found(record) => record,
            Fetched::Absent => return Fetched::Absent,
            Fetched::Unavailable(cause) => return Fetched::Unavailable(cause),
        };
        let Some(named) = record.attribution(tx) else { return Fetched::Found(None) };
        self.store.save(FactKind::Attribution, tx, &named, named.solver.is_some()).await;
        if record.is_complete() {
            self.store.save_record(named.aid, &record).await;
        }
        Fetched::Found(Some(named))
    }

    /// A transaction's settlements, each with the id of its auction.
    pub(super) async fn settlements(&self, tx: B256) -> Result<Vec<(u64, Settled)>, Skip> {
        let mined = self.mined(tx).await.ok_or(Skip::RpcFetchFailed)?;
        let mut all = Settled::read(&self.settings, tx, &mined)?;
        let mut skip = Skip::WrapperUnattributed;
        if all.iter().any(|settled| settled.auction.is_none()) {
            let answer = self.attribution(tx).await;
            let named = if let Fetched::Found(named) = answer { named } else { None };
            for settled in all.iter_mut().filter(|settled| settled.auction.is_none()) {
                settled.attribute(named);
                skip = settled.why_unattributed(matches!(answer, Fetched::Absent));
            }
        }
        let named: Vec<_> = all.into_iter().filter_map(|it| Some((it.auction?, it))).collect();
        if named.is_empty() { Err(skip) } else { Ok(named) }
    }

    async fn block_time(&self, block: u64) -> Option<u64> {
        if let Some(stored) = self.store.load(FactKind::BlockTime, block, |_| true).await {
            return Some(stored);
        }
        let fetched = self.fetcher.run(self.services.block_time(block)).await;
        let Fetched::Found(Some(time)) = fetched else { return None };
        self.store.save(FactKind::BlockTime, block, &time, self.is_deep(block)).await;
        Some(time)
    }

    /// Whether a record can no longer change: every winner has its transaction, or one of those
    /// that were `seen` on chain is listed and old.
    async fn is_final(&self, record: &Competition, seen: &[Settled]) -> bool {
        let listed = record.settlements();
        let Some(known) = seen.iter().find(|settled| listed.contains(&settled.place.tx)) else {
            return !listed.is_empty() && record.is_complete();
        };
        record.is_complete() || is_api_final(self.block_time(known.place.block).await, self.now())
    }

    /// An auction's record. A stored one that may still grow serves only if the API gives none.
    pub(super) async fn record(&self, id: u64, seen: &[Settled]) -> Fetched<Competition> {
        if let Some(given) = self.given.record.clone() {
            return Competition::read(given, id).map_or(Fetched::Absent, Fetched::Found);
        }
        let stored = self.store.record(id).await;
        if let Some(record) = &stored
            && self.is_final(record, seen).await
        {
            self.store.copy_record(id, record).await;
            return Fetched::Found(record.clone());
        }
        let fetched = self.fetcher.patient().run(self.services.competition(id)).await;
        let Fetched::Found(record) = &fetched else {
            return stored.map_or(fetched, Fetched::Found);
        };
        if self.is_final(record, seen).await {
            self.store.save_record(id, record).await;
        } else {
            self.store.save_draft_record(id, record).await;
        }
        fetched
    }

    async fn unseen_winners(&self, task: &Task, record: &Competition) -> Vec<Settled> {
        let is_seen = |tx: &B256| task.settlements.iter().any(|settled| settled.place.tx == *tx);
        let unseen = record.settlements().into_iter().filter(|tx| !is_seen(tx));
        let all = join_all(unseen.map(|tx| self.settlements(tx))).await;
        let all = all.into_iter().flatten().flatten();
        all.filter(|(id, _)| *id == task.id).map(|(_, settled)| settled).collect()
    }

    /// What became of some wins of auction `id`.
    pub(super) async fn fates(&self, id: u64, wins: &[RealWin]) -> Vec<StoredFate> {
        let fate = async |win: &RealWin| {
            let name = format!("{id}-{}", win.position);
            if let Some(stored) = self.store.load(FactKind::Fate, &name, |_| true).await {
                return stored;
            }
            let head = self.head.get();
            let fate = self.fetcher.run(self.services.fate(win.clone(), head)).await;
            if fate.kind != FateKind::Unknown {
                let deep = head.saturating_sub(REORG_MARGIN);
                let is_final = win.is_overdue(self.settings.network, deep);
                self.store.save(FactKind::Fate, name, &fate, is_final).await;
            }
            fate
        };
        join_all(wins.iter().map(fate)).await
    }

    async fn history(&self, task: &Task) -> History {
        let settings = &self.settings;
        let has_wrapper = task.settlements.iter().any(Settled::is_wrapped);
        if !(settings.records || settings.verify_api || has_wrapper || task.settlements.is_empty())
        {
            return History::default();
        }
        let record = self.record(task.id, &task.settlements).await;
        let Fetched::Found(found) = &record else {
            return History { record: Some(record), ..History::default() };
        };
        let started =
            async { self.block_time(found.start_block().filter(|_| settings.records)?).await };
        let (started, unseen) = join(started, self.unseen_winners(task, found)).await;
        History { record: Some(record), started, unseen }
    }

    async fn served_body(&self, id: u64) -> Result<Bytes, Skip> {
        match self.fetcher.run(self.services.body(id)).await {
            Fetched::Found(served) => Ok(served),
            Fetched::Absent => Err(Skip::S3NotFound),
            Fetched::Unavailable(_) => Err(Skip::S3FetchError),
        }
    }

    /// An auction's body. A replay takes it from its archive, and from nowhere else.
    async fn body(&self, id: u64, stamp: &Stamp) -> Result<HashedBody, Skip> {
        let read = |stored| AuctionBody::read(stored, id);
        let in_cache = self.store.layout.fact(Place::Cache, FactKind::Body, id);
        let mut uncached = None;
        let (body, canonical) = if let Some(given) = self.given.body.clone() {
            read(given)?
        } else if self.store.has(Place::Replay) {
            read(self.store.archived_body(id).await.ok_or(Skip::BodyNotArchived)?)?
        } else if let Some(cached) = self.store.read(in_cache, |stored| read(stored).ok()).await {
            cached
        } else {
            read(uncached.insert(self.served_body(id).await?).clone())?
        };
        let pieces: Vec<_> = canonical.pieces().collect();
        let digest = B256::from((self.sha256)(&pieces));
        if !self.store.manifest.allows(id, digest) {
            return Err(Skip::BodyDigestMismatch);
        }
        self.store.archive_body(id, &pieces, digest, stamp.blocks()).await;
        Ok(HashedBody { body, digest, uncached })
    }

    /// Whether waiting could add nothing to an auction's winners or its record.
    fn is_whole(&self, task: &Task, record: Option<&Fetched<Competition>>) -> bool {
        match record {
            Some(Fetched::Found(record)) => record.is_complete() || !task.is_open,
            Some(_) => !task.is_open && !self.settings.records,
            None => !task.is_open,
        }
    }

    /// An auction that is ready for the solvers, and the times of its blocks.
    pub(super) async fn auction(
        &self,
        task: &Task,
        stamp: &Stamp,
    ) -> Result<(Auction, Timing), NoRow> {
        let id = task.id;
        let last_seen = task.settlements.iter().map(|settled| settled.place.block).max();
        let time = async { self.block_time(last_seen?).await };
        let (body, (history, time)) =
            join(self.body(id, stamp), join(self.history(task), time)).await;
        if task.may_wait && !self.is_whole(task, history.record.as_ref()) {
            return Err(NoRow::TooEarly);
        }
        if let (Err(Skip::S3NotFound | Skip::BodyNotArchived), Some(Fetched::Found(record))) =
            (&body, &history.record)
            && record.is_like_fast_path(self.settings.network, time)
        {
            return Err(NoRow::Skipped(Skip::FastPath));
        }
        let HashedBody { body, digest, uncached } = body?;
        // A watch looks at its newest blocks again, and takes a late log up then.
        let is_missed =
            |place: &Sighting| stamp.cycle.is_none() && stamp.blocks().contains(place.block);
        let unscanned = task.settlements.iter().filter(|_| !task.is_scanned);
        let missed: BTreeSet<_> =
            history.unseen.iter().chain(unscanned).map(|it| it.place).filter(is_missed).collect();
        let gathered = Gathered {
            txs_missed_by_scan: missed.len() as u64,
            id,
            settlements: [task.settlements.clone(), history.unseen].concat(),
            body,
            body_sha256: hex::encode(digest),
            record: history.record,
            is_open: task.is_open,
        };
        let opened = Auction::open(&self.settings, stamp, gathered);
        // A body that no settlement bears out may be the wrong one, so it is not cached.
        if let Some(served) = uncached.filter(|_| !matches!(opened, Err(Left::Foreign(_)))) {
            self.store
                .write(self.store.layout.fact(Place::Cache, FactKind::Body, id), served)
                .await;
        }
        let mut auction = opened.map_err(NoRow::Left)?;
        let wins = auction.wins_without_fate();
        for (win, fate) in wins.iter().zip(self.fates(id, &wins).await) {
            auction.add_fate(win, fate.kind);
        }
        self.add_pools(&mut auction).await?;
        let block = auction.settlement_block();
        let settled = if Some(block) == last_seen { time } else { self.block_time(block).await };
        Ok((auction, Timing { started: history.started, settled, now: self.now(), sent_at: None }))
    }
}
