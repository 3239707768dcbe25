//! The cache of final rows: one file for each run of 128 auction ids.
//!
//! A file is the SHA-256 of the rest on a line, and then JSON. One that is damaged counts as missing.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::accountant::Accountant;
use crate::fetch::evidence::sha256;
use crate::payout::auction::Depth;
use crate::payout::rows::AuctionRow;
use crate::runs::machine::{Key, Place};

/// As many ids as the API's bulk route takes orders. A kill loses at most one page.
pub(in crate::runs) const PAGE_IDS: u64 = 128;

/// Each id whose fate is final. `None` stands for an id without a record.
pub(super) type Page = BTreeMap<u64, Option<AuctionRow>>;

impl<E: 'static> Accountant<'_, E> {
    /// The number in the folder's name changes with the form of a row or the rules behind it.
    fn key(&self, name: &str) -> Key {
        let book = self.view.book;
        let folder = match self.view.depth {
            Depth::Field => "payout-1",
            Depth::Team | Depth::Unlinked => "missed-wins-1",
        };
        Place::Cache.key(format!("{folder}/{}-{}/{name}", book.network, book.env))
    }

    pub(super) async fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let file = self.context.load(self.key(name)).await.ok()??;
        let (hash, json) = str::from_utf8(&file).ok()?.split_once('\n')?;
        serde_json::from_str(json).ok().filter(|_| sha256(json.as_bytes()) == hash)
    }

    /// A cache that cannot be written costs only time, and its host says so.
    pub(super) async fn store(&self, name: &str, value: &impl Serialize) {
        if let Ok(json) = serde_json::to_string(value) {
            let file = format!("{}\n{json}", sha256(json.as_bytes()));
            drop(self.context.store(self.key(name), file).await);
        }
    }

    /// Whether a stored row has all that this team needs. Another team's run left out the
    /// transactions of its wins.
    pub(super) fn can_use(&self, stored: &AuctionRow) -> bool {
        let mut winners = stored.winners.iter();
        winners.all(|it| it.transactions.is_some() || !self.view.team.contains(&it.reward.solver))
    }
}
