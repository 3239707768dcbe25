//! One job's conversation with its host.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::Millis;
use super::cache::CacheFile;
use super::evidence::{Answer, Answers, Evidence, Pending, Reply};
use super::http::{Request, RequestId, Response, TransportError};
use super::kept::{Kept, RequestKey};
use super::need::{Need, Query, Want};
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

/// What a session asks of a run, which unlike other hosts may have a cache.
pub(crate) enum Turn<T> {
    Poll(Poll<T>),
    /// Pass each of these files that the cache has to [`Session::restore`], and poll again.
    Load(Vec<Lookup>),
}

/// A file of the cache that would spare a request.
pub(crate) struct Lookup {
    pub(crate) file: CacheFile,
    query: Query,
    /// Its endpoint's place among those of the query.
    position: usize,
    key: RequestKey,
}

/// An answer that a run has already, and gives to a job before it starts.
pub(crate) struct Given(Want, Reply);

impl Clone for Given {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1.unparsed(self.1.body.clone()))
    }
}

impl Given {
    /// `body` answers `need`, and came from where and when `origin` did.
    pub(crate) fn new<T>(need: &Need<T>, origin: &Reply, body: Bytes) -> Self {
        Self(need.0.clone(), origin.unparsed(body))
    }

    fn answer(&self) -> Answer {
        let Self(want, reply) = self;
        let answer = Answer::restored(want, vec![reply.unparsed(reply.body.clone())], None);
        // Other endpoints may still be asked, if the job is not content with this one.
        Answer { exhausted: false, ..answer }
    }

    /// Keeps it for other jobs and later runs, if its lifetime allows.
    pub(crate) fn offer(&self, sources: &Sources, kept: &Kept) {
        for reply in &self.answer().replies {
            Fetch::new(self.0.clone(), sources, 0, 0).offer(reply, false, sources, kept);
        }
    }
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
    /// Whether every request to an API waits out a rate limit that counts by the minute.
    is_patient: bool,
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
            is_patient: false,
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

    /// Lets the job use answers that the run has already.
    pub(crate) fn knowing<'a>(mut self, given: impl IntoIterator<Item = &'a Given>) -> Self {
        self.answers.extend(given.into_iter().map(|given| (given.0.query.clone(), given.answer())));
        self
    }

    /// Makes the job wait out an API's rate limit, as one of thousands in a run must.
    pub(crate) fn patient(mut self, is_patient: bool) -> Self {
        self.is_patient = is_patient;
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
        loop {
            if let Turn::Poll(poll) = self.turn(now) {
                return poll;
            }
        }
    }

    pub(crate) fn turn(&mut self, now: Millis) -> Turn<T> {
        let deadline = *self.deadline.get_or_insert(now.saturating_add(self.time_limit));
        loop {
            if self.has_news
                && let Some(output) = self.run_job(now, deadline)
            {
                return Turn::Poll(Poll::Done(output));
            }
            if self.take_kept() {
                continue;
            }
            let lookups = self.take_lookups();
            if !lookups.is_empty() {
                return Turn::Load(lookups);
            }
            let mut wake = deadline;
            for query in &self.wanted {
                let Some(fetch) = self.fetches.get_mut(query) else { continue };
                match fetch.next(now) {
                    Next::Send(position) if self.in_flight.len() < MAX_IN_FLIGHT => {
                        if let Some(request) = fetch.send(position, RequestId(self.sent), now) {
                            self.sent += 1;
                            self.in_flight.insert(request.id, query.clone());
                            return Turn::Poll(Poll::Send(request));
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
                return Turn::Poll(Poll::Wait(wake));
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

    fn take_lookups(&mut self) -> Vec<Lookup> {
        let mut lookups = Vec::new();
        for query in self.wanted.iter().filter(|_| self.kept.as_ref().is_some_and(Kept::has_cache))
        {
            let keys = self.fetches.get_mut(query).map(Fetch::take_lookups);
            lookups.extend(keys.into_iter().flatten().map(|(position, key)| Lookup {
                file: CacheFile::of(&key),
                query: query.clone(),
                position,
                key,
            }));
        }
        lookups
    }

    /// Takes in a file of the cache. One that is damaged, or whose answer is unusable, is ignored.
    pub(crate) fn restore(&mut self, Lookup { file, query, position, key }: Lookup, bytes: &Bytes) {
        if let Some(answer) = file.read(bytes)
            && let Some(fetch) = self.fetches.get_mut(&query)
            && let Some(reply) = fetch.take_answer(position, answer.clone())
        {
            if let Some(kept) = &self.kept {
                kept.restore(key, answer);
            }
            self.answers.entry(query).or_default().replies.push(reply);
            self.has_news = true;
        }
    }

    fn run_job(&mut self, now: Millis, deadline: Millis) -> Option<T> {
        let evidence = Evidence::new(&self.answers);
        if let Ok(output) = (self.job)(&evidence) {
            for query in evidence.vouched() {
                if let Some((kept, fetch)) = self.kept.as_ref().zip(self.fetches.get_mut(query))
                    && let Some([reply]) = self.answers.get(query).map(|it| it.replies.as_slice())
                {
                    fetch.offer(reply, true, &self.sources, kept);
                }
            }
            return Some(output);
        }
        self.has_news = false;
        self.wanted.clear();
        for mut want in evidence.into_wanted() {
            want.patient |= self.is_patient && matches!(want.query, Query::Api { .. });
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
        let reply = fetch.handle(id, outcome, now);
        match (&reply, &self.kept) {
            (Some(reply), Some(kept)) => fetch.offer(reply, false, &self.sources, kept),
            (None, Some(kept)) => fetch.share_refusals(kept),
            (_, None) => {}
        }
        let Some(reply) = reply else { return };
        self.answers.entry(query).or_default().replies.push(reply);
        self.has_news = true;
    }
}
