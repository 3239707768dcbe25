//! From an order, or from a hash on an unknown chain, to its settlement.

use cowitness_core::Network;
use cowitness_core::certify::{Error, Subject};
use cowitness_core::fetch::Sources;
use cowitness_devnet::addresses::{USDC, WETH};
use cowitness_devnet::{OrderRequest, units};
use cowitness_tests::host::{LATENCY, endpoints};

use crate::support::*;

fn order_of(scenario: &str) -> Subject {
    on_base(DEVNET.scenario(scenario).order_uids[0])
}

fn anywhere(id: impl ToString) -> Subject {
    id.to_string().parse().unwrap()
}

fn failure(subject: Subject, tamper: impl FnMut(&mut Exchange)) -> Error {
    attempt(subject, &sources(BOTH), tamper).output.unwrap_err()
}

/// One node for each chain, named after it.
fn a_node_for_each_chain() -> Sources {
    let mut endpoints = endpoints(&[]);
    endpoints.network_rpc_urls = Network::ALL
        .iter()
        .map(|network| (*network, vec![format!("http://{network}.localhost")]))
        .collect();
    Sources::new(&endpoints).unwrap()
}

/// Only Base's node knows the transaction, and Gnosis's never answers.
fn only_on_base(exchange: &mut Exchange) {
    if exchange.url.contains("gnosis") {
        exchange.latency = 1_000_000;
    } else if !exchange.params.is_null() && !exchange.url.contains("base") {
        *exchange.result() = Value::Null;
    }
}

#[test]
fn a_hash_takes_two_round_trips_and_an_order_three() {
    for scenario in ["direct", "ten-orders", "wrapper", "hooks", "eth-flow", "staging"] {
        let trips = |subject| attempt(subject, &sources(&[NODE]), untouched).elapsed / LATENCY;
        assert_eq!(
            [trips(on_base(tx(scenario))), trips(anywhere(tx(scenario)))],
            [2, 2],
            "{scenario}"
        );
        if scenario != "staging" {
            let uid = DEVNET.scenario(scenario).order_uids[0];
            assert_eq!([trips(on_base(uid)), trips(anywhere(uid))], [3, 3], "{scenario}");
        }
    }
}

#[test]
fn all_chains_are_asked_at_once_and_none_is_waited_for() {
    let uid = DEVNET.scenario("direct").order_uids[0];
    for (subject, trips) in [(anywhere(tx("direct")), 2), (anywhere(uid), 3)] {
        let run = attempt(subject, &a_node_for_each_chain(), only_on_base);
        assert_eq!(run.elapsed, trips * LATENCY);
        assert_eq!(
            Certified::new(&run.output.unwrap()).expect("overall=PASS").0["subject"]["network"],
            "base"
        );
    }
}

#[test]
fn a_miss_names_the_chain_that_has_the_transaction() {
    let subject = anywhere(tx("direct")).on(Some(Network::Arbitrum)).unwrap();
    let error = attempt(subject, &a_node_for_each_chain(), only_on_base).output.unwrap_err();
    assert_eq!(error, Error::OtherNetwork { asked: Network::Arbitrum, found: Network::Base });
}

#[test]
fn a_miss_while_a_chain_is_down_is_that_outage() {
    let error = attempt(anywhere("ab".repeat(32)), &a_node_for_each_chain(), only_on_base)
        .output
        .unwrap_err();
    assert_eq!(error.code(), "node_unreachable");
    assert!(error.to_string().starts_with("no node of Gnosis gave"), "{error}");
}

#[test]
fn a_node_on_another_chain_gives_no_certificate() {
    let on_mainnet = anywhere(tx("direct")).on(Some(Network::Mainnet)).unwrap();
    let wrong = Error::WrongChain { served: 8453, expected: Network::Mainnet };
    assert_eq!(failure(on_mainnet, untouched), wrong);
    assert_eq!(failure(on_mainnet, refuse("eth_chainId", 403)), wrong);
    assert_eq!(
        failure(anywhere(tx("direct")), edit("eth_chainId", |id| *id = json!("0xa"))),
        Error::UnsupportedChain(10)
    );
}

#[test]
fn the_newest_fill_is_chosen_by_block_and_the_rest_are_listed() {
    let reversed = edit("trades", |trades| trades.as_array_mut().unwrap().reverse());
    let bundles = [
        attempt(order_of("partial-fill-1"), &sources(BOTH), untouched),
        attempt(order_of("partial-fill-1"), &sources(BOTH), reversed),
    ];
    for bundle in bundles.map(|run| run.output.unwrap()) {
        let subject = Certified::new(&bundle).0["subject"].clone();
        assert_eq!(subject["tx_hash"], json!(tx("partial-fill-2")));
        assert_eq!(subject["order_uid"], json!(DEVNET.scenario("partial-fill-1").order_uids[0]));
        let earlier = on_base(tx("partial-fill-1")).with_order(order_of("partial-fill-1")).unwrap();
        assert_eq!(bundle.certificate().other_fills(), [earlier]);
    }
}

#[test]
fn a_staging_order_is_found_too() {
    let bundle = attempt(order_of("staging"), &sources(BOTH), untouched).output.unwrap();
    assert_eq!(Certified::new(&bundle).expect("overall=PASS").0["subject"]["env"], "staging");
}

#[test]
fn the_order_must_be_in_the_transaction() {
    let misdirected = edit("trades", |trades| trades[0]["txHash"] = json!(tx("buy-order")));
    assert_eq!(failure(order_of("direct"), misdirected).code(), "order_not_in_transaction");
    let mismatched = on_base(tx("buy-order")).with_order(order_of("direct")).unwrap();
    assert_eq!(failure(mismatched, untouched).code(), "order_not_in_transaction");
}

#[test]
fn an_open_order_is_told_from_an_unknown_one() {
    let trader = DEVNET.node.account("a patient trader").unwrap();
    let open = DEVNET.place_order(OrderRequest::sell(&trader, units(1.0, 18), WETH, USDC)).unwrap();
    assert!(failure(on_base(open.uid), untouched).to_string().contains("its status is \"open\""));
    assert_eq!(failure(on_base("cd".repeat(56)), untouched).code(), "unknown_order");
    assert_eq!(
        failure(order_of("direct"), edit("trades", |trades| trades[0]["txHash"] = Value::Null))
            .code(),
        "unfilled_order"
    );
    assert_eq!(
        failure(order_of("direct"), edit("trades", |trades| *trades = json!({}))).code(),
        "api_unreachable"
    );
}
