//! One trade, laid out for comparing with a route: its amounts, its fees, and what gas costs.

use alloy_primitives::{Address, I256, U256};

use crate::certify::gather::Case;
use crate::certify::ledger::Entry;
use crate::certify::money::Money;
use crate::facts::policies::PolicySource;
use crate::facts::pools::Swap;
use crate::facts::pools::batch::Unreadable;
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::link::AuctionLink;
use crate::facts::settlement::payouts::Arrival;
use crate::protocol::best_price::{Comparison, SETTLEMENT_GAS, least_complaint};
use crate::protocol::exchanges::Exchanges;
use crate::protocol::math::{self, E18, MathError, wide_mul_div_down, wide_mul_div_up};
use crate::protocol::order::{Amounts, Kind};
use crate::wire::transaction::Proof;

/// The one doubt that a little waiting lifts.
pub(super) const UNPUBLISHED_FEES: &str =
    "CoW has not published this trade's fees, which may explain it";

/// Why a trade was not compared with the pools. Its text completes "Not checked: …".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Unchecked {
    #[error("CoW's rules list no baseline pools for this chain")]
    NoBaseline,
    #[error("the node's data on this transaction contradicts itself")]
    Contradictory,
    #[error("the signed order is unknown")]
    UnknownOrder,
    #[error("the order trades a token for itself, or trades nothing")]
    NoExchange,
    #[error("without the auction's record, it is not known which blocks count")]
    NoRecord,
    #[error("the auction's record names no first block before the settlement's")]
    NoStartBlock,
    #[error("the auction has no believable price for the token, so gas cannot be valued")]
    NoPrice,
    #[error("the node's receipt does not say what gas cost")]
    NoGasPrice,
    #[error("no baseline pool, nor two through a base token, could have taken this trade")]
    NoRoute,
    #[error("only {0} trades of a transaction are compared; ask about this order by its uid")]
    TooMany(usize),
    #[error(transparent)]
    State(#[from] Unreadable),
    #[error(transparent)]
    Math(#[from] MathError),
}

/// How much of a gap is put down to gas.
#[derive(Clone, Copy)]
pub(super) enum GasAllowance {
    /// What a lone settlement through the route needs. A pass must hold with this.
    Least,
    /// That, the whole transaction's cost or the declared network fee, whichever is most. Nothing
    /// checks the last, so it may excuse a gap but never earns a pass.
    Most,
}

/// A comparison, worked out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    pub(super) comparison: Comparison,
    pub(super) atoms: I256,
    pub(super) threshold: U256,
}

impl Gap {
    pub(super) fn is_too_wide(&self) -> bool {
        self.atoms.is_positive() && self.atoms.unsigned_abs() > self.threshold
    }
}

/// All that comparing one trade needs. Amounts are in its surplus token unless noted.
#[derive(Clone)]
pub(super) struct Terms {
    pub(super) exchanges: &'static Exchanges,
    /// The transaction's trades in this direction together, since they share one price.
    pub(super) swap: Swap,
    pub(super) executed: Amounts,
    pub(super) owner: Address,
    pub(super) is_eth_flow: bool,
    pub(super) start_block: u64,
    /// The settlement's own block. It is never quoted, since it holds the solver's price impact.
    pub(super) landed_block: u64,
    /// Protocol and partner fees, if they are certain.
    pub(super) fees: Option<U256>,
    /// Wei per 10^18 atoms.
    pub(super) price: U256,
    /// The price of the other token, where the trade contradicts the two.
    other_price_in_doubt: Option<U256>,
    /// In wei.
    gas_price: u64,
    hook_gas: u64,
    transaction_cost: U256,
    pub(super) network_fee: U256,
    least_complaint: U256,
    /// Why no gap, however wide, can be grounds for a claim. It completes "…, but".
    pub(super) doubt: Option<&'static str>,
}

impl Terms {
    pub(super) fn new(case: &Case<'_>, fill: &Fill<'_>, entry: &Entry) -> Result<Self, Unchecked> {
        let network = case.network;
        let exchanges =
            Exchanges::of(network).filter(|it| it.is_baseline).ok_or(Unchecked::NoBaseline)?;
        if case.conflict.is_some()
            || case.execution.proof == Proof::Forged
            || case.block.is_replaced
        {
            return Err(Unchecked::Contradictory);
        }
        let (order, money) =
            fill.order.as_ref().zip(entry.money.as_ref()).ok_or(Unchecked::UnknownOrder)?;
        let swap = summed_swap(case, fill, order.kind)?;
        let start_block = fill.record.ok_or(Unchecked::NoRecord)?.start_block;
        let blocks =
            start_block.zip(case.execution.block()).filter(|(start, landed)| start < landed);
        let (start_block, landed_block) = blocks.ok_or(Unchecked::NoStartBlock)?;
        let (surplus_token, other_token) = match order.kind {
            Kind::Sell => (swap.buy, swap.sell),
            Kind::Buy => (swap.sell, swap.buy),
        };
        let is_coin = surplus_token == network.chain().wrapped_native;
        let price = if is_coin { Some(E18) } else { money.native_price.map(|price| price.0) };
        let price = price.ok_or(Unchecked::NoPrice)?;
        let receipt = case.execution.receipt.ok_or(Unchecked::NoGasPrice)?;
        let (gas_price, cost) =
            receipt.gas_price.zip(receipt.cost()).ok_or(Unchecked::NoGasPrice)?;
        let hooks = fill
            .app_data()
            .into_iter()
            .flat_map(|data| data.hooks.pre.into_iter().chain(data.hooks.post));
        let fees = money.policy_fees.atoms.filter(|_| !money.fees_estimated).map(|fees| fees.0);
        // Prices that leave no room for a network fee declare none.
        let left_over = || fill.encoded?.network_fee(fees?).ok();
        let network_fee = money.network_fee.atoms.map(|fee| fee.0).or_else(left_over);
        Ok(Self {
            exchanges,
            swap,
            executed: fill.trade.executed,
            owner: fill.trade.owner,
            is_eth_flow: entry.eth_flow,
            start_block,
            landed_block,
            fees,
            price,
            other_price_in_doubt: fill.price(network, other_token).filter(|_| money.price_refuted),
            gas_price,
            hook_gas: hooks.fold(0, |sum: u64, hook| sum.saturating_add(hook.gas_limit)),
            transaction_cost: wide_mul_div_up(cost, E18, price)?,
            network_fee: network_fee.unwrap_or(U256::ZERO),
            least_complaint: wide_mul_div_up(least_complaint(network), E18, price)?,
            doubt: doubt(case, fill, entry, money),
        })
    }

    /// The last block whose state counts.
    pub(super) fn last_block(&self) -> u64 {
        self.landed_block - 1
    }

    /// This trade's own part of the amount that the swap fixes.
    pub(super) fn own_amount(&self) -> U256 {
        self.executed.fixed_side(self.swap.kind)
    }

    pub(super) fn gas_cost(&self, gas: u64) -> Result<U256, MathError> {
        wide_mul_div_up(U256::from(gas) * U256::from(self.gas_price), E18, self.price)
    }

    /// This trade's part of what a route `quoted` for the whole swap, rounded against the trader.
    pub(super) fn share(&self, quoted: U256) -> Result<U256, MathError> {
        match self.swap.kind {
            Kind::Sell => wide_mul_div_down(quoted, self.own_amount(), self.swap.amount),
            Kind::Buy => wide_mul_div_up(quoted, self.own_amount(), self.swap.amount),
        }
    }

    /// The gap to a route that `quoted` this much and whose swaps use `route_gas`.
    pub(super) fn gap(
        &self,
        quoted: U256,
        route_gas: u64,
        allowance: GasAllowance,
    ) -> Result<Gap, MathError> {
        let least =
            self.gas_cost(SETTLEMENT_GAS.saturating_add(self.hook_gas).saturating_add(route_gas))?;
        let comparison = Comparison {
            kind: self.swap.kind,
            baseline: self.share(quoted)?,
            gas: match allowance {
                GasAllowance::Least => least,
                GasAllowance::Most => least.max(self.transaction_cost).max(self.network_fee),
            },
            traded: self.executed.surplus_side(self.swap.kind),
            // Leaving out fees that are not certain widens the gap, so a pass still holds. Without
            // them there is a doubt, so nothing else is concluded.
            fees: self.fees.unwrap_or(U256::ZERO),
        };
        Ok(Gap {
            comparison,
            atoms: comparison.gap()?,
            threshold: comparison.threshold(self.least_complaint)?,
        })
    }

    /// Whether the token's price can be used. Where the trade contradicts the auction's prices, the
    /// pools must bear those out to within a half, which shows that the trade is what is wrong.
    pub(super) fn is_price_believable(&self, quoted: U256) -> bool {
        self.other_price_in_doubt.is_none_or(|other_price| {
            let fixed = math::wide_mul(self.swap.amount, other_price);
            let quoted = math::wide_mul(quoted, self.price);
            fixed.max(quoted) >> 1_usize <= fixed.min(quoted)
        })
    }
}

/// The tokens that a fill sells and buys, with the chain's coin as its wrapped token.
pub(super) fn pair(case: &Case<'_>, fill: &Fill<'_>) -> (Address, Address) {
    (case.network.wrap(fill.trade.sell_token), case.network.wrap(fill.trade.buy_token))
}

fn summed_swap(case: &Case<'_>, fill: &Fill<'_>, kind: Kind) -> Result<Swap, Unchecked> {
    let (sell, buy) = pair(case, fill);
    if sell == buy || fill.trade.executed.fixed_side(kind).is_zero() {
        return Err(Unchecked::NoExchange);
    }
    let mut alike =
        case.fills.iter().filter(|it| !it.is_liquidity() && pair(case, it) == (sell, buy));
    let sum = alike.try_fold(Amounts::default(), |sum, it| sum.plus(it.trade.executed))?;
    Ok(Swap { sell, buy, kind, amount: sum.fixed_side(kind) })
}

fn doubt(case: &Case<'_>, fill: &Fill<'_>, entry: &Entry, money: &Money) -> Option<&'static str> {
    let link = case.links.iter().find(|link| link.positions.contains(&fill.position));
    let has_published_fees = money.policy_source == PolicySource::Published
        && money.policy_fees.atoms.is_some()
        && !money.fees_estimated;
    let doubts = [
        (
            entry.arrival != Arrival::Whole,
            "the token takes a fee on transfers, of which quotes know nothing",
        ),
        (
            case.execution.proof == Proof::Unhashable,
            "the node's copy of the transaction cannot be checked against its hash",
        ),
        (
            link.and_then(AuctionLink::matched).is_none_or(|it| it.doubt.is_some()),
            "it is not certain that the auction's record is this settlement's",
        ),
        (!has_published_fees, UNPUBLISHED_FEES),
        (
            fill.encoded.is_none(),
            "the solver's call could not be read, so its network fee is unknown",
        ),
    ];
    doubts.into_iter().find(|(applies, _)| *applies).map(|(_, doubt)| doubt)
}
