//! The backtester as its users run it, against the devnet and solvers on loopback.

#![cfg(unix)]

mod earnings;
mod endpoints;
mod exchanges;
mod interruptions;
mod lab;
mod liquidity;
mod replaying;
mod saved;
mod secrets;
mod server;
mod settling;
mod simulation;
mod single;
mod stores;
mod world;
