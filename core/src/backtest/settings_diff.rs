//! How the settings of two saved runs differ.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::summary::Summary;
use crate::text::excerpt;

/// Each value in some settings, under its path.
fn leaves(path: String, value: &Value, found: &mut BTreeMap<String, String>) {
    let Value::Object(members) = value else {
        found.insert(path, excerpt(&value.to_string(), 60));
        return;
    };
    for (key, member) in members {
        leaves(format!("{path}.{key}").trim_start_matches('.').to_owned(), member, found);
    }
}

/// One sentence for each setting that differs. The solvers' names are not compared.
pub(super) fn settings_differences(first: &Summary, second: &Summary) -> Vec<String> {
    let settings = |summary: &Summary| {
        let mut found = BTreeMap::new();
        leaves(String::new(), &summary.coverage().0.settings?, &mut found);
        found.retain(|path, _| !["solvers", "budget.source"].contains(&path.as_str()));
        Some(found)
    };
    let Some((baseline, candidate)) = settings(first).zip(settings(second)) else {
        // Version 0.1.0 kept only a digest, of which the solvers' names are a part.
        let [baseline, candidate] = [first, second].map(Summary::fingerprints);
        let differ = !baseline.is_empty() && !candidate.is_empty() && baseline != candidate;
        let unknown = "a flag or a solver's name; the files do not say which";
        return differ.then(|| unknown.to_owned()).into_iter().collect();
    };
    let paths: BTreeSet<_> = baseline.keys().chain(candidate.keys()).collect();
    let differing = paths.into_iter().filter(|path| baseline.get(*path) != candidate.get(*path));
    let describe = |path: &String| {
        let [old, new] =
            [&baseline, &candidate].map(|it| it.get(path).map_or("the default", String::as_str));
        format!("{} is {old} in the baseline and {new} in the candidate", excerpt(path, 60))
    };
    differing.map(describe).collect()
}
