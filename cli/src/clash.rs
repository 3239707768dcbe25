//! Refusing one file in two roles, where writing one would destroy the other.

use std::path::{Path, PathBuf};

use anyhow::ensure;

use crate::store;

/// What tells one file or folder from another, whatever path or link leads to it.
#[derive(PartialEq, Eq)]
enum Identity {
    /// The device and the inode of one that exists.
    #[cfg(unix)]
    Inode(u64, u64),
    Path(PathBuf),
}

/// `None` for a pipe or a device, which loses nothing by being written to twice.
fn identity(path: &Path) -> Option<Identity> {
    match path.metadata() {
        Ok(metadata) if !metadata.is_file() && !metadata.is_dir() => None,
        #[cfg(unix)]
        Ok(metadata) => {
            use std::os::unix::fs::MetadataExt;
            Some(Identity::Inode(metadata.dev(), metadata.ino()))
        }
        _ => resolved(&std::path::absolute(store::replaceable(path)?).ok()?).map(Identity::Path),
    }
}

/// An absolute path without links, `.` and `..`, although its last parts may not exist yet.
fn resolved(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| {
        let folder = resolved(path.parent()?)?;
        match path.file_name() {
            Some(name) => Some(folder.join(name)),
            None => folder.parent().map(Path::to_owned),
        }
    })
}

/// Refuses two paths, each with its role in words, that lead to the same file or folder.
pub(crate) fn refuse(
    (role, path): (&str, &Path),
    (other_role, other): (&str, &Path),
) -> anyhow::Result<()> {
    // Streams such as /dev/stdout are only added to, even where they lead to a file.
    let are_streams = store::is_stream(path) && store::is_stream(other);
    ensure!(
        are_streams || identity(path).is_none_or(|it| Some(it) != identity(other)),
        "{role} and {other_role} are both {}, so one would overwrite the other; choose another name for the output",
        path.display()
    );
    Ok(())
}

/// Refuses a file that the shell has also made standard output.
pub(crate) fn refuse_stdout(file: (&str, &Path)) -> anyhow::Result<()> {
    refuse(file, ("standard output", Path::new("/dev/stdout")))
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_file_is_known_by_any_path_before_and_after_it_exists() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let clash = |one, other| refuse(("a", &path(one)), ("b", &path(other))).is_err();
        symlink("file", path("link")).unwrap();
        symlink(".", path("here")).unwrap();
        for exists in [false, true] {
            for name in ["file", "./file", "link", "here/file", "here/link"] {
                assert!(clash("file", name), "{name}, {exists}");
            }
            assert!(!clash("file", "other"));
            fs::write(path("file"), "").unwrap();
        }
        fs::hard_link(path("file"), path("hard")).unwrap();
        assert!(clash("file", "hard"));
        assert!(clash("new/file", "here/new/deeper/../file"));
        assert!(!clash("/dev/null", "/dev/null"));
    }
}
