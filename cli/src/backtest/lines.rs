//! Reading the JSON Lines of saved runs.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Context;
use cowitness_core::backtest::{SavedRunError, Summary};

use crate::journal::each_line;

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

fn read(path: &Path, summary: &mut Summary) -> anyhow::Result<()> {
    let mut has_lines = false;
    each_line(encoding_rs_io::DecodeReaderBytes::new(File::open(path)?), |line| {
        has_lines |= summary.add_json_line(line)?;
        Ok(())
    })?;
    if has_lines { Ok(()) } else { Err(SavedRunError::NoRows.into()) }
}
