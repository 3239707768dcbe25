//! The protocol's arithmetic against upstream's test values, recordings and random cases.

mod accounting;
mod properties;
mod recorded;
mod upstream;

use alloy_primitives::U256;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::fees::{self, Policy};
use super::math::{MathError, Rounding};
use super::order::Amounts;
use super::score::Fill;
use super::winners::{Baselines, Bid, Ranking, Rules};
use crate::wire::lenient::Number;

fn read<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

fn int(value: &Value) -> U256 {
    read::<Number>(value).0
}

fn amounts(value: &Value, sell: &str, buy: &str) -> Amounts {
    Amounts { sell: int(&value[sell]), buy: int(&value[buy]) }
}

fn limits(value: &Value) -> Amounts {
    amounts(value, "sellAmount", "buyAmount")
}

fn read_back(fill: &Fill, policies: &[Policy]) -> Result<Vec<U256>, MathError> {
    fees::read_back(fill, policies, Rounding::Nearest)
}

/// A list of cases, which must not be empty.
fn cases(list: &Value) -> &[Value] {
    list.as_array().filter(|cases| !cases.is_empty()).unwrap()
}

/// The whole selection: the fairness filter, and then the ranking.
fn select(rules: &Rules, bids: &[Bid]) -> Ranking {
    let baselines = Baselines::of(bids);
    rules.rank(bids, |_, bid| baselines.shortfall(bid).is_some())
}
