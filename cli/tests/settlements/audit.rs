//! `cowitness audit` over blocks that are already there.

use alloy_primitives::U256;
use cowitness_devnet::{Devnet, Scenario};
use serde_json::{Value, json};

use crate::{DEVNET, Desk, endpoints, json_lines, tx};

fn amount(value: &Value) -> U256 {
    value.as_str().unwrap().parse().unwrap()
}

fn blocks(first: &str, last: &str) -> String {
    format!(
        "--from-block {} --to-block {}",
        DEVNET.scenario(first).block,
        DEVNET.scenario(last).block
    )
}

/// The exit code, the hashes of the rows, and the summary.
fn audit(arguments: &str) -> (i32, Vec<String>, Value) {
    let ran = Desk::new().on_devnet(&format!("cowitness audit --json {arguments}"));
    let mut lines = json_lines(&ran.stdout);
    let summary = lines.pop().unwrap_or_else(|| panic!("{}", ran.stderr));
    (
        ran.code,
        lines.iter().map(|row| row["tx_hash"].as_str().unwrap().to_owned()).collect(),
        summary,
    )
}

#[test]
fn a_range_gives_every_settlement_in_every_format() {
    let desk = Desk::new();
    let ran = desk.on_devnet(&format!(
        "cowitness audit {} --json-out a.jsonl --csv a.csv --html a.html",
        blocks("wrong-auction", "missing-hook")
    ));
    let mut lines = desk.lines("a.jsonl");
    let summary = lines.pop().unwrap();
    let hashes: Vec<_> = lines.iter().map(|row| row["tx_hash"].clone()).collect();
    assert_eq!(hashes, ["wrong-auction", "wrapped-wrong-auction", "late", "missing-hook"].map(tx));
    assert_eq!(
        (ran.code, &summary["verdicts"]),
        (1, &json!({ "PASS": 0, "UNCERTAIN": 3, "VIOLATION": 1 }))
    );
    assert!(
        ran.stdout.contains("Settlements that reverted") && ran.stdout.contains("Protocol fees")
    );
    assert_eq!(desk.text("a.csv").lines().count(), 5);
    assert_eq!(desk.text("a.html").matches("✗ VIOLATION").count(), 1);
}

#[test]
fn a_wallets_totals_are_those_of_its_own_trades() {
    let wallet = DEVNET.scenario("extra-order").trades[1].trader;
    let is_its = |scenario: &&Scenario| {
        scenario.name != "staging" && scenario.trades.iter().any(|trade| trade.trader == wallet)
    };
    let its: Vec<_> = DEVNET.scenarios().iter().filter(is_its).collect();
    let (_, hashes, summary) = audit(&format!("--owner {wallet}"));
    assert!(its.len() > 2 && its.iter().all(|scenario| hashes.contains(&scenario.tx.to_string())));

    let (_, _, one) = audit(&format!("--owner {wallet} {}", blocks("extra-order", "extra-order")));
    let truth = &DEVNET.scenario("extra-order").trades[1];
    assert_eq!(
        (&one["trades"], amount(&one["totals"]["base"]["by_token"][0]["atoms"]["surplus"])),
        (&json!(1), truth.surplus)
    );
    assert!(
        amount(&summary["totals"]["base"]["native"]["protocol_fee"])
            > amount(&one["totals"]["base"]["native"]["protocol_fee"])
    );

    let (_, newest, limited) = audit(&format!("--owner {wallet} --limit 1"));
    assert!(
        newest == hashes[hashes.len() - 1..]
            && limited["not_covered"].to_string().contains("before the newest 1")
    );
}

#[test]
fn a_wallets_eth_flow_trades_are_found_too() {
    let trader = DEVNET.scenario("eth-flow").trades[0].trader;
    assert_eq!(
        audit(&format!("--owner {trader} {}", blocks("eth-flow", "eth-flow"))).1,
        [tx("eth-flow")]
    );
}

#[test]
fn a_solver_is_found_behind_wrappers_and_nobody_else_is_listed() {
    let solver = DEVNET.scenario("two-wrappers").winner.unwrap();
    let (code, hashes, _) =
        audit(&format!("--solver {solver} {}", blocks("two-wrappers", "solver-contract")));
    assert_eq!((code, hashes), (0, ["two-wrappers", "flash-loan"].map(tx).to_vec()));
}

#[test]
fn a_winner_is_not_blamed_for_what_another_solver_sent() {
    let (theft, range) = (DEVNET.scenario("wrong-winner"), blocks("wrong-winner", "wrong-winner"));
    let code = |solver| audit(&format!("--solver {solver} {range}")).0;
    assert_eq!([code(theft.winner.unwrap()), code(theft.sender)], [0, 1]);
}

#[test]
fn a_solvers_late_and_unsettled_wins_are_reported() {
    let devnet = Devnet::start().unwrap();
    let auction = devnet.scenario("rich-auction");
    let wins = |name: &str, last: u64| {
        devnet.node.mine_to(last).unwrap();
        let solver = devnet.node.account(name).unwrap().address;
        let line = format!(
            "cowitness audit --json --solver {solver} --from-block {} --to-block {last}",
            auction.block
        );
        json_lines(&Desk::new().run(&format!("{line} {}", endpoints(&devnet))).stdout)
            .pop()
            .unwrap()
    };
    assert_eq!(wins("heron", auction.block + 6)["late_wins"].as_array().unwrap().len(), 1);
    // The chain has gone on since, so the audit's last block need not be far past the deadline.
    assert_eq!(wins("lynx", auction.block + 6)["unsettled_wins"][0]["why"], "never_sent");
    assert_eq!(
        wins("lynx", auction.block + 40)["unsettled_wins"][0]["auction_id"],
        json!(auction.auction_id)
    );
}

#[test]
fn a_period_ends_at_the_last_block() {
    let last = DEVNET.scenario("direct").block;
    let (_, hashes, summary) = audit(&format!("--since 4s --to-block {last}"));
    assert_eq!((hashes, &summary["blocks"]), (vec![tx("direct")], &json!([last - 2, last])));
}

#[test]
fn a_request_that_makes_no_sense_is_refused() {
    let cases = [
        ("", "say where to start"),
        ("--owner vitalik.eth", "40 hex digits"),
        ("--from-block 9 --to-block 8", "is after the last block"),
        ("--from-block 1 --to-block 99999999", "past the node's newest block"),
        ("--since 1h --network gnosis", "serves chain 8453"),
        ("--since 1h --webhook http://127.0.0.1", "--watch"),
    ];
    for (arguments, cause) in cases {
        Desk::new().on_devnet(&format!("cowitness audit {arguments}")).assert_refused(cause);
    }
}
