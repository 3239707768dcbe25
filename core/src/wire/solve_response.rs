//! A solver's answer, read as strictly as the official driver reads it.

use std::collections::BTreeMap;
use std::str::FromStr;

use alloy_primitives::{Address, B256, Bytes};
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::lenient::Number;
use crate::protocol::order::{Balance, Kind, OrderUid, Scheme};
use crate::protocol::settle::Interaction;

/// Bytes that must be written with a lower-case `0x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hex<T>(pub(crate) T);

impl<'de, T: FromStr> Deserialize<'de> for Hex<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let bytes = text.parse().ok().filter(|_| text.starts_with("0x"));
        bytes.map(Self).ok_or_else(|| D::Error::custom("expected 0x and hex of the right length"))
    }
}

#[derive(Deserialize)]
pub(crate) struct Response {
    pub(crate) solutions: Option<Vec<Solution>>,
    pub(crate) error: Option<Refusal>,
}

#[derive(Deserialize)]
pub(crate) struct Refusal {
    pub(crate) code: String,
}

impl Refusal {
    pub(crate) fn is_well_formed(&self) -> bool {
        [
            "tradingOutsideAllowedWindow",
            "tokenTemporarilySuspended",
            "insufficientLiquidity",
            "other",
        ]
        .contains(&self.code.as_str())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Solution {
    pub(crate) id: u64,
    pub(crate) prices: BTreeMap<Hex<Address>, Number>,
    pub(crate) trades: Vec<Trade>,
    pub(crate) interactions: Vec<Step>,
    #[serde(default)]
    pub(crate) pre_interactions: Vec<Call>,
    #[serde(default)]
    pub(crate) post_interactions: Vec<Call>,
    /// Read only to refuse what the driver would.
    #[serde(rename = "gas")]
    _gas: Option<u64>,
    pub(crate) max_fee_per_gas: Option<Number>,
    pub(crate) max_priority_fee_per_gas: Option<Number>,
    pub(crate) flashloans: Option<BTreeMap<Hex<OrderUid>, IgnoredAny>>,
    #[serde(default)]
    pub(crate) wrappers: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Execution<O> {
    pub(crate) order: O,
    pub(crate) executed_amount: Number,
    pub(crate) fee: Option<Number>,
}

pub(crate) enum Trade {
    Fulfillment(Execution<Hex<OrderUid>>),
    Jit(Box<Execution<JitOrder>>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct JitOrder {
    pub(crate) sell_token: Hex<Address>,
    pub(crate) buy_token: Hex<Address>,
    pub(crate) receiver: Hex<Address>,
    pub(crate) sell_amount: Number,
    pub(crate) buy_amount: Number,
    pub(crate) valid_to: u32,
    pub(crate) app_data: Hex<B256>,
    pub(crate) kind: Kind,
    #[serde(default)]
    pub(crate) partially_fillable: bool,
    pub(crate) sell_token_balance: Balance,
    pub(crate) buy_token_balance: Balance,
    pub(crate) signing_scheme: Scheme,
    pub(crate) signature: Hex<Bytes>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Call {
    target: Hex<Address>,
    value: Number,
    #[serde(alias = "calldata")]
    call_data: Hex<Bytes>,
}

impl From<&Call> for Interaction {
    fn from(call: &Call) -> Self {
        Self { target: call.target.0, value: call.value.0, data: call.call_data.0.clone() }
    }
}

/// One of a solution's main interactions.
pub(crate) enum Step {
    Liquidity(Swap),
    Custom(Call, Declared),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Swap {
    pub(crate) internalize: bool,
    pub(crate) id: String,
    pub(crate) input_token: Hex<Address>,
    pub(crate) output_token: Hex<Address>,
    pub(crate) input_amount: Number,
    pub(crate) output_amount: Number,
}

/// What a custom interaction says of itself.
#[derive(Deserialize)]
pub(crate) struct Declared {
    pub(crate) internalize: bool,
    pub(crate) allowances: Vec<Allowance>,
    pub(crate) inputs: Vec<Asset>,
    pub(crate) outputs: Vec<Asset>,
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Asset {
    pub(crate) token: Hex<Address>,
    pub(crate) amount: Number,
}

#[derive(Deserialize)]
pub(crate) struct Allowance {
    pub(crate) token: Hex<Address>,
    pub(crate) spender: Hex<Address>,
    pub(crate) amount: Number,
}

impl Step {
    pub(crate) fn is_internalized(&self) -> bool {
        match self {
            Self::Liquidity(swap) => swap.internalize,
            Self::Custom(_, declared) => declared.internalize,
        }
    }

    /// What it takes from the settlement contract, and what it gives.
    pub(crate) fn flows(&self) -> (Vec<Asset>, Vec<Asset>) {
        match self {
            Self::Liquidity(swap) => (
                vec![Asset { token: swap.input_token, amount: swap.input_amount }],
                vec![Asset { token: swap.output_token, amount: swap.output_amount }],
            ),
            Self::Custom(_, declared) => (declared.inputs.clone(), declared.outputs.clone()),
        }
    }
}

/// An object with a `kind`. serde's own tagging would lose the digits of large integers.
struct Tagged<'a>(&'a RawValue);

impl<'a> Tagged<'a> {
    fn read<T: Deserialize<'a>, E: Error>(&self) -> Result<T, E> {
        serde_json::from_str(self.0.get()).map_err(|error| {
            let text = error.to_string();
            E::custom(text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause))
        })
    }

    fn kind<E: Error>(&self) -> Result<String, E> {
        #[derive(Deserialize)]
        struct Tag {
            kind: String,
        }
        self.read().map(|Tag { kind }| kind)
    }
}

impl<'de> Deserialize<'de> for Trade {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let object = Tagged(Deserialize::deserialize(deserializer)?);
        match object.kind()?.as_str() {
            "fulfillment" => object.read().map(Self::Fulfillment),
            "jit" => object.read().map(Self::Jit),
            other => Err(D::Error::unknown_variant(other, &["fulfillment", "jit"])),
        }
    }
}

impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let object = Tagged(Deserialize::deserialize(deserializer)?);
        match object.kind()?.as_str() {
            "liquidity" => object.read().map(Self::Liquidity),
            "custom" => Ok(Self::Custom(object.read()?, object.read()?)),
            other => Err(D::Error::unknown_variant(other, &["liquidity", "custom"])),
        }
    }
}
