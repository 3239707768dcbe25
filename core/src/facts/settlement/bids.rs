//! Which winning bids of a record a transaction answers for, and whether that tie can be trusted.

use std::collections::BTreeSet;

use alloy_primitives::Address;

use super::execution::Execution;
use super::route::{Settlement, senders};
use crate::protocol::order::OrderUid;
use crate::wire::competition::{Record, Solution};

/// The API links no transaction that lands later than this after its auction began.
const LINK_WINDOW_MILLIS: u64 = 6 * 3_600_000;

/// Some settlements of one transaction, as a record is held against them.
pub(crate) struct Settled<'e, 'a> {
    execution: &'e Execution<'a>,
    uids: BTreeSet<OrderUid>,
    senders: Vec<Address>,
    /// The auction that each call seems to name.
    named: Vec<u64>,
    /// Those that are beyond doubt.
    surely_named: Vec<u64>,
}

impl<'e, 'a> Settled<'e, 'a> {
    pub(crate) fn new(execution: &'e Execution<'a>, settlements: &[&Settlement<'_>]) -> Self {
        Self {
            execution,
            uids: settlements.iter().flat_map(|it| it.uids()).collect(),
            senders: settlements.iter().flat_map(|it| senders(execution, it)).collect(),
            named: settlements.iter().filter_map(|it| it.named_auction()).collect(),
            surely_named: settlements.iter().filter_map(|it| it.auction_id()).collect(),
        }
    }

    /// Whether a call names the record's auction.
    pub(crate) fn names(&self, record: &Record) -> bool {
        record.auction_id.is_some_and(|id| self.named.contains(&id))
    }

    /// An auction other than the record's that the calls name instead.
    pub(crate) fn other_auction(&self, record: &Record) -> Option<u64> {
        self.named.first().copied().filter(|_| record.auction_id.is_some() && !self.names(record))
    }

    pub(crate) fn sent_by_solver_of(&self, bid: &Solution) -> bool {
        bid.solver.is_some_and(|solver| self.senders.contains(&solver))
    }

    /// Whether any of `bids` holds an order that settled.
    pub(crate) fn shares_an_order(&self, bids: &[&Solution]) -> bool {
        bids.iter().any(|bid| uids_of(bid).any(|uid| self.uids.contains(&uid)))
    }

    /// The winning bids that the transaction answers for.
    pub(crate) fn bids<'r>(&self, record: &'r Record) -> Vec<&'r Solution> {
        let succeeded = self.execution.succeeded();
        let is_carried_out = |bid: &Solution| {
            // After a revert, the solver's next try may be the one on record.
            (bid.tx_hash.is_none() || !succeeded)
                && self.sent_by_solver_of(bid)
                && bid.uids().is_some_and(|bid| !bid.is_empty() && bid.is_subset(&self.uids))
        };
        let names_it = |bid: &Solution| bid.tx_hash == Some(self.execution.hash);
        let mut bids: Vec<_> =
            record.winners().filter(|bid| names_it(bid) || is_carried_out(bid)).collect();
        if succeeded && self.names(record) {
            let departed_from = self.departed_from(record, &bids);
            bids.extend(departed_from);
        }
        bids
    }

    /// The bids that the transaction should have carried out and did not. The API links none of
    /// these, since it links only the winner's own settlement of exactly its bid's orders.
    fn departed_from<'r>(&self, record: &'r Record, found: &[&Solution]) -> Vec<&'r Solution> {
        let explained: BTreeSet<_> = found.iter().flat_map(|bid| uids_of(bid)).collect();
        let is_unexplained = |uid: &OrderUid| self.uids.contains(uid) && !explained.contains(uid);
        let unlinked = record.winners().filter(|bid| bid.tx_hash.is_none());
        let (own, rivals): (Vec<&Solution>, Vec<&Solution>) =
            unlinked.partition(|bid| self.sent_by_solver_of(bid));
        if self.uids.is_empty() {
            // An empty call can stand for the sender's bid only if it has just one.
            return if found.is_empty() && own.len() == 1 { own } else { Vec::new() };
        }
        // A solver that won nothing may have settled what another one won.
        let candidates = if own.is_empty() && found.is_empty() { rivals } else { own };
        let holds_a_traders_order = |bid: &&Solution| {
            uids_of(bid).any(|uid| is_unexplained(&uid) && record.lists(uid) != Some(false))
        };
        candidates.into_iter().filter(holds_a_traders_order).collect()
    }

    /// Why the record cannot be held against a solver, if it cannot.
    pub(crate) fn doubt(&self, record: &Record, bids: &[&Solution]) -> Option<&'static str> {
        let window = LINK_WINDOW_MILLIS / self.execution.network.chain().block_millis;
        let is_out_of_time = record
            .start_block
            .zip(self.execution.block())
            .is_some_and(|(start, landed)| landed.checked_sub(start).is_none_or(|it| it > window));
        let shares_an_order = self.shares_an_order(bids);
        let is_confirmed = self.names(record)
            || (shares_an_order && bids.iter().all(|bid| self.sent_by_solver_of(bid)));
        if record.auction_id.is_some_and(|id| self.surely_named.iter().any(|it| *it != id)) {
            Some("the call names another auction than the API does")
        } else if is_out_of_time {
            Some("the record's auction was not held just before the transaction landed")
        } else if !is_confirmed {
            Some("only the API's word ties the transaction to this auction")
        } else if !self.uids.is_empty() && !shares_an_order {
            Some("the API links a bid that holds none of the orders that settled")
        } else if bids.iter().any(|bid| bid.filtered_out) {
            Some("the record marks the bid both as a winner and as filtered out")
        } else {
            None
        }
    }
}

fn uids_of(bid: &Solution) -> impl Iterator<Item = OrderUid> + '_ {
    bid.orders.iter().filter_map(|order| order.uid)
}
