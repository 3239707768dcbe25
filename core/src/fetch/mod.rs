//! What jobs need, what came back, and the scheduler between the two.
//!
//! A job is a function of the evidence so far: it either names all that it now needs, or gives
//! its result. A [`Session`] turns needs into HTTP requests and owns retries, rotation, pacing and
//! redaction. A failure is evidence too, so a session always ends. A host loops:
//!
//! 1. Call [`Session::poll`] with the time.
//! 2. On [`Poll::Send`], start the request, and poll again without waiting for it.
//! 3. On [`Poll::Wait`], sleep until then or until a response arrives, and pass each response to
//!    [`Session::handle`].
//! 4. On [`Poll::Done`], drop whatever is still in flight.

pub(crate) mod bounds;
mod cache;
mod classify;
mod conversation;
pub(crate) mod evidence;
mod gzip;
mod http;
mod kept;
mod log_habits;
pub(crate) mod need;
mod node_error;
pub(crate) mod orders;
mod redact;
pub(crate) mod saved;
mod schedule;
mod session;
mod sources;
pub(crate) mod tokens;

pub use self::http::{Request, RequestId, Response, TransportError};
pub(crate) use conversation::{Conversation, Given, Lookup, Turn};
pub(crate) use gzip::{Unreadable, gunzip, inflate, inflate_auction};
pub(crate) use kept::Kept;
pub(crate) use log_habits::{LogHabits, WIDEST_SPAN};
pub use redact::{Secrets, masked, masked_node};
pub use session::{Poll, Session};
pub use sources::{Endpoints, EndpointsError, Sources};
pub(crate) use sources::{NO_NODE, Node};

/// Milliseconds since 1970, from the host's clock.
pub type Millis = u64;
