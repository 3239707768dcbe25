//! An audit's evidence folder: `verify` offline, and against a node.

use std::fs;
use std::sync::LazyLock;

use serde_json::Value;

use crate::quarter::{QUARTER, audit, nodes};
use crate::relay::{Act, Relay};
use crate::{DEVNET, Desk, tx};

/// A desk with the quarter's evidence in `q4`.
static SAVED: LazyLock<Desk> = LazyLock::new(|| {
    let desk = Desk::new();
    let ran = desk.run(&format!("{} --bundles q4 --ledger q.csv --json-out q.jsonl", audit()));
    assert_eq!(ran.code, 1, "{}", ran.stderr);
    desk
});

fn copy() -> Desk {
    let desk = Desk::new();
    for folder in ["q4", "q4/bundles"] {
        fs::create_dir(desk.path().join(folder)).unwrap();
        for entry in fs::read_dir(SAVED.path().join(folder)).unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                fs::copy(entry.path(), desk.path().join(folder).join(entry.file_name())).unwrap();
            }
        }
    }
    desk
}

fn first_bundle() -> String {
    format!("bundles/base-{}.json", QUARTER.fills[0].tx)
}

fn sha256(text: &str) -> String {
    alloy_primitives::hex::encode(aws_lc_rs::digest::digest(
        &aws_lc_rs::digest::SHA256,
        text.as_bytes(),
    ))
}

#[test]
fn the_folder_gives_the_same_ledger_and_totals_offline() {
    assert_eq!(SAVED.text("q4/ledger.csv"), SAVED.text("q.csv"));
    let ran = SAVED.run("cowitness verify q4 --json");
    assert_eq!((ran.code, &ran.json()["certificates"]), (1, &Value::from(16)), "{}", ran.stderr);
    assert_eq!(ran.json()["summary"], SAVED.lines("q.jsonl").pop().unwrap());
    assert_eq!(ran.json()["manifest_sha256"], sha256(&SAVED.text("q4/manifest.json")));
    assert_eq!(SAVED.run(&format!("cowitness verify q4/{}", first_bundle())).code, 0);
}

#[test]
fn a_missing_edited_or_added_file_is_named() {
    for name in [&first_bundle(), "ledger.csv", "report.json", "report.html", "report.md"] {
        let desk = copy();
        let path = format!("q4/{name}");
        desk.write(&path, desk.text(&path).replacen('1', "2", 1));
        desk.run("cowitness verify q4").assert_refused(&format!("{name} was edited"));
        fs::remove_file(desk.path().join(path)).unwrap();
        desk.run("cowitness verify q4").assert_refused(&format!("{name} is missing"));
    }
    let desk = copy();
    desk.write("q4/bundles/more.json", "{}");
    desk.run("cowitness verify q4").assert_refused("more.json is not in the manifest");
    desk.run("cowitness verify q4 --out q4/report.json").assert_refused("would overwrite");
    fs::remove_file(desk.path().join("q4/manifest.json")).unwrap();
    desk.run("cowitness verify q4").assert_refused("manifest.json is missing");
}

#[test]
fn a_ledger_edited_along_with_its_hash_is_not_what_the_bundles_give() {
    let desk = copy();
    let ledger = desk.text("q4/ledger.csv");
    let edited = ledger.replace("VIOLATION", "PASS");
    desk.write("q4/ledger.csv", &edited);
    desk.write(
        "q4/manifest.json",
        desk.text("q4/manifest.json").replace(&sha256(&ledger), &sha256(&edited)),
    );
    desk.run("cowitness verify q4").assert_refused("ledger.csv is not what the bundles give");
}

#[test]
fn new_evidence_replaces_only_earlier_evidence() {
    let desk = copy();
    desk.run(&format!("{} --bundles q4 --limit 1", audit()));
    let ran = desk.run(&format!("cowitness verify q4 --json --online {}", nodes()));
    assert_eq!((ran.code, &ran.json()["certificates"]), (1, &Value::from(2)), "{}", ran.stdout);
    desk.write("ledger.csv", "my own");
    desk.run(&format!("{} --bundles .", audit())).assert_refused("no evidence of an audit");
    assert_eq!(desk.text("ledger.csv"), "my own");
}

#[test]
fn an_auditors_node_agrees_with_honest_evidence_and_says_where_it_differs() {
    let ran = SAVED.run(&format!("cowitness verify q4 --online {}", nodes()));
    assert!(
        ran.code == 1 && ran.stdout.contains("AGREES") && ran.stdout.contains("WHOLE"),
        "{}{}",
        ran.stdout,
        ran.stderr
    );

    let hash = QUARTER.fills[0].tx.to_string();
    let mut receipt =
        QUARTER.base.node.rpc("eth_getTransactionReceipt", serde_json::json!([hash])).unwrap();
    receipt["logs"].as_array_mut().unwrap().pop();
    let answer = serde_json::json!({ "result": receipt }).to_string();
    let wanted = hash.clone();
    let relay = Relay::start(&QUARTER.base, move |_, body| {
        if body.contains("Receipt") && body.contains(&wanted) {
            Act::Reply(200, answer.clone().into())
        } else {
            Act::Forward
        }
    });
    let nodes = relay.divert(&nodes());
    let ran = SAVED.run(&format!("cowitness verify q4 --online {nodes}"));
    assert!(
        ran.code == 3
            && ran.stdout.contains(&format!("{hash} on Base: its receipt differs in logs")),
        "{}",
        ran.stdout
    );
    let ran = SAVED.run(&format!("cowitness verify q4/{} --online {nodes}", first_bundle()));
    assert!(ran.code == 3 && ran.stderr.contains("disagrees"));

    let ran =
        SAVED.run(&format!("cowitness verify q4 --online --rpc-url {}", QUARTER.base.rpc_url));
    assert!(
        ran.code == 3 && ran.stdout.contains("Nothing on Ink") && !ran.stdout.contains("WHOLE")
    );
}

#[test]
fn a_trade_that_the_apis_list_left_out_is_found_online() {
    let hidden = QUARTER.fills.iter().find(|fill| fill.is_short).unwrap();
    let url = format!(
        "{}/base/api/v2/trades?owner={:#x}&limit=1000",
        QUARTER.base.api_url, hidden.trade.trader
    );
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let mut trades: Vec<Value> =
        serde_json::from_str(&agent.get(url).call().unwrap().body_mut().read_to_string().unwrap())
            .unwrap();
    trades.retain(|trade| trade["txHash"] != hidden.tx.to_string());
    let list = format!("/base/api/v2/trades?owner={:#x}", hidden.trade.trader);
    let relay = Relay::start(&QUARTER.base, move |path, _| {
        if path.contains(&list) {
            Act::Reply(200, serde_json::to_vec(&trades).unwrap())
        } else {
            Act::Forward
        }
    });
    let desk = Desk::new();
    assert_eq!(desk.run(&format!("{} --bundles q4", relay.divert(&audit()))).code, 0);
    assert_eq!(desk.run("cowitness verify q4").code, 0);
    let ran = desk.run(&format!("cowitness verify q4 --online {}", nodes()));
    assert!(
        ran.code == 3
            && ran.stdout.contains("LEFT OUT")
            && ran.stdout.contains(&hidden.tx.to_string()),
        "{}",
        ran.stdout
    );
}

#[test]
fn verdicts_and_fees_from_the_wallets_lists_are_those_from_each_orders_own_trades() {
    let desk = Desk::new();
    let scenarios = ["direct", "presign", "ten-orders"];
    let owners =
        scenarios.map(|name| format!("--owner {}", DEVNET.scenario(name).trades[0].trader));
    let owners = owners.join(" ");
    desk.on_devnet(&format!("cowitness audit {owners} --json-out a.jsonl --bundles e"));
    desk.on_devnet("cowitness audit --from-block 1 --json-out all.jsonl");
    let mut audited = desk.lines("a.jsonl");
    audited.pop();
    let all = desk.lines("all.jsonl");
    assert!(audited.len() > 15 && audited.iter().any(|row| row["tx_hash"] == tx("ten-orders")));
    for row in &audited {
        let whole = all.iter().find(|other| other["tx_hash"] == row["tx_hash"]).unwrap();
        assert_eq!([&row["verdict"], &row["flagged"]], [&whole["verdict"], &whole["flagged"]]);
        for trade in row["trades"].as_array().unwrap() {
            assert!(whole["trades"].as_array().unwrap().contains(trade), "{trade}\n{whole}");
        }
    }
    assert!(desk.run("cowitness verify e").stdout.contains("VERIFIED"));
}

#[test]
fn a_solvers_evidence_verifies_too() {
    let desk = Desk::new();
    let late = DEVNET.scenario("late");
    let (solver, block) = (late.sender, late.block);
    desk.on_devnet(&format!(
        "cowitness audit --solver {solver} --from-block {} --to-block {block} --bundles e",
        block - 20
    ));
    let ran = desk.on_devnet("cowitness verify e --online");
    assert!(
        ran.stdout.contains("VERIFIED") && ran.stdout.contains("WHOLE"),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
}
