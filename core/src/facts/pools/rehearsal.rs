//! Carrying out a route from the trader's own account, in a call that changes nothing.
//!
//! A quote knows nothing of transfer taxes, of balances that change by themselves, or of whether the
//! trader had the funds. So the trader's code is replaced with Multicall3's for one `eth_call`, which
//! then swaps through the real routers and reads the balances before and after.

use alloy_primitives::{Address, Bytes, I256, U256, hex};
use alloy_sol_types::SolCall;
use serde_json::json;

use super::batch::{REQUEST_GAS, State};
use super::{Route, Swap, abi};
use crate::fetch::evidence::{Outcome, Pending, Reply};
use crate::fetch::need::Need;
use crate::protocol::exchanges::MULTICALL3;
use crate::protocol::math::{difference, wide_mul_div_down, wide_mul_div_up};
use crate::protocol::order::{Amounts, Kind};
use crate::wire::node::CallOutcome;

/// Sends the call, and any coin that is to be wrapped. It is nobody's account.
const SENDER: Address = Address::repeat_byte(0x11);

alloy_sol_types::sol! {
    struct PaidCall { address target; bool allowFailure; uint256 value; bytes data; }
    struct PaidResult { bool success; bytes data; }
    function aggregate3Value(PaidCall[] calls) returns (PaidResult[] results);
}

/// One trader's share of a route.
pub(crate) struct Rehearsal<'r> {
    /// Its near hop must have been quoted at the rehearsal's block. Of the far one, only the pool counts.
    pub(crate) route: &'r Route,
    pub(crate) trader: Address,
    /// The trader's part of the route's fixed amount.
    pub(crate) amount: U256,
    /// How much of the chain's coin to wrap first, for an order that sells it.
    pub(crate) wraps: U256,
}

/// Why a rehearsal proves nothing. Its text completes "a trial of the swap …".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Mishap {
    #[error("could not be run by the node ({0})")]
    NotRun(String),
    #[error("came out differently on two nodes")]
    Disputed,
    #[error("failed, since the trader did not yet hold the tokens")]
    NoFunds,
    #[error("failed, as it does with a token that takes a tax")]
    Reverted,
    #[error(
        "did not give what was quoted, so a token takes a tax or changes its balances, or the quote is false"
    )]
    Differs,
}

/// Multicall3's code, which a rehearsal needs.
pub(crate) fn code(state: State<'_, '_>) -> Need<Bytes> {
    state.nodes.rpc("eth_getCode", json!([MULTICALL3, format!("{:#x}", state.block)]))
}

impl Rehearsal<'_> {
    /// What really left and reached the trader at `state`. `code` is the answer to [`code`].
    pub(crate) fn run(
        &self,
        state: State<'_, '_>,
        code: Outcome<'_, Bytes>,
    ) -> Result<Result<Amounts, Mishap>, Pending> {
        let not_run = |cause: &str| Ok(Err(Mishap::NotRun(cause.to_owned())));
        let code = match code {
            Outcome::Found(code) if !code.is_empty() => code,
            Outcome::Unavailable(cause) => return not_run(cause),
            _ => return not_run("it has no Multicall3"),
        };
        let Some(calls) = self.calls() else { return Ok(Err(Mishap::Differs)) };
        let mut call = json!({
            "from": SENDER, "to": self.trader, "gas": format!("{REQUEST_GAS:#x}"),
            "data": hex::encode_prefixed(aggregate3ValueCall { calls }.abi_encode()),
        });
        let mut overrides = json!({ format!("{:#x}", self.trader): { "code": code } });
        if let (false, Some(call), Some(overrides)) =
            (self.wraps.is_zero(), call.as_object_mut(), overrides.as_object_mut())
        {
            call.insert("value".to_owned(), json!(self.wraps));
            overrides.insert(format!("{SENDER:#x}"), json!({ "balance": U256::MAX >> 128_usize }));
        }
        let params = json!([call, format!("{:#x}", state.block), overrides]);
        let need = state.nodes.rpc::<CallOutcome>("eth_call", params).of_every_prompt_node();
        if let Outcome::Unavailable(cause) = state.evidence.ask(&need)? {
            return not_run(cause);
        }
        // A node that ignores the override calls an account without code, which returns nothing.
        let outcomes =
            state.evidence.replies(&need).0.iter().filter_map(Reply::fact::<CallOutcome>);
        let mut results = outcomes.filter_map(|outcome| {
            aggregate3ValueCall::abi_decode_returns(outcome.returned()?).ok()
        });
        let Some(first) = results.next().map(|results| self.read(&results)) else {
            return not_run("it does not take a change of code");
        };
        Ok(if results.all(|other| self.read(&other) == first) {
            first
        } else {
            Err(Mishap::Disputed)
        })
    }

    /// The tokens from the one sold to the one bought.
    fn path(&self) -> Vec<Address> {
        let sold = self.route.hops().take(1).map(|hop| hop.swap.sell);
        sold.chain(self.route.hops().map(|hop| hop.swap.buy)).collect()
    }

    /// Wrapping, the balances, each swap with its approval, and the balances again.
    fn calls(&self) -> Option<Vec<PaidCall>> {
        let call = |target, data: Vec<u8>| PaidCall {
            target,
            allowFailure: true,
            value: U256::ZERO,
            data: data.into(),
        };
        let path = self.path();
        let balance =
            |token: &Address| call(*token, abi::balanceOfCall { holder: self.trader }.abi_encode());
        let near = self.route.near;
        let in_between = match near.swap.kind {
            Kind::Sell => wide_mul_div_down(near.quoted, self.amount, near.swap.amount).ok()?,
            Kind::Buy => wide_mul_div_up(near.quoted, self.amount, near.swap.amount).ok()?,
        };
        let mut calls = Vec::new();
        if !self.wraps.is_zero() {
            calls.push(PaidCall {
                value: self.wraps,
                ..call(*path.first()?, abi::depositCall::SELECTOR.to_vec())
            });
        }
        calls.extend(path.iter().map(balance));
        for hop in self.route.hops() {
            let amount = if hop == near { self.amount } else { in_between };
            let (spender, swap) = hop.pool.swap_call(Swap { amount, ..hop.swap }, self.trader);
            // USDT changes an allowance only from zero, and COMP and UNI take the largest as endless.
            let approve =
                |amount| call(hop.swap.sell, abi::approveCall { spender, amount }.abi_encode());
            calls.extend([approve(U256::ZERO), approve(U256::MAX), call(spender, swap)]);
        }
        calls.extend(path.iter().map(balance));
        Some(calls)
    }

    fn read(&self, results: &[PaidResult]) -> Result<Amounts, Mishap> {
        let tokens = self.path().len();
        let results = results.get(usize::from(!self.wraps.is_zero())..).ok_or(Mishap::Differs)?;
        let (before, rest) = results.split_at_checked(tokens).ok_or(Mishap::Differs)?;
        let (swaps, after) = rest.split_at_checked(3 * (tokens - 1)).ok_or(Mishap::Differs)?;
        let held = |result: &PaidResult| abi::word(&result.data, 0).filter(|_| result.success);
        if swaps.iter().skip(2).step_by(3).any(|swap| !swap.success) {
            let funds = before.first().and_then(held);
            let is_short =
                self.route.kind() == Kind::Sell && funds.is_some_and(|it| it < self.amount);
            return Err(if is_short || funds == Some(U256::ZERO) {
                Mishap::NoFunds
            } else {
                Mishap::Reverted
            });
        }
        let change = |(before, after)| difference(held(after)?, held(before)?).ok();
        let changes: Option<Vec<I256>> = before.iter().zip(after).map(change).collect();
        let is_whole = self.amount == self.route.near.swap.amount;
        match changes.filter(|changes| changes.len() == tokens).as_deref() {
            // Tokens that the trader already held must not make up for what a hop failed to give.
            Some([sold, between @ .., bought])
                if sold.is_negative()
                    && bought.is_positive()
                    && between
                        .iter()
                        .all(|left| left.is_zero() || (!is_whole && left.is_positive())) =>
            {
                Ok(Amounts { sell: sold.unsigned_abs(), buy: bought.unsigned_abs() })
            }
            _ => Err(Mishap::Differs),
        }
    }
}
