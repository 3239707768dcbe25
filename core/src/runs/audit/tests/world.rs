//! A node, an API and a webhook that serve the devnet's recorded settlements to the test host.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, keccak256};
use serde_json::{Value, json};

use crate::audit::Scope;
use crate::fetch::{Endpoints, Millis, Request, Response, Sources};
use crate::protocol::network::{Env, Network};
use crate::runs::audit::{Plan, Start};
use crate::runs::testing::{TestHost, number};
use crate::runs::{Access, Pace, Run};
use crate::scan::Sighting;

pub(super) const NODE: &str = "http://node.test";
pub(super) const API: &str = "http://api.test";
pub(super) const WEBHOOK: &str = "http://chat.test/key";
/// Later than every recorded settlement.
pub(super) const HEAD: u64 = 250;

pub(super) fn access(pace: Pace) -> Access {
    let endpoints = Endpoints {
        rpc_urls: vec![NODE.to_owned()],
        api_url: Some(API.to_owned()),
        ..Endpoints::default()
    };
    Access::new(&Sources::new(&endpoints).unwrap(), 60_000, pace)
}

/// A plan for the whole chain.
pub(super) fn plan(scope: Scope) -> Plan {
    Plan { start: Some(Start::Block(0)), ..Plan::new(Network::Base, Env::Prod, scope) }
}

fn bundle(scenario: &str) -> Value {
    let path = format!("{}/../tests/fixtures/bundles/{scenario}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

pub(super) fn tx(scenario: &str) -> B256 {
    bundle(scenario)["request"]["tx"].as_str().unwrap().parse().unwrap()
}

/// The owner of each trade of a scenario.
pub(super) fn owners(scenario: &str) -> Vec<Address> {
    let bundle = bundle(scenario);
    let checks = bundle["certificate"]["checks"].as_array().unwrap();
    let ledger = checks.iter().find(|check| check["check"] == "C10.order-ledger").unwrap();
    let owner = |order: &Value| order["owner"].as_str().unwrap().parse().unwrap();
    ledger["orders"].as_array().unwrap().iter().map(owner).collect()
}

/// A request in brief: a node's method and parameters, or the API's path and body.
fn brief(request: &Request) -> String {
    let body = request.body.as_deref().unwrap_or_default();
    match request.url.strip_prefix(API) {
        Some(path) => format!("{}{body}", path.trim_start_matches("/base/api/")),
        None => {
            let call: Value = serde_json::from_str(body).unwrap();
            format!("{}{}", call["method"].as_str().unwrap_or("alert"), call["params"])
        }
    }
}

#[derive(Default)]
pub(super) struct World {
    pub(super) host: TestHost,
    pub(super) head: u64,
    pub(super) finalized: u64,
    pub(super) settlements: Vec<Sighting>,
    /// The first block that each reorganisation replaced.
    pub(super) forks: Vec<u64>,
    /// Bodies by [`brief`].
    pub(super) recorded: BTreeMap<String, String>,
    /// Requests whose brief holds this text get this status.
    pub(super) failing: Option<(&'static str, u16)>,
    /// The time and brief of each request so far.
    pub(super) requests: Vec<(Millis, String)>,
    pub(super) alerts: Vec<Value>,
    /// The webhook refuses the alerts about this transaction.
    pub(super) unwelcome: Option<B256>,
}

impl World {
    pub(super) fn with(scenarios: &[&str]) -> Self {
        let mut world = Self { head: HEAD, finalized: HEAD, ..Self::default() };
        scenarios.iter().for_each(|scenario| world.settle(scenario));
        world
    }

    pub(super) fn settle(&mut self, scenario: &str) {
        let bundle = bundle(scenario);
        let block = bundle["certificate"]["subject"]["block_number"].as_u64().unwrap();
        self.settlements.push(Sighting { block, tx: tx(scenario) });
        for exchange in bundle["exchanges"].as_array().unwrap() {
            let parts = ["method", "params", "path", "body"];
            let brief = parts.iter().filter_map(|key| exchange["request"][key].as_str()).collect();
            let response = &exchange["responses"][0];
            if response["status"] == 200 {
                self.recorded.insert(brief, response["body"].as_str().unwrap().to_owned());
            }
        }
    }

    /// The number of requests whose brief holds `text`.
    pub(super) fn asked(&self, text: &str) -> usize {
        self.requests.iter().filter(|(_, brief)| brief.contains(text)).count()
    }

    /// Drives `run` until it ends, is killed, or would have to wait past `duration` from now.
    pub(super) fn drive<E, T>(
        &mut self,
        run: &mut Run<E, T>,
        duration: Millis,
        mut tell: impl FnMut(E),
    ) -> Option<T> {
        let mut host = std::mem::take(&mut self.host);
        let respond = |host: &mut TestHost, request: &Request| self.answer(request, host.now);
        let result = host.drive_against(run, duration, respond, |news, _| tell(news));
        self.host = host;
        result
    }

    /// The result of a run that ends by itself, and its news.
    pub(super) fn finish<E, T>(&mut self, mut run: Run<E, T>) -> (T, Vec<E>) {
        let mut told = Vec::new();
        let result = self.drive(&mut run, 3_600_000, |news| told.push(news));
        (result.expect("the run ends"), told)
    }

    pub(super) fn answer(&mut self, request: &Request, now: Millis) -> Response {
        let brief = brief(request);
        self.requests.push((now, brief.clone()));
        if let Some((_, status)) = self.failing.filter(|(text, _)| brief.contains(text)) {
            return Response::new(status, "");
        }
        let body: Value = serde_json::from_str(request.body.as_deref().unwrap_or("null")).unwrap();
        if request.url == WEBHOOK {
            if self.unwelcome.is_some_and(|tx| body["tx_hash"] == json!(tx)) {
                return Response::new(400, "");
            }
            self.alerts.push(body);
            return Response::new(204, "");
        }
        let recorded = self.recorded.get(&brief).cloned();
        let first = &body["params"][0];
        let result = match (body["method"].as_str(), recorded) {
            (Some("eth_chainId"), None) => json!(Network::Base.chain_id()),
            (Some("eth_blockNumber"), _) => json!(format!("{:#x}", self.head)),
            (Some("eth_getLogs"), _) => {
                self.logs(number(&first["fromBlock"]), number(&first["toBlock"]))
            }
            _ if first == "finalized" || first == "safe" => self.header(self.finalized),
            _ if first == "latest" => self.header(self.head),
            (_, Some(recorded)) => return Response::new(200, recorded),
            _ if first == "latest" => self.header(self.head),
            (Some("eth_getBlockByNumber"), _) => self.header(number(first)),
            (Some(_), _) => Value::Null,
            (None, _) => return Response::new(404, ""),
        };
        Response::new(200, json!({ "result": result }).to_string())
    }

    fn header(&self, block: u64) -> Value {
        let forks = self.forks.iter().filter(|first| **first <= block).count();
        let hash = keccak256(format!("{block} {forks}"));
        json!({ "number": format!("{block:#x}"), "hash": hash, "timestamp": "0x1" })
    }

    pub(super) fn logs(&self, first: u64, last: u64) -> Value {
        let log = |seen: &Sighting| {
            json!({
                "address": "0x9008d19f58aabd9ed0d60971565aa8510560ab41",
                "blockNumber": format!("{:#x}", seen.block),
                "transactionHash": seen.tx,
            })
        };
        self.settlements
            .iter()
            .filter(|seen| (first..=last).contains(&seen.block))
            .map(log)
            .collect()
    }

    /// Lists every settlement as a trade of `owner`.
    pub(super) fn list_trades_of(&mut self, owner: Address) {
        let trade = |seen: &Sighting| json!({ "blockNumber": seen.block, "txHash": seen.tx });
        let trades: Value = self.settlements.iter().rev().map(trade).collect();
        let path = format!("v2/trades?owner={owner:#x}&offset=0&limit=1000");
        self.recorded.insert(path, trades.to_string());
    }
}
