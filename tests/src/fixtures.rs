//! The files that are recorded from the devnet.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cowitness_core::certify::{Bundle, certify};
use cowitness_devnet::Devnet;

use crate::host::{self, NODE, SECOND_NODE, TRACELESS_NODE};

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

fn bundle(devnet: &Devnet, scenario: &str, nodes: &[&str]) -> Result<String> {
    let subject = devnet.scenario(scenario).tx.to_string().parse()?;
    let bundle: Bundle =
        host::run(devnet, certify(&host::sources(nodes)?, subject), |_| {})?.output?;
    Ok(serde_json::to_string_pretty(&bundle)? + "\n")
}

/// Each fixture's path and content, from a devnet that nothing has been added to.
pub fn record(devnet: &Devnet) -> Result<Vec<(PathBuf, String)>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no workspace folder")?;
    let mut files = Vec::new();
    let mut add = |path: String, scenario: &str, nodes: &[&str]| -> Result<()> {
        files.push((
            root.join(path),
            bundle(devnet, scenario, nodes).with_context(|| scenario.to_owned())?,
        ));
        Ok(())
    };
    for scenario in devnet.scenarios() {
        add(
            format!("tests/fixtures/bundles/{}.json", scenario.name),
            scenario.name,
            &[NODE, SECOND_NODE],
        )?;
    }
    for scenario in ALSO_TRACELESS {
        add(
            format!("tests/fixtures/bundles/{scenario}-traceless.json"),
            scenario,
            &[TRACELESS_NODE],
        )?;
    }
    for (scenario, name) in DEMO {
        add(format!("cli/demo/{name}.json"), scenario, &[NODE])?;
    }
    Ok(files)
}
