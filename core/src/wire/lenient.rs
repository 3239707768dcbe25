//! Fields that may be odd without spoiling the document around them.

use alloy_primitives::U256;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::text::Decimal;

/// A field that is `None` when it is absent, null or of another shape. Use with `#[serde(default)]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Maybe<T>(pub(crate) Option<T>);

impl<T> Default for Maybe<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Maybe<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(serde_json::from_str(<&RawValue>::deserialize(deserializer)?.get()).ok()))
    }
}

impl Maybe<Number> {
    pub(crate) fn amount(self) -> Option<U256> {
        self.0.map(|number| number.0)
    }

    pub(crate) fn small(self) -> Option<u64> {
        self.0?.small()
    }
}

/// An unsigned integer written as a JSON integer, a decimal string or a `0x` hex string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Number(pub(crate) U256);

impl Number {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |hex| (hex, 16));
        let plain = !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let digits = plain.then_some(digits)?;
        // Nearly every number fits 128 bits, which are read several times faster.
        let short = u128::from_str_radix(digits, radix).ok().map(U256::from);
        short.or_else(|| U256::from_str_radix(digits, radix.into()).ok()).map(Self)
    }

    /// Reads a JSON value, with or without its quotes.
    pub(crate) fn of_json(raw: &str) -> Option<Self> {
        Self::parse(raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(raw))
    }

    pub(crate) fn small(self) -> Option<u64> {
        u64::try_from(self.0).ok()
    }
}

/// It is written as nodes write it, in hex.
impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:#x}", self.0))
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?.get();
        Self::of_json(raw).ok_or_else(|| D::Error::custom("expected an unsigned 256-bit integer"))
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Not through `Number`, whose raw text is gone inside a flattened struct.
        let number = match Value::deserialize(deserializer)? {
            Value::String(text) => Number::parse(&text).map(|number| number.0),
            other => other.as_u64().map(U256::from),
        };
        number.map(Self).ok_or_else(|| D::Error::custom("expected an amount as a string of digits"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(json: &str) -> Option<U256> {
        serde_json::from_str::<Maybe<Number>>(json).unwrap().amount()
    }

    #[test]
    fn a_number_is_read_in_any_of_its_three_spellings() {
        for json in ["255", "\"255\"", "\"0xff\"", "\"0xFF\""] {
            assert_eq!(read(json), Some(U256::from(255)), "{json}");
        }
        assert_eq!(read(&U256::MAX.to_string()), Some(U256::MAX));
    }

    #[test]
    fn anything_else_is_no_number_rather_than_zero() {
        let too_large = format!("\"1{}\"", "0".repeat(78));
        for json in [
            "null", "true", "1.5", "1e3", "-1", "\"\"", "\"0x\"", "\"1_0\"", "\" 1\"", "[1]",
            &too_large,
        ] {
            assert_eq!(read(json), None, "{json}");
        }
    }
}
