//! Any job's error, in one shape.

use cowitness_core::{Network, UnknownName, auction, backtest, certify, decode, penalty_cap, runs};
use js_sys::Array;
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};

/// Why there is no result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// A name for the kind of failure that never changes.
    pub code: String,
    /// The cause, and what to do next.
    pub message: String,
    /// The chain whose nodes failed.
    pub network: Option<Network>,
    /// Where on the page the answer can be had instead.
    pub offer: Option<Box<Link>>,
    /// The address of a file that could not be fetched, for saving it by other means.
    pub file_url: Option<String>,
}

/// A link to another result on the page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// Its text.
    pub label: String,
    /// The query of its address.
    pub query: String,
}

impl Failure {
    /// A failure of the host's own.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        let (code, message) = (code.to_owned(), message.into());
        Self { code, message, network: None, offer: None, file_url: None }
    }

    pub(crate) fn internal(cause: &str) -> Self {
        Self::new("internal", format!("cowitness itself failed ({cause}); please report it"))
    }
}

/// It reaches JavaScript as `[code, message]`.
impl From<Failure> for JsValue {
    fn from(failure: Failure) -> Self {
        Array::of2(&failure.code.into(), &failure.message.into()).into()
    }
}

/// What JavaScript threw: `[code, message]`, or else a fault of our own.
impl From<JsValue> for Failure {
    fn from(thrown: JsValue) -> Self {
        let part = |index| thrown.dyn_ref::<Array>()?.get(index).as_string();
        match part(0).zip(part(1)) {
            Some((code, message)) => Self::new(&code, message),
            None => Self::internal(&format!("{thrown:?}")),
        }
    }
}

impl From<UnknownName> for Failure {
    fn from(error: UnknownName) -> Self {
        Self::new("bad_options", error.to_string())
    }
}

impl From<backtest::BodyError> for Failure {
    fn from(error: backtest::BodyError) -> Self {
        Self::new("bad_body", error.to_string())
    }
}

impl From<backtest::SavedRunError> for Failure {
    fn from(error: backtest::SavedRunError) -> Self {
        Self::new("bad_file", format!("this is no usable backtest: {error}"))
    }
}

impl From<runs::audit::Error> for Failure {
    fn from(error: runs::audit::Error) -> Self {
        match error {
            runs::audit::Error::Unlisted(cause) => cause.into(),
            runs::audit::Error::NoTrades(_) => Self::new("not_found", error.to_string()),
            runs::audit::Error::Node(_) => Self::new("node_unreachable", error.to_string()),
            runs::audit::Error::Dates(_) => Self::new("bad_options", error.to_string()),
            _ => Self::new("unavailable", error.to_string()),
        }
    }
}

macro_rules! from_coded {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::new(error.code(), error.to_string())
            }
        }
    )*};
}

from_coded!(
    auction::Error,
    certify::Error,
    cowitness_core::order::Error,
    decode::Error,
    penalty_cap::Error,
    runs::audit::FolderError
);
