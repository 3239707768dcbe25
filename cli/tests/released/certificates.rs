//! Bundles, certificates, batch folders and penalty-cap reports.

use serde_json::{Value, json};

use crate::{columns, files, releases};

/// Checks that a later version judges otherwise on purpose: release, bundle and check.
const CORRECTED: [(&str, &str, &str); 0] = [];

fn checks(certificate: &Value) -> &[Value] {
    certificate["checks"].as_array().unwrap()
}

/// The path of a key of `old` that `new` lacks.
fn lost_key(old: &Value, new: &Value) -> Option<String> {
    match (old, new) {
        (Value::Object(old), _) => old.iter().find_map(|(key, value)| match new.get(key) {
            Some(kept) => lost_key(value, kept).map(|rest| format!(".{key}{rest}")),
            None => Some(format!(".{key}")),
        }),
        (Value::Array(old), Value::Array(new)) => {
            old.iter().zip(new).find_map(|(old, new)| lost_key(old, new))
        }
        _ => None,
    }
}

#[test]
fn every_bundle_verifies_with_the_verdicts_and_keys_that_it_had() {
    for release in releases() {
        for name in files(&release.path("bundles")).keys() {
            let stored = release.json(&format!("bundles/{name}"))["certificate"].take();
            let verdicts = ["PASS", "VIOLATION", "UNCERTAIN"];
            let code = verdicts.iter().position(|it| stored["overall"] == *it).unwrap();
            let ran = release.run(&format!("verify bundles/{name} --json"), code as i32);
            assert!(ran.stderr.contains(&format!("cowitness {} wrote", release.version)));
            assert!(!ran.stderr.contains("edited") && !ran.stderr.contains("not checked"));

            let today = ran.json();
            assert_eq!(lost_key(&stored["subject"], &today["subject"]), None, "{name}");
            for was in checks(&stored) {
                let id = was["check"].as_str().unwrap();
                if !CORRECTED.contains(&(release.version, name, id)) {
                    let now = checks(&today).iter().find(|now| now["check"] == id).unwrap();
                    assert_eq!(now["verdict"], was["verdict"], "{name}: {now}");
                    assert_eq!(lost_key(was, now), None, "{name}: {id}");
                }
            }
        }
    }
}

#[test]
fn a_bundle_whose_verdict_was_edited_is_still_refused() {
    for release in releases() {
        let mut bundle = release.json("bundles/short-of-bid.json");
        bundle["certificate"]["overall"] = json!("PASS");
        std::fs::write(release.path("edited.json"), bundle.to_string()).unwrap();
        release.run("verify edited.json", 3).assert_refused("altered or damaged");
    }
}

#[test]
fn certifying_again_gives_each_certificates_verdict_and_keys() {
    for release in releases() {
        for (name, code) in [("direct", 0), ("short-of-bid", 1)] {
            let mut stored = release.json(&format!("certificates/{name}.json"));
            let reproduce = stored["reproduce"].as_str().unwrap().replace("cowitness ", "");
            let line = format!("{reproduce} --json {}", release.network.flags());
            let today = release.run(&line, code).json();
            stored["checks"].take();
            assert_eq!(lost_key(&stored, &today), None, "{name}");
            assert_eq!(today["overall"], stored["overall"], "{name}");
        }
    }
}

#[test]
fn a_batch_resumes_with_only_the_rows_that_it_had_not_done() {
    for release in releases() {
        let rows = |folder: &str| {
            let summary = release.json(&format!("{folder}/summary.json"));
            assert_eq!(summary["complete"], true);
            columns(summary["rows"].as_array().unwrap(), &["/tx_hash", "/verdict", "/file"])
        };
        let expected = rows("batch");
        let summary = release.json("batch/summary.json");
        let certificates = |folder: &str| {
            let mut files = files(&release.path(folder));
            files.retain(|name, _| name.starts_with("base-"));
            files
        };
        for (folder, done) in [("batch", 6), ("batch-interrupted", 3)] {
            let before = certificates(folder);
            let flags = release.network.flags();
            release.run(&format!("batch list.csv --out {folder} --resume {flags}"), 1);
            assert_eq!(rows(folder), expected);
            assert_eq!(lost_key(&summary, &release.json(&format!("{folder}/summary.json"))), None);

            let after = certificates(folder);
            assert_eq!(before.len(), done);
            assert!(before.iter().all(|(name, content)| after[name] == *content));
            let requests = release.network.take_requests().concat();
            let was_fetched = |row: &Vec<Value>| requests.contains(row[0].as_str().unwrap());
            assert!(!expected[..done].iter().any(was_fetched), "{folder}");
        }
    }
}

#[test]
fn a_penalty_cap_report_still_gives_its_vectors() {
    for release in releases() {
        release.run("penalty-cap vectors penalty-caps --check", 0);
        assert_eq!(release.json("penalty_cap_vectors.json")["count"], 2);
    }
}
