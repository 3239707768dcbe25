//! Writing a statement's evidence folder as its run goes.

use std::collections::BTreeMap;

use alloy_primitives::B256;

use super::auditor::News;
use crate::audit::folder::{
    HTML, LEDGER, LinesHash, ListedFile, ListedSettlement, MANIFEST, MARKDOWN, Manifest, SUMMARY,
    bundle_path,
};
use crate::audit::{Row, Statement};
use crate::certify::Bundle;
use crate::fetch::evidence::sha256;
use crate::protocol::network::Network;
use crate::runs::context::Context;
use crate::runs::json::{indented, store_json};
use crate::runs::machine::Place;
use crate::scan::Sighting;

/// What has been written so far. Each error names the file and the cause.
#[derive(Default)]
pub(super) struct EvidenceWriter {
    /// The bundles whose settlements have yet to take their place in the ledger.
    unlisted: BTreeMap<(Network, B256), ListedFile>,
    settlements: Vec<ListedSettlement>,
    ledger: LinesHash,
}

/// The name and the content of each report besides the ledger.
pub(super) fn reports(statement: &Statement) -> Result<[(&'static str, Vec<u8>); 3], String> {
    Ok([
        (SUMMARY, indented(statement)?),
        (HTML, statement.to_html().into_bytes()),
        (MARKDOWN, statement.to_markdown().into_bytes()),
    ])
}

async fn store(
    context: &Context<News>,
    file: String,
    bytes: Vec<u8>,
) -> Result<ListedFile, String> {
    let sha256 = sha256(&bytes);
    context.store(Place::Output.key(&file), bytes).await?;
    Ok(ListedFile { file, sha256 })
}

impl EvidenceWriter {
    pub(super) async fn save_bundle(
        &mut self,
        context: &Context<News>,
        network: Network,
        seen: Sighting,
        bundle: &Bundle,
    ) -> Result<(), String> {
        let file = store(context, bundle_path(network, seen.tx), indented(bundle)?).await?;
        self.unlisted.insert((network, seen.tx), file);
        Ok(())
    }

    pub(super) fn list(&mut self, network: Network, seen: Sighting, row: &Row) {
        let bundle = self.unlisted.remove(&(network, seen.tx));
        let error = row.error().filter(|_| bundle.is_none()).map(str::to_owned);
        self.settlements.push(ListedSettlement { network, seen, bundle, error });
    }

    pub(super) async fn add_line(
        &mut self,
        context: &Context<News>,
        line: &str,
    ) -> Result<(), String> {
        self.ledger.add(line);
        context.append(Place::Output.key(LEDGER), line.to_owned()).await
    }

    /// Writes the reports, and last of all the manifest.
    pub(super) async fn finish(
        self,
        context: &Context<News>,
        statement: &Statement,
    ) -> Result<(), String> {
        let mut files = vec![ListedFile { file: LEDGER.to_owned(), sha256: self.ledger.finish() }];
        for (name, content) in reports(statement)? {
            files.push(store(context, name.to_owned(), content).await?);
        }
        let manifest = Manifest::new(statement, files, self.settlements);
        store_json(context, Place::Output.key(MANIFEST), &manifest).await
    }
}
