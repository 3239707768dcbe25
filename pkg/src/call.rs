//! What JavaScript passes to a job that fetches, and what it gets back from one that fails.

use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;

use cowitness_core::fetch::{Session, Sources};
use cowitness_host::{Failure, Host, Settings};
use futures_util::future::{Either, select};
use js_sys::{Array, Function, Promise};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::wallet::Passed;

/// Reaches JavaScript as `[code, message]`.
pub struct Thrown(Failure);

impl<E: Into<Failure>> From<E> for Thrown {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown(failure): Thrown) -> Self {
        Array::of2(&failure.code.into(), &failure.message.into()).into()
    }
}

pub(crate) fn parse<T: DeserializeOwned>(options: &str) -> Result<T, Failure> {
    serde_json::from_str(options).map_err(|error| {
        let message = error.to_string();
        // The position is in text that the caller never saw.
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        Failure::new("bad_options", format!("the options are malformed: {cause}"))
    })
}

#[wasm_bindgen]
extern "C" {
    /// The endpoints and callbacks of one call.
    #[wasm_bindgen(typescript_type = "object")]
    pub type Call;
    #[wasm_bindgen(method, getter)]
    fn endpoints(this: &Call) -> String;
    #[wasm_bindgen(method, getter)]
    fn fetch(this: &Call) -> Option<Function>;
    #[wasm_bindgen(method, getter, js_name = deadlineMs)]
    fn deadline_ms(this: &Call) -> Option<f64>;
    /// Resolves if the caller gives up.
    #[wasm_bindgen(method, getter)]
    fn aborted(this: &Call) -> Promise;
    #[wasm_bindgen(method)]
    pub(crate) fn progress(this: &Call, answered: f64, sent: f64);
}

/// What calls with the same endpoints share, the API's rate limit among it.
type Shared = (Sources, Rc<Passed>);

thread_local! {
    static LAST_USED: RefCell<Option<(Settings, Shared)>> = const { RefCell::new(None) };
}

impl Call {
    pub(crate) fn host(&self) -> Result<(Host, Rc<Passed>), Failure> {
        let settings = Settings::from_json(&self.endpoints())?;
        let shared = match LAST_USED.take() {
            Some((same, shared)) if same == settings => shared,
            _ => (settings.sources()?, Rc::default()),
        };
        LAST_USED.set(Some((settings, shared.clone())));
        Ok((Host { sources: shared.0, fetch: self.fetch() }, shared.1))
    }

    pub(crate) async fn run<T>(
        &self,
        start: impl FnOnce(&Sources) -> Session<T>,
    ) -> Result<T, Failure> {
        let (host, _) = self.host()?;
        let mut session = start(&host.sources);
        if let Some(limit) = self.deadline_ms() {
            session = session.with_time_limit(limit as u64);
        }
        let progress = |answered, sent| self.progress(answered as f64, sent as f64);
        self.unless_aborted(host.run(session, progress)).await
    }

    pub(crate) async fn unless_aborted<T>(
        &self,
        job: impl Future<Output = T>,
    ) -> Result<T, Failure> {
        match select(JsFuture::from(self.aborted()), pin!(job)).await {
            Either::Left(_) => Err(Failure::new("aborted", "the call was aborted")),
            Either::Right((output, _)) => Ok(output),
        }
    }
}
