//! What happened, worked out once from the evidence, so that no two jobs can disagree about it.

pub(crate) mod settlement;
pub(crate) mod win;
