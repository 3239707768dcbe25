//! Settlements of other dates, and fee schedules that a user adds.

use cowitness_core::FeeSchedules;

use crate::support::*;

const NOVEMBER_2023: u64 = 1_700_000_000;
const MARCH_2025: u64 = 1_741_000_000;
const NOVEMBER_2026: u64 = 1_795_000_000;

fn dated(time: u64) -> impl FnMut(&mut Exchange) {
    edit("eth_getBlockByNumber", move |block| block["timestamp"] = json!(format!("{time:#x}")))
}

/// The API has the order, but neither the record nor the trade.
fn unrecorded() -> impl FnMut(&mut Exchange) {
    both(refuse(RECORD, 404), refuse("trades", 404))
}

#[test]
fn a_certificate_names_the_rules_that_fit() {
    let certificate = certified("direct", refuse("trades", 500));
    assert_eq!(
        certificate.expect("C17=PASS").check("C17")["rule"],
        "the fee schedule of February 2026"
    );
    assert_eq!(certificate.expect("C19=PASS").check("C19")["rule"], "cip67_all_pairs");
    let old = certified("direct", dated(MARCH_2025));
    assert_eq!(old.expect("C19=PASS").check("C19")["rule"], "single_winner");
}

#[test]
fn a_trade_of_2023_paid_no_protocol_fee() {
    let certificate = certified("direct", both(dated(NOVEMBER_2023), unrecorded()));
    let money = &certificate.entry()["money"];
    assert_eq!([&money["protocol_fee"]["atoms"], &money["partner_fee"]["atoms"]], ["0", "0"]);
    assert_eq!(money["fees_estimated"], false);
}

#[test]
fn an_estimate_above_all_that_was_paid_is_withdrawn() {
    let protocol_fee = |volume_factor: f64| {
        let schedule =
            json!({ "schedule": [{ "name": "steep", "volume_factors": [volume_factor] }] });
        let schedules: FeeSchedules = serde_json::from_value(schedule).unwrap();
        let sources = sources(BOTH).with_fee_schedules(schedules);
        let run = attempt(on_base(tx("direct")), &sources, unrecorded());
        amount(&Certified::new(&run.output.unwrap()).entry()["money"]["protocol_fee"]["atoms"])
    };
    let usual =
        amount(&certified("direct", unrecorded()).entry()["money"]["protocol_fee"]["atoms"]);
    assert!(protocol_fee(0.000_001) < usual);
    assert_eq!(protocol_fee(0.5), usual);
}

#[test]
fn a_record_too_large_to_replay_does_not_pass() {
    let crowded = edit(RECORD, |record| {
        let mut other = winner(record).clone();
        other["txHash"] = Value::Null;
        other["solverAddress"] = json!(STRANGER);
        record["solutions"].as_array_mut().unwrap().extend(vec![other; 501]);
    });
    certified("direct", crowded).expect("overall=UNCERTAIN C19=UNCERTAIN");
}

#[test]
fn a_filtered_quote_is_no_fast_path_for_an_order_that_never_asked_for_it() {
    let filtered = || {
        edit(RECORD, |record| {
            let mut quote = winner(record).clone();
            let changes = json!({
                "txHash": null, "isWinner": false, "filteredOut": true, "score": "0", "ranking": 99,
            });
            quote.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
            record["solutions"].as_array_mut().unwrap().push(quote);
        })
    };
    let certificate = certified("direct", both(dated(NOVEMBER_2026), filtered()));
    assert!(certificate.expect("C19=UNCERTAIN").detail("C19").contains("although it is fair"));
    let unlisted =
        certified("direct", both(both(dated(NOVEMBER_2026), filtered()), refuse(ORDER, 404)));
    assert!(unlisted.expect("C19=UNCERTAIN").detail("C19").contains("only the fast path"));
}
