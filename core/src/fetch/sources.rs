//! The endpoints to ask, and what sessions have learnt about them.

use std::collections::{BTreeMap, VecDeque};
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use http::Uri;

use super::Millis;
use super::log_habits::LogHabits;
use super::need::{Need, Nodes, Query};
use super::redact::Secrets;
use crate::protocol::eras::FeeSchedules;
use crate::protocol::network::{Env, Network};

const API: &str = "https://api.cow.fi";
const STAGING_API: &str = "https://barn.api.cow.fi";
const BUCKET: &str = "https://solver-instances.s3.eu-central-1.amazonaws.com";

/// Why a chain has no node to ask.
pub(crate) const NO_NODE: &str = "no RPC URL is set and public endpoints are off";

/// The most requests that an endpoint is sent within any stretch of time.
#[derive(Clone, Copy)]
struct Allowance {
    requests: usize,
    within: Millis,
}

/// The public API allows 100 a minute.
const PUBLIC_API_ALLOWANCE: Allowance = Allowance { requests: 95, within: 60_000 };
const PUBLIC_NODE_ALLOWANCE: Allowance = Allowance { requests: 30, within: 1_000 };

/// Where to fetch from. The default contacts nothing.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Endpoints {
    /// Nodes of one unnamed chain. They replace all others.
    pub rpc_urls: Vec<String>,
    /// Nodes that replace a chain's built-in ones.
    pub network_rpc_urls: BTreeMap<Network, Vec<String>>,
    /// Stands in for the production API; `/<chain>/api/…` is appended.
    pub api_url: Option<String>,
    /// Stands in for the staging API.
    pub staging_api_url: Option<String>,
    /// Stands in for the bucket of auction bodies; `/<env>/<chain>/…` is appended.
    pub bucket_url: Option<String>,
    /// Whether the built-in public hosts may be contacted.
    pub public: bool,
    /// The most requests a minute that an API is sent. Without it CoW's public API gets 95, and a
    /// stand-in any number.
    pub api_requests_per_minute: Option<NonZeroU32>,
}

impl Endpoints {
    /// The requests a minute to which the production API is held, if it is.
    pub(crate) fn api_allowance(&self) -> Option<usize> {
        let is_public = self.api_url.as_ref().map_or(self.public, |it| it.starts_with(API));
        let chosen = self.api_requests_per_minute.map(|requests| requests.get() as usize);
        chosen.or(is_public.then_some(PUBLIC_API_ALLOWANCE.requests))
    }
}

/// An endpoint that is no usable URL. The URL is not repeated, since it may hold a key.
#[derive(Debug, thiserror::Error)]
#[error("{what} is not an http:// or https:// URL; write it like https://host/path")]
pub struct EndpointsError {
    what: &'static str,
}

pub(super) struct Endpoint {
    pub(super) index: usize,
    pub(super) url: String,
    /// Safe to show.
    pub(super) name: String,
    pub(super) secrets: Secrets,
    pub(super) custom: bool,
    health: Mutex<Health>,
}

#[derive(Default)]
pub(super) struct Health {
    /// It failed last time, so others go first.
    pub(super) failing: bool,
    pub(super) blocked_until: Millis,
    logs: LogHabits,
    /// `None` for an endpoint that is not paced.
    allowance: Option<Allowance>,
    /// When its latest requests were sent, if it is paced.
    sent: VecDeque<Millis>,
}

impl Health {
    /// The earliest time for another request.
    pub(super) fn ready_at(&self) -> Millis {
        self.blocked_until.max(self.allowed_at())
    }

    /// The earliest time at which its allowance has room for another request.
    pub(super) fn allowed_at(&self) -> Millis {
        let Some(Allowance { requests, within }) = self.allowance else { return 0 };
        self.sent.iter().nth_back(requests - 1).map_or(0, |oldest| oldest.saturating_add(within))
    }

    /// Takes back the last [`Self::note_request`].
    pub(super) fn withdraw_request(&mut self) {
        self.sent.pop_back();
    }

    pub(super) fn note_request(&mut self, now: Millis) {
        if let Some(allowance) = self.allowance {
            self.sent.push_back(now);
            // One more than the limit is remembered, in case this one is withdrawn.
            if self.sent.len() - 1 > allowance.requests {
                self.sent.pop_front();
            }
        }
    }
}

impl Endpoint {
    /// Where to send `query`.
    pub(super) fn url_of(&self, query: &Query) -> String {
        match query {
            Query::Rpc { .. } => self.url.clone(),
            _ => format!("{}{}", self.url.trim_end_matches('/'), query.url_path()),
        }
    }

    pub(super) fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One node of a chain, for a job that must know who answers.
#[derive(Clone)]
pub(crate) struct Node {
    /// Safe to show.
    pub(crate) name: String,
    /// Sources that hold this node and nothing else.
    pub(crate) sources: Sources,
    endpoint: Arc<Endpoint>,
}

impl Node {
    pub(crate) fn habits(&self) -> LogHabits {
        self.endpoint.health().logs
    }

    pub(crate) fn learn(&self, change: impl FnOnce(&mut LogHabits)) {
        change(&mut self.endpoint.health().logs);
    }
}

type Pool = Vec<Arc<Endpoint>>;

/// Checked [`Endpoints`]. Clones share pacing and endpoint health, so give every session of one
/// run the same `Sources`.
#[derive(Clone)]
pub struct Sources(Arc<Pools>, Arc<FeeSchedules>);

#[derive(Default)]
struct Pools {
    nodes: BTreeMap<Nodes, Pool>,
    api: Pool,
    staging_api: Pool,
    bucket: Pool,
}

/// Numbers endpoints, and gives one URL one identity so that it cannot witness twice.
#[derive(Default)]
struct Registry(BTreeMap<String, Arc<Endpoint>>);

impl Registry {
    fn add(&mut self, url: &str, hidden: Option<(String, Secrets)>) -> Arc<Endpoint> {
        let index = self.0.len();
        let identity = url.trim_end_matches('/');
        let endpoint = self.0.entry(identity.to_owned()).or_insert_with(|| {
            let custom = hidden.is_some();
            let allowance = match identity {
                API | STAGING_API => Some(PUBLIC_API_ALLOWANCE),
                BUCKET => None,
                _ => (!custom).then_some(PUBLIC_NODE_ALLOWANCE),
            };
            let health = Health { allowance, ..Health::default() };
            let (name, secrets) = hidden.unwrap_or_else(|| (url.to_owned(), Secrets::default()));
            Arc::new(Endpoint {
                index,
                url: url.to_owned(),
                name,
                secrets,
                custom,
                health: health.into(),
            })
        });
        endpoint.clone()
    }

    fn custom<'a>(
        &mut self,
        what: &'static str,
        urls: impl IntoIterator<Item = &'a String>,
    ) -> Result<Pool, EndpointsError> {
        let mut pool = Pool::new();
        for url in urls.into_iter().map(|url| url.trim()) {
            let is_http = |uri: &Uri| {
                matches!(uri.scheme_str(), Some("http" | "https")) && uri.host() != Some("")
            };
            let uri = url.parse().ok().filter(is_http).ok_or(EndpointsError { what })?;
            let endpoint = self.add(url, Some(Secrets::split(&uri)));
            if !holds(&pool, &endpoint) {
                pool.push(endpoint);
            }
        }
        Ok(pool)
    }
}

fn holds(pool: &Pool, endpoint: &Endpoint) -> bool {
    pool.iter().any(|other| other.index == endpoint.index)
}

impl Sources {
    /// Checks every URL.
    pub fn new(endpoints: &Endpoints) -> Result<Self, EndpointsError> {
        let mut registry = Registry::default();
        let given = registry.custom("an RPC URL", &endpoints.rpc_urls)?;
        let mut nodes = BTreeMap::new();
        for &network in Network::ALL {
            let own = if given.is_empty() {
                registry.custom(
                    "an RPC URL",
                    endpoints.network_rpc_urls.get(&network).into_iter().flatten(),
                )?
            } else {
                given.clone()
            };
            let hosts = network.chain().rpcs.iter().filter(|_| endpoints.public);
            let mut public: Pool =
                hosts.map(|host| registry.add(&format!("https://{host}"), None)).collect();
            if own.is_empty() {
                nodes.insert(Nodes::Of(network), public);
            } else {
                public.retain(|endpoint| !holds(&own, endpoint));
                nodes.extend([(Nodes::Of(network), own), (Nodes::Witnesses(network), public)]);
            }
        }
        nodes.insert(Nodes::Given, given);
        let mut service = |what, custom: &Option<String>, built_in| match custom {
            None if endpoints.public => Ok(vec![registry.add(built_in, None)]),
            _ => registry.custom(what, custom),
        };
        let api = service("the API URL", &endpoints.api_url, API)?;
        let staging_api = service("the staging API URL", &endpoints.staging_api_url, STAGING_API)?;
        let bucket = service("the bucket URL", &endpoints.bucket_url, BUCKET)?;
        if let Some(requests) = endpoints.api_requests_per_minute {
            let allowance = Allowance { requests: requests.get() as usize, ..PUBLIC_API_ALLOWANCE };
            api.iter().chain(&staging_api).for_each(|it| it.health().allowance = Some(allowance));
        }
        Ok(Self(Arc::new(Pools { nodes, api, staging_api, bucket }), Arc::default()))
    }

    /// The same sources, for certificates and auction audits that try `schedules` before the
    /// built-in ones.
    pub fn with_fee_schedules(self, schedules: FeeSchedules) -> Self {
        Self(self.0, Arc::new(schedules))
    }

    pub(crate) fn fee_schedules(&self) -> &FeeSchedules {
        &self.1
    }

    pub(crate) fn has_given_nodes(&self) -> bool {
        self.0.nodes.get(&Nodes::Given).is_some_and(|pool| !pool.is_empty())
    }

    pub(crate) fn each_node(&self, network: Network) -> Vec<Node> {
        let alone = |endpoint: &Arc<Endpoint>| {
            let nodes = BTreeMap::from([(Nodes::Of(network), vec![endpoint.clone()])]);
            let sources = Self(Arc::new(Pools { nodes, ..Pools::default() }), self.1.clone());
            Node { name: endpoint.name.clone(), sources, endpoint: endpoint.clone() }
        };
        self.0.nodes.get(&Nodes::Of(network)).into_iter().flatten().map(alone).collect()
    }

    /// For each endpoint that can answer `need`: its name, the URL to ask, and the JSON to POST.
    pub(crate) fn addresses<T>(&self, need: &Need<T>) -> Vec<(String, String, Option<String>)> {
        let query = &need.0.query;
        let address = |it: &Arc<Endpoint>| (it.name.clone(), it.url_of(query), query.post_body());
        self.pool(query).0.iter().map(address).collect()
    }

    /// Whether built-in nodes stand behind the user's own, to confirm a revert.
    pub(crate) fn has_witnesses(&self, network: Network) -> bool {
        self.0.nodes.get(&Nodes::Witnesses(network)).is_some_and(|pool| !pool.is_empty())
    }

    /// The endpoints for a query, and what to say if there are none.
    pub(super) fn pool(&self, query: &Query) -> (&[Arc<Endpoint>], &'static str) {
        match query {
            Query::Rpc { nodes, .. } => {
                (self.0.nodes.get(nodes).map_or(&[], Vec::as_slice), NO_NODE)
            }
            Query::Api { env: Env::Prod, .. } => {
                (&self.0.api, "no API URL is set and public endpoints are off")
            }
            Query::Api { .. } => {
                (&self.0.staging_api, "no staging API URL is set and public endpoints are off")
            }
            Query::Bucket { .. } => {
                (&self.0.bucket, "no bucket URL is set and public endpoints are off")
            }
        }
    }
}
