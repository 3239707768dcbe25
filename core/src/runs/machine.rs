//! A run as its host sees it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{self, Wake, Waker};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use super::context::Context;
use super::solving::{SolveCall, Solved};
use crate::fetch::{Millis, Request, RequestId, Response, TransportError};

/// What a run asks of its host. `E` is the news that it tells on the way, and `T` its result.
#[non_exhaustive]
pub enum Step<E, T> {
    /// Start this request and poll again. Pass its outcome to [`Run::handle`].
    Send(Request),
    /// Read what is stored under the key, and pass it to [`Run::loaded`].
    Load(RequestId, Key),
    /// Store these bytes whole or not at all, and then call [`Run::stored`].
    Store(RequestId, Key, Bytes),
    /// Add this text as a line to the end of a file, and then call [`Run::stored`].
    Append(RequestId, Key, String),
    /// Pass the names of the files in this folder to [`Run::listed`].
    List(RequestId, Key),
    /// Start this call and poll again. Pass what came of it to [`Run::solved`].
    Solve(RequestId, SolveCall),
    /// Show or write this news before polling again. The run takes the next poll to mean that it
    /// was delivered.
    Emit(E),
    /// Poll again at this time, or as soon as something has been handed back.
    Wait(Millis),
    /// The run's result. Drop whatever is still in flight.
    Done(T),
}

/// The name of something that a host stores.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Key {
    /// Which of the user's folders or files it belongs to.
    pub place: Place,
    /// A relative path within that place, with `/` between its parts.
    pub path: String,
}

/// Where a host stores things. The host decides which folder or file each place is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Place {
    /// Evidence that is final, kept so that it need not be fetched again.
    Cache,
    /// The run's results.
    Output,
    /// Where a watch has got to.
    Position,
    /// The archive that a backtest writes, from which it can be repeated offline.
    Archive,
    /// The archive from which a backtest is repeated.
    Replay,
    /// A backtest's archive of competition records.
    Records,
    /// A backtest's archive of the solvers' responses.
    Responses,
}

impl Place {
    pub(crate) fn key(self, path: impl Into<String>) -> Key {
        Key { place: self, path: path.into() }
    }
}

/// A command in progress. The [module](super) describes how a host drives it.
pub struct Run<E, T> {
    context: Context<E>,
    /// `None` once it has ended.
    work: Option<LocalBoxFuture<'static, T>>,
    /// Held back until every step before it has been taken.
    result: Option<T>,
    has_news: Arc<WakeSignal>,
}

/// Raised when something that the work waits for has happened.
struct WakeSignal(AtomicBool);

impl Wake for WakeSignal {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl<E, T> Run<E, T> {
    /// `work` may wait only for what it asks of its context.
    pub(crate) fn new<F>(work: impl FnOnce(Context<E>) -> F) -> Self
    where
        F: Future<Output = T> + 'static,
    {
        let context = Context::new();
        Self {
            work: Some(work(context.clone()).boxed_local()),
            context,
            result: None,
            has_news: Arc::new(WakeSignal(AtomicBool::new(true))),
        }
    }

    /// The next thing to do. `now` must never go back.
    pub fn poll(&mut self, now: Millis) -> Step<E, T> {
        self.context.advance_to(now);
        loop {
            if let Some(step) = self.context.next_step() {
                return step;
            }
            if let Some(result) = self.result.take() {
                return Step::Done(result);
            }
            let has_news = self.has_news.0.swap(false, Ordering::Relaxed);
            let Some(work) = self.work.as_mut().filter(|_| has_news) else {
                return Step::Wait(self.context.next_timer().unwrap_or(Millis::MAX));
            };
            let waker = Waker::from(Arc::clone(&self.has_news));
            if let task::Poll::Ready(result) =
                work.poll_unpin(&mut task::Context::from_waker(&waker))
            {
                self.work = None;
                self.result = Some(result);
            }
        }
    }

    /// Takes in the response to a [`Step::Send`], or the reason why there is none.
    pub fn handle(&mut self, id: RequestId, outcome: Result<Response, TransportError>) {
        self.context.mailbox().responses.answer(id, outcome);
    }

    /// Takes in what a [`Step::Load`] found: `None` if nothing is stored there, or an error that
    /// names the file and the cause.
    pub fn loaded(&mut self, id: RequestId, outcome: Result<Option<Bytes>, String>) {
        self.context.mailbox().loads.answer(id, outcome);
    }

    /// Takes in what a [`Step::List`] found. A folder that does not exist has no files.
    pub fn listed(&mut self, id: RequestId, outcome: Result<Vec<String>, String>) {
        self.context.mailbox().lists.answer(id, outcome);
    }

    /// Takes in what came of a [`Step::Solve`].
    pub fn solved(&mut self, id: RequestId, solved: Solved) {
        self.context.mailbox().solves.answer(id, solved);
    }

    /// Takes in how a [`Step::Store`] or [`Step::Append`] ended. An error names the file and the
    /// cause.
    pub fn stored(&mut self, id: RequestId, outcome: Result<(), String>) {
        self.context.mailbox().stores.answer(id, outcome);
    }

    /// Asks the run to end early, as on Ctrl-C. Go on polling: it still says what it has covered.
    pub fn stop(&mut self) {
        self.context.stop();
    }
}
