use std::fs;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::{DEVNET, Ran, auction_id, each, get, run};

fn audit(flags: &str) -> Ran {
    let (node, api, staging) = (&DEVNET.rpc_url, &DEVNET.api_url, &DEVNET.staging_api_url);
    let endpoints = format!("--rpc-url {node} --api-url {api} --staging-api-url {staging}");
    run(tempdir().unwrap().path(), &format!("cowitness auction {flags} {endpoints}"))
}

/// Audits the rich auction's record after a change. Its solutions run from the worst to the best.
fn audit_changed(endpoints: &str, change: impl FnOnce(&mut Value)) -> Ran {
    let url =
        format!("{}/base/api/v2/solver_competition/{}", DEVNET.api_url, auction_id("rich-auction"));
    let (folder, mut record) = (tempdir().unwrap(), serde_json::from_slice(&get(&url)).unwrap());
    change(&mut record);
    fs::write(folder.path().join("record.json"), record.to_string()).unwrap();
    run(
        folder.path(),
        &format!("cowitness auction --record record.json --network base --json {endpoints}"),
    )
}

fn api_only() -> String {
    format!("--api-url {}", DEVNET.api_url)
}

fn number(value: &Value) -> i128 {
    value.as_str().unwrap().parse().unwrap()
}

#[test]
fn every_auction_of_the_devnet_agrees_with_the_rules() {
    for scenario in DEVNET.scenarios().iter().filter(|scenario| scenario.honest) {
        let (Some(id), Some(score)) = (scenario.auction_id, scenario.score) else { continue };
        let env = if scenario.name == "staging" { "staging" } else { "prod" };
        let ran = audit(&format!("{id} --env {env} --json"));
        assert_eq!(ran.code, 0, "{}: {}{}", scenario.name, ran.stdout, ran.stderr);
        let scores = each(&ran.json()["bids"], "/recomputed_score");
        assert!(
            scores.as_array().unwrap().contains(&json!(score.to_string())),
            "{}",
            scenario.name
        );
    }
}

#[test]
fn each_bid_has_its_fate_and_each_winner_its_reward() {
    let report = audit(&format!("{} --json", auction_id("rich-auction"))).json();
    let (bids, rewards) = (&report["bids"], report["rewards"].as_array().unwrap());
    assert_eq!(
        each(bids, "/outcome"),
        json!(["won", "won", "won", "lost", "lost", "lost", "lost", "filtered"])
    );
    assert_eq!(
        each(bids, "/landing/status"),
        json!(["on_time", "late", "never", null, null, null, null, null])
    );
    assert_eq!(
        (&bids[0]["policy_source"], &bids[2]["policy_source"]),
        (&json!("published"), &json!("derived"))
    );
    assert!(bids[3]["reason"].as_str().unwrap().starts_with("#1 won WETH → USDC"));
    assert!(bids[7]["reason"].as_str().unwrap().contains("alone scores"));

    let score = |rank: usize| number(&bids[rank - 1]["reported_score"]);
    let best_rival = |pair: &Value| {
        (4..8).filter(|rank| bids[rank - 1]["orders"][0]["uid"] == *pair).map(score).max().unwrap()
    };
    let rival = |rank: usize| best_rival(&bids[rank - 1]["orders"][0]["uid"]);
    assert_eq!(number(&rewards[0]["uncapped_reward"]), score(1) - rival(1));
    assert_eq!(
        number(&rewards[0]["reward"]),
        (score(1) - rival(1)).min(number(&rewards[0]["protocol_fees"]) / 2)
    );
    for (rank, reward) in [(2, &rewards[1]), (3, &rewards[2])] {
        // Without the bucket, each order's cap is worked out.
        assert_eq!(reward["penalty_cap_source"], "recomputed");
        assert_eq!(number(&reward["reward"]), -rival(rank).min(number(&reward["penalty_cap"])));
    }
}

#[test]
fn partner_fees_are_told_apart_and_earn_no_reward() {
    let report = audit(&format!("{} --json", auction_id("direct"))).json();
    let (order, truth) = (&report["bids"][0]["orders"][0], &DEVNET.scenario("direct").trades[0]);
    assert_eq!(order["surplus"], truth.surplus.to_string());
    for (key, charged) in [("protocol_fee", truth.protocol_fee), ("partner_fee", truth.partner_fee)]
    {
        assert!(number(&order[key]).abs_diff(charged.to()) <= 3, "{key}");
    }
    let in_wei = |atoms: i128| {
        atoms as f64 * number(&order["score"]) as f64
            / (number(&order["surplus"]) + number(&order["fees"])) as f64
    };
    let ratio = number(&report["rewards"][0]["protocol_fees"]) as f64
        / in_wei(number(&order["protocol_fee"]));
    assert!((ratio - 1.0).abs() < 1e-9);
}

#[test]
fn the_text_and_the_page_lead_with_what_went_wrong() {
    let folder = tempdir().unwrap();
    let page = folder.path().join("auction.html");
    let ran = audit(&format!("{} --html {}", auction_id("rich-auction"), page.display()));
    let page = fs::read_to_string(page).unwrap();
    for text in [
        "8 of 8 scores reproduced",
        "1 win landed after the deadline",
        "1 win never landed",
        "Rewards (estimates)",
    ] {
        assert!(ran.stdout.contains(text) && page.contains(text), "{text}");
    }
    assert!(!page.contains("style=") && !page.contains("<script"));
}

#[test]
fn a_wrong_score_is_a_disagreement_only_under_published_policies() {
    for (index, check, overall) in [(0, "differs", "DISAGREES"), (1, "unconfirmed", "INCOMPLETE")] {
        // The filtered batch trades settled orders. The worst fair bid's order was never settled.
        let ran = audit_changed(&api_only(), |record| {
            let amount = &mut record["solutions"][index]["orders"][0]["buyAmount"];
            *amount = json!((number(amount) + number(amount) / 100_000).to_string());
        });
        let report = ran.json();
        assert_eq!(
            (ran.code, &report["bids"][7 - index]["score_check"], &report["overall"]),
            (2, &json!(check), &json!(overall))
        );
    }
}

#[test]
fn a_batch_that_escaped_the_filter_is_found() {
    let report =
        audit_changed(&api_only(), |record| record["solutions"][0]["filteredOut"] = json!(false))
            .json();
    assert_eq!(report["overall"], "DISAGREES");
    assert!(report["selection"]["discrepancies"].to_string().contains("#8 is not filtered out"));
}

#[test]
fn a_record_alone_replays_the_winners_and_passes_no_score() {
    let ran = audit_changed("", |_| ());
    let report = ran.json();
    assert_eq!(
        (ran.code, &report["overall"], &report["selection"]["verdict"]),
        (2, &json!("INCOMPLETE"), &json!("AGREES"))
    );
    assert!(report["bids"][0]["score_detail"].as_str().unwrap().contains("no API URL is set"));
    assert_eq!(each(&report["rewards"], "/reward"), json!([null, null, null]));
    assert_eq!(report["summary"]["never_landed"], 0);
}

#[test]
fn a_missing_price_or_a_garbled_bid_costs_only_its_own_figures() {
    let report = audit_changed(&api_only(), |record| {
        let token = record["solutions"][1]["orders"][0]["buyToken"].as_str().unwrap().to_owned();
        record["auction"]["prices"][token] = Value::Null;
        record["solutions"][0]["orders"][0]["sellAmount"] = json!("many");
    })
    .json();
    assert_eq!(
        (&report["overall"], &report["summary"]["scores_reproduced"]),
        (&json!("INCOMPLETE"), &json!(5))
    );
    assert!(report["bids"][6]["score_detail"].as_str().unwrap().contains("no native price"));
    assert_eq!(report["bids"][6]["recomputed_score"], Value::Null);
}

#[test]
fn a_win_whose_deadline_has_just_passed_is_not_called_missing() {
    let report = audit_changed(&api_only(), |record| {
        record["auctionDeadlineBlock"] = json!(DEVNET.node.head().unwrap().0 - 29)
    })
    .json();
    assert_eq!(report["bids"][2]["landing"]["status"], "unknown");
    assert_eq!(report["rewards"][2]["reward"], Value::Null);
}

#[test]
fn whatever_gives_no_report_exits_with_3() {
    audit("1").assert_refused("no competition for base auction 1");
    audit("1 --network gnosis").assert_refused("the node is on chain 8453");
    audit_changed("", |record| *record = json!({})).assert_refused("not a competition record");
    audit_changed("7", |_| ()).assert_refused("not 7");
    let folder = tempdir().unwrap();
    run(folder.path(), "cowitness auction 1").assert_refused("name the auction's network");
    run(folder.path(), "cowitness auction 1 --network base").assert_refused("no API URL is set");
}

#[test]
fn a_win_of_which_nothing_is_seen_is_unsettled_from_30_blocks_past_its_deadline() {
    let devnet = &*DEVNET;
    let scenario = devnet.scenario("rich-auction");
    let id = scenario.auction_id.unwrap();
    let folder = tempdir().unwrap();
    let endpoints = format!("--json --rpc-url {} --api-url {}", devnet.rpc_url, devnet.api_url);
    let url = format!("{}/base/api/v2/solver_competition/{id}", devnet.api_url);
    let mut record: Value = serde_json::from_slice(&get(&url)).unwrap();
    for (past, unsettled) in [(29, 0), (30, 1)] {
        record["auctionDeadlineBlock"] = json!(devnet.node.head().unwrap().0 - past);
        fs::write(folder.path().join("record.json"), record.to_string()).unwrap();
        let report =
            run(folder.path(), &format!("cowitness auction --record record.json {endpoints}"));
        assert_eq!(report.json()["summary"]["never_landed"], unsettled);
    }
}
