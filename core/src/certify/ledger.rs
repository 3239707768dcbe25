//! The receipt of each trade: what was sold and received, against what was signed.

use alloy_primitives::{Address, B256, I256, U256};
use serde::Serialize;

use super::checks::Scores;
use super::gather::Case;
use super::money::{self, Money};
use crate::facts::settlement::fills::Fill;
use crate::fetch::tokens::Token;
use crate::protocol::math::{self, native_value};
use crate::protocol::order::{Amounts, Kind, Order, OrderUid, Scheme};
use crate::text::{BasisPoints, Decimal, significant, utc};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Entry {
    pub(crate) uid: OrderUid,
    pub(crate) owner: Address,
    pub(crate) sell_token: Token,
    pub(crate) buy_token: Token,
    pub(crate) executed_sell: Decimal<U256>,
    pub(crate) executed_buy: Decimal<U256>,
    executed_sell_human: Option<String>,
    executed_buy_human: Option<String>,
    pub(crate) fee_atoms: Decimal<U256>,
    pub(crate) executed_price: Option<String>,
    #[serde(flatten)]
    pub(crate) signed: Option<Signed>,
    /// The owner, or for EthFlow the user whom the API names.
    pub(crate) trader: Option<Address>,
    pub(crate) eth_flow: bool,
    /// Brought by the solver, not a trader's order in the auction.
    pub(crate) liquidity: bool,
    /// The value received against the value sold, at the auction's prices.
    pub(crate) reference_bps: Option<BasisPoints>,
    pub(crate) money: Option<Money>,
}

/// What only the signed order can tell.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Signed {
    pub(crate) kind: Kind,
    pub(crate) partially_fillable: bool,
    pub(crate) signed_sell: Decimal<U256>,
    pub(crate) signed_buy: Decimal<U256>,
    valid_to: u32,
    pub(crate) valid_to_utc: String,
    app_data: B256,
    pub(crate) limit_price: Option<String>,
    pub(crate) fill_fraction: Option<String>,
    pub(crate) surplus_atoms: Option<Decimal<I256>>,
    surplus_token: Option<String>,
    /// The worst that the owner accepted for this fill, in the surplus token.
    pub(crate) limit_atoms: Option<Decimal<U256>>,
    pub(crate) receiver: Address,
    signing_scheme: Option<Scheme>,
}

fn human(atoms: U256, token: &Token) -> Option<f64> {
    // Parsed rather than divided, so that every platform rounds alike.
    format!("{atoms}e-{}", token.decimals?).parse().ok()
}

fn price(amounts: Amounts, sell: &Token, buy: &Token) -> Option<String> {
    let price = human(amounts.buy, buy)? / human(amounts.sell, sell)?;
    price.is_finite().then(|| significant(price, 8))
}

/// How far a fill beat its limit, in the surplus token. It is negative below the limit.
pub(super) fn surplus(order: &Order, net: Amounts) -> Option<I256> {
    if [order.limits.sell, order.limits.buy, net.sell, net.buy].contains(&U256::ZERO) {
        return Some(I256::ZERO);
    }
    let limit = order.limits.limit_for(order.kind, net).ok()?;
    match order.kind {
        Kind::Sell => math::difference(net.buy, limit).ok(),
        Kind::Buy => math::difference(limit, net.sell).ok(),
    }
}

impl Signed {
    fn new(order: &Order, fill: &Fill<'_>, sell: &Token, buy: &Token) -> Self {
        let (kind, limits, net) = (order.kind, order.limits, fill.trade.net());
        let [filled, whole] = [net, limits].map(|amounts| f64::from(amounts.fixed_side(kind)));
        Self {
            kind,
            partially_fillable: order.partially_fillable,
            signed_sell: Decimal(limits.sell),
            signed_buy: Decimal(limits.buy),
            valid_to: order.valid_to,
            valid_to_utc: utc(order.valid_to.into()),
            app_data: order.app_data,
            limit_price: price(limits, sell, buy),
            fill_fraction: (whole > 0.0).then(|| significant(filled / whole, 6)),
            surplus_atoms: surplus(order, net).map(Decimal),
            surplus_token: match kind {
                Kind::Sell => buy.symbol.clone(),
                Kind::Buy => sell.symbol.clone(),
            },
            limit_atoms: limits.limit_for(kind, net).ok().map(Decimal),
            receiver: order.payee(fill.trade.owner),
            signing_scheme: fill.encoded.as_ref().map(|encoded| encoded.scheme),
        }
    }
}

fn reference_bps(case: &Case<'_>, fill: &Fill<'_>) -> Option<BasisPoints> {
    let value = |atoms, token| native_value(atoms, fill.price(case.network, token)?).ok();
    let trade = &fill.trade;
    BasisPoints::change(
        value(trade.executed.sell, trade.sell_token)?,
        value(trade.executed.buy, trade.buy_token)?,
    )
}

pub(super) fn entries(case: &Case<'_>, scores: &Scores) -> Vec<Entry> {
    let entry = |fill: &Fill<'_>| {
        let trade = &fill.trade;
        let (sell, buy) = (case.tokens.get(trade.sell_token), case.tokens.get(trade.buy_token));
        let rounded = |atoms, token| human(atoms, token).map(|units| significant(units, 8));
        Entry {
            uid: trade.uid,
            owner: trade.owner,
            executed_sell: Decimal(trade.executed.sell),
            executed_buy: Decimal(trade.executed.buy),
            executed_sell_human: rounded(trade.executed.sell, &sell),
            executed_buy_human: rounded(trade.executed.buy, &buy),
            fee_atoms: Decimal(trade.fee),
            executed_price: price(trade.executed, &sell, &buy),
            signed: fill.order.as_ref().map(|order| Signed::new(order, fill, &sell, &buy)),
            trader: if fill.is_eth_flow() { fill.eth_flow_user() } else { Some(trade.owner) },
            eth_flow: fill.is_eth_flow(),
            liquidity: fill.is_liquidity(),
            reference_bps: reference_bps(case, fill),
            money: money::trace(case, fill, scores),
            sell_token: sell,
            buy_token: buy,
        }
    };
    case.fills.iter().map(entry).collect()
}

impl Entry {
    pub(crate) fn surplus_token(&self) -> Option<&Token> {
        Some(match self.signed.as_ref()?.kind {
            Kind::Sell => &self.buy_token,
            Kind::Buy => &self.sell_token,
        })
    }
}
