use std::fs;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::bucket::{Bucket, XDAI, body};
use crate::{DEVNET, auction_id, each, get, run};

/// A dollar for an xDAI.
const PAR: u128 = XDAI * 1_000_000_000_000;

#[test]
fn a_devnet_auction_matches_through_either_binary_or_from_a_file() {
    let (folder, id) = (tempdir().unwrap(), auction_id("ten-orders"));
    let gzipped = get(&format!("{}/prod/base/auction/{id}.json", DEVNET.bucket_url));
    let plain = std::io::read_to_string(flate2::read::GzDecoder::new(&*gzipped)).unwrap();
    let utf16: Vec<u8> =
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [("gzipped", gzipped), ("plain", plain.into_bytes()), ("utf16", utf16)] {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let bucket = format!("--bucket-url {}", DEVNET.bucket_url);
    let reports = [
        format!("cowitness penalty-cap {id} {bucket}"),
        format!("cow-certify --penalty-cap {id} {bucket} -v --no-color"),
        format!("cow-certify --penalty-cap {id} --body plain"),
        "cowitness penalty-cap --body gzipped".to_owned(),
        "cowitness penalty-cap --body utf16".to_owned(),
    ]
    .map(|line| run(folder.path(), &format!("{line} --network base --json")));
    let first = reports[0].json();
    assert_eq!(first["summary"]["regimes"], json!({ "volume_factor": 10, "absolute_bound": 1 }));
    assert_eq!(first["subject"]["auction_id"], id.to_string());
    for ran in reports {
        assert_eq!((ran.code, &ran.json()["orders"]), (0, &first["orders"]));
        assert_eq!(ran.json()["evidence"][0]["sha256"], first["evidence"][0]["sha256"]);
    }
}

#[test]
fn problems_come_first_with_their_uids() {
    let bucket = Bucket::start(|id| {
        let mut orders = [(10_000, 3 * XDAI); 46];
        orders[45].1 = 5 * XDAI;
        Ok(body(id, Some(PAR), &orders))
    });
    let folder = tempdir().unwrap();
    let ran =
        run(folder.path(), &format!("cowitness penalty-cap 9 --network gnosis {}", bucket.flag));
    assert_eq!(ran.code, 2);
    let places = [&format!("0x{:0112x}", 45), "implies 5 bps", "✓ 1. ", "6 more orders"]
        .map(|text| ran.stdout.find(text).unwrap());
    assert!(places.is_sorted(), "{}", ran.stdout);
}

#[test]
fn settings_come_from_a_toml_file() {
    let folder = tempdir().unwrap();
    fs::write(
        folder.path().join("body.json"),
        body(9, Some(PAR), &[(10_000, 5 * XDAI)]).to_string(),
    )
    .unwrap();
    let with = |settings: &str| {
        fs::write(folder.path().join("caps.toml"), settings).unwrap();
        run(
            folder.path(),
            "cowitness penalty-cap --body body.json --network gnosis --config caps.toml",
        )
    };
    assert_eq!(with("").code, 2);
    assert_eq!(with("\u{feff}version = 1\r\n[network.Gnosis]\r\ndefault_bps = 5\r\n").code, 0);
    assert_eq!(with("absolute_cap_usd = 5\ndefault_bps = 9.5").code, 0);
    with("default_bps = 0.005").assert_refused("steps of 0.01");
    with("default_bsp = 5").assert_refused("default_bsp");
    with("[network.optimism]").assert_refused("unknown network");
    with("version = 2").assert_refused("only version 1");
}

/// Auction 100 lacks the dollar's price, and 96 last had it at 1.01 xDAI.
fn history(id: u64) -> Result<Value, u16> {
    match id {
        100 => Ok(body(id, None, &[(1_000_000, XDAI * 202 / 10), (70_000, 21 * XDAI)])),
        99 => Err(403),
        97 => Ok(body(id, None, &[])),
        96 => Ok(body(id, Some(PAR / 100 * 101), &[])),
        95 => Ok(body(id, Some(PAR), &[])),
        _ => Err(404),
    }
}

#[test]
fn a_lookback_asks_for_earlier_bodies_together_and_takes_the_nearest_price() {
    let (folder, bucket) = (tempdir().unwrap(), Bucket::gated(3, history));
    let line = "cow-certify --penalty-cap 100 --network gnosis --json --deadline 10";
    let near = run(folder.path(), &format!("{line} --retained-lookback 3 {}", bucket.flag)).json();
    assert_eq!(near["config"]["usd_reference"]["retained_scanned"], 1);
    assert_eq!(each(&near["orders"], "/verdict"), json!(["DIFFERENCE", "MATCH"]));

    let bucket = Bucket::start(history);
    let far = run(folder.path(), &format!("{line} --retained-lookback 5 {}", bucket.flag)).json();
    let reference = &far["config"]["usd_reference"];
    assert_eq!(
        (&reference["retained_from_auction"], &reference["retained_scanned"]),
        (&json!(96), &json!(2))
    );
    assert_eq!(reference["retained_skipped"], json!([{ "auction_id": 99, "reason": "HTTP 403" }]));
    assert_eq!(each(&far["orders"], "/regime"), json!(["absolute_bound", "volume_factor"]));
    assert_eq!(each(&far["orders"], "/inferred"), json!([true, false]));
    assert_eq!(
        each(&far["orders"], "/vector/usd_reference_price_source"),
        json!(["retained:96", "unpublished"])
    );
    assert_eq!(far["summary"]["flags"], json!({ "retained_contradiction": 1 }));
}

#[test]
fn whatever_gives_no_report_exits_with_3() {
    let bucket = Bucket::start(|id| match id {
        1 => Ok(body(2, None, &[])),
        3 => Ok(json!({ "id": "3" })),
        4 => Err(400),
        _ => Err(404),
    });
    let folder = tempdir().unwrap();
    for (flags, cause) in [
        ("1 --network gnosis", "auction 2, not 1"),
        ("3 --network gnosis", "no list of orders"),
        ("4 --network gnosis", "HTTP 400"),
        ("5 --network gnosis --env staging", "no staging body"),
        ("5", "--network"),
        ("0x5 --network gnosis", "plain digits"),
        ("5 --network sepolia", "no penalty caps"),
        ("5 --network gnosis --retained-lookback=-1", "--retained-lookback"),
        ("5 --network gnosis --order 0x12", "--order"),
        ("5 --network gnosis 0x12", "SUBJECT"),
        ("5 --network gnosis --body nowhere.json", "cannot read nowhere.json"),
        (&format!("5 --network gnosis --rpc-url {}", DEVNET.rpc_url), "leave out --rpc-url"),
    ] {
        run(folder.path(), &format!("cow-certify {} --penalty-cap {flags}", bucket.flag))
            .assert_refused(cause);
    }
}

#[test]
fn files_are_written_after_the_report_is_printed() {
    let folder = tempdir().unwrap();
    fs::write(
        folder.path().join("body.json"),
        body(9, Some(PAR), &[(10_000, 3 * XDAI)]).to_string(),
    )
    .unwrap();
    let flags = "--body body.json --network gnosis --html page.html";
    let drop_in = run(
        folder.path(),
        &format!("cow-certify --penalty-cap 9 {flags} --json --out report.json"),
    );
    assert_eq!(
        (drop_in.code, fs::read_to_string(folder.path().join("report.json")).unwrap()),
        (0, drop_in.stdout)
    );
    assert!(
        drop_in.stderr.contains("--html is ignored") && !folder.path().join("page.html").exists()
    );

    let ran =
        run(folder.path(), &format!("cowitness penalty-cap {flags} --out missing/report.json"));
    assert!(
        ran.code == 3
            && ran.stdout.contains("MATCH")
            && ran.stderr.contains("cannot write missing/report.json")
    );
    assert!(fs::read_to_string(folder.path().join("page.html")).unwrap().contains("MATCH"));
}
