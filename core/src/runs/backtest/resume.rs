//! Continuing from the lines that an earlier run left in the output.

use std::collections::BTreeMap;

use super::BacktestError;
use crate::backtest::meta::TakenUp;
use crate::backtest::row::Row;
use crate::backtest::saved::Line;
use crate::backtest::{Settings, Summary};
use crate::scan::{Position, Sighting};

/// The settlements on which rows rest, with their auctions, while a reorganisation may undo them.
#[derive(Default)]
pub(super) struct RecentRows(pub(super) BTreeMap<Sighting, u64>);

impl RecentRows {
    pub(super) fn add(&mut self, row: &Row) {
        let places = row.winner_txs.iter().map(|it| Sighting { block: it.block, tx: it.tx });
        self.0.extend(places.map(|place| (place, row.auction_id)));
    }
}

/// What has been read of the output.
pub(super) struct Earlier {
    /// Only lines with this fingerprint of the settings are this run's own.
    fingerprint: String,
    pub(super) summary: Summary,
    /// How many bytes of the output stay.
    pub(super) kept_bytes: u64,
    /// Where a watch had got to. A watch of version 0.1.0 did not say.
    pub(super) position: Option<Position>,
    pub(super) taken_up: Option<TakenUp>,
    pub(super) recent_rows: RecentRows,
}

impl Earlier {
    pub(super) fn new(settings: &Settings) -> Self {
        let mut summary = Summary::default();
        summary.expect_solvers(&settings.solvers);
        Self {
            fingerprint: settings.fingerprint(),
            summary,
            kept_bytes: 0,
            position: None,
            taken_up: None,
            recent_rows: RecentRows::default(),
        }
    }

    fn is_own(&self, line: &Line, is_watch: bool) -> bool {
        line.stamp().is_some_and(|stamp| {
            stamp.settings == self.fingerprint && stamp.cycle.is_some() == is_watch
        })
    }

    /// A window keeps its rows, and writes its `_meta` line anew. As the file is cut for that, it
    /// must hold nothing of another run.
    pub(super) fn read_line_of_window(
        &mut self,
        line: Line,
        end: u64,
    ) -> Result<(), BacktestError> {
        match line {
            Line::Blank => return Ok(()),
            Line::Unreadable if self.kept_bytes > 0 => return Ok(()),
            _ if !self.is_own(&line, false) => return Err(BacktestError::OtherRun),
            Line::Row(_) => self.kept_bytes = end,
            _ => {}
        }
        Ok(self.summary.add_line(line)?)
    }

    /// A watch keeps every line, and passes over those of other runs.
    pub(super) fn read_line_of_watch(&mut self, line: Line, end: u64) -> Result<(), BacktestError> {
        self.kept_bytes = end;
        if !self.is_own(&line, true) {
            return Ok(());
        }
        match &line {
            Line::Row(row) => self.recent_rows.add(row),
            Line::Meta(meta) if !meta.partial => {
                self.position.clone_from(&meta.position);
                self.taken_up.clone_from(&meta.taken_up);
            }
            _ => {}
        }
        Ok(self.summary.add_line(line)?)
    }
}
