//! Results go to stdout and files; everything else goes to stderr.

use std::env;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use cowitness_core::report::Terminal;

use crate::store;

static HAS_LOST_READER: AtomicBool = AtomicBool::new(false);

/// Whether something was written to stdout after its reader had gone.
pub(crate) fn has_lost_reader() -> bool {
    HAS_LOST_READER.load(Ordering::Relaxed)
}

pub(crate) fn is_stderr_a_terminal() -> bool {
    io::stderr().is_terminal()
}

/// What stdout can show.
pub(crate) fn terminal(no_color: bool) -> Terminal {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .iter()
        .filter_map(|name| env::var(name).ok())
        .find(|value| !value.is_empty());
    let mut terminal = Terminal::default();
    terminal.color = io::stdout().is_terminal() && !no_color && env::var_os("NO_COLOR").is_none();
    terminal.ascii = locale.is_some_and(|locale| !locale.to_ascii_lowercase().contains("utf"));
    terminal.width =
        terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    terminal
}

pub(crate) fn print(text: &str) -> anyhow::Result<()> {
    to_stdout(|stdout| stdout.write_all(text.as_bytes()))
}

pub(crate) fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    to_stdout(|stdout| store::stream_json(stdout, value, b"  "))
}

/// Writes to stdout. A reader that has seen enough, such as `head`, is no error.
fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        written => {
            HAS_LOST_READER.fetch_or(written.is_err(), Ordering::Relaxed);
            Ok(())
        }
    }
}

pub(crate) fn json(value: &impl serde::Serialize) -> anyhow::Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

pub(crate) fn note(text: &str) {
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{text}");
}

pub(crate) fn error(error: &anyhow::Error) {
    note(&format!("error: {error:#}"));
}

/// Writes a file that the user asked for, and says so.
pub(crate) fn save(path: &Path, content: &str) -> anyhow::Result<()> {
    store::write(path, content.as_bytes())?;
    note(&format!("wrote {}", path.display()));
    Ok(())
}
