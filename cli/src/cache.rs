//! `--cache-dir`: the folder in which a run keeps final evidence.

use std::cell::Cell;
use std::path::PathBuf;

use bytes::Bytes;
use cowitness_core::runs::Key;

use crate::{input, output, store};

/// A response of the largest size, and the line before it.
const MAX_FILE_MIB: u64 = 65;

#[derive(clap::Args)]
pub(crate) struct CacheArgs {
    /// Keep final evidence in this folder, so that a rerun need not fetch it [default: no cache]
    #[arg(long, value_name = "DIR", help_heading = "Pace")]
    pub(crate) cache_dir: Option<PathBuf>,
    /// A write has failed, and the user has been told.
    #[arg(skip)]
    has_warned: Cell<bool>,
}

impl CacheArgs {
    pub(crate) fn is_on(&self) -> bool {
        self.cache_dir.is_some()
    }

    /// A file that cannot be read counts as missing, and is fetched again.
    pub(crate) fn load(&self, key: &Key) -> Option<Bytes> {
        let path = Some(self.cache_dir.as_ref()?.join(&key.path)).filter(|path| path.is_file())?;
        input::bytes(&path, MAX_FILE_MIB).ok().map(Bytes::from)
    }

    /// A cache that cannot be written costs only speed, so it is worth one warning and no error.
    pub(crate) fn store(&self, key: &Key, bytes: &[u8]) {
        let Some(folder) = &self.cache_dir else { return };
        if let Err(error) = store::write_with_folder(&folder.join(&key.path), bytes)
            && !self.has_warned.replace(true)
        {
            output::note(&format!("warning: going on without --cache-dir: {error:#}"));
        }
    }
}
