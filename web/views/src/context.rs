//! What the page gives to every view.

use cowitness_core::fetch::{Millis, Session, Sources};
use cowitness_core::runs::{Access, Pace, Progress, Run};
use cowitness_host::{Failure, Host, Settings};

/// How many settlements are certified at a time.
const AT_ONCE: usize = 4;

/// As the command line's `--deadline`.
const TIME_LIMIT: Millis = 60_000;

/// The endpoints, and where a view tells how it is getting on.
pub struct Context {
    /// A failure here matters only to a view that fetches, so files can be checked whatever it is.
    pub settings: Result<Settings, Failure>,
    /// Takes a line such as "3 of 8 requests answered".
    pub progress: Box<dyn Fn(String)>,
}

impl Context {
    pub(crate) fn host(&self) -> Result<Host, Failure> {
        Host::new(self.settings.as_ref().map_err(Failure::clone)?)
    }

    pub(crate) fn tell_progress(&self, done: u64, all: u64, what: &str) {
        (self.progress)(format!("{done} of {all} {what}"));
    }

    /// Drives a run of many jobs to its end, passing its news to `hear`.
    pub(crate) async fn drive<E, T>(
        &self,
        start: impl FnOnce(&Access) -> Run<E, T>,
        hear: impl Fn(E),
    ) -> Result<T, Failure> {
        let host = self.host()?;
        let access = Access::new(&host.sources, TIME_LIMIT, Pace::new(AT_ONCE, 0));
        host.drive(start(&access), hear).await
    }

    pub(crate) fn tell_settlements(&self, progress: Progress) {
        self.tell_progress(progress.done, progress.total, "settlements checked");
    }

    /// Runs one job to its end.
    pub(crate) async fn fetch<T>(
        &self,
        start: impl FnOnce(&Sources) -> Session<T>,
    ) -> Result<T, Failure> {
        let host = self.host()?;
        let progress = |answered, sent| self.tell_progress(answered, sent, "requests answered");
        Ok(host.run(start(&host.sources), progress).await)
    }

    /// The notice for a report that, unlike a certificate, does not name custom endpoints itself.
    pub(crate) fn endpoints_notice(&self) -> Option<String> {
        let is_custom = self.settings.as_ref().is_ok_and(|set| set.urls().next().is_some());
        is_custom.then(|| "Custom endpoints were used for this result.".to_owned())
    }
}
