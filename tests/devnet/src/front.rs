//! The one HTTP origin behind every URL: routing, latency and the request log.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use crate::addresses::Environment::{self, Production, Staging};
use crate::chain::Chain;
use crate::http::{Request, Response};
use crate::node::Node;
use crate::orderbook::Books;
use crate::{api, lock};

/// A request that reached the front.
#[derive(Clone, Debug)]
pub struct LoggedRequest {
    /// The HTTP method.
    pub method: String,
    /// The path and query, starting with the endpoint's own prefix, such as `/rpc`.
    pub path: String,
    /// The request body.
    pub body: String,
    /// The JSON-RPC methods in the body: several for a batch, none for the API and the bucket.
    pub rpc_methods: Vec<String>,
    /// When it arrived, before any latency.
    pub received: Instant,
}

pub(crate) struct Front {
    node: Node,
    /// Those of its own chain, and of any that were added.
    pub(crate) books: Mutex<Vec<(Chain, Arc<Books>)>>,
    pub(crate) latency: Mutex<Duration>,
    pub(crate) log: Mutex<Vec<LoggedRequest>>,
}

impl Front {
    pub(crate) fn new(node: Node, books: Arc<Books>) -> Self {
        let books = Mutex::new(vec![(node.chain, books)]);
        Self { node, books, latency: Mutex::default(), log: Mutex::default() }
    }

    pub(crate) fn answer(&self, request: &Request) -> Response {
        let received = Instant::now();
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let calls = body.as_array().map_or(std::slice::from_ref(&body), Vec::as_slice);
        let rpc_methods = calls.iter().filter_map(|call| call["method"].as_str());
        lock(&self.log).push(LoggedRequest {
            method: request.method.clone(),
            path: request.target.clone(),
            body: String::from_utf8_lossy(&request.body).into_owned(),
            rpc_methods: rpc_methods.map(str::to_owned).collect(),
            received,
        });
        let response = self.route(request, &body);
        // The time spent answering counts towards the latency, so that benchmarks are steady.
        let latency = *lock(&self.latency);
        thread::sleep(latency.saturating_sub(received.elapsed()));
        response.unwrap_or_else(|error| Response::text(502, &format!("{error:#}")))
    }

    fn route(&self, request: &Request, body: &Value) -> Result<Response> {
        let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let method = request.method.as_str();
        let api = |environment, chain, route| match self.books_of(chain) {
            Some(books) => api::answer(&lock(books.of(environment)), method, route, query, body),
            None => Response::text(404, "Not Found"),
        };
        Ok(match (method, segments.as_slice()) {
            ("OPTIONS", _) => Response::text(200, ""),
            ("POST", ["rpc" | "second-rpc"]) => Response::raw_json(self.node.post(&request.body)?),
            ("POST", ["traceless-rpc"]) => Response::json(200, &self.without_traces(body)?),
            (_, ["cow", chain, "api", route @ ..]) => api(Production, chain, route),
            (_, ["barn", chain, "api", route @ ..]) => api(Staging, chain, route),
            ("GET", ["bucket", "prod", chain, "auction", key]) => {
                self.object(Production, chain, key)
            }
            ("GET", ["bucket", "staging", chain, "auction", key]) => {
                self.object(Staging, chain, key)
            }
            _ => Response::text(404, "Not Found"),
        })
    }

    fn without_traces(&self, call: &Value) -> Result<Value> {
        if let Some(batch) = call.as_array() {
            return batch.iter().map(|call| self.without_traces(call)).collect();
        }
        let method = call["method"].as_str().unwrap_or_default();
        if method.starts_with("debug_") || method.starts_with("trace_") {
            let error = json!({ "code": -32601, "message": "Method not found" });
            return Ok(json!({ "jsonrpc": "2.0", "id": call["id"], "error": error }));
        }
        Ok(serde_json::from_slice(&self.node.post(call.to_string().as_bytes())?)?)
    }

    fn books_of(&self, chain: &str) -> Option<Arc<Books>> {
        lock(&self.books)
            .iter()
            .find(|(own, _)| own.name() == chain)
            .map(|(_, books)| books.clone())
    }

    fn object(&self, environment: Environment, chain: &str, key: &str) -> Response {
        let Some(books) = self.books_of(chain) else { return Response::text(404, "NoSuchKey") };
        let book = lock(books.of(environment));
        match key.strip_suffix(".json").and_then(|id| book.instance(id.parse().ok()?)) {
            Some(instance) => Response::gzipped_json(instance.to_vec()),
            None => Response::text(404, "NoSuchKey"),
        }
    }
}
