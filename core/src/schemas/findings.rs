//! What a certificate's types promise beyond their Rust shape.

use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde::de::value::{Error, U32Deserializer};
use serde_json::{Map, Value, json};

use crate::certify::finding::Check;

/// VIOLATION needs proof. Missing, malformed or conflicting data is UNCERTAIN.
#[derive(JsonSchema)]
#[schemars(rename_all = "UPPERCASE")]
#[expect(dead_code, reason = "it only describes JSON")]
pub(crate) enum Overall {
    Pass,
    Uncertain,
    Violation,
}

/// Turns a finding's schema into one for each check, so that a check's id tells which keys it has.
///
/// A variant of `FindingData` belongs to the check whose number begins its doc comment.
pub(crate) fn split_by_check(finding: &mut Schema) {
    let variants = finding.remove("anyOf");
    let variants = variants.iter().filter_map(Value::as_array).flatten();
    let of_check = |check: Check| {
        let number = first_word(check.id());
        let is_own = |variant: &&Value| {
            variant.get("description").and_then(Value::as_str).map(first_word) == Some(number)
        };
        let mut properties = Map::from_iter([("check".to_owned(), json!({ "const": check.id() }))]);
        let keys =
            variants.clone().filter(is_own).filter_map(|it| it.get("properties")?.as_object());
        for (key, schema) in keys.flatten() {
            let either = match properties.get(key) {
                Some(other) if other != schema => json!({ "anyOf": [other, schema] }),
                _ => schema.clone(),
            };
            properties.insert(key.clone(), either);
        }
        json!({ "properties": properties })
    };
    finding.insert("oneOf".to_owned(), all_checks().map(of_check).collect());
}

/// serde can name a variant by its index, which spares keeping a list of them.
fn all_checks() -> impl Iterator<Item = Check> {
    (0..).map_while(|index| Check::deserialize(U32Deserializer::<Error>::new(index)).ok())
}

fn first_word(text: &str) -> &str {
    text.split_once(|letter: char| !letter.is_ascii_alphanumeric()).map_or(text, |(word, _)| word)
}
