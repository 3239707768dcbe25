//! The `_meta` line that closes a window: what was covered, and how the run was made.

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};

use super::compare::Metric;
use super::numbers::{Counts, sum, tally, tally_all};
use super::row::{FORMAT, Stamp, is_default};
use super::settings::{BudgetSource, Settings};
use super::settled::Skip;
use crate::protocol::network::Env;
use crate::scan::{Blocks, Position, Sighting};

/// The number of attempted auctions that READY needs unless the user says otherwise.
pub(crate) const MIN_EVIDENCE: u64 = 500;

/// One window's coverage. The keys up to `validto_clamped_auctions` are cow-backtester's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Meta {
    pub(crate) v: String,
    pub(crate) chain: String,
    pub(crate) env: Env,
    pub(crate) from_block: u64,
    pub(crate) to_block: u64,
    pub(crate) budget_s: f64,
    pub(crate) budget_source: Option<BudgetSource>,
    /// `s3` or `archive`.
    pub bodies_source: String,
    /// The path as typed.
    pub archive_bodies: Option<String>,
    /// The path as typed.
    pub bodies_dir: Option<String>,
    /// The cap; 0 for none.
    pub max_auctions: u64,
    pub(crate) threshold_profile: String,
    /// Transactions with a trade in the window.
    pub settlement_txs_found: u64,
    /// Auctions that they name, before any cap or filter.
    pub auctions_formed: u64,
    pub(crate) rows: u64,
    pub(crate) skipped: Counts,
    pub(crate) failed_ranges: Vec<Blocks>,
    pub(crate) unscanned_blocks: u64,
    pub(crate) competition_missing: u64,
    pub(crate) validto_clamped_auctions: u64,

    pub(crate) format: u32,
    /// `None` in a line of cow-backtester.
    pub run: Option<Stamp>,
    /// The window was not finished.
    pub partial: bool,
    /// Auctions that a filter left out.
    pub not_selected: u64,
    /// Transactions that a watch will look at again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deferred: Vec<Deferred>,
    /// Where a watch has got to, with the hashes by which it notices a reorganisation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) position: Option<Position>,
    /// What a restarted watch needs to tell a late log from one that it has had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) taken_up: Option<TakenUp>,
    /// Troubles that a reader should know of, such as an archive that could not be written.
    pub notices: Vec<String>,
    /// How often the cache had an entry, lacked one and was written to.
    pub cache: Option<[u64; 3]>,
    /// What shaped the rows, of which `run` has only the digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) settings: Option<serde_json::Value>,
    /// What shapes the report but not the rows.
    pub options: Options,
}

/// The recent transactions that a watch has dealt with.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct TakenUp {
    /// The list is complete from this block on.
    pub(crate) from_block: u64,
    /// In a `_meta` line, only those that no row names.
    pub(crate) places: Vec<Sighting>,
}

/// A transaction whose auction could not be replayed yet.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Deferred {
    /// The transaction.
    pub place: Sighting,
    /// When it was first put off, in seconds since 1970.
    pub since: u64,
    /// Whether its auction has been counted as formed.
    pub is_formed: bool,
}

/// The choices behind a report.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Options {
    /// Whether a verdict was asked for.
    pub readiness: bool,
    /// The attempted auctions that READY needs; `None` for 500.
    pub min_evidence: Option<u64>,
    /// Whether the consistency leaderboard was asked for.
    pub reward_ev: bool,
    /// The weekly consistency pool in COW.
    pub consistency_budget: Option<f64>,
    /// Older auctions get a warning.
    pub max_age_hours: Option<f64>,
    /// How many auctions were with the solvers at once.
    pub concurrency: usize,
    /// The solvers' URLs without their secrets, in order.
    pub solver_urls: Vec<String>,
    /// A command that repeats the run.
    pub reproduce: Option<String>,
    /// The percentage of wins that is taken not to settle; `None` for the rate in the window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure_rate_pct: Option<f64>,
    /// What decides between two solvers.
    #[serde(skip_serializing_if = "is_default")]
    pub metric: Metric,
    pub(crate) self_address: Option<Address>,
    pub(crate) simulate: bool,
    pub(crate) fork: bool,
    pub(crate) filtered: bool,
    /// The auctions were picked by id, so they stand for no stretch of time.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) by_id: bool,
}

impl Meta {
    /// A window of which nothing is known yet.
    pub fn new(settings: &Settings, stamp: &Stamp, options: Options) -> Self {
        let Blocks(from_block, to_block) = stamp.blocks();
        Self {
            v: crate::VERSION.to_owned(),
            chain: settings.chain().to_owned(),
            env: settings.env,
            // A watch cycle that only retries has no blocks of its own.
            from_block: from_block.min(to_block),
            to_block,
            budget_s: settings.budget.seconds,
            budget_source: Some(settings.budget.source),
            threshold_profile: "default".to_owned(),
            format: FORMAT,
            run: Some(stamp.clone()),
            settings: serde_json::to_value(settings).ok(),
            options: Options {
                by_id: !settings.selection.ids.is_empty(),
                self_address: settings.self_address,
                simulate: settings.simulate,
                fork: settings.fork,
                filtered: settings.selection != Default::default(),
                ..options
            },
            ..Self::default()
        }
    }

    /// Counts transactions or auctions that get no row.
    pub(crate) fn skip(&mut self, reason: Skip, times: u64) {
        if times > 0 {
            tally(&mut self.skipped, reason.key(), times);
        }
    }

    /// Notes blocks that could not be scanned.
    pub fn add_gaps(&mut self, gaps: impl IntoIterator<Item = Blocks>) {
        self.failed_ranges = Blocks::joined(self.failed_ranges.iter().copied().chain(gaps));
        self.unscanned_blocks = sum(self.failed_ranges.iter().map(|range| range.count()));
    }

    /// Skips that leave real settlements out of the field. A revert settled nothing, another
    /// environment has its own field, the fast path has none, and an auction without a transaction of its own is counted
    /// already by its transactions.
    pub(crate) fn exclusions(&self) -> Counts {
        let mut exclusions = self.skipped.clone();
        exclusions.remove(Skip::Reverted.key());
        exclusions.remove(Skip::OtherEnvironment.key());
        exclusions.remove(Skip::FastPath.key());
        exclusions.remove(Skip::BodyUidMismatch.key());
        exclusions
    }

    /// Adds the counts of an earlier window. The options stay those of this one.
    pub(crate) fn include(&mut self, other: &Self) {
        self.from_block = self.from_block.min(other.from_block);
        self.to_block = self.to_block.max(other.to_block);
        self.max_auctions = self.max_auctions.max(other.max_auctions);
        self.settlement_txs_found =
            self.settlement_txs_found.saturating_add(other.settlement_txs_found);
        self.auctions_formed = self.auctions_formed.saturating_add(other.auctions_formed);
        self.rows = self.rows.saturating_add(other.rows);
        self.not_selected = self.not_selected.saturating_add(other.not_selected);
        self.partial |= other.partial;
        self.options.filtered |= other.options.filtered;
        self.options.by_id |= other.options.by_id;
        self.options.concurrency = self.options.concurrency.max(other.options.concurrency);
        tally_all(&mut self.skipped, &other.skipped);
        self.add_gaps(other.failed_ranges.iter().copied());
        for notice in &other.notices {
            if !self.notices.contains(notice) {
                self.notices.push(notice.clone());
            }
        }
    }
}

/// What no backtest can show, or this one did not.
pub(crate) fn caveats(options: &Options) -> [&'static str; 5] {
    [
        if options.fork {
            "The fork was reset to each auction's start block. Liquidity that lives off chain, such as a market maker's quotes, is still today's."
        } else {
            "The winners are historical, but a solver that reads the chain sees today's liquidity. --fork-rpc gives it the state that the bidders saw."
        },
        "Surplus is counted before fees, over the signed limits, at uniform prices. Figures called official are the protocol's score; its rewards are estimates.",
        "Rivals bid as they really did and do not react. Only auctions with a settlement are seen, so success rates are at best upper bounds.",
        if options.simulate {
            "A simulation runs at the start block. A real settlement lands some blocks later and can still fail."
        } else {
            "Routes were not run: a step on one of the body's pools is recomputed from it, and any other is taken as declared. --simulate runs them."
        },
        "A wrapped settlement is scored from its inner settle() call. Where that is hidden, the delivered amounts stand in, as a lower bound.",
    ]
}
