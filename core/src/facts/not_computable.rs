//! Why a score, a fee or a value cannot be given.

use alloy_primitives::Address;

use crate::protocol::math::MathError;

/// Why one figure cannot be given. Its text completes "not computable: …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NotComputable {
    #[error(transparent)]
    Math(#[from] MathError),
    #[error("the amounts are worse than the order's limit")]
    BelowLimit,
    #[error("the auction has no native price for {0:#x}")]
    NoPrice(Address),
    #[error("the order's signed limits are not available")]
    UnknownOrder,
    #[error("the order's fee policies are not known")]
    NoPolicies,
    #[error("the order has a fee policy of an unknown kind")]
    UnknownPolicy,
    #[error("until March 2024 each solver chose its own score (CIP-20)")]
    ChosenScore,
    #[error("no known fee schedule gives the auction's score")]
    RefutedByScore,
    #[error("the fee schedule would give more than all the fees that the trade paid")]
    ExceedsTotalFee,
}
