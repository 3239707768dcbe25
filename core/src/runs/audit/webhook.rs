//! Posting alerts. The URL may hold a key, so no message shows it.

use std::collections::{BTreeSet, VecDeque};

use alloy_primitives::B256;
use serde::Serialize;

use crate::audit::Event;
use crate::fetch::{Millis, Request, RequestId, TransportError};
use crate::runs::context::Context;

const TIMEOUT: Millis = 10_000;
const MAX_ANSWER_BYTES: usize = 16 << 20;
/// How many alerts may be refused again in one round, so that a broken webhook is not flooded.
const RETRIES_PER_ROUND: usize = 3;

/// Why an alert was not taken.
pub(super) struct Refusal {
    cause: String,
    /// Whether any other alert would fare the same for now.
    is_down: bool,
}

/// Which of the waiting alerts to post next. One that is refused holds up only the later ones about
/// the same transaction, which may take it back.
#[derive(Default)]
pub(super) struct Outbox {
    /// The sequence numbers of the alerts that have been refused.
    refused: BTreeSet<Option<u64>>,
    /// Retries go on after this alert, so that each gets its turn.
    retried_to: Option<u64>,
    /// Why the last one was refused.
    cause: Option<String>,
}

/// One pass over the waiting alerts.
#[derive(Default)]
pub(super) struct Round {
    /// How many alerts at the front of the queue have been passed over.
    position: usize,
    /// Their transactions.
    held: BTreeSet<Option<B256>>,
    retries: usize,
    is_over: bool,
}

impl Outbox {
    pub(super) fn next<'a>(
        &mut self,
        round: &mut Round,
        waiting: &'a VecDeque<Event>,
    ) -> Option<&'a Event> {
        while !round.is_over
            && let Some(alert) = waiting.get(round.position)
        {
            let has_turn = !self.refused.contains(&alert.sequence)
                || (round.retries < RETRIES_PER_ROUND && alert.sequence > self.retried_to);
            if has_turn && !round.held.contains(&alert.row.tx_hash) {
                return Some(alert);
            }
            round.pass_over(alert);
        }
        if round.retries < RETRIES_PER_ROUND {
            self.retried_to = None;
        }
        None
    }

    pub(super) fn note_taken(&mut self, sequence: Option<u64>) {
        self.refused.remove(&sequence);
    }

    pub(super) fn note_refusal(&mut self, round: &mut Round, alert: &Event, refusal: Refusal) {
        if !self.refused.insert(alert.sequence) {
            round.retries += 1;
            self.retried_to = alert.sequence;
        }
        if refusal.is_down {
            round.is_over = true;
            round.retries = RETRIES_PER_ROUND;
        }
        round.pass_over(alert);
        self.cause = Some(refusal.cause);
    }

    /// What to warn of while a refused alert is waiting.
    pub(super) fn trouble(&self) -> Option<String> {
        let cause = self.cause.as_ref().filter(|_| !self.refused.is_empty())?;
        Some(format!("the webhook did not take an alert ({cause})"))
    }
}

impl Round {
    fn pass_over(&mut self, alert: &Event) {
        self.position += 1;
        self.held.insert(alert.row.tx_hash);
    }
}

/// An event with its headline, which Slack shows from `text` and Discord from `content`.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Alert<'a> {
    text: &'a str,
    content: &'a str,
    #[serde(flatten)]
    event: &'a Event,
}

pub(super) async fn post<E>(context: &Context<E>, url: &str, event: &Event) -> Result<(), Refusal> {
    let refusal = |cause: &str, is_down| Refusal { cause: cause.to_owned(), is_down };
    let headline = event.headline();
    let body = serde_json::to_string(&Alert { text: &headline, content: &headline, event });
    let request = Request {
        id: RequestId(0),
        url: url.to_owned(),
        body: Some(body.map_err(|error| refusal(&error.to_string(), false))?),
        timeout: TIMEOUT,
        max_bytes: MAX_ANSWER_BYTES,
    };
    match context.send(request).await {
        Ok(response) if (200..300).contains(&response.status) => Ok(()),
        Ok(response) => Err(refusal(&format!("HTTP {}", response.status), response.status == 429)),
        Err(TransportError::TimedOut) => Err(refusal("no answer in time", true)),
        Err(TransportError::TooLarge) => Err(refusal("its answer is too large", false)),
        Err(TransportError::Failed(_)) => Err(refusal("no connection", true)),
    }
}
