//! `cowitness batch`.

mod folder;
mod list;

use std::path::PathBuf;

use anyhow::bail;
use cowitness_core::Network;
use cowitness_core::certify::Verdict;
use cowitness_core::fetch::Sources;
use cowitness_core::runs::batch::batch;

use self::folder::Folder;
use crate::driver::drive;
use crate::endpoints::EndpointArgs;
use crate::entry::OPERATIONAL;
use crate::fee_schedule::FeeScheduleArgs;
use crate::output;
use crate::pacing::{Bar, PaceArgs};
use crate::rpc_map::RpcMapArgs;
use crate::transport::{Transport, block_on};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cowitness batch settlements.csv --out certs
  cowitness batch hashes.txt --network base --out certs --resume

Exit codes: 1 if any row is a VIOLATION, else 3 if any row failed, else 0 (UNCERTAIN included).")]
pub(crate) struct Args {
    /// Rows of `network,subject`, or of subjects alone: hashes, order uids or explorer links
    #[arg(value_name = "FILE")]
    list: PathBuf,
    /// The folder for the certificates, summary.json and summary.csv
    #[arg(long, value_name = "DIR", default_value = "certs")]
    out: PathBuf,
    /// The chain of rows that name none
    #[arg(long, value_name = "NAME")]
    network: Option<Network>,
    /// Keep the rows that an earlier run into this folder finished
    #[arg(long)]
    resume: bool,
    /// Also write each row's bundle, under DIR/bundles
    #[arg(long)]
    bundles: bool,
    /// Print no colours
    #[arg(long)]
    no_color: bool,
    #[command(flatten)]
    fee_schedule: FeeScheduleArgs,
    #[command(flatten)]
    pace: PaceArgs,
    #[command(flatten)]
    rpc_map: RpcMapArgs,
    #[command(flatten)]
    endpoints: EndpointArgs,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let endpoints = args.rpc_map.endpoints(&args.endpoints)?;
    let transport = Transport::over(Sources::new(&endpoints)?, &args.endpoints)?;
    let transport = args.fee_schedule.add_to(transport)?;
    let mut list = list::read(&args.list, args.network)?;
    let mut folder = Folder::open(args, &mut list)?;
    let run = batch(&transport.access(args.pace.pace(&endpoints)), list, args.bundles);
    let summary = block_on(drive(run, &transport, &mut folder))??.result;
    folder.bar = Bar::default();

    let tally = summary.tally();
    output::print(&format!("\n{}", tally.to_text(output::terminal(args.no_color))))?;
    if !summary.is_complete() {
        output::note("the run ended early; add --resume to the same command to go on");
    }
    let summarized = folder.summarize(&summary);
    if let Some(failure) = summary.failure() {
        bail!("{failure}");
    }
    summarized?;
    output::print(&format!(
        "\nThe certificates, summary.json and summary.csv are in {}\n",
        args.out.display()
    ))?;
    Ok(match (tally.count(Verdict::Violation), tally.errors()) {
        (0, 0) => 0,
        (0, _) => OPERATIONAL,
        _ => 1,
    })
}
