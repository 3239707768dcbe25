//! Replaying past auctions to a solver, and what came of it.
//!
//! [`check_response`] judges one answer against one auction body. A [`Summary`] adds up the rows
//! of a run, and its [`Report`] renders them. Neither fetches anything.

mod artefacts;
mod auction;
mod baseline;
pub(crate) mod checks;
mod claimed;
mod compare;
mod facts;
pub(crate) mod figures;
pub(crate) mod market;
pub(crate) mod meta;
mod mined;
mod mock;
pub(crate) mod numbers;
pub(crate) mod official;
mod outcome;
mod rank;
pub(crate) mod readiness;
mod response;
pub(crate) mod row;
mod saved;
mod selection;
mod settings;
mod settled;
mod stats;
pub(crate) mod summary;
pub(crate) mod tally;
#[cfg(test)]
mod tests;

pub use checks::Verdict;
pub use compare::{CompareError, Comparison};
pub use outcome::Report;
pub use response::{BodyError, ResponseCheck, check_response};
pub use saved::SavedRunError;
pub use settings::Limits;
pub use stats::Judgement;
pub use summary::Summary;

/// The steps from which the `cowitness` command builds a run. They change with that command.
#[doc(hidden)]
pub mod engine {
    pub use super::auction::{
        Answer, Auction, AuctionBody, Gathered, Left, NoAnswer, Trial, probe_request,
    };
    pub use super::facts::{Competition, Fetched, Listing, Listings, Services};
    pub use super::meta::{Deferred, MIN_EVIDENCE, Meta, Options};
    pub use super::mined::Mined;
    pub use super::mock::MockSolver;
    pub use super::official::Simulation;
    pub use super::row::{Row, Stamp};
    pub use super::saved::Line;
    pub use super::selection::{PairPattern, Selection};
    pub use super::settings::{Budget, BudgetSource, Settings};
    pub use super::settled::{Attribution, Settled, Skip};
    pub use crate::wire::canonical::Canonical;
}
