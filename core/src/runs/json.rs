//! The JSON of the files that runs store.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::context::Context;
use super::machine::Key;

/// Stores `value` indented by one space, as in the folders that cow-certify writes.
pub(super) async fn store_json<E>(
    context: &Context<E>,
    key: Key,
    value: &impl Serialize,
) -> Result<(), String> {
    context.store(key, indented(value)?).await
}

/// The bytes that [`store_json`] stores.
pub(super) fn indented(value: &impl Serialize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let mut serializer = Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(b" "));
    value.serialize(&mut serializer).map_err(|error| format!("cannot write JSON ({error})"))?;
    bytes.push(b'\n');
    Ok(bytes)
}
