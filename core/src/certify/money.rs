//! Where the value of a trade went, and how the trade compares with its quote and with rival bids.

use std::collections::BTreeSet;
use std::fmt::Display;

use alloy_primitives::{Address, I256, U256};
use serde::Serialize;

use super::checks::Scores;
use super::costs::{Amount, Costs};
use super::gather::Case;
use super::partners::{Partner, partners};
use super::worth::Worth;
use crate::facts::dollars::{DollarRate, Usd};
use crate::facts::fees::{Fees, surplus};
use crate::facts::policies::PolicySource;
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::link::AuctionLink;
use crate::fetch::tokens::Token;
use crate::protocol::math::{self, native_value};
use crate::protocol::order::{Amounts, Kind};
use crate::protocol::score;
use crate::text::{BasisPoints, Decimal, units};
use crate::wire::competition::Solution;

const RIVALS_SHOWN: usize = 3;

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
    /// `total_fee` in basis points of the trade before fees.
    pub(crate) total_fee_bps: Option<BasisPoints>,
    /// The trade before fees, which is what they are a share of.
    pub(crate) before_fees: Option<Decimal<U256>>,
    /// Each partner fee that the order grants.
    pub(crate) partners: Vec<Partner>,
    /// The network fee beside what the transaction's gas cost.
    pub(crate) gas: Option<GasCost>,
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
    /// The rate that gives the figures in dollars.
    #[serde(skip)]
    pub(crate) dollar_rate: Option<DollarRate>,
    /// The fill after all fees, against its quote. A quote allows for the network fee only.
    pub(crate) quote: Option<Comparison>,
    /// The same with the protocol's and partners' fees added back: how the price itself did.
    pub(crate) quote_before_fees: Option<Comparison>,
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
    /// In dollars, from the trade's `usd_source`.
    pub(crate) usd: Option<Usd>,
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
    pub(crate) advantage_usd: Option<Usd>,
}

/// What the solver paid for the gas of the whole transaction.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct GasCost {
    pub(crate) transaction_wei: Decimal<U256>,
    pub(crate) transaction_usd: Option<Usd>,
    /// How many traders' trades shared the transaction.
    pub(crate) trades: usize,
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
    fn new(
        amount: Result<U256, impl Display>,
        token: &Token,
        price: Option<U256>,
        rate: Option<DollarRate>,
    ) -> Self {
        match amount {
            Ok(atoms) => Self {
                atoms: Some(Decimal(atoms)),
                units: token.decimals.map(|decimals| units(atoms, decimals)),
                native: price.and_then(|price| native_value(atoms, price).ok()).map(Decimal),
                usd: rate.and_then(|rate| rate.value(atoms)),
                not_computable: None,
            },
            Err(reason) => Self { not_computable: Some(reason.to_string()), ..Self::default() },
        }
    }
}

impl Comparison {
    fn new(
        kind: Kind,
        executed: Amounts,
        other: Amounts,
        rate: Option<DollarRate>,
    ) -> Option<Self> {
        let atoms = other.limit_for(kind, executed).ok()?;
        let real = executed.surplus_side(kind);
        let change = BasisPoints::change(atoms, real);
        // A seller gains by receiving more, a buyer by paying less.
        let (advantage, advantage_bps) = match kind {
            Kind::Sell => (math::difference(real, atoms), change),
            Kind::Buy => (math::difference(atoms, real), change.map(BasisPoints::negated)),
        };
        let advantage = advantage.ok()?;
        Some(Self {
            atoms: Decimal(atoms),
            advantage_atoms: Decimal(advantage),
            advantage_bps,
            advantage_usd: rate.and_then(|rate| rate.value(advantage)),
        })
    }
}

/// The fill's money, which is `None` where the signed order is unknown, and the prices that value
/// it. `shortfall` is the fill's, against its bid.
pub(super) fn trace(
    case: &Case<'_>,
    fill: &Fill<'_>,
    scores: &Scores,
    shortfall: Amount,
) -> (Option<Money>, Worth) {
    let Some(order) = &fill.order else { return (None, Worth::new(case, fill, None)) };
    let kind = order.kind;
    let token = case.tokens.get(order.surplus_token());
    let mut paid = scores.paid_fees(case, fill, order);
    // An order from outside the auction has no fee policies.
    if fill.is_liquidity() {
        paid.fees = Ok(Fees::NONE);
        paid.is_estimated = false;
        paid.rule = None;
    }
    let costs = Costs::new(fill, order, paid.fees.clone(), shortfall);
    let worth = Worth::new(case, fill, costs.total.ok());
    let native_price = fill.price(case.network, token.address);
    let price_refuted = worth.is_price_refuted(case.network, order);
    let price = native_price.filter(|_| !price_refuted);
    let rate = worth.surplus_rate(kind);
    let figure = |amount: Amount| Figure::new(amount, &token, price, rate);
    let executed = fill.trade.executed;
    let quoted = fill.listed.found().and_then(|listed| listed.quote.0?.0.net(kind).ok());
    let against_quote = |executed| Comparison::new(kind, executed, quoted?, rate);
    let known_total = costs.total.ok().filter(|_| !costs.may_hide_fees());
    let before_fees = known_total.map(|_| worth.before_fees.surplus_side(kind));
    let kept = surplus(&score::Fill::of(order, fill.trade.net()));
    let money = Money {
        surplus: Figure::new(kept, &token, price, rate),
        protocol_fee: figure(costs.protocol),
        partner_fee: figure(costs.partner),
        policy_fees: figure(costs.policies),
        network_fee: figure(costs.network),
        total_fee: figure(costs.total),
        total_fee_bps: known_total
            .zip(before_fees)
            .and_then(|(fees, of)| BasisPoints::share(fees, of)),
        before_fees: before_fees.map(Decimal),
        partners: fill.app_data().map_or_else(Vec::new, |it| partners(&it, &paid.fees, figure)),
        gas: gas_cost(case, worth.coin),
        shortfall: figure(shortfall),
        short_of_bid: shortfall.is_ok_and(|atoms| !atoms.is_zero()),
        policy_source: paid.source,
        fee_rule: paid.rule.as_ref().map(|rule| rule.to_string()),
        fees_estimated: paid.is_estimated,
        native_price: native_price.map(Decimal),
        price_refuted,
        dollar_rate: rate,
        quote: against_quote(executed),
        quote_before_fees: (costs.policies.ok())
            .and_then(|fees| against_quote(executed.improved_by(kind, fees).ok()?)),
        rival_bids: rivals(case, fill, kind, rate),
        token,
    };
    (Some(money), worth)
}

fn gas_cost(case: &Case<'_>, coin: Option<DollarRate>) -> Option<GasCost> {
    let wei = case.execution.receipt?.cost()?;
    Some(GasCost {
        transaction_wei: Decimal(wei),
        transaction_usd: coin.and_then(|rate| rate.value(wei)),
        trades: case.fills.iter().filter(|fill| !fill.is_liquidity()).count(),
    })
}

/// The best offer of each other solver for this order, best first.
fn rivals(case: &Case<'_>, fill: &Fill<'_>, kind: Kind, rate: Option<DollarRate>) -> Vec<Rival> {
    let own_link = case.links.iter().find(|link| link.positions.contains(&fill.position));
    let Some(matched) = own_link.and_then(AuctionLink::matched) else { return Vec::new() };
    let is_rival = |bid: &&Solution| {
        bid.tx_hash != Some(case.hash) && matched.bids.iter().all(|own| own.solver != bid.solver)
    };
    let rival = |bid: &Solution| {
        let offered = bid.orders.iter().find(|order| order.uid == Some(fill.trade.uid))?;
        Some(Rival {
            solver: bid.solver,
            ranking: bid.ranking,
            filtered_out: bid.filtered_out,
            offer: Comparison::new(kind, fill.trade.executed, offered.executed?, rate)?,
        })
    };
    let mut rivals: Vec<_> =
        matched.record.solutions.iter().filter(is_rival).filter_map(rival).collect();
    rivals.sort_by_key(|rival| (rival.offer.advantage_atoms.0, rival.filtered_out, rival.ranking));
    let mut seen = BTreeSet::new();
    rivals.into_iter().filter(|rival| seen.insert(rival.solver)).take(RIVALS_SHOWN).collect()
}
