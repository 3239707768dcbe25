//! What only archives hold: canonical bodies with their manifest, scans, and solvers' responses.

use std::collections::BTreeMap;

use alloy_primitives::{B256, hex};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::layout::{EXTENSION, FactKind, Layout, MANIFEST, gzip};
use super::store::{Store, read_json};
use super::{BacktestError, News};
use crate::Env;
use crate::runs::Place;
use crate::runs::context::Context;
use crate::scan::{Blocks, Scanned, Sighting};

#[derive(Serialize, Deserialize)]
struct ManifestLine {
    auction_id: u64,
    chain: String,
    sha256: String,
    from_block: Option<u64>,
    to_block: Option<u64>,
    fetched_at: Option<String>,
    /// `None` in a line of cow-backtester.
    env: Option<Env>,
}

/// The digests that an archive lists for each auction's body.
#[derive(Default)]
pub(super) struct Manifest(BTreeMap<u64, Vec<B256>>);

impl Manifest {
    pub(super) async fn load(
        context: &Context<News>,
        layout: Layout,
    ) -> Result<Self, BacktestError> {
        let file =
            context.load(Place::Replay.key(MANIFEST)).await.map_err(BacktestError::Manifest)?;
        let lines = file.iter().flat_map(|file| file.split(|byte| *byte == b'\n'));
        let mut digests = BTreeMap::<u64, Vec<B256>>::new();
        for line in lines.filter_map(|line| serde_json::from_slice::<ManifestLine>(line).ok()) {
            if line.chain == layout.chain && line.env.is_none_or(|env| env == layout.env) {
                digests.entry(line.auction_id).or_default().extend(line.sha256.parse::<B256>());
            }
        }
        Ok(Self(digests))
    }

    /// Whether a body agrees with the manifest. One that is not listed has nothing to disagree with.
    pub(super) fn allows(&self, id: u64, digest: B256) -> bool {
        self.0.get(&id).is_none_or(|listed| listed.contains(&digest))
    }
}

fn scan_name(blocks: Blocks) -> String {
    format!("{}-{}", blocks.0, blocks.1)
}

impl Store {
    /// The ranges of blocks whose scans the archive being replayed holds.
    pub(super) async fn archived_scans(&self) -> Vec<Blocks> {
        if !self.has(Place::Replay) {
            return Vec::new();
        }
        let folder = Place::Replay.key(self.layout.folder(Place::Replay, FactKind::Scan));
        let names = self.context.list(folder).await.into_iter().flatten();
        let range = |name: String| {
            let (first, last) = name.strip_suffix(EXTENSION)?.split_once('-')?;
            Some(Blocks(first.parse().ok()?, last.parse().ok()?))
        };
        names.filter_map(range).collect()
    }

    /// The parts of `wanted` that those scans cover, and what they found there.
    pub(super) async fn archived_sightings(&self, wanted: Blocks) -> (Vec<Blocks>, Vec<Sighting>) {
        let mut covered = Vec::new();
        let mut found = Vec::new();
        for range in self.archived_scans().await {
            let key = self.layout.fact(Place::Replay, FactKind::Scan, scan_name(range));
            if let Some(part) = range.overlap(wanted)
                && let Some(all) = self.read(key, read_json::<Vec<Sighting>>).await
            {
                covered.push(part);
                found.extend(all.into_iter().filter(|place| part.contains(place.block)));
            }
        }
        (covered, found)
    }

    /// Archives what a scan found in `blocks`, in one file for each stretch between its gaps.
    pub(super) async fn archive_scan(&self, blocks: Blocks, scanned: &Scanned) {
        for part in blocks.without(scanned.gaps.iter().copied()) {
            let found = scanned.found.iter().filter(|place| part.contains(place.block));
            self.save(FactKind::Scan, scan_name(part), &found.collect::<Vec<_>>(), false).await;
        }
    }

    /// A body's file in the archive being replayed.
    pub(super) async fn archived_body(&self, id: u64) -> Option<Bytes> {
        // cow-backtester puts staging bodies beside production's.
        let layouts = [self.layout, Layout { env: Env::Prod, ..self.layout }];
        self.read_first(layouts.map(|layout| layout.entry(Place::Replay, id)), Some).await
    }

    /// Archives a canonical body unless an intact one is there, and lists its digest.
    pub(super) async fn archive_body(&self, id: u64, pieces: &[&[u8]], digest: B256, run: Blocks) {
        if !self.has(Place::Archive) {
            return;
        }
        let now = i64::try_from(self.context.now()).ok();
        let now = now.and_then(|now| jiff::Timestamp::from_millisecond(now).ok());
        let line = ManifestLine {
            auction_id: id,
            chain: self.layout.chain.to_owned(),
            sha256: hex::encode(digest),
            from_block: Some(run.0),
            to_block: Some(run.1),
            fetched_at: now.map(|time| format!("{time:.6}")),
            env: Some(self.layout.env),
        };
        let write = async {
            let key = self.layout.entry(Place::Archive, id);
            if !self.is_intact(key.clone()).await {
                let file = gzip(Place::Archive, pieces).map_err(|error| error.to_string())?;
                self.context.store(key, file).await?;
            }
            let line = serde_json::to_string(&line).map_err(|error| error.to_string())?;
            self.context.append(Place::Archive.key(MANIFEST), line).await
        };
        if let Err(cause) = write.await {
            self.note_failure(Place::Archive, cause);
        }
    }

    /// The file's name has the solver's position too, since two solvers' names may differ only in
    /// characters that a file name cannot have.
    pub(super) async fn archive_response(
        &self,
        id: u64,
        position: usize,
        solver: &str,
        json: Bytes,
    ) {
        let name = format!("{id}.{}.{solver}", position + 1);
        self.write(self.layout.entry(Place::Responses, name), json).await;
    }
}
