//! Publishing auctions, and what became of them.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolEvent;
use anyhow::{Context, Result, ensure};

use crate::addresses::{Environment, USDC, WETH};
use crate::bid::{Bid, Fill};
use crate::node::Receipt;
use crate::order::Order;
use crate::orderbook::IndexedTrade;
use crate::ranking::{self, RankedBid};
use crate::{Devnet, abi, lock};

const BLOCKS_TO_DEADLINE: u64 = 4;

/// A published competition.
#[derive(Clone, Debug)]
pub struct Auction {
    /// Its id within its environment.
    pub id: u64,
    /// Which API knows it.
    pub environment: Environment,
    /// The head block when it was cut.
    pub start_block: u64,
    /// The last block in which a settlement is on time.
    pub deadline_block: u64,
    /// The orders on offer.
    pub orders: Vec<Order>,
    /// Native prices.
    pub prices: BTreeMap<Address, U256>,
    /// The bids, best first.
    pub ranking: Vec<RankedBid>,
}

impl Auction {
    /// The position in `ranking` of the first bid by this solver on these orders.
    pub fn position(&self, bid: &Bid) -> Result<usize> {
        let uids = |bid: &Bid| bid.fills.iter().map(|fill| fill.order.uid).collect::<Vec<_>>();
        let same = |other: &Bid| other.solver == bid.solver && uids(other) == uids(bid);
        let position = self.ranking.iter().position(|entry| same(&entry.bid));
        position.with_context(|| format!("auction {} has no such bid", self.id))
    }
}

impl Devnet {
    /// Cuts an auction at the head block, ranks the bids, and publishes the competition record
    /// and the bucket's `/solve` body.
    pub fn publish_auction(&self, orders: Vec<Order>, bids: Vec<Bid>) -> Result<Auction> {
        let environment = orders.first().context("an auction needs an order")?.request.environment;
        let mut prices = BTreeMap::new();
        let traded = orders.iter().flat_map(|order| <[Address; 2]>::from(order.pair()));
        // Penalty caps need the price of USDC, whatever is traded.
        for token in traded.chain([WETH, USDC, self.node.chain.dollar_token()]) {
            prices.insert(token, self.market.native_price(token)?);
        }
        let (start_block, timestamp) = self.node.head()?;
        let book = self.books.of(environment);
        let auction = Auction {
            id: lock(book).next_auction_id(),
            environment,
            start_block,
            deadline_block: start_block + BLOCKS_TO_DEADLINE,
            ranking: ranking::rank(bids, &orders, &prices),
            orders,
            prices,
        };
        let instance = self.gzipped_instance(&auction, timestamp)?;
        lock(book).add_auction(auction.clone(), instance);
        Ok(auction)
    }

    /// Adds a transaction's fills, in log order, to the trades endpoint. Their fee policies show
    /// once the transaction is linked to an auction.
    pub fn index_trades(&self, receipt: &Receipt, fills: &[Fill]) -> Result<()> {
        let signature = Some(&abi::Trade::SIGNATURE_HASH);
        let logs: Vec<_> =
            receipt.logs.iter().filter(|log| log.topics.first() == signature).collect();
        ensure!(logs.len() == fills.len(), "{} Trade logs for {} fills", logs.len(), fills.len());
        for (log, fill) in logs.into_iter().zip(fills) {
            lock(self.books.of(fill.order.request.environment)).add_trade(IndexedTrade {
                fill: fill.clone(),
                tx: receipt.transaction_hash,
                block: receipt.block(),
                log_index: log.log_index.to(),
            });
        }
        Ok(())
    }
}
