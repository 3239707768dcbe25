//! The `--bundles` folder.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use cowitness_core::runs::Key;

use super::args::OutputArgs;
use crate::{clash, output, store};

const MANIFEST: &str = "manifest.json";
const BUNDLES: &str = "bundles";
const LEDGER: &str = "ledger.csv";
const REPORTS: [&str; 4] = [LEDGER, "report.json", "report.html", "report.md"];
/// Where a run writes until it has ended, so that one that fails leaves earlier evidence whole.
const DRAFT: &str = ".draft";

pub(super) struct EvidenceFolder<'a> {
    path: &'a Path,
    draft: PathBuf,
    /// Keeps other runs out.
    _lock: Option<File>,
}

impl<'a> EvidenceFolder<'a> {
    /// It refuses a folder in which anything but earlier evidence would be replaced.
    pub(super) fn open(path: &'a Path, output: &OutputArgs) -> anyhow::Result<Self> {
        let names = || REPORTS.into_iter().chain([MANIFEST, BUNDLES]);
        let flags = [
            ("--ledger", &output.ledger, LEDGER),
            ("--html", &output.html, "report.html"),
            ("--markdown", &output.markdown, "report.md"),
            ("--csv", &output.csv, ""),
            ("--json-out", &output.json_out, ""),
        ];
        for name in names() {
            let own = (&*format!("the {name} of --bundles"), &*path.join(name));
            clash::refuse_stdout(own)?;
            // A flag may name the folder's own copy of its file, which has the same content.
            for (flag, file, _) in flags.iter().filter(|(.., same)| *same != name) {
                file.as_deref().map_or(Ok(()), |file| clash::refuse((flag, file), own))?;
            }
        }
        if let Some(name) = names().find(|name| path.join(name).exists()) {
            ensure!(
                is_evidence(path),
                "{} holds a {name} that is no evidence of an audit, and would be replaced; choose an empty folder",
                path.display()
            );
        }
        store::create_folder(path)?;
        // Some systems cannot open a folder, which is no reason not to run.
        let lock = File::open(path).ok();
        lock.as_ref().map_or(Ok(()), |lock| store::lock(lock, path))?;
        let draft = path.join(DRAFT);
        drop(fs::remove_dir_all(&draft));
        store::create_folder(&draft.join(BUNDLES))?;
        Ok(Self { path, draft, _lock: lock })
    }

    pub(super) fn store(&self, key: &Key, bytes: &[u8]) -> anyhow::Result<()> {
        let path = self.draft.join(&key.path);
        fs::write(&path, bytes).with_context(|| store::unwritable(&path))
    }

    pub(super) fn append(&self, key: &Key, line: &str) -> anyhow::Result<()> {
        let path = self.draft.join(&key.path);
        let file = File::options().append(true).create(true).open(&path);
        file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()))
            .with_context(|| store::unwritable(&path))
    }

    /// Puts the new evidence in the place of any earlier, the manifest last.
    pub(super) fn publish(self) -> anyhow::Result<()> {
        let earlier = self.path.join(BUNDLES);
        if earlier.exists() {
            fs::rename(&earlier, self.draft.join("earlier"))
                .with_context(|| store::unwritable(&earlier))?;
        }
        for name in [BUNDLES].into_iter().chain(REPORTS).chain([MANIFEST]) {
            let path = self.path.join(name);
            fs::rename(self.draft.join(name), &path).with_context(|| store::unwritable(&path))?;
        }
        let path = self.path.display();
        output::note(&format!(
            "wrote the evidence to {path}; check it with `cowitness verify {path}`"
        ));
        Ok(())
    }
}

impl Drop for EvidenceFolder<'_> {
    fn drop(&mut self) {
        drop(fs::remove_dir_all(&self.draft));
    }
}

fn is_evidence(folder: &Path) -> bool {
    #[derive(serde::Deserialize)]
    struct Header {
        #[serde(rename = "evidence_version")]
        _version: u64,
    }
    let manifest = File::open(folder.join(MANIFEST)).map(std::io::BufReader::new);
    manifest.is_ok_and(|manifest| serde_json::from_reader::<_, Header>(manifest).is_ok())
}
