//! Audits as runs: [`once`] over blocks that are already there, a [`watch`] that follows the chain,
//! and a [`wallet`]'s newest trades on whichever chain has them.

mod auditor;
mod once;
mod position_file;
#[cfg(test)]
mod tests;
mod wallet;
mod watch;
mod webhook;

pub use self::auditor::{Error, News, Plan, Start};
pub use self::once::once;
pub use self::wallet::{Passed, WalletAudit, wallet};
pub use self::watch::{WatchPlan, watch};
#[cfg(feature = "schemas")]
pub(crate) use self::{position_file::State as WatchPosition, webhook::Alert};
