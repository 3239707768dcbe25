//! Starts a devnet, prints its URLs and scenarios as one line of JSON, and serves until stdin
//! closes. The optional arguments are a latency in milliseconds for every request, and a number
//! of plain settlements to add. With `--pools` among them, the real exchanges are installed too, and
//! `prices` names settlements at fair and at poor prices.
//! With the one argument `--quarter`, it plays a [`Quarter`] on two chains instead.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use cowitness_devnet::exchanges::PoolWorld;
use cowitness_devnet::{Devnet, Quarter};
use serde_json::json;

fn main() -> Result<()> {
    if std::env::args().nth(1).as_deref() == Some("--quarter") {
        return quarter();
    }
    let (pools, arguments): (Vec<_>, Vec<_>) = std::env::args().partition(|it| it == "--pools");
    let number = |position: usize| {
        let number = arguments.get(position).map_or(Ok(0), |argument| argument.parse());
        number.context("usage: devnet [--pools] [LATENCY_MS [SETTLEMENTS]]")
    };
    let (latency, count): (u64, u64) = (number(1)?, number(2)?);
    let devnet = Devnet::start()?;
    let plain = (0..count).map(|_| devnet.settle_plain(0)).collect::<Result<Vec<_>>>()?;
    let (devnet, prices) = if pools.is_empty() {
        (devnet, BTreeMap::new())
    } else {
        let world = PoolWorld::open(devnet)?;
        let prices = world.play()?.into_iter().collect();
        (world.devnet, prices)
    };
    devnet.set_latency(Duration::from_millis(latency));
    let summary = json!({
        "rpc_url": devnet.rpc_url,
        "second_rpc_url": devnet.second_rpc_url,
        "traceless_rpc_url": devnet.traceless_rpc_url,
        "api_url": devnet.api_url,
        "staging_api_url": devnet.staging_api_url,
        "bucket_url": devnet.bucket_url,
        "node_url": devnet.node_url,
        "scenarios": devnet.scenarios(),
        "settlements": plain,
        "prices": prices,
    });
    serve(&summary)
}

fn quarter() -> Result<()> {
    let quarter = Quarter::play()?;
    serve(&json!({
        "rpc_urls": { "base": quarter.base.rpc_url, "ink": quarter.ink.rpc_url },
        "api_url": quarter.base.api_url,
        "since": Quarter::SINCE,
        "until": Quarter::UNTIL,
        "wallets": quarter.wallets,
        "partner": quarter.partner,
        "fills": quarter.fills,
        "expired": quarter.expired,
    }))
}

fn serve(summary: &serde_json::Value) -> Result<()> {
    writeln!(io::stdout(), "{summary}")?;
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}
