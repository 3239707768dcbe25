//! Progress on stderr: a bar in a terminal, an occasional line in a log.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar};

use crate::{output, pacing};

const BETWEEN_LINES: Duration = Duration::from_secs(10);

pub(super) struct Progress {
    /// `None` if quiet.
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl Progress {
    pub(super) fn new(unit: &'static str, total: u64, is_quiet: bool) -> Self {
        Self { bar: (!is_quiet).then(|| pacing::progress(total, unit)), last_line: Instant::now() }
    }

    pub(super) fn set(&mut self, done: u64) {
        let Some(bar) = &self.bar else { return };
        bar.set_position(done);
        if bar.is_hidden() && self.last_line.elapsed() >= BETWEEN_LINES {
            let (total, left) = (bar.length().unwrap_or(done), HumanDuration(bar.eta()));
            output::note(&format!("{done}/{total} {}, about {left} left", bar.message()));
            self.last_line = Instant::now();
        }
    }
}
