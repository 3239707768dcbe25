//! What the orderbook says of the orders that are traded: their listings and their trades.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::gather::{Gatherer, is_api_final};
use super::layout::FactKind;
use crate::OrderUid;
use crate::backtest::facts::{Fetched, Listing, Listings};
use crate::backtest::official::OrderTrades;
use crate::backtest::timing::Timing;

/// The most listings that are kept in memory.
const LISTINGS_KEPT: usize = 4096;
/// The most orders whose trades are. Each may have a thousand.
const TRADE_LISTS_KEPT: usize = 32;

/// The answers met so far, since a long-lived order comes up in auction after auction.
#[derive(Default)]
pub(super) struct KnownOrders {
    listings: RefCell<Listings>,
    /// With the time of asking. They are `None` where the API said that it has none.
    trades: RefCell<BTreeMap<OrderUid, (u64, Option<OrderTrades>)>>,
}

impl Gatherer {
    /// The trades of an order that auction `id` settled, with their published fee policies.
    pub(super) async fn trades(
        &self,
        id: u64,
        uid: OrderUid,
        timing: Timing,
    ) -> Option<OrderTrades> {
        let name = format!("{id}-{uid}");
        if let Some(stored) = self.store.load(FactKind::Trades, &name, |_| true).await {
            return Some(stored);
        }
        let trades = self.served_trades(uid, timing.settled).await?;
        self.store
            .save(FactKind::Trades, name, &trades, is_api_final(timing.settled, self.now()))
            .await;
        Some(trades)
    }

    /// One answer lists all of an order's fills, so it serves every auction that was old by then.
    async fn served_trades(&self, uid: OrderUid, settled_at: Option<u64>) -> Option<OrderTrades> {
        let kept = &self.known_orders.trades;
        if let Some((asked_at, trades)) = kept.borrow().get(&uid)
            && is_api_final(settled_at, *asked_at)
        {
            return trades.clone();
        }
        let asked_at = self.now();
        let trades = match self.fetcher.patient().run(self.services.trades(uid)).await {
            Fetched::Found(trades) => Some(trades),
            Fetched::Absent => None,
            Fetched::Unavailable(_) => return None,
        };
        let mut kept = kept.borrow_mut();
        if kept.len() >= TRADE_LISTS_KEPT {
            kept.clear();
        }
        kept.insert(uid, (asked_at, trades.clone()));
        trades
    }

    /// The orderbook's listings of some orders. It is asked only for those not met before.
    pub(super) async fn listings(&self, uids: BTreeSet<OrderUid>) -> Listings {
        let mut found = Listings::new();
        let mut lacking = Vec::new();
        for uid in uids {
            let mut listing = self.known_orders.listings.borrow().get(&uid).cloned();
            if listing.is_none() {
                listing =
                    self.store.load(FactKind::Listing, uid, |it: &Listing| it.is_of(uid)).await;
            }
            match listing {
                Some(listing) => drop(found.insert(uid, listing)),
                None => lacking.push(uid),
            }
        }
        if !lacking.is_empty() {
            let fetched = self.fetcher.patient().run(self.services.listings(lacking)).await;
            for (uid, listing) in &fetched {
                self.store.save(FactKind::Listing, uid, listing, listing.is_known()).await;
            }
            found.extend(fetched);
        }
        let mut kept = self.known_orders.listings.borrow_mut();
        if kept.len() > LISTINGS_KEPT {
            kept.clear();
        }
        kept.extend(found.clone());
        found
    }
}
