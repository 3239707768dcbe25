//! Which auction each settlement answers, and which winning bids it carries out.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256};

use super::landing::Landing;
use super::route::Part;
use crate::fetch::evidence::{Evidence, Outcome, Pending, together};
use crate::fetch::need::Orderbook;
use crate::protocol::network::{Env, Network};
use crate::protocol::order::OrderUid;
use crate::wire::competition::{Record, Solution};

/// The settlements of a transaction that answer one auction. There is nearly always one of each.
pub(crate) struct Claim<'a> {
    /// Positions in the route.
    pub(crate) parts: Vec<usize>,
    pub(crate) link: Link<'a>,
}

pub(crate) enum Link<'a> {
    Recorded(Contest<'a>),
    /// The auction named in the call exists, but no winning bid in it is this settlement.
    Unmatched(&'a Record),
    Missing,
    Unreachable(&'a str),
}

pub(crate) struct Contest<'a> {
    pub(crate) env: Env,
    pub(crate) record: &'a Record,
    /// The winning bids that this transaction carries out.
    pub(crate) bids: Vec<&'a Solution>,
    /// Found by the id in the call, since the API does not link the transaction to it.
    pub(crate) found_by_id: bool,
}

impl<'a> Claim<'a> {
    pub(crate) fn contest(&self) -> Option<&Contest<'a>> {
        match &self.link {
            Link::Recorded(contest) => Some(contest),
            _ => None,
        }
    }
}

/// Every address known to have passed the call on.
pub(crate) fn senders(landing: &Landing<'_>, part: &Part<'_>) -> Vec<Address> {
    let first_hop = landing.tx.to.filter(|to| Env::of_settlement(*to).is_none());
    let traced = part.traced.iter().flat_map(|entry| entry.callers.iter().copied());
    // A direct call's sender is signed, so a log that names someone else adds nobody.
    let caller = part.caller.filter(|_| first_hop.is_some());
    [landing.tx.from].into_iter().chain(first_hop).chain(traced).chain(caller).collect()
}

/// Which record a settlement is held against.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Linked,
    Named(Env, u64),
    Nameless,
}

pub(super) fn claims<'a>(
    evidence: &Evidence<'a>,
    network: Network,
    hash: B256,
    landing: &Landing<'_>,
    parts: &[Part<'_>],
) -> Result<Vec<Claim<'a>>, Pending> {
    let book = |env| Orderbook { network, env };
    let by_id = |env, id| match env {
        Env::Prod => book(env).record(id),
        Env::Staging => book(env).record(id).optional(),
    };
    let staged = || evidence.ask(&book(Env::Staging).record_by_tx(hash).optional());
    let mut env = parts.first().map_or(Env::Prod, |part| part.contract);
    let mut linked = match env {
        Env::Prod => evidence.ask(&book(env).record_by_tx(hash))?,
        Env::Staging => staged()?,
    };
    // Staging once shared the production contract.
    if matches!(linked, Outcome::Absent) && env == Env::Prod {
        for id in parts.iter().filter_map(Part::named_auction) {
            evidence.prefetch(&by_id(env, id));
        }
        if let found @ Outcome::Found(_) = staged()? {
            (env, linked) = (Env::Staging, found);
        }
    }

    let mut groups: Vec<(Key, Vec<usize>)> = Vec::new();
    groups.extend(linked.found().map(|_| (Key::Linked, Vec::new())));
    for (position, part) in parts.iter().enumerate() {
        let key = match (linked, part.named_auction()) {
            (Outcome::Unavailable(_), _) => Key::Linked,
            (Outcome::Found(record), _) if parts.len() == 1 || belongs(part, record, hash) => {
                Key::Linked
            }
            (_, Some(id)) => Key::Named(part.contract, id),
            (_, None) => Key::Nameless,
        };
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, members)) => members.push(position),
            None => groups.push((key, vec![position])),
        }
    }
    together(groups.into_iter().map(|(key, members)| {
        let (env, outcome) = match key {
            Key::Linked => (env, linked),
            Key::Named(env, id) => (env, evidence.ask(&by_id(env, id))?),
            Key::Nameless => (env, Outcome::Absent),
        };
        let link = match outcome {
            Outcome::Absent => Link::Missing,
            Outcome::Unavailable(cause) => Link::Unreachable(cause),
            Outcome::Found(record) => {
                let own: Vec<_> =
                    members.iter().filter_map(|position| parts.get(*position)).collect();
                let bids = bids(record, hash, landing, &own);
                match key {
                    Key::Named(_, id) if bids.is_empty() || record.auction_id != Some(id) => {
                        Link::Unmatched(record)
                    }
                    _ => Link::Recorded(Contest {
                        env,
                        record,
                        bids,
                        found_by_id: key != Key::Linked,
                    }),
                }
            }
        };
        Ok(Claim { parts: members, link })
    }))
}

/// Whether one of several settlements answers the auction that the API links to the transaction.
fn belongs(part: &Part<'_>, record: &Record, hash: B256) -> bool {
    let is_this = |bid: &Solution| bid.tx_hash == Some(hash) && bid.uids() == Some(part.uids());
    part.named_auction().is_none_or(|id| record.auction_id == Some(id))
        || record.winners().any(is_this)
}

/// The winners that name the transaction, and those not yet linked that it plainly carries out.
fn bids<'a>(
    record: &'a Record,
    hash: B256,
    landing: &Landing<'_>,
    parts: &[&Part<'_>],
) -> Vec<&'a Solution> {
    let uids: BTreeSet<OrderUid> = parts.iter().flat_map(|part| part.uids()).collect();
    let senders: Vec<Address> = parts.iter().flat_map(|part| senders(landing, part)).collect();
    let is_carried_out = |bid: &Solution| {
        // After a revert, the solver's next try may be the one on record.
        (bid.tx_hash.is_none() || !landing.succeeded())
            && bid.solver.is_some_and(|solver| senders.contains(&solver))
            && bid.uids().is_some_and(|bid| !bid.is_empty() && bid.is_subset(&uids))
    };
    record.winners().filter(|bid| bid.tx_hash == Some(hash) || is_carried_out(bid)).collect()
}
