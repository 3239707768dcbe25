//! Commands that run many jobs, as machines without I/O.
//!
//! A [`Run`] decides everything: what to fetch, what to keep, what to tell and when. Its host only
//! carries out each [`Step`] that [`Run::poll`] gives, and hands back what came of it. The command
//! line, the page and the tests are three such hosts.
//!
//! Inside, a run is an `async` function, only so that the compiler writes its states. It has no
//! runtime: all that it can wait for is its host.

pub mod audit;
pub mod backtest;
pub mod batch;
mod bulk_orders;
mod context;
pub(crate) mod fetching;
mod follow;
mod json;
mod machine;
pub mod order;
mod pace;
pub mod payout;
pub mod solver_names;
mod solving;
#[cfg(test)]
pub(crate) mod testing;

pub use self::fetching::alone;
pub use self::machine::{Key, Place, Run, Step};
pub use self::pace::{Access, Pace, Progress};
pub use self::solving::{Micros, SolveCall, Solved};
