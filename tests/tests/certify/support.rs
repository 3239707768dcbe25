use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use alloy_primitives::{Address, B256, Bytes, U256};
use cowitness_core::certify::{Bundle, Error, Subject, certify, verify};
use cowitness_core::fetch::Sources;
use cowitness_devnet::addresses::{SETTLEMENT, USDC, WETH};
use cowitness_devnet::{Auction, Bid, Devnet, OrderRequest, Transaction, units};
use cowitness_tests::host;
pub(crate) use cowitness_tests::host::{API, Exchange, NODE, Run, SECOND_NODE, TRACELESS_NODE};
pub(crate) use serde_json::{Value, json};

pub(crate) static DEVNET: LazyLock<Devnet> = LazyLock::new(|| Devnet::start().unwrap());

pub(crate) const BOTH: &[&str] = &[NODE, SECOND_NODE];
pub(crate) const TX: &str = "eth_getTransactionByHash";
pub(crate) const RECEIPT: &str = "eth_getTransactionReceipt";
pub(crate) const RECORD: &str = "solver_competition";
pub(crate) const ORDER: &str = "v1/orders";
pub(crate) const TRADE_TOPIC: &str =
    "0xa07a543ab8a018198e99ca0184c93fe9050a79400a0a723441f84de1d972cc17";
pub(crate) const SETTLEMENT_TOPIC: &str =
    "0x40338ce1a7c49204f0099533b1e9a7ee0a3d261f84974ab7af36105b8c4e9db4";
pub(crate) const TRANSFER_TOPIC: &str =
    "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef";
pub(crate) const STRANGER: &str = "0x1111111111111111111111111111111111111111";

/// A certificate's JSON.
pub(crate) struct Certified(pub(crate) Value);

impl Certified {
    pub(crate) fn new(bundle: &Bundle) -> Self {
        // Whatever a test did to the responses, the bundle must give the same certificate again.
        verify(&serde_json::to_string(bundle).unwrap()).unwrap();
        Self(serde_json::to_value(bundle.certificate()).unwrap())
    }

    /// The check with this number, or null.
    pub(crate) fn check(&self, number: &str) -> &Value {
        let has_number =
            |check: &&Value| check["check"].as_str().unwrap().split('.').next() == Some(number);
        self.0["checks"].as_array().unwrap().iter().find(has_number).unwrap_or(&Value::Null)
    }

    pub(crate) fn detail(&self, number: &str) -> &str {
        self.check(number)["detail"].as_str().unwrap()
    }

    pub(crate) fn entry(&self) -> &Value {
        &self.check("C10")["orders"][0]
    }

    /// Takes `"overall=PASS C1=INFO C8=-"`, where a dash means that the check is left out.
    #[track_caller]
    pub(crate) fn expect(&self, verdicts: &str) -> &Self {
        for (name, expected) in verdicts.split(' ').map(|pair| pair.split_once('=').unwrap()) {
            let found =
                if name == "overall" { &self.0["overall"] } else { &self.check(name)["verdict"] };
            let brief = |check: &Value| {
                format!("{} {} {}\n", check["check"], check["verdict"], check["detail"])
            };
            let all: String = self.0["checks"].as_array().unwrap().iter().map(brief).collect();
            assert_eq!(found.as_str().unwrap_or("-"), expected, "{name} in\n{all}");
        }
        self
    }
}

pub(crate) fn tx(scenario: &str) -> B256 {
    DEVNET.scenario(scenario).tx
}

pub(crate) fn on_base(id: impl ToString) -> Subject {
    id.to_string().parse::<Subject>().unwrap().on("base".parse().ok()).unwrap()
}

pub(crate) fn sources(nodes: &[&str]) -> Sources {
    host::sources(nodes).unwrap()
}

pub(crate) fn attempt(
    subject: Subject,
    sources: &Sources,
    tamper: impl FnMut(&mut Exchange),
) -> Run<Result<Bundle, Error>> {
    host::run(&DEVNET, certify(sources, subject), tamper).unwrap()
}

pub(crate) fn certified_by(
    hash: B256,
    nodes: &[&str],
    tamper: impl FnMut(&mut Exchange),
) -> Certified {
    Certified::new(&attempt(on_base(hash), &sources(nodes), tamper).output.unwrap())
}

/// A scenario, from two nodes.
pub(crate) fn certified(scenario: &str, tamper: impl FnMut(&mut Exchange)) -> Certified {
    certified_by(tx(scenario), BOTH, tamper)
}

pub(crate) fn untouched(_: &mut Exchange) {}

/// Changes every successful answer to the requests whose method or path holds `what`.
pub(crate) fn edit(
    what: &'static str,
    mut change: impl FnMut(&mut Value),
) -> impl FnMut(&mut Exchange) {
    move |exchange| {
        if exchange.is(what) && exchange.status == 200 {
            change(exchange.result());
        }
    }
}

pub(crate) fn refuse(what: &'static str, status: u16) -> impl FnMut(&mut Exchange) {
    move |exchange| {
        if exchange.is(what) {
            exchange.refuse(status);
        }
    }
}

pub(crate) fn only_at(
    url: &'static str,
    mut tamper: impl FnMut(&mut Exchange),
) -> impl FnMut(&mut Exchange) {
    move |exchange| {
        if exchange.url == url {
            tamper(exchange);
        }
    }
}

pub(crate) fn both(
    mut first: impl FnMut(&mut Exchange),
    mut second: impl FnMut(&mut Exchange),
) -> impl FnMut(&mut Exchange) {
    move |exchange| {
        first(exchange);
        second(exchange);
    }
}

/// Makes `isSolver` answer so at the transaction's block and at the head; `None` is an error.
pub(crate) fn allow_list(pinned: Option<bool>, latest: Option<bool>) -> impl FnMut(&mut Exchange) {
    move |exchange| {
        if exchange.is("eth_call")
            && exchange.params[0]["data"].as_str().unwrap().starts_with("0x02cc250d")
        {
            match if exchange.params[1] == "latest" { latest } else { pinned } {
                Some(answer) => *exchange.result() = json!(B256::with_last_byte(answer.into())),
                None => exchange.rpc_error(-32000, "missing trie node"),
            }
        }
    }
}

pub(crate) fn winner(record: &mut Value) -> &mut Value {
    record["solutions"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .find(|bid| bid["isWinner"] == true)
        .unwrap()
}

pub(crate) fn logs(receipt: &mut Value) -> &mut Vec<Value> {
    receipt["logs"].as_array_mut().unwrap()
}

/// The last log with this topic. Of transfers, that is the payout.
pub(crate) fn log<'a>(receipt: &'a mut Value, topic: &str) -> &'a mut Value {
    logs(receipt).iter_mut().rfind(|log| log["topics"][0] == topic).unwrap()
}

pub(crate) fn amount(value: &Value) -> U256 {
    value.as_str().unwrap().parse().unwrap()
}

fn shifted(atoms: U256, by: i64) -> U256 {
    let size = U256::from(by.unsigned_abs());
    if by < 0 { atoms - size } else { atoms + size }
}

pub(crate) fn shift(value: &mut Value, by: i64) {
    *value = json!(shifted(amount(value), by).to_string());
}

/// Adds to one 32-byte word of a log's data.
pub(crate) fn shift_word(log: &mut Value, index: usize, by: i64) {
    let mut data = log["data"].as_str().unwrap().parse::<Bytes>().unwrap().to_vec();
    let word = &mut data[index * 32..][..32];
    let changed = shifted(U256::from_be_slice(word), by);
    word.copy_from_slice(&changed.to_be_bytes::<32>());
    log["data"] = json!(Bytes::from(data));
}

pub(crate) fn topic(address: &str) -> Value {
    json!(address.parse::<Address>().unwrap().into_word())
}

/// Tests take turns to send transactions.
pub(crate) fn take_turn() -> MutexGuard<'static, ()> {
    static SENDING: Mutex<()> = Mutex::new(());
    SENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Deploys a wrapper, and lets it settle.
pub(crate) fn wrapper() -> Address {
    let deployer = DEVNET.node.account("deployer of wrappers").unwrap();
    let address = DEVNET.deploy_stand_in(&deployer, "Wrapper").unwrap();
    DEVNET.allow_solver(address).unwrap();
    address
}

/// Wins an auction for one order, and then really sends whatever `transaction` makes of the bid.
pub(crate) fn settle(
    request: impl FnOnce(OrderRequest) -> OrderRequest,
    transaction: impl FnOnce(&mut Bid, u64) -> Transaction,
) -> B256 {
    settle_and_link(Devnet::link_settlement, request, transaction)
}

fn settle_and_link(
    link: fn(&Devnet, &Auction, &Bid, B256) -> anyhow::Result<()>,
    request: impl FnOnce(OrderRequest) -> OrderRequest,
    transaction: impl FnOnce(&mut Bid, u64) -> Transaction,
) -> B256 {
    let _turn = take_turn();
    let (trader, solver) = (DEVNET.trader("carol").unwrap(), DEVNET.solver("otter").unwrap());
    let order = DEVNET
        .place_order(request(OrderRequest::sell(&trader, units(0.1, 18), WETH, USDC)))
        .unwrap();
    let bid = DEVNET.bid(solver.address, &[(&order, order.amount())], 0).unwrap();
    let auction = DEVNET.publish_auction(vec![order], vec![bid.clone()]).unwrap();
    let mut executed = bid.clone();
    let receipt = DEVNET.node.execute(&solver, &transaction(&mut executed, auction.id)).unwrap();
    DEVNET.index_trades(&receipt, &executed.fills).unwrap();
    link(&DEVNET, &auction, &bid, receipt.transaction_hash).unwrap();
    receipt.transaction_hash
}

/// The same for a direct call whose bytes `change` has edited. The API links it whatever its id.
pub(crate) fn settle_edited(change: impl FnOnce(&mut Vec<u8>)) -> B256 {
    settle_and_link(Devnet::link_unchecked, std::convert::identity, |bid, auction| {
        let mut call = DEVNET.settle_call(bid, auction).to_vec();
        change(&mut call);
        Transaction::new(SETTLEMENT, call)
    })
}
