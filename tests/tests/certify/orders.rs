//! The API's copy of an order counts only as far as the uid proves it.

use crate::support::*;

#[test]
fn each_field_that_the_api_alters_is_named() {
    let changes = [
        ("receiver", json!(STRANGER)),
        ("owner", json!(STRANGER)),
        ("buyToken", json!(STRANGER)),
        ("feeAmount", json!("5")),
        ("buyAmount", json!("1")),
        ("kind", json!("buy")),
        ("validTo", json!(1)),
        ("partiallyFillable", json!(true)),
        ("signature", json!(format!("0x{}1b", "11".repeat(64)))),
        ("fullAppData", json!("{}")),
    ];
    for (field, value) in changes {
        let certificate = certified("direct", edit(ORDER, |order| order[field] = value.clone()));
        certificate.expect("overall=UNCERTAIN C12=UNCERTAIN C4=PASS");
        assert_eq!(certificate.check("C12")["mismatches"][0]["fields"], json!([field]));
    }
}

#[test]
fn a_limit_that_does_not_hash_to_the_uid_is_discarded() {
    for limit in ["1", "999999999999999999999999"] {
        let alter = || edit(ORDER, |order| order["buyAmount"] = json!(limit));
        let unread = certified_by(tx("opaque-contract"), &[TRACELESS_NODE], alter());
        unread.expect("overall=UNCERTAIN C4=UNCERTAIN C12=UNCERTAIN");
        assert!(unread.entry()["surplus_atoms"].is_null());

        let embedded = certified_by(tx("wrapper"), &[TRACELESS_NODE], alter());
        embedded.expect("overall=UNCERTAIN C4=PASS C12=UNCERTAIN");
        assert_eq!(
            amount(&embedded.entry()["surplus_atoms"]),
            DEVNET.scenario("wrapper").trades[0].surplus
        );
    }
}

#[test]
fn an_embedded_call_needs_no_order_from_the_api() {
    let certificate = certified_by(tx("wrapper"), &[TRACELESS_NODE], refuse(ORDER, 404));
    certificate.expect("overall=PASS C4=PASS C11=PASS C12=INFO C18=INFO");
    assert_eq!(certificate.entry()["kind"], "sell");
    assert!(!certificate.check("C13")["interactions"].as_array().unwrap().is_empty());
}

#[test]
fn an_order_of_unknown_kind_is_left_out_and_not_guessed() {
    let certificate = certified_by(tx("opaque-contract"), &[TRACELESS_NODE], refuse(ORDER, 404));
    certificate.expect("overall=UNCERTAIN C4=UNCERTAIN C5=INFO C16=INFO");
    assert!(
        certificate.check("C5")["delivered_surplus_native"].is_null()
            && certificate.entry()["kind"].is_null()
    );
    assert!(certificate.0["not_verifiable"].to_string().contains("limit and the receiver"));
}

#[test]
fn a_failed_order_lookup_degrades_only_its_check() {
    let certificate = certified("direct", refuse(ORDER, 500));
    certificate.expect("overall=UNCERTAIN C12=UNCERTAIN C3=PASS C4=PASS C11=PASS C17=PASS");
    assert!(certificate.0["api_error"].is_null());
    certified("ten-orders", refuse("by_uids", 500)).expect("overall=PASS C12=PASS");
}

#[test]
fn hooks_are_never_taken_from_app_data_that_does_not_match_its_hash() {
    let hooks = json!({ "metadata": { "hooks": { "post": [{ "target": STRANGER, "callData": "0x", "gasLimit": "1" }] } } });
    let invent = edit(ORDER, |order| {
        (order["fullAppData"], order["interactions"]) = (json!(hooks.to_string()), Value::Null)
    });
    certified("direct", invent).expect("overall=UNCERTAIN C18=INFO");
}
