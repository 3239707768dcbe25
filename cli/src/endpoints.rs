//! The flags of every command that fetches.

use std::num::NonZeroU32;

use clap::builder::FalseyValueParser;
use cowitness_core::fetch::{Endpoints, Sources, masked, masked_node};

#[derive(clap::Args)]
#[command(next_help_heading = "Endpoints")]
pub(crate) struct EndpointArgs {
    /// A node to ask in place of the built-in ones; repeat it to add witnesses
    #[arg(long, value_name = "URL", env = "COWITNESS_RPC_URL", hide_env_values = true)]
    pub(crate) rpc_url: Vec<String>,
    /// Stands in for CoW's API
    #[arg(long, value_name = "URL", env = "COWITNESS_API_URL", hide_env_values = true)]
    api_url: Option<String>,
    /// Stands in for CoW's staging API
    #[arg(long, value_name = "URL", env = "COWITNESS_STAGING_API_URL", hide_env_values = true)]
    staging_api_url: Option<String>,
    /// Stands in for the bucket of auction bodies
    #[arg(long, value_name = "URL", env = "COWITNESS_BUCKET_URL", hide_env_values = true)]
    bucket_url: Option<String>,
    /// Contact only the URLs given
    #[arg(long, env = "COWITNESS_NO_PUBLIC_ENDPOINTS", value_parser = FalseyValueParser::new())]
    no_public_endpoints: bool,
    /// Send the API at most this many requests a minute [default: 95 to CoW's own, else no limit]
    #[arg(long, value_name = "N", env = "COWITNESS_REQUESTS_PER_MINUTE")]
    requests_per_minute: Option<NonZeroU32>,
    /// Stop waiting for endpoints after this long, and report what is known
    #[arg(long, value_name = "SECONDS", env = "COWITNESS_DEADLINE", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) deadline: u32,
}

impl EndpointArgs {
    /// These flags again, without their keys, for a command that repeats a run.
    pub(crate) fn repeated(&self) -> Vec<String> {
        let nodes = self.rpc_url.iter().filter(|url| !url.is_empty());
        let nodes = nodes.map(|url| ["--rpc-url".to_owned(), masked_node(url)]);
        let services = [
            ("--api-url", self.api_url.as_ref()),
            ("--staging-api-url", self.staging_api_url.as_ref()),
            ("--bucket-url", self.bucket_url.as_ref()),
        ];
        let services = services.into_iter().filter_map(|(flag, url)| {
            Some([flag.to_owned(), masked(url.filter(|url| !url.is_empty())?)])
        });
        let switch = self.no_public_endpoints.then(|| "--no-public-endpoints".to_owned());
        nodes.chain(services).flatten().chain(switch).collect()
    }

    pub(crate) fn sources(&self) -> anyhow::Result<Sources> {
        Ok(Sources::new(&self.endpoints())?)
    }

    pub(crate) fn endpoints(&self) -> Endpoints {
        // An exported but empty variable means "not set".
        let is_set = |url: &String| !url.is_empty();
        let mut endpoints = Endpoints::default();
        endpoints.rpc_urls = self.rpc_url.iter().filter(|url| is_set(url)).cloned().collect();
        endpoints.api_url = self.api_url.clone().filter(is_set);
        endpoints.staging_api_url = self.staging_api_url.clone().filter(is_set);
        endpoints.bucket_url = self.bucket_url.clone().filter(is_set);
        endpoints.api_requests_per_minute = self.requests_per_minute;
        endpoints.public = !self.no_public_endpoints;
        endpoints
    }
}
