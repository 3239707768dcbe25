//! What a backtest fetches. Each session gives one fact, in a form that a host can store.

use std::collections::BTreeMap;
use std::sync::Arc;

use alloy_primitives::B256;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::mined::Mined;
use super::official::OrderTrades;
use super::real_win::{RealWin, StoredFate};
use super::settings::Settings;
use super::settled::Attribution;
use crate::facts::fast_path::FastPath;
use crate::fetch::evidence::Outcome;
use crate::fetch::need::{FromServed, Need, Nodes, Orderbook};
use crate::fetch::{Session, Sources, inflate, orders};
use crate::protocol::network::Network;
use crate::protocol::order::OrderUid;
use crate::scan::Blocks;
use crate::wire::competition::Record;
use crate::wire::lenient::Number;
use crate::wire::orderbook::{ApiOrder, ServedOrder};

/// How the fetch of a document ended.
#[derive(Clone, Debug)]
pub(crate) enum Fetched<T> {
    /// Here it is.
    Found(T),
    /// The service says that there is none.
    Absent,
    /// The service did not answer, for this reason.
    Unavailable(String),
}

/// A competition record, and the bytes that it was read from.
#[derive(Clone)]
pub(crate) struct Competition {
    /// As served, so perhaps gzipped.
    pub(crate) served: Bytes,
    pub(super) record: Arc<Record>,
}

impl FromServed for Competition {
    fn from_served(served: &Bytes) -> Result<Self, String> {
        let json = inflate(served.clone()).map_err(|_| "damaged or too large".to_owned())?;
        let json = str::from_utf8(&json).map_err(|_| "not JSON".to_owned())?;
        let record = serde_json::from_str(json).map_err(|error| format!("no record ({error})"))?;
        Ok(Self { served: served.clone(), record: Arc::new(record) })
    }
}

impl Competition {
    /// Reads a stored record, if it is that of auction `id`.
    pub(crate) fn read(stored: Bytes, id: u64) -> Option<Self> {
        Self::from_served(&stored).ok().filter(|found| found.record.auction_id == Some(id))
    }

    /// The transactions that it ties to the auction.
    pub(crate) fn settlements(&self) -> Vec<B256> {
        self.record.settlements()
    }

    /// Whether every winner has its transaction, so that nothing more can be added.
    pub(crate) fn is_complete(&self) -> bool {
        self.record.winners().all(|winner| winner.tx_hash.is_some())
    }

    pub(crate) fn wins(&self) -> Vec<RealWin> {
        RealWin::all(&self.record)
    }

    /// Whether it has the signs of a fill on the fast path, at a block of this `time`.
    pub(crate) fn is_like_fast_path(&self, network: Network, time: Option<u64>) -> bool {
        let era = self.record.era(network, time);
        FastPath::of(&self.record, era, None, |_| None) != FastPath::No
    }

    /// The block at which the auction was cut.
    pub(crate) fn start_block(&self) -> Option<u64> {
        self.record.start_block
    }

    /// From the block at which the auction was cut to its deadline.
    pub(crate) fn blocks(&self) -> Option<Blocks> {
        let start = self.record.start_block?;
        Some(Blocks(start, self.record.deadline_block.unwrap_or(start)))
    }

    /// The auction, and the solver that won with `tx`.
    pub(crate) fn attribution(&self, tx: B256) -> Option<Attribution> {
        let winner = self.record.winners().find(|winner| winner.tx_hash == Some(tx));
        Some(Attribution { aid: self.record.auction_id?, solver: winner.and_then(|w| w.solver) })
    }
}

/// A body as served. It is judged only when it is read, so a bad one costs its auction and no retries.
#[derive(Clone)]
struct Served(Bytes);

impl FromServed for Served {
    fn from_served(served: &Bytes) -> Result<Self, String> {
        Ok(Self(served.clone()))
    }
}

/// An order as the orderbook lists it, with the quote and app data from which its fees follow.
/// `null` stands for an order that the orderbook does not know.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Listing(Option<Box<RawValue>>);

impl Listing {
    /// Whether the orderbook knew the order.
    pub(crate) fn is_known(&self) -> bool {
        self.0.is_some()
    }

    /// Whether it speaks of this order, which a stored copy may not.
    pub(crate) fn is_of(&self, uid: OrderUid) -> bool {
        !self.is_known() || self.order().is_some_and(|order| order.uid.0 == Some(uid))
    }

    pub(super) fn order(&self) -> Option<ApiOrder> {
        serde_json::from_str(self.0.as_ref()?.get()).ok()
    }
}

/// Listings by uid.
pub(crate) type Listings = BTreeMap<OrderUid, Listing>;

/// The nodes, API and bucket of one chain and environment.
#[derive(Clone)]
pub(crate) struct Services {
    sources: Sources,
    nodes: Nodes,
    book: Orderbook,
}

impl Services {
    /// Those of a run.
    pub(crate) fn new(sources: &Sources, settings: &Settings) -> Self {
        let book = Orderbook { network: settings.network, env: settings.env };
        Self { sources: sources.clone(), nodes: Nodes::Of(settings.network), book }
    }

    fn fetch<T: 'static, U>(
        &self,
        need: Need<T>,
        keep: impl Fn(&T) -> U + Send + 'static,
    ) -> Session<Fetched<U>>
    where
        Need<T>: Send,
    {
        Session::new(&self.sources, move |evidence| {
            Ok(match evidence.ask(&need)? {
                Outcome::Found(fact) => Fetched::Found(keep(fact)),
                Outcome::Absent => Fetched::Absent,
                Outcome::Unavailable(cause) => Fetched::Unavailable(cause.to_owned()),
            })
        })
    }

    /// A transaction and its receipt, from the node whose copy can best be believed. Store it only
    /// if it [is sound](Mined::is_sound).
    pub(crate) fn mined(&self, tx: B256) -> Session<Option<Mined>> {
        let network = self.book.network;
        Session::new(&self.sources, move |evidence| Mined::fetch(evidence, network, tx))
    }

    /// What became of a win, by the chain up to block `head`.
    pub(crate) fn fate(&self, win: RealWin, head: u64) -> Session<StoredFate> {
        win.look_for(&self.sources, self.book, head)
    }

    /// The time of a block, in seconds since 1970.
    pub(crate) fn block_time(&self, block: u64) -> Session<Fetched<Option<u64>>> {
        self.fetch(self.nodes.header(&format!("{block:#x}")), |header| header.timestamp.small())
    }

    /// An auction's competition record.
    pub(crate) fn competition(&self, id: u64) -> Session<Fetched<Competition>> {
        self.fetch(self.book.record(id).served(), Competition::clone)
    }

    /// The record of the auction that a transaction settled.
    pub(crate) fn competition_of(&self, tx: B256) -> Session<Fetched<Competition>> {
        self.fetch(self.book.record_by_tx(tx).served(), Competition::clone)
    }

    /// An auction's body as served, so perhaps gzipped.
    pub(crate) fn body(&self, id: u64) -> Session<Fetched<Bytes>> {
        self.fetch(self.book.auction_body(id).served(), |Served(bytes)| bytes.clone())
    }

    /// An order's newest trades.
    pub(crate) fn trades(&self, uid: OrderUid) -> Session<Fetched<OrderTrades>> {
        self.fetch(self.book.trades(uid, 0).served().optional(), OrderTrades::clone)
    }

    /// The listings of some orders. Those for which the API gave no answer are left out.
    pub(crate) fn listings(&self, uids: Vec<OrderUid>) -> Session<Listings> {
        let book = self.book;
        let uids = uids.into_iter().collect();
        Session::new(&self.sources, move |evidence| {
            let listing = |(uid, outcome): (OrderUid, Outcome<'_, ServedOrder>)| match outcome {
                Outcome::Found(served) => Some((uid, Listing(Some(served.json.clone())))),
                Outcome::Absent => Some((uid, Listing(None))),
                Outcome::Unavailable(_) => None,
            };
            let listed = orders::look_up_as(evidence, book, &uids)?.into_iter().filter_map(listing);
            Ok(listed.filter(|(uid, listing)| listing.is_of(*uid)).collect())
        })
    }

    /// Whether the node is an anvil that forks another node, and so may be reset.
    pub(crate) fn is_fork(&self) -> Session<Fetched<bool>> {
        let info = self.nodes.rpc::<serde_json::Value>("anvil_nodeInfo", json!([]));
        self.fetch(info, |info| {
            info.pointer("/forkConfig/forkUrl").is_some_and(|url| url.is_string())
        })
    }

    /// Resets an anvil fork to the end of `block`, and checks that it went there.
    pub(crate) fn reset_fork(&self, block: u64) -> Session<Result<(), String>> {
        let nodes = self.nodes;
        Session::new(&self.sources, move |evidence| {
            let params = json!([{ "forking": { "blockNumber": block } }]);
            let reset = evidence.ask(&nodes.rpc::<serde_json::Value>("anvil_reset", params))?;
            if let Outcome::Unavailable(cause) = reset {
                return Ok(Err(cause.to_owned()));
            }
            let head = evidence.ask(&nodes.rpc::<Number>("eth_blockNumber", json!([])))?;
            let is_there = head.found().and_then(|head| head.small()) == Some(block);
            Ok(is_there.then_some(()).ok_or_else(|| format!("it did not go to block {block}")))
        })
    }

    pub(super) fn node(&self) -> (&Sources, Nodes) {
        (&self.sources, self.nodes)
    }
}
