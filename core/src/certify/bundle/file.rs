//! A bundle as a file: how it is written, and how it is read back.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::{MAX_BUNDLE_BYTES, unreadable};
use crate::certify::{Certificate, Error, Request};
use crate::fetch::bounds;
use crate::fetch::evidence::{Answer, Evidence, Reply, sha256};
use crate::fetch::need::{Query, Want};
use crate::text::excerpt;

const FORMAT_VERSION: u64 = 1;

const NOTICE: &str = "This bundle proves that the certificate follows from these responses, not that the responses are authentic.";

/// A certificate with every response that it follows from.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(super) struct BundleFile {
    bundle_version: u64,
    notice: &'static str,
    request: Request,
    pub(super) certificate: Certificate,
    exchanges: Vec<Exchange<Digest, Text>>,
}

/// One request and what each endpoint answered.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Exchange<Hash, Body> {
    request: Query,
    responses: Vec<Response<Hash, Body>>,
    /// Why some endpoints gave none.
    failure: Option<String>,
}

/// One endpoint's answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Response<Hash, Body> {
    source: String,
    /// Tells apart sources whose redacted names are alike.
    endpoint: usize,
    custom: bool,
    fetched_at: String,
    status: u16,
    sha256: Hash,
    body: Body,
}

/// A body that is shared with the session until it is written.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(inline, with = "String"))]
struct Text(Bytes);

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&String::from_utf8_lossy(&self.0))
    }
}

/// A body's hash, which is worked out only if the bundle is written.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(inline, with = "String"))]
struct Digest(Bytes);

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&sha256(&self.0))
    }
}

impl BundleFile {
    pub(super) fn new(request: Request, certificate: Certificate, evidence: &Evidence<'_>) -> Self {
        let response = |reply: &Reply| Response {
            source: reply.source.clone(),
            endpoint: reply.endpoint,
            custom: reply.custom,
            fetched_at: reply.fetched_at.clone(),
            status: reply.status,
            sha256: Digest(reply.body.clone()),
            body: Text(reply.body.clone()),
        };
        let exchange = |(query, answer): (&Query, &Answer)| Exchange {
            request: query.clone(),
            responses: answer.replies.iter().map(response).collect(),
            failure: answer.failure.clone(),
        };
        let exchanges = evidence.used().into_iter().map(exchange).collect();
        Self { bundle_version: FORMAT_VERSION, notice: NOTICE, request, certificate, exchanges }
    }

    /// The method, the parameters and the body of each answer that a node gave.
    pub(super) fn node_answers(&self) -> impl Iterator<Item = (&str, &str, &[u8])> {
        let of_nodes = self.exchanges.iter().filter_map(|exchange| match &exchange.request {
            Query::Rpc { method, params, .. } => Some((method, params, &exchange.responses)),
            _ => None,
        });
        of_nodes.flat_map(|(method, params, responses)| {
            responses.iter().map(|it| (method.as_str(), params.as_str(), &it.body.0[..]))
        })
    }

    /// The requests that no endpoint answered, each with the cause.
    pub(super) fn unanswered(&self) -> impl Iterator<Item = (&Query, &str)> {
        let empty = self.exchanges.iter().filter(|exchange| exchange.responses.is_empty());
        empty.filter_map(|exchange| Some((&exchange.request, exchange.failure.as_deref()?)))
    }
}

/// A bundle that was read from a file, and whose responses match their hashes.
pub(super) struct Stored {
    pub(super) request: Request,
    /// Loose JSON, because any version of cowitness may have written it.
    pub(super) certificate: Value,
    exchanges: BTreeMap<Query, Exchange<String, String>>,
}

#[derive(Deserialize)]
struct Unchecked {
    request: Request,
    certificate: Value,
    exchanges: Vec<Exchange<String, String>>,
}

impl Stored {
    pub(super) fn read(text: &str) -> Result<Self, Error> {
        let Unchecked { request, certificate, exchanges } = parse(text)?;
        let is_changed = |response: &Response<String, String>| {
            sha256(response.body.as_bytes()) != response.sha256
        };
        if let Some(changed) = exchanges.iter().find(|it| it.responses.iter().any(is_changed)) {
            let kind = excerpt(&changed.request.kind(), 60);
            let cause = format!("a response to {kind} does not match its hash");
            return Err(Error::AlteredBundle(cause));
        }
        let mut responses = exchanges.iter().flat_map(|exchange| &exchange.responses);
        responses
            .try_for_each(|response| bounds::check(response.body.as_bytes()))
            .map_err(|error| Error::BadBundle(format!("a response is {error}")))?;
        let exchanges = exchanges.into_iter().map(|it| (it.request.clone(), it)).collect();
        Ok(Self { request, certificate, exchanges })
    }

    /// The saved answer to a request, or `None` if the bundle's writer did not make that request.
    pub(super) fn answer(&self, want: &Want) -> Option<Answer> {
        let exchange = self.exchanges.get(&want.query)?;
        let reply = |response: &Response<String, String>| Reply {
            endpoint: response.endpoint,
            source: response.source.clone(),
            custom: response.custom,
            status: response.status,
            body: response.body.clone().into(),
            fetched_at: response.fetched_at.clone(),
            fact: None,
        };
        let replies = exchange.responses.iter().map(reply).collect();
        Some(Answer::restored(want, replies, exchange.failure.clone()))
    }

    /// The SHA-256 of each response, with the request that it answers.
    pub(super) fn hashes(&self) -> impl Iterator<Item = (&Query, &str)> {
        self.exchanges.iter().flat_map(|(query, exchange)| {
            exchange.responses.iter().map(move |response| (query, response.sha256.as_str()))
        })
    }
}

fn parse(text: &str) -> Result<Unchecked, Error> {
    #[derive(Deserialize)]
    struct Header {
        bundle_version: Option<u64>,
        schema_version: Option<String>,
    }
    if text.len() > MAX_BUNDLE_BYTES {
        return Err(Error::BadBundle(format!("it is over {} MiB", MAX_BUNDLE_BYTES >> 20)));
    }
    bounds::check(text.as_bytes()).map_err(|error| Error::BadBundle(format!("it is {error}")))?;
    match serde_json::from_str(text).map_err(unreadable)? {
        Header { bundle_version: Some(FORMAT_VERSION), .. } => {
            serde_json::from_str(text).map_err(unreadable)
        }
        Header { bundle_version: Some(version @ 2..), .. } => Err(Error::NewerBundle(version)),
        Header { schema_version: Some(_), .. } => Err(Error::BadBundle(
            "it is a certificate, which does not hold the responses".to_owned(),
        )),
        _ => Err(Error::BadBundle("it has no bundle_version".to_owned())),
    }
}
