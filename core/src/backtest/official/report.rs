//! What stands under the `official` key of a row and of a solver's entry.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, Bytes};
use serde::{Deserialize, Serialize};

use super::orders::{Gap, Offer};
use super::real::{RealBid, WinnerRoute};
use super::steps::RouteStep;
use crate::backtest::numbers::{Counts, Signed};
use crate::backtest::row::{Label, is_default};
use crate::facts::dollars::Usd;
use crate::text::Decimal;

/// The real winners, by the protocol's score.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Winners {
    pub(crate) score_wei: Decimal,
    /// Whether that is the record's figure. Otherwise it is worked out from the uniform prices,
    /// and so includes the winners' network fees.
    pub(crate) from_record: bool,
    /// A winning trade hands out over twice the value that it takes, so a reference price is wrong.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) misvalued: bool,
    pub(crate) orders: Vec<WonOrder>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) field: BTreeMap<Address, Standing>,
    /// The record's bids in their order of rank. Beside an engine, only the best are listed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) bids: Vec<RealBid>,
    /// How many are not listed.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) more_bids: usize,
    /// The run's `--self-address`, all of whose bids are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) self_address: Option<Address>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) routes: Vec<WinnerRoute>,
    /// The worth of the chain's coin, by the auction's price of a stablecoin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) usd_per_native: Option<Usd>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct WonOrder {
    pub(crate) order: Label,
    pub(crate) solver: Address,
    pub(crate) score_wei: Decimal,
}

/// One solver's terms of the consistency metric (CIP-85).
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Standing {
    /// Its shares of the executed orders' surplus, added up.
    pub(crate) shares: f64,
    /// The orders of its wins, but for those whose fate is unknown.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) orders_won: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) settled_in_time: u32,
}

/// How an answer, a solution or an order fared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Fate {
    Won,
    Lost,
    /// Removed by the fairness filter.
    Filtered,
    /// Proposed, with no record to compete in.
    Proposed,
    /// Sound, but past the driver's limit of solutions.
    NotProposed,
    /// Its prices are unproven or implausible.
    Unproven,
    /// The driver drops it.
    Dropped,
    #[default]
    NoBid,
    /// The driver refuses the whole answer, or none came.
    Rejected,
    /// It bid only on orders that it won in earlier auctions. Only a total has this, and no row.
    AlreadyWon,
}

impl Fate {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Won => "won",
            Self::Lost => "lost",
            Self::Filtered => "filtered as unfair",
            Self::Proposed => "proposed",
            Self::NotProposed => "not proposed",
            Self::Unproven => "unproven",
            Self::Dropped => "dropped by the driver",
            Self::NoBid => "no bid",
            Self::Rejected => "failed or rejected",
            Self::AlreadyWon => "already won",
        }
    }
}

/// What stands behind a solution's prices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Proof {
    Simulated,
    ConsistentAsDeclared,
    /// Nothing speaks for or against them. The solution is proposed, as the driver would do.
    Unchecked,
    Unproven,
}

impl Proof {
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Simulated => "simulated",
            Self::ConsistentAsDeclared => "consistent_as_declared",
            Self::Unchecked => "unchecked",
            Self::Unproven => "unproven",
        }
    }
}

/// How an order's fee policies are known, from the most to the least certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum FeeSource {
    /// The order has none.
    Exempt,
    /// The body states them.
    Body,
    /// The API publishes them with the order's trade in this auction.
    Published,
    /// They follow from the fee schedule, and reproduce a score in the record.
    Confirmed,
    /// They follow from the fee schedule, and reproduce the limit in the body.
    Derived,
    /// The order is scored without them.
    Unknown,
}

/// A solver's answer under the protocol's own rules.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Official {
    pub(crate) outcome: Fate,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    pub(crate) rejection: Option<Rejection>,
    /// The fair, proven, proposed solutions that can win together. Capture counts this.
    pub(crate) score_wei: Decimal,
    pub(crate) n_solutions: u64,
    /// Those that the driver keeps.
    pub(crate) n_valid: u64,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) dropped: Counts,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) proofs: Counts,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) implausible: u64,
    /// Why a simulation that was asked for did not take place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) not_simulated: Option<String>,
    /// The place of its best proposal among the real bids, from 1, as the protocol ranks them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rank: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) win: Option<Win>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) consistency: Option<Consistency>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) orders: Vec<OrderResult>,
    /// The best first, up to a limit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) solutions: Vec<SolutionResult>,
    /// How many more there are. They are judged and counted as the listed ones are.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) solutions_not_listed: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Rejection {
    /// The driver's own label.
    pub(crate) driver_result: String,
    pub(crate) reason: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) detail: String,
}

/// What a win is worth. CoW may correct prices or exclude an auction, so these are estimates.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Win {
    pub(crate) score_wei: Decimal,
    pub(crate) reference_score_wei: Decimal,
    pub(crate) uncapped_reward_wei: Signed,
    /// `None` where the fees that cap it are unknown.
    pub(crate) reward_wei: Option<Signed>,
    /// What failing to settle would cost.
    pub(crate) penalty_at_stake_wei: Decimal,
    /// `None` unless it was simulated or declared.
    #[serde(default)]
    pub(crate) gas: Option<u64>,
    #[serde(default)]
    pub(crate) gas_source: Option<GasSource>,
    /// That gas at the body's `effectiveGasPrice`.
    #[serde(default)]
    pub(crate) gas_cost_wei: Option<Decimal>,
    /// The solver's own fees, at the auction's prices of their tokens.
    #[serde(default)]
    pub(crate) network_fee_wei: Option<Decimal>,
    /// What its simulated route fell short of its prices, which the solver pays.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) slippage_wei: Option<Decimal>,
    /// The reward and the fees, less gas and slippage, if it settles in time.
    #[serde(default)]
    pub(crate) net_wei: Option<Signed>,
}

/// How a win's gas is known, from the more to the less certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum GasSource {
    Simulated,
    /// The solution's own `gas`.
    Declared,
}

/// The terms of the consistency metric with the solver in the field.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Consistency {
    pub(crate) shares: f64,
    pub(crate) orders_bid: u32,
    /// Some fees were unknown, so what the trader would have kept is estimated.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) estimated: bool,
    pub(crate) field: BTreeMap<Address, f64>,
    /// The parts of `shares`, which a row has with each order.
    #[serde(skip)]
    pub(super) by_order: BTreeMap<crate::OrderUid, f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct OrderResult {
    pub(crate) order: Label,
    pub(crate) outcome: Fate,
    /// Its part of the entry's `score_wei`.
    pub(crate) score_wei: Decimal,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    pub(crate) fee_policies: Option<FeeSource>,
    /// The solver whose bid took the order's pair, or set the baseline that was missed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    pub(crate) lost_to: Option<Address>,
    /// By how much that bid scored more: on the whole, or on the pair if it set the baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    pub(crate) behind_wei: Option<Decimal>,
    /// The same on this order alone, where that bid holds it too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) behind_on_order_wei: Option<Signed>,
    /// `None` if it was not proposed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) offer: Option<Offer>,
    /// `None` unless a bid kept the proposal from winning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) gap: Option<Gap>,
    /// Its part of the entry's consistency `shares`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) share: f64,
    /// The pools of the real winner's route that the solver's solutions for this order name too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schemas", schemars(with = "Vec<crate::schemas::Hex>"))]
    pub(crate) pools_shared: Vec<Bytes>,
    /// Those solutions have calls of their own, which may reach other pools without naming them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) has_custom_route: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct SolutionResult {
    pub(crate) id: u64,
    /// The ids of its parts, if the driver merged it. `id` is one of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) merged_ids: Vec<u64>,
    pub(crate) outcome: Fate,
    /// For a dropped solution, the score before protocol fees, if it has one.
    pub(crate) score_wei: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    pub(crate) proof: Option<Proof>,
    /// Steps that were recomputed from the body's pools pay for its trades.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) recomputed: bool,
    /// Why it is dropped, unproven or unchecked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    pub(crate) reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    pub(crate) detail: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) trades: Vec<TradeResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) simulation: Option<Simulated>,
    /// The solution's own `gas`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) declared_gas: Option<u64>,
    /// Only the replay of a single auction has it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) route: Vec<RouteStep>,
    #[serde(skip)]
    pub(super) uids: Vec<crate::OrderUid>,
}

/// The amounts that the driver would bid, after all fees.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct TradeResult {
    pub(crate) order: Label,
    pub(crate) sold: Decimal,
    pub(crate) bought: Decimal,
    /// `None` for liquidity that the solver brings, which does not score.
    pub(crate) score_wei: Option<Decimal>,
    pub(crate) fee_policies: FeeSource,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Simulated {
    pub(crate) block: u64,
    pub(crate) succeeded: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) revert_reason: Option<String>,
    /// What the transaction uses, without any fee for data on a rollup's parent chain.
    pub(crate) gas: u64,
    /// The node ran the transaction itself. Otherwise `gas` is measured inside a call, where
    /// storage is warm and refunds are not seen.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) gas_is_exact: bool,
    /// What the settlement contract lost, beyond rounding, at the reference prices.
    pub(crate) buffer_loss_wei: Decimal,
    /// By how much the route fell short, which the solver pays. Its own fee is not set against this.
    pub(crate) slippage_wei: Decimal,
    /// Of the traders and of the settlement contract.
    pub(crate) balance_changes: Vec<BalanceChange>,
    /// The settlement contract, the flash-loan router or the first wrapper.
    pub(crate) to: Option<Address>,
    #[cfg_attr(feature = "schemas", schemars(with = "crate::schemas::Hex"))]
    pub(crate) calldata: Bytes,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) access_list: Vec<Access>,
}

/// An entry of a transaction's access list (EIP-2930), as nodes write it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Access {
    pub(crate) address: Address,
    pub(crate) storage_keys: Vec<B256>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct BalanceChange {
    pub(crate) holder: Address,
    pub(crate) token: Address,
    pub(crate) change: Signed,
}
