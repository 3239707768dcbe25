//! `cowitness penalty-cap batch`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use cowitness_core::penalty_cap::{self, Corpus, Options};
use cowitness_core::{Env, Network};

use super::{FINDING, RuleArgs};
use crate::endpoints::EndpointArgs;
use crate::entry::OPERATIONAL;
use crate::list_file::{self, Column, Row};
use crate::store;
use crate::transport::{self, Transport};
use crate::{input, output};

const COLUMNS: [Column; 3] = [
    Column {
        names: &["network", "chain", "chainid", "net"],
        fits: |cell| cell.parse::<Network>().is_ok(),
    },
    Column { names: &["env", "environment"], fits: |cell| cell.parse::<Env>().is_ok() },
    Column { names: &["auctionid", "auction", "id"], fits: |cell| input::auction_id(cell).is_ok() },
];

#[derive(clap::Args)]
#[command(
    after_help = "Exit code: 2 if any order is a difference, else 3 if any row failed, else 0."
)]
pub(super) struct Args {
    /// A list with rows of network,env,auction_id
    corpus: PathBuf,
    /// The folder for the reports
    #[arg(long, value_name = "DIR", default_value = "certs_penalty_cap")]
    out: PathBuf,
    /// The pause between auctions
    #[arg(long, value_name = "SECONDS", default_value = "0.2", value_parser = seconds)]
    sleep: Duration,
    #[command(flatten)]
    rules: RuleArgs,
    #[command(flatten)]
    endpoints: EndpointArgs,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("give zero or more seconds, such as 0.5")
}

struct Runner<'a> {
    args: &'a Args,
    transport: Transport,
    options: Options,
    corpus: Corpus,
    seen: BTreeSet<(Network, Env, u64)>,
}

impl Runner<'_> {
    async fn replay(&mut self, [network, env, id]: &[String; 3]) -> anyhow::Result<()> {
        let (network, env) = (network.parse()?, env.parse()?);
        let id = input::auction_id(id)
            .map_err(|rule| anyhow!("{rule}, not {:?}", format!("{id:.30}")))?;
        if !self.seen.insert((network, env, id)) {
            return Ok(());
        }
        if self.seen.len() > 1 {
            tokio::time::sleep(self.args.sleep).await;
        }
        (self.options.network, self.options.env) = (network, env);
        let transport = &self.transport;
        let session = penalty_cap::replay(&transport.sources, id, &self.options, transport.now());
        let report = transport.run(session).await?;
        output::note(&format!("{network} {env} {id}: {}", report.overall().name()));
        self.corpus.add(&report);
        store::write_json(&self.args.out.join(format!("{network}-{env}-{id}.json")), &report, b" ")
    }

    /// Gives the number of rows that failed.
    async fn replay_all(&mut self, rows: &[Row<3>]) -> usize {
        let mut errors = 0;
        for row in rows {
            if let Err(error) = self.replay(&row.fields).await {
                output::error(&error.context(format!("line {}", row.line)));
                errors += 1;
            }
        }
        errors
    }
}

pub(super) fn run(args: &Args) -> anyhow::Result<u8> {
    super::refuse_nodes(&args.endpoints)?;
    let rows = list_file::read(&args.corpus, &COLUMNS, |word| input::auction_id(word).is_ok())?;
    let (short, rows): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|row| row.fields.iter().any(String::is_empty));
    for row in &short {
        output::note(&format!(
            "note: line {} is skipped, as it lacks a network, env or auction id",
            row.line
        ));
    }
    ensure!(
        !rows.is_empty(),
        "{} has no row of the form network,env,auction_id",
        args.corpus.display()
    );
    let mut runner = Runner {
        args,
        transport: Transport::new(&args.endpoints)?,
        options: args.rules.options(Network::Mainnet)?,
        corpus: Corpus::default(),
        seen: BTreeSet::new(),
    };
    std::fs::create_dir_all(&args.out)
        .with_context(|| format!("cannot create {}", args.out.display()))?;
    let errors = transport::block_on(runner.replay_all(&rows))?;
    output::print(&format!("{}errors: {errors}\nrows skipped: {}\n", runner.corpus, short.len()))?;
    Ok(match errors {
        _ if runner.corpus.has_difference() => FINDING,
        0 => 0,
        _ => OPERATIONAL,
    })
}
