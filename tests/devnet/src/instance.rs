//! The `/solve` request that the bucket keeps for an auction.

use std::collections::BTreeMap;
use std::io::Write;

use alloy_primitives::{Address, U256};
use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::addresses::{NATIVE, USDC, WETH, wrapped};
use crate::auction::Auction;
use crate::fees::{GAS_PRICE, Policy};
use crate::math::{WAD, mul_div_up, mul_factor, units};
use crate::order::{Kind, Order};
use crate::{Devnet, lock, wire};

const SECONDS_TO_SOLVE: u64 = 2;
const PENALTY_CAP_USD: f64 = 20.0;
/// Base's default of 2 basis points. The devnet has no correlated pairs.
const PENALTY_CAP_PPM: u64 = 200;

impl Devnet {
    pub(crate) fn gzipped_instance(&self, auction: &Auction, timestamp: u64) -> Result<Vec<u8>> {
        let mut tokens = BTreeMap::new();
        let mut liquidity = Vec::new();
        for (&address, price) in auction.prices.iter().filter(|(token, _)| **token != NATIVE) {
            let token = self.market.token(address)?;
            let buffer = self.node.balance(address, auction.environment.settlement())?;
            let pool = self.market.pool(address, WETH);
            let entry = json!({
                "decimals": token.decimals,
                "symbol": token.symbol,
                "referencePrice": price.to_string(),
                "availableBalance": buffer.to_string(),
                "trusted": address == WETH || pool.is_some(),
            });
            tokens.insert(address, entry);
            if let Some(pool) = pool {
                liquidity.push(self.pool_json(liquidity.len(), pool, address)?);
            }
        }
        for pool in lock(&self.listed_pools).iter() {
            liquidity.push(self.listed_pool_json(liquidity.len(), pool)?);
        }
        let book = lock(self.books.of(auction.environment));
        let entry = |order| order_json(order, book.executed(order), &auction.prices);
        let body = json!({
            "id": auction.id.to_string(),
            "tokens": tokens,
            "orders": auction.orders.iter().map(entry).collect::<Value>(),
            "liquidity": liquidity,
            "effectiveGasPrice": GAS_PRICE.to_string(),
            "deadline": wire::rfc3339(timestamp + SECONDS_TO_SOLVE),
            "surplusCapturingJitOrderOwners": [],
        });
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(body.to_string().as_bytes())?;
        Ok(gzip.finish()?)
    }

    fn pool_json(&self, id: usize, pool: Address, token: Address) -> Result<Value> {
        let mut reserves = BTreeMap::new();
        for side in [token, WETH] {
            reserves.insert(side, json!({ "balance": self.node.balance(side, pool)?.to_string() }));
        }
        Ok(json!({
            "kind": "constantProduct",
            "id": id.to_string(),
            "address": pool,
            "router": self.market.router,
            "gasEstimate": "90171",
            "tokens": reserves,
            "fee": "0.003",
        }))
    }
}

fn order_json(order: &Order, executed: U256, prices: &BTreeMap<Address, U256>) -> Value {
    let request = &order.request;
    let (sell_amount, buy_amount) = open_amounts(order, executed);
    let pre_interactions = if executed.is_zero() { &order.pre_interactions[..] } else { &[] };
    let mut json = json!({
        "uid": order.uid,
        "sellToken": request.sell_token,
        "buyToken": wrapped(request.buy_token),
        "sellAmount": sell_amount.to_string(),
        "fullSellAmount": order.sell_amount.to_string(),
        "buyAmount": buy_amount.to_string(),
        "fullBuyAmount": order.buy_amount.to_string(),
        "validTo": order.valid_to(),
        "kind": request.kind.name(),
        "owner": order.owner,
        "partiallyFillable": request.partially_fillable,
        "preInteractions": wire::interactions(pre_interactions),
        "postInteractions": wire::interactions(&order.post_interactions),
        "sellTokenSource": "erc20",
        "buyTokenDestination": "erc20",
        "class": if request.market_class { "market" } else { "limit" },
        "appData": order.app_data(),
        "signingScheme": request.signing.scheme().0,
        "signature": order.signature,
        "penaltyCapNative": penalty_cap(order, prices).to_string(),
    });
    if !order.receiver().is_zero() {
        json["receiver"] = json!(order.receiver());
    }
    json
}

/// What remains of the order, with the limit tightened to leave room for volume fees.
fn open_amounts(order: &Order, executed: U256) -> (U256, U256) {
    let open = order.amount().saturating_sub(executed);
    let mut sell = order.sell_amount * open / order.amount();
    let mut buy = mul_div_up(order.buy_amount, open, order.amount());
    for policy in &order.policies {
        if let Policy::Volume(factor) | Policy::Partner(factor) = policy {
            match order.request.kind {
                Kind::Sell => buy = mul_factor(buy, 1.0 / (1.0 - factor)),
                Kind::Buy => sell = mul_factor(sell, 1.0 / (1.0 + factor)),
            }
        }
    }
    (sell, buy)
}

/// CIP-87: a share of the value of the order's exact side, up to a bound in dollars.
pub(crate) fn penalty_cap(order: &Order, prices: &BTreeMap<Address, U256>) -> U256 {
    let token = match order.request.kind {
        Kind::Sell => order.request.sell_token,
        Kind::Buy => order.request.buy_token,
    };
    let value = order.amount() * prices[&token] / WAD;
    let bound = units(PENALTY_CAP_USD, 6) * prices[&USDC] / WAD;
    bound.min(value * U256::from(PENALTY_CAP_PPM) / U256::from(1_000_000))
}
