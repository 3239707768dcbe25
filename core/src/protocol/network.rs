//! The chains that CoW Protocol runs on, and its two environments.

use std::fmt;
use std::str::FromStr;

use alloy_primitives::{Address, address};
use serde::{Deserialize, Serialize};

use super::contracts::NATIVE_MARKER;
use crate::text::excerpt;

/// A chain with a CoW Protocol orderbook.
///
/// It parses from its name, a common alias or its chain id, in any letter case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
#[non_exhaustive]
pub enum Network {
    /// Ethereum, chain 1.
    Mainnet,
    /// Arbitrum One, chain 42161.
    Arbitrum,
    /// Base, chain 8453.
    Base,
    /// Gnosis, chain 100.
    Gnosis,
    /// Polygon, chain 137.
    Polygon,
    /// Avalanche, chain 43114.
    Avalanche,
    /// BNB Chain, chain 56.
    Bnb,
    /// Ink, chain 57073.
    Ink,
    /// Linea, chain 59144.
    Linea,
    /// Plasma, chain 9745.
    Plasma,
    /// Sepolia, chain 11155111.
    Sepolia,
}

pub(crate) struct Chain {
    name: &'static str,
    title: &'static str,
    id: u64,
    aliases: &'static [&'static str],
    pub(crate) api_segment: &'static str,
    pub(crate) bucket_segment: Option<&'static str>,
    pub(crate) native_symbol: &'static str,
    pub(crate) wrapped_native: Address,
    /// Block explorer hosts; reports link to the first.
    pub(crate) explorers: &'static [&'static str],
    /// Public nodes, all under `https://`.
    pub(crate) rpcs: &'static [&'static str],
}

impl Network {
    /// Every chain.
    pub const ALL: &[Self] = &[
        Self::Mainnet,
        Self::Arbitrum,
        Self::Base,
        Self::Gnosis,
        Self::Polygon,
        Self::Avalanche,
        Self::Bnb,
        Self::Ink,
        Self::Linea,
        Self::Plasma,
        Self::Sepolia,
    ];

    pub(crate) fn chain(self) -> &'static Chain {
        match self {
            Self::Mainnet => {
                &const {
                    Chain {
                        name: "mainnet",
                        title: "Ethereum",
                        id: 1,
                        aliases: &["ethereum", "eth"],
                        api_segment: "mainnet",
                        bucket_segment: Some("mainnet"),
                        native_symbol: "ETH",
                        wrapped_native: address!("0xc02aaa39b223fe8d0a0e5c4f27ead9083c756cc2"),
                        explorers: &["etherscan.io", "eth.blockscout.com"],
                        rpcs: &[
                            "ethereum-rpc.publicnode.com",
                            "eth.rpc.blxrbdn.com",
                            "eth.drpc.org",
                        ],
                    }
                }
            }
            Self::Arbitrum => {
                &const {
                    Chain {
                        name: "arbitrum",
                        title: "Arbitrum One",
                        id: 42161,
                        aliases: &["arb1", "arb"],
                        api_segment: "arbitrum_one",
                        bucket_segment: Some("arbitrum-one"),
                        native_symbol: "ETH",
                        wrapped_native: address!("0x82af49447d8a07e3bd95bd0d56f35241523fbab1"),
                        explorers: &["arbiscan.io", "arbitrum.blockscout.com"],
                        rpcs: &["arb1.arbitrum.io/rpc", "arbitrum-one-rpc.publicnode.com"],
                    }
                }
            }
            Self::Base => {
                &const {
                    Chain {
                        name: "base",
                        title: "Base",
                        id: 8453,
                        aliases: &[],
                        api_segment: "base",
                        bucket_segment: Some("base"),
                        native_symbol: "ETH",
                        wrapped_native: address!("0x4200000000000000000000000000000000000006"),
                        explorers: &["basescan.org", "base.blockscout.com"],
                        rpcs: &[
                            "base.rpc.blxrbdn.com",
                            "base-rpc.publicnode.com",
                            "mainnet.base.org",
                        ],
                    }
                }
            }
            Self::Gnosis => {
                &const {
                    Chain {
                        name: "gnosis",
                        title: "Gnosis",
                        id: 100,
                        aliases: &["gc", "gno", "gnosis-chain"],
                        api_segment: "xdai",
                        bucket_segment: Some("xdai"),
                        native_symbol: "xDAI",
                        wrapped_native: address!("0xe91d153e0b41518a2ce8dd3d7944fa863463a97d"),
                        explorers: &["gnosisscan.io", "gnosis.blockscout.com"],
                        rpcs: &["rpc.gnosischain.com", "gnosis-rpc.publicnode.com"],
                    }
                }
            }
            Self::Polygon => {
                &const {
                    Chain {
                        name: "polygon",
                        title: "Polygon",
                        id: 137,
                        aliases: &["pol", "matic"],
                        api_segment: "polygon",
                        bucket_segment: Some("polygon"),
                        native_symbol: "POL",
                        wrapped_native: address!("0x0d500b1d8e8ef31e21c99d1db9a6444d3adf1270"),
                        explorers: &["polygonscan.com", "polygon.blockscout.com"],
                        rpcs: &["polygon-bor-rpc.publicnode.com", "polygon.drpc.org"],
                    }
                }
            }
            Self::Avalanche => {
                &const {
                    Chain {
                        name: "avalanche",
                        title: "Avalanche",
                        id: 43114,
                        aliases: &["avax"],
                        api_segment: "avalanche",
                        bucket_segment: Some("avalanche"),
                        native_symbol: "AVAX",
                        wrapped_native: address!("0xb31f66aa3c1e785363f0875a1b74e27b85fd66c7"),
                        explorers: &["snowtrace.io", "snowscan.xyz"],
                        rpcs: &[
                            "avalanche-c-chain-rpc.publicnode.com",
                            "api.avax.network/ext/bc/C/rpc",
                            "avalanche.drpc.org",
                        ],
                    }
                }
            }
            Self::Bnb => {
                &const {
                    Chain {
                        name: "bnb",
                        title: "BNB Chain",
                        id: 56,
                        aliases: &["bsc"],
                        api_segment: "bnb",
                        bucket_segment: Some("bnb"),
                        native_symbol: "BNB",
                        wrapped_native: address!("0xbb4cdb9cbd36b01bd1cbaebf2de08d9173bc095c"),
                        explorers: &["bscscan.com"],
                        rpcs: &[
                            "bsc-rpc.publicnode.com",
                            "bsc-dataseed.bnbchain.org",
                            "bsc.drpc.org",
                        ],
                    }
                }
            }
            Self::Ink => {
                &const {
                    Chain {
                        name: "ink",
                        title: "Ink",
                        id: 57073,
                        aliases: &[],
                        api_segment: "ink",
                        bucket_segment: Some("ink"),
                        native_symbol: "ETH",
                        wrapped_native: address!("0x4200000000000000000000000000000000000006"),
                        explorers: &["explorer.inkonchain.com"],
                        rpcs: &["rpc-gel.inkonchain.com", "ink.drpc.org"],
                    }
                }
            }
            Self::Linea => {
                &const {
                    Chain {
                        name: "linea",
                        title: "Linea",
                        id: 59144,
                        aliases: &[],
                        api_segment: "linea",
                        bucket_segment: Some("linea"),
                        native_symbol: "ETH",
                        wrapped_native: address!("0xe5d7c2a44ffddf6b295a15c148167daaaf5cf34f"),
                        explorers: &["lineascan.build", "explorer.linea.build"],
                        rpcs: &["rpc.linea.build", "linea-rpc.publicnode.com", "1rpc.io/linea"],
                    }
                }
            }
            Self::Plasma => {
                &const {
                    Chain {
                        name: "plasma",
                        title: "Plasma",
                        id: 9745,
                        aliases: &[],
                        api_segment: "plasma",
                        bucket_segment: Some("plasma"),
                        native_symbol: "XPL",
                        wrapped_native: address!("0x6100e367285b01f48d07953803a2d8dca5d19873"),
                        explorers: &["plasmascan.to"],
                        rpcs: &["rpc.plasma.to", "plasma.drpc.org"],
                    }
                }
            }
            Self::Sepolia => {
                &const {
                    Chain {
                        name: "sepolia",
                        title: "Sepolia",
                        id: 11155111,
                        aliases: &[],
                        api_segment: "sepolia",
                        bucket_segment: None,
                        native_symbol: "ETH",
                        wrapped_native: address!("0xfff9976782d46cc05630d1f6ebab18b2324d6b14"),
                        explorers: &["sepolia.etherscan.io", "eth-sepolia.blockscout.com"],
                        rpcs: &["ethereum-sepolia-rpc.publicnode.com", "sepolia.drpc.org"],
                    }
                }
            }
        }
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
