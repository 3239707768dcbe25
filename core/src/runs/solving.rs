//! A call to the user's solvers. Unlike a request, it is timed, and never retried or cached.

use bytes::Bytes;

use crate::fetch::{Millis, Response, TransportError};

/// Microseconds since 1970.
pub type Micros = u64;

/// One auction for the host to POST to `/solve` of every solver at once.
#[non_exhaustive]
pub struct SolveCall {
    /// Give up on a solver with [`TransportError::TimedOut`] after this long.
    pub timeout: Millis,
    /// Give up on it with [`TransportError::TooLarge`] past this many bytes.
    pub max_bytes: usize,
    pub(super) request: Box<dyn FnOnce(Micros) -> Vec<u8>>,
}

impl SolveCall {
    /// The JSON to send, with a deadline counted from `sent_at`. Solvers compare it with their own
    /// clocks, so read the wall clock for it just before sending.
    pub fn into_request(self, sent_at: Micros) -> Bytes {
        (self.request)(sent_at).into()
    }
}

/// What came of a [`SolveCall`].
pub struct Solved {
    /// The time that was given to [`SolveCall::into_request`].
    pub sent_at: Micros,
    /// For each solver in order: the time from the first byte sent to the last received, and its
    /// response.
    pub replies: Vec<(Millis, Result<Response, TransportError>)>,
}
