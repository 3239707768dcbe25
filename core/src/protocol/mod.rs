//! CoW Protocol's own rules, shared by every job.

pub(crate) mod amm;
pub(crate) mod app_data_hash;
pub(crate) mod best_price;
pub(crate) mod chains;
pub(crate) mod contracts;
pub(crate) mod eras;
pub(crate) mod events;
pub(crate) mod exchanges;
pub(crate) mod fee_schedule;
pub(crate) mod fees;
pub(crate) mod hooks;
pub(crate) mod inner_call;
pub(crate) mod math;
pub(crate) mod network;
pub(crate) mod order;
pub(crate) mod payout;
pub(crate) mod penalty;
pub(crate) mod placement;
pub(crate) mod revert;
pub(crate) mod reward;
pub(crate) mod score;
pub(crate) mod settle;
pub(crate) mod signature;
pub(crate) mod swap_logs;
pub(crate) mod twap;
pub(crate) mod winners;

#[cfg(test)]
mod tests;
