//! Getting each fact from an archive, the cache or the network, in that order.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use alloy_primitives::{B256, hex};
use bytes::Bytes;
use cowitness_core::OrderUid;
use cowitness_core::backtest::engine::{
    Attribution, Auction, AuctionBody, Competition, Fetched, Gathered, Left, Listing, Listings,
    Mined, Services, Settings, Settled, Skip, Stamp,
};
use futures_util::future::join_all;

use super::files::sha256;
use super::plan::Task;
use super::store::{Kind, Store};
use crate::transport::Transport;

/// Blocks this close to the head may be reorganised, so nothing of them is cached.
const REORG_MARGIN: u64 = 32;
/// A winner that has not settled after this many seconds never will.
const RECORD_SETTLES_AFTER: u64 = 3600;
const LISTINGS_KEPT: usize = 4096;

/// Why an auction gets no row now.
pub(super) enum Unprepared {
    Skipped(Skip),
    Left(Left),
    /// A watch waits for more winners, or for the record.
    TooEarly,
}

impl From<Skip> for Unprepared {
    fn from(skip: Skip) -> Self {
        Self::Skipped(skip)
    }
}

pub(super) struct Gatherer<'a> {
    pub(super) settings: Arc<Settings>,
    pub(super) transport: Transport,
    pub(super) store: Store<'a>,
    pub(super) services: Services,
    /// The newest block known.
    pub(super) head: Cell<u64>,
    /// Long-lived orders come up in auction after auction.
    listings: RefCell<Listings>,
}

impl<'a> Gatherer<'a> {
    pub(super) fn new(settings: Settings, transport: Transport, store: Store<'a>) -> Self {
        let services = Services::new(&transport.sources, &settings);
        Self {
            settings: settings.into(),
            transport,
            store,
            services,
            head: Cell::new(0),
            listings: RefCell::default(),
        }
    }

    /// Seconds since 1970.
    pub(super) fn now(&self) -> u64 {
        self.transport.now() / 1000
    }

    fn is_deep(&self, block: u64) -> bool {
        block.saturating_add(REORG_MARGIN) <= self.head.get()
    }

    async fn mined(&self, tx: B256) -> Option<Mined> {
        if let Some(stored) = self.store.load(Kind::Settlement, tx).filter(Mined::is_sound) {
            return Some(stored);
        }
        let mined = self.transport.run(self.services.mined(tx)).await?;
        self.store.save(Kind::Settlement, tx, &mined, self.is_deep(mined.block()));
        Some(mined)
    }

    async fn attribution(&self, tx: B256) -> Option<Attribution> {
        if let Some(stored) = self.store.load(Kind::Attribution, tx) {
            return Some(stored);
        }
        let Fetched::Found(record) =
            self.transport.patient().run(self.services.competition_of(tx)).await
        else {
            return None;
        };
        let attribution = record.attribution(tx)?;
        self.store.save(Kind::Attribution, tx, &attribution, attribution.solver.is_some());
        if record.is_complete() {
            self.store.save_record(attribution.aid, &record, true);
        }
        Some(attribution)
    }

    /// A transaction's settlements, each with its auction.
    pub(super) async fn settlements(&self, tx: B256) -> Result<Vec<Settled>, Skip> {
        let mined = self.mined(tx).await.ok_or(Skip::RpcFetchFailed)?;
        let mut all = Settled::read(&self.settings, tx, &mined)?;
        if all.iter().any(|settled| settled.auction.is_none()) {
            let answer = self.attribution(tx).await;
            all.iter_mut().filter(|it| it.auction.is_none()).for_each(|it| it.attribute(answer));
            all.retain(|settled| settled.auction.is_some());
        }
        if all.is_empty() { Err(Skip::WrapperUnattributed) } else { Ok(all) }
    }

    async fn block_time(&self, block: u64) -> Option<u64> {
        if let Some(stored) = self.store.load(Kind::BlockTime, block) {
            return Some(stored);
        }
        let Fetched::Found(Some(time)) = self.transport.run(self.services.block_time(block)).await
        else {
            return None;
        };
        self.store.save(Kind::BlockTime, block, &time, self.is_deep(block));
        Some(time)
    }

    async fn is_final(&self, record: &Competition, seen: &[Settled]) -> bool {
        let listed = record.settlements();
        let Some(known) = seen.iter().find(|settled| listed.contains(&settled.place.tx)) else {
            return !listed.is_empty() && record.is_complete();
        };
        let is_old = |time: u64| time.saturating_add(RECORD_SETTLES_AFTER) < self.now();
        record.is_complete() || self.block_time(known.place.block).await.is_some_and(is_old)
    }

    /// A stored record that may still grow serves only if the API has nothing better.
    pub(super) async fn record(&self, id: u64, seen: &[Settled]) -> Fetched<Competition> {
        let stored = self.store.record(id);
        if let Some(record) = &stored
            && self.is_final(record, seen).await
        {
            self.store.save_record(id, record, false);
            return Fetched::Found(record.clone());
        }
        let fetched = self.transport.patient().run(self.services.competition(id)).await;
        match &fetched {
            Fetched::Found(record) if self.is_final(record, seen).await => {
                self.store.save_record(id, record, true)
            }
            Fetched::Found(record) => self.store.save_draft_record(id, record),
            _ => return stored.map_or(fetched, Fetched::Found),
        }
        fetched
    }

    /// The winners that the record knows and the scan did not see.
    async fn unseen_winners(&self, task: &Task, record: &Competition) -> Vec<Settled> {
        let is_seen = |tx: &B256| task.settlements.iter().any(|settled| settled.place.tx == *tx);
        let unseen = record.settlements().into_iter().filter(|tx| !is_seen(tx));
        let all =
            join_all(unseen.map(|tx| self.settlements(tx))).await.into_iter().flatten().flatten();
        all.filter(|settled| settled.auction == Some(task.id)).collect()
    }

    async fn served_body(&self, id: u64) -> Result<Bytes, Skip> {
        match self.transport.run(self.services.body(id)).await {
            Fetched::Found(served) => Ok(served),
            Fetched::Absent => Err(Skip::S3NotFound),
            Fetched::Unavailable(_) => Err(Skip::S3FetchError),
        }
    }

    /// The body, its digest, and its bytes as served if the cache lacks them.
    async fn body(
        &self,
        id: u64,
        stamp: &Stamp,
    ) -> Result<(AuctionBody, [u8; 32], Option<Bytes>), Skip> {
        let read = |stored| AuctionBody::read(stored, id);
        let ((body, canonical), served) = if self.store.is_replay() {
            (read(self.store.archived_body(id).ok_or(Skip::BodyNotArchived)?)?, None)
        } else if let Some(cached) = self.store.cached_body(id, |stored| read(stored).ok()) {
            (cached, None)
        } else {
            let served = self.served_body(id).await?;
            (read(served.clone())?, Some(served))
        };
        let digest = sha256(&canonical);
        if !self.store.manifest_allows(id, digest) {
            return Err(Skip::BodyDigestMismatch);
        }
        self.store.archive_body(id, (&canonical, digest), stamp.blocks(), self.transport.now());
        Ok((body, digest, served))
    }

    /// The record, the time of its start block, and any winners that only it names.
    async fn history(
        &self,
        task: &Task,
    ) -> (Option<Fetched<Competition>>, Option<u64>, Vec<Settled>) {
        let settings = &self.settings;
        if !(settings.records
            || settings.verify_api
            || task.settlements.iter().any(Settled::is_wrapped))
        {
            return (None, None, Vec::new());
        }
        let record = self.record(task.id, &task.settlements).await;
        let Fetched::Found(found) = &record else { return (Some(record), None, Vec::new()) };
        let started =
            async { self.block_time(found.start_block().filter(|_| settings.records)?).await };
        let (started, unseen) = tokio::join!(started, self.unseen_winners(task, found));
        (Some(record), started, unseen)
    }

    pub(super) async fn auction(&self, task: &Task, stamp: &Stamp) -> Result<Auction, Unprepared> {
        let (id, last_seen) =
            (task.id, task.settlements.iter().map(|it| it.place.block).max().unwrap_or_default());
        let (body, (record, started, unseen), settled) =
            tokio::join!(self.body(id, stamp), self.history(task), self.block_time(last_seen));
        let is_whole = match &record {
            Some(Fetched::Found(record)) => record.is_complete() || !task.is_open,
            Some(_) => !task.is_open && !self.settings.records,
            None => !task.is_open,
        };
        if task.may_wait && !is_whole {
            return Err(Unprepared::TooEarly);
        }
        let (body, digest, served) = body?;
        let settlements = [task.settlements.clone(), unseen].concat();
        let gathered = Gathered {
            id,
            settlements,
            body,
            body_sha256: hex::encode(digest),
            record,
            is_open: task.is_open,
        };
        let opened = Auction::open(&self.settings, stamp, gathered);
        // A body that no settlement bears out may be the wrong one.
        if let Some(served) = served.filter(|_| !matches!(opened, Err(Left::Foreign(_)))) {
            self.store.cache_body(id, &served);
        }
        let mut auction = opened.map_err(Unprepared::Left)?;
        let block = auction.settlement_block();
        let settled = if block == last_seen { settled } else { self.block_time(block).await };
        auction.set_times(settled, started, self.now());
        Ok(auction)
    }

    /// At most one request, and only for orders that have not come up before.
    pub(super) async fn listings(&self, uids: BTreeSet<OrderUid>) -> Listings {
        let stored = |uid| {
            self.listings.borrow().get(&uid).cloned().or_else(|| {
                self.store.load(Kind::Listing, uid).filter(|it: &Listing| it.is_of(uid))
            })
        };
        let mut found: Listings =
            uids.iter().filter_map(|uid| Some((*uid, stored(*uid)?))).collect();
        let lacking: Vec<_> = uids.into_iter().filter(|uid| !found.contains_key(uid)).collect();
        if !lacking.is_empty() {
            let fetched = self.transport.patient().run(self.services.listings(lacking)).await;
            for (uid, listing) in &fetched {
                self.store.save(Kind::Listing, uid, listing, Listing::is_known(listing));
            }
            found.extend(fetched);
        }
        let mut kept = self.listings.borrow_mut();
        if kept.len() > LISTINGS_KEPT {
            kept.clear();
        }
        kept.extend(found.clone());
        found
    }
}
