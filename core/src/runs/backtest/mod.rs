//! A backtest: from a window of blocks to a row for each auction in it.
//!
//! Describe it as a [`Backtest`], show it the lines of an earlier run if it is to continue one, and
//! drive the [`Run`] that [`Backtest::start`] gives. `docs/backtest-internals.md` has the stages.

mod archive;
mod gather;
mod layout;
mod orders;
mod plan;
mod pools;
mod replay;
mod resume;
mod runner;
mod single;
mod solvers;
mod store;
mod unsettled;
mod watch;
mod window;

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use sha2::{Digest, Sha256};

use self::resume::Earlier;
pub use self::single::Given;
use super::Run;
use crate::backtest::saved::Line;
use crate::backtest::{Options, SavedRunError, Settings, Summary};
use crate::fetch::{Millis, Sources};
use crate::scan::{Blocks, Dates, NodeError};

/// Writes the command that repeats a run, given its blocks and the archive that holds them, if any.
pub type Reproducer = Box<dyn Fn(Blocks, Option<&str>) -> String>;

/// What to backtest, and what its host has to offer.
#[non_exhaustive]
pub struct Backtest {
    /// All that shapes a row.
    settings: Settings,
    /// Which blocks to cover.
    pub window: Window,
    /// The places that the host has.
    pub storage: Storage,
    /// What shapes the report, and how many auctions are with the solvers at once.
    pub options: Options,
    /// How many fetches run at once. No more bodies than this wait in memory.
    pub workers: usize,
    /// How long the endpoints have for one fact.
    pub time_limit: Millis,
    /// The user's own anvil fork, which is reset to each auction's start block.
    pub fork: Option<Sources>,
    /// SHA-256 of these pieces in a row. Every body is hashed, so a host may bring a faster one.
    pub sha256: fn(&[&[u8]]) -> [u8; 32],
    /// Without it, the report names no command that repeats the run.
    pub reproducer: Option<Reproducer>,
    earlier: Earlier,
}

/// The blocks of a backtest. By default they are the last 2,000, or those of the selected auctions.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Window {
    /// The first block. It goes before the start of `dates`, which goes before `last_blocks`.
    pub from_block: Option<u64>,
    /// The last block, if there is a `from_block`. The default is the head.
    pub to_block: Option<u64>,
    /// A stretch of time. Its end stands in for the head.
    pub dates: Dates,
    /// This many blocks up to the head.
    pub last_blocks: Option<u64>,
    /// Only this part, counted from 1, of that many equal parts.
    pub shard: Option<(u64, u64)>,
    /// Only this many of the newest auctions; 0 for all.
    pub max_auctions: u64,
    /// Go on to follow the chain, with this pause between cycles.
    pub watch: Option<Millis>,
}

/// Which [places](super::Place) a host has. An archive is given by the name that reports call it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Storage {
    /// Whether there is a [`Cache`](super::Place::Cache).
    pub has_cache: bool,
    /// Whether there is an [`Output`](super::Place::Output), a file of JSON Lines.
    pub has_output: bool,
    /// The [`Archive`](super::Place::Archive) to write.
    pub archive: Option<String>,
    /// The archive to [`Replay`](super::Place::Replay).
    pub replay: Option<String>,
    /// The archive of [`Records`](super::Place::Records).
    pub records: Option<String>,
    /// The archive of [`Responses`](super::Place::Responses).
    pub responses: Option<String>,
}

/// What a backtest tells its host.
#[non_exhaustive]
pub enum News {
    /// Nothing stands in the way of the run. The output is untouched until now.
    Starting {
        /// The length to cut the output to now.
        kept_bytes: u64,
    },
    /// A remark on how the run is going.
    Note(String),
    /// How far a stage has got. Each stage begins with `done` at 0 and ends with it at `total`.
    Progress {
        /// What is counted, such as "auctions".
        unit: &'static str,
        /// How many are dealt with.
        done: u64,
        /// How many there are.
        total: u64,
    },
    /// A window has ended, whether finished or not, so there is a report to show.
    Closed {
        /// All rows and windows so far.
        results: Results,
        /// Whether it was cut short, and the output holds enough to continue it.
        can_resume: bool,
    },
}

/// The rows and windows of a run, which go on growing while it does.
#[derive(Clone)]
pub struct Results(Rc<RefCell<Summary>>);

impl Results {
    /// Their summary. Let go of it before the run is polled again.
    pub fn summary(&self) -> impl Deref<Target = Summary> {
        self.0.borrow()
    }
}

/// How a backtest ended.
#[non_exhaustive]
pub struct Outcome {
    /// All rows and windows.
    pub results: Results,
    /// Whether it was stopped with work in hand. A watch that is stopped between cycles was not.
    pub is_interrupted: bool,
}

/// Why a backtest cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BacktestError {
    /// The nodes cannot be used.
    #[error(transparent)]
    Node(#[from] NodeError),
    /// The blocks cannot be covered as asked.
    #[error("{0}")]
    Window(String),
    /// The one auction that was asked for cannot be replayed.
    #[error("{0}")]
    Auction(String),
    /// The fork cannot be used.
    #[error("{0}")]
    Fork(String),
    /// A solver does not listen.
    #[error("{0}")]
    Solver(String),
    /// The manifest of the archive to replay cannot be read, so its bodies cannot be checked.
    #[error("{0}")]
    Manifest(String),
    /// The earlier lines are those of a run with other settings.
    #[error(
        "it was not written by a run with these flags; repeat that run's flags, or drop --resume"
    )]
    OtherRun,
    /// The earlier lines cannot be used.
    #[error(transparent)]
    Saved(#[from] SavedRunError),
    /// A line could not be written.
    #[error("the run stopped; its finished rows are safe, so make room and add --resume: {0}")]
    Output(String),
}

impl Backtest {
    /// A backtest of the default window, which stores nothing.
    pub fn new(settings: Settings) -> Self {
        Self {
            earlier: Earlier::new(&settings),
            settings,
            window: Window::default(),
            storage: Storage::default(),
            options: Options::default(),
            workers: 8,
            time_limit: 60_000,
            fork: None,
            sha256: portable_sha256,
            reproducer: None,
        }
    }

    /// Takes in the next whole line of the output, which ends at byte `end`, so that this run
    /// continues the one that wrote it. Set the window first.
    pub fn continue_from(&mut self, line: &[u8], end: u64) -> Result<(), BacktestError> {
        let line = Line::parse(line);
        if self.window.watch.is_some() {
            self.earlier.read_line_of_watch(line, end)
        } else {
            self.earlier.read_line_of_window(line, end)
        }
    }

    /// The run, for a host to drive.
    pub fn start(self, sources: &Sources) -> Run<News, Result<Outcome, BacktestError>> {
        let sources = sources.clone();
        Run::new(|context| runner::run(self, sources, context))
    }
}

fn portable_sha256(pieces: &[&[u8]]) -> [u8; 32] {
    pieces.iter().fold(Sha256::new(), |hasher, piece| hasher.chain_update(piece)).finalize().into()
}
