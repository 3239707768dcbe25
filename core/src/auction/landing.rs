//! Whether a win was settled by the deadline.

use alloy_primitives::B256;

use super::gather::Facts;
use super::model::{Landing, LandingStatus};
use crate::facts::win::is_overdue;
use crate::text::count;
use crate::wire::competition::Solution;

fn blocks(number: u64) -> String {
    count(usize::try_from(number).unwrap_or(usize::MAX), "block")
}

pub(super) fn landing(facts: &Facts<'_>, winner: &Solution) -> Landing {
    let found = winner.tx_hash.map(|hash| block_of(facts, winner, hash));
    let (status, detail) = match (found, facts.record.deadline_block) {
        (_, None) => (LandingStatus::Unknown, "the record gives no deadline".to_owned()),
        (None, Some(deadline)) => unsettled(facts, deadline),
        (Some(Err(reason)), _) => (LandingStatus::Unknown, reason.to_owned()),
        (Some(Ok((block, source))), Some(deadline)) if block <= deadline => {
            (LandingStatus::OnTime, format!("settled on time in block {block}, {source}"))
        }
        (Some(Ok((block, source))), Some(deadline)) => (
            LandingStatus::Late,
            format!("settled {} late in block {block}, {source}", blocks(block - deadline)),
        ),
    };
    let block = found.and_then(Result::ok).map(|(block, _)| block);
    Landing { status, tx_hash: winner.tx_hash, block, detail }
}

/// The block, and who says so.
fn block_of(
    facts: &Facts<'_>,
    winner: &Solution,
    hash: B256,
) -> Result<(u64, &'static str), &'static str> {
    let receipt = facts.receipts.get(&hash);
    if receipt.is_some_and(|receipt| receipt.succeeded() == Some(false)) {
        return Err("the record names a transaction that a node reports as reverted");
    }
    let trades = winner.orders.iter().filter_map(|order| facts.trades.get(&order.uid?)).copied();
    let of_api = trades.flatten().find(|trade| trade.tx_hash.0 == Some(hash));
    match (
        receipt.and_then(|receipt| receipt.block_number()),
        of_api.and_then(|trade| trade.block_number.small()),
    ) {
        (Some(of_node), Some(of_api)) if of_node != of_api => {
            Err("the node and the API put its transaction in different blocks")
        }
        (Some(block), _) => Ok((block, "as read from the chain")),
        (None, Some(block)) => Ok((block, "as the API reports")),
        (None, None) => Err("neither a node nor the API gave the block of its transaction"),
    }
}

fn unsettled(facts: &Facts<'_>, deadline: u64) -> (LandingStatus, String) {
    match facts.head {
        Some(head) if is_overdue(facts.book.network, deadline, head) => (
            LandingStatus::Never,
            "never settled: the record names no transaction, long after the deadline".to_owned(),
        ),
        Some(_) => (
            LandingStatus::Unknown,
            "no settlement is recorded yet; ask again in a few minutes".to_owned(),
        ),
        _ => (
            LandingStatus::Unknown,
            "no settlement is recorded, and how long ago the deadline passed is unknown".to_owned(),
        ),
    }
}
