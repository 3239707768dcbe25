//! What the page and the npm package share: endpoint settings, and the loop that sends a session's
//! requests with `fetch`.

#![cfg(target_arch = "wasm32")]

mod failure;
mod send;
mod settings;

use cowitness_core::fetch::{Millis, Poll, Session, Sources};
use futures_util::StreamExt;
use futures_util::future::{Either, select};
use futures_util::stream::FuturesUnordered;
use gloo_timers::future::TimeoutFuture;
use js_sys::{Date, Function};
use serde::Serialize;

pub use failure::Failure;
pub use settings::Settings;

/// The time, as the core takes it.
pub fn now() -> Millis {
    Date::now() as Millis
}

/// A result as the command line writes it.
pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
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
    /// Runs a session, telling `progress` how many requests are back and how many were sent.
    ///
    /// Dropping the future aborts whatever is in flight.
    pub async fn run<T>(&self, mut session: Session<T>, progress: impl Fn(u64, u64)) -> T {
        let mut in_flight = FuturesUnordered::new();
        loop {
            match session.poll(now()) {
                Poll::Done(output) => return output,
                Poll::Send(request) => in_flight.push(async move {
                    (request.id, send::send(self.fetch.as_ref(), request).await)
                }),
                Poll::Wait(until) => {
                    let (back, sent) = session.progress();
                    progress(back, sent);
                    let alarm = sleep(until.saturating_sub(now()));
                    if in_flight.is_empty() {
                        alarm.await;
                    } else if let Either::Left((Some((id, outcome)), _)) =
                        select(in_flight.next(), alarm).await
                    {
                        session.handle(id, outcome, now());
                    }
                }
            }
        }
    }
}

fn sleep(duration: Millis) -> TimeoutFuture {
    // A longer timer would fire at once.
    TimeoutFuture::new(duration.min(i32::MAX as Millis) as u32)
}
