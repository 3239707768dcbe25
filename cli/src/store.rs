//! The one way to write a file: whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Serialize;
use serde_json::ser::PrettyFormatter;

/// The most symbolic links that are followed in a row, as in Linux.
const MAX_LINKS: usize = 40;

pub(crate) fn unwritable(path: &Path) -> String {
    format!(
        "cannot write {} (check that its folder exists, is writable and has room)",
        path.display()
    )
}

/// Replaces a file with what `fill` writes. After a failure or a kill, the old file is still there.
///
/// A link keeps pointing at the new content. A pipe or a device cannot be replaced, so it is
/// written to.
pub(crate) fn replace(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let Some(target) = replaceable(path) else {
        // `/dev/stdout` may lead to a log, whose earlier lines must stay.
        return fill(&mut File::options().append(true).open(path)?);
    };
    let permissions = target.metadata().ok().map(|old| old.permissions());
    if permissions.is_some() {
        // Renaming would otherwise overwrite a file that the user has protected.
        File::options().append(true).open(&target)?;
    }
    // Runs may share a folder, so each has its own drafts.
    let draft = target.with_added_extension(format!("{}.tmp", std::process::id()));
    let mut file = match File::create(&draft) {
        // A writable file in a folder that takes no new ones can only be overwritten.
        Err(error) if error.kind() == ErrorKind::PermissionDenied && permissions.is_some() => {
            return fill(&mut File::create(path)?);
        }
        file => file?,
    };
    if let Some(permissions) = permissions {
        // Some file systems have none, which is no reason to lose the content.
        drop(file.set_permissions(permissions));
    }
    let written = fill(&mut file);
    drop(file);
    written
        .and_then(|()| fs::rename(&draft, &target))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// The regular file that `path` names or will name, behind any links. It is `None` for anything
/// else, and for a name of an open file, such as `/dev/stdout`.
pub(crate) fn replaceable(path: &Path) -> Option<PathBuf> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return None;
    }
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        if target.starts_with("/proc") || target.starts_with("/dev/fd") {
            return None;
        }
        let Ok(link) = fs::read_link(&target) else { return Some(target) };
        target = target.parent()?.join(link);
    }
    None
}

/// Whether `path` is written to rather than replaced, as a pipe or `/dev/stdout` is.
pub(crate) fn is_stream(path: &Path) -> bool {
    !path.is_dir() && replaceable(path).is_none()
}

/// Removes a file if it can. A link stays for the next write to go through, and so does a pipe.
pub(crate) fn discard(path: &Path) {
    drop(replaceable(path).map(fs::remove_file));
}

/// [`replace`], for content that is at hand, with an error that names the file.
pub(crate) fn write(path: &Path, content: &[u8]) -> anyhow::Result<()> {
    replace(path, |file| file.write_all(content)).with_context(|| unwritable(path))
}

/// [`write`], making the file's folder first if it is missing.
pub(crate) fn write_with_folder(path: &Path, content: &[u8]) -> anyhow::Result<()> {
    path.parent().map_or(Ok(()), create_folder)?;
    write(path, content)
}

pub(crate) fn create_folder(path: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create the folder {}", path.display()))
}

/// [`replace`], with `value` as indented JSON.
pub(crate) fn write_json(path: &Path, value: &impl Serialize, indent: &[u8]) -> anyhow::Result<()> {
    replace(path, |file| stream_json(file, value, indent)).with_context(|| unwritable(path))
}

/// Writes indented JSON and a line break, without holding all of it in memory.
pub(crate) fn stream_json(
    sink: &mut dyn Write,
    value: &impl Serialize,
    indent: &[u8],
) -> io::Result<()> {
    let mut sink = BufWriter::with_capacity(1 << 18, sink);
    let formatter = PrettyFormatter::with_indent(indent);
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut sink, formatter))?;
    sink.write_all(b"\n").and_then(|()| sink.flush())
}

pub(crate) fn write_csv(
    path: &Path,
    mut rows: impl Iterator<Item = Vec<String>>,
) -> anyhow::Result<()> {
    let fill = |file: &mut dyn Write| {
        let mut writer = csv::Writer::from_writer(file);
        rows.try_for_each(|row| writer.write_record(row))?;
        writer.flush()
    };
    replace(path, fill).with_context(|| unwritable(path))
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
    let file = File::options().append(true).create(true).open(path.with_added_extension("lock"));
    let file = file.with_context(|| unwritable(path))?;
    lock(&file, path).map(|()| file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.html");
        write(&path, b"old").unwrap();
        let half = |file: &mut dyn Write| file.write_all(b"ne").and(Err(ErrorKind::Other.into()));
        assert!(replace(&path, half).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_is_written_through_and_a_private_file_stays_private() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [link, file] = ["latest", "report"].map(|name| folder.path().join(name));
        symlink("report", &link).unwrap();
        write(&link, b"first").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
        write(&link, b"second").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"second");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}
