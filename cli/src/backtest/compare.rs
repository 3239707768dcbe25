//! `cowitness compare`.

use std::path::PathBuf;

use cowitness_core::backtest::{Comparison, Judgement};

use super::lines::read_all;
use super::view::GATE_TRIPPED;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The saved run to measure against
    baseline: PathBuf,
    /// The saved run to judge, over the same auctions
    candidate: PathBuf,
    /// Which of the baseline's solvers, if it has several
    #[arg(long, value_name = "NAME")]
    baseline_solver: Option<String>,
    /// Which of the candidate's solvers, if it has several
    #[arg(long, value_name = "NAME")]
    candidate_solver: Option<String>,
    /// Exit with 4 if the candidate is worse
    #[arg(long)]
    fail_on_regression: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print no colours
    #[arg(long)]
    no_color: bool,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let baseline = read_all(std::slice::from_ref(&args.baseline))?;
    let candidate = read_all(std::slice::from_ref(&args.candidate))?;
    let comparison = Comparison::new(
        (&baseline, args.baseline_solver.as_deref()),
        (&candidate, args.candidate_solver.as_deref()),
    )?;
    if args.json {
        output::print(&output::json(&comparison)?)?;
    } else {
        output::print(&comparison.text(output::terminal(args.no_color)))?;
    }
    let is_regression = comparison.judgement() == Judgement::Worse;
    Ok(if args.fail_on_regression && is_regression { GATE_TRIPPED } else { 0 })
}
