//! Every devnet settlement, against what the devnet knows to have happened.

use alloy_primitives::U256;
use cowitness_devnet::Devnet;

use crate::support::*;

/// The scenarios that are not a plain PASS, with a trace and without.
const EXCEPTIONS: &[(&str, &str, &str)] = &[
    ("no-trades", "overall=UNCERTAIN C0=PASS C1=UNCERTAIN C9=PASS C13=INFO C15=INFO C10=-", ""),
    ("unrelated", "overall=UNCERTAIN C0=UNCERTAIN C1=- C8=-", ""),
    ("swap", "overall=PASS C0=INFO C1=INFO C2=PASS C9=PASS C11=PASS", ""),
    ("opaque-contract", "overall=PASS C1=PASS", "overall=PASS C1=INFO C3=PASS C4=PASS"),
    ("fee-on-transfer", "overall=PASS C11=INFO", ""),
    ("native-buy", "overall=PASS C11=INFO C1=PASS", ""),
    ("late", "overall=UNCERTAIN C6=UNCERTAIN", ""),
    ("short-of-bid", "overall=VIOLATION C3=VIOLATION C4=PASS", ""),
    ("wrapped-short-of-bid", "overall=VIOLATION C3=VIOLATION", ""),
    ("wrong-winner", "overall=VIOLATION C2=VIOLATION", ""),
    ("wrapped-wrong-winner", "overall=VIOLATION C2=VIOLATION", ""),
    ("wrong-auction", "overall=UNCERTAIN C1=UNCERTAIN C2=-", ""),
    ("wrapped-wrong-auction", "overall=UNCERTAIN C1=UNCERTAIN C2=-", ""),
    ("extra-order", "overall=VIOLATION C3=VIOLATION", ""),
    ("empty-settlement", "overall=VIOLATION C3=VIOLATION C4=- C5=-", ""),
    ("missing-hook", "overall=VIOLATION C18=VIOLATION", "overall=UNCERTAIN C18=UNCERTAIN"),
    ("reverted", "overall=VIOLATION C8=VIOLATION C3=-", "overall=UNCERTAIN C8=UNCERTAIN"),
    (
        "wrapped-reverted",
        "overall=VIOLATION C0=INFO C8=VIOLATION C9=PASS",
        "overall=UNCERTAIN C8=UNCERTAIN C9=PASS",
    ),
    ("stranger-reverted", "C8=VIOLATION C9=VIOLATION", "overall=UNCERTAIN C9=UNCERTAIN"),
];

#[test]
fn each_scenario_gets_its_verdict_with_and_without_a_trace() {
    const FULL: &str = "overall=PASS C1=PASS C2=PASS C3=PASS C4=PASS C6=PASS C8=- C9=PASS C11=PASS C16=PASS C17=PASS C19=PASS";
    for scenario in DEVNET.scenarios() {
        let exception = EXCEPTIONS.iter().find(|(name, ..)| *name == scenario.name);
        assert!(scenario.honest || exception.is_some(), "{}", scenario.name);
        let (_, traced, traceless) = exception.unwrap_or(&("", FULL, ""));
        println!("{}", scenario.name);
        certified(scenario.name, untouched).expect(traced);
        certified_by(scenario.tx, &[TRACELESS_NODE], untouched).expect(if traceless.is_empty() {
            traced
        } else {
            traceless
        });
    }
}

#[test]
fn receipts_and_scores_are_what_really_happened() {
    for scenario in
        DEVNET.scenarios().iter().filter(|scenario| scenario.honest && !scenario.trades.is_empty())
    {
        let certificate = certified_by(scenario.tx, &[TRACELESS_NODE], untouched);
        let entries = certificate.check("C10")["orders"].as_array().unwrap();
        assert_eq!(entries.len(), scenario.trades.len(), "{}", scenario.name);
        for (entry, truth) in entries.iter().zip(&scenario.trades) {
            let found = [&entry["executed_sell"], &entry["executed_buy"], &entry["surplus_atoms"]]
                .map(amount);
            assert_eq!(found, [truth.sold, truth.received, truth.surplus], "{}", scenario.name);
            assert_eq!(
                [&entry["trader"], &entry["receiver"]],
                [&json!(truth.trader), &json!(truth.receiver)]
            );
            if entry["liquidity"] == false {
                for (key, charged) in
                    [("protocol_fee", truth.protocol_fee), ("partner_fee", truth.partner_fee)]
                {
                    // Reading a fee back rounds differently from charging it.
                    let slack = U256::from(4) + charged / U256::from(1_000_000);
                    let read = amount(&entry["money"][key]["atoms"]);
                    assert!(
                        read.abs_diff(charged) <= slack,
                        "{} {key}: {read} for {charged}",
                        scenario.name
                    );
                }
            }
        }
        if !scenario.name.starts_with("two-") {
            assert_eq!(Some(amount(&certificate.check("C17")["recomputed_score"])), scenario.score);
        }
    }
}

#[test]
fn the_fixtures_are_what_the_devnet_gives() {
    for (path, content) in cowitness_tests::fixtures::record(&Devnet::start().unwrap()).unwrap() {
        let is_current = std::fs::read_to_string(&path).is_ok_and(|stored| stored == content);
        assert!(
            is_current,
            "{} is stale; run `cargo run -p cowitness-tests --bin record`",
            path.display()
        );
    }
}

#[test]
fn checks_come_in_the_order_that_scripts_expect() {
    let numbers = |scenario| {
        let certificate = certified(scenario, untouched);
        let ids = certificate.0["checks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|check| check["check"].as_str().unwrap());
        ids.map(|id| id.split('.').next().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        numbers("direct"),
        "C0 C1 C2 C3 C4 C5 C6 C7 C9 C10 C11 C12 C13 C14 C15 C16 C17 C18 C19 C20"
    );
    assert_eq!(numbers("reverted"), "C0 C8 C1 C2 C6 C7 C9 C16 C20");
}

#[test]
fn a_swap_is_not_called_a_wrapper() {
    assert!(
        certified("swap", untouched).detail("C0").contains("swap() on the settlement contract")
    );
}

#[test]
fn an_empty_settlement_names_the_orders_that_it_left_out() {
    let certificate = certified("empty-settlement", untouched);
    assert_eq!(certificate.check("C3")["missing_uids"].as_array().unwrap().len(), 1);
}

#[test]
fn a_late_settlement_says_by_how_much() {
    assert_eq!(certified("late", untouched).check("C6")["late_by_blocks"], 3);
}

#[test]
fn a_withdrawal_shows_as_a_draw_on_the_buffer() {
    let deltas = certified("no-trades", untouched).check("C15")["net_deltas"].clone();
    assert_eq!(
        deltas,
        json!({ format!("{:#x}", cowitness_devnet::addresses::USDC): "-250000000" })
    );
}

#[test]
fn the_native_coin_is_named_and_priced_as_the_wrapped_one() {
    let drop_price = edit(RECORD, |record| {
        record["auction"]["prices"]
            .as_object_mut()
            .unwrap()
            .retain(|token, _| !token.starts_with("0xeeee"));
    });
    let certificate = certified("native-buy", drop_price);
    assert_eq!(certificate.entry()["buy_token"]["symbol"], "ETH");
    assert!(certificate.check("C5")["delivered_surplus_native"].is_string());
    assert!(certificate.check("C14")["per_order"][0]["bps"].is_number());
}

#[test]
fn a_poor_price_is_pointed_out_without_changing_the_verdict() {
    let poor = certified("poor-price", untouched);
    assert!(
        poor.expect("overall=PASS").0["warnings"][0].as_str().unwrap().starts_with("Poor price")
    );
    assert!(poor.0["warnings"][0].as_str().unwrap().contains("grounds for a claim"));
    assert_eq!(certified("direct", untouched).0["warnings"], json!([]));
}

#[test]
fn rival_bids_are_listed_best_first_and_the_quote_is_compared() {
    let certificate = certified("direct", untouched);
    let money = &certificate.entry()["money"];
    let received = amount(&certificate.entry()["executed_buy"]);
    let offers: Vec<_> = money["rival_bids"]
        .as_array()
        .unwrap()
        .iter()
        .map(|rival| amount(&rival["atoms"]))
        .collect();
    assert!(
        offers.len() == 3 && received > offers[0] && offers[0] > offers[1] && offers[1] > offers[2]
    );
    assert_eq!(amount(&money["rival_bids"][0]["advantage_atoms"]), received - offers[0]);
    assert_eq!(
        money["quote"]["advantage_atoms"],
        format!("-{}", amount(&money["quote"]["atoms"]) - received)
    );
}

#[test]
fn a_trace_tells_a_hook_that_succeeded_from_one_that_was_only_included() {
    let statuses = |scenario, node| {
        let certificate = certified_by(tx(scenario), &[node], untouched);
        let hooks = certificate.expect("C18=PASS").check("C18")["hooks"].as_array().unwrap();
        hooks.iter().map(|hook| hook["status"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert!(statuses("hooks", NODE).iter().all(|status| status == "succeeded"));
    assert!(statuses("hooks", TRACELESS_NODE).iter().all(|status| status == "included"));
    assert!(statuses("hook-reverts", NODE).contains(&"failed".to_owned()));
}

#[test]
fn finality_follows_the_nodes_tags() {
    let with_tags = |finalized: &'static str, safe: &'static str| {
        let certificate = certified("direct", |exchange| match exchange.params[0].as_str() {
            Some("finalized") => exchange.result()["number"] = json!(finalized),
            Some("safe") => exchange.result()["number"] = json!(safe),
            _ => {}
        });
        certificate.expect("C20=INFO").check("C20")["finality"].clone()
    };
    let found = [with_tags("0xfff", "0xfff"), with_tags("0x1", "0xfff"), with_tags("0x1", "0x1")];
    assert_eq!(found, ["finalized", "safe", "recent"]);
    let unknown = certified("direct", refuse("eth_getBlockByNumber", 403));
    assert_eq!(unknown.expect("overall=PASS").check("C20")["finality"], "unknown");
}

#[test]
fn markup_in_a_symbol_stays_text() {
    let bundle = attempt(on_base(tx("markup-token")), &sources(BOTH), untouched).output.unwrap();
    let html = bundle.certificate().to_html();
    assert!(html.contains("&lt;img src=x") && !html.contains("<img") && !html.contains("<script"));
}
