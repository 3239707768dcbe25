//! The user's own services: the solvers, and the fork that they read.

use super::BacktestError;
use super::runner::Runner;
use crate::backtest::auction::{Answer, Auction, NoAnswer};
use crate::backtest::facts::{Fetched, Services};
use crate::backtest::settled::Skip;
use crate::backtest::timing::probe_request;
use crate::fetch::{Millis, Response, Sources, TransportError, bounds};
use crate::runs::{Micros, SolveCall};
use crate::scan;

const MAX_RESPONSE_BYTES: usize = 64 << 20;
/// How long past the budget a late answer is waited for, to tell "late" from "never".
const GRACE: Millis = 5_000;
/// The solve that warms a fork gets this many times the budget.
const WARMING_BUDGETS: f64 = 3.0;
const PROBE_TIMEOUT: Millis = 10_000;

fn answer((latency_ms, reply): (Millis, Result<Response, TransportError>)) -> Answer {
    let body = match reply {
        Ok(response) if bounds::check(&response.body).is_err() => Err(NoAnswer::TooLarge),
        Ok(response) if (200..300).contains(&response.status) => Ok(response.body),
        Ok(response) => Err(NoAnswer::Status(response.status, response.body)),
        Err(TransportError::TimedOut) => Err(NoAnswer::Timeout),
        Err(TransportError::TooLarge) => Err(NoAnswer::TooLarge),
        Err(TransportError::Failed(cause)) => Err(NoAnswer::Unreachable(cause)),
    };
    Answer { latency_ms, body }
}

impl Runner {
    async fn call_solvers(
        &self,
        request: impl FnOnce(Micros) -> Vec<u8> + 'static,
        timeout: Millis,
    ) -> (Micros, Vec<Answer>) {
        let call = SolveCall { timeout, max_bytes: MAX_RESPONSE_BYTES, request: Box::new(request) };
        let solved = self.context.solve(call).await;
        (solved.sent_at, solved.replies.into_iter().map(answer).collect())
    }

    /// Sends the same bytes to every solver. It gives the time of sending, and their answers.
    pub(super) async fn ask_solvers(&self, auction: &Auction) -> (Micros, Vec<Answer>) {
        self.ask_within(auction, self.gatherer.settings.budget.seconds).await
    }

    async fn ask_within(&self, auction: &Auction, seconds: f64) -> (Micros, Vec<Answer>) {
        let budget = (seconds * 1000.0).ceil() as Millis;
        self.call_solvers(auction.request(seconds), budget.saturating_add(GRACE)).await
    }

    /// Has the solvers read from a fork all that they will need, by a solve whose answers are dropped.
    ///
    /// After a reset, a fork fetches each storage slot from its upstream on first use. A solver's own
    /// node is not that slow, so the time must not count against it.
    pub(super) async fn warm_fork(&self, auction: &Auction) {
        let settings = &self.gatherer.settings;
        if self.fork.is_some() && !settings.cold_fork {
            self.ask_within(auction, settings.budget.seconds * WARMING_BUDGETS).await;
        }
    }

    /// Checks that every solver listens. Any status but "no such path" shows that it does.
    pub(super) async fn probe_solvers(&self) -> Result<(), BacktestError> {
        let names = &self.gatherer.settings.solvers;
        if names.is_empty() {
            return Ok(());
        }
        let (_, answers) = self.call_solvers(probe_request, PROBE_TIMEOUT).await;
        for (position, (name, answer)) in names.iter().zip(answers).enumerate() {
            let fault = match answer.body {
                Err(NoAnswer::Status(status @ (404 | 405), _)) => format!(
                    "answers {status}; /solve is appended to --solver-url, so give the URL without it"
                ),
                Err(NoAnswer::Timeout) => {
                    format!("gave no answer to an empty auction in {}s", PROBE_TIMEOUT / 1000)
                }
                Err(NoAnswer::Unreachable(cause)) => {
                    format!("cannot be reached ({cause}); is it running?")
                }
                _ => continue,
            };
            let name = name.escape_debug();
            return Err(BacktestError::Solver(match self.options.solver_urls.get(position) {
                Some(url) => format!("solver {name} at {url} {fault}"),
                None => format!("solver {name} {fault}"),
            }));
        }
        Ok(())
    }

    /// Checks that the node is a fork of the right chain. Resetting any other anvil would wipe it.
    pub(super) async fn check_fork(&self, fork: &Sources) -> Result<(), BacktestError> {
        let fetcher = &self.gatherer.fetcher;
        let settings = &self.gatherer.settings;
        let head = fetcher.run(scan::head(fork, settings.network)).await;
        head.map_err(|error| BacktestError::Fork(format!("cannot use --fork-rpc: {error}")))?;
        match fetcher.run(Services::new(fork, settings).is_fork()).await {
            Fetched::Found(true) => Ok(()),
            _ => Err(BacktestError::Fork(
                "--fork-rpc is not an anvil fork; start one with `anvil --fork-url <archive node>`"
                    .to_owned(),
            )),
        }
    }

    /// Sets the fork, if there is one, back to the block at which the auction was cut.
    pub(super) async fn reset_fork(&self, auction: &Auction) -> Result<(), Skip> {
        let Some(fork) = &self.fork else { return Ok(()) };
        let reset = match auction.start_block() {
            Some(block) => self.gatherer.fetcher.run(fork.reset_fork(block)).await,
            None => Err("the start block is unknown without the record".to_owned()),
        };
        reset.map_err(|cause| {
            let notice = format!("The fork could not be reset: {cause}.");
            self.fork_failure.borrow_mut().get_or_insert(notice);
            Skip::ForkFailed
        })
    }
}
