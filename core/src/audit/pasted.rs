//! Addresses as people paste them: bare, as an explorer's link, or in Safe's `base:0x…` form.

use std::str::FromStr;

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};

use crate::protocol::network::Network;
use crate::text::{excerpt, is_deceptive, short};

const ADDRESS_DIGITS: usize = 40;
const LONGEST: usize = 2048;
const LONGEST_LABEL: usize = 60;

/// An address, with the label and the chain that came with it.
///
/// ```
/// use cowitness_core::{Network, audit::Wallet};
///
/// let wallet: Wallet = format!("Treasury=gno:0x{}", "AB".repeat(20)).parse().unwrap();
/// assert_eq!((wallet.label(), wallet.network()), (Some("Treasury"), Some(Network::Gnosis)));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Wallet {
    pub(crate) address: Address,
    pub(crate) label: Option<String>,
    /// The only chain on which it is audited, if its prefix or its link names one.
    pub(crate) network: Option<Network>,
}

/// Text that is no [`Wallet`]. No message repeats a link, which may be a misplaced URL with a key.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WalletError {
    /// It holds no address.
    #[error(
        "an address is 0x and 40 hex digits, alone, as LABEL=0x…, as base:0x… or in an explorer's link"
    )]
    NoAddress,
    /// It is an ENS name.
    #[error("ENS names are not looked up; give the address itself, which is 0x and 40 hex digits")]
    Name,
    /// It holds more than one address.
    #[error("this holds several addresses; give each on its own")]
    Several,
    /// Its prefix is no supported chain.
    #[error(
        "{address} is on \"{prefix}\", which is no chain with a CoW Protocol orderbook that cowitness knows (write a label as LABEL=0x…)"
    )]
    UnknownChain {
        /// The prefix.
        prefix: String,
        /// The address, shortened.
        address: String,
    },
}

impl Wallet {
    /// Its address.
    pub fn address(&self) -> Address {
        self.address
    }

    /// What its owner calls it.
    pub fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    /// The chain that its prefix or its link names.
    pub fn network(&self) -> Option<Network> {
        self.network
    }
}

impl FromStr for Wallet {
    type Err = WalletError;

    fn from_str(pasted: &str) -> Result<Self, WalletError> {
        if pasted.len() > LONGEST {
            return Err(WalletError::NoAddress);
        }
        let visible: String = pasted.chars().filter(|c| !is_deceptive(*c)).collect();
        let visible = visible.replace("%3A", ":").replace("%3a", ":");
        let (label, text) = split_label(unpadded(&visible));
        let text = unpadded(text).to_ascii_lowercase();
        // A link to a transaction or an order may also hold an address.
        if words(&text).any(|word| word.starts_with("0x") && word.len() > ADDRESS_DIGITS + 2) {
            return Err(WalletError::NoAddress);
        }
        let is_name = text.trim_end_matches('/').ends_with(".eth");
        let mut found = words(&text).filter_map(as_address);
        let address =
            found.next().ok_or(if is_name { WalletError::Name } else { WalletError::NoAddress })?;
        if found.any(|other| other != address) {
            return Err(WalletError::Several);
        }
        let label =
            label.map(|it| excerpt(unpadded(it), LONGEST_LABEL)).filter(|it| !it.is_empty());
        let network = match prefix(&text) {
            Some(prefix) => Some(chain_of_prefix(prefix).ok_or_else(|| {
                WalletError::UnknownChain { prefix: excerpt(prefix, 20), address: short(address) }
            })?),
            None => chain_of_link(&text),
        };
        Ok(Self { address, label, network })
    }
}

fn unpadded(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "\"'`<>,;.“”‘’".contains(c))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

fn as_address(word: &str) -> Option<Address> {
    let digits = word.strip_prefix("0x").or_else(|| word.strip_prefix("0X")).unwrap_or(word);
    (digits.len() == ADDRESS_DIGITS).then(|| digits.parse().ok())?
}

/// Takes the label off `LABEL=ADDRESS` or `ADDRESS=LABEL`. The `=` of a link's query starts none.
fn split_label(text: &str) -> (Option<&str>, &str) {
    let has_address = |text| words(text).any(|word| as_address(word).is_some());
    let is_link = |text: &str| text.contains('/') && text.contains('?');
    match text.split_once('=').filter(|(before, _)| !is_link(before)) {
        Some((before, after)) if !has_address(before) => (Some(before), after),
        Some((before, after)) if !has_address(after) => (Some(after), before),
        _ => (None, text),
    }
}

/// The word before `:0x` (EIP-3770). Safe's own links hold it too.
fn prefix(text: &str) -> Option<&str> {
    let (before, _) = text.split_once(":0x")?;
    before.rsplit(['/', '=', '?', '&', ':']).next().map(str::trim).filter(|word| !word.is_empty())
}

fn chain_of_prefix(prefix: &str) -> Option<Network> {
    // Safe's other short names are among the chains' usual ones.
    if prefix == "sep" { Some(Network::Sepolia) } else { prefix.parse().ok() }
}

fn chain_of_link(link: &str) -> Option<Network> {
    let address = link.split_once("://").map_or(link, |(_, rest)| rest);
    let (host, path) = address.split_once('/')?;
    let host = host.trim_start_matches("www.");
    let mut pieces = path.split(['/', '?', '&', '#']);
    if host == "explorer.cow.fi" || host.ends_with(".explorer.cow.fi") {
        return match pieces.next()? {
            "address" => Some(Network::Mainnet),
            chain => chain.parse().ok(),
        };
    }
    let explored = Network::ALL.iter().find(|network| network.chain().explorers.contains(&host));
    explored.copied().or_else(|| pieces.find_map(|piece| piece.strip_prefix("net=")?.parse().ok()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(form: &str) -> Result<(Option<String>, Option<Network>), WalletError> {
        let wallet: Wallet = form.replace('@', &format!("0x{}", "aB".repeat(20))).parse()?;
        assert_eq!(wallet.address, Address::repeat_byte(0xab));
        Ok((wallet.label, wallet.network))
    }

    #[test]
    fn an_address_brings_the_chain_of_its_prefix_or_its_link() {
        let forms = [
            ("@", None),
            (" \"@\". ", None),
            ("https://debank.com/profile/@", None),
            ("base:@", Some(Network::Base)),
            ("ETH:@", Some(Network::Mainnet)),
            ("eip155:100:@", Some(Network::Gnosis)),
            ("https://app.safe.global/home?safe=arb1:@", Some(Network::Arbitrum)),
            ("https://gnosisscan.io/address/@#tokentxns", Some(Network::Gnosis)),
            ("explorer.cow.fi/base/address/@", Some(Network::Base)),
            ("https://explorer.cow.fi/address/@", Some(Network::Mainnet)),
            ("https://page.example/?net=ink&wallet=@", Some(Network::Ink)),
        ];
        for (form, network) in forms {
            assert_eq!(read(form).unwrap(), (None, network), "{form}");
        }
    }

    #[test]
    fn a_label_stands_on_either_side() {
        for form in ["Ops fund=@", "@=Ops fund", "Ops fund = https://x.example/a?b=@"] {
            assert_eq!(read(form).unwrap().0.as_deref(), Some("Ops fund"), "{form}");
        }
        assert_eq!(read("A=gno:@").unwrap(), (Some("A".to_owned()), Some(Network::Gnosis)));
    }

    #[test]
    fn nothing_is_guessed() {
        assert!(matches!(read("vitalik.eth"), Err(WalletError::Name)));
        assert!(matches!(read("oeth:@"), Err(WalletError::UnknownChain { .. })));
        assert!(matches!(read(&format!("@,0x{}", "1".repeat(40))), Err(WalletError::Several)));
        for form in ["@0", "", "https://basescan.org/tx/@000000000000000000000000"] {
            assert!(matches!(read(form), Err(WalletError::NoAddress)), "{form}");
        }
    }
}
