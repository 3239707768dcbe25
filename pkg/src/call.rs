//! What JavaScript passes to a job that fetches.

use std::pin::pin;

use cowitness_core::fetch::{Session, Sources};
use cowitness_core::runs::{Access, Pace, Progress, Run};
use cowitness_host::{Failure, Host, Settings};
use futures_util::future::{Either, select};
use js_sys::{Function, Promise};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

const DEFAULT_TIME_LIMIT: u64 = 60_000;
const SETTLEMENTS_AT_ONCE: usize = 8;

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
    fn progress(this: &Call, answered: f64, sent: f64);
}

impl Call {
    fn host(&self) -> Result<Host, Failure> {
        let settings = Settings::from_json(&self.endpoints())?;
        Ok(Host { fetch: self.fetch(), ..Host::new(&settings)? })
    }

    pub(crate) async fn run<T>(
        &self,
        start: impl FnOnce(&Sources) -> Session<T>,
    ) -> Result<T, Failure> {
        let host = self.host()?;
        let mut session = start(&host.sources);
        if let Some(limit) = self.deadline_ms() {
            session = session.with_time_limit(limit as u64);
        }
        let progress = |answered, sent| self.progress(answered as f64, sent as f64);
        self.unless_aborted(host.run(session, progress)).await
    }

    /// Drives a run of many jobs, passing its news to `hear`.
    pub(crate) async fn drive<E, T>(
        &self,
        start: impl FnOnce(&Access) -> Run<E, T>,
        hear: impl Fn(E),
    ) -> Result<T, Failure> {
        let host = self.host()?;
        let limit = self.deadline_ms().map_or(DEFAULT_TIME_LIMIT, |limit| limit as u64);
        let run = start(&Access::new(&host.sources, limit, Pace::new(SETTLEMENTS_AT_ONCE, 0)));
        self.unless_aborted(host.drive(run, hear)).await?
    }

    /// Tells the caller how far a run has got.
    pub(crate) fn tell(&self, progress: Progress) {
        self.progress(progress.done as f64, progress.total as f64);
    }

    async fn unless_aborted<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        match select(JsFuture::from(self.aborted()), pin!(work)).await {
            Either::Left(_) => Err(Failure::new("aborted", "the call was aborted")),
            Either::Right((output, _)) => Ok(output),
        }
    }
}
