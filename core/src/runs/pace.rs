//! Working on many settlements at once, no faster than the endpoints allow.

use futures_util::{Stream, StreamExt, stream};

use super::context::Context;
use super::fetching::Fetcher;
use crate::certify::Certifier;
use crate::fetch::{Endpoints, Millis, Sources};
use crate::protocol::network::Network;

/// The most requests to the API that an ordinary settlement waits for at once.
const API_REQUESTS_AT_ONCE: usize = 4;
/// Log queries are the heaviest thing that a node is asked.
const SCANS_AT_ONCE: usize = 4;

/// Where an audit or a batch fetches from, and how fast.
#[derive(Clone)]
pub struct Access {
    pub(super) sources: Sources,
    pub(super) time_limit: Millis,
    pub(super) pace: Pace,
    has_cache: bool,
    pub(super) certifier: Certifier,
}

impl Access {
    /// `time_limit` is that of one certificate on its own. In a run each gets three times as long,
    /// since it may have to queue behind a rate limit.
    pub fn new(sources: &Sources, time_limit: Millis, pace: Pace) -> Self {
        Self {
            sources: sources.clone(),
            time_limit,
            pace,
            has_cache: false,
            certifier: Certifier::PLAIN,
        }
    }

    /// With `has_cache`, final evidence is kept in [`Place::Cache`](super::Place::Cache), and is
    /// taken from there. A file that the host fails to load or store is simply fetched again.
    pub fn with_cache(self, has_cache: bool) -> Self {
        Self { has_cache, ..self }
    }

    /// The same for runs on orders and audits that also compare each trade with public pools, as
    /// [`certify_best_price`](crate::certify::certify_best_price) does.
    pub fn with_best_price(self) -> Self {
        Self { certifier: Certifier::WITH_POOLS, ..self }
    }

    /// The fetcher for the many jobs of a run on one chain.
    pub(super) fn fetcher<E: 'static>(&self, context: &Context<E>, network: Network) -> Fetcher<E> {
        let fetcher = Fetcher::new(context, &self.sources, self.time_limit).patient();
        if self.has_cache { fetcher.cached(network) } else { fetcher }
    }
}

/// How many settlements are worked on at once, and the time between starting two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pace {
    at_once: usize,
    gap: Millis,
}

/// How far a run has got with one part of its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is counted: `blocks` or `settlements`.
    pub unit: &'static str,
    /// How many are done. Each part of the work starts with 0.
    pub done: u64,
    /// How many there are.
    pub total: u64,
}

impl Progress {
    pub(super) fn blocks(done: u64, total: u64) -> Self {
        Self { unit: "blocks", done, total }
    }

    pub(super) fn auctions(done: u64, total: u64) -> Self {
        Self { unit: "auctions", done, total }
    }

    pub(super) fn settlements(done: usize, total: usize) -> Self {
        Self { unit: "settlements", done: done as u64, total: total as u64 }
    }
}

impl Pace {
    /// At least one settlement is always worked on.
    pub fn new(at_once: usize, gap: Millis) -> Self {
        Self { at_once: at_once.max(1), gap }
    }

    /// The pace that the endpoints bear. It has no gap, since each request waits for room in its
    /// endpoint's allowance. No more settlements are in progress than one minute's allowance can
    /// serve, so that none runs out of time in the queue.
    pub fn suited_to(endpoints: &Endpoints, at_once: usize) -> Self {
        let served = endpoints.api_allowance().map(|requests| requests / API_REQUESTS_AT_ONCE);
        Self::new(served.map_or(at_once, |served| at_once.min(served)), 0)
    }

    /// Whether the user asked for a pause between settlements.
    pub(super) fn has_gap(self) -> bool {
        self.gap > 0
    }

    pub(super) fn without_gap(self) -> Self {
        Self { gap: 0, ..self }
    }

    pub(super) fn scans_at_once(self) -> usize {
        SCANS_AT_ONCE.min(self.at_once)
    }

    /// The results in the order of the work.
    pub(super) fn in_order<E, F: Future>(
        self,
        context: &Context<E>,
        work: impl IntoIterator<Item = F>,
    ) -> impl Stream<Item = F::Output> {
        self.starts(context, work).buffered(self.at_once)
    }

    /// The results as they come, so that a slow one holds up no other.
    pub(super) fn as_ready<E, F: Future>(
        self,
        context: &Context<E>,
        work: impl IntoIterator<Item = F>,
    ) -> impl Stream<Item = F::Output> {
        self.starts(context, work).buffer_unordered(self.at_once)
    }

    fn starts<E, T>(
        self,
        context: &Context<E>,
        items: impl IntoIterator<Item = T>,
    ) -> impl Stream<Item = T> {
        stream::iter(items).enumerate().then(move |(index, item)| async move {
            if index > 0 {
                context.sleep(self.gap).await;
            }
            item
        })
    }
}
