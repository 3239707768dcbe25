//! What the node can say about why a settlement reverted.

use alloy_primitives::Bytes;
use serde::Deserialize;

use super::execution::{Execution, Status};
use super::route::Route;
use crate::fetch::evidence::{Evidence, Pending};
use crate::fetch::need::Nodes;
use crate::protocol::revert::RevertReason;
use crate::wire::node::CallOutcome;

/// Why a call reverted.
pub(crate) struct RevertCause {
    pub(crate) reason: RevertReason,
    /// From making the call again at the end of its block, where the state may have moved on.
    pub(crate) is_replayed: bool,
}

/// The reason in the trace, or else the one that the same call gives when it is made again.
pub(crate) fn cause(
    evidence: &Evidence<'_>,
    nodes: Nodes,
    execution: &Execution<'_>,
    route: &Route<'_>,
) -> Result<Option<RevertCause>, Pending> {
    if !matches!(execution.status, Status::Reverted(_)) {
        return Ok(None);
    }
    let traced = route.trace.and_then(|root| {
        let decoded = root.output.as_ref().and_then(|output| RevertReason::decode(output));
        decoded.or_else(|| {
            root.error
                .as_deref()
                .filter(|error| !error.contains("revert"))
                .map(RevertReason::from_message)
        })
    });
    if let Some(reason) = traced {
        return Ok(Some(RevertCause { reason, is_replayed: false }));
    }
    let Some(block) = execution.block() else { return Ok(None) };
    let reason = match evidence.ask(&nodes.repeat(execution.tx, block).optional())?.found() {
        Some(CallOutcome::Reverted { message, data }) => {
            let output = data.as_ref().and_then(|data| Bytes::deserialize(data).ok());
            let stated = || {
                message
                    .split_once("reverted: ")
                    .map(|(_, reason)| RevertReason::from_message(reason))
            };
            output.and_then(|output| RevertReason::decode(&output)).or_else(stated)
        }
        _ => None,
    };
    Ok(reason.map(|reason| RevertCause { reason, is_replayed: true }))
}
