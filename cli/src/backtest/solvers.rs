//! Calling the solvers. The calls are timed on a thread of their own, so that no parsing, hashing
//! or disk write of ours can add to a solver's latency.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Context;
use bytes::Bytes;
use cowitness_core::fetch::{Millis, Response, Secrets, TransportError};
use cowitness_core::runs::{Micros, SolveCall, Solved};
use futures_util::future::join_all;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, RequestBuilder, Url};
use tokio::runtime::Handle;

use crate::transport::{self, describe, joined, read_body};

/// How long an idle connection is kept: less than servers do, so that none closes under a request.
const IDLE_LIMIT: Duration = Duration::from_secs(1);

/// The longest text of an error that is kept.
const MAX_ERROR_BYTES: usize = 1 << 20;

/// Where the solvers are, and what to send along.
pub(super) struct Addresses {
    urls: Vec<Url>,
    headers: HeaderMap,
}

impl Addresses {
    /// The messages repeat no value, since any may hold a key.
    pub(super) fn new(urls: &[String], headers: &[String]) -> Result<Self, &'static str> {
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
        let headers = headers.iter().filter(|line| !line.is_empty()).map(header);
        Ok(Self {
            urls: urls.iter().map(url).collect::<Option<_>>()
                .ok_or("a --solver-url is not an http:// or https:// URL; write it like http://localhost:8080")?,
            headers: headers.collect::<Option<_>>().ok_or("write each --solver-header as 'Name: value'")?,
        })
    }
}

/// The connections to the solvers, and the thread that times them.
pub(super) struct Solvers {
    urls: Vec<Url>,
    /// For each solver, what it is sent and must not be repeated from its answers.
    secrets: Arc<[Secrets]>,
    client: Client,
    thread: Handle,
}

impl Solvers {
    pub(super) fn start(Addresses { urls, headers }: Addresses) -> anyhow::Result<Self> {
        let texts = || {
            headers.iter().filter_map(|(name, value)| {
                Some((name.as_str(), str::from_utf8(value.as_bytes()).ok()?))
            })
        };
        let secrets = urls.iter().map(|url| Secrets::of_request(url.as_str(), texts())).collect();
        let client = transport::client().default_headers(headers).pool_idle_timeout(IDLE_LIMIT);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.context("cannot start the runtime")?;
        let thread = runtime.handle().clone();
        std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
        Ok(Self { urls, secrets, client: client.build().context("cannot set up HTTP")?, thread })
    }

    /// Sends the call to every solver now, whether or not the result is awaited.
    pub(super) fn solve(&self, call: SolveCall) -> impl Future<Output = Solved> + use<> {
        let timeout = Duration::from_millis(call.timeout);
        let max_bytes = call.max_bytes;
        let sent_at = wall_clock();
        let json = call.into_request(sent_at);
        let send = |url: &Url| {
            let request = self.client.post(url.clone()).header(CONTENT_TYPE, "application/json");
            self.thread.spawn(timed(request.body(json.clone()).timeout(timeout), max_bytes))
        };
        let calls = join_all(self.urls.iter().map(send));
        let secrets = self.secrets.clone();
        async move {
            let replies = calls.await.into_iter().map(joined).zip(secrets.iter());
            let replies =
                replies.map(|((latency, reply), secrets)| (latency, hide(secrets, reply)));
            Solved { sent_at, replies: replies.collect() }
        }
    }
}

/// A solver's status and body.
type Reply = Result<(u16, Bytes), TransportError>;

/// The reply without the secrets, since rows, pages and archives quote it.
fn hide(secrets: &Secrets, reply: Reply) -> Result<Response, TransportError> {
    match reply {
        Ok((status, body)) => Ok(Response::new(status, secrets.scrub_document(body))),
        Err(TransportError::Failed(cause)) => Err(TransportError::Failed(secrets.scrub(&cause))),
        Err(other) => Err(other),
    }
}

async fn timed(request: RequestBuilder, max_bytes: usize) -> (Millis, Reply) {
    let started = Instant::now();
    let exchange = async {
        let mut response = request.send().await.map_err(describe)?;
        let status = response.status();
        let body = if status.is_success() {
            read_body(&mut response, max_bytes).await?
        } else {
            // The status alone is a result, so a text that is too long or breaks off is left out.
            read_body(&mut response, MAX_ERROR_BYTES).await.unwrap_or_else(|_| Vec::new())
        };
        Ok((status.as_u16(), Bytes::from(body)))
    };
    let outcome = exchange.await;
    (millis_since(started), outcome)
}

pub(super) fn millis_since(start: Instant) -> Millis {
    Millis::try_from(start.elapsed().as_millis()).unwrap_or(Millis::MAX)
}

/// The time by the clock that solvers compare a deadline with, read anew each time.
pub(super) fn wall_clock() -> Micros {
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed();
    since_1970.map_or(0, |time| Micros::try_from(time.as_micros()).unwrap_or(Micros::MAX))
}
