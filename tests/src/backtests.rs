//! The recorded checks of a solver's response, and a recorded backtest.

use anyhow::{Context, Result};
use cowitness_core::backtest::{Limits, MockSolver, check_response};
use cowitness_core::{Env, Network};
use cowitness_devnet::Devnet;
use serde_json::json;

use crate::auctions::body;
use crate::fixtures::json;

/// The scenario whose auction is solved, and the solver that answers.
const RESPONSES: [(&str, MockSolver); 2] =
    [("rich-auction", MockSolver::Pool { fee_bps: 0 }), ("direct", MockSolver::Better)];

/// Each input, with every form of its result.
pub(crate) fn record(devnet: &Devnet) -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    for (name, solver) in RESPONSES {
        let id = devnet.scenario(name).auction_id.context("the scenario has no auction")?;
        let body = body(devnet, id)?;
        let response = solver.answer(body.as_bytes()).context("the body cannot be solved")?;
        let limits = Limits::OFFICIAL;
        let check =
            check_response(Network::Base, Env::Prod, limits, body.as_bytes(), response.as_bytes())?;
        let input = json(&json!({ "body": body, "response": response }))?;
        let forms =
            [("input.json", input), ("json", json(&check)?), ("html", check.html_fragment())];
        files.extend(
            forms.map(|(form, text)| (format!("tests/fixtures/responses/{name}.{form}"), text)),
        );
    }

    let forms = ["jsonl", "html", "txt"].into_iter().zip(crate::replay::forms());
    files.extend(forms.map(|(form, text)| (format!("tests/fixtures/backtests/ab.{form}"), text)));
    Ok(files)
}
