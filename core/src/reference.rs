//! Outside test vectors, read in place from the reference folder that `build.rs` found.
//!
//! A test that uses them carries
//! `#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]`.

use std::path::Path;

use serde_json::Value;

/// The bytes of `vectors/<name>`.
pub(crate) fn file(name: &str) -> Vec<u8> {
    let path = Path::new(env!("REFERENCE_FOLDER")).join("vectors").join(name);
    std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The JSON of `vectors/<name>`.
pub(crate) fn vectors(name: &str) -> Value {
    serde_json::from_slice(&file(name)).unwrap()
}
