//! Every released bundle, opened by a version that has one more check.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::*;
use crate::certify::Verdict;
use crate::certify::finding::Check;
use crate::fetch::evidence::Outcome;

/// The dummy check borrows this id. It is taken out of each stored certificate, so that it is new.
const DUMMY: Check = Check::Finality;

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn released_bundles() -> Vec<(PathBuf, Value)> {
    let files = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/released"));
    let is_bundle = |path: &PathBuf| path.parent().unwrap().ends_with("bundles");
    let read = |path: PathBuf| {
        let mut file: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let checks = file["certificate"]["checks"].as_array_mut().unwrap();
        checks.retain(|check| check["check"] != DUMMY.id());
        (path, file)
    };
    let bundles: Vec<_> = files.into_iter().filter(is_bundle).map(read).collect();
    assert!(!bundles.is_empty());
    bundles
}

/// Verifies with a check that makes a request no release has made, and judges by its outcome.
fn with_dummy_check(file: &Value, judge: fn(Outcome<'_, Value>) -> Verdict) -> Bundle {
    let certifier = |request: &Request, evidence: &Evidence<'_>| {
        let outcome = evidence.ask(&request.nodes().rpc("dummy_method", json!([])))?;
        let mut certificate = request.certificate(evidence)?;
        let verdict = judge(outcome);
        certificate.checks.retain(|finding| finding.check != DUMMY);
        certificate.checks.insert(1, DUMMY.finds(verdict, verdict.to_string()));
        certificate.overall = Verdict::overall(certificate.checks.iter().map(|it| it.verdict));
        Ok(certificate)
    };
    verify_with(&file.to_string(), &certifier).unwrap()
}

#[test]
fn a_new_check_that_needs_a_new_request_changes_no_released_verdict() {
    for (path, file) in released_bundles() {
        let bundle = with_dummy_check(&file, |outcome| match outcome {
            Outcome::Unavailable(_) => Verdict::Uncertain,
            _ => Verdict::Pass,
        });
        let certificate = bundle.certificate();
        assert_eq!(json!(certificate.overall), file["certificate"]["overall"], "{path:?}");
        assert_eq!(certificate.finding(DUMMY).unwrap().verdict, Verdict::Info, "{path:?}");
        let notes = bundle.version_notes();
        assert!(notes.iter().any(|note| note.starts_with("C20.finality was not checked")));
    }
}

#[test]
fn what_a_new_check_finds_in_the_saved_responses_counts() {
    for (path, file) in released_bundles() {
        let doubted = with_dummy_check(&file, |_| Verdict::Uncertain);
        assert!(doubted.certificate().overall >= Verdict::Uncertain, "{path:?}");
        let accused = with_dummy_check(&file, |_| Verdict::Violation);
        assert_eq!(accused.certificate().overall, Verdict::Violation, "{path:?}");
    }
}
