//! A winning solver's reward for one auction, as CoW's documentation and payout script give it.
//!
//! ```text
//! contribution = winners' total − min(winners' total, reference score) − score of missed wins
//! reward       = max(−penalty cap, min(fee share · protocol fees, contribution))
//! ```
//!
//! The reference score is that of CIP-67. Since it is limited to the total, a solver that lands all
//! its wins never pays. Today's caps are in the table of chains, and older ones are in `eras`.

use alloy_primitives::{I256, U256};

use super::math::{MathError, signed, wide_mul_div_down};
use super::network::Network;

/// The most that a reward can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UpperCap {
    /// A percentage of the protocol fees that the solver earned (CIP-74, CIP-85).
    FeePercent(u8),
    /// An amount in wei (CIP-38, CIP-57).
    Flat(U256),
}

impl UpperCap {
    /// The cap in wei on a solver that earned the protocol these fees.
    pub(crate) fn at(self, protocol_fees: U256) -> Result<U256, MathError> {
        match self {
            Self::Flat(wei) => Ok(wei),
            Self::FeePercent(percent) => {
                wide_mul_div_down(protocol_fees, U256::from(percent), U256::from(100))
            }
        }
    }
}

/// Why an auction has no terms for a reward. Its text completes "not computable: …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NoTerms {
    #[error("this network pays no rewards")]
    TestNetwork,
    #[error("before March 2024 a reward depended on gas costs, which the record does not give")]
    GasRefunded,
    #[error("this chain's caps at that date are not published")]
    Unpublished,
}

/// Millionths of the native coin in wei.
pub(super) fn micros_to_wei(micros: u64) -> U256 {
    U256::from(u128::from(micros) * 1_000_000_000_000)
}

/// One chain's bounds on a reward.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RewardTerms {
    pub(crate) upper_cap: UpperCap,
    /// The flat cap on a penalty, in wei.
    pub(crate) penalty_cap: U256,
}

/// One solver's part in an auction, in wei.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Performance {
    /// The scores of all winners together, whoever's they are.
    pub(crate) winning_total: U256,
    /// The winners' total had the solver not taken part.
    pub(crate) reference_score: U256,
    /// The scores of its wins that were not settled by the deadline.
    pub(crate) missed: U256,
    /// The protocol's fees on what it settled, without partner fees.
    pub(crate) protocol_fees: U256,
}

/// A reward in wei. A negative one is a penalty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reward {
    pub(crate) uncapped: I256,
    pub(crate) capped: I256,
    /// The caps that were applied.
    pub(crate) terms: RewardTerms,
}

impl RewardTerms {
    /// Today's terms; `None` on a test network, which pays no rewards.
    pub(crate) fn of(network: Network) -> Option<Self> {
        let incentives = network.chain().incentives?;
        let penalty_cap = micros_to_wei(incentives.flat_cap_micros);
        Some(Self { upper_cap: UpperCap::FeePercent(incentives.fee_percent), penalty_cap })
    }

    /// The contribution, held between the two caps.
    pub(crate) fn reward(&self, performance: &Performance) -> Result<Reward, MathError> {
        let uncapped = performance.contribution()?;
        let upper_cap = self.upper_cap.at(performance.protocol_fees)?;
        let capped = uncapped.min(signed(upper_cap)?).max(-signed(self.penalty_cap)?);
        Ok(Reward { uncapped, capped, terms: *self })
    }
}

impl Performance {
    /// What the solver added to the auction's result, which is its reward before any cap.
    pub(crate) fn contribution(&self) -> Result<I256, MathError> {
        let gain = signed(self.winning_total.saturating_sub(self.reference_score))?;
        gain.checked_sub(signed(self.missed)?).ok_or(MathError::Overflow)
    }
}
