use std::fs;

use tempfile::tempdir;

use crate::{DEVNET, auction_id, run};

/// The devnet's own rates, under another name.
const SCHEDULE: &str = r#"
[[schedule]]
name = "Autumn"
from = 2026-09-01
out_of_market = { factor = 0.5, max_volume_factor = 0.0098 }
in_market = { factor = 0.5, max_volume_factor = 0.0098 }
volume_factors = [0.0002, 0.00003, 0]
"#;

fn endpoints() -> String {
    format!("--rpc-url {} --api-url {}", DEVNET.rpc_url, DEVNET.api_url)
}

#[test]
fn an_added_schedule_is_named_and_travels_in_the_bundle() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("fees.toml"), SCHEDULE).unwrap();
    let flags = format!("--fee-schedule fees.toml --json {}", endpoints());
    let id = auction_id("rich-auction");
    let report = run(folder.path(), &format!("cowitness auction {id} {flags}")).json();
    // The third winner never settled, so its policies are not published.
    assert_eq!(report["bids"][2]["score_rule"], "the added fee schedule \"Autumn\"");

    let tx = DEVNET.scenario("direct").tx;
    let certified = run(folder.path(), &format!("cowitness certify {tx} --bundle b.json {flags}"));
    assert!(certified.json()["reproduce"].as_str().unwrap().ends_with("--fee-schedule FILE"));
    fs::remove_file(folder.path().join("fees.toml")).unwrap();
    assert_eq!(run(folder.path(), "cowitness verify b.json --json").json(), certified.json());
}

#[test]
fn each_command_refuses_a_wrong_schedule_with_its_cause() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("fees.toml"), SCHEDULE.replace("0.0002", "2")).unwrap();
    let tx = DEVNET.scenario("direct").tx;
    fs::write(folder.path().join("list.csv"), format!("base,{tx}\n")).unwrap();
    let owner = format!("audit --owner 0x{}", "1".repeat(40));
    for command in ["auction 1", &format!("certify {tx}"), "batch list.csv --out out", &owner] {
        run(
            folder.path(),
            &format!("cowitness {command} --fee-schedule fees.toml {}", endpoints()),
        )
        .assert_refused("write 2 basis points as 0.0002");
    }
}
