//! The names and the encoding of stored files. They are cow-backtester's, so the two share folders.

use std::fmt::Display;
use std::io::{self, Write};

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::Env;
use crate::runs::{Key, Place};

pub(super) const EXTENSION: &str = ".json.gz";
/// The file of an archive that lists each body's digest.
pub(super) const MANIFEST: &str = "manifest.jsonl";
/// The folder of an archive that holds all but the bodies. The number is its format's version.
const FACTS: &str = "facts-1";
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// A kind of stored fact. Each has a folder.
#[derive(Clone, Copy)]
pub(super) enum FactKind {
    Settlement,
    BlockTime,
    Attribution,
    Listing,
    /// An order's trades, as the API listed them for one auction.
    Trades,
    /// What became of a win that had to be looked for on the chain.
    Fate,
    /// The pools that were added to a body, by block and by a digest of their pairs.
    Pools,
    Record,
    /// A record to which transactions may still be added.
    DraftRecord,
    /// The transactions that a scan found in a range of blocks.
    Scan,
    /// An auction's body as it was served.
    Body,
}

/// The paths of one chain and environment. The environments number their auctions independently.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) chain: &'static str,
    pub(super) env: Env,
}

impl Layout {
    /// The folder of a kind of fact, in the cache or in an archive.
    pub(super) fn folder(self, place: Place, kind: FactKind) -> String {
        let Self { chain, env } = self;
        let of_env =
            |name: &str| if env == Env::Prod { name.to_owned() } else { format!("{name}-{env}") };
        let name = match kind {
            FactKind::Settlement => "settlement".to_owned(),
            FactKind::BlockTime => "blockts".to_owned(),
            FactKind::Attribution => of_env("aid-by-tx"),
            FactKind::Listing => of_env("order"),
            FactKind::Trades => of_env("trades"),
            FactKind::Fate => of_env("fate"),
            FactKind::Pools => "pools".to_owned(),
            FactKind::Record => of_env("competition"),
            FactKind::DraftRecord => of_env("competition-draft"),
            FactKind::Scan => of_env("scan"),
            FactKind::Body => format!("s3-{env}"),
        };
        if place == Place::Cache {
            format!("{chain}/{name}")
        } else {
            format!("{chain}/{FACTS}/{name}")
        }
    }

    pub(super) fn fact(self, place: Place, kind: FactKind, name: impl Display) -> Key {
        place.key(format!("{}/{}", self.folder(place, kind), file_name(name)))
    }

    /// One of the things that an archive is for: a body, a record or a response.
    pub(super) fn entry(self, place: Place, name: impl Display) -> Key {
        let Self { chain, env } = self;
        let file = file_name(name);
        place.key(if env == Env::Prod {
            format!("{chain}/{file}")
        } else {
            format!("{chain}/{env}/{file}")
        })
    }
}

fn file_name(name: impl Display) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "_.-".contains(c) { c } else { '_' };
    name.to_string().chars().map(safe).take(120).chain(EXTENSION.chars()).collect()
}

pub(super) fn is_gzipped(bytes: &[u8]) -> bool {
    bytes.starts_with(&GZIP_MAGIC)
}

/// The file that holds these pieces in a row. The cache favours speed, and an archive size.
pub(super) fn gzip(place: Place, pieces: &[&[u8]]) -> io::Result<Bytes> {
    let level = if place == Place::Cache { Compression::none() } else { Compression::new(3) };
    // Room for the whole file at once, so that a body is not copied again as the file grows.
    let length: usize = pieces.iter().map(|piece| piece.len()).sum();
    let mut encoder = GzEncoder::new(Vec::with_capacity(length + length / 1000 + 64), level);
    pieces.iter().try_for_each(|piece| encoder.write_all(piece))?;
    encoder.finish().map(Bytes::from)
}
