//! A certificate with every response that it follows from, and deriving it again from those.

mod differences;
mod file;
mod other_version;
mod recheck;
#[cfg(test)]
mod tests;

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use self::differences::{Strictness, first_difference};
use self::file::{BundleFile, Stored};
pub use self::recheck::Recheck;
use super::error::Stop;
use super::{Certificate, Error, Request, best_price};
use crate::fetch::evidence::{Answer, Evidence, replay, unless_pending};
use crate::fetch::need::{Query, Want};
use crate::fetch::tokens;
use crate::protocol::network::Env;
use crate::text::excerpt;

/// The largest bundle that [`verify`] reads. Real ones stay under 10 MiB.
pub const MAX_BUNDLE_BYTES: usize = 256 << 20;

/// A certificate and its evidence. It serializes as the file that [`verify`] reads.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(with = "BundleFile"))]
pub struct Bundle {
    file: BundleFile,
    /// The file as another version wrote it. It is kept whole, since it may hold responses and
    /// findings that this version has no use for.
    original: Option<Box<RawValue>>,
    version_notes: Vec<String>,
}

impl Serialize for Bundle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.original {
            Some(original) => original.serialize(serializer),
            None => self.file.serialize(serializer),
        }
    }
}

impl Bundle {
    pub(super) fn new(request: Request, certificate: Certificate, evidence: &Evidence<'_>) -> Self {
        let file = BundleFile::new(request, certificate, evidence);
        Self { file, original: None, version_notes: Vec::new() }
    }

    /// What the responses show.
    pub fn certificate(&self) -> &Certificate {
        &self.file.certificate
    }

    /// A sentence for each kind of detail that the certificate lacks because an endpoint failed.
    /// These change no verdict, and certifying again may bring them.
    pub fn gaps(&self) -> Vec<String> {
        let gap = |lacking: &str, is_of_kind: fn(&Query) -> bool| {
            let (_, cause) = self.file.unanswered().find(|(query, _)| is_of_kind(query))?;
            Some(format!("{lacking} ({cause})."))
        };
        let gaps = [
            gap(
                "CoW's API did not list this order's fills, so other fills and exact fees may be missing",
                |query| matches!(query, Query::Api { env: Env::Prod, path, .. } if path.contains("trades?")),
            ),
            gap(
                "No node gave a token's symbol or decimals, so its amounts may be shown in its smallest units (atoms)",
                tokens::is_look_up,
            ),
        ];
        gaps.into_iter().flatten().collect()
    }

    /// The same bundle, whose certificate calls solvers by these names in text and HTML.
    pub fn with_names(mut self, names: &crate::SolverNames) -> Self {
        self.file.certificate.names = names.clone();
        self
    }

    /// If another version of cowitness wrote the bundle, a sentence that says so, and then one for
    /// each way in which its stored certificate differs from [`Self::certificate`].
    pub fn version_notes(&self) -> &[String] {
        &self.version_notes
    }
}

/// Derives a saved bundle's certificate again, with no network.
///
/// It is an error if a response does not match its hash. A bundle of this version of cowitness must
/// also give exactly its stored certificate. One of another version gives this version's
/// certificate, and [`Bundle::version_notes`] lists the differences.
pub fn verify(file: &str) -> Result<Bundle, Error> {
    verify_with(file, &best_price::certificate)
}

/// What makes a certificate from evidence. Tests pass one with a check added.
type Derivation<'a> = &'a dyn Fn(&Request, &Evidence<'_>) -> Result<Certificate, Stop>;

fn verify_with(file: &str, certifier: Derivation<'_>) -> Result<Bundle, Error> {
    let stored = Stored::read(file)?;
    match stored.certificate.get("tool_version").and_then(Value::as_str) {
        Some(crate::VERSION) => same_version(&stored, certifier),
        Some(version) => {
            let bundle = other_version::verify(&stored, version, certifier)?;
            let original = serde_json::from_str(file).map_err(unreadable)?;
            Ok(Bundle { original: Some(original), ..bundle })
        }
        None => Err(Error::AlteredBundle("the stored certificate names no version".to_owned())),
    }
}

fn same_version(stored: &Stored, certifier: Derivation<'_>) -> Result<Bundle, Error> {
    let bundle = rerun(stored, certifier, unavailable).map_err(|error| {
        Error::AlteredBundle(format!("its responses give no certificate ({})", error.code()))
    })?;
    let derived = as_json(bundle.certificate())?;
    match first_difference(&stored.certificate, &derived, Strictness::Exact) {
        None => Ok(bundle),
        Some(path) => Err(Error::AlteredBundle(format!(
            "the stored certificate{} is not what the responses give, which is {}",
            excerpt(&path, 80),
            bundle.certificate().overall
        ))),
    }
}

/// Certifies from the stored responses. `unsaved` answers the requests that the bundle lacks.
fn rerun(
    stored: &Stored,
    certifier: Derivation<'_>,
    unsaved: fn() -> Answer,
) -> Result<Bundle, Error> {
    let job = |evidence: &Evidence<'_>| {
        let certificate = certifier(&stored.request, evidence);
        unless_pending(certificate.map(|it| Bundle::new(stored.request.clone(), it, evidence)))
    };
    replay(job, |want: &Want| stored.answer(want).unwrap_or_else(unsaved))
}

/// The answer when no endpoint replied.
fn unavailable() -> Answer {
    Answer { failure: Some("not in the bundle".to_owned()), exhausted: true, ..Answer::default() }
}

/// By way of text, which is how the stored certificate came.
fn as_json(certificate: &Certificate) -> Result<Value, Error> {
    let text = serde_json::to_string_pretty(certificate).map_err(unreadable)?;
    serde_json::from_str(&text).map_err(unreadable)
}

fn unreadable(error: serde_json::Error) -> Error {
    Error::BadBundle(excerpt(&error.to_string(), 120))
}

/// What the responses give, and the certificate that the file claims they do.
#[cfg(feature = "fuzzing")]
pub(crate) fn derive(file: &str) -> Result<(Bundle, Value), Error> {
    let stored = Stored::read(file)?;
    Ok((rerun(&stored, &best_price::certificate, unavailable)?, stored.certificate))
}
