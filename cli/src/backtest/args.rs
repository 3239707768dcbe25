//! The flags of a backtest.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use alloy_primitives::Address;
use clap::value_parser;
use cowitness_core::backtest::{Limits, Metric, PairPattern, Verdict};
use cowitness_core::scan::Moment;
use cowitness_core::{Env, Network};

use super::driver_args::DriverArgs;
use crate::endpoints::EndpointArgs;

const EXAMPLES: &str = "\
Examples:
  cowitness backtest --chain base --since 6h --solver-url http://localhost:8080 --compete --readiness
  cowitness backtest --since 2d --solver-url http://old:8080 --solver-url http://new:8080 --html-out ab.html

Exit codes: 0 finished, 1 failed, 2 bad usage, 4 a gate tripped, 130 interrupted";

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    pub(super) window: WindowArgs,
    #[command(flatten)]
    pub(super) solvers: SolverArgs,
    #[command(flatten)]
    pub(super) rules: RuleArgs,
    #[command(flatten)]
    pub(super) driver: DriverArgs,
    #[command(flatten)]
    pub(super) view: ViewArgs,
    #[command(flatten)]
    pub(super) files: FileArgs,
    #[command(flatten)]
    pub(super) endpoints: EndpointArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Which auctions")]
pub(super) struct WindowArgs {
    /// mainnet, arbitrum-one, base, xdai, polygon, bnb, avalanche, linea, ink or plasma
    #[arg(long, alias = "network", default_value = "arbitrum-one")]
    pub(super) chain: Network,
    /// prod or staging
    #[arg(long, default_value = "prod")]
    pub(super) env: Env,
    /// The last N blocks [default: 2000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub(super) blocks: Option<u64>,
    /// From this date or time in UTC, or for this long back: 2026-07-01, 2026-07-01T14:30, 6h
    #[arg(long, value_name = "WHEN", conflicts_with_all = ["blocks", "from_block"])]
    pub(super) since: Option<Moment>,
    /// Up to this date, time or period ago, which is not included [default: now]
    #[arg(long, value_name = "WHEN", conflicts_with = "to_block")]
    pub(super) until: Option<Moment>,
    /// The first block
    #[arg(long, value_name = "N", value_parser = block)]
    pub(super) from_block: Option<u64>,
    /// The last block [default: the head]
    #[arg(long, value_name = "N", requires = "from_block")]
    pub(super) to_block: Option<u64>,
    /// Keep only the N newest auctions; 0 keeps all
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(super) max_auctions: u64,
    /// Only these auctions, such as 17,20-25; without a window, they set it
    #[arg(long, value_name = "IDS", value_delimiter = ',', value_parser = ids)]
    pub(super) auction_id: Vec<RangeInclusive<u64>>,
    /// Only auctions with a winning trade on this pair: WETH/USDC, or 'WETH->USDC' for one direction
    #[arg(long)]
    pub(super) pair: Vec<PairPattern>,
    /// Only auctions with a winning trade worth at least this much
    #[arg(long, value_name = "USD", value_parser = amount)]
    pub(super) min_usd: Option<f64>,
    /// Only auctions with a winning trade worth at most this much
    #[arg(long, value_name = "USD", value_parser = amount)]
    pub(super) max_usd: Option<f64>,
    /// The Kth of N equal parts of the blocks; `cowitness report` merges the parts
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub(super) shard: Option<(u64, u64)>,
    /// Follow the chain, with this many seconds between cycles
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    pub(super) watch: u32,
    /// Continue the run in the --json-out file
    #[arg(long, requires = "json_out")]
    pub(super) resume: bool,
    /// How many fetches run at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u16).range(1..))]
    pub(super) workers: u16,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Solvers")]
pub(super) struct SolverArgs {
    /// A solver engine, to which /solve is appended; repeat it to compare several
    #[arg(long, value_name = "URL")]
    pub(super) solver_url: Vec<String>,
    /// The name of the solver in the same position [default: solver1, solver2, …]
    #[arg(long, value_name = "NAME")]
    pub(super) solver_name: Vec<String>,
    /// A header for every solver, as 'Name: value'; may be repeated
    #[arg(long, value_name = "HEADER", env = "COWITNESS_SOLVER_HEADER", hide_env_values = true)]
    pub(super) solver_header: Vec<String>,
    /// The time for one auction [default: the chain's observed budget, or 20]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(super) solve_timeout: Option<f64>,
    /// How many auctions are with the solvers at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    pub(super) concurrency: u16,
    /// Extend orders that have since expired, in the request
    #[arg(long)]
    pub(super) clamp_validto: bool,
    /// Your own anvil fork, which is reset to each auction's start block before the solve
    #[arg(long, value_name = "URL", env = "COWITNESS_FORK_RPC", hide_env_values = true)]
    pub(super) fork_rpc: Option<String>,
    /// Do not warm the fork by sending each auction once before it is timed
    #[arg(long)]
    pub(super) cold_fork: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Judging")]
pub(super) struct RuleArgs {
    /// Fetch each competition record, and run the auction again with your solver in it
    #[arg(long)]
    pub(super) compete: bool,
    /// Run each solution at its auction's start block; needs an archive node
    #[arg(long)]
    pub(super) simulate: bool,
    /// The address under which your solver really bid. An engine takes the place of those bids, and simulations are sent from it (tx.origin); with no engine, their losses are explained
    #[arg(long, value_name = "ADDRESS")]
    pub(super) self_address: Option<Address>,
    /// Compare the winning transactions with the record's
    #[arg(long)]
    pub(super) verify_api: bool,
    /// How many of a solver's best solutions the driver proposes
    #[arg(long, value_name = "N", default_value_t = limit(Limits::OFFICIAL.max_solutions_to_propose))]
    pub(super) max_solutions_to_propose: NonZeroUsize,
    /// How many of those the auction admits
    #[arg(long, value_name = "N", default_value_t = limit(Limits::OFFICIAL.max_solutions_per_solver))]
    pub(super) max_solutions_per_solver: NonZeroUsize,
    /// How many solutions can win one auction
    #[arg(long, value_name = "N", default_value_t = limit(Limits::OFFICIAL.max_winners))]
    pub(super) max_winners: NonZeroUsize,
    /// The longest response that the driver reads
    #[arg(long, value_name = "N", default_value_t = limit(Limits::OFFICIAL.max_response_bytes))]
    pub(super) max_response_bytes: NonZeroUsize,
}

/// Shared with `cowitness report`.
#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub(super) struct ViewArgs {
    /// Give each solver a verdict: READY, REVIEW or NOT READY
    #[arg(long)]
    pub(super) readiness: bool,
    /// The attempted auctions that READY needs [default: 500]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub(super) min_evidence: Option<u64>,
    /// Exit with 4 if any solver's verdict is this or worse
    #[arg(long, value_name = "VERDICT", requires = "readiness", ignore_case = true)]
    pub(super) fail_on: Option<Gate>,
    /// Exit with 4 if the second of two solvers is worse than the first
    #[arg(long)]
    pub(super) fail_on_regression: bool,
    /// What decides between two solvers; both are always shown [default: score]
    #[arg(long, ignore_case = true)]
    pub(super) metric: Option<MetricArg>,
    /// The share of wins that fail to settle, for the penalties [default: that of the real wins]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    pub(super) failure_rate: Option<f64>,
    /// Show the field's consistency rewards (CIP-85); implies --compete
    #[arg(long)]
    pub(super) reward_ev: bool,
    /// The weekly consistency pool, for an estimate in COW
    #[arg(long, value_name = "COW", value_parser = amount)]
    pub(super) consistency_budget: Option<f64>,
    /// Write the report as one HTML page
    #[arg(long, value_name = "FILE")]
    pub(super) html_out: Option<PathBuf>,
    /// A JSON object of addresses and the names to show for them
    #[arg(long, value_name = "FILE")]
    pub(super) solver_map: Option<PathBuf>,
    /// Print no colours
    #[arg(long)]
    pub(super) no_color: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Files and progress")]
pub(super) struct FileArgs {
    /// Write a line of JSON for each auction, and one for the window
    #[arg(long, value_name = "FILE")]
    pub(super) json_out: Option<PathBuf>,
    /// Where fetched data is kept; '' for nowhere
    #[arg(long, value_name = "DIR", default_value = ".cowbt-cache")]
    pub(super) cache_dir: String,
    /// Neither read nor write the cache
    #[arg(long)]
    pub(super) no_cache: bool,
    /// Store all that is needed to repeat the run offline
    #[arg(long, value_name = "DIR", conflicts_with = "bodies_dir")]
    pub(super) archive_bodies: Option<PathBuf>,
    /// Replay from such an archive, never from the bucket
    #[arg(long, value_name = "DIR")]
    pub(super) bodies_dir: Option<PathBuf>,
    /// Store the competition records here, and read them back
    #[arg(long, value_name = "DIR")]
    pub(super) archive_dir: Option<PathBuf>,
    /// Store the solvers' responses
    #[arg(long, value_name = "DIR")]
    pub(super) archive_responses: Option<PathBuf>,
    /// Warn if an auction is older than this
    #[arg(long, value_name = "HOURS", default_value_t = 6.0)]
    pub(super) max_age_hours: f64,
    /// Show no progress
    #[arg(long)]
    pub(super) quiet: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Gate {
    NotReady,
    Review,
}

impl Gate {
    pub(super) fn verdict(self) -> Verdict {
        match self {
            Self::NotReady => Verdict::NotReady,
            Self::Review => Verdict::Review,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum MetricArg {
    /// The protocol's score
    Score,
    /// The solver's net earnings
    Net,
}

impl From<MetricArg> for Metric {
    fn from(metric: MetricArg) -> Self {
        match metric {
            MetricArg::Score => Self::Score,
            MetricArg::Net => Self::Net,
        }
    }
}

pub(super) fn percentage(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim().trim_end_matches('%').trim_end().parse().ok();
    percent
        .filter(|it| (0.0..=100.0).contains(it))
        .ok_or("give a percentage from 0 to 100, such as 5")
}

fn limit(default: usize) -> NonZeroUsize {
    NonZeroUsize::new(default).unwrap_or(NonZeroUsize::MIN)
}

fn block(text: &str) -> Result<u64, std::num::ParseIntError> {
    Ok(text.parse::<i64>()?.max(0).unsigned_abs())
}

pub(super) fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
    seconds.ok_or("give a number of seconds above 0 and up to 86400")
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let amount = text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0);
    amount.ok_or("give a plain number that is not negative, such as 2500")
}

fn ids(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let ids = crate::input::auction_id(first)?..=crate::input::auction_id(last)?;
    if ids.is_empty() { Err("write a range with the smaller id first") } else { Ok(ids) }
}

fn shard(text: &str) -> Result<(u64, u64), &'static str> {
    let parts =
        text.split_once('/').and_then(|(k, n)| k.trim().parse().ok().zip(n.trim().parse().ok()));
    parts
        .filter(|(k, n)| (1..=*n).contains(k))
        .ok_or("write it as K/N with K from 1 to N, such as 2/8")
}
