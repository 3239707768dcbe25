//! What tokens say of themselves. It serves display only, and any of it may be missing.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256, hex};
use alloy_sol_types::SolCall;
use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, Pending, together};
use super::need::{Nodes, Query};
use crate::protocol::contracts::NATIVE_MARKER;
use crate::protocol::network::Network;
use crate::text::amount::{self, Atoms};
use crate::text::{is_deceptive, short, significant};

/// Tokens past this many are shown in atoms.
const MAX_TOKENS: usize = 128;
const MAX_DECIMALS: u8 = 36;
const MAX_SYMBOL_BYTES: usize = 64;

alloy_sol_types::sol! {
    function symbol() returns (string);
    function decimals() returns (uint8);
}

/// A token, with what it says its symbol and decimals are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Token {
    pub(crate) address: Address,
    pub(crate) symbol: Option<String>,
    pub(crate) decimals: Option<u8>,
}

impl Token {
    pub(crate) fn native(network: Network) -> Self {
        let symbol = Some(network.chain().native_symbol.to_owned());
        Self { address: NATIVE_MARKER, symbol, decimals: Some(18) }
    }

    /// Its contract, or `0xeeee…eeee` for the chain's own coin.
    pub fn address(&self) -> Address {
        self.address
    }

    /// How many decimal places its atoms stand for, if it says.
    pub fn decimals(&self) -> Option<u8> {
        self.decimals
    }

    /// `1.5 WETH`, or the atoms where its decimals are unknown.
    pub fn format(&self, atoms: U256) -> String {
        self.amount(atoms)
    }

    /// Its symbol, or else its shortened address. A token may call itself anything.
    pub fn name(&self) -> String {
        self.symbol.clone().unwrap_or_else(|| short(self.address))
    }

    /// `1.5 WETH`. The amount may be negative or unknown.
    pub(crate) fn amount(&self, atoms: impl Atoms) -> String {
        amount::of_token(atoms, self.decimals, &self.name())
    }

    /// The price of one of this token in `other`, when `atoms` were worth `other_atoms`.
    pub(crate) fn price_in(&self, atoms: U256, other: &Self, other_atoms: U256) -> Option<String> {
        let price = other.in_units(other_atoms)? / self.in_units(atoms)?;
        price.is_finite().then(|| significant(price, 8))
    }

    /// Atoms as a number of whole tokens, for display.
    pub(crate) fn in_units(&self, atoms: U256) -> Option<f64> {
        // Parsed rather than divided, so that every platform rounds alike.
        format!("{atoms}e-{}", self.decimals?).parse().ok()
    }
}

/// The tokens that one job has looked up.
#[derive(Default)]
pub(crate) struct Tokens(BTreeMap<Address, Token>);

impl Tokens {
    pub(crate) fn get(&self, address: Address) -> Token {
        self.0.get(&address).cloned().unwrap_or(Token { address, symbol: None, decimals: None })
    }

    /// Name the tokens that matter most first: only the first [`MAX_TOKENS`] are asked about.
    pub(crate) fn look_up(
        evidence: &Evidence<'_>,
        network: Network,
        nodes: Nodes,
        addresses: impl IntoIterator<Item = Address>,
    ) -> Result<Self, Pending> {
        let token = |address| {
            let [symbol, decimals] =
                [symbolCall::SELECTOR, decimalsCall::SELECTOR].map(|selector| {
                    let outcome = evidence.ask(&nodes.constant(address, &selector).optional())?;
                    Ok(outcome.found().and_then(|outcome| outcome.returned()))
                });
            Ok(Token {
                address,
                symbol: symbol?.and_then(read_symbol),
                decimals: decimals?.and_then(read_decimals),
            })
        };
        let mut seen = BTreeSet::from([NATIVE_MARKER]);
        let contracts = addresses.into_iter().filter(|address| seen.insert(*address));
        let tokens = together(contracts.take(MAX_TOKENS).map(token))?;
        let all = tokens.into_iter().chain([Token::native(network)]);
        Ok(Self(all.map(|token| (token.address, token)).collect()))
    }
}

/// Whether a query asks a token for its symbol or its decimals.
pub(crate) fn is_look_up(query: &Query) -> bool {
    let Query::Rpc { params, .. } = query else { return false };
    let data = |selector| format!("\"{}\"", hex::encode_prefixed(selector));
    [symbolCall::SELECTOR, decimalsCall::SELECTOR].into_iter().any(|it| params.contains(&data(it)))
}

/// Whether a call's data, in hex, asks for a symbol or for decimals.
pub(crate) fn is_about_a_token(data: &str) -> bool {
    [symbolCall::SELECTOR, decimalsCall::SELECTOR].iter().any(|it| hex::encode_prefixed(it) == data)
}

fn read_decimals(returned: &[u8]) -> Option<u8> {
    let decimals = u8::try_from(U256::from_be_bytes(*returned.first_chunk::<32>()?)).ok()?;
    (decimals <= MAX_DECIMALS).then_some(decimals)
}

/// A string, or the `bytes32` of some early tokens.
fn read_symbol(returned: &[u8]) -> Option<String> {
    let symbol = match returned.len() {
        32 => str::from_utf8(returned).ok()?.trim_end_matches('\0').to_owned(),
        _ => symbolCall::abi_decode_returns_validate(returned).ok()?,
    };
    let is_fit = symbol.len() <= MAX_SYMBOL_BYTES && !symbol.chars().any(is_deceptive);
    Some(symbol.trim().to_owned()).filter(|symbol| is_fit && !symbol.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn symbol(text: &str) -> Option<String> {
        read_symbol(&symbolCall::abi_encode_returns(&text.to_owned()))
    }

    #[test]
    fn a_symbol_is_a_string_or_a_padded_word() {
        assert_eq!(symbol("USD₮0").as_deref(), Some("USD₮0"));
        assert_eq!(read_symbol(&[b"MKR".as_slice(), &[0; 29]].concat()).as_deref(), Some("MKR"));
    }

    #[test]
    fn a_symbol_that_could_deceive_is_dropped() {
        for text in ["US\u{202e}CD", "A\u{1b}[31m", "", " ", &"X".repeat(65)] {
            assert_eq!(symbol(text), None, "{text:?}");
        }
    }
}
