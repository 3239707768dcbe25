//! A whole backtest over a released archive, in frozen time. The parity test includes this file, so
//! it must compile for WebAssembly.

use cowitness_core::backtest::{MockSolver, Settings};
use cowitness_core::fetch::{Endpoints, Millis, Response, Sources};
use cowitness_core::runs::backtest::Backtest;
use cowitness_core::runs::{SolveCall, Solved, Step};
use cowitness_core::{Env, Network};
use include_dir::{Dir, include_dir};

static ARCHIVE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/released/0.1.0/bodies");
const BLOCKS: [u64; 2] = [42, 176];
/// A little after the last of those blocks.
const NOW: Millis = 1_790_002_800_000;
/// Each solver's name, and the basis points that it keeps.
const SOLVERS: [(&str, u16); 2] = [("current", 9), ("candidate", 4)];

fn backtest() -> Backtest {
    let mut settings = Settings::new(Network::Base, Env::Prod);
    settings.solvers = SOLVERS.map(|(name, _)| name.to_owned()).into();
    settings.records = true;
    settings.compete = true;
    let mut backtest = Backtest::new(settings);
    backtest.window.from_block = Some(BLOCKS[0]);
    backtest.window.to_block = Some(BLOCKS[1]);
    backtest.options.readiness = true;
    backtest.storage.replay = Some("bodies".to_owned());
    backtest.storage.has_output = true;
    backtest
}

fn solve(call: SolveCall) -> Solved {
    let sent_at = NOW * 1000;
    let request = call.into_request(sent_at);
    let reply = |(_, fee_bps)| {
        let answer = MockSolver::Pool { fee_bps }.answer(&request).unwrap();
        (25, Ok(Response::new(200, answer)))
    };
    Solved { sent_at, replies: SOLVERS.map(reply).into() }
}

/// The run's JSON Lines, and its report as HTML and as text.
pub(crate) fn forms() -> [String; 3] {
    let mut endpoints = Endpoints::default();
    endpoints.public = false;
    let mut run = backtest().start(&Sources::new(&endpoints).unwrap());
    let mut lines = String::new();
    let outcome = loop {
        match run.poll(NOW) {
            Step::Done(outcome) => break outcome.unwrap(),
            Step::Load(id, key) => {
                run.loaded(id, Ok(ARCHIVE.get_file(key.path).map(|file| file.contents().into())));
            }
            Step::List(id, key) => {
                let files = ARCHIVE.get_dir(key.path).into_iter().flat_map(Dir::files);
                let names =
                    files.map(|file| file.path().file_name().unwrap().display().to_string());
                run.listed(id, Ok(names.collect()));
            }
            Step::Append(id, _, line) => {
                lines += &(line + "\n");
                run.stored(id, Ok(()));
            }
            Step::Solve(id, call) => run.solved(id, solve(call)),
            Step::Emit(_) => {}
            _ => panic!("the backtest needs more than its archive"),
        }
    };
    let summary = outcome.results.summary();
    let report = summary.report();
    [lines, report.html_fragment(), report.text(Default::default())]
}
