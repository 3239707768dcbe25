//! Opening pools.

use std::collections::BTreeSet;

use alloy_primitives::aliases::{I24, U24, U160};
use alloy_primitives::{Address, B256, U256, U512};
use alloy_sol_types::{SolCall, SolValue};
use anyhow::{Context, Result};

use super::{
    Exchanges, MAKER, POSITIONS, Pool, V2_FACTORY, V3_FACTORY, Venue, WEIGHTED_FACTORY, abi,
};
use crate::addresses::BALANCER_VAULT;
use crate::math::WAD;
use crate::{abi as common, lock};

/// Each token with the atoms that go in. Their ratio is the price.
type Deposit = [(Address, U256); 2];

const LAST_TICK: i32 = 887_272;

alloy_sol_types::sol! {
    /// A V2 pair's, which gives shares for what was sent to it.
    function mint(address to);
}

impl Exchanges {
    /// Opens a pool. A V3 pool gets four positions: the full range, and 1, 2 and 3 % each way.
    pub fn open(&self, venue: Venue, mut deposit: Deposit) -> Result<Pool> {
        deposit.sort();
        match venue {
            Venue::V2 => self.open_v2(deposit),
            Venue::V3(fee) => self.open_v3(fee, deposit, &[LAST_TICK, 100, 200, 300]),
            Venue::Balancer => self.open_balancer(deposit),
        }
    }

    /// Opens a V3 pool with one position for each of `widths`, of that many ticks each way. With
    /// none, the pool has a price and is empty.
    pub fn open_v3(&self, fee: u32, mut deposit: Deposit, widths: &[i32]) -> Result<Pool> {
        deposit.sort();
        let [(a, amount_a), (b, amount_b)] = deposit;
        let spacing = if fee == 100 { 1 } else { i32::try_from(fee / 50)? };
        let price = U160::from(((U512::from(amount_b) << 192usize) / U512::from(amount_a)).root(2));
        let tier = U24::from(fee);
        self.send(
            POSITIONS,
            abi::createAndInitializePoolIfNecessaryCall { a, b, fee: tier, price },
        )?;
        let address = self.node.view(V3_FACTORY, abi::getPoolCall { a, b, fee: tier })?;
        let centre = self.node.view(address, abi::slot0Call {})?.tick.as_i32() / spacing * spacing;
        let edge = LAST_TICK / spacing * spacing;
        let mut ticks = BTreeSet::new();
        let mut calls = Vec::new();
        for &width in widths {
            let reach = if width >= LAST_TICK {
                2 * edge
            } else {
                (width + spacing - 1) / spacing * spacing
            };
            let (lower, upper) = ((centre - reach).max(-edge), (centre + reach).min(edge));
            ticks.extend([lower, upper]);
            let position = abi::Position {
                token0: a,
                token1: b,
                fee: tier,
                lower: I24::try_from(lower)?,
                upper: I24::try_from(upper)?,
                amount0: amount_a / U256::from(widths.len()),
                amount1: amount_b / U256::from(widths.len()),
                least0: U256::ZERO,
                least1: U256::ZERO,
                recipient: MAKER,
                deadline: U256::MAX,
            };
            calls.push(abi::mintCall { position }.abi_encode().into());
        }
        self.stock_both(deposit)?;
        for calls in calls.chunks(25) {
            self.send(POSITIONS, abi::multicallCall { calls: calls.to_vec() })?;
        }
        Ok(self.note(Pool {
            venue: Venue::V3(fee),
            address,
            tokens: [a, b],
            id: B256::ZERO,
            ticks,
        }))
    }

    fn open_v2(&self, deposit: Deposit) -> Result<Pool> {
        let [(a, _), (b, _)] = deposit;
        self.stock_both(deposit)?;
        self.send(V2_FACTORY, abi::createPairCall { a, b })?;
        let address = self.node.view(V2_FACTORY, common::getPairCall { a, b })?;
        for (token, amount) in deposit {
            self.send(token, common::transferCall { to: address, amount })?;
        }
        self.send(address, mintCall { to: MAKER })?;
        let ticks = BTreeSet::new();
        Ok(self.note(Pool { venue: Venue::V2, address, tokens: [a, b], id: B256::ZERO, ticks }))
    }

    fn open_balancer(&self, deposit: Deposit) -> Result<Pool> {
        let tokens = deposit.map(|(token, _)| token);
        let amounts = deposit.map(|(_, amount)| amount).to_vec();
        self.stock_both(deposit)?;
        let create = abi::createCall {
            name: "Pool".into(),
            symbol: "POOL".into(),
            tokens: tokens.to_vec(),
            weights: vec![WAD / U256::from(2); 2],
            rateProviders: vec![Address::ZERO; 2],
            fee: WAD * U256::from(3) / U256::from(1000),
            owner: Address::ZERO,
        };
        let logs = self.send(WEIGHTED_FACTORY, create)?.logs;
        let registered = logs.iter().find(|log| log.address == BALANCER_VAULT);
        let id = registered.context("the vault registered no pool")?.topics[1];
        let data = (U256::ZERO, amounts.clone()).abi_encode_params().into();
        let join = abi::Join { tokens: tokens.to_vec(), most: amounts, data, fromInternal: false };
        self.send(
            BALANCER_VAULT,
            abi::joinPoolCall { pool: id, sender: MAKER, recipient: MAKER, join },
        )?;
        let address = Address::from_slice(&id[..20]);
        Ok(self.note(Pool { venue: Venue::Balancer, address, tokens, id, ticks: BTreeSet::new() }))
    }

    fn stock_both(&self, deposit: Deposit) -> Result<()> {
        deposit.iter().try_for_each(|(token, _)| self.stock(*token))
    }

    fn note(&self, pool: Pool) -> Pool {
        lock(&self.pools).push(pool.clone());
        pool
    }
}
