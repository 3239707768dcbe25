//! A backtest's rows, its cache and its archives.

use std::io::{BufRead, BufReader};

use serde_json::Value;

use crate::{Release, Running, columns, files, releases};

const WHOLE: &str = "backtest/whole.jsonl";

/// What must come out the same, however an auction's facts were got.
const FINDINGS: [&str; 5] = [
    "/auction_id",
    "/body_sha256",
    "/winner_surplus_wei",
    "/record",
    "/solvers/solver1/best_surplus_wei",
];

/// The release's own backtest, ready to be run again.
struct Backtest {
    release: Release,
    /// The command line, with no window and no files.
    arguments: String,
    window: String,
    _solver: Running,
}

fn backtests() -> impl Iterator<Item = Backtest> {
    releases().map(|release| {
        let mut solver = release.start("mock-solver 0 --mode pool");
        let mut output = BufReader::new(solver.0.stdout.as_mut().unwrap()).lines();
        let greeting = output.next().unwrap().unwrap();
        let meta = release.lines(WHOLE).pop().unwrap()["_meta"].take();
        let arguments = format!(
            "backtest --chain base {} --bucket-url {}/bucket --solver-url {} --solve-timeout 60 \
             --compete --readiness --min-evidence 2 --quiet",
            release.network.flags(),
            release.network.0.url,
            greeting.split_whitespace().last().unwrap(),
        );
        let window = format!("--from-block {} --to-block {}", meta["from_block"], meta["to_block"]);
        Backtest { release, arguments, window, _solver: solver }
    })
}

impl Backtest {
    /// Runs it, and gives the requests that it made.
    #[track_caller]
    fn run(&self, flags: &str) -> Vec<String> {
        self.release.run(&format!("{} {} {flags}", self.arguments, self.window), 0);
        self.release.network.take_requests()
    }

    fn findings(&self, file: &str) -> Vec<Vec<Value>> {
        let lines = self.release.lines(file);
        columns(lines.iter().filter(|line| line.get("_meta").is_none()), &FINDINGS)
    }
}

#[test]
fn saved_rows_give_the_figures_that_their_run_gave() {
    for release in releases() {
        let stored = release.lines(WHOLE).pop().unwrap();
        let report = release.run(&format!("report {WHOLE} --json"), 0).json();
        let figures = [
            "/_meta/rows",
            "/_meta/auctions_formed",
            "/_meta/readiness/0/verdict",
            "/_meta/readiness/0/winner_surplus_wei",
            "/_meta/readiness/0/official/score_wei",
        ];
        assert_eq!(columns([&report], &figures), columns([&stored], &figures));
        for name in ["interrupted", "killed"] {
            let ran = release.run(&format!("report backtest/{name}.jsonl"), 0);
            assert!(ran.stdout.contains("PARTIAL RUN"), "{}", ran.stdout);
        }
        release.run("report backtest/watch.jsonl --html-out report.html", 0);
        release.run(&format!("compare {WHOLE} {WHOLE} --fail-on-regression"), 0);
    }
}

#[test]
fn a_run_resumes_and_keeps_the_rows_that_it_had() {
    for backtest in backtests() {
        let expected = backtest.findings(WHOLE);
        for (name, done) in [("interrupted", 3), ("killed", 3), ("whole", 6)] {
            let file = format!("backtest/{name}.jsonl");
            let before = backtest.release.text(&file);
            let requests = backtest.run(&format!("--no-cache --json-out {file} --resume"));
            let after = backtest.release.text(&file);
            assert!(before.lines().take(done).eq(after.lines().take(done)), "{name}");
            assert_eq!(backtest.findings(&file), expected, "{name}");
            let bodies = requests.iter().filter(|request| request.starts_with("/bucket"));
            assert_eq!(bodies.count(), expected.len() - done, "{name}");
            let window = backtest.release.lines(&file).pop().unwrap()["_meta"].take();
            assert_eq!(window["rows"], expected.len());
            assert_ne!(window["partial"], true);
        }
    }
}

#[test]
fn a_watch_goes_on_from_its_last_cycle() {
    for backtest in backtests() {
        let file = "backtest/watch.jsonl";
        let expected = backtest.findings(WHOLE);
        let before = backtest.release.text(file);
        assert!((1..expected.len()).contains(&backtest.findings(file).len()));
        let flags = format!("--watch 1 --no-cache --json-out {file}");
        let mut watch = backtest.release.start(&format!("{} {flags}", backtest.arguments));
        watch.wait_until(|| backtest.findings(file).len() >= expected.len());
        drop(watch);
        assert!(backtest.release.text(file).starts_with(&before));
        assert_eq!(backtest.findings(file), expected);
    }
}

#[test]
fn a_cache_saves_fetching_any_transaction_record_or_body() {
    for backtest in backtests() {
        let requests = backtest.run("--cache-dir cache --json-out rows.jsonl");
        assert_eq!(backtest.findings("rows.jsonl"), backtest.findings(WHOLE));
        for cached in ["TransactionByHash", "TransactionReceipt", "solver_competition", "/bucket"] {
            assert!(!requests.concat().contains(cached), "{requests:#?}");
        }
    }
}

#[test]
fn an_archive_of_bodies_repeats_the_run_with_no_network() {
    for backtest in backtests() {
        let before = files(&backtest.release.path("bodies"));
        let requests = backtest.run("--no-cache --bodies-dir bodies --json-out rows.jsonl");
        assert_eq!(requests, [""; 0]);
        assert_eq!(backtest.findings("rows.jsonl"), backtest.findings(WHOLE));
        assert!(files(&backtest.release.path("bodies")) == before);
    }
}

#[test]
fn an_archive_of_records_is_read_in_place_of_the_api() {
    for backtest in backtests() {
        let before = files(&backtest.release.path("records"));
        let requests = backtest.run("--no-cache --archive-dir records --json-out rows.jsonl");
        assert!(!requests.concat().contains("solver_competition"), "{requests:#?}");
        assert_eq!(backtest.findings("rows.jsonl"), backtest.findings(WHOLE));
        assert!(files(&backtest.release.path("records")) == before);
    }
}
