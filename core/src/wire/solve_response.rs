//! A solver's answer, read as strictly as the official driver reads it.

use std::collections::BTreeMap;
use std::str::FromStr;

use alloy_primitives::{Address, B256, Bytes, U256};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::lenient::{Maybe, Number};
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

/// An address, which may be written with or without `0x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Account(pub(crate) Address);

impl<'de> Deserialize<'de> for Account {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let address = String::deserialize(deserializer)?.parse().map(Self);
        address.map_err(|_| D::Error::custom("expected an address of 40 hex digits"))
    }
}

/// A 256-bit amount: a decimal or `0x` string, which is zero if it has no digits, or a JSON integer
/// below 2^64.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Amount(pub(crate) U256);

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?.get();
        let quoted = raw.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        match (quoted, Number::parse(quoted.unwrap_or(raw))) {
            (Some("" | "0x"), _) => Ok(Self(U256::ZERO)),
            (None, Some(bare)) if bare.small().is_none() => {
                Err(D::Error::custom("an amount of 2^64 or more must be written as a string"))
            }
            (_, Some(number)) => Ok(Self(number.0)),
            (_, None) => Err(D::Error::custom("expected an unsigned 256-bit integer")),
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct Response {
    pub(crate) solutions: Option<Vec<Solution>>,
    /// It counts only without `solutions`.
    #[serde(default)]
    pub(crate) error: Maybe<Refusal>,
}

#[derive(Deserialize)]
pub(crate) struct Refusal {
    pub(crate) code: String,
    pub(crate) message: Option<String>,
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

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Solution {
    pub(crate) id: u64,
    pub(crate) prices: BTreeMap<Account, Amount>,
    pub(crate) trades: Vec<Trade>,
    pub(crate) interactions: Vec<Step>,
    #[serde(default)]
    pub(crate) pre_interactions: Vec<Call>,
    #[serde(default)]
    pub(crate) post_interactions: Vec<Call>,
    /// The engine's own estimate, which the driver does not use.
    pub(crate) gas: Option<u64>,
    pub(crate) max_fee_per_gas: Option<Amount>,
    pub(crate) max_priority_fee_per_gas: Option<Amount>,
    /// Without this key, the loans are those that the traded orders hint at.
    pub(crate) flashloans: Option<BTreeMap<Hex<OrderUid>, Flashloan>>,
    #[serde(default)]
    pub(crate) wrappers: Vec<Wrapper>,
}

/// A loan that is taken before `settle()` and repaid after it (CIP-66).
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Flashloan {
    pub(crate) liquidity_provider: Account,
    pub(crate) protocol_adapter: Account,
    /// Read only to refuse what the driver would. An order's hooks move the funds there.
    #[serde(rename = "receiver")]
    _receiver: Account,
    pub(crate) token: Account,
    pub(crate) amount: Amount,
}

/// A contract through which `settle()` is called (CIP-81).
#[derive(Clone, Deserialize)]
pub(crate) struct Wrapper {
    pub(crate) address: Account,
    data: Option<Hex<Bytes>>,
}

impl Wrapper {
    pub(crate) fn data(&self) -> &[u8] {
        self.data.as_ref().map_or(&[], |data| &data.0)
    }
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Execution<O> {
    pub(crate) order: O,
    pub(crate) executed_amount: Amount,
    pub(crate) fee: Option<Amount>,
}

#[derive(Clone)]
pub(crate) enum Trade {
    Fulfillment(Execution<Hex<OrderUid>>),
    Jit(Box<Execution<JitOrder>>),
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct JitOrder {
    pub(crate) sell_token: Account,
    pub(crate) buy_token: Account,
    pub(crate) receiver: Account,
    pub(crate) sell_amount: Amount,
    pub(crate) buy_amount: Amount,
    pub(crate) valid_to: u32,
    pub(crate) app_data: Hex<B256>,
    pub(crate) kind: Kind,
    #[serde(default)]
    pub(crate) partially_fillable: bool,
    pub(crate) sell_token_balance: Balance,
    pub(crate) buy_token_balance: Balance,
    #[serde(with = "JitScheme")]
    pub(crate) signing_scheme: Scheme,
    pub(crate) signature: Hex<Bytes>,
}

/// An answer must write `ethSign` and `preSign`, although the request has them in lower case.
#[derive(Deserialize)]
#[serde(remote = "Scheme", rename_all = "camelCase")]
enum JitScheme {
    Eip712,
    EthSign,
    Eip1271,
    PreSign,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Call {
    target: Account,
    value: Amount,
    call_data: Hex<Bytes>,
}

impl From<&Call> for Interaction {
    fn from(call: &Call) -> Self {
        Self { target: call.target.0, value: call.value.0, data: call.call_data.0.clone() }
    }
}

/// One of a solution's main interactions.
#[derive(Clone)]
pub(crate) enum Step {
    Liquidity(Swap),
    Custom(Call, Declared),
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Swap {
    pub(crate) internalize: bool,
    pub(crate) id: String,
    pub(crate) input_token: Account,
    pub(crate) output_token: Account,
    pub(crate) input_amount: Amount,
    pub(crate) output_amount: Amount,
}

/// What a custom interaction says of itself.
#[derive(Clone, Deserialize)]
pub(crate) struct Declared {
    pub(crate) internalize: bool,
    pub(crate) allowances: Vec<Allowance>,
    pub(crate) inputs: Vec<Asset>,
    pub(crate) outputs: Vec<Asset>,
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Asset {
    pub(crate) token: Account,
    pub(crate) amount: Amount,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Allowance {
    pub(crate) token: Account,
    pub(crate) spender: Account,
    pub(crate) amount: Amount,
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
