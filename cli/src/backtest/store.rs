//! The cache and the archives, in cow-backtester's layout. An entry that cannot be read is a miss.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use alloy_primitives::{B256, hex};
use anyhow::ensure;
use bytes::Bytes;
use cowitness_core::Env;
use cowitness_core::backtest::engine::{Canonical, Competition, Settings};
use cowitness_core::scan::{Blocks, Sighting};
use flate2::Compression;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::args::FileArgs;
use super::files;

const MANIFEST: &str = "manifest.jsonl";
/// The folder of an archive that holds all but the bodies. The number is its format's version.
const FACTS: &str = "facts-1";
const ARCHIVED: Compression = Compression::new(3);

/// A kind of small fact, and its folder.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Settlement,
    BlockTime,
    Attribution,
    Listing,
    Record,
    /// A record to which transactions may still be added.
    DraftRecord,
    Scan,
}

#[derive(Serialize, Deserialize)]
struct ManifestLine {
    auction_id: u64,
    chain: String,
    sha256: String,
    from_block: Option<u64>,
    to_block: Option<u64>,
    fetched_at: Option<String>,
    /// cow-backtester does not say.
    env: Option<Env>,
}

pub(super) struct Store<'a> {
    args: &'a FileArgs,
    chain: &'static str,
    env: Env,
    cache: Option<PathBuf>,
    /// What the manifest of the archive being replayed allows for each auction.
    digests: BTreeMap<u64, Vec<B256>>,
    /// Hits, misses and writes.
    cache_counts: Cell<[u64; 3]>,
    /// The first error of each archive that could not be written.
    failures: RefCell<BTreeMap<&'a Path, String>>,
}

fn file_name(key: impl Display) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "_.-".contains(c) { c } else { '_' };
    key.to_string().chars().map(safe).take(120).chain(".json.gz".chars()).collect()
}

impl<'a> Store<'a> {
    pub(super) fn new(args: &'a FileArgs, settings: &Settings) -> anyhow::Result<Self> {
        let (chain, env) = (settings.chain(), settings.env);
        let mut digests = BTreeMap::<u64, Vec<B256>>::new();
        if let Some(root) = &args.bodies_dir {
            ensure!(
                root.is_dir(),
                "there is no archive at {}; --archive-bodies makes one",
                root.display()
            );
            let lines =
                File::open(root.join(MANIFEST)).map(|file| BufReader::new(file).split(b'\n'));
            let lines = lines.into_iter().flatten().map_while(Result::ok);
            for line in lines.filter_map(|line| serde_json::from_slice::<ManifestLine>(&line).ok())
            {
                if line.chain == chain && line.env.is_none_or(|own| own == env) {
                    digests.entry(line.auction_id).or_default().extend(line.sha256.parse::<B256>());
                }
            }
        }
        let is_cached = !args.no_cache && !args.cache_dir.is_empty();
        let cache = is_cached.then(|| Path::new(&args.cache_dir).join(chain));
        Ok(Self {
            args,
            chain,
            env,
            cache,
            digests,
            cache_counts: Cell::default(),
            failures: RefCell::default(),
        })
    }

    /// An archive's folder for this chain. The environments number their auctions independently.
    fn archive(&self, root: &Path) -> PathBuf {
        match self.env {
            Env::Prod => root.join(self.chain),
            env => root.join(self.chain).join(env.to_string()),
        }
    }

    fn folder(&self, kind: Kind) -> String {
        let (name, is_of_chain) = match kind {
            Kind::Settlement => ("settlement", true),
            Kind::BlockTime => ("blockts", true),
            Kind::Attribution => ("aid-by-tx", false),
            Kind::Listing => ("order", false),
            Kind::Record => ("competition", false),
            Kind::DraftRecord => ("competition-draft", false),
            Kind::Scan => ("scan", false),
        };
        if is_of_chain || self.env == Env::Prod {
            name.to_owned()
        } else {
            format!("{name}-{}", self.env)
        }
    }

    fn facts(&self, root: &Path, kind: Kind) -> PathBuf {
        root.join(self.chain).join(FACTS).join(self.folder(kind))
    }

    fn count(&self, which: usize) {
        let mut counts = self.cache_counts.get();
        counts.get_mut(which).into_iter().for_each(|count| *count += 1);
        self.cache_counts.set(counts);
    }

    fn cached<T>(
        &self,
        folder: &str,
        key: impl Display,
        read: impl Fn(&Path) -> Option<T>,
    ) -> Option<T> {
        let found = read(&self.cache.as_ref()?.join(folder).join(file_name(key)));
        self.count(usize::from(found.is_none()));
        found
    }

    fn cache(&self, folder: &str, key: impl Display, content: &[u8]) {
        let Some(path) = self.cache.as_ref().map(|root| root.join(folder).join(file_name(key)))
        else {
            return;
        };
        if files::write(&path, content, Compression::none()).is_ok() {
            self.count(2);
        }
    }

    fn note(&self, root: &'a Path, written: io::Result<()>) {
        if let Err(error) = written {
            self.failures.borrow_mut().entry(root).or_insert(error.to_string());
        }
    }

    fn archive_fact(&self, kind: Kind, key: impl Display, content: &[u8]) {
        if let Some(root) = &self.args.archive_bodies {
            self.note(
                root,
                files::write(&self.facts(root, kind).join(file_name(key)), content, ARCHIVED),
            );
        }
    }

    fn replayed<T>(
        &self,
        kind: Kind,
        key: impl Display,
        read: impl Fn(&Path) -> Option<T>,
    ) -> Option<T> {
        read(&self.facts(self.args.bodies_dir.as_ref()?, kind).join(file_name(key)))
    }

    /// A fact from the archive being replayed, or from the cache.
    pub(super) fn load<T: DeserializeOwned + Serialize>(
        &self,
        kind: Kind,
        key: impl Display,
    ) -> Option<T> {
        let replayed = self.replayed(kind, &key, files::read_json);
        let fact = replayed.or_else(|| self.cached(&self.folder(kind), &key, files::read_json))?;
        if self.args.archive_bodies.is_some() {
            self.save(kind, key, &fact, false);
        }
        Some(fact)
    }

    /// Archives a fact, and caches it if it can no longer change.
    pub(super) fn save(
        &self,
        kind: Kind,
        key: impl Display,
        fact: &impl Serialize,
        is_final: bool,
    ) {
        let Ok(json) = serde_json::to_vec(fact) else { return };
        self.archive_fact(kind, &key, &json);
        if is_final {
            self.cache(&self.folder(kind), key, &json);
        }
    }

    fn scan_files(&self) -> impl Iterator<Item = (Blocks, PathBuf)> {
        let folder = self
            .args
            .bodies_dir
            .as_ref()
            .and_then(|root| fs::read_dir(self.facts(root, Kind::Scan)).ok());
        folder.into_iter().flatten().flatten().filter_map(|entry| {
            let name = entry.file_name();
            let (first, last) = name.to_str()?.strip_suffix(".json.gz")?.split_once('-')?;
            Some((Blocks(first.parse().ok()?, last.parse().ok()?), entry.path()))
        })
    }

    /// The blocks that the archive being replayed has scanned.
    pub(super) fn scanned(&self) -> Vec<Blocks> {
        Blocks::joined(self.scan_files().map(|(blocks, _)| blocks))
    }

    /// What it found in those among `wanted`.
    pub(super) fn scans(&self, wanted: Blocks) -> Vec<(Blocks, Vec<Sighting>)> {
        let scan = |(blocks, path): (Blocks, PathBuf)| {
            let blocks = blocks.overlap(wanted)?;
            let mut found: Vec<Sighting> = files::read_json(&path)?;
            found.retain(|sighting| blocks.contains(sighting.block));
            Some((blocks, found))
        };
        self.scan_files().filter_map(scan).collect()
    }

    pub(super) fn record(&self, id: u64) -> Option<Competition> {
        let read = |path: &Path| Competition::read(files::read(path)?, id);
        let archived = self
            .args
            .archive_dir
            .as_ref()
            .and_then(|root| read(&self.archive(root).join(file_name(id))));
        archived
            .or_else(|| self.replayed(Kind::Record, id, read))
            .or_else(|| self.cached(&self.folder(Kind::Record), id, read))
            .or_else(|| self.replayed(Kind::DraftRecord, id, read))
    }

    /// Keeps a final record. `is_new` replaces a copy that was damaged or incomplete.
    pub(super) fn save_record(&self, id: u64, record: &Competition, is_new: bool) {
        if is_new {
            self.cache(&self.folder(Kind::Record), id, &record.served);
        }
        match &self.args.archive_dir {
            Some(root) => {
                let path = self.archive(root).join(file_name(id));
                if is_new || !files::is_intact(&path) {
                    self.note(root, files::write(&path, &record.served, ARCHIVED));
                }
            }
            None => self.archive_fact(Kind::Record, id, &record.served),
        }
    }

    pub(super) fn save_draft_record(&self, id: u64, record: &Competition) {
        self.archive_fact(Kind::DraftRecord, id, &record.served);
    }

    pub(super) fn is_replay(&self) -> bool {
        self.args.bodies_dir.is_some()
    }

    pub(super) fn archived_body(&self, id: u64) -> Option<Bytes> {
        let root = self.args.bodies_dir.as_ref()?;
        // cow-backtester puts staging bodies beside production's.
        [self.archive(root), root.join(self.chain)]
            .iter()
            .find_map(|it| files::read(&it.join(file_name(id))))
    }

    /// A body that the manifest does not list has nothing to disagree with.
    pub(super) fn manifest_allows(&self, id: u64, digest: [u8; 32]) -> bool {
        self.digests.get(&id).is_none_or(|listed| listed.contains(&digest.into()))
    }

    pub(super) fn cached_body<T>(&self, id: u64, read: impl Fn(Bytes) -> Option<T>) -> Option<T> {
        self.cached(&format!("s3-{}", self.env), id, |path| read(files::read(path)?))
    }

    pub(super) fn cache_body(&self, id: u64, served: &[u8]) {
        self.cache(&format!("s3-{}", self.env), id, served);
    }

    pub(super) fn archive_body(
        &self,
        id: u64,
        (canonical, digest): (&Canonical, [u8; 32]),
        window: Blocks,
        now: u64,
    ) {
        let Some(root) = &self.args.archive_bodies else { return };
        let time =
            i64::try_from(now).ok().and_then(|now| jiff::Timestamp::from_millisecond(now).ok());
        let line = ManifestLine {
            auction_id: id,
            chain: self.chain.to_owned(),
            sha256: hex::encode(digest),
            from_block: Some(window.0),
            to_block: Some(window.1),
            fetched_at: time.map(|time| format!("{time:.6}")),
            env: Some(self.env),
        };
        let write = || {
            let path = self.archive(root).join(file_name(id));
            if !files::is_intact(&path) {
                files::write(&path, &canonical.to_vec(), ARCHIVED)?;
            }
            let mut manifest =
                File::options().append(true).create(true).open(root.join(MANIFEST))?;
            manifest.write_all((serde_json::to_string(&line)? + "\n").as_bytes())
        };
        self.note(root, write());
    }

    /// Names may differ only in characters that a file name lacks, so the position is in it too.
    pub(super) fn archive_response(
        &self,
        id: u64,
        (position, solver): (usize, &str),
        response: &[u8],
    ) {
        if let Some(root) = &self.args.archive_responses {
            let path =
                self.archive(root).join(file_name(format!("{id}.{}.{solver}", position + 1)));
            self.note(root, files::write(&path, response, ARCHIVED));
        }
    }

    pub(super) fn cache_counts(&self) -> Option<[u64; 3]> {
        self.cache.as_ref().map(|_| self.cache_counts.get())
    }

    pub(super) fn notices(&self) -> Vec<String> {
        let notice = |(root, error): (&&Path, _)| {
            format!(
                "The archive {} could not be written ({error}), so it is incomplete.",
                root.display()
            )
        };
        self.failures.borrow().iter().map(notice).collect()
    }

    /// The archive from which this run can be repeated.
    pub(super) fn replay_source(&self) -> Option<&Path> {
        let written = self
            .args
            .archive_bodies
            .as_deref()
            .filter(|root| !self.failures.borrow().contains_key(root));
        self.args.bodies_dir.as_deref().or(written)
    }
}
