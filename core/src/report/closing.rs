//! How a report on an auction ends: its limits, how to repeat it, and its evidence.

use super::document::{Block, Document, Item, Line, Section};
use crate::fetch::evidence::Citation;

impl Document {
    /// Adds the closing sections.
    pub(super) fn closed(self, limits: &[String], reproduce: &str, evidence: &[Citation]) -> Self {
        let cite = |citation: &Citation| {
            Line::from(format!("{} ", citation.kind))
                .code(&citation.reference)
                .soft(", SHA-256 ")
                .code(&citation.sha256)
        };
        let heading = format!("Evidence ({})", evidence.len());
        let evidence = Item::new(heading, [Block::list(evidence.iter().map(cite))]).folded();
        self.with(Section::new("Not verifiable from public data", [Block::list(limits)]))
            .with(Section::new("Reproduce", [Block::Code(reproduce.to_owned())]))
            .with(Section::untitled([Block::items([evidence])]))
            .with_disclaimer()
    }
}
