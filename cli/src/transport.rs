//! Sends the requests that a session describes.

use std::error::Error;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, bail};
use cowitness_core::Network;
use cowitness_core::certify::served_network;
use cowitness_core::fetch::{
    Millis, Request, RequestId, Response, Session, Sources, TransportError,
};
use cowitness_core::runs::{self, Access, Pace, Run, Step};
use reqwest::header::{ACCEPT_ENCODING, CONTENT_TYPE, RETRY_AFTER};
use tokio::task::{JoinError, JoinSet};

use crate::endpoints::EndpointArgs;

/// Some public nodes refuse clients that they do not know.
const USER_AGENT: &str = concat!("curl/8 cowitness/", env!("CARGO_PKG_VERSION"));

/// Runs a command's asynchronous part on this thread.
pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .context("cannot start the runtime")?;
    let output = runtime.block_on(work);
    // A name lookup that nobody waits for any more must not delay the exit.
    runtime.shutdown_background();
    Ok(output)
}

/// The result of a task that nobody aborts. Its panic goes on here, rather than being lost.
pub(crate) fn joined<T>(result: Result<T, JoinError>) -> T {
    result.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

/// A client that follows no redirect, which would lead to a host that the user did not choose.
pub(crate) fn client() -> reqwest::ClientBuilder {
    reqwest::Client::builder().user_agent(USER_AGENT).redirect(reqwest::redirect::Policy::none())
}

/// The endpoints of one run, and the connections to them.
#[derive(Clone)]
pub(crate) struct Transport {
    pub(crate) sources: Sources,
    pub(crate) client: reqwest::Client,
    pub(crate) time_limit: Millis,
    /// The wall clock is read once, so that setting it cannot stall a run.
    started: (SystemTime, Instant),
}

impl Transport {
    pub(crate) fn new(args: &EndpointArgs) -> anyhow::Result<Self> {
        Self::over(args.sources()?, args)
    }

    /// For a command that adds endpoints of its own to those of the flags.
    pub(crate) fn over(sources: Sources, args: &EndpointArgs) -> anyhow::Result<Self> {
        Self::with_limit(sources, Millis::from(args.deadline) * 1000).context("cannot set up HTTP")
    }

    pub(crate) fn with_limit(sources: Sources, time_limit: Millis) -> reqwest::Result<Self> {
        let client = client().build()?;
        Ok(Self { sources, client, time_limit, started: (SystemTime::now(), Instant::now()) })
    }

    pub(crate) fn now(&self) -> Millis {
        let since_1970 = self.started.0.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Millis::try_from((since_1970 + self.started.1.elapsed()).as_millis()).unwrap_or(Millis::MAX)
    }

    /// These endpoints, for an audit or a batch.
    pub(crate) fn access(&self, pace: Pace) -> Access {
        Access::new(&self.sources, self.time_limit, pace)
    }

    /// The chain that was named, or else the one that `--rpc-url` serves.
    pub(crate) async fn network(
        &self,
        named: Option<Network>,
        args: &EndpointArgs,
    ) -> anyhow::Result<Network> {
        match named {
            Some(network) => Ok(network),
            None if args.endpoints().rpc_urls.is_empty() => {
                bail!("name the chain with --network, or give --rpc-url")
            }
            None => Ok(self.run(served_network(&self.sources)).await?),
        }
    }

    /// Runs one job to its end.
    pub(crate) async fn run<T: 'static>(&self, session: Session<T>) -> T {
        self.finish(runs::alone(session, self.time_limit)).await
    }

    /// Drives a run that needs nothing but HTTP to its end, and drops its news.
    pub(crate) async fn finish<E, T>(&self, mut run: Run<E, T>) -> T {
        let mut in_flight = InFlight::new(self);
        loop {
            match in_flight.next_step(&mut run) {
                Step::Done(output) => return output,
                Step::Wait(until) => in_flight.wait(&mut run, until).await,
                _ => {}
            }
        }
    }
}

/// The requests of one run that are on their way.
pub(crate) struct InFlight<'a> {
    transport: &'a Transport,
    requests: JoinSet<(RequestId, Result<Response, TransportError>)>,
}

impl<'a> InFlight<'a> {
    pub(crate) fn new(transport: &'a Transport) -> Self {
        Self { transport, requests: JoinSet::new() }
    }

    /// Sends what `run` asks to have sent, and gives its first step of another kind.
    pub(crate) fn next_step<E, T>(&mut self, run: &mut Run<E, T>) -> Step<E, T> {
        loop {
            // Each poll runs a job again, so it first gets all that has arrived.
            while let Some((id, outcome)) = self.requests.try_join_next().map(joined) {
                run.handle(id, outcome);
            }
            match run.poll(self.transport.now()) {
                Step::Send(request) => {
                    let client = self.transport.client.clone();
                    self.requests.spawn(async move { (request.id, send(&client, request).await) });
                }
                step => return step,
            }
        }
    }

    /// Ends at `until`, or as soon as a response has been handed to `run`.
    pub(crate) async fn wait<E, T>(&mut self, run: &mut Run<E, T>, until: Millis) {
        let patience = Duration::from_millis(until.saturating_sub(self.transport.now()));
        tokio::select! {
            Some(done) = self.requests.join_next() => {
                let (id, outcome) = joined(done);
                run.handle(id, outcome);
            }
            () = tokio::time::sleep(patience) => {}
        }
    }
}

pub(crate) async fn send(
    client: &reqwest::Client,
    request: Request,
) -> Result<Response, TransportError> {
    let builder = match request.body {
        Some(json) => client.post(request.url).header(CONTENT_TYPE, "application/json").body(json),
        None => client.get(request.url),
    };
    let builder =
        builder.header(ACCEPT_ENCODING, "gzip").timeout(Duration::from_millis(request.timeout));
    let mut response = builder.send().await.map_err(describe)?;
    let body = read_body(&mut response, request.max_bytes).await?;
    let retry_after = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
    Ok(Response::new(response.status().as_u16(), body).with_retry_after(retry_after))
}

pub(crate) async fn read_body(
    response: &mut reqwest::Response,
    max_bytes: usize,
) -> Result<Vec<u8>, TransportError> {
    let announced =
        usize::try_from(response.content_length().unwrap_or_default()).unwrap_or(usize::MAX);
    if announced > max_bytes {
        return Err(TransportError::TooLarge);
    }
    let mut body = Vec::with_capacity(announced);
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        if body.len() + chunk.len() > max_bytes {
            return Err(TransportError::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The innermost cause is the one that a user can act on.
pub(crate) fn describe(error: reqwest::Error) -> TransportError {
    if error.is_timeout() {
        return TransportError::TimedOut;
    }
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |cause| (*cause).source());
    TransportError::Failed(causes.last().map(ToString::to_string).unwrap_or_default())
}
