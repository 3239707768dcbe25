//! Running jobs and scans inside a run, where they share their evidence.
//!
//! Jobs that make the same request at the same moment get one response. An answer that cannot
//! change is also kept for later jobs, and in the host's cache for later runs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::pin::pin;
use std::rc::Rc;

use futures_util::future::{Either, LocalBoxFuture, Shared, WeakShared, select};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use super::context::Context;
use super::machine::{Key, Place, Run};
use crate::fetch::{
    Conversation, Given, Kept, Lookup, Millis, Request, RequestId, Response, Session, Sources,
    TransportError, Turn,
};
use crate::protocol::network::Network;
use crate::scan::{Scan, Scanned};

/// Finished requests are struck off the list of those in flight each time it has grown by this many.
const TIDY_EVERY: usize = 64;

type Exchange = LocalBoxFuture<'static, Result<Response, TransportError>>;

/// The responses that one job waits for.
type Awaited =
    FuturesUnordered<LocalBoxFuture<'static, (RequestId, Result<Response, TransportError>)>>;

/// The requests on their way, by URL and body. One lives as long as some job waits for it.
type InFlight = BTreeMap<(String, Option<String>), WeakShared<Exchange>>;

/// One job as a run, so that a host needs only one loop. It tells nothing and ignores a stop.
pub fn alone<T: 'static>(session: Session<T>, time_limit: Millis) -> Run<Infallible, T> {
    Run::new(|context| {
        let fetcher = Fetcher::new(&context, session.sources(), time_limit);
        async move { fetcher.run_afresh(session).await }
    })
}

/// A run's endpoints, and its way to run a job against them.
pub(crate) struct Fetcher<E> {
    context: Context<E>,
    pub(crate) sources: Sources,
    /// How long each job may take.
    time_limit: Millis,
    kept: Kept,
    in_flight: Rc<RefCell<InFlight>>,
    /// The chain in whose folder of [`Place::Cache`] final evidence is kept.
    cached_chain: Option<Network>,
    /// Whether jobs wait out an API's rate limit, though it takes a minute.
    waits_out_limits: bool,
}

impl<E: 'static> Fetcher<E> {
    pub(crate) fn new(context: &Context<E>, sources: &Sources, time_limit: Millis) -> Self {
        Self {
            context: context.clone(),
            sources: sources.clone(),
            time_limit,
            kept: Kept::default(),
            in_flight: Rc::default(),
            cached_chain: None,
            waits_out_limits: false,
        }
    }

    /// The same endpoints and evidence, for jobs that may have to queue behind a rate limit.
    pub(crate) fn patient(&self) -> Self {
        Self {
            context: self.context.clone(),
            sources: self.sources.clone(),
            time_limit: self.time_limit.saturating_mul(3),
            kept: self.kept.clone(),
            in_flight: Rc::clone(&self.in_flight),
            ..*self
        }
    }

    /// The same endpoints and evidence, for a job that is not worth more than `time_limit`.
    pub(crate) fn hurried(&self, time_limit: Millis) -> Self {
        Self { time_limit: time_limit.min(self.time_limit), ..self.patient() }
    }

    /// Keeps final evidence on `network` in [`Place::Cache`], and looks there before it asks.
    pub(crate) fn cached(self, network: Network) -> Self {
        self.kept.use_cache();
        Self { cached_chain: Some(network), ..self }
    }

    /// For a run over the past. It asks once for the latest, safe and finalized block, and would
    /// rather wait a minute for an API's rate limit than go without.
    pub(crate) fn of_the_past(self) -> Self {
        self.kept.hold_head_still();
        Self { waits_out_limits: true, ..self }
    }

    /// Keeps a part of a bulk answer, if it is final, as though a job had fetched it.
    pub(crate) async fn keep(&self, given: &Given) {
        given.offer(&self.sources, &self.kept);
        self.save().await;
    }

    /// Writes the final answers that are new to the cache. The host warns if it cannot.
    async fn save(&self) {
        let Some(network) = self.cached_chain else { return };
        for (file, bytes) in self.kept.take_unsaved() {
            let key = cache_key(network, &file.path());
            drop(self.context.store(key, bytes).await);
        }
    }

    async fn restore(&self, conversation: &mut Conversation, lookups: Vec<Lookup>) {
        let Some(network) = self.cached_chain else { return };
        for lookup in lookups {
            let key = cache_key(network, &lookup.file.path());
            if let Ok(Some(bytes)) = self.context.load(key).await {
                conversation.restore(lookup, &bytes);
            }
        }
    }

    pub(crate) fn has_cache(&self) -> bool {
        self.cached_chain.is_some()
    }

    pub(crate) fn now(&self) -> Millis {
        self.context.now()
    }

    /// Drops every kept answer, as after a reorganisation.
    pub(crate) fn forget(&self) {
        self.kept.clear();
    }

    /// Runs one job to its end.
    pub(crate) async fn run<T>(&self, mut session: Session<T>) -> T {
        session.conversation.kept = Some(self.kept.clone());
        let output = self.run_afresh(session).await;
        self.save().await;
        output
    }

    /// Runs a job that uses no kept answer, since its purpose is to see whether something changed.
    pub(crate) async fn run_afresh<T>(&self, mut session: Session<T>) -> T {
        session.conversation.time_limit = self.time_limit;
        session.conversation.is_patient = self.waits_out_limits;
        let mut awaited = Awaited::new();
        loop {
            if let Some(output) = session.run_job(self.context.now()) {
                return output;
            }
            self.fetch_news(&mut session.conversation, &mut awaited).await;
        }
    }

    /// Fetches what a job lacks, until there is new evidence for it.
    async fn fetch_news(&self, conversation: &mut Conversation, awaited: &mut Awaited) {
        loop {
            match conversation.turn(self.context.now()) {
                Turn::RunJob => return,
                Turn::Load(lookups) => self.restore(conversation, lookups).await,
                Turn::Send(request) => {
                    let id = request.id;
                    let (exchange, was_in_flight) = self.send_once(request);
                    if was_in_flight {
                        conversation.was_not_sent(id);
                    }
                    awaited.push(exchange.map(move |outcome| (id, outcome)).boxed_local());
                }
                Turn::Wait(until) if awaited.is_empty() => self.context.sleep_until(until).await,
                Turn::Wait(until) => {
                    let sleep = pin!(self.context.sleep_until(until));
                    let mut arrived = match select(awaited.next(), sleep).await {
                        Either::Left((first, _)) => first,
                        Either::Right(_) => None,
                    };
                    // The job runs again after any news, so it first gets all that has arrived.
                    while let Some((id, outcome)) = arrived {
                        conversation.handle(id, outcome, self.context.now());
                        arrived = awaited.next().now_or_never().flatten();
                    }
                }
            }
        }
    }

    /// Sends a request unless the same one is on its way already, and tells whether it was.
    fn send_once(&self, request: Request) -> (Shared<Exchange>, bool) {
        let key = (request.url.clone(), request.body.clone());
        let mut in_flight = self.in_flight.borrow_mut();
        let unanswered =
            |weak: &WeakShared<Exchange>| weak.upgrade().filter(|it| it.peek().is_none());
        if let Some(exchange) = in_flight.get(&key).and_then(unanswered) {
            return (exchange, true);
        }
        if in_flight.len().is_multiple_of(TIDY_EVERY) {
            in_flight.retain(|_, weak| unanswered(weak).is_some());
        }
        let exchange = self.context.send(request).boxed_local().shared();
        in_flight.extend(exchange.downgrade().map(|weak| (key, weak)));
        (exchange, false)
    }

    /// Runs a scan with up to `workers` calls at once, telling `progress` the blocks done.
    pub(crate) async fn scan(
        &self,
        mut scan: Scan,
        workers: usize,
        mut progress: impl FnMut(u64),
    ) -> Scanned {
        let mut running = FuturesUnordered::new();
        loop {
            while running.len() < workers
                && let Some(session) = scan.next_session()
            {
                running.push(self.run(session));
            }
            match running.next().await {
                Some(piece) => scan.absorb(piece),
                None => return scan.finish(),
            }
            progress(scan.blocks_done());
        }
    }
}

/// Each chain has a folder of its own, since one URL may serve another chain tomorrow.
fn cache_key(network: Network, file: &str) -> Key {
    Place::Cache.key(format!("evidence/{network}/{file}"))
}
