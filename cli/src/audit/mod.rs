//! `cowitness audit`.

mod once;
mod watch;
mod webhook;

use std::path::PathBuf;

use cowitness_core::audit::{Event, Examined, Scope, WalletTrades, examine, wallet_trades};
use cowitness_core::report::Terminal;
use cowitness_core::scan::{self, Blocks, Period, Scan, Scanned, Sighting};
use cowitness_core::{Env, Network, certify};

use crate::endpoints::EndpointArgs;
use crate::output;
use crate::pacing::{self, Pace, PaceArgs};
use crate::transport::{Transport, block_on};

/// Log queries are the heaviest thing that a node is asked.
const SCANS_AT_ONCE: usize = 4;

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
    network: Option<Network>,
    /// Only this wallet's trades; without a range, all that the API lists
    #[arg(long, value_name = "ADDR", value_parser = Scope::owner, conflicts_with = "solver")]
    owner: Option<Scope>,
    /// Only this solver's settlements, and its late and unsettled wins
    #[arg(long, value_name = "ADDR", value_parser = Scope::solver)]
    solver: Option<Scope>,
    /// The first block
    #[arg(long, value_name = "N", conflicts_with = "since")]
    from_block: Option<u64>,
    /// The last block [default: the newest]
    #[arg(long, value_name = "N", conflicts_with = "watch")]
    to_block: Option<u64>,
    /// Start this long before the last block, such as 30m, 6h or 2d
    #[arg(long, value_name = "PERIOD")]
    since: Option<Period>,
    /// Only the newest N settlements found
    #[arg(long, value_name = "N", conflicts_with = "watch", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// prod or staging
    #[arg(long, value_name = "ENV", default_value = "prod")]
    env: Env,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    watch: watch::WatchArgs,
    #[command(flatten)]
    pace: PaceArgs,
    #[command(flatten)]
    endpoints: EndpointArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
struct OutputArgs {
    /// Print JSON Lines: one for each settlement, then a summary
    #[arg(long)]
    json: bool,
    /// Also write the JSON Lines to a file; a watch appends to it
    #[arg(long, value_name = "FILE")]
    json_out: Option<PathBuf>,
    /// Also write one row for each settlement as CSV
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    csv: Option<PathBuf>,
    /// Also write the report as one HTML file
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    html: Option<PathBuf>,
    /// Print no colours
    #[arg(long)]
    no_color: bool,
}

impl OutputArgs {
    fn print<T: serde::Serialize>(
        &self,
        value: &T,
        text: impl FnOnce(&T, Terminal) -> String,
    ) -> anyhow::Result<()> {
        output::print(&match self.json {
            true => serde_json::to_string(value)? + "\n",
            false => text(value, output::terminal(self.no_color)),
        })
    }

    fn print_event(&self, event: &Event) -> anyhow::Result<()> {
        self.print(event, Event::to_text)
    }
}

/// What is being audited, and the means to fetch it.
struct Auditor {
    transport: Transport,
    pace: Pace,
    network: Network,
    env: Env,
    scope: Scope,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let (transport, endpoints) =
        (Transport::new(&args.endpoints)?.patient(), args.endpoints.endpoints());
    block_on(async {
        let network = transport.network(args.network, &args.endpoints).await?;
        let scope = args.owner.or(args.solver).unwrap_or(Scope::Everything);
        let auditor =
            Auditor { transport, pace: args.pace.pace(&endpoints), network, env: args.env, scope };
        if args.watch.watch {
            watch::run(args, &auditor).await
        } else {
            once::run(args, &auditor).await
        }
    })?
}

impl Auditor {
    async fn head(&self) -> Result<u64, scan::NodeError> {
        self.transport.run(scan::head(&self.transport.sources, self.network)).await
    }

    /// Where the flags say to start, if they do.
    async fn first_block(&self, args: &Args, last: u64) -> anyhow::Result<Option<u64>> {
        let Some(period) = args.since else { return Ok(args.from_block) };
        Ok(Some(
            self.transport
                .run(scan::first_block_since(&self.transport.sources, self.network, last, period))
                .await?,
        ))
    }

    async fn scan(&self, blocks: Blocks) -> Scanned {
        let bar = pacing::progress(blocks.count(), "blocks");
        let scan = Scan::new(
            &self.transport.sources,
            self.network,
            self.scope.filter(self.env),
            &[blocks],
        );
        self.transport
            .scan(scan, SCANS_AT_ONCE.min(self.pace.at_once), |done| bar.set_position(done))
            .await
    }

    /// What the API lists for a wallet, which alone shows its EthFlow trades. Other scopes have none.
    async fn listed(
        &self,
        blocks: Option<Blocks>,
        limit: usize,
    ) -> Result<WalletTrades, certify::Error> {
        self.transport
            .run(wallet_trades(
                &self.transport.sources,
                self.network,
                self.env,
                self.scope,
                blocks,
                limit,
            ))
            .await
    }

    async fn examine(&self, seen: Sighting) -> (Sighting, Examined) {
        let session = examine(&self.transport.sources, self.network, self.env, self.scope, seen);
        (seen, self.transport.run(session).await)
    }
}
