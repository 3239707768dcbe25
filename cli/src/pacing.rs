//! The flags that set a run's pace, and the bar that shows its progress.

use std::time::Duration;

use cowitness_core::fetch::{Endpoints, Millis};
use cowitness_core::runs::{Pace, Progress};
use indicatif::{ProgressBar, ProgressStyle};

#[derive(clap::Args)]
#[command(next_help_heading = "Pace")]
pub(crate) struct PaceArgs {
    /// Settlements in progress at once
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=256))]
    concurrency: u16,
    /// Wait this long between starting two settlements [default: 0; requests are paced]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    sleep: Option<Millis>,
}

/// Reads a number of seconds, which may have a fraction.
pub(crate) fn seconds(text: &str) -> Result<Millis, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.0..=86_400.0).contains(seconds));
    seconds
        .and_then(|seconds| Duration::from_secs_f64(seconds).as_millis().try_into().ok())
        .ok_or("give seconds from 0 to 86400, such as 0.5")
}

impl PaceArgs {
    pub(crate) fn pace(&self, endpoints: &Endpoints) -> Pace {
        let at_once = self.concurrency.into();
        match self.sleep {
            Some(gap) => Pace::new(at_once, gap),
            None => Pace::suited_to(endpoints, at_once),
        }
    }
}

/// A bar on stderr, shown only on a terminal.
pub(crate) fn progress(total: u64, unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {human_pos}/{human_len} {msg}, {eta} left");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    ProgressBar::new(total)
        .with_style(style)
        .with_message(unit)
        .with_finish(indicatif::ProgressFinish::AndClear)
}

/// The bar of whichever part of its work a run is at. Dropping it clears it.
#[derive(Default)]
pub(crate) struct Bar(Option<ProgressBar>);

impl Bar {
    pub(crate) fn show(&mut self, Progress { unit, done, total, .. }: Progress) {
        if done == 0 {
            self.0 = None;
        }
        self.0.get_or_insert_with(|| progress(total, unit)).set_position(done);
    }

    /// Hides the bar while `print` writes to the terminal.
    pub(crate) fn around<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.0 {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
