//! What happened, worked out once from the evidence, so that no two jobs can disagree about it.

pub(crate) mod dollars;
pub(crate) mod fast_path;
pub(crate) mod fate;
pub(crate) mod fees;
pub(crate) mod field;
pub(crate) mod not_computable;
pub(crate) mod paid_fees;
pub(crate) mod penalty_cap;
pub(crate) mod policies;
pub(crate) mod pools;
pub(crate) mod record;
pub(crate) mod replay;
pub(crate) mod reward;
pub(crate) mod score;
mod score_search;
pub(crate) mod settlement;
pub(crate) mod solver_names;
pub(crate) mod win;

#[cfg(test)]
mod era_tests;
#[cfg(test)]
mod record_tests;
