//! Telling what a user's file is, so that a host can hand it to the right job.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use bytes::Bytes;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::certify::MAX_BUNDLE_BYTES;
use crate::fetch::{bounds, gunzip};
use crate::protocol::network::Network;
use crate::wire::lenient::Maybe;

/// The largest file of any kind, before and after it is unpacked.
pub const MAX_BYTES: usize = MAX_BUNDLE_BYTES;

/// How many lines of JSON Lines are tried, since the first may be a log's or cut short.
const LINES_TRIED: usize = 20;

/// What a file's keys show it to be. Its job still judges it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// A certificate's bundle, or a certificate alone.
    Bundle,
    /// What solvers were asked to solve.
    Body,
    /// The API's record of a competition.
    Record,
    /// A solver's answer to a body.
    Response,
    /// A backtest's JSON Lines.
    Backtest,
    /// The JSON of a solver's payout statement.
    Payout,
    /// The manifest of an audit's evidence folder.
    Manifest,
    /// Anything else.
    Unknown,
}

/// A file that is too large, or whose gzip is damaged. The message completes "the file is …".
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unusable(String);

/// A file's content, with what it seems to be.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct File {
    /// Without gzip or a byte-order mark.
    pub content: Bytes,
    /// What it is.
    pub kind: Kind,
    /// The chain of a body or a record, if its tokens show it. Neither names its chain.
    pub network: Option<Network>,
}

impl File {
    /// Reads a file, plain or gzipped.
    pub fn read(bytes: impl Into<Bytes>) -> Result<Self, Unusable> {
        let plain = gunzip(bytes.into(), MAX_BYTES).map_err(|why| Unusable(why.to_string()))?;
        let content = plain.slice_ref(plain.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&plain));
        let lines = || content.split(|byte| *byte == b'\n').take(LINES_TRIED);
        let keys = Keys::read(&content).or_else(|| lines().find_map(Keys::read));
        Ok(match keys {
            Some(keys) => Self { kind: keys.kind(), network: keys.network(), content },
            None => Self { kind: Kind::Unknown, network: None, content },
        })
    }
}

type ByToken = Maybe<BTreeMap<Address, IgnoredAny>>;

/// The keys that tell the kinds apart.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Keys {
    bundle_version: Option<IgnoredAny>,
    schema_version: Option<IgnoredAny>,
    payout_version: Option<IgnoredAny>,
    evidence_version: Option<IgnoredAny>,
    orders: Option<IgnoredAny>,
    tokens: ByToken,
    solutions: Option<IgnoredAny>,
    #[serde(rename = "auctionId")]
    auction_id: Option<IgnoredAny>,
    auction: Maybe<Prices>,
    _meta: Option<IgnoredAny>,
    winner_txs: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Prices {
    prices: ByToken,
}

impl Keys {
    fn read(json: &[u8]) -> Option<Self> {
        bounds::check_total(json).ok()?;
        serde_json::from_slice(json).ok()
    }

    fn kind(&self) -> Kind {
        let signs = [
            (self._meta.or(self.winner_txs), Kind::Backtest),
            (self.payout_version, Kind::Payout),
            (self.evidence_version, Kind::Manifest),
            (self.bundle_version.or(self.schema_version), Kind::Bundle),
            (self.orders, Kind::Body),
            (self.auction_id, Kind::Record),
            (self.solutions, Kind::Response),
        ];
        signs.into_iter().find_map(|(sign, kind)| sign.and(Some(kind))).unwrap_or(Kind::Unknown)
    }

    fn network(&self) -> Option<Network> {
        let priced = || self.auction.0.as_ref()?.prices.0.as_ref();
        let tokens = self.tokens.0.as_ref().or_else(priced)?;
        Network::of_tokens(|token| tokens.contains_key(&token))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use serde_json::json;

    use super::*;

    fn gzip(plain: &str) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(plain.as_bytes()).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn a_gzipped_file_is_of_the_kind_of_the_plain_one() {
        let files = [
            (r#"{"bundle_version":1}"#, Kind::Bundle),
            (r#"{"orders":[],"tokens":7}"#, Kind::Body),
            (r#"{"auctionId":1,"solutions":[]}"#, Kind::Record),
            (r#"{"solutions":[]}"#, Kind::Response),
            ("a log line\n{\"winner_txs\":[]}\n{\"_meta\":{}}", Kind::Backtest),
            (r#"{"kind":"payout","payout_version":1}"#, Kind::Payout),
            (r#"{"evidence_version":1}"#, Kind::Manifest),
            ("notes", Kind::Unknown),
        ];
        for (text, kind) in files {
            let marked = format!("\u{feff}{text}");
            for bytes in [text.as_bytes().to_vec(), gzip(text), gzip(&marked)] {
                let file = File::read(bytes).unwrap();
                assert_eq!((file.kind, &*file.content), (kind, text.as_bytes()));
            }
        }
        let cut = File::read(gzip("[1, 2, 3]")[..12].to_vec());
        assert!(cut.unwrap_err().to_string().starts_with("damaged gzip"));
    }

    #[test]
    fn a_chain_is_known_only_by_tokens_that_no_other_has() {
        let chain_of = |tokens: &[Address]| {
            let tokens: BTreeMap<_, _> = tokens.iter().map(|token| (token, "1")).collect();
            let body = json!({ "orders": [], "tokens": tokens });
            let record = json!({ "auctionId": 1, "auction": { "prices": tokens } });
            let [a, b] = [body, record].map(|it| File::read(it.to_string()).unwrap().network);
            assert_eq!(a, b);
            a
        };
        let [ethereum, base] = [Network::Mainnet, Network::Base].map(Network::chain);
        assert_eq!(chain_of(&[ethereum.wrapped_native]), Some(Network::Mainnet));
        assert_eq!(chain_of(&[base.wrapped_native]), None);
        assert_eq!(
            chain_of(&[base.wrapped_native, base.stablecoins[0].token]),
            Some(Network::Base)
        );
        assert_eq!(chain_of(&[ethereum.wrapped_native, base.stablecoins[0].token]), None);
    }
}
