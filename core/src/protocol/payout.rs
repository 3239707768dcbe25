//! From a week's trades and rewards to the transfers that a solver gets, as CoW's payout script
//! (`cowprotocol/solver-rewards`) and its page on accounting give it.
//!
//! Rates and shares are in units of 10^-18, so that 15% is 0.15 · 10^18.

use std::collections::BTreeMap;

use alloy_primitives::{Address, I256, U256, U512, address, ruint::UintTryFrom, uint};

use super::contracts::Contract;
use super::math::{self, E18, MathError, signed, wide_mul, wide_mul_div_down, wide_mul_div_up};
use super::network::Network;
use super::order::{Amounts, Kind};
use super::reward::micros_to_wei;
use super::score::total;

/// The COW token on Ethereum, where the rewards of every chain are paid (CIP-68).
pub(crate) const COW_TOKEN: Address = address!("0xdef1ca1fb7fbcdc777520aa7f396b4e015f497ab");
/// The Safes from which CoW pays solvers. The second pays the native coin on Arbitrum and Polygon.
const PAYOUT_SAFES: [Address; 2] = [
    address!("0xa03be496e67ec29bc62f01a428683d7f9c204930"),
    address!("0x66331f0b9cb30d38779c786bda5a3d57d12fba50"),
];
/// The part of a partner's fees that CoW DAO keeps, unless they agreed on another (CIP-75).
pub(crate) const PARTNER_CUT: U256 = uint!(250_000_000_000_000_000_U256);
/// One whole order in [`surplus_shares`]. It is large enough that rounding moves no payout by a wei.
const WHOLE_ORDER: U256 = uint!(1_000_000_000_000_000_000_000_000_000_000_U256);
const WEEK_SECONDS: u64 = 7 * 86_400;
/// 1970 began on a Thursday, two days after a Tuesday.
const SINCE_TUESDAY: u64 = 2 * 86_400;

/// The accounting week that holds `time`: from Tuesday 00:00 UTC to the next, which is left out.
pub(crate) fn week_of(time: u64) -> (u64, u64) {
    let start = time.saturating_sub(time.saturating_add(SINCE_TUESDAY) % WEEK_SECONDS);
    (start, start.saturating_add(WEEK_SECONDS))
}

/// Whether an order is one by which CoW takes collected fees out of the settlement contract: the
/// contract itself sells them, for a payout Safe. What it sells is no loss of the solver's.
pub(crate) fn is_fee_withdrawal(owner: Address, receiver: Address) -> bool {
    Contract::at(owner).is_some() && PAYOUT_SAFES.contains(&receiver)
}

/// `⌊amount · numerator / denominator⌋`, rounded towards −∞.
pub(crate) fn scaled(amount: I256, numerator: U256, denominator: U256) -> Result<I256, MathError> {
    let size = amount.unsigned_abs();
    if amount.is_negative() {
        Ok(-signed(wide_mul_div_up(size, numerator, denominator)?)?)
    } else {
        signed(wide_mul_div_down(size, numerator, denominator)?)
    }
}

/// What a trade left its solver for gas, in the sell token. It may be negative.
///
/// With `E` all the fees in the sell token, and `t` the protocol's and the partners' in the surplus
/// token, it is `E − t · (sold − E) / bought` for a sell order, and `E − t` for a buy order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NetworkFee {
    /// In 10^-18 atoms, since the fee is not rounded before it is valued.
    fine_atoms: I256,
}

impl NetworkFee {
    pub(crate) fn of(
        kind: Kind,
        executed: Amounts,
        all_fees: U256,
        policy_fees: U256,
    ) -> Result<Self, MathError> {
        let policy_fees = math::mul(policy_fees, E18)?;
        let in_sell_token = match kind {
            Kind::Sell => {
                wide_mul_div_up(policy_fees, math::sub(executed.sell, all_fees)?, executed.buy)?
            }
            Kind::Buy => policy_fees,
        };
        Ok(Self { fine_atoms: math::difference(math::mul(all_fees, E18)?, in_sell_token)? })
    }

    pub(crate) fn atoms(self) -> Result<I256, MathError> {
        scaled(self.fine_atoms, U256::ONE, E18)
    }

    /// In wei, at the auction's price of the sell token.
    pub(crate) fn value(self, price: U256) -> Result<I256, MathError> {
        scaled(self.fine_atoms, price, E18 * E18)
    }
}

/// Each solver's share of one executed order (CIP-85): its best surplus on it, over the sum of all
/// solvers' best. Nobody has a share if that sum is zero.
pub(crate) fn surplus_shares(best: &BTreeMap<Address, U256>) -> BTreeMap<Address, U256> {
    let sum = total(best.values().copied());
    let share = |(solver, surplus): (&Address, &U256)| {
        Some((*solver, wide_mul_div_down(*surplus, WHOLE_ORDER, sum).ok()?))
    };
    best.iter().filter_map(share).collect()
}

/// The consistency metric: `shares · orders settled in time / orders won`, and 0 without a win.
pub(crate) fn consistency_metric(shares: U256, in_time: u64, won: u64) -> U256 {
    wide_mul_div_down(shares, U256::from(in_time), U256::from(won)).unwrap_or(U256::ZERO)
}

/// A solver's part of the week's consistency budget: `⌊budget · metric / Σ metrics⌋`.
pub(crate) fn consistency_reward(budget: U256, metric: U256, all_metrics: U256) -> Option<U256> {
    if metric.is_zero() {
        return Some(U256::ZERO);
    }
    U256::uint_try_from(wide_mul(budget, metric).checked_div(U512::from(all_metrics))?).ok()
}

/// The reward in COW for `quotes` rewarded quotes until October 2026 (CIP-36, CIP-72): each earns
/// `min(6 COW, cap · rate)`, where `cap` is the chain's, in wei.
pub(crate) fn quote_reward(quotes: u64, cap: U256, cow_rate: U256) -> Result<U256, MathError> {
    let each = wide_mul_div_down(cap, cow_rate, E18)?.min(U256::from(6) * E18);
    math::mul(each, U256::from(quotes))
}

/// The chain's cap in [`quote_reward`].
pub(crate) fn quote_cap(network: Network) -> Option<U256> {
    Some(micros_to_wei(network.chain().incentives?.quote_cap_micros))
}

/// What is left of a positive amount after a cut: `⌊amount · (1 − cut)⌋`. A debt is not cut.
pub(crate) fn after_cut(amount: I256, cut: U256) -> Result<I256, MathError> {
    if amount.is_positive() { scaled(amount, math::sub(E18, cut)?, E18) } else { Ok(amount) }
}

/// One address's week.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Earnings {
    /// Performance and consistency, in wei.
    pub(crate) rewards: I256,
    /// Slippage and network fees, in wei.
    pub(crate) reimbursement: I256,
    /// The share of positive rewards that the bonding pool keeps.
    pub(crate) service_fee: U256,
    /// COW for one native coin.
    pub(crate) cow_rate: Option<U256>,
}

/// What one address is sent, besides its quote reward.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Transfers {
    pub(crate) native: U256,
    /// `None` if some is due and there is no rate.
    pub(crate) cow: Option<U256>,
    /// What it owes instead, in wei.
    pub(crate) overdraft: U256,
}

impl Earnings {
    /// With `R` the rewards after the service fee and `N` the reimbursement: an overdraft if
    /// `R + N < 0`, and otherwise `N` in the native coin and `R` in COW, where a negative one of the
    /// two is taken out of the other.
    pub(crate) fn transfers(&self) -> Result<Transfers, MathError> {
        let rewards = after_cut(self.rewards, self.service_fee)?;
        let sum = rewards.checked_add(self.reimbursement).ok_or(MathError::Overflow)?;
        let nothing =
            Transfers { native: U256::ZERO, cow: Some(U256::ZERO), overdraft: U256::ZERO };
        if sum.is_negative() {
            return Ok(Transfers { overdraft: sum.unsigned_abs(), ..nothing });
        }
        if !rewards.is_positive() {
            return Ok(Transfers { native: sum.unsigned_abs(), ..nothing });
        }
        let in_cow = |rate| -> Result<U256, MathError> {
            let whole = after_cut(scaled(self.rewards, rate, E18)?, self.service_fee)?;
            let loss = self.reimbursement.min(I256::ZERO);
            let loss = scaled(loss, whole.unsigned_abs(), rewards.unsigned_abs())?;
            Ok(whole.unsigned_abs().saturating_sub(loss.unsigned_abs()))
        };
        let native = self.reimbursement.max(I256::ZERO).unsigned_abs();
        Ok(Transfers { native, cow: self.cow_rate.map(in_cow).transpose()?, ..nothing })
    }
}

impl Transfers {
    /// The same without what is too small to be sent.
    pub(crate) fn as_sent(self, network: Network) -> Self {
        let native = if self.native < U256::from(1_000_000) { U256::ZERO } else { self.native };
        Self { native, cow: self.cow.map(|cow| cow_as_sent(network, cow)), ..self }
    }
}

/// A transfer of COW is dropped if it is below 1 COW, or 10 for Ethereum.
pub(crate) fn cow_as_sent(network: Network, cow: U256) -> U256 {
    let least = U256::from(if network == Network::Mainnet { 10 } else { 1 }) * E18;
    if cow < least { U256::ZERO } else { cow }
}
