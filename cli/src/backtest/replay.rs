//! The pipeline from tasks to rows. Fetching runs ahead of the solvers, but never by more than the
//! number of workers, so memory does not grow with the window.

use std::collections::VecDeque;

use cowitness_core::backtest::engine::{Auction, Left, Listings, Meta, Row, Skip, Stamp};
use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesOrdered;

use super::gather::Unprepared;
use super::plan::Task;
use super::progress::Progress;
use super::{Results, Run};

impl Run<'_> {
    /// Rows are written in the order of `tasks`, each as soon as those before it are.
    pub(super) async fn replay(
        &self,
        stamp: &Stamp,
        mut tasks: Vec<Task>,
        meta: &mut Meta,
        results: &mut Results,
    ) -> anyhow::Result<()> {
        tasks.retain(|task| !results.summary.has(task.id));
        let mut progress = Progress::new("auctions", tasks.len() as u64, self.args.files.quiet);
        let (mut waiting, mut done) = (tasks.into_iter(), 0);
        let (mut fetching, mut ready, mut solving) =
            (FuturesOrdered::new(), VecDeque::new(), FuturesOrdered::new());
        loop {
            while solving.len() < usize::from(self.args.solvers.concurrency)
                && let Some((task, auction)) = ready.pop_front()
            {
                solving.push_back(async { (task, self.solve(auction).await) });
            }
            while fetching.len() + ready.len() < self.workers()
                && let Some(task) = waiting.next()
            {
                fetching.push_back(async { (self.gatherer.auction(&task, stamp).await, task) });
            }
            tokio::select! {
                biased;
                Some((task, row)) = solving.next() => {
                    match row {
                        Ok(row) => results.add(&row)?,
                        Err(reason) => account_for(&task, reason, meta),
                    }
                    done += 1;
                    progress.set(done);
                }
                Some((auction, task)) = fetching.next() => ready.push_back((task, auction)),
                else => return Ok(()),
            }
            // A run from disk never waits, and would otherwise not notice a signal.
            tokio::task::yield_now().await;
        }
    }

    async fn solve(&self, auction: Result<Auction, Unprepared>) -> Result<Row, Unprepared> {
        let (mut auction, gatherer) = (auction?, &self.gatherer);
        let (settings, transport) = (&gatherer.settings, &gatherer.transport);
        if settings.solvers.is_empty() {
            return Ok(auction.finish(Vec::new(), &Listings::new())?);
        }
        if let Some(fork) = &self.fork {
            let block = auction
                .start_block()
                .ok_or("the start block is unknown without the record".to_owned());
            let reset = async { transport.run(fork.reset_fork(block?)).await };
            if let Err(cause) = reset.await {
                self.fork_failure
                    .borrow_mut()
                    .get_or_insert(format!("The fork could not be reset: {cause}."));
                return Err(Skip::ForkFailed.into());
            }
        }
        let answers =
            self.solvers.solve(auction.request(super::now_micros()), settings.budget.seconds).await;
        let mut trials = Vec::new();
        for ((position, name), answer) in settings.solvers.iter().enumerate().zip(answers) {
            if let Ok(response) = &answer.body {
                gatherer.store.archive_response(auction.id(), (position, name), response);
            }
            trials.push(auction.read(&answer));
        }
        let unlisted =
            if settings.records { auction.unlisted(&trials) } else { Default::default() };
        let listings = gatherer.listings(unlisted).await;
        for trial in &mut trials {
            auction.price(trial, &listings);
            if settings.simulate {
                let sessions =
                    auction.simulations(trial, self.fork.as_ref().unwrap_or(&gatherer.services));
                let simulations =
                    join_all(sessions.into_iter().map(|session| transport.run(session))).await;
                simulations.into_iter().for_each(|simulation| auction.absorb(trial, simulation));
            }
        }
        Ok(auction.finish(trials, &listings)?)
    }
}

fn account_for(task: &Task, reason: Unprepared, meta: &mut Meta) {
    match reason {
        Unprepared::Skipped(skip) => task.put_off(Some(skip), meta),
        Unprepared::TooEarly => task.put_off(None, meta),
        Unprepared::Left(Left::NotSelected) => meta.not_selected += 1,
        Unprepared::Left(Left::Foreign(transactions)) => {
            meta.skip(Skip::TxUidMismatch, transactions);
            meta.skip(Skip::BodyUidMismatch, 1);
        }
    }
}
