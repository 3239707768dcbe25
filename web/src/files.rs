//! Reading a file that the user chose or dropped, and telling what it is.

use cowitness_core::certify::MAX_BUNDLE_BYTES;
use cowitness_host::Failure;
use cowitness_views::route::Question;
use js_sys::{Promise, Uint8Array};
use serde::Deserialize;
use serde::de::IgnoredAny;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File, FileReader};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Bundle,
    /// What solvers were asked to solve.
    Body,
    /// The API's record of a competition.
    Record,
    /// A solver's answer to a body.
    Response,
    /// A backtest's JSON Lines.
    Run,
    Unknown,
}

pub(crate) struct Upload {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// UTF-8, or gzip.
    pub(crate) bytes: Vec<u8>,
}

impl Upload {
    pub(crate) async fn read(file: &File) -> Result<Self, Failure> {
        let name = file.name();
        let refused = |cause: &str| Failure::new("bad_file", format!("the file {name} {cause}"));
        if file.size() > MAX_BUNDLE_BYTES as f64 {
            return Err(refused(&format!("is over the limit of {} MiB", MAX_BUNDLE_BYTES >> 20)));
        }
        let bytes = content(file).await.map_err(|_| refused("cannot be read; choose it again"))?;
        Ok(Self { kind: kind(&bytes), name, bytes })
    }

    /// The one question about an auction that this file can answer.
    pub(crate) fn question(&self) -> Question {
        if self.kind == Kind::Record { Question::Competition } else { Question::Caps }
    }
}

const GZIP: [u8; 2] = [0x1f, 0x8b];

async fn content(file: &File) -> Result<Vec<u8>, JsValue> {
    if bytes(&file.slice_with_i32_and_i32(0, 2)?).await? == GZIP {
        return bytes(file).await;
    }
    // Unlike `Blob.text()`, this honours a byte-order mark.
    let reader = FileReader::new()?;
    let ended = Promise::new(&mut |resolve, _| reader.set_onloadend(Some(&resolve)));
    reader.read_as_text(file)?;
    JsFuture::from(ended).await?;
    Ok(reader.result()?.as_string().ok_or(JsValue::NULL)?.into_bytes())
}

async fn bytes(blob: &Blob) -> Result<Vec<u8>, JsValue> {
    Ok(Uint8Array::new(&JsFuture::from(blob.array_buffer()).await?).to_vec())
}

/// Only chooses the reader, which then judges the file.
fn kind(bytes: &[u8]) -> Kind {
    #[derive(Default, Deserialize)]
    struct Keys {
        bundle_version: Option<IgnoredAny>,
        schema_version: Option<IgnoredAny>,
        orders: Option<IgnoredAny>,
        solutions: Option<IgnoredAny>,
        #[serde(rename = "auctionId")]
        auction_id: Option<IgnoredAny>,
        _meta: Option<IgnoredAny>,
        winner_txs: Option<IgnoredAny>,
    }
    let text = str::from_utf8(bytes).unwrap_or_default();
    let read = |text: &str| serde_json::from_str::<Keys>(text).ok();
    let keys = read(text).or_else(|| text.lines().take(20).find_map(read)).unwrap_or_default();
    if keys._meta.or(keys.winner_txs).is_some() {
        Kind::Run
    } else if keys.bundle_version.or(keys.schema_version).is_some() {
        Kind::Bundle
    } else if keys.orders.is_some() || bytes.starts_with(&GZIP) {
        Kind::Body
    } else if keys.auction_id.is_some() {
        Kind::Record
    } else if keys.solutions.is_some() {
        Kind::Response
    } else {
        Kind::Unknown
    }
}
