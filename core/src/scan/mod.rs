//! Finding the transactions that left a kind of log in a range of blocks.
//!
//! A host takes sessions from [`Scan::next_session`], runs as many at once as it likes, and hands
//! each result to [`Scan::absorb`], until there is neither a session to take nor one running.

mod blocks;
mod dates;
mod filter;
mod period;
mod piece;
mod position;
mod scanner;
#[cfg(test)]
mod tests;

pub use blocks::Blocks;
pub(crate) use dates::readable_moment;
pub use dates::{Dates, DatesError, Moment};
pub use filter::{Filter, Sighting};
pub use period::{NodeError, Period, PeriodError, blocks_within, first_block_since, head};
pub(crate) use period::{block_time, first_block_at};
pub use position::Sweep;
pub(crate) use position::{Advance, DEEPEST_REORG, Position, usual_lag};
pub use scanner::{Piece, Scan, Scanned};
