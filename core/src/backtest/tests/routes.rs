//! What a solution's steps prove without being run.

use alloy_primitives::{Address, U256};
use serde_json::{Value, json};

use super::scene::*;
use crate::wire::solve_pool::Pool;

fn verdict(scene: &Scene, solution: Value) -> Value {
    let official = scene.official(&response([solution]));
    let result = &official["solutions"][0];
    json!([result["outcome"], result["proof"], result["reason"]])
}

/// A solution on `P` whose call may do anything, with its declarations changed by `edit`.
fn calling(surplus: u64, edit: Edit<'_>) -> Value {
    let mut solution = solution(&[(P, surplus)]);
    solution["interactions"][0]["callData"] = json!("0x12345678");
    edit(&mut solution["interactions"]);
    solution
}

#[test]
fn loose_declarations_are_unchecked_and_still_compete() {
    let scene = Scene::recorded(&[(P, 20)]);
    assert_eq!(
        verdict(&scene, calling(30, &|_| ())),
        json!(["won", "consistent_as_declared", null])
    );
    let loose: [Edit<'_>; 3] = [
        &|steps| (steps[0]["inputs"], steps[0]["outputs"]) = (json!([]), json!([])),
        &|steps| *steps = json!([steps[0], steps[0]]),
        &|steps| steps[0]["outputs"][0]["amount"] = json!(9000),
    ];
    for edit in loose {
        let expected = json!(["won", "unchecked", "loose_declarations"]);
        assert_eq!(verdict(&scene, calling(30, edit)), expected);
        assert_eq!(verdict(&scene, calling(9000, edit))[2], "implausible");
    }
}

#[test]
fn calls_that_cannot_swap_or_do_not_run_excuse_nothing() {
    let mut scene = Scene::recorded(&[(P, 20)]);
    scene.body["tokens"][format!("{:#x}", token(0))]["trusted"] = json!(true);
    let only_approves: Edit<'_> = &|steps| {
        (steps[0]["callData"], steps[0]["outputs"]) = (json!("0x095ea7b3"), json!([]));
    };
    for edit in [only_approves, &|steps| steps[0]["internalize"] = json!(true)] {
        assert_eq!(
            verdict(&scene, calling(30, edit)),
            json!(["unproven", "unproven", "not_covered"])
        );
    }
}

fn pair(tokens: [Address; 2], balances: [u64; 2]) -> Value {
    let holding = |side: usize| json!({ "balance": balances[side].to_string() });
    json!({
        "kind": "constantProduct", "id": "0", "fee": "0.003",
        "tokens": { tokens[0].to_string(): holding(0), tokens[1].to_string(): holding(1) },
    })
}

/// A solution on `P` that makes these swaps on pool 0, and hands out all that they give.
fn on_pool(swaps: &[(u64, u64)]) -> Value {
    let bought: u64 = swaps.iter().map(|(_, output)| output).sum();
    let mut solution = solution(&[(P, bought - LIMIT)]);
    let step = |(input, output): &(u64, u64)| {
        json!({
            "kind": "liquidity", "internalize": false, "id": "0", "inputToken": token(0),
            "outputToken": token(1), "inputAmount": input, "outputAmount": output,
        })
    };
    solution["interactions"] = swaps.iter().map(step).collect();
    solution
}

#[test]
fn a_step_on_a_pool_is_recomputed_and_then_believed_whatever_the_reference_prices() {
    let mut scene = Scene::recorded(&[(P, 20)]);
    scene.body["liquidity"] = json!([pair([token(0), token(1)], [90_000, 900_000])]);
    // 10,000 · 0.997 · 900,000 / (90,000 + 9,970), which is nine times the reference price.
    let of = |swaps: &[(u64, u64)]| verdict(&scene, on_pool(swaps));
    assert_eq!(of(&[(SOLD, 89_756)]), json!(["won", "consistent_as_declared", null]));
    assert_eq!(of(&[(SOLD, 89_900)]), json!(["unproven", "unproven", "overstated_output"]));
    // The second half meets the pool as the first has left it.
    assert_eq!(of(&[(5000, 47_233), (5000, 42_516)])[0], "won");
    assert_eq!(of(&[(5000, 47_233), (5000, 47_233)])[2], "overstated_output");

    scene.body["liquidity"] = json!([pair([token(0), token(1)], [9_000_000, 9_000_000])]);
    let slightly = verdict(&scene, on_pool(&[(SOLD, 9_962)]));
    assert_eq!(slightly, json!(["won", "unchecked", "overstated_output"]), "the pool gives 9,958");
}

#[test]
fn a_pool_whose_state_is_unreadable_vouches_for_nothing() {
    let mut scene = Scene::recorded(&[(P, 20)]);
    scene.body["liquidity"] = json!([{ "id": "0", "kind": "constantProduct", "tokens": 3 }]);
    assert_eq!(verdict(&scene, on_pool(&[(SOLD, 9_030)]))[0], "won");
    assert_eq!(verdict(&scene, on_pool(&[(SOLD, 89_756)]))[2], "implausible");
}

#[test]
fn a_step_on_a_pool_of_other_tokens_is_dropped() {
    let mut scene = Scene::recorded(&[(P, 20)]);
    let wrong_way =
        json!({ "id": "0", "kind": "limitOrder", "makerToken": token(0), "takerToken": token(1) });
    let concentrated =
        json!({ "id": "0", "kind": "concentratedLiquidity", "tokens": [token(1), token(2)] });
    for pool in [pair([token(0), token(2)], [90_000; 2]), concentrated, wrong_way] {
        scene.body["liquidity"] = json!([pool]);
        let found = verdict(&scene, on_pool(&[(SOLD, 9_030)]));
        assert_eq!(found, json!(["dropped", null, "wrong_pool_tokens"]));
    }
}

fn output(pool: &Value, input: U256) -> Option<U256> {
    let pool: Pool = serde_json::from_str(&pool.to_string()).unwrap();
    pool.state()?.swap(token(0), token(1), input)
}

/// The expected amounts solve each pool's invariant in 80-digit decimals.
#[test]
fn balancer_pools_follow_their_invariants() {
    let atoms = |zeros: u64| U256::from(10).pow(U256::from(zeros));
    let holding = |balance: U256, scale: U256, weight: &str| json!({ "balance": balance.to_string(), "scalingFactor": scale.to_string(), "weight": weight });
    let weighted = json!({ "kind": "weightedProduct", "fee": "0.01", "tokens": {
        token(0).to_string(): holding(atoms(21), atoms(0), "0.8"),
        token(1).to_string(): holding(atoms(11) * U256::from(5), atoms(12), "0.2"),
    }});
    assert_eq!(output(&weighted, atoms(19)), Some(U256::from(19_319_487_509_u64)));
    let stable = json!({
        "kind": "stable", "address": RIVAL, "fee": "0.0004", "amplificationParameter": "200.0",
        "tokens": {
            token(0).to_string(): holding(atoms(24), atoms(0), "0"),
            token(1).to_string(): holding(atoms(12) * U256::from(3), atoms(12), "0"),
            token(2).to_string(): holding(atoms(24) * U256::from(2), atoms(0), "0"),
            RIVAL.to_string(): holding(atoms(33), atoms(0), "0"),
        },
    });
    assert_eq!(output(&stable, atoms(23)), Some(U256::from(100_748_711_578_u64)));
}

#[test]
fn no_state_of_a_pool_causes_a_panic() {
    let extremes = ["0", "1", "340282366920938463463374607431768211455", &U256::MAX.to_string()]
        .map(str::to_owned);
    for (a, b) in extremes.iter().flat_map(|a| extremes.iter().map(move |b| (a, b))) {
        for kind in
            ["constantProduct", "concentratedLiquidity", "weightedProduct", "stable", "limitOrder"]
        {
            let pool = json!({
                "kind": kind, "fee": "0.003", "amplificationParameter": a, "sqrtPrice": a,
                "liquidity": b, "tick": i32::MIN, "liquidityNet": { i32::MIN.to_string(): i128::MIN.to_string() },
                "makerAmount": a, "takerAmount": b,
                "tokens": {
                    token(0).to_string(): { "balance": a, "weight": b },
                    token(1).to_string(): { "balance": b, "weight": a },
                },
            });
            let held = if kind == "limitOrder" { a } else { b }.parse::<U256>().unwrap();
            for input in &extremes {
                let given = output(&pool, input.parse().unwrap());
                assert!(kind == "concentratedLiquidity" || given <= Some(held), "{pool}");
            }
        }
    }
}
