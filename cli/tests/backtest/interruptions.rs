//! Signals, crashes, full disks and watching.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;

use crate::lab::*;
use crate::server::{Reply, Server};

/// A solver that stalls on the fifth auction for as long as the switch is on, and its flags.
fn stalling() -> (Server, Arc<AtomicBool>, String) {
    let (stalls, fifth) = (Arc::new(AtomicBool::new(true)), all_ids()[4]);
    let switch = stalls.clone();
    let solver =
        Server::start(move |request| match request.auction() == fifth && switch.load(SeqCst) {
            true => Reply::Endless(0, Duration::from_secs(60)),
            false => through_pool(request, 0),
        });
    let flags = format!(
        "--solver-url {} --solve-timeout 60 --compete --readiness --min-evidence 2",
        solver.url
    );
    (solver, stalls, flags)
}

fn assert_whole(lab: &Lab) {
    let (saved, text) = (lab.saved(), std::fs::read_to_string(lab.path("rows.jsonl")).unwrap());
    assert_eq!((saved.ids(), text.lines().count()), (all_ids(), AUCTIONS + 1));
    assert_eq!(
        json!([saved.meta()["rows"], saved.meta()["readiness"][0]["verdict"]]),
        json!([AUCTIONS, "READY"])
    );
}

#[test]
fn an_interrupted_run_is_partial_and_resumes_without_repeating_itself() {
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let (lab, (solver, stalls, flags)) = (Lab::new(), stalling());
        let child = lab.start(&format!("{flags} --fail-on review"));
        lab.wait_until(|saved| saved.rows.len() == 4);
        lab.run(&flags).expect(1).says("another run is using");
        stop(child, signal).expect(code).says("PARTIAL RUN").says("[REVIEW]");
        assert_eq!(lab.saved().meta()["partial"], true);

        stalls.store(false, SeqCst);
        lab.run(&format!("{flags} --resume --solve-timeout 9")).expect(1).says("these flags");
        solver.take();
        lab.run(&format!("{flags} --resume")).expect(0);
        assert_whole(&lab);
        assert!(solver.take().iter().all(|request| !all_ids()[..4].contains(&request.auction())));
    }
}

#[test]
fn a_killed_run_resumes_in_its_own_window_wherever_it_was_cut() {
    let (lab, (_solver, stalls, flags)) = (Lab::new(), stalling());
    let child = lab.command(&format!("{flags} --blocks 60")).spawn().unwrap();
    lab.wait_until(|saved| saved.rows.len() == 4);
    stop(child, "KILL");
    stalls.store(false, SeqCst);
    let written = std::fs::read(lab.path("rows.jsonl")).unwrap();
    for cut in [0, 1, 2, 500] {
        std::fs::write(lab.path("rows.jsonl"), &written[..written.len() - cut]).unwrap();
        finish(lab.command(&format!("{flags} --blocks 1 --resume")).spawn().unwrap()).expect(0);
        assert_whole(&lab);
    }
}

#[test]
fn a_full_disk_ends_the_run_and_loses_no_row() {
    let (lab, (_solver, stalls, flags)) = (Lab::new(), stalling());
    stalls.store(false, SeqCst);
    let all = lab.flags(&format!("{} {flags}", window()));
    let script = format!(
        "trap '' XFSZ; ulimit -f 20; exec '{}' {all}",
        env!("CARGO_BIN_EXE_cow-backtester")
    );
    finish(lab.program("/bin/sh").args(["-c", &script]).spawn().unwrap())
        .expect(1)
        .says("add --resume");
    assert!((1..AUCTIONS).contains(&lab.saved().rows.len()));
    lab.run(&format!("{flags} --resume")).expect(0);
    assert_whole(&lab);
}

#[test]
fn an_interrupted_scan_does_not_claim_an_empty_window() {
    let lab = Lab::with(|request| {
        request.calls("eth_getLogs").then_some(Reply::Endless(0, Duration::from_secs(60)))
    });
    let child = lab.start("");
    lab.wait_until(|_| lab.front.take().iter().any(|request| request.calls("eth_getLogs")));
    stop(child, "INT").expect(130);
    let saved = lab.saved();
    assert_eq!(
        [&saved.meta()["partial"], &saved.meta()["failed_ranges"]],
        [&json!(true), &json!([HISTORY.blocks])]
    );
}

#[test]
fn a_watch_keeps_its_place_and_one_verdict_through_faults_and_a_restart() {
    let (_, between_winners) = HISTORY.auctions[SHARED].settlements[0];
    let (head, late_body) =
        (Arc::new(AtomicU64::new(between_winners)), format!("/{}.json", all_ids()[1]));
    let (shown, was_absent, head_calls) = (head.clone(), AtomicBool::new(false), AtomicU64::new(0));
    let lab = Lab::with(move |request| match request.calls("eth_blockNumber") {
        true if head_calls.fetch_add(1, SeqCst) == 1 => Some(Reply::status(403)),
        true => Some(Reply::json(&json!({ "result": format!("{:#x}", shown.load(SeqCst)) }))),
        false => (request.path.ends_with(&late_body) && !was_absent.swap(true, SeqCst))
            .then(|| Reply::status(404)),
    });
    let (_solver, stalls, flags) = stalling();
    let watch =
        || lab.command(&format!("{flags} --watch 1 --blocks 20 --fail-on review")).spawn().unwrap();

    stalls.store(false, SeqCst);
    let child = watch();
    lab.wait_until(|saved| saved.metas.len() == 2);
    stop(child, "INT").expect(0).says("trying again");
    let mut file = std::fs::File::options().append(true).open(lab.path("rows.jsonl")).unwrap();
    file.write_all(br#"{"v":"0.1.0","cha"#).unwrap();

    head.store(HISTORY.blocks[1] + 20, SeqCst);
    let child = watch();
    lab.wait_until(|saved| saved.metas.len() == 3);
    head.fetch_add(5, SeqCst);
    lab.wait_until(|saved| saved.metas.len() == 4);
    stop(child, "INT").expect(0);

    let saved = lab.saved();
    let mut ids = saved.ids();
    ids.sort_unstable();
    assert_eq!((ids, &saved.metas[2]["from_block"]), (all_ids(), &json!(between_winners + 1)));
    assert!(saved.each("/winner_txs/1").iter().filter(|second| second.is_object()).count() == 1);
    let last = saved.meta();
    let verdict = json!([
        last["rows"],
        last["readiness"][0]["auctions_attempted"],
        last["readiness"][0]["verdict"]
    ]);
    assert_eq!(verdict, json!([0, AUCTIONS, "READY"]));
}

#[test]
fn a_watch_without_records_waits_for_the_second_winner_and_redoes_a_broken_cycle() {
    let head = Arc::new(AtomicU64::new(HISTORY.auctions[SHARED].settlements[0].1));
    let shown = head.clone();
    let lab = Lab::with(move |request| {
        request
            .calls("eth_blockNumber")
            .then(|| Reply::json(&json!({ "result": format!("{:#x}", shown.load(SeqCst)) })))
    });
    let (_solver, stalls, flags) = stalling();
    let watch = || {
        lab.command(&format!("{} --watch 1 --blocks 20", flags.replace("--compete", "")))
            .spawn()
            .unwrap()
    };
    let child = watch();
    lab.wait_until(|saved| saved.metas.len() == 1);
    assert_eq!(lab.saved().rows.len(), 0);
    head.store(HISTORY.blocks[1] + 20, SeqCst);
    lab.wait_until(|saved| saved.rows.len() == 4);
    stop(child, "INT").expect(130).says("PARTIAL RUN");

    stalls.store(false, SeqCst);
    let child = watch();
    lab.wait_until(|saved| saved.metas.len() == 3);
    stop(child, "TERM").expect(0);
    let saved = lab.saved();
    assert_eq!(
        (saved.ids(), saved.rows[SHARED]["winner_txs"].as_array().unwrap().len()),
        (all_ids(), 2)
    );
    assert_eq!(saved.meta()["readiness"][0]["verdict"], "READY");
    assert_eq!(saved.meta()["readiness"][0]["counts"]["auctions_formed"], AUCTIONS);
}
