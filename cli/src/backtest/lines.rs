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
    ends_mid_line: bool,
}

impl RowFile {
    pub(super) fn open(path: &Path) -> anyhow::Result<Self> {
        Ok(Self { journal: Journal::open(path)?, keep: Some(0), ends_mid_line: false })
    }

    /// Takes up the rows of an earlier run, and drops what follows the last: a torn line, or the
    /// `_meta` line that will be written anew.
    pub(super) fn resume(&mut self, settings: &str, summary: &mut Summary) -> anyhow::Result<()> {
        let (mut length, mut keep, mut ends_mid_line) = (0, 0, false);
        self.journal.read(|text| {
            let line = Line::parse(text);
            length += text.len() as u64;
            let is_torn = !text.ends_with(b"\n") && text.starts_with(b"{");
            let is_own = line
                .stamp()
                .is_some_and(|stamp| stamp.settings == settings && stamp.cycle.is_none());
            match line {
                Line::Blank => return Ok(()),
                Line::Unreadable if is_torn || keep > 0 => return Ok(()),
                _ if !is_own => bail!(NOT_OURS),
                Line::Row(_) => (keep, ends_mid_line) = (length, is_torn),
                _ => {}
            }
            Ok(summary.add_line(line)?)
        })?;
        (self.keep, self.ends_mid_line) = (Some(keep), ends_mid_line);
        Ok(())
    }

    /// Takes up the lines of an earlier watch with the same settings, and keeps every byte.
    pub(super) fn follow(&mut self, settings: &str, summary: &mut Summary) -> anyhow::Result<()> {
        let mut ends_mid_line = false;
        self.journal.read(|text| {
            let line = Line::parse(text);
            ends_mid_line = !text.ends_with(b"\n");
            match line
                .stamp()
                .is_some_and(|stamp| stamp.settings == settings && stamp.cycle.is_some())
            {
                true => Ok(summary.add_line(line)?),
                false => Ok(()),
            }
        })?;
        (self.keep, self.ends_mid_line) = (None, ends_mid_line);
        Ok(())
    }

    /// Makes the cut, once the run is sure to start.
    pub(super) fn begin(&mut self) -> anyhow::Result<()> {
        self.keep.take().map_or(Ok(()), |length| self.journal.cut_to(length))
    }

    pub(super) fn write(&mut self, line: &str) -> anyhow::Result<()> {
        let start = if std::mem::take(&mut self.ends_mid_line) { "\n" } else { "" };
        let written = self.journal.append_text(&format!("{start}{line}"));
        written
            .context("the run stopped; its finished rows are safe, so make room and add --resume")
    }
}
