//! The API and the bucket say what the scenarios need them to.

use alloy_primitives::{U256, keccak256};
use cowitness_devnet::Scenario;
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::{DEVNET, get, post};

fn ask(origin: &str, route: &str) -> Option<Value> {
    let (status, body) = get(&format!("{origin}/base/api/{route}"));
    assert!(matches!(status, 200 | 404), "{route} gave {status}");
    (status == 200).then(|| serde_json::from_slice(&body).unwrap())
}

fn list(route: &str) -> Vec<Value> {
    serde_json::from_value(ask(&DEVNET.api_url, route).unwrap()).unwrap()
}

fn record(name: &str) -> Value {
    let id = DEVNET.scenario(name).auction_id.unwrap();
    ask(&DEVNET.api_url, &format!("v2/solver_competition/{id}")).unwrap()
}

fn amount(decimal: &Value) -> U256 {
    decimal.as_str().unwrap().parse().unwrap()
}

#[test]
fn a_hash_finds_its_record_only_where_it_was_indexed() {
    let by_hash = |origin, scenario: &Scenario| {
        let record = ask(origin, &format!("v2/solver_competition/by_tx_hash/{}", scenario.tx))?;
        record["auctionId"].as_u64()
    };
    for scenario in DEVNET.scenarios() {
        let expected = match scenario.name {
            "not-indexed" | "reverted" | "wrapped-reverted" => (None, None),
            // The API links only a winner's own settle() of exactly its bid's orders and auction.
            "swap" | "extra-order" | "empty-settlement" => (None, None),
            name if name.contains("wrong-") => (None, None),
            "staging" => (None, scenario.auction_id),
            _ => (scenario.auction_id, None),
        };
        let found =
            (by_hash(&DEVNET.api_url, scenario), by_hash(&DEVNET.staging_api_url, scenario));
        assert_eq!(found, expected, "{}", scenario.name);
    }
}

#[test]
fn a_score_is_the_surplus_and_the_published_fees_at_the_native_price() {
    let trade = &DEVNET.scenario("direct").trades[0];
    let published = list(&format!("v2/trades?orderUid={}", trade.uid)).remove(0);
    let fees = published["executedProtocolFees"].as_array().unwrap();
    let [improvement, volume, partner] = [0, 1, 2].map(|index| amount(&fees[index]["amount"]));
    assert!((improvement + volume).abs_diff(trade.protocol_fee) <= U256::from(3));
    assert!(partner.abs_diff(trade.partner_fee) <= U256::ONE);

    let record = record("direct");
    let price = amount(&record["auction"]["prices"][format!("{:#x}", trade.buy_token)]);
    let total = trade.surplus + improvement + volume + partner;
    let winner = record["solutions"].as_array().unwrap().last().unwrap();
    assert_eq!(amount(&winner["score"]), total * price / U256::from(10u64.pow(18)));
}

#[test]
fn the_rich_auction_has_winners_on_time_late_and_never() {
    let record = record("rich-auction");
    let solutions = record["solutions"].as_array().unwrap();
    let on_time = |solution: &Value| {
        let receipt = DEVNET.node.receipt(solution["txHash"].as_str()?.parse().unwrap()).unwrap();
        Some(receipt.block() <= record["auctionDeadlineBlock"].as_u64().unwrap())
    };
    let winners = solutions.iter().rev().filter(|solution| solution["isWinner"] == true);
    assert_eq!(winners.map(on_time).collect::<Vec<_>>(), [Some(true), Some(false), None]);
    let best = solutions.iter().max_by_key(|solution| amount(&solution["score"])).unwrap();
    assert_eq!((&best["filteredOut"], &best["ranking"]), (&json!(true), &json!(8)));
}

#[test]
fn orders_come_with_their_app_data_and_jit_orders_are_unknown() {
    let uids = &DEVNET.scenario("jit").order_uids;
    let found = post(&format!("{}/base/api/v1/orders/by_uids", DEVNET.api_url), &json!(uids));
    assert_eq!((uids.len(), found.as_array().unwrap().len()), (2, 1));
    let order = &found[0]["order"];
    let hash = keccak256(order["fullAppData"].as_str().unwrap());
    assert_eq!(order["appData"], json!(hash));
    let document = ask(&DEVNET.api_url, &format!("v1/app_data/{hash}")).unwrap();
    assert_eq!(document["fullAppData"], order["fullAppData"]);
}

#[test]
fn trades_are_paged_newest_first() {
    let [first, second] = ["partial-fill-1", "partial-fill-2"].map(|name| DEVNET.scenario(name));
    let hashes = |page: &str| -> Value {
        let trades = list(&format!("v2/trades?orderUid={}{page}", first.order_uids[0]));
        trades.iter().map(|trade| trade["txHash"].clone()).collect()
    };
    assert_eq!(hashes(""), json!([second.tx, first.tx]));
    assert_eq!(hashes("&limit=1"), json!([second.tx]));
    assert_eq!(hashes("&offset=1"), json!([first.tx]));

    let owner = DEVNET.scenario("direct").trades[0].owner;
    assert_eq!(list(&format!("v2/trades?owner={owner}")).len(), 10);
    assert!(list(&format!("v1/trades?owner={owner}")).len() > 10);
    assert_eq!(get(&format!("{}/base/api/v2/trades", DEVNET.api_url)).0, 400);
}

#[test]
fn the_bucket_caps_penalties_by_volume_and_in_dollars() {
    let id = DEVNET.scenario("direct").auction_id.unwrap();
    let (_, gzipped) = get(&format!("{}/prod/base/auction/{id}.json", DEVNET.bucket_url));
    let body: Value = serde_json::from_reader(GzDecoder::new(&gzipped[..])).unwrap();
    // 2 bps of 1.5 ether; then 20 dollars at 2,487.31 to the ether, in place of 2 bps of 120 ether.
    assert_eq!(body["orders"][0]["penaltyCapNative"], "300000000000000");
    assert_eq!(body["orders"][1]["penaltyCapNative"], "8040815177842729");
}
