//! `cowitness losses`.

use std::path::PathBuf;

use alloy_primitives::Address;
use cowitness_core::backtest::Summary;

use super::lines;
use crate::{output, solver_map};

const EXAMPLES: &str = "\
Examples:
  cowitness backtest --chain base --since 6h --compete --solver-url http://localhost:8080 --json-out run.jsonl
  cowitness losses run.jsonl

  cowitness backtest --chain base --since 6h --self-address 0xYourSolver --json-out real.jsonl
  cowitness losses real.jsonl";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// JSON Lines from `backtest --compete --json-out`: shards, watch cycles or whole runs
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Which of the run's engines, if it has several
    #[arg(long, value_name = "NAME", alias = "solver-name")]
    solver: Option<String>,
    /// Explain the real bids of this solver, in place of an engine's
    #[arg(long, value_name = "ADDRESS", conflicts_with = "solver")]
    self_address: Option<Address>,
    /// Also list every lost order
    #[arg(long)]
    all: bool,
    /// Print JSON, with every lost order
    #[arg(long)]
    json: bool,
    /// Write the report as one HTML page
    #[arg(long, value_name = "FILE")]
    html_out: Option<PathBuf>,
    /// A JSON object of addresses and the names to show for them
    #[arg(long, value_name = "FILE")]
    solver_map: Option<PathBuf>,
    /// Print no colours
    #[arg(long)]
    no_color: bool,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let names = solver_map::read(args.solver_map.as_deref())?;
    let summary = args.self_address.map_or_else(Summary::default, Summary::of_real_bids);
    let summary = lines::read_into(summary, &args.files)?;
    let losses = summary.losses(args.solver.as_deref())?.with_names(names.into());
    if args.json {
        output::print(&output::json(&losses)?)?;
    } else {
        let terminal = output::terminal(args.no_color);
        output::print(&losses.text(terminal))?;
        if args.all {
            output::print(&losses.list_text(terminal))?;
        }
    }
    args.html_out.iter().try_for_each(|path| output::save(path, &losses.html()))?;
    Ok(0)
}
