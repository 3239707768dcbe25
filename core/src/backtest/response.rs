//! One solver response against one auction body, with nothing fetched.

use bytes::Bytes;
use serde::Serialize;

use super::facts::Listings;
use super::market::Market;
use super::official::Review;
use super::official::driver::{DESERIALIZE_ERROR, HTTP_ERROR};
use super::official::ledger::Precedent;
use super::official::report::{Official, Rejection};
use super::settings::{Limits, Settings};
use crate::fetch::{Unreadable, inflate, inflate_auction};
use crate::protocol::network::{Env, Network};
use crate::wire::solve_request::Body;

/// What the official driver would make of a response. It serializes with every amount as a string.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct ResponseCheck {
    format: u32,
    pub(crate) network: Network,
    pub(crate) auction_id: Option<u64>,
    #[serde(flatten)]
    pub(crate) official: Official,
}

/// An auction body that cannot be used. A bad response is a result, not an error.
#[derive(Debug, thiserror::Error)]
#[error("the auction body is {0}; give the JSON of a /solve request, plain or gzipped")]
pub struct BodyError(String);

/// Checks a response as the driver would, scores its solutions, and tests that their tokens add up.
///
/// Either may be gzipped. Every solution is judged, and the first 1,000 are described. Fee policies count only if the body states them.
pub fn check_response(
    network: Network,
    env: Env,
    limits: Limits,
    body: &[u8],
    response: &[u8],
) -> Result<ResponseCheck, BodyError> {
    let json = inflate_auction(Bytes::copy_from_slice(body));
    let json = json.map_err(|error| BodyError(error.to_string()))?;
    let (body, _) =
        Body::parse(without_mark(json)).map_err(|error| BodyError(error.to_string()))?;
    let settings = Settings { limits, ..Settings::new(network, env) };
    let market = Market::new(&settings, &body, None);
    let mut review = match saved_response(response) {
        Ok(json) => Review::read(&market, &json),
        Err(rejection) => Review::rejected(rejection),
    };
    review.price(&market, &Listings::new(), &Precedent::default());
    let official = review.finish_alone(&market);
    if body.is_damaged() {
        return Err(BodyError(
            "damaged: an order that the response trades is unreadable".to_owned(),
        ));
    }
    Ok(ResponseCheck { format: super::row::FORMAT, network, auction_id: body.id(), official })
}

/// The bytes that the solver sent, from a file that holds them.
fn saved_response(file: &[u8]) -> Result<Bytes, Rejection> {
    let json = inflate(Bytes::copy_from_slice(file)).map_err(|error| {
        let detail = format!("it is {error}");
        match error {
            Unreadable::Damaged(_) => Rejection::new(DESERIALIZE_ERROR, "unreadable", &detail),
            _ => Rejection::new(HTTP_ERROR, "response_too_large", &detail),
        }
    })?;
    if json.starts_with(&[0xff, 0xfe]) || json.starts_with(&[0xfe, 0xff]) {
        let detail = "the file is in UTF-16; save it as UTF-8";
        return Err(Rejection::new(DESERIALIZE_ERROR, "unreadable", detail));
    }
    Ok(without_mark(json))
}

/// The text without the byte-order mark that an editor may have added.
fn without_mark(text: Bytes) -> Bytes {
    text.strip_prefix("\u{feff}".as_bytes())
        .map_or_else(|| text.clone(), |rest| text.slice_ref(rest))
}
