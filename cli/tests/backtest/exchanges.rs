//! A devnet with the real Uniswap and Balancer, and an engine that routes through their pools.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::LazyLock;

use alloy_primitives::{Address, B256, Bytes, U256, hex};
use cowitness_devnet::addresses::{DAI, NATIVE, SETTLEMENT, USDC, WETH};
use cowitness_devnet::exchanges::{Exchanges, Pool, V2_ROUTER, Venue};
use cowitness_devnet::{
    Account, Auction, Devnet, Envelope, Kind, Order, OrderRequest, Transaction, abi, units,
};
use serde_json::{Value, json};

use crate::lab::*;
use crate::server::{Reply, Request, Server};

/// A contract that reads its storage when it is paid, as a Safe does. Cold, that takes over 2,300 gas.
pub(crate) const WALLET: Address = Address::repeat_byte(0x5a);
const WALLET_CODE: [u8; 13] = hex!("600054 600054 600054 600054 00");
/// How much worse than the market the real winner is, so that the engine can beat it.
const WINNERS_MARGIN_BPS: i32 = 30;

/// An auction of one order, and a swap that fills it.
pub(crate) struct Sale {
    pub(crate) auction: Auction,
    pub(crate) order: Order,
    pub(crate) pool: Pool,
    /// The engine's own fee, in the sell token.
    pub(crate) fee: U256,
    /// What goes into the pool and what comes out, by the word of the pool's own router.
    pub(crate) swap: (U256, U256),
}

pub(crate) struct Venues {
    pub(crate) devnet: Devnet,
    /// The engine's account, which never really bids.
    pub(crate) solver: Account,
    pub(crate) sales: BTreeMap<&'static str, Sale>,
    /// A flash loan of DAI, as an answer states it.
    pub(crate) loan: Value,
    pub(crate) wrappers: [Address; 2],
}

pub(crate) static VENUES: LazyLock<Venues> = LazyLock::new(|| open().unwrap());

fn open() -> anyhow::Result<Venues> {
    let devnet = Devnet::start_empty()?;
    let (trader, solver) = (devnet.trader("ada")?, devnet.solver("heron")?);
    let winner = devnet.solver("otter")?;
    devnet.node.rpc("anvil_setCode", json!([WALLET, Bytes::from(WALLET_CODE)]))?;
    approve_standingly(&devnet)?;
    let deploy = |name| devnet.deploy_stand_in(&winner, name);
    let (lender, wrappers) = (deploy("FlashLender")?, [deploy("Wrapper")?, deploy("Wrapper")?]);
    devnet.market.mint(DAI, lender, units(1e4, 18))?;
    wrappers.iter().try_for_each(|wrapper| devnet.allow_solver(*wrapper))?;
    let loan = json!({
        "liquidityProvider": lender, "protocolAdapter": deploy("FlashBorrower")?,
        "receiver": trader.address, "token": DAI, "amount": units(1e4, 18).to_string(),
    });

    let exchanges = devnet.install_exchanges()?;
    let usdc_price = devnet.market.native_price(USDC)?;
    let worth =
        |ether| [(WETH, units(ether, 18)), (USDC, units(ether, 18) * units(1.0, 18) / usdc_price)];
    let v2 = exchanges.open(Venue::V2, worth(2e4))?;
    let balancer = exchanges.open(Venue::Balancer, worth(2e4))?;
    // Each position holds two ether, so that a sale of five crosses ticks.
    let v3 = exchanges.open_v3(500, worth(8.0), &[887_272, 10, 20, 40])?;
    let wide_v3 = exchanges.open(Venue::V3(3000), worth(100.0))?;
    [&v2, &balancer, &v3, &wide_v3].into_iter().for_each(|pool| devnet.list_pool(pool));

    let sell = |ether| OrderRequest::sell(&trader, units(ether, 18), WETH, USDC);
    let native = OrderRequest::sell(&trader, units(3000.0, 6), USDC, NATIVE);
    let requests = [
        ("v2", sell(1.0), &v2),
        ("v3", sell(5.0), &v3),
        ("v3-buy", OrderRequest::buy(&trader, units(5.0, 18), WETH, USDC), &v3),
        ("balancer", sell(1.5), &balancer),
        ("wallet", OrderRequest { receiver: Some(WALLET), ..native }, &v2),
        ("above-the-buffer", sell(20.0), &v2),
    ];
    let mut sales = BTreeMap::new();
    for (name, request, pool) in requests {
        sales.insert(name, play(&devnet, &exchanges, &winner, request, pool)?);
    }
    devnet.node.mine_to(devnet.node.head()?.0 + 40)?;
    Ok(Venues { devnet, solver, sales, loan, wrappers })
}

/// Leaves the V2 router an approval of WETH, as earlier settlements do.
fn approve_standingly(devnet: &Devnet) -> anyhow::Result<()> {
    devnet.node.call_as(
        SETTLEMENT,
        WETH,
        abi::approveCall { spender: V2_ROUTER, amount: U256::MAX },
    )
}

fn play(
    devnet: &Devnet,
    exchanges: &Exchanges,
    winner: &Account,
    request: OrderRequest,
    pool: &Pool,
) -> anyhow::Result<Sale> {
    let OrderRequest { sell_token, kind, amount, .. } = request;
    let order = devnet.place_order(request)?;
    let fee = order.sell_amount / U256::from(10_000);
    let swap = match kind {
        Kind::Sell => (amount - fee, exchanges.try_swap(pool, sell_token, kind, amount - fee)?),
        Kind::Buy => (exchanges.try_swap(pool, sell_token, kind, amount)?, amount),
    };
    let bid = devnet.bid(winner.address, &[(&order, amount)], WINNERS_MARGIN_BPS)?;
    let auction = devnet.publish_auction(vec![order.clone()], vec![bid.clone()])?;
    let call = Transaction::new(SETTLEMENT, devnet.settle_call(&bid, auction.id));
    let envelope = Envelope::AccessList(WALLET, B256::ZERO);
    let receipt = devnet.node.execute(winner, &Transaction { envelope, ..call })?;
    devnet.index_trades(&receipt, &bid.fills)?;
    devnet.link_settlement(&auction, &bid, receipt.transaction_hash)?;
    Ok(Sale { auction, order, pool: pool.clone(), fee, swap })
}

impl Sale {
    /// A solution through its pool, as `body` lists it, that claims `output`.
    pub(crate) fn solution(&self, body: &Value, output: U256) -> Value {
        let mut pools = body["liquidity"].as_array().unwrap().iter();
        let pool = pools.find(|it| it["address"] == json!(self.pool.address)).unwrap();
        let sell = self.order.request.sell_token;
        let (buy, input) = (self.pool.other(sell), self.swap.0);
        let executed = if self.order.request.kind == Kind::Sell { input } else { output };
        json!({
            "id": 0, "prices": { sell.to_string(): output, buy.to_string(): input },
            "trades": [{ "kind": "fulfillment", "order": self.order.uid, "executedAmount": executed, "fee": self.fee }],
            "interactions": [{
                "kind": "liquidity", "internalize": false, "id": pool["id"], "inputToken": sell,
                "outputToken": buy, "inputAmount": input, "outputAmount": output,
            }],
        })
    }

    /// A custom step that sells `input` on its pool, and declares nothing.
    pub(crate) fn custom_step(&self, input: U256) -> Value {
        let token = self.order.request.sell_token;
        let call = self.pool.swap_call(SETTLEMENT, token, Kind::Sell, input);
        json!({
            "kind": "custom", "internalize": false, "target": call.target, "value": "0",
            "callData": call.callData, "inputs": [], "outputs": [],
            "allowances": [{ "token": token, "spender": call.target, "amount": input }],
        })
    }

    /// An engine that claims `output`, with its solution changed by `edit`.
    pub(crate) fn engine(
        &'static self,
        output: U256,
        edit: impl Fn(&mut Value) + Send + Sync + 'static,
    ) -> Server {
        Server::start(move |request| {
            let solution = (request.auction() != 0).then(|| self.solution(&request.json(), output));
            let mut solutions = Vec::from_iter(solution);
            solutions.iter_mut().for_each(&edit);
            Reply::json(&json!({ "solutions": solutions }))
        })
    }

    /// Backtests its auction, and gives the engine's result by the protocol's rules.
    pub(crate) fn backtest(&self, lab: &Lab, engine: &Server, flags: &str) -> (Value, Ran) {
        let flags = format!("--auction-id {} --solver-url {} {flags}", self.auction.id, engine.url);
        let ran = finish(lab.command(&flags).spawn().unwrap()).expect(0);
        (lab.saved().each("/solvers/solver1/official").pop().unwrap_or_default(), ran)
    }
}

/// The bucket's answer to `request` with its body changed, if it asks for one.
pub(crate) fn with_body(request: &Request, edit: impl Fn(&mut Value)) -> Option<Reply> {
    let asked = request.path.starts_with("/bucket").then_some(request)?;
    let Reply::Whole(200, gzipped) = forward(&origin(&VENUES.devnet), asked) else { return None };
    let mut json = String::new();
    flate2::read::GzDecoder::new(&gzipped[..]).read_to_string(&mut json).unwrap();
    let mut body = serde_json::from_str(&json).unwrap();
    edit(&mut body);
    Some(Reply::json(&body))
}

pub(crate) fn number(value: &Value) -> U256 {
    value.as_str().unwrap_or_else(|| panic!("{value} is no amount")).parse().unwrap()
}
