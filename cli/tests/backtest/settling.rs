//! A simulation predicts the driver's own transaction, which is then really sent.

use alloy_primitives::{Address, Bytes, I256, U256, hex};
use alloy_sol_types::SolCall;
use cowitness_devnet::addresses::{FLASH_LOAN_ROUTER, NATIVE, SETTLEMENT, USDC, WETH};
use cowitness_devnet::{Node, abi, units};
use serde_json::{Value, json};

use crate::exchanges::*;
use crate::lab::*;
use crate::server::{Reply, Request};

fn lab() -> Lab {
    Lab::on(&VENUES.devnet, |_| None)
}

fn balance(node: &Node, token: Address, holder: Address) -> I256 {
    I256::from_raw(match token {
        NATIVE => number(&node.rpc("eth_getBalance", json!([holder, "latest"])).unwrap()),
        _ => node.balance(token, holder).unwrap(),
    })
}

/// Sends a simulated transaction from the solver's account, and gives its receipt.
fn send(node: &Node, simulation: &Value, gas_price: U256) -> Value {
    let from = VENUES.solver.address;
    node.rpc("anvil_impersonateAccount", json!([from])).unwrap();
    node.rpc("anvil_setNextBlockBaseFeePerGas", json!(["0x0"])).unwrap();
    let request = json!([{
        "from": from, "to": simulation["to"], "data": simulation["calldata"], "gas": "0x400000",
        "gasPrice": gas_price, "accessList": simulation.get("access_list").unwrap_or(&json!([])),
    }]);
    let hash = node.rpc("eth_sendTransaction", request).unwrap();
    node.receipt(serde_json::from_value(hash.clone()).unwrap()).unwrap();
    node.rpc("eth_getTransactionReceipt", json!([hash])).unwrap()
}

/// Simulates a win, settles it on a fork at the auction's start, and compares the two.
fn settles_as_predicted(name: &str, edit: fn(&mut Value)) -> Value {
    let sale = &VENUES.sales[name];
    let engine = sale.engine(sale.swap.1, edit);
    let flags = format!("--simulate --self-address {}", VENUES.solver.address);
    let (official, _) = sale.backtest(&lab(), &engine, &flags);
    let solution = &official["solutions"][0];
    let (simulation, trade) = (&solution["simulation"], &solution["trades"][0]);
    let found = json!([
        solution["outcome"],
        solution["proof"],
        solution["recomputed"],
        simulation["gas_is_exact"]
    ]);
    assert_eq!(found, json!(["won", "simulated", true, true]), "{name}: {solution}");

    let fork = VENUES.devnet.fork().unwrap();
    let node = &fork.node;
    node.rpc("anvil_reset", json!([{ "forking": { "blockNumber": sale.auction.start_block } }]))
        .unwrap();
    let request = &sale.order.request;
    let receiver = request.receiver.unwrap_or(sale.order.owner);
    let (sell, buy) = (request.sell_token, request.buy_token);
    let watched =
        [(sell, sale.order.owner), (buy, receiver), (sell, SETTLEMENT), (WETH, SETTLEMENT)];
    let balances = || watched.map(|(token, holder)| balance(node, token, holder));
    let (before, funds) = (balances(), balance(node, NATIVE, VENUES.solver.address));
    let gas_price = number(&engine.take().pop().unwrap().json()["effectiveGasPrice"]);
    let receipt = send(node, simulation, gas_price);
    assert_eq!(receipt["status"], "0x1", "{name}");
    assert_eq!(simulation["gas"], number(&receipt["gasUsed"]).to::<u64>(), "{name}");
    let paid = funds - balance(node, NATIVE, VENUES.solver.address);
    assert_eq!(paid.into_raw(), number(&official["win"]["gas_cost_wei"]), "{name}");

    let after = balances();
    let real: [I256; 4] = std::array::from_fn(|at| after[at] - before[at]);
    let predicted = watched.map(|(token, holder)| {
        let mut changes = simulation["balance_changes"].as_array().unwrap().iter();
        let change =
            changes.find(|it| it["token"] == json!(token) && it["holder"] == json!(holder));
        change.map_or(I256::ZERO, |it| it["change"].as_str().unwrap().parse().unwrap())
    });
    assert_eq!(real, predicted, "{name}");
    let [sold, bought, kept, _] = real.map(I256::unsigned_abs);
    assert_eq!([sold, bought], [number(&trade["sold"]), number(&trade["bought"])], "{name}");
    // Besides the fee, the contract keeps a buy order's protocol fees, and what rounding leaves over.
    let protocol_fees = sold - sale.fee - sale.swap.0;
    let in_wei = |atoms| atoms * sale.auction.prices[&sell] / units(1.0, 18);
    let (fee, left_over) =
        (number(&official["win"]["network_fee_wei"]), kept - protocol_fees - sale.fee);
    assert_eq!(fee, in_wei(sale.fee), "{name}");
    assert!(in_wei(left_over) <= fee / U256::from(100_000), "{name}: {left_over}");
    assert_eq!(simulation["slippage_wei"], "0", "{name}");
    simulation.clone()
}

#[test]
fn a_win_through_each_kind_of_pool_settles_as_predicted() {
    for name in ["v2", "v3", "v3-buy", "balancer"] {
        assert_eq!(settles_as_predicted(name, |_| ())["to"], json!(SETTLEMENT));
    }
}

#[test]
fn a_native_buy_for_a_contract_wallet_settles_as_predicted() {
    let simulation = settles_as_predicted("wallet", |_| ());
    assert_eq!(simulation["access_list"][0]["address"], json!(WALLET));
}

#[test]
fn a_flash_loan_and_a_chain_of_wrappers_settle_as_predicted() {
    let borrow = |it: &mut Value| {
        it["flashloans"] = json!({ it["trades"][0]["order"].as_str().unwrap(): VENUES.loan });
    };
    assert_eq!(settles_as_predicted("v2", borrow)["to"], json!(FLASH_LOAN_ROUTER));
    let wrap = |it: &mut Value| {
        let [first, second] = VENUES.wrappers;
        it["wrappers"] = json!([{ "address": first, "data": "0x010203" }, { "address": second }]);
    };
    assert_eq!(settles_as_predicted("v2", wrap)["to"], json!(VENUES.wrappers[0]));
}

/// The result of the one solution of an engine that claims the pool's true output.
fn simulated(
    lab: &Lab,
    name: &str,
    flags: &str,
    edit: impl Fn(&mut Value) + Send + Sync + 'static,
) -> Value {
    let sale = &VENUES.sales[name];
    let (mut official, _) =
        sale.backtest(lab, &sale.engine(sale.swap.1, edit), &format!("--simulate {flags}"));
    official["solutions"][0].take()
}

fn approvals(solution: &Value) -> Vec<U256> {
    let calldata: Bytes = solution["simulation"]["calldata"].as_str().unwrap().parse().unwrap();
    let [_, steps, _] = abi::settleCall::abi_decode(&calldata).unwrap().interactions;
    steps
        .iter()
        .filter_map(|it| Some(abi::approveCall::abi_decode(&it.callData).ok()?.amount))
        .collect()
}

#[test]
fn an_orders_hint_is_borrowed_unless_the_engine_switches_loans_off() {
    let lab = Lab::on(&VENUES.devnet, |request| {
        with_body(request, |body| {
            body["orders"][0]["flashloanHint"] = VENUES.loan.clone();
            body["orders"][0]["flashloanHint"]["amount"] = json!(units(2e4, 18));
        })
    });
    let too_much = simulated(&lab, "v2", "", |_| ());
    assert_eq!([&too_much["reason"], &too_much["detail"]], ["reverted", "Token: balance too low"]);
    assert_eq!(simulated(&lab, "v2", "", |it| it["flashloans"] = json!({}))["proof"], "simulated");
}

#[test]
fn an_approval_is_made_only_if_it_is_lacking_and_reset_only_if_it_must_be() {
    let halves = |it: &mut Value| {
        let sale = &VENUES.sales["v2"];
        let half = sale.swap.0 / U256::from(2);
        it["interactions"] = json!([sale.custom_step(half), sale.custom_step(sale.swap.0 - half)]);
        it["interactions"][1]["allowances"] = json!([]);
    };
    let standing = simulated(&lab(), "v2", "", halves);
    assert_eq!((&standing["proof"], approvals(&standing)), (&json!("simulated"), vec![]));
    assert_eq!(approvals(&simulated(&lab(), "v3", "", |_| ())), [U256::MAX]);

    // A token that has an allowance of one atom, and refuses to change it, as USDT does.
    let strict = Lab::on(&VENUES.devnet, |request| {
        match request.json()["params"][0]["data"].as_str()?.get(..10)? {
            "0xdd62ed3e" => Some(Reply::json(
                &json!({ "result": hex::encode_prefixed(U256::ONE.to_be_bytes::<32>()) }),
            )),
            "0x095ea7b3" => Some(Reply::rpc_error(3, "execution reverted")),
            _ => None,
        }
    });
    assert_eq!(approvals(&simulated(&strict, "v3", "", |_| ())), [U256::ZERO, U256::MAX]);
}

#[test]
fn an_internalized_step_does_not_run_so_the_buffer_must_pay() {
    let internalize = |it: &mut Value| it["interactions"][0]["internalize"] = json!(true);
    let paid = simulated(&lab(), "v3", "", internalize);
    assert_eq!((&paid["proof"], approvals(&paid)), (&json!("simulated"), vec![]));
    assert_eq!(simulated(&lab(), "above-the-buffer", "", |_| ())["proof"], "simulated");
    assert_eq!(simulated(&lab(), "above-the-buffer", "", internalize)["reason"], "reverted");
}

#[test]
fn an_internalized_call_is_run_apart_to_test_a_price_above_the_reference() {
    let lab = Lab::on(&VENUES.devnet, |request| {
        with_body(request, |body| {
            body["tokens"][format!("{WETH:#x}")]["referencePrice"] = json!(units(0.9, 18));
        })
    });
    for (parts, proof) in [(1, "simulated"), (2, "unproven")] {
        let solution = simulated(&lab, "v2", "", move |it| {
            let sale = &VENUES.sales["v2"];
            it["interactions"] = json!([sale.custom_step(sale.swap.0 / U256::from(parts))]);
            it["interactions"][0]["internalize"] = json!(true);
        });
        assert_eq!(solution["proof"], proof, "{solution}");
    }
}

#[test]
fn a_pool_that_has_moved_costs_slippage_up_to_the_drivers_bound() {
    let sale = &VENUES.sales["v2"];
    let more = |amount: U256| amount + amount / U256::from(500);
    let lab = Lab::on(&VENUES.devnet, move |request| {
        with_body(request, |body| {
            let mut pools = body["liquidity"].as_array_mut().unwrap().iter_mut();
            let pool = pools.find(|it| it["address"] == json!(sale.pool.address)).unwrap();
            let reserve = &mut pool["tokens"][format!("{USDC:#x}")]["balance"];
            *reserve = json!(more(number(reserve)));
        })
    });
    let engine = sale.engine(more(sale.swap.1), |_| ());
    let with = |flags: &str| {
        sale.backtest(&lab, &engine, &format!("--simulate {flags}")).0["solutions"][0].take()
    };
    let moved = with("");
    let slippage = f64::from(number(&moved["simulation"]["slippage_wei"]));
    assert!(moved["outcome"] == "won" && (slippage / 0.002e18 - 1.0).abs() < 0.01, "{moved}");
    assert_eq!(with("--relative-slippage 0.001")["reason"], "reverted");
    assert_eq!(with("--absolute-slippage 0.001")["reason"], "reverted");
}

#[test]
fn a_custom_route_may_fall_a_little_short_and_loose_declarations_ask_for_a_simulation() {
    let sale = &VENUES.sales["v2"];
    let claiming = |bps: u64, flags| {
        let output = sale.swap.1 + sale.swap.1 * U256::from(bps) / U256::from(10_000);
        let engine =
            sale.engine(output, |it| it["interactions"] = json!([sale.custom_step(sale.swap.0)]));
        sale.backtest(&lab(), &engine, &format!("--readiness --min-evidence 1 {flags}"))
    };
    let (official, ran) = claiming(0, "--compete");
    assert_eq!(official["proofs"], json!({ "unchecked": 1 }));
    ran.says("[REVIEW]").says("--simulate");
    assert_eq!(claiming(3, "--simulate").0["outcome"], "won");
    assert_eq!(claiming(20, "--simulate").0["solutions"][0]["reason"], "buffer_loss");
}

#[test]
fn a_revert_names_the_settings_that_may_be_its_cause() {
    let lab = lab();
    // Unwrapping the whole buffer as well leaves nothing for a second unwrap.
    let unwrap = |it: &mut Value| {
        let sale = &VENUES.sales["wallet"];
        let block = format!("{:#x}", sale.auction.start_block);
        let query = Bytes::from(abi::balanceOfCall { holder: SETTLEMENT }.abi_encode());
        let buffer =
            VENUES.devnet.node.rpc("eth_call", json!([{ "to": WETH, "data": query }, block]));
        let amount = number(&buffer.unwrap()) + sale.swap.1;
        let mut step = sale.custom_step(sale.swap.0);
        let swap = step.clone();
        step["target"] = json!(WETH);
        step["callData"] = json!(Bytes::from(abi::withdrawCall { amount }.abi_encode()));
        it["interactions"] = json!([swap, step]);
    };
    let detail = simulated(&lab, "wallet", "", unwrap)["detail"].to_string();
    assert!(
        detail.contains("--no-insert-unwraps") && detail.contains("--self-address"),
        "{detail}"
    );
    assert_eq!(simulated(&lab, "wallet", "--no-insert-unwraps", unwrap)["proof"], "simulated");
    let lacking = simulated(&lab, "wallet", "--no-insert-unwraps", |_| ());
    assert!(lacking["detail"].to_string().contains("the engine must unwrap"), "{lacking}");
}

#[test]
fn a_node_with_only_eth_call_still_simulates_and_its_gas_is_called_an_estimate() {
    let is_extra = |it: &Request| it.calls("eth_simulateV1") || it.calls("eth_createAccessList");
    let plain = Lab::on(&VENUES.devnet, move |request| {
        is_extra(request).then(|| Reply::rpc_error(-32601, "Method not found"))
    });
    let [estimated, exact] = [plain, lab()].map(|lab| simulated(&lab, "wallet", "", |_| ()));
    assert_eq!(
        json!([estimated["proof"], estimated["simulation"]["gas_is_exact"]]),
        json!(["simulated", null])
    );
    let gas = |solution: &Value| solution["simulation"]["gas"].as_f64().unwrap();
    assert!((0.8..1.2).contains(&(gas(&estimated) / gas(&exact))));
}

#[test]
fn a_settlement_may_take_half_a_block_and_no_more() {
    for (used, reason) in [(500_000, Value::Null), (500_001, json!("too_much_gas"))] {
        let lab = Lab::on(&VENUES.devnet, move |request| {
            let block =
                json!({ "gasLimit": 1_000_000, "calls": [{ "status": 1, "gasUsed": used }] });
            request.calls("eth_simulateV1").then(|| Reply::json(&json!({ "result": [block] })))
        });
        assert_eq!(simulated(&lab, "v2", "", |_| ())["reason"], reason);
    }
}

#[test]
fn a_declared_route_that_could_not_be_simulated_is_not_ready() {
    let sale = &VENUES.sales["v2"];
    let pruned = Lab::on(&VENUES.devnet, |request| {
        request.calls("eth_call").then(|| Reply::rpc_error(-32000, "missing trie node"))
    });
    let engine = sale.engine(sale.swap.1, |it| {
        let mut step = sale.custom_step(sale.swap.0);
        step["inputs"] = json!([{ "token": WETH, "amount": sale.swap.0 }]);
        step["outputs"] = json!([{ "token": USDC, "amount": sale.swap.1 }]);
        it["interactions"] = json!([step]);
    });
    let (official, ran) = sale.backtest(&pruned, &engine, "--simulate --readiness");
    assert_eq!(official["solutions"][0]["reason"], "not_simulated");
    ran.says("1 unchecked").says("missing trie node");
}

#[test]
fn a_fork_is_warmed_by_a_solve_that_is_not_timed() {
    let (sale, fork) = (&VENUES.sales["v2"], VENUES.devnet.fork().unwrap());
    let engine = sale.engine(sale.swap.1, |_| ());
    let deadlines = |flags: &str| {
        let lab = lab();
        sale.backtest(&lab, &engine, &format!("--fork-rpc {} {flags}", fork.url));
        let solves = engine.take().into_iter().filter(|request| request.auction() != 0);
        let timed = lab.saved().rows[0]["replay_deadline"].take();
        solves.map(|request| request.json()["deadline"] == timed).collect::<Vec<_>>()
    };
    assert_eq!(deadlines(""), [false, true]);
    assert_eq!(deadlines("--cold-fork"), [true]);
}
