//! Certifying a settlement, and verifying a certificate again offline.
//!
//! [`certify`] gathers the evidence on one transaction, runs every check on it, and gives a
//! [`Bundle`]: the [`Certificate`] with the responses that it follows from. [`verify`] derives the
//! certificate again from a saved bundle.

pub(crate) mod best_price;
mod bundle;
pub(crate) mod certificate;
mod checks;
mod costs;
pub(crate) mod data;
mod error;
pub(crate) mod finding;
mod gather;
pub(crate) mod ledger;
pub(crate) mod money;
pub(crate) mod outcome;
pub(crate) mod partners;
mod subject;
mod summary;
mod typed;
pub(crate) mod warning;
mod worth;

use serde::{Deserialize, Serialize};

#[cfg(feature = "fuzzing")]
pub(crate) use bundle::derive;
pub use bundle::{Bundle, MAX_BUNDLE_BYTES, Recheck, verify};
pub use certificate::Certificate;
pub use error::Error;
use error::Stop;
pub use finding::{Finding, Verdict};
pub(crate) use gather::RECORDS_KEPT_SECONDS;
pub use outcome::Outcome;
pub use subject::Subject;
pub(crate) use subject::Target;
pub use typed::{Trade, TradeCosts};

use crate::fetch::evidence::{self, Evidence, Pending, unless_pending};
use crate::fetch::need::Nodes;
use crate::fetch::{Session, Sources};
use crate::protocol::eras::FeeSchedules;
use crate::protocol::network::Network;

/// All that decides what a run asks for and concludes. A bundle stores it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Request {
    network: Network,
    #[serde(flatten)]
    target: Target,
    /// The user's nodes were given without a chain, so theirs is checked.
    own_node: bool,
    /// Built-in nodes may be asked to confirm a revert.
    public_witnesses: bool,
    /// Those that the user added to the built-in ones.
    #[serde(default, skip_serializing_if = "FeeSchedules::is_empty")]
    fee_schedules: FeeSchedules,
    /// Present if the trades are also compared with public pools.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    best_price: Option<best_price::Scope>,
}

impl Request {
    fn new(evidence: &Evidence<'_>, sources: &Sources, subject: Subject) -> Result<Self, Stop> {
        let (own_node, target) = (sources.has_given_nodes(), subject.target);
        let network =
            subject.network.map_or_else(|| gather::find_network(evidence, target, own_node), Ok)?;
        Ok(Self {
            network,
            target,
            own_node,
            public_witnesses: sources.has_witnesses(network),
            fee_schedules: sources.fee_schedules().clone(),
            best_price: None,
        })
    }

    fn nodes(&self) -> Nodes {
        if self.own_node { Nodes::Given } else { Nodes::Of(self.network) }
    }

    fn certificate(&self, evidence: &Evidence<'_>) -> Result<Certificate, Stop> {
        Ok(Certificate::new(&gather::case(evidence, self)?, evidence))
    }
}

/// Starts certifying `subject`. From a hash it takes two round trips, and from an order three.
pub fn certify(sources: &Sources, subject: Subject) -> Session<Result<Bundle, Error>> {
    Certifier::PLAIN.start(sources, subject)
}

/// As [`certify`], and also compares each trade with the public pools of its day (C21).
///
/// A fair price takes two more round trips, and a poor one five. The node must still have the state
/// of the settlement's auction. A program that never calls this, nor [`verify`], does not carry the
/// search for routes.
pub fn certify_best_price(sources: &Sources, subject: Subject) -> Session<Result<Bundle, Error>> {
    Certifier::WITH_POOLS.start(sources, subject)
}

type Job = fn(&Evidence<'_>, &Sources, Subject) -> Result<Result<Bundle, Error>, Pending>;

/// How a run certifies. It holds the job itself, so that the search for routes is linked only into
/// a program that names [`Self::WITH_POOLS`].
#[derive(Clone, Copy)]
pub(crate) struct Certifier {
    pub(crate) job: Job,
    pub(crate) compares_pools: bool,
}

impl Certifier {
    pub(crate) const PLAIN: Self = Self { job, compares_pools: false };
    pub(crate) const WITH_POOLS: Self = Self { job: best_price::job, compares_pools: true };

    pub(crate) fn start(
        self,
        sources: &Sources,
        subject: Subject,
    ) -> Session<Result<Bundle, Error>> {
        let own = sources.clone();
        Session::new(sources, move |evidence| (self.job)(evidence, &own, subject))
    }
}

pub(crate) fn job(
    evidence: &Evidence<'_>,
    sources: &Sources,
    subject: Subject,
) -> Result<Result<Bundle, Error>, Pending> {
    unless_pending(Request::new(evidence, sources, subject).and_then(|request| {
        let certificate = request.certificate(evidence)?;
        Ok(Bundle::new(request, certificate, evidence))
    }))
}

/// The subject's chain: the one that it names, or that the user's nodes serve, or where it is found.
pub(crate) fn network_of(
    evidence: &Evidence<'_>,
    sources: &Sources,
    subject: Subject,
) -> Result<Result<Network, Error>, Pending> {
    let find = || gather::find_network(evidence, subject.target, sources.has_given_nodes());
    unless_pending(subject.network.map_or_else(find, Ok))
}

/// Starts asking the nodes that were given without a chain which one they serve.
pub fn served_network(sources: &Sources) -> Session<Result<Network, Error>> {
    Session::new(sources, |evidence| {
        Ok(match evidence.ask(&Nodes::Given.chain_id())? {
            evidence::Outcome::Found(id) => {
                let id = id.small().unwrap_or(u64::MAX);
                Network::from_chain_id(id).ok_or(Error::UnsupportedChain(id))
            }
            evidence::Outcome::Absent => {
                Err(Error::NodeUnreachable("its chain id is null".to_owned()))
            }
            evidence::Outcome::Unavailable(cause) => Err(Error::NodeUnreachable(cause.to_owned())),
        })
    })
}
