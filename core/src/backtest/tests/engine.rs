//! The answers of CoW's own baseline engine, which a real driver would all accept.

use serde_json::Value;

use crate::backtest::official::report::{Fate, Official, Proof};
use crate::backtest::{Limits, check_response};
use crate::{Env, Network, reference};

const ON_BASE: [&str; 8] = [
    "sell-order",
    "sell-order-dear-gas",
    "sell-order-free-gas",
    "buy-order",
    "market-order",
    "native-buy",
    "partial-order-first",
    "partial-order-again",
];
const ON_ARBITRUM: [&str; 4] =
    ["two-hops", "resting-order", "exact-route-small-gain", "exact-route-stale-price"];

fn judged(name: &str, edit: impl Fn(&mut Value)) -> Official {
    let mut vector = reference::vectors(&format!("engine/{name}.json"));
    edit(&mut vector["response"]);
    let network = if ON_BASE.contains(&name) { Network::Base } else { Network::Arbitrum };
    let [body, response] = ["request", "response"].map(|key| vector[key].to_string().into_bytes());
    check_response(network, Env::Prod, Limits::OFFICIAL, &body, &response).unwrap().official
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn every_route_is_proposed_and_recomputed_from_its_pools() {
    for name in ON_BASE.into_iter().chain(ON_ARBITRUM) {
        let official = judged(name, |_| ());
        assert_eq!(
            (official.outcome, official.n_valid),
            (Fate::Proposed, official.n_solutions),
            "{name}"
        );
        for solution in &official.solutions {
            let found = (solution.proof, solution.recomputed);
            assert_eq!(found, (Some(Proof::ConsistentAsDeclared), true), "{name}: {solution:?}");
        }
    }
    assert_eq!(judged("same-token", |_| ()).outcome, Fate::Proposed);
    assert_eq!(judged("no-liquidity", |_| ()).outcome, Fate::NoBid);
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn the_same_routes_are_unproven_if_they_claim_a_thousandth_more() {
    for name in ON_BASE.into_iter().chain(ON_ARBITRUM) {
        let official = judged(name, |response| {
            for solution in response["solutions"].as_array_mut().unwrap() {
                let output = &mut solution["interactions"][0]["outputAmount"];
                let atoms: u128 = output.as_str().unwrap().parse().unwrap();
                *output = (atoms + atoms / 1000).to_string().into();
            }
        });
        assert_eq!(official.solutions[0].reason.as_deref(), Some("overstated_output"), "{name}");
        assert_eq!(official.outcome, Fate::Unproven, "{name}");
    }
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn the_trader_gets_the_pools_output_less_the_engines_fee() {
    let bought = |name| judged(name, |_| ()).solutions[0].trades[0].bought.0.to::<u64>();
    let found = ["sell-order-free-gas", "sell-order", "sell-order-dear-gas"].map(bought);
    assert_eq!(found, [1_860_097_145, 1_860_077_336, 1_860_042_383]);
}
