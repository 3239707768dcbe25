//! `cowitness batch`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::relay::{Act, Relay};
use crate::{DEVNET, Desk, endpoints, tx};

fn list(scenarios: &[&str]) -> String {
    scenarios.iter().map(|scenario| format!("base,{}\n", tx(scenario))).collect()
}

/// The exit code, and each row's verdict.
fn verdicts(content: impl AsRef<[u8]>) -> (i32, Vec<Value>) {
    let desk = Desk::new();
    desk.write("list.csv", content);
    let code = desk.on_devnet("cowitness batch list.csv").code;
    (
        code,
        desk.json("certs/summary.json")["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["verdict"].clone())
            .collect(),
    )
}

#[test]
fn the_exit_code_tells_clean_from_failed_from_violating() {
    assert_eq!(verdicts(list(&["direct", "late"])), (0, vec![json!("PASS"), json!("UNCERTAIN")]));
    for bad in ["base,0x12", "optimism,", "base", &format!("base,0x{}", "ab".repeat(32))] {
        assert_eq!(
            verdicts(format!("{}{bad}\n{}", list(&["direct"]), list(&["jit"]))),
            (3, vec![json!("PASS"), Value::Null, json!("PASS")]),
            "{bad}"
        );
    }
    assert_eq!(verdicts(list(&["reverted"]) + "base,0x12\n").0, 1);
}

#[test]
fn files_are_named_as_before_and_the_summaries_agree_with_them() {
    let desk = Desk::new();
    desk.write("list.csv", list(&["direct", "short-of-bid", "direct"]));
    let map = format!("--rpc-map Base={} --api-url {}", DEVNET.rpc_url, DEVNET.api_url);
    let ran =
        desk.run(&format!("cowitness batch list.csv --out out/day --sleep 0.01 --bundles {map}"));
    assert!(
        ran.stdout.contains("3 rows, 1 repeated")
            && ran.stdout.contains("1  C3.solution-fidelity:VIOLATION"),
        "{}",
        ran.stdout
    );
    let name = format!("base-{:.14}.json", tx("direct"));
    assert!(desk.text(&format!("out/day/{name}")).starts_with("{\n \"schema_version\""));
    assert_eq!(desk.run(&format!("cowitness verify out/day/bundles/{name}")).code, 0);

    let summary = desk.json("out/day/summary.json");
    assert_eq!(summary["verdicts"], json!({ "PASS": 1, "UNCERTAIN": 0, "VIOLATION": 1 }));
    assert_eq!(
        (&summary["rows"][0]["lines"], &summary["rows"][0]["file"]),
        (&json!([1, 3]), &json!(name))
    );
    assert_eq!(desk.text("out/day/summary.csv").lines().count(), 4);
}

#[test]
fn a_list_is_read_however_it_was_saved() {
    let (hash, uid) = (tx("direct"), DEVNET.scenario("late").order_uids[0]);
    let utf16 = |text: String| {
        [0xff, 0xfe].into_iter().chain(text.encode_utf16().flat_map(u16::to_le_bytes)).collect()
    };
    let lists: [Vec<u8>; 7] = [
        format!("\u{feff}Settlements for review\r\n\r\nNetwork;Tx Hash\r\n\"Base\";\"{hash}\"\r\n;\r\n8453;{uid}\r\n").into(),
        utf16(format!("base\t{hash}\tfirst\nbase\t{uid}\tsecond\n")),
        format!("# links\nhttps://basescan.org/tx/{hash}\nhttps://explorer.cow.fi/base/orders/{uid}\n").into(),
        format!("date,note,Transaction Hash\n1 May,first,{hash}\n2 May,,{uid}\n").into(),
        format!("{hash},base\n{uid},base\n").into(),
        format!("{hash},checked\n{uid},to do\n").into(),
        format!("base,{hash}\n{uid}\n").into(),
    ];
    for (index, content) in lists.into_iter().enumerate() {
        assert_eq!(verdicts(content), (0, vec![json!("PASS"), json!("UNCERTAIN")]), "list {index}");
    }
}

#[test]
fn an_unusable_list_or_map_is_exit_3() {
    let desk = Desk::new();
    desk.run("cowitness batch missing.csv").assert_refused("cannot read missing.csv");
    for content in ["", "\n# nothing\n", "network,tx_hash\n"] {
        desk.write("list.csv", content);
        desk.run("cowitness batch list.csv").assert_refused("has no rows");
    }
    desk.write("list.csv", list(&["direct"]));
    desk.run("cowitness batch list.csv --rpc-map base").assert_refused("network=url");
    desk.run("cowitness batch list.csv --rpc-map bsae=http://127.0.0.1")
        .assert_refused("unknown network");
    desk.run("cowitness batch list.csv --sleep=-1").assert_refused("--sleep");
}

#[test]
fn a_killed_run_keeps_others_out_and_then_resumes_without_asking_again() {
    let (desk, scenarios) = (Desk::new(), ["direct", "jit", "swap", "presign"]);
    desk.write("list.csv", list(&scenarios));
    let stuck = tx("swap");
    let slow = Relay::start(
        &DEVNET,
        move |_, body| if body.contains(&stuck) { Act::Drip } else { Act::Forward },
    );
    let first =
        desk.start(&format!("cowitness batch list.csv {}", slow.divert(&endpoints(&DEVNET))));
    desk.wait_until(|| desk.lines("certs/progress.jsonl").len() == 3);
    desk.on_devnet("cowitness batch list.csv").assert_refused("another run is using");
    drop(first);
    desk.write(
        "certs/progress.jsonl",
        desk.text("certs/progress.jsonl") + "{\"batch_version\":1,\"sub",
    );

    let asked = Arc::new(AtomicUsize::new(0));
    let counter = asked.clone();
    let counting = Relay::start(&DEVNET, move |_, body| {
        counter
            .fetch_add(usize::from(body.contains("eth_getTransactionByHash")), Ordering::Relaxed);
        Act::Forward
    });
    let line = format!(
        "cowitness batch list.csv --resume --rpc-url {} --api-url {}",
        DEVNET.rpc_url, DEVNET.api_url
    );
    let ran = desk.run(&counting.divert(&line));
    assert_eq!((ran.code, asked.load(Ordering::Relaxed)), (0, 1), "{}", ran.stderr);
    assert_eq!(
        (
            desk.json("certs/summary.json")["verdicts"]["PASS"].clone(),
            desk.lines("certs/progress.jsonl").len()
        ),
        (json!(4), 4)
    );
}

#[test]
fn the_csv_of_a_wallets_audit_gives_that_audits_totals_however_it_was_saved() {
    let desk = Desk::new();
    let shared = DEVNET.scenario("extra-order");
    desk.on_devnet(&format!(
        "cowitness audit --owner {} --from-block {1} --to-block {1} --csv a.csv --json-out a.jsonl",
        shared.trades[1].trader, shared.block
    ));
    let audit = desk.lines("a.jsonl").pop().unwrap();
    desk.write("b.csv", format!("My trades\r\n{}", desk.text("a.csv").replace(',', ";")));
    for (list, out) in [("a.csv", "a"), ("b.csv", "b"), ("b/summary.csv", "c")] {
        desk.on_devnet(&format!("cowitness batch {list} --out {out}"));
        let batch = desk.json(&format!("{out}/summary.json"));
        assert_eq!((&batch["trades"], &batch["totals"]), (&json!(1), &audit["totals"]), "{list}");
    }
}
