//! What C21 says of one trade.

use alloy_primitives::{Address, B256, Bytes, I256, U256};
use serde::{Deserialize, Serialize};

use crate::facts::dollars::Usd;
use crate::protocol::exchanges::Protocol;
use crate::protocol::order::OrderUid;
use crate::text::{BasisPoints, Decimal};

/// How a trade's price stands against the baseline pools, from the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum PriceOutcome {
    /// At some block of its auction, the pools offered no more than the threshold allows.
    Meets,
    /// There was nothing to compare, or nothing to compare it with.
    NotChecked,
    /// The pools may have offered more, but the evidence does not establish it.
    Uncertain,
    /// The pools offered more throughout. That is grounds for a claim, on which CoW DAO decides.
    Below,
}

impl PriceOutcome {
    /// Its name in JSON and in a ledger.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Meets => "meets",
            Self::NotChecked => "not_checked",
            Self::Uncertain => "uncertain",
            Self::Below => "below",
        }
    }
}

/// One trade beside the baseline pools. Amounts in atoms are of the order's surplus token, and all
/// figures are null if no route was quoted.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct PriceCheck {
    pub(crate) uid: OrderUid,
    /// The trade's place among those of its transaction.
    #[serde(skip)]
    pub(crate) position: usize,
    pub(crate) outcome: PriceOutcome,
    /// Why it is uncertain or not checked.
    pub(crate) reason: Option<String>,
    /// How much better the baseline was, after gas and fees. It is negative if the trade was better.
    pub(crate) gap_atoms: Option<Decimal<I256>>,
    pub(crate) gap_wei: Option<Decimal<I256>>,
    pub(crate) gap_usd: Option<Usd>,
    /// The gap as a share of the baseline.
    pub(crate) gap_bps: Option<BasisPoints>,
    /// The largest gap that is let pass.
    pub(crate) threshold_atoms: Option<Decimal<U256>>,
    /// What the route gives for a sale, or asks for a purchase, before gas.
    pub(crate) baseline_atoms: Option<Decimal<U256>>,
    /// The allowance for the route's gas.
    pub(crate) gas_atoms: Option<Decimal<U256>>,
    /// The protocol and partner fees that were added back, or null if they are not certain.
    pub(crate) fees_atoms: Option<Decimal<U256>>,
    /// The block with the smallest gap.
    pub(crate) block: Option<u64>,
    /// The swaps at that block, for the sum of the transaction's trades in this direction.
    pub(crate) route: Vec<RouteHop>,
    /// For a trade below the baseline, the last day on which it can be claimed, in UTC.
    pub(crate) claim_by: Option<String>,
    /// Whether the chain's clock had passed that day.
    pub(crate) claim_expired: bool,
    /// It is uncertain only until CoW publishes the trade's fees, as it does soon after a trade.
    #[serde(skip)]
    pub(crate) awaits_fees: bool,
    /// All this in plain words.
    pub(crate) sentence: String,
    /// For a trade below the baseline, the route at each block at which it was confirmed.
    #[serde(skip)]
    pub(crate) confirmations: Vec<(u64, Vec<RouteHop>)>,
}

/// One swap of a baseline route.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct RouteHop {
    pub(crate) pool: Address,
    pub(crate) protocol: Protocol,
    /// Its id in Balancer's vault.
    pub(crate) pool_id: Option<B256>,
    /// Its fee in millionths, except for a Balancer pool.
    pub(crate) fee_ppm: Option<u32>,
    pub(crate) sell_token: Address,
    pub(crate) buy_token: Address,
    pub(crate) sell_atoms: Decimal<U256>,
    pub(crate) buy_atoms: Decimal<U256>,
    /// The pool and its tokens in words.
    #[serde(skip)]
    pub(crate) title: String,
    /// The contract and the call that repeat the quote.
    #[serde(skip)]
    pub(crate) quote_call: (Address, Bytes),
}

impl PriceCheck {
    /// For a trade below the baseline: that there are grounds for a claim, and until when.
    pub(crate) fn grounds(&self) -> String {
        match &self.claim_by {
            Some(day) if self.claim_expired => {
                format!("That was grounds for a claim under CoW's best-price rule until {day}, which has passed.")
            }
            Some(day) => format!("That is grounds for a claim under CoW's best-price rule until {day}; CoW DAO decides."),
            None => "That is grounds for a claim under CoW's best-price rule for three months after the trade; CoW DAO decides.".to_owned(),
        }
    }
}
