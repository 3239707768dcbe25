//! What a node's error says. Providers share no codes, so their words have to be read, here alone.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::wire::lenient::Maybe;

/// The `error` of a JSON-RPC response.
pub(super) struct NodeError {
    pub(super) code: Option<i64>,
    /// `None` unless it is an object with a message.
    pub(super) message: Option<String>,
    /// The message, or else the whole error, in lower case.
    words: String,
}

impl NodeError {
    pub(super) fn read(raw: &RawValue) -> Self {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Fields {
            code: Maybe<i64>,
            message: Maybe<String>,
        }
        let (code, message) = match serde_json::from_str(raw.get()) {
            Ok(Fields { code, message }) => (code.0, message.0),
            // Some nodes send a bare string.
            Err(_) => (None, None),
        };
        let words = message.as_deref().unwrap_or(raw.get()).to_ascii_lowercase();
        Self { code, message, words }
    }

    fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.words.contains(phrase))
    }

    /// Whether the call was made, and reverted.
    pub(super) fn is_revert(&self) -> bool {
        self.message.is_some() && (self.code == Some(3) || self.mentions(&["revert"]))
    }

    /// Whether the node asks for fewer blocks. Only the words tell: -32005 is also a rate limit.
    pub(super) fn is_too_wide(&self) -> bool {
        self.message.is_some()
            && self.mentions(&["range", "blocks", "results", "response size", "logs matched"])
            && self.mentions(&["limit", "exceed", "more than", "too ", "max", "over ", "up to"])
            && !self.mentions(&["head", "pruned", "archive"])
            && !self.mentions(&RATE_LIMIT)
    }

    /// Whether the node plainly says that it was asked too often.
    pub(super) fn is_rate_limit(&self) -> bool {
        self.code == Some(429) || self.mentions(&RATE_LIMIT)
    }

    /// Whether the code is one that providers use for any limit, of rate or of size.
    pub(super) fn is_some_limit(&self) -> bool {
        matches!(self.code, Some(-32005 | -32007 | -32011 | -32012))
    }

    /// Whether this is what BNB's public nodes say to every call for logs. It has the code of a
    /// rate limit, but waiting does not help.
    pub(super) fn is_logs_switched_off(&self) -> bool {
        self.words == "limit exceeded"
    }

    /// Whether the node does not offer the method.
    pub(super) fn is_unknown_method(&self) -> bool {
        self.code == Some(-32601)
    }

    /// Whether asking again may help.
    pub(super) fn is_temporary(&self) -> bool {
        self.code == Some(-32603)
            || self.mentions(&["timeout", "timed out", "try again", "temporar"])
    }
}

const RATE_LIMIT: [&str; 4] = ["rate limit", "too many requests", "request rate", "request limit"];
