//! `cowitness order`.

use anyhow::bail;
use bytes::Bytes;
use cowitness_core::Network;
use cowitness_core::certify::{Subject, Verdict};
use cowitness_core::order::Report;
use cowitness_core::runs::{self, Key, Progress};
use futures_util::future::join;

use crate::certify::OutputArgs;
use crate::driver::{self, Host};
use crate::endpoints::EndpointArgs;
use crate::fee_schedule::FeeScheduleArgs;
use crate::pacing::{Bar, PaceArgs};
use crate::solver_map::SolverNameArgs;
use crate::transport::{Transport, block_on};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cowitness order https://explorer.cow.fi/base/orders/0xUID
  cowitness order 0xUID --network base --html order.html
  cowitness order 0xHASH_THAT_CREATED_A_TWAP --json

Exit codes: 0 every fill passed or there is none, 1 VIOLATION, 2 UNCERTAIN, 3 no report.")]
#[command(mut_arg("verbose", |flag| flag.help("List every fill and part, with whole hashes")))]
pub(crate) struct Args {
    /// An order's uid, any part of a TWAP, the transaction that placed or filled it, or a link to one
    #[arg(value_name = "SUBJECT")]
    subject: String,
    /// With a transaction that holds several orders: the one to show
    #[arg(long, value_name = "UID")]
    order: Option<String>,
    /// The chain, by name or id [default: from the link or the RPC, else all are asked]
    #[arg(long, value_name = "NAME")]
    network: Option<Network>,
    /// Also compare each price with the public pools of its day; needs a node with that state
    #[arg(long)]
    best_price: bool,
    #[command(flatten)]
    fee_schedule: FeeScheduleArgs,
    #[command(flatten)]
    solver_names: SolverNameArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    pace: PaceArgs,
    #[command(flatten)]
    endpoints: EndpointArgs,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let mut subject = args.subject.parse::<Subject>()?.on(args.network)?;
    if let Some(order) = &args.order {
        subject = subject.with_order(order.parse()?)?;
    }
    let transport = args.fee_schedule.add_to(Transport::new(&args.endpoints)?)?;
    let access = transport.access(args.pace.pace(&args.endpoints.endpoints()));
    let access = if args.best_price { access.with_best_price() } else { access };
    let run = runs::order::report(&access, subject);
    let naming = args.solver_names.start(&transport, &args.endpoints, true)?;
    let mut screen = Screen::default();
    let (ended, names) = block_on(join(driver::drive(run, &transport, &mut screen), naming))?;
    drop(screen);
    let ended = ended?;
    let report = ended.result?.with_names(&names);
    let verbose = args.output.verbose;
    args.output.emit(
        &report,
        |report, terminal| report.to_text(terminal, verbose),
        Report::to_html,
    )?;
    Ok(ended.signal.unwrap_or(match report.verdict() {
        None | Some(Verdict::Pass) => 0,
        Some(Verdict::Violation) => 1,
        Some(_) => 2,
    }))
}

/// Shows the run's progress. The run has no files.
#[derive(Default)]
struct Screen(Bar);

impl Host<Progress> for Screen {
    fn emit(&mut self, progress: Progress) -> anyhow::Result<()> {
        self.0.show(progress);
        Ok(())
    }

    fn load(&mut self, _key: &Key) -> anyhow::Result<Option<Bytes>> {
        Ok(None)
    }

    fn store(&mut self, key: &Key, _bytes: Bytes) -> anyhow::Result<()> {
        bail!("this command has no file for {key:?}")
    }
}
