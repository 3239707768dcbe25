//! Arbitrum auction 8339027, as recorded by cow-backtester.

use serde_json::{Value, json};

use super::scene::*;
use crate::backtest::Settings;
use crate::{Env, Network, reference};

fn scene() -> Scene {
    let body = reference::vectors("arbitrum_8339027/body_8339027_trimmed.json");
    let mut scene = Scene::won_with(&[]);
    let order = &body["orders"][0];
    scene.bids = vec![json!({
        "solverAddress": WINNER, "ranking": 1, "isWinner": true, "score": "769523899186",
        "orders": [{
            "id": order["uid"], "sellToken": order["sellToken"], "buyToken": order["buyToken"],
            "sellAmount": "2385464", "buyAmount": "2385773",
        }],
    })];
    scene.mined = vec![reference::vectors("arbitrum_8339027/settlement_8339027.json")];
    let arbitrum = Settings::new(Network::Arbitrum, Env::Prod);
    let settings = Settings { records: true, solvers: scene.settings.solvers.clone(), ..arbitrum };
    Scene { id: 8_339_027, settings, body, ..scene }
}

fn answer(scene: &Scene, [sell, buy]: [u64; 2], fee: u64) -> Value {
    let order = &scene.body["orders"][0];
    let mut solution = solution(&[(P, 0)]);
    solution["prices"] = json!({ order["sellToken"].as_str().unwrap(): sell, order["buyToken"].as_str().unwrap(): buy });
    solution["trades"] = json!([{ "kind": "fulfillment", "order": order["uid"], "executedAmount": 2_385_464 - fee, "fee": fee }]);
    solution["interactions"][0]["inputs"] =
        json!([{ "token": order["sellToken"], "amount": 2_385_464 }]);
    solution["interactions"][0]["outputs"] =
        json!([{ "token": order["buyToken"], "amount": 2_386_578 }]);
    response([solution])
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn the_winners_own_prices_give_its_surplus_and_its_official_score() {
    let scene = scene();
    let row = scene.json(&answer(&scene, [2_386_576, 2_385_463], 0));
    let entry = &row["solvers"]["ours"];
    assert_eq!([&row["winner_surplus_wei"], &entry["best_surplus_wei"]], [767_957_704_005_u64; 2]);
    assert_eq!(row["winner_fee_wei"], 420_262_373_707_u64);
    let trade = &entry["official"]["solutions"][0]["trades"][0];
    let figures = [&entry["official"]["score_wei"], &trade["bought"], &trade["fee_policies"]];
    assert_eq!(figures, ["769523899186", "2385773", "confirmed"]);
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn surplus_that_is_kept_as_a_fee_or_cannot_pay_the_volume_fee_is_no_score() {
    let scene = scene();
    let padded = scene.official(&answer(&scene, [2_386_578, 2_385_464], 1470));
    assert_eq!(
        [&padded["score_wei"], &padded["solutions"][0]["score_wei"]],
        ["0", "522065060"],
        "one atom"
    );
    let thin = scene.official(&answer(&scene, [2_385_117, 2_385_464], 0));
    assert_eq!(thin["dropped"], json!({ "limit_after_fees": 1 }));
}
