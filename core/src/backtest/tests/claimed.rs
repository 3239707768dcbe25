//! The keys that cow-backtester has.

use serde_json::{Value, json};

use super::scene::*;
use crate::backtest::auction::{Answer, NoAnswer};

fn edited(edit: impl Fn(&mut Value)) -> Value {
    let mut solution = solution(&[(P, 30)]);
    edit(&mut solution);
    Scene::won_with(&[(P, 30)]).entry(&response([solution]))
}

#[test]
fn the_winners_prices_give_its_surplus_once_in_any_spelling() {
    let mut in_hex = solution(&[(P, 30)]);
    in_hex["trades"][0]["executedAmount"] = json!("0x2710");
    let entry = Scene::won_with(&[(P, 30)]).entry(&response([solution(&[(P, 30)]), in_hex]));
    assert_eq!([&entry["best_surplus_wei"], &entry["n_valid"]], [30, 2]);
}

#[test]
fn each_fault_voids_its_solution_with_a_reason() {
    let sell_token = format!("{:#x}", token(0));
    let faults: [(&str, Edit<'_>); 11] = [
        ("malformed", &|it| *it = Value::Null),
        ("malformed", &|it| it["trades"] = json!(["junk"])),
        ("bad_numeric", &|it| it["trades"][0]["executedAmount"] = json!(-5)),
        ("bad_numeric", &|it| it["prices"][&sell_token] = json!(format!("0x1{}", "0".repeat(64)))),
        ("udcp_violation", &|it| it["prices"][sell_token.to_uppercase()] = json!("9031")),
        ("unknown_trade_kind", &|it| it["trades"][0]["kind"] = json!("swap")),
        ("missing_executed", &|it| it["trades"][0]["executedAmount"] = Value::Null),
        ("duplicate_trade", &|it| {
            it["trades"] = json!([it["trades"][0], it["trades"][0], it["trades"][0]])
        }),
        ("missing_price", &|it| it["prices"][&sell_token] = json!("0")),
        ("fok_mismatch", &|it| it["trades"][0]["fee"] = json!("1")),
        ("limit_violation", &|it| {
            (it["trades"][0]["executedAmount"], it["trades"][0]["fee"]) = (json!(1), json!(9999));
        }),
    ];
    for (reason, edit) in faults {
        let entry = edited(edit);
        assert_eq!([&entry["invalid"], &entry["n_valid"]], [&json!({ reason: 1 }), &json!(0)]);
    }
}

#[test]
fn a_fill_at_the_limit_is_valid_with_no_surplus() {
    let entry = Scene::won_with(&[(P, 30)]).entry(&offer(&[&[(P, 0)]]));
    assert_eq!(
        [&entry["n_valid"], &entry["valid_zero_surplus"], &entry["best_surplus_wei"]],
        [1, 1, 0]
    );
}

#[test]
fn the_best_combination_is_searched_for() {
    let entry =
        Scene::won_with(&[(P, 30)]).entry(&offer(&[&[(P, 5), (Q, 5)], &[(P, 6)], &[(Q, 6)]]));
    assert_eq!([&entry["best_surplus_wei"], &entry["best_single_wei"]], [12, 10]);
}

#[test]
fn only_a_batch_below_a_baseline_is_unfair_and_only_with_a_record() {
    let answer = offer(&[&[(P, 29), (Q, 50)], &[(P, 1)]]);
    let entry = Scene::recorded(&[(P, 30)]).entry(&answer);
    assert_eq!(
        [&entry["fairness_filtered"], &entry["n_valid"], &entry["best_surplus_wei"]],
        [1, 1, 1]
    );
    let entry = Scene::won_with(&[(P, 30)]).entry(&answer);
    assert_eq!(
        [&entry["fairness"], &entry["best_surplus_wei"]],
        [&json!("not_evaluated"), &json!(79)]
    );
}

#[test]
fn the_rank_is_that_of_one_solution_among_unfiltered_bids() {
    let mut scene = Scene::recorded(&[(P, 1000)]);
    scene.bid(RIVAL, &[(P, 999), (Q, 999)])["filteredOut"] = true.into();
    let rank = &scene.entry(&offer(&[&[(P, 400)], &[(Q, 400)], &[(R, 400)]]))["field_rank"];
    let figures =
        ["rank", "rank_combined", "field_size", "filtered_out_bids"].map(|key| &rank[key]);
    assert_eq!(figures, [2, 1, 1, 1]);
    assert_eq!(
        [&rank["gap_to_winner_bps"], &rank["beats_winner"]],
        [&json!(6000.0), &json!(false)]
    );
}

#[test]
fn a_failure_is_never_an_abstention() {
    let body = |text: &'static str| Ok(text.into());
    let failures = [
        (5, body("{}"), ["bad_schema", "SolverDtoError", "SolverDeserializeError"]),
        (
            5,
            body(r#"{"solutions":{}}"#),
            ["bad_schema", "SolverDtoError", "SolverDeserializeError"],
        ),
        (
            5,
            body(r#"{"error":{"code":"other"}}"#),
            ["bad_schema", "SolverDtoError", "SolverCustomError"],
        ),
        (5, body("[]"), ["bad_json", "SolverDeserializeError", "SolverDeserializeError"]),
        (4621, body(r#"{"solutions":[]}"#), ["late", "DeadlineExceeded", "DeadlineExceeded"]),
        (9620, Err(NoAnswer::Timeout), ["timeout", "DeadlineExceeded", "DeadlineExceeded"]),
        (
            5,
            Err(NoAnswer::Status(500, Default::default())),
            ["http_500", "SolverHttpError", "SolverHttpError"],
        ),
    ];
    for (latency_ms, body, expected) in failures {
        let (_, entry) =
            Scene::won_with(&[(P, 30)]).row(&[Answer { latency_ms, body }]).solvers.remove(0);
        let official = entry.official.unwrap().rejection.unwrap().driver_result;
        assert_eq!([entry.solve_error.unwrap(), entry.driver_result.unwrap(), official], expected);
        assert_eq!(entry.n_solutions, None);
    }
}
