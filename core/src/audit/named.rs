//! The settlements that an auction's record names, against which a scan is checked.

use alloy_primitives::{Address, B256};

use crate::fetch::need::Nodes;
use crate::fetch::{Session, Sources};
use crate::protocol::events;
use crate::protocol::network::{Env, Network};
use crate::scan::{Blocks, Sighting};
use crate::wire::competition::{Record, Solution};

/// A winner's transaction, by the word of its auction's record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Named {
    pub(crate) tx: B256,
    /// From the auction's start to its deadline.
    expected_in: Option<Blocks>,
    /// In an audit of wallets, the one that is said to have traded in it.
    wallet: Option<Address>,
}

/// Where a named transaction is, as seen from a range of blocks.
pub(crate) enum Whereabouts {
    /// It settled within the range.
    Within(Sighting),
    /// It is in another block, or settled nothing that is audited.
    Elsewhere,
    /// Its auction lies within the range, and no node gave its receipt.
    Unknown,
}

impl Named {
    /// Every winner's, or, if there are `wallets`, those of the winners that traded for one of them.
    pub(super) fn in_record(record: &Record, wallets: &[Address]) -> Vec<Self> {
        let expected_in = record.start_block.zip(record.deadline_block);
        let expected_in = expected_in.map(|(start, deadline)| Blocks(start, deadline));
        let named = |bid: &Solution| {
            let mut owners = bid.orders.iter().filter_map(|order| Some(order.uid?.owner()));
            let wallet = owners.find(|owner| wallets.contains(owner));
            let is_audited = wallets.is_empty() || wallet.is_some();
            Some(Self { tx: bid.tx_hash.filter(|_| is_audited)?, expected_in, wallet })
        };
        record.winners().filter_map(named).collect()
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
            let has_settled = logged.iter().any(|it| {
                let has_traded = |wallet| it.trades.iter().any(|trade| trade.owner == wallet);
                env.contracts().contains(&it.contract) && self.wallet.is_none_or(has_traded)
            });
            Ok(match receipt.block_number() {
                Some(block) if has_settled && blocks.contains(block) => {
                    Whereabouts::Within(Sighting { block, tx: self.tx })
                }
                _ => Whereabouts::Elsewhere,
            })
        })
    }
}
