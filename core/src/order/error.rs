//! Why there is no report on an order.

use crate::certify;
use crate::fetch::evidence;
use crate::protocol::order::OrderUid;

/// No report could be made. An order that did not fill is no error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error(transparent)]
    Lookup(#[from] certify::Error),
    #[error(
        "the transaction neither places nor fills an order of CoW Protocol; give the order's uid, or its link on CoW Explorer"
    )]
    NoOrder,
    #[error("the transaction holds {} orders; give the uid of one:{}", .0.len(), lines(.0))]
    SeveralOrders(Vec<OrderUid>),
    #[error("the API's copy of the order does not match its uid; try again later, or another API")]
    Mismatch,
    #[error(
        "the node does not tell when the TWAP began; try another node, or give the uid of one of its parts"
    )]
    UnknownStart,
    #[error("the TWAP has {parts} parts, and the limit is {limit}; audit its wallet instead")]
    TooManyParts { parts: u32, limit: u32 },
    #[error("this is no report of `cowitness order --json` ({0})")]
    BadReport(String),
    #[error("stopped before the order was found")]
    Stopped,
}

fn lines(uids: &[OrderUid]) -> String {
    const SHOWN: usize = 20;
    uids.iter().take(SHOWN).map(|uid| format!("\n  {uid}")).collect()
}

impl Error {
    /// A name for the kind of error that never changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Lookup(error) => error.code(),
            Self::NoOrder => "unknown_order",
            Self::SeveralOrders(_) => "several_orders",
            Self::Mismatch | Self::UnknownStart => "unavailable",
            Self::TooManyParts { .. } => "too_many_parts",
            Self::BadReport(_) => "bad_report",
            Self::Stopped => "aborted",
        }
    }
}

pub(super) type Stop = evidence::Stop<Error>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<certify::Error> for Stop {
    fn from(error: certify::Error) -> Self {
        Self::Failed(error.into())
    }
}
