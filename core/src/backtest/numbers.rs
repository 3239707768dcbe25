//! Amounts as rows write them, and the figures drawn from lists of numbers.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::AddAssign;

use alloy_primitives::{I256, U256};
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::protocol::math::native_value;
use crate::protocol::score::total;
use crate::text::Decimal;
use crate::wire::lenient::Number;

/// How often each reason occurred.
pub(crate) type Counts = BTreeMap<String, u64>;

/// Adds to one reason's count.
pub(crate) fn tally(counts: &mut Counts, reason: &str, times: u64) {
    let count = counts.entry(reason.to_owned()).or_default();
    *count = count.saturating_add(times);
}

pub(crate) fn tally_all(counts: &mut Counts, more: &Counts) {
    more.iter().for_each(|(reason, times)| tally(counts, reason, *times));
}

pub(crate) fn sum(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

/// The most frequent first.
pub(crate) fn by_frequency(counts: &Counts) -> Vec<(String, u64)> {
    let mut sorted: Vec<_> = counts.clone().into_iter().collect();
    sorted.sort_by_key(|(_, times)| std::cmp::Reverse(*times));
    sorted
}

/// An amount that JSON holds as a bare integer, as cow-backtester's keys have it. Every newer key
/// is a [`Decimal`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(with = "u128"))]
pub(crate) struct Wei(pub(crate) U256);

impl Serialize for Wei {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.0.to_string()).map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Wei {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get().trim_matches('"');
        let is_huge = || text.len() > 77 && text.bytes().all(|digit| digit.is_ascii_digit());
        let amount = Number::parse(text).map(|number| number.0);
        let amount = amount.or_else(|| is_huge().then_some(U256::MAX));
        amount.map(Self).ok_or_else(|| D::Error::custom("expected a whole number of wei"))
    }
}

/// Lets amounts be added up. A sum stops at 2^256 − 1.
macro_rules! summable {
    ($($amount:ty),*) => {$(
        impl AddAssign<U256> for $amount {
            fn add_assign(&mut self, more: U256) {
                self.0 = self.0.saturating_add(more);
            }
        }

        impl Sum<U256> for $amount {
            fn sum<I: Iterator<Item = U256>>(amounts: I) -> Self {
                Self(total(amounts))
            }
        }
    )*};
}

summable!(Wei, Decimal);

/// An amount that may be negative.
pub(crate) type Signed = Decimal<I256>;

impl Signed {
    pub(crate) fn difference(a: U256, b: U256) -> Self {
        let size = I256::try_from(a.abs_diff(b)).unwrap_or(I256::MAX);
        Self(if a < b { -size } else { size })
    }

    /// The nearest amount to a statistic.
    pub(crate) fn from_f64(wei: f64) -> Self {
        let size = U256::saturating_from(wei.abs().round());
        if wei < 0.0 {
            Self::difference(U256::ZERO, size)
        } else {
            Self::difference(size, U256::ZERO)
        }
    }

    pub(crate) fn to_f64(self) -> f64 {
        f64::from(self.0.unsigned_abs()) * if self.0.is_negative() { -1.0 } else { 1.0 }
    }
}

impl AddAssign for Signed {
    fn add_assign(&mut self, more: Self) {
        self.0 = self.0.saturating_add(more.0);
    }
}

impl<'de> Deserialize<'de> for Signed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        I256::from_dec_str(&String::deserialize(deserializer)?).map(Self).map_err(D::Error::custom)
    }
}

/// The worth of `atoms` in wei.
pub(crate) fn worth(atoms: U256, price: U256) -> U256 {
    native_value(atoms, price).unwrap_or(U256::MAX)
}

/// Rounds in decimal, half to even.
pub(crate) fn round(value: f64, places: usize) -> f64 {
    format!("{value:.places$}").parse().unwrap_or(value)
}

/// `None` if the whole is zero.
pub(crate) fn ratio(part: U256, whole: U256) -> Option<f64> {
    (!whole.is_zero()).then(|| f64::from(part) / f64::from(whole))
}

pub(crate) fn percent(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part as f64 / whole as f64)
}

/// Numbers in ascending order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sorted(pub(crate) Vec<f64>);

impl FromIterator<f64> for Sorted {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        Self(values)
    }
}

impl Sorted {
    /// The element at `⌊n·q⌋`, so 0.5 gives the upper median and 1 the largest.
    pub(crate) fn percentile(&self, q: f64) -> Option<f64> {
        self.0.get((self.0.len() as f64 * q) as usize).or(self.0.last()).copied()
    }

    /// The median. Of an even number of values, it is the mean of the middle two.
    pub(crate) fn median(&self) -> Option<f64> {
        let lower = self.0.get(self.0.len().checked_sub(1)? / 2)?;
        Some(lower.midpoint(self.percentile(0.5)?))
    }
}
