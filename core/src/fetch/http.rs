//! All that passes between a session and its host.

use bytes::Bytes;

use super::Millis;

/// Ties a response to its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub(crate) u64);

/// One HTTP request for the host to send. It has no `Debug`, because the URL may hold a key.
#[derive(Clone)]
#[non_exhaustive]
pub struct Request {
    /// To be passed back with the response.
    pub id: RequestId,
    /// Never to be shown.
    pub url: String,
    /// JSON to POST; a GET without it.
    pub body: Option<String>,
    /// Give up with [`TransportError::TimedOut`] if the whole response takes longer.
    pub timeout: Millis,
    /// Give up with [`TransportError::TooLarge`] past this many bytes.
    pub max_bytes: usize,
}

/// A response with any status. The body may still be gzipped.
#[derive(Clone, Debug)]
pub struct Response {
    pub(crate) status: u16,
    pub(crate) body: Bytes,
    pub(super) retry_after: Option<Millis>,
}

impl Response {
    /// A response without headers of interest.
    pub fn new(status: u16, body: impl Into<Bytes>) -> Self {
        Self { status, body: body.into(), retry_after: None }
    }

    /// Adds the value of the `Retry-After` header, if there was one. A date counts as none.
    pub fn with_retry_after(mut self, header: Option<&str>) -> Self {
        let seconds = header.and_then(|seconds| seconds.trim().parse::<u64>().ok());
        self.retry_after = seconds.map(|seconds| seconds.saturating_mul(1000));
        self
    }
}

/// Why there is no response.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum TransportError {
    /// [`Request::timeout`] ran out.
    TimedOut,
    /// The body passed [`Request::max_bytes`].
    TooLarge,
    /// Anything else, in the host's words. Keys are scrubbed from them.
    Failed(String),
}
