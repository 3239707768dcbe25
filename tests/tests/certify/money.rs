//! What a receipt and a total say that a trade cost.

use alloy_primitives::{B256, U256};
use cowitness_core::audit::{Row, Scope, Tally};
use cowitness_core::certify::Certificate;
use cowitness_core::report::Terminal;
use cowitness_devnet::addresses::{SETTLEMENT, USDC, WETH};
use cowitness_devnet::{OrderRequest, Transaction};

use crate::support::*;

fn certificate(id: impl ToString, tamper: impl FnMut(&mut Exchange)) -> Certificate {
    attempt(on_base(id), &sources(BOTH), tamper).output.unwrap().certificate().clone()
}

fn text(certificate: &Certificate) -> String {
    certificate.to_text(Terminal::default(), true)
}

fn figure(entry: &Value, name: &str) -> U256 {
    amount(&entry["money"][name]["atoms"])
}

/// The totals as JSON and as text.
fn totals(certificates: &[Certificate], scope: Scope) -> (Value, String) {
    let mut tally = Tally::default();
    certificates.iter().for_each(|certificate| tally.add(&Row::new(certificate, scope)));
    let json = serde_json::to_value(&tally).unwrap()["totals"]["base"].take();
    (json, tally.to_text(Terminal::default()))
}

fn multiply_prices(tokens: &[alloy_primitives::Address]) -> impl FnMut(&mut Exchange) {
    edit(RECORD, move |record| {
        for token in tokens {
            let price = &mut record["auction"]["prices"][format!("{token:#x}")];
            *price = json!((amount(price) * U256::from(1_000)).to_string());
        }
    })
}

#[test]
fn a_shortfall_is_its_own_line_and_no_part_of_the_network_fee() {
    const WITHHELD: u64 = 400_000;
    let mut gas = U256::ZERO;
    let hash = settle(
        |request| OrderRequest { slippage_bps: 100, ..request },
        |bid, auction| {
            let fill = &mut bid.fills[0];
            gas = fill.network_fee * (fill.received + fill.protocol_fee)
                / (fill.sold - fill.network_fee);
            fill.received -= U256::from(WITHHELD);
            Transaction::new(SETTLEMENT, DEVNET.settle_call(bid, auction).to_vec())
        },
    );
    let short = certified_by(hash, BOTH, untouched);
    let entry = short.expect("C3=VIOLATION").entry();
    assert_eq!(figure(entry, "shortfall"), U256::from(WITHHELD));
    assert!(figure(entry, "network_fee").abs_diff(gas) < U256::from(10), "{gas} in {entry}");
    assert_eq!(
        figure(entry, "total_fee"),
        figure(entry, "policy_fees") + figure(entry, "network_fee")
    );

    let short = certificate(hash, untouched);
    assert!(text(&short).contains("Short of the bid  0.4 USDC"), "{}", text(&short));
    let (json, shown) = totals(&[short], Scope::Everything);
    assert_eq!(json["by_token"][0]["atoms"]["shortfall"], WITHHELD.to_string());
    assert!(shown.contains("Short of the bid"), "{shown}");
}

#[test]
fn a_shortfall_is_zero_as_bid_and_unknown_without_a_bid_or_without_proof() {
    for scenario in ["direct", "buy-order", "repeated-uid"] {
        assert_eq!(figure(certified(scenario, untouched).entry(), "shortfall"), U256::ZERO);
    }
    let unrecorded = certified("short-of-bid", refuse(RECORD, 404));
    assert!(unrecorded.entry()["money"]["shortfall"]["atoms"].is_null());
    let forged = certified("short-of-bid", edit(TX, |tx| tx["nonce"] = json!("0xffff")));
    let money = &forged.expect("C3=UNCERTAIN").entry()["money"];
    assert!(money["shortfall"]["atoms"].is_null() && money["network_fee"]["atoms"].is_null());
}

#[test]
fn a_buy_orders_shortfall_is_what_it_overpaid() {
    let cheaper =
        edit(RECORD, |record| shift(&mut winner(record)["orders"][0]["sellAmount"], -700));
    assert_eq!(figure(certified("buy-order", cheaper).entry(), "shortfall"), U256::from(700));
}

#[test]
fn without_the_fee_policies_the_total_fee_still_follows_from_the_call() {
    let split = certified("direct", untouched);
    let unsplit = certified("direct", refuse("/api/", 404));
    assert!(unsplit.entry()["money"]["network_fee"]["atoms"].is_null());
    assert_eq!(figure(unsplit.entry(), "total_fee"), figure(split.entry(), "total_fee"));
}

#[test]
fn received_is_what_arrived_and_a_transfer_fee_is_a_warning() {
    let paid_out = DEVNET.scenario("fee-on-transfer").trades[0].received;
    let arrived = paid_out - paid_out * U256::from(200) / U256::from(10_000);
    assert_eq!(amount(&certified("fee-on-transfer", untouched).entry()["received"]), arrived);

    let taxed = certificate(tx("fee-on-transfer"), untouched);
    assert_eq!(taxed.warnings().map(|(kind, _)| kind).collect::<Vec<_>>(), ["transfer_fee"]);
    assert!(text(&taxed).contains("before the token's own transfer fee"));
    let row = serde_json::to_value(Row::new(&taxed, Scope::Everything)).unwrap();
    assert_eq!(amount(&row["trades"][0]["arrived"]), arrived);
    assert_eq!(row["warnings"][0]["kind"], "transfer_fee");
}

#[test]
fn a_sale_of_eth_says_eth_and_gives_the_traders_own_expiry() {
    let expiry = edit(ORDER, |order| order["ethflowData"]["userValidTo"] = json!(1_786_607_103));
    let sale = certificate(tx("eth-flow"), expiry);
    let shown = text(&sale);
    assert!(shown.contains("Sold         0.8 ETH") && !shown.contains("0.8 WETH for"), "{shown}");
    assert!(shown.contains("until 2026-08-13T07:45:03Z") && !shown.contains("2106-"), "{shown}");
    assert!(Row::new(&sale, Scope::Everything).cells()[10].starts_with("0.8 ETH for"));
}

#[test]
fn the_refund_of_an_unfilled_eth_flow_order_is_named() {
    let refund = B256::repeat_byte(0x9f);
    let refunded = both(
        edit("/trades", |trades| *trades = json!([])),
        edit(ORDER, |order| order["ethflowData"]["refundTxHash"] = json!(refund)),
    );
    let uid = DEVNET.scenario("eth-flow").order_uids[0];
    let error = attempt(on_base(uid), &sources(BOTH), refunded).output.unwrap_err();
    assert!(error.to_string().contains(&format!("refunded in transaction {refund}")), "{error}");
}

#[test]
fn unwrapping_for_a_trader_is_not_kept_in_the_buffer() {
    let bought = certified("native-buy", untouched);
    let kept = amount(&bought.check("C15")["net_deltas"][format!("{WETH:#x}")]);
    assert!(kept <= figure(bought.entry(), "total_fee") + U256::from(2), "{kept}");
}

#[test]
fn a_total_says_how_many_trades_it_covers() {
    let valued = certificate(tx("direct"), untouched);
    let unvalued = certificate(tx("presign"), refuse(RECORD, 404));
    let (alone, _) = totals(std::slice::from_ref(&valued), Scope::Everything);
    let (json, shown) = totals(&[valued, unvalued], Scope::Everything);
    assert_eq!(json["native"], alone["native"]);
    assert_eq!([&json["trades"], &json["covered"]["surplus"]], [2, 1]);
    assert!(shown.contains("ETH, counting 1 of 2 trades  (2 trades come to"), "{shown}");
}

#[test]
fn a_price_that_its_trade_refutes_is_left_out_and_named() {
    let odd = certificate(tx("direct"), multiply_prices(&[USDC]));
    let (json, shown) = totals(&[odd], Scope::Everything);
    assert!(
        json["native"]["surplus"].is_null() && json["by_token"][0]["atoms"]["surplus"].is_string()
    );
    assert_eq!(json["outliers"][0]["tx_hash"], json!(tx("direct")));
    assert!(
        shown.contains(&format!("In {}, the auction's price of USDC", tx("direct"))),
        "{shown}"
    );
}

#[test]
fn a_price_far_from_the_tokens_other_prices_is_named() {
    let mut all = ["direct", "jit", "hooks"].map(|it| certificate(tx(it), untouched)).to_vec();
    assert_eq!(totals(&all, Scope::Everything).0["outliers"], json!([]));
    all.push(certificate(tx("eth-flow"), multiply_prices(&[USDC, WETH])));
    let outliers = totals(&all, Scope::Everything).0["outliers"].take();
    assert_eq!(outliers.as_array().unwrap().len(), 1);
    assert_eq!(
        [&outliers[0]["tx_hash"], &outliers[0]["left_out"]],
        [&json!(tx("eth-flow")), &json!(false)]
    );
}

#[test]
fn the_row_of_an_order_counts_that_order_alone() {
    let truth = &DEVNET.scenario("ten-orders").trades[3];
    let (json, _) = totals(&[certificate(truth.uid, untouched)], Scope::Everything);
    assert_eq!(json["trades"], 1);
    assert_eq!(amount(&json["by_token"][0]["atoms"]["surplus"]), truth.surplus);
}

#[test]
fn an_order_from_outside_the_auction_counts_if_it_captures_surplus_or_is_asked_about() {
    let truth = &DEVNET.scenario("direct").trades[0];
    let surplus_alone = certified("direct", untouched).check("C17")["lower_bound"].clone();
    let unlisted = |score: Value| {
        let unlist = edit(RECORD, move |record| {
            record["auction"]["orders"] = json!([DEVNET.scenario("jit").order_uids[0]]);
            winner(record)["score"] = score.clone();
        });
        [certificate(tx("direct"), unlist)]
    };
    let (capturing, _) = totals(&unlisted(surplus_alone), Scope::Everything);
    assert_eq!(amount(&capturing["by_token"][0]["atoms"]["surplus"]), truth.surplus);
    assert_eq!(capturing["native"]["protocol_fee"], "0");

    let liquidity = unlisted(json!("0"));
    assert!(totals(&liquidity, Scope::Everything).0.is_null());
    let (own, _) = totals(&liquidity, Scope::Owner(truth.owner));
    assert_eq!(amount(&own["by_token"][0]["atoms"]["surplus"]), truth.surplus);
}
