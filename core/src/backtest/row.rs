//! One line of a run: an auction, its winners and each solver's answer.
//!
//! Reports are drawn from rows alone, so a saved run reads the same as a live one. Rows of
//! cow-backtester lack the newer keys, which therefore all have defaults.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256};
use serde::{Deserialize, Serialize};

use super::numbers::{Counts, Wei};
use super::official::report::{Official, Winners, WonOrder};
use super::settings::BudgetSource;
use crate::protocol::network::Env;
use crate::protocol::order::OrderUid;
use crate::scan::Blocks;
use crate::text::Decimal;

/// The version of the keys that cowitness adds to rows and `_meta` lines.
pub(crate) const FORMAT: u32 = 1;

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The result of one auction. It serializes as one line of JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Row {
    pub(crate) v: String,
    pub(crate) chain: String,
    pub(crate) env: Env,
    pub(crate) auction_id: u64,
    pub(crate) settlement_block: u64,
    pub(crate) block_ts: Option<u64>,
    pub(crate) age_hours: Option<f64>,
    pub(crate) winner_txs: Vec<WinnerTx>,
    pub(crate) winner_surplus_wei: Wei,
    pub(crate) winner_fee_wei: Wei,
    pub(crate) baseline_quality: String,
    pub(crate) body_sha256: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) api_check: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) auction_start_block: Option<Option<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) auction_deadline_block: Option<Option<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) auction_start_ts: Option<Option<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) winner_reference_score: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) expired_orders_pct: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) validto_clamped: usize,
    #[serde(skip_serializing_if = "Vec::is_empty", with = "crate::wire::in_order")]
    #[cfg_attr(feature = "schemas", schemars(with = "BTreeMap<String, Entry>"))]
    pub(crate) solvers: Vec<(String, Entry)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) original_deadline: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) replay_deadline: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) budget_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) budget_source: Option<BudgetSource>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) original_budget_upper_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) original_budget_upper_basis: Option<String>,

    pub(crate) format: u32,
    pub(crate) run: Option<Stamp>,
    pub(crate) winner_trades: Vec<TradeSurplus>,
    /// Winning trades that add nothing, by reason.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) trade_exclusions: Counts,
    /// Transactions that named this auction but did not prove it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) foreign_txs: u64,
    /// Settlements within the window that the record names, and that the node's logs left out.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) txs_missed_by_scan: u64,
    /// The chain had not yet passed the time in which another winner may settle.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) winners_may_be_incomplete: bool,
    /// How many pools `--liquidity baseline` put into a body that had none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pools_added: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) record: Option<RecordState>,
    /// How many pools the body offered to the solvers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) body_pools: Option<usize>,
    pub(crate) official: Option<Winners>,
}

impl Row {
    /// The real winner of an order in this auction.
    pub(crate) fn winner_of(&self, uid: OrderUid) -> Option<&WonOrder> {
        self.official.as_ref()?.orders.iter().find(|won| won.order.uid == uid)
    }
}

/// Ties a line to its run. A run that is killed writes no `_meta`, so each row carries this.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Stamp {
    /// The fingerprint of the settings.
    pub settings: String,
    /// The blocks of the whole window, before any sharding.
    pub window: Blocks,
    /// This share of that many.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<(u64, u64)>,
    /// The number of the watch cycle, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cycle: Option<u64>,
}

impl Stamp {
    /// The blocks that this run covers.
    pub fn blocks(&self) -> Blocks {
        let (share, of) = self.shard.unwrap_or((1, 1));
        let start = |share: u64| {
            let offset =
                u128::from(self.window.count()) * u128::from(share) / u128::from(of.max(1));
            self.window.0.saturating_add(u64::try_from(offset).unwrap_or(u64::MAX))
        };
        Blocks(start(share.saturating_sub(1)), start(share).saturating_sub(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum RecordState {
    Found,
    /// The API says that there is none.
    Absent,
    /// The API did not answer.
    Unavailable,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct WinnerTx {
    pub(crate) tx: B256,
    pub(crate) block: u64,
    pub(crate) submitter: Address,
    pub(crate) entry: String,
    pub(crate) surplus_wei: Wei,
    pub(crate) fee_wei: Wei,
    pub(crate) trades: usize,
}

/// An order, and the groups under which reports count it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Label {
    pub(crate) uid: OrderUid,
    pub(crate) pair: String,
    pub(crate) size: String,
}

/// A trade's surplus before fees.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct TradeSurplus {
    pub(crate) order: Label,
    pub(crate) surplus_wei: Decimal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Outcome {
    #[default]
    Answered,
    DeadlineMiss,
    Transport,
}

/// One solver's answer. A failed one has none of the keys before `latency_ms`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Entry {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) solve_error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) driver_result: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) best_surplus_wei: Option<Wei>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) best_single_wei: Option<Wei>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) n_solutions: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) n_valid: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) invalid: Option<Counts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fairness: Option<Fairness>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fairness_filtered: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) valid_zero_surplus: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) udcp_checked: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) udcp_violations: Option<u64>,
    pub(crate) latency_ms: u64,
    pub(crate) outcome: Outcome,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) flags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) field_rank: Option<FieldRank>,
    /// The trades that make up `best_surplus_wei`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) trades: Vec<TradeSurplus>,
    pub(crate) official: Option<Official>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Fairness {
    Evaluated,
    NotEvaluated,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct FieldRank {
    pub(crate) rank: usize,
    pub(crate) field_size: usize,
    pub(crate) winner_solver: Option<Address>,
    pub(crate) winner_score_wei: Wei,
    pub(crate) gap_to_winner_bps: Option<f64>,
    pub(crate) beats_winner: bool,
    pub(crate) filtered_out_bids: usize,
    pub(crate) field_solvers: usize,
    pub(crate) rank_basis: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) historical_self: Option<HistoricalBid>,
    pub(crate) score_wei: Wei,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rank_combined: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) combined_score_wei: Option<Wei>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct HistoricalBid {
    pub(crate) score_wei: Wei,
    pub(crate) ranking: Option<u64>,
    pub(crate) is_winner: bool,
    pub(crate) filtered_out: bool,
}
