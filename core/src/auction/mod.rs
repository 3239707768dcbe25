//! Audits one solver competition: every bid's score, why it won or lost, and what winners earned.
//!
//! The audit questions the auctioneer's record. It accuses no solver.

mod bids;
mod gather;
mod landing;
pub(crate) mod model;
mod outcome;
mod rewards;

use bytes::Bytes;
use serde::Serialize;

use self::gather::AuctionEvidence;
pub use self::model::Report;
use self::model::{AuctionSubject, Bid, BidCounts, ScoreCheck, Selection};
use crate::facts::replay::replay_in;
use crate::fetch::evidence::{self, Citation, Evidence, LazyCitation, unless_pending};
use crate::fetch::need::Orderbook;
use crate::fetch::{Millis, Session, Sources, saved};
use crate::text::utc;
use crate::wire::competition::Record;
use crate::{Env, Network};

const SCHEMA_VERSION: &str = "1";
/// Far above any real auction; each may cost a request.
const MAX_TRADED_ORDERS: usize = 2000;

/// Where an auction ran.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Without it, the nodes that the user gave name the chain.
    pub network: Option<Network>,
    /// The deployment.
    pub env: Env,
}

/// How the record compares with the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(!into, rename_all = "UPPERCASE"))]
pub enum Verdict {
    /// Every score, the fairness filter, the winners and the reference scores were reproduced.
    Agrees,
    /// Nothing contradicts the record, but some of it could not be checked.
    Incomplete,
    /// The rules give something else than the record says.
    Disagrees,
}

impl Verdict {
    /// The name that JSON uses, such as `AGREES`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Agrees => "AGREES",
            Self::Incomplete => "INCOMPLETE",
            Self::Disagrees => "DISAGREES",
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
    #[error("name the auction's network; {0}")]
    NoNetwork(String),
    #[error("the node is on chain {found}, not on {network}; correct the network or the RPC URL")]
    WrongChain { network: Network, found: u64 },
    #[error(
        "the {env} API has no competition for {network} auction {auction_id}; check the id and the \
         environment (an auction without bids has no record, and a running one may be hidden)"
    )]
    NotFound { network: Network, env: Env, auction_id: u64 },
    #[error("cannot fetch the competition record: {0}")]
    Unavailable(String),
    #[error("cannot use the competition record: {0}")]
    BadRecord(String),
    #[error("the record is that of auction {found}, not {wanted}")]
    WrongAuction { wanted: u64, found: u64 },
}

impl Error {
    /// A name for the cause that programs can rely on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoNetwork(_) => "no_network",
            Self::WrongChain { .. } => "wrong_chain",
            Self::NotFound { .. } => "not_found",
            Self::Unavailable(_) => "unavailable",
            Self::BadRecord(_) => "bad_record",
            Self::WrongAuction { .. } => "wrong_auction",
        }
    }
}

/// Where the record comes from.
enum Origin {
    Api(u64),
    Saved(Box<(Record, LazyCitation)>, Option<u64>),
}

type Stop = evidence::Stop<Error>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Fetches an auction's record and audits it. `now` dates the report.
pub fn audit(
    sources: &Sources,
    auction_id: u64,
    options: Options,
    now: Millis,
) -> Session<Result<Report, Error>> {
    session(sources, Ok(Origin::Api(auction_id)), options, now)
}

/// Audits a saved record, plain or gzipped. If `auction_id` is given, it must be that auction's.
///
/// Orders and settlements are still fetched. With no endpoints, only the winners can be checked.
pub fn audit_record(
    sources: &Sources,
    record: impl Into<Bytes>,
    auction_id: Option<u64>,
    options: Options,
    now: Millis,
) -> Session<Result<Report, Error>> {
    let saved = saved::read(record.into(), "file:competition", now).map_err(Error::BadRecord);
    session(sources, saved.map(|saved| Origin::Saved(Box::new(saved), auction_id)), options, now)
}

fn session(
    sources: &Sources,
    origin: Result<Origin, Error>,
    options: Options,
    now: Millis,
) -> Session<Result<Report, Error>> {
    let has_given_nodes = sources.has_given_nodes();
    let fee_schedules = sources.fee_schedules().clone();
    let job = move |evidence: &Evidence<'_>| -> Result<Report, Stop> {
        let origin = origin.as_ref().map_err(Error::clone)?;
        let gathered = gather::gather(evidence, origin, options, has_given_nodes, &fee_schedules)?;
        Ok(report(&gathered, origin, evidence.citations(), now))
    };
    Session::new(sources, move |evidence| unless_pending(job(evidence)))
}

fn report(
    gathered: &AuctionEvidence<'_>,
    origin: &Origin,
    mut evidence: Vec<Citation>,
    now: Millis,
) -> Report {
    let record = gathered.record;
    let Orderbook { network, env } = gathered.book;
    let scored = bids::score_all(gathered);
    let replay = replay_in(record, gathered.era, gathered.fast_path);
    let (selection, reasons) = outcome::explain(gathered, &replay, &scored);
    let describe = |(scored, reason)| bids::describe(gathered, scored, reason);
    let bids: Vec<Bid> = scored.iter().zip(reasons).map(describe).collect();
    let subject = match origin {
        Origin::Api(auction_id) => auction_id.to_string(),
        Origin::Saved(saved, _) => {
            evidence.insert(0, saved.1.hashed());
            "--record FILE".to_owned()
        }
    };
    let schedule_flag = gathered.era.schedule_flag();
    Report {
        schema_version: SCHEMA_VERSION,
        kind: "auction_audit",
        tool_version: crate::VERSION,
        subject: AuctionSubject {
            network,
            chain_id: network.chain_id(),
            env,
            auction_id: record.auction_id.or(origin.auction_id()).map(|id| id.to_string()),
            start_block: record.start_block,
            deadline_block: record.deadline_block,
        },
        overall: verdict(&selection, &bids),
        summary: BidCounts::of(&bids),
        selection,
        rewards: rewards::estimate(gathered, replay.as_ref().ok(), &scored),
        bids,
        node_fault: gathered.node_fault.map(str::to_owned),
        not_verifiable: LIMITS.map(str::to_owned).into(),
        evidence,
        disclaimer: crate::DISCLAIMER,
        reproduce: format!(
            "cowitness auction {subject} --network {network} --env {env}{schedule_flag}"
        ),
        self_address: None,
        solver_names: std::collections::BTreeMap::new(),
        generated_at: utc(now / 1000),
    }
}

impl Origin {
    fn auction_id(&self) -> Option<u64> {
        match self {
            Self::Api(auction_id) => Some(*auction_id),
            Self::Saved(_, auction_id) => *auction_id,
        }
    }
}

fn verdict(selection: &Selection, bids: &[Bid]) -> Verdict {
    let checks = || bids.iter().map(|bid| bid.score_check);
    if selection.verdict == Verdict::Disagrees || checks().any(|check| check == ScoreCheck::Differs)
    {
        Verdict::Disagrees
    } else if checks().all(|check| check == ScoreCheck::Reproduced) {
        selection.verdict
    } else {
        Verdict::Incomplete
    }
}

const LIMITS: [&str; 4] = [
    "The bids, the prices and the deadline are the auctioneer's own record. A bid that it dropped leaves no trace.",
    "Fee policies are published only for orders that were settled. For others they are derived from the fee schedules of the day, and count only if they reproduce the score.",
    "Rewards follow CoW's published rules for the auction's date, or for today if no node gave it. CoW may correct a wrong price, exclude an auction or suspend penalties afterwards, and does not publish that.",
    "A settlement that was sent, and that no block included, looks like one that was never sent.",
];
