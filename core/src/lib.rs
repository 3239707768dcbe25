//! Every rule of cowitness, as functions over bytes.
//!
//! This crate never touches a network, a file, a clock or a terminal. A host (the command line,
//! the page, a test) runs a job in a [`fetch::Session`], sends the requests that the session
//! describes and hands back the responses.
//!
//! Imports point one way: reports, runs, jobs, facts, fetching, wire formats, protocol.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::panic)]

pub mod report;

pub mod runs;

pub mod auction;
pub mod audit;
pub mod backtest;

pub mod certify;

pub mod doctor;
pub mod order;
pub mod payout;
pub mod penalty_cap;

pub mod decode;
pub mod file;

mod facts;

pub mod scan;

pub mod fetch;

mod wire;

mod protocol;

mod text;

#[cfg(feature = "schemas")]
#[doc(hidden)]
pub mod schemas;

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;

#[cfg(test)]
mod random;
#[cfg(test)]
mod reference;

pub use facts::solver_names::{BadSolverMap, SolverNames};
pub use fetch::tokens::Token;
pub use protocol::eras::FeeSchedules;
pub use protocol::network::{Env, Network, UnknownName};
pub use protocol::order::OrderUid;

/// The version that certificates and reports name.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What every report says of its standing.
pub const DISCLAIMER: &str =
    "An independent check from public data; not affiliated with or endorsed by CoW DAO.";
