//! The page's views. Each runs a job of the core, and gives its result as a [`Shown`].
//!
//! They hold no rule, and never touch the document. The [`trade`] view is linked into the page. Each
//! other one is a [`LazyView`], which the page downloads on first use.

#![cfg(target_arch = "wasm32")]

mod auction;
mod caps;
mod context;
pub mod lazy;
pub mod route;
mod shown;
mod solver;
pub mod trade;
mod wallet;

pub use auction::AuctionView;
pub use caps::CapsView;
pub use context::Context;
pub use lazy::LazyView;
pub use shown::{Download, Part, Shown};
pub use solver::SolverView;
pub use wallet::WalletView;
