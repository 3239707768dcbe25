//! The chain agrees with each scenario's ground truth.

use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_sol_types::{SolCall, SolEvent};
use cowitness_devnet::{Devnet, abi};
use serde_json::{Value, json};

use crate::{DEVNET, get};

fn transaction(name: &str) -> Value {
    DEVNET.node.rpc("eth_getTransactionByHash", json!([DEVNET.scenario(name).tx])).unwrap()
}

fn trace(name: &str) -> Value {
    let params = json!([DEVNET.scenario(name).tx, { "tracer": "callTracer" }]);
    DEVNET.node.rpc("debug_traceTransaction", params).unwrap()
}

#[test]
fn receipts_and_trade_logs_match_the_ground_truth() {
    assert_eq!(DEVNET.scenarios().len(), 47);
    for scenario in DEVNET.scenarios() {
        let name = scenario.name;
        let receipt = DEVNET.node.receipt(scenario.tx).unwrap();
        assert_eq!(receipt.succeeded(), !name.ends_with("reverted"), "{name}");
        let logged: Vec<_> = (receipt.logs.iter())
            .filter_map(|log| abi::Trade::decode_raw_log(log.topics.clone(), &log.data).ok())
            .map(|t| {
                (t.orderUid.to_vec(), t.owner, t.sellToken, t.buyToken, t.sellAmount, t.buyAmount)
            })
            .collect();
        let truth: Vec<_> = (scenario.trades.iter())
            .map(|t| (t.uid.to_vec(), t.owner, t.sell_token, t.buy_token, t.sold, t.received))
            .collect();
        assert_eq!(logged, truth, "{name}");
    }
}

#[test]
fn receivers_get_what_was_paid_out_unless_the_token_taxes_it() {
    let transfer = keccak256("Transfer(address,address,uint256)");
    let credited = |name, token, receiver: Address| -> U256 {
        let logs = DEVNET.node.receipt(DEVNET.scenario(name).tx).unwrap().logs;
        let transfers = logs.iter().filter(|log| log.address == token && log.topics[0] == transfer);
        let credits = transfers.filter(|log| log.topics[2] == receiver.into_word());
        credits.map(|log| U256::from_be_slice(&log.data)).sum()
    };
    for (name, tax_percent) in
        [("direct", 0), ("buy-order", 0), ("zero-receiver", 0), ("swap", 0), ("fee-on-transfer", 2)]
    {
        let trade = &DEVNET.scenario(name).trades[0];
        let tax = trade.received * U256::from(tax_percent) / U256::from(100);
        assert_eq!(credited(name, trade.buy_token, trade.receiver), trade.received - tax, "{name}");
    }
}

#[test]
fn every_transaction_type_is_played() {
    let names = ["legacy-tx", "access-list-tx", "direct", "set-code-tx"];
    assert_eq!(names.map(|name| transaction(name)["type"].take()), ["0x0", "0x1", "0x2", "0x4"]);
}

#[test]
fn only_the_opaque_contract_hides_its_call() {
    let embeds_call = |name| {
        let input: Bytes = serde_json::from_value(transaction(name)["input"].take()).unwrap();
        input.windows(4).any(|window| window == abi::settleCall::SELECTOR)
    };
    for name in ["wrapper", "two-wrappers", "flash-loan", "solver-contract", "eip7702"] {
        assert!(embeds_call(name), "{name}");
    }
    assert!(!embeds_call("opaque-contract"));
}

#[test]
fn reverts_give_their_reasons() {
    assert_eq!(trace("reverted")["revertReason"], "GPv2: limit price not respected");
    assert_eq!(trace("wrapped-reverted")["revertReason"], "GPv2: limit price not respected");
    assert_eq!(trace("stranger-reverted")["revertReason"], "GPv2: not a solver");
    assert!(trace("hook-reverts").to_string().contains("HookTarget: failed on purpose"));
}

#[test]
fn hooks_run_unless_left_out() {
    let notes = |name| {
        let logs = DEVNET.node.receipt(DEVNET.scenario(name).tx).unwrap().logs;
        logs.iter().filter(|log| log.topics[0] == keccak256("Noted(string)")).count()
    };
    assert_eq!(["hooks", "missing-hook"].map(notes), [2, 0]);
}

#[test]
fn two_starts_give_the_same_chain_and_the_same_answers() {
    let head_hash = |devnet: &Devnet| -> B256 {
        let mut head = devnet.node.rpc("eth_getBlockByNumber", json!(["latest", false])).unwrap();
        serde_json::from_value(head["hash"].take()).unwrap()
    };
    let answers = |devnet: &Devnet| {
        let (api, bucket) = (format!("{}/base/api", devnet.api_url), &devnet.bucket_url);
        let mut urls = Vec::new();
        for scenario in devnet.scenarios() {
            if let Some(id) = scenario.auction_id {
                urls.push(format!("{api}/v2/solver_competition/{id}"));
                urls.push(format!("{bucket}/prod/base/auction/{id}.json"));
            }
            for uid in &scenario.order_uids {
                urls.push(format!("{api}/v1/orders/{uid}"));
                urls.push(format!("{api}/v2/trades?orderUid={uid}"));
            }
        }
        urls.iter().map(|url| get(url)).collect::<Vec<_>>()
    };
    let second = Devnet::start().unwrap();
    assert_eq!(second.scenarios(), DEVNET.scenarios());
    assert_eq!(head_hash(&second), head_hash(&DEVNET));
    assert!(answers(&second) == answers(&DEVNET));
}
