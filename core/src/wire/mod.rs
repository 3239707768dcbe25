//! The JSON of nodes and of the orderbook, parsed once into domain types. Unknown keys are ignored.

pub(crate) mod competition;
pub(crate) mod lenient;
pub(crate) mod node;
pub(crate) mod orderbook;
pub(crate) mod transaction;
