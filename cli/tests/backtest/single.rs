//! One auction with an engine in it, whether or not anybody settled it.

use cowitness_devnet::addresses::{USDC, WETH};
use cowitness_devnet::{Devnet, OrderRequest, units};
use serde_json::{Value, json};

use crate::earnings::wei;
use crate::lab::*;
use crate::server::{Reply, Server};

fn auction(lab: &Lab, id: u64, flags: &str) -> Ran {
    let url = &lab.front.url;
    lab.cowitness(&format!(
        "auction {id} --network base --rpc-url {url}/rpc --api-url {url}/cow --bucket-url {url}/bucket {flags}"
    ))
}

fn engine_of(ran: Ran) -> Value {
    serde_json::from_str::<Value>(&ran.text).expect(&ran.text)["engine"].take()
}

#[test]
fn an_engine_is_shown_beside_the_real_bids_with_its_route_and_gas() {
    let (lab, id, engine) = (Lab::new(), all_ids()[0], pool_solver(1));
    let flags = format!("--solver-url {} --simulate", engine.url);
    let ran = auction(&lab, id, &flags).expect(0).says("AGREES").says("would have won");
    ran.says("yours, solution 0")
        .says("really won")
        .says("0.19998 WETH →")
        .says("succeeds at block");
    let live = engine_of(auction(&lab, id, &format!("{flags} --json")));
    assert_eq!(json!([live["rank"], live["win"]["gas_source"]]), json!([1, "simulated"]));

    let request = engine.take().pop().unwrap();
    let Reply::Whole(_, answer) = through_pool(&request, 1) else { unreachable!() };
    std::fs::write(lab.path("body.json"), &request.body).unwrap();
    std::fs::write(lab.path("answer.json"), &answer).unwrap();
    let files = "--body body.json --response answer.json";
    let saved = engine_of(auction(&lab, id, &format!("{files} --simulate --json")));
    assert_eq!(saved["win"], live["win"]);
    assert!(engine.take().is_empty());
    auction(&lab, id + 1, files).expect(3).says("the body is not that of auction");
    auction(&lab, id, "--body body.json").expect(3).says("--solver-url");

    let mut doubled: Value = serde_json::from_slice(&answer).unwrap();
    let output = &mut doubled["solutions"][0]["interactions"][0]["outputAmount"];
    *output = json!((2 * wei(output)).to_string());
    std::fs::write(lab.path("answer.json"), doubled.to_string()).unwrap();
    auction(&lab, id, &format!("{files} --simulate")).expect(0).says("reverts at block");
}

#[test]
fn an_engines_error_is_quoted() {
    let engine = Server::start(|_| Reply::Whole(422, b"missing field `owner`".to_vec()));
    let flags = format!("--solver-url {}", engine.url);
    auction(&Lab::new(), all_ids()[0], &flags).expect(0).says("http_422").says("`owner`");
}

#[test]
fn an_auction_that_nobody_settled_is_replayed_by_its_id() {
    let devnet = Devnet::start_empty().unwrap();
    let (trader, winner) = (devnet.trader("ada").unwrap(), devnet.solver("otter").unwrap());
    let amount = units(1.0, 18);
    let order = devnet.place_order(OrderRequest::sell(&trader, amount, WETH, USDC)).unwrap();
    let bid = devnet.bid(winner.address, &[(&order, amount)], 7).unwrap();
    let id = devnet.publish_auction(vec![order], vec![bid]).unwrap().id;
    devnet.node.mine_to(devnet.node.head().unwrap().0 + 40).unwrap();

    let (lab, engine) = (Lab::on(&devnet, |_| None), pool_solver(1));
    let flags = format!("--solver-url {}", engine.url);
    assert_eq!(engine_of(auction(&lab, id, &format!("{flags} --json")))["outcome"], "won");
    let backtest = lab.command(&format!("{flags} --compete --auction-id {id}")).spawn().unwrap();
    finish(backtest).expect(0).says("never settled");
    let saved = lab.saved();
    assert_eq!(saved.each("/solvers/solver1/official/outcome"), ["won"]);
    assert_eq!(saved.each("/winner_txs"), [json!([])]);
}
