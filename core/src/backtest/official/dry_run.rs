//! What a node is asked in order to run one solution at a past block.
//!
//! First come the allowances and the access list, as the driver reads them. Then one `eth_call` runs
//! the transaction between two readings of the balances. Last, `eth_simulateV1` runs it alone, for
//! its exact gas. Only `eth_call` is required of the node.

use alloy_primitives::{Address, Bytes, U256, hex};
use alloy_sol_types::SolCall;
use serde::Deserialize;
use serde_json::json;

use super::encode::{Draft, Steps, approveCall, call};
use super::probe::{self, Call};
use super::report::Access;
use crate::fetch::evidence::{Evidence, Outcome, Pending, Stop, together};
use crate::fetch::need::{Need, Nodes};
use crate::protocol::contracts::AUTHENTICATOR;
use crate::protocol::revert::RevertReason;
use crate::protocol::settle::Interaction;
use crate::wire::lenient::{Maybe, Number};
use crate::wire::node::CallOutcome;

alloy_sol_types::sol! {
    function allowance(address owner, address spender) returns (uint256);
}

/// A balance to watch: its token and its holder.
pub(super) type Watched = (Address, Address);

/// A step of a dry run. Its failure says how the node, and not the solver, fell short.
type Progress<T> = Result<T, Stop<String>>;

/// The running of one solution.
pub(super) struct DryRun {
    pub(super) nodes: Nodes,
    pub(super) block: u64,
    pub(super) sender: Address,
    pub(super) draft: Draft,
    pub(super) watched: Vec<Watched>,
    /// The receivers of users' orders that buy the native coin.
    pub(super) native_receivers: Vec<Address>,
    /// An account that surely holds a wei: the wrapped token.
    pub(super) payer: Address,
    /// Whether to run it with its internalized steps as well, to test the price that they claim.
    pub(super) tests_internalized: bool,
}

/// What one transaction did.
pub(super) struct Effects {
    /// Why it reverted, if it did.
    pub(super) revert: Option<String>,
    /// Without the cost of the transaction itself and of its calldata.
    pub(super) execution_gas: u64,
    /// Before and after, unless the token gives no balance.
    pub(super) balances: Vec<(Watched, Option<(U256, U256)>)>,
}

/// The gas of a transaction that the node ran as one.
#[derive(Clone, Copy)]
pub(super) struct ExactGas {
    pub(super) used: u64,
    pub(super) block_limit: Option<u64>,
}

/// All that a dry run saw.
pub(super) struct Observed {
    pub(super) transaction: Call,
    pub(super) access_list: Vec<Access>,
    pub(super) effects: Effects,
    pub(super) exact_gas: Option<ExactGas>,
    pub(super) with_internalized: Option<Effects>,
}

/// How a contract wallet's storage gets warm, without which the 2,300 gas of a payout in the native
/// coin are too little for it.
#[derive(Default)]
struct Warming {
    access_list: Vec<Access>,
    /// Wallets for which the node made no list. An empty call to each has the same effect.
    unlisted: Vec<Address>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CreatedList {
    access_list: Vec<Access>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SimulatedBlock {
    #[serde(default)]
    gas_limit: Maybe<Number>,
    calls: Vec<SimulatedCall>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SimulatedCall {
    status: Number,
    gas_used: Number,
}

impl DryRun {
    pub(super) fn observe(&self, evidence: &Evidence<'_>) -> Progress<Observed> {
        let approvals = self.approvals(evidence, Steps::Sent);
        let all_approvals = self.tests_internalized.then(|| self.approvals(evidence, Steps::All));
        let warming = self.warming(evidence)?;
        let transaction = self.draft.transaction(Steps::Sent, approvals?);
        let effects = self.effects(evidence, &transaction, &warming);
        let with_internalized = all_approvals.map(|approvals| {
            self.effects(evidence, &self.draft.transaction(Steps::All, approvals?), &warming)
        });
        let effects = effects?;
        let exact_gas = match effects.revert {
            None => self.exact_gas(evidence, &transaction, &warming.access_list)?,
            Some(_) => None,
        };
        Ok(Observed {
            transaction,
            access_list: warming.access_list,
            effects,
            exact_gas,
            with_internalized: with_internalized.transpose()?,
        })
    }

    fn at_block(&self) -> String {
        format!("{:#x}", self.block)
    }

    fn approvals(&self, evidence: &Evidence<'_>, which: Steps) -> Progress<Vec<Interaction>> {
        let wanted = self.draft.allowances(which).into_iter();
        let each: Vec<_> = wanted.map(|(key, sum)| self.approval(evidence, key, sum)).collect();
        Ok(each.into_iter().collect::<Progress<Vec<_>>>()?.concat())
    }

    /// The calls that allow a spender `amount`: none if it may take as much already.
    fn approval(
        &self,
        evidence: &Evidence<'_>,
        (token, spender): (Address, Address),
        amount: U256,
    ) -> Progress<Vec<Interaction>> {
        let owner = self.draft.contract;
        let query = allowanceCall { owner, spender }.abi_encode();
        let answer = ask(evidence, &self.nodes.call(token, &query, Some(self.block)))?;
        let present = answer.and_then(|word| allowanceCall::abi_decode_returns(word).ok());
        let approve = |amount| call(token, &approveCall { spender, amount });
        match present {
            Some(present) if present >= amount => Ok(Vec::new()),
            // Some tokens refuse to change an allowance unless it is zero first.
            Some(present) if !present.is_zero() => {
                let direct = probe::transaction(owner, &(token, approve(amount).data.into()), &[]);
                let need = self.nodes.rpc("eth_call", json!([direct, self.at_block()]));
                let reset = ask(evidence, &need)?.is_none().then(|| approve(U256::ZERO));
                Ok(reset.into_iter().chain([approve(amount)]).collect())
            }
            _ => Ok(vec![approve(amount)]),
        }
    }

    fn warming(&self, evidence: &Evidence<'_>) -> Result<Warming, Pending> {
        let list = |receiver: &Address| {
            let code = self.nodes.rpc::<Bytes>("eth_getCode", json!([receiver, self.at_block()]));
            if evidence.ask(&code.optional())?.found().is_some_and(|code| code.is_empty()) {
                return Ok(Some(&[][..]));
            }
            let payout = json!({ "from": self.payer, "to": receiver, "value": "0x1" });
            let need = self.nodes.rpc("eth_createAccessList", json!([payout, self.at_block()]));
            let created: Outcome<'_, CreatedList> = evidence.ask(&need.optional())?;
            Ok(created.found().map(|created| created.access_list.as_slice()))
        };
        let lists = together(self.native_receivers.iter().map(list))?;
        let mut warming = Warming::default();
        for (receiver, list) in self.native_receivers.iter().zip(lists) {
            warming.unlisted.extend(list.is_none().then_some(*receiver));
            list.into_iter().flatten().for_each(|entry| unite(&mut warming.access_list, entry));
        }
        Ok(warming)
    }

    fn effects(&self, evidence: &Evidence<'_>, run: &Call, warming: &Warming) -> Progress<Effects> {
        let reads =
            || self.watched.iter().map(|(token, holder)| probe::balance_of(*token, *holder));
        let mut calls: Vec<_> = warming.unlisted.iter().map(|it| (*it, Vec::new())).collect();
        calls.extend(reads().chain([run.clone(), probe::is_admitted()]).chain(reads()));
        let params = probe::params(&calls, self.sender, &warming.access_list, self.block);
        let output = ask(evidence, &self.nodes.rpc("eth_call", params))?;
        let results = output.map_or_else(Vec::new, probe::results);
        let parts = results.get(warming.unlisted.len()..).filter(|_| results.len() == calls.len());
        let Some((before, [run, admitted, after @ ..])) =
            parts.and_then(|parts| parts.split_at_checked(self.watched.len()))
        else {
            return Err(failed("the node ignores state overrides, or its gas cap is too low"));
        };
        if !run.succeeded && admitted.amount() != Some(U256::ONE) {
            return Err(failed("the node did not apply the override that admits a solver"));
        }
        let reason = || RevertReason::decode(run.data).map(|reason| reason.message);
        let balances = before.iter().zip(after).map(|(old, new)| old.amount().zip(new.amount()));
        Ok(Effects {
            revert: (!run.succeeded).then(|| reason().unwrap_or("no reason given".to_owned())),
            execution_gas: run.gas,
            balances: self.watched.iter().copied().zip(balances).collect(),
        })
    }

    fn exact_gas(
        &self,
        evidence: &Evidence<'_>,
        run: &Call,
        access_list: &[Access],
    ) -> Result<Option<ExactGas>, Pending> {
        let block = json!({
            "stateOverrides": { hex::encode_prefixed(AUTHENTICATOR): probe::admission(self.sender) },
            "calls": [probe::transaction(self.sender, run, access_list)],
        });
        let params = json!([{ "blockStateCalls": [block] }, self.at_block()]);
        let need = self.nodes.rpc::<Maybe<[SimulatedBlock; 1]>>("eth_simulateV1", params);
        Ok(evidence.ask(&need.optional())?.found().and_then(|blocks| {
            let [block] = blocks.0.as_ref()?;
            let call = block.calls.first().filter(|call| call.status.0 == U256::ONE)?;
            Some(ExactGas { used: call.gas_used.small()?, block_limit: block.gas_limit.small() })
        }))
    }
}

fn failed(cause: &str) -> Stop<String> {
    Stop::Failed(cause.to_owned())
}

/// What a call returned; `None` if it reverted.
fn ask<'a>(evidence: &Evidence<'a>, need: &Need<CallOutcome>) -> Progress<Option<&'a [u8]>> {
    match evidence.ask(need)? {
        Outcome::Found(outcome) => Ok(outcome.returned()),
        Outcome::Absent => Err(failed("the node answered eth_call with null")),
        Outcome::Unavailable(cause) => Err(Stop::Failed(format!(
            "the node gave no eth_call with state overrides at an old block, as an archive node does ({cause})"
        ))),
    }
}

/// Adds an entry to an access list, which names each address and each key once.
fn unite(list: &mut Vec<Access>, entry: &Access) {
    let Some(known) = list.iter_mut().find(|known| known.address == entry.address) else {
        return list.push(entry.clone());
    };
    known.storage_keys.extend(&entry.storage_keys);
    known.storage_keys.sort_unstable();
    known.storage_keys.dedup();
}
