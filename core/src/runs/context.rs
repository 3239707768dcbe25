//! A host as its run sees it: each method becomes a [`Step`], and ends when the host has answered.

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, VecDeque};
use std::future::pending;
use std::pin::pin;
use std::rc::Rc;

use bytes::Bytes;
use futures_channel::oneshot::{self, Receiver, Sender};
use futures_util::future::{Either, select};

use super::machine::{Key, Step};
use super::solving::{SolveCall, Solved};
use crate::fetch::{Millis, Request, RequestId, Response, TransportError};

/// A run's only way to the outside. Its clones all speak to the same host.
pub(crate) struct Context<E>(Rc<RefCell<Mailbox<E>>>);

impl<E> Clone for Context<E> {
    fn clone(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}

/// All that is on its way between a run and its host.
pub(super) struct Mailbox<E> {
    now: Millis,
    last_id: u64,
    asked: VecDeque<Asked<E>>,
    pub(super) responses: Waiting<Result<Response, TransportError>>,
    pub(super) loads: Waiting<Result<Option<Bytes>, String>>,
    pub(super) stores: Waiting<Result<(), String>>,
    pub(super) lists: Waiting<Result<Vec<String>, String>>,
    pub(super) solves: Waiting<Solved>,
    /// By the time at which each is due.
    timers: BTreeMap<(Millis, RequestId), Sender<()>>,
    /// Those that wait for [`Run::stop`](super::Run::stop). `None` once it has been called.
    until_stopped: Option<Vec<Sender<()>>>,
}

/// A step that the host has yet to take.
enum Asked<E> {
    Send(Request),
    Load(RequestId, Key),
    Store(RequestId, Key, Bytes),
    Append(RequestId, Key, String),
    List(RequestId, Key),
    Solve(RequestId, SolveCall),
    Emit(E, Sender<()>),
}

/// The steps of one kind that the host has yet to answer.
pub(super) struct Waiting<T>(BTreeMap<RequestId, Sender<T>>);

impl<T> Waiting<T> {
    fn new() -> Self {
        Self(BTreeMap::new())
    }

    fn expect(&mut self, id: RequestId) -> Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        self.0.insert(id, sender);
        receiver
    }

    /// An answer that nobody waits for any more is dropped.
    pub(super) fn answer(&mut self, id: RequestId, answer: T) {
        if let Some(sender) = self.0.remove(&id) {
            drop(sender.send(answer));
        }
    }
}

/// Waits for the host. A sender is dropped unanswered only with the whole run.
async fn answered<T>(receiver: Receiver<T>) -> T {
    match receiver.await {
        Ok(answer) => answer,
        Err(oneshot::Canceled) => pending().await,
    }
}

impl<E> Mailbox<E> {
    fn next_id(&mut self) -> RequestId {
        self.last_id += 1;
        RequestId(self.last_id)
    }
}

/// What a run may ask.
impl<E> Context<E> {
    /// The time of the host's latest poll.
    pub(crate) fn now(&self) -> Millis {
        self.0.borrow().now
    }

    pub(crate) async fn sleep_until(&self, time: Millis) {
        if time <= self.now() {
            return;
        }
        let (sender, receiver) = oneshot::channel();
        let id = self.mailbox().next_id();
        self.mailbox().timers.insert((time, id), sender);
        answered(receiver).await;
    }

    pub(crate) async fn sleep(&self, duration: Millis) {
        self.sleep_until(self.now().saturating_add(duration)).await;
    }

    /// Sends one request. It is asked of the host at once, whether or not the result is awaited.
    pub(super) fn send(
        &self,
        mut request: Request,
    ) -> impl Future<Output = Result<Response, TransportError>> + use<E> {
        let mut mailbox = self.mailbox();
        request.id = mailbox.next_id();
        let response = mailbox.responses.expect(request.id);
        mailbox.asked.push_back(Asked::Send(request));
        answered(response)
    }

    /// What is stored under `key`, if anything is.
    pub(crate) async fn load(&self, key: Key) -> Result<Option<Bytes>, String> {
        let id = self.mailbox().next_id();
        let loaded = self.mailbox().loads.expect(id);
        self.mailbox().asked.push_back(Asked::Load(id, key));
        answered(loaded).await
    }

    /// Ends once the bytes are stored, or could not be.
    pub(crate) async fn store(&self, key: Key, bytes: impl Into<Bytes>) -> Result<(), String> {
        let id = self.mailbox().next_id();
        let stored = self.mailbox().stores.expect(id);
        self.mailbox().asked.push_back(Asked::Store(id, key, bytes.into()));
        answered(stored).await
    }

    /// Ends once the line has been added to the end of the file, or could not be.
    pub(crate) async fn append(&self, key: Key, line: String) -> Result<(), String> {
        let id = self.mailbox().next_id();
        let stored = self.mailbox().stores.expect(id);
        self.mailbox().asked.push_back(Asked::Append(id, key, line));
        answered(stored).await
    }

    /// The names of the files in a folder.
    pub(crate) async fn list(&self, folder: Key) -> Result<Vec<String>, String> {
        let id = self.mailbox().next_id();
        let listed = self.mailbox().lists.expect(id);
        self.mailbox().asked.push_back(Asked::List(id, folder));
        answered(listed).await
    }

    /// Sends an auction to every solver, and ends when each has answered or been given up on.
    pub(crate) async fn solve(&self, call: SolveCall) -> Solved {
        let id = self.mailbox().next_id();
        let solved = self.mailbox().solves.expect(id);
        self.mailbox().asked.push_back(Asked::Solve(id, call));
        answered(solved).await
    }

    /// Whether something has been asked that the host has not yet seen. It sees it only once the
    /// run pauses, so long work should come after a pause.
    pub(crate) fn has_steps(&self) -> bool {
        !self.0.borrow().asked.is_empty()
    }

    /// Tells the host some news. Await the result to go on only once it has been delivered.
    pub(crate) fn emit(&self, news: E) -> impl Future<Output = ()> + use<E> {
        let (sender, receiver) = oneshot::channel();
        self.mailbox().asked.push_back(Asked::Emit(news, sender));
        answered(receiver)
    }

    /// Tells the host some news that nothing waits for, such as progress.
    pub(crate) fn notify(&self, news: E) {
        drop(self.emit(news));
    }

    /// The result of `work`, or `None` if the host stops the run first.
    pub(crate) async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let (sender, stopped) = oneshot::channel();
        {
            let mut mailbox = self.mailbox();
            let waiting = mailbox.until_stopped.as_mut()?;
            waiting.retain(|sender| !sender.is_canceled());
            waiting.push(sender);
        }
        match select(stopped, pin!(work)).await {
            Either::Left(_) => None,
            Either::Right((result, _)) => Some(result),
        }
    }
}

/// What the machine does for the host.
impl<E> Context<E> {
    pub(super) fn new() -> Self {
        Self(Rc::new(RefCell::new(Mailbox {
            now: 0,
            last_id: 0,
            asked: VecDeque::new(),
            responses: Waiting::new(),
            loads: Waiting::new(),
            stores: Waiting::new(),
            lists: Waiting::new(),
            solves: Waiting::new(),
            timers: BTreeMap::new(),
            until_stopped: Some(Vec::new()),
        })))
    }

    pub(super) fn mailbox(&self) -> RefMut<'_, Mailbox<E>> {
        self.0.borrow_mut()
    }

    /// Sets the time, and wakes all that slept until then.
    pub(super) fn advance_to(&self, now: Millis) {
        let mut mailbox = self.mailbox();
        mailbox.now = now;
        while let Some(timer) = mailbox.timers.first_entry().filter(|timer| timer.key().0 <= now) {
            let _ = timer.remove().send(());
        }
    }

    /// The earliest time that something still sleeps until.
    pub(super) fn next_timer(&self) -> Option<Millis> {
        let mut mailbox = self.mailbox();
        while let Some(timer) = mailbox.timers.first_entry().filter(|it| it.get().is_canceled()) {
            timer.remove();
        }
        mailbox.timers.first_key_value().map(|((time, _), _)| *time)
    }

    pub(super) fn next_step<T>(&self) -> Option<Step<E, T>> {
        Some(match self.mailbox().asked.pop_front()? {
            Asked::Send(request) => Step::Send(request),
            Asked::Load(id, key) => Step::Load(id, key),
            Asked::Store(id, key, bytes) => Step::Store(id, key, bytes),
            Asked::Append(id, key, line) => Step::Append(id, key, line),
            Asked::List(id, key) => Step::List(id, key),
            Asked::Solve(id, call) => Step::Solve(id, call),
            Asked::Emit(news, delivered) => {
                // The work moves on only in a later poll, by when the host has dealt with the news.
                let _ = delivered.send(());
                Step::Emit(news)
            }
        })
    }

    pub(super) fn stop(&self) {
        // Dropping their senders wakes all that wait.
        self.mailbox().until_stopped = None;
    }
}
