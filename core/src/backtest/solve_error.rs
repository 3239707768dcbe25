//! Why a call to a solver gave no solutions to judge.

use std::fmt;

use bytes::Bytes;

use super::official::driver::{DESERIALIZE_ERROR, DTO_ERROR, HTTP_ERROR};
use super::official::report::Rejection;
use super::row::{Entry, Outcome};
use crate::text::excerpt;

/// How many characters of an engine's error a row keeps. An archive of responses has the rest.
const MAX_TEXT: usize = 1000;

/// What an engine wrote, as one line.
pub(super) fn engine_text(text: &[u8]) -> String {
    let start = String::from_utf8_lossy(text.get(..8 * MAX_TEXT).unwrap_or(text));
    excerpt(&start.split_whitespace().collect::<Vec<_>>().join(" "), MAX_TEXT)
}

/// Why there is no body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum NoAnswer {
    /// The wait ran out.
    Timeout,
    /// A status other than success, and the text that came with it.
    Status(u16, Bytes),
    /// The response passed the size limit.
    TooLarge,
    /// The connection failed, in the host's words.
    Unreachable(String),
}

/// A failed call. It displays as a row's `solve_error`, in cow-backtester's words.
#[derive(Clone, Copy, Debug)]
pub(super) enum SolveError<'a> {
    NoAnswer(&'a NoAnswer),
    /// The answer came after the budget.
    Late,
    /// The answer is not a JSON object.
    BadJson,
    /// The answer has no list of solutions.
    BadSchema,
}

impl SolveError<'_> {
    /// Its name, by which failures are counted.
    fn key(self) -> String {
        match self {
            Self::NoAnswer(NoAnswer::Timeout) => "timeout",
            Self::NoAnswer(NoAnswer::Status(status, _)) => return format!("http_{status}"),
            Self::NoAnswer(NoAnswer::TooLarge) => "response_too_large",
            Self::NoAnswer(NoAnswer::Unreachable(_)) => "unreachable",
            Self::Late => "late",
            Self::BadJson => "bad_json",
            Self::BadSchema => "bad_schema",
        }
        .to_owned()
    }

    /// How it counts, and the label that CoW's driver gives it.
    fn outcome(self) -> (Outcome, &'static str) {
        match self {
            Self::Late | Self::NoAnswer(NoAnswer::Timeout) => {
                (Outcome::DeadlineMiss, "DeadlineExceeded")
            }
            Self::NoAnswer(_) => (Outcome::Transport, HTTP_ERROR),
            Self::BadJson => (Outcome::Transport, DESERIALIZE_ERROR),
            Self::BadSchema => (Outcome::Transport, DTO_ERROR),
        }
    }

    /// The solver's entry in the row.
    pub(super) fn entry(self) -> Entry {
        let (outcome, label) = self.outcome();
        Entry {
            solve_error: Some(self.to_string()),
            driver_result: Some(label.to_owned()),
            outcome,
            ..Entry::default()
        }
    }

    /// The driver's verdict, where it has no body to read in time.
    pub(super) fn rejection(self) -> Rejection {
        let text = match self {
            Self::NoAnswer(NoAnswer::Status(_, text)) => engine_text(text),
            Self::NoAnswer(NoAnswer::Unreachable(cause)) => excerpt(cause, MAX_TEXT),
            _ => String::new(),
        };
        Rejection { detail: text, ..Rejection::new(self.outcome().1, &self.key(), "") }
    }
}

impl fmt::Display for SolveError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAnswer(NoAnswer::Unreachable(cause)) => write!(f, "{} ({cause})", self.key()),
            _ => f.write_str(&self.key()),
        }
    }
}

impl Entry {
    /// The `solve_error` of a stored row, without the cause in brackets.
    pub(super) fn error_key(&self) -> Option<&str> {
        self.solve_error.as_deref()?.split(" (").next()
    }

    /// Whether an answer came, but after the budget.
    pub(super) fn is_late(&self) -> bool {
        self.solve_error == Some(SolveError::Late.key())
    }
}
