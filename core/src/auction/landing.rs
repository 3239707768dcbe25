//! Whether a win was settled by the deadline, in the report's words.

use super::gather::AuctionEvidence;
use super::model::{LandingReport, LandingStatus};
use crate::facts::win::{Inclusion, Landing};
use crate::text::count;
use crate::wire::competition::Solution;

/// What the node and the API say of the transaction that the record names for `winner`.
fn inclusion(gathered: &AuctionEvidence<'_>, winner: &Solution) -> Inclusion {
    let Some(hash) = winner.tx_hash else { return Inclusion::default() };
    let receipt = gathered.receipts.get(&hash);
    let trades = winner.orders.iter().filter_map(|order| gathered.trades.get(&order.uid?)).copied();
    let trade = trades.flatten().find(|trade| trade.tx_hash.0 == Some(hash));
    Inclusion {
        is_reverted: receipt.is_some_and(|receipt| receipt.succeeded() == Some(false)),
        node_block: receipt.and_then(|receipt| receipt.block_number()),
        api_block: trade.and_then(|trade| trade.block_number.small()),
    }
}

pub(super) fn judge(gathered: &AuctionEvidence<'_>, winner: &Solution) -> Landing {
    Landing::of(
        gathered.book.network,
        gathered.record,
        winner,
        inclusion(gathered, winner),
        gathered.head,
    )
}

pub(super) fn describe(
    gathered: &AuctionEvidence<'_>,
    winner: &Solution,
    landing: Landing,
) -> LandingReport {
    let inclusion = inclusion(gathered, winner);
    let block = inclusion.block().ok();
    let source = if inclusion.node_block.is_some() {
        "as read from the chain"
    } else {
        "as the API reports"
    };
    let place = block.map_or_else(String::new, |block| format!(" in block {block}, {source}"));
    let (status, detail) = match landing {
        Landing::OnTime => (LandingStatus::OnTime, format!("settled on time{place}")),
        Landing::Late { by_blocks } => {
            let blocks = count(usize::try_from(by_blocks).unwrap_or(usize::MAX), "block");
            (LandingStatus::Late, format!("settled {blocks} late{place}"))
        }
        Landing::Never => (
            LandingStatus::Never,
            "never settled: the record names no transaction, long after the deadline".to_owned(),
        ),
        Landing::Unknown(doubt) => (LandingStatus::Unknown, doubt.to_string()),
    };
    LandingReport { status, tx_hash: winner.tx_hash, block, detail }
}
