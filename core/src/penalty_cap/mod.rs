//! Recomputes the penalty caps (CIP-87) that an auction body publishes, from that same body.
//!
//! A mismatch is a finding about the auctioneer's configuration, never a solver's violation.
//!
//! ```
//! use cowitness_core::Network;
//! use cowitness_core::penalty_cap::{self, Options, Verdict};
//!
//! let body = r#"{"id": "7",
//!   "tokens": {"0x4200000000000000000000000000000000000006": {"referencePrice": "1000000000000000000"}},
//!   "orders": [{"kind": "sell", "fullSellAmount": "1000000", "penaltyCapNative": "200",
//!               "sellToken": "0x4200000000000000000000000000000000000006",
//!               "buyToken": "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913"}]}"#;
//! let report = penalty_cap::replay_body(body, None, &Options::new(Network::Base), 0)?;
//! assert_eq!(report.overall(), Verdict::Match);
//! # Ok::<(), penalty_cap::Error>(())
//! ```

mod corpus;
mod dollars;
mod json;
mod json_order;
mod judge;
pub(crate) mod order;
mod reference;
mod settings;
mod summary;
mod vector;
mod wording;

#[cfg(test)]
mod tests;

use bytes::Bytes;
use serde::Serialize;
use serde_json::Value;

pub use self::corpus::Corpus;
use self::judge::Judgement;
use self::reference::Reference;
use self::settings::Config;
pub use self::settings::Settings;
use self::summary::CapCounts;
#[cfg(feature = "schemas")]
pub(crate) use self::vector::VectorFile;
pub use self::vector::Vectors;
use crate::fetch::evidence::{Citation, Evidence, LazyCitation, Outcome, Pending};
use crate::fetch::need::Orderbook;
use crate::fetch::{Millis, Session, Sources, saved};
use crate::text::{excerpt, utc};
use crate::wire::cap_body::{CapBody, Tokens};
use crate::{Env, Network};

/// The most earlier auctions that are searched. Each body that is read stays in memory, as evidence.
const MAX_LOOKBACK: u32 = 1000;

/// How to replay.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The auction's chain.
    pub network: Network,
    /// The deployment that ran it.
    pub env: Env,
    /// Infer nothing: a cap that the stated configuration does not give is a difference.
    pub strict: bool,
    /// How many earlier auction ids to search, at most 1,000, if this one lacks the dollar's price.
    pub retained_lookback: u32,
    /// Factors, override sets and the reference token.
    pub settings: Settings,
}

impl Options {
    /// Production, CIP-87's own numbers, inference on, and no lookback.
    pub fn new(network: Network) -> Self {
        Self {
            network,
            env: Env::Prod,
            strict: false,
            retained_lookback: 0,
            settings: Settings::default(),
        }
    }
}

/// How a published cap compares with its replay, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(!into, rename_all = "SCREAMING_SNAKE_CASE"))]
pub enum Verdict {
    /// They are equal to the wei.
    Match,
    /// There is nothing to compare with.
    NoPublishedCap,
    /// The body lacks what the replay needs.
    NotComputable,
    /// They differ.
    Difference,
}

impl Verdict {
    /// The name that JSON uses, such as `NO_PUBLISHED_CAP`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Match => "MATCH",
            Self::NoPublishedCap => "NO_PUBLISHED_CAP",
            Self::NotComputable => "NOT_COMPUTABLE",
            Self::Difference => "DIFFERENCE",
        }
    }

    /// The name that reports use, such as `NO CAP PUBLISHED`.
    pub fn title(self) -> &'static str {
        match self {
            Self::NoPublishedCap => "NO CAP PUBLISHED",
            Self::NotComputable => "NOT COMPUTABLE",
            Self::Match | Self::Difference => self.name(),
        }
    }
}

impl From<Verdict> for &str {
    fn from(verdict: Verdict) -> Self {
        verdict.name()
    }
}

/// Why there is no report.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is described by its message")]
pub enum Error {
    #[error("{0} has no penalty caps and no auction bodies; choose another network")]
    UnsupportedNetwork(Network),
    #[error("a [network.…] table of the settings holds another; move that one to the top level")]
    NestedSettings,
    #[error("the lookback is at most {MAX_LOOKBACK} auctions")]
    LookbackTooLong,
    #[error(
        "the bucket has no {env} body for {network} auction {auction_id}; check the id and the \
         environment (bodies are kept for about 30 days, and many ids have none)"
    )]
    NotFound { network: Network, env: Env, auction_id: u64 },
    #[error("cannot fetch the auction body: {0}")]
    Unavailable(String),
    #[error("this is not an auction body: {0}")]
    BadBody(String),
    #[error("the body is that of auction {found}, not {wanted}")]
    WrongAuction { wanted: u64, found: String },
    #[error("this is not a readable report: {0}")]
    BadReport(String),
}

impl Error {
    /// A name for the cause that programs can rely on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::UnsupportedNetwork(_) => "unsupported_network",
            Self::NestedSettings | Self::LookbackTooLong => "bad_options",
            Self::NotFound { .. } => "not_found",
            Self::Unavailable(_) => "unavailable",
            Self::BadBody(_) => "bad_body",
            Self::WrongAuction { .. } => "wrong_auction",
            Self::BadReport(_) => "bad_report",
        }
    }
}

/// The replay of one auction.
///
/// It serializes to cow-certify's schema, in which amounts are bare numbers of up to 78 digits.
/// Write it with `serde_json`. A reader limited to doubles takes each amount's `_str` twin.
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(with = "json::ReportJson<'static>"))]
pub struct Report {
    pub(crate) env: Env,
    /// As the body has it.
    auction_id: Value,
    pub(crate) config: Config,
    strict: bool,
    retained_lookback: u32,
    pub(crate) reference: Reference,
    pub(crate) tokens: Tokens,
    pub(crate) judgement: Judgement,
    pub(crate) summary: CapCounts,
    /// The body itself comes first.
    evidence: Vec<LazyCitation>,
    is_from_file: bool,
    pub(crate) generated_at: String,
}

/// Fetches an auction's body from the bucket and replays it. `now` dates the report.
pub fn replay(
    sources: &Sources,
    auction_id: u64,
    options: &Options,
    now: Millis,
) -> Session<Result<Report, Error>> {
    let config = options.settings.resolve(options.network);
    let options = options.clone();
    Session::new(sources, move |evidence| match &config {
        Err(error) => Ok(Err(error.clone())),
        Ok(_) if options.retained_lookback > MAX_LOOKBACK => Ok(Err(Error::LookbackTooLong)),
        Ok(config) => fetch_and_replay(evidence, auction_id, config, &options, now),
    })
}

/// The address of an auction's body, for saving it by other means. It is `None` if no bucket is set.
pub fn body_url(sources: &Sources, auction_id: u64, options: &Options) -> Option<String> {
    let book = Orderbook { network: options.network, env: options.env };
    sources.addresses(&book.auction_body(auction_id)).into_iter().next().map(|(_, url, _)| url)
}

/// Replays a body, plain or gzipped, with no network and so no lookback.
///
/// If `auction_id` is given, the body must be that auction's.
pub fn replay_body(
    body: impl Into<Bytes>,
    auction_id: Option<u64>,
    options: &Options,
    now: Millis,
) -> Result<Report, Error> {
    let config = options.settings.resolve(options.network)?;
    let (body, citation) =
        saved::read::<CapBody>(body.into(), "file:body", now).map_err(Error::BadBody)?;
    let id = checked_id(&body, auction_id)?;
    let reference = Reference::in_body(&body.tokens, &config);
    let report = Report::new(&body, id, &config, options, reference, now);
    Ok(Report { evidence: vec![citation], is_from_file: true, retained_lookback: 0, ..report })
}

fn fetch_and_replay(
    evidence: &Evidence<'_>,
    auction_id: u64,
    config: &Config,
    options: &Options,
    now: Millis,
) -> Result<Result<Report, Error>, Pending> {
    let book @ Orderbook { network, env } =
        Orderbook { network: options.network, env: options.env };
    let found = match evidence.ask(&book.auction_json::<CapBody>(auction_id))? {
        Outcome::Found(body) => checked_id(body, Some(auction_id)).map(|id| (body, id)),
        Outcome::Absent => Err(Error::NotFound { network, env, auction_id }),
        Outcome::Unavailable(reason) => Err(Error::Unavailable(reason.to_owned())),
    };
    let (body, id) = match found {
        Ok(found) => found,
        Err(error) => return Ok(Err(error)),
    };
    let mut reference = Reference::in_body(&body.tokens, config);
    if reference.price.is_none() {
        let oldest = auction_id.saturating_sub(options.retained_lookback.into());
        reference.look_back(evidence, book, config, (oldest..auction_id).rev())?;
    }
    let report = Report::new(body, id, config, options, reference, now);
    Ok(Ok(Report { evidence: evidence.lazy_citations(), ..report }))
}

/// The id to report, once the body is known to be an auction, and the one that was asked for.
fn checked_id(body: &CapBody, wanted: Option<u64>) -> Result<Value, Error> {
    if body.orders.is_none() {
        return Err(Error::BadBody("it has no list of orders".to_owned()));
    }
    if body.id.is_null() {
        return Ok(wanted.map(|id| id.to_string()).into());
    }
    let text = body.id.as_str().map_or_else(|| body.id.to_string(), str::to_owned);
    match (text.trim().parse::<u64>().ok(), wanted) {
        (found, Some(wanted)) if found != Some(wanted) => {
            Err(Error::WrongAuction { wanted, found: excerpt(&text, 30) })
        }
        (None, _) => Err(Error::BadBody("its id is not a number".to_owned())),
        _ => Ok(body.id.clone()),
    }
}

impl Report {
    fn new(
        body: &CapBody,
        auction_id: Value,
        config: &Config,
        options: &Options,
        reference: Reference,
        now: Millis,
    ) -> Self {
        let orders = body.orders.as_deref().unwrap_or(&[]); // `checked_id` refuses a body without.
        let judgement = judge::judge(orders, &body.tokens, config, &reference, options.strict);
        Self {
            env: options.env,
            auction_id,
            config: config.clone(),
            strict: options.strict,
            retained_lookback: options.retained_lookback,
            summary: CapCounts::of(&judgement.orders, &body.tokens, &reference),
            reference,
            tokens: body.tokens.clone(),
            judgement,
            evidence: Vec::new(),
            is_from_file: false,
            generated_at: utc(now / 1000),
        }
    }

    /// The worst verdict of any order. An auction without orders is not computable.
    pub fn overall(&self) -> Verdict {
        self.summary.verdicts.keys().copied().max().unwrap_or(Verdict::NotComputable)
    }

    pub(crate) fn auction_name(&self) -> String {
        match &self.auction_id {
            Value::Null => "unknown".to_owned(),
            Value::String(id) => id.trim().to_owned(),
            id => id.to_string(),
        }
    }

    pub(crate) fn citations(&self) -> Vec<Citation> {
        self.evidence.iter().map(LazyCitation::hashed).collect()
    }
}
