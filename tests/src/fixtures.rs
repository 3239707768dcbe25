//! The files that are recorded from the devnet.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cowitness_core::certify::{Bundle, certify};
use cowitness_devnet::Devnet;

use crate::host::{self, NODE, SECOND_NODE, TRACELESS_NODE};
use crate::{auctions, backtests, best_prices};

/// Scenarios that take another path through the code without a trace.
const ALSO_TRACELESS: [&str; 7] = [
    "wrapper",
    "eip7702",
    "opaque-contract",
    "two-settlements",
    "hooks",
    "missing-hook",
    "wrapped-reverted",
];

/// The scenarios that `cowitness demo` embeds.
const DEMO: [(&str, &str); 2] = [("direct", "honest"), ("short-of-bid", "dishonest")];

/// The scenarios whose text and HTML are kept too.
const RENDERED: [&str; 5] = ["direct", "buy-order", "eth-flow", "markup-token", "wrapped-reverted"];

/// Each fixture's path and content, from a devnet that nothing has been added to.
pub fn record(devnet: &Devnet) -> Result<Vec<(PathBuf, String)>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no workspace folder")?;
    let files = certificates(devnet)?
        .into_iter()
        .chain(auctions::record(devnet)?)
        .chain(best_prices::record()?)
        .chain(backtests::record(devnet)?);
    Ok(files.map(|(path, text)| (root.join(path), text)).collect())
}

fn certificates(devnet: &Devnet) -> Result<Vec<(String, String)>> {
    let bundle = |scenario: &str, nodes: &[&str]| -> Result<Bundle> {
        let session =
            certify(&host::sources(nodes)?, devnet.scenario(scenario).tx.to_string().parse()?);
        host::run(devnet, session, |_| {})?.output.with_context(|| scenario.to_owned())
    };
    let mut files = Vec::new();
    for name in devnet.scenarios().iter().map(|scenario| scenario.name) {
        let bundle = bundle(name, &[NODE, SECOND_NODE])?;
        files.push((format!("tests/fixtures/bundles/{name}.json"), json(&bundle)?));
        if RENDERED.contains(&name) {
            let (path, certificate) =
                (format!("tests/fixtures/renderings/{name}"), bundle.certificate());
            files.push((format!("{path}.txt"), certificate.to_text(Default::default(), true)));
            files.push((format!("{path}.html"), certificate.to_html_fragment()));
        }
    }
    for name in ALSO_TRACELESS {
        let path = format!("tests/fixtures/bundles/{name}-traceless.json");
        files.push((path, json(&bundle(name, &[TRACELESS_NODE])?)?));
    }
    for (scenario, name) in DEMO {
        files.push((format!("cli/demo/{name}.json"), json(&bundle(scenario, &[NODE])?)?));
    }
    Ok(files)
}

pub(crate) fn json(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}
