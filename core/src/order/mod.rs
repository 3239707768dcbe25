//! An order as one thing: its terms, each fill with its verdict, its totals, and why it did not
//! fill. A TWAP is one thing too.
//!
//! [`runs::order`](crate::runs::order) makes a [`Report`] in three steps. It finds the order and
//! its fills, certifies each fill, and looks into whatever was left unfilled.

mod error;
mod fills;
pub(crate) mod found;
mod identify;
pub(crate) mod model;
mod schedule;
mod summary;
mod totals;
pub(crate) mod unfilled;
pub(crate) mod watch;

pub use self::error::Error;
pub(crate) use self::fills::{Certified, certified_fills};
pub use self::model::{Report, Status};
pub(crate) use self::totals::Progress;
pub use self::unfilled::Cause;
