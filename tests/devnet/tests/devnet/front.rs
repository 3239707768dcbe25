//! The HTTP front, and the life of the node behind it.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use cowitness_devnet::Devnet;
use serde_json::{Value, json};

use crate::{DEVNET, client, post};

fn call(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params })
}

fn listens(url: &str) -> bool {
    TcpStream::connect(url.trim_start_matches("http://")).is_ok()
}

#[test]
fn the_traceless_endpoint_refuses_only_traces() {
    let tx = DEVNET.scenario("direct").tx;
    let batch = json!([call("eth_chainId", json!([])), call("trace_transaction", json!([tx]))]);
    let replies = post(&DEVNET.traceless_rpc_url, &batch);
    assert_eq!(replies[0]["result"], "0x2105");
    assert_eq!(replies[1]["error"]["code"], -32601);
    assert!(post(&DEVNET.second_rpc_url, &batch)[1]["result"].is_array());
}

#[test]
fn a_preflight_is_allowed_from_any_origin() {
    let response = client().options(&DEVNET.rpc_url).call().unwrap();
    assert_eq!(response.status(), 200);
    assert_eq!(response.headers()["access-control-allow-origin"], "*");
}

#[test]
fn slow_requests_on_128_new_connections_overlap_and_are_logged() {
    let (devnet, latency) = (Devnet::start_empty().unwrap(), Duration::from_secs(2));
    devnet.set_latency(latency);
    let start = Instant::now();
    thread::scope(|scope| {
        for _ in 0..128 {
            let reply = || post(&devnet.rpc_url, &call("eth_chainId", json!([])));
            scope.spawn(move || assert_eq!(reply()["result"], "0x2105"));
        }
    });
    assert!(start.elapsed() >= latency);
    let log = devnet.take_requests();
    assert_eq!(log.len(), 128);
    assert!(log.iter().all(|request| request.rpc_methods == ["eth_chainId"]));
    let arrivals = || log.iter().map(|request| request.received);
    assert!(arrivals().max().unwrap() - arrivals().min().unwrap() < latency);
}

#[test]
fn the_node_stops_when_the_binary_is_killed() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_devnet"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let summary: Value = serde_json::from_str(&line).unwrap();
    assert_eq!(summary["scenarios"][0]["name"], "direct");
    let node_url = summary["node_url"].as_str().unwrap();
    assert!(listens(node_url));

    child.kill().unwrap();
    child.wait().unwrap();
    let start = Instant::now();
    while listens(node_url) {
        assert!(start.elapsed() < Duration::from_secs(10), "anvil outlived its owner");
        thread::sleep(Duration::from_millis(10));
    }
}
