//! A watch's position file: the whole state as JSON, and then a line for each later change.
//!
//! The file is written afresh once its changes outweigh the state. So what a watch writes grows in
//! step with its events, however many are waiting.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::auditor::{Error, News};
use crate::audit::{Event, Watch, WatchChange};
use crate::runs::context::Context;
use crate::runs::json::indented;
use crate::runs::machine::{Key, Place};

/// Fewer bytes of changes than this never cause the file to be written afresh.
const FEW_BYTES: usize = 64 << 10;

/// All that a watch must remember. In its file, a line for each later change may follow.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct State {
    #[serde(flatten)]
    pub(super) watch: Watch,
    /// Events that the host has not been told.
    pub(super) unprinted: VecDeque<Event>,
    /// Alerts that the webhook has not taken.
    pub(super) unposted: VecDeque<Event>,
}

/// One line after the state.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Change {
    /// The watch has moved on, and has these events to tell.
    Found { watch: WatchChange, events: Vec<Event>, has_webhook: bool },
    /// The host has been told the oldest event.
    Printed,
    /// The webhook has taken the alert with this sequence number.
    Posted(Option<u64>),
}

impl State {
    pub(super) fn new(watch: Watch) -> Self {
        Self { watch, unprinted: VecDeque::new(), unposted: VecDeque::new() }
    }

    /// The state with its changes. A last line that a kill has cut short was never acted on.
    pub(super) fn read(file: &[u8]) -> Result<Self, serde_json::Error> {
        let mut reader = serde_json::Deserializer::from_slice(file);
        let mut state = Self::deserialize(&mut reader)?;
        for change in reader.into_iter::<Change>() {
            match change {
                Err(error) if error.is_eof() => break,
                Err(error) => return Err(error),
                Ok(Change::Found { watch, events, has_webhook }) => {
                    state.watch.apply(watch);
                    state.queue(events, has_webhook);
                }
                Ok(Change::Printed) => drop(state.unprinted.pop_front()),
                Ok(Change::Posted(sequence)) => state.strike_off(sequence),
            }
        }
        Ok(state)
    }

    pub(super) fn queue(&mut self, events: Vec<Event>, has_webhook: bool) {
        self.unposted.extend(events.iter().filter(|it| has_webhook && it.is_alert()).cloned());
        self.unprinted.extend(events);
    }

    /// Forgets an alert that the webhook has taken.
    pub(super) fn strike_off(&mut self, sequence: Option<u64>) {
        if let Some(position) = self.unposted.iter().position(|it| it.sequence == sequence) {
            self.unposted.remove(position);
        }
    }
}

/// The writer of the file.
pub(super) struct PositionFile {
    context: Context<News>,
    /// How many more bytes of changes it takes before it is written afresh.
    room: usize,
}

impl PositionFile {
    pub(super) fn key() -> Key {
        Place::Position.key("position.json")
    }

    /// Its first write is the whole state, which also does away with a torn last line.
    pub(super) fn new(context: &Context<News>) -> Self {
        Self { context: context.clone(), room: 0 }
    }

    /// Saves a change that `state` already has.
    pub(super) async fn note(&mut self, change: &Change, state: &State) -> Result<(), Error> {
        let line = serde_json::to_string(change)
            .map_err(|error| Error::Position(format!("cannot write JSON ({error})")))?;
        let Some(room) = self.room.checked_sub(line.len()) else {
            return self.write_afresh(state).await;
        };
        self.room = room;
        self.context.append(Self::key(), line).await.map_err(Error::Position)
    }

    pub(super) async fn write_afresh(&mut self, state: &State) -> Result<(), Error> {
        let bytes = indented(state).map_err(Error::Position)?;
        self.room = bytes.len().max(FEW_BYTES);
        self.context.store(Self::key(), bytes).await.map_err(Error::Position)
    }
}
