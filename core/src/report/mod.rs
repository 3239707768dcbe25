//! Text and HTML, derived from a job's result.

mod auction;
mod audit;
mod backtest;
mod certificate;
mod closing;
mod doctor;
mod page;
mod penalty_cap;
mod terminal;

pub use terminal::Terminal;
