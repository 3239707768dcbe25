//! Nodes that are pruned, stingy or wrong.

use alloy_primitives::U256;

use super::*;

/// Whether it is a call at a numbered block, as all on pools are.
fn is_on_pools(exchange: &Exchange) -> bool {
    exchange.is("eth_call") && exchange.params[1] != "latest"
}

/// Asks the node again with changed parameters, and answers with that.
fn reask(exchange: &mut Exchange, change: impl FnOnce(&mut Value)) {
    let mut params = exchange.params.clone();
    change(&mut params);
    match PLAYED.0.devnet.node.rpc("eth_call", params) {
        Ok(result) => *exchange.result() = result,
        Err(_) => exchange.rpc_error(-32000, "out of gas"),
    }
}

#[test]
fn without_old_state_nothing_is_checked_and_the_next_node_is_tried() {
    let prune = |it: &mut Exchange| {
        if is_on_pools(it) && it.url == NODE {
            it.rpc_error(-32000, "missing trie node");
        }
    };
    let pruned = run(&PLAYED.0, PLAYED.1["poor"], &[NODE], prune);
    let certified = Certified::new(&pruned.output);
    certified.expect("overall=PASS C21=INFO").expect_price("not_checked", "needs an archive node");
    assert_eq!(certified.price()["gap_atoms"], Value::Null);
    let long_calls = pruned
        .exchanges
        .iter()
        .filter(|it| it.is("eth_call") && it.params[0]["data"].as_str().unwrap().len() > 10);
    assert_eq!(
        long_calls.map(is_on_pools).collect::<Vec<_>>(),
        [true; 4],
        "a batch and a probe at each end"
    );
    Certified::new(&run(&PLAYED.0, PLAYED.1["poor"], BOTH, prune).output).expect_price("below", "");
}

#[test]
fn a_node_that_answers_for_its_head_is_found_out() {
    let at_head = |it: &mut Exchange| {
        if is_on_pools(it) {
            reask(it, |params| params[1] = json!("latest"))
        }
    };
    played("fair", at_head).expect_price("not_checked", "and answered for block");
    let no_code = |it: &mut Exchange| {
        if is_on_pools(it) {
            *it.result() = json!("0x")
        }
    };
    played("fair", no_code).expect_price("not_checked", "had not been deployed");
}

#[test]
fn a_node_that_cuts_gas_short_never_hides_the_best_pool() {
    let whole = played("poor", untouched);
    for gas in [60_000, 200_000, 320_000, 450_000, 700_000] {
        let capped = |it: &mut Exchange| {
            if is_on_pools(it) {
                reask(it, |params| params[0]["gas"] = json!(U256::from(gas)))
            }
        };
        let cut = played("poor", capped);
        assert_ne!(cut.price()["outcome"], "meets", "{gas}");
        if gas >= 450_000 {
            assert_eq!(cut.price(), whole.price(), "{gas}");
        }
    }
}

#[test]
fn no_single_false_answer_makes_grounds_for_a_claim() {
    for name in ["fair", "poor-only-at-the-end", "poor-but-for-one-block"] {
        let honest = run(&PLAYED.0, PLAYED.1[name], &[NODE], untouched);
        let calls = honest.exchanges.iter().filter(|it| is_on_pools(it)).count();
        let mut lies = 0;
        for chosen in 0..calls {
            let mut seen = 0;
            let lied_to = played(name, |it| {
                if is_on_pools(it) {
                    lies += usize::from(seen == chosen && flatter_the_pools(it, name == "fair"));
                    seen += 1;
                }
            });
            assert_ne!(lied_to.price()["outcome"], "below", "{name}, call {chosen}");
        }
        assert!(lies >= 2, "{name}");
    }
}

#[test]
fn a_node_that_lies_in_every_quote_is_refuted_by_the_trial() {
    let lie = |it: &mut Exchange| {
        if is_on_pools(it) && it.params[2].is_null() {
            flatter_the_pools(it, true);
        }
    };
    played("fair", lie).expect_price("uncertain", "did not give what was quoted");
}

/// Adds 5 % to each word of an answer that looks like the quote of 1.5 WETH in USDC, or else like a
/// pair's WETH. Tells whether there was one.
fn flatter_the_pools(exchange: &mut Exchange, is_usdc: bool) -> bool {
    let range = if is_usdc { 3.6e9..3.8e9 } else { 1.9e21..2.1e21 };
    let answer = exchange.result().as_str().unwrap().to_owned();
    let words = answer.as_bytes()[2..].chunks(64).map(|digits| {
        let word = U256::from_str_radix(str::from_utf8(digits).unwrap(), 16).unwrap();
        let is_quote = range.contains(&f64::from(word));
        format!("{:064x}", if is_quote { word + word / U256::from(20) } else { word })
    });
    let changed = format!("0x{}", words.collect::<String>());
    *exchange.result() = json!(changed);
    changed != answer
}

#[test]
fn without_logs_or_a_trial_a_gap_stays_uncertain() {
    let no_logs = |it: &mut Exchange| {
        if it.is("eth_getLogs") {
            it.rpc_error(-32005, "limit exceeded")
        }
    };
    played("poor", no_logs).expect_price("uncertain", "gave no logs");
    let hidden_logs = edit("eth_getLogs", |logs| *logs = json!([]));
    played("poor-but-inside-a-block", hidden_logs)
        .expect_price("uncertain", "contradict each other");
    let no_overrides = |it: &mut Exchange| {
        if !it.params[2].is_null() {
            it.rpc_error(-32602, "too many arguments")
        }
    };
    played("poor", no_overrides).expect_price("uncertain", "could not be run by the node");
}
