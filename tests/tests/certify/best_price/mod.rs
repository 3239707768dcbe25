//! C21 against the real Uniswap and Balancer.

mod nodes;
mod pools;
mod seeded;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use alloy_primitives::{B256, I256};
use cowitness_core::certify::{Bundle, certify, certify_best_price};
use cowitness_devnet::Devnet;
use cowitness_devnet::exchanges::PoolWorld;
use cowitness_tests::host::{self, LATENCY};

use crate::support::*;

/// A world to which nothing more is added, and its settlements by name.
static PLAYED: LazyLock<(PoolWorld, BTreeMap<&str, B256>)> = LazyLock::new(|| {
    let world = new_world();
    let played = world.play().unwrap().into_iter().collect();
    (world, played)
});

fn new_world() -> PoolWorld {
    PoolWorld::open(Devnet::start_empty().unwrap()).unwrap()
}

fn run(
    world: &PoolWorld,
    tx: B256,
    nodes: &[&str],
    tamper: impl FnMut(&mut Exchange),
) -> Run<Bundle> {
    let session = certify_best_price(&sources(nodes), on_base(tx));
    let Run { output, exchanges, elapsed } = host::run(&world.devnet, session, tamper).unwrap();
    Run { output: output.unwrap(), exchanges, elapsed }
}

fn checked(world: &PoolWorld, tx: B256) -> Certified {
    Certified::new(&run(world, tx, &[NODE], untouched).output)
}

fn played(name: &str, tamper: impl FnMut(&mut Exchange)) -> Certified {
    Certified::new(&run(&PLAYED.0, PLAYED.1[name], &[NODE], tamper).output)
}

fn atoms(value: &Value) -> I256 {
    value.as_str().unwrap().parse().unwrap()
}

impl Certified {
    fn price(&self) -> &Value {
        &self.check("C21")["orders"][0]
    }

    /// The first trade has this outcome, and `words` are among its sentence's.
    #[track_caller]
    fn expect_price(&self, outcome: &str, words: &str) -> &Self {
        let sentence = self.price()["sentence"].as_str().unwrap();
        assert!(
            self.price()["outcome"] == outcome && sentence.contains(words),
            "{:#}",
            self.price()
        );
        self
    }

    fn warnings(&self) -> String {
        self.0["warnings"].to_string()
    }
}

#[test]
fn a_fair_price_passes_and_names_the_route_and_what_was_searched() {
    let fair = played("fair", untouched);
    fair.expect("overall=PASS C21=PASS")
        .expect_price("meets", "WETH/USDC 0.05% pool of Uniswap V3");
    assert_eq!(fair.price()["route"][0]["pool"], json!(PLAYED.0.usdc_v3.address));
    assert!(fair.detail("C21").ends_with("Searched: Uniswap V2, Uniswap V3, Balancer V2."));
    // All that it lost is the network fee of 0.00001 ETH, less the route's own gas.
    assert!((1..25_000).contains(&atoms(&fair.price()["gap_atoms"]).as_i64()));
    assert_eq!(fair.warnings(), "[]");
}

#[test]
fn a_poor_price_is_grounds_for_a_claim_until_a_day() {
    let poor = played("poor", untouched);
    poor.expect("overall=UNCERTAIN C3=PASS C21=UNCERTAIN");
    poor.expect_price("below", "grounds for a claim under CoW's best-price rule until 2026-12-21");
    assert_eq!(poor.price()["gap_bps"].as_f64().unwrap().round(), 100.0);
    assert!(poor.0["summary"].as_str().unwrap().ends_with("public pools offered a better price."));
    assert!(poor.warnings().contains("Below the baseline"));

    let a_year_later = |exchange: &mut Exchange| {
        if exchange.params[0] == "finalized" {
            exchange.result()["timestamp"] = json!(1_822_000_000);
        }
    };
    let late = played("poor", a_year_later);
    assert_eq!(late.expect_price("below", "which has passed").price()["claim_expired"], true);
}

#[test]
fn a_price_that_was_fair_at_any_state_is_no_grounds() {
    played("poor-only-at-the-end", untouched).expect("C21=PASS");
    for (name, words) in [
        ("poor-but-for-one-block", "no such gap at block"),
        ("poor-but-inside-a-block", "moved inside a block"),
    ] {
        played(name, untouched).expect("overall=PASS C21=INFO").expect_price("uncertain", words);
    }
}

#[test]
fn a_high_network_fee_excuses_the_gap_and_is_pointed_out_with_or_without_the_check() {
    let with = played("high-network-fee", untouched);
    with.expect("C21=INFO").expect_price("uncertain", "network fee");
    let session = certify(&sources(&[NODE]), on_base(PLAYED.1["high-network-fee"]));
    let without =
        Certified::new(&host::run(&PLAYED.0.devnet, session, untouched).unwrap().output.unwrap());
    assert_eq!(without.expect("C21=-").warnings(), with.warnings());
    assert!(with.warnings().contains("ETH) for gas, but the whole transaction cost 0.000000"));

    let costly_data = edit(RECEIPT, |receipt| receipt["l1Fee"] = json!("0x2386f26fc10000"));
    assert_eq!(played("high-network-fee", costly_data).warnings(), "[]", "half of it was spent");
}

#[test]
fn a_fair_price_takes_two_more_round_trips_and_a_poor_one_five() {
    let trips = |name| run(&PLAYED.0, PLAYED.1[name], &[NODE], untouched).elapsed / LATENCY;
    assert_eq!(["fair", "poor", "poor-two-hops"].map(trips), [4, 7, 7]);
}

#[test]
fn only_the_full_verifier_takes_a_bundle_with_the_check() {
    let bundle = run(&PLAYED.0, PLAYED.1["fair"], &[NODE], untouched).output;
    assert_eq!(bundle.certificate().claim(), None);
}

#[test]
fn each_command_of_a_claim_gives_the_amount_that_it_names() {
    for (name, commands) in [("poor", 2), ("poor-two-hops", 4)] {
        let claim = run(&PLAYED.0, PLAYED.1[name], &[NODE], untouched)
            .output
            .certificate()
            .claim()
            .unwrap();
        let lines: Vec<_> = claim.lines().map(str::trim).collect();
        let quotes: Vec<_> = lines.windows(2).filter(|pair| pair[1].starts_with("curl")).collect();
        assert_eq!(quotes.len(), commands, "{claim}");
        for pair in quotes {
            let request: Value = serde_json::from_str(pair[1].split('\'').nth(3).unwrap()).unwrap();
            let answer = PLAYED.0.devnet.node.rpc("eth_call", request["params"].clone()).unwrap();
            let word = if pair[0].contains("first word") { 0 } else { 2 };
            let expected = pair[0].rsplit("0x").next().unwrap().trim_end_matches('.');
            assert_eq!(answer.as_str().unwrap()[2 + 64 * word..][..64], format!("{expected:0>64}"));
        }
    }
}

#[test]
fn without_a_record_or_published_fees_nothing_is_claimed() {
    let unrecorded = played("poor", |it| {
        if it.is(RECORD) {
            it.refuse(404)
        }
    });
    unrecorded.expect("C21=INFO").expect_price("not_checked", "without the auction's record");
    let no_start = edit(RECORD, |record| record["auctionStartBlock"] = Value::Null);
    played("poor", no_start).expect_price("not_checked", "names no first block");
    let unpublished = |it: &mut Exchange| {
        if it.is("v2/trades") {
            it.refuse(404)
        }
    };
    played("poor", unpublished).expect_price("uncertain", "has not published this trade's fees");
}

#[test]
fn without_the_auctions_body_balancer_is_said_not_to_be_searched() {
    let no_body = |it: &mut Exchange| {
        if it.is("/auction/") {
            it.refuse(404)
        }
    };
    assert!(
        played("fair", no_body)
            .expect("C21=PASS")
            .detail("C21")
            .contains("Balancer was not searched")
    );
    played("poor-two-hops", no_body).expect_price("not_checked", "no baseline pool");
}

#[test]
fn a_pool_gives_the_dollar_price_that_the_auction_lacks() {
    let no_record = |it: &mut Exchange| {
        if it.is(RECORD) {
            it.refuse(404)
        }
    };
    let sale_of_cow = played("poor-only-at-the-end", no_record);
    let dollars: f64 = sale_of_cow.entry()["value_usd"].as_str().unwrap().parse().unwrap();
    assert_eq!(sale_of_cow.entry()["usd_source"], "pool");
    assert!((4_900.0..5_000.0).contains(&dollars), "two ether, less fees: {dollars}");
}
