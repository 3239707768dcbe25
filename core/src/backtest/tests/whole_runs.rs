//! Whole backtests in virtual time: windows, shards, resumes, stores and watches.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::scene::{Gain, P, Q, Scene, WINNER, hash, offer, settlement, uid};
use crate::backtest::{Settings, Summary, Verdict};
use crate::fetch::{Millis, Response};
use crate::runs::backtest::{Backtest, BacktestError, News, Outcome};
use crate::runs::testing::TestHost;
use crate::runs::{Key, Place, Run};
use crate::{Env, Network};

const MINUTE: Millis = 60_000;
const SOLVE_TIME: Millis = 1_000;
const TRADES: &str = "/trades?";
/// The auctions of the first 200 blocks. Auction 3 has a winner on each side of block 100.
const ALL: [u64; 6] = [1, 2, 3, 4, 5, 6];

type Running = Run<News, Result<Outcome, BacktestError>>;

struct Lab {
    host: TestHost,
    /// How many transactions have been made.
    transactions: usize,
}

fn output() -> Key {
    Place::Output.key("")
}

fn hear(news: News, files: &mut BTreeMap<Key, Vec<u8>>) {
    if let News::Starting { kept_bytes } = news {
        files.entry(output()).or_default().truncate(kept_bytes as usize);
    }
}

fn backtest() -> Backtest {
    let mut settings = Settings::new(Network::Base, Env::Prod);
    settings.solvers = vec!["ours".to_owned()];
    let mut backtest = Backtest::new(settings);
    backtest.storage.has_output = true;
    backtest.options.readiness = true;
    backtest.options.min_evidence = Some(2);
    backtest
}

fn window() -> Backtest {
    let mut backtest = backtest();
    backtest.window.from_block = Some(1);
    backtest.window.to_block = Some(200);
    backtest
}

fn watch() -> Backtest {
    let mut backtest = backtest();
    backtest.window.last_blocks = Some(300);
    backtest.window.watch = Some(10_000);
    backtest
}

impl Lab {
    fn new() -> Self {
        let mut host = TestHost::new(Network::Base, 300);
        let answer = offer(&[&[(P, 60)]]).to_string();
        host.solvers.push(Box::new(move |_| (SOLVE_TIME, Response::new(200, answer.clone()))));
        let mut lab = Self { host, transactions: 0 };
        for (id, block) in ALL.into_iter().zip([20, 60, 100, 130, 160, 190]) {
            lab.settle(id, block, (P, 50));
        }
        lab.settle(3, 101, (Q, 5));
        lab
    }

    /// Publishes auction `id`, and mines a settlement of it.
    fn settle(&mut self, id: u64, block: u64, gain: Gain) {
        let mut body = Scene::won_with(&[]).body;
        body["id"] = id.to_string().into();
        self.host.documents.insert(format!("/{id}.json"), body);
        let mut transaction = settlement(id, gain, 0);
        transaction["input"] = transaction["calldata"].take();
        self.host.chain.mine(block, hash(self.transactions), transaction);
        self.transactions += 1;
    }

    fn start(&mut self, backtest: Backtest) -> Running {
        backtest.start(&self.host.connect())
    }

    fn resume(&mut self, mut backtest: Backtest) -> Running {
        let mut end = 0;
        for line in self.host.files[&output()].split_inclusive(|byte| *byte == b'\n') {
            end += line.len() as u64;
            backtest.continue_from(line, end).unwrap();
        }
        self.start(backtest)
    }

    fn pass(&mut self, run: &mut Running, time: Millis) {
        assert!(self.host.drive(run, time, hear).is_none(), "the run has ended");
    }

    fn finish(&mut self, mut run: Running) -> Result<Outcome, BacktestError> {
        self.host.drive(&mut run, 10 * MINUTE, hear).expect("the run goes on")
    }

    fn stop(&mut self, mut run: Running) -> Outcome {
        run.stop();
        self.finish(run).unwrap()
    }

    fn run(&mut self, backtest: Backtest) -> Outcome {
        let run = self.start(backtest);
        self.finish(run).unwrap()
    }

    fn lines(&self) -> impl Iterator<Item = Value> {
        serde_json::Deserializer::from_slice(&self.host.files[&output()])
            .into_iter()
            .map(Result::unwrap)
    }

    fn ids(&self) -> Vec<u64> {
        self.lines().filter_map(|line| line["auction_id"].as_u64()).collect()
    }

    /// What each row says of its winners and of the solver.
    fn findings(&self) -> Vec<Value> {
        let rows = self.lines().filter(|line| line["auction_id"].is_u64());
        rows.map(|it| json!([it["winner_txs"], it["body_sha256"], it["solvers"]])).collect()
    }

    fn last_meta(&self) -> Value {
        self.lines().last().unwrap()["_meta"].take()
    }

    /// One `_meta` for the whole output.
    fn merged(&self) -> Value {
        let summary = Summary::from_json_lines(&self.host.files[&output()]).unwrap();
        serde_json::from_str::<Value>(&summary.report().merged_meta_line()).unwrap()["_meta"].take()
    }

    fn solved_ids(&mut self) -> Vec<u64> {
        let ids = self.host.solved.drain(..).map(|it| it["id"].as_str().unwrap().parse().unwrap());
        ids.filter(|id| *id > 0).collect()
    }
}

fn counts(meta: &Value) -> Value {
    json!([meta["settlement_txs_found"], meta["auctions_formed"], meta["rows"], meta["skipped"]])
}

#[test]
fn a_window_gives_a_row_for_each_auction_with_the_deadline_that_was_sent() {
    let mut lab = Lab::new();
    let outcome = lab.run(window());
    assert!(!outcome.is_interrupted);
    assert_eq!(lab.ids(), ALL);
    assert_eq!(counts(&lab.last_meta()), json!([7, 6, 6, {}]));
    for (row, request) in lab.lines().zip(&lab.host.solved[1..]) {
        assert_eq!(row["replay_deadline"], request["deadline"]);
        assert_eq!(row["solvers"]["ours"]["latency_ms"], SOLVE_TIME);
        assert_eq!(row["solvers"]["ours"]["official"]["score_wei"], "60");
    }
}

#[test]
fn shards_together_give_the_whole_window_and_part_no_auction() {
    let mut lab = Lab::new();
    lab.run(window());
    let whole = lab.findings();
    let mut together = Vec::new();
    for (share, ids) in [(1, [1, 2, 3]), (2, [4, 5, 6])] {
        let mut shard = window();
        shard.window.shard = Some((share, 2));
        lab.run(shard);
        assert_eq!(lab.ids(), ids);
        assert_eq!(lab.merged()["partial"], true);
        together.extend_from_slice(&lab.host.files[&output()]);
    }
    lab.host.files.insert(output(), together);
    assert_eq!(lab.findings(), whole);
    assert_eq!(counts(&lab.merged()), json!([7, 6, 6, {}]));
    assert_eq!(lab.merged()["partial"], false);
}

#[test]
fn a_run_stopped_at_any_moment_resumes_to_the_same_rows_and_repeats_none() {
    let mut lab = Lab::new();
    lab.run(window());
    let whole = lab.findings();
    for moment in (1_050..7_000).step_by(730) {
        let mut run = lab.start(window());
        lab.pass(&mut run, moment);
        let outcome = lab.stop(run);
        assert!(outcome.is_interrupted);
        assert_ne!(outcome.results.summary().report().verdict(), Some(Verdict::Ready));
        assert_eq!(lab.last_meta()["partial"], true);
        let written = lab.ids().len();
        lab.solved_ids();

        let run = lab.resume(window());
        lab.finish(run).unwrap();
        assert_eq!(lab.solved_ids(), ALL[written..]);
        assert_eq!(lab.findings(), whole);
        assert_eq!(counts(&lab.merged()), json!([7, 6, 6, {}]));
    }
}

#[test]
fn the_rows_of_other_settings_are_not_continued() {
    let mut lab = Lab::new();
    lab.run(window());
    let mut other = Backtest::new(Settings::new(Network::Base, Env::Prod));
    let refusal = other.continue_from(lab.lines().next().unwrap().to_string().as_bytes(), 1);
    assert!(matches!(refusal, Err(BacktestError::OtherRun)));
}

#[test]
fn a_full_disk_ends_the_run_at_the_row_that_does_not_fit() {
    let mut lab = Lab::new();
    let mut run = lab.start(window());
    lab.pass(&mut run, 3_500);
    lab.host.full = Some(Place::Output);
    assert!(matches!(lab.finish(run), Err(BacktestError::Output(_))));
    assert_eq!(lab.ids(), [1, 2]);
}

#[test]
fn fetching_runs_ahead_of_the_solvers_by_no_more_than_the_workers() {
    let mut lab = Lab::new();
    let mut backtest = window();
    backtest.workers = 2;
    let mut run = lab.start(backtest);
    lab.pass(&mut run, 1_900);
    assert_eq!(lab.solved_ids(), [1]);
    assert_eq!(lab.host.requests.iter().filter(|it| it.contains("bucket")).count(), 3);
}

#[test]
fn the_cache_keeps_only_what_is_deep_and_an_archive_needs_no_request() {
    let mut lab = Lab::new();
    lab.host.chain.head = 215;
    let mut first = window();
    first.storage.has_cache = true;
    first.storage.archive = Some("kept".to_owned());
    lab.run(first);
    let whole = lab.findings();
    let is_cached = |key: &&Key| key.place == Place::Cache && key.path.contains("/settlement/");
    assert_eq!(lab.host.files.keys().filter(is_cached).count(), 6, "block 190 is too new");

    let archive = std::mem::take(&mut lab.host.files).into_iter();
    let archive = archive.filter(|(key, _)| key.place == Place::Archive);
    lab.host.files = archive.map(|(key, file)| (Place::Replay.key(key.path), file)).collect();
    lab.host.requests.clear();
    let mut replay = window();
    replay.storage.replay = Some("kept".to_owned());
    lab.run(replay);
    assert_eq!(lab.findings(), whole);
    assert_eq!(lab.host.requests, [""; 0]);
}

#[test]
fn a_cached_transaction_under_the_name_of_another_is_fetched_again() {
    let mut lab = Lab::new();
    let cached = || {
        let mut backtest = window();
        backtest.storage.has_cache = true;
        backtest
    };
    lab.run(cached());
    let whole = lab.findings();
    let key = |at| Place::Cache.key(format!("base/settlement/{}.json.gz", hash(at)));
    let other = lab.host.files[&key(1)].clone();
    let own = lab.host.files.insert(key(0), other).unwrap();
    lab.run(cached());
    assert_eq!(lab.findings(), whole);
    assert_eq!(lab.host.files[&key(0)], own);
}

#[test]
fn published_fee_policies_are_fetched_once_where_the_record_leaves_a_fee_unexplained() {
    let mut lab = Lab::new();
    lab.host.now += 120 * MINUTE;
    let mut scene = Scene::recorded(&[(P, 50)]);
    // The winner scored 18 more than its trader's surplus, which no rate of the schedule gives.
    scene.bids[0]["score"] = json!("68");
    let record = json!({
        "auctionId": 1, "auctionStartBlock": 18, "auctionDeadlineBlock": 22,
        "auction": { "orders": scene.listed }, "solutions": scene.bids,
    });
    lab.host.documents.insert("competition/1".to_owned(), record);
    let fee = json!({ "policy": { "volume": { "factor": 0.002 } } });
    let trades = json!([{ "orderUid": uid(P), "txHash": hash(0), "executedProtocolFees": [fee] }]);
    lab.host.documents.insert(TRADES.to_owned(), trades);
    for _ in 0..2 {
        let mut backtest = Backtest::new(scene.settings.clone());
        backtest.window = window().window;
        backtest.storage.has_output = true;
        backtest.storage.has_cache = true;
        lab.run(backtest);
        let row = lab.lines().next().unwrap();
        let trade = &row["solvers"]["ours"]["official"]["solutions"][0]["trades"][0];
        assert_eq!(trade["fee_policies"], "published");
    }
    assert_eq!(lab.host.requests.iter().filter(|it| it.contains(TRADES)).count(), 1);
}

/// Publishes the record of an auction that began at `start`, with a win of order `P`.
fn publish_win(lab: &mut Lab, id: u64, start: u64, linked: Option<usize>) -> Backtest {
    let mut scene = Scene::recorded(&[(P, 50)]);
    scene.bids[0]["txHash"] = json!(linked.map(hash));
    scene.bids[0]["score"] = json!("68");
    let record = json!({
        "auctionId": id, "auctionStartBlock": start, "auctionDeadlineBlock": start + 4,
        "auction": { "orders": scene.listed }, "solutions": scene.bids,
    });
    lab.host.documents.insert(format!("competition/{id}"), record);
    scene.body["id"] = id.to_string().into();
    lab.host.documents.insert(format!("/{id}.json"), scene.body);
    scene.settings.selection.ids = vec![id..=id];
    let mut backtest = Backtest::new(scene.settings);
    backtest.window.from_block = Some(1);
    backtest.storage.has_output = true;
    backtest
}

#[test]
fn an_orders_trades_are_asked_for_once_for_all_its_old_auctions() {
    for (minutes_later, requests) in [(0, 2), (120, 1)] {
        let mut lab = Lab::new();
        lab.host.now += minutes_later * MINUTE;
        lab.host.documents.insert(TRADES.to_owned(), json!([]));
        publish_win(&mut lab, 1, 18, Some(0));
        let mut scene = Scene::recorded(&[]);
        publish_win(&mut lab, 2, 58, Some(1));
        scene.settings.selection.ids = vec![1..=2];
        let mut backtest = Backtest::new(scene.settings);
        backtest.window = window().window;
        lab.run(backtest);
        assert_eq!(lab.host.requests.iter().filter(|it| it.contains(TRADES)).count(), requests);
    }
}

#[test]
fn a_win_counts_as_failed_only_once_the_chain_has_been_read_past_its_deadline() {
    let outcome = |start, refused| {
        let mut lab = Lab::new();
        lab.host.chain.refused = refused;
        let backtest = publish_win(&mut lab, 9, start, None);
        lab.run(backtest);
        let row = lab.lines().next().unwrap();
        assert_eq!((&row["auction_id"], &row["winner_txs"]), (&json!(9), &json!([])));
        let standing = &row["official"]["field"][format!("{WINNER:#x}")];
        let is_open = row["winners_may_be_incomplete"] == true;
        assert_eq!(lab.last_meta()["notices"].to_string().contains("too early to tell"), is_open);
        (standing["orders_won"] == 1, is_open)
    };
    assert_eq!(outcome(220, None), (true, false));
    assert_eq!(outcome(298, None), (false, true));
    assert_eq!(outcome(220, Some("eth_getLogs")), (false, true));
}

#[test]
fn an_auction_that_was_asked_for_is_replayed_though_the_logs_lack_its_settlement() {
    let mut lab = Lab::new();
    lab.host.chain.hidden_logs = Some(60);
    let backtest = publish_win(&mut lab, 2, 58, Some(1));
    lab.run(backtest);
    let row = lab.lines().next().unwrap();
    assert_eq!(
        (&row["winner_txs"][0]["tx"], &row["txs_missed_by_scan"]),
        (&json!(hash(1)), &json!(1))
    );
    assert_eq!(row["official"]["field"][format!("{WINNER:#x}")]["settled_in_time"], 1);
}

#[test]
fn a_settlement_that_a_record_names_and_the_logs_lack_rules_out_full_coverage() {
    let mut lab = Lab::new();
    let scene = Scene::recorded(&[(P, 50), (Q, 5)]);
    let mut bids = scene.bids.clone();
    bids[0]["txHash"] = json!(hash(2));
    bids[1]["txHash"] = json!(hash(6));
    let record = json!({
        "auctionId": 3, "auctionStartBlock": 98, "auctionDeadlineBlock": 102,
        "auction": { "orders": scene.listed }, "solutions": bids,
    });
    lab.host.documents.insert("competition/3".to_owned(), record);
    let mut coverage = |hidden| {
        lab.host.chain.hidden_logs = hidden;
        let mut backtest = Backtest::new(scene.settings.clone());
        backtest.window = window().window;
        backtest.storage.has_output = true;
        backtest.options.readiness = true;
        lab.run(backtest);
        let checks = lab.last_meta()["readiness"][0]["checks"].take();
        let check = checks.as_array().unwrap().iter().find(|it| it["label"] == "scan coverage");
        json!([check.unwrap()["level"], lab.merged()["notices"].as_array().unwrap().len()])
    };
    assert_eq!(coverage(None), json!(["ok", 0]));
    assert_eq!(coverage(Some(101)), json!(["warn", 1]));
}

/// Auctions 7 and 8 are settled and replayed, and auction 9 is still open.
fn watching_at_block_340(lab: &mut Lab) -> Running {
    let mut run = lab.start(watch());
    lab.pass(&mut run, MINUTE);
    assert_eq!(lab.ids(), ALL);
    lab.settle(7, 305, (P, 50));
    lab.settle(8, 315, (P, 50));
    lab.settle(9, 339, (P, 50));
    lab.host.chain.head = 340;
    lab.pass(&mut run, MINUTE / 2);
    assert_eq!(lab.ids()[6..], [7, 8]);
    run
}

#[test]
fn a_watch_survives_a_reorganisation_whether_or_not_it_was_running() {
    for is_restarted in [false, true] {
        let mut lab = Lab::new();
        let mut run = watching_at_block_340(&mut lab);
        if is_restarted {
            assert!(!lab.stop(run).is_interrupted);
            run = lab.resume(watch());
        }
        // Auctions 8 and 9 lose their settlements, and 10 gains one in a block already covered.
        lab.host.chain.reorganise(310);
        lab.settle(10, 320, (P, 50));
        lab.settle(11, 345, (P, 50));
        lab.host.chain.head = 370;
        lab.pass(&mut run, 15 * MINUTE);
        lab.stop(run);

        assert_eq!(lab.ids()[6..], [7, 8, 10, 11]);
        assert_eq!(lab.solved_ids(), lab.ids());
        let merged = lab.merged();
        assert_eq!(counts(&merged), json!([12, 11, 10, {}]));
        let notices = merged["notices"].as_array().unwrap();
        assert_eq!(notices.len(), 2);
        assert!(notices[0].as_str().unwrap().contains("auction 8"));
        assert!(notices[1].as_str().unwrap().contains(&hash(9).to_string()));
    }
}

#[test]
fn a_watch_takes_up_a_log_that_a_node_gave_late_and_counts_it_once() {
    for is_restarted in [false, true] {
        let mut lab = Lab::new();
        let mut run = watching_at_block_340(&mut lab);
        if is_restarted {
            lab.stop(run);
            run = lab.resume(watch());
        }
        lab.settle(10, 325, (P, 50));
        for head in [360, 380, 400] {
            lab.host.chain.head = head;
            lab.pass(&mut run, MINUTE);
        }
        assert_eq!(lab.ids()[6..], [7, 8, 9, 10]);
        assert_eq!(counts(&lab.merged()), json!([11, 10, 10, {}]));
    }
}

#[test]
fn a_watch_waits_out_a_short_outage_and_reports_a_long_one_as_a_gap() {
    for (outage, gaps) in [(5 * MINUTE, json!([])), (15 * MINUTE, json!([[301, 330]]))] {
        let mut lab = Lab::new();
        let mut run = lab.start(watch());
        lab.pass(&mut run, MINUTE);
        lab.host.chain.refused = Some("eth_getLogs");
        lab.settle(7, 305, (P, 50));
        lab.host.chain.head = 330;
        lab.pass(&mut run, outage);
        lab.host.chain.refused = None;
        lab.pass(&mut run, MINUTE);
        assert_eq!(lab.ids().contains(&7), gaps == json!([]));
        assert_eq!(lab.merged()["failed_ranges"], gaps);
    }
}

#[test]
fn a_watch_stopped_within_a_cycle_does_that_cycle_again() {
    let mut lab = Lab::new();
    let mut run = watching_at_block_340(&mut lab);
    lab.settle(10, 345, (P, 50));
    lab.host.chain.head = 370;
    while lab.ids().len() < 9 {
        lab.pass(&mut run, 100);
    }
    assert!(lab.stop(run).is_interrupted);
    let mut run = lab.resume(watch());
    lab.pass(&mut run, MINUTE);
    assert_eq!(lab.ids()[6..], [7, 8, 9, 10]);
    assert_eq!(counts(&lab.merged()), json!([11, 10, 10, {}]));
    assert_eq!(lab.merged()["partial"], false);
}
