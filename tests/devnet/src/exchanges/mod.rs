//! The real Uniswap V2, Uniswap V3 and Balancer V2 at their Base addresses, for tests that ask.

mod abi;
mod install;
mod listing;
mod opening;
mod trades;
mod world;

use std::collections::BTreeSet;
use std::sync::Mutex;

use alloy_primitives::aliases::{U24, U160};
use alloy_primitives::{Address, B256, Bytes, U256, address};
use alloy_sol_types::{SolCall, SolValue};
use anyhow::{Result, ensure};
use serde_json::{Value, json};

pub use self::trades::{Offer, Plan, Route};
pub use self::world::{PoolWorld, Round};
use crate::abi::{self as common, Interaction};
use crate::addresses::{BALANCER_VAULT, WETH};
use crate::node::{Node, Receipt};
use crate::order::Kind;
use crate::{Devnet, lock};

/// The Uniswap V2 router.
pub const V2_ROUTER: Address = address!("0x4752ba5dbc23f44d87826276bf6fd6b1c372ad24");
/// Uniswap's SwapRouter02, for V3 pools.
pub const V3_ROUTER: Address = address!("0x2626664c2603336e57b271c5c0b26f421741e481");
/// Uniswap's QuoterV2.
pub const QUOTER: Address = address!("0x3d4e44eb1374240ce5f1b871ab261cd16335b76a");
const V2_FACTORY: Address = address!("0x8909dc15e40173ff4699343b6eb8132c65e18ec6");
const V3_FACTORY: Address = address!("0x33128a8fc17869897dce68ed026d694621f6fdfd");
const POSITIONS: Address = address!("0x03a520b32c04bf3beef7beb72e919cf822ed34f1");
const WEIGHTED_FACTORY: Address = address!("0x4c32a8a8fda4e24139b51b456b42290f51d6a1c4");
/// Opens the pools and trades on them. It has no key: anvil sends in its name.
const MAKER: Address = address!("0x00000000000000000000000000000000000a11ce");

/// A kind of pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Venue {
    /// A Uniswap V2 pair.
    V2,
    /// A Uniswap V3 pool with this fee in millionths: 100, 500, 3000 or 10000.
    V3(u32),
    /// A Balancer pool with equal weights and a fee of 0.3 %.
    Balancer,
}

/// An open pool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pool {
    /// Its kind.
    pub venue: Venue,
    /// Its contract.
    pub address: Address,
    /// Its tokens, in ascending order.
    pub tokens: [Address; 2],
    /// Its id in Balancer's vault, and zero for any other pool.
    pub id: B256,
    /// The ticks at which a V3 pool's positions begin or end.
    ticks: BTreeSet<i32>,
}

impl Pool {
    /// The token that is not `token`.
    pub fn other(&self, token: Address) -> Address {
        if token == self.tokens[0] { self.tokens[1] } else { self.tokens[0] }
    }

    /// The contract that swaps on it, and that needs an approval.
    pub fn router(&self) -> Address {
        match self.venue {
            Venue::V2 => V2_ROUTER,
            Venue::V3(_) => V3_ROUTER,
            Venue::Balancer => BALANCER_VAULT,
        }
    }

    /// The call with which `trader` sells or buys exactly `amount`, at any price.
    pub fn swap_call(
        &self,
        trader: Address,
        sell: Address,
        kind: Kind,
        amount: U256,
    ) -> Interaction {
        let buy = self.other(sell);
        let limit = if kind == Kind::Sell { U256::ZERO } else { U256::MAX };
        let swap = |fee| abi::V3Swap {
            tokenIn: sell,
            tokenOut: buy,
            fee: U24::from(fee),
            recipient: trader,
            amount,
            limit,
            priceLimit: U160::ZERO,
        };
        let v2_arguments = (amount, limit, vec![sell, buy], trader, U256::MAX);
        let data = match (self.venue, kind) {
            (Venue::V2, Kind::Sell) => {
                common::swapExactTokensForTokensCall::new(v2_arguments).abi_encode()
            }
            (Venue::V2, Kind::Buy) => {
                common::swapTokensForExactTokensCall::new(v2_arguments).abi_encode()
            }
            (Venue::V3(fee), Kind::Sell) => {
                abi::exactInputSingleCall { swap: swap(fee) }.abi_encode()
            }
            (Venue::V3(fee), Kind::Buy) => {
                abi::exactOutputSingleCall { swap: swap(fee) }.abi_encode()
            }
            (Venue::Balancer, _) => {
                let swap = (self.id, u8::from(kind == Kind::Buy), sell, buy, amount, Bytes::new());
                let funds = (trader, false, trader, false);
                abi::swapCall::new((swap.into(), funds.into(), limit, U256::MAX)).abi_encode()
            }
        };
        Interaction { target: self.router(), value: U256::ZERO, callData: data.into() }
    }
}

/// The exchanges on one devnet. [`Devnet::install_exchanges`] makes it.
pub struct Exchanges {
    node: Node,
    /// The tokens that the maker holds and has approved.
    stocked: Mutex<BTreeSet<Address>>,
    pools: Mutex<Vec<Pool>>,
}

impl Devnet {
    /// Installs the exchanges, with no pools. The real vault replaces its stand-in, so `swap()`
    /// settlements no longer work.
    pub fn install_exchanges(&self) -> Result<Exchanges> {
        let exchanges = Exchanges {
            node: self.node.clone(),
            stocked: Mutex::default(),
            pools: Mutex::default(),
        };
        exchanges.install(&self.artifacts)?;
        Ok(exchanges)
    }
}

impl Exchanges {
    /// Really sells or buys exactly `amount`, in a block of its own. Gives what left and what
    /// reached the trader's balances.
    pub fn swap(
        &self,
        pool: &Pool,
        sell: Address,
        kind: Kind,
        amount: U256,
    ) -> Result<(U256, U256)> {
        let held = |token| self.node.balance(token, MAKER);
        let buy = pool.other(sell);
        let (sell_before, buy_before) = (held(sell)?, held(buy)?);
        self.confirm(self.submit_swap(pool, sell, kind, amount)?)?;
        Ok((sell_before - held(sell)?, held(buy)? - buy_before))
    }

    /// Sends a swap without waiting for its block, for use in [`Self::in_one_block`].
    pub fn submit_swap(
        &self,
        pool: &Pool,
        sell: Address,
        kind: Kind,
        amount: U256,
    ) -> Result<B256> {
        let call = pool.swap_call(MAKER, sell, kind, amount);
        self.submit(request(call.target, call.callData, U256::ZERO, SWAP_GAS))
    }

    /// Mines all that `submit` sends in one block. Swaps go ahead of any settlement.
    pub fn in_one_block<T>(&self, submit: impl FnOnce() -> Result<T>) -> Result<T> {
        self.node.rpc("evm_setAutomine", json!([false]))?;
        let submitted = submit();
        self.node.rpc("evm_mine", json!([]))?;
        self.node.rpc("evm_setAutomine", json!([true]))?;
        submitted
    }

    /// The other side of a swap at the head, by the router's own answer. Nothing changes.
    pub fn try_swap(&self, pool: &Pool, sell: Address, kind: Kind, amount: U256) -> Result<U256> {
        let call = pool.swap_call(MAKER, sell, kind, amount);
        let call = json!({ "from": MAKER, "to": call.target, "data": call.callData });
        let output: Bytes = self.node.read("eth_call", json!([call, "latest"]))?;
        Ok(match pool.venue {
            Venue::V2 => Vec::<U256>::abi_decode(&output)?[usize::from(kind == Kind::Sell)],
            _ => U256::abi_decode(&output)?,
        })
    }

    /// Gives the maker more of a token than it will need, approved for every exchange.
    fn stock(&self, token: Address) -> Result<()> {
        if !lock(&self.stocked).insert(token) {
            return Ok(());
        }
        let amount = U256::ONE << 110;
        if token == WETH {
            self.transact(WETH, common::depositCall {}.abi_encode(), amount)?;
        } else {
            self.send(token, common::mintCall { to: MAKER, amount })?;
        }
        for spender in [V2_ROUTER, V3_ROUTER, POSITIONS, BALANCER_VAULT] {
            self.send(token, common::approveCall { spender, amount: U256::MAX })?;
        }
        Ok(())
    }

    fn send(&self, to: Address, call: impl SolCall) -> Result<Receipt> {
        self.transact(to, call.abi_encode(), U256::ZERO)
    }

    fn transact(&self, to: Address, data: Vec<u8>, value: U256) -> Result<Receipt> {
        self.confirm(self.submit(request(to, data.into(), value, SETUP_GAS))?)
    }

    fn submit(&self, request: Value) -> Result<B256> {
        self.node.read("eth_sendTransaction", json!([request]))
    }

    fn confirm(&self, hash: B256) -> Result<Receipt> {
        let receipt = self.node.receipt(hash)?;
        ensure!(receipt.succeeded(), "the maker's transaction {hash} reverted");
        Ok(receipt)
    }
}

/// Balancer's factory needs over 10 million.
const SETUP_GAS: u64 = 25_000_000;
/// Leaves room in a block for a few swaps and a settlement.
const SWAP_GAS: u64 = 6_000_000;

/// A transaction of the maker's. Its gas price is above that of every signed transaction.
fn request(to: Address, data: Bytes, value: U256, gas: u64) -> Value {
    json!({
        "from": MAKER, "to": to, "data": data, "value": value,
        "gas": U256::from(gas), "gasPrice": "0xb2d05e00",
    })
}
