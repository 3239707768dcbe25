//! `cowitness report`.

use std::path::PathBuf;

use super::args::ViewArgs;
use super::lines;
use super::view::View;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// JSON Lines from --json-out, of cowitness or cow-backtester: shards, watch cycles or whole runs
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one _meta line for all of them, in place of the text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    view: ViewArgs,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let view = View::new(&args.view)?;
    let summary = lines::read_all(&args.files)?;
    let report = view.report(&summary);
    if args.json {
        output::print(&(report.merged_meta_line() + "\n"))?;
    } else {
        view.print(&report)?;
    }
    view.save_page(&report)?;
    view.exit_code(&report)
}
