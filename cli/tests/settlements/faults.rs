//! Every command that fetches, behind real sockets that misbehave.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::relay::{Act, Relay};
use crate::{DEVNET, Desk, endpoints, json_lines, tx};

fn rpc_error(status: u16, code: i64, message: &str) -> Act {
    Act::Reply(
        status,
        json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": code, "message": message } })
            .to_string()
            .into(),
    )
}

fn gzip_bomb() -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&vec![b' '; 1 << 20]).unwrap();
    encoder.finish().unwrap().repeat(1_000)
}

/// Each command, and the exit code with which it gives up.
fn commands() -> [(String, i32); 8] {
    let auction = DEVNET.scenario("direct").auction_id.unwrap();
    [
        (format!("certify --network base {}", tx("direct")), 3),
        ("batch list.csv".to_owned(), 3),
        ("audit --network base --from-block 1".to_owned(), 3),
        (format!("audit --network base --owner {}", DEVNET.scenario("direct").trades[0].owner), 3),
        ("doctor --network base".to_owned(), 1),
        ("backtest --chain base --blocks 10 --no-cache".to_owned(), 1),
        (format!("auction {auction} --network base"), 3),
        (format!("penalty-cap {auction} --network base"), 3),
    ]
}

#[test]
fn every_command_ends_and_names_the_cause_whatever_an_endpoint_does() {
    let faults = [
        (Act::Reply(200, b"<html>Welcome</html>".into()), "HTML page"),
        (Act::Reply(429, Vec::new()), "rate limited"),
        (Act::Reply(500, Vec::new()), "HTTP 500"),
        (Act::Reply(200, b"[".repeat(1 << 20)), "JSON"),
        (Act::Reply(200, gzip_bomb()), "over the limit"),
        (Act::Flood, "over the limit"),
        (Act::Cut, "end of file"),
        (Act::Drip, "no answer in time"),
    ];
    for (act, cause) in faults {
        // Refusing what is too large ends a run at once, so only there may the deadline be generous.
        let deadline = if cause == "over the limit" { 100 } else { 1 };
        let relay = Relay::start(&DEVNET, move |_, _| act.clone());
        let nodes = &relay.divert(&format!("--rpc-url {}", DEVNET.rpc_url));
        let flags = format!("--api-url {} --bucket-url {}", DEVNET.api_url, DEVNET.bucket_url);
        let flags = &relay.divert(&format!("{flags} --deadline {deadline}"));
        std::thread::scope(|threads| {
            for (command, code) in commands() {
                threads.spawn(move || {
                    let desk = Desk::new();
                    desk.write("list.csv", format!("base,{}\n", tx("direct")));
                    let nodes = if command.starts_with("penalty-cap") { "" } else { nodes };
                    let ran = desk.run(&format!("cowitness {command} {nodes} {flags}"));
                    let said = ran.stdout + &ran.stderr;
                    // On a busy machine the short deadline may come first.
                    let is_named = said.contains(cause)
                        || (deadline == 1 && said.contains("no answer in time"));
                    assert!(
                        ran.code == code && is_named,
                        "{command}, {cause}: {} {said}",
                        ran.code
                    );
                });
            }
        });
    }
}

#[test]
fn with_three_requests_in_ten_failing_no_honest_settlement_is_accused_or_lost() {
    let faults = [
        Act::Cut,
        Act::Reply(502, Vec::new()),
        Act::Reply(403, b"<html>Blocked</html>".into()),
        Act::Reply(200, b"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":null}".into()),
        Act::Reply(404, Vec::new()),
        rpc_error(200, -32005, "rate limit exceeded"),
    ];
    let requests = AtomicU64::new(0);
    let relay = Relay::start(&DEVNET, move |_, _| {
        let mut hasher = DefaultHasher::new();
        requests.fetch_add(1, Ordering::Relaxed).hash(&mut hasher);
        faults.get(hasher.finish() as usize % 20).cloned().unwrap_or(Act::Forward)
    });
    let honest: Vec<_> = DEVNET.scenarios().iter().filter(|scenario| scenario.honest).collect();
    let desk = Desk::new();
    desk.write(
        "list.csv",
        honest.iter().map(|scenario| format!("base,{}\n", scenario.tx)).collect::<String>(),
    );
    let ran = desk.run(&format!(
        "cowitness batch list.csv --concurrency 40 {}",
        relay.divert(&endpoints(&DEVNET))
    ));
    let summary = desk.json("certs/summary.json");
    assert_eq!(
        (&summary["verdicts"]["VIOLATION"], summary["rows"].as_array().unwrap().len()),
        (&json!(0), honest.len())
    );
    assert!(ran.code != 1 && summary["verdicts"]["PASS"].as_u64() > Some(0), "{}", ran.stdout);
}

fn audit_through(decide: impl Fn(u64, u64) -> Act + Send + Sync + 'static) -> (i32, Value) {
    let relay = Relay::start(&DEVNET, move |_, body| {
        let call: Value = serde_json::from_str(body).unwrap_or_default();
        let block = |key: &str| {
            u64::from_str_radix(call["params"][0][key].as_str()?.strip_prefix("0x")?, 16).ok()
        };
        block("fromBlock")
            .zip(block("toBlock"))
            .map_or(Act::Forward, |(first, last)| decide(first, last))
    });
    let line = format!(
        "cowitness audit --json --from-block 1 --to-block {}",
        DEVNET.scenario("buy-order").block
    );
    let ran = Desk::new().run(&relay.divert(&format!("{line} {}", endpoints(&DEVNET))));
    (ran.code, json_lines(&ran.stdout).pop().unwrap())
}

#[test]
fn an_audit_is_whole_under_each_providers_limit_on_logs() {
    let refusals = [
        rpc_error(
            200,
            -32005,
            "query returned more than 10000 results. Try with this block range [0x1, 0x5].",
        ),
        rpc_error(200, -32602, "range 2000 exceeds limit of 5"),
        rpc_error(400, -32600, "You can make eth_getLogs requests with up to a 5 block range."),
        rpc_error(200, -32602, "Log response size exceeded."),
        rpc_error(413, -32614, "eth_getLogs is limited to a 5 range"),
        rpc_error(400, 35, "ranges over 5 blocks are not supported on freetier"),
        rpc_error(200, -32701, "exceed maximum block range: 5"),
        rpc_error(200, -32000, "logs matched by query exceeds limit of 10000"),
        rpc_error(200, -32000, "requested too many blocks from 1 to 44, maximum is set to 5"),
    ];
    for refusal in refusals {
        let (code, summary) =
            audit_through(
                move |first, last| if last - first >= 5 { refusal.clone() } else { Act::Forward },
            );
        assert_eq!((code, &summary["certified"]), (0, &json!(2)), "{summary}");
    }
}

#[test]
fn blocks_that_no_node_will_scan_are_stated_and_the_audit_is_incomplete() {
    let refusals = [
        rpc_error(403, -32602, "Archive requests require a personal token"),
        rpc_error(200, 4444, "pruned history unavailable"),
        rpc_error(200, -32601, "the method eth_getLogs is disabled"),
    ];
    for refusal in refusals {
        let (code, summary) = audit_through(move |_, _| refusal.clone());
        assert!(
            code == 3
                && summary["not_covered"][0].as_str().unwrap().contains("could not be scanned"),
            "{summary}"
        );
    }
}
