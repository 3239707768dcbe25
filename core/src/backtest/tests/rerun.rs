//! Winner selection with the solver in it.

use serde_json::{Value, json};

use super::scene::*;

#[test]
fn winners_are_taken_from_the_highest_down_and_within_the_limits() {
    let scene = Scene::won_with(&[(P, 30)]);
    let crossing = offer(&[&[(P, 5), (Q, 5)], &[(P, 3), (R, 3)], &[(Q, 3), (S, 3)]]);
    assert_eq!(scene.clone().proposing(3).official(&crossing)["score_wei"], "10");
    let many = response((0..25).map(|number| solution(&[(number, 1)])));
    assert_eq!(scene.official(&many)["score_wei"], "1");
    let mut scene = scene.proposing(99);
    assert_eq!(scene.official(&many)["score_wei"], "3");
    scene.settings.limits.max_solutions_per_solver = 99;
    assert_eq!(scene.official(&many)["score_wei"], "20");
}

#[test]
fn a_solvers_own_single_bid_filters_its_batch() {
    let official =
        Scene::won_with(&[(P, 30)]).proposing(3).official(&offer(&[&[(P, 9), (Q, 1)], &[(Q, 2)]]));
    assert_eq!([&official["score_wei"], &official["solutions"][0]["outcome"]], ["2", "filtered"]);
}

#[test]
fn a_rivals_liquidity_does_not_void_its_baseline() {
    let mut scene = Scene::recorded(&[(R, 1)]);
    scene.bid(RIVAL, &[(P, 30), (31, 0)]);
    let official = scene.official(&offer(&[&[(P, 20), (Q, 50)]]));
    let lost = official["orders"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["order"]["uid"] == json!(uid(P)))
        .unwrap();
    assert_eq!(
        [&lost["outcome"], &lost["lost_to"], &lost["behind_wei"]],
        [&json!("filtered"), &json!(RIVAL), &json!("10")]
    );
}

#[test]
fn beating_the_smaller_winner_on_its_pair_is_a_win() {
    let official = Scene::recorded(&[(P, 900), (Q, 100)]).official(&offer(&[&[(Q, 110)]]));
    let expected = json!({
        "score_wei": "110", "reference_score_wei": "1000", "uncapped_reward_wei": "10",
        "reward_wei": "0", "penalty_at_stake_wei": "100", "network_fee_wei": "0",
        "gas": null, "gas_source": null, "gas_cost_wei": null, "net_wei": null,
    });
    assert_eq!([&official["outcome"], &official["win"]], [&json!("won"), &expected]);
}

#[test]
fn the_reward_is_capped_by_fees_and_the_penalty_by_the_orders_cap() {
    let mut scene = Scene::recorded(&[(P, 100)]);
    scene.body["orders"][0]["feePolicies"] = json!([{ "volume": { "factor": 0.002 } }]);
    scene.body["orders"][0]["penaltyCapNative"] = json!("7");
    let mut net_of_fee = solution(&[(P, 980)]);
    net_of_fee["interactions"][0]["outputs"][0]["amount"] = json!(SOLD);
    let win = &scene.official(&response([net_of_fee]))["win"];
    // The fee is 9980 · 0.002 / 0.998 = 20, less rounding, and half of it caps the reward.
    let figures = ["score_wei", "reward_wei", "penalty_at_stake_wei"].map(|key| &win[key]);
    assert_eq!(figures, ["999", "9", "7"]);
}

#[test]
fn a_loss_names_the_winner_and_the_margin_and_a_tie_is_one() {
    let order = |surplus| {
        Scene::recorded(&[(P, 100)]).official(&offer(&[&[(P, surplus)]]))["orders"][0].take()
    };
    let explained =
        |order: Value| json!([order["outcome"], order["lost_to"], order["behind_on_order_wei"]]);
    assert_eq!(explained(order(60)), json!(["lost", WINNER, "40"]));
    assert_eq!(explained(order(100)), json!(["lost", WINNER, "0"]));
}

#[test]
fn a_solver_does_not_compete_with_its_own_past_bids() {
    let mut scene = Scene::recorded(&[(P, 100)]);
    scene.bid(RIVAL, &[(P, 50)]);
    scene.settings.self_address = Some(WINNER);
    assert_eq!(scene.official(&offer(&[&[(P, 60)]]))["win"]["reference_score_wei"], "50");
}

#[test]
fn a_higher_baseline_knocks_out_a_batch_that_really_won() {
    let mut scene = Scene::won_with(&[(P, 100), (Q, 10)]);
    (scene.settings.records, scene.settings.compete) = (true, true);
    scene.bid(WINNER, &[(P, 100), (Q, 10)])["isWinner"] = true.into();
    assert_eq!(scene.official(&offer(&[&[(Q, 20)]]))["outcome"], "won");
    assert_eq!(scene.official(&offer(&[&[(Q, 5)]]))["outcome"], "lost");
}

#[test]
fn an_orders_shares_add_up_to_one_on_one_basis() {
    let mut scene = Scene::recorded(&[(P, 100)]);
    // The winner's trader kept only part of its score; an equal bid must not look better.
    scene.bids[0]["orders"][0]["buyAmount"] = json!("9040");
    let terms = &scene.official(&offer(&[&[(P, 100)]]))["consistency"];
    assert_eq!([&terms["shares"], &terms["field"][format!("{WINNER:#x}")]], [0.5, 0.5]);
}

#[test]
fn published_policies_are_asked_for_only_where_fees_are_unexplained_and_then_come_first() {
    let official = |scene: &Scene, settled_in| {
        let mut auction = scene.open().ok().unwrap();
        let listings = Default::default();
        let mut trials = vec![auction.read(&in_time(&offer(&[&[(P, 1000)]])))];
        let asked = auction.unexplained(&trials, &listings);
        let fee = json!({ "policy": { "volume": { "factor": 0.002 } } });
        let trades =
            json!([{ "orderUid": uid(P), "txHash": settled_in, "executedProtocolFees": [fee] }]);
        for uid in &asked {
            auction.add_trades(*uid, &serde_json::from_str(&trades.to_string()).unwrap());
        }
        auction.price(&mut trials[0], &listings);
        let row =
            serde_json::to_value(auction.finish(trials, &listings, Default::default()).unwrap())
                .unwrap();
        let trade = &row["solvers"]["ours"]["official"]["solutions"][0]["trades"][0];
        json!([asked.len(), trade["fee_policies"], trade["bought"]])
    };
    let mut scene = Scene::recorded(&[(P, 100)]);
    assert_eq!(official(&scene, hash(0)), json!([0, "confirmed", "10000"]));
    // The winner scored 18 more than its trader's surplus, which no rate of the schedule gives.
    scene.bids[0]["score"] = json!("118");
    assert_eq!(official(&scene, hash(0)), json!([1, "published", "9980"]));
    assert_eq!(official(&scene, hash(5)), json!([1, "unknown", "10000"]));
}
