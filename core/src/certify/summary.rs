//! A certificate's headline: its verdict in one plain sentence.

use super::checks;
use super::data::{FindingData, HookStatus};
use super::finding::{Check, Finding, Verdict};
use super::gather::{Case, RecordAbsence};
use crate::facts::settlement::execution::Status;
use crate::facts::settlement::link::{AuctionLink, RecordLookup};
use crate::wire::transaction::Proof;

pub(super) const NO_SETTLEMENT: &str = "This transaction is not a CoW Protocol settlement.";

pub(super) fn summary(case: &Case<'_>, overall: Verdict, findings: &[Finding]) -> String {
    match findings.iter().find(|finding| finding.verdict == overall) {
        Some(gravest) if overall == Verdict::Violation => violated(case, gravest).to_owned(),
        Some(_) if overall == Verdict::Pass => passed(findings).to_owned(),
        gravest => uncertain(case, gravest.map(|finding| finding.check), findings),
    }
}

fn passed(findings: &[Finding]) -> &'static str {
    let has_unchecked_hooks = findings.iter().any(|finding| {
        matches!(finding.data, Some(FindingData::Hooks { unchecked_orders: 1.., .. }))
    });
    if has_unchecked_hooks {
        "This settlement paid what its auction promised, but an order's hooks, if it has any, could not be checked."
    } else {
        "This settlement did what its auction promised."
    }
}

fn violated(case: &Case<'_>, gravest: &Finding) -> &'static str {
    let is_a_hook_missing = matches!(&gravest.data, Some(FindingData::Hooks { hooks, .. })
        if hooks.iter().any(|hook| hook.status == HookStatus::Missing));
    match gravest.check {
        Check::Execution if case.is_a_winners() => {
            "The winning solver's settlement reverted, so nothing was traded."
        }
        Check::Execution => "This call to the settlement contract reverted, so nothing was traded.",
        Check::Winner => "This settlement was not made by the solver that won the auction.",
        Check::Hooks if is_a_hook_missing => {
            "This settlement left out a hook that an order required."
        }
        Check::Hooks => "This settlement skipped a wrapper contract that an order required.",
        _ => "This settlement did not deliver what its winning bid promised.",
    }
}

fn uncertain(case: &Case<'_>, gravest: Option<Check>, findings: &[Finding]) -> String {
    let is_recorded = case.links.iter().any(|link| link.matched().is_some());
    let is_unmatched = |link: &AuctionLink<'_>| matches!(link.lookup, RecordLookup::Unmatched(_));
    let is_mislinked = |link: &AuctionLink<'_>| matches!(link.lookup, RecordLookup::Mislinked(_));
    let sentence = match gravest {
        _ if case.execution.proof == Proof::Forged || case.conflict.is_some() => {
            "The node's data contradicts itself, so nothing is concluded from it."
        }
        Some(Check::Shape) if !matches!(case.execution.status, Status::Unknown(_)) => NO_SETTLEMENT,
        Some(Check::Shape | Check::Execution) => {
            "Whether this transaction succeeded could not be established."
        }
        _ if case.api_failure().is_some() => {
            "CoW's API could not be reached, so only the on-chain checks were made."
        }
        _ if case.links.iter().any(is_mislinked) => {
            "CoW's API links this settlement to an auction that it does not fit, so only the on-chain checks were made."
        }
        _ if !is_recorded && case.links.iter().any(is_unmatched) => {
            "This settlement names an auction that is on record, but it matches none of that auction's winning bids."
        }
        _ if !is_recorded => return unrecorded(case, findings),
        Some(Check::Timeliness) if checks::is_late(case) => {
            "This settlement landed after its auction's deadline; public data does not show why."
        }
        Some(Check::Hooks) => {
            "This settlement paid what its auction promised, but it is not confirmed that an order's hooks and wrappers ran as signed."
        }
        Some(Check::BestPrice) => {
            "This settlement paid what its auction promised, but public pools offered a better price."
        }
        _ => "No rule is shown to be broken, but not everything could be confirmed.",
    };
    sentence.to_owned()
}

/// Why there is no record, and what the chain shows without one.
fn unrecorded(case: &Case<'_>, findings: &[Finding]) -> String {
    let cause = match case.links.iter().find_map(|link| case.record_absence(link)) {
        Some(RecordAbsence::TooOld) => {
            "As is normal for an old trade, CoW has no record of its auction"
        }
        Some(RecordAbsence::NotOutYet) => {
            "This settlement has only just landed, and its auction's record is not out yet"
        }
        Some(RecordAbsence::NoAuction) => {
            "This settlement names no auction, and CoW links it to none"
        }
        Some(RecordAbsence::Unexplained) => {
            "CoW should have a record of this settlement's auction, but has none"
        }
        Some(RecordAbsence::AgeUnknown) | None => "No auction record was found for this settlement",
    };
    let passes = |check| findings.iter().any(|it| it.check == check && it.verdict == Verdict::Pass);
    let has_other_doubts =
        findings.iter().any(|it| it.check != Check::Binding && it.verdict == Verdict::Uncertain);
    let are_limits_kept = passes(Check::Limits) && case.fills.iter().all(|it| it.order.is_some());
    let verified = match (are_limits_kept, passes(Check::Delivery)) {
        _ if has_other_doubts => ", and not all of the other checks could be confirmed",
        (true, true) => {
            "; the chain shows that every order kept its signed limit and that the tokens arrived"
        }
        (true, false) => "; the chain shows that every order kept its signed limit",
        (false, _) => ", so only the on-chain checks were made",
    };
    format!("{cause}{verified}.")
}
