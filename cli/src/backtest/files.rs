//! The folders and files that the flags name, as the places of a run.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use bytes::Bytes;
use cowitness_core::runs::backtest::Storage;
use cowitness_core::runs::{Key, Place};

use super::args::{Args, FileArgs};
use crate::journal::Journal;
use crate::{clash, store};

/// The most that a stored file may hold, as for a response.
const MAX_FILE_MIB: u64 = 64;
/// The same for a manifest, which grows by a line for each auction of each run.
const MAX_MANIFEST_MIB: u64 = 1024;

pub(super) struct Files<'a> {
    args: &'a FileArgs,
    /// The file of `--json-out`.
    output: Option<Journal>,
}

/// `None` in place of the error for a path that does not exist.
fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn read(path: &Path) -> io::Result<Bytes> {
    let is_manifest = path.extension().is_some_and(|extension| extension == "jsonl");
    let limit = if is_manifest { MAX_MANIFEST_MIB } else { MAX_FILE_MIB } << 20;
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    if length > limit {
        return Err(ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::with_capacity(usize::try_from(length + 1).map_err(io::Error::other)?);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes.into())
}

/// Refuses folders whose files have the same names, and an output in the place of a manifest.
pub(super) fn refuse_clashes(Args { files, view, .. }: &Args) -> anyhow::Result<()> {
    let archives =
        [("--archive-bodies", &files.archive_bodies), ("--bodies-dir", &files.bodies_dir)];
    let outputs = [("--json-out", &files.json_out), ("--html-out", &view.html_out)];
    for (flag, archive) in archives {
        let Some(archive) = archive else { continue };
        if let Some(records) = &files.archive_dir {
            clash::refuse((flag, archive), ("--archive-dir", records))?;
        }
        let role = format!("the manifest of {flag}");
        for (flag, output) in outputs {
            if let Some(output) = output {
                clash::refuse((&role, &archive.join("manifest.jsonl")), (flag, output))?;
            }
        }
    }
    Ok(())
}

impl<'a> Files<'a> {
    /// Takes the output for this run, and changes nothing in it.
    pub(super) fn open(args: &'a FileArgs) -> anyhow::Result<Self> {
        if let Some(root) = &args.bodies_dir {
            ensure!(
                root.is_dir(),
                "there is no archive at {}; --archive-bodies makes one",
                root.display()
            );
        }
        Ok(Self { args, output: args.json_out.as_deref().map(Journal::open).transpose()? })
    }

    fn folder(&self, place: Place) -> Option<&Path> {
        let args = self.args;
        match place {
            Place::Cache if args.no_cache || args.cache_dir.is_empty() => None,
            Place::Cache => Some(Path::new(&args.cache_dir)),
            Place::Archive => args.archive_bodies.as_deref(),
            Place::Replay => args.bodies_dir.as_deref(),
            Place::Records => args.archive_dir.as_deref(),
            Place::Responses => args.archive_responses.as_deref(),
            _ => None,
        }
    }

    fn path(&self, key: &Key) -> anyhow::Result<PathBuf> {
        let folder = self.folder(key.place);
        Ok(folder.with_context(|| format!("no flag names a folder for {key:?}"))?.join(&key.path))
    }

    pub(super) fn storage(&self) -> Storage {
        let name = |place| self.folder(place).map(|folder| folder.display().to_string());
        let mut storage = Storage::default();
        storage.has_cache = self.folder(Place::Cache).is_some();
        storage.has_output = self.output.is_some();
        storage.archive = name(Place::Archive);
        storage.replay = name(Place::Replay);
        storage.records = name(Place::Records);
        storage.responses = name(Place::Responses);
        storage
    }

    /// Shows `visit` each whole line of the output, and where it ends.
    pub(super) fn read_output(
        &self,
        visit: impl FnMut(&[u8], u64) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        self.output.as_ref().map_or(Ok(()), |output| output.lines(visit).map(drop))
    }

    pub(super) fn cut_output_to(&self, length: u64) -> anyhow::Result<()> {
        self.output.iter().try_for_each(|output| output.cut_to(length))
    }

    pub(super) fn load(&self, key: &Key) -> anyhow::Result<Option<Bytes>> {
        let path = self.path(key)?;
        unless_absent(read(&path)).with_context(|| format!("cannot read {}", path.display()))
    }

    pub(super) fn store(&self, key: &Key, bytes: &[u8]) -> anyhow::Result<()> {
        store::write_with_folder(&self.path(key)?, bytes)
    }

    pub(super) fn append(&mut self, key: &Key, line: &str) -> anyhow::Result<()> {
        match &mut self.output {
            Some(output) if key.place == Place::Output => output.append_text(line),
            _ => Journal::shared(&self.path(key)?)?.append_text(line),
        }
    }

    pub(super) fn list(&self, folder: &Key) -> anyhow::Result<Vec<String>> {
        let path = self.path(folder)?;
        let names = || -> io::Result<Vec<String>> {
            let entries = unless_absent(fs::read_dir(&path))?.into_iter().flatten();
            entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
        };
        names().with_context(|| format!("cannot list {}", path.display()))
    }
}
