//! The evidence of an audit, in two round trips: the record, then all that it names.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::B256;

use super::{Error, MAX_TRADED_ORDERS, Options, Origin, Stop};
use crate::facts::fast_path::FastPath;
use crate::facts::policies::Candidates;
use crate::fetch::evidence::{Evidence, Outcome, Pending};
use crate::fetch::need::{Nodes, Orderbook};
use crate::fetch::orders::{self, Lookups};
use crate::fetch::tokens::Tokens;
use crate::protocol::eras::Era;
use crate::protocol::order::Order;
use crate::wire::competition::{Record, Solution};
use crate::wire::lenient::Number;
use crate::wire::node::Receipt;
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
    pub(super) receipts: BTreeMap<B256, &'a Receipt>,
    /// The newest block known to a node or to the API. Asked for only if a win has not landed.
    pub(super) head: Option<u64>,
    pub(super) tokens: Tokens,
}

pub(super) fn gather<'a, 'e: 'a>(
    evidence: &Evidence<'e>,
    origin: &'a Origin,
    options: Options,
    has_given_nodes: bool,
    fee_schedules: &'a FeeSchedules,
) -> Result<AuctionEvidence<'a>, Stop> {
    let chain_id = has_given_nodes.then(|| evidence.ask(&Nodes::Given.chain_id().optional()));
    let network = match options.network {
        Some(network) => network,
        None => network_of(chain_id.transpose()?)?,
    };
    let book = Orderbook { network, env: options.env };
    let record = record(evidence, book, origin);
    if let Some(found) = chain_id.transpose()?.and_then(|chain_id| chain_id.found()?.small())
        && found != network.chain_id()
    {
        return Err(Error::WrongChain { network, found }.into());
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
    Ok(around(evidence, book, record, fee_schedules)?)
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
    fee_schedules: &'a FeeSchedules,
) -> Result<AuctionEvidence<'a>, Pending> {
    let nodes = Nodes::Of(book.network);
    let settled = uids(record.winners().filter(|winner| winner.tx_hash.is_some()));
    let hashes: BTreeSet<B256> = record.winners().filter_map(|winner| winner.tx_hash).collect();
    let traded = record.solutions.iter().flat_map(|solution| &solution.orders);
    let tokens = traded.flat_map(|order| [order.sell_token, order.buy_token]).flatten();

    let listed = orders::look_up(evidence, book, &uids(record.solutions.iter()));
    let trades = evidence.ask_each(settled.iter().map(|uid| book.trades(*uid, 0).optional()));
    let receipts = evidence.ask_each(hashes.iter().map(|hash| nodes.receipt(*hash).optional()));
    let is_open = record.winners().any(|winner| winner.tx_hash.is_none());
    let head = if is_open { head(evidence, book) } else { Ok(None) };
    let tokens = Tokens::look_up(evidence, book.network, nodes, tokens);
    let start_time = start_time(evidence, nodes, record);

    let listed = listed?;
    let start_time = start_time?;
    let era = record.era(book.network, start_time).with(fee_schedules);
    let trades = found(settled, trades?).map(|(uid, trades)| (uid, trades.as_slice())).collect();
    let failure = |outcome: &Outcome<'a, _>| match *outcome {
        Outcome::Unavailable(reason) => Some(reason),
        _ => None,
    };
    let orders = verified(book, era, record, &listed, &trades);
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
        receipts: found(hashes, receipts?).collect(),
        head: head?,
        tokens: tokens?,
    })
}

fn found<K, T>(keys: BTreeSet<K>, outcomes: Vec<Outcome<'_, T>>) -> impl Iterator<Item = (K, &T)> {
    keys.into_iter().zip(outcomes).filter_map(|(key, outcome)| Some((key, outcome.found()?)))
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

fn head(evidence: &Evidence<'_>, book: Orderbook) -> Result<Option<u64>, Pending> {
    let header = evidence.ask(&Nodes::Of(book.network).header("latest").optional());
    let latest = evidence.ask(&book.latest_record().optional());
    let of_node = header?.found().and_then(|header| header.number.small());
    Ok(of_node.max(latest?.found().and_then(|latest| latest.start_block)))
}

fn verified(
    Orderbook { network, env }: Orderbook,
    era: Era<'_>,
    record: &Record,
    listed: &Lookups<'_>,
    trades: &BTreeMap<OrderUid, &[ApiTrade]>,
) -> BTreeMap<OrderUid, (Order, Candidates)> {
    let settlements = record.settlements();
    let verify = |(&uid, outcome): (&OrderUid, &Outcome<'_, ApiOrder>)| {
        let listed = outcome.found()?;
        let order = listed.verified_in(uid, network, env)?;
        let trades = trades.get(&uid).copied().unwrap_or_default();
        let candidates = Candidates::find(era, &order, Some(listed), trades, &settlements);
        Some((uid, (order, candidates)))
    };
    listed.iter().filter_map(verify).collect()
}
