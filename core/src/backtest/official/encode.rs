//! A solution as a transaction, laid out as the reference driver does.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;

use super::candidate::{Candidate, Priced};
use super::probe::Call;
use super::{driver, swaps};
use crate::backtest::market::Market;
use crate::protocol::contracts::{FLASH_LOAN_ROUTER, NATIVE_MARKER};
use crate::protocol::order::{Balance, Kind, Scheme};
use crate::protocol::score::total;
use crate::protocol::settle::{Interaction, abi};
use crate::wire::solve_response::{Flashloan, Step, Wrapper};

alloy_sol_types::sol! {
    function approve(address spender, uint256 amount);
    function withdraw(uint256 amount);
    struct Loan {
        uint256 amount;
        address borrower;
        address lender;
        address token;
    }
    function flashLoanAndSettle(Loan[] loans, bytes settlement);
    function wrappedSettle(bytes settlement, bytes chain);
}

/// Completes "not simulated: …".
pub(super) type Obstacle = &'static str;

/// Amounts that spenders must be allowed to take, by token and then spender.
pub(super) type Allowances = BTreeMap<(Address, Address), U256>;

pub(super) fn call(target: Address, call: &impl SolCall) -> Interaction {
    Interaction { target, value: U256::ZERO, data: call.abi_encode().into() }
}

/// Which of a solution's steps a transaction holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Steps {
    /// Those that are not internalized, as in the transaction that the driver sends.
    Sent,
    All,
}

struct EncodedStep {
    call: Interaction,
    allowances: Vec<((Address, Address), U256)>,
    is_internalized: bool,
}

/// The way from the solver's account to `settle()`.
enum Entry {
    Direct,
    Flashloans(Vec<Loan>),
    /// The first wrapper, and the data for it and for those after it.
    Wrappers(Address, Vec<u8>),
}

/// A transaction that lacks only its approvals, which depend on the chain's state.
pub(super) struct Draft {
    pub(super) contract: Address,
    entry: Entry,
    /// Without its interactions.
    settle: abi::settleCall,
    pre: Vec<Interaction>,
    steps: Vec<EncodedStep>,
    unwrap: Option<Interaction>,
    post: Vec<Interaction>,
    auction_id: u64,
}

impl Draft {
    pub(super) fn of(market: &Market<'_>, candidate: &Candidate) -> Result<Self, Obstacle> {
        let Candidate { solution, trades, .. } = candidate;
        let mut pre: Vec<Interaction> = solution.pre_interactions.iter().map(Into::into).collect();
        let mut post: Vec<_> = solution.post_interactions.iter().map(Into::into).collect();
        for shown in trades.iter().filter_map(|trade| trade.leg.shown.as_ref()) {
            for (stage, hooks) in
                [(&mut pre, &shown.pre_interactions), (&mut post, &shown.post_interactions)]
            {
                let hooks = hooks.as_ref().map_or(Some(&[][..]), |hooks| hooks.0.as_deref());
                stage
                    .extend(hooks.ok_or("an order's hooks are unreadable")?.iter().map(Into::into));
            }
        }
        let steps = solution.interactions.iter().map(|step| encode_step(market, step));
        Ok(Self {
            contract: market.contract.address(),
            entry: entry(candidate)?,
            settle: prices_and_trades(market, candidate)?,
            pre,
            steps: steps.collect::<Result<_, _>>()?,
            unwrap: inserted_unwrap(market, candidate),
            post,
            // The contract ignores the id after the call, so any will do for a body without one.
            auction_id: market.body.id().unwrap_or(0),
        })
    }

    fn steps(&self, which: Steps) -> impl Iterator<Item = &EncodedStep> {
        self.steps.iter().filter(move |step| which == Steps::All || !step.is_internalized)
    }

    pub(super) fn allowances(&self, which: Steps) -> Allowances {
        let mut sums = Allowances::new();
        for (key, amount) in self.steps(which).flat_map(|step| &step.allowances) {
            let sum = sums.entry(*key).or_default();
            *sum = sum.saturating_add(*amount);
        }
        sums
    }

    /// Its callee and its calldata.
    pub(super) fn transaction(&self, which: Steps, approvals: Vec<Interaction>) -> Call {
        let steps = self.steps(which).map(|step| step.call.clone());
        let main = approvals.into_iter().chain(steps).chain(self.unwrap.clone()).collect();
        let encode = |Interaction { target, value, data }| abi::Interaction {
            target,
            value,
            callData: data,
        };
        let stages: [Vec<Interaction>; 3] = [self.pre.clone(), main, self.post.clone()];
        let interactions = stages.map(|stage| stage.into_iter().map(encode).collect());
        let settle = abi::settleCall { interactions, ..self.settle.clone() };
        let settle = [settle.abi_encode(), self.auction_id.to_be_bytes().into()].concat();
        match &self.entry {
            Entry::Direct => (self.contract, settle),
            Entry::Flashloans(loans) => {
                let call =
                    flashLoanAndSettleCall { loans: loans.clone(), settlement: settle.into() };
                (FLASH_LOAN_ROUTER, call.abi_encode())
            }
            Entry::Wrappers(first, chain) => {
                let call =
                    wrappedSettleCall { settlement: settle.into(), chain: chain.clone().into() };
                (*first, call.abi_encode())
            }
        }
    }
}

fn entry(Candidate { solution, trades, .. }: &Candidate) -> Result<Entry, Obstacle> {
    if let Some(first) = solution.wrappers.first() {
        return Ok(Entry::Wrappers(first.address.0, wrapper_chain(&solution.wrappers)?));
    }
    let loans = driver::flashloans(solution, trades.iter().map(|trade| &trade.leg));
    let loans = loans.ok_or("an order's flash-loan hint is unreadable")?;
    let encode = |loan: &Flashloan| Loan {
        amount: loan.amount.0,
        borrower: loan.protocol_adapter.0,
        lender: loan.liquidity_provider.0,
        token: loan.token.0,
    };
    let loans: Vec<_> = loans.values().map(encode).collect();
    Ok(if loans.is_empty() { Entry::Direct } else { Entry::Flashloans(loans) })
}

/// `length ‖ data` for the first wrapper, and `address ‖ length ‖ data` for each further one.
fn wrapper_chain(wrappers: &[Wrapper]) -> Result<Vec<u8>, Obstacle> {
    let mut chain = Vec::new();
    for (position, wrapper) in wrappers.iter().enumerate() {
        if position > 0 {
            chain.extend(wrapper.address.0);
        }
        let length = u16::try_from(wrapper.data().len());
        chain.extend(length.map_err(|_| "a wrapper's data is over 65,535 bytes")?.to_be_bytes());
        chain.extend(wrapper.data());
    }
    Ok(chain)
}

/// The uniform prices by token, then two custom prices for each trade, which alone move funds.
fn prices_and_trades(
    market: &Market<'_>,
    Candidate { solution, trades, .. }: &Candidate,
) -> Result<abi::settleCall, Obstacle> {
    let mut uniform: BTreeMap<_, _> =
        solution.prices.iter().map(|(token, price)| (token.0, price.0)).collect();
    let wrapped = market.network.chain().wrapped_native;
    let is_traded = |token| {
        let mut pairs = trades.iter().filter(|it| it.leg.scores).map(|it| it.leg.pair());
        pairs.any(|pair| pair.sell == token || pair.buy == token)
    };
    if let Some(price) = uniform.get(&wrapped).copied().filter(|_| is_traded(NATIVE_MARKER)) {
        uniform.insert(NATIVE_MARKER, price);
        uniform.retain(|token, _| *token != wrapped || is_traded(wrapped));
    }
    let (mut tokens, mut prices): (Vec<_>, Vec<_>) = uniform.into_iter().unzip();
    let mut encoded = Vec::new();
    for trade in trades {
        let leg = &trade.leg;
        if !leg.order.hashes_to(leg.uid, market.domain) {
            return Err("an order in the body does not hash to its uid");
        }
        encoded.push(encode_trade(trade, tokens.len())?);
        tokens.extend([leg.order.sell_token, leg.order.buy_token]);
        let paid = if leg.scores { trade.fill.executed } else { leg.order.limits };
        prices.extend([paid.buy, paid.sell]);
    }
    let interactions = Default::default();
    Ok(abi::settleCall { tokens, clearingPrices: prices, trades: encoded, interactions })
}

fn encode_trade(trade: &Priced, index: usize) -> Result<abi::Trade, Obstacle> {
    let order = &trade.leg.order;
    let executed = trade.fill.executed;
    let (scheme, signature) = trade.leg.signature.clone().ok_or("an order has no signature")?;
    let source = match order.sell_balance {
        Balance::Erc20 => 0,
        Balance::External => 2,
        Balance::Internal => 3,
    };
    let scheme = match scheme {
        Scheme::Eip712 => 0,
        Scheme::EthSign => 1,
        Scheme::Eip1271 => 2,
        Scheme::PreSign => 3,
    };
    let flags = u8::from(order.kind == Kind::Buy)
        | u8::from(order.partially_fillable) << 1
        | source << 2
        | u8::from(order.buy_balance == Balance::Internal) << 4
        | scheme << 5;
    Ok(abi::Trade {
        sellTokenIndex: U256::from(index),
        buyTokenIndex: U256::from(index + 1),
        receiver: order.receiver,
        sellAmount: order.limits.sell,
        buyAmount: order.limits.buy,
        validTo: order.valid_to,
        appData: order.app_data,
        feeAmount: order.fee_amount,
        flags: U256::from(flags),
        executedAmount: executed.fixed_side(order.kind),
        signature,
    })
}

fn encode_step(market: &Market<'_>, step: &Step) -> Result<EncodedStep, Obstacle> {
    let (call, allowances) = match step {
        Step::Custom(call, declared) => {
            let allowances = declared.allowances.iter();
            (call.into(), allowances.map(|it| ((it.token.0, it.spender.0), it.amount.0)).collect())
        }
        Step::Liquidity(swap) => {
            let call = swaps::encode(market, swap)?;
            let allowance = ((swap.input_token.0, call.target), U256::MAX);
            (call, vec![allowance])
        }
    };
    Ok(EncodedStep { call, allowances, is_internalized: step.is_internalized() })
}

/// The trades of users that are paid in the native coin.
pub(super) fn native_buys(candidate: &Candidate) -> impl Iterator<Item = &Priced> {
    candidate.trades.iter().filter(|it| it.leg.scores && it.leg.order.buy_token == NATIVE_MARKER)
}

pub(super) fn inserted_unwrap(market: &Market<'_>, candidate: &Candidate) -> Option<Interaction> {
    let amount = total(native_buys(candidate).map(|trade| trade.fill.executed.buy));
    (market.settings.driver.insert_unwraps && !amount.is_zero())
        .then(|| call(market.network.chain().wrapped_native, &withdrawCall { amount }))
}
