//! Audits as runs: a [`statement`] of what has been, over chains and dates; a [`watch`] that follows
//! the chain; and a [`wallet`]'s newest trades on whichever chain has them. [`verify_folder`] derives
//! a statement again from its evidence.

mod auditor;
mod cross_check;
mod evidence;
pub(crate) mod online;
mod part;
mod plan;
mod position_file;
mod prepare;
mod select;
mod statement;
#[cfg(test)]
mod tests;
mod trade_list;
mod verify;
mod wallet;
mod watch;
mod webhook;
mod wins;

pub use self::auditor::{Error, News, Plan, Start};
pub use self::online::Online;
pub use self::plan::StatementPlan;
pub use self::statement::{once, statement};
pub use self::verify::{FolderError, Verification, verify_files, verify_folder};
pub use self::wallet::{Passed, WalletAudit, wallet};
pub use self::watch::{WatchPlan, watch};
#[cfg(feature = "schemas")]
pub(crate) use self::{position_file::State as WatchPosition, webhook::Alert};
