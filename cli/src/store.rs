//! Files that survive being killed at any moment.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, ensure};
use serde::Serialize;

use crate::report_output::write_json;

pub(crate) fn unwritable(path: &Path) -> String {
    format!(
        "cannot write {} (check that its folder exists, is writable and has room)",
        path.display()
    )
}

/// Replaces a file whole or not at all, by way of a draft whose name ends in `suffix`.
pub(crate) fn replace_by_draft(
    path: &Path,
    suffix: &str,
    write: impl FnOnce(File) -> io::Result<()>,
) -> io::Result<()> {
    let draft = path.with_added_extension(suffix);
    write(File::create(&draft)?)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
}

fn replace(path: &Path, write: impl FnOnce(File) -> io::Result<()>) -> anyhow::Result<()> {
    replace_by_draft(path, "part", write).with_context(|| unwritable(path))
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

/// Keeps other runs away from `purpose` until `file` is closed, however this process ends.
pub(crate) fn lock(file: &File, purpose: &Path) -> anyhow::Result<()> {
    // A file system without locks is no reason not to run.
    ensure!(
        !matches!(file.try_lock(), Err(TryLockError::WouldBlock)),
        "another run is using {}; wait for it to end, or choose another place",
        purpose.display()
    );
    Ok(())
}

/// Locks a file that is replaced, for as long as the result lives.
pub(crate) fn guard(path: &Path) -> anyhow::Result<File> {
    let file = File::create(path.with_added_extension("lock")).with_context(|| unwritable(path))?;
    lock(&file, path).map(|()| file)
}
