//! Where the value of a trade went, and how the trade compares with its quote and with rival bids.

use std::collections::BTreeSet;
use std::fmt::Display;

use alloy_primitives::{Address, I256, U256, U512};
use serde::Serialize;

use super::checks::Scores;
use super::costs::{Amount, Costs};
use super::gather::Case;
use crate::facts::fees::{Fees, surplus};
use crate::facts::policies::PolicySource;
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::link::{AuctionLink, MatchedRecord};
use crate::fetch::tokens::Token;
use crate::protocol::math::{self, native_value};
use crate::protocol::order::{Amounts, Kind, Order};
use crate::protocol::score;
use crate::text::{BasisPoints, Decimal, units};
use crate::wire::competition::Solution;

const RIVALS_SHOWN: usize = 3;
/// An auction's prices are not used for a trade if they value one side, before fees, at more than
/// this many times the other.
const MAX_PRICE_MISMATCH: u64 = 3;

/// Where one trade's value went. Every amount is in the order's surplus token.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Money {
    pub(crate) token: Token,
    pub(crate) surplus: Figure,
    pub(crate) protocol_fee: Figure,
    pub(crate) partner_fee: Figure,
    /// The two together, which can be known when the split is not.
    pub(crate) policy_fees: Figure,
    /// What the trader paid for gas: the signed fee, or else what follows from the solver's own
    /// prices, which nothing checks.
    pub(crate) network_fee: Figure,
    /// Protocol, partner and network fees together, which can be known when the split is not.
    pub(crate) total_fee: Figure,
    /// How much worse the fill was than the winning bid's price. It is no fee.
    pub(crate) shortfall: Figure,
    /// There is a shortfall.
    pub(crate) short_of_bid: bool,
    pub(crate) policy_source: PolicySource,
    /// The rule that gives the protocol and partner fees, in words.
    pub(crate) fee_rule: Option<String>,
    /// The policies are derived, and the auction's score does not confirm them.
    pub(crate) fees_estimated: bool,
    /// The auction's price of the token, in wei per 10^18 atoms.
    pub(crate) native_price: Option<Decimal<U256>>,
    /// The trade itself contradicts the auction's prices, so no figure has a native value.
    pub(crate) price_refuted: bool,
    pub(crate) quote: Option<Comparison>,
    pub(crate) rival_bids: Vec<Rival>,
}

/// An amount, or why there is none.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Figure {
    pub(crate) atoms: Option<Decimal<U256>>,
    /// In token units, exactly.
    units: Option<String>,
    /// In wei, at the auction's price.
    pub(crate) native: Option<Decimal<U256>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    pub(crate) not_computable: Option<String>,
}

/// Another price, applied to this fill's size.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Comparison {
    /// What a sell order would have received, or a buy order paid.
    pub(crate) atoms: Decimal<U256>,
    /// How much better the real fill was. It is negative if it was worse.
    pub(crate) advantage_atoms: Decimal<I256>,
    pub(crate) advantage_bps: Option<BasisPoints>,
}

/// Another solver's best offer for the order.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Rival {
    pub(crate) solver: Option<Address>,
    pub(crate) ranking: Option<u64>,
    pub(crate) filtered_out: bool,
    #[serde(flatten)]
    pub(crate) offer: Comparison,
}

impl Figure {
    fn new(amount: Result<U256, impl Display>, token: &Token, price: Option<U256>) -> Self {
        match amount {
            Ok(atoms) => Self {
                atoms: Some(Decimal(atoms)),
                units: token.decimals.map(|decimals| units(atoms, decimals)),
                native: price.and_then(|price| native_value(atoms, price).ok()).map(Decimal),
                not_computable: None,
            },
            Err(reason) => Self { not_computable: Some(reason.to_string()), ..Self::default() },
        }
    }
}

impl Comparison {
    fn new(kind: Kind, executed: Amounts, other: Amounts) -> Option<Self> {
        let atoms = other.limit_for(kind, executed).ok()?;
        let real = executed.surplus_side(kind);
        let change = BasisPoints::change(atoms, real);
        // A seller gains by receiving more, a buyer by paying less.
        let (advantage, advantage_bps) = match kind {
            Kind::Sell => (math::difference(real, atoms), change),
            Kind::Buy => (math::difference(atoms, real), change.map(BasisPoints::negated)),
        };
        Some(Self {
            atoms: Decimal(atoms),
            advantage_atoms: Decimal(advantage.ok()?),
            advantage_bps,
        })
    }
}

/// `None` where the signed order is unknown. `shortfall` is the fill's, against its bid.
pub(super) fn trace(
    case: &Case<'_>,
    fill: &Fill<'_>,
    scores: &Scores,
    shortfall: Amount,
) -> Option<Money> {
    let order = fill.order.as_ref()?;
    let token = case.tokens.get(order.surplus_token());
    let mut paid = scores.paid_fees(case, fill, order);
    // An order from outside the auction has no fee policies.
    if fill.is_liquidity() {
        paid.fees = Ok(Fees::NONE);
        paid.is_estimated = false;
        paid.rule = None;
    }
    let costs = Costs::new(fill, order, paid.fees, shortfall);
    let native_price = fill.price(case.network, token.address);
    let price_refuted = is_price_refuted(case, fill, order, costs.total).unwrap_or(false);
    let price = native_price.filter(|_| !price_refuted);
    let figure = |amount: Amount| Figure::new(amount, &token, price);
    let matched = case
        .links
        .iter()
        .find(|link| link.positions.contains(&fill.position))
        .and_then(AuctionLink::matched);
    let quoted = fill.listed.found().and_then(|listed| listed.quote.0?.0.net(order.kind).ok());
    Some(Money {
        surplus: Figure::new(surplus(&score::Fill::of(order, fill.trade.net())), &token, price),
        protocol_fee: figure(costs.protocol),
        partner_fee: figure(costs.partner),
        policy_fees: figure(costs.policies),
        network_fee: figure(costs.network),
        total_fee: figure(costs.total),
        shortfall: figure(shortfall),
        short_of_bid: shortfall.is_ok_and(|atoms| !atoms.is_zero()),
        policy_source: paid.source,
        fee_rule: paid.rule.as_ref().map(|rule| rule.to_string()),
        fees_estimated: paid.is_estimated,
        native_price: native_price.map(Decimal),
        price_refuted,
        quote: quoted.and_then(|quoted| Comparison::new(order.kind, fill.trade.executed, quoted)),
        rival_bids: matched.map_or_else(Vec::new, |it| rivals(case, it, fill, order.kind)),
        token,
    })
}

/// Whether the auction's prices are far from the rate that the trade really had before its fees.
/// `None` if a price is missing.
fn is_price_refuted(case: &Case<'_>, fill: &Fill<'_>, order: &Order, fees: Amount) -> Option<bool> {
    let network = case.network;
    // The chain's own coin is the unit, so then it is the other token's price that is wrong.
    if network.wrap(order.surplus_token()) == network.chain().wrapped_native {
        return Some(false);
    }
    let Amounts { mut sell, mut buy } = fill.trade.executed;
    match (order.kind, fees) {
        (Kind::Sell, Ok(fees)) => buy = buy.saturating_add(fees),
        (Kind::Buy, Ok(fees)) => sell = sell.saturating_sub(fees),
        (_, Err(_)) => {}
    }
    let sold = math::wide_mul(sell, fill.price(network, order.sell_token)?);
    let bought = math::wide_mul(buy, fill.price(network, order.buy_token)?);
    Some(sold.max(bought) / U512::from(MAX_PRICE_MISMATCH) > sold.min(bought))
}

/// The best offer of each other solver for this order, best first.
fn rivals(case: &Case<'_>, matched: &MatchedRecord<'_>, fill: &Fill<'_>, kind: Kind) -> Vec<Rival> {
    let is_rival = |bid: &&Solution| {
        bid.tx_hash != Some(case.hash) && matched.bids.iter().all(|own| own.solver != bid.solver)
    };
    let rival = |bid: &Solution| {
        let offered = bid.orders.iter().find(|order| order.uid == Some(fill.trade.uid))?;
        Some(Rival {
            solver: bid.solver,
            ranking: bid.ranking,
            filtered_out: bid.filtered_out,
            offer: Comparison::new(kind, fill.trade.executed, offered.executed?)?,
        })
    };
    let mut rivals: Vec<_> =
        matched.record.solutions.iter().filter(is_rival).filter_map(rival).collect();
    rivals.sort_by_key(|rival| (rival.offer.advantage_atoms.0, rival.filtered_out, rival.ranking));
    let mut seen = BTreeSet::new();
    rivals.into_iter().filter(|rival| seen.insert(rival.solver)).take(RIVALS_SHOWN).collect()
}
