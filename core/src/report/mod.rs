//! Text and HTML, derived from a job's result.
//!
//! Each report builds one `document::Document`, which draws both. The certificate has its own layout.

mod auction;
mod audit;
mod backtest;
mod certificate;
mod claim;
mod closing;
mod doctor;
mod document;
mod order;
mod page;
mod payout;
mod penalty_cap;
mod prices;
mod statement;
mod terminal;
mod tone;
mod totals;
mod trader;
mod verification;

pub use terminal::Terminal;
