//! One job, as its host drives it.

use super::Millis;
use super::conversation::{Conversation, Given, Turn};
use super::evidence::{Evidence, Pending};
use super::http::{Request, RequestId, Response, TransportError};
use super::sources::Sources;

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

/// A running job whose result is a `T`. The [module](super) describes the loop.
pub struct Session<T> {
    job: Job<T>,
    pub(crate) conversation: Conversation,
}

impl<T> Session<T> {
    /// `job` may return [`Pending`] only by passing it on from the evidence.
    pub(crate) fn new(
        sources: &Sources,
        job: impl Fn(&Evidence<'_>) -> Result<T, Pending> + Send + 'static,
    ) -> Self {
        Self { job: Box::new(job), conversation: Conversation::new(sources) }
    }

    /// Sets how long after its first poll the job ends with the evidence it has. The default is a minute.
    pub fn with_time_limit(mut self, limit: Millis) -> Self {
        self.conversation.time_limit = limit;
        self
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.conversation.sources
    }

    /// Lets the job use answers that the run has already.
    pub(crate) fn knowing<'a>(mut self, given: impl IntoIterator<Item = &'a Given>) -> Self {
        given.into_iter().for_each(|given| self.conversation.learn(given));
        self
    }

    /// The number of requests that have come back and the number sent, for a progress display.
    pub fn progress(&self) -> (u64, u64) {
        self.conversation.progress()
    }

    /// The next thing to do.
    pub fn poll(&mut self, now: Millis) -> Poll<T> {
        loop {
            match self.conversation.turn(now) {
                Turn::RunJob => {
                    if let Some(output) = self.run_job(now) {
                        return Poll::Done(output);
                    }
                }
                Turn::Send(request) => return Poll::Send(request),
                Turn::Wait(until) => return Poll::Wait(until),
                Turn::Load(_) => {}
            }
        }
    }

    /// The job's result, if the evidence is enough for one.
    pub(crate) fn run_job(&mut self, now: Millis) -> Option<T> {
        let mut output = None;
        self.conversation.run_job(now, &mut |evidence| {
            output = (self.job)(evidence).ok();
            output.is_some()
        });
        output
    }

    /// Takes in the response to a request, or the reason why there is none.
    pub fn handle(
        &mut self,
        id: RequestId,
        outcome: Result<Response, TransportError>,
        now: Millis,
    ) {
        self.conversation.handle(id, outcome, now);
    }
}
