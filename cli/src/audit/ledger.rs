//! The `--ledger` file.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use anyhow::{Context, ensure};

use crate::{output, store};

const NO_ROOM: &str =
    "cannot hold the ledger in the folder for temporary files; make room there, or set TMPDIR";

/// The ledger's lines wait in a temporary file, so that they take no memory, and so that a run that
/// fails leaves an earlier ledger whole.
pub(super) struct LedgerFile<'a> {
    path: &'a Path,
    lines: BufWriter<File>,
}

impl<'a> LedgerFile<'a> {
    pub(super) fn new(path: &'a Path) -> anyhow::Result<Self> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(!path.is_dir() && folder.is_none_or(Path::is_dir), store::unwritable(path));
        let file = tempfile::tempfile()
            .or_else(|_| tempfile::tempfile_in(folder.unwrap_or(Path::new("."))));
        Ok(Self { path, lines: BufWriter::new(file.context(NO_ROOM)?) })
    }

    pub(super) fn add(&mut self, line: &str) -> anyhow::Result<()> {
        writeln!(self.lines, "{line}").context(NO_ROOM)
    }

    pub(super) fn save(mut self) -> anyhow::Result<()> {
        self.lines.rewind().context(NO_ROOM)?;
        store::replace(self.path, |file| io::copy(self.lines.get_mut(), file).map(drop))
            .with_context(|| store::unwritable(self.path))?;
        output::note(&format!("wrote {}", self.path.display()));
        Ok(())
    }
}
