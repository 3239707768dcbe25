//! The strings that JSON holds for amounts and bytes.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::facts::dollars::Usd;
use crate::text::Decimal;

impl<T> JsonSchema for Decimal<T> {
    fn schema_name() -> Cow<'static, str> {
        "Amount".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A whole number of atoms or wei, in decimal.",
            "type": "string",
            "pattern": "^-?[0-9]+$",
        })
    }
}

impl JsonSchema for Usd {
    fn schema_name() -> Cow<'static, str> {
        "Dollars".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "US dollars in decimal, with up to six places.",
            "type": "string",
            "pattern": "^-?[0-9]+(\\.[0-9]{1,6})?$",
        })
    }
}

/// Stands for a type or a field that is written as `0x` and hex digits.
pub(crate) struct Hex;

impl Hex {
    pub(super) const PATTERN: &str = "^0x[0-9a-f]*$";
}

impl JsonSchema for Hex {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Hex".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": Self::PATTERN })
    }
}
