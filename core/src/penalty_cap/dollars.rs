//! What an auction's prices say about the dollar, and about which tokens move together.
//!
//! These are judgements of plausibility. They limit what a replay infers, and never make a match.

use alloy_primitives::{Address, U256};

use super::settings::{Config, UsdToken};
use crate::protocol::network::Network;
use crate::protocol::penalty;
use crate::wire::cap_body::{Token, Tokens};

/// How far a dollar token may stand from the dollar.
const PEG_TOLERANCE: f64 = 1.05;
/// How far a bound whose price is unknown may stand above today's.
const STALE_PRICE_TOLERANCE: f64 = 1.1;
/// How far apart two correlated tokens may be priced. Yield-bearing ones drift a long way.
const CORRELATION_TOLERANCE: f64 = 1.5;

/// A token that could be the autopilot's reference, and the bound that it would give.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DollarToken {
    pub(crate) usd: UsdToken,
    pub(crate) price: U256,
    pub(crate) bound: U256,
}

/// The auction's own rate for the dollar, and the tokens that trade near it.
pub(super) struct Dollars {
    /// The bound in wei at the auction's own rate for the dollar, if it shows one.
    pub(super) fair_bound: Option<U256>,
    pub(super) tokens: Vec<DollarToken>,
}

fn is_within(a: f64, b: f64, ratio: f64) -> bool {
    a <= b * ratio && b <= a * ratio
}

/// Whether its symbol suggests a dollar. `None` for a token without one.
fn is_named_like_a_dollar(token: &Token) -> Option<bool> {
    let symbol = token.symbol.0.as_ref()?.to_ascii_uppercase();
    Some(symbol.contains("USD") || symbol.contains("DAI") || ["GHO", "FRAX"].contains(&&*symbol))
}

impl Dollars {
    pub(super) fn of(tokens: &Tokens, config: &Config) -> Self {
        let candidate = |(&address, token): (&Address, &Token)| {
            let is_named = is_named_like_a_dollar(token);
            (is_named != Some(false)).then_some(())?;
            let price = token.reference_price.value()?;
            let decimals = token.decimals()?;
            let bound = penalty::bound(penalty::usd_atoms(config.usd, decimals), price);
            let usd = UsdToken { token: address, decimals };
            Some((DollarToken { usd, price, bound }, is_named.is_some()))
        };
        let candidates: Vec<_> = tokens.0.iter().filter_map(candidate).collect();
        // Anyone can give a token such a name, so the median is taken.
        let named = candidates.iter().filter(|(_, is_named)| *is_named);
        let mut named: Vec<U256> = named.map(|(token, _)| token.bound).collect();
        named.sort();
        let is_native_a_dollar = config.network == Network::Gnosis;
        let fair_bound = (tokens.price(config.reference.token).map(|price| config.bound_at(price)))
            .or(is_native_a_dollar.then(|| penalty::usd_atoms(config.usd, 18)))
            .or(named.get(named.len().saturating_sub(1) / 2).copied());
        let is_pegged = |token: &DollarToken| {
            fair_bound.is_some_and(|fair| is_within(token.bound.into(), fair.into(), PEG_TOLERANCE))
        };
        let tokens = candidates.into_iter().map(|(token, _)| token).filter(is_pegged).collect();
        Self { fair_bound, tokens }
    }

    /// Whether no believable price of the reference token allows `cap`.
    pub(super) fn rule_out(&self, cap: U256) -> bool {
        self.fair_bound.is_some_and(|fair| f64::from(cap) > f64::from(fair) * STALE_PRICE_TOLERANCE)
    }
}

/// Whether the auction prices one of each token too far apart for them to be correlated.
pub(super) fn are_far_apart(tokens: &Tokens, pair: [Address; 2]) -> bool {
    let worth = |address| {
        let token = tokens.0.get(&address)?;
        Some(f64::from(token.reference_price.value()?) * 10_f64.powi(token.decimals()?.into()))
    };
    matches!(pair.map(worth), [Some(a), Some(b)] if !is_within(a, b, CORRELATION_TOLERANCE))
}
