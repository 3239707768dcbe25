//! An old auction is judged by the rules of its day.

use serde_json::json;

use super::rows::*;
use super::scene::*;

fn on(day: &str, mut scene: Scene) -> Scene {
    scene.body["deadline"] = json!(format!("{day}T00:00:00Z"));
    scene
}

#[test]
fn before_the_combinatorial_auction_only_the_highest_score_won() {
    let result = |day, surplus| {
        let official = on(day, auction(P, 500)).official(&offer(&[&[(Q, surplus)]]));
        let order =
            official["orders"].as_array().unwrap().iter().find(|it| it["offer"].is_object());
        json!([
            official["outcome"],
            order.unwrap()["behind_wei"],
            official["win"]["reference_score_wei"]
        ])
    };
    assert_eq!(result("2026-09-01", 400), json!(["won", null, "500"]));
    assert_eq!(result("2025-03-01", 400), json!(["lost", "100", null]));
    assert_eq!(result("2025-03-01", 600), json!(["won", null, "500"]));
}

#[test]
fn before_cip_65_a_buy_order_was_scored_in_its_sell_token() {
    let score = |day| {
        let mut scene = on(day, auction(Q, 1));
        scene.body["orders"][0]["kind"] = json!("buy");
        let mut bid = solution(&[(P, 0)]);
        bid["prices"][format!("{:#x}", token(1))] = json!("9000");
        bid["trades"][0]["executedAmount"] = json!("9000");
        bid["interactions"][0]["inputs"][0]["amount"] = json!("9000");
        scene.official(&response([bid]))["solutions"][0]["score_wei"].take()
    };
    // It saves 1,000 of the sell token, which is 900 of the buy token at its limit.
    assert_eq!([score("2025-03-01"), score("2026-09-01")], ["1000", "900"]);
}

#[test]
fn scores_that_their_solvers_chose_are_not_competed_with() {
    let official = on("2024-01-01", auction(P, 100)).official(&offer(&[&[(P, 500)]]));
    assert_eq!(official["outcome"], "proposed");
}
