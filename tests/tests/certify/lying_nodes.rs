//! A node that alters what it serves can neither accuse a solver nor clear one.

use alloy_primitives::B256;

use crate::support::*;

fn rewrite_input(change: impl Fn(&str) -> String) -> impl FnMut(&mut Exchange) {
    edit(TX, move |tx| tx["input"] = json!(change(tx["input"].as_str().unwrap())))
}

fn other_auction_id() -> impl FnMut(&mut Exchange) {
    rewrite_input(|input| format!("{}00", &input[..input.len() - 2]))
}

fn other_sender() -> impl FnMut(&mut Exchange) {
    edit(TX, |tx| tx["from"] = json!(STRANGER))
}

#[test]
fn an_altered_transaction_is_uncertain_rather_than_a_violation() {
    certified("direct", other_sender()).expect("overall=UNCERTAIN C2=UNCERTAIN C16=UNCERTAIN");
    certified("direct", other_auction_id()).expect("overall=UNCERTAIN C1=UNCERTAIN C16=UNCERTAIN");
}

#[test]
fn another_node_corrects_an_altered_transaction() {
    certified("direct", only_at(NODE, other_sender())).expect("overall=PASS C16=PASS");
    certified("direct", only_at(NODE, other_auction_id())).expect("overall=PASS C16=PASS");
}

#[test]
fn a_transaction_that_cannot_be_hashed_says_so_and_accuses_nobody() {
    let unknown_type = || edit(TX, |tx| tx["type"] = json!("0x7e"));
    assert!(
        certified("direct", unknown_type())
            .expect("overall=PASS C16=INFO")
            .detail("C16")
            .contains("cannot be recomputed")
    );
    certified("direct", both(unknown_type(), other_auction_id()))
        .expect("overall=UNCERTAIN C1=UNCERTAIN");
}

#[test]
fn upper_case_calldata_is_the_same_calldata() {
    let shouting = rewrite_input(|input| format!("0x{}", input[2..].to_uppercase()));
    certified("direct", shouting).expect("overall=PASS C0=PASS C1=PASS C16=PASS");
}

#[test]
fn truncated_calldata_is_never_filled_with_zeros() {
    let under_limit =
        edit(RECEIPT, |receipt| shift_word(log(receipt, TRADE_TOPIC), 3, -100_000_000));
    let certificate =
        certified("direct", both(rewrite_input(|input| input[..700].to_owned()), under_limit));
    certificate.expect("overall=UNCERTAIN C3=UNCERTAIN C4=UNCERTAIN");
    assert_eq!(
        certificate.check("C4")["violating_uids"],
        json!(DEVNET.scenario("direct").order_uids)
    );
}

#[test]
fn an_altered_receiver_or_signature_in_the_calldata_does_not_pass() {
    let receiver = format!("{:x}", DEVNET.scenario("eth-flow").trades[0].receiver);
    let redirected = rewrite_input(move |input| input.replace(&receiver, &STRANGER[2..]));
    certified("eth-flow", redirected).expect("overall=UNCERTAIN C11=UNCERTAIN C16=UNCERTAIN");

    let mut signature = String::new();
    certified(
        "direct",
        edit(ORDER, |order| signature = order["signature"].as_str().unwrap()[2..].to_owned()),
    );
    let unsigned = rewrite_input(move |input| input.replace(&signature, &"0".repeat(130)));
    certified("direct", unsigned).expect("overall=UNCERTAIN C16=UNCERTAIN");
}

#[test]
fn another_transaction_served_under_this_hash_does_not_pass() {
    let swap_in = |method: &'static str| {
        let other = DEVNET.node.rpc(method, json!([tx("buy-order")])).unwrap();
        edit(method, move |result| *result = other.clone())
    };
    certified("direct", swap_in(RECEIPT)).expect("overall=UNCERTAIN C8=UNCERTAIN");
    certified("direct", both(swap_in(TX), swap_in(RECEIPT)))
        .expect("overall=UNCERTAIN C0=UNCERTAIN C16=UNCERTAIN");
}

#[test]
fn altered_logs_neither_accuse_nor_clear() {
    let paying =
        |atoms| edit(RECEIPT, move |receipt| shift_word(log(receipt, TRADE_TOPIC), 3, atoms));
    for (honest, short) in [("direct", "short-of-bid"), ("wrapper", "wrapped-short-of-bid")] {
        for node in [NODE, TRACELESS_NODE] {
            certified_by(tx(honest), &[node], paying(-1_000))
                .expect("overall=UNCERTAIN C3=UNCERTAIN C16=UNCERTAIN");
            certified_by(tx(short), &[node], paying(100_000_000))
                .expect("overall=UNCERTAIN C3=UNCERTAIN");
        }
    }
    certified("direct", only_at(NODE, paying(-1_000))).expect("overall=PASS");
}

#[test]
fn a_log_with_another_owner_accuses_nobody() {
    let owner = format!("{:x}", DEVNET.scenario("direct").trades[0].owner);
    let disown = edit(RECEIPT, move |receipt| {
        let trade = log(receipt, TRADE_TOPIC);
        *trade = serde_json::from_str(&trade.to_string().replace(&owner, &STRANGER[2..])).unwrap();
    });
    certified("direct", disown).expect("overall=UNCERTAIN C3=UNCERTAIN C16=UNCERTAIN");
}

#[test]
fn lost_logs_accuse_nobody() {
    for scenario in ["direct", "wrapper", "opaque-contract"] {
        for lost in [TRADE_TOPIC, SETTLEMENT_TOPIC] {
            let lose =
                edit(RECEIPT, |receipt| logs(receipt).retain(|log| log["topics"][0] != lost));
            certified_by(tx(scenario), &[TRACELESS_NODE], lose).expect("overall=UNCERTAIN");
        }
    }
}

#[test]
fn a_settlement_log_that_names_another_solver_does_not_pass() {
    let rename =
        edit(RECEIPT, |receipt| log(receipt, SETTLEMENT_TOPIC)["topics"][1] = topic(STRANGER));
    certified("direct", rename).expect("overall=UNCERTAIN C2=UNCERTAIN C9=UNCERTAIN");
}

#[test]
fn a_receipt_from_another_block_is_a_conflict() {
    let moved = edit(RECEIPT, |receipt| receipt["blockHash"] = json!(B256::repeat_byte(9)));
    certified_by(tx("direct"), &[NODE], moved).expect("overall=UNCERTAIN C16=UNCERTAIN");
}

#[test]
fn a_trade_log_of_another_contract_is_ignored() {
    let imitate = edit(RECEIPT, |receipt| {
        let mut imitation = log(receipt, TRADE_TOPIC).clone();
        imitation["address"] = json!(STRANGER);
        logs(receipt).insert(0, imitation);
    });
    assert_eq!(certified("direct", imitate).expect("overall=PASS").check("C3")["orders"], 1);
}

#[test]
fn a_trace_of_some_other_call_is_ignored() {
    let other = DEVNET
        .node
        .rpc(
            "debug_traceTransaction",
            json!([tx("wrapped-wrong-auction"), { "tracer": "callTracer" }]),
        )
        .unwrap();
    let certificate =
        certified("wrapper", edit("debug_trace", move |trace| *trace = other.clone()));
    assert_eq!(certificate.expect("overall=PASS").check("C0")["route"], "embedded");
}

#[test]
fn a_trace_that_alters_the_auction_id_accuses_nobody() {
    let id = format!("{:016x}\"", DEVNET.scenario("wrapper").auction_id.unwrap());
    let alter = edit("debug_trace", move |trace| {
        trace["calls"] =
            serde_json::from_str(&trace["calls"].to_string().replace(&id, "0000000000000007\""))
                .unwrap();
    });
    certified("wrapper", alter).expect("overall=UNCERTAIN C1=UNCERTAIN");
}

#[test]
fn a_payout_counts_only_from_the_contract_and_in_full() {
    let payout = |change: fn(&mut Value)| {
        certified("direct", edit(RECEIPT, move |receipt| change(log(receipt, TRANSFER_TOPIC))))
    };
    payout(|transfer| transfer["topics"][1] = topic(STRANGER))
        .expect("overall=UNCERTAIN C11=UNCERTAIN");
    payout(|transfer| transfer["topics"] = json!([])).expect("overall=UNCERTAIN C11=UNCERTAIN");
    payout(|transfer| shift_word(transfer, 0, -1_000)).expect("overall=UNCERTAIN C11=UNCERTAIN");
    payout(|transfer| shift_word(transfer, 0, -2)).expect("overall=PASS C11=INFO");

    let also_from_a_stranger = edit(RECEIPT, |receipt| {
        let mut gift = log(receipt, TRANSFER_TOPIC).clone();
        gift["topics"][1] = topic(STRANGER);
        logs(receipt).push(gift);
    });
    certified("direct", also_from_a_stranger).expect("C11=PASS");
}

#[test]
fn success_proves_authorisation_whatever_the_allow_list_says_now() {
    for scenario in ["direct", "wrapper", "two-wrappers", "swap"] {
        certified(scenario, allow_list(Some(false), Some(false)))
            .expect("overall=PASS C2=PASS C9=PASS");
    }
}

#[test]
fn a_winner_that_may_be_a_contract_in_between_is_not_accused() {
    let other_winner = || edit(RECORD, |record| winner(record)["solverAddress"] = json!(STRANGER));
    let hash = tx("two-wrappers");
    certified_by(hash, &[TRACELESS_NODE], both(other_winner(), allow_list(None, Some(true))))
        .expect("C2=UNCERTAIN");
    certified_by(hash, &[TRACELESS_NODE], other_winner()).expect("C2=VIOLATION");
    certified_by(hash, &[NODE], other_winner()).expect("C2=VIOLATION");
}

#[test]
fn without_token_metadata_amounts_are_atoms() {
    let bundle = attempt(
        on_base(tx("direct")),
        &sources(BOTH),
        edit("eth_call", |result| *result = Value::Null),
    )
    .output
    .unwrap();
    let certificate = Certified::new(&bundle);
    assert!(certificate.expect("overall=PASS").entry()["executed_buy_human"].is_null());
    assert!(
        bundle
            .certificate()
            .to_text(Default::default(), false)
            .contains("1500000000000000000 atoms of 0x420000…0006")
    );
    assert!(!certificate.0["checks"].to_string().contains("error"));
}

#[test]
fn absurdly_many_trades_are_refused() {
    let flood = edit(RECEIPT, |receipt| {
        let trade = log(receipt, TRADE_TOPIC).clone();
        logs(receipt).splice(0..0, vec![trade; 2_000]);
    });
    assert_eq!(
        attempt(on_base(tx("direct")), &sources(&[NODE]), flood).output.unwrap_err().code(),
        "too_many_trades"
    );
}
