//! Text and HTML, derived from a job's result.

mod certificate;
mod page;
mod terminal;

pub use terminal::Terminal;
