//! Endpoints as `config.json`, the settings panel and the package's options give them.

use std::collections::BTreeMap;

use cowitness_core::Network;
use cowitness_core::fetch::{Endpoints, Sources};
use serde::{Deserialize, Serialize};

use crate::Failure;

/// An unknown key is refused, since a misspelt one would send requests to the public hosts.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// Nodes that replace a chain's built-in ones.
    pub rpc_urls: BTreeMap<Network, Vec<String>>,
    /// Stands in for CoW's API.
    pub api_url: Option<String>,
    /// Stands in for CoW's staging API.
    pub staging_api_url: Option<String>,
    /// Stands in for the bucket of auction bodies.
    pub bucket_url: Option<String>,
    /// Whether the built-in public hosts may be contacted.
    pub public_endpoints: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rpc_urls: BTreeMap::new(),
            api_url: None,
            staging_api_url: None,
            bucket_url: None,
            public_endpoints: true,
        }
    }
}

impl Settings {
    /// Reads JSON. The error repeats no value, since a misplaced URL may hold a key.
    pub fn from_json(json: &str) -> Result<Self, Failure> {
        serde_json::from_str(json).map_err(|error| {
            let message = error.to_string();
            let cause = match message.rsplit_once(", expected ") {
                Some((_, wanted)) if message.starts_with("invalid") => format!("expected {wanted}"),
                _ => message,
            };
            Failure::new("bad_options", format!("the endpoint settings are malformed: {cause}"))
        })
    }

    /// Every URL that is set.
    pub fn urls(&self) -> impl Iterator<Item = &String> {
        let services = [&self.api_url, &self.staging_api_url, &self.bucket_url];
        self.rpc_urls.values().flatten().chain(services.into_iter().flatten())
    }

    /// Checks every URL. A blank one counts as not set.
    pub fn sources(&self) -> Result<Sources, Failure> {
        let is_set = |url: &String| !url.trim().is_empty();
        let mut endpoints = Endpoints::default();
        endpoints.network_rpc_urls.clone_from(&self.rpc_urls);
        endpoints.network_rpc_urls.values_mut().for_each(|urls| urls.retain(is_set));
        endpoints.api_url = self.api_url.clone().filter(is_set);
        endpoints.staging_api_url = self.staging_api_url.clone().filter(is_set);
        endpoints.bucket_url = self.bucket_url.clone().filter(is_set);
        endpoints.public = self.public_endpoints;
        Sources::new(&endpoints).map_err(|error| Failure::new("bad_options", error.to_string()))
    }
}
