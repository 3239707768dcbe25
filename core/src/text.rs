//! Words and numbers for people, shared by findings and reports.

pub(crate) mod amount;

use std::fmt::{self, Display, LowerHex};

use alloy_primitives::{U256, U512};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use self::amount::units;

/// Whether a character could move the cursor, hide itself or reorder its neighbours.
pub(crate) fn is_deceptive(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// Outside text as one harmless line of at most `limit` characters.
pub(crate) fn excerpt(outside: &str, limit: usize) -> String {
    let mut chars = outside.trim().chars().map(|c| if is_deceptive(c) { ' ' } else { c });
    let mut line: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() {
        line.push('…');
    }
    line
}

/// An address, hash or uid as `0x123456…cdef`.
pub(crate) fn short(id: impl LowerHex) -> String {
    let full = format!("{id:#x}");
    match (full.get(..8), full.get(full.len().saturating_sub(4)..)) {
        (Some(head), Some(tail)) if full.len() > 12 => format!("{head}…{tail}"),
        _ => full,
    }
}

/// `1 order`, `2 orders`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A number as C's `%.<digits>g` prints it, which is what cow-certify's JSON holds.
pub(crate) fn significant(value: f64, digits: usize) -> String {
    fn trimmed(number: &str) -> &str {
        if number.contains('.') {
            number.trim_end_matches('0').trim_end_matches('.')
        } else {
            number
        }
    }
    let last = digits.saturating_sub(1);
    let scientific = format!("{value:.last$e}");
    let Some((mantissa, Ok(exponent))) =
        scientific.split_once('e').map(|(m, e)| (m, e.parse::<isize>()))
    else {
        return scientific;
    };
    match last.checked_add_signed(-exponent) {
        Some(places) if exponent >= -4 => trimmed(&format!("{value:.places$}")).to_owned(),
        _ => format!("{}e{exponent:+03}", trimmed(mantissa)),
    }
}

/// An amount that JSON holds as a decimal string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Decimal<T = U256>(pub(crate) T);

impl<T: Display> Serialize for Decimal<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

/// A relative change, held in hundredths of a basis point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(inline, with = "f64"))]
pub(crate) struct BasisPoints(i64);

impl BasisPoints {
    pub(crate) const fn whole(bps: i64) -> Self {
        Self(bps * 100)
    }

    /// How far `to` is above `from`, to the nearest hundredth.
    pub(crate) fn change(from: U256, to: U256) -> Option<Self> {
        let gap = U512::from(to.abs_diff(from));
        let base = U512::from(from);
        let doubled = (gap * U512::from(2_000_000)).checked_div(base)?;
        let size = i64::try_from(doubled.div_ceil(U512::from(2))).ok()?;
        Some(Self(if to < from { -size } else { size }))
    }

    /// `part` as a share of `whole`.
    pub(crate) fn share(part: U256, whole: U256) -> Option<Self> {
        Self::change(whole, whole.checked_add(part)?)
    }

    pub(crate) fn negated(self) -> Self {
        Self(-self.0)
    }

    /// `-12.5`, for a cell of a spreadsheet.
    pub(crate) fn number(self) -> String {
        let sign = if self.0 < 0 { "-" } else { "" };
        format!("{sign}{}", units(U256::from(self.0.unsigned_abs()), 2))
    }

    /// Its size as `1.26%`.
    pub(crate) fn percent(self) -> String {
        match (self.0.unsigned_abs() + 50) / 100 {
            0 if self.0 != 0 => "under 0.01%".to_owned(),
            bps => format!("{}.{:02}%", bps / 100, bps % 100),
        }
    }
}

impl Display for BasisPoints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "+" };
        let size = self.0.unsigned_abs();
        write!(f, "{sign}{}.{:02} bps", size / 100, size % 100)
    }
}

impl Serialize for BasisPoints {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0 as f64 / 100.0)
    }
}

impl<'de> Deserialize<'de> for BasisPoints {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self((f64::deserialize(deserializer)? * 100.0).round() as i64))
    }
}

/// Seconds since 1970 as `YYYY-MM-DDTHH:MM:SSZ`.
pub(crate) fn utc(seconds: u64) -> String {
    let time =
        i64::try_from(seconds).ok().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    format!("{:.0}", time.unwrap_or(jiff::Timestamp::MAX))
}

/// A time from [`utc`] for reading: `2026-08-13 07:45:03 UTC`.
pub(crate) fn readable_time(utc: &str) -> String {
    utc.replace('T', " ").replace('Z', " UTC")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn significant_digits_follow_printf() {
        let cases =
            [(7.068_481_11, "7.0684811"), (0.0, "0"), (1e8, "1e+08"), (99_999_999.0, "99999999")];
        for (value, expected) in
            cases.into_iter().chain([(0.000_012_5, "1.25e-05"), (0.000_125, "0.000125")])
        {
            assert_eq!(significant(value, 8), expected);
        }
    }

    #[test]
    fn outside_text_cannot_steer_a_terminal() {
        assert_eq!(excerpt("a\u{1b}[2Jb\u{202e}c\nd", 20), "a [2Jb c d");
        assert_eq!(excerpt("abcdef", 3), "abc…");
    }

    #[test]
    fn times_are_whole_seconds_in_utc() {
        assert_eq!(utc(1_786_607_103), "2026-08-13T07:45:03Z");
    }
}
