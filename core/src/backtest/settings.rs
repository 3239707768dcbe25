//! What a run was asked to do.

use alloy_primitives::{Address, U256};
use serde::{Deserialize, Serialize};

use super::row::is_default;
use crate::fetch::evidence::sha256;
use crate::protocol::network::{Env, Network};

/// The limits of the driver and the autopilot. The default is theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Limits {
    /// The driver proposes this many of a solver's best solutions.
    pub max_solutions_to_propose: usize,
    /// The autopilot admits this many solutions of one solver.
    pub max_solutions_per_solver: usize,
    /// An auction has at most this many winners.
    pub max_winners: usize,
    /// The driver refuses a longer response.
    pub max_response_bytes: usize,
}

impl Limits {
    /// The defaults of the official driver and autopilot.
    pub const OFFICIAL: Self = Self {
        max_solutions_to_propose: 1,
        max_solutions_per_solver: 3,
        max_winners: 20,
        max_response_bytes: 30_000_000,
    };
}

impl Default for Limits {
    fn default() -> Self {
        Self::OFFICIAL
    }
}

/// How the solver's driver is configured. Real configurations are private.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DriverOptions {
    /// Whether it also bids merges of the engine's solutions.
    pub merge_solutions: bool,
    /// The most trades in one merge.
    pub max_orders_per_merged_solution: usize,
    /// Whether it unwraps for orders that buy the native coin. If not, the engine must.
    pub insert_unwraps: bool,
    /// The share of its input that a step on one of the body's pools may take in addition.
    pub relative_slippage: f64,
    /// The most that this addition may be worth, in wei.
    pub absolute_slippage: Option<U256>,
}

impl DriverOptions {
    /// The official driver's defaults. It has none for the relative slippage, so that is its example's.
    pub const OFFICIAL: Self = Self {
        merge_solutions: false,
        max_orders_per_merged_solution: 3,
        insert_unwraps: true,
        relative_slippage: 0.1,
        absolute_slippage: None,
    };
}

impl Default for DriverOptions {
    fn default() -> Self {
        Self::OFFICIAL
    }
}

/// The pools that a solver is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Liquidity {
    /// Those of the archived body, which may be none.
    #[default]
    Body,
    /// A body without pools gets those of the public exchanges at its start block, for the tokens
    /// of the orders that were really executed. It needs the records, and an archive node.
    Baseline,
}

/// The time that a solver gets for one auction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Budget {
    /// In seconds.
    pub seconds: f64,
    /// Where the figure comes from.
    pub source: BudgetSource,
}

/// Where a [`Budget`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub enum BudgetSource {
    /// The user.
    Override,
    /// Measurements of production, as published by cow-backtester.
    Observed,
    /// Neither, so it is too loose for a verdict.
    Assumed,
}

impl Budget {
    /// The user's figure, or else the chain's.
    pub fn new(network: Network, given: Option<f64>) -> Self {
        let (seconds, source) = match (given, network.chain().solve_seconds) {
            (Some(seconds), _) => (seconds, BudgetSource::Override),
            (None, Some(seconds)) => (seconds, BudgetSource::Observed),
            (None, None) => (20.0, BudgetSource::Assumed),
        };
        Self { seconds, source }
    }
}

/// Everything that shapes a row.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Settings {
    /// The chain.
    pub network: Network,
    /// The environment.
    pub env: Env,
    /// The solvers' names.
    pub solvers: Vec<String>,
    /// Their time for one auction.
    pub budget: Budget,
    /// Whether the competition record is used at all.
    pub records: bool,
    /// Whether answers are ranked against the record's bids.
    pub compete: bool,
    /// Whether the winning transactions are compared with the record's.
    pub verify_api: bool,
    /// Whether expired orders are extended in the request.
    pub clamp_valid_to: bool,
    /// Whether solutions are simulated.
    pub simulate: bool,
    /// Whether a fork is reset for each auction.
    pub fork: bool,
    /// The address under which the solver really bid.
    pub self_address: Option<Address>,
    /// The driver's and the autopilot's limits.
    pub limits: Limits,
    /// Which auctions are replayed.
    pub selection: super::selection::Selection,
    // A setting that 0.1.0 lacked is left out at its default, so that its runs keep their fingerprint.
    /// The driver's configuration.
    #[serde(skip_serializing_if = "is_default")]
    pub driver: DriverOptions,
    /// Whether a fork is timed as it is after its reset, with no untimed solve to fill its cache.
    #[serde(skip_serializing_if = "is_default")]
    pub cold_fork: bool,
    /// The pools that solvers are shown.
    #[serde(skip_serializing_if = "is_default")]
    pub liquidity: Liquidity,
    /// Whether a row has every real bid, and each solution's route.
    #[serde(skip)]
    pub(crate) is_detailed: bool,
}

impl Settings {
    /// Settings without solvers or options.
    pub fn new(network: Network, env: Env) -> Self {
        Self {
            network,
            env,
            solvers: Vec::new(),
            budget: Budget::new(network, None),
            records: false,
            compete: false,
            verify_api: false,
            clamp_valid_to: false,
            simulate: false,
            fork: false,
            self_address: None,
            limits: Limits::default(),
            selection: Default::default(),
            driver: DriverOptions::default(),
            cold_fork: false,
            liquidity: Liquidity::Body,
            is_detailed: false,
        }
    }

    /// A short digest, by which a resumed run knows its own rows.
    pub fn fingerprint(&self) -> String {
        let text = serde_json::to_string(self).unwrap_or_else(|_| format!("{self:?}"));
        sha256(text.as_bytes()).chars().take(12).collect()
    }

    /// The chain's name in rows and in the paths of stored files.
    pub fn chain(&self) -> &'static str {
        self.network.chain().bucket_segment.unwrap_or(self.network.name())
    }

    /// How many blocks apart the settlements of one auction may lie: three times its deadline.
    pub fn settling_blocks(&self) -> u64 {
        3 * self.network.chain().deadline_blocks
    }
}
