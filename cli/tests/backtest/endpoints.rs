//! Nodes, APIs and buckets with limits and faults.

use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::json;

use crate::lab::*;
use crate::server::{Reply, Request};

fn log_range(request: &Request) -> Option<[u64; 2]> {
    let query = &request.json()["params"][0];
    let end = |key: &str| u64::from_str_radix(query[key].as_str()?.strip_prefix("0x")?, 16).ok();
    Some([end("fromBlock")?, end("toBlock")?])
}

#[test]
fn a_node_that_allows_five_blocks_is_refused_once() {
    let is_wide = |request: &Request| log_range(request).is_some_and(|[from, to]| to - from >= 5);
    let lab = Lab::with(move |it| {
        is_wide(it).then(|| Reply::rpc_error(-32615, "eth_getLogs is limited to a 5 range"))
    });
    assert_eq!(lab.backtest("").ids(), all_ids());
    assert_eq!(lab.front.take().iter().filter(|request| is_wide(request)).count(), 1);
}

#[test]
fn a_block_that_cannot_be_scanned_is_reported_and_warned_of() {
    let (_, block) = HISTORY.auctions[2].settlements[0];
    let lab = Lab::with(move |request| {
        log_range(request)
            .filter(|[from, to]| (*from..=*to).contains(&block))
            .map(|_| Reply::rpc_error(-32000, "bad index"))
    });
    lab.run(&format!("--solver-url {} --readiness", pool_solver(0).url))
        .expect(0)
        .says("[WARN] scan coverage")
        .says("bad index");
    let saved = lab.saved();
    assert_eq!(
        (&saved.meta()["failed_ranges"], saved.rows.len()),
        (&json!([[block, block]]), AUCTIONS - 1)
    );
}

#[test]
fn a_window_past_the_head_is_cut_to_it() {
    assert_eq!(Lab::new().backtest("--to-block 5000").meta()["to_block"], HISTORY.blocks[1] + 40);
}

#[test]
fn an_edge_between_two_winners_does_not_halve_their_auction() {
    let (lab, [(_, first), (_, second)]) =
        (Lab::new(), HISTORY.auctions[SHARED].settlements[..].try_into().unwrap());
    let whole = &lab.backtest("").rows[SHARED]["winner_txs"];
    assert_eq!(&lab.backtest(&format!("--to-block {first}")).rows[SHARED]["winner_txs"], whole);
    assert_eq!(&lab.backtest(&format!("--from-block {second}")).rows[0]["winner_txs"], whole);
}

#[test]
fn each_bad_body_costs_its_auction_and_is_not_cached() {
    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    bomb.write_all(&vec![b' '; 1 << 20]).unwrap();
    let (ids, bomb) = (all_ids(), bomb.finish().unwrap().repeat(70));
    let lab = Lab::with(move |request| {
        let position = ids.iter().position(|id| request.path.ends_with(&format!("/{id}.json")))?;
        let replies = [
            Reply::status(404),
            Reply::status(503),
            Reply::Whole(200, bomb.clone()),
            Reply::json(&json!({ "message": "hello" })),
            Reply::json(&json!({ "id": "1", "orders": [] })),
            Reply::json(&json!({ "orders": [] })),
        ];
        replies.into_iter().nth(position)
    });
    let saved = lab.backtest("");
    assert_eq!(saved.ids(), all_ids()[6..]);
    let skipped = json!({
        "s3_404": 1, "s3_fetch_error": 1, "s3_bad_body": 2, "body_id_mismatch": 1,
        "body_uid_mismatch": 1, "tx_uid_mismatch": 2,
    });
    assert_eq!(saved.meta()["skipped"], skipped);
    assert_eq!(
        std::fs::read_dir(lab.path(".cowbt-cache/base/s3-prod")).unwrap().count(),
        AUCTIONS - 6
    );
}

#[test]
fn a_rate_limit_is_waited_out_and_a_missing_record_is_warned_of() {
    let (ids, refusals) = (all_ids(), AtomicU32::new(0));
    let lab = Lab::with(move |request| {
        match request.path.rsplit_once("solver_competition/")?.1.parse::<u64>().ok()? {
            id if id == ids[0] => {
                (refusals.fetch_add(1, Ordering::Relaxed) < 2).then(|| Reply::status(429))
            }
            id if id == ids[1] => Some(Reply::status(404)),
            id if id == ids[2] => Some(Reply::status(403)),
            _ => None,
        }
    });
    let flags =
        format!("--solver-url {} --compete --readiness --min-evidence 1", pool_solver(0).url);
    lab.run(&flags).expect(0).says("[REVIEW]").says("[WARN] records fetched");
    let saved = lab.saved();
    assert_eq!(saved.each("/record")[..4], ["found", "absent", "unavailable", "found"]);
    assert_eq!(saved.meta()["competition_missing"], 2);
}
