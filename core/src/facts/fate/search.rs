//! Looking on the chain for a win of which the record names no transaction.
//!
//! There are two sources, and either can show that the win did not land. The `Trade` logs of its
//! trader show a settlement by any route, also a late one. The auction's blocks, read whole, show
//! the transactions that reverted and so left no log.

use std::collections::BTreeSet;

use alloy_primitives::B256;
use serde_json::json;

use super::compare::{Relation, relation};
use super::{Lookout, WinFate};
use crate::facts::win::{Landing, LandingDoubt, overdue_after};
use crate::fetch::evidence::{Evidence, Outcome, Pending, together};
use crate::fetch::need::{Need, Nodes};
use crate::protocol::network::Network;
use crate::scan::{Blocks, Filter, Sighting};
use crate::text::excerpt;
use crate::wire::block::{FullBlock, ListedTransaction};
use crate::wire::competition::Solution;
use crate::wire::logs::Logs;

/// The most blocks that are read whole for one auction. Arbitrum's auctions last about 60.
const MAX_BLOCKS: u64 = 160;
/// The most transactions that are looked at for one win.
const MAX_CANDIDATES: usize = 200;

/// How many blocks after the deadline are still read for an attempt that came too late.
pub(crate) fn grace_blocks(network: Network) -> u64 {
    4_000_u64.div_ceil(network.chain().block_millis).max(3)
}

pub(crate) fn block_with_transactions(network: Network, number: u64) -> Need<FullBlock> {
    Nodes::Of(network).rpc("eth_getBlockByNumber", json!([format!("{number:#x}"), true]))
}

/// The transactions that one source points to, and why it may have left some out.
#[derive(Default)]
struct Leads {
    found: BTreeSet<Sighting>,
    fault: Option<String>,
    /// The node says that it does not have one of the blocks, so its logs prove nothing either.
    lacks_a_block: bool,
}

pub(super) fn unlinked(
    lookout: &Lookout<'_>,
    evidence: &Evidence<'_>,
    bid: &Solution,
) -> Result<WinFate, Pending> {
    let record = lookout.record;
    let network = lookout.book.network;
    let Some(deadline) = record.deadline_block else {
        return Ok(WinFate::new(Landing::Unknown(LandingDoubt::NoDeadline)));
    };
    let head = match lookout.head {
        Ok(head) => head,
        Err(fault) => return Ok(unchecked(fault)),
    };
    let usual_start = deadline.saturating_sub(overdue_after(network));
    let start = record.start_block.unwrap_or(usual_start).min(deadline);
    let up_to = |past: u64| Blocks(start, head.min(deadline.saturating_add(past)));

    let logs = in_logs(lookout, evidence, bid, up_to(overdue_after(network)))?;
    let by_logs = relations(lookout, evidence, bid, &logs.found)?;
    let mut fate = conclude(lookout, by_logs);
    let mut blocks = None;
    if fate.tx.is_none() && (lookout.reads_blocks || logs.fault.is_some()) {
        let leads = in_blocks(lookout, evidence, bid, up_to(grace_blocks(network)))?;
        let all = leads.found.union(&logs.found).copied().collect();
        fate = conclude(lookout, relations(lookout, evidence, bid, &all)?);
        blocks = Some(leads);
    }
    fate.is_search_whole &= blocks.as_ref().is_some_and(|blocks| blocks.fault.is_none());
    if fate.landing != Landing::Never {
        return Ok(fate);
    }
    let blind = blocks.filter(|blocks| blocks.lacks_a_block || logs.fault.is_some());
    if let Some(fault) = blind.and_then(|blocks| blocks.fault) {
        return Ok(unchecked(&fault));
    }
    // A solver may try again until the deadline. After a revert it does not try again later.
    let wait = if fate.failed.is_empty() { lookout.wait_blocks } else { 0 };
    if head < deadline.saturating_add(wait) {
        fate.landing = Landing::Unknown(LandingDoubt::TooEarly);
    }
    Ok(fate)
}

fn unchecked(fault: &str) -> WinFate {
    let landing = Landing::Unknown(LandingDoubt::ChainUnread);
    WinFate { node_fault: Some(fault.to_owned()), ..WinFate::new(landing) }
}

/// The transactions that filled one of the bid's orders.
fn in_logs(
    lookout: &Lookout<'_>,
    evidence: &Evidence<'_>,
    bid: &Solution,
    blocks: Blocks,
) -> Result<Leads, Pending> {
    let failed = |cause: &str| Leads { fault: Some(excerpt(cause, 200)), ..Leads::default() };
    let uids = || bid.orders.iter().filter_map(|order| order.uid);
    let of_trader = uids().find(|uid| lookout.record.lists(*uid) != Some(false));
    let Some(uid) = of_trader.or(uids().next()) else {
        return Ok(failed("the record garbles the bid's orders"));
    };
    if blocks.count() == 0 {
        return Ok(Leads::default());
    }
    let filter = Filter::trades(lookout.book.env, Some(uid.owner()));
    Ok(match evidence.ask(&filter.logs(Nodes::Of(lookout.book.network), blocks))? {
        Outcome::Found(Logs::Found(logs)) => Leads {
            found: filter.sightings(logs, blocks).into_iter().collect(),
            ..Leads::default()
        },
        Outcome::Found(Logs::Refused(message)) => failed(message),
        Outcome::Absent => failed("the node gave no logs"),
        Outcome::Unavailable(cause) => failed(cause),
    })
}

/// The transactions from or to the solver, and those that name the auction.
fn in_blocks(
    lookout: &Lookout<'_>,
    evidence: &Evidence<'_>,
    bid: &Solution,
    blocks: Blocks,
) -> Result<Leads, Pending> {
    let mut leads = Leads::default();
    let first = blocks.0.max(blocks.1.saturating_sub(MAX_BLOCKS - 1));
    if first > blocks.0 {
        leads.fault = Some(format!("the auction lasts over {MAX_BLOCKS} blocks"));
    }
    let is_lead = |tx: &&ListedTransaction| {
        bid.solver.is_some_and(|solver| [tx.from, tx.to].contains(&Some(solver)))
            || lookout.record.auction_id.is_some_and(|id| tx.may_settle(id))
    };
    let numbers = first..=blocks.1;
    let needs = numbers.clone().map(|number| block_with_transactions(lookout.book.network, number));
    for (block, outcome) in numbers.zip(evidence.ask_each(needs)?) {
        match outcome {
            Outcome::Found(read) if read.number.small() == Some(block) => {
                let own = read.transactions.iter().filter(is_lead);
                leads.found.extend(own.map(|tx| Sighting { block, tx: tx.hash }));
            }
            Outcome::Unavailable(cause) => leads.fault = Some(cause.to_owned()),
            _ => {
                leads.fault = Some(format!("no node has block {block}"));
                leads.lacks_a_block = true;
            }
        }
    }
    Ok(leads)
}

/// What each lead has to do with the bid, oldest first.
fn relations(
    lookout: &Lookout<'_>,
    evidence: &Evidence<'_>,
    bid: &Solution,
    leads: &BTreeSet<Sighting>,
) -> Result<Vec<(B256, Relation)>, Pending> {
    let related = |seen: &Sighting| Ok((seen.tx, relation(lookout, evidence, bid, seen.tx)?));
    let mut all = together(leads.iter().take(MAX_CANDIDATES).map(related))?;
    if let Some(unread) = leads.iter().nth(MAX_CANDIDATES) {
        let cause = format!("over {MAX_CANDIDATES} transactions may be its settlement");
        all.push((unread.tx, Relation::Doubtful(cause)));
    }
    Ok(all)
}

/// The fate that these transactions show. A settlement as bid outweighs any doubt about the others.
fn conclude(lookout: &Lookout<'_>, relations: Vec<(B256, Relation)>) -> WinFate {
    let mut fate = WinFate { is_search_whole: true, ..WinFate::new(Landing::Never) };
    let mut doubt = None;
    for (hash, relation) in relations {
        match relation {
            Relation::Settles { block, trades, departure } if !fate.landing.is_settled() => {
                fate.landing = match (departure, block) {
                    (Some(departure), _) => Landing::Otherwise(departure),
                    (None, Some(block)) => Landing::in_block(lookout.record, block),
                    (None, None) => Landing::Unknown(LandingDoubt::NoBlock),
                };
                fate.tx = Some(hash);
                fate.block = block;
                fate.trades = Some(trades);
            }
            Relation::Failed(attempt) => fate.failed.push(attempt),
            Relation::Opaque => fate.is_search_whole = false,
            Relation::Doubtful(cause) => doubt = Some(cause),
            Relation::Settles { .. } | Relation::Unrelated => {}
        }
    }
    match doubt {
        Some(cause) if !fate.landing.is_settled() => unchecked(&cause),
        _ => fate,
    }
}
