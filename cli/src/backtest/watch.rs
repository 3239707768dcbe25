//! Following the chain. The position and the rows of the verdict are those of the JSON Lines file,
//! so a restart goes on where the last process stopped.

use std::time::{Duration, Instant};

use cowitness_core::backtest::engine::Stamp;
use cowitness_core::scan::Blocks;

use super::{Ending, Results, Run};
use crate::signals::Signals;

/// How long blocks that cannot be scanned hold the watch up before they are given up as a gap.
const SCAN_PATIENCE: Duration = Duration::from_secs(600);

impl Run<'_> {
    pub(super) async fn watch(
        &self,
        first: Stamp,
        results: &mut Results,
        signals: &mut Signals,
    ) -> anyhow::Result<u8> {
        let is_done = results.summary.last_run().is_some_and(|(_, is_finished)| is_finished);
        let mut next = if is_done { self.next_cycle(results) } else { Some(first) };
        let mut failing_since = None::<Instant>;
        loop {
            if let Some(stamp) = &next {
                let may_retry = failing_since.is_none_or(|since| since.elapsed() < SCAN_PATIENCE);
                match self.cover(stamp, may_retry, results, signals).await? {
                    Ending::Interrupted(code) => return Ok(code),
                    Ending::Postponed => drop(failing_since.get_or_insert_with(Instant::now)),
                    Ending::Finished => (next, failing_since) = (None, None),
                }
            }
            let pause = async {
                tokio::time::sleep(Duration::from_secs(self.args.window.watch.into())).await;
                self.refresh_head().await
            };
            tokio::select! {
                _ = signals.next() => return self.view.exit_code(&self.view.report(&results.summary)),
                head = pause => match head {
                    Ok(_) => next = next.or_else(|| self.next_cycle(results)),
                    Err(error) => self.say(&format!("{error}; trying again")),
                },
            }
        }
    }

    /// From the last window to the head. With no new block, it only retries what was put off.
    fn next_cycle(&self, results: &Results) -> Option<Stamp> {
        let last = results.summary.last_finished()?;
        let (stamp, head) = (last.run.clone()?, self.gatherer.head.get());
        let window = Blocks(stamp.window.1.saturating_add(1), head.max(stamp.window.1));
        let cycle = stamp.cycle.map(|cycle| cycle.saturating_add(1));
        (window.count() > 0 || !last.deferred.is_empty()).then_some(Stamp {
            window,
            cycle,
            ..stamp
        })
    }
}
