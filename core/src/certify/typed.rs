//! A certificate's trades, fees and findings as Rust types, for programs.

use alloy_primitives::{Address, I256, U256};

use super::certificate::Certificate;
use super::finding::{Finding, Verdict};
use super::ledger::Entry;
use super::money::{Figure, Money};
use super::outcome::Outcome;
use super::summary::NO_SETTLEMENT;
use crate::facts::dollars::Usd;
use crate::fetch::tokens::Token;
use crate::protocol::order::OrderUid;
use crate::protocol::order::Scheme;

/// One trade of a settlement. Amounts are in atoms, and `None` means unknown, never zero.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trade {
    /// The order that it filled.
    pub order: OrderUid,
    /// The order's owner, or for EthFlow the user whom the API names.
    pub trader: Option<Address>,
    /// What the trader gave up, which through EthFlow is the chain's own coin.
    pub sell_token: Token,
    /// What the trader got.
    pub buy_token: Token,
    /// What left the wallet, fees included.
    pub sold: U256,
    /// What arrived, after fees.
    pub received: U256,
    /// The trade's size in dollars.
    pub value_usd: Option<f64>,
    /// What the settlement did for its order. `None` for the solver's own liquidity.
    pub outcome: Option<Outcome>,
    /// `None` if the signed order could not be read.
    pub costs: Option<TradeCosts>,
}

/// What one trade cost. Every amount is in atoms of `token`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TradeCosts {
    /// The buy token of a sell order, or the sell token of a buy order.
    pub token: Token,
    /// The protocol, partner and network fees together, which can be known when the split is not.
    pub total_fee: Option<U256>,
    /// The same in dollars.
    pub total_fee_usd: Option<f64>,
    /// What went to CoW Protocol.
    pub protocol_fee: Option<U256>,
    /// What went to the app through which the order was placed, before CoW's cut.
    pub partner_fee: Option<U256>,
    /// What the solver took for gas.
    pub network_fee: Option<U256>,
    /// The protocol and partner fees follow from the fee schedule, and no record confirms them.
    pub fees_estimated: bool,
    /// How much worse than the winning bid the trade was. It is no fee.
    pub shortfall: Option<U256>,
    /// How much better than its quote the trade was, after all fees. It is negative if worse.
    pub against_quote: Option<I256>,
}

impl TradeCosts {
    fn new(money: &Money) -> Self {
        let atoms = |figure: &Figure| figure.atoms.map(|atoms| atoms.0);
        let total = money.before_fees.map(|_| &money.total_fee);
        Self {
            token: money.token.clone(),
            total_fee: total.and_then(atoms),
            total_fee_usd: total.and_then(|total| total.usd).map(Usd::to_f64),
            protocol_fee: atoms(&money.protocol_fee),
            partner_fee: atoms(&money.partner_fee),
            network_fee: atoms(&money.network_fee),
            fees_estimated: money.fees_estimated,
            shortfall: atoms(&money.shortfall),
            against_quote: money.quote.as_ref().map(|quote| quote.advantage_atoms.0),
        }
    }
}

impl Certificate {
    /// Whether the transaction is known to be no settlement.
    pub fn is_no_settlement(&self) -> bool {
        self.summary == NO_SETTLEMENT
    }

    /// Whether the order that was asked about may be more than this fill: it has other fills, can
    /// be filled in parts, or is a contract's, as each part of a TWAP is.
    pub fn may_show_part_of_order(&self) -> bool {
        let own = self.ledger.iter().filter(|it| Some(it.uid) == self.subject.order_uid);
        let mut terms = own.filter(|it| !it.eth_flow).filter_map(|it| it.signed.as_ref());
        !self.other_fills().is_empty()
            || terms.any(|it| it.partially_fillable || it.signing_scheme == Some(Scheme::Eip1271))
    }

    /// Each trade. Those of an order that was asked about come first.
    pub fn trades(&self) -> impl Iterator<Item = Trade> {
        self.ledger.iter().map(|entry: &Entry| Trade {
            order: entry.uid,
            trader: entry.trader,
            sell_token: entry.sold_token.clone(),
            buy_token: entry.buy_token.clone(),
            sold: entry.executed_sell.0,
            received: entry.received.0,
            value_usd: entry.value_usd.map(Usd::to_f64),
            outcome: self.outcome(entry.uid).map(|(outcome, _)| outcome),
            costs: entry.money.as_ref().map(TradeCosts::new),
        })
    }

    /// What the settlement did for one order, with a sentence for its trader. `None` if it holds no
    /// such trader's order.
    pub fn outcome(&self, order: OrderUid) -> Option<(Outcome, &str)> {
        let own = self.outcomes.iter().find(|outcome| outcome.uid == order)?;
        Some((own.outcome, &own.sentence))
    }

    /// What each check concluded, in order.
    pub fn findings(&self) -> &[Finding] {
        &self.checks
    }
}

impl Finding {
    /// The check's name, such as `C3.solution-fidelity`. It never changes.
    pub fn id(&self) -> &'static str {
        self.check.id()
    }

    /// What it concluded.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Why, in words that may change from one version to the next.
    pub fn detail(&self) -> &str {
        &self.detail
    }
}
