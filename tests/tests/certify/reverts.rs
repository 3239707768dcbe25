//! A revert is a violation only on two witnesses and no word against them.

use cowitness_core::fetch::Sources;
use cowitness_tests::host::endpoints;

use crate::support::*;

fn no_receipt() -> impl FnMut(&mut Exchange) {
    edit(RECEIPT, |receipt| *receipt = Value::Null)
}

fn status(value: Value) -> impl FnMut(&mut Exchange) {
    edit(RECEIPT, move |receipt| receipt["status"] = value.clone())
}

/// The host answers for the built-in nodes too, so nothing is contacted.
fn with_public_nodes() -> Sources {
    let mut endpoints = endpoints(&[NODE]);
    endpoints.public = true;
    Sources::new(&endpoints).unwrap()
}

#[test]
fn without_a_receipt_the_outcome_is_unknown() {
    let certificate = certified("direct", both(no_receipt(), allow_list(Some(false), Some(false))));
    certificate.expect("overall=UNCERTAIN C8=UNCERTAIN C6=UNCERTAIN C9=UNCERTAIN C3=-");
    assert!(certificate.detail("C6").contains("receipt"));
    assert_eq!(
        (&certificate.0["subject"]["status_ok"], &certificate.check("C8")["receipt_missing"]),
        (&Value::Null, &json!(true))
    );
    certified("opaque-contract", no_receipt()).expect("C0=UNCERTAIN C8=UNCERTAIN C1=-");
}

#[test]
fn any_node_that_reports_success_settles_it() {
    certified("direct", only_at(NODE, no_receipt())).expect("overall=PASS C8=-");
    certified("direct", only_at(NODE, status(json!("0x0")))).expect("overall=PASS C8=-");
}

#[test]
fn only_an_explicit_zero_is_a_revert() {
    for odd in [Value::Null, json!("0x2"), json!("failed")] {
        certified("direct", status(odd)).expect("overall=UNCERTAIN C8=UNCERTAIN");
    }
}

#[test]
fn one_witness_is_not_enough_and_the_text_says_how_to_add_one() {
    let lone = [
        certified("reverted", only_at(SECOND_NODE, refuse(RECEIPT, 503))),
        certified("reverted", only_at(SECOND_NODE, no_receipt())),
        certified_by(tx("reverted"), &[NODE, NODE, &format!("{NODE}/")], untouched),
    ];
    for certificate in lone {
        assert!(
            certificate.expect("overall=UNCERTAIN C8=UNCERTAIN").detail("C8").contains("--rpc-url")
        );
    }
}

#[test]
fn two_witnesses_are_enough_with_or_without_a_record() {
    let recorded = certified("reverted", untouched);
    assert_eq!(
        recorded.expect("overall=VIOLATION C8=VIOLATION").check("C8")["witnesses"],
        json!(BOTH)
    );
    assert_eq!(recorded.0["subject"]["status_ok"], false);
    certified("reverted", refuse(RECORD, 404))
        .expect("overall=VIOLATION C8=VIOLATION C1=UNCERTAIN");
}

#[test]
fn a_strangers_revert_is_not_worded_as_a_solvers_misconduct() {
    let certificate = certified("stranger-reverted", untouched);
    assert!(
        certificate
            .expect("overall=VIOLATION")
            .detail("C8")
            .contains("says nothing about any solver")
    );
    assert!(!certificate.0["summary"].as_str().unwrap().contains("solver"));
}

#[test]
fn built_in_nodes_serve_only_as_the_second_witness_and_that_is_disclosed() {
    let public = |exchange: &&Exchange| exchange.url.starts_with("https://");
    let run = attempt(on_base(tx("direct")), &with_public_nodes(), untouched);
    assert_eq!(run.exchanges.iter().filter(public).count(), 0);

    let run = attempt(on_base(tx("reverted")), &with_public_nodes(), untouched);
    assert!(run.exchanges.iter().filter(public).all(|exchange| exchange.is(RECEIPT)));
    let certificate = Certified::new(&run.output.unwrap());
    assert!(
        certificate.expect("C8=VIOLATION").0["not_verifiable"]
            .to_string()
            .contains("built-in public nodes")
    );

    let run =
        attempt(on_base(tx("direct")), &with_public_nodes(), only_at(NODE, status(json!("0x0"))));
    Certified::new(&run.output.unwrap()).expect("overall=PASS");
}

#[test]
fn only_a_pinned_reading_makes_a_reverted_caller_unauthorised() {
    certified("reverted", allow_list(Some(false), Some(true))).expect("C9=VIOLATION");
    certified("reverted", allow_list(None, Some(false))).expect("C9=UNCERTAIN");
    certified("reverted", allow_list(None, Some(true))).expect("C9=PASS");
    certified("reverted", allow_list(None, None)).expect("C9=UNCERTAIN");
    certified("wrapped-reverted", allow_list(Some(false), Some(false))).expect("C9=UNCERTAIN");
}

#[test]
fn the_reason_is_given_in_plain_words_from_a_trace_or_a_replay() {
    for scenario in ["reverted", "wrapped-reverted"] {
        for node in [NODE, TRACELESS_NODE] {
            let certificate = certified_by(tx(scenario), &[node], untouched);
            assert!(certificate.detail("C8").contains("the price was worse than an order's limit"));
            assert_eq!(certificate.check("C8")["revert_reason"], "GPv2: limit price not respected");
        }
    }
}

#[test]
fn a_reverted_transaction_that_is_no_settlement_is_no_violation() {
    certified("unrelated", status(json!("0x0"))).expect("overall=UNCERTAIN C0=UNCERTAIN C8=INFO");
}
