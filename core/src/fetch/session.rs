//! One job's conversation with its host.

use std::collections::BTreeMap;

use super::Millis;
use super::evidence::{Answers, Evidence, Pending};
use super::http::{Request, RequestId, Response, TransportError};
use super::kept::Kept;
use super::need::Query;
use super::schedule::{Fetch, Next};
use super::sources::Sources;

const DEFAULT_TIME_LIMIT: Millis = 60_000;
const MAX_IN_FLIGHT: usize = 64;

type Job<T> = Box<dyn Fn(&Evidence<'_>) -> Result<T, Pending> + Send>;

/// What a session asks of its host.
pub enum Poll<T> {
    /// Start this request and poll again.
    Send(Request),
    /// Poll again at this time, or as soon as a response has been handled.
    Wait(Millis),
    /// The job's result.
    Done(T),
}

/// A running job whose result is a `T`. The [module](super) describes the loop.
pub struct Session<T> {
    job: Job<T>,
    sources: Sources,
    time_limit: Millis,
    deadline: Option<Millis>,
    answers: Answers,
    fetches: BTreeMap<Query, Fetch>,
    /// What the job asked for last, most urgent first.
    wanted: Vec<Query>,
    in_flight: BTreeMap<RequestId, Query>,
    sent: u64,
    has_news: bool,
    /// The answers that it shares with the other jobs of a run.
    kept: Option<Kept>,
}

impl<T> Session<T> {
    /// `job` may return [`Pending`] only by passing it on from the evidence.
    pub(crate) fn new(
        sources: &Sources,
        job: impl Fn(&Evidence<'_>) -> Result<T, Pending> + Send + 'static,
    ) -> Self {
        Self {
            job: Box::new(job),
            sources: sources.clone(),
            time_limit: DEFAULT_TIME_LIMIT,
            deadline: None,
            answers: Answers::new(),
            fetches: BTreeMap::new(),
            wanted: Vec::new(),
            in_flight: BTreeMap::new(),
            sent: 0,
            has_news: true,
            kept: None,
        }
    }

    /// Sets how long after its first poll the job ends with the evidence it has. The default is a minute.
    pub fn with_time_limit(mut self, limit: Millis) -> Self {
        self.time_limit = limit;
        self
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.sources
    }

    /// Lets the job use the answers in `kept`, and add its own.
    pub(crate) fn sharing(mut self, kept: &Kept) -> Self {
        self.kept = Some(kept.clone());
        self
    }

    /// Says that the request just given was not sent, since another job had the same one in flight.
    /// It then does not count against the endpoint's rate limit.
    pub(crate) fn was_not_sent(&self, id: RequestId) {
        if let Some(fetch) = self.in_flight.get(&id).and_then(|query| self.fetches.get(query)) {
            fetch.withdraw(id);
        }
    }

    /// The number of requests that have come back and the number sent, for a progress display.
    pub fn progress(&self) -> (u64, u64) {
        (self.sent - self.in_flight.len() as u64, self.sent)
    }

    /// The next thing to do.
    pub fn poll(&mut self, now: Millis) -> Poll<T> {
        let deadline = *self.deadline.get_or_insert(now.saturating_add(self.time_limit));
        loop {
            if self.has_news
                && let Some(output) = self.run_job(now, deadline)
            {
                return Poll::Done(output);
            }
            if self.take_kept() {
                continue;
            }
            let mut wake = deadline;
            for query in &self.wanted {
                let Some(fetch) = self.fetches.get_mut(query) else { continue };
                match fetch.next(now) {
                    Next::Send(position) if self.in_flight.len() < MAX_IN_FLIGHT => {
                        if let Some(request) = fetch.send(position, RequestId(self.sent), now) {
                            self.sent += 1;
                            self.in_flight.insert(request.id, query.clone());
                            return Poll::Send(request);
                        }
                    }
                    Next::Send(_) => {}
                    Next::Wait(until) => wake = wake.min(until),
                    Next::GiveUp => {
                        fetch.give_up(self.answers.entry(query.clone()).or_default());
                        self.has_news = true;
                    }
                }
            }
            if !self.has_news {
                return Poll::Wait(wake);
            }
        }
    }

    /// Answers what it can from the run's kept answers, and tells whether there were any.
    fn take_kept(&mut self) -> bool {
        let Some(kept) = &self.kept else { return false };
        for query in &self.wanted {
            if let Some(reply) = self.fetches.get_mut(query).and_then(|fetch| fetch.take_kept(kept))
            {
                self.answers.entry(query.clone()).or_default().replies.push(reply);
                self.has_news = true;
            }
        }
        self.has_news
    }

    fn run_job(&mut self, now: Millis, deadline: Millis) -> Option<T> {
        let evidence = Evidence::new(&self.answers);
        if let Ok(output) = (self.job)(&evidence) {
            return Some(output);
        }
        self.has_news = false;
        self.wanted.clear();
        for want in evidence.into_wanted() {
            if !self.wanted.contains(&want.query) {
                self.wanted.push(want.query.clone());
            }
            let fetch =
                self.fetches.entry(want.query.clone()).and_modify(|fetch| fetch.widen(&want));
            fetch.or_insert_with(|| Fetch::new(want, &self.sources, now, deadline));
        }
        None
    }

    /// Takes in the response to a request, or the reason why there is none.
    pub fn handle(
        &mut self,
        id: RequestId,
        outcome: Result<Response, TransportError>,
        now: Millis,
    ) {
        let Some(query) = self.in_flight.remove(&id) else { return };
        let Some(fetch) = self.fetches.get_mut(&query) else { return };
        let Some(reply) = fetch.handle(id, outcome, now) else { return };
        if let Some(kept) = &self.kept {
            fetch.offer(&reply, kept);
        }
        self.answers.entry(query).or_default().replies.push(reply);
        self.has_news = true;
    }
}
