//! Starts a devnet, prints its URLs and scenarios as one line of JSON, and serves until stdin
//! closes. The one optional argument is a latency in milliseconds for every request.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use cowitness_devnet::Devnet;
use serde_json::json;

fn main() -> Result<()> {
    let latency = std::env::args().nth(1).map_or(Ok(0), |argument| argument.parse());
    let latency = Duration::from_millis(latency.context("usage: devnet [LATENCY_MS]")?);
    let devnet = Devnet::start()?;
    devnet.set_latency(latency);
    let summary = json!({
        "rpc_url": devnet.rpc_url,
        "second_rpc_url": devnet.second_rpc_url,
        "traceless_rpc_url": devnet.traceless_rpc_url,
        "api_url": devnet.api_url,
        "staging_api_url": devnet.staging_api_url,
        "bucket_url": devnet.bucket_url,
        "node_url": devnet.node_url,
        "scenarios": devnet.scenarios(),
    });
    writeln!(io::stdout(), "{summary}")?;
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}
