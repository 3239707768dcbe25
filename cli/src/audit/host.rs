//! Where an audit's news, its files and a watch's position go.

use std::path::Path;

use anyhow::{Context, ensure};
use bytes::Bytes;
use cowitness_core::audit::Event;
use cowitness_core::runs::audit::News;
use cowitness_core::runs::{Key, Place};

use super::args::{Args, OutputArgs};
use super::folder::EvidenceFolder;
use super::ledger::LedgerFile;
use crate::cache::CacheArgs;
use crate::driver::Host;
use crate::journal::Journal;
use crate::pacing::Bar;
use crate::{input, output, store};

const MAX_POSITION_MIB: u64 = 256;

pub(super) struct AuditHost<'a> {
    output: &'a OutputArgs,
    cache: &'a CacheArgs,
    /// The `--json-out` file. Unless a watch has reopened it, it is started afresh with the run.
    pub(super) journal: Option<Journal>,
    pub(super) ledger: Option<LedgerFile<'a>>,
    pub(super) folder: Option<EvidenceFolder<'a>>,
    /// Whether text output has a line for each settlement.
    lists_settlements: bool,
    /// A watch's position file.
    position: Option<&'a Path>,
    pub(super) bar: Bar,
}

impl<'a> AuditHost<'a> {
    pub(super) fn new(
        args: &'a Args,
        journal: Option<Journal>,
        position: Option<&'a Path>,
    ) -> Self {
        Self {
            output: &args.output,
            cache: &args.cache,
            journal,
            ledger: None,
            folder: None,
            lists_settlements: true,
            position,
            bar: Bar::default(),
        }
    }

    /// It refuses paths that cannot be written before anything is fetched.
    pub(super) fn of_report(args: &'a Args, lists_settlements: bool) -> anyhow::Result<Self> {
        let output = &args.output;
        let folder =
            output.bundles.as_deref().map(|path| EvidenceFolder::open(path, output)).transpose()?;
        let ledger = output.ledger.as_deref().map(LedgerFile::new).transpose()?;
        Ok(Self { ledger, folder, lists_settlements, ..Self::new(args, None, None) })
    }

    fn position(&self) -> anyhow::Result<&'a Path> {
        self.position.context("only a watch keeps a position")
    }
}

impl Host<News> for AuditHost<'_> {
    fn emit(&mut self, news: News) -> anyhow::Result<()> {
        match news {
            News::Started if self.journal.is_none() => {
                self.journal = self.output.json_out.as_deref().map(Journal::create).transpose()?;
            }
            News::Progress(progress) => self.bar.show(progress),
            News::Event(event) => {
                // The file comes last: a restarted watch takes its last line as told.
                if self.lists_settlements || self.output.json {
                    self.bar.around(|| self.output.print(&*event, Event::to_text))?;
                }
                // The event stays in the position, for the next run to print.
                ensure!(!(self.is_watch() && output::has_lost_reader()), "nobody reads the output");
                if let Some(journal) = &mut self.journal {
                    journal.append(&event)?;
                }
            }
            News::Ledger(line) => self.ledger.as_mut().map_or(Ok(()), |file| file.add(&line))?,
            News::Note(note) => output::note(&note),
            _ => {}
        }
        Ok(())
    }

    fn load(&mut self, key: &Key) -> anyhow::Result<Option<Bytes>> {
        if key.place == Place::Cache {
            return Ok(self.cache.load(key));
        }
        let path = self.position()?;
        let read = || input::text(path, MAX_POSITION_MIB).map(Bytes::from);
        path.exists().then(read).transpose()
    }

    fn store(&mut self, key: &Key, bytes: Bytes) -> anyhow::Result<()> {
        if key.place == Place::Cache {
            self.cache.store(key, &bytes);
            return Ok(());
        }
        if let Some(folder) = &self.folder {
            return folder.store(key, &bytes);
        }
        store::write(self.position()?, &bytes)
    }

    fn append(&mut self, key: &Key, line: &str) -> anyhow::Result<()> {
        if let Some(folder) = &self.folder {
            return folder.append(key, line);
        }
        let path = self.position()?;
        // Lines without the state before them would be no position.
        ensure!(path.exists(), "{} has been removed; start the watch again", path.display());
        Journal::shared(path)?.append_text(line)
    }

    fn is_watch(&self) -> bool {
        self.position.is_some()
    }
}
