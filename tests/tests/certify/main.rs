//! The certifier against the devnet, with one thing at a time changed on its way back.

#![cfg(not(target_arch = "wasm32"))]

mod best_price;
mod bundles;
mod calldata;
mod eras;
mod hooks;
mod links;
mod lying_nodes;
mod money;
mod networks;
mod orders;
mod properties;
mod records;
mod reverts;
mod scenarios;
mod shuffled;
mod subjects;
mod support;
