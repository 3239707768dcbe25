//! An audit's lines, and a watch's position.

use cowitness_core::audit::Event;
use serde_json::Value;

use crate::{Release, columns, releases};

const OUTCOME: [&str; 3] = ["/kind", "/tx_hash", "/verdict"];

fn settlements(release: &Release, file: &str) -> Vec<Value> {
    release.lines(file).into_iter().filter(|line| line["kind"] != "summary").collect()
}

#[test]
fn audit_lines_are_read_back_whole_and_the_same_audit_agrees() {
    for release in releases() {
        let stored = settlements(&release, "audit.jsonl");
        for line in &stored {
            let event: Event = serde_json::from_value(line.clone()).unwrap();
            let written = serde_json::to_value(event).unwrap();
            assert!(holds(&written, line), "{line}\nbecame\n{written}");
        }
        let first = &stored[0]["block_number"];
        let flags = release.network.flags();
        release.run(&format!("audit --from-block {first} --json-out again.jsonl {flags}"), 1);
        let again = settlements(&release, "again.jsonl");
        assert_eq!(columns(&again, &OUTCOME), columns(&stored, &OUTCOME));
    }
}

/// Whether `new` has every key of `old`, with the same value.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (_, Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| holds(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn a_killed_watch_goes_on_from_its_position_and_posts_the_alert_that_it_owed() {
    for release in releases() {
        let expected = settlements(&release, "audit.jsonl");
        let before = release.text("watch/events.jsonl");
        let network = &release.network;
        let mut watch = release.start(&format!(
            "audit --network base --watch --interval 0.05 --confirmations 0 \
             --state watch/position.json --json-out watch/events.jsonl --webhook {}/webhook {}",
            network.0.url,
            network.flags()
        ));
        let mut alerts = Vec::new();
        watch.wait_until(|| {
            let requests = network.0.take().into_iter();
            alerts.extend(requests.filter(|it| it.path == "/webhook").map(|it| it.json()));
            !alerts.is_empty() && release.lines("watch/events.jsonl").len() >= expected.len()
        });
        drop(watch);

        let events = release.lines("watch/events.jsonl");
        assert!(release.text("watch/events.jsonl").starts_with(&before));
        assert_eq!(columns(&events, &OUTCOME), columns(&expected, &OUTCOME));
        assert!(events.iter().zip(1..).all(|(event, sequence)| event["sequence"] == sequence));
        let violations = events.iter().filter(|event| event["verdict"] == "VIOLATION");
        assert_eq!(columns(&alerts, &OUTCOME), columns(violations, &OUTCOME));
    }
}
