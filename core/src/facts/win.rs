//! Whether a winning bid was settled by its auction's deadline. [`super::fate`] gathers the
//! evidence.

use alloy_primitives::Address;

use crate::protocol::network::Network;
use crate::wire::competition::Record;

/// What became of a win.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Landing {
    /// It was settled at or before the deadline block.
    OnTime,
    Late {
        by_blocks: u64,
    },
    /// The deadline has passed, and the chain holds no settlement of it.
    Never,
    /// A settlement answers it that the autopilot would not accept as the bid's.
    Otherwise(Departure),
    Unknown(LandingDoubt),
}

/// How a settlement departs from its bid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Departure {
    #[error("the transaction settled no trades")]
    NoTrades,
    #[error("the transaction settled other orders than those of the bid")]
    OtherOrders,
    #[error("the transaction filled an order by another amount than was bid")]
    OtherAmounts,
    #[error("the transaction was sent by {0:#x}, and not by the winner")]
    Sender(Address),
    #[error("the call carries no auction id, so CoW cannot tie it to the win")]
    NoId,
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
    #[error("the record names no transaction, and the chain could not be searched for one")]
    ChainUnread,
    #[error(
        "the node's copy of the transaction that the record names does not bear the record out"
    )]
    DoubtfulLink,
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
    /// The landing of a win that was settled in `block`.
    pub(crate) fn in_block(record: &Record, block: u64) -> Self {
        match (record.start_block, record.deadline_block) {
            (_, None) => Self::Unknown(LandingDoubt::NoDeadline),
            (Some(start), _) if block < start => Self::Unknown(LandingDoubt::BeforeStart { start }),
            (_, Some(deadline)) if block > deadline => Self::Late { by_blocks: block - deadline },
            _ => Self::OnTime,
        }
    }

    /// Whether it was settled as bid, in time or not.
    pub(crate) fn is_settled(self) -> bool {
        matches!(self, Self::OnTime | Self::Late { .. })
    }

    /// Whether it is known to count against its solver.
    pub(crate) fn is_missed(self) -> bool {
        !matches!(self, Self::OnTime | Self::Unknown(_))
    }

    pub(crate) fn is_otherwise(self) -> bool {
        matches!(self, Self::Otherwise(_))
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
    head.saturating_sub(deadline_block) >= overdue_after(network)
}

/// How many blocks past its deadline a win [is overdue](is_overdue).
pub(crate) fn overdue_after(network: Network) -> u64 {
    60_000_u64.div_ceil(network.chain().block_millis).max(30)
}
