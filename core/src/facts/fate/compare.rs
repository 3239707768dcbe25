//! One transaction held against one winning bid.

use std::collections::BTreeSet;

use alloy_primitives::B256;

use super::{FailedAttempt, Lookout};
use crate::facts::settlement::bids::Settled;
use crate::facts::settlement::execution::{Execution, SecondOpinion, Status, Unobserved};
use crate::facts::settlement::revert;
use crate::facts::settlement::route::{self, Route, Settlement};
use crate::facts::win::Departure;
use crate::fetch::evidence::{Evidence, Pending, Stop};
use crate::fetch::need::Nodes;
use crate::protocol::events::Trade;
use crate::protocol::score::total;
use crate::protocol::settle::Suffix;
use crate::wire::competition::{Record, Solution};
use crate::wire::transaction::Proof;

/// What a transaction has to do with a bid.
pub(super) enum Relation {
    /// It succeeded and answers the bid.
    Settles {
        block: Option<u64>,
        trades: Vec<Trade>,
        departure: Option<Departure>,
    },
    Failed(FailedAttempt),
    /// It reverted, and what it tried cannot be read.
    Opaque,
    Unrelated,
    /// The sources do not show which, for this reason.
    Doubtful(String),
}

/// Whether `trades` fill each trader's order of the bid by the amount bid.
///
/// The autopilot compares only an order's fixed side (`autopilot/src/domain/settlement`), so either
/// side will do here. Whether the trader got the other is for a certificate to say.
pub(super) fn fills_the_bid(
    record: &Record,
    bid: &Solution,
    trades: &[Trade],
) -> Result<(), Departure> {
    if trades.is_empty() {
        return Err(Departure::NoTrades);
    }
    for order in &bid.orders {
        let Some(uid) = order.uid.filter(|uid| record.lists(*uid) != Some(false)) else { continue };
        let fills = || trades.iter().filter(|trade| trade.uid == uid);
        if fills().next().is_none() {
            return Err(Departure::OtherOrders);
        }
        let sold = total(fills().map(|trade| trade.executed.sell));
        let bought = total(fills().map(|trade| trade.executed.buy));
        if order.executed.is_some_and(|bid| bid.sell != sold && bid.buy != bought) {
            return Err(Departure::OtherAmounts);
        }
    }
    Ok(())
}

pub(super) fn relation(
    lookout: &Lookout<'_>,
    evidence: &Evidence<'_>,
    bid: &Solution,
    hash: B256,
) -> Result<Relation, Pending> {
    let network = lookout.book.network;
    let nodes = Nodes::Of(network);
    let doubtful = |cause: &str| Ok(Relation::Doubtful(format!("transaction {hash}: {cause}")));
    let execution = match Execution::observe(evidence, network, nodes, hash, SecondOpinion::Nobody)
    {
        Ok(execution) => execution,
        Err(Stop::Pending) => return Err(Pending),
        Err(Stop::Failed(Unobserved::Unreachable(cause))) => return doubtful(cause),
        Err(Stop::Failed(Unobserved::Unknown)) => return doubtful("no node has it"),
        Err(Stop::Failed(Unobserved::WrongChain(_))) => return doubtful("it is another chain's"),
    };
    if let Status::Unknown(lack) = &execution.status {
        return doubtful(lack);
    }
    if execution.proof == Proof::Forged {
        return doubtful("the node's copy does not match its hash");
    }
    if let Some(conflict) = execution.conflict {
        return doubtful(conflict);
    }
    let needs_trace = execution.tx.settles_on().is_none() || !execution.succeeded();
    let trace = nodes.trace(hash).optional();
    let trace = if needs_trace { route::trace(evidence, &trace, &execution)? } else { None };
    let route = Route::follow(&execution, trace);
    if route.settlements.is_empty() {
        return Ok(if execution.succeeded() { Relation::Unrelated } else { Relation::Opaque });
    }
    if execution.succeeded() {
        return Ok(of_success(lookout.record, bid, &execution, &route));
    }
    if !attempts(lookout.record, bid, &execution, &route) {
        return Ok(Relation::Unrelated);
    }
    let reason = revert::cause(evidence, nodes, &execution, &route)?.map(|cause| {
        let said = match cause.reason.meaning {
            Some(meaning) => format!("{meaning} ({})", cause.reason.message),
            None => cause.reason.message,
        };
        if cause.is_replayed { format!("{said}, when the call is made again") } else { said }
    });
    Ok(Relation::Failed(FailedAttempt { tx: hash, block: execution.block(), reason }))
}

/// The settlements of a transaction that name the record's auction, or none at all.
fn of_auction<'r, 'a>(record: &Record, route: &'r Route<'a>) -> Vec<&'r Settlement<'a>> {
    let may_name_it = |it: &&Settlement<'_>| {
        it.named_auction().zip(record.auction_id).is_none_or(|(named, id)| named == id)
    };
    route.settlements.iter().filter(may_name_it).collect()
}

fn holds(bids: &[&Solution], bid: &Solution) -> bool {
    bids.iter().any(|other| std::ptr::eq(*other, bid))
}

/// Whether a transaction that reverted was the solver's try at this bid.
fn attempts(record: &Record, bid: &Solution, execution: &Execution<'_>, route: &Route<'_>) -> bool {
    let settled = Settled::new(execution, &of_auction(record, route));
    let bids = settled.bids(record);
    holds(&bids, bid)
        || (bids.is_empty() && settled.names(record) && settled.sent_by_solver_of(bid))
}

fn of_success(
    record: &Record,
    bid: &Solution,
    execution: &Execution<'_>,
    route: &Route<'_>,
) -> Relation {
    let settlements = of_auction(record, route);
    let settled = Settled::new(execution, &settlements);
    if settlements.is_empty() || !holds(&settled.bids(record), bid) {
        return Relation::Unrelated;
    }
    let trades: Vec<Trade> = settlements.iter().flat_map(|it| it.trades.iter().cloned()).collect();
    let is_linked = bid.tx_hash.is_some();
    let is_path_known = route.is_direct || settlements.iter().all(|it| it.traced.is_some());
    let is_by_solver = bid.solver.is_none() || settled.sent_by_solver_of(bid);
    let has_only_its_orders = |it: &&Settlement<'_>| bid.uids().is_none_or(|all| all == it.uids());
    let lacks_id = |it: &&Settlement<'_>| it.call().is_some_and(|it| it.suffix == Suffix::None);
    let departure = match fills_the_bid(record, bid, &trades) {
        _ if !is_by_solver && is_path_known => Some(Departure::Sender(execution.tx.from)),
        Err(departure) => Some(departure),
        Ok(()) if is_linked => None,
        Ok(()) if !is_by_solver => {
            let cause = "without a trace it is open whether the winner made the call";
            return Relation::Doubtful(format!("transaction {}: {cause}", execution.hash));
        }
        Ok(()) if route.is_direct && settlements.iter().all(lacks_id) => Some(Departure::NoId),
        Ok(()) if settlements.iter().any(has_only_its_orders) => None,
        Ok(()) => {
            let uids: BTreeSet<_> = trades.iter().map(|trade| trade.uid).collect();
            (bid.uids() != Some(uids)).then_some(Departure::OtherOrders)
        }
    };
    // A departure costs the solver its reward, so it needs proof, and more than the API's link.
    if departure.is_some() {
        let lacks_logs = execution.receipt.is_some_and(|receipt| receipt.may_lack_logs);
        let doubt = (route.conflict(execution))
            .or(settled.doubt(record, &[bid]))
            .or((lacks_logs && !route.is_direct).then_some("the receipt may lack logs"));
        if let Some(doubt) = doubt {
            return Relation::Doubtful(format!("transaction {}: {doubt}", execution.hash));
        }
    }
    Relation::Settles { block: execution.block(), trades, departure }
}
