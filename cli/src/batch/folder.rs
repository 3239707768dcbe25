//! A batch's folder: a certificate for each row, a journal to resume from, and the summary.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use cowitness_core::audit::{Row, Tally};
use cowitness_core::certify::{Bundle, Subject};
use serde::{Deserialize, Serialize};

use super::list::Item;
use crate::journal::Journal;
use crate::store;

const FORMAT_VERSION: u32 = 1;

/// A row that is done with.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Done {
    /// Its certificate, within the folder.
    pub(super) file: Option<String>,
    #[serde(flatten)]
    pub(super) row: Row,
}

#[derive(Serialize, Deserialize)]
struct Entry<D> {
    batch_version: u32,
    subject: Subject,
    done: D,
}

pub(super) struct Folder {
    path: PathBuf,
    journal: Journal,
}

impl Folder {
    /// With `resume`, it also gives the rows that an earlier run certified in full.
    pub(super) fn open(
        path: &Path,
        resume: bool,
    ) -> anyhow::Result<(Self, BTreeMap<Subject, Done>)> {
        std::fs::create_dir_all(path)
            .with_context(|| format!("cannot create the folder {}", path.display()))?;
        let (journal_path, mut earlier) = (path.join("progress.jsonl"), BTreeMap::new());
        let remember = |line: &[u8]| {
            // Whatever cannot be read back is simply certified again.
            if let Ok(Entry::<Done> { batch_version: FORMAT_VERSION, subject, done }) =
                serde_json::from_slice(line)
                && done.row.error().is_none()
                && done.file.as_ref().is_some_and(|file| path.join(file).is_file())
            {
                earlier.insert(subject, done);
            }
        };
        let journal = if resume {
            Journal::reopen(&journal_path, remember)?
        } else {
            Journal::create(&journal_path)?
        };
        // A summary must never describe another run than the files beside it.
        for stale in ["summary.json", "summary.csv"] {
            let _ = std::fs::remove_file(path.join(stale));
        }
        Ok((Self { path: path.to_owned(), journal }, earlier))
    }

    /// Writes the certificate, and gives its name.
    pub(super) fn save(&self, bundle: &Bundle, with_bundle: bool) -> anyhow::Result<String> {
        let certificate = bundle.certificate();
        let name = format!("{}-{:.14}.json", certificate.network(), certificate.tx_hash());
        if with_bundle {
            let folder = self.path.join("bundles");
            std::fs::create_dir_all(&folder)
                .with_context(|| format!("cannot create the folder {}", folder.display()))?;
            store::write_json(&folder.join(&name), bundle, b" ")?;
        }
        store::write_json(&self.path.join(&name), certificate, b" ")?;
        Ok(name)
    }

    pub(super) fn record(&mut self, subject: Subject, done: &Done) -> anyhow::Result<()> {
        self.journal.append(&Entry { batch_version: FORMAT_VERSION, subject, done })
    }

    pub(super) fn summarize(
        &self,
        rows: &[(&Item, Done)],
        tally: &Tally,
        is_whole: bool,
    ) -> anyhow::Result<()> {
        #[derive(Serialize)]
        struct Summary<'a> {
            batch_version: u32,
            tool_version: &'static str,
            complete: bool,
            #[serde(flatten)]
            tally: &'a Tally,
            rows: Vec<Listed<'a>>,
        }
        #[derive(Serialize)]
        struct Listed<'a> {
            lines: &'a [usize],
            #[serde(flatten)]
            done: &'a Done,
        }
        let listed = rows.iter().map(|(item, done)| Listed { lines: &item.lines, done }).collect();
        let summary = Summary {
            batch_version: FORMAT_VERSION,
            tool_version: cowitness_core::VERSION,
            complete: is_whole,
            tally,
            rows: listed,
        };
        store::write_json(&self.path.join("summary.json"), &summary, b" ")?;

        let header: Vec<_> =
            ["line"].into_iter().chain(Row::COLUMNS).chain(["file"]).map(str::to_owned).collect();
        let lines = rows.iter().flat_map(|(item, done)| {
            let cells = |line: &usize| {
                [line.to_string()]
                    .into_iter()
                    .chain(done.row.cells())
                    .chain([done.file.clone().unwrap_or_default()])
                    .collect()
            };
            item.lines.iter().map(cells)
        });
        store::write_csv(&self.path.join("summary.csv"), [header].into_iter().chain(lines))
    }
}
