//! Tokens, their Uniswap V2 pools and their prices.

use std::collections::BTreeMap;
use std::sync::Mutex;

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolValue;
use anyhow::{Context, Result};

use crate::account::Account;
use crate::addresses::{COW, DAI, SETTLEMENT, USDC, WETH, wrapped};
use crate::artifacts::Artifacts;
use crate::math::{WAD, units};
use crate::node::Node;
use crate::order::Kind;
use crate::transaction::Transaction;
use crate::{abi, lock};

const POOL_DEPTH_IN_ETHER: f64 = 20_000.0;
const BUFFER_IN_ETHER: f64 = 10.0;

/// A token to list with [`Market::list`].
#[derive(Clone, Debug)]
pub struct Token {
    /// Where its code goes.
    pub address: Address,
    /// Its symbol and name.
    pub symbol: String,
    /// Its decimals.
    pub decimals: u8,
    /// Whole tokens that one ether buys at listing.
    pub per_ether: f64,
    /// The share of every transfer that goes to a collector.
    pub tax_bps: u16,
}

impl Token {
    /// A token with no transfer tax.
    pub fn new(address: Address, symbol: &str, decimals: u8, per_ether: f64) -> Self {
        Self { address, symbol: symbol.to_owned(), decimals, per_ether, tax_bps: 0 }
    }

    fn worth(&self, ether: f64) -> U256 {
        units(self.per_ether * ether, self.decimals)
    }
}

/// What can be traded, and at which price.
pub struct Market {
    /// The Uniswap V2 router.
    pub router: Address,
    node: Node,
    minter: Account,
    token_code: Bytes,
    tokens: Mutex<BTreeMap<Address, Token>>,
    /// Each pool pairs its key with WETH.
    pools: BTreeMap<Address, Address>,
}

impl Market {
    pub(crate) fn open(node: &Node, artifacts: &Artifacts, minter: &Account) -> Result<Self> {
        let factory = artifacts.published("@uniswap/v2-core/build/UniswapV2Factory.json")?;
        let factory = node.deploy(minter, [factory, Address::ZERO.abi_encode()].concat())?;
        let router = artifacts.published("@uniswap/v2-periphery/build/UniswapV2Router02.json")?;
        let mut market = Self {
            router: node.deploy(minter, [router, (factory, WETH).abi_encode()].concat())?,
            node: node.clone(),
            minter: minter.clone(),
            token_code: artifacts.runtime_code("Token")?.into(),
            tokens: Mutex::new([(WETH, Token::new(WETH, "WETH", 18, 1.0))].into()),
            pools: BTreeMap::new(),
        };
        market.mint(WETH, SETTLEMENT, units(BUFFER_IN_ETHER, 18))?;
        for token in [
            Token::new(USDC, "USDC", 6, 2_487.31),
            Token::new(DAI, "DAI", 18, 2_487.94),
            Token::new(COW, "COW", 18, 8_127.6),
        ] {
            market.list(&token)?;
            market.fill_buffer(token.address)?;
            market.add_liquidity(&token)?;
            let pool = node.view(factory, abi::getPairCall { a: token.address, b: WETH })?;
            market.pools.insert(token.address, pool);
        }
        Ok(market)
    }

    fn add_liquidity(&self, token: &Token) -> Result<()> {
        let (amount, value) = (token.worth(POOL_DEPTH_IN_ETHER), units(POOL_DEPTH_IN_ETHER, 18));
        self.fund(&self.minter, token.address, amount, self.router)?;
        let call = abi::addLiquidityETHCall {
            token: token.address,
            amount,
            minAmount: amount,
            minEth: value,
            to: self.minter.address,
            deadline: U256::MAX,
        };
        let transaction = Transaction { value, ..Transaction::call(self.router, call) };
        self.node.execute(&self.minter, &transaction).map(drop)
    }

    /// Creates a token with a fixed price and no pool.
    pub fn list(&self, token: &Token) -> Result<()> {
        self.node.set_code(token.address, self.token_code.clone())?;
        let call = abi::initializeCall {
            symbol: token.symbol.clone(),
            decimals: token.decimals,
            taxBps: token.tax_bps,
        };
        self.node.execute(&self.minter, &Transaction::call(token.address, call))?;
        lock(&self.tokens).insert(token.address, token.clone());
        Ok(())
    }

    /// Gives the production settlement contract ten ether's worth of a token to pay trades from.
    pub fn fill_buffer(&self, token: Address) -> Result<()> {
        self.mint(token, SETTLEMENT, self.token(token)?.worth(BUFFER_IN_ETHER))
    }

    /// Gives tokens to any address.
    pub fn mint(&self, token: Address, to: Address, amount: U256) -> Result<()> {
        let transaction = if token == WETH {
            self.wrap(&self.minter, amount)?;
            Transaction::call(WETH, abi::transferCall { to, amount })
        } else {
            Transaction::call(token, abi::mintCall { to, amount })
        };
        self.node.execute(&self.minter, &transaction).map(drop)
    }

    /// Gives an account tokens, and lets `spender` take any amount of them.
    pub fn fund(&self, to: &Account, token: Address, amount: U256, spender: Address) -> Result<()> {
        let transaction = if token == WETH {
            self.wrap(to, amount)?;
            Transaction::call(WETH, abi::approveCall { spender, amount: U256::MAX })
        } else {
            Transaction::call(token, abi::mintAndApproveCall { to: to.address, amount, spender })
        };
        self.node.execute(to, &transaction).map(drop)
    }

    fn wrap(&self, account: &Account, value: U256) -> Result<()> {
        let deposit = Transaction { value, ..Transaction::call(WETH, abi::depositCall {}) };
        self.node.execute(account, &deposit).map(drop)
    }

    pub(crate) fn token(&self, address: Address) -> Result<Token> {
        let token = lock(&self.tokens).get(&address).cloned();
        token.with_context(|| format!("{address} is not a listed token"))
    }

    /// The pool that trades these two tokens.
    pub fn pool(&self, a: Address, b: Address) -> Option<Address> {
        match (wrapped(a), wrapped(b)) {
            (WETH, other) | (other, WETH) => self.pools.get(&other).copied(),
            _ => None,
        }
    }

    /// Wei per 10^18 atoms: the pool's current mid price, or else the listing price.
    pub fn native_price(&self, token: Address) -> Result<U256> {
        Ok(match self.pool(token, WETH) {
            Some(pool) => self.node.balance(WETH, pool)? * WAD / self.node.balance(token, pool)?,
            None => WAD * WAD / self.token(wrapped(token))?.worth(1.0),
        })
    }

    /// The amounts in and out of a swap that sells or buys exactly `amount`. Without a pool it
    /// goes at the native prices, less the same 0.3 % that a pool takes.
    pub(crate) fn swap_amounts(
        &self,
        (sell, buy): (Address, Address),
        kind: Kind,
        amount: U256,
    ) -> Result<(U256, U256)> {
        let (kept, whole) = (U256::from(997), U256::from(1000));
        let Some(pool) = self.pool(sell, buy) else {
            let (sell, buy) = (self.native_price(sell)? * kept, self.native_price(buy)? * whole);
            return Ok(match kind {
                Kind::Sell => (amount, amount * sell / buy),
                Kind::Buy => (amount * buy / sell, amount),
            });
        };
        let reserve_in = self.node.balance(sell, pool)? * whole;
        let reserve_out = self.node.balance(wrapped(buy), pool)?;
        Ok(match kind {
            Kind::Sell => (amount, amount * kept * reserve_out / (reserve_in + amount * kept)),
            Kind::Buy => {
                (reserve_in * amount / ((reserve_out - amount) * kept) + U256::ONE, amount)
            }
        })
    }
}
