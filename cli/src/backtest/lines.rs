//! The JSON Lines file: writing it so that a crash loses nothing, and reading it back.

use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use cowitness_core::backtest::engine::Line;
use cowitness_core::backtest::{SavedRunError, Summary};

const MAX_LINE_MIB: u64 = 64;
const NOT_OURS: &str =
    "it was not written by a run with these flags; repeat that run's flags, or drop --resume";

/// Calls `visit` with each line and its bytes.
fn each_line(
    source: impl Read,
    mut visit: impl FnMut(Line, &[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let (mut reader, mut text) = (BufReader::new(source), Vec::new());
    while reader.by_ref().take(MAX_LINE_MIB << 20).read_until(b'\n', &mut text)? > 0 {
        ensure!((text.len() as u64) < MAX_LINE_MIB << 20, "a line is over {MAX_LINE_MIB} MiB");
        visit(Line::parse(&text), &text)?;
        text.clear();
    }
    Ok(())
}

/// The saved runs in these files, as one.
pub(super) fn read_all(paths: &[PathBuf]) -> anyhow::Result<Summary> {
    let mut summary = Summary::default();
    for path in paths {
        let mut read = || -> anyhow::Result<()> {
            let mut has_lines = false;
            each_line(encoding_rs_io::DecodeReaderBytes::new(File::open(path)?), |line, _| {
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
pub(super) struct Journal {
    path: PathBuf,
    file: File,
    /// Not so for a pipe or a terminal.
    is_regular: bool,
    /// The length to cut it to before the first line.
    keep: Option<u64>,
    ends_mid_line: bool,
}

impl Journal {
    pub(super) fn open(path: &Path) -> anyhow::Result<Self> {
        let is_regular = path.metadata().ok().is_none_or(|metadata| metadata.is_file());
        let file = File::options().read(is_regular).append(true).create(true).open(path);
        let file = file
            .with_context(|| format!("cannot open {} (does its folder exist?)", path.display()))?;
        // A file system without locks is no reason not to run.
        if is_regular && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            bail!(
                "another run is writing {}; wait for it, or choose another --json-out",
                path.display()
            );
        }
        Ok(Self {
            path: path.to_owned(),
            file,
            is_regular,
            keep: is_regular.then_some(0),
            ends_mid_line: false,
        })
    }

    fn read(&self, visit: impl FnMut(Line, &[u8]) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let read = if self.is_regular { each_line(&self.file, visit) } else { Ok(()) };
        read.with_context(|| format!("cannot continue {}", self.path.display()))
    }

    /// Takes up the rows of an earlier run, and drops what follows the last: a torn line, or the
    /// `_meta` line that will be written anew.
    pub(super) fn resume(&mut self, settings: &str, summary: &mut Summary) -> anyhow::Result<()> {
        let (mut length, mut keep, mut ends_mid_line) = (0, 0, false);
        self.read(|line, text| {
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
        (self.keep, self.ends_mid_line) = (self.keep.map(|_| keep), ends_mid_line);
        Ok(())
    }

    /// Takes up the lines of an earlier watch with the same settings, and keeps every byte.
    pub(super) fn follow(&mut self, settings: &str, summary: &mut Summary) -> anyhow::Result<()> {
        let mut ends_mid_line = false;
        self.read(|line, text| {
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
        let cut = self.keep.take().map_or(Ok(()), |length| self.file.set_len(length));
        cut.with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub(super) fn write(&mut self, line: &str) -> anyhow::Result<()> {
        let start = if self.ends_mid_line { "\n" } else { "" };
        let written = self.file.write_all(format!("{start}{line}\n").as_bytes());
        self.ends_mid_line = false;
        written.with_context(|| {
            format!(
                "cannot write {}; its finished rows are safe, so make room and add --resume",
                self.path.display()
            )
        })
    }
}
