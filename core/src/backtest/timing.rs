//! The times around a replay: the request's deadline, and a row's keys about time.

use super::numbers::{percent, round};
use super::row::Row;
use super::settings::Settings;
use crate::wire::solve_request::Body;

/// How long past the budget an extended order stays valid, in seconds.
const EXTENSION: u64 = 600;

pub(super) const BUDGET_BASIS: &str =
    "the original deadline less the start block's time: an upper bound";

/// When an auction took place, and when it is replayed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Timing {
    /// The time of its start block, in seconds since 1970.
    pub(crate) started: Option<u64>,
    /// The time of its last settlement's block, likewise.
    pub(crate) settled: Option<u64>,
    /// The present, likewise.
    pub(crate) now: u64,
    /// When it was sent to the solvers, in microseconds since 1970. `None` without solvers.
    pub(crate) sent_at: Option<u64>,
}

fn deadline_after(sent_at: u64, seconds: f64) -> String {
    let micros = i64::try_from(sent_at).unwrap_or(i64::MAX).saturating_add((seconds * 1e6) as i64);
    format!("{:.6}", jiff::Timestamp::from_microsecond(micros).unwrap_or(jiff::Timestamp::MAX))
}

/// The bytes for every solver: the body with a deadline `budget` seconds after `sent_at`.
pub(super) fn request(settings: &Settings, body: &Body, sent_at: u64, budget: f64) -> Vec<u8> {
    let now = sent_at / 1_000_000;
    let extend = settings.clamp_valid_to.then_some((now, now + budget as u64 + EXTENSION));
    body.spliced(&deadline_after(sent_at, budget), extend)
}

/// An auction without orders, with which to see that a solver listens.
pub(crate) fn probe_request(sent_at: u64) -> Vec<u8> {
    let deadline = deadline_after(sent_at, 5.0);
    format!(
        r#"{{"id":"0","tokens":{{}},"orders":[],"liquidity":[],"effectiveGasPrice":"0","deadline":"{deadline}","surplusCapturingJitOrderOwners":[]}}"#
    )
    .into_bytes()
}

impl Timing {
    /// `row` with its keys about time.
    pub(super) fn added_to(self, row: Row, settings: &Settings, body: &Body) -> Row {
        let started = row.auction_start_block.flatten().map(|_| self.started);
        let row = Row {
            block_ts: self.settled,
            age_hours: self.settled.map(|then| round((self.now as f64 - then as f64) / 3600.0, 2)),
            auction_start_ts: started,
            ..row
        };
        let Some(sent_at) = self.sent_at else { return row };
        let (expired, all) = body.expired(sent_at / 1_000_000);
        let original = body.deadline();
        let original_time = original.as_ref().and_then(|text| text.parse::<jiff::Timestamp>().ok());
        let original_budget = original_time.zip(started.flatten()).map(|(deadline, start)| {
            round(deadline.as_microsecond() as f64 / 1e6 - start as f64, 3)
        });
        Row {
            expired_orders_pct: Some(round(percent(expired as u64, all as u64).unwrap_or(0.0), 1)),
            validto_clamped: if settings.clamp_valid_to { expired } else { 0 },
            original_deadline: Some(original),
            replay_deadline: Some(deadline_after(sent_at, settings.budget.seconds)),
            budget_s: Some(settings.budget.seconds),
            budget_source: Some(settings.budget.source),
            original_budget_upper_s: original_budget,
            original_budget_upper_basis: original_budget.map(|_| BUDGET_BASIS.to_owned()),
            ..row
        }
    }
}
