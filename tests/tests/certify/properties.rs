//! Seeded properties of the whole certifier.

use cowitness_core::certify::{Subject, Verdict};
use cowitness_core::fetch::TransportError;
use cowitness_devnet::Scenario;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::support::*;

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(87),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn scenario(is_wanted: fn(&Scenario) -> bool) -> impl Strategy<Value = &'static str> {
    select(
        DEVNET
            .scenarios()
            .iter()
            .filter(|scenario| is_wanted(scenario))
            .map(|scenario| scenario.name)
            .collect::<Vec<_>>(),
    )
}

fn fail(exchange: &mut Exchange, how: u8) {
    match how {
        0 if exchange.params.is_null() => exchange.refuse(404),
        0 => *exchange.result() = Value::Null,
        1 => exchange.refuse(403),
        2 => exchange.refuse(200),
        3 => exchange.failure = Some(TransportError::TimedOut),
        4 => exchange.rpc_error(-32000, "no"),
        _ => {}
    }
}

/// Every place in a JSON value, as a pointer.
fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| pointers(value, format!("{at}/{key}"), all))
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, value)| pointers(value, format!("{at}/{index}"), all)),
        _ => {}
    }
    all.push(at);
}

fn mangle(json: &mut Value, place: Index, spot: Index, how: u8) {
    let mut all = Vec::new();
    pointers(json, String::new(), &mut all);
    let Some(value) = json.pointer_mut(place.get::<String>(&all)) else { return };
    let mut text = value
        .as_str()
        .filter(|text| text.is_ascii() && !text.is_empty())
        .unwrap_or("0x00")
        .to_owned();
    let spot = spot.index(text.len());
    *value = match how {
        0 => Value::Null,
        1 => json!([]),
        2 => json!("0"),
        3 => json!(alloy_primitives::U256::MAX.to_string()),
        4 => json!(text[..spot & !1]),
        _ => {
            text.replace_range(spot..=spot, if how == 5 { "f" } else { "1" });
            json!(text)
        }
    };
}

/// The verdict, if there is a certificate. Rendering it and verifying its bundle must work too.
fn verdict(scenario: &str, nodes: &[&str], tamper: impl FnMut(&mut Exchange)) -> Option<Verdict> {
    let bundle = attempt(on_base(tx(scenario)), &sources(nodes), tamper).output.ok()?;
    Certified::new(&bundle);
    let certificate = bundle.certificate();
    assert!(
        !certificate.to_text(Default::default(), true).is_empty()
            && !certificate.to_html().is_empty()
    );
    Some(certificate.overall())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn losing_any_responses_never_accuses_an_honest_solver(name in scenario(|s| s.honest), faults in vec(0..14_u8, 64)) {
        // A request fails the same way whenever it is repeated, so retrying does not hide the loss.
        let mut seen = Vec::new();
        let lose = |exchange: &mut Exchange| {
            let request = format!("{} {}", exchange.what, exchange.params);
            let position = seen.iter().position(|other| *other == request).unwrap_or(seen.len());
            seen.extend((position == seen.len()).then_some(request));
            fail(exchange, faults[position % faults.len()]);
        };
        prop_assert_ne!(verdict(name, BOTH, lose), Some(Verdict::Violation));
    }

    #[test]
    fn a_node_that_garbles_its_answers_never_accuses_an_honest_solver(
        // Where no call can be read, the node's logs and trace are all that there is.
        name in scenario(|s| s.honest && !["opaque-contract", "swap", "ten-orders"].contains(&s.name)),
        what in select(vec![TX, RECEIPT, RECEIPT, "debug_trace", "eth_call", "eth_getBlock"]),
        (place, spot, how) in (any::<Index>(), any::<Index>(), 0..7_u8),
    ) {
        let garble = edit(what, |result| mangle(result, place, spot, how));
        prop_assert_ne!(verdict(name, &[NODE], garble), Some(Verdict::Violation));
    }

    #[test]
    fn no_answer_of_the_api_causes_a_panic(
        name in scenario(|s| s.name != "ten-orders"),
        what in select(vec![RECORD, RECORD, ORDER, "trades"]),
        changes in vec((any::<Index>(), any::<Index>(), 0..7_u8), 1..6),
    ) {
        let garble = edit(what, |result| changes.iter().for_each(|(place, spot, how)| mangle(result, *place, *spot, *how)));
        prop_assert!(verdict(name, &[NODE], garble).is_some());
    }

    #[test]
    fn no_subject_causes_a_panic(text in "(https?://)?(explorer.cow.fi|basescan.org)?(/tx|/orders|[/?#=&]|\\PC{0,3}|0x[0-9a-f]{64}){0,6}") {
        if let Err(error) = text.parse::<Subject>() {
            prop_assert_eq!(error.code(), "bad_subject");
        }
    }
}
