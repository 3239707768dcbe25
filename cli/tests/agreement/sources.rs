//! The devnet behind a server that damages its answers, and a folder to run commands in.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use alloy_primitives::{Address, Bytes, U256};
use cowitness_devnet::{Devnet, Scenario};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::{Reply, Request, Server};
use crate::support::{self, Ran};

/// Its last settlement is deep enough for a backtest to cache.
pub(crate) static DEVNET: LazyLock<Devnet> = LazyLock::new(|| {
    let devnet = Devnet::start().unwrap();
    devnet.node.mine_to(devnet.node.head().unwrap().0 + 40).unwrap();
    devnet
});

const TRADE: &str = "0xa07a543ab8a018198e99ca0184c93fe9050a79400a0a723441f84de1d972cc17";
/// Takes the devnet's clock back to February 2026, when staging had no contract of its own.
const SECONDS_BACK: u64 = 220 * 86_400;

/// What is wrong with every answer of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Damage {
    None,
    NoTraces,
    /// Transactions come without their signature.
    Unsigned,
    /// One bit of each transaction's input is flipped.
    AlteredCalldata,
    /// Transactions and receipts name another sender.
    AlteredSender,
    /// Each `Trade` log pays out one atom more.
    AlteredTrades,
    NoFeePolicies,
    /// No fee policies are published, and every score is a hundredth of what it was.
    LowScores,
    /// Blocks date from before staging had its own contract.
    Backdated,
    /// The same, and staging's API and bucket have changed places with production's.
    StagingOnProduction,
}

impl Damage {
    /// Those under which every scenario is compared.
    pub(crate) const ALL: [Self; 8] = [
        Self::None,
        Self::NoTraces,
        Self::AlteredCalldata,
        Self::AlteredSender,
        Self::AlteredTrades,
        Self::NoFeePolicies,
        Self::LowScores,
        Self::StagingOnProduction,
    ];

    fn answer(self, request: &Request) -> Reply {
        let path = self.route(&request.path);
        let (status, body) = forward(&path, &request.body);
        match serde_json::from_slice(&body) {
            Ok(mut json) if status == 200 => {
                match request.json()["method"].as_str() {
                    Some(method) => self.edit_rpc(method, &mut json),
                    None => self.edit_api(&path, &mut json),
                }
                Reply::json(&json)
            }
            _ => Reply::Whole(status, body),
        }
    }

    fn route(self, path: &str) -> String {
        let swaps: &[(&str, &str)] = match self {
            Self::NoTraces => &[("/rpc", "/traceless-rpc")],
            Self::StagingOnProduction => &[
                ("/cow/", "/barn/"),
                ("/barn/", "/cow/"),
                ("/bucket/staging/", "/bucket/prod/"),
                ("/bucket/prod/", "/bucket/staging/"),
            ],
            _ => &[],
        };
        let swapped = swaps.iter().find_map(|(from, to)| Some([*to, path.strip_prefix(from)?]));
        swapped.map_or_else(|| path.to_owned(), |parts| parts.concat())
    }

    fn edit_rpc(self, method: &str, envelope: &mut Value) {
        let Some(result) = envelope.get_mut("result").filter(|it| it.is_object()) else { return };
        match (self, method) {
            (Self::Unsigned, "eth_getTransactionByHash") => {
                result.as_object_mut().unwrap().retain(|key, _| key != "r" && key != "s");
            }
            (Self::AlteredCalldata, "eth_getTransactionByHash") => {
                edit_bytes(&mut result["input"], |input| *input.last_mut().unwrap() ^= 1);
            }
            (Self::AlteredSender, "eth_getTransactionByHash" | "eth_getTransactionReceipt") => {
                result["from"] = json!(Address::repeat_byte(0x66));
            }
            (Self::AlteredTrades, "eth_getTransactionReceipt") => {
                for log in list(&mut result["logs"]).filter(|log| log["topics"][0] == TRADE) {
                    edit_bytes(&mut log["data"], |data| {
                        let bought = U256::from_be_slice(&data[96..128]) + U256::ONE;
                        data[96..128].copy_from_slice(&bought.to_be_bytes::<32>());
                    });
                }
            }
            (Self::Backdated | Self::StagingOnProduction, "eth_getBlockByNumber") => {
                let time = number(&result["timestamp"]) - U256::from(SECONDS_BACK);
                result["timestamp"] = json!(format!("{time:#x}"));
            }
            _ => {}
        }
    }

    fn edit_api(self, path: &str, json: &mut Value) {
        if matches!(self, Self::NoFeePolicies | Self::LowScores) && path.contains("/trades") {
            list(json).for_each(|trade| trade["executedProtocolFees"] = json!([]));
        }
        if self == Self::LowScores && path.contains("solver_competition") {
            for bid in list(&mut json["solutions"]) {
                bid["score"] = json!((number(&bid["score"]) / U256::from(100)).to_string());
            }
        }
    }
}

fn list(value: &mut Value) -> impl Iterator<Item = &mut Value> {
    value.as_array_mut().unwrap().iter_mut()
}

fn number(value: &Value) -> U256 {
    value.as_str().unwrap().parse().unwrap()
}

fn edit_bytes(hex: &mut Value, change: impl FnOnce(&mut [u8])) {
    let mut bytes = hex.as_str().unwrap().parse::<Bytes>().unwrap().to_vec();
    change(&mut bytes);
    *hex = json!(Bytes::from(bytes));
}

/// An HTTP status and body.
type Answer = (u16, Vec<u8>);

/// The devnet's answer. The chain stands still, so each question is put to it once.
fn forward(path: &str, body: &[u8]) -> Answer {
    type Question = (String, Vec<u8>);
    static KNOWN: LazyLock<Mutex<HashMap<Question, Answer>>> = LazyLock::new(Mutex::default);
    let question = (path.to_owned(), body.to_vec());
    let known = KNOWN.lock().unwrap().get(&question).cloned();
    known.unwrap_or_else(|| {
        let answer = ask_devnet(path, body);
        KNOWN.lock().unwrap().insert(question, answer.clone());
        answer
    })
}

fn ask_devnet(path: &str, body: &[u8]) -> Answer {
    let agent: ureq::Agent =
        ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
    let url = format!("{}{path}", DEVNET.rpc_url.trim_end_matches("/rpc"));
    let response = if body.is_empty() { agent.get(url).call() } else { agent.post(url).send(body) };
    let mut response = response.unwrap();
    (response.status().as_u16(), response.body_mut().read_to_vec().unwrap())
}

/// A folder, with sources whose damage may change between runs.
pub(crate) struct Desk {
    pub(crate) folder: TempDir,
    pub(crate) front: Server,
    damage: Arc<Mutex<Damage>>,
}

/// A backtest's rows, and its counts of skips.
pub(crate) struct Backtested {
    pub(crate) rows: Vec<Value>,
    pub(crate) skipped: Value,
}

impl Desk {
    pub(crate) fn new(damage: Damage) -> Self {
        let damage = Arc::new(Mutex::new(damage));
        let current = damage.clone();
        let front = Server::start(move |request| {
            let damage = *current.lock().unwrap();
            damage.answer(request)
        });
        Self { folder: TempDir::new().unwrap(), front, damage }
    }

    pub(crate) fn set(&self, damage: Damage) {
        *self.damage.lock().unwrap() = damage;
    }

    /// The environment whose API holds a scenario's auction, if any does.
    pub(crate) fn env(&self, scenario: &Scenario) -> Option<&'static str> {
        match (*self.damage.lock().unwrap(), scenario.name) {
            (Damage::StagingOnProduction, "staging") => None,
            (Damage::StagingOnProduction, _) | (_, "staging") => Some("staging"),
            _ => Some("prod"),
        }
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        let url = &self.front.url;
        let sources =
            format!("--rpc-url {url}/rpc --api-url {url}/cow --staging-api-url {url}/barn");
        support::run(self.folder.path(), &format!("cowitness {line} {sources}"))
    }

    /// The rows of an audit, without its summary.
    pub(crate) fn audit(&self, flags: &str) -> Vec<Value> {
        let ran = self.run(&format!("audit --network base --json {flags}"));
        let mut lines = json_lines(&ran.stdout);
        assert!(lines.pop().is_some(), "{}", ran.stderr);
        lines
    }

    pub(crate) fn backtest(&self, flags: &str) -> Backtested {
        let file = self.folder.path().join("rows.jsonl");
        let _ = std::fs::remove_file(&file);
        let bucket = format!("--bucket-url {}/bucket", self.front.url);
        let ran =
            self.run(&format!("backtest --chain base --json-out rows.jsonl {bucket} {flags}"));
        let text = std::fs::read_to_string(file).unwrap_or_else(|_| panic!("{}", ran.stderr));
        let mut rows = json_lines(&text);
        let mut last = rows.pop().unwrap_or_else(|| panic!("{}", ran.stderr));
        Backtested { rows, skipped: last["_meta"]["skipped"].take() }
    }
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Has the devnet trace every scenario now. A command waits only briefly for a trace, so a slow
/// one would make two runs differ.
pub(crate) fn prepare_traces() {
    for scenario in DEVNET.scenarios() {
        let params = json!([scenario.tx, { "tracer": "callTracer" }]);
        let call = format!(
            r#"{{"jsonrpc":"2.0","id":1,"method":"debug_traceTransaction","params":{params}}}"#
        );
        forward("/rpc", call.as_bytes());
    }
}

/// The flags for the blocks from one scenario to another.
pub(crate) fn blocks(first: &str, last: &str) -> String {
    let [first, last] = [first, last].map(|name| DEVNET.scenario(name).block);
    format!("--from-block {first} --to-block {last}")
}
