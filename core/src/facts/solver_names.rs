//! Names for solvers' addresses. They serve display only: no verdict rests on one.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use serde_json::value::RawValue;

use crate::text::{excerpt, short};

const LONGEST_NAME: usize = 42;

/// What to call each solver.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SolverNames(BTreeMap<Address, String>);

/// A text that holds no solver's name.
#[derive(Clone, Debug, thiserror::Error)]
#[error(r#"{0}; write it as {{"0x…": "name"}}"#)]
pub struct BadSolverMap(String);

impl SolverNames {
    /// Reads a solver map: a JSON object of addresses, in any letter case, and names. Other keys
    /// are comments.
    pub fn parse(json: &str) -> Result<Self, BadSolverMap> {
        let entries: BTreeMap<String, &RawValue> = serde_json::from_str(json)
            .map_err(|error| BadSolverMap(excerpt(&error.to_string(), 120)))?;
        let entry = |(key, name): (&String, &&RawValue)| {
            let address = key.trim().to_ascii_lowercase().parse().ok()?;
            Some((address, serde_json::from_str::<String>(name.get()).ok()?))
        };
        let names: Self = entries.iter().filter_map(entry).collect();
        if names.0.is_empty() && !entries.is_empty() {
            return Err(BadSolverMap("none of its keys is an address with a name".to_owned()));
        }
        Ok(names)
    }

    /// These names, and those of `others` for the addresses that have none yet.
    pub fn or(self, others: Self) -> Self {
        Self(others.0.into_iter().chain(self.0).collect())
    }

    /// The solver's name, as one harmless line.
    pub fn get(&self, solver: Address) -> Option<&str> {
        self.0.get(&solver).map(String::as_str)
    }

    /// `Name (0x123456…cdef)`, or the shortened address alone.
    pub fn label(&self, solver: Address) -> String {
        let address = short(solver);
        self.get(solver).map_or_else(|| address.clone(), |name| format!("{name} ({address})"))
    }
}

impl FromIterator<(Address, String)> for SolverNames {
    fn from_iter<I: IntoIterator<Item = (Address, String)>>(names: I) -> Self {
        let harmless =
            names.into_iter().map(|(solver, name)| (solver, excerpt(&name, LONGEST_NAME)));
        Self(harmless.filter(|(_, name)| !name.is_empty()).collect())
    }
}

impl From<SolverNames> for BTreeMap<Address, String> {
    fn from(names: SolverNames) -> Self {
        names.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_is_read_in_any_letter_case_and_its_names_are_made_harmless() {
        let solver = Address::repeat_byte(0xab);
        let map = format!(r#"{{"note": 1, " 0X{} ": "Ba\u001brter"}}"#, "AB".repeat(20));
        let names = SolverNames::parse(&map).unwrap();
        assert_eq!(names.label(solver), "Ba rter (0xababab…abab)");
        assert_eq!(names.label(Address::ZERO), "0x000000…0000");
        let public = SolverNames::from_iter([(solver, "Other".to_owned())]);
        assert_eq!(names.or(public).get(solver), Some("Ba rter"));
    }

    #[test]
    fn a_text_without_names_is_refused() {
        for (text, cause) in [
            ("", "EOF"),
            ("[]", "expected a map"),
            ("{\"a\": \"b\",\n}", "trailing comma at line 2"),
            (r#"{"Barter": "0xab"}"#, "none of its keys is an address"),
        ] {
            let error = SolverNames::parse(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
        assert_eq!(SolverNames::parse("{}").unwrap(), SolverNames::default());
    }
}
