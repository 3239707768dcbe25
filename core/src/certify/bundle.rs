//! A certificate with every response that it follows from, and deriving it again from those.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::{Certificate, Error, Request};
use crate::fetch::evidence::{Answer, Evidence, Reply, replay, sha256, unless_pending};
use crate::fetch::need::{Query, Want};
use crate::text::excerpt;

const FORMAT_VERSION: u64 = 1;

/// The largest bundle that [`verify`] reads. Real ones stay under 10 MiB.
pub const MAX_BUNDLE_BYTES: usize = 256 << 20;

const NOTICE: &str = "This bundle proves that the certificate follows from these responses, not that the responses are authentic.";

/// Keys whose words may change from one version to the next.
const PROSE: [&str; 8] = [
    "detail",
    "not_verifiable",
    "disclaimer",
    "reproduce",
    "tool_version",
    "summary",
    "warnings",
    "not_computable",
];

/// A certificate and its evidence. It serializes as the file that [`verify`] reads.
#[derive(Clone, Debug, Serialize)]
pub struct Bundle {
    bundle_version: u64,
    notice: &'static str,
    request: Request,
    certificate: Certificate,
    exchanges: Vec<Exchange<Digest, Text>>,
}

#[derive(Deserialize)]
struct Stored {
    request: Request,
    certificate: Value,
    exchanges: Vec<Exchange<String, String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Exchange<Hash, Body> {
    request: Query,
    responses: Vec<Response<Hash, Body>>,
    /// Why some endpoints gave none.
    failure: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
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
struct Text(Bytes);

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&String::from_utf8_lossy(&self.0))
    }
}

/// A body's hash, which is worked out only if the bundle is written.
#[derive(Clone, Debug)]
struct Digest(Bytes);

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&sha256(&self.0))
    }
}

impl Bundle {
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

    /// What the responses show.
    pub fn certificate(&self) -> &Certificate {
        &self.certificate
    }
}

/// Derives a saved bundle's certificate again, with no network.
///
/// It is an error if a response does not match its hash, or if the stored certificate differs. The
/// wording of a certificate from another version of cowitness is not compared.
pub fn verify(file: &str) -> Result<Bundle, Error> {
    let (bundle, stored) = derive(file)?;
    // By way of text, which is how the stored one came, and spares the page a second serializer.
    let derived = serde_json::to_string_pretty(&bundle.certificate).unwrap_or_default();
    let derived: Value = serde_json::from_str(&derived).unwrap_or_default();
    let is_same_version = stored.get("tool_version") == derived.get("tool_version");
    match difference(&stored, &derived, is_same_version) {
        None if stored.get("overall").is_some() && stored.get("checks").is_some() => Ok(bundle),
        place => Err(Error::AlteredBundle(format!(
            "the stored certificate{} is not what the responses give, which is {}",
            excerpt(&place.unwrap_or_default(), 80),
            bundle.certificate.overall
        ))),
    }
}

/// What the responses give, and the certificate that the file claims they do.
pub(crate) fn derive(file: &str) -> Result<(Bundle, Value), Error> {
    let Stored { request, certificate: stored, exchanges } = open(file)?;
    let mut responses = exchanges
        .iter()
        .flat_map(|exchange| exchange.responses.iter().map(move |response| (exchange, response)));
    if let Some((exchange, _)) =
        responses.find(|(_, response)| sha256(response.body.as_bytes()) != response.sha256)
    {
        let kind = excerpt(&exchange.request.kind(), 60);
        return Err(Error::AlteredBundle(format!("a response to {kind} does not match its hash")));
    }
    let mut exchanges: BTreeMap<_, _> =
        exchanges.into_iter().map(|exchange| (exchange.request.clone(), exchange)).collect();
    let answer = |want: &Want| match exchanges.remove(&want.query) {
        Some(exchange) => Answer::restored(
            want,
            exchange.responses.into_iter().map(reply).collect(),
            exchange.failure,
        ),
        None => Answer::restored(want, Vec::new(), Some("not in the bundle".to_owned())),
    };
    let job = |evidence: &Evidence<'_>| {
        unless_pending(
            request
                .certificate(evidence)
                .map(|certificate| Bundle::new(request, certificate, evidence)),
        )
    };
    let bundle = replay(job, answer).map_err(|error| {
        Error::AlteredBundle(format!("its responses give no certificate ({})", error.code()))
    })?;
    Ok((bundle, stored))
}

fn open(text: &str) -> Result<Stored, Error> {
    #[derive(Deserialize)]
    struct Header {
        bundle_version: Option<u64>,
        schema_version: Option<String>,
    }
    if text.len() > MAX_BUNDLE_BYTES {
        return Err(Error::BadBundle(format!("it is over {} MiB", MAX_BUNDLE_BYTES >> 20)));
    }
    let bad = |error: serde_json::Error| Error::BadBundle(excerpt(&error.to_string(), 120));
    match serde_json::from_str(text).map_err(bad)? {
        Header { bundle_version: Some(FORMAT_VERSION), .. } => {
            serde_json::from_str(text).map_err(bad)
        }
        Header { bundle_version: Some(version @ 2..), .. } => Err(Error::NewerBundle(version)),
        Header { schema_version: Some(_), .. } => Err(Error::BadBundle(
            "it is a certificate, which does not hold the responses".to_owned(),
        )),
        _ => Err(Error::BadBundle("it has no bundle_version".to_owned())),
    }
}

fn reply(response: Response<String, String>) -> Reply {
    let Response { source, endpoint, custom, fetched_at, status, body, .. } = response;
    Reply { endpoint, source, custom, status, body: body.into(), fetched_at, fact: None }
}

/// The path of the first difference. Unless `is_exact`, `derived` may have more keys and other words.
fn difference(stored: &Value, derived: &Value, is_exact: bool) -> Option<String> {
    let below = |step: String, stored, derived: Option<&Value>| match derived {
        Some(derived) => difference(stored, derived, is_exact).map(|rest| step + &rest),
        None => Some(step),
    };
    match (stored, derived) {
        (Value::Object(stored), Value::Object(derived)) => {
            let mut compared =
                stored.iter().filter(|(key, _)| is_exact || !PROSE.contains(&key.as_str()));
            let added = || derived.keys().find(|key| is_exact && !stored.contains_key(*key));
            compared
                .find_map(|(key, value)| below(format!(".{key}"), value, derived.get(key)))
                .or_else(|| added().map(|key| format!(".{key}")))
        }
        (Value::Array(stored), Value::Array(derived)) if stored.len() == derived.len() => {
            let mut items = stored.iter().enumerate();
            items.find_map(|(index, item)| below(format!("[{index}]"), item, derived.get(index)))
        }
        // A page or an editor may write 5.0 as 5.
        (Value::Number(stored), Value::Number(derived)) if stored.is_f64() || derived.is_f64() => {
            (stored.as_f64() != derived.as_f64()).then(String::new)
        }
        _ => (stored != derived).then(String::new),
    }
}
