//! What came back, and how a job reads it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::hex;
use bytes::Bytes;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::classify::{Reading, classify};
use super::http::Response;
use super::need::{Fact, Need, Query, Want};

/// One endpoint's answer to one query.
pub(crate) struct Reply {
    /// Tells apart endpoints whose redacted names are alike.
    pub(crate) endpoint: usize,
    /// The endpoint, without its secrets.
    pub(crate) source: String,
    /// Whether the user chose the endpoint.
    pub(crate) custom: bool,
    pub(crate) status: u16,
    /// Inflated.
    pub(crate) body: Bytes,
    pub(crate) fetched_at: String,
    /// `None` if the endpoint says that there is no such thing.
    pub(crate) fact: Option<Fact>,
}

impl Reply {
    pub(crate) fn fact<T: 'static>(&self) -> Option<&T> {
        self.fact.as_ref()?.downcast_ref()
    }

    /// A reply from the same endpoint at the same time, whose `body` has yet to be read.
    pub(crate) fn unparsed(&self, body: Bytes) -> Self {
        let (source, fetched_at) = (self.source.clone(), self.fetched_at.clone());
        Self { source, fetched_at, body, fact: None, ..*self }
    }
}

/// Every reply to one query so far.
#[derive(Default)]
pub(crate) struct Answer {
    pub(crate) replies: Vec<Reply>,
    /// Why endpoints gave no reply.
    pub(crate) failure: Option<String>,
    /// One of them said that it was asked too often.
    pub(crate) is_rate_limited: bool,
    /// No endpoint is left to ask.
    pub(crate) exhausted: bool,
}

impl Answer {
    pub(super) fn is_found(&self) -> bool {
        self.replies.iter().any(|reply| reply.fact.is_some())
    }

    /// Parses stored replies as though they had just arrived, and drops any that would have been refused.
    pub(crate) fn restored(want: &Want, mut replies: Vec<Reply>, failure: Option<String>) -> Self {
        replies.retain_mut(|reply| {
            match classify(want, &Response::new(reply.status, reply.body.clone())) {
                Reading::Reply(fact) => {
                    reply.fact = fact;
                    true
                }
                Reading::Failure(_) => false,
            }
        });
        Self { replies, failure, is_rate_limited: false, exhausted: true }
    }
}

pub(crate) type Answers = BTreeMap<Query, Answer>;

/// A job cannot go on until more evidence has arrived.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pending;

/// Why a step has no result: not yet, or never.
pub(crate) enum Stop<E> {
    Pending,
    Failed(E),
}

impl<E> From<Pending> for Stop<E> {
    fn from(_: Pending) -> Self {
        Self::Pending
    }
}

/// A step's outcome as a job gives it to a session.
pub(crate) fn unless_pending<T, E>(step: Result<T, Stop<E>>) -> Result<Result<T, E>, Pending> {
    match step {
        Ok(output) => Ok(Ok(output)),
        Err(Stop::Failed(error)) => Ok(Err(error)),
        Err(Stop::Pending) => Err(Pending),
    }
}

/// How a need ended.
#[derive(Debug)]
pub(crate) enum Outcome<'a, T> {
    Found(&'a T),
    /// Every endpoint that replied says that there is no such thing.
    Absent,
    /// No endpoint replied, for this reason. It is for people: never decide by its words.
    Unavailable(&'a str),
}

impl<T> Clone for Outcome<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Outcome<'_, T> {}

impl<'a, T> Outcome<'a, T> {
    pub(crate) fn found(self) -> Option<&'a T> {
        match self {
            Self::Found(fact) => Some(fact),
            _ => None,
        }
    }
}

/// One run of a job over the answers so far. It notes what the job asks for.
///
/// Asking never blocks, so ask for everything independent first and apply `?` afterwards: all of it
/// then goes out together.
pub(crate) struct Evidence<'a> {
    answers: &'a Answers,
    wanted: RefCell<Vec<Want>>,
    used: RefCell<Vec<(&'a Query, &'a Answer)>>,
    vouched: RefCell<Vec<&'a Query>>,
    /// Stored answers are handed over only when they are asked for, so excerpts must be.
    is_replay: bool,
}

impl<'a> Evidence<'a> {
    pub(crate) fn new(answers: &'a Answers) -> Self {
        Self {
            answers,
            wanted: RefCell::default(),
            used: RefCell::default(),
            vouched: RefCell::default(),
            is_replay: false,
        }
    }

    /// Starts a need that will probably be asked later. It leaves no mark in the report.
    pub(crate) fn prefetch<T>(&self, need: &Need<T>) {
        let _ = self.settled(&need.0);
    }

    fn settled(&self, want: &Want) -> Result<&'a Answer, Pending> {
        let settled = |answer: &&Answer| answer.exhausted || (answer.is_found() && !want.from_all);
        self.answers.get(&want.query).filter(settled).ok_or_else(|| {
            self.wanted.borrow_mut().push(want.clone());
            Pending
        })
    }

    /// The replies so far, and whether more may come.
    pub(crate) fn replies<T>(&self, need: &Need<T>) -> (&'a [Reply], Result<(), Pending>) {
        let entry = self.answers.get_key_value(&need.0.query);
        self.used.borrow_mut().extend(entry);
        (entry.map_or(&[], |(_, answer)| &answer.replies), self.settled(&need.0).map(|_| ()))
    }

    pub(crate) fn ask<T: 'static>(&self, need: &Need<T>) -> Result<Outcome<'a, T>, Pending> {
        self.used.borrow_mut().extend(self.answers.get_key_value(&need.0.query));
        self.peek(need)
    }

    /// As [`Self::ask`], for a search whose misses do not belong in the report.
    pub(crate) fn peek<T: 'static>(&self, need: &Need<T>) -> Result<Outcome<'a, T>, Pending> {
        let answer = self.settled(&need.0)?;
        Ok(match answer.replies.iter().find_map(Reply::fact) {
            Some(fact) => Outcome::Found(fact),
            None if !answer.replies.is_empty() => Outcome::Absent,
            None => Outcome::Unavailable(answer.failure.as_deref().unwrap_or("no answer")),
        })
    }

    /// The fact, if the job has fetched it already. It asks for nothing.
    pub(crate) fn held<T: 'static>(&self, need: &Need<T>) -> Option<&'a T> {
        self.answers.get(&need.0.query)?.replies.iter().find_map(Reply::fact)
    }

    /// Whether an endpoint refused the need because it was asked too often.
    pub(crate) fn is_rate_limited<T>(&self, need: &Need<T>) -> bool {
        self.answers.get(&need.0.query).is_some_and(|answer| answer.is_rate_limited)
    }

    /// Asks for many needs at once.
    pub(crate) fn ask_each<T: 'static>(
        &self,
        needs: impl IntoIterator<Item = Need<T>>,
    ) -> Result<Vec<Outcome<'a, T>>, Pending> {
        together(needs.into_iter().map(|need| self.ask(&need)))
    }

    /// What the job has read, once each, in the order that it asked.
    pub(crate) fn used(&self) -> Vec<(&'a Query, &'a Answer)> {
        let mut seen = BTreeSet::new();
        self.used.borrow().iter().copied().filter(|(query, _)| seen.insert(*query)).collect()
    }

    /// Says that a need's answer is final, although it does not show so itself. The trace of a
    /// transaction is, for one, if the job knows that its block is finalized.
    pub(crate) fn vouch_for<T>(&self, need: &Need<T>) {
        let asked = self.answers.get_key_value(&need.0.query);
        self.vouched.borrow_mut().extend(asked.map(|(query, _)| query));
    }

    pub(super) fn vouched(&self) -> Vec<&'a Query> {
        self.vouched.take()
    }

    /// The part of a bulk answer that the run gave this job, if it gave one.
    pub(crate) fn excerpt<T: 'static>(&self, need: &Need<T>) -> Result<Option<&'a T>, Pending> {
        if !self.is_replay && !self.answers.get(&need.0.query).is_some_and(Answer::is_found) {
            return Ok(None);
        }
        match self.peek(need)? {
            Outcome::Found(_) => Ok(self.ask(need)?.found()),
            _ => Ok(None),
        }
    }

    /// The evidence list of a report.
    pub(crate) fn citations(&self) -> Vec<Citation> {
        self.lazy_citations().iter().map(LazyCitation::hashed).collect()
    }

    pub(crate) fn lazy_citations(&self) -> Vec<LazyCitation> {
        let cite = |(query, answer): (&'a Query, &'a Answer)| {
            answer.replies.iter().map(|r| LazyCitation::new(query, r))
        };
        self.used().into_iter().flat_map(cite).collect()
    }

    pub(crate) fn into_wanted(self) -> Vec<Want> {
        self.wanted.into_inner()
    }
}

/// Collects steps without stopping at the first that is pending, so that each gets to ask.
pub(crate) fn together<T>(
    steps: impl IntoIterator<Item = Result<T, Pending>>,
) -> Result<Vec<T>, Pending> {
    let all: Vec<_> = steps.into_iter().collect();
    all.into_iter().collect()
}

/// Runs a job offline, with `answer` supplying whatever it asks.
pub(crate) fn replay<T>(
    job: impl Fn(&Evidence<'_>) -> Result<T, Pending>,
    mut answer: impl FnMut(&Want) -> Answer,
) -> T {
    let mut answers = Answers::new();
    loop {
        let evidence = Evidence { is_replay: true, ..Evidence::new(&answers) };
        if let Ok(output) = job(&evidence) {
            return output;
        }
        for want in evidence.into_wanted() {
            answers.entry(want.query.clone()).or_insert_with(|| answer(&want));
        }
    }
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// One response that a report rests on.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Citation {
    pub(crate) kind: String,
    #[serde(rename = "ref")]
    pub(crate) reference: String,
    pub(crate) sha256: String,
    pub(crate) bytes: usize,
    pub(crate) fetched_at: String,
}

/// A citation that is hashed only if it is shown, since its body may be megabytes long.
#[derive(Clone)]
pub(crate) struct LazyCitation {
    pub(super) kind: String,
    pub(super) reference: String,
    pub(super) body: Bytes,
    pub(super) fetched_at: String,
}

impl LazyCitation {
    pub(crate) fn hashed(&self) -> Citation {
        let Self { kind, reference, body, fetched_at } = self.clone();
        Citation { kind, reference, sha256: sha256(&body), bytes: body.len(), fetched_at }
    }

    fn new(query: &Query, reply: &Reply) -> Self {
        let reference = match query {
            Query::Rpc { params, .. } => {
                format!("{} {}", reply.source, params.get(..100).unwrap_or(params))
            }
            _ => format!("{}{}", reply.source, query.url_path()),
        };
        let (body, fetched_at) = (reply.body.clone(), reply.fetched_at.clone());
        Self { kind: query.kind(), reference, body, fetched_at }
    }
}
