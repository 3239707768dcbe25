//! Deriving an evidence folder's certificates, ledger and reports again from its responses.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::auditor::News;
use super::evidence::reports;
use super::online::{self, Online};
use crate::audit::folder::{
    BUNDLES, FORMAT_VERSION, LEDGER, LinesHash, ListedFile, ListedSettlement, MANIFEST, Manifest,
    SUMMARY, bundle_path,
};
use crate::audit::statement::ChainAudit;
use crate::audit::{Examined, Row, Scope, Statement};
use crate::certify::{self, Bundle, Subject, Target};
use crate::fetch::evidence::sha256;
use crate::runs::context::Context;
use crate::runs::machine::{Place, Run, Step};
use crate::runs::pace::{Access, Progress};
use crate::text::{count, excerpt};

/// The most faults that an error spells out.
const FAULTS_SHOWN: usize = 20;

/// A folder that is what it claims to be.
#[derive(Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Verification {
    verification_version: u32,
    /// The hash that stands for the whole folder, since the manifest holds every file's.
    pub manifest_sha256: String,
    /// How many certificates were derived again.
    pub certificates: usize,
    /// What could not be compared, and how another version's reports differ from this one's.
    pub notes: Vec<String>,
    /// What the verifier's own nodes say, if they were asked.
    pub online: Option<Online>,
    /// The statement as this version derives it.
    #[serde(rename = "summary")]
    pub statement: Statement,
}

/// Why a folder is not verified.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FolderError {
    /// It has no manifest that can be read, for this reason.
    #[error("this is no evidence folder ({0}); make one with `cowitness audit --bundles DIR`")]
    NoManifest(String),
    /// Its manifest has this newer format.
    #[error("the folder has format version {0}, which needs a newer cowitness")]
    Newer(u64),
    /// Files are missing, edited or added. Each sentence names one.
    #[error("the evidence was altered or damaged; get a fresh copy, or audit again:{}", listed(.0))]
    Altered(Vec<String>),
    /// The host stopped the run.
    #[error("the run was stopped before the folder was verified")]
    Stopped,
}

fn listed(faults: &[String]) -> String {
    let hidden = faults.len().saturating_sub(FAULTS_SHOWN);
    let more = (hidden > 0).then(|| format!("and {}", count(hidden, "more fault")));
    faults.iter().take(FAULTS_SHOWN).chain(&more).map(|fault| format!("\n  {fault}")).collect()
}

impl FolderError {
    /// A name for the kind of error that never changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoManifest(_) => "bad_evidence",
            Self::Newer(_) => "newer_evidence",
            Self::Altered(_) => "altered_evidence",
            Self::Stopped => "stopped",
        }
    }
}

/// Verifies the folder that the host keeps as [`Place::Replay`]. It sends nothing unless `online`
/// gives it nodes to ask. Its news is the progress, and the lines of the ledger as it derives them.
pub fn verify_folder(online: Option<&Access>) -> Run<News, Result<Verification, FolderError>> {
    let online = online.cloned();
    Run::new(|context| async move {
        let work = verify(&context, online.as_ref());
        context.unless_stopped(work).await.ok_or(FolderError::Stopped)?
    })
}

/// Verifies a folder offline, from its files by their paths within it.
pub fn verify_files(files: &BTreeMap<String, Bytes>) -> Result<Verification, FolderError> {
    let mut run = verify_folder(None);
    loop {
        match run.poll(0) {
            Step::Load(id, key) => run.loaded(id, Ok(files.get(&key.path).cloned())),
            Step::List(id, folder) => {
                let name = |path: &String| {
                    Some(path.strip_prefix(&folder.path)?.strip_prefix('/')?.to_owned())
                };
                run.listed(id, Ok(files.keys().filter_map(name).collect()));
            }
            Step::Done(result) => return result,
            Step::Emit(_) => {}
            _ => return Err(FolderError::Stopped),
        }
    }
}

async fn verify(
    context: &Context<News>,
    online: Option<&Access>,
) -> Result<Verification, FolderError> {
    let (manifest, manifest_sha256) = read_manifest(context).await?;
    let chains = manifest.chains.iter().cloned().map(ChainAudit::from).collect();
    let statement = Statement::new(manifest.terms.clone(), chains, false);
    let mut verifier = Verifier { context, statement, faults: Vec::new(), notes: Vec::new() };
    let ledger = verifier.derive(&manifest.settlements).await;
    verifier.look_for_strays(&manifest).await;
    verifier.compare_reports(&manifest, ledger).await;
    let Verifier { statement, faults, notes, .. } = verifier;
    if !faults.is_empty() {
        return Err(FolderError::Altered(faults));
    }
    let online = match online {
        Some(access) => Some(online::ask(context, access, &manifest).await),
        None => None,
    };
    let certificates = manifest.settlements.iter().filter(|it| it.bundle.is_some()).count();
    Ok(Verification {
        verification_version: FORMAT_VERSION,
        manifest_sha256,
        certificates,
        notes,
        online,
        statement,
    })
}

async fn read_manifest(context: &Context<News>) -> Result<(Manifest, String), FolderError> {
    #[derive(Deserialize)]
    struct Header {
        evidence_version: u64,
    }
    let bytes = context.load(Place::Replay.key(MANIFEST)).await.map_err(FolderError::NoManifest)?;
    let bytes = bytes.ok_or_else(|| FolderError::NoManifest(format!("{MANIFEST} is missing")))?;
    let unreadable = |error: serde_json::Error| {
        FolderError::NoManifest(format!(
            "{MANIFEST} cannot be read: {}",
            excerpt(&error.to_string(), 120)
        ))
    };
    crate::fetch::bounds::check_total(&bytes)
        .map_err(|error| FolderError::NoManifest(format!("{MANIFEST} is {error}")))?;
    let Header { evidence_version } = serde_json::from_slice(&bytes).map_err(unreadable)?;
    if evidence_version > FORMAT_VERSION.into() {
        return Err(FolderError::Newer(evidence_version));
    }
    Ok((serde_json::from_slice(&bytes).map_err(unreadable)?, sha256(&bytes)))
}

/// A file that matches its hash, or the fault.
async fn read(context: &Context<News>, name: &str, listed: &ListedFile) -> Result<Bytes, String> {
    match context.load(Place::Replay.key(name)).await? {
        None => Err(format!("{name} is missing")),
        Some(bytes) if sha256(&bytes) == listed.sha256 => Ok(bytes),
        Some(_) => Err(format!("{name} was edited: it does not match its hash in the manifest")),
    }
}

/// A settlement's bundle, derived again. The path is never taken from the manifest, which could
/// otherwise lead out of the folder.
pub(super) async fn read_bundle(
    context: &Context<News>,
    settlement: &ListedSettlement,
    listed: &ListedFile,
) -> Result<Bundle, String> {
    let name = bundle_path(settlement.network, settlement.seen.tx);
    let bytes = read(context, &name, listed).await?;
    let bundle = certify::verify(&String::from_utf8_lossy(&bytes));
    let bundle = bundle.map_err(|error| format!("{name}: {error}"))?;
    let subject = &bundle.certificate().subject;
    if (subject.network, subject.tx_hash, subject.order_uid)
        != (settlement.network, settlement.seen.tx, None)
    {
        return Err(format!("{name} is the bundle of something else"));
    }
    Ok(bundle)
}

struct Verifier<'a> {
    context: &'a Context<News>,
    statement: Statement,
    faults: Vec<String>,
    notes: Vec<String>,
}

impl Verifier<'_> {
    /// Fills the statement from the bundles, and gives the hash of the ledger that follows.
    async fn derive(&mut self, settlements: &[ListedSettlement]) -> String {
        let mut ledger = LinesHash::default();
        let mut lines = vec![self.statement.ledger_header()];
        let mut seen = BTreeSet::new();
        for done in 0..=settlements.len() {
            for line in lines.drain(..) {
                ledger.add(&line);
                self.context.notify(News::Ledger(line));
            }
            self.context.emit(News::Progress(Progress::settlements(done, settlements.len()))).await;
            let Some(settlement) = settlements.get(done) else { break };
            if !seen.insert((settlement.network, settlement.seen.tx)) {
                self.faults.push(format!("{MANIFEST} lists {} twice", settlement.seen.tx));
            }
            match self.examine(settlement).await {
                Ok(examined) => lines = self.statement.add(settlement.network, examined),
                Err(fault) => self.faults.push(fault),
            }
        }
        ledger.finish()
    }

    async fn examine(&self, settlement: &ListedSettlement) -> Result<Examined, String> {
        let ListedSettlement { network, seen, .. } = *settlement;
        let audit = self.statement.audits().find(|audit| audit.network == network);
        let parties = &audit
            .ok_or_else(|| {
                format!("{MANIFEST} lists {} on a chain that it does not cover", seen.tx)
            })?
            .parties;
        let row = match (&settlement.bundle, &settlement.error) {
            (Some(listed), _) => Row::among(
                read_bundle(self.context, settlement, listed).await?.certificate(),
                parties,
            ),
            (None, Some(error)) => {
                let target = Target::Transaction { tx: seen.tx };
                Row::failed(Some(Subject { network: Some(network), target }), error.clone())
            }
            (None, None) => return Err(format!("{MANIFEST} lists {} without a bundle", seen.tx)),
        };
        let mut examined =
            Examined::of_row(Row { block_number: row.block_number.or(Some(seen.block)), ..row });
        examined.doubt_if_empty(parties);
        Ok(examined)
    }

    async fn look_for_strays(&mut self, manifest: &Manifest) {
        let with_bundles = manifest.settlements.iter().filter(|it| it.bundle.is_some());
        let listed: BTreeSet<_> =
            with_bundles.map(|it| bundle_path(it.network, it.seen.tx)).collect();
        match self.context.list(Place::Replay.key(BUNDLES)).await {
            Ok(mut names) => {
                names.sort();
                // File managers leave hidden files of their own in any folder.
                let paths = names
                    .iter()
                    .filter(|it| !it.starts_with('.'))
                    .map(|it| format!("{BUNDLES}/{it}"));
                let strays = paths.filter(|path| !listed.contains(path));
                self.faults.extend(
                    strays.map(|it| format!("{} is not in the manifest", excerpt(&it, 120))),
                );
            }
            Err(error) => self.faults.push(error),
        }
    }

    /// Holds each report to its hash, and then to what the bundles give.
    async fn compare_reports(&mut self, manifest: &Manifest, ledger: String) {
        let are_bundles_sound = self.faults.is_empty();
        let derived = match reports(&self.statement) {
            Ok(reports) => reports.map(|(name, content)| (name, sha256(&content))),
            Err(error) => return self.faults.push(error),
        };
        let is_of_solver = self.statement.audits().any(|it| matches!(it.scope, Scope::Solver(_)));
        let mut differing = Vec::new();
        for (name, derived) in [(LEDGER, ledger)].into_iter().chain(derived) {
            let Some(listed) = manifest.reports.iter().find(|listed| listed.file == name) else {
                self.faults.push(format!("{MANIFEST} does not list {name}"));
                continue;
            };
            let agrees = match (read(self.context, name, listed).await, name) {
                (Err(fault), _) => {
                    self.faults.push(fault);
                    continue;
                }
                (Ok(_), _) if name == LEDGER || !is_of_solver => listed.sha256 == derived,
                (Ok(stored), SUMMARY) => has_totals_of(&stored, &self.statement),
                (Ok(_), _) => true,
            };
            differing.extend((are_bundles_sound && !agrees).then_some(name));
        }
        if is_of_solver {
            self.notes.push("A solver's wins that never settled rest on other solvers' auctions, which the folder does not hold. Its ledger and totals were derived again; the rest of its reports only match their hashes.".to_owned());
        }
        if manifest.tool_version == crate::VERSION {
            self.faults.extend(
                differing.iter().map(|name| format!("{name} is not what the bundles give")),
            );
        } else if !differing.is_empty() {
            self.notes.push(format!(
                "cowitness {} wrote the folder, and this version derives another {}. Rely on the figures given here, or verify it with that version.",
                excerpt(&manifest.tool_version, 20),
                differing.join(", ")
            ));
        }
    }
}

/// Whether a stored summary has the verdicts and the money of `statement`.
fn has_totals_of(stored: &[u8], statement: &Statement) -> bool {
    let read = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).ok();
    let derived = serde_json::to_vec(statement).ok().and_then(|bytes| read(&bytes));
    read(stored).zip(derived).is_some_and(|(stored, derived)| {
        ["verdicts", "totals", "statement"].iter().all(|key| stored.get(key) == derived.get(key))
    })
}
