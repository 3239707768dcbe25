//! Reading the files that users give.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, ensure};

/// A file's bytes, unless there are over `limit_mib` mebibytes of them.
pub(crate) fn bytes(path: &Path, limit_mib: u64) -> anyhow::Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), limit_mib << 20);
    let read = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    let length = read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(length as u64 <= limit, "{} is over the limit of {limit_mib} MiB", path.display());
    Ok(bytes)
}

fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// A text file in UTF-8, or in the encoding that its byte-order mark names.
pub(crate) fn text(path: &Path, limit_mib: u64) -> anyhow::Result<String> {
    Ok(decode(&bytes(path, limit_mib)?))
}

/// A saved response for `core`, which takes UTF-8 or gzip.
pub(crate) fn saved_response(path: &Path) -> anyhow::Result<Vec<u8>> {
    let bytes = bytes(path, 64)?;
    Ok(if bytes.starts_with(&[0x1f, 0x8b]) { bytes } else { decode(&bytes).into_bytes() })
}

/// An auction id: decimal digits and nothing else.
pub(crate) fn auction_id(text: &str) -> Result<u64, &'static str> {
    let digits = Some(text.trim()).filter(|digits| !digits.starts_with('+'));
    digits
        .and_then(|digits| digits.parse().ok())
        .ok_or("an auction id is a whole number in plain digits, such as 16356479")
}
