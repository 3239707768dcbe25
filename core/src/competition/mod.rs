//! Checking a published competition: its scores and its winners. Several jobs share this.

pub(crate) mod policies;
pub(crate) mod replay;
pub(crate) mod scoring;

#[cfg(test)]
mod tests;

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
}
