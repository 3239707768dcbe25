//! The attempts at one query: which endpoint to ask next, and when to stop.

use std::sync::Arc;

use bytes::Bytes;

use super::Millis;
use super::classify::{Failure, Reading, Remedy, classify, failure};
use super::evidence::{Answer, Reply};
use super::gzip::{MAX_RESPONSE_BYTES, inflate};
use super::http::{Request, RequestId, Response, TransportError};
use super::kept::{Kept, KeptAnswer, RequestKey};
use super::need::{Lifetime, Query, Want};
use super::sources::{Endpoint, Sources};
use crate::text::{excerpt, utc};

const REQUEST_TIMEOUT: Millis = 20_000;
/// How long optional evidence is waited for, retries included.
const OPTIONAL_PATIENCE: Millis = 6_000;
/// After this much silence the next endpoint is asked too.
const HEDGE_AFTER: Millis = 1_500;
const FIRST_PAUSE: Millis = 250;
const TRIES: u32 = 4;
const TRIES_IF_OPTIONAL: u32 = 2;
const TRIES_IF_RATE_LIMITED: u32 = 7;
/// The pauses between these add up to over a minute.
const TRIES_IF_PATIENT: u32 = 9;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Waiting { until: Millis },
    InFlight { id: RequestId, since: Millis },
    Finished,
}

/// How one query stands with one endpoint.
struct Attempts {
    endpoint: Arc<Endpoint>,
    state: State,
    tries: u32,
    /// The last one, with its cause fit to show.
    failure: Option<Failure>,
}

impl Attempts {
    fn ready_at(&self) -> Option<Millis> {
        match self.state {
            State::Waiting { until } => Some(until.max(self.endpoint.health().ready_at())),
            _ => None,
        }
    }

    fn awaits(&self, id: RequestId) -> bool {
        matches!(self.state, State::InFlight { id: sent, .. } if sent == id)
    }

    /// Notes that the endpoint has replied.
    fn finish(&mut self) {
        self.state = State::Finished;
        self.failure = None;
    }

    fn in_flight_since(&self) -> Option<Millis> {
        match self.state {
            State::InFlight { since, .. } => Some(since),
            _ => None,
        }
    }
}

/// What a fetch wants of its session.
pub(super) enum Next {
    /// Call [`Fetch::send`] with this position.
    Send(usize),
    Wait(Millis),
    GiveUp,
}

/// One query on its way to an answer.
pub(super) struct Fetch {
    want: Want,
    attempts: Vec<Attempts>,
    if_no_endpoint: &'static str,
    started: Millis,
    /// When the first fact came.
    found_at: Option<Millis>,
    deadline: Millis,
    /// The host's cache has been searched for it.
    is_looked_up: bool,
    /// Its answer came from the run's kept ones, or has gone there as final.
    is_kept: bool,
}

impl Fetch {
    pub(super) fn new(want: Want, sources: &Sources, now: Millis, deadline: Millis) -> Self {
        let (pool, if_no_endpoint) = sources.pool(&want.query);
        let waiting = State::Waiting { until: now };
        let attempts = pool.iter().map(|endpoint| Attempts {
            endpoint: endpoint.clone(),
            state: waiting,
            tries: 0,
            failure: None,
        });
        let attempts = attempts.collect();
        Self {
            want,
            attempts,
            if_no_endpoint,
            started: now,
            found_at: None,
            deadline,
            is_looked_up: false,
            is_kept: false,
        }
    }

    /// Takes on the stricter terms of another need for the same query.
    pub(super) fn widen(&mut self, want: &Want) {
        self.want.optional &= want.optional;
        self.want.from_all |= want.from_all;
    }

    fn gives_up_at(&self) -> Millis {
        let patience = if self.want.optional { OPTIONAL_PATIENCE } else { Millis::MAX };
        let grace = self.closing_since().map_or(Millis::MAX, |it| it.saturating_add(HEDGE_AFTER));
        self.deadline.min(self.queued_until().saturating_add(patience)).min(grace)
    }

    /// Since when the endpoints could have answered. Waiting for our own allowance is not their delay.
    fn queued_until(&self) -> Millis {
        if self.attempts.iter().any(|attempts| attempts.tries > 0) {
            return self.started;
        }
        let allowed = self.attempts.iter().map(|attempts| attempts.endpoint.health().allowed_at());
        allowed.min().map_or(self.started, |first| first.max(self.started))
    }

    /// Since when it has only been waiting for the endpoints that were slower than the first.
    fn closing_since(&self) -> Option<Millis> {
        self.found_at.filter(|_| self.want.is_prompt)
    }

    pub(super) fn next(&self, now: Millis) -> Next {
        if self.want.query.is_excerpt() {
            return Next::GiveUp;
        }
        let end = self.gives_up_at();
        let latest_request = self.attempts.iter().filter_map(Attempts::in_flight_since).max();
        let not_before = latest_request
            .filter(|_| !self.want.from_all)
            .map_or(now, |since| since.saturating_add(HEDGE_AFTER));
        let candidate = |(position, attempts): (usize, &Attempts)| {
            let at = attempts.ready_at()?.max(not_before).max(now);
            let is_spent = attempts.tries > 0 && self.closing_since().is_some();
            (at < end && !is_spent)
                .then(|| (at, attempts.tries, attempts.endpoint.health().failing, position))
        };
        match self.attempts.iter().enumerate().filter_map(candidate).min() {
            Some((at, _, _, position)) if at <= now => Next::Send(position),
            Some((at, ..)) => Next::Wait(at),
            None if latest_request.is_some() && now < end => Next::Wait(end),
            None => Next::GiveUp,
        }
    }

    pub(super) fn send(&mut self, position: usize, id: RequestId, now: Millis) -> Option<Request> {
        self.started = self.queued_until();
        let timeout = REQUEST_TIMEOUT.min(self.deadline.saturating_sub(now));
        // Whoever has not answered by now is asked last from here on.
        for silent in
            self.attempts.iter().filter(|a| a.in_flight_since().is_some() && !self.want.from_all)
        {
            silent.endpoint.health().failing = true;
        }
        let attempts = self.attempts.get_mut(position)?;
        attempts.state = State::InFlight { id, since: now };
        attempts.tries += 1;
        attempts.endpoint.health().note_request(now);
        Some(Request {
            id,
            url: attempts.endpoint.url_of(&self.want.query),
            body: self.want.query.post_body(),
            timeout,
            max_bytes: MAX_RESPONSE_BYTES,
        })
    }

    /// A reply that another job of the run had from an endpoint that this one has yet to ask.
    pub(super) fn take_kept(&mut self, kept: &Kept) -> Option<Reply> {
        if let Query::Rpc { method, .. } = &self.want.query {
            for attempts in self.attempts.iter_mut().filter(|it| it.tries == 0) {
                if let Some(cause) = kept.refusal(&attempts.endpoint, method) {
                    attempts.state = State::Finished;
                    attempts.failure = Some(failure(Remedy::AskAnother, cause));
                }
            }
        }
        self.want.lifetime?;
        (0..self.attempts.len()).find_map(|position| {
            let answer = kept.get(&self.attempts.get(position)?.endpoint, &self.want.query)?;
            self.take_answer(position, answer)
        })
    }

    /// Reads an earlier answer of the endpoint at `position` as if it had just arrived.
    pub(super) fn take_answer(&mut self, position: usize, answer: KeptAnswer) -> Option<Reply> {
        let is_unasked = |it: &&mut Attempts| matches!(it.state, State::Waiting { .. });
        let attempts = self.attempts.get_mut(position).filter(is_unasked)?;
        let response = Response::new(answer.status, answer.body);
        let reply = read(&self.want, &attempts.endpoint, Ok(response), answer.fetched_at).ok()?;
        attempts.finish();
        self.is_kept = true;
        Some(reply)
    }

    /// The requests to look for in the host's cache, with their endpoints' positions. It gives them once.
    pub(super) fn take_lookups(&mut self) -> Vec<(usize, RequestKey)> {
        if std::mem::replace(&mut self.is_looked_up, true) || self.want.lifetime.is_none() {
            return Vec::new();
        }
        let query = &self.want.query;
        let key = |it: &Attempts| (it.endpoint.url_of(query), query.post_body());
        self.attempts.iter().map(key).enumerate().collect()
    }

    /// Offers a reply to the run's other jobs. With `is_vouched`, its job knows it to be final.
    pub(super) fn offer(
        &mut self,
        reply: &Reply,
        is_vouched: bool,
        sources: &Sources,
        kept: &Kept,
    ) {
        let lifetime = match (self.want.lifetime, &reply.fact, reply.status) {
            (Some(_), ..) if is_vouched && !self.is_kept => Lifetime::Final,
            (Some(lifetime), Some(fact), 200) if !is_vouched => lifetime(fact),
            _ => return,
        };
        let pool = sources.pool(&self.want.query).0;
        if let Some(endpoint) = pool.iter().find(|endpoint| endpoint.index == reply.endpoint) {
            let answer = KeptAnswer {
                status: reply.status,
                body: reply.body.clone(),
                fetched_at: reply.fetched_at.clone(),
            };
            self.is_kept |= kept.offer(endpoint, &self.want.query, lifetime, answer);
        }
    }

    /// Tells the run's other jobs of the nodes that do not have the method.
    pub(super) fn share_refusals(&self, kept: &Kept) {
        let Query::Rpc { method, .. } = &self.want.query else { return };
        // A balancer may hide nodes that differ, so the ordinary methods are always tried again.
        if !method.starts_with("debug_") {
            return;
        }
        for Attempts { endpoint, failure, .. } in &self.attempts {
            if let Some(failure) = failure.as_ref().filter(|it| it.is_unknown_method) {
                kept.note_refusal(endpoint, method, failure.cause.clone());
            }
        }
    }

    /// Leaves the request that was just made out of its endpoint's count.
    pub(super) fn withdraw(&self, id: RequestId) {
        if let Some(attempts) = self.attempts.iter().find(|attempts| attempts.awaits(id)) {
            attempts.endpoint.health().withdraw_request();
        }
    }

    pub(super) fn handle(
        &mut self,
        id: RequestId,
        outcome: Result<Response, TransportError>,
        now: Millis,
    ) -> Option<Reply> {
        let attempts = self.attempts.iter_mut().find(|attempts| attempts.awaits(id))?;
        let endpoint = attempts.endpoint.clone();
        let failure = match read(&self.want, &endpoint, outcome, utc(now / 1000)) {
            Ok(reply) => {
                endpoint.health().failing = false;
                attempts.finish();
                self.found_at = self.found_at.or(reply.fact.is_some().then_some(now));
                return Some(reply);
            }
            Err(failure) => failure,
        };
        let remedy = failure.remedy;
        let cause = excerpt(&endpoint.secrets.scrub(&failure.cause), 160);
        attempts.failure = Some(Failure { cause, ..failure });
        let pause = FIRST_PAUSE << (attempts.tries - 1);
        let mut health = endpoint.health();
        let allowed = match remedy {
            Remedy::AskAnother => 0,
            Remedy::Retry => {
                if self.want.optional {
                    TRIES_IF_OPTIONAL
                } else {
                    TRIES
                }
            }
            Remedy::BackOff(asked) => {
                health.blocked_until =
                    health.blocked_until.max(now.saturating_add(asked.unwrap_or(pause)));
                if self.want.patient { TRIES_IF_PATIENT } else { TRIES_IF_RATE_LIMITED }
            }
        };
        // Refusing an optional method is no sign of ill health.
        health.failing |= !self.want.optional;
        let retry = State::Waiting { until: now.saturating_add(pause) };
        attempts.state = if attempts.tries < allowed { retry } else { State::Finished };
        None
    }

    /// Closes the answer, with the cause for each endpoint that gave no reply.
    pub(super) fn give_up(&mut self, answer: &mut Answer) {
        let cause = |attempts: &Attempts| {
            let cause = match (&attempts.failure, attempts.state) {
                (Some(failure), _) => failure.cause.as_str(),
                (None, State::Finished) => return None,
                (None, State::InFlight { .. }) => "no answer in time",
                (None, State::Waiting { .. }) => "no time was left to ask",
            };
            Some(format!("{}: {cause}", attempts.endpoint.name))
        };
        let causes: Vec<String> = self.attempts.iter().filter_map(cause).collect();
        answer.failure = if self.attempts.is_empty() {
            Some(self.if_no_endpoint.to_owned())
        } else {
            (!causes.is_empty()).then(|| causes.join("; "))
        };
        let mut failures = self.attempts.iter().filter_map(|attempts| attempts.failure.as_ref());
        answer.is_rate_limited = failures.any(|failure| failure.is_rate_limit);
        answer.exhausted = true;
        self.attempts.clear();
    }
}

fn read(
    want: &Want,
    endpoint: &Endpoint,
    outcome: Result<Response, TransportError>,
    fetched_at: String,
) -> Result<Reply, Failure> {
    let mut response = outcome?;
    if !want.as_served {
        response.body = inflate(response.body)?;
    }
    let is_rpc = matches!(want.query, Query::Rpc { .. });
    if is_rpc {
        response.body = endpoint.secrets.scrub_body(response.body);
    } else {
        response.body = endpoint.secrets.scrub_document(response.body);
    }
    let fact = match classify(want, &response) {
        Reading::Reply(fact) => fact,
        Reading::Failure(failure) => return Err(failure),
    };
    Ok(Reply {
        endpoint: endpoint.index,
        source: endpoint.name.clone(),
        custom: endpoint.custom,
        status: response.status,
        // The status is all that a "not found" page says.
        body: if fact.is_none() && !is_rpc {
            Bytes::from(response.status.to_string())
        } else {
            response.body
        },
        fetched_at,
        fact,
    })
}
