//! Verifying offline. That an untouched bundle verifies is part of every other test.

use cowitness_core::certify::{Bundle, Error, Verdict, verify};

use crate::support::*;

fn reopened(scenario: &str, change: impl FnOnce(&mut Value)) -> Result<Bundle, Error> {
    let bundle = attempt(on_base(tx(scenario)), &sources(&[NODE]), untouched).output.unwrap();
    let mut file = serde_json::to_value(bundle).unwrap();
    change(&mut file);
    verify(&file.to_string())
}

fn verified(change: impl FnOnce(&mut Value)) -> Result<Value, Error> {
    Ok(serde_json::to_value(reopened("short-of-bid", change)?.certificate()).unwrap())
}

/// A scenario's bundle as version 0.0.1 might have written it.
fn older(scenario: &str, change: impl FnOnce(&mut Value)) -> Result<Bundle, Error> {
    reopened(scenario, |file| {
        file["certificate"]["tool_version"] = json!("0.0.1");
        change(file);
    })
}

fn checks(file: &mut Value) -> &mut Vec<Value> {
    file["certificate"]["checks"].as_array_mut().unwrap()
}

/// Takes out the requests that mention `what`, and the certificate's citations of them.
fn never_ask(file: &mut Value, what: &str) {
    let exchanges = file["exchanges"].as_array_mut().unwrap();
    let is_meant = |exchange: &mut Value| exchange["request"].to_string().contains(what);
    let taken = exchanges.extract_if(.., is_meant);
    let hashes: Vec<_> = taken.map(|it| it["responses"][0]["sha256"].clone()).collect();
    assert!(!hashes.is_empty());
    let citations = file["certificate"]["evidence"].as_array_mut().unwrap();
    citations.retain(|citation| !hashes.contains(&citation["sha256"]));
}

fn record(file: &mut Value) -> &mut Value {
    let exchanges = file["exchanges"].as_array_mut().unwrap();
    exchanges.iter_mut().find(|exchange| exchange["request"].to_string().contains(RECORD)).unwrap()
}

#[test]
fn a_changed_response_no_longer_matches_its_hash() {
    let error = verified(|file| {
        let body = &mut record(file)["responses"][0]["body"];
        *body = json!(body.as_str().unwrap().replace("true", "false"));
    });
    assert!(
        error.unwrap_err().to_string().contains("competition:by_tx_hash does not match its hash")
    );
}

#[test]
fn any_change_to_the_stored_certificate_is_found() {
    let changes: [fn(&mut Value); 6] = [
        |file| file["certificate"]["overall"] = json!("PASS"),
        |file| file["certificate"]["checks"][3]["detail"] = json!("All is well."),
        |file| file["certificate"]["checks"].as_array_mut().unwrap().truncate(3),
        |file| file["certificate"] = json!({}),
        |file| file["request"]["tx"] = json!(tx("direct")),
        |file| record(file)["responses"] = json!([]),
    ];
    for change in changes {
        assert_eq!(verified(change).unwrap_err().code(), "altered_bundle");
    }
}

#[test]
fn another_versions_wording_and_order_of_checks_are_no_difference() {
    let bundle = older("short-of-bid", |file| {
        checks(file)[3]["detail"] = json!("Older words.");
        checks(file).reverse();
    });
    let notes = bundle.unwrap().version_notes().to_vec();
    assert!(notes.len() == 1 && notes[0].contains("0.0.1"), "{notes:?}");
    assert!(reopened("direct", |_| {}).unwrap().version_notes().is_empty());
}

#[test]
fn another_versions_findings_are_listed_and_todays_verdict_stands() {
    let bundle = older("short-of-bid", |file| {
        file["certificate"]["overall"] = json!("PASS");
        file["certificate"]["subject"]["start_block"] = json!(1);
        checks(file).retain(|check| check["verdict"] == "PASS" || check["verdict"] == "INFO");
        checks(file)[0]["verdict"] = json!("INFO");
        checks(file)[1]["rests_on"] = json!([]);
        checks(file).push(json!({ "check": "C99.\u{1b}[2Jretired", "verdict": "PASS" }));
    });
    let bundle = bundle.unwrap();
    assert_eq!(bundle.certificate().overall(), Verdict::Violation);
    let notes = bundle.version_notes().join("\n");
    for expected in [
        "The verdict was PASS and is now VIOLATION.",
        "C0.settlement-shape was INFO and is now PASS.",
        "C1.auction-binding has the same verdict, but rests_on differs.",
        "C3.solution-fidelity is not in the stored certificate, and is now VIOLATION.",
        "C99. [2Jretired was PASS, and this version does not make that check here.",
        "subject.start_block differs.",
    ] {
        assert!(notes.contains(expected), "no {expected:?} in\n{notes}");
    }
    let saved_again = verify(&serde_json::to_string(&bundle).unwrap()).unwrap();
    assert_eq!(saved_again.version_notes(), bundle.version_notes());
}

#[test]
fn evidence_that_an_older_version_never_asked_for_lowers_no_verdict() {
    let bundle = older("direct", |file| {
        never_ask(file, ORDER);
        never_ask(file, "eth_getBlockByNumber");
    });
    let bundle = bundle.unwrap();
    assert_eq!(bundle.certificate().overall(), Verdict::Pass);
    let mut verdicts = bundle.certificate().verdicts();
    assert!(verdicts.any(|check| check == ("C12.order-authenticity", Verdict::Info)));
}

#[test]
fn claiming_an_older_version_does_not_excuse_a_missing_record_or_receipt() {
    for scenario in ["short-of-bid", "staging"] {
        for what in [RECORD, RECEIPT] {
            let bundle = older(scenario, |file| {
                never_ask(file, what);
                file["certificate"]["overall"] = json!("PASS");
                *checks(file) = vec![json!({ "check": "C0.settlement-shape", "verdict": "PASS" })];
            });
            let overall = bundle.unwrap().certificate().overall();
            assert_eq!(overall, Verdict::Uncertain, "{scenario} without {what}");
        }
    }
}

#[test]
fn an_older_bundle_that_no_version_could_have_written_is_altered() {
    type Change = fn(&mut Value);
    let changes: [(Change, &str); 6] = [
        (|file| file["certificate"]["overall"] = json!("PASS"), "its own checks give VIOLATION"),
        (|file| file["certificate"]["checks"] = Value::Null, "no verdict or no checks"),
        (|file| file["request"]["tx"] = json!(tx("direct")), "another transaction"),
        (|file| record(file)["responses"] = json!([]), "cites a response"),
        (|file| record(file)["responses"][0]["body"] = json!("{}"), "does not match its hash"),
        (
            |file| {
                let response = &mut record(file)["responses"][0];
                response["body"] = json!("");
                response["sha256"] =
                    json!("e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
            },
            "is not one that the stored certificate cites",
        ),
    ];
    for (change, cause) in changes {
        let error = older("short-of-bid", change).unwrap_err();
        assert!(error.code() == "altered_bundle" && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_bundle_that_only_its_own_version_can_use_is_not_called_altered() {
    let error = older("direct", |file| never_ask(file, TX)).unwrap_err();
    assert_eq!(error.code(), "bundle_of_other_version");
    let newer = reopened("short-of-bid", |file| {
        file["certificate"]["tool_version"] = json!("10.0.0");
        file["certificate"]["overall"] = json!("UNCERTAIN");
    });
    assert_eq!(newer.unwrap().certificate().overall(), Verdict::Violation);
}

#[test]
fn other_files_are_refused_with_the_reason() {
    assert_eq!(verified(|file| file["bundle_version"] = json!(2)), Err(Error::NewerBundle(2)));
    assert!(
        verified(|file| *file = file["certificate"].take())
            .unwrap_err()
            .to_string()
            .contains("it is a certificate")
    );
    for text in ["", "<html>", "{}", "[]", &"[".repeat(100_000)] {
        assert_eq!(verify(text).unwrap_err().code(), "bad_bundle");
    }
}
