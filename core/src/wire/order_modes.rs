//! The ways of trading that an order's app data may ask for in place of the next auction.

use serde::Deserialize;

use crate::protocol::fee_schedule::Modes;

#[derive(Deserialize)]
struct Document {
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    enable_fast_path: bool,
    enable_wait_for_cow: bool,
}

impl Modes {
    /// A document that does not parse asks for none.
    pub(crate) fn of(document: &str) -> Self {
        serde_json::from_str(document).map_or(Self::NONE, |Document { metadata }| Self {
            fast_path: metadata.enable_fast_path,
            wait_for_cow: metadata.enable_wait_for_cow,
        })
    }
}
