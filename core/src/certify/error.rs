//! Why there is no certificate.

use crate::fetch::evidence;
use crate::protocol::network::Network;

/// No certificate could be made. None of these says anything about a solver.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error(
        "{0}; give a transaction hash (64 hex digits), an order uid (112) or an explorer link to one"
    )]
    BadSubject(String),
    #[error("the link is for {linked}, not {named}; leave the network out, or correct it")]
    NetworkConflict { linked: Network, named: Network },
    #[error("the node serves chain {served}, not {expected} (chain {}); use a node of that chain, or name the right network", expected.chain_id())]
    WrongChain { served: u64, expected: Network },
    #[error("the node serves chain {0}, where CoW Protocol has no orderbook; use another node")]
    UnsupportedChain(u64),
    #[error("no node gave a usable answer ({0}); check the RPC URL, or try another node")]
    NodeUnreachable(String),
    #[error(
        "no node of {} gave a usable answer ({cause}), and no other chain is known to have the transaction; try again, or use another node",
        names(networks)
    )]
    ChainsUnreachable { networks: Vec<Network>, cause: String },
    #[error("the CoW API gave no usable answer ({0}); try again later")]
    ApiUnreachable(String),
    #[error("{0}; check the hash and the network, or try a node that keeps old transactions")]
    UnknownTransaction(String),
    #[error(
        "the transaction is not on {asked} but on {found}; give its hash, in place of any link, with the network {found}"
    )]
    OtherNetwork { asked: Network, found: Network },
    #[error("{0}; check the uid and the network")]
    UnknownOrder(String),
    #[error("the order has no settlement to certify: {0}")]
    Unfilled(String),
    #[error("transaction {tx} does not settle that order; certify the transaction on its own")]
    OrderNotInTransaction { tx: String },
    #[error(
        "the node reports more than {0} trades or settlements in one transaction; try another node"
    )]
    TooManyTrades(usize),
    #[error("this is no cowitness bundle ({0}); make one by certifying with --bundle")]
    BadBundle(String),
    #[error("the bundle has format version {0}, which needs a newer cowitness")]
    NewerBundle(u64),
    #[error("the bundle was altered or damaged: {0}; get a fresh copy, or certify again")]
    AlteredBundle(String),
    #[error(
        "cowitness {version} wrote the bundle, and this version can derive no certificate from its responses ({cause}); verify it with {version}, or certify again"
    )]
    BundleOfOtherVersion { version: String, cause: &'static str },
}

fn names(networks: &[Network]) -> String {
    networks.iter().map(|network| network.title()).collect::<Vec<_>>().join(" or ")
}

impl Error {
    /// A name for the kind of error that never changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::BadSubject(_) => "bad_subject",
            Self::NetworkConflict { .. } => "network_conflict",
            Self::WrongChain { .. } => "wrong_chain",
            Self::UnsupportedChain(_) => "unsupported_chain",
            Self::NodeUnreachable(_) | Self::ChainsUnreachable { .. } => "node_unreachable",
            Self::ApiUnreachable(_) => "api_unreachable",
            Self::UnknownTransaction(_) => "unknown_transaction",
            Self::OtherNetwork { .. } => "other_network",
            Self::UnknownOrder(_) => "unknown_order",
            Self::Unfilled(_) => "unfilled_order",
            Self::OrderNotInTransaction { .. } => "order_not_in_transaction",
            Self::TooManyTrades(_) => "too_many_trades",
            Self::BadBundle(_) => "bad_bundle",
            Self::NewerBundle(_) => "newer_bundle",
            Self::AlteredBundle(_) => "altered_bundle",
            Self::BundleOfOtherVersion { .. } => "bundle_of_other_version",
        }
    }
}

pub(crate) type Stop = evidence::Stop<Error>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
