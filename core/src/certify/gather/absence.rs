//! Why the API has no record of a settlement, as far as the settlement's age tells.

use serde::Serialize;

use super::Block;
use crate::facts::settlement::execution::Execution;
use crate::facts::win::is_overdue;
use crate::fetch::evidence::{Evidence, Pending};
use crate::fetch::need::Nodes;

/// The API is reported to serve records for about two months.
pub(crate) const RECORDS_KEPT_SECONDS: u64 = 60 * 86_400;

/// 1 June 2026, which is before this code was written. It stands in for the newest block's time.
const KNOWN_TO_HAVE_PASSED: u64 = 1_780_272_000;

/// Why a record is absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum RecordAbsence {
    /// The settlement has only just landed, and a record may be hidden until its deadline.
    NotOutYet,
    /// It is older than the records that the API keeps.
    TooOld,
    /// Its call names no auction, as with a withdrawal of fees.
    NoAuction,
    /// It is neither new nor old, so there should be a record.
    Unexplained,
    /// The node did not give the blocks that would show its age.
    AgeUnknown,
}

/// Judges by the chain's own clock, so that a bundle gives the same answer on any day.
pub(super) fn by_age(
    evidence: &Evidence<'_>,
    nodes: Nodes,
    execution: &Execution<'_>,
    block: &Block,
) -> Result<RecordAbsence, Pending> {
    let Some((number, mined_at)) = execution.block().zip(block.timestamp) else {
        return Ok(RecordAbsence::AgeUnknown);
    };
    let is_old_at = |now: Option<u64>| {
        now.is_some_and(|now| now.saturating_sub(mined_at) > RECORDS_KEPT_SECONDS)
    };
    if is_old_at(block.finalized_at) {
        return Ok(RecordAbsence::TooOld);
    }
    let head = evidence.ask(&nodes.header("latest").optional())?.found();
    Ok(match head.and_then(|head| head.number.small()) {
        None if is_old_at(Some(KNOWN_TO_HAVE_PASSED)) => RecordAbsence::TooOld,
        None => RecordAbsence::AgeUnknown,
        Some(_) if is_old_at(head.and_then(|head| head.timestamp.small())) => RecordAbsence::TooOld,
        Some(head) if is_overdue(execution.network, number, head) => RecordAbsence::Unexplained,
        Some(_) => RecordAbsence::NotOutYet,
    })
}
