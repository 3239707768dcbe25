//! A diagnosis in a terminal.

use super::document::{Block, CheckRow, Document, Section, Tone};
use super::terminal::Terminal;
use crate::doctor::{Diagnosis, Probe, Service, Status};

fn row(probe: &Probe) -> CheckRow {
    let (tone, mark) = match probe.status {
        Status::Works => (Tone::Good, "✓"),
        Status::Lacking => (Tone::Doubt, "!"),
        Status::Broken => (Tone::Bad, "✗"),
        Status::Untried => (Tone::Info, "·"),
    };
    CheckRow { tone, mark, label: probe.feature.to_owned(), detail: probe.detail.clone() }
}

fn section(service: &Service) -> Section {
    Section::new(&service.name, [Block::Checks(service.probes.iter().map(row).collect())])
}

impl Diagnosis {
    /// A line for each thing that was tried, under the service it belongs to.
    pub fn to_text(&self, terminal: Terminal) -> String {
        let counts = [
            (Status::Works, "working"),
            (Status::Lacking, "lacking"),
            (Status::Broken, "broken"),
            (Status::Untried, "not tried"),
        ];
        let counts = counts.iter().filter(|(status, _)| self.probes(*status) > 0);
        let counts: Vec<_> =
            counts.map(|(status, label)| format!("{} {label}", self.probes(*status))).collect();
        let tone = if self.is_healthy() { Tone::Good } else { Tone::Bad };
        let summary = format!("{}: {}", self.network.title(), counts.join(", "));
        Document::default()
            .with(Section::untitled([Block::Banner(tone, summary)]))
            .with_all(self.services.iter().map(section))
            .to_text(terminal)
    }
}
