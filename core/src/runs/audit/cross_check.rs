//! Holding the settlements that an audit found against the auction records that it read.
//!
//! A node can lose logs, and the API can leave a trade out of a wallet's list, and neither says so.
//! A record names all of its auction's settlements, so it shows some of what is missing.

use std::collections::BTreeSet;

use alloy_primitives::B256;

use super::auditor::Auditor;
use crate::audit::{Examined, Named, Whereabouts};
use crate::scan::{Blocks, Sighting};
use crate::text::count;

/// Where the settlements were looked for.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Logs,
    WalletList,
}

pub(super) struct CrossCheck {
    source: Source,
    /// The blocks of which the audit means to hold every settlement.
    blocks: Blocks,
    /// Every settlement that was found or named.
    known: BTreeSet<B256>,
    /// Those that a record names and that were not found.
    unfound: Vec<Named>,
}

impl CrossCheck {
    pub(super) fn new(source: Source, blocks: Blocks, found: &[Sighting]) -> Self {
        let known = found.iter().map(|seen| seen.tx).collect();
        Self { source, blocks, known, unfound: Vec::new() }
    }

    /// Leaves out the blocks before `first`, whose settlements a limit has cut off.
    pub(super) fn start_at(&mut self, first: u64) {
        self.blocks.0 = self.blocks.0.max(first);
    }

    pub(super) fn note(&mut self, examined: &Examined) {
        self.unfound.extend(examined.named.iter().filter(|named| self.known.insert(named.tx)));
    }

    /// The settlements that should have been found and were not, and a sentence for each reason why
    /// the audit therefore cannot be called complete.
    pub(super) async fn finish(&self, auditor: &Auditor) -> (Vec<Sighting>, Vec<String>) {
        let mut left_out = Vec::new();
        let mut unknown = self.unfound.len();
        for named in &self.unfound {
            match auditor.context.unless_stopped(auditor.locate(*named, self.blocks)).await {
                None => break,
                Some(Whereabouts::Unknown) => continue,
                Some(Whereabouts::Elsewhere) => {}
                Some(Whereabouts::Within(seen)) => left_out.push(seen),
            }
            unknown -= 1;
        }
        let some = count(left_out.len(), "settlement");
        let more = (!left_out.is_empty()).then(|| match self.source {
            Source::Logs => format!(
                "Any further settlements that the nodes' logs left out. They left out {some} that an auction's record led to; audit again with another node."
            ),
            Source::WalletList => format!(
                "Any further trades that CoW's API left out of the wallet's list. It left out {some} that an auction's record led to; a scan of the chain would find the rest."
            ),
        });
        let unknown = (unknown > 0).then(|| {
            let settlements = count(unknown, "settlement");
            format!("{settlements} that an auction's record names, and that no node showed.")
        });
        (left_out, more.into_iter().chain(unknown).collect())
    }
}
