//! Starts a devnet, prints its URLs and scenarios as one line of JSON, and serves until stdin
//! closes. The optional arguments are a latency in milliseconds for every request, and a number
//! of plain settlements to add. With `--pools` among them, the real exchanges are installed too, and
//! `prices` names settlements at fair and at poor prices.
//! With the one argument `--quarter`, it plays a [`Quarter`] on two chains instead, and with
//! `--orders` a TWAP and an order that expires unfilled.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use cowitness_devnet::addresses::{USDC, WETH};
use cowitness_devnet::exchanges::PoolWorld;
use cowitness_devnet::{Devnet, OrderRequest, Quarter, units};
use serde_json::json;

fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("--quarter") => return quarter(),
        Some("--orders") => return orders(),
        _ => {}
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

/// Of the TWAP's four parts, the first is filled, the second missed and the third open.
fn orders() -> Result<()> {
    let devnet = Devnet::start_empty()?;
    let size = units(1_000.0, 6);
    let request = OrderRequest::sell(&devnet.trader("ada")?, size, USDC, WETH);
    let expired = devnet.place_order(request.clone())?;
    devnet.let_expire(&expired)?;
    let part = OrderRequest { slippage_bps: 300, ..request };
    let twap = devnet.create_twap(part, 4, 600, units(4_000.0, 6))?;
    devnet.fill(&devnet.solver("otter")?, &devnet.post_part(&twap, 0)?, size)?;
    devnet.post_part(&twap, 2)?;
    serve(&json!({
        "rpc_url": devnet.rpc_url,
        "api_url": devnet.api_url,
        "expired": expired.uid,
        "twap_creation": twap.creation,
        "twap_parts": twap.parts.iter().map(|part| part.uid).collect::<Vec<_>>(),
    }))
}

fn serve(summary: &serde_json::Value) -> Result<()> {
    writeln!(io::stdout(), "{summary}")?;
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}
