//! A win's fate, in the report's form.

use super::model::{FailedAttemptReport, LandingReport, LandingStatus};
use crate::facts::fate::{FailedAttempt, WinFate};
use crate::facts::win::Landing;

pub(super) fn describe(fate: &WinFate) -> LandingReport {
    let attempt = |it: &FailedAttempt| FailedAttemptReport {
        tx_hash: it.tx,
        block: it.block,
        reason: it.reason.clone(),
    };
    LandingReport {
        status: match fate.landing {
            Landing::OnTime => LandingStatus::OnTime,
            Landing::Late { .. } => LandingStatus::Late,
            Landing::Never | Landing::Otherwise(_) => LandingStatus::Never,
            Landing::Unknown(_) => LandingStatus::Unknown,
        },
        fate: fate.kind(),
        tx_hash: fate.tx,
        block: fate.block,
        settled_by: fate.settled_by(),
        reverted: fate.failed.iter().map(attempt).collect(),
        detail: fate.sentence(),
    }
}
