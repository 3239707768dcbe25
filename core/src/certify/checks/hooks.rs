//! Whether the hooks that owners signed for were attempted. A hook may fail; it may not be left out
//! or starved of gas. The finding also covers an order's wrappers.

use std::collections::BTreeSet;

use alloy_primitives::{Address, U256};

use super::{list, wrappers};
use crate::certify::data::{
    FindingData, HookStage, HookStatus, ListedHook, ListedWrapper, WrapperStatus,
};
use crate::certify::finding::{Check, Finding, Verdict};
use crate::certify::gather::Case;
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::route::Settlement;
use crate::protocol::hooks::{TRAMPOLINE, abi, carried_hooks, is_starved, is_trampoline};
use crate::protocol::settle::Interaction;
use crate::text::{count, short};
use crate::wire::app_data::{AppData, Hook};
use crate::wire::node::Frame;

/// The most hooks and wrappers that are checked. App data is limited to a few kilobytes, so real
/// orders stay far below this.
const MAX_HOOKS: usize = 1_000;

/// The calls of one stage, as encoded and as traced.
struct Calls<'a> {
    interactions: &'a [Interaction],
    frames: Option<Vec<&'a Frame>>,
}

/// How one call of a hook ended, from the worst to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Attempt {
    Starved,
    Failed,
    Succeeded,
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

    /// `asked_through` is the contract through which the orderbook wants the hook to run.
    fn status(
        &self,
        hook: &Hook,
        asked_through: Option<Address>,
        whole_trace: Option<&Frame>,
    ) -> HookStatus {
        let runs_hooks = |call: &&Interaction| {
            is_trampoline(call.target)
                || [Some(hook.target), asked_through].contains(&Some(call.target))
        };
        let offers = self.interactions.iter().filter(runs_hooks);
        let offer = offers
            .filter_map(|call| Some((gas_offered(call, hook)?, call.target == TRAMPOLINE)))
            .max();
        if offer.is_some_and(|(gas, _)| gas < U256::from(hook.gas_limit)) {
            return HookStatus::ShortOfGas;
        }
        let Some(frames) = &self.frames else {
            return match offer {
                Some((_, true)) => HookStatus::Included,
                Some((_, false)) => HookStatus::GasUnchecked,
                None => HookStatus::Unconfirmed,
            };
        };
        match frames.iter().filter_map(|frame| attempt(frame, hook)).max() {
            Some(Attempt::Succeeded) => HookStatus::Succeeded,
            Some(Attempt::Failed) => HookStatus::Failed,
            Some(Attempt::Starved) => HookStatus::ShortOfGas,
            None if offer.is_some() || whole_trace.and_then(|it| attempt(it, hook)).is_some() => {
                HookStatus::Unconfirmed
            }
            None => HookStatus::Missing,
        }
    }
}

/// The most gas that `call` allows the hook, if it is the hook or carries it.
fn gas_offered(call: &Interaction, hook: &Hook) -> Option<U256> {
    if call.target == hook.target && call.data == hook.call_data {
        return Some(U256::MAX);
    }
    let is_it = |it: &abi::Hook| it.target == hook.target && it.callData == hook.call_data;
    carried_hooks(call).into_iter().filter(is_it).map(|it| it.gasLimit).max()
}

/// The hook's best attempt, among those made through calls that did not revert.
fn attempt(frame: &Frame, hook: &Hook) -> Option<Attempt> {
    if !(frame.is_plain_call() && frame.to == Some(hook.target) && frame.input == hook.call_data) {
        let inner = frame.calls().iter().filter(|_| !frame.failed());
        return inner.filter_map(|call| attempt(call, hook)).max();
    }
    let had_less = frame.gas.small().is_some_and(|gas| is_starved(frame.from, gas, hook.gas_limit));
    // Less gas does no harm to a hook that ran to its end, with all the calls that it made.
    Some(if had_less && (frame.failed() || frame.any(&Frame::ran_out_of_gas)) {
        Attempt::Starved
    } else if frame.failed() {
        Attempt::Failed
    } else {
        Attempt::Succeeded
    })
}

/// Whether this stage's hooks fall due on this fill. Pre-hooks do on the first fill only.
fn is_due(case: &Case<'_>, fill: &Fill<'_>, stage: HookStage) -> bool {
    let is_earlier =
        |other: &Fill<'_>| other.trade.uid == fill.trade.uid && other.position < fill.position;
    stage == HookStage::Post || (!case.fills.iter().any(is_earlier) && fill.is_first(case.hash))
}

/// What became of one stage's hooks. Solvers see only the order's `interactions` in the orderbook,
/// so a hook that those do not carry is not owed.
fn of_stage(
    case: &Case<'_>,
    fill: &Fill<'_>,
    settlement: &Settlement<'_>,
    stage: HookStage,
    hooks: &[Hook],
) -> Vec<ListedHook> {
    let calls = Calls::of(settlement, stage);
    let interactions = fill.listed.found().and_then(|listed| listed.interactions.0.as_ref());
    let asked = interactions.map(|it| if stage == HookStage::Pre { &it.pre } else { &it.post });
    let is_due = is_due(case, fill, stage);
    let listed = |hook: &Hook| {
        let carrier = asked.into_iter().flatten().find(|call| gas_offered(call, hook).is_some());
        let is_unasked = asked.is_some() && carrier.is_none();
        let status = match calls.status(hook, carrier.map(|call| call.target), case.route.trace) {
            HookStatus::Missing | HookStatus::Unconfirmed | HookStatus::ShortOfGas
                if !is_due || is_unasked =>
            {
                HookStatus::NotRequired
            }
            HookStatus::Missing if carrier.is_none() || fill.is_liquidity() => {
                HookStatus::Unconfirmed
            }
            status => status,
        };
        let never_asked = is_unasked && is_due && !fill.is_liquidity();
        ListedHook { uid: fill.trade.uid, stage, target: hook.target, status, never_asked }
    };
    hooks.iter().map(listed).collect()
}

pub(super) fn check(case: &Case<'_>) -> Finding {
    let mut hooks = Vec::new();
    let mut wrappers = Vec::new();
    let mut unknown = 0;
    let mut too_many = 0;
    let mut seen = BTreeSet::new();
    for fill in case.fills.iter().filter(|fill| seen.insert((fill.position, fill.trade.uid))) {
        let Some(settlement) = case.route.settlements.get(fill.position) else { continue };
        let Some(AppData { hooks: signed, wrappers: required, .. }) = fill.app_data() else {
            unknown += usize::from(!fill.is_liquidity());
            continue;
        };
        let more = signed.pre.len() + signed.post.len() + required.len();
        if hooks.len() + wrappers.len() + more > MAX_HOOKS {
            too_many += 1;
            continue;
        }
        hooks.extend(of_stage(case, fill, settlement, HookStage::Pre, &signed.pre));
        hooks.extend(of_stage(case, fill, settlement, HookStage::Post, &signed.post));
        wrappers.extend(wrappers::of_fill(case, fill, settlement, &required));
    }

    let mut remarks = on_hooks(&hooks);
    remarks.extend(on_wrappers(&wrappers));
    if unknown > 0 {
        let orders = count(unknown, "order");
        let sentence = format!("The app data of {orders} is unknown, and with it any hooks.");
        remarks.push((Verdict::Info, sentence));
    }
    if too_many > 0 {
        let orders = count(too_many, "order");
        let sentence = format!("Only {MAX_HOOKS} hooks are checked, which leaves out {orders}.");
        remarks.push((Verdict::Uncertain, sentence));
    }
    let is_none_due =
        wrappers.is_empty() && hooks.iter().all(|it| it.status == HookStatus::NotRequired);
    let least = if is_none_due { Verdict::Info } else { Verdict::Pass };
    let verdict = remarks.iter().map(|(verdict, _)| *verdict).fold(least, Verdict::max);
    remarks.sort_by_key(|(verdict, _)| std::cmp::Reverse(*verdict));
    let sentences: Vec<_> = remarks.into_iter().map(|(_, sentence)| sentence).collect();
    let detail = if sentences.is_empty() {
        "No order declares a hook.".to_owned()
    } else {
        sentences.join(" ")
    };
    let data = FindingData::Hooks { hooks, wrappers, unchecked_orders: unknown + too_many };
    Check::Hooks.finds(verdict, detail).with(data)
}

/// One sentence for each outcome that some hook had, with the verdict that it calls for.
fn on_hooks(hooks: &[ListedHook]) -> Vec<(Verdict, String)> {
    use Verdict::{Info, Pass, Uncertain, Violation};
    let outcomes = [
        (HookStatus::Missing, Violation, "never called, as the trace shows"),
        (HookStatus::ShortOfGas, Uncertain, "given less gas than signed for"),
        (
            HookStatus::Unconfirmed,
            Uncertain,
            "not seen at the proper stage, though nothing proves a breach",
        ),
        (
            HookStatus::GasUnchecked,
            Info,
            "included in the call, through a contract that does not guarantee the gas, which only a trace would show",
        ),
        (HookStatus::Succeeded, Pass, "called successfully"),
        (HookStatus::Failed, Pass, "called but reverted, which is not the solver's fault"),
        (HookStatus::Included, Pass, "included in the call, with no trace to show success"),
        (HookStatus::NotRequired, Pass, "not shown to be due on this fill"),
    ];
    let name = |hook: &ListedHook| format!("{} on {}", hook.stage.name(), short(hook.target));
    let on_outcome = |(status, verdict, words): (HookStatus, Verdict, &str)| {
        let named: Vec<_> = hooks.iter().filter(|hook| hook.status == status).map(name).collect();
        remark(verdict, "hook", words, named)
    };
    outcomes.into_iter().filter_map(on_outcome).collect()
}

/// The same for wrappers.
fn on_wrappers(wrappers: &[ListedWrapper]) -> Vec<(Verdict, String)> {
    let outcomes = [
        (WrapperStatus::Skipped, Verdict::Violation, "skipped"),
        (WrapperStatus::Unconfirmed, Verdict::Uncertain, "not seen to run with the signed data"),
        (WrapperStatus::Ran, Verdict::Pass, "run with the signed data"),
        (WrapperStatus::Included, Verdict::Pass, "named in the call with the signed data"),
    ];
    let on_outcome = |(status, verdict, words): (WrapperStatus, Verdict, &str)| {
        let these = wrappers.iter().filter(|wrapper| wrapper.status == status);
        remark(verdict, "required wrapper", words, these.map(|it| short(it.address)).collect())
    };
    outcomes.into_iter().filter_map(on_outcome).collect()
}

fn remark(
    verdict: Verdict,
    noun: &str,
    words: &str,
    named: Vec<String>,
) -> Option<(Verdict, String)> {
    let counted = count(named.len(), noun);
    (!named.is_empty()).then(|| (verdict, format!("{counted} {words}: {}.", list(named))))
}

#[cfg(test)]
mod tests {
    use alloy_sol_types::SolCall;
    use serde::Deserialize;

    use super::*;
    use crate::wire::app_data::Hooks;

    fn through_trampoline(hooks: &[Hook]) -> Interaction {
        let hook = |hook: &Hook| abi::Hook {
            target: hook.target,
            callData: hook.call_data.clone(),
            gasLimit: U256::from(hook.gas_limit),
        };
        let data = abi::executeCall { hooks: hooks.iter().map(hook).collect() }.abi_encode().into();
        Interaction { target: TRAMPOLINE, value: U256::ZERO, data }
    }

    #[test]
    #[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
    fn hooks_count_as_included_exactly_when_the_watchdog_says_so() {
        let vectors = crate::reference::vectors("watchdog.json");
        for case in vectors["hooks"].as_array().unwrap() {
            let observed = Hooks::deserialize(&case["observedCalls"]).unwrap();
            let are_included = |due: &[Hook], made: &[Hook]| {
                let calls = Calls { interactions: &[through_trampoline(made)], frames: None };
                due.iter().all(|hook| calls.status(hook, None, None) == HookStatus::Included)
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
