//! `--liquidity baseline`, against the pools that the devnet itself lists.

use serde_json::{Value, json};

use crate::exchanges::*;
use crate::lab::*;
use crate::server::{Reply, Request, Server};

const FLAGS: &str = "--liquidity baseline";

fn without_pools(request: &Request) -> Option<Reply> {
    with_body(request, |body| body["liquidity"] = json!([]))
}

/// The body that an engine gets, and the run.
fn shown(lab: &Lab, flags: &str) -> (Value, Ran) {
    let engine = Server::start(|_| Reply::json(&json!({ "solutions": [] })));
    let (_, ran) = VENUES.sales["v3"].backtest(lab, &engine, flags);
    (engine.take().pop().unwrap().json(), ran)
}

#[test]
fn a_body_without_pools_gets_those_of_its_block() {
    let (mut listed, _) = shown(&Lab::on(&VENUES.devnet, |_| None), FLAGS);
    let lab = Lab::on(&VENUES.devnet, without_pools);
    let (mut body, ran) = shown(&lab, FLAGS);
    ran.says("--liquidity baseline added 3 pools");
    assert_eq!(lab.saved().rows[0]["pools_added"], 3);
    let (added, real) = (body["liquidity"].take(), listed["liquidity"].take());
    assert!(real.as_array().unwrap().len() > 3, "a body that has pools keeps them");
    for (id, pool) in added.as_array().unwrap().iter().enumerate() {
        let mut all = real.as_array().unwrap().iter();
        let mut expected = all.find(|it| it["address"] == pool["address"]).unwrap().clone();
        expected["id"] = json!(id.to_string());
        if pool["fee"] == "0.0005" {
            // Only a window of its ticks is read, at whose edges the full range then ends.
            let by_tick = |it: &Value| {
                let ticks = it["liquidityNet"].as_object().unwrap().iter();
                let mut ticks: Vec<(i32, Value)> =
                    ticks.map(|(at, net)| (at.parse().unwrap(), net.clone())).collect();
                ticks.sort_by_key(|(at, _)| *at);
                (ticks[0].0, ticks.last_mut().unwrap().0) = (i32::MIN, i32::MAX);
                ticks
            };
            assert_eq!(by_tick(pool), by_tick(&expected));
            expected["liquidityNet"] = pool["liquidityNet"].clone();
        }
        assert_eq!(*pool, expected);
    }
    body["deadline"] = listed["deadline"].clone();
    assert_eq!(body, listed, "nothing else is changed");

    lab.front.take();
    assert_eq!(shown(&lab, FLAGS).0["liquidity"], added);
    assert!(!lab.front.take().iter().any(|request| request.calls("eth_call")), "they are cached");
}

#[test]
fn an_engine_wins_on_the_added_pools_even_if_the_body_lacks_the_key() {
    let lab = Lab::on(&VENUES.devnet, |request| {
        with_body(request, |body| drop(body.as_object_mut().unwrap().remove("liquidity")))
    });
    let (official, _) =
        VENUES.sales["v3"].backtest(&lab, &pool_solver(1), &format!("{FLAGS} --simulate"));
    let solution = &official["solutions"][0];
    assert_eq!(
        json!([solution["outcome"], solution["proof"], solution["recomputed"]]),
        json!(["won", "simulated", true])
    );
}

#[test]
fn the_replay_of_one_auction_gets_pools_too_and_says_so() {
    let lab = Lab::on(&VENUES.devnet, without_pools);
    let (url, id) = (&lab.front.url, VENUES.sales["v3"].auction.id);
    let ran = lab.cowitness(&format!(
        "auction {id} --network base --no-public-endpoints --rpc-url {url}/rpc --api-url {url}/cow \
         --bucket-url {url}/bucket --solver-url {} {FLAGS}",
        pool_solver(1).url
    ));
    ran.expect(0).says("would have won").says("added 3 pools");
}

#[test]
fn an_auction_whose_pools_cannot_be_read_is_skipped_with_the_cause() {
    let lab = Lab::on(&VENUES.devnet, |request| {
        let pruned =
            request.calls("eth_call").then(|| Reply::rpc_error(-32000, "missing trie node"));
        pruned.or_else(|| without_pools(request))
    });
    let (body, ran) = shown(&lab, FLAGS);
    assert_eq!(body["id"], "0", "the engine is only probed");
    ran.says("could not read the pools").says("missing trie node");
    assert_eq!(lab.saved().meta()["skipped"], json!({ "pools_unavailable": 1 }));
}
