//! `cowitness backtest`, and the commands around it.

mod args;
pub(crate) mod compare;
pub(crate) mod demo;
mod files;
mod fork;
mod gather;
mod lines;
pub(crate) mod mock;
mod plan;
mod progress;
mod replay;
pub(crate) mod report;
mod solvers;
mod store;
mod usage;
mod view;
mod watch;
mod window;

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Context;
use cowitness_core::backtest::Summary;
use cowitness_core::backtest::engine::{Meta, Options, Row, Services, Settings, Stamp};
use cowitness_core::fetch::masked;
use cowitness_core::scan::Blocks;

pub(crate) use self::args::Args;
use self::gather::Gatherer;
use self::lines::RowFile;
use self::solvers::{Addresses, Solvers};
use self::store::Store;
use self::view::View;
use crate::entry::Failures;
use crate::output;
use crate::signals::Signals;
use crate::transport::{self, Transport};

/// Replay past CoW Protocol auctions to your solver, and see what it would have won.
#[derive(clap::Parser)]
#[command(name = "cow-backtester", version, infer_long_args = true, args_override_self = true)]
pub(crate) struct DropIn {
    #[command(flatten)]
    pub(crate) args: Args,
}

/// What stays the same throughout a run.
struct Run<'a> {
    args: &'a Args,
    view: View<'a>,
    gatherer: Gatherer<'a>,
    solvers: Solvers,
    fork: Option<Services>,
    fork_failure: RefCell<Option<String>>,
}

/// Where rows go.
struct Results {
    summary: Summary,
    journal: Option<RowFile>,
}

impl Results {
    fn open(args: &Args, settings: &Settings) -> anyhow::Result<Self> {
        let mut summary = Summary::default();
        summary.expect_solvers(&settings.solvers);
        let mut journal = args.files.json_out.as_deref().map(RowFile::open).transpose()?;
        match &mut journal {
            Some(journal) if args.window.watch > 0 => {
                journal.follow(&settings.fingerprint(), &mut summary)?
            }
            Some(journal) if args.window.resume => {
                journal.resume(&settings.fingerprint(), &mut summary)?
            }
            _ => {}
        }
        Ok(Self { summary, journal })
    }

    fn add(&mut self, row: &Row) -> anyhow::Result<()> {
        if let Some(journal) = &mut self.journal {
            journal.write(&serde_json::to_string(row)?)?;
        }
        self.summary.add(row);
        Ok(())
    }
}

enum Ending {
    Finished,
    /// By a signal, with this exit code.
    Interrupted(u8),
    /// A watch could not scan its blocks, and will try them again.
    Postponed,
}

/// Solvers compare deadlines with their own clocks, so this is read anew each time.
fn now_micros() -> u64 {
    SystemTime::UNIX_EPOCH
        .elapsed()
        .map_or(0, |time| u64::try_from(time.as_micros()).unwrap_or(u64::MAX))
}

/// glibc keeps freed memory up to twice the largest block that it has seen freed. Without this
/// untouched one, it would hand every body's pages back, and fault them in again for the next.
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(30 << 20)));
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    keep_freed_memory();
    let checked =
        args.settings().and_then(|settings| Ok((settings, Addresses::new(&args.solvers)?)));
    let checked =
        checked.map_err(anyhow::Error::msg).and_then(|it| args.endpoints.sources().map(|_| it));
    match checked {
        Ok((settings, addresses)) => transport::block_on(start(args, settings, addresses))?,
        Err(fault) => {
            output::error(&fault);
            Ok(Failures::BACKTESTING.usage)
        }
    }
}

async fn start(args: &Args, settings: Settings, addresses: Addresses) -> anyhow::Result<u8> {
    let mut signals = Signals::listen().context("cannot listen for Ctrl-C")?;
    let (view, store) = (View::new(&args.view)?, Store::new(&args.files, &settings)?);
    let mut results = Results::open(args, &settings)?;
    let gatherer = Gatherer::new(settings, Transport::new(&args.endpoints)?, store);
    let solvers = Solvers::start(addresses)?;
    let mut run =
        Run { args, view, gatherer, solvers, fork: None, fork_failure: RefCell::default() };
    let earlier = results.summary.last_run().map(|(stamp, _)| stamp.clone());
    let stamp = tokio::select! {
        code = signals.next() => return Ok(code),
        stamp = run.connect(earlier) => stamp?,
    };
    results.journal.iter_mut().try_for_each(RowFile::begin)?;
    if args.window.watch > 0 {
        return run.watch(stamp, &mut results, &mut signals).await;
    }
    match run.cover(&stamp, false, &mut results, &mut signals).await? {
        Ending::Interrupted(code) => Ok(code),
        _ => run.view.exit_code(&run.view.report(&results.summary)),
    }
}

impl Run<'_> {
    fn workers(&self) -> usize {
        self.args.window.workers.into()
    }

    fn say(&self, text: &str) {
        if !self.args.files.quiet {
            output::note(text);
        }
    }

    /// Checks all that could stop the run before any file is changed.
    async fn connect(&mut self, earlier: Option<Stamp>) -> anyhow::Result<Stamp> {
        let stamp = self.choose_window(earlier).await?;
        let Gatherer { settings, transport, .. } = &self.gatherer;
        if let Some(url) = self.args.fork_rpc() {
            self.fork = Some(fork::connect(transport, settings, url).await?);
        }
        self.solvers.probe(&settings.solvers, now_micros()).await?;
        if self.args.view.readiness && settings.solvers.is_empty() {
            output::note(
                "--readiness needs a --solver-url, so this is the scorecard of the field alone",
            );
        }
        if self.args.window.watch > 0 && self.args.files.json_out.is_none() {
            self.say("without --json-out, a restarted watch does not know where this one stopped");
        }
        Ok(stamp)
    }

    fn blank_meta(&self, stamp: &Stamp) -> Meta {
        let (args, mut options) = (self.args, Options::default());
        self.view.apply(&mut options);
        options.max_age_hours = Some(args.files.max_age_hours);
        options.concurrency = args.solvers.concurrency.into();
        options.solver_urls = args.solvers.solver_url.iter().map(|url| masked(url)).collect();
        let mut meta = Meta::new(&self.gatherer.settings, stamp, options);
        let as_typed =
            |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        meta.bodies_source =
            if self.gatherer.store.is_replay() { "archive" } else { "s3" }.to_owned();
        (meta.archive_bodies, meta.bodies_dir) =
            (as_typed(&args.files.archive_bodies), as_typed(&args.files.bodies_dir));
        meta.max_auctions = args.window.max_auctions;
        meta
    }

    /// Does one window, and closes it truthfully however it ends.
    async fn cover(
        &self,
        stamp: &Stamp,
        may_retry: bool,
        results: &mut Results,
        signals: &mut Signals,
    ) -> anyhow::Result<Ending> {
        let (mut meta, blocks) = (self.blank_meta(stamp), stamp.blocks());
        let earlier = results.summary.last_finished().filter(|_| stamp.cycle.is_some());
        let carried = earlier.map(|meta| meta.deferred.clone()).unwrap_or_default();
        let mut is_scanned = false;
        let work = async {
            if blocks.count() > 0 {
                self.say(&format!("scanning blocks {}..{}", blocks.0, blocks.1));
            }
            let seen = self.scan(stamp).await;
            if may_retry && !seen.gaps.is_empty() {
                self.say(&format!(
                    "cannot scan them ({}); trying again",
                    seen.cause.unwrap_or_default()
                ));
                return Ok(Ending::Postponed);
            }
            is_scanned = true;
            let tasks = self.plan(stamp, seen, &carried, &mut meta).await;
            self.replay(stamp, tasks, &mut meta, results).await.map(|()| Ending::Finished)
        };
        let ending = tokio::select! {
            biased;
            code = signals.next() => Ok(Ending::Interrupted(code)),
            ending = work => ending,
        };
        let is_idle = blocks.count() == 0 && meta.deferred.len() >= carried.len();
        match &ending {
            Ok(Ending::Postponed) => return ending,
            Ok(Ending::Finished) if is_idle => return ending,
            Ok(Ending::Finished) => {}
            _ => meta.partial = true,
        }
        meta.add_gaps((!is_scanned && blocks.count() > 0).then_some(blocks));
        self.close(stamp, meta, ending.is_ok(), results)?;
        ending
    }

    fn close(
        &self,
        stamp: &Stamp,
        mut meta: Meta,
        can_write: bool,
        results: &mut Results,
    ) -> anyhow::Result<()> {
        let Gatherer { settings, store, .. } = &self.gatherer;
        meta.cache = store.cache_counts();
        meta.notices.extend(store.notices().into_iter().chain(self.fork_failure.take()));
        let first = results.summary.first_block().filter(|_| stamp.cycle.is_some());
        let window = Blocks(first.unwrap_or(stamp.window.0), stamp.window.1);
        meta.options.reproduce = Some(self.args.repeated(settings, window, store.replay_source()));
        let can_resume = meta.partial && stamp.cycle.is_none() && results.journal.is_some();
        let line = results.summary.close(meta);
        let written =
            results.journal.iter_mut().filter(|_| can_write).try_for_each(|it| it.write(&line));
        let report = self.view.report(&results.summary);
        let shown = [self.view.print(&report), self.view.save_page(&report)];
        if can_resume && can_write {
            output::note("the run is partial; the same command with --resume continues it");
        }
        shown.into_iter().fold(written, Result::and)
    }
}
