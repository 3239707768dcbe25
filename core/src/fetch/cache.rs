//! Final evidence as files, so that a later run need not fetch it again.
//!
//! A file is named by the hash of its request, URL included, so one endpoint's answer never stands
//! for another's. It holds one line of JSON and then the response's body.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::evidence::sha256;
use super::kept::{KeptAnswer, RequestKey};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    cache_version: u32,
    /// The hash that names the file, against one that was copied over another.
    request: String,
    status: u16,
    fetched_at: String,
    /// The body's.
    sha256: String,
}

/// The place of one request's answer in a cache.
#[derive(Clone)]
pub(crate) struct CacheFile(String);

impl CacheFile {
    pub(super) fn of((url, body): &RequestKey) -> Self {
        Self(sha256(format!("{url}\n{}", body.as_deref().unwrap_or("")).as_bytes()))
    }

    /// Its path. Files are spread over 256 folders, since there may be a million.
    pub(crate) fn path(&self) -> String {
        format!("{}/{}", self.0.get(..2).unwrap_or(""), self.0)
    }

    pub(super) fn write(&self, answer: &KeptAnswer) -> Option<Vec<u8>> {
        let header = Header {
            cache_version: FORMAT_VERSION,
            request: self.0.clone(),
            status: answer.status,
            fetched_at: answer.fetched_at.clone(),
            sha256: sha256(&answer.body),
        };
        Some([&serde_json::to_vec(&header).ok()?[..], b"\n", &answer.body].concat())
    }

    /// `None` for a file that is damaged or of another version. Its request is then made again.
    pub(super) fn read(&self, file: &Bytes) -> Option<KeptAnswer> {
        let end = memchr::memchr(b'\n', file)?;
        let header: Header = serde_json::from_slice(file.get(..end)?).ok()?;
        let body = file.slice(end + 1..);
        let is_sound = header.cache_version == FORMAT_VERSION
            && header.request == self.0
            && header.sha256 == sha256(&body);
        is_sound.then_some(KeptAnswer {
            status: header.status,
            body,
            fetched_at: header.fetched_at,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_cut_edited_or_of_another_request_is_not_read() {
        let place = |url: &str| CacheFile::of(&(url.to_owned(), None));
        let answer = KeptAnswer { status: 200, body: "[1,\n2]".into(), fetched_at: "then".into() };
        let file = Bytes::from(place("a").write(&answer).unwrap());
        assert_eq!(place("a").read(&file).unwrap().body, answer.body);
        assert!(place("b").read(&file).is_none());
        assert!((0..file.len()).all(|length| place("a").read(&file.slice(..length)).is_none()));
        let edited = String::from_utf8_lossy(&file).replace("[1,", "[3,");
        assert!(place("a").read(&edited.into()).is_none());
    }
}
