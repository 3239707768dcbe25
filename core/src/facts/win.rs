//! Whether a winning bid was settled by its auction's deadline.

use crate::protocol::network::Network;
use crate::wire::competition::{Record, Solution};

/// What became of a win.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Landing {
    /// It was settled at or before the deadline block.
    OnTime,
    Late {
        by_blocks: u64,
    },
    /// The record names no transaction, and it is [overdue](is_overdue).
    Never,
    Unknown(LandingDoubt),
}

/// Why it is unknown whether a win was settled in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum LandingDoubt {
    #[error("the record gives no deadline")]
    NoDeadline,
    #[error("the record's auction starts at block {start}, after its transaction landed")]
    BeforeStart { start: u64 },
    #[error("the record names a transaction that a node reports as reverted")]
    Reverted,
    #[error("the node and the API put its transaction in different blocks")]
    BlocksDiffer,
    #[error("neither a node nor the API gave the block of its transaction")]
    NoBlock,
    #[error("no settlement is recorded yet; ask again in a few minutes")]
    TooEarly,
    #[error("no settlement is recorded, and how long ago the deadline passed is unknown")]
    NoHead,
}

/// What the sources say of the transaction that a record names for a win.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Inclusion {
    /// A node's receipt says that it reverted.
    pub(crate) is_reverted: bool,
    /// The block of that receipt.
    pub(crate) node_block: Option<u64>,
    /// The block of its trades in the API.
    pub(crate) api_block: Option<u64>,
}

impl Inclusion {
    /// The block in which the transaction succeeded, if the sources agree on one.
    pub(crate) fn block(&self) -> Result<u64, LandingDoubt> {
        match (self.node_block, self.api_block) {
            _ if self.is_reverted => Err(LandingDoubt::Reverted),
            (Some(node), Some(api)) if node != api => Err(LandingDoubt::BlocksDiffer),
            (node, api) => node.or(api).ok_or(LandingDoubt::NoBlock),
        }
    }
}

impl Landing {
    /// The landing of one of the record's winners. `head` is the newest block that is known.
    pub(crate) fn of(
        network: Network,
        record: &Record,
        winner: &Solution,
        inclusion: Inclusion,
        head: Option<u64>,
    ) -> Self {
        let Some(deadline) = record.deadline_block else {
            return Self::Unknown(LandingDoubt::NoDeadline);
        };
        if winner.tx_hash.is_some() {
            return inclusion
                .block()
                .map_or_else(Self::Unknown, |block| Self::in_block(record, block));
        }
        match head {
            Some(head) if is_overdue(network, deadline, head) => Self::Never,
            Some(_) => Self::Unknown(LandingDoubt::TooEarly),
            None => Self::Unknown(LandingDoubt::NoHead),
        }
    }

    /// The landing of a win that was settled in `block`.
    pub(crate) fn in_block(record: &Record, block: u64) -> Self {
        match (record.start_block, record.deadline_block) {
            (_, None) => Self::Unknown(LandingDoubt::NoDeadline),
            (Some(start), _) if block < start => Self::Unknown(LandingDoubt::BeforeStart { start }),
            (_, Some(deadline)) if block > deadline => Self::Late { by_blocks: block - deadline },
            _ => Self::OnTime,
        }
    }

    pub(crate) fn is_late(self) -> bool {
        matches!(self, Self::Late { .. })
    }
}

/// Whether a win for which the record names no transaction may be called unsettled at `head`.
///
/// The API links a settlement some time after it lands. It is given a minute past the deadline,
/// and at least 30 blocks.
pub(crate) fn is_overdue(network: Network, deadline_block: u64, head: u64) -> bool {
    let a_minute = 60_000_u64.div_ceil(network.chain().block_millis);
    head.saturating_sub(deadline_block) >= a_minute.max(30)
}
