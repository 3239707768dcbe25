//! A backtest in progress: its start, and the covering of one window.

use std::cell::RefCell;
use std::rc::Rc;

use super::gather::Gatherer;
use super::resume::RecentRows;
use super::store::Store;
use super::{Backtest, BacktestError, News, Outcome, Reproducer, Results, Window};
use crate::backtest::facts::Services;
use crate::backtest::meta::{Deferred, Meta, TakenUp};
use crate::backtest::row::Stamp;
use crate::backtest::{Options, Summary};
use crate::fetch::Sources;
use crate::runs::Place;
use crate::runs::context::Context;
use crate::runs::fetching::Fetcher;
use crate::scan::{Blocks, Position, Scanned};

/// All that the stages of a backtest share.
pub(super) struct Runner {
    pub(super) context: Context<News>,
    pub(super) gatherer: Gatherer,
    pub(super) window: Window,
    pub(super) options: Options,
    pub(super) workers: usize,
    pub(super) fork: Option<Services>,
    /// Why the fork could not be reset, the first time in this window.
    pub(super) fork_failure: RefCell<Option<String>>,
    pub(super) summary: Rc<RefCell<Summary>>,
    pub(super) recent_rows: RefCell<RecentRows>,
    /// What a watch has dealt with, before a restart too.
    pub(super) taken_up: RefCell<Option<TakenUp>>,
    reproducer: Option<Reproducer>,
}

/// How the covering of a window ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Finished,
    Interrupted,
    /// A watch could not scan its blocks, and will try them again.
    Postponed,
}

pub(super) async fn run(
    backtest: Backtest,
    sources: Sources,
    context: Context<News>,
) -> Result<Outcome, BacktestError> {
    let window = backtest.window;
    let fork = backtest.fork.clone();
    let (runner, earlier) = Runner::open(backtest, &sources, context).await?;
    let outcome =
        |ending| Outcome { results: runner.results(), is_interrupted: ending != Ending::Finished };
    let Some(stamp) = runner.context.unless_stopped(runner.connect(fork.as_ref())).await else {
        return Ok(outcome(Ending::Interrupted));
    };
    let stamp = stamp?;
    runner.context.emit(News::Starting { kept_bytes: earlier.kept_bytes }).await;
    let ending = match window.watch {
        Some(interval) => runner.watch(stamp, earlier.position, interval).await?,
        None => {
            let scan = async { Some(runner.scan(&stamp).await) };
            runner.cover(&stamp, runner.blank_meta(&stamp), &[], scan).await?
        }
    };
    Ok(outcome(ending))
}

/// Where an earlier run left the output.
pub(super) struct Bookmark {
    kept_bytes: u64,
    position: Option<Position>,
}

impl Runner {
    pub(super) async fn open(
        backtest: Backtest,
        sources: &Sources,
        context: Context<News>,
    ) -> Result<(Self, Bookmark), BacktestError> {
        let Backtest { settings, window, earlier, fork, .. } = backtest;
        let store = Store::open(&context, &settings, backtest.storage).await?;
        let fetcher = Fetcher::new(&context, sources, backtest.time_limit);
        let runner = Self {
            fork: fork.as_ref().map(|fork| Services::new(fork, &settings)),
            gatherer: Gatherer::new(&context, settings, fetcher, store, backtest.sha256),
            context,
            window,
            options: backtest.options,
            workers: backtest.workers.max(1),
            fork_failure: RefCell::default(),
            summary: Rc::new(RefCell::new(earlier.summary)),
            recent_rows: RefCell::new(earlier.recent_rows),
            taken_up: RefCell::new(earlier.taken_up),
            reproducer: backtest.reproducer,
        };
        Ok((runner, Bookmark { kept_bytes: earlier.kept_bytes, position: earlier.position }))
    }

    fn results(&self) -> Results {
        Results(Rc::clone(&self.summary))
    }

    pub(super) fn note(&self, text: String) {
        self.context.notify(News::Note(text));
    }

    pub(super) fn progress(&self, unit: &'static str, done: u64, total: u64) {
        self.context.notify(News::Progress { unit, done, total });
    }

    /// Chooses the window, and checks all that could stop the run before the output is changed.
    async fn connect(&self, fork: Option<&Sources>) -> Result<Stamp, BacktestError> {
        let earlier = self.summary.borrow().last_run().map(|(stamp, _)| stamp.clone());
        let stamp = self.choose_window(earlier).await?;
        if let Some(fork) = fork {
            self.check_fork(fork).await?;
        }
        self.probe_solvers().await?;
        Ok(stamp)
    }

    /// Adds a line to the output, if there is one.
    pub(super) async fn write(&self, line: String) -> Result<(), BacktestError> {
        if !self.gatherer.store.storage.has_output {
            return Ok(());
        }
        self.context.append(Place::Output.key(""), line).await.map_err(BacktestError::Output)
    }

    pub(super) fn blank_meta(&self, stamp: &Stamp) -> Meta {
        let storage = &self.gatherer.store.storage;
        Meta {
            bodies_source: if storage.replay.is_some() { "archive" } else { "s3" }.to_owned(),
            archive_bodies: storage.archive.clone(),
            bodies_dir: storage.replay.clone(),
            max_auctions: self.window.max_auctions,
            ..Meta::new(&self.gatherer.settings, stamp, self.options.clone())
        }
    }

    /// Covers one window, and the transactions `carried` over to it. `scan` gives `None` to postpone
    /// it. However else it ends, its `_meta` line says what was left out.
    pub(super) async fn cover(
        &self,
        stamp: &Stamp,
        mut meta: Meta,
        carried: &[Deferred],
        scan: impl Future<Output = Option<Scanned>>,
    ) -> Result<Ending, BacktestError> {
        let blocks = stamp.blocks();
        let mut unscanned = Some(blocks).filter(|blocks| blocks.count() > 0);
        let has_news =
            blocks.count() > 0 || meta.settlement_txs_found > 0 || !meta.notices.is_empty();
        let work = async {
            if blocks.count() > 0 {
                self.note(format!("scanning blocks {}..{}", blocks.0, blocks.1));
            }
            let Some(scanned) = scan.await else { return Ok(Ending::Postponed) };
            unscanned = None;
            let tasks = self.plan(stamp, scanned, carried, &mut meta).await;
            self.replay(stamp, tasks, &mut meta).await.map(|()| Ending::Finished)
        };
        let ending = self.context.unless_stopped(work).await.unwrap_or(Ok(Ending::Interrupted));
        let is_idle = !has_news && meta.deferred.len() >= carried.len();
        match &ending {
            Ok(Ending::Postponed) => return ending,
            Ok(Ending::Finished) if is_idle => return ending,
            Ok(Ending::Finished) => {}
            _ => {
                meta.partial = true;
                meta.position = None;
            }
        }
        meta.add_gaps(unscanned);
        self.close(stamp, meta, ending.is_ok()).await?;
        ending
    }

    /// Writes the window's `_meta` line, unless writing has failed already, and has it reported.
    async fn close(
        &self,
        stamp: &Stamp,
        mut meta: Meta,
        can_write: bool,
    ) -> Result<(), BacktestError> {
        let store = &self.gatherer.store;
        meta.cache = store.cache_counts();
        meta.taken_up = self.taken_up.borrow().clone().filter(|_| !meta.partial);
        if let Some(taken_up) = &mut meta.taken_up {
            taken_up.places.retain(|place| !self.recent_rows.borrow().0.contains_key(place));
        }
        meta.notices.extend(store.notices().into_iter().chain(self.fork_failure.take()));
        meta.notices.extend(self.gatherer.pools_failure.take());
        let first_of_watch = self.summary.borrow().first_block().filter(|_| stamp.cycle.is_some());
        let blocks = Blocks(first_of_watch.unwrap_or(stamp.window.0), stamp.window.1);
        meta.options.reproduce =
            self.reproducer.as_ref().map(|command| command(blocks, store.repeatable_from()));
        let can_resume =
            can_write && meta.partial && stamp.cycle.is_none() && store.storage.has_output;
        let line = self.summary.borrow_mut().close(meta);
        let written = if can_write { self.write(line).await } else { Ok(()) };
        self.context.emit(News::Closed { results: self.results(), can_resume }).await;
        written
    }
}
