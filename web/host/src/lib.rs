//! What the page and the npm package share: endpoint settings, and the loops that send the core's
//! requests with `fetch`.

#![cfg(target_arch = "wasm32")]

mod failure;
mod send;
mod settings;

use std::cell::RefCell;

use cowitness_core::fetch::{
    Millis, Poll, Request, RequestId, Response, Session, Sources, TransportError,
};
use cowitness_core::runs::{Run, Step};
use futures_util::StreamExt;
use futures_util::future::{Either, select};
use futures_util::stream::FuturesUnordered;
use gloo_timers::future::TimeoutFuture;
use js_sys::{Date, Function};
use serde::Serialize;

pub use failure::{Failure, Link};
pub use settings::Settings;

/// The time, as the core takes it.
pub fn now() -> Millis {
    Date::now() as Millis
}

/// A result as the command line writes it.
pub fn json(value: &impl Serialize) -> Result<String, Failure> {
    match serde_json::to_string_pretty(value) {
        Ok(text) => Ok(text + "\n"),
        Err(error) => Err(Failure::internal(&error.to_string())),
    }
}

thread_local! {
    /// The sources of the latest settings. They hold the count of requests to the API.
    static LAST_USED: RefCell<Option<(Settings, Sources)>> = const { RefCell::new(None) };
}

/// Endpoints, and the means to reach them.
#[derive(Clone)]
pub struct Host {
    /// For starting sessions.
    pub sources: Sources,
    /// Takes a `Request` and gives a `Response`, in place of the browser's own `fetch`.
    pub fetch: Option<Function>,
}

impl Host {
    /// A host that uses the browser's `fetch`. Those with the same settings share the API's rate
    /// limit.
    pub fn new(settings: &Settings) -> Result<Self, Failure> {
        let sources = match LAST_USED.take() {
            Some((same, sources)) if same == *settings => sources,
            _ => settings.sources()?,
        };
        LAST_USED.set(Some((settings.clone(), sources.clone())));
        Ok(Self { sources, fetch: None })
    }

    /// Runs a session, telling `progress` how many requests are back and how many were sent.
    ///
    /// Dropping the future aborts whatever is in flight.
    pub async fn run<T>(&self, mut session: Session<T>, progress: impl Fn(u64, u64)) -> T {
        let mut in_flight = FuturesUnordered::new();
        loop {
            match session.poll(now()) {
                Poll::Done(output) => return output,
                Poll::Send(request) => in_flight.push(self.send(request)),
                Poll::Wait(until) => {
                    let (answered, sent) = session.progress();
                    progress(answered, sent);
                    if let Some((id, outcome)) = next_before(until, &mut in_flight).await {
                        session.handle(id, outcome, now());
                    }
                }
            }
        }
    }

    /// Drives a run to its end, passing its news to `tell`.
    ///
    /// Dropping the future aborts whatever is in flight.
    pub async fn drive<E, T>(&self, mut run: Run<E, T>, tell: impl Fn(E)) -> Result<T, Failure> {
        let mut in_flight = FuturesUnordered::new();
        loop {
            match run.poll(now()) {
                Step::Done(output) => return Ok(output),
                Step::Send(request) => in_flight.push(self.send(request)),
                Step::Emit(news) => tell(news),
                Step::Wait(until) => {
                    if let Some((id, outcome)) = next_before(until, &mut in_flight).await {
                        run.handle(id, outcome);
                    }
                }
                _ => return Err(Failure::internal("a browser has no files or solvers for a run")),
            }
        }
    }

    async fn send(&self, request: Request) -> (RequestId, Result<Response, TransportError>) {
        (request.id, send::send(self.fetch.as_ref(), request).await)
    }
}

/// The outcome of the next request to end, or `None` if that time comes first.
async fn next_before<F: Future>(
    time: Millis,
    in_flight: &mut FuturesUnordered<F>,
) -> Option<F::Output> {
    let alarm = sleep(time.saturating_sub(now()));
    if in_flight.is_empty() {
        alarm.await;
        return None;
    }
    match select(in_flight.next(), alarm).await {
        Either::Left((outcome, _)) => outcome,
        Either::Right(_) => None,
    }
}

fn sleep(duration: Millis) -> TimeoutFuture {
    // A longer timer would fire at once.
    TimeoutFuture::new(duration.min(i32::MAX as Millis) as u32)
}
