//! Undoing gzip, within the limits on a response's size.

use std::io::Read;

use bytes::Bytes;

use super::bounds::{self, TooManyItems};
use super::classify::{Failure, Remedy};

/// The most that a response may hold, before and after inflating.
pub(crate) const MAX_RESPONSE_BYTES: usize = 64 << 20;

/// Why a body is not parsed. The message completes "it is …".
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("over the limit of {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error(transparent)]
    TooManyItems(#[from] TooManyItems),
    #[error("damaged gzip data ({0})")]
    Damaged(std::io::Error),
}

impl From<Unreadable> for Failure {
    fn from(error: Unreadable) -> Self {
        let is_damaged = matches!(error, Unreadable::Damaged(_));
        let remedy = if is_damaged { Remedy::Retry } else { Remedy::AskAnother };
        Self {
            remedy,
            cause: format!("the answer is {error}"),
            is_rate_limit: false,
            is_unknown_method: false,
        }
    }
}

/// The body without gzip, which a browser has already undone and other hosts have not. It is within
/// the limits on bytes and on items, and so safe to parse.
pub(crate) fn inflate(body: Bytes) -> Result<Bytes, Unreadable> {
    let plain = gunzip(body, MAX_RESPONSE_BYTES)?;
    bounds::check(&plain)?;
    Ok(plain)
}

/// [`inflate`] for an auction that is only indexed, to be sent to a solver.
pub(crate) fn inflate_auction(body: Bytes) -> Result<Bytes, Unreadable> {
    let plain = gunzip(body, MAX_RESPONSE_BYTES)?;
    bounds::check_total(&plain)?;
    Ok(plain)
}

/// The body without gzip, if it then has at most `limit` bytes.
pub(crate) fn gunzip(body: Bytes, limit: usize) -> Result<Bytes, Unreadable> {
    if !body.starts_with(&[0x1f, 0x8b]) {
        return (body.len() <= limit).then_some(body).ok_or(Unreadable::TooLarge(limit));
    }
    // The trailer states the size, which is believed only as far as JSON usually shrinks.
    let stated = body.last_chunk().map_or(0, |size| u32::from_le_bytes(*size) as usize);
    let likely = stated.min(body.len().saturating_mul(16)).min(limit);
    #[cfg(not(target_arch = "wasm32"))]
    if let Some(plain) = in_one_piece(&body, likely) {
        return Ok(plain.into());
    }
    let mut plain = Vec::with_capacity(likely + 1);
    match flate2::bufread::MultiGzDecoder::new(&*body)
        .take(limit as u64 + 1)
        .read_to_end(&mut plain)
    {
        Ok(length) if length > limit => Err(Unreadable::TooLarge(limit)),
        Ok(_) => Ok(plain.into()),
        Err(error) => Err(Unreadable::Damaged(error)),
    }
}

/// Inflates with libdeflate, which takes 40 % less time, if the data is one member of `size` bytes.
///
/// libdeflate ignores whatever follows the first member. A member ends in its size, so if the size
/// occurs only at the very end, nothing follows.
#[cfg(not(target_arch = "wasm32"))]
fn in_one_piece(gzip: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut plain = vec![0; size];
    let length = libdeflater::Decompressor::new().gzip_decompress(gzip, &mut plain).ok()?;
    let first = memchr::memmem::find(gzip, &u32::try_from(length).ok()?.to_le_bytes())?;
    (first + 4 == gzip.len() && length == size).then_some(plain)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn gzip(plain: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(plain).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn every_member_counts_and_nothing_may_follow() {
        let one = gzip(b"[1,2]");
        assert_eq!(in_one_piece(&one, 5).unwrap(), b"[1,2]");
        assert_eq!(inflate(one.repeat(2).into()).unwrap(), "[1,2][1,2]");
        assert!(inflate([&one[..], b"junk\x05\0\0\0"].concat().into()).is_err());
        assert!(inflate(one[..one.len() - 1].to_vec().into()).is_err());
    }

    #[test]
    fn what_shrinks_unusually_well_is_still_whole() {
        let plain = vec![b' '; 1 << 20];
        assert_eq!(inflate(gzip(&plain).into()).unwrap(), plain);
    }
}
