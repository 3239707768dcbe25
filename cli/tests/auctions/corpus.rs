use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::bucket::{Bucket, XDAI, body};
use crate::{Ran, run};

/// Auctions 1 and 2 match, 3 differs, and 4 has no orders.
fn batch(folder: &Path, list: impl AsRef<[u8]>) -> Ran {
    let bucket = Bucket::start(|id| match id {
        1 | 2 => Ok(body(id, None, &[(10_000, 3 * XDAI)])),
        3 => Ok(body(id, None, &[(10_000, 3 * XDAI + 1)])),
        4 => Ok(body(id, None, &[])),
        _ => Err(404),
    });
    fs::write(folder.join("list.csv"), list).unwrap();
    run(folder, &format!("cowitness penalty-cap batch list.csv --sleep 0 {}", bucket.flag))
}

#[test]
fn a_list_from_a_spreadsheet_gives_the_same_summary() {
    let folder = tempdir().unwrap();
    let clean = batch(folder.path(), "gnosis,prod,1\ngnosis,prod,2\n");
    assert_eq!(clean.code, 0);
    assert!(
        clean.stdout.contains("auctions replayed: 2 (2 MATCH)")
            && clean.stdout.contains("distinct orders: 1, of which 1 matched")
    );
    let saved = "\u{feff}Auctions;;\r\n;;\r\nAuction ID;Network;Env\r\n1;Gnosis;PROD\r\n\"2\";xdai;prod\r\n1;100;prod";
    for list in
        [saved.as_bytes().to_vec(), saved.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        assert_eq!(batch(folder.path(), list).stdout, clean.stdout);
    }
}

#[test]
fn a_difference_outranks_an_error_and_neither_stops_the_run() {
    let folder = tempdir().unwrap();
    let code = |list: &str| batch(folder.path(), list).code;
    assert_eq!(
        [
            code("gnosis,prod,4\ngnosis,1"),
            code("gnosis,prod,9\ngnosis,prod,1"),
            code("gnosis,prod,9\ngnosis,prod,3")
        ],
        [0, 3, 2]
    );
    let ran =
        batch(folder.path(), "gnosys,prod,1\ngnosis,test,1\ngnosis,prod,1.8E+08\ngnosis,prod,2");
    assert!(
        ran.stdout.contains("errors: 3") && ran.stderr.contains("line 3: an auction id"),
        "{}",
        ran.stderr
    );
    assert!(folder.path().join("certs_penalty_cap/gnosis-prod-2.json").exists());
    batch(folder.path(), "# nothing\n").assert_refused("no rows");
    batch(folder.path(), "gnosis,1\n").assert_refused("no row");
    run(folder.path(), "cowitness penalty-cap batch list.csv --frobnicate")
        .assert_refused("--frobnicate");
}

#[test]
fn vectors_are_collected_once_and_checked() {
    let folder = tempdir().unwrap();
    batch(folder.path(), "gnosis,prod,1\ngnosis,prod,2\ngnosis,prod,3");
    let reports = folder.path().join("certs_penalty_cap");
    fs::write(reports.join("other.json"), r#"{"kind": "other", "orders": 1}"#).unwrap();
    let collect = || {
        run(
            folder.path(),
            "cowitness penalty-cap vectors certs_penalty_cap certs_penalty_cap --check",
        )
    };
    assert_eq!(collect().code, 0);
    let file: Value =
        serde_json::from_slice(&fs::read(folder.path().join("penalty_cap_vectors.json")).unwrap())
            .unwrap();
    assert_eq!(
        (&file["count"], &file["reference_prices"]),
        (&json!(2), &json!({ "unpublished": 2 }))
    );
    assert_eq!(file["vectors"][0]["min_usd_reference_price"], (XDAI * 150_000_000_000).to_string());

    fs::write(reports.join("cut.json"), "{").unwrap();
    assert_eq!(collect().code, 3);
    let path = reports.join("gnosis-prod-1.json");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("\"150000", "\"160000")).unwrap();
    assert!(collect().stdout.contains("a price below its minimum gives the same cap"));
    assert_eq!(collect().code, 2);
    run(folder.path(), "cowitness penalty-cap vectors nowhere --check")
        .assert_refused("cannot list");
    run(folder.path(), "cowitness penalty-cap vectors . --check").assert_refused("no vectors");
}
