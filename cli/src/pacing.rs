//! Running many certificates at once, no faster than the endpoints allow.

use std::time::Duration;

use cowitness_core::fetch::Endpoints;
use futures_util::{Stream, StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};

#[derive(clap::Args)]
#[command(next_help_heading = "Pace")]
pub(crate) struct PaceArgs {
    /// Settlements in progress at once
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=256))]
    concurrency: u16,
    /// Wait this long between starting two settlements [default: 2 with CoW's public API, 0.3 with
    /// public nodes, else 0]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    sleep: Option<Duration>,
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.0..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give seconds from 0 to 86400, such as 0.5")
}

#[derive(Clone, Copy)]
pub(crate) struct Pace {
    pub(crate) at_once: usize,
    gap: Duration,
}

impl PaceArgs {
    pub(crate) fn pace(&self, endpoints: &Endpoints) -> Pace {
        let has_own_nodes =
            !endpoints.rpc_urls.is_empty() || !endpoints.network_rpc_urls.is_empty();
        // A certificate takes three requests of the public API's 100 a minute.
        let default = match (endpoints.public, &endpoints.api_url, has_own_nodes) {
            (true, None, _) => 2_000,
            (true, Some(_), false) => 300,
            _ => 0,
        };
        Pace {
            at_once: self.concurrency.into(),
            gap: self.sleep.unwrap_or(Duration::from_millis(default)),
        }
    }
}

impl Pace {
    fn starts<T>(self, items: impl IntoIterator<Item = T>) -> impl Stream<Item = T> {
        stream::iter(items).enumerate().then(move |(index, item)| async move {
            if index > 0 && !self.gap.is_zero() {
                tokio::time::sleep(self.gap).await;
            }
            item
        })
    }

    /// The results in the order of the items.
    pub(crate) fn in_order<F: Future>(
        self,
        work: impl IntoIterator<Item = F>,
    ) -> impl Stream<Item = F::Output> {
        self.starts(work).buffered(self.at_once)
    }

    /// The results as they come, so that a slow item holds up no other.
    pub(crate) fn as_ready<F: Future>(
        self,
        work: impl IntoIterator<Item = F>,
    ) -> impl Stream<Item = F::Output> {
        self.starts(work).buffer_unordered(self.at_once)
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
