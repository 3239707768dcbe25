//! Flags, solvers and what they are sent.

use std::io::{BufRead, BufReader};
use std::time::Duration;

use serde_json::json;

use crate::lab::*;
use crate::server::{Reply, Server};

#[test]
fn real_settlements_are_replayed_and_a_good_solver_is_ready() {
    let (lab, solver) = (Lab::new(), pool_solver(0));
    let flags = "--compete --readiness --min-evidence 12 --fail-on review --verify-api --html-out report.html";
    lab.run(&format!("--solver-url {}/ {flags}", solver.url))
        .expect(0)
        .says("[READY]")
        .says(&window());
    let saved = lab.saved();
    assert_eq!(saved.ids(), all_ids());
    assert_eq!(saved.each("/api_check"), ["match"; AUCTIONS]);
    assert_eq!(saved.each("/solvers/solver1/official/outcome"), ["won"; AUCTIONS]);
    assert_eq!(
        saved.each("/solvers/solver1/official/solutions/0/trades/0/fee_policies"),
        ["confirmed"; AUCTIONS]
    );
    assert_eq!(saved.meta()["readiness"][0]["verdict"], "READY");
    assert!(std::fs::read_to_string(lab.path("report.html")).unwrap().contains("<svg"));
    let to_api = lab.front.take().into_iter().filter(|request| request.path.starts_with("/cow"));
    assert!(to_api.count() <= 2 * AUCTIONS);
}

#[test]
fn solvers_get_the_same_bytes_at_once_with_only_the_deadline_changed() {
    let slow = Server::start(|request| {
        std::thread::sleep(Duration::from_millis(if request.auction() == 0 { 0 } else { 1000 }));
        through_pool(request, 0)
    });
    let (lab, quick) = (Lab::new(), pool_solver(0));
    let flags = "--solver-header X-Key:Sesame42 --max-auctions 1 --solver-name tie";
    let ran = lab.run(&format!(
        "--solver-url {}/Sesame42?key=Sesame42 --solver-url {} {flags} --readiness",
        slow.url, quick.url
    ));
    let (first, second) = (slow.take().remove(1), quick.take().remove(1));
    assert_eq!(first.body, second.body);
    assert!(second.arrived.saturating_duration_since(first.arrived) < Duration::from_millis(900));
    assert!(
        second.headers.contains("x-key: sesame42") && first.path == "/Sesame42/solve?key=Sesame42"
    );

    let saved = lab.saved();
    assert_eq!(saved.ids(), all_ids()[AUCTIONS - 1..], "a cap keeps the newest");
    let path = lab.path(&format!(".cowbt-cache/base/s3-prod/{}.json.gz", saved.ids()[0]));
    let original =
        std::io::read_to_string(flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap()))
            .unwrap();
    let [old, new] =
        ["original_deadline", "replay_deadline"].map(|key| saved.rows[0][key].as_str().unwrap());
    assert_eq!(first.body, original.replace(old, new).into_bytes());
    assert_eq!(saved.meta()["scorecard"]["head_to_head"]["ties"], 1);
    assert!(!format!("{}{}", ran.expect(0).text, saved.meta()).contains("Sesame42"));
}

#[test]
fn a_solver_that_hangs_drips_or_floods_costs_only_that_auction() {
    let ids = all_ids();
    let solver =
        Server::start(move |request| match ids.iter().position(|id| *id == request.auction()) {
            Some(0) => Reply::Endless(0, Duration::from_secs(30)),
            Some(1) => Reply::Endless(1, Duration::from_millis(100)),
            Some(2) => Reply::Endless(1 << 20, Duration::ZERO),
            Some(3) => Reply::Whole(200, "[".repeat(100_000).into()),
            _ => through_pool(request, 0),
        });
    let lab = Lab::new();
    let flags = "--solve-timeout 1 --concurrency 4 --readiness --quiet --fail-on not-ready";
    lab.run(&format!("--solver-url {} {flags}", solver.url))
        .expect(4)
        .says("[NOT READY]")
        .says("4 auctions at once");
    let saved = lab.saved();
    assert_eq!(saved.ids(), all_ids(), "rows keep their order");
    assert_eq!(
        saved.each("/solvers/solver1/solve_error")[..4],
        ["timeout", "timeout", "response_too_large", "bad_json"]
    );
    assert!(
        saved.each("/solvers/solver1/n_solutions")[4..]
            .iter()
            .all(|count| count.as_u64() > Some(0))
    );
}

#[test]
fn a_failed_start_leaves_the_old_results_alone() {
    let (lab, absent) = (Lab::new(), Server::start(|_| Reply::status(404)));
    std::fs::write(lab.path("rows.jsonl"), "old").unwrap();
    lab.run(&format!("--solver-url {}/solve", absent.url))
        .expect(1)
        .says("give the URL without it");
    lab.run("--chain mainnet").expect(1).says("serves chain 8453");
    lab.run("--from-block 9000 --to-block 9001").expect(1).says("past the head");
    lab.run("--html-out nowhere/report.html").expect(1).says("does not exist");
    lab.run("--solver-map nothing.json").expect(1).says("nothing.json");
    lab.run("--resume").expect(1).says("not a file of JSON Lines");
    assert_eq!(std::fs::read_to_string(lab.path("rows.jsonl")).unwrap(), "old");
    assert_eq!(lab.backtest("").ids(), all_ids(), "a run that starts replaces them");
}

#[test]
fn bad_usage_is_found_before_any_request() {
    let lab = Lab::new();
    let solver = format!("--solver-url {}", lab.front.url);
    for flags in [
        "--chain optimism",
        "--blocks 0",
        "--from-block 9 --to-block 8",
        "--solve-timeout nan",
        "--solve-timeout inf",
        "--watch -1",
        "--watch 5",
        "--shard 3/2",
        "--solver-name lonely",
        "--solver-url localhost:8080",
        "--readiness --fail-on review",
        "--archive-bodies a --bodies-dir b",
        &format!("{solver} --fail-on review"),
        &format!("{solver} --fail-on-regression"),
        &format!("{solver} {solver} --solver-name solver2"),
        &format!("{solver} --chain mainnet --readiness"),
        &format!("{solver} --fork-rpc {}/rpc", lab.front.url),
    ] {
        lab.run(flags).expect(2);
    }
    lab.cowitness("backtest --no-such-flag").expect(2);
    assert_eq!(lab.front.take().len(), 0);
}

#[test]
fn a_chain_without_an_observed_budget_assumes_one() {
    let lab = Lab::with(|request| {
        request.calls("eth_chainId").then(|| Reply::json(&json!({ "result": "0x1" })))
    });
    let saved = lab.backtest("--chain=mainnet --from-block 1 --to-block 2");
    assert_eq!(
        [&saved.meta()["budget_s"], &saved.meta()["budget_source"]],
        [&json!(20.0), &json!("assumed")]
    );
}

#[test]
fn windows_and_filters_choose_the_auctions() {
    let (lab, ids) = (Lab::new(), all_ids());
    let chosen = |flags: &str| {
        finish(lab.command(flags).spawn().unwrap()).expect(0);
        lab.saved().ids()
    };
    assert_eq!(chosen("--since 84s"), ids[AUCTIONS - 3..], "42 blocks back from the head");
    assert_eq!(chosen("--since 84s --until 80s"), [ids[AUCTIONS - 3], ids[AUCTIONS - 2]]);
    assert_eq!(chosen("--since 2020-01-01 --until 84s"), ids[..AUCTIONS - 3]);
    assert_eq!(chosen("--blocks 42"), ids[AUCTIONS - 2..]);
    assert_eq!(
        chosen(&format!("--auction-id {},{}-{}", ids[1], ids[3], ids[4])),
        [ids[1], ids[3], ids[4]]
    );
    assert_eq!(chosen("--pair weth->usdc"), [ids[0], ids[4], ids[8]]);
    assert_eq!(chosen("--pair USDC/WETH --min-usd 300 --max-usd 600"), [ids[0], ids[9]]);
}

#[test]
fn clamping_shows_everywhere() {
    let (lab, solver) = (Lab::new(), pool_solver(0));
    let flags = format!("--solver-url {} --max-auctions 1 --clamp-validto", solver.url);
    lab.run(&flags).expect(0).says("validTo extended");
    lab.run(&format!("{flags} --readiness"))
        .expect(0)
        .says("[WARN] bodies unmodified")
        .says(" --clamp-validto");
    let saved = lab.saved();
    assert_eq!(
        [&saved.rows[0]["validto_clamped"], &saved.meta()["validto_clamped_auctions"]],
        [1, 1]
    );
    let now = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    assert!(solver.take().pop().unwrap().json()["orders"][0]["validTo"].as_u64() > Some(now + 500));
}

#[test]
fn the_field_needs_no_solver_and_takes_names_from_a_map() {
    let lab = Lab::new();
    let winner =
        lab.backtest("").rows[0]["winner_txs"][0]["submitter"].as_str().unwrap().to_uppercase();
    std::fs::write(lab.path("names.json"), format!("\u{feff}{}", json!({ winner: "Otter" })))
        .unwrap();
    let mut command =
        lab.command(&format!("{} --reward-ev --readiness --solver-map names.json", window()));
    let ran = finish(command.env("LC_ALL", "C").spawn().unwrap()).expect(0);
    assert!(
        ran.says("FIELD CONSISTENCY").says("Otter").says("needs a --solver-url").text.is_ascii()
    );
}

#[test]
fn each_mode_of_the_mock_solver_does_what_it_says() {
    let (lab, mut flags, mut mocks) = (Lab::new(), String::from("--max-auctions 1"), Vec::new());
    for mode in ["empty", "unknown", "better", "hex", "garbage", "invalid", "pool"] {
        let mut command = lab.program(env!("CARGO_BIN_EXE_cowitness"));
        let mut mock = command.args(["mock-solver", "0"]).env("MODE", mode).spawn().unwrap();
        let line = BufReader::new(mock.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        flags +=
            &format!(" --solver-url {} --solver-name {mode}", line.rsplit(' ').next().unwrap());
        mocks.push(mock);
    }
    let ran = lab.run(&flags);
    mocks.into_iter().for_each(|mock| drop(stop(mock, "TERM")));
    ran.expect(0);
    let entries = &lab.saved().rows[0]["solvers"];
    assert_eq!(
        [&entries["empty"]["n_solutions"], &entries["unknown"]["valid_zero_surplus"]],
        [0, 1]
    );
    assert_eq!(entries["unknown"]["official"]["dropped"], json!({ "limit_after_fees": 1 }));
    assert_eq!(entries["better"]["best_surplus_wei"], entries["hex"]["best_surplus_wei"]);
    assert_eq!(
        [&entries["hex"]["flags"][0], &entries["garbage"]["flags"][0]],
        ["implausible_surplus"; 2]
    );
    assert_eq!(entries["invalid"]["invalid"], json!({ "limit_violation": 1 }));
    assert_eq!(entries["pool"]["official"]["outcome"], "proposed");
}
