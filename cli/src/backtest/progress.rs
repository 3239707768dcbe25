//! Progress on stderr: a bar in a terminal, an occasional line in a log.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar};

use crate::{output, pacing};

const BETWEEN_LINES: Duration = Duration::from_secs(10);

/// The bar of the stage in progress, if one is, and when it last gave a line.
#[derive(Default)]
pub(super) struct Progress(Option<(ProgressBar, Instant)>);

impl Progress {
    pub(super) fn show(&mut self, unit: &'static str, done: u64, total: u64) {
        if done >= total {
            return self.clear();
        }
        let (bar, last_line) =
            self.0.get_or_insert_with(|| (pacing::progress(total, unit), Instant::now()));
        bar.set_position(done);
        if bar.is_hidden() && last_line.elapsed() >= BETWEEN_LINES {
            let left = HumanDuration(bar.eta());
            output::note(&format!("{done}/{total} {unit}, about {left} left"));
            *last_line = Instant::now();
        }
    }

    pub(super) fn clear(&mut self) {
        self.0 = None;
    }
}
