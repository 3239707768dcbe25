//! The solver views' WebAssembly, which `solver.js` loads on first use so that traders never do.
//!
//! A result is `[HTML fragment, HTML file, JSON]`, and a failure `[code, message]`.

#![cfg(target_arch = "wasm32")]

use cowitness_core::backtest::{Limits, Summary, check_response};
use cowitness_host::{Failure, json};
use js_sys::Array;
use wasm_bindgen::prelude::*;

/// Checks a solver's response to an auction body, under the official driver's limits.
#[wasm_bindgen]
pub fn response(body: &[u8], response: &[u8], network: &str, env: &str) -> Result<Array, Failure> {
    let check = check_response(network.parse()?, env.parse()?, Limits::OFFICIAL, body, response)?;
    Ok(Array::of3(&check.html_fragment().into(), &check.html().into(), &json(&check).into()))
}

/// Renders a backtest's saved JSON Lines. It has no JSON of its own.
#[wasm_bindgen]
pub fn backtest(lines: &[u8]) -> Result<Array, Failure> {
    let summary = Summary::from_json_lines(lines)?;
    let report = summary.report();
    Ok(Array::of2(&report.html_fragment().into(), &report.html().into()))
}
