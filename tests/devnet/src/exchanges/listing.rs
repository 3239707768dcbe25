//! Pools as an auction's body lists them.

use std::collections::BTreeMap;

use alloy_primitives::U256;
use alloy_primitives::aliases::I24;
use anyhow::Result;
use serde_json::{Value, json};

use super::{Pool, Venue, abi};
use crate::addresses::BALANCER_VAULT;
use crate::{Devnet, lock};

impl Devnet {
    /// Adds a pool to the `liquidity` of every later auction, as it stands when that is cut.
    pub fn list_pool(&self, pool: &Pool) {
        lock(&self.listed_pools).push(pool.clone());
    }

    /// The entry of `liquidity` with this id.
    pub(crate) fn listed_pool_json(&self, id: usize, pool: &Pool) -> Result<Value> {
        let mut entry = match pool.venue {
            Venue::V2 => self.pair_json(pool)?,
            Venue::V3(fee) => self.concentrated_json(pool, fee)?,
            Venue::Balancer => self.weighted_json(pool)?,
        };
        entry["id"] = json!(id.to_string());
        entry["address"] = json!(pool.address);
        Ok(entry)
    }

    fn pair_json(&self, pool: &Pool) -> Result<Value> {
        let mut tokens = BTreeMap::new();
        for token in pool.tokens {
            tokens.insert(
                token,
                json!({ "balance": self.node.balance(token, pool.address)?.to_string() }),
            );
        }
        Ok(json!({
            "kind": "constantProduct", "router": pool.router(), "gasEstimate": "90171",
            "tokens": tokens, "fee": "0.003",
        }))
    }

    fn concentrated_json(&self, pool: &Pool, fee: u32) -> Result<Value> {
        let now = self.node.view(pool.address, abi::slot0Call {})?;
        let mut net = BTreeMap::new();
        for &tick in &pool.ticks {
            let call = abi::ticksCall { tick: I24::try_from(tick)? };
            net.insert(tick, self.node.view(pool.address, call)?.net.to_string());
        }
        Ok(json!({
            "kind": "concentratedLiquidity", "router": pool.router(), "gasEstimate": "108163",
            "tokens": pool.tokens, "sqrtPrice": now.price.to_string(), "tick": now.tick.as_i32(),
            "liquidity": self.node.view(pool.address, abi::liquidityCall {})?.to_string(),
            "liquidityNet": net, "fee": (f64::from(fee) / 1e6).to_string(),
        }))
    }

    fn weighted_json(&self, pool: &Pool) -> Result<Value> {
        let held = self.node.view(BALANCER_VAULT, abi::getPoolTokensCall { pool: pool.id })?;
        let mut tokens = BTreeMap::new();
        for (token, balance) in held.tokens.into_iter().zip(held.balances) {
            let scale = U256::from(10).pow(U256::from(18 - self.market.token(token)?.decimals));
            let entry = json!({
                "balance": balance.to_string(), "scalingFactor": scale.to_string(), "weight": "0.5",
            });
            tokens.insert(token, entry);
        }
        Ok(json!({
            "kind": "weightedProduct", "balancerPoolId": pool.id, "gasEstimate": "88892",
            "tokens": tokens, "fee": "0.003", "version": "v3Plus",
        }))
    }
}
