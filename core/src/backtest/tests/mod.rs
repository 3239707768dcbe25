//! Auctions small enough to check by hand, from mined transactions to verdicts.

mod attribution;
mod claimed;
mod driver;
mod recorded;
mod rerun;
mod scene;
mod verdicts;
mod whole_runs;
