//! Where a report on an auction goes: text or JSON on stdout, and files.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use anyhow::Context;
use cowitness_core::report::Terminal;
use serde::Serialize;
use serde_json::ser::PrettyFormatter;

use crate::certify::OutputArgs;
use crate::output;

impl OutputArgs {
    /// Prints first, so that a file which cannot be written loses nothing.
    pub(crate) fn emit<R: Serialize>(
        &self,
        report: &R,
        text: fn(&R, Terminal) -> String,
        html: fn(&R) -> String,
    ) -> anyhow::Result<()> {
        match self.json {
            true => print_json(report)?,
            false => output::print(&text(report, output::terminal(self.no_color)))?,
        }
        let json = self.out.as_ref().map_or(Ok(()), |path| {
            save_json(path, report, b"  ")
                .map(|()| output::note(&format!("wrote {}", path.display())))
        });
        let html = self.html.as_ref().map_or(Ok(()), |path| output::save(path, &html(report)));
        json.and(html)
    }
}

pub(crate) fn write_json(
    sink: impl Write,
    value: &impl Serialize,
    indent: &[u8],
) -> io::Result<()> {
    let mut sink = BufWriter::with_capacity(1 << 18, sink);
    let formatter = PrettyFormatter::with_indent(indent);
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut sink, formatter))?;
    sink.write_all(b"\n").and_then(|()| sink.flush())
}

fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    match write_json(&mut io::stdout().lock() as &mut dyn Write, value, b"  ") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

pub(crate) fn save_json(path: &Path, value: &impl Serialize, indent: &[u8]) -> anyhow::Result<()> {
    let written = File::create(path)
        .and_then(|mut file| write_json(&mut file as &mut dyn Write, value, indent));
    written.with_context(|| {
        format!("cannot write {} (check that its folder exists and is writable)", path.display())
    })
}
