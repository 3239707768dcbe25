//! Whether the call succeeded, and whether its caller was allowed to make it.

use super::list;
use crate::certify::data::FindingData;
use crate::certify::finding::{Check, Finding};
use crate::certify::gather::{AllowListEntry, Case, RevertCause};
use crate::facts::settlement::execution::Status;
use crate::facts::settlement::route::Settlement;
use crate::text::short;

pub(super) fn status(case: &Case<'_>) -> Option<Finding> {
    let check = Check::Execution;
    let witnesses = match &case.execution.status {
        Status::Succeeded => return None,
        Status::Unknown(lack) => {
            return Some(
                check
                    .uncertain(format!("The outcome is unknown: {lack}."))
                    .with(FindingData::NoReceipt { receipt_missing: true }),
            );
        }
        Status::Reverted(_) if case.route.settlements.is_empty() => {
            return Some(check.info("The transaction reverted, and holds no settle() call."));
        }
        Status::Reverted(witnesses) => witnesses,
    };
    let named = list(witnesses.iter().cloned());
    let finding = match (case.execution.surely_reverted(), case.is_a_winners()) {
        (true, true) => check.violation(format!("The winning solver's settlement reverted, according to {named}.")),
        (true, false) => check.violation(format!(
            "The call reverted, according to {named}. Nothing ties it to a winning bid, so this says nothing about any solver."
        )),
        (false, _) => check.uncertain(format!(
            "Only {named} reports that the call reverted, and one node's word is not proof. Add a second node (another --rpc-url) to confirm it."
        )),
    };
    let finding = finding.with(FindingData::Revert {
        reverted: true,
        witnesses: witnesses.clone(),
        revert_reason: case.cause.as_ref().map(|cause| cause.reason.message.clone()),
    });
    let Some(RevertCause { reason, is_replayed }) = &case.cause else { return Some(finding) };
    let lead = if *is_replayed {
        "Made again at the end of its block, the call fails"
    } else {
        "It failed"
    };
    let sentence = match reason.meaning {
        Some(meaning) => format!("{lead} because {meaning} (\"{}\").", reason.message),
        None => format!("{lead} with \"{}\".", reason.message),
    };
    Some(finding.noting(&sentence))
}

pub(super) fn authorization(case: &Case<'_>) -> Option<Finding> {
    Finding::gravest(
        case.route.settlements.iter().map(|settlement| authorization_of(case, settlement)),
    )
}

fn authorization_of(case: &Case<'_>, settlement: &Settlement<'_>) -> Finding {
    let check = Check::Authorization;
    let Some(caller) = case.caller(settlement) else {
        return check.uncertain("Who called the settlement contract is unknown.");
    };
    let name = short(caller);
    let (finding, authorized) = match case.allow_list_entry(caller) {
        _ if case.execution.succeeded() => (
            check.pass(format!(
                "The contract accepted {name}, which it does only for an authorised solver."
            )),
            true,
        ),
        None => {
            return check.uncertain(format!(
                "The node could not say whether {name} is an authorised solver."
            ));
        }
        Some(AllowListEntry { is_solver, is_pinned }) => {
            let when = if is_pinned {
                "at the transaction's block"
            } else {
                "now; the node keeps no older state"
            };
            let listed = format!(
                "{name} is {}on the solver allow-list {when}.",
                if is_solver { "" } else { "not " }
            );
            let finding = if is_solver {
                check.pass(listed)
            } else if is_pinned && case.route.is_direct && case.execution.surely_reverted() {
                check.violation(listed)
            } else {
                check
                    .uncertain(listed)
                    .noting("That alone does not show that it made an unauthorised call.")
            };
            (finding, is_solver)
        }
    };
    finding.with(FindingData::Authorization { caller, authorized })
}
