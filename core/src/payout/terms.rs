//! What the user must supply, since it is not public, and the week as people name it.

use std::fmt;
use std::str::FromStr;

use alloy_primitives::U256;
use serde::{Deserialize, Serialize};

use crate::protocol::math::E18;
use crate::protocol::payout::week_of;
use crate::scan::Moment;
use crate::text::units;

/// The inputs of a payout that no public source gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Terms {
    /// COW for one native coin.
    pub cow_rate: Option<Amount>,
    /// The share of positive rewards that the team's bonding pool keeps.
    pub service_fee: Option<Share>,
    /// The reward for quotes, in COW, before the service fee.
    pub quote_reward: Option<Amount>,
    /// The number of rewarded quotes, under the rule that held until October 2026.
    pub quotes: Option<u64>,
}

impl Terms {
    pub(super) fn or(self, other: Self) -> Self {
        let has_quotes = self.quote_reward.is_some() || self.quotes.is_some();
        Self {
            cow_rate: self.cow_rate.or(other.cow_rate),
            service_fee: self.service_fee.or(other.service_fee),
            ..if has_quotes { self } else { other }
        }
    }
}

/// Text that is not what a flag takes. Its message says what to write.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub(crate) &'static str);

/// A decimal number with up to 18 places, such as `12500` or `0.05`. JSON holds it as that text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(rename = "DecimalNumber"))]
pub struct Amount(
    /// In units of 10^-18.
    pub(crate) U256,
);

impl FromStr for Amount {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        let bad = BadInput("write a number in digits, with a point and no comma, such as 12500.5");
        let text = text.trim();
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits = [whole, fraction].concat();
        if digits.is_empty() || whole.len() > 18 || !digits.bytes().all(|it| it.is_ascii_digit()) {
            return Err(bad);
        }
        let fraction = fraction.get(..18).unwrap_or(fraction);
        U256::from_str_radix(&format!("{whole}{fraction:0<18}"), 10).map(Self).map_err(|_| bad)
    }
}

impl Amount {
    /// Whether it is 0.
    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&units(self.0, 18))
    }
}

impl TryFrom<String> for Amount {
    type Error = BadInput;

    fn try_from(text: String) -> Result<Self, BadInput> {
        text.parse()
    }
}

impl From<Amount> for String {
    fn from(amount: Amount) -> Self {
        amount.to_string()
    }
}

/// A share below 1, parsed from `15%` or `0.15`. JSON holds the second form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Share(pub(crate) U256);

impl FromStr for Share {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        let share = match text.trim().strip_suffix('%') {
            Some(percent) => percent.parse().map(|Amount(it)| it / U256::from(100)),
            None => text.parse().map(|Amount(it)| it),
        };
        let share = share.ok().filter(|share| *share < E18);
        share
            .map(Self)
            .ok_or(BadInput("write a share below 100%, such as 15% or 0.15, or 0 for none"))
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", units(self.0, 16))
    }
}

impl TryFrom<String> for Share {
    type Error = BadInput;

    fn try_from(text: String) -> Result<Self, BadInput> {
        text.parse()
    }
}

impl From<Share> for String {
    fn from(share: Share) -> Self {
        Amount(share.0).to_string()
    }
}

/// An accounting week, from Tuesday 00:00 UTC to the next. It parses from any date in it, or from
/// `this` or `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Week(WeekName);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum WeekName {
    Holding(u64),
    This,
    Last,
}

impl FromStr for Week {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        match (text.trim().to_ascii_lowercase().as_str(), text.parse()) {
            ("this" | "current", _) => Ok(Self(WeekName::This)),
            ("last" | "previous", _) => Ok(Self(WeekName::Last)),
            (_, Ok(Moment::At(time))) => Ok(Self(WeekName::Holding(time))),
            _ => {
                Err(BadInput("write any date in the week, such as 2026-11-10, or `last` or `this`"))
            }
        }
    }
}

impl Week {
    /// Its start and its end in seconds, on a chain whose newest block has the time `now`.
    pub(crate) fn on_clock(self, now: u64) -> (u64, u64) {
        week_of(match self.0 {
            WeekName::Holding(time) => time,
            WeekName::This => now,
            WeekName::Last => week_of(now).0.saturating_sub(1),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::eras::day;

    #[test]
    fn any_day_names_the_week_from_its_tuesday() {
        let week = |text: &str| text.parse::<Week>().unwrap().on_clock(day(2026, 11, 19));
        let expected = (day(2026, 11, 10), day(2026, 11, 17));
        for text in ["2026-11-10", "2026-11-16T23:59:59", "2026/11/13", "Last"] {
            assert_eq!(week(text), expected, "{text}");
        }
        assert_eq!([week("2026-11-17").0, week("this").0], [expected.1; 2]);
        assert!("7d".parse::<Week>().is_err());
    }

    #[test]
    fn a_number_that_could_be_read_two_ways_is_refused() {
        assert_eq!("15%".parse::<Share>().unwrap(), " .15".parse().unwrap());
        assert_eq!("12500.50".parse::<Amount>().unwrap().to_string(), "12500.5");
        for text in ["15", "1", "100%", "-1%", "0,15", ""] {
            assert!(text.parse::<Share>().is_err(), "{text}");
        }
        for text in ["12,500", "1e3", ".", "-1", "1.2.3", "١"] {
            assert!(text.parse::<Amount>().is_err(), "{text}");
        }
    }
}
