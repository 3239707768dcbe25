//! A driver that merges its engine's solutions.

use serde_json::{Value, json};

use super::scene::*;

fn merging(most_orders: usize) -> Scene {
    let mut scene = Scene::recorded(&[(P, 1)]);
    scene.settings.driver.merge_solutions = true;
    scene.settings.driver.max_orders_per_merged_solution = most_orders;
    scene
}

fn best(scene: &Scene, answer: &Value) -> Value {
    let official = scene.official(answer);
    json!([official["score_wei"], official["solutions"][0]["merged_ids"], official["n_valid"]])
}

#[test]
fn solutions_are_merged_up_to_the_limit_and_only_if_asked() {
    let four = offer(&[&[(P, 10)], &[(Q, 20)], &[(R, 30)], &[(S, 40)]]);
    assert_eq!(best(&Scene::recorded(&[(P, 1)]), &four), json!(["40", null, 4]));
    assert_eq!(best(&merging(3), &four), json!(["90", [1, 2, 3], 14]));
    assert_eq!(best(&merging(4), &four), json!(["100", [0, 1, 2, 3], 15]));
    assert_eq!(best(&merging(3), &offer(&[&[(P, 10)], &[(P, 20)]])), json!(["20", null, 2]));
}

#[test]
fn shared_tokens_must_be_priced_in_one_ratio() {
    let with_prices = |first: [u64; 2], second: [u64; 2]| {
        let priced = |gain, prices: [u64; 2]| {
            let mut solution = solution(&[gain]);
            solution["prices"][format!("{:#x}", token(60))] = json!(prices[0]);
            solution["prices"][format!("{:#x}", token(61))] = json!(prices[1]);
            solution
        };
        best(&merging(3), &response([priced((P, 10), first), priced((Q, 20), second)]))
    };
    assert_eq!(with_prices([2, 4], [6, 12]), json!(["30", [0, 1], 3]));
    assert_eq!(with_prices([6, 12], [2, 4]), json!(["30", [0, 1], 3]));
    assert_eq!(with_prices([2, 4], [6, 13]), json!(["20", null, 2]));
}

#[test]
fn only_the_first_ten_solutions_are_kept() {
    let answer = response((0..12).map(|number| solution(&[(number, u64::from(number))])));
    let official = merging(1).official(&answer);
    assert_eq!(
        json!([official["score_wei"], official["dropped"]]),
        json!(["9", { "past_merge_limit": 2 }])
    );
}

#[test]
fn a_merge_fails_with_its_faulty_part_and_leaves_the_other() {
    let mut broken = solution(&[(Q, 20)]);
    broken["prices"][format!("{:#x}", token(2))] = json!(8000);
    let official = merging(3).official(&response([solution(&[(P, 10)]), broken]));
    assert_eq!(
        json!([official["score_wei"], official["dropped"]]),
        json!(["10", { "limit_violation": 2 }])
    );
}
