//! One solver response against one auction body, with nothing fetched.

use bytes::Bytes;
use serde::Serialize;

use super::facts::Listings;
use super::market::Market;
use super::official::Review;
use super::official::ledger::Precedent;
use super::official::report::Official;
use super::settings::{Limits, Settings};
use crate::fetch::inflate_auction;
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
/// The body may be gzipped. Fee policies count only if the body states them.
pub fn check_response(
    network: Network,
    env: Env,
    limits: Limits,
    body: &[u8],
    response: &[u8],
) -> Result<ResponseCheck, BodyError> {
    let json = inflate_auction(Bytes::copy_from_slice(body));
    let json = json.map_err(|error| BodyError(error.to_string()))?;
    let (body, _) = Body::parse(json).map_err(|error| BodyError(error.to_string()))?;
    let settings = Settings { limits, ..Settings::new(network, env) };
    let market = Market::new(&settings, &body, None);
    // An editor may have added the mark; the solver did not send it.
    let response = response.strip_prefix("\u{feff}".as_bytes()).unwrap_or(response);
    let mut review = Review::read(&market, response);
    review.price(&market, &Listings::new(), &Precedent::default());
    let official = review.finish_alone(&market);
    if body.is_damaged() {
        return Err(BodyError(
            "damaged: an order that the response trades is unreadable".to_owned(),
        ));
    }
    Ok(ResponseCheck { format: super::row::FORMAT, network, auction_id: body.id(), official })
}
