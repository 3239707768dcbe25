//! The pipeline from tasks to rows. Fetching runs ahead of the solvers, but never by more than the
//! number of workers, so memory does not grow with the window.

use std::collections::{BTreeSet, VecDeque};
use std::future::poll_fn;
use std::task::Poll;

use futures_util::StreamExt;
use futures_util::future::{Either, join_all};
use futures_util::stream::FuturesOrdered;

use super::BacktestError;
use super::gather::NoRow;
use super::plan::Task;
use super::runner::Runner;
use crate::backtest::auction::{Answer, Auction, Left, Trial};
use crate::backtest::facts::Listings;
use crate::backtest::meta::Meta;
use crate::backtest::row::{Row, Stamp};
use crate::backtest::settled::Skip;
use crate::backtest::timing::Timing;

impl Runner {
    /// Replays the tasks that have no row yet. Rows come in their order, whichever is solved first.
    pub(super) async fn replay(
        &self,
        stamp: &Stamp,
        mut tasks: Vec<Task>,
        meta: &mut Meta,
    ) -> Result<(), BacktestError> {
        tasks.retain(|task| !self.summary.borrow().has(task.id));
        let total = tasks.len() as u64;
        let mut done = 0;
        self.progress("auctions", done, total);
        let mut waiting = tasks.into_iter();
        let mut fetching = FuturesOrdered::new();
        let mut ready = VecDeque::new();
        let mut solving = FuturesOrdered::new();
        while done < total {
            while solving.len() < self.options.concurrency.max(1)
                && let Some((task, auction)) = ready.pop_front()
            {
                solving.push_back(async move { (task, self.solve(auction).await) });
            }
            while fetching.len() + ready.len() < self.workers
                && let Some(task) = waiting.next()
            {
                fetching
                    .push_back(async move { (self.gatherer.auction(&task, stamp).await, task) });
            }
            let next = poll_fn(|waker| {
                if let Poll::Ready(Some(solved)) = solving.poll_next_unpin(waker) {
                    return Poll::Ready(Either::Left(solved));
                }
                // The solvers get their auction first, and work on it while bodies are parsed.
                if self.context.has_steps() {
                    waker.waker().wake_by_ref();
                } else if let Poll::Ready(Some(fetched)) = fetching.poll_next_unpin(waker) {
                    return Poll::Ready(Either::Right(fetched));
                }
                Poll::Pending
            });
            match next.await {
                Either::Left((task, row)) => {
                    self.conclude(&task, row, meta).await?;
                    done += 1;
                    self.progress("auctions", done, total);
                }
                Either::Right((auction, task)) => ready.push_back((task, auction)),
            }
        }
        Ok(())
    }

    /// Sends an auction to the solvers, and judges their answers.
    pub(super) async fn solve(
        &self,
        gathered: Result<(Auction, Timing), NoRow>,
    ) -> Result<Row, NoRow> {
        let (mut auction, timing) = gathered?;
        let settings = &self.gatherer.settings;
        if settings.solvers.is_empty() {
            return Ok(auction.finish(Vec::new(), &Listings::new(), timing)?);
        }
        self.reset_fork(&auction).await?;
        self.warm_fork(&auction).await;
        let (sent_at, answers) = match self.gatherer.given.response.clone() {
            Some(saved) => (self.context.now() * 1000, vec![Answer::saved(saved)]),
            None => self.ask_solvers(&auction).await,
        };
        let mut trials = Vec::new();
        for (position, (name, answer)) in settings.solvers.iter().zip(answers).enumerate() {
            trials.push(auction.read(&answer));
            if let Some(text) = answer.into_text() {
                self.gatherer.store.archive_response(auction.id(), position, name, text).await;
            }
        }
        let unlisted = if settings.records { auction.unlisted(&trials) } else { BTreeSet::new() };
        let listings = self.gatherer.listings(unlisted).await;
        if settings.records {
            let uids = auction.unexplained(&trials, &listings);
            let lists = uids.iter().map(|uid| self.gatherer.trades(auction.id(), *uid, timing));
            for (uid, trades) in uids.iter().zip(join_all(lists).await) {
                trades.inspect(|trades| auction.add_trades(*uid, trades));
            }
        }
        for trial in &mut trials {
            auction.price(trial, &listings);
            if settings.simulate {
                self.simulate(&auction, trial).await;
            }
        }
        Ok(auction.finish(trials, &listings, Timing { sent_at: Some(sent_at), ..timing })?)
    }

    /// Runs one solver's solutions on the fork, or else on the run's nodes.
    async fn simulate(&self, auction: &Auction, trial: &mut Trial) {
        let node = self.fork.as_ref().unwrap_or(&self.gatherer.services);
        let sessions = auction.simulations(trial, node).into_iter();
        for simulation in join_all(sessions.map(|it| self.gatherer.fetcher.run(it))).await {
            auction.absorb(trial, simulation);
        }
    }

    /// Writes a task's row, or accounts for why it has none.
    async fn conclude(
        &self,
        task: &Task,
        row: Result<Row, NoRow>,
        meta: &mut Meta,
    ) -> Result<(), BacktestError> {
        match row {
            Ok(row) => {
                // Counted first: a run that is stopped while this waits still writes the line.
                self.summary.borrow_mut().add(&row);
                if self.window.watch.is_some() {
                    self.recent_rows.borrow_mut().add(&row);
                }
                if self.gatherer.store.storage.has_output {
                    let line = serde_json::to_string(&row);
                    self.write(line.map_err(|it| BacktestError::Output(it.to_string()))?).await?;
                }
            }
            Err(NoRow::Skipped(skip)) => {
                if !(skip.may_pass() && task.defer(meta)) {
                    meta.skip(skip, 1);
                }
            }
            Err(NoRow::TooEarly) => _ = task.defer(meta),
            Err(NoRow::Left(Left::NotSelected)) => meta.not_selected += 1,
            Err(NoRow::Left(Left::Foreign(transactions))) => {
                meta.skip(Skip::TxUidMismatch, transactions);
                meta.skip(Skip::BodyUidMismatch, 1);
            }
        }
        Ok(())
    }
}
