//! The two ends of a stretch of time, as people type them. All dates are UTC.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use super::period::Period;
use crate::text::{readable_time, utc};

/// What `--since` and `--until` take.
///
/// It parses from a date (`2026-07-01`), a time (`2026-07-01T14:30`, UTC unless it has an offset),
/// a month or a quarter for its first moment (`2026-07`, `2026-Q3`), or a [`Period`] (`6h`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// So many seconds after 1970.
    At(u64),
    /// So long ago, by the chain's own clock.
    Ago(Period),
}

/// Text that is no [`Moment`], or two moments with no time between them.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DatesError {
    /// It has none of the known forms, or names a day that does not exist.
    #[error(
        "write a date of the calendar as 2026-07-01, a time as 2026-07-01T14:30, or a period as a number and a unit, such as 30m, 6h or 2d"
    )]
    Unreadable,
    /// The start is not before the end.
    #[error(
        "the period is empty: --since must be earlier than --until, which is itself left out; for one whole day, give the next day as --until"
    )]
    Backwards,
}

impl FromStr for Moment {
    type Err = DatesError;

    fn from_str(text: &str) -> Result<Self, DatesError> {
        if let Ok(period) = text.parse() {
            return Ok(Self::Ago(period));
        }
        let text = text.trim().to_ascii_uppercase().replace('/', "-");
        let text = text.strip_suffix("UTC").map_or(&*text, str::trim_end);
        let in_utc = |time: DateTime| Offset::UTC.to_timestamp(time).ok();
        let time = text.parse::<Timestamp>().ok();
        let time = time.or_else(|| in_utc(text.parse().ok()?));
        let time = time.or_else(|| in_utc(first_day(text)?.into()));
        let seconds = time.and_then(|time| u64::try_from(time.as_second()).ok());
        seconds.map(Self::At).ok_or(DatesError::Unreadable)
    }
}

/// The day meant by `2026-7-1`, and the first of `2026-07` or of `2026-Q3`.
fn first_day(text: &str) -> Option<Date> {
    let (year, rest) = text.split_at_checked(4)?;
    let (month, day) = match rest.trim_start_matches(['-', ' ']).strip_prefix('Q') {
        Some(quarter) => (quarter.parse::<i8>().ok()?.checked_mul(3)?.checked_sub(2)?, 1),
        None => {
            let rest = rest.strip_prefix('-')?;
            let (month, day) = rest.split_once('-').unwrap_or((rest, "1"));
            (month.parse().ok()?, day.parse().ok()?)
        }
    };
    Date::new(year.parse().ok()?, month, day).ok()
}

/// A stretch of time that includes its start and not its end. Either may be open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dates {
    pub(crate) since: Option<Moment>,
    pub(crate) until: Option<Moment>,
}

impl Dates {
    /// It is an error if `since` cannot be before `until`.
    pub fn new(since: Option<Moment>, until: Option<Moment>) -> Result<Self, DatesError> {
        let is_backwards = match (since, until) {
            (Some(Moment::At(since)), Some(Moment::At(until))) => since >= until,
            (Some(Moment::Ago(since)), Some(Moment::Ago(until))) => since.seconds <= until.seconds,
            _ => false,
        };
        if is_backwards { Err(DatesError::Backwards) } else { Ok(Self { since, until }) }
    }

    /// Both ends in seconds, on a chain whose newest block has the time `now`. A period given as the
    /// start counts back from the end if that is a date that has passed, and otherwise from `now`.
    pub(crate) fn on_clock(self, now: u64) -> (Option<u64>, Option<u64>) {
        let seconds = |moment, end: u64| match moment {
            Moment::At(time) => time,
            Moment::Ago(period) => end.saturating_sub(period.seconds),
        };
        let end = if let Some(Moment::At(until)) = self.until { until.min(now) } else { now };
        (self.since.map(|since| seconds(since, end)), self.until.map(|until| seconds(until, now)))
    }
}

/// `2026-07-01` for a midnight, and otherwise `2026-07-01 14:30:00 UTC`.
pub(crate) fn readable_moment(seconds: u64) -> String {
    let time = utc(seconds);
    time.strip_suffix("T00:00:00Z").map_or_else(|| readable_time(&time), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    const JULY: u64 = 1_782_864_000;

    fn moment(text: &str) -> Option<Moment> {
        text.parse().ok()
    }

    #[test]
    fn dates_and_times_are_read_as_people_type_them() {
        for text in ["2026-07-01", " 2026/7/1 ", "2026-07", "2026-Q3", "2026q3", "2026-07-01 UTC"] {
            assert_eq!(moment(text), Some(Moment::At(JULY)), "{text}");
        }
        for text in [
            "2026-07-01T14:30",
            "2026-07-01 14:30:00",
            "2026-07-01t14:30:00z",
            "2026-07-01 14:30:00 UTC",
            "2026-07-01T16:30+02:00",
        ] {
            assert_eq!(moment(text), Some(Moment::At(JULY + 52_200)), "{text}");
        }
        assert_eq!(readable_moment(JULY), "2026-07-01");
    }

    #[test]
    fn a_day_that_does_not_exist_or_is_ambiguous_is_refused() {
        for text in ["2026-02-30", "2026-13", "2026-Q5", "01/07/2026", "1969-12-31", "6", "", "é€"]
        {
            assert_eq!(moment(text), None, "{text}");
        }
        for (since, until) in [("2026-07-02", "2026-07-01"), ("2026-07", "2026-Q3"), ("1d", "2d")] {
            assert!(Dates::new(moment(since), moment(until)).is_err(), "{since} {until}");
        }
    }

    #[test]
    fn a_period_counts_back_from_a_date_that_has_passed_or_else_from_now() {
        let ends = |since, until| Dates::new(moment(since), moment(until)).unwrap().on_clock(JULY);
        assert_eq!(ends("2h", "1h"), (Some(JULY - 7200), Some(JULY - 3600)));
        assert_eq!(ends("1d", "2026-06-30"), (Some(JULY - 172_800), Some(JULY - 86_400)));
        assert_eq!(ends("1d", "2026-07-09").0, Some(JULY - 86_400));
    }
}
