//! Verifying a bundle that another version of cowitness wrote.
//!
//! That version's rules are not at hand, so a stored certificate that differs from today's proves
//! no edit. The bundle is called altered only for what no version could have written.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::differences::{between_versions, check, checks};
use super::file::Stored;
use super::{Bundle, Derivation, as_json, rerun, unavailable};
use crate::certify::finding::{Check, Finding};
use crate::certify::{Certificate, Error, Target, Verdict};
use crate::fetch::evidence::{Answer, Reply};
use crate::text::excerpt;

/// The checks that rest on the transaction, its receipt and its auction's record. Every version has
/// asked for those, so a bundle without them has no excuse.
const FOUNDATION: [Check; 5] =
    [Check::Shape, Check::Binding, Check::Winner, Check::Fidelity, Check::Execution];

pub(super) fn verify(
    stored: &Stored,
    version: &str,
    certifier: Derivation<'_>,
) -> Result<Bundle, Error> {
    let is_newer = release_number(version) > release_number(crate::VERSION);
    let version = excerpt(version, 40);
    ensure_parts_belong_together(stored).map_err(Error::AlteredBundle)?;
    let mut bundle = rerun(stored, certifier, unavailable).map_err(|error| {
        Error::BundleOfOtherVersion { version: version.clone(), cause: error.code() }
    })?;
    let certificate = &mut bundle.file.certificate;
    let lacks_cited = lacks_a_cited_response(stored);
    let skipped = skip_checks_without_evidence(certificate, stored, certifier);

    let derived = as_json(certificate)?;
    let flaw = if lacks_cited {
        Some("the stored certificate cites a response that the bundle lacks".to_owned())
    } else if is_newer {
        // A later version may combine its checks into a verdict in another way.
        None
    } else {
        verdict_against_own_checks(&stored.certificate)
    };
    // Where the responses bear the stored verdict out, the flaw misleads nobody and is only noted.
    if let Some(flaw) = &flaw
        && stored.certificate.get("overall") != derived.get("overall")
    {
        return Err(Error::AlteredBundle(flaw.clone()));
    }

    let differences = between_versions(&stored.certificate, &derived);
    let ending = if differences.is_empty() {
        "The stored certificate has the same verdicts and figures."
    } else {
        "Differences between the two versions:"
    };
    let ours = crate::VERSION;
    let opening =
        format!("cowitness {version} wrote this bundle, and {ours} has judged it anew. {ending}");
    let skipped = skipped.iter().map(|check| {
        format!("{} was not checked: it needs a response that {version} did not save.", check.id())
    });
    let flaw = flaw.map(|flaw| format!("The file may have been edited: {flaw}."));
    bundle.version_notes =
        [opening].into_iter().chain(differences).chain(skipped).chain(flaw).collect();
    Ok(bundle)
}

/// `0.10.2-rc` as `[0, 10, 2]`, which sorts as releases do.
fn release_number(version: &str) -> Vec<u64> {
    version.split(['.', '-', '+']).map_while(|part| part.parse().ok()).take(3).collect()
}

/// Every version's certificate is about the request beside it, and cites each saved response.
fn ensure_parts_belong_together(stored: &Stored) -> Result<(), String> {
    let certificate = &stored.certificate;
    if certificate.get("overall").is_none() || checks(certificate).next().is_none() {
        return Err("the stored certificate has no verdict or no checks".to_owned());
    }
    let differs = |path, asked: Value| certificate.pointer(path).is_some_and(|it| *it != asked);
    let is_of_another_tx = match stored.request.target {
        Target::Transaction { tx } | Target::Fill { tx, .. } => {
            differs("/subject/tx_hash", json!(tx))
        }
        Target::Order { order } => differs("/subject/order_uid", json!(order)),
    };
    if is_of_another_tx || differs("/subject/chain_id", json!(stored.request.network.chain_id())) {
        return Err("the stored certificate is about another transaction".to_owned());
    }
    let cited = citations(certificate);
    match stored.hashes().find(|(_, hash)| !cited.contains(hash)) {
        Some((query, _)) => Err(format!(
            "a response to {} is not one that the stored certificate cites",
            excerpt(&query.kind(), 60)
        )),
        None => Ok(()),
    }
}

/// The SHA-256 of each response in a certificate's `evidence`.
fn citations(certificate: &Value) -> BTreeSet<&str> {
    let listed = certificate.get("evidence").and_then(Value::as_array).into_iter().flatten();
    listed.filter_map(|citation| citation.get("sha256")?.as_str()).collect()
}

fn lacks_a_cited_response(stored: &Stored) -> bool {
    let saved: BTreeSet<_> = stored.hashes().map(|(_, hash)| hash).collect();
    !citations(&stored.certificate).is_subset(&saved)
}

fn stored_verdict(check: &Value) -> Option<Verdict> {
    Verdict::deserialize(check.get("verdict")?).ok()
}

/// Says so if the stored verdict is not the one that the stored checks add up to.
fn verdict_against_own_checks(certificate: &Value) -> Option<String> {
    let expected = Verdict::overall(checks(certificate).filter_map(stored_verdict));
    (certificate.get("overall") != Some(&json!(expected)))
        .then(|| format!("the stored verdict is not right, since its own checks give {expected}"))
}

/// Turns into INFO each check that is UNCERTAIN only because the bundle's writer never made a
/// request that this version makes. It gives those checks.
///
/// To find them, it certifies a second time with those requests answered "there is no such thing"
/// in place of "no endpoint replied". A finding that changes depends on them.
fn skip_checks_without_evidence(
    certificate: &mut Certificate,
    stored: &Stored,
    certifier: Derivation<'_>,
) -> Vec<Check> {
    if certificate.checks.iter().all(|finding| finding.verdict != Verdict::Uncertain) {
        return Vec::new();
    }
    let Ok(probe) = rerun(stored, certifier, absent) else { return Vec::new() };
    let lacks_evidence = |finding: &&Finding| {
        let was = check(&stored.certificate, finding.check.id()).and_then(stored_verdict);
        let probed = probe.certificate().finding(finding.check);
        finding.verdict == Verdict::Uncertain
            && was.is_none_or(|was| was < Verdict::Uncertain)
            && probed.is_none_or(|probed| probed.detail != finding.detail)
    };
    let skipped: Vec<_> =
        certificate.checks.iter().filter(lacks_evidence).map(|finding| finding.check).collect();
    if skipped.is_empty() || skipped.iter().any(|check| FOUNDATION.contains(check)) {
        return Vec::new();
    }
    for finding in certificate.checks.iter_mut().filter(|it| skipped.contains(&it.check)) {
        let detail = "Not checked: the bundle was saved without a response that this check needs. \
                      Certify again to have it checked.";
        *finding = finding.check.info(detail);
    }
    certificate.overall = Verdict::overall(certificate.checks.iter().map(|it| it.verdict));
    if certificate.overall == Verdict::Pass {
        certificate.summary =
            "This settlement passes every check that the saved responses allow.".to_owned();
    }
    skipped
}

/// The answer when an endpoint says that there is no such thing.
fn absent() -> Answer {
    let reply = Reply {
        endpoint: 0,
        source: String::new(),
        custom: false,
        status: 404,
        body: bytes::Bytes::new(),
        fetched_at: String::new(),
        fact: None,
    };
    Answer { replies: vec![reply], exhausted: true, ..Answer::default() }
}
