//! What a certificate tells a trader.

use serde_json::{Value, json};

use crate::order::unwrapped;
use crate::support::Ran;
use crate::{DEVNET, Desk, tx};

fn certified(words: impl std::fmt::Display) -> Ran {
    Desk::new().on_devnet(&format!("cowitness certify {words}"))
}

fn entries(certificate: &Value) -> &Value {
    let mut checks = certificate["checks"].as_array().unwrap().iter();
    &checks.find(|check| check["check"] == "C10.order-ledger").unwrap()["orders"]
}

fn number(text: &Value) -> f64 {
    text.as_str().unwrap().parse().unwrap()
}

#[test]
fn the_order_asked_about_comes_first_in_text_and_json() {
    let second = DEVNET.scenario("extra-order").order_uids[1];
    let certificate = certified(format!("{second} --json")).json();
    assert_eq!(
        [&certificate["outcomes"][0]["uid"], &entries(&certificate)[0]["uid"]],
        [&json!(second); 2]
    );
    // The solver broke a rule by settling it, and no bid promised it anything.
    assert_eq!(
        [&certificate["overall"], &certificate["outcomes"][0]["outcome"]],
        ["VIOLATION", "unknown"]
    );
    assert!(certified(second).stdout.starts_with("? The order sold 900 DAI for"));
}

#[test]
fn an_orders_outcome_is_not_the_settlements_verdict() {
    let outcomes = [
        ("direct", "as_promised"),
        ("late", "as_promised"),
        ("extra-order", "as_promised"),
        ("short-of-bid", "short"),
        ("missing-hook", "hook_left_out"),
        ("reverted", "not_traded"),
    ];
    for (scenario, outcome) in outcomes {
        let words =
            format!("{} --order {} --json", tx(scenario), DEVNET.scenario(scenario).order_uids[0]);
        assert_eq!(certified(words).json()["outcomes"][0]["outcome"], outcome, "{scenario}");
    }
}

#[test]
fn fees_are_shares_of_the_trade_and_the_partner_and_the_solver_are_named() {
    let scenario = DEVNET.scenario("direct");
    let desk = Desk::new();
    desk.write("names.json", json!({ scenario.sender.to_string(): "Otter & Co" }).to_string());
    let ran = desk.on_devnet(&format!(
        "cowitness certify {} --solver-map names.json --out c.json --html c.html",
        scenario.tx
    ));
    let partner_fee = ran.stdout.lines().find(|line| line.contains("Partner fee")).unwrap();
    assert!(
        partner_fee.contains("0.50% of the trade") && partner_fee.contains('$'),
        "{partner_fee}"
    );
    let expected = [
        "Solver Otter & Co, 0x",
        "App \"cowitness devnet\"",
        "fee01 asks 0.50% of the trade",
        "the transaction's gas cost",
    ];
    for words in expected {
        assert!(unwrapped(&ran).contains(words), "{words}: {}", ran.stdout);
    }
    assert!(
        desk.text("c.html").contains("Otter &amp; Co") && !desk.text("c.json").contains("Otter")
    );

    let certificate = desk.json("c.json");
    let entry = &entries(&certificate)[0];
    let money = &entry["money"];
    let (fees, received) = (number(&money["total_fee"]["atoms"]), number(&entry["received"]));
    assert!(
        (money["total_fee_bps"].as_f64().unwrap() - 1e4 * fees / (received + fees)).abs() < 0.01
    );
    assert_eq!(
        [number(&money["total_fee"]["usd"]), number(&money["partners"][0]["fee"]["atoms"])],
        [fees / 1e6, number(&money["partner_fee"]["atoms"])]
    );
    assert_eq!(entry["usd_source"], "auction_price");
    let gain = |key: &str| number(&money[key]["advantage_atoms"]);
    assert_eq!(gain("quote_before_fees") - gain("quote"), number(&money["policy_fees"]["atoms"]));
    let receipt = DEVNET.node.rpc("eth_getTransactionReceipt", json!([scenario.tx])).unwrap();
    let quantity =
        |key: &str| u128::from_str_radix(&receipt[key].as_str().unwrap()[2..], 16).unwrap();
    assert_eq!(
        money["gas"]["transaction_wei"],
        (quantity("gasUsed") * quantity("effectiveGasPrice")).to_string()
    );
}

#[test]
fn without_a_record_dollars_come_from_a_stablecoin_side_or_stay_unknown() {
    let entry = |scenario| {
        let line =
            format!("cowitness certify {} --json --rpc-url {}", tx(scenario), DEVNET.rpc_url);
        entries(&Desk::new().run(&line).json())[0].clone()
    };
    let for_usdc = entry("direct");
    assert_eq!(for_usdc["usd_source"], "stablecoin_side");
    assert_eq!(number(&for_usdc["value_usd"]), number(&for_usdc["received"]) / 1e6);
    let for_weth = entry("presign");
    assert!(for_weth["value_usd"].is_null() && for_weth["money"]["total_fee"]["usd"].is_null());
}

#[test]
fn a_violation_says_what_it_cost_the_trader_and_where_to_send_what() {
    let short = unwrapped(&certified(tx("short-of-bid")));
    for words in [
        "The violation cost this order 2",
        "discord.com/invite/cowprotocol",
        "--bundle evidence.json",
    ] {
        assert!(short.contains(words), "{words}: {short}");
    }
    assert!(unwrapped(&certified(tx("reverted"))).contains("no trader paid a fee"));
    assert!(!certified(tx("direct")).stdout.contains("What to do"));
}
