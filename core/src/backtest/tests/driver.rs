//! What the official driver makes of an answer, and whether its prices are proven.

use alloy_primitives::{Bytes, U256};
use serde_json::{Value, json};

use super::scene::*;

/// The result of a good solution on `Q`, and one on `P` that `edit` changes.
pub(super) fn edited(scene: &Scene, edit: Edit<'_>) -> Value {
    let mut solution = solution(&[(P, 30)]);
    edit(&mut solution);
    scene.official(&response([self::solution(&[(Q, 5)]), solution]))
}

pub(super) fn remove(object: &mut Value, key: &str) {
    object.as_object_mut().unwrap().remove(key);
}

#[test]
fn one_fault_loses_the_whole_response() {
    let swap = json!({
        "kind": "liquidity", "internalize": false, "id": "9", "inputToken": token(0),
        "outputToken": token(1), "inputAmount": "1", "outputAmount": "1",
    });
    let faults: [(&str, Edit<'_>); 12] = [
        ("unreadable", &|it| remove(it, "id")),
        ("unreadable", &|it| remove(it, "interactions")),
        ("unreadable", &|it| it["trades"][0]["executedAmount"] = json!(" 10000 ")),
        ("unreadable", &|it| it["trades"][0]["fee"] = json!(false)),
        ("unreadable", &|it| {
            it["trades"][0]["order"] = json!(uid(P).to_string().replace("0x", "0X"))
        }),
        ("unreadable", &|it| it["trades"] = json!([{ "kind": "jit" }])),
        ("duplicate_trade", &|it| it["trades"] = json!([it["trades"][0], it["trades"][0]])),
        ("unknown_order", &|it| it["trades"][0]["order"] = json!(uid(31))),
        ("fok_mismatch", &|it| it["trades"][0]["fee"] = json!(1)),
        ("missing_price", &|it| it["prices"] = json!({})),
        ("unknown_liquidity", &|it| it["interactions"] = json!([swap])),
        ("bad_gas_fees", &|it| {
            it["maxFeePerGas"] = json!(U256::MAX);
            it["maxPriorityFeePerGas"] = json!("1");
        }),
    ];
    for (reason, edit) in faults {
        let official = edited(&Scene::won_with(&[(P, 30)]), edit);
        let label =
            if reason == "unreadable" { "SolverDeserializeError" } else { "SolverDtoError" };
        let rejection = &official["rejection"];
        assert_eq!(
            [&rejection["reason"], &rejection["driver_result"], &official["score_wei"]],
            [reason, label, "0"]
        );
    }
}

#[test]
fn a_partial_order_takes_no_more_than_is_open() {
    let mut scene = Scene::won_with(&[(P, 30)]);
    scene.body["orders"][0]["partiallyFillable"] = json!(true);
    assert_eq!(
        edited(&scene, &|it| it["trades"][0]["fee"] = json!(1))["rejection"]["reason"],
        "overfill"
    );
}

#[test]
fn an_absent_fee_is_zero_and_an_orders_class_does_not_matter() {
    let mut scene = Scene::won_with(&[(P, 30)]);
    let expected = edited(&scene, &|_| ())["score_wei"].take();
    assert_ne!(expected, "0");
    assert_eq!(edited(&scene, &|it| remove(&mut it["trades"][0], "fee"))["score_wei"], expected);
    scene.body["orders"][0]["class"] = json!("market");
    assert_eq!(edited(&scene, &|_| ())["score_wei"], expected);
    remove(&mut scene.body["orders"][0], "class");
    assert_eq!(edited(&scene, &|_| ())["score_wei"], expected);
}

#[test]
fn a_response_over_the_drivers_limit_is_rejected() {
    let mut scene = Scene::won_with(&[(P, 30)]);
    scene.settings.limits.max_response_bytes = 100;
    assert_eq!(edited(&scene, &|_| ())["rejection"]["driver_result"], "SolverHttpError");
}

#[test]
fn other_faults_drop_only_their_solution() {
    let scale = |it: &mut Value| {
        for price in it["prices"].as_object_mut().unwrap().values_mut() {
            *price =
                json!((price.as_str().unwrap().parse::<U256>().unwrap() << 240_usize).to_string());
        }
    };
    let faults: [(&str, Edit<'_>); 4] = [
        ("overflow", &scale),
        ("no_scoring_trade", &|it| it["trades"] = json!([])),
        ("limit_violation", &|it| it["prices"][format!("{:#x}", token(0))] = json!(8999)),
        ("untrusted_internalization", &|it| it["interactions"][0]["internalize"] = json!(true)),
    ];
    for (reason, edit) in faults {
        let official = edited(&Scene::won_with(&[(P, 30)]), edit);
        assert_eq!(
            [&official["dropped"], &official["score_wei"]],
            [&json!({ reason: 1 }), &json!("5")]
        );
    }
    let same_id = json!({ "solutions": [solution(&[(P, 1)]), solution(&[(P, 30)])] });
    assert_eq!(Scene::won_with(&[(P, 30)]).official(&same_id)["score_wei"], "30");
}

#[test]
fn a_solvers_own_fee_is_not_score() {
    let entry = Scene::won_with(&[(P, 300)]).entry(&response([{
        let mut padded = solution(&[(P, 300)]);
        (padded["trades"][0]["executedAmount"], padded["trades"][0]["fee"]) =
            (json!(9678), json!(322));
        padded
    }]));
    assert_eq!(
        [&entry["best_surplus_wei"], &entry["official"]["score_wei"]],
        [&json!(300), &json!("1")]
    );
}

#[test]
fn the_presented_limit_stands_for_unknown_volume_fees() {
    let mut scene = Scene::won_with(&[(P, 30)]);
    (scene.body["orders"][0]["fullBuyAmount"], scene.body["orders"][0]["buyAmount"]) =
        (json!(9000), json!(9010));
    assert_eq!(scene.official(&offer(&[&[(P, 9)]]))["dropped"], json!({ "limit_after_fees": 1 }));
    assert_eq!(scene.official(&offer(&[&[(P, 10)]]))["score_wei"], "10");
}

#[test]
fn a_buy_order_is_valued_in_its_buy_token_at_its_limit_ratio() {
    let mut scene = Scene::won_with(&[(Q, 300)]);
    scene.body["orders"][0]["kind"] = json!("buy");
    let mut buy = solution(&[(P, 0)]);
    buy["trades"][0]["executedAmount"] = json!(LIMIT);
    buy["prices"][format!("{:#x}", token(1))] = json!(9500);
    buy["interactions"][0]["inputs"][0]["amount"] = json!(9500);
    let entry = scene.entry(&response([buy]));
    assert_eq!(
        [&entry["best_surplus_wei"], &entry["official"]["score_wei"]],
        [&json!(500), &json!("450")]
    );
}

#[test]
fn a_jit_order_scores_only_if_its_owner_captures_surplus() {
    let mut jit = solution(&[(31, 40)]);
    jit["trades"][0] = json!({ "kind": "jit", "executedAmount": "10000", "order": {
        "sellToken": token(62), "buyToken": token(63), "receiver": OWNER, "sellAmount": "10000",
        "buyAmount": "9000", "validTo": 1, "appData": alloy_primitives::B256::ZERO, "kind": "sell",
        "sellTokenBalance": "erc20", "buyTokenBalance": "erc20", "signingScheme": "preSign",
        "signature": Bytes::from(OWNER.to_vec()),
    }});
    let (mut scene, answer) = (Scene::won_with(&[(P, 30)]), response([jit]));
    assert_eq!(scene.official(&answer)["dropped"], json!({ "no_scoring_trade": 1 }));
    scene.body["surplusCapturingJitOrderOwners"] = json!([OWNER]);
    assert_eq!(scene.official(&answer)["score_wei"], "40");
}

#[test]
fn buffers_may_trade_but_not_subsidise() {
    let without_route = |buffer: u64, surplus| {
        let mut scene = Scene::won_with(&[(P, 900)]);
        scene.body["tokens"][format!("{:#x}", token(1))]["availableBalance"] = json!(buffer);
        let mut bare = solution(&[(P, surplus)]);
        bare["interactions"] = json!([]);
        let official = scene.official(&response([bare]));
        json!([
            official["solutions"][0]["proof"],
            official["solutions"][0]["reason"],
            official["score_wei"]
        ])
    };
    assert_eq!(without_route(9029, 30), json!(["unproven", "not_covered", "0"]));
    assert_eq!(without_route(9030, 30), json!(["consistent_as_declared", null, "30"]));
    assert_eq!(without_route(99_999, 1001), json!(["unproven", "buffer_loss", "0"]));
}

#[test]
fn a_declared_route_that_is_too_good_is_implausible() {
    let implausible = |winner, ours| {
        Scene::won_with(&[(P, winner)]).official(&offer(&[&[(P, ours)]]))["implausible"] == 1
    };
    assert!(implausible(900, 5850), "one and a half times the winner's price");
    assert!(implausible(10, 1001), "far ahead, and above the reference price");
    assert!(!implausible(10, 900), "far ahead, but within the reference price");
    assert!(!implausible(5000, 5100), "the winner did as well");
}
