//! Verifying offline. That an untouched bundle verifies is part of every other test.

use cowitness_core::certify::{Error, verify};

use crate::support::*;

fn verified(change: impl FnOnce(&mut Value)) -> Result<Value, Error> {
    let bundle = attempt(on_base(tx("short-of-bid")), &sources(&[NODE]), untouched).output.unwrap();
    let mut file = serde_json::to_value(bundle).unwrap();
    change(&mut file);
    Ok(serde_json::to_value(verify(&file.to_string())?.certificate()).unwrap())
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
fn another_versions_wording_is_not_held_against_it_but_its_verdicts_are() {
    let older = |file: &mut Value| {
        file["certificate"]["tool_version"] = json!("0.0.1");
        file["certificate"]["checks"][3]["detail"] = json!("Older words.");
    };
    assert_eq!(verified(older).unwrap()["overall"], "VIOLATION");
    let softened = verified(|file| {
        older(file);
        file["certificate"]["checks"][3]["verdict"] = json!("PASS");
    });
    assert!(softened.unwrap_err().to_string().contains(".checks[3].verdict"));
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
