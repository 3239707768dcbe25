//! Reading the JSON Lines of saved runs.

use std::fs::File;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::Context;
use cowitness_core::backtest::{SavedLine, SavedRunError, Summary};

use crate::journal::each_line;

/// How much of a file is held while it is parsed.
const BATCH_BYTES: usize = 2 << 20;
const BATCH_LINES: usize = 4096;

/// The saved runs in these files, as one.
pub(super) fn read_all(paths: &[PathBuf]) -> anyhow::Result<Summary> {
    read_into(Summary::default(), paths)
}

/// The same, added to `summary`.
pub(super) fn read_into(mut summary: Summary, paths: &[PathBuf]) -> anyhow::Result<Summary> {
    for path in paths {
        read(path, &mut summary).with_context(|| format!("cannot use {}", path.display()))?;
    }
    Ok(summary)
}

/// Parses lines on every core, since that is nearly all of the work. They keep their order.
fn parse_all(texts: &[Vec<u8>]) -> Vec<SavedLine> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let parse =
        |texts: &[Vec<u8>]| texts.iter().map(|text| SavedLine::parse(text)).collect::<Vec<_>>();
    thread::scope(|scope| {
        let parts = texts.chunks(texts.len().div_ceil(cores).max(1));
        let workers: Vec<_> = parts.map(|part| scope.spawn(move || parse(part))).collect();
        let results = workers.into_iter().map(|worker| worker.join());
        results.flat_map(|lines| lines.unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}

fn read(path: &Path, summary: &mut Summary) -> anyhow::Result<()> {
    let mut has_lines = false;
    let mut add = |texts: Vec<Vec<u8>>| {
        parse_all(&texts).into_iter().try_for_each(|line| {
            summary.add_saved(line).map(|has_content| has_lines |= has_content)
        })
    };
    let mut batch = Vec::new();
    let mut bytes = 0;
    each_line(encoding_rs_io::DecodeReaderBytes::new(File::open(path)?), |line| {
        batch.push(line.to_vec());
        bytes += line.len();
        if bytes >= BATCH_BYTES || batch.len() >= BATCH_LINES {
            bytes = 0;
            add(std::mem::take(&mut batch))?;
        }
        Ok(())
    })?;
    add(batch)?;
    if has_lines { Ok(()) } else { Err(SavedRunError::NoRows.into()) }
}
