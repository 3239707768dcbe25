//! `cowitness compare`.

use std::path::PathBuf;

use cowitness_core::backtest::{CompareOptions, Comparison};

use super::args::{MetricArg, percentage};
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
    /// What gives the verdict; both are always shown
    #[arg(long, default_value = "score", ignore_case = true)]
    metric: MetricArg,
    /// The share of wins that fail to settle, for the penalties [default: that of the real wins]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    failure_rate: Option<f64>,
    /// The least share of the baseline's auctions that the verdict must cover
    #[arg(long, value_name = "PERCENT", value_parser = percentage, default_value_t = CompareOptions::default().min_coverage_pct)]
    min_coverage: f64,
    /// Also write the comparison as Markdown, for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Exit with 4 if the candidate is worse, or covers too few of the baseline's auctions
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
    let mut options = CompareOptions::default();
    options.metric = args.metric.into();
    options.failure_rate_pct = args.failure_rate;
    options.min_coverage_pct = args.min_coverage;
    let comparison = Comparison::with_options(
        (&baseline, args.baseline_solver.as_deref()),
        (&candidate, args.candidate_solver.as_deref()),
        options,
    )?;
    if args.json {
        output::print(&output::json(&comparison)?)?;
    } else {
        output::print(&comparison.text(output::terminal(args.no_color)))?;
    }
    args.markdown.iter().try_for_each(|path| output::save(path, &comparison.markdown()))?;
    Ok(if args.fail_on_regression && comparison.is_regression() { GATE_TRIPPED } else { 0 })
}
