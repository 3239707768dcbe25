//! A file of JSON Lines that one run appends to, so that a crash loses no finished line.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Serialize;

use crate::store::{lock, unwritable};

const MAX_LINE_MIB: u64 = 64;

/// Calls `visit` with each line, its line break included.
pub(crate) fn each_line(
    source: impl Read,
    mut visit: impl FnMut(&[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let (mut reader, mut text) = (BufReader::new(source), Vec::new());
    while reader.by_ref().take(MAX_LINE_MIB << 20).read_until(b'\n', &mut text)? > 0 {
        ensure!((text.len() as u64) < MAX_LINE_MIB << 20, "a line is over {MAX_LINE_MIB} MiB");
        visit(&text)?;
        text.clear();
    }
    Ok(())
}

pub(crate) struct Journal {
    file: File,
    path: PathBuf,
    /// Not so for a pipe or a terminal, which is only written to.
    is_regular: bool,
}

impl Journal {
    /// Takes the file for this run, and changes nothing in it.
    pub(crate) fn open(path: &Path) -> anyhow::Result<Self> {
        let is_regular = path.metadata().ok().is_none_or(|metadata| metadata.is_file());
        let file = File::options().read(is_regular).append(true).create(true).open(path);
        let file = file.with_context(|| unwritable(path))?;
        if is_regular {
            lock(&file, path)?;
        }
        Ok(Self { file, path: path.to_owned(), is_regular })
    }

    /// Starts the file afresh.
    pub(crate) fn create(path: &Path) -> anyhow::Result<Self> {
        let journal = Self::open(path)?;
        journal.cut_to(0).map(|()| journal)
    }

    /// Shows `visit` each whole line, and drops a last one that was cut short.
    pub(crate) fn reopen(path: &Path, mut visit: impl FnMut(&[u8])) -> anyhow::Result<Self> {
        let (journal, mut whole) = (Self::open(path)?, 0);
        journal.read(|line| {
            match line.strip_suffix(b"\n") {
                Some(content) => {
                    whole += line.len() as u64;
                    visit(content);
                }
                None => ensure!(
                    line.starts_with(b"{"),
                    "it is not a file of JSON Lines; choose another name"
                ),
            }
            Ok(())
        })?;
        journal.cut_to(whole).map(|()| journal)
    }

    pub(crate) fn read(
        &self,
        visit: impl FnMut(&[u8]) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let read = if self.is_regular { each_line(&self.file, visit) } else { Ok(()) };
        read.with_context(|| format!("cannot continue {}", self.path.display()))
    }

    pub(crate) fn cut_to(&self, length: u64) -> anyhow::Result<()> {
        let cut = if self.is_regular { self.file.set_len(length) } else { Ok(()) };
        cut.with_context(|| unwritable(&self.path))
    }

    pub(crate) fn append(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        self.append_text(&serde_json::to_string(value)?)
    }

    /// One write, so that a line and its break are not parted.
    pub(crate) fn append_text(&mut self, line: &str) -> anyhow::Result<()> {
        self.file.write_all(format!("{line}\n").as_bytes()).with_context(|| unwritable(&self.path))
    }
}
