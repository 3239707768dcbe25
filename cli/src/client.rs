//! A ready HTTP driver, for programs that use cowitness as a library.

use std::time::Duration;

use cowitness_core::certify::{self, Bundle, Subject};
use cowitness_core::fetch::{Endpoints, EndpointsError, Millis, Session, Sources};
use cowitness_core::order;
use cowitness_core::runs::{self, Access, Pace, Run};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::transport::{Transport, joined};

const DEFAULT_TIME_LIMIT: Millis = 60_000;
const SETTLEMENTS_AT_ONCE: usize = 16;

/// Runs cowitness's jobs over HTTP, as the command line does.
///
/// Its methods need a Tokio runtime with time and I/O enabled. Their futures are `Send`, and
/// dropping one ends its requests. Clones share their connections and their pace for CoW's API, so
/// make one client and clone it.
#[derive(Clone)]
pub struct Client {
    transport: Transport,
    pace: Pace,
}

/// Why a [`Client`] could not be made.
#[derive(Debug)]
#[non_exhaustive]
pub enum ClientError {
    /// An endpoint is no usable URL.
    Endpoints(EndpointsError),
    /// The system's TLS or its resolver could not be set up, for this reason.
    Http(String),
}

impl std::fmt::Display for ClientError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Endpoints(error) => error.fmt(f),
            Self::Http(cause) => write!(f, "cannot set up HTTP: {cause}"),
        }
    }
}

impl std::error::Error for ClientError {}

fn millis(duration: Duration) -> Millis {
    duration.as_millis().try_into().unwrap_or(Millis::MAX)
}

impl Client {
    /// A client that contacts only what `endpoints` allows.
    pub fn new(endpoints: &Endpoints) -> Result<Self, ClientError> {
        let sources = Sources::new(endpoints).map_err(ClientError::Endpoints)?;
        let transport = Transport::with_limit(sources, DEFAULT_TIME_LIMIT)
            .map_err(|error| ClientError::Http(error.to_string()))?;
        Ok(Self { transport, pace: Pace::suited_to(endpoints, SETTLEMENTS_AT_ONCE) })
    }

    /// A client for CoW's public API and the built-in public nodes.
    pub fn public() -> Result<Self, ClientError> {
        let mut endpoints = Endpoints::default();
        endpoints.public = true;
        Self::new(&endpoints)
    }

    /// Sets how long a job waits before it ends with the evidence that it has. The default is a minute.
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.transport.time_limit = millis(limit);
        self
    }

    /// Certifies a transaction, or the newest fill of an order. A VIOLATION is a result.
    pub async fn certify(&self, subject: Subject) -> Result<Bundle, certify::Error> {
        self.run(move |sources| certify::certify(sources, subject)).await
    }

    /// As [`Self::certify`], and also compares each trade with the public pools of its day.
    pub async fn certify_best_price(&self, subject: Subject) -> Result<Bundle, certify::Error> {
        self.run(move |sources| certify::certify_best_price(sources, subject)).await
    }

    /// Reports on a whole order or TWAP, and on why it did not fill.
    pub async fn order(&self, subject: Subject) -> Result<order::Report, order::Error> {
        self.drive(move |access| runs::order::report(access, subject)).await
    }

    /// Certifies the newest fill of an order, and waits up to `wait` for there to be one.
    pub async fn receipt(&self, order: Subject, wait: Duration) -> Result<Bundle, order::Error> {
        self.drive(move |access| runs::order::receipt(access, order, millis(wait))).await
    }

    /// Runs any job of the core, such as an auction's audit.
    pub async fn run<T: Send + 'static>(&self, start: impl FnOnce(&Sources) -> Session<T>) -> T {
        let session = start(&self.transport.sources);
        let limit = self.transport.time_limit;
        self.drive(move |_| runs::alone(session, limit)).await
    }

    /// Drives a run that needs no files and no solvers. A run cannot move between threads, and its
    /// jobs compute, so it gets a thread of its own.
    async fn drive<E, T: Send + 'static>(
        &self,
        start: impl FnOnce(&Access) -> Run<E, T> + Send + 'static,
    ) -> T {
        let Self { transport, pace } = self.clone();
        let runtime = Handle::current();
        let (_is_wanted, abandoned) = oneshot::channel::<()>();
        let work = tokio::task::spawn_blocking(move || {
            runtime.block_on(async {
                tokio::select! {
                    result = transport.finish(start(&transport.access(pace))) => Some(result),
                    _ = abandoned => None,
                }
            })
        });
        match joined(work.await) {
            Some(result) => result,
            // The run is abandoned only when this future is dropped.
            None => std::future::pending().await,
        }
    }
}
