//! What the cache and the archives hold. An entry that cannot be read is a miss.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt::Display;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::archive::Manifest;
use super::layout::{FactKind, Layout, gzip, is_gzipped};
use super::{BacktestError, News, Storage};
use crate::backtest::Settings;
use crate::backtest::facts::Competition;
use crate::fetch::{inflate, inflate_auction};
use crate::runs::context::Context;
use crate::runs::{Key, Place};

/// The cache and the archives of one run.
pub(super) struct Store {
    pub(super) context: Context<News>,
    pub(super) storage: Storage,
    pub(super) layout: Layout,
    /// That of the archive being replayed.
    pub(super) manifest: Manifest,
    cache_hits: Cell<u64>,
    cache_misses: Cell<u64>,
    cache_writes: Cell<u64>,
    /// The first error of each archive that could not be written, by the archive's name.
    failures: RefCell<BTreeMap<String, String>>,
}

pub(super) fn read_json<T: DeserializeOwned>(stored: Bytes) -> Option<T> {
    serde_json::from_slice(&inflate(stored).ok()?).ok()
}

impl Store {
    pub(super) async fn open(
        context: &Context<News>,
        settings: &Settings,
        storage: Storage,
    ) -> Result<Self, BacktestError> {
        let layout = Layout { chain: settings.chain(), env: settings.env };
        let manifest = match storage.replay {
            Some(_) => Manifest::load(context, layout).await?,
            None => Manifest::default(),
        };
        Ok(Self {
            context: context.clone(),
            storage,
            layout,
            manifest,
            cache_hits: Cell::new(0),
            cache_misses: Cell::new(0),
            cache_writes: Cell::new(0),
            failures: RefCell::default(),
        })
    }

    fn archive_name(&self, place: Place) -> Option<&String> {
        match place {
            Place::Archive => self.storage.archive.as_ref(),
            Place::Replay => self.storage.replay.as_ref(),
            Place::Records => self.storage.records.as_ref(),
            Place::Responses => self.storage.responses.as_ref(),
            _ => None,
        }
    }

    pub(super) fn has(&self, place: Place) -> bool {
        self.archive_name(place).is_some() || (place == Place::Cache && self.storage.has_cache)
    }

    /// What `parse` makes of a file, if the host has its place.
    pub(super) async fn read<T>(&self, key: Key, parse: impl Fn(Bytes) -> Option<T>) -> Option<T> {
        let place = key.place;
        if !self.has(place) {
            return None;
        }
        let found = self.context.load(key).await.ok().flatten().and_then(parse);
        if place == Place::Cache {
            let count = if found.is_some() { &self.cache_hits } else { &self.cache_misses };
            count.update(|count| count + 1);
        }
        found
    }

    /// The first of these files that `parse` accepts.
    pub(super) async fn read_first<T>(
        &self,
        keys: impl IntoIterator<Item = Key>,
        parse: impl Fn(Bytes) -> Option<T>,
    ) -> Option<T> {
        for key in keys {
            if let Some(found) = self.read(key, &parse).await {
                return Some(found);
            }
        }
        None
    }

    /// Whether the file inflates to its end with the right checksum.
    pub(super) async fn is_intact(&self, key: Key) -> bool {
        let check = |stored: Bytes| {
            Some(
                is_gzipped(&stored) && inflate_auction(stored).is_ok_and(|plain| !plain.is_empty()),
            )
        };
        self.read(key, check).await == Some(true)
    }

    /// Writes a file, if the host has its place. What is gzipped already is stored as it is.
    pub(super) async fn write(&self, key: Key, content: Bytes) {
        let place = key.place;
        if !self.has(place) {
            return;
        }
        let file = if is_gzipped(&content) { Ok(content) } else { gzip(place, &[&content]) };
        let written = match file {
            Ok(file) => self.context.store(key, file).await,
            Err(error) => Err(error.to_string()),
        };
        match written {
            Ok(()) if place == Place::Cache => self.cache_writes.update(|count| count + 1),
            Ok(()) => {}
            Err(cause) => self.note_failure(place, cause),
        }
    }

    /// A failure of an archive goes into the report. One of the cache costs only a later fetch.
    pub(super) fn note_failure(&self, place: Place, cause: String) {
        if let Some(name) = self.archive_name(place) {
            self.failures.borrow_mut().entry(name.clone()).or_insert(cause);
        }
    }

    /// A fact from the archive being replayed, or else from the cache, if `is_sound` believes it.
    pub(super) async fn load<T: DeserializeOwned + Serialize>(
        &self,
        kind: FactKind,
        name: impl Display,
        is_sound: impl Fn(&T) -> bool,
    ) -> Option<T> {
        let keys = [Place::Replay, Place::Cache].map(|place| self.layout.fact(place, kind, &name));
        let fact = self.read_first(keys, |stored| read_json(stored).filter(&is_sound)).await?;
        self.save(kind, name, &fact, false).await;
        Some(fact)
    }

    /// Archives a fact, and caches it if it can no longer change.
    pub(super) async fn save(
        &self,
        kind: FactKind,
        name: impl Display,
        fact: &impl Serialize,
        is_final: bool,
    ) {
        let places = [Some(Place::Archive), is_final.then_some(Place::Cache)];
        for place in places.into_iter().flatten().filter(|place| self.has(*place)) {
            match serde_json::to_vec(fact) {
                Ok(json) => self.write(self.layout.fact(place, kind, &name), json.into()).await,
                Err(error) => self.note_failure(place, error.to_string()),
            }
        }
    }

    /// The stored record of an auction. A draft comes last.
    pub(super) async fn record(&self, id: u64) -> Option<Competition> {
        let keys = [
            self.layout.entry(Place::Records, id),
            self.layout.fact(Place::Replay, FactKind::Record, id),
            self.layout.fact(Place::Cache, FactKind::Record, id),
            self.layout.fact(Place::Replay, FactKind::DraftRecord, id),
        ];
        self.read_first(keys, |stored| Competition::read(stored, id)).await
    }

    /// Where a final record is archived: with the other records, or else with the other facts.
    fn archived_record(&self, id: u64) -> Key {
        if self.has(Place::Records) {
            self.layout.entry(Place::Records, id)
        } else {
            self.layout.fact(Place::Archive, FactKind::Record, id)
        }
    }

    /// Keeps a final record that the API has just served, in place of any earlier copy.
    pub(super) async fn save_record(&self, id: u64, record: &Competition) {
        for key in [self.layout.fact(Place::Cache, FactKind::Record, id), self.archived_record(id)]
        {
            self.write(key, record.served.clone()).await;
        }
    }

    /// Archives a final record that was found in a store.
    pub(super) async fn copy_record(&self, id: u64, record: &Competition) {
        let key = self.archived_record(id);
        if key.place == Place::Archive || !self.is_intact(key.clone()).await {
            self.write(key, record.served.clone()).await;
        }
    }

    pub(super) async fn save_draft_record(&self, id: u64, record: &Competition) {
        let key = self.layout.fact(Place::Archive, FactKind::DraftRecord, id);
        self.write(key, record.served.clone()).await;
    }

    /// The hits, misses and writes of the cache, if there is one.
    pub(super) fn cache_counts(&self) -> Option<[u64; 3]> {
        let counts = [&self.cache_hits, &self.cache_misses, &self.cache_writes];
        self.storage.has_cache.then(|| counts.map(Cell::get))
    }

    pub(super) fn notices(&self) -> Vec<String> {
        let notice = |(name, cause)| {
            format!("The archive {name} could not be written ({cause}), so it is incomplete.")
        };
        self.failures.borrow().iter().map(notice).collect()
    }

    /// The name of the archive from which this run can be repeated.
    pub(super) fn repeatable_from(&self) -> Option<&str> {
        let is_whole = |name: &&str| !self.failures.borrow().contains_key(*name);
        self.storage.replay.as_deref().or(self.storage.archive.as_deref().filter(is_whole))
    }
}
