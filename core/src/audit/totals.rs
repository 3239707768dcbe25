//! The money of many trades on one chain, added up.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, U256};
use serde::{Serialize, Serializer};

use super::figures::{Figures, Split};
use super::row::TradeRow;
use crate::fetch::tokens::Token;
use crate::protocol::order::OrderUid;

/// A price is an outlier if it is this many times above or below its token's median.
const OUTLIER_FACTOR: u64 = 20;
/// A median of fewer prices cannot tell which of them is odd.
const MIN_PRICES: usize = 3;

/// The sums over one chain's trades. A sum is null if it covers no trade.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Totals {
    pub(crate) trades: usize,
    /// In wei, each trade at its own auction's prices.
    pub(crate) native: Figures,
    /// How many trades each sum in `native` covers.
    pub(crate) covered: Split<usize>,
    #[serde(serialize_with = "values")]
    #[cfg_attr(feature = "schemas", schemars(with = "Vec<TokenTotals>"))]
    pub(crate) by_token: BTreeMap<Address, TokenTotals>,
    /// The trades whose auction gave their token a price that cannot be trusted.
    #[serde(rename = "outliers", serialize_with = "outliers")]
    #[cfg_attr(feature = "schemas", schemars(with = "Vec<Priced>"))]
    prices: Prices,
}

/// The sums over the trades whose surplus is in one token.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct TokenTotals {
    pub(crate) token: Token,
    trades: usize,
    pub(crate) atoms: Figures,
    /// How many trades each sum in `atoms` covers.
    pub(crate) covered: Split<usize>,
}

/// A trade whose auction gave its token a price.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Priced {
    pub(crate) tx_hash: B256,
    order_uid: OrderUid,
    pub(crate) token: Address,
    #[serde(skip)]
    price: U256,
    /// The trade itself contradicts the price, so the sums in wei leave it out.
    pub(crate) left_out: bool,
}

/// The priced trades of each token.
type Prices = BTreeMap<Address, Vec<Priced>>;

impl Totals {
    pub(super) fn add(&mut self, tx_hash: B256, trade: &TradeRow) {
        self.trades += 1;
        self.native.add(&mut self.covered, &trade.native);
        let Some(token) = trade.surplus_token() else { return };
        let of_token = self.by_token.entry(token.address).or_insert_with(|| TokenTotals {
            token: token.clone(),
            trades: 0,
            atoms: Figures::default(),
            covered: Split::default(),
        });
        of_token.trades += 1;
        of_token.atoms.add(&mut of_token.covered, &trade.atoms);
        if let Some(price) = trade.native_price {
            self.prices.entry(token.address).or_default().push(Priced {
                tx_hash,
                order_uid: trade.uid,
                token: token.address,
                price: price.0,
                left_out: trade.price_refuted,
            });
        }
    }

    /// The trades whose price their own amounts refute, or that is far from the token's other prices.
    pub(crate) fn outliers(&self) -> Vec<&Priced> {
        outliers_among(&self.prices)
    }
}

fn outliers_among(prices: &Prices) -> Vec<&Priced> {
    let mut outliers = Vec::new();
    for trades in prices.values() {
        let mut sorted: Vec<_> =
            trades.iter().filter(|it| !it.left_out).map(|it| it.price).collect();
        sorted.sort_unstable();
        let median = sorted.get(sorted.len() / 2).copied().filter(|_| sorted.len() >= MIN_PRICES);
        let is_far = |price: U256| {
            median.is_some_and(|it| price.max(it) / U256::from(OUTLIER_FACTOR) > price.min(it))
        };
        outliers.extend(trades.iter().filter(|trade| trade.left_out || is_far(trade.price)));
    }
    // Trades are added in the order in which they were certified, which varies from run to run.
    outliers.sort_by_key(|trade| (trade.tx_hash, trade.order_uid));
    outliers
}

fn outliers<S: Serializer>(prices: &Prices, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(outliers_among(prices))
}

fn values<S: Serializer>(
    map: &BTreeMap<Address, TokenTotals>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(map.values())
}
