//! The numbers that a replay assumes: CIP-87's, unless the user declares others.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};
use serde::Deserialize;

use super::Error;
use crate::protocol::network::Network;
use crate::protocol::penalty::{self, BOUND_USD, CORRELATED_PPM, Defaults};

/// What the user knows of the autopilot's private configuration. The default declares nothing.
///
/// Deserialize it from a document such as this TOML, in which every key is optional:
///
/// ```toml
/// version = 1
/// default_bps = 5
/// correlated_bps = 0.1
/// absolute_cap_usd = 20
///
/// [network.base]
/// usd_reference = { token = "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913", decimals = 6 }
/// overrides = [{ name = "stables", bps = 0.1, tokens = [] }]
/// ```
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: Option<Version>,
    default_bps: Option<Factor>,
    correlated_bps: Option<Factor>,
    absolute_cap_usd: Option<Dollars>,
    usd_reference: Option<UsdToken>,
    overrides: Option<Vec<Override>>,
    /// Takes precedence, key by key.
    network: BTreeMap<Network, Settings>,
}

/// The settings' format, of which there is one so far.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "i64")]
struct Version;

impl TryFrom<i64> for Version {
    type Error = &'static str;

    fn try_from(version: i64) -> Result<Self, Self::Error> {
        (version == 1).then_some(Self).ok_or("only version 1 is known; upgrade cowitness")
    }
}

/// A cap's share of an order's volume: written in basis points, held in parts per million.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Factor(pub(crate) u32);

impl TryFrom<f64> for Factor {
    type Error = &'static str;

    fn try_from(bps: f64) -> Result<Self, Self::Error> {
        let ppm = (bps * 100.0).round();
        if bps >= 0.0 && ppm < 1e6 && (bps * 100.0 - ppm).abs() <= 1e-6 {
            Ok(Self(ppm as u32))
        } else {
            Err("a factor is 0 to 9999.99 basis points, in steps of 0.01")
        }
    }
}

impl Factor {
    pub(crate) fn bps(self) -> f64 {
        f64::from(self.0) / 100.0
    }
}

/// The bound on a cap, in dollars.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
struct Dollars(f64);

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(usd: f64) -> Result<Self, Self::Error> {
        (usd > 0.0 && usd.is_finite()).then_some(Self(usd)).ok_or("the bound must be above zero")
    }
}

/// The dollar token in which the bound is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct UsdToken {
    pub(crate) token: Address,
    pub(crate) decimals: u8,
}

/// A set of tokens that trade among themselves at a factor of their own.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Override {
    pub(crate) name: String,
    #[serde(rename = "bps")]
    pub(crate) factor: Factor,
    pub(crate) tokens: BTreeSet<Address>,
}

/// The settings of one replay, with nothing left open.
#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub(crate) network: Network,
    pub(crate) default: Factor,
    pub(crate) is_default_verified: bool,
    pub(crate) correlated: Factor,
    pub(crate) overrides: Vec<Override>,
    pub(crate) usd: f64,
    pub(crate) reference: UsdToken,
    pub(crate) is_reference_assumed: bool,
    /// The bound in atoms of the reference token.
    pub(crate) usd_atoms: U256,
    /// Whether the user declared anything.
    pub(crate) is_declared: bool,
}

impl Settings {
    pub(super) fn resolve(&self, network: Network) -> Result<Config, Error> {
        let defaults = Defaults::of(network).ok_or(Error::UnsupportedNetwork(network))?;
        if self.network.values().any(|own| !own.network.is_empty()) {
            return Err(Error::NestedSettings);
        }
        let own = self.network.get(&network).unwrap_or(self);
        let default = own.default_bps.or(self.default_bps).unwrap_or(Factor(defaults.ppm));
        let usd = own.absolute_cap_usd.or(self.absolute_cap_usd).map_or(BOUND_USD, |usd| usd.0);
        let declared = own.usd_reference.or(self.usd_reference);
        let built_in = UsdToken { token: defaults.usd_token, decimals: defaults.usd_decimals };
        let reference = declared.unwrap_or(built_in);
        Ok(Config {
            network,
            default,
            is_default_verified: defaults.is_verified && default.0 == defaults.ppm,
            correlated: own
                .correlated_bps
                .or(self.correlated_bps)
                .unwrap_or(Factor(CORRELATED_PPM)),
            overrides: own
                .overrides
                .as_ref()
                .or(self.overrides.as_ref())
                .cloned()
                .unwrap_or_default(),
            usd,
            reference,
            is_reference_assumed: declared.is_none() && network != Network::Mainnet,
            usd_atoms: penalty::usd_atoms(usd, reference.decimals),
            is_declared: *self != Self::default(),
        })
    }
}

impl Config {
    /// The index of the first override that holds a pair.
    pub(super) fn override_for(&self, pair: [Address; 2]) -> Option<usize> {
        self.overrides.iter().position(|set| pair.iter().all(|token| set.tokens.contains(token)))
    }

    /// The bound in wei at a price of the reference token.
    pub(super) fn bound_at(&self, price: U256) -> U256 {
        penalty::bound(self.usd_atoms, price)
    }
}
