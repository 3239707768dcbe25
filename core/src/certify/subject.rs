//! What to certify, as people paste it.

use std::str::FromStr;

use alloy_primitives::B256;
use serde::{Deserialize, Serialize};

use super::error::Error;
use crate::protocol::network::Network;
use crate::protocol::order::OrderUid;
use crate::text::is_deceptive;

const HASH_DIGITS: usize = 64;
const UID_DIGITS: usize = 112;
const ADDRESS_DIGITS: usize = 40;
const LONGEST: usize = 2048;

/// A transaction, an order, or one fill of an order, on a chain that may not be known yet.
///
/// It parses from a hash, an order uid, or a link to either on CoW Explorer or a block explorer.
///
/// ```
/// use cowitness_core::{Network, certify::Subject};
///
/// let link = format!("https://basescan.org/tx/0x{}#eventlog", "AB".repeat(32));
/// assert_eq!(link.parse::<Subject>()?.network(), Some(Network::Base));
/// # Ok::<(), cowitness_core::certify::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Subject {
    pub(crate) network: Option<Network>,
    #[serde(flatten)]
    pub(crate) target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Target {
    Fill { tx: B256, order: OrderUid },
    Transaction { tx: B256 },
    Order { order: OrderUid },
}

impl Target {
    pub(crate) fn order(self) -> Option<OrderUid> {
        match self {
            Self::Fill { order, .. } | Self::Order { order } => Some(order),
            Self::Transaction { .. } => None,
        }
    }
}

impl Subject {
    /// The chain, if it has been named.
    pub fn network(&self) -> Option<Network> {
        self.network
    }

    /// The transaction's hash, in lower case with `0x`, if it has been named.
    pub fn tx_hash(&self) -> Option<String> {
        match self.target {
            Target::Fill { tx, .. } | Target::Transaction { tx } => Some(tx.to_string()),
            Target::Order { .. } => None,
        }
    }

    /// The order, if it has been named.
    pub fn order(&self) -> Option<OrderUid> {
        self.target.order()
    }

    /// The same subject on `network`. It is an error if its link names another chain.
    pub fn on(self, network: Option<Network>) -> Result<Self, Error> {
        match (self.network, network) {
            (Some(linked), Some(named)) if linked != named => {
                Err(Error::NetworkConflict { linked, named })
            }
            (linked, named) => Ok(Self { network: linked.or(named), ..self }),
        }
    }

    /// The fill of `order` in this transaction.
    pub fn with_order(self, order: Self) -> Result<Self, Error> {
        match (self.target, order.as_order()?.target) {
            (Target::Transaction { tx }, Target::Order { order: uid }) => {
                Self { target: Target::Fill { tx, order: uid }, ..self }.on(order.network)
            }
            _ => Err(bad("an order can only be paired with a transaction")),
        }
    }

    /// This subject, unless it is no order.
    pub fn as_order(self) -> Result<Self, Error> {
        match self.target {
            Target::Order { .. } => Ok(self),
            _ => Err(bad("expected an order uid (112 hex digits) but found a transaction hash")),
        }
    }
}

fn bad(cause: impl Into<String>) -> Error {
    Error::BadSubject(cause.into())
}

impl FromStr for Subject {
    type Err = Error;

    /// Errors never repeat the text: it may be a misplaced URL with a key in it.
    fn from_str(pasted: &str) -> Result<Self, Error> {
        if pasted.len() > LONGEST {
            return Err(bad(format!("the subject is longer than {LONGEST} characters")));
        }
        let visible: String = pasted.chars().filter(|c| !is_deceptive(*c)).collect();
        let is_padding = |c: char| c.is_whitespace() || "\"'`<>()[],;.“”‘’".contains(c);
        let text = visible.trim_matches(is_padding).to_ascii_lowercase();
        if text.contains('/') {
            return from_link(&text);
        }
        let digits = text.strip_prefix("0x").unwrap_or(&text);
        target(digits).map(|target| Self { network: None, target }).ok_or_else(|| match digits {
            "" => bad("the subject is empty"),
            _ if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
                bad("the subject holds characters that are not hex digits")
            }
            _ if digits.len() == ADDRESS_DIGITS => bad("the subject is an address"),
            _ => bad(format!("the subject has {} hex digits", digits.len())),
        })
    }
}

fn target(digits: &str) -> Option<Target> {
    match digits.len() {
        HASH_DIGITS => digits.parse().ok().map(|tx| Target::Transaction { tx }),
        UID_DIGITS => digits.parse().ok().map(|order| Target::Order { order }),
        _ => None,
    }
}

fn from_link(link: &str) -> Result<Subject, Error> {
    let address = link.split_once("://").map_or(link, |(_, rest)| rest);
    let mut pieces = address.split(['/', '?', '&', '=', '#']).filter(|piece| !piece.is_empty());
    let host = pieces.next().unwrap_or_default().trim_start_matches("www.");
    let pieces: Vec<&str> = pieces.collect();
    let after = |labels: &'static [&'static str]| {
        pieces.windows(2).filter_map(move |pair| match pair {
            [label, value] if labels.contains(label) => Some(*value),
            _ => None,
        })
    };
    let target = after(&["tx", "orders", "order", "search", "transaction"])
        .find_map(|value| target(value.strip_prefix("0x").unwrap_or(value)))
        .ok_or_else(|| bad("the link leads to no transaction or order"))?;
    let network = if host == "explorer.cow.fi" || host.ends_with(".explorer.cow.fi") {
        match pieces.first().copied() {
            Some("tx" | "orders") => Some(Network::Mainnet),
            Some("search") | None => None,
            Some(prefix) => Some(prefix.parse().map_err(|unknown| bad(format!("{unknown}")))?),
        }
    } else {
        let explored = |network: &Network| network.chain().explorers.contains(&host);
        let shared = || after(&["net"]).find_map(|name| name.parse().ok());
        Network::ALL.iter().copied().find(explored).or_else(shared)
    };
    Ok(Subject { network, target })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TX: Target = Target::Transaction { tx: B256::repeat_byte(0xab) };

    fn read(text: &str) -> (Option<Network>, Target) {
        let text = text.replace("HASH", &"aB".repeat(32)).replace("UID", &"cD".repeat(56));
        let subject: Subject = text.parse().unwrap_or_else(|error| panic!("{text}: {error}"));
        (subject.network, subject.target)
    }

    #[test]
    fn a_hash_is_read_however_it_was_pasted() {
        for text in ["0xHASH", "0XHASH", "HASH", " 0xHASH\r\n", "0xHASH\u{200b}", "\"0xHASH\","] {
            assert_eq!(read(text), (None, TX), "{text}");
        }
    }

    #[test]
    fn a_link_names_its_chain() {
        let links = [
            ("https://explorer.cow.fi/tx/0xHASH?tab=orders", Some(Network::Mainnet)),
            ("https://explorer.cow.fi/gc/tx/0xHASH", Some(Network::Gnosis)),
            ("explorer.cow.fi/#/arb1/tx/0xHASH/", Some(Network::Arbitrum)),
            ("https://barn.explorer.cow.fi/pol/tx/0xHASH", Some(Network::Polygon)),
            ("https://explorer.cow.fi/avax/tx/0xHASH", Some(Network::Avalanche)),
            ("HTTPS://www.BaseScan.org/tx/0xHASH#eventlog", Some(Network::Base)),
            ("https://sepolia.etherscan.io/tx/0xHASH", Some(Network::Sepolia)),
            ("https://witness.example/?net=bnb&tx=0xHASH", Some(Network::Bnb)),
            ("https://optimistic.etherscan.io/tx/0xHASH", None),
        ];
        for (link, network) in links {
            assert_eq!(read(link), (network, TX), "{link}");
        }
        let (network, target) = read("https://explorer.cow.fi/base/orders/0xUID");
        assert_eq!((network, target), (Some(Network::Base), read("0xUID").1));
        assert!(target.order().is_some());
    }

    #[test]
    fn a_refusal_names_the_cause_and_never_the_text() {
        let key = "5e".repeat(32);
        let cases = [
            ("0x1234".to_owned(), "4 hex digits"),
            (format!("0x{}", "1".repeat(40)), "an address"),
            (format!("0x{}", "g".repeat(64)), "not hex digits"),
            (format!("https://node.example/v2/{key}"), "no transaction or order"),
            (format!("https://basescan.org/block/0x{key}"), "no transaction or order"),
        ];
        for (text, cause) in cases {
            let message = text.parse::<Subject>().unwrap_err().to_string();
            assert!(message.contains(cause) && !message.contains(&key), "{message}");
        }
    }
}
