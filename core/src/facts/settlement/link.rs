//! Which auction each settlement answers, and which winning bids it carries out.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256};

use super::execution::Execution;
use super::route::{Settlement, senders};
use crate::fetch::evidence::{Evidence, Outcome, Pending, together};
use crate::fetch::need::{Need, Nodes, Orderbook};
use crate::protocol::contracts::Contract;
use crate::protocol::events;
use crate::protocol::network::{Env, Network};
use crate::protocol::order::OrderUid;
use crate::wire::competition::{Record, Solution};

/// The settlements of a transaction that answer one auction, and that auction's record. Nearly
/// every transaction has one link, of one settlement.
pub(crate) struct AuctionLink<'a> {
    /// The settlements' positions in the route.
    pub(crate) positions: Vec<usize>,
    pub(crate) lookup: RecordLookup<'a>,
}

/// How the search for a settlement's record ended.
pub(crate) enum RecordLookup<'a> {
    Recorded(MatchedRecord<'a>),
    /// The auction named in the call exists, but no winning bid in it is this settlement.
    Unmatched(&'a Record),
    Missing,
    /// The API did not answer, for this reason.
    Unreachable(&'a str),
}

/// The record of the auction that a settlement answers.
pub(crate) struct MatchedRecord<'a> {
    /// Whose API holds it.
    pub(crate) env: Env,
    pub(crate) record: &'a Record,
    /// The winning bids that this transaction carries out.
    pub(crate) bids: Vec<&'a Solution>,
    /// Found by the id in the call, since the API does not link the transaction to it.
    pub(crate) found_by_id: bool,
}

impl<'a> AuctionLink<'a> {
    /// The record, if one was found and matches.
    pub(crate) fn matched(&self) -> Option<&MatchedRecord<'a>> {
        match &self.lookup {
            RecordLookup::Recorded(matched) => Some(matched),
            _ => None,
        }
    }
}

/// How a settlement's record is found.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    /// The API links the transaction to it.
    Linked,
    /// The call names it.
    Named(Env, u64),
    Nameless,
}

/// Groups a transaction's settlements by auction, and fetches the record of each.
pub(crate) fn find<'a>(
    evidence: &Evidence<'a>,
    execution: &Execution<'_>,
    settlements: &[Settlement<'_>],
) -> Result<Vec<AuctionLink<'a>>, Pending> {
    if settlements.is_empty() {
        return Ok(Vec::new());
    }
    let (linked_env, linked) = linked_record(evidence, execution, settlements)?;
    together(group(settlements, (linked_env, linked), execution.hash).into_iter().map(
        |(key, positions)| {
            let (env, outcome) = match key {
                Key::Linked => (linked_env, linked),
                Key::Named(env, id) => (env, evidence.ask(&record(execution.network, env, id))?),
                Key::Nameless => (linked_env, Outcome::Absent),
            };
            let lookup = match outcome {
                Outcome::Absent => RecordLookup::Missing,
                Outcome::Unavailable(cause) => RecordLookup::Unreachable(cause),
                Outcome::Found(record) => {
                    let own: Vec<_> =
                        positions.iter().filter_map(|at| settlements.get(*at)).collect();
                    let bids = carried_out(record, execution, &own);
                    let found_by_id = key != Key::Linked;
                    match key {
                        Key::Named(_, id) if bids.is_empty() || record.auction_id != Some(id) => {
                            RecordLookup::Unmatched(record)
                        }
                        _ => {
                            RecordLookup::Recorded(MatchedRecord { env, record, bids, found_by_id })
                        }
                    }
                }
            };
            Ok(AuctionLink { positions, lookup })
        },
    ))
}

/// Whether a transaction in a scan for `book`'s environment is that environment's. Only staging's
/// scans can find others: production's settlements on the contract that the two once shared. Such a
/// transaction counts if staging's API links it, or knows one of `owner`'s orders in it. The error
/// says why the API gave no answer.
pub(crate) fn belongs_to<'a>(
    evidence: &Evidence<'a>,
    book: Orderbook,
    nodes: Nodes,
    hash: B256,
    owner: Option<Address>,
) -> Result<Result<bool, &'a str>, Pending> {
    if book.env.contracts().len() == 1 {
        return Ok(Ok(true));
    }
    let receipt = evidence.peek(&nodes.receipt(hash))?.found();
    let logged = receipt.map_or_else(Vec::new, |receipt| events::settlements(&receipt.logs));
    if logged.is_empty() || logged.iter().any(|it| it.contract == book.env.contract()) {
        return Ok(Ok(true));
    }
    let own_order =
        logged.iter().flat_map(|it| &it.trades).find(|trade| Some(trade.owner) == owner);
    Ok(match own_order {
        Some(trade) => is_known(evidence.peek(&book.order(trade.uid))?),
        None => is_known(evidence.peek(&book.record_by_tx(hash))?),
    })
}

fn is_known<T>(outcome: Outcome<'_, T>) -> Result<bool, &str> {
    match outcome {
        Outcome::Found(_) => Ok(true),
        Outcome::Absent => Ok(false),
        Outcome::Unavailable(cause) => Err(cause),
    }
}

/// A record by its id. Staging's API promises no uptime, so it gets only a short wait.
fn record(network: Network, env: Env, id: u64) -> Need<Record> {
    let need = Orderbook { network, env }.record(id);
    if env == Env::Staging { need.optional() } else { need }
}

/// The record to which an API links the transaction, and whose API that is.
fn linked_record<'a>(
    evidence: &Evidence<'a>,
    execution: &Execution<'_>,
    settlements: &[Settlement<'_>],
) -> Result<(Env, Outcome<'a, Record>), Pending> {
    let network = execution.network;
    let by_tx = |env| Orderbook { network, env }.record_by_tx(execution.hash);
    let of_staging = || evidence.ask(&by_tx(Env::Staging).optional());
    if settlements.first().is_some_and(|first| first.contract == Contract::Staging) {
        return Ok((Env::Staging, of_staging()?));
    }
    let of_production = evidence.ask(&by_tx(Env::Prod))?;
    // Staging once shared the production contract.
    if matches!(of_production, Outcome::Absent) {
        for id in settlements.iter().filter_map(Settlement::named_auction) {
            evidence.prefetch(&record(network, Env::Prod, id));
        }
        if let found @ Outcome::Found(_) = of_staging()? {
            return Ok((Env::Staging, found));
        }
    }
    Ok((Env::Prod, of_production))
}

/// The positions of the settlements that share a record.
fn group(
    settlements: &[Settlement<'_>],
    (linked_env, linked): (Env, Outcome<'_, Record>),
    hash: B256,
) -> Vec<(Key, Vec<usize>)> {
    let mut groups: Vec<(Key, Vec<usize>)> = Vec::new();
    groups.extend(linked.found().map(|_| (Key::Linked, Vec::new())));
    for (position, settlement) in settlements.iter().enumerate() {
        let is_linked = |record| settlements.len() == 1 || answers(settlement, record, hash);
        let key = match (linked, settlement.named_auction()) {
            (Outcome::Unavailable(_), _) => Key::Linked,
            (Outcome::Found(record), _) if is_linked(record) => Key::Linked,
            // A transaction that staging links is staging's throughout, on whichever contract.
            (_, Some(id)) if linked_env.contracts().contains(&settlement.contract) => {
                Key::Named(linked_env, id)
            }
            (_, Some(id)) => Key::Named(settlement.contract.env(), id),
            (_, None) => Key::Nameless,
        };
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, positions)) => positions.push(position),
            None => groups.push((key, vec![position])),
        }
    }
    groups
}

/// Whether one of several settlements answers the auction that the API links to the transaction.
fn answers(settlement: &Settlement<'_>, record: &Record, hash: B256) -> bool {
    let is_this =
        |bid: &Solution| bid.tx_hash == Some(hash) && bid.uids() == Some(settlement.uids());
    settlement.named_auction().is_none_or(|id| record.auction_id == Some(id))
        || record.winners().any(is_this)
}

/// The winning bids that name the transaction, and those not yet linked to any whose solver sent it
/// and whose orders it settles.
fn carried_out<'a>(
    record: &'a Record,
    execution: &Execution<'_>,
    settlements: &[&Settlement<'_>],
) -> Vec<&'a Solution> {
    let uids: BTreeSet<OrderUid> = settlements.iter().flat_map(|it| it.uids()).collect();
    let senders: Vec<Address> = settlements.iter().flat_map(|it| senders(execution, it)).collect();
    let is_carried_out = |bid: &Solution| {
        // After a revert, the solver's next try may be the one on record.
        (bid.tx_hash.is_none() || !execution.succeeded())
            && bid.solver.is_some_and(|solver| senders.contains(&solver))
            && bid.uids().is_some_and(|bid| !bid.is_empty() && bid.is_subset(&uids))
    };
    let names_it = |bid: &Solution| bid.tx_hash == Some(execution.hash);
    record.winners().filter(|bid| names_it(bid) || is_carried_out(bid)).collect()
}
