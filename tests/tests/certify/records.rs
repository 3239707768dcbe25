//! Competition records that are odd, partial or at odds with the chain.

use crate::support::*;

fn with_record(scenario: &str, change: impl FnMut(&mut Value)) -> Certified {
    certified(scenario, edit(RECORD, change))
}

fn with_bid(change: impl Fn(&mut Value)) -> Certified {
    with_record("direct", |record| change(winner(record)))
}

/// Takes the solver's own liquidity out of the bid, and gives its uid.
fn hide_liquidity(record: &mut Value) -> Value {
    let listed = record["auction"]["orders"].as_array().unwrap().clone();
    let orders = winner(record)["orders"].as_array_mut().unwrap();
    let position = orders.iter().position(|order| !listed.contains(&order["id"])).unwrap();
    orders.remove(position)["id"].take()
}

#[test]
fn numbers_may_be_strings_but_may_not_be_missing() {
    let quoted = with_record("direct", |record| {
        for key in ["auctionId", "auctionDeadlineBlock"] {
            record[key] = json!(record[key].to_string());
        }
    });
    quoted.expect("overall=PASS C1=PASS C6=PASS");
    with_record("direct", |record| record["auctionId"] = Value::Null)
        .expect("overall=UNCERTAIN C1=UNCERTAIN");
    with_record("direct", |record| record["auctionDeadlineBlock"] = json!("soon"))
        .expect("C6=UNCERTAIN");
}

#[test]
fn without_a_record_every_other_check_still_runs() {
    let certificate = certified("direct", refuse(RECORD, 404));
    certificate.expect("overall=UNCERTAIN C1=UNCERTAIN C2=- C3=- C4=PASS C9=PASS C10=INFO C11=PASS C12=PASS C13=INFO C15=INFO");
    assert_eq!(certificate.0["subject"]["auction_id"], json!(DEVNET.scenario("direct").auction_id));
    assert!(
        certificate.0["api_error"].is_null()
            && certificate.entry()["money"]["partner_fee"]["atoms"].is_string()
    );
}

#[test]
fn an_unreachable_api_leaves_the_on_chain_checks_and_says_why() {
    let certificate = certified("direct", refuse("/api/", 403));
    certificate.expect("overall=UNCERTAIN C1=UNCERTAIN C4=PASS C11=PASS C12=UNCERTAIN C16=PASS");
    assert_eq!(certificate.0["api_error"], format!("{API}: HTTP 403"));
}

#[test]
fn a_record_kept_by_staging_is_found_for_the_production_contract() {
    let mut record = Value::Null;
    with_record("direct", |served| record = served.clone());
    let moved = |exchange: &mut Exchange| match (
        exchange.is("by_tx_hash"),
        exchange.url.starts_with(API),
    ) {
        (true, true) => exchange.refuse(404),
        (true, false) => (exchange.status, exchange.json) = (200, record.clone()),
        _ => {}
    };
    assert_eq!(
        certified("direct", moved).expect("overall=PASS C1=PASS").0["subject"]["env"],
        "staging"
    );
}

#[test]
fn an_auction_found_only_by_its_id_must_match_the_settlement() {
    certified("direct", refuse("by_tx_hash", 404)).expect("overall=PASS C1=PASS");
    let unlinked = || {
        both(
            edit(RECORD, |record| winner(record)["txHash"] = Value::Null),
            refuse("by_tx_hash", 404),
        )
    };
    let other_order = edit(RECORD, |record| {
        winner(record)["orders"][0]["id"] = json!(DEVNET.scenario("direct").order_uids[0]);
    });
    certified("wrong-winner", other_order)
        .expect("overall=UNCERTAIN C1=UNCERTAIN C2=UNCERTAIN C3=-");
    certified("short-of-bid", unlinked()).expect("C3=VIOLATION");
}

#[test]
fn a_shortfall_is_rounding_up_to_two_atoms() {
    for (side, sign) in [("buyAmount", 1), ("sellAmount", -1)] {
        for (atoms, verdict) in
            [(0, "C3=PASS"), (1, "C3=UNCERTAIN"), (2, "C3=UNCERTAIN"), (3, "C3=VIOLATION")]
        {
            with_bid(|bid| shift(&mut bid["orders"][0][side], sign * atoms)).expect(verdict);
        }
    }
}

#[test]
fn a_fill_better_than_the_bid_passes_with_a_note() {
    let better = with_bid(|bid| shift(&mut bid["orders"][0]["buyAmount"], -5_000));
    assert!(better.expect("C3=PASS").detail("C3").contains("watchdog"));
}

#[test]
fn an_order_outside_the_bid_is_a_violation_only_if_the_auction_held_it() {
    let unlisted = with_record("jit", |record| drop(hide_liquidity(record)));
    assert_eq!(
        unlisted.expect("C3=UNCERTAIN").check("C3")["unlisted_uids"].as_array().unwrap().len(),
        1
    );
    let listed = with_record("jit", |record| {
        let uid = hide_liquidity(record);
        record["auction"]["orders"].as_array_mut().unwrap().push(uid);
    });
    assert_eq!(
        listed.expect("C3=VIOLATION").check("C3")["extra_uids"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn unlisted_liquidity_does_not_hide_a_shortfall() {
    let hidden = with_record("jit", |record| {
        hide_liquidity(record);
        shift(&mut winner(record)["orders"][0]["buyAmount"], 100_000);
    });
    hidden.expect("C3=VIOLATION");
}

#[test]
fn unreadable_orders_in_the_bid_are_uncertain() {
    with_bid(|bid| bid["orders"][0]["id"] = json!("order-1")).expect("C3=UNCERTAIN");
    with_bid(|bid| bid["orders"][0]["buyAmount"] = json!("1.5")).expect("C3=UNCERTAIN");
    with_bid(|bid| bid["orders"] = json!([])).expect("C3=UNCERTAIN");
    with_record("ten-orders", |record| winner(record)["orders"][0]["id"] = Value::Null)
        .expect("C3=UNCERTAIN");
}

#[test]
fn a_winner_without_an_address_is_uncertain() {
    with_bid(|bid| bid["solverAddress"] = Value::Null).expect("overall=UNCERTAIN C2=UNCERTAIN");
}

#[test]
fn every_winning_bid_that_names_the_transaction_counts() {
    let split = |second_hash: Option<Value>| {
        with_record("ten-orders", |record| {
            let mut second = winner(record).clone();
            second["orders"] = json!(winner(record)["orders"].as_array_mut().unwrap().split_off(4));
            second["txHash"] = second_hash.clone().unwrap_or(second["txHash"].clone());
            record["solutions"].as_array_mut().unwrap().insert(0, second);
        })
    };
    split(None).expect("C2=PASS C3=PASS");
    split(Some(Value::Null)).expect("C2=PASS C3=PASS");
}

#[test]
fn a_bid_without_its_hash_is_bound_by_solver_and_orders() {
    with_bid(|bid| bid["txHash"] = Value::Null).expect("overall=PASS C2=PASS C3=PASS C5=INFO");
}

#[test]
fn an_order_list_of_unknown_shape_is_reported() {
    let certificate =
        with_record("direct", |record| record["auction"]["orders"] = json!([{ "uid": "0x" }]));
    assert!(certificate.expect("overall=PASS").check("C5")["delivered_surplus_native"].is_string());
    assert!(certificate.0["not_verifiable"].to_string().contains("unknown shape"));
}

#[test]
fn a_null_among_the_solutions_costs_only_the_replay() {
    with_record("direct", |record| {
        record["solutions"].as_array_mut().unwrap().insert(0, Value::Null)
    })
    .expect("overall=PASS C19=INFO");
}

#[test]
fn missing_or_malformed_prices_cost_only_the_figures() {
    let malformed = |record: &mut Value| {
        record["auction"]["prices"]
            .as_object_mut()
            .unwrap()
            .values_mut()
            .for_each(|price| *price = json!("1.5"))
    };
    for certificate in [
        with_record("direct", malformed),
        with_record("direct", |record| record["auction"]["prices"] = Value::Null),
    ] {
        certificate.expect("overall=PASS C5=INFO C14=INFO C17=INFO");
        assert!(
            certificate.check("C5")["delivered_surplus_native"].is_null()
                && certificate.check("C14")["per_order"].is_null()
        );
        assert!(
            certificate.check("C17")["recomputed_score"].is_null()
                && certificate.entry()["money"]["surplus"]["native"].is_null()
        );
    }
}

#[test]
fn a_score_above_the_surplus_is_normal() {
    let certificate = certified("direct", untouched);
    let finding = certificate.expect("overall=PASS C5=INFO").check("C5");
    assert!(amount(&finding["reported_score"]) > amount(&finding["delivered_surplus_native"]));
}

#[test]
fn a_record_that_contradicts_itself_or_the_chain_is_uncertain() {
    with_bid(|bid| bid["filteredOut"] = json!(true)).expect("overall=UNCERTAIN C2=UNCERTAIN");
    with_bid(|bid| bid["score"] = json!("1")).expect("overall=UNCERTAIN C19=UNCERTAIN");
    with_bid(|bid| bid["orders"][0]["buyToken"] = json!(STRANGER))
        .expect("overall=UNCERTAIN C3=UNCERTAIN");
    with_record("direct", |record| record["auctionStartBlock"] = json!(1_000_000))
        .expect("overall=UNCERTAIN C6=UNCERTAIN");
}

#[test]
fn a_wrong_score_is_uncertain_only_under_published_policies() {
    let inflate = || {
        edit(RECORD, |record| {
            winner(record)["score"] =
                json!(format!("{}000", winner(record)["score"].as_str().unwrap()))
        })
    };
    let published = certified("direct", inflate());
    assert_eq!(
        published.expect("overall=UNCERTAIN C17=UNCERTAIN").check("C17")["policy_source"],
        "published"
    );
    let derived = certified("direct", both(inflate(), refuse("trades", 500)));
    assert_eq!(derived.expect("C17=INFO").check("C17")["policy_source"], "derived");
    assert_eq!(
        derived.check("C17")["lower_bound"],
        derived.check("C5")["delivered_surplus_native"]
    );
    assert!(derived.detail("C17").starts_with("Rule unknown"));
    assert!(derived.entry()["money"]["protocol_fee"]["atoms"].is_null());
}

#[test]
fn without_published_policies_the_schedule_gives_the_score() {
    for scenario in ["direct", "buy-order", "partial-fill-2", "ten-orders"] {
        let certificate = certified(
            scenario,
            edit("trades", |trades| trades[0]["executedProtocolFees"] = json!([])),
        );
        certificate.expect("overall=PASS C17=PASS");
        assert_eq!(certificate.entry()["money"]["fees_estimated"], false);
    }
}

#[test]
fn an_unknown_policy_makes_the_fees_not_computable() {
    let novel = edit("trades", |trades| {
        trades[0]["executedProtocolFees"][0]["policy"] = json!({ "lottery": {} })
    });
    let certificate = certified("direct", novel);
    let money = &certificate.expect("overall=PASS C17=INFO").entry()["money"];
    assert!(
        money["protocol_fee"]["atoms"].is_null()
            && money["protocol_fee"]["not_computable"].is_string()
    );
    assert!(money["surplus"]["atoms"].is_string());
}

#[test]
fn a_score_below_the_traders_surplus_is_uncertain_without_published_policies() {
    let deflate = edit(RECORD, |record| winner(record)["score"] = json!("12"));
    let certificate = certified("buy-order", both(deflate, refuse("trades", 500)));
    let finding = certificate.expect("overall=UNCERTAIN C17=UNCERTAIN").check("C17");
    assert!(finding["detail"].as_str().unwrap().contains("surplus alone"));
}

#[test]
fn a_purchase_of_the_native_coin_scores_at_the_wrapped_coins_price() {
    let certificate = with_record("native-buy", |record| {
        let prices = record["auction"]["prices"].as_object_mut().unwrap();
        assert!(prices.remove(&format!("0x{}", "e".repeat(40))).is_some());
    });
    let finding = certificate.expect("overall=PASS C17=PASS").check("C17");
    assert_eq!(Some(amount(&finding["recomputed_score"])), DEVNET.scenario("native-buy").score);
}
