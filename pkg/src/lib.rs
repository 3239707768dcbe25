//! The WebAssembly inside the npm package. `lib/index.js` is its typed face.
//!
//! Options and results cross as JSON text, so that they are exactly what the command line writes.

#![cfg(target_arch = "wasm32")]

mod call;
pub mod orders;

use cowitness_core::certify::Bundle;
use cowitness_core::{Env, Network, auction, backtest, certify, decode, penalty_cap};
use cowitness_host::{Failure, json, now};
use js_sys::Array;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::call::{Call, parse};
use crate::orders::SubjectOptions;

/// The texts of a result: its JSON, its HTML file, and a certificate's bundle.
type Texts = Result<Array, Failure>;

fn texts(texts: &[String]) -> Texts {
    Ok(texts.iter().map(JsValue::from).collect())
}

fn certified(bundle: &Bundle) -> Texts {
    let certificate = bundle.certificate();
    // An empty text stands for no claim.
    let claim = certificate.claim().unwrap_or_default();
    let forms = [json(certificate)?, certificate.to_html(), json(bundle)?, claim];
    texts(&[&forms[..], bundle.version_notes()].concat())
}

/// Certifies a transaction, an order or a fill.
#[wasm_bindgen]
pub async fn certify(subject: &str, options: &str, call: Call) -> Texts {
    let options: SubjectOptions = parse(options)?;
    let (subject, names) = (options.subject(subject)?, options.names()?);
    let start = if options.best_price { certify::certify_best_price } else { certify::certify };
    certified(&call.run(|sources| start(sources, subject)).await??.with_names(&names))
}

/// Derives a bundle's certificate again.
#[wasm_bindgen(js_name = verifyBundle)]
pub fn verify_bundle(bundle: &str) -> Texts {
    certified(&certify::verify(bundle.trim_start_matches('\u{feff}'))?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Place {
    network: Network,
    #[serde(default)]
    env: Env,
}

/// Decodes a transaction's input.
#[wasm_bindgen(js_name = decodeSettlement)]
pub fn decode_settlement(calldata: &str, options: &str) -> Texts {
    let Place { network, env } = parse(options)?;
    texts(&[json(&decode::settlements(calldata, network, env)?)?])
}

/// Replays the caps of a saved body, or else of the auction with this id.
#[wasm_bindgen(js_name = replayPenaltyCaps)]
pub async fn replay_penalty_caps(
    id: u64,
    body: Option<Vec<u8>>,
    options: &str,
    call: Call,
) -> Texts {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Options {
        network: Network,
        #[serde(default)]
        env: Env,
        #[serde(default)]
        strict: bool,
        #[serde(default)]
        retained_lookback: u32,
        #[serde(default)]
        settings: penalty_cap::Settings,
    }
    let given: Options = parse(options)?;
    let mut options = penalty_cap::Options::new(given.network);
    (options.env, options.strict) = (given.env, given.strict);
    (options.retained_lookback, options.settings) = (given.retained_lookback, given.settings);
    let report = match body {
        Some(body) => penalty_cap::replay_body(body, None, &options, now())?,
        None => call.run(|sources| penalty_cap::replay(sources, id, &options, now())).await??,
    };
    texts(&[json(&report)?, report.to_html()])
}

/// Audits a saved competition record, or else the auction with this id.
#[wasm_bindgen(js_name = auditAuction)]
pub async fn audit_auction(id: u64, record: Option<Vec<u8>>, options: &str, call: Call) -> Texts {
    let Place { network, env } = parse(options)?;
    let mut options = auction::Options::default();
    (options.network, options.env) = (Some(network), env);
    let report = call.run(|sources| match record {
        Some(record) => auction::audit_record(sources, record, None, options, now()),
        None => auction::audit(sources, id, options, now()),
    });
    let report = report.await??;
    texts(&[json(&report)?, report.to_html()])
}

/// Checks a solver's response to an auction body, under the official driver's limits.
#[wasm_bindgen(js_name = checkSolverResponse)]
pub fn check_solver_response(body: &[u8], response: &[u8], options: &str) -> Texts {
    let Place { network, env } = parse(options)?;
    let check = backtest::check_response(network, env, backtest::Limits::OFFICIAL, body, response)?;
    texts(&[json(&check)?, check.html()])
}
