use alloy_primitives::{Address, Bytes};
use alloy_sol_types::SolValue;
use serde_json::{Value, json};

use super::scene::*;
use crate::backtest::auction::{AuctionBody, Left};
use crate::backtest::settled::Skip;

const WRAPPER: Address = Address::repeat_byte(0x77);

fn calldata(mined: &Value) -> Bytes {
    mined["calldata"].as_str().unwrap().parse().unwrap()
}

fn wrapped(mut mined: Value, encode: impl Fn(Bytes) -> Vec<u8>) -> Value {
    mined["calldata"] = json!(Bytes::from([vec![0xc0; 4], encode(calldata(&mined))].concat()));
    (mined["from"], mined["to"]) = (json!(Address::repeat_byte(0x78)), json!(WRAPPER));
    mined
}

fn inverted(call: Bytes) -> Vec<u8> {
    call.iter().map(|byte| !byte).collect()
}

#[test]
fn two_winning_transactions_make_one_row() {
    let row = Scene::won_with(&[(P, 30), (Q, 12)]).json(&offer(&[]));
    assert_eq!((&row["winner_surplus_wei"], &row["settlement_block"]), (&json!(42), &json!(100)));
    assert_eq!((row["winner_txs"].as_array().unwrap().len(), row.get("block")), (2, None));
}

#[test]
fn a_look_alike_log_and_a_wrong_fill_or_kill_amount_are_ignored() {
    let mut scene = Scene::won_with(&[]);
    let mut mined = settlement(7, (P, 30), 4);
    let mut fake = mined["logs"][0].clone();
    fake["address"] = json!(RIVAL);
    mined["logs"].as_array_mut().unwrap().insert(0, fake);
    scene.mined.push(mined);
    let tx = &scene.json(&offer(&[]))["winner_txs"][0];
    assert_eq!([&tx["surplus_wei"], &tx["fee_wei"], &tx["trades"]], [30, 4, 1]);
}

#[test]
fn a_wrapped_call_is_scored_exactly_and_credited_to_its_solver() {
    let mut scene = Scene::recorded(&[(P, 30)]);
    scene.mined = vec![wrapped(settlement(7, (P, 30), 10), |call| call.abi_encode())];
    assert_eq!(scene.settled(0).unwrap()[0].auction, Some(7));
    let row = scene.json(&offer(&[&[(P, 30)]]));
    let tx = &row["winner_txs"][0];
    assert_eq!(
        [&tx["entry"], &tx["submitter"], &tx["surplus_wei"]],
        [&json!("wrapper"), &json!(WINNER), &json!(30)]
    );
    assert_eq!(row["baseline_quality"], "exact_uniform");
}

#[test]
fn a_hidden_call_gives_a_lower_bound_unless_a_trace_shows_it() {
    let mut scene = Scene::won_with(&[(Q, 5)]);
    scene.mined.push(wrapped(settlement(7, (P, 30), 10), inverted));
    assert_eq!(scene.settled(1).unwrap()[0].auction, None);
    let row = scene.json(&offer(&[]));
    assert_eq!(
        [&row["baseline_quality"], &row["winner_surplus_wei"]],
        [&json!("mixed"), &json!(25)]
    );
    scene.mined[1]["inner_calls"] = json!([calldata(&settlement(7, (P, 30), 10))]);
    assert_eq!(scene.json(&offer(&[]))["winner_surplus_wei"], 35);
}

#[test]
fn a_stored_copy_may_lack_the_settlement_log_only_in_the_older_form() {
    let mut scene = Scene::won_with(&[(P, 30)]);
    scene.mined[0]["logs"].as_array_mut().unwrap().pop();
    assert_eq!(scene.settled(0).unwrap()[0].auction, Some(7));
    scene.mined[0]["hash"] = json!(hash(0));
    assert_eq!(scene.settled(0).err(), Some(Skip::TradeEventMismatch));
}

#[test]
fn each_unusable_transaction_has_its_reason() {
    let call = calldata(&settlement(7, (P, 30), 0));
    let edits = [
        ("status", json!("0x0"), Skip::Reverted),
        ("calldata", json!(call.slice(..40)), Skip::DecodeFailed),
        ("calldata", json!(call.slice(..call.len() - 1)), Skip::NoAuctionIdSuffix),
        ("logs", json!([]), Skip::TradeEventMismatch),
    ];
    for (key, value, skip) in edits {
        let mut scene = Scene::won_with(&[(P, 30)]);
        scene.mined[0][key] = value;
        assert_eq!(scene.settled(0).err(), Some(skip));
    }
    let mut scene = Scene::won_with(&[(P, 30)]);
    scene.mined[0]["calldata"] = json!(Bytes::from([&call[..], &9_u64.to_be_bytes()].concat()));
    let mut padded = scene.settled(0).unwrap().remove(0);
    assert_eq!(padded.auction, None, "a longer suffix is put to the API");
    padded.attribute(None);
    assert_eq!(padded.auction, Some(9), "failing that, the last 8 bytes count");
}

#[test]
fn only_the_transaction_that_trades_no_order_of_the_auction_is_dropped() {
    let row = Scene::won_with(&[(P, 30), (31, 500)]).json(&offer(&[]));
    assert_eq!([&row["winner_surplus_wei"], &row["foreign_txs"]], [30, 1]);
    assert!(matches!(Scene::won_with(&[(31, 500)]).open(), Err(Left::Foreign(1))));
}

#[test]
fn the_record_vouches_for_an_order_that_the_body_lacks() {
    let mut scene = Scene::recorded(&[(31, 500)]);
    scene.listed.push(uid(31));
    assert_eq!(scene.json(&offer(&[]))["winner_surplus_wei"], 500);
}

#[test]
fn a_reference_price_may_be_hex_or_missing() {
    let mut scene = Scene::won_with(&[(P, 30), (Q, 5)]);
    scene.body["tokens"][format!("{:#x}", token(1))]["referencePrice"] =
        json!("0x1bc16d674ec80000");
    scene.body["tokens"][format!("{:#x}", token(3))]["referencePrice"] = Value::Null;
    let row = scene.json(&offer(&[]));
    assert_eq!([&row["winner_surplus_wei"], &row["trade_exclusions"]["no_refprice"]], [60, 1]);
}

#[test]
fn each_unusable_body_has_its_reason() {
    let bodies = [
        ("{}", Skip::BodyMissing),
        ("<html>", Skip::BadBody),
        (r#"{"id":"7","orders":[{"kind":"sell"}]}"#, Skip::BadBody),
        (r#"{"id":"8","orders":[]}"#, Skip::BodyIdMismatch),
    ];
    for (body, skip) in bodies {
        assert_eq!(AuctionBody::read(body.into(), 7).err(), Some(skip), "{body}");
    }
}

#[test]
fn an_unreadable_order_is_not_blamed_on_the_solver_that_trades_it() {
    let mut scene = Scene::won_with(&[(P, 30)]);
    scene.body["orders"][1]["sellAmount"] = json!("lots");
    let auction = scene.open().ok().unwrap();
    let trial = auction.read(&in_time(&offer(&[&[(Q, 5)]])));
    assert_eq!(
        auction.finish(vec![trial], &Default::default(), Default::default()).err(),
        Some(Skip::BadBody)
    );
}

#[test]
fn filters_look_at_the_winning_trades() {
    let is_selected = |pair: &str| {
        let mut scene = Scene::won_with(&[(P, 30)]);
        scene.body["tokens"][format!("{:#x}", token(0))]["symbol"] = json!("WETH");
        scene.settings.selection.pairs = vec![pair.parse().unwrap()];
        scene.open().is_ok()
    };
    assert!(is_selected("weth->*") && is_selected(&format!("{}/WETH", token(1))));
    assert!(!is_selected("*->WETH") && !is_selected("WETH/USDC"));
}
