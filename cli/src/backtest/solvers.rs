//! Calling the solvers. The calls are timed on a thread of their own, so that no parsing, hashing
//! or disk write of ours can add to a solver's latency.

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use bytes::Bytes;
use cowitness_core::backtest::engine::{Answer, NoAnswer, probe_request};
use cowitness_core::fetch::{TransportError, masked};
use futures_util::future::join_all;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Url};
use tokio::runtime::Handle;

use super::args::SolverArgs;
use crate::transport::{self, describe, joined, read_body};

const MAX_RESPONSE_BYTES: usize = 64 << 20;
/// How long past the budget a late answer is waited for.
const GRACE: Duration = Duration::from_secs(5);
const PROBE_WAIT: Duration = Duration::from_secs(10);
/// Shorter than servers keep an idle connection, so that none closes under a request.
const IDLE_LIMIT: Duration = Duration::from_secs(1);

/// Where the solvers are, and what to send along.
pub(super) struct Addresses {
    urls: Vec<Url>,
    headers: HeaderMap,
}

impl Addresses {
    /// The messages repeat no value, since any may hold a key.
    pub(super) fn new(args: &SolverArgs) -> Result<Self, &'static str> {
        let url = |base: &String| {
            let mut url = Url::parse(base.trim())
                .ok()
                .filter(|url| matches!(url.scheme(), "http" | "https"))?;
            url.set_path(&format!("{}/solve", url.path().trim_end_matches('/')));
            Some(url)
        };
        let header = |line: &String| {
            let (name, value) = line.split_once(':')?;
            let mut value = HeaderValue::from_str(value.trim()).ok()?;
            value.set_sensitive(true);
            Some((name.trim().parse::<HeaderName>().ok()?, value))
        };
        let headers = args.solver_header.iter().filter(|line| !line.is_empty()).map(header);
        Ok(Self {
            urls: args.solver_url.iter().map(url).collect::<Option<_>>()
                .ok_or("a --solver-url is not an http:// or https:// URL; write it like http://localhost:8080")?,
            headers: headers.collect::<Option<_>>().ok_or("write each --solver-header as 'Name: value'")?,
        })
    }
}

pub(super) struct Solvers {
    urls: Vec<Url>,
    client: Client,
    thread: Handle,
}

impl Solvers {
    pub(super) fn start(Addresses { urls, headers }: Addresses) -> anyhow::Result<Self> {
        let client = transport::client().default_headers(headers).pool_idle_timeout(IDLE_LIMIT);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.context("cannot start the runtime")?;
        let thread = runtime.handle().clone();
        std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
        Ok(Self { urls, client: client.build().context("cannot set up HTTP")?, thread })
    }

    async fn ask_all(&self, request: Bytes, wait: Duration) -> Vec<Answer> {
        let calls = self.urls.iter().map(|url| {
            self.thread.spawn(ask(self.client.clone(), url.clone(), request.clone(), wait))
        });
        join_all(calls).await.into_iter().map(joined).collect()
    }

    /// Sends the same bytes to every solver at once.
    pub(super) async fn solve(&self, request: Vec<u8>, budget_seconds: f64) -> Vec<Answer> {
        self.ask_all(request.into(), Duration::from_secs_f64(budget_seconds) + GRACE).await
    }

    /// Any status but "no such path" shows that a solver is there.
    pub(super) async fn probe(&self, names: &[String], now_micros: u64) -> anyhow::Result<()> {
        let answers = self.ask_all(probe_request(now_micros).into(), PROBE_WAIT).await;
        for ((name, url), answer) in names.iter().zip(&self.urls).zip(answers) {
            let solver = format!("solver {} at {}", name.escape_debug(), masked(url.as_str()));
            match answer.body {
                Err(NoAnswer::Status(status @ (404 | 405))) => {
                    bail!(
                        "{solver} answers {status}; /solve is appended to --solver-url, so give the URL without it"
                    )
                }
                Err(NoAnswer::Timeout) => {
                    bail!("{solver} gave no answer to an empty auction in {PROBE_WAIT:?}")
                }
                Err(NoAnswer::Unreachable(cause)) => {
                    bail!("{solver} cannot be reached ({cause}); is it running?")
                }
                _ => {}
            }
        }
        Ok(())
    }
}

async fn ask(client: Client, url: Url, request: Bytes, wait: Duration) -> Answer {
    let failure = |error| match error {
        TransportError::TimedOut => NoAnswer::Timeout,
        TransportError::Failed(cause) => NoAnswer::Unreachable(cause),
        _ => NoAnswer::TooLarge,
    };
    let started = Instant::now();
    let exchange = async {
        let call =
            client.post(url).header(CONTENT_TYPE, "application/json").body(request).timeout(wait);
        let mut response = call.send().await.map_err(describe).map_err(failure)?;
        match response.status().is_success() {
            true => read_body(&mut response, MAX_RESPONSE_BYTES).await.map_err(failure),
            false => Err(NoAnswer::Status(response.status().as_u16())),
        }
    };
    let body = exchange.await.map(Bytes::from);
    Answer { latency_ms: u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX), body }
}
