//! Rows added up.

use serde_json::{Value, json};

use super::scene::*;
use crate::backtest::auction::{Answer, NoAnswer};
use crate::backtest::meta::{Meta, Options};
use crate::backtest::row::{Row, Stamp};
use crate::backtest::settled::Skip;
use crate::backtest::{Comparison, Judgement, SavedRunError, Summary};
use crate::report::Terminal;
use crate::scan::Blocks;

/// A run under construction, as its JSON Lines.
struct Run {
    rows: Vec<Row>,
    meta: Meta,
}

fn matching() -> Answer {
    in_time(&offer(&[&[(P, 100)]]))
}

fn failing() -> Answer {
    Answer { latency_ms: 1, body: Err(NoAnswer::Status(500, Default::default())) }
}

impl Run {
    fn of(auctions: usize, answer: Answer) -> Self {
        let scene = Scene::recorded(&[(P, 100)]);
        let options = Options { readiness: true, ..Options::default() };
        Self { rows: Vec::new(), meta: Meta::new(&scene.settings, &stamp(), options) }
            .and(auctions, &scene, answer)
    }

    fn and(mut self, auctions: usize, scene: &Scene, answer: Answer) -> Self {
        let (row, first) = (scene.row(&[answer]), self.rows.len() as u64);
        self.rows
            .extend((first..).take(auctions).map(|auction_id| Row { auction_id, ..row.clone() }));
        self.meta.settlement_txs_found = self.rows.len() as u64;
        self
    }

    fn then(self, auctions: usize, answer: Answer) -> Self {
        self.and(auctions, &Scene::recorded(&[(P, 100)]), answer)
    }

    fn closed(&self) -> (Summary, String) {
        let mut summary = Summary::default();
        self.rows.iter().for_each(|row| summary.add(row));
        let line = summary.close(self.meta.clone());
        (summary, line)
    }

    fn lines(&self) -> String {
        let rows = self.rows.iter().map(|row| serde_json::to_string(row).unwrap());
        rows.chain([self.closed().1]).map(|line| line + "\n").collect()
    }

    fn readiness(&self) -> Value {
        serde_json::from_str::<Value>(&self.closed().1).unwrap()["_meta"]["readiness"][0].take()
    }

    /// The verdict, and each check that did not pass.
    fn verdict(&self) -> String {
        let report = self.readiness();
        let tripped =
            report["checks"].as_array().unwrap().iter().filter(|check| check["level"] != "ok");
        let tripped: Vec<_> = tripped.map(|check| check["label"].as_str().unwrap()).collect();
        format!("{}: {}", report["verdict"].as_str().unwrap(), tripped.join(", "))
    }
}

#[test]
fn a_flawless_solver_needs_500_auctions_all_of_them_as_they_were() {
    assert_eq!(Run::of(500, matching()).verdict(), "READY: ");
    assert_eq!(Run::of(499, matching()).verdict(), "REVIEW: sufficient evidence");
    type Change = fn(&mut Run);
    let edits: [(&str, Change); 6] = [
        ("sample capped", |run| run.meta.max_auctions = 9999),
        ("run complete", |run| run.meta.partial = true),
        ("scan coverage", |run| run.meta.add_gaps([Blocks(5, 9)])),
        ("field coverage", |run| run.meta.skip(Skip::S3NotFound, 26)),
        ("bodies unmodified", |run| run.rows[0].validto_clamped = 1),
        ("records fetched", |run| {
            run.rows[0].record = Some(crate::backtest::row::RecordState::Unavailable)
        }),
    ];
    for (label, edit) in edits {
        let mut run = Run::of(500, matching());
        edit(&mut run);
        assert_eq!(run.verdict(), format!("REVIEW: {label}"));
    }
}

#[test]
fn a_revert_is_no_exclusion_and_a_foreign_transaction_is_only_one() {
    let mut run = Run::of(20, matching());
    [Skip::Reverted, Skip::TxUidMismatch, Skip::BodyUidMismatch]
        .into_iter()
        .for_each(|it| run.meta.skip(it, 1));
    assert_eq!(run.readiness()["excluded"]["n"], 1);
    assert_eq!(run.verdict(), "REVIEW: sufficient evidence");
}

#[test]
fn five_late_answers_in_500_warn_and_six_fail() {
    let late = || Answer { latency_ms: 4621, ..matching() };
    let run = Run::of(495, matching()).then(5, late());
    assert_eq!(
        (run.verdict().as_str(), &run.readiness()["max_ms"]),
        ("REVIEW: inside the deadline", &json!(4621))
    );
    assert_eq!(
        Run::of(494, matching()).then(6, late()).verdict(),
        "NOT READY: inside the deadline"
    );
}

#[test]
fn a_solver_that_never_bids_is_reliable_but_not_ready() {
    assert_eq!(
        Run::of(500, in_time(&offer(&[]))).verdict(),
        "NOT READY: bid coverage, competitive vs winners"
    );
}

#[test]
fn failures_stay_in_every_denominator_but_not_in_the_latency() {
    let report = Run::of(1, matching()).then(1, failing()).readiness();
    let keys = ["capture_pct", "capture_exact_basis_pct", "capture_conditional_pct"];
    assert_eq!(keys.map(|key| &report[key]), [50.0, 50.0, 100.0]);
    assert_eq!([&report["lost_to_errors_wei"], &report["p50_ms"]], [&json!("100"), &json!(5)]);
    assert_eq!(report["errors"], json!({ "SolverHttpError": { "http_500": 1 } }));
    // It has three quarters of one order; the winner has the rest and all of the second.
    let report = Run::of(1, in_time(&offer(&[&[(P, 300)]]))).then(1, failing()).readiness();
    assert_eq!(report["official"]["consistency"]["challenger_share_pct"], 37.5);
}

#[test]
fn one_unproven_claim_rules_out_ready_and_stays_out_of_capture() {
    let mut bare = solution(&[(P, 300)]);
    bare["interactions"] = json!([]);
    let run = Run::of(499, matching()).then(1, in_time(&response([bare])));
    assert_eq!(run.verdict(), "REVIEW: prices are proven");
    assert_eq!(run.readiness()["official"]["score_wei"], "49900");
}

#[test]
fn skipping_the_largest_auctions_lowers_capture_but_not_the_median() {
    let report = Run::of(9, matching())
        .and(9, &Scene::recorded(&[(P, 900)]), in_time(&offer(&[])))
        .readiness();
    assert_eq!([&report["capture_pct"], &report["per_bid_median_ratio"]], [10.0, 1.0]);
    assert_eq!(
        [&report["field_rank"]["auctions_ranked"], &report["field_rank"]["no_valid_bid"]],
        [9, 9]
    );
}

#[test]
fn auctions_with_a_wrong_reference_price_leave_capture_however_many_they_are() {
    let mut wrong = Scene::recorded(&[(Q, 100)]);
    wrong.body["tokens"][format!("{:#x}", token(3))]["referencePrice"] =
        json!(format!("1{}", "0".repeat(22)));
    let run = Run::of(495, matching()).and(5, &wrong, in_time(&offer(&[])));
    let report = run.readiness();
    assert!(report["capture_pct"].as_f64().unwrap() < 1.0);
    assert_eq!(
        [&report["capture_ex_artefact_pct"], &report["official"]["capture_pct"]],
        [100.0, 100.0]
    );
    assert_eq!(run.verdict(), "REVIEW: winner surplus plausible");
}

#[test]
fn a_solver_without_a_win_gets_no_share_and_rivals_count_at_their_success_rates() {
    let mut run = Run::of(1, in_time(&offer(&[&[(P, 25)]])));
    run.meta.options.consistency_budget = Some(1000.0);
    let share = run.readiness()["official"]["consistency"].take();
    assert_eq!(
        [&share["consistency_cow_estimate"], &share["win_floor_met"]],
        [&json!(0.0), &json!(false)]
    );

    let mut late = Scene::recorded(&[(P, 100)]);
    late.mined[0]["block"] = json!(102);
    let share =
        run.and(1, &late, in_time(&offer(&[&[(P, 400)]]))).readiness()["official"]["consistency"]
            .take();
    assert_eq!(share["challenger_share_pct"], 66.67, "1.0 against 1.0 at half its wins in time");
}

#[test]
fn a_saved_run_reads_as_the_live_one_and_says_what_it_lacks() {
    let run = Run::of(3, matching()).then(2, failing());
    let text = |lines: &str| {
        Summary::from_json_lines(lines.as_bytes()).unwrap().report().text(Terminal::default())
    };
    let lines = run.lines();
    assert_eq!(text(&lines), run.closed().0.report().text(Terminal::default()));
    assert_eq!(text(&lines.repeat(2)), text(&lines), "no row counts twice");
    assert!(text(lines.rsplit_once("{\"_meta").unwrap().0).contains("without its _meta line"));
    assert!(text(&lines[50..]).contains("only 4 of 5 rows"));

    let mut shard = Run::of(3, matching());
    shard.meta.run = Some(Stamp { shard: Some((1, 2)), ..stamp() });
    shard.rows.iter_mut().for_each(|row| row.run = shard.meta.run.clone());
    assert!(text(&shard.lines()).contains("1 of 2 shards"));

    let read = |lines: String| Summary::from_json_lines(lines.as_bytes()).err();
    assert!(matches!(read("hello".into()), Some(SavedRunError::NoRows)));
    assert!(matches!(
        read(lines.replacen("\"base\"", "\"bnb\"", 1)),
        Some(SavedRunError::Mixed(..))
    ));
    assert!(matches!(
        read(lines.replace("\"format\":1", "\"format\":2")),
        Some(SavedRunError::TooNew(2))
    ));
}

#[test]
fn rows_with_only_the_old_keys_render_with_amounts_past_128_bits() {
    let row = r#"{"v": "0.11.3", "chain": "plasma", "env": "prod", "auction_id": 5, "winner_txs": [],
        "winner_surplus_wei": 740000000000000000000000000000000000000000, "solvers": {"old":
        {"best_surplus_wei": 3000000000, "n_solutions": 1, "n_valid": 1, "latency_ms": 3, "outcome": "answered"}}}"#;
    let summary = Summary::from_json_lines(row.replace('\n', " ").as_bytes()).unwrap();
    let text = summary.report().text(Terminal::default());
    assert!(text.contains("3.000e-9 XPL against the winners' 7.400e23 XPL"), "{text}");
}

#[test]
fn outside_text_stays_text_in_the_page_and_the_terminal() {
    let mut scene = Scene::recorded(&[(P, 100)]);
    scene.body["tokens"][format!("{:#x}", token(0))]["symbol"] = json!("<script>\u{1b}[2J");
    scene.settings.solvers = vec!["<img>\u{1b}[2J".to_owned()];
    let (summary, _) = Run::of(0, matching()).and(2, &scene, matching()).closed();
    let page = summary.report().html_fragment();
    assert_eq!(page.matches("<figure").count(), 4);
    assert!(
        ["<script", "<img", "style="].iter().all(|it| !page.contains(it))
            && page.contains("&lt;script")
    );
    assert!(!summary.report().text(Terminal::default()).contains('\u{1b}'));
}

#[test]
fn runs_are_compared_on_shared_auctions_where_a_failure_scores_zero() {
    let (steady, _) = Run::of(30, matching()).closed();
    let (flaky, _) = Run::of(10, matching()).then(10, failing()).closed();
    let comparison = Comparison::new((&steady, None), (&flaky, None)).unwrap();
    assert_eq!(comparison.judgement(), Judgement::Worse);
    let json = serde_json::to_value(comparison).unwrap();
    assert_eq!(
        json!([json["difference_wei"], json["ties"], json["left_out"]]),
        json!(["-1000", 10, 10])
    );
    assert!(Comparison::new((&steady, Some("tie")), (&flaky, None)).is_err());
}
