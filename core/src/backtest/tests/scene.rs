//! A made-up auction. Every token is worth a wei an atom, and every order sells 10,000 for at least
//! 9,000, so a surplus in atoms is also a score in wei.

use std::sync::Arc;

use alloy_primitives::{Address, B256, Bytes, U256};
use alloy_sol_types::{SolCall, SolEvent};
use serde_json::{Value, json};

use crate::backtest::Settings;
use crate::backtest::auction::{Answer, Auction, AuctionBody, Gathered, Left};
use crate::backtest::facts::{Competition, Fetched, Listings};
use crate::backtest::row::{Row, Stamp};
use crate::backtest::settled::{Settled, Skip};
use crate::protocol::events::abi::{Settlement, Trade};
use crate::protocol::order::{Amounts, Balance, Kind, Order, OrderUid};
use crate::protocol::settle::abi;
use crate::scan::Blocks;
use crate::{Env, Network};

pub(super) const SOLD: u64 = 10_000;
pub(super) const LIMIT: u64 = 9_000;
pub(super) const OWNER: Address = Address::repeat_byte(0x01);
pub(super) const WINNER: Address = Address::repeat_byte(0xa1);
pub(super) const RIVAL: Address = Address::repeat_byte(0xa2);

/// Orders 0 to 29 each have a pair of their own. These four are the ones most used.
pub(super) const P: u8 = 0;
pub(super) const Q: u8 = 1;
pub(super) const R: u8 = 2;
pub(super) const S: u8 = 3;

pub(super) fn token(number: u8) -> Address {
    Address::left_padding_from(&[0x70, number])
}

pub(super) fn order(number: u8) -> Order {
    Order {
        sell_token: token(2 * number),
        buy_token: token(2 * number + 1),
        receiver: Address::ZERO,
        limits: Amounts { sell: U256::from(SOLD), buy: U256::from(LIMIT) },
        valid_to: 1,
        app_data: B256::ZERO,
        fee_amount: U256::ZERO,
        kind: Kind::Sell,
        partially_fillable: false,
        sell_balance: Balance::Erc20,
        buy_balance: Balance::Erc20,
    }
}

pub(super) fn uid(number: u8) -> OrderUid {
    OrderUid::new(order(number).digest(Env::Prod.contract().domain(Network::Base)), OWNER, 1)
}

pub(super) type Edit<'a> = &'a dyn Fn(&mut Value);

/// An order and the surplus that it gets.
pub(super) type Gain = (u8, u64);

/// A solution with a declared route.
pub(super) fn solution(gains: &[Gain]) -> Value {
    let (mut prices, mut trades, mut steps) = (json!({}), Vec::new(), Vec::new());
    for &(number, surplus) in gains {
        let (order, bought) = (order(number), (LIMIT + surplus).to_string());
        prices[format!("{:#x}", order.sell_token)] = json!(bought);
        prices[format!("{:#x}", order.buy_token)] = json!(SOLD.to_string());
        trades.push(json!({"kind": "fulfillment", "order": uid(number), "executedAmount": "10000", "fee": "0"}));
        steps.push(json!({
            "kind": "custom", "internalize": false, "target": RIVAL, "value": "0", "callData": "0x", "allowances": [],
            "inputs": [{ "token": order.sell_token, "amount": "10000" }],
            "outputs": [{ "token": order.buy_token, "amount": bought }],
        }));
    }
    json!({ "id": 0, "prices": prices, "trades": trades, "interactions": steps })
}

/// Numbers the solutions.
pub(super) fn response(solutions: impl IntoIterator<Item = Value>) -> Value {
    let number = |(id, mut solution): (usize, Value)| {
        solution.get_mut("id").into_iter().for_each(|own| *own = id.into());
        solution
    };
    json!({ "solutions": solutions.into_iter().enumerate().map(number).collect::<Value>() })
}

pub(super) fn offer(solutions: &[&[Gain]]) -> Value {
    response(solutions.iter().map(|gains| solution(gains)))
}

pub(super) fn in_time(response: &Value) -> Answer {
    Answer { latency_ms: 5, body: Ok(response.to_string().into()) }
}

/// A direct settlement in which the trader gets `fee` less than the uniform prices give.
pub(super) fn settlement(id: u64, (number, surplus): Gain, fee: u64) -> Value {
    let (order, contract) = (order(number), Env::Prod.contract().address());
    let [sold, gross, net] = [SOLD, LIMIT + surplus, LIMIT + surplus - fee].map(U256::from);
    let trade = abi::Trade {
        sellTokenIndex: U256::from(2),
        buyTokenIndex: U256::from(3),
        receiver: order.receiver,
        sellAmount: sold,
        buyAmount: order.limits.buy,
        validTo: order.valid_to,
        appData: order.app_data,
        feeAmount: U256::ZERO,
        flags: U256::from(3 << 5),
        // The contract ignores this for a fill-or-kill order.
        executedAmount: U256::from(7),
        signature: OWNER.to_vec().into(),
    };
    let call = abi::settleCall {
        tokens: [order.sell_token, order.buy_token].repeat(2),
        clearingPrices: vec![gross, sold, net, sold],
        trades: vec![trade],
        interactions: Default::default(),
    };
    let event = Trade {
        owner: OWNER,
        sellToken: order.sell_token,
        buyToken: order.buy_token,
        sellAmount: sold,
        buyAmount: net,
        feeAmount: U256::ZERO,
        orderUid: uid(number).0.to_vec().into(),
    };
    let log = |data: alloy_primitives::LogData| json!({ "address": contract, "topics": data.topics(), "data": data.data });
    json!({
        "calldata": Bytes::from([call.abi_encode(), id.to_be_bytes().into()].concat()),
        "from": WINNER, "to": contract, "block": 100, "status": "0x1",
        "logs": [log(event.encode_log_data()), log(Settlement { solver: WINNER }.encode_log_data())],
    })
}

pub(super) fn hash(position: usize) -> B256 {
    B256::with_last_byte(position as u8 + 1)
}

pub(super) fn stamp() -> Stamp {
    Stamp { settings: String::new(), window: Blocks(1, 200), shard: None, cycle: None }
}

#[derive(Clone)]
pub(super) struct Scene {
    pub(super) id: u64,
    pub(super) settings: Settings,
    pub(super) body: Value,
    pub(super) mined: Vec<Value>,
    pub(super) bids: Vec<Value>,
    pub(super) listed: Vec<OrderUid>,
}

impl Scene {
    /// Auction 7, whose winners gave these gains in one transaction each.
    pub(super) fn won_with(gains: &[Gain]) -> Self {
        let orders = (0..30).map(|number| {
            json!({
                "uid": uid(number), "sellToken": order(number).sell_token, "buyToken": order(number).buy_token,
                "sellAmount": "10000", "buyAmount": "9000", "kind": "sell", "class": "limit", "validTo": 1,
            })
        });
        let details = json!({ "referencePrice": "1000000000000000000", "availableBalance": "0" });
        let tokens: Value =
            (0..64).map(|number| (format!("{:#x}", token(number)), details.clone())).collect();
        let mut settings = Settings::new(Network::Base, Env::Prod);
        settings.solvers = vec!["ours".to_owned()];
        Self {
            id: 7,
            settings,
            body: json!({ "id": "7", "tokens": tokens, "orders": orders.collect::<Value>() }),
            mined: gains.iter().map(|gain| settlement(7, *gain, 0)).collect(),
            bids: Vec::new(),
            listed: (0..30).map(uid).collect(),
        }
    }

    /// The same with a record, in which they are the winning bids.
    pub(super) fn recorded(gains: &[Gain]) -> Self {
        let mut scene = Self::won_with(gains);
        (scene.settings.records, scene.settings.compete) = (true, true);
        for (position, gain) in gains.iter().enumerate() {
            let bid = scene.bid(WINNER, &[*gain]);
            (bid["isWinner"], bid["txHash"]) = (true.into(), json!(hash(position)));
        }
        scene
    }

    pub(super) fn bid(&mut self, solver: Address, gains: &[Gain]) -> &mut Value {
        let orders = gains.iter().map(|&(number, surplus)| {
            json!({
                "id": uid(number), "sellToken": order(number).sell_token, "buyToken": order(number).buy_token,
                "sellAmount": "10000", "buyAmount": (LIMIT + surplus).to_string(),
            })
        });
        self.bids.push(json!({
            "solverAddress": solver, "ranking": self.bids.len() + 1, "orders": orders.collect::<Value>(),
            "score": gains.iter().map(|(_, surplus)| surplus).sum::<u64>().to_string(),
        }));
        self.bids.last_mut().unwrap()
    }

    pub(super) fn proposing(mut self, solutions: usize) -> Self {
        self.settings.limits.max_solutions_to_propose = solutions;
        self
    }

    pub(super) fn settled(&self, position: usize) -> Result<Vec<Settled>, Skip> {
        Settled::read(
            &self.settings,
            hash(position),
            &serde_json::from_str(&self.mined[position].to_string()).unwrap(),
        )
    }

    pub(super) fn open(&self) -> Result<Auction, Left> {
        let record = json!({
            "auctionId": self.id, "auctionStartBlock": 90, "auctionDeadlineBlock": 101,
            "auction": { "orders": self.listed }, "solutions": self.bids,
        });
        let record = Competition::read(record.to_string().into(), self.id).map(Fetched::Found);
        let gathered = Gathered {
            id: self.id,
            settlements: (0..self.mined.len())
                .flat_map(|position| self.settled(position).unwrap())
                .collect(),
            body: AuctionBody::read(self.body.to_string().into(), self.id).unwrap().0,
            body_sha256: String::new(),
            record: record.filter(|_| self.settings.records),
            is_open: false,
            txs_missed_by_scan: 0,
        };
        Auction::open(&Arc::new(self.settings.clone()), &stamp(), gathered)
    }

    pub(super) fn row(&self, answers: &[Answer]) -> Row {
        let (auction, listings) = (self.open().ok().unwrap(), Listings::new());
        let mut trials: Vec<_> = answers.iter().map(|answer| auction.read(answer)).collect();
        trials.iter_mut().for_each(|trial| auction.price(trial, &listings));
        auction.finish(trials, &listings, Default::default()).unwrap()
    }

    pub(super) fn json(&self, response: &Value) -> Value {
        serde_json::from_str(&serde_json::to_string(&self.row(&[in_time(response)])).unwrap())
            .unwrap()
    }

    pub(super) fn entry(&self, response: &Value) -> Value {
        self.json(response)["solvers"]["ours"].take()
    }

    pub(super) fn official(&self, response: &Value) -> Value {
        self.entry(response)["official"].take()
    }
}
