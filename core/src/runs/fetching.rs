//! Running jobs and scans inside a run.

use std::pin::pin;

use futures_util::future::{Either, select};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use super::context::Context;
use crate::fetch::{Millis, Poll, Session, Sources};
use crate::scan::{Scan, Scanned};

/// A run's endpoints, and its way to run a job against them.
pub(crate) struct Fetcher<E> {
    context: Context<E>,
    pub(crate) sources: Sources,
    /// How long each job may take.
    time_limit: Millis,
}

impl<E> Fetcher<E> {
    pub(crate) fn new(context: &Context<E>, sources: &Sources, time_limit: Millis) -> Self {
        Self { context: context.clone(), sources: sources.clone(), time_limit }
    }

    /// The same endpoints, for jobs that may have to queue behind a rate limit.
    pub(crate) fn patient(&self) -> Self {
        Self::new(&self.context, &self.sources, self.time_limit.saturating_mul(3))
    }

    /// Runs one job to its end.
    pub(crate) async fn run<T>(&self, session: Session<T>) -> T {
        let mut session = session.with_time_limit(self.time_limit);
        let mut in_flight = FuturesUnordered::new();
        loop {
            match session.poll(self.context.now()) {
                Poll::Done(output) => return output,
                Poll::Send(request) => {
                    let id = request.id;
                    in_flight.push(self.context.send(request).map(move |outcome| (id, outcome)));
                }
                Poll::Wait(until) if in_flight.is_empty() => self.context.sleep_until(until).await,
                Poll::Wait(until) => {
                    let sleep = pin!(self.context.sleep_until(until));
                    let mut arrived = match select(in_flight.next(), sleep).await {
                        Either::Left((first, _)) => first,
                        Either::Right(_) => None,
                    };
                    // Each poll runs the job again, so it first gets all that has arrived.
                    while let Some((id, outcome)) = arrived {
                        session.handle(id, outcome, self.context.now());
                        arrived = in_flight.next().now_or_never().flatten();
                    }
                }
            }
        }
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
