mod recorded;
mod rules;

use serde_json::{Value, json};

use super::{Options, Report, Vectors, replay_body};

/// The report's JSON, once every vector in it has passed its check. Read amounts from `_str` keys.
fn checked(report: &Report) -> Value {
    let text = serde_json::to_string(report).unwrap();
    let mut vectors = Vectors::default();
    assert!(vectors.add(&text).unwrap());
    assert_eq!(vectors.mismatches(), [""; 0]);
    serde_json::from_str(&text).unwrap()
}

fn replayed(body: &Value, options: &Options) -> Value {
    checked(&replay_body(body.to_string(), None, options, 0).unwrap())
}

fn with_settings(network: crate::Network, settings: Value) -> Options {
    Options { settings: serde_json::from_value(settings).unwrap(), ..Options::new(network) }
}

/// One key of every order.
fn each(report: &Value, key: &str) -> Value {
    json!(report["orders"].as_array().unwrap().iter().map(|order| &order[key]).collect::<Vec<_>>())
}
