//! `cowitness backtest`, and the commands around it.

mod args;
pub(crate) mod compare;
pub(crate) mod demo;
pub(crate) mod driver_args;
mod files;
mod lines;
pub(crate) mod losses;
pub(crate) mod mock;
mod progress;
pub(crate) mod report;
pub(crate) mod single;
mod solvers;
mod usage;
mod view;

use anyhow::Context;
use aws_lc_rs::digest;
use bytes::Bytes;
use cowitness_core::backtest::Settings;
use cowitness_core::fetch::{Endpoints, Sources};
use cowitness_core::runs::backtest::News;
use cowitness_core::runs::{Key, SolveCall, Solved};
use futures_util::future::BoxFuture;

pub(crate) use self::args::Args;
use self::files::Files;
use self::progress::Progress;
use self::solvers::{Addresses, Solvers};
use self::view::View;
use crate::driver::{self, Ended};
use crate::entry::Failures;
use crate::output;
use crate::transport::{self, Transport};

/// Replay past CoW Protocol auctions to your solver, and see what it would have won.
#[derive(clap::Parser)]
#[command(name = "cow-backtester", version, infer_long_args = true, args_override_self = true)]
pub(crate) struct DropIn {
    #[command(flatten)]
    pub(crate) args: Args,
}

/// The command line as a backtest's host.
struct Host<'a> {
    args: &'a Args,
    view: View<'a>,
    files: Files<'a>,
    solvers: Solvers,
    progress: Progress,
}

/// Frees one large block that was never touched, from which the allocator then takes the bodies.
/// Without it they are scattered, and a run's peak memory is a fifth higher.
fn make_room_for_bodies() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(30 << 20)));
}

/// SHA-256 in assembly, which is faster than the core's where the CPU has no SHA instructions.
fn sha256(pieces: &[&[u8]]) -> [u8; 32] {
    let mut hasher = digest::Context::new(&digest::SHA256);
    pieces.iter().for_each(|piece| hasher.update(piece));
    let mut hash = [0; 32];
    hash.copy_from_slice(hasher.finish().as_ref());
    hash
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    make_room_for_bodies();
    let addresses = Addresses::new(&args.solvers.solver_url, &args.solvers.solver_header);
    let checked = args.settings().and_then(|settings| Ok((settings, addresses?)));
    let checked =
        checked.map_err(anyhow::Error::msg).and_then(|it| args.endpoints.sources().map(|_| it));
    match checked.and_then(|it| files::refuse_clashes(args).map(|()| it)) {
        Ok((settings, addresses)) => transport::block_on(start(args, settings, addresses))?,
        Err(fault) => {
            output::error(&fault);
            Ok(Failures::BACKTESTING.usage)
        }
    }
}

async fn start(args: &Args, settings: Settings, addresses: Addresses) -> anyhow::Result<u8> {
    let view = View::new(&args.view)?;
    let files = Files::open(&args.files)?;
    let transport = Transport::new(&args.endpoints)?;
    let mut backtest = args.backtest(settings);
    view.apply(&mut backtest.options);
    backtest.storage = files.storage();
    backtest.time_limit = transport.time_limit;
    backtest.fork = args.fork_rpc().map(|url| fork(url)).transpose()?;
    backtest.sha256 = sha256;
    if args.window.resume || args.window.watch > 0 {
        files.read_output(|line, end| Ok(backtest.continue_from(line, end)?))?;
    }
    let solvers = Solvers::start(addresses)?;
    let mut host = Host { args, view, files, solvers, progress: Progress::default() };
    let run = backtest.start(&transport.sources);
    let Ended { result, signal } = driver::drive(run, &transport, &mut host).await?;
    let outcome = result?;
    match signal.filter(|_| outcome.is_interrupted) {
        Some(code) => Ok(code),
        None => host.view.exit_code(&host.view.report(&outcome.results.summary())),
    }
}

fn fork(url: &str) -> anyhow::Result<Sources> {
    let mut endpoints = Endpoints::default();
    endpoints.rpc_urls = vec![url.to_owned()];
    Sources::new(&endpoints).context("cannot use --fork-rpc")
}

impl Host<'_> {
    fn say(&self, text: &str) {
        if !self.args.files.quiet {
            output::note(text);
        }
    }

    /// Points out flags that will not do what the user may expect.
    fn advise(&self) {
        let Args { window, solvers, view, files, .. } = self.args;
        if view.readiness && solvers.solver_url.is_empty() {
            output::note(
                "--readiness needs a --solver-url, so this is the scorecard of the field alone",
            );
        }
        if window.watch > 0 && files.json_out.is_none() {
            self.say("without --json-out, a restarted watch does not know where this one stopped");
        }
    }
}

impl driver::Host<News> for Host<'_> {
    fn is_watch(&self) -> bool {
        self.args.window.watch > 0
    }

    fn emit(&mut self, news: News) -> anyhow::Result<()> {
        match news {
            News::Starting { kept_bytes } => {
                self.advise();
                self.files.cut_output_to(kept_bytes)?;
            }
            News::Note(text) => self.say(&text),
            News::Progress { unit, done, total } if !self.args.files.quiet => {
                self.progress.show(unit, done, total);
            }
            News::Closed { results, can_resume } => {
                self.progress.clear();
                let summary = results.summary();
                let report = self.view.report(&summary);
                let printed = self.view.print(&report);
                let saved = self.view.save_page(&report);
                if can_resume {
                    output::note("the run is partial; the same command with --resume continues it");
                }
                printed.and(saved)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn load(&mut self, key: &Key) -> anyhow::Result<Option<Bytes>> {
        self.files.load(key)
    }

    fn store(&mut self, key: &Key, bytes: Bytes) -> anyhow::Result<()> {
        self.files.store(key, &bytes)
    }

    fn append(&mut self, key: &Key, line: &str) -> anyhow::Result<()> {
        self.files.append(key, line)
    }

    fn list(&mut self, folder: &Key) -> anyhow::Result<Vec<String>> {
        self.files.list(folder)
    }

    fn solve(&mut self, call: SolveCall) -> anyhow::Result<BoxFuture<'static, Solved>> {
        Ok(Box::pin(self.solvers.solve(call)))
    }
}
