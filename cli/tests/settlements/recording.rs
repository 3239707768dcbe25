//! A real settlement on Base, recorded by cow-certify, against the figures that tool gives.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::{Desk, Running};

const HASH: &str = "0x859d015d472ab27905ef704ec48b7c3e11b0e0cc5c86e09bfd885acb04ca1aee";

fn serve() -> (Running, String) {
    let folder = Path::new(env!("REFERENCE_FOLDER"));
    let arguments =
        ["tools/recording_server.py", "vectors/base_0x859d015d.json"].map(|path| folder.join(path));
    let mut server =
        Running(Command::new("python3").args(arguments).stdout(Stdio::piped()).spawn().unwrap());
    let urls = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let urls: Value = serde_json::from_str(&urls).unwrap();
    (
        server,
        format!(
            "--rpc-url {} --api-url {}",
            urls["rpc"].as_str().unwrap(),
            urls["api"].as_str().unwrap()
        ),
    )
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn the_base_recording_gives_the_reference_result() {
    let (_server, endpoints) = serve();
    let desk = Desk::new();
    let ran = desk.run(&format!("cow-certify --network base {HASH} --out c.json {endpoints}"));
    assert!(
        ran.code == 0
            && ran.stdout.contains("Surplus      0.002342 USDC")
            && ran.stdout.contains("0.046816 USDC")
    );

    let certificate = desk.json("c.json");
    let checks = certificate["checks"].as_array().unwrap();
    let number =
        |check: &Value| check["check"].as_str().unwrap().split('.').next().unwrap().to_owned();
    let with = |verdict: &str| {
        checks
            .iter()
            .filter(|check| check["verdict"] == verdict)
            .map(number)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(with("PASS"), "C0 C1 C2 C3 C4 C6 C9 C11 C12 C16 C17 C19");
    assert_eq!(with("INFO"), "C5 C7 C10 C13 C14 C15 C18 C20");

    let mut found: Value = checks.iter().map(|check| (number(check), check.clone())).collect();
    found["subject"] = certificate["subject"].clone();
    let expected = json!({
        "/subject/auction_id": 28_538_777, "/subject/start_block": 49_609_875, "/subject/status_ok": true,
        "/C6/landed_block": 49_609_879, "/C6/deadline_block": 49_609_882,
        "/C5/delivered_surplus_native": "1228901155618", "/C5/reported_score": "38539326719360",
        "/C7/reference_score": "3403809822973", "/C7/margin": "35135516896387",
        "/C7/solutions": 3, "/C7/distinct_solvers": 3, "/C7/filtered_out": 0, "/C7/winners": 2,
        "/C10/orders/0/surplus_atoms": "2342", "/C10/orders/0/surplus_token": "USDC", "/C10/orders/0/fill_fraction": "1",
        "/C10/orders/0/executed_sell_human": "7.0684811", "/C10/orders/0/executed_buy_human": "5.461045",
        "/C10/orders/0/executed_price": "0.77259102", "/C10/orders/0/limit_price": "0.77225969",
        "/C10/orders/0/money/partner_fee/atoms": "46816", "/C10/orders/0/money/protocol_fee/atoms": "24289",
        "/C13/interactions/0/stage": "intra", "/C13/interactions/0/selector": "0xe21fd0e9", "/C13/interactions/0/calldata_bytes": 4708,
        "/C14/per_order/0/bps": -126.05,
        "/C15/net_deltas/0x6985884c4392d348587b19cb9eaaf157f13271cd": "0",
        "/C15/net_deltas/0x833589fcd6edb6e08f4c7c32d4f71b54bda02913": "90534",
        "/C17/recomputed_score": "38539326719360", "/C17/policy_source": "derived",
    });
    for (pointer, value) in expected.as_object().unwrap() {
        assert_eq!(found.pointer(pointer), Some(value), "{pointer}");
    }
}
