//! The receipt of each trade: what was sold and received, against what was signed.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, I256, U256};
use serde::Serialize;

use super::best_price::price_check::PriceCheck;
use super::checks::Scores;
use super::costs::{self, Amount};
use super::gather::Case;
use super::money::{self, Money};
use super::outcome::Promise;
use crate::facts::dollars::{DollarSource, Usd};
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::payouts::{Arrival, payouts};
use crate::fetch::tokens::Token;
use crate::protocol::math::{self, native_value};
use crate::protocol::order::{Amounts, Kind, Order, OrderUid, Scheme};
use crate::text::{BasisPoints, Decimal, significant, utc};

/// One trade of a settlement.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Entry {
    pub(crate) uid: OrderUid,
    pub(crate) owner: Address,
    pub(crate) sell_token: Token,
    pub(crate) buy_token: Token,
    /// What the trader gave up: the sell token, or through EthFlow the chain's own coin.
    pub(crate) sold_token: Token,
    pub(crate) executed_sell: Decimal<U256>,
    /// What the contract paid out.
    pub(crate) executed_buy: Decimal<U256>,
    /// The same, unless the token's own logs show that less arrived.
    pub(crate) received: Decimal<U256>,
    /// Why `received` is less, if it is.
    #[serde(skip)]
    pub(crate) arrival: Arrival,
    /// How it compares with the winning bid.
    #[serde(skip)]
    pub(crate) promise: Promise,
    executed_sell_human: Option<String>,
    executed_buy_human: Option<String>,
    pub(crate) fee_atoms: Decimal<U256>,
    pub(crate) executed_price: Option<String>,
    #[serde(flatten)]
    pub(crate) signed: Option<Signed>,
    /// The owner, or for EthFlow the user whom the API names.
    pub(crate) trader: Option<Address>,
    pub(crate) eth_flow: bool,
    /// The trader's own expiry of an EthFlow order, as the API reports it.
    pub(crate) user_valid_to_utc: Option<String>,
    /// Brought by the solver, not a trader's order in the auction.
    pub(crate) liquidity: bool,
    /// Brought by the solver too, but the official score counts its surplus, as for a CoW AMM.
    pub(crate) surplus_capturing: bool,
    /// The value received against the value sold, at the auction's prices.
    pub(crate) reference_bps: Option<BasisPoints>,
    /// The trade's size in dollars: what was sold, or if only the other token has a price, what
    /// was bought.
    pub(crate) value_usd: Option<Usd>,
    /// Where this trade's figures in dollars come from.
    pub(crate) usd_source: Option<DollarSource>,
    /// The app through which the order says that it was placed.
    pub(crate) app_code: Option<String>,
    pub(crate) money: Option<Money>,
    /// Its place among the trades of its transaction.
    #[serde(skip)]
    pub(crate) position: usize,
    /// The same as in the best-price finding, if there is one.
    #[serde(skip)]
    pub(crate) best_price: Option<PriceCheck>,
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
    pub(crate) signing_scheme: Option<Scheme>,
}

fn price(amounts: Amounts, sell: &Token, buy: &Token) -> Option<String> {
    sell.price_in(amounts.sell, buy, amounts.buy)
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
        let Order { kind, limits, .. } = *order;
        let net = fill.trade.net();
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

/// The entry of each of the case's fills, in their order, but with the order asked about first.
pub(super) fn entries(case: &Case<'_>, scores: &Scores) -> Vec<Entry> {
    let mut reduced = BTreeMap::new();
    // Logs that contradict the call show nothing about what arrived.
    if case.conflict.is_none() {
        for payout in payouts(&case.execution, &case.route, &case.fills) {
            for (position, arrived) in payout.reduced_fills() {
                reduced.insert(position, (arrived, payout.arrival));
            }
        }
    }
    let entry = |(position, (fill, shortfall)): (usize, (&Fill<'_>, Amount))| {
        let entry = Entry::new(case, (position, fill), scores, shortfall);
        match reduced.get(&position) {
            Some(&(arrived, arrival)) => Entry { received: Decimal(arrived), arrival, ..entry },
            None => entry,
        }
    };
    let mut entries: Vec<_> =
        case.fills.iter().zip(costs::shortfalls(case)).enumerate().map(entry).collect();
    if let Some((asked, _)) = &case.order {
        entries.sort_by_key(|entry| entry.uid != *asked);
    }
    entries
}

impl Entry {
    fn new(
        case: &Case<'_>,
        (position, fill): (usize, &Fill<'_>),
        scores: &Scores,
        shortfall: Amount,
    ) -> Self {
        let trade = &fill.trade;
        let sell = case.tokens.get(trade.sell_token);
        let buy = case.tokens.get(trade.buy_token);
        let rounded =
            |atoms, token: &Token| token.in_units(atoms).map(|units| significant(units, 8));
        let eth_flow = fill.is_eth_flow();
        let eth_flow_data =
            fill.listed.found().filter(|_| eth_flow).and_then(|it| it.ethflow_data.0);
        let surplus_capturing = fill.is_liquidity() && scores.counts(trade.uid);
        let (money, worth) = money::trace(case, fill, scores, shortfall);
        let (value_usd, usd_source) = worth.value().unzip();
        Self {
            uid: trade.uid,
            owner: trade.owner,
            sold_token: if eth_flow { Token::native(case.network) } else { sell.clone() },
            executed_sell: Decimal(trade.executed.sell),
            executed_buy: Decimal(trade.executed.buy),
            received: Decimal(trade.executed.buy),
            arrival: Arrival::Whole,
            promise: Promise::of(case, fill, shortfall),
            executed_sell_human: rounded(trade.executed.sell, &sell),
            executed_buy_human: rounded(trade.executed.buy, &buy),
            fee_atoms: Decimal(trade.fee),
            executed_price: price(trade.executed, &sell, &buy),
            signed: fill.order.as_ref().map(|order| Signed::new(order, fill, &sell, &buy)),
            trader: if eth_flow { fill.eth_flow_user() } else { Some(trade.owner) },
            eth_flow,
            user_valid_to_utc: eth_flow_data.and_then(|data| data.user_valid_to.small()).map(utc),
            liquidity: fill.is_liquidity() && !surplus_capturing,
            surplus_capturing,
            reference_bps: reference_bps(case, fill),
            value_usd,
            usd_source,
            app_code: fill.app_data().and_then(|data| data.app_code),
            money,
            position,
            best_price: case.price_checks().iter().find(|it| it.position == position).cloned(),
            sell_token: sell,
            buy_token: buy,
        }
    }

    /// The token in which its surplus and fees are counted, if the signed order is known.
    pub(crate) fn surplus_token(&self) -> Option<&Token> {
        Some(match self.signed.as_ref()?.kind {
            Kind::Sell => &self.buy_token,
            Kind::Buy => &self.sell_token,
        })
    }
}
