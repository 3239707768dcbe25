//! Makes a derived schema say what is really written, in the plainest form.

use schemars::Schema;
use serde_json::{Value, json};

use super::Hex;

/// Tidies one schema, but not those within it.
pub(super) fn tidy(schema: &mut Schema) {
    // Strict validators refuse formats such as `uint64`, and a default matters only to a reader.
    schema.remove("format");
    schema.remove("default");
    narrow_hex(schema);
    spread_over_variants(schema);
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = for_json(description);
    }
}

/// A doc comment on one line, without what only Rust has: `None`, and links such as [`Hex`].
fn for_json(comment: &str) -> String {
    let line = comment.split_whitespace().collect::<Vec<_>>().join(" ");
    line.replace("`None`", "`null`").replace("[`", "`").replace("`]", "`")
}

/// alloy describes all the hex that it can read. What it writes has `0x` and is in lower case.
fn narrow_hex(schema: &mut Schema) {
    let is_alloys = |pattern: &str| pattern.ends_with("[0-9a-fA-F]*$");
    let pattern = schema.pointer("/anyOf/0/pattern").and_then(Value::as_str);
    if pattern.is_some_and(is_alloys) {
        schema.remove("anyOf");
        schema.insert("type".to_owned(), "string".into());
        schema.insert("pattern".to_owned(), Hex::PATTERN.into());
    }
    if let Some(Value::Object(keys)) = schema.get_mut("patternProperties")
        && let Some((_, value)) = keys.iter().find(|(pattern, _)| is_alloys(pattern))
    {
        *keys = [(Hex::PATTERN.to_owned(), value.clone())].into_iter().collect();
    }
}

/// A struct with a flattened enum becomes one whole object for each variant, so that every object
/// names all its keys.
fn spread_over_variants(schema: &mut Schema) {
    let Some(choice) = ["anyOf", "oneOf"].into_iter().find(|key| schema.get(*key).is_some()) else {
        return;
    };
    let Some(shared) = schema.remove("properties") else { return };
    let required = schema.remove("required").unwrap_or(json!([]));
    schema.remove("type");
    let variants = schema.get_mut(choice).and_then(Value::as_array_mut);
    for variant in variants.into_iter().flatten().filter_map(Value::as_object_mut) {
        variant.insert("type".to_owned(), "object".into());
        let own = variant.entry("properties").or_insert(json!({}));
        if let (Value::Object(mut all), Value::Object(own_keys)) = (shared.clone(), own.take()) {
            all.extend(own_keys);
            *own = all.into();
        }
        if let Value::Array(own) = variant.entry("required").or_insert(json!([])) {
            own.extend(required.as_array().into_iter().flatten().cloned());
        }
    }
}
