//! Whether a page in a browser may read each endpoint (CORS, in the Fetch standard).

use super::{Probe, Trial};
use crate::fetch::Sources;
use crate::fetch::need::{Nodes, Orderbook};
use crate::protocol::network::{Env, Network};

/// A request for the host to send as a browser would. It has no `Debug`, because the URL may hold a
/// key.
#[non_exhaustive]
pub struct BrowserRequest {
    /// Never to be shown.
    pub url: String,
    /// JSON to POST, after a preflight for the header `content-type`; a GET without it.
    pub body: Option<String>,
    feature: &'static str,
    name: String,
}

/// What a response allows a page to do.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Allowed {
    /// Whether its status is 2xx.
    pub is_success: bool,
    /// Its `Access-Control-Allow-Origin`.
    pub origin: Option<String>,
    /// Its `Access-Control-Allow-Headers`.
    pub headers: Option<String>,
}

/// One request for each endpoint of `network`.
pub fn browser_requests(sources: &Sources, network: Network) -> Vec<BrowserRequest> {
    let [book, staging] = Env::ALL.map(|env| Orderbook { network, env });
    let addresses = [
        ("node", sources.addresses(&Nodes::Of(network).chain_id())),
        ("API", sources.addresses(&book.latest_record())),
        ("staging API", sources.addresses(&staging.latest_record())),
        // The bucket's rules hold for a key that it lacks too, which saves a download.
        ("bucket", sources.addresses(&book.auction_body(0))),
    ];
    let requests = addresses.into_iter().flat_map(|(feature, all)| {
        all.into_iter().map(move |(name, url, body)| BrowserRequest { url, body, feature, name })
    });
    requests.collect()
}

impl BrowserRequest {
    /// The `Origin` to send. No site has it, so only an endpoint that is open to all allows it.
    pub const ORIGIN: &str = "https://cowitness.invalid";

    pub(super) fn probe(&self, preflight: Option<&Allowed>, response: Option<&Allowed>) -> Probe {
        let loss = format!("the page cannot read {}", self.name);
        Probe::optional(self.feature, self.trial(preflight, response), &loss)
    }

    fn trial(&self, preflight: Option<&Allowed>, response: Option<&Allowed>) -> Trial {
        let is_open = |it: &Allowed| matches!(it.origin.as_deref(), Some("*" | Self::ORIGIN));
        let takes_json = |it: &Allowed| {
            let mut names = it.headers.iter().flat_map(|names| names.split(',')).map(str::trim);
            names.any(|name| name == "*" || name.eq_ignore_ascii_case("content-type"))
        };
        if !is_open(response.ok_or("it did not answer")?) {
            return Err("its answer does not allow other origins".to_owned());
        }
        let may_post = preflight.is_some_and(|it| it.is_success && is_open(it) && takes_json(it));
        if self.body.is_some() && !may_post {
            return Err("its preflight does not allow a POST of JSON".to_owned());
        }
        Ok(format!("any page may read {}", self.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_post_needs_both_its_preflight_and_its_answer_to_allow_the_page() {
        let allowed = |origin: &str, headers: &str| Allowed {
            is_success: true,
            origin: Some(origin.to_owned()),
            headers: Some(headers.to_owned()),
        };
        let body = Some("{}".to_owned());
        let post = BrowserRequest { url: String::new(), body, feature: "node", name: "n".into() };
        let open = allowed("*", "Accept, Content-Type");
        assert!(post.trial(Some(&open), Some(&allowed(BrowserRequest::ORIGIN, ""))).is_ok());
        assert!(post.trial(Some(&open), Some(&Allowed::default())).is_err());
        assert!(post.trial(Some(&allowed("*", "accept")), Some(&open)).is_err());
        assert!(post.trial(Some(&allowed("https://swap.cow.fi", "*")), Some(&open)).is_err());
        assert!(BrowserRequest { body: None, ..post }.trial(None, Some(&open)).is_ok());
    }
}
