//! Answers that one job of a run fetched, kept for the others if they cannot change.
//!
//! Only the bytes are kept. Each job parses and checks them as if they had just arrived, and cites
//! them with the endpoint and the time that they really came from.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use super::need::{Lifetime, Query};
use super::sources::Endpoint;

/// Small answers, such as a token's symbol, have their own shelf, so that a few records of a
/// megabyte each cannot push them all out.
const SMALL_ANSWER_BYTES: usize = 4 << 10;
const SHELF_BYTES: usize = 4 << 20;
/// Roughly what an entry takes in the maps, besides its key and its body.
const ENTRY_BYTES: usize = 256;

/// A request to one endpoint: its URL, and its body if it has one.
type Key = (String, Option<String>);

/// A successful response.
#[derive(Clone)]
pub(super) struct KeptAnswer {
    pub(super) body: Bytes,
    pub(super) fetched_at: String,
}

/// The answers that a run's jobs share, 8 MiB at most. Its clones hold the same ones.
#[derive(Clone, Default)]
pub(crate) struct Kept(Arc<Mutex<Shelves>>);

#[derive(Default)]
struct Shelves {
    small: Shelf,
    large: Shelf,
    /// The newest block that each node has called finalized, by its URL.
    finalized: BTreeMap<String, u64>,
}

impl Kept {
    fn shelves(&self) -> MutexGuard<'_, Shelves> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn get(&self, endpoint: &Endpoint, query: &Query) -> Option<KeptAnswer> {
        let key = (endpoint.url_of(query), query.post_body());
        let mut shelves = self.shelves();
        shelves.small.get(&key).or_else(|| shelves.large.get(&key))
    }

    /// Keeps an answer if its lifetime allows.
    pub(super) fn offer(
        &self,
        endpoint: &Endpoint,
        query: &Query,
        lifetime: Lifetime,
        answer: KeptAnswer,
    ) {
        let mut shelves = self.shelves();
        let is_final = match lifetime {
            Lifetime::Passing => false,
            Lifetime::Final => true,
            Lifetime::WithBlock(block) => {
                shelves.finalized.get(&endpoint.url).is_some_and(|finalized| block <= *finalized)
            }
            Lifetime::NamesFinalized(block) => {
                shelves.finalized.insert(endpoint.url.clone(), block);
                false
            }
        };
        if is_final {
            let is_small = answer.body.len() <= SMALL_ANSWER_BYTES;
            let shelf = if is_small { &mut shelves.small } else { &mut shelves.large };
            shelf.put((endpoint.url_of(query), query.post_body()), answer);
        }
    }

    pub(crate) fn clear(&self) {
        *self.shelves() = Shelves::default();
    }
}

/// Answers up to [`SHELF_BYTES`]. The one that has gone unused the longest makes room.
#[derive(Default)]
struct Shelf {
    /// Each answer with the turn at which it was last used.
    answers: BTreeMap<Key, (u64, KeptAnswer)>,
    by_turn: BTreeMap<u64, Key>,
    turn: u64,
    bytes: usize,
}

fn size((url, body): &Key, answer: &KeptAnswer) -> usize {
    ENTRY_BYTES + 2 * (url.len() + body.as_ref().map_or(0, String::len)) + answer.body.len()
}

impl Shelf {
    fn get(&mut self, key: &Key) -> Option<KeptAnswer> {
        let answer = self.take(key)?;
        self.put(key.clone(), answer.clone());
        Some(answer)
    }

    fn take(&mut self, key: &Key) -> Option<KeptAnswer> {
        let (turn, answer) = self.answers.remove(key)?;
        self.by_turn.remove(&turn);
        self.bytes -= size(key, &answer);
        Some(answer)
    }

    fn put(&mut self, key: Key, answer: KeptAnswer) {
        self.take(&key);
        let size = size(&key, &answer);
        if size > SHELF_BYTES {
            return;
        }
        while self.bytes + size > SHELF_BYTES
            && let Some((_, oldest)) = self.by_turn.pop_first()
        {
            self.take(&oldest);
        }
        self.bytes += size;
        self.turn += 1;
        self.by_turn.insert(self.turn, key.clone());
        self.answers.insert(key, (self.turn, answer));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_shelf_drops_what_has_gone_unused_the_longest() {
        let key = |number: usize| (number.to_string(), None);
        let answer = |bytes| KeptAnswer { body: vec![0; bytes].into(), fetched_at: String::new() };
        let mut shelf = Shelf::default();
        for number in 0..100 {
            shelf.put(key(number), answer(SHELF_BYTES / 10));
            assert!(shelf.get(&key(0)).is_some() && shelf.bytes <= SHELF_BYTES);
        }
        shelf.put(key(100), answer(SHELF_BYTES));
        let is_kept = [1, 99, 100].map(|number| shelf.get(&key(number)).is_some());
        assert_eq!((is_kept, shelf.by_turn.len()), ([false, true, false], 9));
    }
}
