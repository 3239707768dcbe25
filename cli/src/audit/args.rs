//! The flags of `cowitness audit`.

use std::path::PathBuf;

use anyhow::Context;
use cowitness_core::Env;
use cowitness_core::audit::{PartnerCut, Wallet};
use cowitness_core::fetch::Millis;
use cowitness_core::report::Terminal;
use cowitness_core::runs::audit::{Start, StatementPlan, WatchPlan};
use cowitness_core::scan::Moment;

use crate::cache::CacheArgs;
use crate::endpoints::EndpointArgs;
use crate::fee_schedule::FeeScheduleArgs;
use crate::output;
use crate::pacing::{self, PaceArgs};
use crate::rpc_map::RpcMapArgs;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cowitness audit --network base --owner 0xWALLET
  cowitness audit --owner Treasury=0xA --owner Grants=gno:0xB --network mainnet --network base \\
      --since 2026-07-01 --until 2026-10-01 --ledger q3.csv --html q3.html --bundles q3
  cowitness audit --network base --partner 0xRECIPIENT --since 2026-09-01 --until 2026-10-01
  cowitness audit --network base --solver 0xSOLVER --since 6h --html solver.html
  cowitness audit --network gnosis --watch --webhook https://hooks.example/KEY

Exit codes: 1 if any settlement is a VIOLATION, else 3 if something could not be covered, else 2 if
any is UNCERTAIN, else 0.")]
pub(crate) struct Args {
    /// A chain, by name or id; repeat it for several [default: the wallets' own, or that of --rpc-url]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(super) network: Vec<String>,
    /// A wallet, as 0x…, LABEL=0x…, base:0x… or an explorer's link; repeat it for several. Without
    /// dates or blocks, all its trades that the API lists
    #[arg(long, value_name = "ADDR", conflicts_with = "solver")]
    owner: Vec<String>,
    /// Only this solver's settlements, and its late and unsettled wins; repeat it for a team's addresses
    #[arg(long, value_name = "ADDR")]
    solver: Vec<Wallet>,
    /// Only the trades that pay a partner fee to this address, and what they earned it
    #[arg(long, value_name = "ADDR", conflicts_with_all = ["owner", "solver", "watch"])]
    partner: Option<Wallet>,
    /// CoW's share of the partner's fees [default: 25]
    #[arg(long, alias = "cut", value_name = "PERCENT", requires = "partner")]
    partner_cut: Option<PartnerCut>,
    /// The first block
    #[arg(long, value_name = "N", conflicts_with = "since")]
    from_block: Option<u64>,
    /// The last block [default: the newest]
    #[arg(long, value_name = "N", conflicts_with = "watch")]
    to_block: Option<u64>,
    /// The start: a UTC date or time, such as 2026-07-01, or a period before the end, such as 6h
    #[arg(long, value_name = "WHEN")]
    since: Option<Moment>,
    /// The end, which is itself left out: a UTC date or time, or a period before now [default: now]
    #[arg(long, value_name = "WHEN", conflicts_with_all = ["to_block", "watch"])]
    until: Option<Moment>,
    /// Search the chain's logs for the wallets' trades too, and not only the API's list
    #[arg(long, conflicts_with = "watch")]
    scan: bool,
    /// Only the newest N settlements found on each chain
    #[arg(long, value_name = "N", conflicts_with = "watch", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Also compare each price with the public pools of its day; needs a node with that state
    #[arg(long)]
    pub(super) best_price: bool,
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
    pub(super) rpc_map: RpcMapArgs,
    #[command(flatten)]
    pub(super) endpoints: EndpointArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputArgs {
    /// Print JSON Lines: one for each settlement, then a summary
    #[arg(long)]
    pub(super) json: bool,
    /// Also write the JSON Lines to a file; a watch appends to it
    #[arg(long, value_name = "FILE")]
    pub(super) json_out: Option<PathBuf>,
    /// Also write one row for each settlement as CSV
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub(super) csv: Option<PathBuf>,
    /// Also write the report as one HTML file
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub(super) html: Option<PathBuf>,
    /// Also write the report as Markdown
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub(super) markdown: Option<PathBuf>,
    /// Also write a ledger as CSV: one row for each fill, with exact amounts and dollars
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub(super) ledger: Option<PathBuf>,
    /// Also save the reports with all their evidence in this folder, for `cowitness verify`
    #[arg(long, value_name = "DIR", conflicts_with = "watch")]
    pub(super) bundles: Option<PathBuf>,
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
    /// What raises an alert: unsettled, late, violation, uncertain, warning, slippage:AMOUNT (a loss
    /// in the chain's coin), silent:PERIOD [default: violation,uncertain,warning,unsettled]
    #[arg(long, value_name = "LIST", requires = "watch")]
    alert_on: Vec<String>,
    /// POST each alert here, as JSON [env: COWITNESS_WEBHOOK]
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
    pub(super) fn plan(&self) -> anyhow::Result<StatementPlan> {
        let mut plan = StatementPlan::default();
        for name in self.network.iter().filter(|name| !name.trim().is_empty()) {
            plan.add_network(name);
        }
        for (index, wallet) in self.owner.iter().enumerate() {
            plan.add_wallet(wallet).with_context(|| format!("--owner number {}", index + 1))?;
        }
        plan.solvers = self.solver.iter().map(Wallet::address).collect();
        plan.partner = self.partner.as_ref().map(Wallet::address);
        plan.networks.extend(self.solver.iter().chain(&self.partner).filter_map(Wallet::network));
        if let Some(cut) = self.partner_cut {
            plan.partner_cut = cut;
        }
        plan.env = self.env;
        plan.start = self.from_block.map(Start::Block).or(self.since.map(Start::from));
        plan.until = self.until;
        plan.last_block = self.to_block;
        plan.limit = self.limit.map(|limit| limit as usize);
        plan.scans = self.scan;
        plan.keeps_rows = self.output.csv.is_some();
        plan.saves_evidence = self.output.bundles.is_some();
        Ok(plan)
    }

    /// Whether text output has a line for each settlement. A report on a period has none, so that
    /// what it could not cover stands at the very top.
    pub(super) fn lists_settlements(&self, plan: &StatementPlan) -> bool {
        let has_dates = self.until.is_some() || matches!(self.since, Some(Moment::At(_)));
        let is_report =
            self.partner.is_some() || self.owner.len() > 1 || (has_dates && !self.owner.is_empty());
        self.watch.watch || !(is_report || plan.chains().len() > 1 || plan.has_left_out())
    }
}

impl WatchArgs {
    pub(super) fn plan(&self, has_solver: bool) -> anyhow::Result<WatchPlan> {
        let from_environment =
            || std::env::var("COWITNESS_WEBHOOK").ok().filter(|url| !url.is_empty());
        let webhook = self.webhook.clone().or_else(from_environment);
        let mut plan = WatchPlan::default();
        plan.interval = self.interval;
        plan.confirmations = self.confirmations;
        plan.patience = self.patience;
        if !self.alert_on.is_empty() {
            plan.alert_on = self.alert_on.join(",").parse().context("cannot read --alert-on")?;
            anyhow::ensure!(
                has_solver || !plan.alert_on.needs_solver(),
                "unsettled, slippage and silent are alerts on a solver's wins; name it with --solver"
            );
        }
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
