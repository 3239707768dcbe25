//! The settlements that an auction's record names, against which a scan is checked.

use alloy_primitives::B256;

use crate::fetch::need::Nodes;
use crate::fetch::{Session, Sources};
use crate::protocol::events;
use crate::protocol::network::{Env, Network};
use crate::scan::{Blocks, Sighting};
use crate::wire::competition::Record;

/// A winner's transaction, by the word of its auction's record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Named {
    pub(crate) tx: B256,
    /// From the auction's start to its deadline.
    expected_in: Option<Blocks>,
}

/// Where a named transaction is, as seen from a range of blocks.
pub(crate) enum Whereabouts {
    /// It settled within the range.
    Within(Sighting),
    /// It is in another block, or settled nothing.
    Elsewhere,
    /// Its auction lies within the range, and no node gave its receipt.
    Unknown,
}

impl Named {
    pub(super) fn in_record(record: &Record) -> Vec<Self> {
        let expected_in = record.start_block.zip(record.deadline_block);
        let expected_in = expected_in.map(|(start, deadline)| Blocks(start, deadline));
        record.winners().filter_map(|bid| Some(Self { tx: bid.tx_hash?, expected_in })).collect()
    }

    /// Asks the nodes whether a scan of `blocks` should have found it.
    pub(crate) fn locate(
        self,
        sources: &Sources,
        network: Network,
        env: Env,
        blocks: Blocks,
    ) -> Session<Whereabouts> {
        Session::new(sources, move |evidence| {
            let Some(receipt) = evidence.ask(&Nodes::Of(network).receipt(self.tx))?.found() else {
                let is_due = self.expected_in.is_some_and(|it| blocks.overlap(it) == Some(it));
                return Ok(if is_due { Whereabouts::Unknown } else { Whereabouts::Elsewhere });
            };
            let logged = events::settlements(&receipt.logs);
            let has_settled = logged.iter().any(|it| env.contracts().contains(&it.contract));
            Ok(match receipt.block_number() {
                Some(block) if has_settled && blocks.contains(block) => {
                    Whereabouts::Within(Sighting { block, tx: self.tx })
                }
                _ => Whereabouts::Elsewhere,
            })
        })
    }
}
