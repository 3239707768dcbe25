//! A statement's totals and transfers, derived from its books.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, I256, U256};
use serde::Serialize;

use super::books::{Books, Standing};
use super::lines::{self, Line};
use super::rows::{RewardRow, SignedWei, TransactionRow};
use crate::facts::fate::FateKind;
use crate::protocol::eras::{ConsistencyRule, Era};
use crate::protocol::math::{E18, signed};
use crate::protocol::payout::{
    Earnings, after_cut, consistency_metric, consistency_reward, cow_as_sent, quote_cap,
    quote_reward, scaled,
};
use crate::protocol::score::total;
use crate::text::Decimal;

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Figures {
    /// False if there are `gaps`. The totals then cover only the rest.
    pub(crate) complete: bool,
    #[serde(flatten)]
    pub(crate) team: Account,
    /// The quote reward after the service fee, in atoms of COW. It is a transfer of its own.
    pub(crate) quote_cow: Option<Decimal>,
    /// For a payment: how much more was paid than is due.
    pub(crate) paid_less_due: Option<Difference>,
    /// Each total, with how sure it is and what it covers.
    pub(crate) lines: Vec<Line>,
    /// CoW accounts for each address alone, and the team's figures are their sums.
    pub(crate) addresses: BTreeMap<Address, Account>,
    pub(crate) missed: Vec<Missed>,
    /// The worst first. It leaves out the transactions whose slippage is unknown.
    pub(crate) slippage_by_token: Vec<TokenTotal>,
}

/// The totals of one address, or of the team.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(rename = "PayoutAccount"))]
pub(crate) struct Account {
    /// The number of winning bids.
    pub(crate) wins: usize,
    /// Net of penalties.
    pub(crate) performance_wei: Option<SignedWei>,
    /// A positive amount.
    pub(crate) penalties_wei: Option<SignedWei>,
    pub(crate) consistency_wei: Option<SignedWei>,
    /// The same if only orders in market count, as a revision of the rule has it.
    pub(crate) consistency_in_market_wei: Option<SignedWei>,
    pub(crate) network_fees_wei: Option<SignedWei>,
    /// Positive for a gain.
    pub(crate) slippage_wei: Option<SignedWei>,
    pub(crate) gas_wei: Option<SignedWei>,
    /// Null unless its rate was given.
    pub(crate) service_fee_wei: Option<SignedWei>,
    /// Performance, consistency, network fees and slippage, less gas. It counts the service fee and
    /// the quote reward only if they were given.
    pub(crate) profit_wei: Option<SignedWei>,
    pub(crate) due_native_wei: Option<SignedWei>,
    /// In atoms of COW, without `quote_cow`.
    pub(crate) due_cow: Option<SignedWei>,
    /// What is owed to CoW instead.
    pub(crate) overdraft_wei: Option<SignedWei>,
}

/// An amount in each of the two currencies of a payment.
#[derive(Serialize)]
#[cfg_attr(
    feature = "schemas",
    derive(schemars::JsonSchema),
    schemars(rename = "PayoutDifference")
)]
pub(crate) struct Difference {
    pub(crate) native_wei: Option<SignedWei>,
    pub(crate) cow: Option<SignedWei>,
}

/// An auction in which an address missed a win.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Missed {
    pub(crate) auction_id: u64,
    pub(crate) solver: Address,
    pub(crate) why: FateKind,
    /// A positive amount.
    pub(crate) penalty_wei: Option<Decimal>,
    pub(crate) tx_hash: Option<B256>,
    pub(crate) detail: Option<String>,
}

/// The slippage in one token.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(rename = "SlippageTotal"))]
pub(crate) struct TokenTotal {
    pub(crate) token: Address,
    pub(crate) atoms: Decimal<I256>,
    pub(crate) wei: SignedWei,
    pub(crate) transactions: usize,
}

/// The sum of the parts that are known. It is unknown if there are parts and none is.
pub(crate) fn sum_known(parts: impl IntoIterator<Item = Option<I256>>) -> Option<SignedWei> {
    let parts: Vec<_> = parts.into_iter().collect();
    let is_blind = !parts.is_empty() && parts.iter().all(Option::is_none);
    sum_all(parts.into_iter().flatten().map(Some)).filter(|_| !is_blind)
}

/// The sum, unless a part is unknown.
pub(super) fn sum_all(parts: impl IntoIterator<Item = Option<I256>>) -> Option<SignedWei> {
    parts.into_iter().try_fold(I256::ZERO, |sum, part| sum.checked_add(part?)).map(Decimal)
}

pub(crate) fn wei(amount: Option<SignedWei>) -> Option<I256> {
    amount.map(|amount| amount.0)
}

pub(crate) fn as_signed(amount: Option<Decimal>) -> Option<I256> {
    signed(amount?.0).ok()
}

impl Figures {
    pub(super) fn of(books: &Books) -> Self {
        let addresses: BTreeMap<_, _> =
            books.solvers.iter().map(|solver| (*solver, Account::of(books, *solver))).collect();
        let mut team = Account::together(&addresses);
        let quote_cow = quote_cow(books);
        let in_wei =
            |(cow, rate): (U256, super::Amount)| scaled(signed(cow).ok()?, E18, rate.0).ok();
        let quote_wei = quote_cow.zip(books.terms.cow_rate).and_then(in_wei);
        if quote_wei.is_some() {
            team.profit_wei = sum_all([wei(team.profit_wei), quote_wei]);
        }
        let missed = |row: &RewardRow| {
            row.missed().map(|win| Missed {
                auction_id: row.auction_id,
                solver: row.solver,
                why: win.fate,
                penalty_wei: row.penalty().map(Decimal),
                tx_hash: win.tx_hash,
                detail: win.detail.clone(),
            })
        };
        let mut figures = Self {
            paid_less_due: None,
            complete: books.gaps.is_empty(),
            lines: lines::of(books, &team, quote_wei.map(Decimal)),
            team,
            quote_cow: quote_cow.map(|cow| Decimal(cow_as_sent(books.network, cow))),
            addresses,
            missed: books.auctions.iter().filter_map(missed).collect(),
            slippage_by_token: slippage_by_token(&books.transactions),
        };
        let less = |paid, due: Option<I256>| as_signed(paid)?.checked_sub(due?).map(Decimal);
        figures.paid_less_due = books.payment.as_ref().map(|payment| Difference {
            native_wei: less(payment.paid_native_wei, wei(team.due_native_wei)),
            cow: less(payment.paid_cow, figures.all_cow()),
        });
        figures
    }

    /// The COW that is due, with the quote reward if that was given.
    pub(crate) fn all_cow(&self) -> Option<I256> {
        wei(self.team.due_cow)?.checked_add(as_signed(self.quote_cow).unwrap_or(I256::ZERO))
    }
}

/// The quote reward after the service fee, if the user's terms give it.
fn quote_cow(books: &Books) -> Option<U256> {
    let terms = books.terms;
    let counted = || quote_reward(terms.quotes?, quote_cap(books.network)?, terms.cow_rate?.0).ok();
    let whole = signed(terms.quote_reward.map(|cow| cow.0).or_else(counted)?).ok()?;
    let left = after_cut(whole, terms.service_fee.map_or(U256::ZERO, |fee| fee.0));
    Some(left.ok()?.unsigned_abs())
}

impl Account {
    fn of(books: &Books, solver: Address) -> Self {
        // With a gap and nothing else, even a count of zero would be a guess.
        if !books.gaps.is_empty() && books.field.auctions == 0 {
            return Self::default();
        }
        let rows = || books.auctions.iter().filter(move |row| row.solver == solver);
        let sent = || books.transactions.iter().filter(move |row| row.solver == solver);
        let settled = || sent().filter(|row| row.may_settle());
        let [consistency_wei, consistency_in_market_wei] = consistency(books, solver);
        let mut account = Self {
            wins: rows().map(|row| row.wins.len()).sum(),
            performance_wei: sum_known(rows().map(|row| wei(row.reward_wei))),
            penalties_wei: sum_known(rows().map(|row| as_signed(row.penalty().map(Decimal)))),
            consistency_wei,
            consistency_in_market_wei,
            network_fees_wei: sum_known(settled().map(|row| wei(row.network_fees_wei))),
            slippage_wei: sum_known(settled().map(|row| wei(row.slippage_wei))),
            gas_wei: sum_known(sent().map(|row| as_signed(row.gas_wei))),
            ..Self::default()
        };
        account.settle_up(books);
        account
    }

    /// Adds the service fee, the profit and the transfers. `None` where a term is unknown.
    fn settle_up(&mut self, books: &Books) -> Option<()> {
        let fee = books.terms.service_fee.map(|fee| fee.0);
        let rewards = sum_all([self.performance_wei, self.consistency_wei].map(wei))?.0;
        let kept = after_cut(rewards, fee.unwrap_or(U256::ZERO)).ok()?;
        self.service_fee_wei = fee.and(rewards.checked_sub(kept)).map(Decimal);
        let reimbursement = sum_all([self.network_fees_wei, self.slippage_wei].map(wei))?.0;
        let gas = wei(self.gas_wei).and_then(I256::checked_neg);
        self.profit_wei = sum_all([Some(kept), Some(reimbursement), gas]);
        let earnings = Earnings {
            rewards,
            reimbursement,
            service_fee: fee.unwrap_or(U256::ZERO),
            cow_rate: books.terms.cow_rate.map(|rate| rate.0),
        };
        let transfers = earnings.transfers().ok()?.as_sent(books.network);
        let figure = |amount: Option<U256>| as_signed(amount.map(Decimal)).map(Decimal);
        self.due_native_wei = figure(Some(transfers.native));
        self.due_cow = figure(transfers.cow);
        self.overdraft_wei = figure(Some(transfers.overdraft));
        Some(())
    }

    fn together(accounts: &BTreeMap<Address, Self>) -> Self {
        let sum = |figure: fn(&Self) -> Option<SignedWei>| {
            sum_all(accounts.values().map(|account| wei(figure(account))))
        };
        Self {
            wins: accounts.values().map(|account| account.wins).sum(),
            performance_wei: sum(|it| it.performance_wei),
            penalties_wei: sum(|it| it.penalties_wei),
            consistency_wei: sum(|it| it.consistency_wei),
            consistency_in_market_wei: sum(|it| it.consistency_in_market_wei),
            network_fees_wei: sum(|it| it.network_fees_wei),
            slippage_wei: sum(|it| it.slippage_wei),
            gas_wei: sum(|it| it.gas_wei),
            service_fee_wei: sum(|it| it.service_fee_wei),
            profit_wei: sum(|it| it.profit_wei),
            due_native_wei: sum(|it| it.due_native_wei),
            due_cow: sum(|it| it.due_cow),
            overdraft_wei: sum(|it| it.overdraft_wei),
        }
    }
}

impl Books {
    pub(super) fn consistency_rule(&self) -> ConsistencyRule {
        let [start, _] = self.period.times;
        Era::new(self.network, Some(start), []).consistency_rule()
    }
}

/// An address's consistency reward, over all orders and over those in market.
fn consistency(books: &Books, solver: Address) -> [Option<SignedWei>; 2] {
    let field = &books.field;
    let reward = |metric: fn(&Standing) -> U256| {
        let own = field.solvers.get(&solver).map_or(U256::ZERO, metric);
        let is_unknown =
            field.unknown_rewards > 0 && field.budget_wei.0.is_zero() && !own.is_zero();
        let all = total(field.solvers.values().map(metric));
        let reward = consistency_reward(field.budget_wei.0, own, all).filter(|_| !is_unknown);
        as_signed(reward.map(Decimal)).map(Decimal)
    };
    let has_no_shares =
        field.unshared_orders > 0 && field.solvers.values().all(|it| it.shares.orders == 0);
    match books.consistency_rule() {
        ConsistencyRule::None => [Some(Decimal(I256::ZERO)), None],
        _ if has_no_shares => [None, None],
        ConsistencyRule::OrdersBid => [reward(|it| U256::from(it.shares.orders)), None],
        ConsistencyRule::SurplusAndSuccess => [
            reward(|it| consistency_metric(it.shares.all.0, it.in_time.all, it.won.all)),
            reward(|it| {
                consistency_metric(it.shares.in_market.0, it.in_time.in_market, it.won.in_market)
            })
            .filter(|_| field.solvers.values().any(|it| it.won.in_market > 0)),
        ],
    }
}

pub(crate) fn slippage_by_token(transactions: &[TransactionRow]) -> Vec<TokenTotal> {
    let mut totals = BTreeMap::<Address, TokenTotal>::new();
    let valued = transactions.iter().filter(|row| row.slippage_wei.is_some());
    for (part, wei) in valued.flat_map(|row| &row.slippage).filter_map(|it| Some((it, it.wei?))) {
        let zero = Decimal(I256::ZERO);
        let empty = TokenTotal { token: part.token, atoms: zero, wei: zero, transactions: 0 };
        let total = totals.entry(part.token).or_insert(empty);
        total.atoms.0 = total.atoms.0.saturating_add(part.atoms.0);
        total.wei.0 = total.wei.0.saturating_add(wei.0);
        total.transactions += 1;
    }
    let mut totals: Vec<_> = totals.into_values().collect();
    totals.sort_by_key(|total| total.wei);
    totals
}
