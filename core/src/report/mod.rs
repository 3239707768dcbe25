//! Text and HTML, derived from a job's result.

mod page;
mod terminal;

pub use terminal::Terminal;
