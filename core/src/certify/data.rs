//! The figures that a finding carries beside its sentence, for programs to read.

use std::collections::BTreeMap;

use alloy_primitives::{Address, I256};
use serde::Serialize;

use super::best_price::price_check::PriceCheck;
use super::gather::{Finality, RecordAbsence};
use super::ledger::Entry;
use crate::facts::policies::PolicySource;
use crate::protocol::exchanges::Protocol;
use crate::protocol::order::OrderUid;
use crate::text::{BasisPoints, Decimal};

/// A finding's figures. In JSON, a variant's fields stand beside the finding's own keys.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum FindingData {
    /// C0: how the transaction reached the settlement contract.
    Shape { route: RouteKind },
    /// C1: the auction that the call names, and the one on record where the two are not equal.
    Binding {
        #[serde(skip_serializing_if = "Option::is_none")]
        auction_id: Option<u64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        api_auction_id: Option<u64>,
        /// The bytes after the call's arguments, if they are no auction id.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "schemas", schemars(required))]
        suffix_len: Option<usize>,
        /// Why the API has no record, if it has none.
        #[serde(skip_serializing_if = "Option::is_none")]
        record_absence: Option<RecordAbsence>,
    },
    /// C1, when the record has no readable id: the auction that the call names, or null.
    UnreadableBinding { auction_id: Option<u64> },
    /// C3, when the bid and the settlement hold different orders.
    OrderSets {
        /// Settled and in the auction, but not in the bid.
        extra_uids: Vec<OrderUid>,
        /// In the bid, but not settled.
        missing_uids: Vec<OrderUid>,
        /// Settled, but in neither the bid nor the auction.
        unlisted_uids: Vec<OrderUid>,
    },
    /// C3, when the amounts decide: how many orders settled.
    Amounts {
        orders: usize,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        unlisted_uids: Vec<OrderUid>,
    },
    /// C4: the orders that the logs put below their limit.
    Limits { violating_uids: Vec<OrderUid> },
    /// C5, in wei.
    Surplus { delivered_surplus_native: Decimal<I256>, reported_score: Decimal },
    /// C6.
    Timeliness {
        landed_block: u64,
        deadline_block: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "schemas", schemars(required))]
        late_by_blocks: Option<u64>,
    },
    /// C7: counts of bids and solvers, and scores in wei.
    Competition {
        solutions: usize,
        distinct_solvers: usize,
        filtered_out: usize,
        winners: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "schemas", schemars(required))]
        score: Option<Decimal>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "schemas", schemars(required))]
        reference_score: Option<Decimal>,
        /// The score less the reference score.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "schemas", schemars(required))]
        margin: Option<Decimal<I256>>,
    },
    /// C8, when the outcome is unknown.
    NoReceipt { receipt_missing: bool },
    /// C8, after a revert.
    Revert {
        reverted: bool,
        /// The endpoints that report it.
        witnesses: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        revert_reason: Option<String>,
    },
    /// C9.
    Authorization { caller: Address, authorized: bool },
    /// C10: one entry for each trade.
    Ledger { orders: Vec<Entry> },
    /// C12.
    Authenticity { mismatches: Vec<Mismatch> },
    /// C13.
    Interactions { interactions: Vec<ListedCall> },
    /// C14.
    Price { per_order: Vec<OrderPrice> },
    /// C15: the change in the contract's own balance of each token, in atoms.
    Buffer { net_deltas: BTreeMap<Address, Decimal<I256>> },
    /// C17, in wei.
    Score {
        recomputed_score: Option<Decimal>,
        reported_score: Decimal,
        policy_source: PolicySource,
        /// The fees and the arithmetic that reproduce the score, in words; null if none do.
        rule: Option<String>,
        /// The score with no fees at all.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "schemas", schemars(required))]
        lower_bound: Option<Decimal>,
    },
    /// C18.
    Hooks {
        hooks: Vec<ListedHook>,
        /// The wrappers that orders require.
        wrappers: Vec<ListedWrapper>,
        /// How many traders' orders have hooks that are unknown or were not checked.
        unchecked_orders: usize,
    },
    /// C19: where the record does not follow from its own bids, or else the rule that it fits.
    Selection { discrepancies: Vec<String>, rule: Option<&'static str> },
    /// C20.
    Finality { finality: Finality },
    /// C21: one entry for each trader's trade, and the exchanges that were searched.
    BestPrice { orders: Vec<PriceCheck>, protocols: Vec<Protocol> },
}

/// How a transaction reached the settlement contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum RouteKind {
    /// It calls `settle()` itself.
    Direct,
    /// It calls another function of the contract, such as `swap()`.
    Swap,
    /// Through another contract, with an inner call that could not be read.
    Unread,
    /// Through another contract, with the inner call read from a trace.
    Traced,
    /// Through another contract, with the inner call found in the input.
    Embedded,
}

/// The fields in which the API's copy of an order differs from the order that settled.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Mismatch {
    pub(crate) uid: OrderUid,
    pub(crate) fields: Vec<&'static str>,
}

/// The value that an order received against the value that it sold, at the auction's prices.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct OrderPrice {
    pub(crate) uid: OrderUid,
    pub(crate) bps: BasisPoints,
}

/// A call that a settlement made to another contract.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ListedCall {
    pub(crate) stage: CallStage,
    pub(crate) target: Address,
    pub(crate) value: Decimal,
    #[cfg_attr(feature = "schemas", schemars(with = "crate::schemas::Hex"))]
    pub(crate) selector: String,
    pub(crate) calldata_bytes: usize,
    pub(crate) role: CallRole,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    pub(crate) approval: Option<Approval>,
}

/// When a settlement makes a call: before, during or after its trades.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum CallStage {
    Pre,
    Intra,
    Post,
}

/// What a call is for, in cow-certify's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum CallRole {
    #[serde(rename = "order-hook execution (HooksTrampoline)")]
    Hook,
    #[serde(rename = "driver infra (deadline check)")]
    DeadlineCheck,
    Routing,
    Other,
}

/// Permission for someone to take the settlement contract's own tokens.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Approval {
    pub(crate) spender: Address,
    pub(crate) amount: Decimal,
    pub(crate) unlimited: bool,
}

/// A hook that an order declares, and what became of it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ListedHook {
    pub(crate) uid: OrderUid,
    pub(crate) stage: HookStage,
    pub(crate) target: Address,
    pub(crate) status: HookStatus,
    /// The owner signed for it, but the orderbook did not pass it on to solvers.
    pub(crate) never_asked: bool,
}

/// A wrapper that an order requires, and what became of it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ListedWrapper {
    pub(crate) uid: OrderUid,
    pub(crate) address: Address,
    pub(crate) status: WrapperStatus,
}

/// What became of a required wrapper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum WrapperStatus {
    /// A trace shows it around the settlement, with the signed data.
    Ran,
    /// The transaction's chain of wrappers holds it with the signed data, and there is no trace.
    Included,
    /// Not seen with the signed data, but neither proven to be skipped nor proven to be owed.
    Unconfirmed,
    /// The settlement was called without it.
    Skipped,
}

/// Whether a hook runs before or after its order's trade.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum HookStage {
    Pre,
    Post,
}

impl HookStage {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Pre => "pre-hook",
            Self::Post => "post-hook",
        }
    }
}

/// What became of a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum HookStatus {
    Succeeded,
    /// It was called and reverted, which the rules allow.
    Failed,
    /// In the calldata, with no trace to show how it ended.
    Included,
    /// The same, through a contract that does not guarantee the hook its gas.
    GasUnchecked,
    /// Not seen, and perhaps not owed: an earlier fill, or an auction that did not ask for it.
    NotRequired,
    /// Given less gas, in the calldata or in the trace, than its owner signed for.
    ShortOfGas,
    /// Not in the calldata, or seen where it should not be.
    Unconfirmed,
    /// A whole trace shows that it was never called.
    Missing,
}
