//! Solutions run against the real contracts, and a fork that goes back in time.

use std::sync::LazyLock;

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use cowitness_devnet::addresses::{SETTLEMENT, USDC, WETH};
use cowitness_devnet::{Devnet, Node, OrderRequest, Transaction, abi, units};
use serde_json::{Value, json};

use crate::lab::*;
use crate::server::{Reply, Server};

const SOLUTION: &str = "/solvers/solver1/official/solutions/0";

/// Sells WETH for USDC through the Uniswap router, at the reserves that `node` shows now. It claims
/// `percent` of what the pool gives.
fn router_solver(node: Node, percent: u64) -> Server {
    let market = &HISTORY.devnet.market;
    let (router, pool) = (market.router, market.pool(WETH, USDC).unwrap());
    Server::start(move |request| {
        let order = &request.json()["orders"][0];
        let Some(sold) = order["sellAmount"].as_str().map(|amount| amount.parse::<U256>().unwrap())
        else {
            return Reply::json(&json!({ "solutions": [] }));
        };
        let ([weth, usdc], kept) =
            ([WETH, USDC].map(|token| node.balance(token, pool).unwrap()), sold * U256::from(997));
        let bought =
            kept * usdc / (weth * U256::from(1000) + kept) * U256::from(percent) / U256::from(100);
        let swap = abi::swapExactTokensForTokensCall {
            amountIn: sold,
            minOut: U256::ZERO,
            path: vec![WETH, USDC],
            to: SETTLEMENT,
            deadline: U256::MAX,
        };
        Reply::json(&json!({ "solutions": [{
            "id": 1, "prices": { WETH.to_string(): bought, USDC.to_string(): sold },
            "trades": [{ "kind": "fulfillment", "order": order["uid"], "executedAmount": sold, "fee": "0" }],
            "interactions": [{
                "kind": "custom", "internalize": false, "target": router, "value": "0",
                "callData": Bytes::from(swap.abi_encode()),
                "allowances": [{ "token": WETH, "spender": router, "amount": sold }],
                "inputs": [{ "token": WETH, "amount": sold }], "outputs": [{ "token": USDC, "amount": bought }],
            }],
        }]}))
    })
}

fn first_auction(lab: &Lab, solver: &Server, flags: &str) -> Value {
    lab.backtest(&format!("--solver-url {} --auction-id {} {flags}", solver.url, all_ids()[0]))
        .each(SOLUTION)
        .remove(0)
}

#[test]
fn a_forked_run_gives_the_historical_answer_and_simulates_what_really_happens() {
    let (lab, fork) = (Lab::new(), HISTORY.devnet.fork().unwrap());
    let solver = router_solver(fork.node.clone(), 100);
    let historical = first_auction(&lab, &pool_solver(0), "--compete")["trades"].take();
    assert_ne!(
        first_auction(&lab, &solver, "--compete")["trades"],
        historical,
        "the pool has moved"
    );
    let solution = first_auction(&lab, &solver, &format!("--simulate --fork-rpc {}", fork.url));
    assert_eq!(
        [&solution["trades"], &solution["proof"], &solution["outcome"]],
        [&historical, &json!("simulated"), &json!("won")]
    );

    let simulation = &solution["simulation"];
    let changes = simulation["balance_changes"].as_array().unwrap();
    let address = |value: &Value| value.as_str().unwrap().parse::<Address>().unwrap();
    let balances = || -> Vec<i128> {
        changes
            .iter()
            .map(|it| {
                fork.node.balance(address(&it["token"]), address(&it["holder"])).unwrap().to()
            })
            .collect()
    };
    let (before, calldata) =
        (balances(), simulation["calldata"].as_str().unwrap().parse::<Bytes>().unwrap());
    let receipt = fork
        .node
        .execute(&fork.node.account("otter").unwrap(), &Transaction::new(SETTLEMENT, calldata))
        .unwrap();
    let real: Vec<String> =
        balances().iter().zip(before).map(|(new, old)| (new - old).to_string()).collect();
    assert_eq!(changes.iter().map(|it| it["change"].as_str().unwrap()).collect::<Vec<_>>(), real);
    assert!(real.iter().any(|change| historical[0]["bought"] == **change));
    let used = fork
        .node
        .rpc("eth_getTransactionReceipt", json!([receipt.transaction_hash]))
        .unwrap()["gasUsed"]
        .take();
    let ratio = simulation["gas"].as_f64().unwrap()
        / f64::from(used.as_str().unwrap().parse::<U256>().unwrap());
    assert!((0.8..1.2).contains(&ratio), "the gas is {ratio} times the real one");
}

#[test]
fn an_inflated_price_is_caught_whether_or_not_the_buffers_can_pay() {
    let (lab, fork) = (Lab::new(), HISTORY.devnet.fork().unwrap());
    let claim = |percent, flags| {
        first_auction(
            &lab,
            &router_solver(fork.node.clone(), percent),
            &format!("--fork-rpc {} {flags}", fork.url),
        )
    };
    let paid = claim(150, "--simulate");
    assert_eq!(
        json!([paid["simulation"]["succeeded"], paid["proof"], paid["reason"]]),
        json!([true, "unproven", "buffer_loss"])
    );
    let loss: f64 = paid["simulation"]["buffer_loss_wei"].as_str().unwrap().parse().unwrap();
    assert!((loss / 0.1e18 - 1.0).abs() < 0.01, "half of 0.2 ether, not {loss}");
    assert_eq!(claim(101, "")["proof"], "consistent_as_declared");
    assert_eq!(claim(101, "--simulate")["reason"], "buffer_loss");
    let unpaid = claim(15_000, "--simulate");
    assert_eq!(
        json!([unpaid["simulation"]["succeeded"], unpaid["reason"]]),
        json!([false, "reverted"])
    );
    assert_eq!(lab.saved().each("/solvers/solver1/official/score_wei"), ["0"]);
}

#[test]
fn a_node_without_old_state_or_overrides_is_a_notice_and_no_fault_of_the_solver() {
    let pruned = || Reply::rpc_error(-32000, "missing trie node");
    let ignoring = || Reply::json(&json!({ "result": "0x" }));
    for (reply, notice) in
        [(pruned as fn() -> Reply, "missing trie node"), (ignoring, "ignores state overrides")]
    {
        let lab = Lab::with(move |request| request.calls("eth_call").then(reply));
        let flags =
            format!("--solver-url {} --simulate --readiness --min-evidence 1", pool_solver(0).url);
        lab.run(&flags).expect(0).says("[READY]").says("Not simulated in 12 auctions").says(notice);
    }
}

#[test]
fn an_anvil_that_is_no_fork_is_never_reset() {
    let (lab, own) = (Lab::new(), Lab::new());
    lab.run(&format!("--solver-url {} --fork-rpc {}/rpc", pool_solver(0).url, own.front.url))
        .expect(1)
        .says("not an anvil fork");
    assert!(!own.front.take().iter().any(|request| request.calls("anvil_reset")));
}

static SCENARIOS: LazyLock<Devnet> = LazyLock::new(|| Devnet::start().unwrap());

fn scenarios(flags: &str) -> (Lab, impl Fn(&str) -> Value + use<>) {
    let lab = Lab::on(&SCENARIOS, |_| None);
    finish(lab.command(flags).spawn().unwrap()).expect(0);
    let rows = lab.saved().rows;
    (lab, move |name: &str| {
        rows.iter()
            .find(|row| row["auction_id"] == json!(SCENARIOS.scenario(name).auction_id))
            .unwrap()
            .clone()
    })
}

#[test]
fn every_route_to_the_contract_and_every_kind_of_order_is_scored_and_simulated() {
    let (_lab, row) = scenarios(&format!("--solver-url {} --simulate", pool_solver(0).url));
    for name in [
        "wrapper",
        "two-wrappers",
        "flash-loan",
        "solver-contract",
        "opaque-contract",
        "two-settlements",
        "two-auctions",
    ] {
        let (row, scenario) = (row(name), SCENARIOS.scenario(name));
        let found = json!([
            row["baseline_quality"],
            row["winner_txs"][0]["entry"],
            row["winner_txs"][0]["submitter"]
        ]);
        assert_eq!(found, json!(["exact_uniform", "wrapper", scenario.winner]), "{name}");
    }
    for name in ["presign", "zero-receiver", "native-buy", "eth-flow", "hooks"] {
        let solution = row(name).pointer(SOLUTION).cloned().unwrap();
        assert_eq!(
            [&solution["proof"], &solution["trades"][0]["fee_policies"]],
            ["simulated", "confirmed"],
            "{name}: {solution}"
        );
    }
}

#[test]
fn fees_that_no_score_confirms_are_read_from_the_real_trade() -> anyhow::Result<()> {
    let devnet = Devnet::start_empty()?;
    let (trader, winner) = (devnet.trader("ada")?, devnet.solver("otter")?);
    let place =
        |ether| devnet.place_order(OrderRequest::sell(&trader, units(ether, 18), WETH, USDC));
    let (first, second) = (place(1.0)?, place(0.5)?);
    // The only bid holds both orders, so its score tells nothing of either.
    let bid =
        devnet.bid(winner.address, &[(&first, first.amount()), (&second, second.amount())], 5)?;
    let auction = devnet.publish_auction(vec![first, second], vec![bid.clone()])?;
    let call = Transaction::new(SETTLEMENT, devnet.settle_call(&bid, auction.id));
    let receipt = devnet.node.execute(&winner, &call)?;
    devnet.index_trades(&receipt, &bid.fills)?;
    devnet.link_settlement(&auction, &bid, receipt.transaction_hash)?;

    let lab = Lab::on(&devnet, |_| None);
    let flags =
        format!("--auction-id {} --compete --solver-url {}", auction.id, pool_solver(0).url);
    finish(lab.command(&flags).spawn()?).expect(0);
    assert_eq!(lab.saved().each(&format!("{SOLUTION}/trades/0/fee_policies")), ["published"]);
    Ok(())
}

#[test]
fn staging_has_its_own_api_cache_and_archive() {
    let (lab, row) = scenarios(&format!(
        "--env staging --archive-dir kept --solver-url {} --simulate",
        pool_solver(0).url
    ));
    let row = row("staging");
    assert_eq!([&row["record"], &row["env"]], ["found", "staging"]);
    assert!(lab.front.take().iter().all(|request| !request.path.starts_with("/cow")));
    assert!(lab.path(&format!("kept/base/staging/{}.json.gz", row["auction_id"])).exists());
    assert!(lab.path(".cowbt-cache/base/competition-staging").exists());
}

#[test]
fn a_buy_order_is_simulated_with_its_fees_on_the_sell_side() {
    let solver = |thousandths: u64| {
        Server::start(move |request| {
            let auction = request.json();
            let (order, number) =
                (&auction["orders"][0], |it: &Value| it.as_str().unwrap().parse::<U256>().unwrap());
            let (Some(sell), Some(buy)) = (order["sellToken"].as_str(), order["buyToken"].as_str())
            else {
                return Reply::status(400);
            };
            let (pool, bought) = (&auction["liquidity"][0], number(&order["buyAmount"]));
            let [from, to] = [sell, buy].map(|token| number(&pool["tokens"][token]["balance"]));
            let needed =
                from * bought * U256::from(1000) / ((to - bought) * U256::from(997)) + U256::ONE;
            Reply::json(&json!({ "solutions": [{
                "id": 0, "prices": { sell: bought, buy: needed * U256::from(thousandths) / U256::from(1000) },
                "trades": [{ "kind": "fulfillment", "order": order["uid"], "executedAmount": bought, "fee": 0 }],
                "interactions": [{
                    "kind": "liquidity", "internalize": false, "id": pool["id"], "inputToken": sell,
                    "outputToken": buy, "inputAmount": needed, "outputAmount": bought,
                }],
            }]}))
        })
    };
    let id = SCENARIOS.scenario("buy-order").auction_id.unwrap();
    for (thousandths, proof) in [(1000, "simulated"), (999, "unproven")] {
        let (_lab, row) = scenarios(&format!(
            "--auction-id {id} --simulate --solver-url {}",
            solver(thousandths).url
        ));
        let solution = row("buy-order").pointer(SOLUTION).cloned().unwrap();
        let found = json!([
            solution["proof"],
            solution["simulation"]["succeeded"],
            solution["trades"][0]["fee_policies"]
        ]);
        assert_eq!(found, json!([proof, true, "confirmed"]), "{solution}");
    }
}
