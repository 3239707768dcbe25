//! A response that the user saved, read in place of fetching it.

use bytes::Bytes;
use serde::de::DeserializeOwned;

use super::Millis;
use super::evidence::LazyCitation;
use super::gzip::inflate;
use crate::text::{excerpt, utc};

/// Parses a JSON object, plain or gzipped. The error says what is wrong with it.
pub(crate) fn read<T: DeserializeOwned>(
    saved: Bytes,
    kind: &str,
    now: Millis,
) -> Result<(T, LazyCitation), String> {
    let body = inflate(saved).map_err(|error| format!("it is {error}"))?;
    let text = str::from_utf8(&body).map_err(|_| "it is neither UTF-8 nor gzip")?;
    let text = text.trim_start_matches('\u{feff}');
    if !text.trim_start().starts_with('{') {
        return Err("it is not a JSON object".to_owned());
    }
    let fact = serde_json::from_str(text).map_err(|error| excerpt(&error.to_string(), 200))?;
    let kind = kind.to_owned();
    let reference = "file".to_owned();
    Ok((fact, LazyCitation { kind, reference, body, fetched_at: utc(now / 1000) }))
}
