//! Runs sessions against a devnet under fixed names and a virtual clock, so that results repeat
//! byte for byte, waiting costs nothing, and a test can change any answer on its way back.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use cowitness_core::fetch::{
    Endpoints, Millis, Poll, Request, Response, Session, Sources, TransportError,
};
use cowitness_devnet::Devnet;
use serde_json::{Value, json};

/// A node with traces.
pub const NODE: &str = "http://127.0.0.1:8545";
/// A second one.
pub const SECOND_NODE: &str = "http://127.0.0.1:8546";
/// A node without traces.
pub const TRACELESS_NODE: &str = "http://127.0.0.1:8547";
/// The production API.
pub const API: &str = "http://127.0.0.1:8080";
const STAGING_API: &str = "http://127.0.0.1:8081";
const BUCKET: &str = "http://127.0.0.1:8082";

/// 2026-09-21T15:00:00Z, a little after the devnet's last block.
pub(crate) const START: Millis = 1_790_002_800_000;
/// Every answer takes this long, unless a test says otherwise.
pub const LATENCY: Millis = 10;
const MAX_STEPS: usize = 100_000;

/// The given nodes, with the devnet's API and bucket. No socket is opened for these names.
pub fn endpoints(nodes: &[&str]) -> Endpoints {
    let mut endpoints = Endpoints::default();
    endpoints.rpc_urls = nodes.iter().map(|&url| url.to_owned()).collect();
    endpoints.api_url = Some(API.to_owned());
    endpoints.staging_api_url = Some(STAGING_API.to_owned());
    endpoints.bucket_url = Some(BUCKET.to_owned());
    endpoints
}

/// The same, ready for a session.
pub fn sources(nodes: &[&str]) -> Result<Sources> {
    Ok(Sources::new(&endpoints(nodes))?)
}

/// One request, with the devnet's answer for a test to change.
#[derive(Clone, Debug)]
pub struct Exchange {
    /// Where the request went.
    pub url: String,
    /// The JSON-RPC method, or else the URL's path.
    pub what: String,
    /// The JSON-RPC parameters, or null.
    pub params: Value,
    /// When it was sent, from the start of the session.
    pub sent_at: Millis,
    /// The HTTP status.
    pub status: u16,
    /// The response as JSON, or null.
    pub json: Value,
    /// Sent in place of `json`.
    pub raw: Option<Vec<u8>>,
    /// The `Retry-After` header.
    pub retry_after: Option<&'static str>,
    /// How long the answer takes.
    pub latency: Millis,
    /// A failure in place of any response.
    pub failure: Option<TransportError>,
}

impl Exchange {
    /// Whether the method or the path holds `name`.
    pub fn is(&self, name: &str) -> bool {
        self.what.contains(name)
    }

    /// The JSON-RPC result, or the API's whole answer.
    pub fn result(&mut self) -> &mut Value {
        if self.params.is_null() { &mut self.json } else { &mut self.json["result"] }
    }

    /// Answers with this HTTP status and a page of HTML.
    pub fn refuse(&mut self, status: u16) {
        (self.status, self.raw) = (status, Some(b"<html>No.</html>".to_vec()));
    }

    /// Answers with a JSON-RPC error.
    pub fn rpc_error(&mut self, code: i64, message: &str) {
        self.json =
            json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": code, "message": message } });
    }
}

/// A finished session.
pub struct Run<T> {
    /// The job's result.
    pub output: T,
    /// Every request, in the order sent.
    pub exchanges: Vec<Exchange>,
    /// The virtual time that it took.
    pub elapsed: Millis,
}

/// Runs a session to its end. Any URL that is not one of this module's is answered by the node.
pub fn run<T>(
    devnet: &Devnet,
    session: Session<T>,
    tamper: impl FnMut(&mut Exchange),
) -> Result<Run<T>> {
    let agent = agent();
    drive(session, |request, sent_at| ask(&agent, devnet, request, sent_at), tamper)
}

/// The devnet's answers by URL and body, for tests that run the same sessions many times.
#[derive(Default)]
pub struct Recording(Mutex<BTreeMap<(String, Option<String>), Exchange>>);

impl Recording {
    /// As [`run`], but each request goes to the devnet only the first time.
    pub fn run<T>(
        &self,
        devnet: &Devnet,
        session: Session<T>,
        tamper: impl FnMut(&mut Exchange),
    ) -> Result<Run<T>> {
        let agent = agent();
        let answer = |request: &Request, sent_at| {
            let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let key = (request.url.clone(), request.body.as_deref().map(str::to_owned));
            if let Some(exchange) = known.get(&key) {
                return Ok(Exchange { sent_at, ..exchange.clone() });
            }
            let exchange = ask(&agent, devnet, request, sent_at)?;
            known.insert(key, exchange.clone());
            Ok(exchange)
        };
        drive(session, answer, tamper)
    }
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}

fn drive<T>(
    mut session: Session<T>,
    answer: impl Fn(&Request, Millis) -> Result<Exchange>,
    mut tamper: impl FnMut(&mut Exchange),
) -> Result<Run<T>> {
    let (mut now, mut exchanges, mut in_flight) = (START, Vec::new(), BTreeMap::new());
    for _ in 0..MAX_STEPS {
        match session.poll(now) {
            Poll::Done(output) => return Ok(Run { output, exchanges, elapsed: now - START }),
            Poll::Send(request) => {
                let mut exchange = answer(&request, now - START)?;
                tamper(&mut exchange);
                let body =
                    exchange.raw.clone().unwrap_or_else(|| exchange.json.to_string().into_bytes());
                let outcome =
                    match exchange.failure.clone() {
                        _ if exchange.latency > request.timeout => Err(TransportError::TimedOut),
                        Some(failure) => Err(failure),
                        None => Ok(Response::new(exchange.status, body)
                            .with_retry_after(exchange.retry_after)),
                    };
                in_flight
                    .insert((now + exchange.latency.min(request.timeout), request.id), outcome);
                exchanges.push(exchange);
            }
            Poll::Wait(until) => {
                now = in_flight.keys().next().map_or(until, |(arrival, _)| until.min(*arrival));
                for ((_, id), outcome) in
                    in_flight.extract_if(.., |(arrival, _), _| *arrival <= now)
                {
                    session.handle(id, outcome, now);
                }
            }
        }
    }
    anyhow::bail!("the session did not end")
}

fn ask(
    agent: &ureq::Agent,
    devnet: &Devnet,
    request: &Request,
    sent_at: Millis,
) -> Result<Exchange> {
    let call: Value = serde_json::from_str(request.body.as_deref().unwrap_or("null"))?;
    let services = [
        (API, &devnet.api_url),
        (STAGING_API, &devnet.staging_api_url),
        (BUCKET, &devnet.bucket_url),
    ];
    let (url, what) = match call["method"].as_str() {
        Some(method) if request.url == TRACELESS_NODE => (devnet.traceless_rpc_url.clone(), method),
        Some(method) => (devnet.rpc_url.clone(), method),
        None => services
            .iter()
            .find_map(|(name, real)| {
                request.url.strip_prefix(name).map(|path| (format!("{real}{path}"), path))
            })
            .context("a request for a service that the devnet does not have")?,
    };
    let mut response = match &request.body {
        Some(body) => agent.post(&url).content_type("application/json").send(body)?,
        None => agent.get(&url).call()?,
    };
    let body = response.body_mut().read_to_vec()?;
    let json = serde_json::from_slice::<Value>(&body);
    Ok(Exchange {
        url: request.url.clone(),
        what: what.to_owned(),
        params: call["params"].clone(),
        sent_at,
        status: response.status().as_u16(),
        raw: json.is_err().then_some(body),
        json: json.unwrap_or_default(),
        retry_after: None,
        latency: LATENCY,
        failure: None,
    })
}
