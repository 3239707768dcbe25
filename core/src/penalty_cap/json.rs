//! A replay in cow-certify's JSON schema, with added keys.

use alloy_primitives::{Address, U256};
use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::json_order::Orders;
use super::reference::Skipped;
use super::summary::CapCounts;
use super::{Report, Verdict};
use crate::fetch::evidence::Citation;
use crate::protocol::penalty::REFERENCE_COMMIT;
use crate::text::Decimal;
use crate::{Env, Network};

pub(super) const KIND: &str = "penalty_cap_replay";
const SCHEMA_VERSION: &str = "0.3.0";

/// An amount as a JSON number of any length. JavaScript rounds it, so its `_str` twin is exact.
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(with = "u128"))]
pub(super) struct Bare(pub(super) U256);

impl Serialize for Bare {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match u128::try_from(self.0) {
            Ok(amount) => serializer.serialize_u128(amount),
            Err(_) => RawValue::from_string(self.0.to_string())
                .map_err(S::Error::custom)?
                .serialize(serializer),
        }
    }
}

/// A double, without a fraction if it has none: `4`, `0.1`.
#[derive(Clone, Copy, serde::Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(inline))]
pub(super) struct Plain(pub(super) f64);

impl Serialize for Plain {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 as u32 {
            whole if f64::from(whole) == self.0 => serializer.serialize_u32(whole),
            _ => serializer.serialize_f64(self.0),
        }
    }
}

/// A list, or its item alone if it has just one.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged)]
pub(super) enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

impl<T> OneOrMany<T> {
    pub(super) fn new(items: Vec<T>) -> Self {
        match <[T; 1]>::try_from(items) {
            Ok([only]) => Self::One(only),
            Err(items) => Self::Many(items),
        }
    }
}

/// The replay of one auction's penalty caps (CIP-87).
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(super) struct ReportJson<'a> {
    schema_version: &'static str,
    #[cfg_attr(feature = "schemas", schemars(extend("const" = KIND)))]
    kind: &'static str,
    tool_version: &'static str,
    subject: Subject<'a>,
    config: Assumed<'a>,
    overall: Verdict,
    summary: &'a CapCounts,
    warnings: Vec<String>,
    orders: Orders<'a>,
    not_verifiable: Vec<String>,
    evidence: &'a [Citation],
    disclaimer: &'static str,
    /// The command that repeats it.
    reproduce: String,
    generated_at: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Subject<'a> {
    network: Network,
    chain_id: u64,
    env: Env,
    /// As the body has it.
    #[cfg_attr(feature = "schemas", schemars(extend("type" = ["string", "number", "null"])))]
    auction_id: &'a Value,
    /// Where the body came from.
    source: Option<&'a str>,
}

/// The configuration that the replay assumed.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Assumed<'a> {
    network: Network,
    cip: &'static str,
    default_bps: Plain,
    default_ppm: u32,
    default_factor_verified: bool,
    reference_commit: &'static str,
    correlated_bps: Plain,
    correlated_ppm: u32,
    overrides: Vec<Override<'a>>,
    absolute_cap_usd: Plain,
    usd_reference: UsdReference<'a>,
    usd_reference_assumed: bool,
    wrapped_native: Address,
}

/// A set of tokens whose pairs have a factor of their own.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Override<'a> {
    name: &'a str,
    bps: Plain,
    tokens: Vec<Address>,
}

/// The token that stands for the dollar, and its price.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct UsdReference<'a> {
    token: Address,
    decimals: u8,
    price: Option<Bare>,
    price_str: Option<Decimal>,
    token_in_body: bool,
    price_in_body: bool,
    retained_price: Option<Bare>,
    retained_price_str: Option<Decimal>,
    retained_from_auction: Option<u64>,
    retained_scanned: usize,
    retained_skipped: &'a [Skipped],
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let network = self.config.network;
        let evidence = self.citations();
        let subject = Subject {
            network,
            chain_id: network.chain_id(),
            env: self.env,
            auction_id: &self.auction_id,
            source: evidence.first().map(|body| body.reference.as_str()),
        };
        let json = ReportJson {
            schema_version: SCHEMA_VERSION,
            kind: KIND,
            tool_version: crate::VERSION,
            subject,
            config: assumed(self),
            overall: self.overall(),
            summary: &self.summary,
            warnings: self.warnings(),
            orders: Orders(self),
            not_verifiable: self.limits(),
            evidence: &evidence,
            disclaimer: crate::DISCLAIMER,
            reproduce: self.reproduce(),
            generated_at: &self.generated_at,
        };
        json.serialize(serializer)
    }
}

fn assumed(report: &Report) -> Assumed<'_> {
    let config = &report.config;
    let overrides = config.overrides.iter().map(|set| Override {
        name: &set.name,
        bps: Plain(set.factor.bps()),
        tokens: set.tokens.iter().copied().collect(),
    });
    Assumed {
        network: config.network,
        cip: "CIP-87",
        default_bps: Plain(config.default.bps()),
        default_ppm: config.default.0,
        default_factor_verified: config.is_default_verified,
        reference_commit: REFERENCE_COMMIT,
        correlated_bps: Plain(config.correlated.bps()),
        correlated_ppm: config.correlated.0,
        overrides: overrides.collect(),
        absolute_cap_usd: Plain(config.usd),
        usd_reference: usd_reference(report),
        usd_reference_assumed: config.is_reference_assumed,
        wrapped_native: config.network.chain().wrapped_native,
    }
}

fn usd_reference(Report { config, reference, .. }: &Report) -> UsdReference<'_> {
    let retained_price = reference.retained.map(|retained| retained.price);
    UsdReference {
        token: config.reference.token,
        decimals: config.reference.decimals,
        price: reference.price.map(Bare),
        price_str: reference.price.map(Decimal),
        token_in_body: reference.is_listed,
        price_in_body: reference.price.is_some(),
        retained_price: retained_price.map(Bare),
        retained_price_str: retained_price.map(Decimal),
        retained_from_auction: reference.retained.map(|retained| retained.auction_id),
        retained_scanned: reference.scanned,
        retained_skipped: &reference.skipped,
    }
}
