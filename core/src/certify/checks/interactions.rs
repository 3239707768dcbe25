//! The other calls that a settlement made. Solvers are free to make any, so this judges nothing.

use alloy_primitives::{U256, hex};

use super::list;
use crate::certify::data::{Approval, CallRole, CallStage, FindingData, ListedCall};
use crate::certify::finding::{Check, Finding};
use crate::certify::gather::Case;
use crate::facts::settlement::flows;
use crate::facts::settlement::route::Settlement;
use crate::protocol::contracts::{DEADLINE_CHECK, ETH_FLOWS, WRAP_ALL_SELECTOR};
use crate::protocol::hooks::is_trampoline;
use crate::protocol::settle::Interaction;
use crate::text::{Decimal, count, short};

const STAGES: [CallStage; 3] = [CallStage::Pre, CallStage::Intra, CallStage::Post];

fn listed(stage: CallStage, call: &Interaction) -> ListedCall {
    ListedCall {
        stage,
        target: call.target,
        value: Decimal(call.value),
        selector: hex::encode_prefixed(call.data.get(..4).unwrap_or(&[])),
        calldata_bytes: call.data.len(),
        role: match stage {
            _ if is_trampoline(call.target) => CallRole::Hook,
            _ if call.target == DEADLINE_CHECK => CallRole::DeadlineCheck,
            CallStage::Intra => CallRole::Routing,
            _ => CallRole::Other,
        },
        approval: flows::approval(call).map(|(spender, amount)| Approval {
            spender,
            amount: Decimal(amount),
            // Some tokens hold allowances in 96 bits.
            unlimited: amount.bit_len() > 128 || amount == U256::MAX >> 160,
        }),
    }
}

fn is_eth_flow_wrap(call: &ListedCall) -> bool {
    ETH_FLOWS.contains(&call.target) && call.selector == hex::encode_prefixed(WRAP_ALL_SELECTOR)
}

pub(super) fn check(case: &Case<'_>) -> Finding {
    let check = Check::Interactions;
    let calls: Vec<_> = case.route.settlements.iter().filter_map(Settlement::call).collect();
    if calls.is_empty() {
        return check.info("There is no readable settle() call to list interactions from.");
    }
    let stages = calls.iter().flat_map(|call| STAGES.into_iter().zip(&call.interactions));
    let all: Vec<_> = stages
        .flat_map(|(stage, calls)| calls.iter().map(move |call| listed(stage, call)))
        .collect();
    let [pre, intra, post] =
        STAGES.map(|stage| all.iter().filter(|call| call.stage == stage).count());
    let mut finding = check.info(format!(
        "{}: {pre} before, {intra} during and {post} after the trades.",
        count(all.len(), "call")
    ));
    let approval = |call: &ListedCall| {
        let approval = call.approval.as_ref()?;
        let token = case.tokens.get(call.target);
        let amount = if approval.unlimited {
            format!("unlimited {}", token.name())
        } else {
            token.amount(approval.amount.0)
        };
        Some(format!("{amount} to {}", short(approval.spender)))
    };
    let approvals = list(all.iter().filter_map(approval));
    if !approvals.is_empty() {
        finding = finding.noting(&format!(
            "It approved {approvals}, from the contract's own balance and not a trader's."
        ));
    }
    let (wraps, others): (Vec<_>, Vec<_>) = all
        .iter()
        .filter(|call| call.role == CallRole::Other && call.approval.is_none())
        .partition(|call| is_eth_flow_wrap(call));
    if !wraps.is_empty() {
        finding = finding.noting("It had EthFlow wrap the coins on sale, as such orders ask.");
    }
    if !others.is_empty() {
        let targets = list(others.iter().map(|call| short(call.target)));
        finding = finding.noting(&format!("Besides routing and hooks, it called {targets}."));
    }
    finding.with(FindingData::Interactions { interactions: all })
}
