//! Certificates with the best-price check, recorded from a devnet of their own.

use anyhow::{Context, Result};
use cowitness_core::certify::certify_best_price;
use cowitness_devnet::Devnet;
use cowitness_devnet::exchanges::PoolWorld;

use crate::fixtures::json;
use crate::host::{self, NODE};

/// Each takes another path through the check. Their bundles are large, so the others are left out.
const RECORDED: [&str; 3] = ["fair", "poor-two-hops", "poor-but-inside-a-block"];

pub(crate) fn record() -> Result<Vec<(String, String)>> {
    let world = PoolWorld::open(Devnet::start_empty()?)?;
    let mut files = Vec::new();
    for (name, tx) in world.play()?.into_iter().filter(|(name, _)| RECORDED.contains(name)) {
        let session = certify_best_price(&host::sources(&[NODE])?, tx.to_string().parse()?);
        let bundle = host::run(&world.devnet, session, |_| {})?.output.context(name)?;
        let certificate = bundle.certificate();
        let path = |extension| format!("tests/fixtures/best-price/{name}.{extension}");
        files.push((path("json"), json(&bundle)?));
        files.push((path("txt"), certificate.to_text(Default::default(), false)));
        files.extend(certificate.claim().map(|claim| (path("md"), claim)));
    }
    Ok(files)
}
