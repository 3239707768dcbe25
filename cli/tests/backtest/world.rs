//! The honest and the cheating solvers of the reference folder's world.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::lab::*;

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn only_the_honest_solver_is_ready_and_each_other_has_its_reason() {
    let reference = Path::new(env!("REFERENCE_FOLDER"));
    let mut world = Command::new("python3");
    world
        .arg(reference.join("tools/backtest_world.py"))
        .arg(reference.join("vectors/arbitrum_8339027"));
    let mut world =
        world.args(["--auctions", "30", "--orders", "4"]).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(world.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let info: Value = serde_json::from_str(&line).unwrap();
    let base = info["base"].as_str().unwrap();

    let modes = [
        ("winner", ""),
        ("fee-pad", "limit_after_fees"),
        ("no-route", "not_covered"),
        ("no-id", "unreadable"),
        ("stranger", "unknown_order"),
        ("garbage", "implausible"),
    ];
    let solvers = modes.map(|(mode, _)| format!("--solver-url {base}/solver/{mode}")).join(" ");
    let lab = Lab::new();
    let ran = lab.cowitness(&format!(
        "backtest --no-public-endpoints --rpc-url {base}/rpc --api-url {base}/api --bucket-url {base}/bucket \
         --blocks 6000 --compete --readiness --min-evidence 30 --json-out rows.jsonl {solvers}"
    ));
    stop(world, "TERM");
    ran.expect(0);
    let saved = lab.saved();
    assert_eq!(saved.rows[0]["winner_surplus_wei"], 767_957_704_005_u64);
    let reports = saved.meta()["readiness"].as_array().unwrap();
    assert_eq!(reports[0]["verdict"], "READY");
    assert_eq!(
        reports[0]["winner_surplus_wei"],
        info["expected"]["surplus_before_fee_wei"].to_string()
    );
    for (report, (mode, reason)) in reports.iter().zip(modes).skip(1) {
        assert_eq!(report["verdict"], "NOT READY", "{mode}");
        assert!(
            report["official"]["examples"].get(reason).is_some(),
            "{mode}: {}",
            report["official"]
        );
    }
}
