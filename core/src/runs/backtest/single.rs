//! A backtest of one auction, which needs no scan and no settlement.

use bytes::Bytes;

use super::gather::NoRow;
use super::plan::Task;
use super::runner::Runner;
use super::{Backtest, BacktestError, News};
use crate::backtest::AuctionReplay;
use crate::backtest::auction::Left;
use crate::backtest::row::Stamp;
use crate::backtest::settled::Skip;
use crate::fetch::Sources;
use crate::runs::Run;
use crate::scan::Blocks;

/// What the user already has of one auction. Whatever is missing is asked for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Given {
    /// Its competition record, plain or gzipped.
    pub record: Option<Bytes>,
    /// Its `/solve` request, likewise.
    pub body: Option<Bytes>,
    /// The engine's answer to it. With this, no solver is called.
    pub response: Option<Bytes>,
}

fn explain(no_row: NoRow, id: u64) -> BacktestError {
    let give = "give its /solve request with --body";
    BacktestError::Auction(match no_row {
        NoRow::Skipped(Skip::S3NotFound) => {
            format!(
                "the bucket has no body for auction {id}, and keeps each for about a month; {give}"
            )
        }
        NoRow::Skipped(Skip::S3FetchError) => {
            format!("the bucket did not answer for auction {id}; try again, or {give}")
        }
        NoRow::Skipped(Skip::FastPath) => {
            format!(
                "the order of auction {id} took the fast path, so no engine was asked to solve it"
            )
        }
        NoRow::Skipped(Skip::BodyIdMismatch) | NoRow::Left(Left::Foreign(_)) => {
            format!("the body is not that of auction {id}; {give}")
        }
        NoRow::Skipped(Skip::BadBody | Skip::BodyMissing) => {
            format!("the body of auction {id} is damaged, empty or no /solve request; {give}")
        }
        NoRow::Skipped(skip) => format!("auction {id} cannot be replayed ({})", skip.key()),
        NoRow::Left(Left::NotSelected) | NoRow::TooEarly => {
            format!("auction {id} is not among those selected")
        }
    })
}

impl Backtest {
    /// The run that puts the first solver into auction `id` alone. The window plays no part.
    pub fn start_single(
        mut self,
        sources: &Sources,
        id: u64,
        given: Given,
    ) -> Run<News, Result<AuctionReplay, BacktestError>> {
        let sources = sources.clone();
        self.settings.solvers.resize(1, "engine".to_owned());
        self.settings.records = true;
        self.settings.compete = true;
        self.settings.is_detailed = true;
        Run::new(move |context| async move {
            let (mut runner, _) = Runner::open(self, &sources, context).await?;
            runner.gatherer.given = given;
            let interrupted = || BacktestError::Auction("the replay was interrupted".to_owned());
            runner.context.unless_stopped(runner.single(id)).await.ok_or_else(interrupted)?
        })
    }
}

impl Runner {
    async fn single(&self, id: u64) -> Result<AuctionReplay, BacktestError> {
        let settings = &self.gatherer.settings;
        let is_live = self.gatherer.given.response.is_none();
        if is_live {
            self.probe_solvers().await?;
        }
        let stamp = Stamp {
            settings: settings.fingerprint(),
            window: Blocks(0, 0),
            shard: None,
            cycle: None,
        };
        let gathered = self.gatherer.auction(&Task::without_settlements(id), &stamp).await;
        if let Some(cause) = self.gatherer.pools_failure.take() {
            return Err(BacktestError::Auction(cause));
        }
        let row = self.solve(gathered).await.map_err(|no_row| explain(no_row, id))?;
        AuctionReplay::of(&row, settings, is_live)
            .ok_or_else(|| BacktestError::Solver("there is no engine to replay it to".to_owned()))
    }
}
