//! A winning solver's reward for one auction, as CoW's documentation gives it.
//!
//! ```text
//! contribution = winners' total − reference score − score of wins not settled in time
//! reward       = max(−penalty cap, min(fee share · protocol fees, contribution))
//! ```
//!
//! The reference score is that of CIP-67, and the caps are in the table of chains. The production
//! calculation is not public, so every result is an estimate.

use alloy_primitives::{I256, U256};

use super::math::MathError;
use super::network::Network;

/// One chain's bounds on a reward.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RewardTerms {
    /// A reward is at most this percentage of the protocol fees that the solver earned.
    pub(crate) fee_percent: u8,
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
    /// `None` on a test network, which pays no rewards.
    pub(crate) fn of(network: Network) -> Option<Self> {
        const WEI_PER_MICRO: u128 = 1_000_000_000_000;
        let incentives = network.chain().incentives?;
        let penalty_cap = U256::from(u128::from(incentives.flat_cap_micros) * WEI_PER_MICRO);
        Some(Self { fee_percent: incentives.fee_percent, penalty_cap })
    }

    /// The contribution, held between the two caps.
    pub(crate) fn reward(&self, performance: &Performance) -> Result<Reward, MathError> {
        let uncapped = performance.contribution()?;
        let share = U256::from(self.fee_percent);
        let upper_cap = signed(super::math::wide_mul_div_down(
            performance.protocol_fees,
            share,
            U256::from(100),
        )?)?;
        let capped = uncapped.min(upper_cap).max(-signed(self.penalty_cap)?);
        Ok(Reward { uncapped, capped, terms: *self })
    }
}

impl Performance {
    /// What the solver added to the auction's result, which is its reward before any cap.
    pub(crate) fn contribution(&self) -> Result<I256, MathError> {
        let gain = signed(self.winning_total)? - signed(self.reference_score)?;
        gain.checked_sub(signed(self.missed)?).ok_or(MathError::Overflow)
    }
}

fn signed(amount: U256) -> Result<I256, MathError> {
    I256::try_from(amount).map_err(|_| MathError::Overflow)
}
