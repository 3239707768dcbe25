//! Asking a node of one's own whether it gives the answers that a bundle holds.

use serde_json::Value;

use super::Bundle;
use crate::fetch::evidence::{Outcome, together};
use crate::fetch::need::Nodes;
use crate::fetch::tokens::is_about_a_token;
use crate::fetch::{Session, Sources};
use crate::wire::lenient::Number;

/// How a node's answers compare with a bundle's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recheck {
    /// It gives the same transaction, receipt, block and tokens.
    Agrees,
    /// It says otherwise, in this way.
    Differs(String),
    /// It did not answer, for this reason.
    Unanswered(String),
}

/// A kind of answer that no honest node changes.
struct Subject {
    name: &'static str,
    /// The fields that a certificate reads. Nodes differ in the others. None is the whole answer.
    fields: &'static [&'static str],
}

fn subject(method: &str, params: &Value) -> Option<Subject> {
    let first = params.get(0)?;
    let (name, fields): (_, &[_]) = match method {
        "eth_getTransactionByHash" => ("transaction", &["from", "to", "input"]),
        "eth_getTransactionReceipt" => (
            "receipt",
            &["status", "blockNumber", "blockHash", "gasUsed", "effectiveGasPrice", "logs"],
        ),
        "eth_getBlockByNumber" if first.as_str()?.starts_with("0x") => {
            ("block", &["hash", "timestamp"])
        }
        "eth_call" if is_about_a_token(first.get("data")?.as_str()?) => {
            ("token's name or decimals", &[])
        }
        // Only the trial of a swap changes the state. It bears out each quote of a claim.
        "eth_call" if params.get(2).is_some() => ("result for the trial of a swap", &[]),
        _ => return None,
    };
    Some(Subject { name, fields })
}

/// A value without the differences that mean nothing: letter case, leading zeros, a log's extras.
fn plain(value: &Value) -> Value {
    match value {
        Value::String(text) => match Number::parse(text).and_then(Number::small) {
            Some(number) => number.into(),
            None => text.to_ascii_lowercase().into(),
        },
        Value::Array(items) => items.iter().map(plain).collect(),
        Value::Object(log) => ["address", "topics", "data"]
            .iter()
            .filter_map(|key| log.get(*key))
            .map(plain)
            .collect(),
        other => other.clone(),
    }
}

impl Subject {
    fn compare(&self, stored: &Value, fresh: Outcome<'_, Value>) -> Recheck {
        let name = self.name;
        let fresh = match fresh {
            Outcome::Found(fresh) => fresh,
            Outcome::Absent => return Recheck::Differs(format!("it knows no such {name}")),
            Outcome::Unavailable(cause) => return Recheck::Unanswered(cause.to_owned()),
        };
        if self.fields.is_empty() && plain(stored) != plain(fresh) {
            return Recheck::Differs(format!("it gives another {name}"));
        }
        // A field that one node leaves out contradicts nothing, but logs may not be dropped.
        let differs = |field: &&&str| match (stored.get(**field), fresh.get(**field)) {
            (Some(stored), Some(fresh)) => plain(stored) != plain(fresh),
            (None, Some(_)) => **field == "logs",
            (_, None) => false,
        };
        match self.fields.iter().find(differs) {
            Some(field) => Recheck::Differs(format!("its {name} differs in {field}")),
            None => Recheck::Agrees,
        }
    }
}

impl Bundle {
    /// Starts asking the nodes of `sources` for what the bundle's nodes said of the transaction, its
    /// receipt, its block and its tokens. What CoW's API said cannot be put to a node.
    pub fn recheck(&self, sources: &Sources) -> Session<Recheck> {
        let network = self.certificate().network();
        let nodes = Nodes::Of(network);
        let read = |(method, params, body): (&str, &str, &[u8])| {
            let params: Value = serde_json::from_str(params).ok()?;
            let subject = subject(method, &params)?;
            let result = serde_json::from_slice::<Value>(body).ok()?.get_mut("result")?.take();
            (!result.is_null()).then(|| (nodes.once(method, params), subject, result))
        };
        let stored: Vec<_> = self.file.node_answers().filter_map(read).collect();
        Session::new(sources, move |evidence| {
            let served = evidence.ask(&nodes.chain_id().optional());
            let compared = stored
                .iter()
                .map(|(need, subject, stored)| Ok(subject.compare(stored, evidence.ask(need)?)));
            let compared = together(compared)?;
            let served = served?.found().and_then(|id| id.small());
            if let Some(id) = served.filter(|id| *id != network.chain_id()) {
                return Ok(Recheck::Unanswered(format!(
                    "it serves chain {id}, not {}",
                    network.title()
                )));
            }
            let gravity = |it: &Recheck| match it {
                Recheck::Differs(_) => 0,
                Recheck::Unanswered(_) => 1,
                Recheck::Agrees => 2,
            };
            let nothing = || Recheck::Unanswered("the bundle holds no answer of a node".to_owned());
            Ok(compared.into_iter().min_by_key(gravity).unwrap_or_else(nothing))
        })
    }
}
