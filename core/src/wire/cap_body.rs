//! The part of an auction body that penalty caps depend on.
//!
//! Bodies run to megabytes, so this reads them in one pass and keeps little.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use alloy_primitives::{Address, U256};
use serde::de::value::MapAccessDeserializer;
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::lenient::Maybe;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct CapBody {
    /// A decimal string in real bodies.
    pub(crate) id: Value,
    pub(crate) tokens: Tokens,
    pub(crate) orders: Option<Vec<IfObject<CapOrder>>>,
}

/// An earlier body, of which only the prices matter.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct PricesOnly {
    pub(crate) tokens: Tokens,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "IfObject<BTreeMap<String, IfObject<Token>>>")]
pub(crate) struct Tokens(pub(crate) BTreeMap<Address, Token>);

impl From<IfObject<BTreeMap<String, IfObject<Token>>>> for Tokens {
    fn from(tokens: IfObject<BTreeMap<String, IfObject<Token>>>) -> Self {
        let entries = tokens.0.into_iter().flatten();
        let read = |(key, token): (String, IfObject<Token>)| {
            // An entry that is no object is a token of which nothing is known.
            Some((key.parse().ok()?, token.0.unwrap_or_default()))
        };
        Self(entries.filter_map(read).collect())
    }
}

impl Tokens {
    /// Zero is a price.
    pub(crate) fn price(&self, token: Address) -> Option<U256> {
        self.0.get(&token)?.reference_price.value()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Token {
    pub(crate) reference_price: Integer,
    decimals: Integer,
    /// Whatever the token's contract says.
    pub(crate) symbol: Maybe<String>,
}

impl Token {
    pub(crate) fn decimals(&self) -> Option<u8> {
        u8::try_from(self.decimals.value()?).ok()
    }
}

/// `sellAmount` and `buyAmount` are what remains of an order, so they are never read.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CapOrder {
    pub(crate) uid: Maybe<String>,
    pub(crate) kind: Maybe<String>,
    pub(crate) sell_token: Maybe<Address>,
    pub(crate) buy_token: Maybe<Address>,
    pub(crate) full_sell_amount: Integer,
    pub(crate) full_buy_amount: Integer,
    pub(crate) partially_fillable: Maybe<bool>,
    pub(crate) penalty_cap_native: Integer,
}

/// An unsigned JSON integer or a string of decimal digits. Hex is malformed here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Integer {
    /// Absent or null.
    #[default]
    Absent,
    Malformed,
    Is(U256),
}

impl Integer {
    pub(crate) fn value(self) -> Option<U256> {
        match self {
            Self::Is(value) => Some(value),
            _ => None,
        }
    }
}

impl<'de> Deserialize<'de> for Integer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?.get();
        let quoted = raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let digits = quoted.unwrap_or(raw).trim();
        Ok(match raw {
            "null" => Self::Absent,
            _ if digits.is_empty() || !digits.bytes().all(|c| c.is_ascii_digit()) => {
                Self::Malformed
            }
            _ => U256::from_str_radix(digits, 10).map_or(Self::Malformed, Self::Is),
        })
    }
}

/// `None` for anything but an object. Unlike [`Maybe`], it does not scan its text twice.
#[derive(Debug)]
pub(crate) struct IfObject<T>(pub(crate) Option<T>);

struct ObjectVisitor<T>(PhantomData<T>);

macro_rules! not_objects {
    ($($method:ident($($kind:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $kind)?) -> Result<Option<T>, E> {
            Ok(None)
        }
    )*};
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectVisitor<T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Option<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(Some)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Option<T>, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| None)
    }

    not_objects!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for IfObject<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ObjectVisitor(PhantomData)).map(Self)
    }
}
