//! The page's views. Each runs a job of the core, and gives its result as a `Shown`.
//!
//! They hold no rule, and never touch the document. Each `View` is a WebAssembly file of its own.
//! The page starts with that of the `TradeView`, and downloads the others on first use.

#![cfg(target_arch = "wasm32")]

mod auction;
pub mod call;
mod caps;
mod context;
pub mod opening;
mod route;
mod shown;
mod solver;
mod trade;
mod trader;

pub use auction::AuctionView;
pub use call::View;
pub use caps::CapsView;
pub use context::Context;
pub use shown::Shown;
pub use solver::SolverView;
pub use trade::TradeView;
pub use trader::TraderView;
