//! Comparing a stored certificate with the one that is derived now.

use serde_json::Value;

use crate::text::excerpt;

/// Keys whose words may change from one version to the next.
const PROSE: [&str; 9] = [
    "detail",
    "not_verifiable",
    "disclaimer",
    "reproduce",
    "tool_version",
    "summary",
    "warnings",
    "not_computable",
    "api_error",
];

/// The most differences that are listed. Only a made-up certificate has more.
const MAX_LISTED: usize = 100;

/// What counts as a difference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strictness {
    Exact,
    /// The derived certificate may have more keys, and other words.
    AcrossVersions,
}

/// The path of the first difference, such as `.checks[3].verdict`.
pub(super) fn first_difference(
    stored: &Value,
    derived: &Value,
    strictness: Strictness,
) -> Option<String> {
    let is_exact = strictness == Strictness::Exact;
    let below = |step: String, stored, derived: Option<&Value>| match derived {
        Some(derived) => first_difference(stored, derived, strictness).map(|rest| step + &rest),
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

/// The findings of a certificate's JSON.
pub(super) fn checks(certificate: &Value) -> impl Iterator<Item = &Value> {
    certificate.get("checks").and_then(Value::as_array).into_iter().flatten()
}

/// The finding of the check with this id.
pub(super) fn check<'a>(certificate: &'a Value, id: &str) -> Option<&'a Value> {
    checks(certificate).find(|check| check.get("check").and_then(Value::as_str) == Some(id))
}

/// One sentence for each difference between two versions' certificates. Checks are matched by id.
pub(super) fn between_versions(stored: &Value, derived: &Value) -> Vec<String> {
    let was = word(stored, "overall");
    let now = word(derived, "overall");
    let overall = (was != now).then(|| format!("The verdict was {was} and is now {now}."));
    let of_subject = stored
        .get("subject")
        .zip(derived.get("subject"))
        .and_then(|(stored, derived)| first_difference(stored, derived, Strictness::AcrossVersions))
        .map(|path| format!("subject{} differs.", excerpt(&path, 80)));
    let changed =
        checks(derived).filter_map(|now| of_check(check(stored, &word(now, "check")), now));
    let gone = checks(stored).filter(|was| check(derived, &word(was, "check")).is_none());
    let gone = gone.map(|was| {
        let id = word(was, "check");
        let verdict = word(was, "verdict");
        format!("{id} was {verdict}, and this version does not make that check here.")
    });
    overall.into_iter().chain(of_subject).chain(changed).chain(gone).take(MAX_LISTED).collect()
}

fn of_check(stored: Option<&Value>, derived: &Value) -> Option<String> {
    let id = word(derived, "check");
    let now = word(derived, "verdict");
    let Some(stored) = stored else {
        return Some(format!("{id} is not in the stored certificate, and is now {now}."));
    };
    let was = word(stored, "verdict");
    if was != now {
        return Some(format!("{id} was {was} and is now {now}."));
    }
    let path = first_difference(stored, derived, Strictness::AcrossVersions)?;
    let path = excerpt(path.trim_start_matches('.'), 80);
    Some(format!("{id} has the same verdict, but {path} differs."))
}

/// A string of a stored certificate, made safe to print.
fn word(object: &Value, key: &str) -> String {
    excerpt(object.get(key).and_then(Value::as_str).unwrap_or("unreadable"), 60)
}
