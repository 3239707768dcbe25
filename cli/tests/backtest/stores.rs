//! The cache and the archives.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::lab::*;
use crate::server::Reply;

fn read(path: &Path) -> Value {
    serde_json::from_reader(flate2::read::GzDecoder::new(fs::File::open(path).unwrap())).unwrap()
}

fn write(path: &Path, value: &Value) {
    let mut gzip =
        flate2::write::GzEncoder::new(fs::File::create(path).unwrap(), flate2::Compression::best());
    gzip.write_all(value.to_string().as_bytes()).unwrap();
}

fn findings(saved: &Saved) -> [Vec<Value>; 5] {
    ["/winner_txs", "/body_sha256", "/auction_start_ts", "/official", "/solvers/solver1/official"]
        .map(|it| saved.each(it))
}

#[test]
fn a_warm_cache_saves_every_request_but_the_scan_and_heals_itself() {
    let (lab, flags) = (Lab::new(), format!("--solver-url {} --compete", pool_solver(0).url));
    let cold = findings(&lab.backtest(&flags));
    lab.front.take();
    assert_eq!(findings(&lab.backtest(&flags)), cold);
    let requests = lab.front.take();
    let tests_history = requests.iter().any(|it| it.calls("eth_getTransactionReceipt"));
    let expected = 4 + usize::from(tests_history);
    assert_eq!(requests.len(), expected, "the chain id, the head, the logs and the node's history");
    for folder in fs::read_dir(lab.path(".cowbt-cache/base")).unwrap() {
        let mut files =
            fs::read_dir(folder.unwrap().path()).unwrap().map(|file| file.unwrap().path());
        write(&files.next().unwrap(), &json!({ "wrong": "shape" }));
        let torn = files.next().unwrap();
        fs::write(&torn, &fs::read(&torn).unwrap()[..20]).unwrap();
    }
    assert_eq!(findings(&lab.backtest(&flags)), cold);
    assert_eq!(lab.backtest(&flags).meta()["cache"][1], 0, "no miss is left");
}

#[test]
fn an_archive_repeats_a_run_with_no_node_api_or_bucket() {
    let (lab, solver) = (Lab::new(), pool_solver(0));
    let flags = format!("--solver-url {} --compete --readiness --no-cache", solver.url);
    let ran =
        lab.run(&format!("{flags} --archive-bodies kept --archive-responses answers")).expect(0);
    let (first, ids) = (lab.saved(), all_ids());
    assert!(
        read(&lab.path(&format!("answers/base/{}.1.solver1.json.gz", ids[0])))["solutions"]
            .is_array()
    );

    lab.front.take();
    let printed =
        ran.text.lines().find_map(|line| line.trim().strip_prefix("cowitness backtest")).unwrap();
    lab.cowitness(&format!("backtest {printed} --no-cache --json-out rows.jsonl")).expect(0);
    assert_eq!((findings(&lab.saved()), lab.front.take().len()), (findings(&first), 0));

    let body = |position: usize| lab.path(&format!("kept/base/{}.json.gz", ids[position]));
    fs::remove_file(body(0)).unwrap();
    fs::write(body(1), &fs::read(body(1)).unwrap()[..50]).unwrap();
    let mut edited = read(&body(2));
    edited["effectiveGasPrice"] = json!("1");
    write(&body(2), &edited);
    let skipped = json!({ "body_not_archived": 1, "s3_bad_body": 1, "body_digest_mismatch": 1 });
    assert_eq!(lab.backtest("--bodies-dir kept").meta()["skipped"], skipped);
    lab.backtest("--archive-bodies kept");
    assert_eq!(
        lab.backtest("--bodies-dir kept").meta()["skipped"],
        json!({ "body_digest_mismatch": 1 })
    );
}

#[test]
fn records_are_stored_only_once_final_and_are_read_back() {
    let (is_early, id) = (Arc::new(AtomicBool::new(true)), all_ids()[0]);
    let (early, origin) = (is_early.clone(), origin(&HISTORY.devnet));
    let lab = Lab::with(move |request| {
        let is_asked =
            request.path.ends_with(&format!("competition/{id}")) && early.load(Ordering::Relaxed);
        let Reply::Whole(_, json) = is_asked.then(|| forward(&origin, request))? else {
            return None;
        };
        let mut record: Value = serde_json::from_slice(&json).unwrap();
        record["transactionHashes"] = json!([]);
        record["solutions"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|it| it["txHash"] = Value::Null);
        Some(Reply::json(&record))
    });
    let stored = |folder: &str| fs::read_dir(lab.path(folder)).unwrap().count();
    lab.backtest("--archive-dir records");
    assert_eq!(
        [stored("records/base"), stored(".cowbt-cache/base/competition")],
        [AUCTIONS - 1; 2]
    );
    is_early.store(false, Ordering::Relaxed);
    lab.backtest("--archive-dir records");
    assert_eq!(stored("records/base"), AUCTIONS);
    lab.front.take();
    assert_eq!(
        lab.backtest("--archive-dir records --no-cache").each("/record"),
        ["found"; AUCTIONS]
    );
    assert!(lab.front.take().iter().all(|request| !request.path.starts_with("/cow")));
}

#[test]
fn an_archive_that_cannot_be_written_is_reported_and_not_promised() {
    let lab = Lab::new();
    fs::write(lab.path("blocked"), "").unwrap();
    let flags =
        format!("--solver-url {} --archive-bodies blocked --readiness --quiet", pool_solver(0).url);
    let ran = lab.run(&flags).expect(0).says("could not be written");
    let saved = lab.saved();
    assert!(!ran.text.contains("--bodies-dir") && saved.meta()["notices"][0].is_string());
    assert_eq!(saved.ids(), all_ids());
}

#[test]
#[ignore = "rewrites cli/demo/backtest.json.gz"]
fn record_the_demo() {
    let lab = Lab::new();
    lab.backtest(&format!("--solver-url {} --compete --archive-bodies kept", pool_solver(0).url));
    let mut files = serde_json::Map::new();
    // Without the times of its blocks, the recording does not age.
    for folder in
        ["", "facts-1/scan/", "facts-1/settlement/", "facts-1/competition/", "facts-1/order/"]
    {
        let paths = fs::read_dir(lab.path(&format!("kept/base/{folder}"))).unwrap();
        for path in paths.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
            files.insert(
                format!("base/{folder}{}", path.file_name().unwrap().display()),
                read(&path),
            );
        }
    }
    let recording = json!({ "window": HISTORY.blocks, "files": files });
    write(&Path::new(env!("CARGO_MANIFEST_DIR")).join("demo/backtest.json.gz"), &recording);
}
