//! Why each order was lost, and what would have won it.

use alloy_primitives::{Address, keccak256};
use serde_json::{Value, json};

use super::rows::*;
use super::scene::*;
use crate::backtest::auction::{Answer, NoAnswer};
use crate::backtest::row::Row;
use crate::backtest::{LossesError, Summary};
use crate::report::Terminal;

fn losses(rows: impl IntoIterator<Item = Row>) -> Value {
    serde_json::to_value(saved(&numbered(rows)).losses(None).unwrap()).unwrap()
}

/// The cause for which order P was lost.
fn cause(row: Row) -> Value {
    let all = losses([row])["orders"].take();
    let own = all.as_array().unwrap().iter().find(|it| it["order"]["uid"] == json!(uid(P)));
    own.unwrap()["cause"].clone()
}

fn changes(losses: &Value) -> Value {
    let all = losses["changes"].as_array().unwrap().iter();
    all.map(|it| (it["change"].as_str().unwrap(), it["orders"].clone())).collect()
}

#[test]
fn every_way_to_lose_has_its_cause() {
    let scene = auction(P, 800);
    let answered = |solutions: &[&[Gain]]| scene.row(&[in_time(&offer(solutions))]);
    let failed = |failure| scene.row(&[Answer { latency_ms: 1, body: Err(failure) }]);
    let mut bare = solution(&[(P, 900)]);
    bare["interactions"] = json!([]);
    let mut two = Scene::recorded(&[(P, 100), (Q, 500)]);
    two.bids.clear();
    two.bid(WINNER, &[(P, 100), (Q, 500)])["isWinner"] = true.into();
    let cases = [
        ("own_fee", row(&scene, [charging(P, 201, None)])),
        ("own_fee", row(&scene, [charging(P, 200, None)])),
        ("route", row(&auction(P, 1000), [charging(P, 50, None)])),
        ("route", answered(&[&[(P, 799)]])),
        ("tie", answered(&[&[(P, 800)]])),
        ("other_orders", row(&two, [solution(&[(P, 200), (Q, 300)])])),
        ("filtered", answered(&[&[(P, 700), (Q, 900)]])),
        ("not_proposed", answered(&[&[(P, 850)], &[(Q, 900)]])),
        ("unproven", row(&scene, [bare])),
        ("rejected", row(&scene, [charging(P, 1001, None)])),
        ("rejected", failed(NoAnswer::Status(500, Default::default()))),
        ("deadline", failed(NoAnswer::Timeout)),
        ("deadline", scene.row(&[Answer { latency_ms: 9000, ..in_time(&offer(&[&[(P, 900)]])) }])),
        ("no_bid", answered(&[])),
    ];
    for (position, (expected, row)) in cases.into_iter().enumerate() {
        assert_eq!(cause(row), expected, "case {position}");
    }
}

#[test]
fn a_fee_that_loses_is_named_with_its_amount_and_the_gap_in_price() {
    let cheap = row(&auction(P, 800), [charging(P, 298, Some(100))]);
    let dear = row(&auction(Q, 800), [charging(Q, 396, Some(250))]);
    let losses = losses([cheap, dear]);
    let keys = ["/cause", "/orders", "/score_wei", "/own_fee_wei", "/short_wei", "/median_gap_bps"];
    // The winner's trader got 9,800, so an atom is about a basis point.
    assert_eq!(at(&losses["causes"][0], keys), json!(["own_fee", 2, "1600", "694", "294", 150.0]));
    assert_eq!(changes(&losses), json!({ "no_fee": 2, "fee_at_cost": 1 }));
    assert_eq!(at(&losses["rivals"][0], ["/solver", "/orders"]), json!([WINNER, 2]));
}

#[test]
fn a_fee_that_is_taken_in_the_prices_is_a_fee_too() {
    let mut kept = solution(&[(P, 700)]);
    kept["interactions"][0]["outputs"][0]["amount"] = json!("9900");
    let losses = losses([row(&auction(P, 800), [kept])]);
    assert_eq!(at(&losses["causes"][0], ["/cause", "/own_fee_wei"]), json!(["own_fee", "200"]));
}

#[test]
fn causes_come_by_size_and_the_largest_losses_are_those_with_a_bid() {
    let silent = (0..6).map(|order| row(&auction(order, 900), []));
    let near = row(&auction(7, 800), [solution(&[(7, 797)])]);
    let far = row(&auction(8, 850), [solution(&[(8, 100)])]);
    let losses = losses(silent.chain([near, far]));
    let causes = ["/causes/0/cause", "/causes/0/score_wei", "/causes/1/cause", "/causes/1/orders"];
    assert_eq!(at(&losses, causes), json!(["no_bid", "5400", "route", 2]));
    assert_eq!(at(&losses, ["/largest/0/auction_id", "/nearest/0/auction_id"]), json!([8, 7]));
    assert_eq!(at(&losses, ["/near_misses/orders", "/lost/orders"]), json!([1, 8]));
    assert_eq!(changes(&losses), json!({ "five_bps_better": 1 }));
}

#[test]
fn an_order_that_was_already_won_is_not_lost_later() {
    let won = row(&auction(Q, 100), [solution(&[(P, 100)])]);
    let lost = row(&auction(P, 900), [solution(&[(P, 100)])]);
    let losses = losses([won, lost]);
    assert_eq!(
        at(&losses, ["/orders_won", "/lost/orders", "/orders/0/auction_id"]),
        json!([1, 1, 1])
    );
}

#[test]
fn the_winners_pools_are_listed_unless_the_engine_names_them() {
    let [shared, offered, private] = [0x51, 0x52, 0x53].map(Address::repeat_byte);
    let mut scene = auction(P, 800);
    let swap = keccak256("Swap(address,uint256,uint256,uint256,uint256,address)");
    for pool in [shared, offered, private] {
        let log = json!({ "address": pool, "topics": [swap], "data": "0x" });
        scene.mined[0]["logs"].as_array_mut().unwrap().insert(0, log);
    }
    scene.body["liquidity"] = json!([{ "id": "0", "address": offered }]);
    let mut own = solution(&[(P, 700)]);
    own["interactions"][0]["callData"] = json!(format!("0x12345678{shared:x}"));
    let losses = losses([row(&scene, [own])]);
    let pools =
        losses["pools"].as_array().unwrap().iter().map(|it| json!([it["pool"], it["in_body"]]));
    assert_eq!(pools.collect::<Value>(), json!([[offered, true], [private, null]]));
}

#[test]
fn a_solvers_real_bids_are_explained_with_no_engine() {
    let rows = [(0, Some(702)), (1, Some(800)), (2, None)].map(|(order, own)| {
        let mut scene = auction(order, 800);
        scene.settings.solvers.clear();
        own.inspect(|surplus| _ = scene.bid(RIVAL, &[(order, *surplus)]));
        scene.row(&[])
    });
    let of = |solver| {
        let mut summary = Summary::of_real_bids(solver);
        numbered(rows.clone()).iter().for_each(|row| summary.add(row));
        summary.losses(None).unwrap()
    };
    let lost = serde_json::to_value(of(RIVAL)).unwrap();
    let orders = ["/orders/0/cause", "/orders/0/gap_bps", "/orders/1/cause", "/orders/2/cause"];
    assert_eq!(at(&lost, orders), json!(["route", 100.0, "tie", "no_bid"]));
    assert!(of(RIVAL).text(Terminal::default()).contains("route or own fee"));
    assert_eq!(
        at(&serde_json::to_value(of(WINNER)).unwrap(), ["/orders_won", "/lost/orders"]),
        json!([3, 0])
    );
    assert!(flat(of(OWNER).text(Terminal::default())).contains("made no bid in any"));
    assert!(matches!(saved(&rows).losses(None), Err(LossesError::Nobody)));
}

#[test]
fn a_run_without_records_cannot_say_why_it_lost() {
    let rows = numbered([row(&Scene::won_with(&[(P, 800)]), [solution(&[(P, 1)])])]);
    assert!(matches!(saved(&rows).losses(None), Err(LossesError::NoRecords)));
}
