//! The flags of `cowitness audit`.

use std::path::PathBuf;

use anyhow::Context;
use cowitness_core::audit::Scope;
use cowitness_core::fetch::Millis;
use cowitness_core::report::Terminal;
use cowitness_core::runs::audit::{Plan, Start, WatchPlan};
use cowitness_core::scan::Moment;
use cowitness_core::{Env, Network};

use crate::cache::CacheArgs;
use crate::endpoints::EndpointArgs;
use crate::fee_schedule::FeeScheduleArgs;
use crate::output;
use crate::pacing::{self, PaceArgs};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cowitness audit --network base --owner 0xWALLET
  cowitness audit --network base --solver 0xSOLVER --since 6h --html solver.html
  cowitness audit --network gnosis --watch --webhook https://hooks.example/KEY

Exit codes: 1 if any settlement is a VIOLATION, else 3 if something could not be covered, else 2 if
any is UNCERTAIN, else 0.")]
pub(crate) struct Args {
    /// The chain, by name or id [default: that of --rpc-url]
    #[arg(long, value_name = "NAME")]
    pub(super) network: Option<Network>,
    /// Only this wallet's trades; without a range, all that the API lists
    #[arg(long, value_name = "ADDR", value_parser = Scope::owner, conflicts_with = "solver")]
    owner: Option<Scope>,
    /// Only this solver's settlements, and its late and unsettled wins; repeat it for a team's addresses
    #[arg(long, value_name = "ADDR", value_parser = Scope::solver)]
    solver: Vec<Scope>,
    /// The first block
    #[arg(long, value_name = "N", conflicts_with = "since")]
    from_block: Option<u64>,
    /// The last block [default: the newest]
    #[arg(long, value_name = "N", conflicts_with = "watch")]
    to_block: Option<u64>,
    /// Start this long before the last block, such as 30m, 6h or 2d
    #[arg(long, value_name = "PERIOD")]
    since: Option<Moment>,
    /// Only the newest N settlements found
    #[arg(long, value_name = "N", conflicts_with = "watch", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// prod or staging
    #[arg(long, value_name = "ENV", default_value = "prod")]
    env: Env,
    #[command(flatten)]
    pub(super) fee_schedule: FeeScheduleArgs,
    #[command(flatten)]
    pub(super) output: OutputArgs,
    #[command(flatten)]
    pub(super) watch: WatchArgs,
    #[command(flatten)]
    pub(super) pace: PaceArgs,
    #[command(flatten)]
    pub(super) cache: CacheArgs,
    #[command(flatten)]
    pub(super) endpoints: EndpointArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputArgs {
    /// Print JSON Lines: one for each settlement, then a summary
    #[arg(long)]
    json: bool,
    /// Also write the JSON Lines to a file; a watch appends to it
    #[arg(long, value_name = "FILE")]
    pub(super) json_out: Option<PathBuf>,
    /// Also write one row for each settlement as CSV
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub(super) csv: Option<PathBuf>,
    /// Also write the report as one HTML file
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub(super) html: Option<PathBuf>,
    /// Print no colours
    #[arg(long)]
    no_color: bool,
}

impl OutputArgs {
    /// Prints `value` as a line of JSON or as text, whichever was asked for.
    pub(super) fn print<T: serde::Serialize>(
        &self,
        value: &T,
        text: impl FnOnce(&T, Terminal) -> String,
    ) -> anyhow::Result<()> {
        output::print(&if self.json {
            serde_json::to_string(value)? + "\n"
        } else {
            text(value, output::terminal(self.no_color))
        })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Watching")]
pub(super) struct WatchArgs {
    /// Follow the chain until stopped, from the saved position or else from now
    #[arg(long)]
    pub(super) watch: bool,
    /// Where the position is kept [default: cowitness-watch-<network>-<whose>.json]
    #[arg(long, value_name = "FILE", requires = "watch")]
    pub(super) state: Option<PathBuf>,
    /// POST each violation, lasting uncertainty and warning here, as JSON [env: COWITNESS_WEBHOOK]
    #[arg(long, value_name = "URL", requires = "watch")]
    webhook: Option<String>,
    /// Time between two looks at the chain
    #[arg(long, value_name = "SECONDS", default_value = "12", value_parser = pacing::seconds, requires = "watch")]
    interval: Millis,
    /// Stay this many blocks behind the newest
    #[arg(long, value_name = "N", default_value_t = 2, requires = "watch")]
    confirmations: u64,
    /// How long to keep looking again at an uncertain settlement before reporting it
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = pacing::seconds, requires = "watch")]
    patience: Millis,
}

impl Args {
    pub(super) fn plan(&self, network: Network) -> Plan {
        let scope = self.owner.or(self.solver.first().copied()).unwrap_or(Scope::Everything);
        let mut plan = Plan::new(network, self.env, scope);
        plan.others = self.solver.iter().skip(1).filter_map(|solver| solver.address()).collect();
        plan.start = self.from_block.map(Start::Block).or(self.since.map(Start::from));
        plan.last_block = self.to_block;
        plan.limit = self.limit.map(|limit| limit as usize);
        plan
    }
}

impl WatchArgs {
    pub(super) fn plan(&self) -> anyhow::Result<WatchPlan> {
        let from_environment =
            || std::env::var("COWITNESS_WEBHOOK").ok().filter(|url| !url.is_empty());
        let webhook = self.webhook.clone().or_else(from_environment);
        let mut plan = WatchPlan::default();
        plan.interval = self.interval;
        plan.confirmations = self.confirmations;
        plan.patience = self.patience;
        plan.webhook = webhook.as_deref().map(checked_url).transpose()?;
        Ok(plan)
    }
}

/// The URL may hold a key, so the error does not show it.
fn checked_url(text: &str) -> anyhow::Result<String> {
    let url = reqwest::Url::parse(text.trim()).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(String::from).context("--webhook is not an http:// or https:// URL")
}
