//! `cowitness auction`.

use std::path::PathBuf;

use anyhow::bail;
use bytes::Bytes;
use cowitness_core::auction::{self, Options, Report, Verdict};
use cowitness_core::backtest::AuctionReplay;
use cowitness_core::{Env, Network};

use crate::backtest::single::{EngineArgs, Subject};
use crate::certify::OutputArgs;
use crate::endpoints::EndpointArgs;
use crate::fee_schedule::FeeScheduleArgs;
use crate::input;
use crate::solver_map::SolverNameArgs;
use crate::transport::{self, Transport};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cowitness auction 28538777 --network base --html auction.html\n  \
cowitness auction 28538777 --network base --solver-url http://localhost:8080 --simulate\n\n\
Exit codes: 0 if the whole record was reproduced, 2 if not, 3 if there is no report."
)]
#[command(mut_arg("verbose", |flag| flag.hide(true)))]
pub(crate) struct Args {
    /// The auction to audit
    #[arg(value_name = "AUCTION_ID", value_parser = input::auction_id, required_unless_present = "record")]
    auction_id: Option<u64>,
    /// The auction's chain, by name or id; without it, that of --rpc-url
    #[arg(long)]
    network: Option<Network>,
    /// The deployment that ran the auction: prod or staging
    #[arg(long, default_value_t)]
    env: Env,
    /// Read the competition record from this file, plain or gzipped
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    fee_schedule: FeeScheduleArgs,
    #[command(flatten)]
    names: SolverNameArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    endpoints: EndpointArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let transport = args.fee_schedule.add_to(Transport::new(&args.endpoints)?)?;
    let (sources, now) = (&transport.sources, transport.now());
    let mut options = Options::default();
    (options.network, options.env) = (args.network, args.env);
    let record = args.record.as_deref().map(input::saved_response).transpose()?.map(Bytes::from);
    let session = match (record.clone(), args.auction_id) {
        (Some(record), id) => auction::audit_record(sources, record, id, options, now),
        (None, Some(id)) => auction::audit(sources, id, options, now),
        (None, None) => bail!("give an auction id, or a file with --record"),
    };
    let names = args.names.start(&transport, &args.endpoints, true)?;
    let audit = async {
        let (report, names) = futures_util::future::join(transport.run(session), names).await;
        report.map(|report| report.with_names(&names, args.engine.self_address))
    };
    if args.engine.is_given() {
        let subject = Subject { network: args.network, env: args.env, id: args.auction_id, record };
        let replay = args.engine.replay(&transport, audit, subject);
        let replay = transport::block_on(replay)??;
        args.output.emit(&replay, AuctionReplay::to_text, AuctionReplay::to_html)?;
        return Ok(if replay.overall() == Some(Verdict::Agrees) { 0 } else { 2 });
    }
    let report = transport::block_on(audit)??;
    args.output.emit(&report, Report::to_text, Report::to_html)?;
    Ok(if report.overall() == Verdict::Agrees { 0 } else { 2 })
}
