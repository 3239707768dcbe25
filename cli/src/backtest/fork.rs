//! The user's own anvil, set back to each auction's start block.

use anyhow::{Context, bail};
use cowitness_core::backtest::engine::{Fetched, Services, Settings};
use cowitness_core::fetch::{Endpoints, Sources};
use cowitness_core::scan;

use crate::transport::Transport;

/// Only a fork of the right chain is accepted: resetting any other anvil would wipe it.
pub(super) async fn connect(
    transport: &Transport,
    settings: &Settings,
    url: &str,
) -> anyhow::Result<Services> {
    let mut endpoints = Endpoints::default();
    endpoints.rpc_urls = vec![url.to_owned()];
    let sources = Sources::new(&endpoints).context("cannot use --fork-rpc")?;
    transport.run(scan::head(&sources, settings.network)).await.context("cannot use --fork-rpc")?;
    let services = Services::new(&sources, settings);
    match transport.run(services.is_fork()).await {
        Fetched::Found(true) => Ok(services),
        _ => bail!(
            "--fork-rpc is not an anvil fork; start one with `anvil --fork-url <archive node>`"
        ),
    }
}
