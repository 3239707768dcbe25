//! An evidence folder: a statement's reports, a bundle for each settlement, and a manifest.

use alloy_primitives::B256;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::statement::{Coverage, Statement, Terms};
use crate::protocol::network::Network;
use crate::scan::Sighting;

pub(crate) const FORMAT_VERSION: u32 = 1;

pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const LEDGER: &str = "ledger.csv";
pub(crate) const SUMMARY: &str = "report.json";
pub(crate) const HTML: &str = "report.html";
pub(crate) const MARKDOWN: &str = "report.md";
/// The folder that holds the bundles.
pub(crate) const BUNDLES: &str = "bundles";

/// What an evidence folder holds, and all that its reports rest on besides the bundles.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Manifest {
    pub(crate) evidence_version: u32,
    pub(crate) tool_version: String,
    #[serde(flatten)]
    pub(crate) terms: Terms,
    pub(crate) chains: Vec<Coverage>,
    /// The ledger and the reports.
    pub(crate) reports: Vec<ListedFile>,
    /// In the order of the ledger.
    pub(crate) settlements: Vec<ListedSettlement>,
}

/// A file of the folder.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ListedFile {
    /// Its path within the folder.
    pub(crate) file: String,
    pub(crate) sha256: String,
}

/// A settlement of the statement.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ListedSettlement {
    pub(crate) network: Network,
    #[serde(flatten)]
    pub(crate) seen: Sighting,
    /// Null if it could not be certified.
    pub(crate) bundle: Option<ListedFile>,
    /// Why it could not.
    pub(crate) error: Option<String>,
}

/// Where a settlement's bundle lies.
pub(crate) fn bundle_path(network: Network, tx: B256) -> String {
    format!("{BUNDLES}/{network}-{tx}.json")
}

/// The hash of a file that is written line by line.
#[derive(Default)]
pub(crate) struct LinesHash(Sha256);

impl LinesHash {
    pub(crate) fn add(&mut self, line: &str) {
        self.0.update(line);
        self.0.update("\n");
    }

    pub(crate) fn finish(self) -> String {
        alloy_primitives::hex::encode(self.0.finalize())
    }
}

impl Manifest {
    pub(crate) fn new(
        statement: &Statement,
        reports: Vec<ListedFile>,
        settlements: Vec<ListedSettlement>,
    ) -> Self {
        Self {
            evidence_version: FORMAT_VERSION,
            tool_version: crate::VERSION.to_owned(),
            terms: statement.terms.clone(),
            chains: statement.chains.iter().map(|chain| chain.coverage()).collect(),
            reports,
            settlements,
        }
    }
}
