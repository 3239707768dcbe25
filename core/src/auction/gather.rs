//! The evidence of an audit, in stages: the record, all that it names, and what a missed win needs.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::B256;

use super::{Error, MAX_TRADED_ORDERS, Options, Origin, Stop};
use crate::facts::fast_path::FastPath;
use crate::facts::fate::{Lookout, NodeFault, WinFate, check_nodes};
use crate::facts::policies::Candidates;
use crate::facts::win::overdue_after;
use crate::fetch::NO_NODE;
use crate::fetch::evidence::{Evidence, Outcome, Pending, together};
use crate::fetch::need::{Nodes, Orderbook};
use crate::fetch::orders::{self, Lookups};
use crate::fetch::tokens::Tokens;
use crate::protocol::eras::Era;
use crate::protocol::order::Order;
use crate::wire::cap_body::CapBody;
use crate::wire::competition::{Record, Solution};
use crate::wire::lenient::Number;
use crate::wire::orderbook::{ApiOrder, ApiTrade};
use crate::{FeeSchedules, Network, OrderUid};

/// An auction's record, and all that was fetched about its orders and settlements.
pub(super) struct AuctionEvidence<'a> {
    pub(super) book: Orderbook,
    pub(super) record: &'a Record,
    pub(super) era: Era<'a>,
    pub(super) fast_path: FastPath,
    /// The traded orders that hash to their uid, each with its fee policies.
    pub(super) orders: BTreeMap<OrderUid, (Order, Candidates)>,
    /// Why orders could not be fetched, if any could not.
    pub(super) orders_failure: Option<&'a str>,
    /// The trades of the orders that winners settled.
    pub(super) trades: BTreeMap<OrderUid, &'a [ApiTrade]>,
    /// Each winner with what became of it.
    fates: Vec<(&'a Solution, WinFate)>,
    /// The auction's body, for its caps on penalties. Asked for only if a win was missed.
    pub(super) body: Option<&'a CapBody>,
    /// Why the nodes that are set gave no answer, if they gave none.
    pub(super) node_fault: Option<&'a str>,
    pub(super) tokens: Tokens,
}

impl AuctionEvidence<'_> {
    /// `None` unless the bid won.
    pub(super) fn fate_of(&self, bid: &Solution) -> Option<&WinFate> {
        self.fates.iter().find(|(winner, _)| std::ptr::eq(*winner, bid)).map(|(_, fate)| fate)
    }
}

pub(super) fn gather<'a, 'e: 'a>(
    evidence: &Evidence<'e>,
    origin: &'a Origin,
    options: Options,
    has_given_nodes: bool,
    fee_schedules: &'a FeeSchedules,
) -> Result<AuctionEvidence<'a>, Stop> {
    let chain_id = || evidence.ask(&Nodes::Given.chain_id().optional());
    let network = match options.network {
        Some(network) => network,
        None => network_of(has_given_nodes.then(chain_id).transpose()?)?,
    };
    let book = Orderbook { network, env: options.env };
    let record = record(evidence, book, origin);
    let nodes = check_nodes(evidence, network);
    if let Ok(Err(NodeFault::WrongChain(found))) = nodes {
        return Err(Error::WrongChain { network, found }.into());
    }
    // A wrong chain is the likelier cause of a missing record, so the node is heard first.
    if record.is_err() {
        let _ = nodes?;
    }
    let record = record?;
    if let (Some(wanted), Some(found)) = (origin.auction_id(), record.auction_id)
        && wanted != found
    {
        return Err(Error::WrongAuction { wanted, found }.into());
    }
    if uids(record.solutions.iter()).len().max(record.winners().count()) > MAX_TRADED_ORDERS {
        let reason = format!("it has over {MAX_TRADED_ORDERS} traded orders or winners");
        return Err(Error::BadRecord(reason).into());
    }
    let node_fault = nodes.map(|nodes| match nodes {
        Err(NodeFault::Silent(cause)) => Some(cause),
        _ => None,
    });
    Ok(around(evidence, book, record, node_fault, fee_schedules)?)
}

fn network_of(chain_id: Option<Outcome<'_, Number>>) -> Result<Network, Error> {
    Err(Error::NoNetwork(match chain_id {
        Some(Outcome::Found(id)) => match id.small().and_then(Network::from_chain_id) {
            Some(network) => return Ok(network),
            None => format!("the node is on chain {}, where CoW Protocol has no orderbook", id.0),
        },
        Some(Outcome::Unavailable(reason)) => format!("the node did not tell its chain ({reason})"),
        _ => "each chain numbers its own auctions".to_owned(),
    }))
}

fn record<'a, 'e: 'a>(
    evidence: &Evidence<'e>,
    book: Orderbook,
    origin: &'a Origin,
) -> Result<&'a Record, Stop> {
    let Orderbook { network, env } = book;
    match *origin {
        Origin::Saved(ref saved, _) => Ok(&saved.0),
        Origin::Api(auction_id) => match evidence.ask(&book.record(auction_id))? {
            Outcome::Found(record) => Ok(record),
            Outcome::Absent => Err(Error::NotFound { network, env, auction_id }.into()),
            Outcome::Unavailable(reason) => Err(Error::Unavailable(reason.to_owned()).into()),
        },
    }
}

fn uids<'a>(solutions: impl Iterator<Item = &'a Solution>) -> BTreeSet<OrderUid> {
    solutions.flat_map(|solution| &solution.orders).filter_map(|order| order.uid).collect()
}

fn around<'a, 'e: 'a>(
    evidence: &Evidence<'e>,
    book: Orderbook,
    record: &'a Record,
    node_fault: Result<Option<&'a str>, Pending>,
    fee_schedules: &'a FeeSchedules,
) -> Result<AuctionEvidence<'a>, Pending> {
    let nodes = Nodes::Of(book.network);
    let traded = record.solutions.iter().flat_map(|solution| &solution.orders);
    let tokens = traded.flat_map(|order| [order.sell_token, order.buy_token]).flatten();

    let listed = orders::look_up(evidence, book, &uids(record.solutions.iter()));
    let tokens = Tokens::look_up(evidence, book.network, nodes, tokens);
    let start_time = start_time(evidence, nodes, record);
    let fates = fates(evidence, book, record, node_fault)?;
    let settled = fates.iter().filter(|(_, fate)| fate.tx.is_some()).map(|(bid, _)| *bid);
    let trades = trades(evidence, book, settled);
    let missed_in = record.auction_id.filter(|_| fates.iter().any(|it| it.1.landing.is_missed()));
    let body = missed_in.map(|id| evidence.ask(&book.auction_json(id).optional())).transpose();

    let listed = listed?;
    let start_time = start_time?;
    let era = record.era(book.network, start_time).with(fee_schedules);
    let trades = trades?;
    let failure = |outcome: &Outcome<'a, _>| match *outcome {
        Outcome::Unavailable(reason) => Some(reason),
        _ => None,
    };
    let mut settlements = record.settlements();
    settlements.extend(fates.iter().filter_map(|(_, fate)| fate.tx));
    let orders = verified(book, era, &settlements, &listed, &trades);
    let known = |uid: OrderUid| Some((&orders.get(&uid)?.0, listed.get(&uid)?.found()?));
    let fast_path = FastPath::of(record, era, start_time, known);
    Ok(AuctionEvidence {
        book,
        record,
        era,
        fast_path,
        orders,
        orders_failure: listed.values().find_map(failure),
        trades,
        fates,
        body: body?.and_then(Outcome::found),
        node_fault: node_fault?.filter(|cause| *cause != NO_NODE),
        tokens: tokens?,
    })
}

/// The trades of the orders of some bids, as far as the API gives them.
fn trades<'a, 'b>(
    evidence: &Evidence<'a>,
    book: Orderbook,
    bids: impl Iterator<Item = &'b Solution>,
) -> Result<BTreeMap<OrderUid, &'a [ApiTrade]>, Pending> {
    let uids = uids(bids);
    let lists = evidence.ask_each(uids.iter().map(|uid| book.trades(*uid, 0).optional()))?;
    let found = uids.into_iter().zip(lists);
    Ok(found.filter_map(|(uid, list)| Some((uid, list.found()?.as_slice()))).collect())
}

fn fates<'a>(
    evidence: &Evidence<'_>,
    book: Orderbook,
    record: &'a Record,
    node_fault: Result<Option<&str>, Pending>,
) -> Result<Vec<(&'a Solution, WinFate)>, Pending> {
    let nodes = Nodes::Of(book.network);
    for hash in record.winners().filter_map(|winner| winner.tx_hash) {
        evidence.prefetch(&nodes.receipt(hash).optional());
    }
    let trades = trades(evidence, book, record.winners().filter(|bid| bid.tx_hash.is_some()));
    let is_open = record.winners().any(|winner| winner.tx_hash.is_none());
    let newest = is_open.then(|| evidence.ask(&nodes.header("latest").optional())).transpose();
    let head = match (node_fault?, newest?) {
        (Some(cause), _) | (None, Some(Outcome::Unavailable(cause))) => Err(cause),
        (None, newest) => newest
            .and_then(|newest| newest.found()?.number.small())
            .ok_or("the node did not tell its newest block"),
    };
    let trades = trades?;
    let wait_blocks = overdue_after(book.network);
    let lookout = Lookout { book, record, head, wait_blocks, reads_blocks: true };
    together(record.winners().map(|winner| {
        let of_orders = winner.orders.iter().filter_map(|order| trades.get(&order.uid?)).copied();
        let trade = of_orders.flatten().find(|trade| trade.tx_hash.0 == winner.tx_hash);
        let api_block = trade.and_then(|trade| trade.block_number.small());
        Ok((winner, lookout.fate(evidence, winner, api_block)?))
    }))
}

/// The time of the block at which the auction was cut, which dates its rules.
fn start_time(
    evidence: &Evidence<'_>,
    nodes: Nodes,
    record: &Record,
) -> Result<Option<u64>, Pending> {
    let Some(block) = record.start_block else { return Ok(None) };
    let header = evidence.ask(&nodes.header(&format!("{block:#x}")).optional())?.found();
    let header = header.filter(|header| header.number.small() == Some(block));
    Ok(header.and_then(|header| header.timestamp.small()))
}

fn verified(
    Orderbook { network, env }: Orderbook,
    era: Era<'_>,
    settlements: &[B256],
    listed: &Lookups<'_>,
    trades: &BTreeMap<OrderUid, &[ApiTrade]>,
) -> BTreeMap<OrderUid, (Order, Candidates)> {
    let verify = |(&uid, outcome): (&OrderUid, &Outcome<'_, ApiOrder>)| {
        let listed = outcome.found()?;
        let order = listed.verified_in(uid, network, env)?;
        let trades = trades.get(&uid).copied().unwrap_or_default();
        let candidates = Candidates::find(era, &order, Some(listed), trades, settlements);
        Some((uid, (order, candidates)))
    };
    listed.iter().filter_map(verify).collect()
}
