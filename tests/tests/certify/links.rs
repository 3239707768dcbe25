//! How a transaction is tied to a record, and what is said when there is none.

use cowitness_devnet::addresses::{DAI, SETTLEMENT, USDC, WETH};
use cowitness_devnet::{Bid, OrderRequest, Transaction, units};

use crate::support::*;

fn record_of(scenario: &str) -> Value {
    let mut record = Value::Null;
    certified(scenario, edit(RECORD, |served| record = served.clone()));
    record
}

/// Has the API link `scenario`'s transaction to the winning bid of `record`.
fn linked_to(scenario: &str, mut record: Value) -> impl FnMut(&mut Exchange) {
    winner(&mut record)["txHash"] = json!(tx(scenario));
    only_at_api(move |exchange| {
        if exchange.is("by_tx_hash") {
            (exchange.status, exchange.json) = (200, record.clone());
        }
    })
}

fn only_at_api(mut tamper: impl FnMut(&mut Exchange)) -> impl FnMut(&mut Exchange) {
    move |exchange| {
        if exchange.url.starts_with(API) {
            tamper(exchange);
        }
    }
}

#[test]
fn an_order_dropped_from_an_unlinked_bid_is_seen_by_the_id_in_the_call() {
    let turn = take_turn();
    let trader = DEVNET.trader("dora").unwrap();
    let solver = DEVNET.solver("otter").unwrap();
    let orders = [USDC, DAI].map(|token| {
        DEVNET.place_order(OrderRequest::sell(&trader, units(0.1, 18), WETH, token)).unwrap()
    });
    let parts = orders.each_ref().map(|order| (order, order.amount()));
    let bid = DEVNET.bid(solver.address, &parts, 0).unwrap();
    let auction = DEVNET.publish_auction(orders.to_vec(), vec![bid.clone()]).unwrap();
    let half = Bid { fills: bid.fills[..1].to_vec(), ..bid.clone() };
    let call = Transaction::new(SETTLEMENT, DEVNET.settle_call(&half, auction.id));
    let hash = DEVNET.node.execute(&solver, &call).unwrap().transaction_hash;
    DEVNET.link_settlement(&auction, &bid, hash).unwrap();
    drop(turn);

    let certificate = certified_by(hash, BOTH, untouched);
    certificate.expect("overall=VIOLATION C1=PASS C2=PASS C3=VIOLATION");
    assert!(certificate.detail("C1").contains("does not link"));
    assert_eq!(certificate.check("C3")["missing_uids"], json!([orders[1].uid]));
}

#[test]
fn a_link_to_another_auction_gives_way_to_the_one_that_the_call_names() {
    for other in ["buy-order", "partial-fill-2"] {
        let mislink = || linked_to("partial-fill-1", record_of(other));
        let certificate = certified("partial-fill-1", mislink());
        let own = DEVNET.scenario("partial-fill-1").auction_id.unwrap();
        assert_eq!(certificate.expect("overall=PASS").check("C1")["auction_id"], own);

        let lose_own = |exchange: &mut Exchange| {
            if exchange.is(RECORD) && !exchange.is("by_tx_hash") {
                exchange.refuse(404);
            }
        };
        certified("partial-fill-1", both(mislink(), lose_own))
            .expect("overall=UNCERTAIN C1=UNCERTAIN");
    }
}

#[test]
fn a_link_that_only_the_api_asserts_accuses_nobody() {
    let chore = certified("no-trades", linked_to("no-trades", record_of("direct")));
    assert!(chore.expect("overall=UNCERTAIN C3=UNCERTAIN").detail("C3").contains("API's word"));
    let hidden = linked_to("opaque-contract", record_of("direct"));
    certified_by(tx("opaque-contract"), &[TRACELESS_NODE], hidden)
        .expect("overall=UNCERTAIN C2=UNCERTAIN C3=UNCERTAIN");
}

#[test]
fn a_record_that_the_chain_contradicts_accuses_nobody() {
    let later = edit(RECORD, |record| record["auctionStartBlock"] = json!(1_000_000));
    certified("short-of-bid", later).expect("overall=UNCERTAIN C3=UNCERTAIN");
}

#[test]
fn a_bid_or_an_order_listed_twice_is_not_a_double_promise() {
    let bid_twice = edit(RECORD, |record| {
        let copy = winner(record).clone();
        record["solutions"].as_array_mut().unwrap().push(copy);
    });
    certified("direct", bid_twice).expect("overall=UNCERTAIN C3=UNCERTAIN");
    let order_twice = edit(RECORD, |record| {
        winner(record)["orders"].as_array_mut().unwrap().extend_from_within(..);
    });
    certified("direct", order_twice).expect("overall=UNCERTAIN C3=UNCERTAIN");
}

#[test]
fn an_order_that_the_record_lost_from_a_bid_is_no_extra_order() {
    let lose = edit(RECORD, |record| drop(winner(record)["orders"].as_array_mut().unwrap().pop()));
    certified("ten-orders", lose).expect("overall=UNCERTAIN C3=UNCERTAIN");
}

#[test]
fn a_record_may_list_one_of_an_orders_two_trades() {
    let listing = |extra_atoms: i64| {
        let trade = DEVNET.scenario("repeated-uid").trades[1].clone();
        edit(RECORD, move |record| {
            let order = &mut winner(record)["orders"][0];
            order["sellAmount"] = json!(trade.sold.to_string());
            order["buyAmount"] = json!(trade.received.to_string());
            shift(&mut order["buyAmount"], extra_atoms);
        })
    };
    let certificate = certified("repeated-uid", listing(0));
    assert!(certificate.expect("C3=UNCERTAIN").detail("C3").contains("several trades"));
    let short = edit(RECORD, |record| shift(&mut winner(record)["orders"][0]["buyAmount"], 9_000));
    certified("repeated-uid", short).expect("C3=VIOLATION");
    assert!(!certified("repeated-uid", listing(9_000)).detail("C3").contains("several trades"));
}

/// The certificate without a record, when the head is this many blocks and seconds further on.
fn unrecorded(scenario: &str, blocks: u64, seconds: u64) -> Certified {
    let block = DEVNET.scenario(scenario).block;
    let own = DEVNET.node.rpc("eth_getBlockByNumber", json!([format!("{block:#x}"), false]));
    let mined_at = amount(&own.unwrap()["timestamp"]).to::<u64>();
    let move_head = move |exchange: &mut Exchange| {
        if ["latest", "finalized"].iter().any(|tag| exchange.params[0] == *tag) {
            exchange.result()["number"] = json!(block + blocks);
            exchange.result()["timestamp"] = json!(mined_at + seconds);
        }
    };
    certified(scenario, both(refuse(RECORD, 404), move_head))
}

#[test]
fn a_missing_record_is_explained_by_the_settlements_age() {
    const YEAR: u64 = 365 * 86_400;
    for (scenario, blocks, seconds, absence, words) in [
        ("direct", 1, 2, "not_out_yet", "not out yet"),
        ("direct", 1_800, 3_600, "unexplained", "should have a record"),
        ("direct", YEAR / 2, YEAR, "too_old", "normal for an old trade"),
        ("no-trades", 1_800, 3_600, "no_auction", "names no auction"),
    ] {
        let certificate = unrecorded(scenario, blocks, seconds);
        assert_eq!(certificate.expect("overall=UNCERTAIN").check("C1")["record_absence"], absence);
        let summary = certificate.0["summary"].as_str().unwrap();
        assert!(summary.contains(words), "{summary}");
        assert_eq!(summary.contains("kept its signed limit"), scenario == "direct");
    }
    let blind = certified("direct", both(refuse(RECORD, 404), refuse("eth_getBlockByNumber", 403)));
    assert_eq!(blind.check("C1")["record_absence"], "age_unknown");
}

#[test]
fn two_settlements_in_one_transaction_pass_with_a_warning() {
    let certificate = certified("two-settlements", untouched);
    let warning = certificate.expect("overall=PASS").0["warnings"][0].as_str().unwrap();
    assert!(warning.starts_with("Several settlements"));
    assert_eq!(certified("wrapper", untouched).0["warnings"], json!([]));
}

#[test]
fn repeated_logs_are_the_nodes_fault() {
    for scenario in ["direct", "wrapper", "opaque-contract", "swap"] {
        for (node, keeps_indexes) in [(NODE, true), (TRACELESS_NODE, true), (TRACELESS_NODE, false)]
        {
            let repeat = edit(RECEIPT, |receipt| {
                if !keeps_indexes {
                    logs(receipt).iter_mut().for_each(|log| log["logIndex"] = Value::Null);
                }
                logs(receipt).extend_from_within(..);
            });
            certified_by(tx(scenario), &[node], repeat).expect("overall=UNCERTAIN C16=UNCERTAIN");
        }
    }
}

#[test]
fn reordered_logs_are_put_back_by_their_indexes() {
    let reverse = edit(RECEIPT, |receipt| logs(receipt).reverse());
    certified("two-auctions", reverse).expect("overall=PASS C16=PASS");
}

#[test]
fn a_mined_transaction_without_a_receipt_is_not_called_pending() {
    let certificate = certified("direct", edit(RECEIPT, |receipt| *receipt = Value::Null));
    let block = DEVNET.scenario("direct").block;
    assert_eq!(certificate.expect("C8=UNCERTAIN").0["subject"]["block_number"], block);
    assert!(certificate.detail("C8").contains(&format!("is in block {block}")));
}

#[test]
fn an_unsigned_system_transaction_is_simply_no_settlement() {
    let unsigned = edit(TX, |tx| {
        ["type", "v", "r", "s"].iter().for_each(|key| tx[*key] = json!("0x0"));
    });
    let certificate = certified("unrelated", unsigned);
    let summary = &certificate.expect("overall=UNCERTAIN C16=-").0["summary"];
    assert_eq!(summary, "This transaction is not a CoW Protocol settlement.");
}
