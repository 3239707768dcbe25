//! What a response means: a reply, or a failure and what to do about it.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Millis;
use super::gzip::MAX_RESPONSE_BYTES;
use super::http::{Response, TransportError};
use super::need::{Fact, Query, Want};
use crate::wire::lenient::Maybe;

pub(super) enum Verdict {
    /// The fact, or the endpoint's word that there is none.
    Reply(Option<Fact>),
    Failure(Failure),
}

pub(super) struct Failure {
    pub(super) remedy: Remedy,
    /// May hold outside text and keys.
    pub(super) cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Remedy {
    Retry,
    /// Rate limited: leave the endpoint alone, for this long if it says.
    BackOff(Option<Millis>),
    /// The endpoint would say the same again.
    AskAnother,
}

fn failure(remedy: Remedy, cause: impl Into<String>) -> Failure {
    Failure { remedy, cause: cause.into() }
}

impl From<TransportError> for Failure {
    fn from(error: TransportError) -> Self {
        match error {
            TransportError::TimedOut => failure(Remedy::Retry, "no answer in time"),
            TransportError::TooLarge => failure(
                Remedy::AskAnother,
                format!("the answer is over the limit of {} MiB", MAX_RESPONSE_BYTES >> 20),
            ),
            TransportError::Failed(cause) => failure(Remedy::Retry, cause),
        }
    }
}

pub(super) fn classify(want: &Want, response: &Response) -> Verdict {
    let parse = |payload: &Bytes| match (want.parse)(payload) {
        Ok(fact) => Verdict::Reply(Some(fact)),
        Err(_) if payload.trim_ascii_start().starts_with(b"<") => {
            Verdict::Failure(by_status(response))
        }
        Err(cause) => Verdict::Failure(failure(Remedy::Retry, format!("the answer is {cause}"))),
    };
    match (&want.query, response.status) {
        (Query::Rpc { method, .. }, _) => match open_envelope(method, response) {
            Ok(Some(payload)) => parse(&response.body.slice_ref(payload.get().as_bytes())),
            Ok(None) => Verdict::Reply(None),
            Err(failure) => Verdict::Failure(failure),
        },
        (_, 200) => parse(&response.body),
        // The bucket answers 403 for a key that it does not have.
        (_, 404) | (Query::Bucket { .. }, 403) => Verdict::Reply(None),
        _ => Verdict::Failure(by_status(response)),
    }
}

fn by_status(response: &Response) -> Failure {
    let is_html = response.body.trim_ascii_start().starts_with(b"<");
    match response.status {
        200 if is_html => failure(Remedy::Retry, "the answer is an HTML page, not JSON"),
        200 => failure(Remedy::Retry, "the answer is not a JSON-RPC response"),
        429 => failure(Remedy::BackOff(response.retry_after), "HTTP 429, rate limited"),
        503 if response.retry_after.is_some() => {
            failure(Remedy::BackOff(response.retry_after), "HTTP 503")
        }
        status @ (408 | 500..) => failure(Remedy::Retry, format!("HTTP {status}")),
        status => failure(Remedy::AskAnother, format!("HTTP {status}")),
    }
}

#[derive(Deserialize)]
struct Envelope<'a> {
    /// Absent and null differ: only null says that there is no such thing.
    #[serde(borrow, default, deserialize_with = "present")]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

fn present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Option<&'de RawValue>, D::Error> {
    <&RawValue>::deserialize(value).map(Some)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RpcError {
    code: Maybe<i64>,
    message: Maybe<String>,
}

/// The result, or the error object of a call that reverted or a range that is too wide.
fn open_envelope<'a>(
    method: &str,
    response: &'a Response,
) -> Result<Option<&'a RawValue>, Failure> {
    match serde_json::from_slice(&response.body) {
        Ok(Envelope { error: Some(raw), .. }) => {
            let error: RpcError = serde_json::from_str(raw.get()).unwrap_or_default();
            let (code, message) =
                (error.code.0.unwrap_or_default(), error.message.0.as_deref().unwrap_or(raw.get()));
            if method == "eth_call"
                && error.message.0.is_some()
                && (code == 3 || message.contains("revert"))
            {
                return Ok(Some(raw));
            }
            if method == "eth_getLogs" && error.message.0.is_some() && is_too_wide(message) {
                return Ok(Some(raw));
            }
            Err(failure(remedy(code, message, response), format!("error {code}, {message}")))
        }
        Ok(Envelope { result: Some(result), .. }) if response.status == 200 => {
            Ok(Some(result).filter(|result| result.get() != "null"))
        }
        _ => Err(by_status(response)),
    }
}

pub(crate) fn mentions_rate_limit(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    ["rate limit", "too many requests"].iter().any(|phrase| message.contains(phrase))
}

/// Whether a node asks for fewer blocks. Only the words tell: -32005 is also a rate limit.
fn is_too_wide(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    mentions(&["range", "blocks", "results", "response size", "logs matched"])
        && mentions(&["limit", "exceed", "more than", "too ", "max", "over ", "up to"])
        && !mentions(&["head", "pruned", "archive"])
        && !mentions_rate_limit(&message)
}

/// Providers share no codes, so status, code and message are read together.
fn remedy(code: i64, message: &str, response: &Response) -> Remedy {
    let message = message.to_ascii_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    let rate_limited = response.status == 429
        || matches!(code, 429 | -32005 | -32007 | -32011 | -32012)
        || mentions_rate_limit(&message);
    let passing = response.status >= 500
        || code == -32603
        || mentions(&["timeout", "timed out", "try again", "temporar"]);
    match code {
        -32601 => Remedy::AskAnother,
        _ if rate_limited => Remedy::BackOff(response.retry_after),
        _ if passing => Remedy::Retry,
        _ => Remedy::AskAnother,
    }
}
