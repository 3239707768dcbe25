//! `cowitness penalty-cap vectors`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, ensure};
use cowitness_core::penalty_cap::Vectors;

use super::FINDING;
use crate::entry::OPERATIONAL;
use crate::{clash, input, output, store};

/// A report on the largest auctions is about 25 MiB.
const MAX_REPORT_MIB: u64 = 512;

#[derive(clap::Args)]
#[command(
    after_help = "Exit code: 2 on a mismatch, else 3 if a report is unreadable or there are no vectors, else 0."
)]
pub(super) struct Args {
    /// Folders of saved JSON reports
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The file to write
    #[arg(long, value_name = "FILE", default_value = "penalty_cap_vectors.json")]
    out: PathBuf,
    /// Derive every cap again from its vector alone
    #[arg(long)]
    check: bool,
}

fn json_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")));
    paths.sort();
    Ok(paths)
}

pub(super) fn run(args: &Args) -> anyhow::Result<u8> {
    let (mut vectors, mut reports, mut has_errors) = (Vectors::default(), 0, false);
    for folder in &args.folders {
        for path in json_files(folder)
            .with_context(|| format!("cannot list the folder {}", folder.display()))?
        {
            let added = input::text(&path, MAX_REPORT_MIB)
                .and_then(|json| vectors.add(&json).context(path.display().to_string()));
            match added {
                Ok(false) => {}
                Ok(true) => {
                    clash::refuse(("a report", &path), ("--out", &args.out))?;
                    reports += 1;
                }
                Err(error) => {
                    output::error(&error);
                    has_errors = true;
                }
            }
        }
    }
    let count = vectors.count();
    ensure!(count > 0, "no vectors in {reports} penalty-cap reports; only a matched cap gives one");
    store::write_json(&args.out, &vectors.document(super::wall_clock()), b" ")?;
    output::print(&format!(
        "wrote {} (vectors: {count}, reports: {reports})\n",
        args.out.display()
    ))?;
    if args.check {
        let mismatches = vectors.mismatches();
        let lines: String = mismatches.iter().map(|line| format!("mismatch: {line}\n")).collect();
        output::print(&format!(
            "{lines}{} of {count} vectors give their cap\n",
            count - mismatches.len()
        ))?;
        if !mismatches.is_empty() {
            return Ok(FINDING);
        }
    }
    Ok(if has_errors { OPERATIONAL } else { 0 })
}
