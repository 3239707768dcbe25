//! Replaying past auctions to a solver, and what came of it.
//!
//! [`check_response`] judges one answer against one auction body. A [`Summary`] adds up the rows
//! of a run, and its [`Report`] renders them. Neither fetches anything: the run itself is
//! [`crate::runs::backtest`].

mod artefacts;
pub(crate) mod auction;
mod baseline;
pub(crate) mod checks;
mod claimed;
pub(crate) mod compare;
pub(crate) mod earnings;
pub(crate) mod facts;
pub(crate) mod figures;
pub(crate) mod judged;
mod liquidity;
pub(crate) mod losses;
pub(crate) mod market;
pub(crate) mod meta;
pub(crate) mod mined;
mod mock;
pub(crate) mod numbers;
pub(crate) mod official;
mod outcome;
mod rank;
pub(crate) mod readiness;
pub(crate) mod real_win;
mod response;
pub(crate) mod row;
pub(crate) mod saved;
mod selection;
mod settings;
mod settings_diff;
pub(crate) mod settled;
pub(crate) mod single;
mod solve_error;
pub(crate) mod stats;
pub(crate) mod summary;
pub(crate) mod tally;
#[cfg(test)]
mod tests;
pub(crate) mod timing;
pub(crate) mod winnings;

pub use checks::{Assessment, Verdict};
pub use compare::{CompareError, CompareOptions, Comparison, Metric};
pub use losses::{Losses, LossesError};
pub use meta::Options;
pub use mock::MockSolver;
#[cfg(feature = "schemas")]
pub(crate) use outcome::Line as ClosingLine;
pub use outcome::Report;
pub use response::{BodyError, ResponseCheck, check_response};
pub use saved::{SavedLine, SavedRunError};
pub use selection::{PairPattern, Selection};
pub use settings::{Budget, BudgetSource, DriverOptions, Limits, Liquidity, Settings};
pub use single::AuctionReplay;
pub use stats::Judgement;
pub use summary::Summary;

/// The types that some methods of [`Summary`] take or give.
///
/// Unstable: their fields and methods may change in any release. To run a backtest, use
/// [`crate::runs::backtest`]; to read one, [`Summary::from_json_lines`].
#[doc(hidden)]
pub mod engine {
    pub use super::meta::{Deferred, Meta, Options};
    pub use super::row::{Row, Stamp};
    pub use super::saved::Line;
}
