//! Hooks and wrappers: what is owed, what counts as run, and what a trader is warned of.

use alloy_primitives::{Address, B256, Bytes};
use alloy_sol_types::SolCall;
use cowitness_devnet::addresses::{SETTLEMENT, TRAMPOLINE};
use cowitness_devnet::{OrderRequest, Transaction, abi};

use crate::support::*;

fn warning(certificate: &Certified) -> &str {
    certificate.0["warnings"][0].as_str().unwrap()
}

/// Changes each call that the trampoline made.
fn hook_frames(change: impl Fn(&mut Value)) -> impl FnMut(&mut Exchange) {
    edit("debug_trace", move |trace| {
        let calls = trace["calls"].as_array_mut().unwrap().iter_mut();
        for call in calls.filter(|call| call["to"] == json!(TRAMPOLINE)) {
            call["calls"].as_array_mut().unwrap().iter_mut().for_each(&change);
        }
    })
}

#[test]
fn a_hook_that_reverted_passes_with_a_warning() {
    let certificate = certified("hook-reverts", untouched);
    assert!(warning(certificate.expect("overall=PASS")).starts_with("Failed hook: the post-hook"));
    assert_eq!(certified("hooks", untouched).0["warnings"], json!([]));
}

#[test]
fn a_hook_that_failed_on_less_gas_than_signed_for_does_not_pass() {
    let starve = || hook_frames(|frame| frame["gas"] = json!("0x2328"));
    let starved = certified("hook-reverts", starve());
    starved.expect("overall=UNCERTAIN C18=UNCERTAIN");
    assert_eq!(starved.check("C18")["hooks"][0]["status"], "short_of_gas");
    assert!(warning(&starved).starts_with("Hook short of gas"));

    certified("hooks", starve()).expect("overall=PASS");
    let cut_short_inside = hook_frames(|frame| {
        frame["calls"] = json!([{ "from": STRANGER, "to": STRANGER, "error": "out of gas" }]);
    });
    certified("hooks", both(starve(), cut_short_inside)).expect("C18=UNCERTAIN");
}

#[test]
fn only_an_interaction_that_carries_the_hook_makes_it_owed() {
    for node in [NODE, TRACELESS_NODE] {
        let other_call = edit(ORDER, |order| {
            order["interactions"]["post"][0]["callData"] = json!("0x4c84c1c8");
        });
        let certificate = certified_by(tx("missing-hook"), &[node], other_call);
        assert!(warning(certificate.expect("overall=PASS C18=INFO")).starts_with("Hook not run"));
    }
    let unknown = edit(ORDER, |order| order["interactions"] = Value::Null);
    certified("missing-hook", unknown).expect("overall=UNCERTAIN C18=UNCERTAIN");
}

#[test]
fn the_headline_says_when_hooks_could_not_be_checked() {
    let no_document = edit(ORDER, |order| order["fullAppData"] = Value::Null);
    let certificate = certified("missing-hook", no_document);
    let summary = certificate.expect("overall=PASS").0["summary"].as_str().unwrap();
    assert!(summary.contains("hooks, if it has any, could not be checked"), "{summary}");
}

#[test]
fn eth_flows_routine_wrapping_is_not_pointed_out_as_unusual() {
    let certificate = certified("eth-flow", untouched);
    let detail = certificate.detail("C13");
    assert!(detail.contains("EthFlow") && !detail.contains("Besides"), "{detail}");
}

/// Settles an order that names `entry` as a wrapper, directly or through a wrapper with some data.
fn settled_with(entry: Value, through: Option<(Address, u8)>) -> B256 {
    settle(
        |request| OrderRequest { wrappers: vec![entry], ..request },
        |bid, auction| {
            let call = DEVNET.settle_call(bid, auction);
            let Some((wrapper, data)) = through else { return Transaction::new(SETTLEMENT, call) };
            let chain = Bytes::from(vec![0, 1, data]);
            Transaction::new(
                wrapper,
                abi::wrappedSettleCall { settleCall: call, chain }.abi_encode(),
            )
        },
    )
}

#[test]
fn a_required_wrapper_must_run_with_its_data() {
    let [required, other] = [(); 2].map(|()| {
        let _turn = take_turn();
        wrapper()
    });
    let entry = json!({ "address": required, "data": "0x07" });
    for (through, traced, traceless) in [
        (Some((required, 7)), "C18=PASS", "C18=PASS"),
        (Some((required, 8)), "C18=UNCERTAIN", "C18=UNCERTAIN"),
        (Some((other, 7)), "C18=VIOLATION", "C18=UNCERTAIN"),
        (None, "C18=VIOLATION", "C18=VIOLATION"),
    ] {
        let hash = settled_with(entry.clone(), through);
        certified_by(hash, &[NODE], untouched).expect(traced);
        certified_by(hash, &[TRACELESS_NODE], untouched).expect(traceless);
    }
}

#[test]
fn a_wrapper_is_not_owed_if_omittable_or_older_than_the_rule() {
    let omittable = settled_with(json!({ "address": STRANGER, "isOmittable": true }), None);
    certified_by(omittable, BOTH, untouched).expect("overall=PASS C18=INFO");
    let required = settled_with(json!({ "address": STRANGER, "isOmittable": false }), None);
    let in_mid_2025 =
        edit("eth_getBlockByNumber", |block| block["timestamp"] = json!(1_750_000_000));
    certified_by(required, BOTH, in_mid_2025).expect("C18=INFO");
}
