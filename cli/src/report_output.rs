//! Where a report on an auction goes: text or JSON on stdout, and files.

use cowitness_core::report::Terminal;
use serde::Serialize;

use crate::certify::OutputArgs;
use crate::{output, store};

impl OutputArgs {
    /// Prints first, so that a file which cannot be written loses nothing.
    pub(crate) fn emit<R: Serialize>(
        &self,
        report: &R,
        text: impl Fn(&R, Terminal) -> String,
        html: fn(&R) -> String,
    ) -> anyhow::Result<()> {
        if self.json {
            output::print_json(report)?;
        } else {
            output::print(&text(report, output::terminal(self.no_color)))?;
        }
        let json = self.out.as_ref().map_or(Ok(()), |path| {
            store::write_json(path, report, b"  ")
                .map(|()| output::note(&format!("wrote {}", path.display())))
        });
        let html = self.html.as_ref().map_or(Ok(()), |path| output::save(path, &html(report)));
        json.and(html)
    }
}
