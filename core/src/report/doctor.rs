//! A diagnosis in a terminal.

use super::terminal::{BAD, BOLD, DIM, DOUBTFUL, GOOD, PLAIN, Screen, Terminal};
use crate::doctor::{Diagnosis, Status};

impl Diagnosis {
    /// A line for each thing that was tried, under the service it belongs to.
    pub fn to_text(&self, terminal: Terminal) -> String {
        let mut screen = Screen::new(terminal);
        let counts = [
            (Status::Works, "working"),
            (Status::Lacking, "lacking"),
            (Status::Broken, "broken"),
            (Status::Untried, "not tried"),
        ];
        let counts = counts.iter().filter(|(status, _)| self.probes(*status) > 0);
        let counts: Vec<_> =
            counts.map(|(status, label)| format!("{} {label}", self.probes(*status))).collect();
        screen.line(
            if self.is_healthy() { GOOD } else { BAD },
            &format!("{}: {}", self.network.title(), counts.join(", ")),
        );
        for service in &self.services {
            screen.blank();
            screen.line(BOLD, &service.name);
            for probe in &service.probes {
                let (style, glyph) = match probe.status {
                    Status::Works => (GOOD, "  ✓ "),
                    Status::Lacking => (DOUBTFUL, "  ! "),
                    Status::Broken => (BAD, "  ✗ "),
                    Status::Untried => (DIM, "  · "),
                };
                screen.entry(
                    &[(style, glyph), (PLAIN, &format!("{:<16}", probe.feature))],
                    PLAIN,
                    &probe.detail,
                );
            }
        }
        screen.finish()
    }
}
