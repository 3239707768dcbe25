//! The cowitness binaries, and a [`Client`] that runs their jobs for your own program.
//!
//! Every rule and result is in [`cowitness_core`], which this crate re-exports. `examples/receipt.rs`
//! shows both.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::panic)]

mod arguments;
mod auction;
mod audit;
mod backtest;
mod batch;
mod cache;
mod certify;
mod claim;
mod clash;
mod client;
mod cow_certify;
mod demo;
mod doctor;
mod driver;
mod endpoints;
mod entry;
mod fee_schedule;
mod input;
mod journal;
mod list_file;
mod order;
mod output;
mod pacing;
mod payout;
mod penalty_cap;
mod report_output;
mod rpc_map;
mod signals;
mod solver_map;
mod store;
mod transport;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub use cowitness_core;

use self::arguments::Repeats;
pub use self::client::{Client, ClientError};
use self::entry::Failures;

/// An independent witness for CoW Protocol: checks settlements against their auctions, from public data.
#[derive(Parser)]
#[command(name = "cowitness", version, infer_long_args = true, args_override_self = true)]
struct Cowitness {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check that a settlement did what its auction promised
    Certify(certify::Args),
    /// Show an order or a TWAP: its fills, what it cost, and why it did not fill
    Order(order::Args),
    /// Derive a saved certificate, or an audit's evidence folder, again offline
    Verify(Box<verify::Args>),
    /// Certify every row of a list, into a folder
    Batch(batch::Args),
    /// Report on the trades of wallets, a partner or a solver over a period, or watch them
    Audit(Box<audit::Args>),
    /// Replay past auctions to your solver, and see what it would have won
    Backtest(Box<backtest::Args>),
    /// Merge and render saved backtests
    Report(backtest::report::Args),
    /// Tell whether one saved backtest is better than another
    Compare(backtest::compare::Args),
    /// Tell why a saved backtest lost each order, and what would have won it
    Losses(backtest::losses::Args),
    /// Serve a stand-in solver, with which to try a backtest
    MockSolver(backtest::mock::Args),
    /// See what cowitness does on built-in examples, offline
    Demo(demo::Args),
    /// Audit an auction: every bid's score, why it won or lost, and the rewards
    Auction(auction::Args),
    /// Work out what a solver is owed for a week: rewards, penalties, fees, slippage and gas
    Payout(Box<payout::Args>),
    /// Recompute the penalty caps (CIP-87) that an auction published
    PenaltyCap(Box<penalty_cap::Args>),
    /// Try a chain's nodes, API and bucket, and say what each supports
    Doctor(doctor::Args),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  cowitness completions bash > ~/.local/share/bash-completion/completions/cowitness"
    )]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

/// Runs `cowitness` on the arguments of this process.
pub fn cowitness() -> ExitCode {
    entry::run(Failures::of_subcommand(), Repeats::Refused, |Cowitness { command }| match command {
        Command::Certify(args) => certify::run(&args),
        Command::Order(args) => order::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Batch(args) => batch::run(&args),
        Command::Audit(args) => audit::run(&args),
        Command::Backtest(args) => backtest::run(&args),
        Command::Report(args) => backtest::report::run(&args),
        Command::Compare(args) => backtest::compare::run(&args),
        Command::Losses(args) => backtest::losses::run(&args),
        Command::MockSolver(args) => backtest::mock::run(&args),
        Command::Demo(args) => demo::run(&args),
        Command::Auction(args) => auction::run(&args),
        Command::Payout(args) => payout::run(&args),
        Command::PenaltyCap(args) => penalty_cap::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cowitness::command(), "cowitness", &mut script);
            output::print(&String::from_utf8(script)?).map(|()| 0)
        }
    })
}

/// Runs `cow-certify` on the arguments of this process.
pub fn cow_certify() -> ExitCode {
    entry::run(Failures::CERTIFYING, Repeats::LastCounts, cow_certify::run)
}

/// Runs `cow-backtester` on the arguments of this process.
pub fn cow_backtester() -> ExitCode {
    entry::run(Failures::BACKTESTING, Repeats::LastCounts, |backtest::DropIn { args }| {
        backtest::run(&args)
    })
}
