//! Progress on stderr: a bar in a terminal, an occasional line in a log.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const BAR_WIDTH: u64 = 24;

pub(super) struct Progress {
    what: &'static str,
    total: u64,
    started: Instant,
    /// When to show it next; never, if quiet.
    due: Option<Instant>,
    is_terminal: bool,
}

fn clock(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}

impl Progress {
    pub(super) fn new(what: &'static str, total: u64, is_quiet: bool) -> Self {
        let (started, is_terminal) = (Instant::now(), io::stderr().is_terminal());
        let first = Duration::from_millis(if is_terminal { 100 } else { 2000 });
        Self { what, total, started, due: (!is_quiet).then(|| started + first), is_terminal }
    }

    pub(super) fn set(&mut self, done: u64) {
        let now = Instant::now();
        if self.due.is_none_or(|due| now < due) || done == 0 || done > self.total {
            return;
        }
        self.due = Some(now + Duration::from_millis(if self.is_terminal { 100 } else { 10_000 }));
        let left = (now - self.started).as_secs_f64() * (self.total - done) as f64 / done as f64;
        let left = clock(Duration::try_from_secs_f64(left).unwrap_or(Duration::MAX));
        let status = format!("{done}/{} {}, about {left} left", self.total, self.what);
        let filled = "#".repeat((done as f64 / self.total as f64 * BAR_WIDTH as f64) as usize);
        let _ = match self.is_terminal {
            true => write!(io::stderr(), "\r[{filled:-<0$}] {status}\x1b[K", BAR_WIDTH as usize),
            false => writeln!(io::stderr(), "{status}"),
        };
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_terminal && self.due.is_some() {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}
