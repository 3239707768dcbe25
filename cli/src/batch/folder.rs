//! A batch's folder: a certificate for each row, a journal to resume from, and the summary.

use std::path::Path;

use anyhow::{Context, bail};
use bytes::Bytes;
use cowitness_core::certify::MAX_BUNDLE_BYTES;
use cowitness_core::runs::Key;
use cowitness_core::runs::batch::{List, News, Summary};

use super::Args;
use crate::driver::Host;
use crate::journal::Journal;
use crate::pacing::Bar;
use crate::{clash, input, output, store};

const JOURNAL: &str = "progress.jsonl";
const SUMMARY_JSON: &str = "summary.json";
const SUMMARY_CSV: &str = "summary.csv";

pub(super) struct Folder<'a> {
    path: &'a Path,
    journal: Journal,
    pub(super) bar: Bar,
}

impl<'a> Folder<'a> {
    /// With `--resume`, it tells `list` the rows that an earlier run finished.
    pub(super) fn open(args: &'a Args, list: &mut List) -> anyhow::Result<Self> {
        let path = args.out.as_path();
        for name in [JOURNAL, SUMMARY_JSON, SUMMARY_CSV] {
            let role = format!("the {name} of --out");
            clash::refuse(("the list", &args.list), (&role, &path.join(name)))?;
            clash::refuse_stdout((&role, &path.join(name)))?;
        }
        store::create_folder(path)?;
        let journal_path = path.join(JOURNAL);
        let journal = if args.resume {
            let read = |file: &str| {
                let file = Some(path.join(file)).filter(|file| file.is_file())?;
                input::text(&file, (MAX_BUNDLE_BYTES >> 20) as u64).ok()
            };
            Journal::reopen(&journal_path, |line| list.resume(line, args.bundles, read))?
        } else {
            Journal::create(&journal_path)?
        };
        // A summary must never describe another run than the files beside it.
        for stale in [SUMMARY_JSON, SUMMARY_CSV] {
            store::discard(&path.join(stale));
        }
        Ok(Self { path, journal, bar: Bar::default() })
    }

    pub(super) fn summarize(&self, summary: &Summary) -> anyhow::Result<()> {
        store::write_json(&self.path.join(SUMMARY_JSON), summary, b" ")?;
        store::write_csv(&self.path.join(SUMMARY_CSV), summary.table())
    }
}

impl Host<News> for Folder<'_> {
    fn emit(&mut self, news: News) -> anyhow::Result<()> {
        match news {
            News::Progress(progress) => self.bar.show(progress),
            News::Text(line) => self.bar.around(|| output::print(&(line + "\n")))?,
            News::Journal(line) => self.journal.append_text(&line).context(
                "the run stopped; its finished rows are safe, so make room and add --resume",
            )?,
            _ => {}
        }
        Ok(())
    }

    fn load(&mut self, key: &Key) -> anyhow::Result<Option<Bytes>> {
        bail!("a batch does not read {} back", key.path)
    }

    fn store(&mut self, key: &Key, bytes: Bytes) -> anyhow::Result<()> {
        store::write_with_folder(&self.path.join(&key.path), &bytes)
    }
}
