//! Auctions small enough to check by hand, from mined transactions to verdicts.

mod attribution;
mod claimed;
mod comparing;
mod driver;
mod earnings;
mod eras;
mod losses;
mod recorded;
mod rerun;
mod rows;
mod scene;
mod verdicts;
mod whole_runs;
