//! One transaction's gas, fees and slippage.
//!
//! Slippage is what the settlement contract gained of each token, less the fees that were meant to
//! stay in it, plus the fees of earlier trades that CoW withdrew. CoW values it at hourly prices
//! that are not public, so the auction's are used.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, B256, I256, U256};

use super::rows::{TokenSlippage, TransactionKind, TransactionRow};
use crate::facts::not_computable::NotComputable;
use crate::facts::reward::{RewardDoubt, are_fees_known, fees_of_trade, protocol_fee};
use crate::facts::score::BidScore;
use crate::facts::settlement::execution::{Execution, SecondOpinion, Status, Unobserved};
use crate::facts::settlement::flows;
use crate::facts::settlement::route::{self, Route};
use crate::fetch::evidence::{Evidence, Pending, Stop};
use crate::fetch::need::Nodes;
use crate::protocol::contracts::{Contract, NATIVE_MARKER};
use crate::protocol::events::{self, Trade};
use crate::protocol::fees::in_sell_token;
use crate::protocol::math::{self, E18, MathError, native_value, signed};
use crate::protocol::network::Network;
use crate::protocol::payout::{NetworkFee, is_fee_withdrawal, scaled};
use crate::protocol::settle::EncodedTrade;
use crate::text::Decimal;
use crate::wire::competition::{Record, Solution};
use crate::wire::transaction::Proof;

/// The auction that a transaction answers, and the bids that it carries out with their scores.
pub(crate) struct Pricing<'a> {
    pub(crate) record: &'a Record,
    pub(crate) bids: Vec<(&'a Solution, Option<&'a BidScore>)>,
}

/// Why a settlement's fees or slippage are unknown.
#[derive(Debug, thiserror::Error)]
enum Doubt {
    #[error("no record gives the prices of its auction")]
    NoRecord,
    #[error("its settle() call cannot be read without a node that traces")]
    HiddenCall,
    #[error("what it moved of the native coin cannot be told without a node that traces")]
    NativeFlow,
    #[error(transparent)]
    Fees(#[from] RewardDoubt),
    #[error(transparent)]
    Figure(#[from] NotComputable),
    #[error(transparent)]
    Math(#[from] MathError),
}

pub(crate) fn account(
    evidence: &Evidence<'_>,
    network: Network,
    solver: Address,
    hash: B256,
    pricing: Option<&Pricing<'_>>,
) -> Result<TransactionRow, Pending> {
    let nodes = Nodes::Of(network);
    let unread = |cause: &str| Ok(TransactionRow::unread(hash, solver, cause));
    let execution = match Execution::observe(evidence, network, nodes, hash, SecondOpinion::Nobody)
    {
        Ok(execution) => execution,
        Err(Stop::Pending) => return Err(Pending),
        Err(Stop::Failed(Unobserved::Unreachable(cause))) => return unread(cause),
        Err(Stop::Failed(_)) => return unread("no node of this chain has the transaction"),
    };
    match (&execution.status, execution.conflict) {
        (Status::Unknown(lack), _) => return unread(lack),
        (_, Some(conflict)) => return unread(conflict),
        _ if execution.proof == Proof::Forged => return unread("it does not match its hash"),
        _ => {}
    }
    let mut row = TransactionRow::of(&execution, solver);
    if row.kind != TransactionKind::Settlement {
        return Ok(row);
    }
    let untraced = Route::follow(&execution, None);
    let is_hidden = untraced.settlements.iter().any(|it| it.fitting_call().is_none());
    let needs_trace = is_hidden || flows::moves_native_coin(&execution, &untraced);
    let need = nodes.trace(hash).optional();
    let trace = if needs_trace { route::trace(evidence, &need, &execution)? } else { None };
    let route = if trace.is_some() { Route::follow(&execution, trace) } else { untraced };
    let priced = pricing.ok_or(Doubt::NoRecord).and_then(|it| row.price(&execution, &route, it));
    row.doubt = priced.err().map(|doubt| doubt.to_string()).or(row.doubt);
    Ok(row)
}

impl TransactionRow {
    fn unread(tx_hash: B256, solver: Address, cause: &str) -> Self {
        Self {
            tx_hash,
            kind: TransactionKind::Unread,
            solver,
            auction_id: None,
            block: None,
            sender: None,
            nonce: None,
            gas_wei: None,
            protocol_fees_wei: None,
            partner_fees_wei: None,
            network_fees_wei: None,
            slippage_wei: None,
            slippage: Vec::new(),
            doubt: Some(cause.to_owned()),
        }
    }

    /// The row with all that needs no prices. Only a settlement has fees or slippage.
    fn of(execution: &Execution<'_>, solver: Address) -> Self {
        let kind = if !execution.succeeded() {
            TransactionKind::Reverted
        } else if events::settlements(execution.logs()).is_empty() {
            TransactionKind::Other
        } else {
            TransactionKind::Settlement
        };
        let has_none = kind != TransactionKind::Settlement;
        let gas = execution.receipt.and_then(|receipt| receipt.cost());
        Self {
            kind,
            auction_id: execution.tx.calls().iter().find_map(|call| call.likely_auction_id),
            block: execution.block(),
            sender: Some(execution.tx.from),
            nonce: execution.tx.signed.nonce(),
            gas_wei: gas.map(Decimal),
            protocol_fees_wei: has_none.then_some(Decimal(U256::ZERO)),
            partner_fees_wei: has_none.then_some(Decimal(U256::ZERO)),
            network_fees_wei: has_none.then_some(Decimal(I256::ZERO)),
            slippage_wei: has_none.then_some(Decimal(I256::ZERO)),
            doubt: gas.is_none().then(|| "its receipt lacks the gas or its price".to_owned()),
            ..Self::unread(execution.hash, solver, "")
        }
    }

    /// Adds the fees, and then the slippage, as far as they are known.
    fn price(
        &mut self,
        execution: &Execution<'_>,
        route: &Route<'_>,
        pricing: &Pricing<'_>,
    ) -> Result<(), Doubt> {
        let network = execution.network;
        let price = |token| {
            let is_coin = network.wrap(token) == network.chain().wrapped_native;
            pricing.record.price(network, token).or(is_coin.then_some(E18))
        };
        let mut fees = Retained::default();
        let mut withdrawals = Vec::new();
        for settlement in &route.settlements {
            let mut encoded = settlement.fitting_call().into_iter().flat_map(|call| &call.trades);
            for trade in &settlement.trades {
                let encoded = encoded.next();
                fees.add(pricing, trade, encoded, &price)?;
                withdrawals.push(withdrawn(trade, encoded));
            }
        }
        self.protocol_fees_wei = Some(Decimal(fees.protocol_wei));
        self.partner_fees_wei = Some(Decimal(fees.partner_wei));
        self.network_fees_wei = Some(Decimal(sum(fees.network.values().map(|fee| fee.wei))?));

        let mut changes = flows::buffer_changes(execution);
        let native = flows::native_change(execution, route).ok_or(Doubt::NativeFlow)?;
        changes.insert(NATIVE_MARKER, Some(native));
        for withdrawal in withdrawals {
            let Some((token, sold)) = withdrawal? else { continue };
            let change = changes.entry(token).or_insert(Some(I256::ZERO));
            *change = change.and_then(|change| change.checked_add(sold));
        }
        let tokens = changes.keys().chain(fees.policy_atoms.keys()).chain(fees.network.keys());
        for token in tokens.copied().collect::<BTreeSet<_>>() {
            let change = changes.get(&token).copied().unwrap_or(Some(I256::ZERO));
            let left = fees.leftover(token, change.ok_or(MathError::Overflow)?, price(token))?;
            if !left.atoms.0.is_zero() || left.wei.is_some_and(|wei| !wei.0.is_zero()) {
                self.slippage.push(left);
            }
        }
        let value =
            |it: &TokenSlippage| it.wei.map(|wei| wei.0).ok_or(NotComputable::NoPrice(it.token));
        let values = self.slippage.iter().map(value).collect::<Result<Vec<_>, _>>()?;
        self.slippage_wei = Some(Decimal(sum(values)?));
        Ok(())
    }
}

/// The token and the atoms that a trade sold, if it is a fee withdrawal.
fn withdrawn(
    trade: &Trade,
    encoded: Option<&EncodedTrade>,
) -> Result<Option<(Address, I256)>, Doubt> {
    if Contract::at(trade.owner).is_none() {
        return Ok(None);
    }
    let receiver = encoded.ok_or(Doubt::HiddenCall)?.order.receiver;
    let sold = signed(trade.executed.sell)?;
    Ok(is_fee_withdrawal(trade.owner, receiver).then_some((trade.sell_token, sold)))
}

fn sum(parts: impl IntoIterator<Item = I256>) -> Result<I256, MathError> {
    parts.into_iter().try_fold(I256::ZERO, I256::checked_add).ok_or(MathError::Overflow)
}

/// The fees of a transaction, which were meant to stay in the settlement contract.
#[derive(Default)]
struct Retained {
    protocol_wei: U256,
    partner_wei: U256,
    /// The protocol's and the partners', by surplus token.
    policy_atoms: BTreeMap<Address, U256>,
    /// By sell token.
    network: BTreeMap<Address, Valued>,
}

#[derive(Clone, Copy, Default)]
struct Valued {
    atoms: I256,
    wei: I256,
}

impl Retained {
    /// Takes in one trade. One that no winning bid holds as a trader's order has no fees on record.
    fn add(
        &mut self,
        pricing: &Pricing<'_>,
        trade: &Trade,
        encoded: Option<&EncodedTrade>,
        price: &impl Fn(Address) -> Option<U256>,
    ) -> Result<(), Doubt> {
        let holds_it = |bid: &Solution| bid.orders.iter().any(|it| it.uid == Some(trade.uid));
        let Some((_, score)) = pricing.bids.iter().find(|(bid, _)| holds_it(bid)) else {
            return Ok(());
        };
        let is_scored = |it: &BidScore| it.orders.iter().any(|it| it.uid == trade.uid && it.counts);
        if pricing.record.lists(trade.uid) == Some(false) && !score.is_some_and(is_scored) {
            return Ok(());
        }
        let score =
            score.filter(|score| are_fees_known(score)).ok_or(RewardDoubt::UnconfirmedFees)?;
        let encoded = encoded.ok_or(Doubt::HiddenCall)?;
        let order = &encoded.order;
        let priced = |token| price(token).ok_or(NotComputable::NoPrice(token));
        let fees = fees_of_trade(score, order, trade)?;
        let protocol = protocol_fee(order, &fees, price)?;
        let all = native_value(fees.total, priced(order.surplus_token())?)?;
        self.protocol_wei = math::add(self.protocol_wei, protocol)?;
        self.partner_wei = math::add(self.partner_wei, all.saturating_sub(protocol))?;
        let atoms = self.policy_atoms.entry(order.surplus_token()).or_default();
        *atoms = math::add(*atoms, fees.total)?;

        // The autopilot books no fee where the uniform prices are worse than the trade's own.
        let in_prices = encoded.total_fee().unwrap_or(U256::ZERO);
        let in_prices = in_sell_token(order.kind, in_prices, encoded.uniform_prices)?;
        let all_fees = math::add(in_prices, trade.fee)?;
        let fee = NetworkFee::of(order.kind, trade.executed, all_fees, fees.total)?;
        let total = self.network.entry(order.sell_token).or_default();
        total.atoms = sum([total.atoms, fee.atoms()?])?;
        total.wei = sum([total.wei, fee.value(priced(order.sell_token)?)?])?;
        Ok(())
    }

    /// What is left of a token's `change` after the fees.
    fn leftover(
        &self,
        token: Address,
        change: I256,
        price: Option<U256>,
    ) -> Result<TokenSlippage, MathError> {
        let less = |a: I256, b: I256| a.checked_sub(b).ok_or(MathError::Overflow);
        let policy_atoms = self.policy_atoms.get(&token).copied().unwrap_or(U256::ZERO);
        let network = self.network.get(&token).copied().unwrap_or(Valued::default());
        let atoms = less(change, signed(policy_atoms)?)?;
        let wei = price.map(|price| less(scaled(atoms, price, E18)?, network.wei)).transpose()?;
        Ok(TokenSlippage {
            token,
            atoms: Decimal(less(atoms, network.atoms)?),
            wei: wei.map(Decimal),
        })
    }
}
