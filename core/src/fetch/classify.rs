//! What a response means: a reply, or a failure and what to do about it.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Millis;
use super::gzip::MAX_RESPONSE_BYTES;
use super::http::{Response, TransportError};
use super::need::{Fact, Query, Want};
use super::node_error::NodeError;

/// What a response amounts to.
pub(super) enum Reading {
    /// The fact, or the endpoint's word that there is none.
    Reply(Option<Fact>),
    Failure(Failure),
}

/// Why a request gave no reply.
pub(super) struct Failure {
    pub(super) remedy: Remedy,
    /// May hold outside text and keys.
    pub(super) cause: String,
    /// The endpoint plainly said that it was asked too often.
    pub(super) is_rate_limit: bool,
    /// The node said that it does not have the method.
    pub(super) is_unknown_method: bool,
}

/// What the scheduler should do after a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Remedy {
    Retry,
    /// Rate limited: leave the endpoint alone, for this long if it says.
    BackOff(Option<Millis>),
    /// The endpoint would say the same again.
    AskAnother,
}

pub(super) fn failure(remedy: Remedy, cause: impl Into<String>) -> Failure {
    Failure { remedy, cause: cause.into(), is_rate_limit: false, is_unknown_method: false }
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

pub(super) fn classify(want: &Want, response: &Response) -> Reading {
    let parse = |payload: &Bytes| match (want.parse)(payload) {
        Ok(fact) => Reading::Reply(Some(fact)),
        Err(_) if payload.trim_ascii_start().starts_with(b"<") => {
            Reading::Failure(by_status(response))
        }
        Err(cause) => Reading::Failure(failure(Remedy::Retry, format!("the answer is {cause}"))),
    };
    match (&want.query, response.status) {
        (Query::Rpc { method, .. }, _) => match open_envelope(method, response) {
            Ok(Some(payload)) => parse(&response.body.slice_ref(payload.get().as_bytes())),
            Ok(None) => Reading::Reply(None),
            Err(failure) => Reading::Failure(failure),
        },
        (_, 200) => parse(&response.body),
        // The bucket answers 403 for a key that it does not have.
        (_, 404) | (Query::Bucket { .. }, 403) => Reading::Reply(None),
        _ => Reading::Failure(by_status(response)),
    }
}

fn by_status(response: &Response) -> Failure {
    let is_html = response.body.trim_ascii_start().starts_with(b"<");
    match response.status {
        200 if is_html => failure(Remedy::Retry, "the answer is an HTML page, not JSON"),
        200 => failure(Remedy::Retry, "the answer is not a JSON-RPC response"),
        429 => Failure {
            is_rate_limit: true,
            ..failure(Remedy::BackOff(response.retry_after), "HTTP 429, rate limited")
        },
        503 if response.retry_after.is_some() => {
            failure(Remedy::BackOff(response.retry_after), "HTTP 503")
        }
        status @ (408 | 500..) => failure(Remedy::Retry, format!("HTTP {status}")),
        status => failure(Remedy::AskAnother, format!("HTTP {status}")),
    }
}

/// A JSON-RPC response.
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

/// The result, or the error object of a call that reverted or a range that is too wide.
fn open_envelope<'a>(
    method: &str,
    response: &'a Response,
) -> Result<Option<&'a RawValue>, Failure> {
    match serde_json::from_slice(&response.body) {
        Ok(Envelope { error: Some(raw), .. }) => {
            let error = NodeError::read(raw);
            match method {
                "eth_call" if error.is_revert() => Ok(Some(raw)),
                "eth_getLogs" if error.is_too_wide() => Ok(Some(raw)),
                "eth_getLogs" if error.is_logs_switched_off() && response.status != 429 => {
                    Err(Failure { remedy: Remedy::AskAnother, ..by_error(&error, raw, response) })
                }
                _ => Err(by_error(&error, raw, response)),
            }
        }
        Ok(Envelope { result: Some(result), .. }) if response.status == 200 => {
            Ok(Some(result).filter(|result| result.get() != "null"))
        }
        _ => Err(by_status(response)),
    }
}

fn by_error(error: &NodeError, raw: &RawValue, response: &Response) -> Failure {
    let is_rate_limit = response.status == 429 || error.is_rate_limit();
    let remedy = if error.is_unknown_method() {
        Remedy::AskAnother
    } else if is_rate_limit || error.is_some_limit() {
        Remedy::BackOff(response.retry_after)
    } else if response.status >= 500 || error.is_temporary() {
        Remedy::Retry
    } else {
        Remedy::AskAnother
    };
    let message = error.message.as_deref().unwrap_or(raw.get());
    let cause = match error.code {
        Some(code) => format!("error {code}, {message}"),
        None => format!("error, {message}"),
    };
    Failure { remedy, cause, is_rate_limit, is_unknown_method: error.is_unknown_method() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(status: u16, error: &str) -> Failure {
        let response = Response::new(status, format!(r#"{{"error":{error}}}"#));
        open_envelope("eth_getLogs", &response).err().unwrap()
    }

    #[test]
    fn a_rate_limit_is_known_by_its_status_its_code_or_its_words() {
        assert!(refusal(429, r#"{"code":-32000,"message":"capacity exceeded"}"#).is_rate_limit);
        assert!(refusal(200, r#"{"code":429,"message":"slow down"}"#).is_rate_limit);
        assert!(refusal(200, r#""Too Many Requests""#).is_rate_limit);
        // This may be a limit on the answer's size, which a narrower range would meet.
        let unclear = refusal(200, r#"{"code":-32005,"message":"daily limit reached"}"#);
        assert_eq!((unclear.is_rate_limit, unclear.remedy), (false, Remedy::BackOff(None)));
        let switched_off = refusal(200, r#"{"code":-32005,"message":"limit exceeded"}"#);
        assert_eq!(switched_off.remedy, Remedy::AskAnother);
    }

    #[test]
    fn an_error_without_a_code_is_not_given_one() {
        assert_eq!(refusal(200, r#"{"message":"no"}"#).cause, "error, no");
    }
}
