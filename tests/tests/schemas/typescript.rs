//! Writes a JSON Schema as TypeScript. It knows only the forms that our schemas use, and panics on
//! others, so that no type is quietly wrong.

use std::fmt::Write;

use cowitness_core::schemas::Output;
use serde_json::Value;

const HEADER: &str = "// Generated from the Rust types: see docs/formats.md.\n";

/// Exports every output's type.
pub(crate) fn index(outputs: &[Output]) -> String {
    let export = |Output { file, type_name, .. }: &Output| {
        format!("export type {{ {type_name} }} from \"./{file}.js\";\n")
    };
    outputs.iter().map(export).fold(HEADER.to_owned(), |text, line| text + &line)
}

/// Exports one output's type. Its parts have the names of Rust types, which may change, so they
/// stay private.
pub(crate) fn module(Output { type_name, schema, .. }: &Output) -> String {
    let mut text = format!("{HEADER}export type {{ {type_name} }};\n");
    let parts = schema["$defs"].as_object().into_iter().flatten();
    let parts = parts.map(|(name, part)| (name.as_str(), part));
    for (name, part) in [(*type_name, schema)].into_iter().chain(parts) {
        write!(text, "\n{}type {name} = {};\n", comment(part, ""), type_of(part, "")).unwrap();
    }
    text
}

fn comment(schema: &Value, indent: &str) -> String {
    match schema["description"].as_str() {
        Some(words) => format!("{indent}/** {} */\n", words.replace("*/", "* /")),
        None => String::new(),
    }
}

fn type_of(schema: &Value, indent: &str) -> String {
    assert!(schema.get("allOf").is_none(), "allOf is not supported: {schema}");
    if let Some(constant) = schema.get("const") {
        return constant.to_string();
    }
    if let Some(reference) = schema["$ref"].as_str() {
        return reference.strip_prefix("#/$defs/").unwrap().to_owned();
    }
    if let Some(values) = schema["enum"].as_array() {
        return union(values.iter().map(Value::to_string));
    }
    if let Some(choices) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        return union(choices.iter().map(|choice| type_of(choice, indent)));
    }
    let of_kind = |kind: &Value| of_kind(kind.as_str().unwrap(), schema, indent);
    match &schema["type"] {
        Value::Null => "unknown".to_owned(),
        Value::Array(kinds) => union(kinds.iter().map(of_kind)),
        kind => of_kind(kind),
    }
}

fn union(choices: impl Iterator<Item = String>) -> String {
    let mut choices: Vec<_> = choices.collect();
    choices.dedup();
    choices.join(" | ")
}

fn of_kind(kind: &str, schema: &Value, indent: &str) -> String {
    let is_hex = schema["pattern"].as_str().is_some_and(|pattern| pattern.starts_with("^0x"));
    match kind {
        "string" if is_hex => "`0x${string}`".to_owned(),
        "integer" => "number".to_owned(),
        "array" => array(schema, indent),
        "object" => object(schema, indent),
        same_in_typescript => same_in_typescript.to_owned(),
    }
}

fn array(schema: &Value, indent: &str) -> String {
    if let Some(items) = schema["prefixItems"].as_array() {
        let items: Vec<_> = items.iter().map(|item| type_of(item, indent)).collect();
        return format!("[{}]", items.join(", "));
    }
    let item = type_of(&schema["items"], indent);
    if item.contains(" | ") { format!("({item})[]") } else { format!("{item}[]") }
}

fn object(schema: &Value, indent: &str) -> String {
    let Some(properties) = schema["properties"].as_object() else {
        let by_pattern =
            schema["patternProperties"].as_object().and_then(|all| all.values().next());
        let value = by_pattern.unwrap_or(&schema["additionalProperties"]);
        return format!("Record<string, {}>", type_of(value, indent));
    };
    let inner = format!("{indent}  ");
    let mut text = "{\n".to_owned();
    for (key, value) in properties {
        let is_required =
            schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == key));
        let mark = if is_required { "" } else { "?" };
        let is_plain = key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        let key = if is_plain { key.clone() } else { format!("{key:?}") };
        text += &comment(value, &inner);
        writeln!(text, "{inner}{key}{mark}: {};", type_of(value, &inner)).unwrap();
    }
    text + indent + "}"
}
