//! Nodes for several chains at once.

use anyhow::{Context, ensure};
use cowitness_core::certify::served_network;
use cowitness_core::fetch::{Endpoints, Sources, masked_node};
use futures_util::future::join_all;

use crate::endpoints::EndpointArgs;
use crate::output;
use crate::transport::Transport;

/// How long a node gets to say which chain it serves.
const ANSWER_WITHIN_MILLIS: u64 = 10_000;

#[derive(clap::Args)]
pub(crate) struct RpcMapArgs {
    /// Nodes by chain, as `base=URL,gnosis=URL`; name a chain twice to add a witness
    #[arg(
        long,
        value_name = "NET=URL,…",
        env = "COWITNESS_RPC_MAP",
        hide_env_values = true,
        help_heading = "Endpoints"
    )]
    rpc_map: Vec<String>,
}

impl RpcMapArgs {
    /// The endpoints of `args`, with the map's nodes.
    pub(crate) fn endpoints(&self, args: &EndpointArgs) -> anyhow::Result<Endpoints> {
        let mut endpoints = args.endpoints();
        let entries = self
            .rpc_map
            .iter()
            .flat_map(|map| map.split(','))
            .filter(|entry| !entry.trim().is_empty());
        for (index, entry) in entries.enumerate() {
            let place =
                || format!("entry {} of --rpc-map is not of the form network=url", index + 1);
            // An unknown name is repeated in the message, so it must not be part of a URL.
            let (name, url) = entry
                .split_once('=')
                .filter(|(name, _)| !name.contains(['/', '?']))
                .with_context(place)?;
            let network = name.parse().context("in --rpc-map")?;
            endpoints.network_rpc_urls.entry(network).or_default().push(url.to_owned());
        }
        ensure!(
            endpoints.rpc_urls.is_empty() || endpoints.network_rpc_urls.is_empty(),
            "--rpc-map cannot be combined with --rpc-url or COWITNESS_RPC_URL; put every node in the map"
        );
        Ok(endpoints)
    }
}

/// Turns each `--rpc-url` into a node of the chain that it serves. One that does not say is left
/// out, with a warning.
pub(crate) async fn sort_by_chain(
    endpoints: &mut Endpoints,
    args: &EndpointArgs,
) -> anyhow::Result<()> {
    let urls = std::mem::take(&mut endpoints.rpc_urls);
    let ask = async |url: &String| {
        let mut alone = Endpoints::default();
        alone.rpc_urls.push(url.clone());
        let mut transport = Transport::over(Sources::new(&alone)?, args)?;
        transport.time_limit = transport.time_limit.min(ANSWER_WITHIN_MILLIS);
        anyhow::Ok(transport.run(served_network(&transport.sources)).await)
    };
    for (url, served) in urls.iter().zip(join_all(urls.iter().map(ask)).await) {
        match served? {
            Ok(network) => endpoints.network_rpc_urls.entry(network).or_default().push(url.clone()),
            Err(error) => {
                output::note(&format!("warning: {} is not used: {error}", masked_node(url)))
            }
        }
    }
    Ok(())
}
