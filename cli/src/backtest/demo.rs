//! The A/B backtest of `cowitness demo`: an archive recorded on the tests' devnet, replayed to two
//! stand-in solvers.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Context, bail};
use cowitness_core::backtest::{MockSolver, Settings};
use cowitness_core::fetch::{Endpoints, Response, Sources};
use cowitness_core::report::Terminal;
use cowitness_core::runs::backtest::{Backtest, Outcome};
use cowitness_core::runs::{SolveCall, Solved, Step};
use cowitness_core::scan::Blocks;
use cowitness_core::{Env, Network};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::solvers::{millis_since, wall_clock};

/// Written by the ignored test `record_the_demo`.
const RECORDING: &[u8] = include_bytes!("../../demo/backtest.json.gz");
/// Each solver's name, and the basis points that it keeps.
const SOLVERS: [(&str, u16); 2] = [("current", 9), ("candidate", 4)];

/// An archive in one file.
#[derive(Deserialize)]
struct Recording {
    window: Blocks,
    /// The JSON of each of its files, by path.
    files: BTreeMap<String, Box<RawValue>>,
}

impl Recording {
    fn backtest(&self) -> Backtest {
        let mut settings = Settings::new(Network::Base, Env::Prod);
        settings.solvers = SOLVERS.map(|(name, _)| name.to_owned()).into();
        settings.records = true;
        settings.compete = true;
        let mut backtest = Backtest::new(settings);
        backtest.window.from_block = Some(self.window.0);
        backtest.window.to_block = Some(self.window.1);
        backtest.storage.replay = Some("demo".to_owned());
        backtest
    }

    /// Hosts the run. It has no endpoints, so it never has to wait.
    fn replay(&self) -> anyhow::Result<Outcome> {
        let mut endpoints = Endpoints::default();
        endpoints.public = false;
        let mut run = self.backtest().start(&Sources::new(&endpoints)?);
        let now = wall_clock() / 1000;
        loop {
            match run.poll(now) {
                Step::Done(outcome) => return Ok(outcome?),
                Step::Load(id, key) => {
                    let json = self.files.get(&key.path).map(|json| json.get().to_owned().into());
                    run.loaded(id, Ok(json));
                }
                Step::List(id, folder) => {
                    let prefix = format!("{}/", folder.path);
                    let names = self.files.keys().filter_map(|path| path.strip_prefix(&prefix));
                    run.listed(id, Ok(names.map(str::to_owned).collect()));
                }
                Step::Solve(id, call) => run.solved(id, solve(call)),
                Step::Emit(_) => {}
                _ => bail!("it needs more than its recording"),
            }
        }
    }
}

fn solve(call: SolveCall) -> Solved {
    let sent_at = wall_clock();
    let request = call.into_request(sent_at);
    let reply = |(_, fee_bps)| {
        let started = Instant::now();
        let answer = MockSolver::Pool { fee_bps }.answer(&request);
        let response = answer.map_or(Response::new(400, ""), |json| Response::new(200, json));
        (millis_since(started), Ok(response))
    };
    Solved { sent_at, replies: SOLVERS.map(reply).into() }
}

pub(crate) fn text(terminal: Terminal) -> anyhow::Result<String> {
    let replay = || {
        let json = std::io::read_to_string(flate2::read::GzDecoder::new(RECORDING))?;
        serde_json::from_str::<Recording>(&json)?.replay()
    };
    let results = replay().context("the demo is damaged")?.results;
    let report = results.summary().report().brief_text(terminal);
    let [(_, current), (_, candidate)] = SOLVERS;
    Ok(format!(
        "\n=== An A/B backtest (local chain) ===\n\n\
         Two solvers swap through a pool. One keeps {current} basis points, the other {candidate}.\n\n{report}\
         To backtest your own: cowitness backtest --since 1h --compete --solver-url <URL>\n"
    ))
}
