//! A file of JSON Lines that a run appends to, so that a crash loses no finished line.
//!
//! A crash may leave a last line without its line break. There is one rule for it: if it is whole
//! JSON it counts, and gets its break with the next line. If it is the start of an object it is
//! torn: no reader sees it, and it is cut off. Anything else shows that the file is no journal.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Serialize;
use serde::de::IgnoredAny;

use crate::store::{is_stream, lock, unwritable};

const MAX_LINE_MIB: u64 = 64;

/// Calls `visit` with each line, its line break included.
pub(crate) fn each_line(
    source: impl Read,
    mut visit: impl FnMut(&[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut reader = BufReader::new(source);
    let mut text = Vec::new();
    while reader.by_ref().take(MAX_LINE_MIB << 20).read_until(b'\n', &mut text)? > 0 {
        ensure!((text.len() as u64) < MAX_LINE_MIB << 20, "a line is over {MAX_LINE_MIB} MiB");
        visit(&text)?;
        text.clear();
    }
    Ok(())
}

/// Whether a line, with its break if it has one, was cut short.
fn is_torn(line: &[u8]) -> anyhow::Result<bool> {
    if line.ends_with(b"\n") || line.trim_ascii().is_empty() {
        return Ok(false);
    }
    ensure!(line.starts_with(b"{"), "it is not a file of JSON Lines; choose another name");
    Ok(serde_json::from_slice::<IgnoredAny>(line).is_err())
}

pub(crate) struct Journal {
    file: File,
    path: PathBuf,
    /// Not so for a pipe, a terminal or `/dev/stdout`, which is only written to.
    is_regular: bool,
    /// Whether this run has written the file's last line, which is then known to have its break.
    has_appended: bool,
}

impl Journal {
    /// Opens a file that several runs may append to at once. It is never cut.
    pub(crate) fn shared(path: &Path) -> anyhow::Result<Self> {
        let is_regular = !is_stream(path);
        let file = File::options().read(is_regular).append(true).create(true).open(path);
        let file = file.with_context(|| unwritable(path))?;
        Ok(Self { file, path: path.to_owned(), is_regular, has_appended: false })
    }

    /// Takes the file for this run, and changes nothing in it.
    pub(crate) fn open(path: &Path) -> anyhow::Result<Self> {
        let journal = Self::shared(path)?;
        if journal.is_regular {
            lock(&journal.file, path)?;
        }
        Ok(journal)
    }

    /// Starts the file afresh.
    pub(crate) fn create(path: &Path) -> anyhow::Result<Self> {
        let journal = Self::open(path)?;
        journal.cut_to(0).map(|()| journal)
    }

    /// Shows `visit` each line, and cuts off a torn one.
    pub(crate) fn reopen(path: &Path, mut visit: impl FnMut(&[u8])) -> anyhow::Result<Self> {
        let journal = Self::open(path)?;
        let length = journal.lines(|line, _| {
            visit(line);
            Ok(())
        })?;
        journal.cut_to(length).map(|()| journal)
    }

    /// Shows `visit` each line but a torn one, without its break, and the length of the file up to
    /// that line's end. Gives the length to cut the file to in order to keep them all.
    pub(crate) fn lines(
        &self,
        mut visit: impl FnMut(&[u8], u64) -> anyhow::Result<()>,
    ) -> anyhow::Result<u64> {
        let mut length = 0;
        if self.is_regular {
            let read = each_line(&self.file, |line| {
                if is_torn(line)? {
                    return Ok(());
                }
                length += line.len() as u64;
                visit(line.trim_ascii_end(), length)
            });
            read.with_context(|| format!("cannot continue {}", self.path.display()))?;
        }
        Ok(length)
    }

    /// Drops all but the first `length` bytes. Call it before the first line is appended.
    pub(crate) fn cut_to(&self, length: u64) -> anyhow::Result<()> {
        let cut = if self.is_regular { self.file.set_len(length) } else { Ok(()) };
        cut.with_context(|| unwritable(&self.path))
    }

    pub(crate) fn append(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        self.append_text(&serde_json::to_string(value)?)
    }

    pub(crate) fn append_text(&mut self, line: &str) -> anyhow::Result<()> {
        let written = self.lacks_last_break().and_then(|lacks_break| {
            let start = if lacks_break { "\n" } else { "" };
            // One write, so that a line and its break are not parted.
            self.file.write_all(format!("{start}{line}\n").as_bytes())
        });
        self.has_appended = written.is_ok();
        written.with_context(|| unwritable(&self.path))
    }

    fn lacks_last_break(&mut self) -> io::Result<bool> {
        if self.has_appended || !self.is_regular || self.file.metadata()?.len() == 0 {
            return Ok(false);
        }
        let mut last = [0];
        self.file.seek(SeekFrom::End(-1))?;
        self.file.read_exact(&mut last)?;
        Ok(last != *b"\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines that a resumed run sees in `content`, and the file after it has added one.
    fn resumed(content: &str) -> anyhow::Result<(usize, String)> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, content)?;
        let mut seen = 0;
        Journal::reopen(file.path(), |_| seen += 1)?.append_text("{}")?;
        Ok((seen, std::fs::read_to_string(&file)?))
    }

    #[test]
    fn a_last_line_counts_if_it_is_whole_and_is_cut_if_it_is_torn() {
        let both = (2, "{\"a\":1}\n{\"b\":2}\n{}\n".to_owned());
        assert_eq!(resumed("{\"a\":1}\n{\"b\":2}\n").unwrap(), both);
        assert_eq!(resumed("{\"a\":1}\n{\"b\":2}").unwrap(), both);
        assert_eq!(resumed("{\"a\":1}\n{\"b\":").unwrap(), (1, "{\"a\":1}\n{}\n".to_owned()));
        assert!(resumed("my notes").is_err());
    }
}
