//! Auctions small enough to check by hand, from mined transactions to verdicts.

mod attribution;
mod claimed;
mod comparing;
mod driver;
mod earnings;
mod engine;
mod eras;
mod losses;
mod merging;
mod reading;
mod recorded;
mod rerun;
mod routes;
mod rows;
mod scene;
mod verdicts;
mod whole_runs;
