//! The price of the dollar token, in this auction or retained from an earlier one.

use alloy_primitives::U256;
use serde::Serialize;

use super::settings::Config;
use crate::fetch::evidence::{Evidence, Outcome, Pending};
use crate::fetch::need::Orderbook;
use crate::wire::cap_body::{PricesOnly, Tokens};

/// How many earlier bodies are asked for at once.
const WINDOW: usize = 32;

/// The reference token's price in an earlier auction. The autopilot keeps it until it has a new one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Retained {
    pub(crate) auction_id: u64,
    pub(crate) price: U256,
    pub(crate) bound: U256,
}

/// An earlier body that may exist but could not be read.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Skipped {
    pub(crate) auction_id: u64,
    pub(crate) reason: String,
}

/// What is known of the dollar token through which caps are bounded.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub(crate) is_listed: bool,
    pub(crate) price: Option<U256>,
    pub(crate) bound: Option<U256>,
    pub(crate) retained: Option<Retained>,
    /// Earlier bodies found.
    pub(crate) scanned: usize,
    pub(crate) skipped: Vec<Skipped>,
}

impl Reference {
    pub(super) fn in_body(tokens: &Tokens, config: &Config) -> Self {
        let price = tokens.price(config.reference.token);
        Self {
            is_listed: tokens.0.contains_key(&config.reference.token),
            price,
            bound: price.map(|price| config.bound_at(price)),
            retained: None,
            scanned: 0,
            skipped: Vec::new(),
        }
    }

    /// Reads the bodies of `earlier` in turn, until one prices the reference token.
    pub(super) fn look_back(
        &mut self,
        evidence: &Evidence<'_>,
        book: Orderbook,
        config: &Config,
        mut earlier: impl Iterator<Item = u64>,
    ) -> Result<(), Pending> {
        let need = |auction_id| book.auction_json::<PricesOnly>(auction_id);
        while let Some(auction_id) = earlier.next() {
            let Ok(outcome) = evidence.ask(&need(auction_id)) else {
                earlier.take(WINDOW - 1).for_each(|next| evidence.prefetch(&need(next)));
                return Err(Pending);
            };
            let mut skip =
                |reason: &str| self.skipped.push(Skipped { auction_id, reason: reason.to_owned() });
            match outcome {
                Outcome::Unavailable(reason) => skip(reason),
                Outcome::Absent => {
                    if evidence.replies(&need(auction_id)).0.iter().any(|reply| reply.status == 403)
                    {
                        skip("HTTP 403");
                    }
                }
                Outcome::Found(body) => {
                    self.scanned += 1;
                    if let Some(price) = body.tokens.price(config.reference.token) {
                        self.retained =
                            Some(Retained { auction_id, price, bound: config.bound_at(price) });
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}
