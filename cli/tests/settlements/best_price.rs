//! `--best-price`, on each command that has it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use alloy_primitives::B256;
use cowitness_devnet::addresses::{USDC, WETH};
use cowitness_devnet::exchanges::{Offer, PoolWorld};
use cowitness_devnet::{Devnet, Kind};
use serde_json::Value;

use crate::relay::{Act, Relay};
use crate::{Desk, endpoints};

static PLAYED: LazyLock<(PoolWorld, BTreeMap<&str, B256>)> = LazyLock::new(|| {
    let world = PoolWorld::open(Devnet::start_empty().unwrap()).unwrap();
    let played = world.play().unwrap().into_iter().collect();
    (world, played)
});

fn flags(devnet: &Devnet) -> String {
    format!("--network base {} --bucket-url {}", endpoints(devnet), devnet.bucket_url)
}

fn price_check(name: &str) -> Value {
    let line = format!(
        "cowitness certify {} --best-price --json {}",
        PLAYED.1[name],
        flags(&PLAYED.0.devnet)
    );
    Desk::new().run(&line).json()["checks"].as_array().unwrap().last().unwrap()["orders"][0].clone()
}

#[test]
fn a_claim_is_written_only_with_grounds_and_follows_from_the_bundle() {
    let (desk, flags) = (Desk::new(), flags(&PLAYED.0.devnet));
    let fair =
        desk.run(&format!("cowitness certify {} --claim claim.md {flags}", PLAYED.1["fair"]));
    assert_eq!((fair.code, desk.text("claim.md").as_str()), (0, ""), "{}", fair.stderr);
    assert!(fair.stderr.contains("no claim was written"));

    let tx = PLAYED.1["poor"];
    let poor = desk.run(&format!(
        "cowitness certify {tx} --best-price --claim claim.md --bundle all.json {flags}"
    ));
    let verified = desk.run("cowitness verify all.json --claim again.md");
    assert_eq!((poor.code, verified.code), (2, 2), "{}", poor.stderr);
    let (claim, check) = (desk.text("claim.md"), price_check("poor"));
    assert_eq!(claim, desk.text("again.md"));
    let solver = format!("{:#x}", PLAYED.0.solver.address);
    let stated =
        [&check["uid"], &check["gap_atoms"], &check["claim_by"], &check["route"][0]["pool"]];
    for fact in
        stated.map(|it| it.as_str().unwrap()).into_iter().chain([&solver, "https://forum.cow.fi"])
    {
        assert!(claim.contains(fact), "{fact} in {claim}");
    }
    desk.run("cowitness verify all.json --claim all.json").assert_refused("would overwrite");
}

#[test]
fn an_order_says_what_may_be_claimed() {
    let check = price_check("poor");
    let (desk, uid) = (Desk::new(), check["uid"].as_str().unwrap());
    let ran = desk.run(&format!(
        "cowitness order {uid} --best-price --out order.json {}",
        flags(&PLAYED.0.devnet)
    ));
    let report = desk.json("order.json");
    assert_eq!((ran.code, &report["fills"][0]["best_price"]), (2, &check), "{}", ran.stderr);
    assert_eq!(report["best_price"]["claimable"]["tokens"][0]["atoms"], check["gap_atoms"]);
    assert!(ran.stdout.contains("may be claimed until 2026-12-21"), "{}", ran.stdout);
}

#[test]
fn an_audit_adds_up_claims_and_gains_and_its_evidence_verifies() {
    let (world, desk) = (&PLAYED.0, Desk::new());
    let dollars = |value: &Value| value.as_str().unwrap().parse::<f64>().unwrap();
    let claims = dollars(&price_check("poor")["gap_usd"])
        + dollars(&price_check("poor-two-hops")["gap_usd"]);
    let of_wallet =
        format!("--owner {} --ledger ledger.csv --bundles evidence", world.trader.address);
    for whose in [of_wallet, format!("--solver {} --from-block 1", world.solver.address)] {
        let ran = desk.run(&format!(
            "cowitness audit {whose} --best-price --json-out audit.jsonl {}",
            flags(&world.devnet)
        ));
        assert!(
            ran.code == 2 && ran.stdout.contains("May be claimed"),
            "{}{}",
            ran.stdout,
            ran.stderr
        );
        let totals = desk.lines("audit.jsonl").pop().unwrap()["best_price"].take();
        assert_eq!(
            ["meets", "below", "uncertain", "not_checked"].map(|key| totals[key].as_u64().unwrap()),
            [2, 2, 3, 0]
        );
        assert!((dollars(&totals["claimable"]["usd"]) - claims).abs() < 1e-6, "{totals:#}");
        assert_eq!(totals["gained"]["trades"], 2);
    }
    let mut ledger = csv::Reader::from_path(desk.path().join("ledger.csv")).unwrap();
    let rows: Vec<BTreeMap<String, String>> = ledger.deserialize().map(Result::unwrap).collect();
    let below: Vec<_> = rows.iter().filter(|row| row["best_price"] == "below").collect();
    let in_ledger: f64 =
        below.iter().map(|row| row["baseline_gap_usd"].parse::<f64>().unwrap()).sum();
    assert!(rows.len() == 7 && (in_ledger - claims).abs() < 1e-6, "{rows:#?}");
    let verified = desk.run("cowitness verify evidence");
    assert_eq!(verified.code, 2, "{}{}", verified.stdout, verified.stderr);
}

#[test]
fn an_audit_without_old_state_does_not_say_that_nothing_is_owed() {
    let (world, desk) = (&PLAYED.0, Desk::new());
    let pruned =
        br#"{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"missing trie node"}}"#;
    let relay = Relay::start(&world.devnet, |_, body| {
        let is_old = body.contains("eth_call") && !body.contains("latest");
        if is_old { Act::Reply(200, pruned.to_vec()) } else { Act::Forward }
    });
    let flags = relay.divert(&flags(&world.devnet));
    let ran =
        desk.run(&format!("cowitness audit --owner {} --best-price {flags}", world.trader.address));
    let words = ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        words.contains("Not checked : 7 of 7 trades") && words.contains("May be claimed : unknown"),
        "{words}"
    );
}

#[test]
fn a_watch_alerts_at_once_on_a_poor_price() {
    let (world, desk) = (PoolWorld::open(Devnet::start_empty().unwrap()).unwrap(), Desk::new());
    let first = world.devnet.node.head().unwrap().0 + 1;
    let options = "--watch --best-price --interval 0.05 --confirmations 0 --json-out events.jsonl";
    let _watch = desk
        .start(&format!("cowitness audit {options} --from-block {first} {}", flags(&world.devnet)));
    for worse_bps in [0, 100] {
        world
            .trade(
                world.request(Kind::Sell, 2.0, (WETH, USDC)).unwrap(),
                Offer::worse_by(worse_bps),
            )
            .unwrap();
    }
    // Any other doubt is looked at again for ten minutes, by when the state would be gone.
    desk.wait_until(|| desk.lines("events.jsonl").len() == 2);
    let brief = |event: &Value| {
        format!("{} {}", event["trades"][0]["best_price"]["outcome"], event["alert"])
    };
    let mut events: Vec<_> = desk.lines("events.jsonl").iter().map(brief).collect();
    events.sort();
    assert_eq!(events, [r#""below" true"#, r#""meets" false"#]);
}
