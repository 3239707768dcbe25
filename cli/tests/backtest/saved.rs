//! `report`, `compare` and the demo.

use serde_json::Value;

use crate::lab::*;

pub(crate) fn keep(lab: &Lab, name: &str, flags: &str) -> Saved {
    let saved = lab.backtest(flags);
    std::fs::rename(lab.path("rows.jsonl"), lab.path(name)).unwrap();
    saved
}

#[test]
fn shards_share_no_auction_and_merge_into_the_whole_run() {
    let (lab, flags) = (
        Lab::new(),
        format!("--solver-url {} --compete --readiness --min-evidence 12", pool_solver(0).url),
    );
    let whole = lab.backtest(&flags);
    // The first two of them part the winners of one auction.
    let shard =
        |share| keep(&lab, &format!("{share}.jsonl"), &format!("{flags} --shard {share}/2")).ids();
    assert_eq!([shard(1), shard(2)], [&all_ids()[..=SHARED], &all_ids()[SHARED + 1..]]);
    let merged: Value =
        serde_json::from_str(&lab.cowitness("report 2.jsonl 1.jsonl --json").expect(0).text)
            .unwrap();
    for pointer in [
        "/settlement_txs_found",
        "/auctions_formed",
        "/readiness/0/verdict",
        "/readiness/0/official/score_wei",
    ] {
        assert_eq!(
            merged["_meta"].pointer(pointer).unwrap(),
            whole.meta().pointer(pointer).unwrap()
        );
    }
    lab.cowitness("report 1.jsonl --readiness --min-evidence 1 --fail-on review")
        .expect(4)
        .says("1 of 2 shards");
    lab.cowitness("report 1.jsonl missing.jsonl").expect(1).says("missing.jsonl");
}

#[test]
fn a_regression_trips_the_gate_and_an_equal_run_does_not() {
    let (lab, good, bad) = (Lab::new(), pool_solver(2), pool_solver(10));
    keep(&lab, "good.jsonl", &format!("--solver-url {} --compete", good.url));
    keep(&lab, "bad.jsonl", &format!("--solver-url {} --compete", bad.url));
    lab.cowitness("compare good.jsonl bad.jsonl --fail-on-regression").expect(4).says("[WORSE]");
    lab.cowitness("compare good.jsonl bad.jsonl").expect(0);
    lab.cowitness("compare bad.jsonl good.jsonl --fail-on-regression --json")
        .expect(0)
        .says(r#""verdict": "better""#);
    lab.cowitness("compare good.jsonl good.jsonl --fail-on-regression")
        .expect(0)
        .says("[IDENTICAL]");
    lab.run(&format!("--solver-url {} --solver-url {} --fail-on-regression", good.url, bad.url))
        .expect(4);
    lab.cowitness("compare good.jsonl rows.jsonl").expect(1).says("--candidate-solver");
    lab.cowitness("compare good.jsonl rows.jsonl --candidate-solver solver2")
        .expect(0)
        .says("[WORSE]");
}

#[test]
fn the_demo_runs_an_a_b_backtest() {
    Lab::new().cowitness("demo").expect(0).says("candidate is better than current");
}
