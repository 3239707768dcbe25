//! The node, API and bucket that a release ran against, served from their recorded answers.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::server::{Reply, Request, Server};

#[derive(Deserialize)]
struct Recording {
    calls: Vec<Call>,
    /// What the API and the bucket hold, by path.
    documents: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Call {
    method: String,
    params: Value,
    answer: Value,
}

pub(crate) struct Network(pub(crate) Server);

impl Network {
    pub(crate) fn serve(file: &Path) -> Self {
        let recording: Recording =
            serde_json::from_reader(GzDecoder::new(File::open(file).unwrap())).unwrap();
        Self(Server::start(move |request| recording.answer(request)))
    }

    pub(crate) fn flags(&self) -> String {
        let url = &self.0.url;
        format!(
            "--no-public-endpoints --rpc-url {url}/rpc --api-url {url}/cow \
             --staging-api-url {url}/barn"
        )
    }

    /// The path and body of each request since the last call.
    pub(crate) fn take_requests(&self) -> Vec<String> {
        let text = |it: Request| format!("{} {}", it.path, String::from_utf8_lossy(&it.body));
        self.0.take().into_iter().map(text).collect()
    }
}

impl Recording {
    fn answer(&self, request: &Request) -> Reply {
        match request.path.as_str() {
            "/rpc" => self.call(&request.json()),
            "/webhook" => Reply::status(204),
            path if path.ends_with("/by_uids") => self.orders(path, &request.json()),
            path => match self.documents.get(path) {
                Some(document) => Reply::Whole(200, document.clone().into()),
                None => Reply::status(404),
            },
        }
    }

    fn call(&self, call: &Value) -> Reply {
        if call["method"] == "eth_getLogs" {
            return Reply::json(&json!({ "result": self.logs(&call["params"][0]) }));
        }
        let is_same = |it: &&Call| call["method"] == it.method && call["params"] == it.params;
        match self.calls.iter().find(is_same) {
            Some(recorded) => Reply::json(&recorded.answer),
            None => Reply::rpc_error(-32601, "Method not found"),
        }
    }

    /// The logs of the recorded receipts that pass a filter.
    fn logs(&self, filter: &Value) -> Vec<&Value> {
        let number = |hex: &Value| u64::from_str_radix(&hex.as_str().unwrap()[2..], 16).unwrap();
        let blocks = number(&filter["fromBlock"])..=number(&filter["toBlock"]);
        let passes = |log: &&Value| {
            blocks.contains(&number(&log["blockNumber"]))
                && allows(&filter["address"], &log["address"])
                && (0..4).all(|index| allows(&filter["topics"][index], &log["topics"][index]))
        };
        let receipts = self.calls.iter().filter(|it| it.method == "eth_getTransactionReceipt");
        let logs = receipts.filter_map(|it| it.answer["result"]["logs"].as_array());
        logs.flatten().filter(passes).collect()
    }

    fn orders(&self, path: &str, uids: &Value) -> Reply {
        let order = |uid: &Value| {
            let document = self.documents.get(&path.replace("by_uids", uid.as_str()?))?;
            Some(json!({ "order": serde_json::from_str::<Value>(document).unwrap() }))
        };
        Reply::json(&uids.as_array().unwrap().iter().filter_map(order).collect())
    }
}

/// Whether one term of a log filter, which is null, a value or a list of values, allows `found`.
fn allows(term: &Value, found: &Value) -> bool {
    match term {
        Value::Null => true,
        Value::Array(any) => any.iter().any(|term| allows(term, found)),
        one => one.to_string().eq_ignore_ascii_case(&found.to_string()),
    }
}
