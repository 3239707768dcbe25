//! A backtest's JSON Lines: reading saved runs, and continuing one.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use cowitness_core::backtest::engine::Line;
use cowitness_core::backtest::{SavedRunError, Summary};

use crate::journal::{Journal, each_line};

const NOT_OURS: &str =
    "it was not written by a run with these flags; repeat that run's flags, or drop --resume";

/// The saved runs in these files, as one.
pub(super) fn read_all(paths: &[PathBuf]) -> anyhow::Result<Summary> {
    let mut summary = Summary::default();
    for path in paths {
        let mut read = || -> anyhow::Result<()> {
            let mut has_lines = false;
            each_line(encoding_rs_io::DecodeReaderBytes::new(File::open(path)?), |text| {
                let line = Line::parse(text);
                has_lines |= matches!(line, Line::Row(_) | Line::Meta(_));
                Ok(summary.add_line(line)?)
            })?;
            Ok(has_lines.then_some(()).ok_or(SavedRunError::NoRows)?)
        };
        read().with_context(|| format!("cannot use {}", path.display()))?;
    }
    Ok(summary)
}

/// The `--json-out` file. Nothing in it changes before the first line is written.
pub(super) struct RowFile {
    journal: Journal,
    /// The length to cut it to before the first line.
    keep: Option<u64>,
}

impl RowFile {
    pub(super) fn open(path: &Path) -> anyhow::Result<Self> {
        Ok(Self { journal: Journal::open(path)?, keep: Some(0) })
    }

    /// Takes up the rows of an earlier run, and drops what follows the last: a torn line, or the
    /// `_meta` line that will be written anew.
    pub(super) fn resume(&mut self, settings: &str, summary: &mut Summary) -> anyhow::Result<()> {
        let mut keep = 0;
        self.journal.lines(|text, length| {
            let line = Line::parse(text);
            let is_own = line
                .stamp()
                .is_some_and(|stamp| stamp.settings == settings && stamp.cycle.is_none());
            match line {
                Line::Blank => return Ok(()),
                Line::Unreadable if keep > 0 => return Ok(()),
                _ if !is_own => bail!(NOT_OURS),
                Line::Row(_) => keep = length,
                _ => {}
            }
            Ok(summary.add_line(line)?)
        })?;
        self.keep = Some(keep);
        Ok(())
    }

    /// Takes up the lines of an earlier watch with the same settings, and keeps every whole line.
    pub(super) fn follow(&mut self, settings: &str, summary: &mut Summary) -> anyhow::Result<()> {
        let length = self.journal.lines(|text, _| {
            let line = Line::parse(text);
            match line
                .stamp()
                .is_some_and(|stamp| stamp.settings == settings && stamp.cycle.is_some())
            {
                true => Ok(summary.add_line(line)?),
                false => Ok(()),
            }
        })?;
        self.keep = Some(length);
        Ok(())
    }

    /// Makes the cut, once the run is sure to start.
    pub(super) fn begin(&mut self) -> anyhow::Result<()> {
        self.keep.take().map_or(Ok(()), |length| self.journal.cut_to(length))
    }

    pub(super) fn write(&mut self, line: &str) -> anyhow::Result<()> {
        let written = self.journal.append_text(line);
        written
            .context("the run stopped; its finished rows are safe, so make room and add --resume")
    }
}
