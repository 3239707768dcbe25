//! Which auction each settlement answers.

use alloy_primitives::{Address, B256};

use super::bids::Settled;
use super::execution::Execution;
use super::route::Settlement;
use crate::fetch::evidence::{Evidence, Outcome, Pending, together};
use crate::fetch::need::{Need, Nodes, Orderbook};
use crate::protocol::contracts::Contract;
use crate::protocol::events;
use crate::protocol::network::{Env, Network};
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
    /// The API links the transaction to this record, which fits neither its call nor its orders.
    Mislinked(&'a Record),
    Missing,
    /// The API did not answer, for this reason.
    Unreachable(&'a str),
}

/// The record of the auction that a settlement answers.
pub(crate) struct MatchedRecord<'a> {
    /// Whose API holds it.
    pub(crate) env: Env,
    pub(crate) record: &'a Record,
    /// The winning bids that this transaction carries out, or should have.
    pub(crate) bids: Vec<&'a Solution>,
    /// Found by the id in the call, since the API does not link the transaction to it.
    pub(crate) found_by_id: bool,
    /// The call names this auction, so the tie does not rest on the API alone.
    pub(crate) is_named: bool,
    /// Why nobody may be accused on this record's word.
    pub(crate) doubt: Option<&'static str>,
}

impl<'a> MatchedRecord<'a> {
    fn new(env: Env, record: &'a Record, settled: &Settled<'_, '_>, found_by_id: bool) -> Self {
        let bids = settled.bids(record);
        let doubt = settled.doubt(record, &bids);
        Self { env, record, bids, found_by_id, is_named: settled.names(record), doubt }
    }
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
    let network = execution.network;
    let link = |(key, positions): (Key, Vec<usize>)| {
        let own: Vec<_> = positions.iter().filter_map(|at| settlements.get(*at)).collect();
        let settled = Settled::new(execution, &own);
        let lookup = match (key, linked) {
            (Key::Named(env, id), _) => {
                by_id(evidence.ask(&record(network, env, id))?, env, id, &settled)
            }
            (Key::Linked, Outcome::Found(found)) => {
                by_link(evidence, network, linked_env, found, &settled)?
            }
            (Key::Linked, Outcome::Unavailable(cause)) => RecordLookup::Unreachable(cause),
            (Key::Linked, Outcome::Absent) | (Key::Nameless, _) => RecordLookup::Missing,
        };
        Ok(AuctionLink { positions, lookup })
    };
    together(group(settlements, (linked_env, linked), execution.hash).into_iter().map(link))
}

/// The record that the call names, which counts only if one of its winning bids fits.
fn by_id<'a>(
    outcome: Outcome<'a, Record>,
    env: Env,
    id: u64,
    settled: &Settled<'_, '_>,
) -> RecordLookup<'a> {
    match outcome {
        Outcome::Absent => RecordLookup::Missing,
        Outcome::Unavailable(cause) => RecordLookup::Unreachable(cause),
        Outcome::Found(record) => {
            let matched = MatchedRecord::new(env, record, settled, true);
            if matched.bids.is_empty() || record.auction_id != Some(id) {
                RecordLookup::Unmatched(record)
            } else {
                RecordLookup::Recorded(matched)
            }
        }
    }
}

/// The record that the API links. The API links by the id in the call, so where the two differ the
/// fault is the API's, and the auction that the call names is tried first.
fn by_link<'a>(
    evidence: &Evidence<'a>,
    network: Network,
    env: Env,
    linked: &'a Record,
    settled: &Settled<'_, '_>,
) -> Result<RecordLookup<'a>, Pending> {
    let matched = MatchedRecord::new(env, linked, settled, false);
    let Some(id) = settled.other_auction(linked) else {
        return Ok(RecordLookup::Recorded(matched));
    };
    let named = evidence.ask(&record(network, env, id).optional())?;
    Ok(match by_id(named, env, id, settled) {
        found @ RecordLookup::Recorded(_) => found,
        _ if settled.shares_an_order(&matched.bids) => RecordLookup::Recorded(matched),
        _ => RecordLookup::Mislinked(linked),
    })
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
