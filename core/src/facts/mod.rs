//! What happened, worked out once from the evidence, so that no two jobs can disagree about it.

pub(crate) mod fees;
pub(crate) mod field;
pub(crate) mod not_computable;
pub(crate) mod policies;
pub(crate) mod record;
pub(crate) mod replay;
pub(crate) mod reward;
pub(crate) mod score;
pub(crate) mod settlement;
pub(crate) mod win;

#[cfg(test)]
mod record_tests;
