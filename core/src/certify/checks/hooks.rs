//! Whether the hooks that owners signed for were attempted. A hook may fail; it may not be left out.

use alloy_primitives::{B256, U256};

use super::list;
use crate::certify::data::{FindingData, HookStage, HookStatus, ListedHook};
use crate::certify::finding::{Check, Finding, Verdict};
use crate::certify::gather::Case;
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::route::Settlement;
use crate::fetch::need::TRADES_PER_PAGE;
use crate::protocol::contracts::TRAMPOLINES;
use crate::protocol::settle::{Interaction, decode_bounded};
use crate::text::{count, short};
use crate::wire::app_data::Hook;
use crate::wire::node::Frame;
use crate::wire::orderbook::ApiTrade;

alloy_sol_types::sol! {
    struct TrampolineHook {
        address target;
        bytes callData;
        uint256 gasLimit;
    }
    function execute(TrampolineHook[] hooks);
}

/// The most hooks that are checked. App data is limited to a few kilobytes, so real orders stay far below this.
const MAX_HOOKS: usize = 1_000;

/// The calls of one stage, as encoded and as traced.
struct Calls<'a> {
    interactions: &'a [Interaction],
    frames: Option<Vec<&'a Frame>>,
}

impl<'a> Calls<'a> {
    fn of(settlement: &'a Settlement<'_>, stage: HookStage) -> Self {
        let Some([pre, _, post]) = settlement.call().map(|call| &call.interactions) else {
            return Self { interactions: &[], frames: None };
        };
        let interactions = if stage == HookStage::Pre { pre } else { post };
        let frames = settlement.traced.as_ref().and_then(|entry| {
            let made: Vec<_> =
                entry.frame.calls().iter().filter(|call| call.is_plain_call()).collect();
            // Between the two stages the contract always calls its relayer; a trace without that is cut short.
            let others =
                made.len().checked_sub(pre.len() + post.len()).filter(|others| *others > 0)?;
            let skipped = if stage == HookStage::Pre { 0 } else { pre.len() + others };
            let own: Vec<_> = made.into_iter().skip(skipped).take(interactions.len()).collect();
            let is_encoded = |(frame, call): (&&Frame, &Interaction)| {
                frame.to == Some(call.target) && frame.input == call.data
            };
            own.iter().zip(interactions).all(is_encoded).then_some(own)
        });
        Self { interactions, frames }
    }

    /// The most gas that the calldata gives the hook, if it holds it.
    fn encoded_gas(&self, hook: &Hook) -> Option<U256> {
        let offered = |call: &Interaction| {
            if TRAMPOLINES.contains(&call.target) {
                // A call that the trampoline cannot decode runs no hook.
                return decode_bounded::<executeCall>(&call.data)
                    .map_or(Vec::new(), |call| call.hooks);
            }
            vec![TrampolineHook {
                target: call.target,
                callData: call.data.clone(),
                gasLimit: U256::MAX,
            }]
        };
        let offers = self.interactions.iter().flat_map(offered);
        offers
            .filter(|offer| offer.target == hook.target && offer.callData == hook.call_data)
            .map(|offer| offer.gasLimit)
            .max()
    }

    fn status(&self, hook: &Hook, whole_trace: Option<&Frame>) -> HookStatus {
        let gas = self.encoded_gas(hook);
        if gas.is_some_and(|gas| gas < U256::from(hook.gas_limit)) {
            return HookStatus::ShortOfGas;
        }
        let Some(frames) = &self.frames else {
            return if gas.is_some() { HookStatus::Included } else { HookStatus::Unconfirmed };
        };
        match frames.iter().filter_map(|frame| attempt(frame, hook)).max() {
            Some(true) => HookStatus::Succeeded,
            Some(false) => HookStatus::Failed,
            None if gas.is_some() || whole_trace.and_then(|root| attempt(root, hook)).is_some() => {
                HookStatus::Unconfirmed
            }
            None => HookStatus::Missing,
        }
    }
}

/// Whether the hook succeeded, if it was called through calls that did not revert.
fn attempt(frame: &Frame, hook: &Hook) -> Option<bool> {
    if frame.is_plain_call() && frame.to == Some(hook.target) && frame.input == hook.call_data {
        return Some(!frame.failed());
    }
    frame.calls().iter().filter(|_| !frame.failed()).filter_map(|call| attempt(call, hook)).max()
}

/// Whether this transaction is known to be the order's first fill. That takes its whole history.
fn is_first_fill(history: Option<&[ApiTrade]>, hash: B256) -> bool {
    let Some(trades) = history.filter(|trades| trades.len() < TRADES_PER_PAGE) else {
        return false;
    };
    let oldest =
        trades.iter().min_by_key(|trade| (trade.block_number.small(), trade.log_index.small()));
    oldest.is_some_and(|trade| trade.tx_hash.0 == Some(hash))
}

/// Whether the solver had to attempt this stage's hooks. Pre-hooks are due on the first fill only.
fn is_owed(case: &Case<'_>, fill: &Fill<'_>, stage: HookStage) -> bool {
    let asked = fill.listed.found().and_then(|listed| listed.interactions.0.as_ref());
    let is_asked = asked.is_none_or(|asked| {
        !if stage == HookStage::Pre { &asked.pre } else { &asked.post }.is_empty()
    });
    let is_first = || {
        let earlier_here = case
            .fills
            .iter()
            .any(|other| other.trade.uid == fill.trade.uid && other.position < fill.position);
        let is_only = fill.order.as_ref().is_some_and(|order| !order.partially_fillable);
        !earlier_here && (is_only || is_first_fill(fill.history, case.hash))
    };
    is_asked && !fill.is_liquidity() && (stage == HookStage::Post || is_first())
}

pub(super) fn check(case: &Case<'_>) -> Finding {
    let mut listed = Vec::new();
    let mut unknown = 0;
    for (position, fill) in case.fills.iter().enumerate() {
        let is_repeat = case
            .fills
            .iter()
            .take(position)
            .any(|other| (other.position, other.trade.uid) == (fill.position, fill.trade.uid));
        let Some(settlement) = case.route.settlements.get(fill.position).filter(|_| !is_repeat)
        else {
            continue;
        };
        let Some(hooks) = fill
            .hooks()
            .filter(|hooks| listed.len() + hooks.pre.len() + hooks.post.len() <= MAX_HOOKS)
        else {
            unknown += usize::from(!fill.is_liquidity());
            continue;
        };
        for (stage, hooks) in [(HookStage::Pre, hooks.pre), (HookStage::Post, hooks.post)] {
            let calls = Calls::of(settlement, stage);
            listed.extend(hooks.iter().map(|hook| {
                let status = match calls.status(hook, case.route.trace) {
                    HookStatus::Missing | HookStatus::Unconfirmed | HookStatus::ShortOfGas
                        if !is_owed(case, fill, stage) =>
                    {
                        HookStatus::NotRequired
                    }
                    status => status,
                };
                ListedHook { uid: fill.trade.uid, stage, target: hook.target, status }
            }));
        }
    }
    conclude(listed, unknown)
}

fn conclude(hooks: Vec<ListedHook>, unknown: usize) -> Finding {
    use Verdict::{Info, Pass, Uncertain, Violation};
    let outcomes = [
        (HookStatus::Missing, Violation, "never called, as the trace shows"),
        (HookStatus::ShortOfGas, Uncertain, "given less gas than signed for"),
        (
            HookStatus::Unconfirmed,
            Uncertain,
            "not seen at the proper stage, which only a whole trace could prove",
        ),
        (HookStatus::Succeeded, Pass, "called successfully"),
        (HookStatus::Failed, Pass, "called but reverted, which is not the solver's fault"),
        (HookStatus::Included, Pass, "included in the call, with no trace to show success"),
        (HookStatus::NotRequired, Pass, "not shown to be due on this fill"),
    ];
    let mut verdict = Pass;
    let mut sentences = Vec::new();
    for (status, its_verdict, words) in outcomes {
        let these: Vec<_> = hooks.iter().filter(|hook| hook.status == status).collect();
        if !these.is_empty() {
            let named = these.iter().map(|hook| {
                format!(
                    "{} {}",
                    if hook.stage == HookStage::Pre { "pre-hook on" } else { "post-hook on" },
                    short(hook.target)
                )
            });
            sentences.push(format!("{} {words}: {}.", count(these.len(), "hook"), list(named)));
            verdict = verdict.max(its_verdict);
        }
    }
    if unknown > 0 {
        sentences.push(format!(
            "The app data of {} is unknown, and with it any hooks.",
            count(unknown, "order")
        ));
    }
    if unknown > 0 || hooks.iter().all(|hook| hook.status == HookStatus::NotRequired) {
        verdict = verdict.max(Info);
    }
    let detail = if sentences.is_empty() {
        "No order declares a hook.".to_owned()
    } else {
        sentences.join(" ")
    };
    Check::Hooks.finds(verdict, detail).with(FindingData::Hooks { hooks })
}

#[cfg(test)]
mod tests {
    use alloy_sol_types::SolCall;
    use serde::Deserialize;

    use super::*;
    use crate::wire::app_data::Hooks;

    fn through_trampoline(hooks: &[Hook]) -> Interaction {
        let hook = |hook: &Hook| TrampolineHook {
            target: hook.target,
            callData: hook.call_data.clone(),
            gasLimit: U256::from(hook.gas_limit),
        };
        let data = executeCall { hooks: hooks.iter().map(hook).collect() }.abi_encode().into();
        Interaction { target: TRAMPOLINES[0], value: U256::ZERO, data }
    }

    #[test]
    #[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
    fn hooks_count_as_included_exactly_when_the_watchdog_says_so() {
        let vectors = crate::reference::vectors("watchdog.json");
        for case in vectors["hooks"].as_array().unwrap() {
            let observed = Hooks::deserialize(&case["observedCalls"]).unwrap();
            let are_included = |due: &[Hook], made: &[Hook]| {
                let calls = Calls { interactions: &[through_trampoline(made)], frames: None };
                due.iter().all(|hook| calls.status(hook, None) == HookStatus::Included)
            };
            let passes = case["trades"].as_array().unwrap().iter().all(|trade| {
                let due =
                    Hooks::deserialize(&case["requiredHooks"][trade["uid"].as_str().unwrap()])
                        .unwrap();
                (trade["alreadyExecuted"] != "0" || are_included(&due.pre, &observed.pre))
                    && are_included(&due.post, &observed.post)
            });
            assert_eq!(passes, case["expectedPass"], "{}", case["name"]);
        }
    }
}
