//! Files that survive being killed at any moment.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::Serialize;

use crate::report_output::write_json;

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn unwritable(path: &Path) -> String {
    format!(
        "cannot write {} (check that its folder exists, is writable and has room)",
        path.display()
    )
}

/// Replaces a file whole or not at all.
fn replace(path: &Path, write: impl FnOnce(File) -> io::Result<()>) -> anyhow::Result<()> {
    let draft = beside(path, ".part");
    File::create(&draft)
        .and_then(write)
        .and_then(|()| fs::rename(&draft, path))
        .with_context(|| unwritable(path))
}

/// JSON is indented by one space, as in the folders that cow-certify writes.
pub(crate) fn replace_json(path: &Path, value: &impl Serialize) -> anyhow::Result<()> {
    replace(path, |mut file| write_json(&mut file as &mut dyn Write, value, b" "))
}

pub(crate) fn replace_csv(
    path: &Path,
    mut rows: impl Iterator<Item = Vec<String>>,
) -> anyhow::Result<()> {
    replace(path, |file| {
        let mut writer = csv::Writer::from_writer(file);
        rows.try_for_each(|row| writer.write_record(row))?;
        writer.flush()
    })
}

/// Opens a file for this process alone. The lock ends with the process, however that ends.
fn exclusive(path: &Path, purpose: &Path) -> anyhow::Result<File> {
    let file = File::options()
        .create(true)
        .read(true)
        .append(true)
        .open(path)
        .with_context(|| unwritable(purpose))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            bail!(
                "another run is using {}; wait for it to end, or choose another place",
                purpose.display()
            )
        }
        Err(TryLockError::Error(error)) => {
            Err(error).with_context(|| format!("cannot lock {}", path.display()))
        }
    }
}

/// Keeps other runs away from a file that is replaced, for as long as the result lives.
pub(crate) fn guard(path: &Path) -> anyhow::Result<File> {
    exclusive(&beside(path, ".lock"), path)
}

/// A file of JSON Lines that one run appends to.
pub(crate) struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    /// Starts the file afresh.
    pub(crate) fn create(path: &Path) -> anyhow::Result<Self> {
        Self { file: exclusive(path, path)?, path: path.to_owned() }.cut_to(0)
    }

    /// Shows `visit` each whole line, and drops a last one that was cut short.
    pub(crate) fn reopen(path: &Path, mut visit: impl FnMut(&[u8])) -> anyhow::Result<Self> {
        let file = exclusive(path, path)?;
        let (mut reader, mut line, mut whole) = (BufReader::new(&file), Vec::new(), 0);
        loop {
            line.clear();
            reader
                .read_until(b'\n', &mut line)
                .with_context(|| format!("cannot read {}", path.display()))?;
            let Some(content) = line.strip_suffix(b"\n") else { break };
            whole += line.len() as u64;
            visit(content);
        }
        if !line.is_empty() && !line.starts_with(b"{") {
            bail!("{} is not a file of JSON Lines; choose another name", path.display());
        }
        Self { file, path: path.to_owned() }.cut_to(whole)
    }

    fn cut_to(self, length: u64) -> anyhow::Result<Self> {
        self.file.set_len(length).with_context(|| unwritable(&self.path))?;
        Ok(self)
    }

    pub(crate) fn append(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        self.file
            .write_all((serde_json::to_string(value)? + "\n").as_bytes())
            .with_context(|| unwritable(&self.path))
    }
}
