//! What the tests share: a host for `core` with virtual time, and the fixtures recorded through it.

#![cfg(not(target_arch = "wasm32"))]

mod auctions;
mod backtests;
mod best_prices;
pub mod fixtures;
pub mod host;
mod replay;
