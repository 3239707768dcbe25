//! The names of chains and of CoW Protocol's two environments. A chain's facts are in `chains`.

use std::fmt;
use std::str::FromStr;

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};

pub use super::chains::Network;
use super::contracts::NATIVE_MARKER;
use crate::text::amount::Coin;
use crate::text::excerpt;

impl Coin {
    /// A chain's own coin. Where the chain is unknown, it is called "native".
    pub(crate) fn of(network: impl Into<Option<Network>>) -> Self {
        Self { symbol: network.into().map_or("native", |network| network.chain().native_symbol) }
    }
}

impl Network {
    /// The page of a `tx` or an `address` on the chain's block explorer.
    pub(crate) fn explorer_page(self, kind: &str, id: impl std::fmt::LowerHex) -> String {
        format!("https://{}/{kind}/{id:#x}", self.chain().explorers.first().unwrap_or(&""))
    }

    /// The name that flags and JSON use.
    pub fn name(self) -> &'static str {
        self.chain().name
    }

    /// The name that people use.
    pub fn title(self) -> &'static str {
        self.chain().title
    }

    /// The EIP-155 chain id.
    pub fn chain_id(self) -> u64 {
        self.chain().id
    }

    /// The one chain to which some of these tokens are known to belong. An address that is a known
    /// token on several chains, as wrapped ether's is, tells nothing.
    pub(crate) fn of_tokens(has: impl Fn(Address) -> bool) -> Option<Self> {
        let known = |network: Self| {
            let chain = network.chain();
            chain.stablecoins.iter().map(|coin| coin.token).chain([chain.wrapped_native])
        };
        let is_unique = |token| {
            Self::ALL.iter().filter(|network| known(**network).any(|it| it == token)).count() == 1
        };
        let fits = |network: &&Self| known(**network).any(|it| has(it) && is_unique(it));
        match Self::ALL.iter().filter(fits).collect::<Vec<_>>()[..] {
            [only] => Some(*only),
            _ => None,
        }
    }

    pub(crate) fn from_chain_id(id: u64) -> Option<Self> {
        Self::ALL.iter().copied().find(|network| network.chain_id() == id)
    }

    /// The token itself, or the wrapped coin in place of the native marker.
    pub(crate) fn wrap(self, token: Address) -> Address {
        if token == NATIVE_MARKER { self.chain().wrapped_native } else { token }
    }
}

/// Which of CoW Protocol's two deployments ran an auction. They number auctions independently.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub enum Env {
    /// Production.
    #[default]
    Prod,
    /// Staging, also called barn.
    Staging,
}

/// A name that is no network or environment.
#[derive(Debug, thiserror::Error)]
#[error("unknown {what} \"{given}\"; use one of {choices}")]
pub struct UnknownName {
    what: &'static str,
    given: String,
    choices: String,
}

impl FromStr for Network {
    type Err = UnknownName;

    fn from_str(given: &str) -> Result<Self, UnknownName> {
        let name = given.trim().to_ascii_lowercase().replace(['_', ' '], "-");
        let answers_to = |network: &Self| {
            let chain = network.chain();
            chain.name == name
                || chain.title.replace(' ', "-").eq_ignore_ascii_case(&name)
                || chain.bucket_segment == Some(&name)
                || chain.aliases.contains(&name.as_str())
                || name.parse() == Ok(chain.id)
        };
        Self::ALL.iter().copied().find(answers_to).ok_or_else(|| UnknownName {
            what: "network",
            given: excerpt(given, 20),
            choices: Self::ALL.iter().map(|network| network.name()).collect::<Vec<_>>().join(", "),
        })
    }
}

impl TryFrom<String> for Network {
    type Error = UnknownName;

    fn try_from(name: String) -> Result<Self, UnknownName> {
        name.parse()
    }
}

impl FromStr for Env {
    type Err = UnknownName;

    fn from_str(given: &str) -> Result<Self, UnknownName> {
        match given.trim().to_ascii_lowercase().as_str() {
            "prod" | "production" => Ok(Self::Prod),
            "staging" | "barn" => Ok(Self::Staging),
            _ => Err(UnknownName {
                what: "environment",
                given: excerpt(given, 20),
                choices: "prod, staging".into(),
            }),
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Prod => "prod",
            Self::Staging => "staging",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn networks_answer_to_the_names_people_type() {
        let names = [
            ("Base", 8453),
            ("8453", 8453),
            ("ethereum", 1),
            ("xdai", 100),
            ("arbitrum_one", 42161),
            (" BSC ", 56),
        ];
        for (name, id) in names {
            assert_eq!(name.parse::<Network>().unwrap().chain_id(), id);
        }
        assert!(
            "optimism"
                .parse::<Network>()
                .unwrap_err()
                .to_string()
                .contains("use one of mainnet, arbitrum")
        );
    }

    #[test]
    fn json_uses_the_flag_names() {
        for network in Network::ALL {
            assert_eq!(serde_json::to_value(network).unwrap(), network.name());
        }
    }
}
