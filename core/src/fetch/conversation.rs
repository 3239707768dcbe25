//! The requests and answers of one job.
//!
//! It is apart from [`Session`](super::Session) so that it is compiled once, and not again for each
//! type of result.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::Millis;
use super::cache::CacheFile;
use super::evidence::{Answer, Answers, Evidence, Reply};
use super::http::{Request, RequestId, Response, TransportError};
use super::kept::{Kept, RequestKey};
use super::need::{Need, Query, Want};
use super::schedule::{Fetch, Next};
use super::sources::Sources;

const DEFAULT_TIME_LIMIT: Millis = 60_000;
const MAX_IN_FLIGHT: usize = 64;

/// What a conversation needs next.
pub(crate) enum Turn {
    /// There is new evidence, so the job must run again.
    RunJob,
    /// Start this request.
    Send(Request),
    /// Nothing until this time, or until a response has been handled.
    Wait(Millis),
    /// Pass each of these files that the cache has to [`Conversation::restore`]. Only a run has a cache.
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

/// All that one job has asked and been told.
pub(crate) struct Conversation {
    pub(super) sources: Sources,
    pub(crate) time_limit: Millis,
    deadline: Option<Millis>,
    answers: Answers,
    fetches: BTreeMap<Query, Fetch>,
    /// What the job asked for last, most urgent first.
    wanted: Vec<Query>,
    in_flight: BTreeMap<RequestId, Query>,
    sent: u64,
    has_news: bool,
    /// The answers that it shares with the other jobs of a run.
    pub(crate) kept: Option<Kept>,
    /// Whether every request to an API waits out a rate limit that counts by the minute, as a job
    /// among thousands must.
    pub(crate) is_patient: bool,
}

impl Conversation {
    pub(super) fn new(sources: &Sources) -> Self {
        Self {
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

    /// Lets the job use an answer that the run has already.
    pub(super) fn learn(&mut self, given: &Given) {
        self.answers.insert(given.0.query.clone(), given.answer());
    }

    /// Says that the request just given was not sent, since another job had the same one in flight.
    /// It then does not count against the endpoint's rate limit.
    pub(crate) fn was_not_sent(&self, id: RequestId) {
        if let Some(fetch) = self.in_flight.get(&id).and_then(|query| self.fetches.get(query)) {
            fetch.withdraw(id);
        }
    }

    /// The number of requests that have come back and the number sent.
    pub(super) fn progress(&self) -> (u64, u64) {
        (self.sent - self.in_flight.len() as u64, self.sent)
    }

    /// When the job must end. The first call starts its time.
    fn deadline(&mut self, now: Millis) -> Millis {
        *self.deadline.get_or_insert(now.saturating_add(self.time_limit))
    }

    pub(crate) fn turn(&mut self, now: Millis) -> Turn {
        if self.has_news || self.take_kept() {
            return Turn::RunJob;
        }
        let lookups = self.take_lookups();
        if !lookups.is_empty() {
            return Turn::Load(lookups);
        }
        let mut wake = self.deadline(now);
        for query in &self.wanted {
            let Some(fetch) = self.fetches.get_mut(query) else { continue };
            match fetch.next(now) {
                Next::Send(position) if self.in_flight.len() < MAX_IN_FLIGHT => {
                    if let Some(request) = fetch.send(position, RequestId(self.sent), now) {
                        self.sent += 1;
                        self.in_flight.insert(request.id, query.clone());
                        return Turn::Send(request);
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
        if self.has_news { Turn::RunJob } else { Turn::Wait(wake) }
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

    /// Shows the evidence to `job`, which tells whether it is done. If not, what it lacks is fetched.
    pub(super) fn run_job(&mut self, now: Millis, job: &mut dyn FnMut(&Evidence<'_>) -> bool) {
        let deadline = self.deadline(now);
        let evidence = Evidence::new(&self.answers);
        if job(&evidence) {
            for query in evidence.vouched() {
                if let Some((kept, fetch)) = self.kept.as_ref().zip(self.fetches.get_mut(query))
                    && let Some([reply]) = self.answers.get(query).map(|it| it.replies.as_slice())
                {
                    fetch.offer(reply, true, &self.sources, kept);
                }
            }
            return;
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
    }

    /// Takes in the response to a request, or the reason why there is none.
    pub(crate) fn handle(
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
