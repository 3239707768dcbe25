//! Narrowing a run to some auctions: by id, and by the pair or size of a winning trade.

use std::ops::RangeInclusive;
use std::str::FromStr;

use alloy_primitives::Address;
use serde::Serialize;

use super::market::Market;
use crate::protocol::order::Pair;

/// Which auctions to replay. The default is all.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Selection {
    /// Any of these ids.
    pub ids: Vec<RangeInclusive<u64>>,
    /// A winning trade on any of these pairs.
    pub pairs: Vec<PairPattern>,
    /// That trade is worth at least this many dollars.
    pub min_usd: Option<f64>,
    /// That trade is worth at most this many dollars.
    pub max_usd: Option<f64>,
}

/// `WETH/USDC` for both directions, `WETH->USDC` for one. A side is a symbol, an address or `*`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PairPattern {
    sides: [String; 2],
    is_directed: bool,
}

impl FromStr for PairPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let directed = text.split_once("->");
        let sides = directed.or(text.split_once('/')).map(|(a, b)| [a.trim(), b.trim()]);
        let sides = sides.filter(|sides| !sides.contains(&""));
        let sides =
            sides.ok_or("write a pair as WETH/USDC, or as 'WETH->USDC' for one direction")?;
        Ok(Self { sides: sides.map(str::to_lowercase), is_directed: directed.is_some() })
    }
}

impl std::fmt::Display for PairPattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.sides.join(if self.is_directed { "->" } else { "/" }))
    }
}

impl PairPattern {
    fn matches(&self, market: &Market<'_>, Pair { sell, buy }: Pair) -> bool {
        let is = |side: &str, token: Address| {
            side == "*"
                || side.parse() == Ok(market.network.wrap(token))
                || side == market.symbol(token).to_lowercase()
        };
        let [first, second] = &self.sides;
        (is(first, sell) && is(second, buy))
            || (!self.is_directed && is(first, buy) && is(second, sell))
    }
}

impl Selection {
    /// Whether an auction's id is wanted.
    pub fn has_id(&self, id: u64) -> bool {
        self.ids.is_empty() || self.ids.iter().any(|range| range.contains(&id))
    }

    pub(super) fn looks_at_trades(&self) -> bool {
        !self.pairs.is_empty() || self.min_usd.is_some() || self.max_usd.is_some()
    }

    pub(super) fn has_trade(&self, market: &Market<'_>, pair: Pair, usd: Option<f64>) -> bool {
        (self.pairs.is_empty() || self.pairs.iter().any(|wanted| wanted.matches(market, pair)))
            && self.min_usd.is_none_or(|least| usd.is_some_and(|usd| usd >= least))
            && self.max_usd.is_none_or(|most| usd.is_some_and(|usd| usd <= most))
    }
}
