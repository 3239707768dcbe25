//! `cowitness penalty-cap`.

mod batch;
mod vectors;

use std::path::PathBuf;

use anyhow::{Context, bail};
use cowitness_core::penalty_cap::{self, Options, Report, Settings, Verdict};
use cowitness_core::{Env, Network};

use crate::certify::OutputArgs;
use crate::endpoints::EndpointArgs;
use crate::input;
use crate::transport::{self, Transport};

/// Something did not match. That is never a violation, so there is no exit code 1.
const FINDING: u8 = 2;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(after_help = "\
Examples:
  cowitness penalty-cap 16356479 --network mainnet --env staging
  cowitness penalty-cap --body auction.json.gz --network base --config caps.toml

Exit codes: 0 if every cap matches, 2 if not, 3 if there is no report.")]
#[command(mut_arg("verbose", |flag| flag.hide(true)))]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The auction whose caps to recompute
    #[arg(value_name = "AUCTION_ID", value_parser = input::auction_id, required_unless_present = "body")]
    auction_id: Option<u64>,
    /// The auction's chain, by name or id
    #[arg(long, required = true)]
    network: Option<Network>,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    rules: RuleArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    endpoints: EndpointArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Replay every auction of a list, and save the reports
    Batch(batch::Args),
    /// Collect the test vectors of saved reports into one file
    Vectors(vectors::Args),
}

/// Where one auction's body comes from.
#[derive(clap::Args)]
#[command(next_help_heading = "Penalty caps")]
pub(crate) struct SourceArgs {
    /// The deployment that ran the auction: prod (the default) or staging
    #[arg(long)]
    env: Option<Env>,
    /// Read the auction body from this file, plain or gzipped, and contact nothing
    #[arg(long, value_name = "FILE", conflicts_with = "retained_lookback")]
    body: Option<PathBuf>,
}

impl SourceArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.env.is_some() || self.body.is_some()
    }
}

/// What a replay assumes.
#[derive(clap::Args)]
#[command(next_help_heading = "Penalty caps")]
pub(crate) struct RuleArgs {
    /// Infer nothing: a cap that the stated configuration does not give is a difference
    #[arg(long)]
    strict: bool,
    /// If the body lacks the dollar token's price, search this many earlier auction ids for it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1000))]
    retained_lookback: Option<u32>,
    /// A TOML file of factors, override sets and the reference token
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl RuleArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.strict || self.retained_lookback.is_some_and(|ids| ids > 0) || self.config.is_some()
    }

    fn options(&self, network: Network) -> anyhow::Result<Options> {
        let mut options = Options::new(network);
        options.strict = self.strict;
        options.retained_lookback = self.retained_lookback.unwrap_or_default();
        if let Some(path) = &self.config {
            options.settings = toml::from_str::<Settings>(&input::text(path, 4)?)
                .with_context(|| format!("cannot use the settings in {}", path.display()))?;
        }
        Ok(options)
    }
}

/// One replay, as either binary asks for it.
pub(crate) struct Replay<'a> {
    pub(crate) auction_id: Option<u64>,
    pub(crate) network: Option<Network>,
    pub(crate) source: &'a SourceArgs,
    pub(crate) rules: &'a RuleArgs,
    pub(crate) output: &'a OutputArgs,
    pub(crate) endpoints: &'a EndpointArgs,
}

impl Replay<'_> {
    pub(crate) fn run(&self) -> anyhow::Result<u8> {
        refuse_nodes(self.endpoints)?;
        let network = self.network.context("name the auction's chain with --network")?;
        let mut options = self.rules.options(network)?;
        options.env = self.source.env.unwrap_or_default();
        let report = match (&self.source.body, self.auction_id) {
            (Some(path), id) => {
                penalty_cap::replay_body(input::saved_response(path)?, id, &options, wall_clock())
                    .with_context(|| format!("cannot replay {}", path.display()))?
            }
            (None, Some(id)) => {
                let transport = Transport::new(self.endpoints)?;
                let session =
                    penalty_cap::replay(&transport.sources, id, &options, transport.now());
                transport::block_on(transport.run(session))??
            }
            (None, None) => bail!("give an auction id, or a file with --body"),
        };
        self.output.emit(&report, Report::to_text, Report::to_html)?;
        Ok(if report.overall() == Verdict::Match { 0 } else { FINDING })
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let Args { command, auction_id, network, source, rules, output, endpoints } = args;
    match command {
        Some(Command::Batch(args)) => batch::run(args),
        Some(Command::Vectors(args)) => vectors::run(args),
        None => {
            Replay { auction_id: *auction_id, network: *network, source, rules, output, endpoints }
                .run()
        }
    }
}

/// The flag is a mistake here. The variable is not: it may be set for other commands.
fn refuse_nodes(endpoints: &EndpointArgs) -> anyhow::Result<()> {
    let from_variable = std::env::var("COWITNESS_RPC_URL").ok();
    if endpoints.rpc_url.iter().any(|url| Some(url) != from_variable.as_ref()) {
        bail!("a penalty-cap replay asks no node; leave out --rpc-url");
    }
    Ok(())
}

fn wall_clock() -> u64 {
    let since_1970 = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    u64::try_from(since_1970.as_millis()).unwrap_or(u64::MAX)
}
