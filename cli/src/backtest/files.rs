//! Gzipped JSON files that are there whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use aws_lc_rs::digest;
use bytes::Bytes;
use cowitness_core::backtest::engine::Canonical;
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::de::DeserializeOwned;

use crate::store::replace;

/// As for a response, before and after inflating.
const MAX_BYTES: u64 = 64 << 20;

fn read_limited(source: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let mut bytes =
        Vec::with_capacity(usize::try_from(expected.min(MAX_BYTES)).unwrap_or_default() + 1);
    let length = source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if length as u64 > MAX_BYTES { Err(ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

/// A file's bytes as they are stored.
pub(super) fn read(path: &Path) -> Option<Bytes> {
    let file = File::open(path).ok()?;
    read_limited(&file, file.metadata().ok()?.len()).ok().map(Bytes::from)
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&read_limited(MultiGzDecoder::new(&*read(path)?), 0).ok()?).ok()
}

/// Whether the file inflates to its end with the right checksum.
pub(super) fn is_intact(path: &Path) -> bool {
    let inflate = |file| io::copy(&mut MultiGzDecoder::new(file).take(MAX_BYTES), &mut io::sink());
    File::open(path).and_then(inflate).is_ok_and(|length| length > 0)
}

/// What is gzipped already is not compressed again.
pub(super) fn write(path: &Path, content: &[u8], level: Compression) -> io::Result<()> {
    let fill = |file: &mut dyn Write| match content.starts_with(&[0x1f, 0x8b]) {
        true => file.write_all(content),
        false => {
            let mut gzip = GzEncoder::new(file, level);
            gzip.write_all(content).and_then(|()| gzip.try_finish())
        }
    };
    let write = || replace(path, fill);
    match write() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| write())
        }
        written => written,
    }
}

pub(super) fn sha256(body: &Canonical) -> [u8; 32] {
    let mut hasher = digest::Context::new(&digest::SHA256);
    body.pieces().for_each(|piece| hasher.update(piece));
    hasher.finish().as_ref().try_into().unwrap_or_default()
}
