//! Answers that one job of a run fetched, kept for the others if they cannot change.
//!
//! Only the bytes are kept. Each job parses and checks them as if they had just arrived, and cites
//! them with the endpoint and the time that they really came from.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use super::cache::CacheFile;
use super::need::{Lifetime, Query};
use super::sources::Endpoint;

/// Small answers, such as a token's symbol, have their own shelf, so that a few records of a
/// megabyte each cannot push them all out.
const SMALL_ANSWER_BYTES: usize = 4 << 10;
const SHELF_BYTES: usize = 4 << 20;
/// Roughly what an entry takes in the maps, besides its key and its body.
const ENTRY_BYTES: usize = 256;

/// A request to one endpoint: its URL, and its body if it has one.
pub(super) type RequestKey = (String, Option<String>);

/// A response that gave a fact, or said that there is none.
#[derive(Clone)]
pub(super) struct KeptAnswer {
    pub(super) status: u16,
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
    /// What each node has said of a method that it does not have, by its URL and the method.
    refusals: BTreeMap<(String, String), String>,
    /// Whether answers that move with the head of the chain are kept too.
    holds_head_still: bool,
    /// Final answers on their way to the host's cache. `None` if it has none.
    unsaved: Option<Vec<(CacheFile, KeptAnswer)>>,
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

    /// Keeps an answer if its lifetime allows, and tells whether it is final.
    pub(super) fn offer(
        &self,
        endpoint: &Endpoint,
        query: &Query,
        lifetime: Lifetime,
        answer: KeptAnswer,
    ) -> bool {
        let mut shelves = self.shelves();
        let is_final = match lifetime {
            Lifetime::Final => true,
            Lifetime::WithBlock(block) => {
                shelves.finalized.get(&endpoint.url).is_some_and(|finalized| block <= *finalized)
            }
            Lifetime::NamesFinalized(block) => {
                shelves.finalized.insert(endpoint.url.clone(), block);
                false
            }
            Lifetime::Passing | Lifetime::Run | Lifetime::WithHead => false,
        };
        let lasts_the_run = match lifetime {
            Lifetime::Run => true,
            Lifetime::WithHead | Lifetime::NamesFinalized(_) => shelves.holds_head_still,
            _ => is_final,
        };
        let key = (endpoint.url_of(query), query.post_body());
        if is_final && let Some(unsaved) = &mut shelves.unsaved {
            unsaved.push((CacheFile::of(&key), answer.clone()));
        }
        if lasts_the_run {
            shelves.put(key, answer);
        }
        is_final
    }

    /// Takes back an answer that was read from the host's cache.
    pub(super) fn restore(&self, key: RequestKey, answer: KeptAnswer) {
        self.shelves().put(key, answer);
    }

    pub(super) fn note_refusal(&self, endpoint: &Endpoint, method: &str, cause: String) {
        self.shelves().refusals.insert((endpoint.url.clone(), method.to_owned()), cause);
    }

    /// What a node said earlier in the run, if it does not have `method`.
    pub(super) fn refusal(&self, endpoint: &Endpoint, method: &str) -> Option<String> {
        let shelves = self.shelves();
        let is_known = shelves.holds_head_still && !shelves.refusals.is_empty();
        is_known
            .then(|| shelves.refusals.get(&(endpoint.url.clone(), method.to_owned())).cloned())?
    }

    /// For a run over the past: the latest, safe and finalized block are each asked for once, and
    /// so is a method that a node does not have.
    pub(crate) fn hold_head_still(&self) {
        self.shelves().holds_head_still = true;
    }

    /// From now on, jobs look in the host's cache first, and final answers are written to it.
    pub(crate) fn use_cache(&self) {
        self.shelves().unsaved.get_or_insert_default();
    }

    pub(super) fn has_cache(&self) -> bool {
        self.shelves().unsaved.is_some()
    }

    /// The files that are due to be written to the cache.
    pub(crate) fn take_unsaved(&self) -> Vec<(CacheFile, Vec<u8>)> {
        let unsaved = self.shelves().unsaved.as_mut().map(std::mem::take);
        let file = |(file, answer): (CacheFile, _)| file.write(&answer).map(|bytes| (file, bytes));
        unsaved.into_iter().flatten().filter_map(file).collect()
    }

    pub(crate) fn clear(&self) {
        let mut shelves = self.shelves();
        let unsaved = shelves.unsaved.as_ref().map(|_| Vec::new());
        let holds_head_still = shelves.holds_head_still;
        *shelves = Shelves { holds_head_still, unsaved, ..Shelves::default() };
    }
}

impl Shelves {
    fn put(&mut self, key: RequestKey, answer: KeptAnswer) {
        let is_small = answer.body.len() <= SMALL_ANSWER_BYTES;
        if is_small { &mut self.small } else { &mut self.large }.put(key, answer);
    }
}

/// Answers up to [`SHELF_BYTES`]. The one that has gone unused the longest makes room.
#[derive(Default)]
struct Shelf {
    /// Each answer with the turn at which it was last used.
    answers: BTreeMap<RequestKey, (u64, KeptAnswer)>,
    by_turn: BTreeMap<u64, RequestKey>,
    turn: u64,
    bytes: usize,
}

fn size((url, body): &RequestKey, answer: &KeptAnswer) -> usize {
    ENTRY_BYTES + 2 * (url.len() + body.as_ref().map_or(0, String::len)) + answer.body.len()
}

impl Shelf {
    fn get(&mut self, key: &RequestKey) -> Option<KeptAnswer> {
        let answer = self.take(key)?;
        self.put(key.clone(), answer.clone());
        Some(answer)
    }

    fn take(&mut self, key: &RequestKey) -> Option<KeptAnswer> {
        let (turn, answer) = self.answers.remove(key)?;
        self.by_turn.remove(&turn);
        self.bytes -= size(key, &answer);
        Some(answer)
    }

    fn put(&mut self, key: RequestKey, answer: KeptAnswer) {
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
        let answer = |bytes| KeptAnswer {
            status: 200,
            body: vec![0; bytes].into(),
            fetched_at: String::new(),
        };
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
