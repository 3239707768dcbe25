//! The recorded auction audits and penalty-cap replays.

use anyhow::{Context, Result};
use cowitness_core::{Network, auction, penalty_cap};
use cowitness_devnet::Devnet;
use serde_json::{Value, json};

use crate::fixtures::json;
use crate::host::{self, Exchange, NODE};

const SCENARIOS: [&str; 3] = ["rich-auction", "buy-order", "jit"];

/// For each scenario, what was fetched and every form of both reports.
pub(crate) fn record(devnet: &Devnet) -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    for name in SCENARIOS {
        let id = devnet.scenario(name).auction_id.context("the scenario has no auction")?;
        let sources = host::sources(&[NODE])?;
        let mut keep = |folder: &str, input: String, [json, text, html]: [String; 3]| {
            let forms = [("input.json", input), ("json", json), ("txt", text), ("html", html)];
            files.extend(
                forms.map(|(form, text)| (format!("tests/fixtures/{folder}/{name}.{form}"), text)),
            );
        };

        let body = body(devnet, id)?;
        let session = auction::audit(&sources, id, Default::default(), host::START);
        let run = host::run(devnet, session, |exchange| exchange.latency = 0)?;
        let answers: Value = run.exchanges.iter().map(|it| answer(it, &body)).collect();
        let report = run.output?;
        let forms = [json(&report)?, report.to_text(Default::default()), report.to_html_fragment()];
        keep(
            "auctions",
            json(&json!({ "auction_id": id, "now": host::START, "answers": answers }))?,
            forms,
        );

        let report = penalty_cap::replay_body(
            body.clone(),
            None,
            &penalty_cap::Options::new(Network::Base),
            0,
        )?;
        let forms = [json(&report)?, report.to_text(Default::default()), report.to_html_fragment()];
        keep("penalty-caps", body, forms);
    }
    Ok(files)
}

/// The `/solve` request of an auction, from the bucket.
pub(crate) fn body(devnet: &Devnet, id: u64) -> Result<String> {
    let url = format!("{}/prod/base/auction/{id}.json", devnet.bucket_url);
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let gzipped = agent.get(url).call()?.body_mut().read_to_vec()?;
    Ok(std::io::read_to_string(flate2::read::GzDecoder::new(&*gzipped))?)
}

/// The bucket's answer is gzipped, so the auction's `body` stands in for it.
fn answer(exchange: &Exchange, body: &str) -> Value {
    let is_body = exchange.url.ends_with(".json");
    let text = if is_body { body.to_owned() } else { exchange.json.to_string() };
    json!({ "url": exchange.url, "params": exchange.params, "status": exchange.status, "body": text })
}
