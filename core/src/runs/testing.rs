//! A host for tests: virtual time, a made-up chain, files in memory, and a limit on steps.

use std::collections::BTreeMap;

use alloy_primitives::{B256, keccak256};
use bytes::Bytes;
use serde_json::{Value, json};

use super::{Key, Place, Run, Solved, Step};
use crate::Network;
use crate::fetch::{Endpoints, Millis, Request, RequestId, Response, Sources};

/// A run that takes more steps than this is taken to be stuck.
const STEP_LIMIT: usize = 200_000;
/// The time of block 0, in seconds since 1970. A block takes two seconds.
const GENESIS: u64 = 1_790_000_000;
/// How long an endpoint takes to answer.
const ROUND_TRIP: Millis = 20;

/// A chain on which a test can mine any transaction, and undo any block.
pub(crate) struct Chain {
    pub(crate) network: Network,
    pub(crate) head: u64,
    /// Each transaction's block, and its `from`, `to`, `input` and `logs`.
    transactions: BTreeMap<B256, (u64, Value)>,
    /// The first block that each reorganisation replaced.
    forks: Vec<u64>,
    /// A method that the node refuses.
    pub(crate) refused: Option<&'static str>,
    /// A block whose logs the node leaves out, without an error.
    pub(crate) hidden_logs: Option<u64>,
}

fn quantity(number: u64) -> String {
    format!("{number:#x}")
}

pub(crate) fn number(quantity: &Value) -> u64 {
    u64::from_str_radix(quantity.as_str().unwrap().trim_start_matches("0x"), 16).unwrap()
}

impl Chain {
    /// Puts a transaction into a block. It shows once the head has reached that block.
    pub(crate) fn mine(&mut self, block: u64, hash: B256, transaction: Value) {
        self.transactions.insert(hash, (block, transaction));
    }

    /// Replaces the blocks from `first` on with empty ones.
    pub(crate) fn reorganise(&mut self, first: u64) {
        self.transactions.retain(|_, (block, _)| *block < first);
        self.forks.push(first);
    }

    fn block_hash(&self, block: u64) -> B256 {
        let version = self.forks.iter().filter(|first| **first <= block).count();
        keccak256(format!("{block} {version}"))
    }

    /// One object that serves as both the transaction and its receipt.
    fn mined(&self, hash: B256) -> Option<Value> {
        let (block, transaction) = self.transactions.get(&hash).filter(|it| it.0 <= self.head)?;
        let place = |value: &mut Value| {
            value["blockNumber"] = quantity(*block).into();
            value["blockHash"] = json!(self.block_hash(*block));
            value["transactionHash"] = json!(hash);
        };
        let mut mined = transaction.clone();
        place(&mut mined);
        mined["logs"].as_array_mut().unwrap().iter_mut().for_each(place);
        mined["hash"] = json!(hash);
        mined["status"] = "0x1".into();
        Some(mined)
    }

    fn logs(&self, filter: &Value) -> Value {
        let blocks = number(&filter["fromBlock"])..=number(&filter["toBlock"]);
        let mined = self.transactions.keys().filter_map(|hash| self.mined(*hash));
        mined
            .filter(|mined| blocks.contains(&number(&mined["blockNumber"])))
            .filter(|mined| self.hidden_logs != Some(number(&mined["blockNumber"])))
            .flat_map(|mined| mined["logs"].as_array().unwrap().clone())
            .filter(|log| log["topics"][0] == filter["topics"][0])
            .collect()
    }

    fn header(&self, block: u64) -> Option<Value> {
        let time = quantity(GENESIS + 2 * block);
        let header =
            json!({ "number": quantity(block), "hash": self.block_hash(block), "timestamp": time });
        (block <= self.head).then_some(header)
    }

    fn answer(&self, call: &Value) -> Response {
        let first = &call["params"][0];
        let result = match call["method"].as_str().unwrap() {
            method if self.refused == Some(method) => return Response::new(403, ""),
            "eth_chainId" => quantity(self.network.chain_id()).into(),
            "eth_blockNumber" => quantity(self.head).into(),
            "eth_getBlockByNumber" => json!(self.header(number(first))),
            "eth_getLogs" => self.logs(first),
            "eth_getTransactionByHash" | "eth_getTransactionReceipt" => {
                json!(self.mined(first.as_str().unwrap().parse().unwrap()))
            }
            _ => return Response::new(403, ""),
        };
        Response::new(
            200,
            json!({ "jsonrpc": "2.0", "id": call["id"], "result": result }).to_string(),
        )
    }
}

/// A solver: from a request to how long it takes, and its response.
pub(crate) type Solver = Box<dyn Fn(&Value) -> (Millis, Response)>;

/// Something on its way back to the run.
enum Arrival {
    Response(Response),
    Solved(Solved),
}

/// All that a run can reach. It outlives a run, as files and chains do.
pub(crate) struct TestHost {
    pub(crate) now: Millis,
    pub(crate) chain: Chain,
    /// What the API and the bucket serve, by a part of its URL. All else is absent.
    pub(crate) documents: BTreeMap<String, Value>,
    pub(crate) solvers: Vec<Solver>,
    pub(crate) files: BTreeMap<Key, Vec<u8>>,
    /// A place that cannot be written to.
    pub(crate) full: Option<Place>,
    /// The URL and body of every request so far.
    pub(crate) requests: Vec<String>,
    /// Every request that the solvers were sent.
    pub(crate) solved: Vec<Value>,
    /// How many bytes have been written to files.
    pub(crate) written: usize,
    /// The run is killed when it has stored or told so many things.
    pub(crate) kill_after: Option<usize>,
    in_flight: BTreeMap<(Millis, RequestId), Arrival>,
}

/// A host whose clock is at 0, for a test that answers every request itself.
impl Default for TestHost {
    fn default() -> Self {
        Self { now: 0, ..Self::new(Network::Base, 0) }
    }
}

impl TestHost {
    pub(crate) fn new(network: Network, head: u64) -> Self {
        Self {
            now: (GENESIS + 2 * head) * 1000,
            chain: Chain {
                network,
                head,
                transactions: BTreeMap::new(),
                forks: Vec::new(),
                refused: None,
                hidden_logs: None,
            },
            documents: BTreeMap::new(),
            solvers: Vec::new(),
            files: BTreeMap::new(),
            full: None,
            requests: Vec::new(),
            solved: Vec::new(),
            written: 0,
            kill_after: None,
            in_flight: BTreeMap::new(),
        }
    }

    /// Endpoints for a new run. What was on its way to an earlier one is dropped.
    pub(crate) fn connect(&mut self) -> Sources {
        self.in_flight.clear();
        let endpoints = Endpoints {
            public: false,
            rpc_urls: vec!["http://node.invalid".to_owned()],
            api_url: Some("http://api.invalid".to_owned()),
            bucket_url: Some("http://bucket.invalid".to_owned()),
            ..Endpoints::default()
        };
        Sources::new(&endpoints).unwrap()
    }

    fn respond(&mut self, request: &Request) -> Response {
        let body = request.body.as_deref().unwrap_or("");
        self.requests.push(format!("{} {body}", request.url));
        if request.url.starts_with("http://node.invalid") {
            return self.chain.answer(&serde_json::from_str(body).unwrap());
        }
        let found = self.documents.iter().find(|(part, _)| request.url.contains(*part));
        found.map_or(Response::new(404, ""), |(_, json)| Response::new(200, json.to_string()))
    }

    fn writable(&mut self, key: Key) -> Result<&mut Vec<u8>, String> {
        if self.full == Some(key.place) {
            return Err("the disk is full".to_owned());
        }
        Ok(self.files.entry(key).or_default())
    }

    fn names_in(&self, folder: &Key) -> Vec<String> {
        let keys = self.files.keys().filter(|key| key.place == folder.place);
        let names = keys.filter_map(|key| key.path.strip_prefix(&folder.path)?.strip_prefix('/'));
        names.map(str::to_owned).collect()
    }

    /// Drives a run for this long, or to its end. `hear` gets its news, and the files.
    pub(crate) fn drive<E, T>(
        &mut self,
        run: &mut Run<E, T>,
        duration: Millis,
        hear: impl FnMut(E, &mut BTreeMap<Key, Vec<u8>>),
    ) -> Option<T> {
        self.drive_against(run, duration, Self::respond, hear)
    }

    /// As [`Self::drive`], with `respond` in the place of the host's own chain and documents.
    pub(crate) fn drive_against<E, T>(
        &mut self,
        run: &mut Run<E, T>,
        duration: Millis,
        mut respond: impl FnMut(&mut Self, &Request) -> Response,
        mut hear: impl FnMut(E, &mut BTreeMap<Key, Vec<u8>>),
    ) -> Option<T> {
        let end = self.now + duration;
        for _ in 0..STEP_LIMIT {
            if self.kill_after == Some(0) {
                self.in_flight.clear();
                return None;
            }
            let step = run.poll(self.now);
            if matches!(step, Step::Emit(_) | Step::Store(..) | Step::Append(..)) {
                self.kill_after = self.kill_after.map(|left| left - 1);
            }
            match step {
                Step::Done(result) => {
                    self.in_flight.clear();
                    return Some(result);
                }
                Step::Emit(news) => hear(news, &mut self.files),
                Step::Send(request) => {
                    let response = Arrival::Response(respond(self, &request));
                    self.in_flight.insert((self.now + ROUND_TRIP, request.id), response);
                }
                Step::Load(id, key) => {
                    run.loaded(id, Ok(self.files.get(&key).cloned().map(Bytes::from)))
                }
                Step::List(id, folder) => run.listed(id, Ok(self.names_in(&folder))),
                Step::Store(id, key, bytes) => {
                    self.written += bytes.len();
                    run.stored(id, self.writable(key).map(|file| *file = bytes.to_vec()));
                }
                Step::Append(id, key, line) => {
                    self.written += line.len();
                    run.stored(
                        id,
                        self.writable(key).map(|file| file.extend((line + "\n").bytes())),
                    );
                }
                Step::Solve(id, call) => self.start_solving(id, call),
                Step::Wait(until) => {
                    let arrival = self.in_flight.first_key_value().map(|((time, _), _)| *time);
                    let next = until.min(arrival.unwrap_or(Millis::MAX));
                    self.now = next.min(end);
                    if next > end {
                        return None;
                    }
                    self.deliver(run);
                }
            }
        }
        panic!("the run took more than {STEP_LIMIT} steps");
    }

    fn start_solving(&mut self, id: RequestId, call: super::SolveCall) {
        let sent_at = self.now * 1000;
        let request = serde_json::from_slice(&call.into_request(sent_at)).unwrap();
        let replies = self.solvers.iter().map(|solver| solver(&request));
        let replies: Vec<_> = replies.map(|(latency, response)| (latency, Ok(response))).collect();
        let slowest = replies.iter().map(|(latency, _)| *latency).fold(0, Millis::max);
        self.in_flight
            .insert((self.now + slowest, id), Arrival::Solved(Solved { sent_at, replies }));
        self.solved.push(request);
    }

    fn deliver<E, T>(&mut self, run: &mut Run<E, T>) {
        while let Some(due) = self.in_flight.first_entry().filter(|it| it.key().0 <= self.now) {
            match due.remove_entry() {
                ((_, id), Arrival::Response(response)) => run.handle(id, Ok(response)),
                ((_, id), Arrival::Solved(solved)) => run.solved(id, solved),
            }
        }
    }
}
