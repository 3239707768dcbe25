//! A local chain on which the real GPv2 contracts settle signed orders, honestly and not, with
//! stand-ins for the CoW API and the auction bucket.
//!
//! It shares no code with the certifier that it tests: the contracts execute the trades, and fees,
//! scores and winners come from this crate's own arithmetic. Every start gives the same hashes and
//! the same API answers. It needs Linux or macOS with Node.js, and the first start installs anvil,
//! solc and the contracts from npm.
//!
//! [`Devnet::start`] plays the [`Scenario`]s. A test can then add settlements of its own:
//!
//! ```
//! use cowitness_devnet::addresses::{SETTLEMENT, USDC, WETH};
//! use cowitness_devnet::{Devnet, OrderRequest, Transaction, units};
//!
//! let devnet = Devnet::start_empty()?;
//! let (trader, solver) = (devnet.trader("ada")?, devnet.solver("otter")?);
//! let order = devnet.place_order(OrderRequest::sell(&trader, units(1.5, 18), WETH, USDC))?;
//! let bid = devnet.bid(solver.address, &[(&order, order.amount())], 0)?;
//! let auction = devnet.publish_auction(vec![order.clone()], vec![bid.clone()])?;
//!
//! let call = devnet.settle_call(&bid, auction.id);
//! let receipt = devnet.node.execute(&solver, &Transaction::new(SETTLEMENT, call))?;
//! devnet.index_trades(&receipt, &bid.fills)?;
//! devnet.link_settlement(&auction, &bid, receipt.transaction_hash)?;
//! assert!(bid.fills[0].received > order.buy_amount);
//! # anyhow::Ok(())
//! ```

pub mod abi;
mod account;
pub mod addresses;
mod anvil;
mod api;
mod artifacts;
mod auction;
mod bid;
mod chain;
mod deploy;
mod encoding;
pub mod exchanges;
mod fees;
mod front;
mod http;
mod instance;
mod lifecycle;
mod linking;
mod market;
mod math;
mod node;
mod order;
mod orderbook;
mod placing;
mod plain;
mod quarter;
mod ranking;
mod scenarios;
mod transaction;
mod twap;
mod week;
mod wire;

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use alloy_primitives::Address;
use anyhow::{Context, Result};
use serde_json::json;

pub use crate::account::Account;
pub use crate::addresses::Environment;
use crate::addresses::{DAI, USDC, WETH};
use crate::anvil::Anvil;
use crate::artifacts::Artifacts;
pub use crate::auction::Auction;
pub use crate::bid::{Bid, Fill};
pub use crate::chain::Chain;
pub use crate::fees::{Policy, Quote};
use crate::front::Front;
pub use crate::front::LoggedRequest;
use crate::http::Server;
pub use crate::market::{Market, Token};
pub use crate::math::units;
pub use crate::node::{Log, Node, Receipt};
pub use crate::order::{Kind, Order, OrderRequest, OrderUid, Signing};
use crate::orderbook::Books;
pub use crate::quarter::{Quarter, TrueFill};
pub use crate::ranking::RankedBid;
pub use crate::scenarios::{Scenario, Trade};
pub use crate::transaction::{Authorization, Envelope, Transaction};
pub use crate::twap::Twap;
pub use crate::week::Week;

const BLOCK_SECONDS: u64 = 2;

/// A running devnet. It stops when dropped, or when the process ends.
///
/// Any number of threads may read from it. Add settlements from one thread at a time.
pub struct Devnet {
    /// JSON-RPC.
    pub rpc_url: String,
    /// The same node under another path, to act as a second witness.
    pub second_rpc_url: String,
    /// The same node, answering `debug_*` and `trace_*` with "method not found".
    pub traceless_rpc_url: String,
    /// The production API, to which `/base/api/…` is appended.
    pub api_url: String,
    /// The staging API, to which `/base/api/…` is appended.
    pub staging_api_url: String,
    /// The bucket, to which `/<prod|staging>/base/auction/<id>.json` is appended.
    pub bucket_url: String,
    /// anvil itself, with no latency and no request log.
    pub node_url: String,
    /// Raw calls, accounts and transactions.
    pub node: Node,
    /// Tokens, pools and prices.
    pub market: Market,
    scenarios: Vec<Scenario>,
    artifacts: Artifacts,
    books: Arc<Books>,
    front: Arc<Front>,
    orders_signed: AtomicU32,
    regulars: OnceLock<(Account, Account)>,
    listed_pools: Mutex<Vec<exchanges::Pool>>,
    _server: Server,
    _anvil: Anvil,
}

/// A second anvil that forks a devnet. It stops when dropped.
pub struct Fork {
    /// Its JSON-RPC.
    pub url: String,
    /// Raw calls, accounts and transactions.
    pub node: Node,
    _anvil: Anvil,
}

impl Devnet {
    /// Starts a devnet and plays every scenario on it.
    pub fn start() -> Result<Self> {
        let mut devnet = Self::start_empty()?;
        devnet.scenarios = scenarios::play(&devnet)?;
        Ok(devnet)
    }

    /// Starts a devnet with the contracts and pools, but no orders.
    pub fn start_empty() -> Result<Self> {
        Self::start_empty_as(Chain::Base)
    }

    /// Starts an empty devnet of another chain. As with CoW's own API, this devnet's `api_url` then
    /// serves both.
    pub fn add_chain(&self, chain: Chain) -> Result<Self> {
        let other = Self::start_empty_as(chain)?;
        let dollar = Token::new(chain.dollar_token(), "USDC", 6, 2_487.31);
        other.market.list(&dollar)?;
        other.market.fill_buffer(dollar.address)?;
        lock(&self.front.books).push((chain, other.books.clone()));
        Ok(other)
    }

    fn start_empty_as(chain: Chain) -> Result<Self> {
        let artifacts = Artifacts::prepare()?;
        let anvil = Anvil::spawn(&artifacts.anvil()?, chain)?;
        let node = Node::new(&anvil.url, chain);
        node.rpc("anvil_setBlockTimestampInterval", json!([BLOCK_SECONDS]))?;
        let deployer = node.account("deployer")?;
        deploy::protocol(&node, &artifacts, &deployer).context("deploying the protocol")?;
        let market = Market::open(&node, &artifacts, &deployer).context("opening the pools")?;

        let books = Arc::new(Books::new());
        let front = Arc::new(Front::new(node.clone(), books.clone()));
        let handler = front.clone();
        let server = Server::start(move |request| handler.answer(request))?;
        let url = |prefix| format!("http://{}/{prefix}", server.address);
        Ok(Self {
            rpc_url: url("rpc"),
            second_rpc_url: url("second-rpc"),
            traceless_rpc_url: url("traceless-rpc"),
            api_url: url("cow"),
            staging_api_url: url("barn"),
            bucket_url: url("bucket"),
            node_url: anvil.url.clone(),
            node,
            market,
            scenarios: Vec::new(),
            artifacts,
            books,
            front,
            orders_signed: AtomicU32::new(0),
            regulars: OnceLock::new(),
            listed_pools: Mutex::default(),
            _server: server,
            _anvil: anvil,
        })
    }

    /// Forks the chain at its head.
    pub fn fork(&self) -> Result<Fork> {
        let anvil = Anvil::spawn_fork(&self.artifacts.anvil()?, &self.node_url)?;
        Ok(Fork {
            url: anvil.url.clone(),
            node: Node::new(&anvil.url, self.node.chain),
            _anvil: anvil,
        })
    }

    /// The scenarios, in the order they were played.
    pub fn scenarios(&self) -> &[Scenario] {
        &self.scenarios
    }

    /// The scenario of this name.
    ///
    /// # Panics
    ///
    /// If there is none.
    pub fn scenario(&self, name: &str) -> &Scenario {
        let scenario = self.scenarios.iter().find(|scenario| scenario.name == name);
        scenario.unwrap_or_else(|| panic!("no scenario is named {name}"))
    }

    /// Makes every later request to the front take at least this long.
    pub fn set_latency(&self, latency: Duration) {
        *lock(&self.front.latency) = latency;
    }

    /// Empties the request log, and returns it in order of arrival.
    pub fn take_requests(&self) -> Vec<LoggedRequest> {
        std::mem::take(&mut lock(&self.front.log))
    }

    /// An account that holds WETH, USDC and DAI, approved for production.
    pub fn trader(&self, name: &str) -> Result<Account> {
        let trader = self.node.account(name)?;
        let relayer = Environment::Production.vault_relayer();
        for (token, amount) in
            [(WETH, units(500.0, 18)), (USDC, units(1e6, 6)), (DAI, units(1e6, 18))]
        {
            self.market.fund(&trader, token, amount, relayer)?;
        }
        Ok(trader)
    }

    /// An account on the solver allow-list.
    pub fn solver(&self, name: &str) -> Result<Account> {
        let solver = self.node.account(name)?;
        self.allow_solver(solver.address)?;
        Ok(solver)
    }

    /// Puts any address on the solver allow-list.
    pub fn allow_solver(&self, solver: Address) -> Result<()> {
        deploy::allow_solver(&self.node, solver)
    }

    /// Deploys a contract from `contracts/` by its name, such as `Wrapper`.
    pub fn deploy_stand_in(&self, deployer: &Account, contract: &str) -> Result<Address> {
        self.node.deploy(deployer, self.artifacts.creation_code(contract)?)
    }
}

/// Ignores poisoning, so that one failed test does not fail all that share a devnet.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
