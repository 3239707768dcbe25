//! What is kept of an auction and of a transaction. Amounts are in wei unless they say otherwise.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, B256, I256, U256};
use serde::{Deserialize, Serialize};

use crate::facts::fate::FateKind;
use crate::facts::penalty_cap::CapSource;
use crate::protocol::order::OrderUid;
use crate::text::Decimal;

pub(crate) type SignedWei = Decimal<I256>;

/// One auction, for every solver that took part.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AuctionRow {
    pub(crate) auction_id: u64,
    pub(crate) deadline_block: u64,
    pub(crate) winners: Vec<Winner>,
    /// Each bidder's shares of the orders that were executed.
    pub(crate) shares: BTreeMap<Address, OrderShares>,
    /// Executed orders whose limits are unknown, and of which nobody therefore has a share.
    pub(crate) unshared_orders: u64,
}

/// One winning solver of an auction.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Winner {
    pub(crate) reward: RewardRow,
    /// `None` unless the solver was one of those that the run was for.
    pub(crate) transactions: Option<Vec<TransactionRow>>,
}

/// What one solver won in one auction, and what that earned or cost.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct RewardRow {
    pub(crate) auction_id: u64,
    pub(crate) solver: Address,
    pub(crate) deadline_block: u64,
    /// That of the deadline block, in seconds since 1970.
    pub(crate) time: Option<u64>,
    pub(crate) wins: Vec<WinRow>,
    pub(crate) reference_score_wei: Option<Decimal>,
    pub(crate) uncapped_wei: Option<SignedWei>,
    /// The most that the reward could be. What it falls short of this feeds the consistency budget.
    pub(crate) upper_cap_wei: Option<Decimal>,
    /// For a penalty: the most that it could be, and where that figure comes from.
    pub(crate) penalty_cap_wei: Option<Decimal>,
    pub(crate) penalty_cap_source: Option<CapSource>,
    /// A negative one is a penalty.
    pub(crate) reward_wei: Option<SignedWei>,
    /// Why the reward is unknown.
    pub(crate) doubt: Option<String>,
    /// No source could lift the doubt.
    pub(crate) is_not_public: bool,
}

/// One winning bid.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(rename = "PayoutWin"))]
pub(crate) struct WinRow {
    pub(crate) fate: FateKind,
    /// Its settlement, or else its last attempt.
    pub(crate) tx_hash: Option<B256>,
    pub(crate) score_wei: Option<Decimal>,
    /// How many traders' orders it holds, and how many of them were in market.
    pub(crate) orders: u32,
    pub(crate) in_market_orders: u32,
    /// The uids of its orders, if it was missed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) missed_orders: BTreeSet<OrderUid>,
    /// The fate in words, unless it is `on_time`.
    pub(crate) detail: Option<String>,
}

/// A solver's shares of executed orders, where 10^30 is one whole order.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct OrderShares {
    pub(crate) all: Decimal,
    pub(crate) in_market: Decimal,
    /// The number of executed orders that it bid on.
    pub(crate) orders: u64,
}

/// What a solver's transaction was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum TransactionKind {
    Settlement,
    Reverted,
    /// A cancellation, an approval or anything else that cost gas.
    Other,
    /// No node gave it.
    Unread,
}

/// One transaction of the team.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct TransactionRow {
    pub(crate) tx_hash: B256,
    pub(crate) kind: TransactionKind,
    pub(crate) solver: Address,
    pub(crate) auction_id: Option<u64>,
    pub(crate) block: Option<u64>,
    pub(crate) sender: Option<Address>,
    pub(crate) nonce: Option<u64>,
    pub(crate) gas_wei: Option<Decimal>,
    pub(crate) protocol_fees_wei: Option<Decimal>,
    pub(crate) partner_fees_wei: Option<Decimal>,
    pub(crate) network_fees_wei: Option<SignedWei>,
    /// Positive for a gain.
    pub(crate) slippage_wei: Option<SignedWei>,
    /// Each token of which something was left over or missing.
    pub(crate) slippage: Vec<TokenSlippage>,
    /// Why a figure is unknown.
    pub(crate) doubt: Option<String>,
}

/// What the settlement contract gained of one token, beyond the fees.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct TokenSlippage {
    pub(crate) token: Address,
    pub(crate) atoms: Decimal<I256>,
    /// At the auction's price; null if it has none.
    pub(crate) wei: Option<SignedWei>,
}

impl RewardRow {
    /// The first of its wins that was missed.
    pub(crate) fn missed(&self) -> Option<&WinRow> {
        self.wins.iter().find(|win| win.fate.is_missed())
    }

    /// What the solver pays for the auction, as a positive amount.
    pub(crate) fn penalty(&self) -> Option<U256> {
        self.reward_wei.map(|reward| reward.0.min(I256::ZERO).unsigned_abs())
    }
}

impl OrderShares {
    pub(crate) fn add(&mut self, other: Self) {
        self.all.0 = self.all.0.saturating_add(other.all.0);
        self.in_market.0 = self.in_market.0.saturating_add(other.in_market.0);
        self.orders = self.orders.saturating_add(other.orders);
    }
}

impl TransactionKind {
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Settlement => "settlement",
            Self::Reverted => "reverted",
            Self::Other => "other",
            Self::Unread => "unread",
        }
    }
}
