//! Settlements that really go through the pools, at the pools' price or at a worse one.

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolCall;
use anyhow::{Context, Result};
use serde_json::json;

use super::{Exchanges, Pool};
use crate::abi::{self, Interaction};
use crate::addresses::{DAI, SETTLEMENT, USDC, WETH, wrapped};
use crate::bid::{Bid, Fill};
use crate::math::{WAD, add_bps};
use crate::order::{Kind, Order};
use crate::transaction::Transaction;
use crate::{Account, Auction, Devnet, lock};

const BASE_TOKENS: [Address; 3] = [WETH, USDC, DAI];

/// Swaps from one token to another.
#[derive(Clone, Debug)]
pub struct Route {
    /// Each pool, with the token that goes in and the exact side of its swap.
    pub hops: Vec<(Pool, Address, U256)>,
    /// What a sale gives, or what a purchase costs.
    pub amount: U256,
}

/// How a solver treats an order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Offer {
    /// How much of the pools' price it keeps for itself.
    pub worse_bps: i32,
    /// The network fee that it declares, in wei.
    pub network_fee: U256,
}

/// A bid, and the swaps that carry it out.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The bid.
    pub bid: Bid,
    /// What the route gives for a sale, or costs for a purchase.
    pub quoted: U256,
    /// The approvals and swaps. Without them the buffers pay.
    pub swaps: Vec<Interaction>,
}

impl Exchanges {
    /// The best way at the head, direct or through a base token, found by trying every swap.
    pub fn best_route(
        &self,
        (sell, buy): (Address, Address),
        kind: Kind,
        amount: U256,
    ) -> Result<Route> {
        let bases = BASE_TOKENS.into_iter().filter(|base| ![sell, buy].contains(base));
        let paths = bases.map(|base| vec![sell, base, buy]).chain([vec![sell, buy]]);
        let routes = paths.filter_map(|path| self.best_along(&path, kind, amount));
        best(kind, routes, |route| route.amount).context("no pools join these tokens")
    }

    fn best_along(&self, path: &[Address], kind: Kind, amount: U256) -> Option<Route> {
        let mut pairs: Vec<_> = path.windows(2).collect();
        if kind == Kind::Buy {
            pairs.reverse();
        }
        let mut route = Route { hops: Vec::new(), amount };
        for pair in pairs {
            let pools = lock(&self.pools).clone();
            let joining =
                pools.into_iter().filter(|pool| pair.iter().all(|it| pool.tokens.contains(it)));
            let tried = joining.filter_map(|pool| {
                Some((self.try_swap(&pool, pair[0], kind, route.amount).ok()?, pool))
            });
            let (other_side, pool) = best(kind, tried, |(amount, _)| *amount)?;
            route.hops.push((pool, pair[0], route.amount));
            route.amount = other_side;
        }
        if kind == Kind::Buy {
            route.hops.reverse();
        }
        Some(route)
    }

    /// A bid to fill whole orders, all of one pair and kind, through the best route at the head.
    pub fn plan(
        &self,
        devnet: &Devnet,
        solver: Address,
        orders: &[&Order],
        offer: Offer,
    ) -> Result<Plan> {
        let request = &orders.first().context("a plan needs an order")?.request;
        let (sell, buy, kind) = (request.sell_token, wrapped(request.buy_token), request.kind);
        let fee = offer.network_fee * WAD / devnet.market.native_price(sell)?;
        let swapped =
            |order: &&Order| if kind == Kind::Sell { order.amount() - fee } else { order.amount() };
        let exact: U256 = orders.iter().map(swapped).sum();
        let route = self.best_route((sell, buy), kind, exact)?;
        let (put, got) = match kind {
            Kind::Sell => (exact, add_bps(route.amount, -offer.worse_bps)),
            Kind::Buy => (add_bps(route.amount, offer.worse_bps), exact),
        };
        let fills =
            orders.iter().map(|order| Fill::at_prices(order, order.amount(), (got, put), fee));
        let prices = [(sell, got), (buy, put)].into();
        let mut swaps = Vec::new();
        for (pool, token, amount) in &route.hops {
            let approve = abi::approveCall { spender: pool.router(), amount: U256::MAX };
            swaps.push(Interaction::call(*token, approve));
            swaps.push(pool.swap_call(SETTLEMENT, *token, kind, *amount));
        }
        Ok(Plan {
            bid: Bid { solver, fills: fills.collect(), prices, uses_pools: false },
            quoted: route.amount,
            swaps,
        })
    }
}

fn best<T>(kind: Kind, all: impl Iterator<Item = T>, amount: impl Fn(&T) -> U256) -> Option<T> {
    match kind {
        Kind::Sell => all.max_by_key(amount),
        Kind::Buy => all.min_by_key(amount),
    }
}

impl Plan {
    /// Sends the settlement without waiting for its block. Follow it with [`Self::confirm`].
    pub fn submit(&self, devnet: &Devnet, solver: &Account, auction: &Auction) -> Result<B256> {
        let mut call = abi::settleCall::abi_decode(&devnet.settle_call(&self.bid, auction.id))?;
        call.interactions[1].splice(0..0, self.swaps.clone());
        let input = [call.abi_encode(), auction.id.to_be_bytes().to_vec()].concat();
        let raw =
            Transaction::new(SETTLEMENT, input).sign(solver, devnet.node.nonce(solver.address)?);
        devnet.node.read("eth_sendRawTransaction", json!([raw]))
    }

    /// Waits for the settlement, and lets the API index it.
    pub fn confirm(&self, devnet: &Devnet, auction: &Auction, tx: B256) -> Result<()> {
        devnet.index_trades(&devnet.node.receipt(tx)?, &self.bid.fills)?;
        devnet.link_settlement(auction, &self.bid, tx)
    }

    /// Settles in a block of its own, and gives the transaction.
    pub fn settle(&self, devnet: &Devnet, solver: &Account, auction: &Auction) -> Result<B256> {
        let tx = self.submit(devnet, solver, auction)?;
        self.confirm(devnet, auction, tx)?;
        Ok(tx)
    }
}
