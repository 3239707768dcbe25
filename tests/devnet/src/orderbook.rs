//! What the API stand-in knows.

use std::collections::BTreeMap;
use std::sync::Mutex;

use alloy_primitives::{Address, B256, U256};
use serde_json::Value;

use crate::addresses::Environment;
use crate::auction::Auction;
use crate::bid::Fill;
use crate::lifecycle::Lifecycles;
use crate::order::{Order, OrderUid};
use crate::wire;

/// Real ids have gaps, where an auction drew no bid.
const AUCTION_ID_STEP: u64 = 3;

pub(crate) struct Books {
    production: Mutex<Orderbook>,
    staging: Mutex<Orderbook>,
}

impl Books {
    pub(crate) fn new() -> Self {
        let book =
            |last_auction_id| Mutex::new(Orderbook { last_auction_id, ..Default::default() });
        Self { production: book(28_600_000), staging: book(9_100_000) }
    }

    pub(crate) fn of(&self, environment: Environment) -> &Mutex<Orderbook> {
        match environment {
            Environment::Production => &self.production,
            Environment::Staging => &self.staging,
        }
    }
}

#[derive(Default)]
pub(crate) struct Orderbook {
    last_auction_id: u64,
    orders: BTreeMap<OrderUid, Order>,
    auctions: BTreeMap<u64, Auction>,
    instances: BTreeMap<u64, Vec<u8>>,
    links: Vec<Link>,
    trades: Vec<IndexedTrade>,
    pub(crate) lifecycles: Lifecycles,
}

/// The transaction that settled the bid at `position` in an auction's ranking.
struct Link {
    auction_id: u64,
    position: usize,
    tx: B256,
}

pub(crate) struct IndexedTrade {
    pub(crate) fill: Fill,
    pub(crate) tx: B256,
    pub(crate) block: u64,
    pub(crate) log_index: u64,
}

impl Orderbook {
    pub(crate) fn next_auction_id(&mut self) -> u64 {
        self.last_auction_id += AUCTION_ID_STEP;
        self.last_auction_id
    }

    pub(crate) fn add_order(&mut self, order: Order) {
        self.orders.insert(order.uid, order);
    }

    pub(crate) fn add_auction(&mut self, auction: Auction, instance: Vec<u8>) {
        self.instances.insert(auction.id, instance);
        self.auctions.insert(auction.id, auction);
    }

    /// Trades of orders that were never placed stay unknown.
    pub(crate) fn add_trade(&mut self, trade: IndexedTrade) {
        if self.orders.contains_key(&trade.fill.order.uid) {
            self.trades.push(trade);
        }
    }

    pub(crate) fn link(&mut self, auction_id: u64, position: usize, tx: B256) {
        self.links.push(Link { auction_id, position, tx });
    }

    /// How much of the order's exact side has been filled.
    pub(crate) fn executed(&self, order: &Order) -> U256 {
        self.fills(order.uid).map(Fill::executed).sum()
    }

    fn fills(&self, uid: OrderUid) -> impl Iterator<Item = &Fill> {
        self.trades.iter().map(|trade| &trade.fill).filter(move |fill| fill.order.uid == uid)
    }

    pub(crate) fn order(&self, uid: OrderUid) -> Option<Value> {
        let order = self.orders.get(&uid)?;
        Some(self.lifecycles.apply(order, wire::order(order, &self.fills(uid).collect::<Vec<_>>())))
    }

    /// An account's orders, newest first and without their quotes. Those sent through EthFlow count.
    pub(crate) fn orders_of(&self, account: Address) -> impl Iterator<Item = Value> {
        let mut orders: Vec<_> = self
            .orders
            .values()
            .filter(|it| it.owner == account || it.trader() == account)
            .collect();
        orders.sort_by_key(|order| std::cmp::Reverse((order.created, order.expires)));
        orders.into_iter().filter_map(|order| {
            let mut json = self.order(order.uid)?;
            json.as_object_mut()?.remove("quote");
            Some(json)
        })
    }

    pub(crate) fn app_data(&self, hash: B256) -> Option<&str> {
        let order = self.orders.values().find(|order| order.app_data() == hash)?;
        Some(&order.full_app_data)
    }

    /// The trades of matching orders, newest first.
    pub(crate) fn trades(&self, matches: impl Fn(&Order) -> bool) -> impl Iterator<Item = Value> {
        let trades = self.trades.iter().rev().filter(move |trade| matches(&trade.fill.order));
        trades.map(|trade| wire::trade(trade, self.auction_of(trade.tx).is_some()))
    }

    pub(crate) fn auction_of(&self, tx: B256) -> Option<u64> {
        self.links.iter().find(|link| link.tx == tx).map(|link| link.auction_id)
    }

    pub(crate) fn latest_auction(&self) -> Option<u64> {
        self.auctions.keys().next_back().copied()
    }

    pub(crate) fn competition(&self, auction_id: u64) -> Option<Value> {
        let links = self.links.iter().filter(|link| link.auction_id == auction_id);
        let settlements = links.map(|link| (link.position, link.tx)).collect();
        Some(wire::competition(self.auctions.get(&auction_id)?, &settlements))
    }

    pub(crate) fn instance(&self, auction_id: u64) -> Option<&[u8]> {
        self.instances.get(&auction_id).map(Vec::as_slice)
    }
}
