//! Net earnings, `losses` and the gate of `compare`.

use serde_json::{Value, json};

use crate::lab::*;
use crate::saved::keep;
use crate::server::{Reply, Server};

pub(crate) fn wei(value: &Value) -> i128 {
    value.as_str().unwrap_or_else(|| panic!("{value} is no amount")).parse().unwrap()
}

pub(crate) fn json_of(lab: &Lab, words: &str) -> Value {
    serde_json::from_str(&lab.cowitness(&format!("{words} --json")).expect(0).text).unwrap()
}

#[test]
fn the_engine_that_charges_nothing_is_better_on_score_and_worse_on_net() {
    let (lab, charging, free) = (Lab::new(), pool_solver(1), pool_solver(0));
    let saved = keep(&lab, "charging.jsonl", &format!("--solver-url {} --compete", charging.url));
    keep(&lab, "free.jsonl", &format!("--solver-url {} --compete", free.url));
    let wins = saved.each("/solvers/solver1/official/win");
    for win in &wins {
        let [reward, fee, gas] =
            ["reward_wei", "network_fee_wei", "gas_cost_wei"].map(|it| wei(&win[it]));
        assert!(fee > 0 && gas > 0);
        assert_eq!(wei(&win["net_wei"]), reward + fee - gas);
    }
    let earnings = &saved.meta()["scorecard"]["solvers"][0]["official"]["earnings"];
    assert_eq!(
        wei(&earnings["net_wei"]),
        wins.iter().map(|win| wei(&win["net_wei"])).sum::<i128>()
    );

    let gate = "compare charging.jsonl free.jsonl --fail-on-regression";
    lab.cowitness(gate).expect(0).says("[BETTER]").says("The metrics differ");
    lab.cowitness(&format!("{gate} --metric net --markdown pr.md")).expect(4).says("[WORSE]");
    let markdown = std::fs::read_to_string(lab.path("pr.md")).unwrap();
    assert!(markdown.contains("| auctions that differ |"), "{markdown}");
    lab.cowitness(&format!("{gate} --markdown free.jsonl")).expect(2).says("would overwrite");

    keep(&lab, "few.jsonl", &format!("--solver-url {} --compete --max-auctions 3", free.url));
    let gate = "compare charging.jsonl few.jsonl --fail-on-regression";
    lab.cowitness(gate).expect(4).says("[TOO FEW AUCTIONS]");
    lab.cowitness(&format!("{gate} --min-coverage 25%")).expect(0);
}

#[test]
fn the_engine_that_charges_too_much_is_told_that_cause_and_the_amount() {
    let (lab, greedy) = (Lab::new(), pool_solver(20));
    let flags = format!("--solver-url {} --compete --max-solutions-to-propose 2", greedy.url);
    lab.run(&flags).expect(0).says("Wins 0 of 12 auctions").says("own fee");
    let losses = json_of(&lab, "losses rows.jsonl");
    let cause = &losses["causes"][0];
    assert_eq!(json!([cause["cause"], cause["orders"]]), json!(["own_fee", AUCTIONS + 1]));
    // The winners took the same pool, and kept 2 to 12 basis points.
    // Swapping less moves the pool less, which wins back up to one of them.
    for (order, gap) in
        losses["orders"].as_array().unwrap().iter().zip([13.0, 18.0, 8.0, 15.0, 12.0])
    {
        assert!((gap - 1.0..=gap).contains(&order["gap_bps"].as_f64().unwrap()), "{order}");
    }
    let first = &losses["orders"][0];
    assert_eq!(wei(&first["own_fee_wei"]), 400_000_000_000_000, "20 basis points of 0.2 WETH");
    assert_eq!(losses["pools"], json!([]));
    lab.cowitness("losses rows.jsonl --all").expect(0).says("EVERY LOST ORDER");
    lab.cowitness("losses rows.jsonl --solver other").expect(1).says("solver1");
}

#[test]
fn a_solvers_real_bids_are_explained_without_an_engine() {
    let lab = Lab::new();
    let saved = lab.backtest("--compete");
    let loser = saved.rows[0]["official"]["bids"][1]["solver"].as_str().unwrap().to_owned();
    lab.cowitness("losses rows.jsonl").expect(1).says("--self-address");
    let losses = json_of(&lab, &format!("losses rows.jsonl --self-address {loser}"));
    let cause = &losses["causes"][0];
    assert_eq!(json!([cause["cause"], cause["orders"]]), json!(["route", AUCTIONS + 1]));
    assert_eq!(cause["median_gap_bps"].as_f64().unwrap().round(), 3.0);
    lab.run(&format!("--self-address {loser}")).expect(0).says("the real bids of");
    assert_eq!(json_of(&lab, "losses rows.jsonl"), losses);
}

#[test]
fn the_text_of_an_engines_refusal_is_shown_and_archived() {
    let lab = Lab::new();
    let engine = Server::start(|_| Reply::Whole(422, b"missing field `owner`".to_vec()));
    let flags = format!("--solver-url {} --max-auctions 1 --archive-responses answers", engine.url);
    lab.run(&flags).expect(0).says("missing field `owner`");
    let file = std::fs::read_dir(lab.path("answers/base")).unwrap().next().unwrap().unwrap();
    let file = flate2::read::GzDecoder::new(std::fs::File::open(file.path()).unwrap());
    assert_eq!(std::io::read_to_string(file).unwrap(), "missing field `owner`");
}
