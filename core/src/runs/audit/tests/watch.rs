//! The watch, through reorganisations, outages and kills.

use serde_json::Value;

use super::world::{HEAD, WEBHOOK, World, access, plan, tx};
use crate::audit::Scope;
use crate::fetch::Millis;
use crate::runs::audit::{Error, News, WatchPlan, watch};
use crate::runs::{Pace, Run};

const MINUTE: Millis = 60_000;

/// A watch with its file of events, which outlives it.
struct Watching {
    run: Run<News, Result<(), Error>>,
    lines: Vec<Value>,
    notes: Vec<String>,
}

impl Watching {
    fn start(lines: Vec<Value>) -> Self {
        let options = WatchPlan {
            webhook: Some(WEBHOOK.to_owned()),
            last_line: lines.last().map_or_else(Vec::new, |line| line.to_string().into()),
            ..WatchPlan::default()
        };
        let run = watch(&access(Pace::new(4, 0)), plan(Scope::Everything), options);
        Self { run, lines, notes: Vec::new() }
    }

    fn go_on(&mut self, world: &mut World, duration: Millis) -> Option<Result<(), Error>> {
        world.drive(&mut self.run, duration, |news| match news {
            News::Event(event) => self.lines.push(serde_json::to_value(event).unwrap()),
            News::Note(note) => self.notes.push(note),
            _ => {}
        })
    }
}

fn briefs(events: &[Value]) -> Vec<String> {
    let brief = |event: &Value| {
        ["kind", "verdict", "tx_hash"].map(|key| event[key].as_str().unwrap_or("-")).join(" ")
    };
    events.iter().map(brief).collect()
}

fn event(what: &str, scenario: &str) -> String {
    format!("{what} {}", tx(scenario))
}

#[test]
fn a_reorganisation_moves_one_settlement_and_takes_back_the_alerts_of_those_it_drops() {
    let mut world = World::with(&["direct", "jit", "poor-price", "short-of-bid"]);
    world.finalized = 0;
    let mut watching = Watching::start(Vec::new());
    watching.go_on(&mut world, MINUTE);
    let alarming =
        [event("settlement PASS", "poor-price"), event("settlement VIOLATION", "short-of-bid")];
    assert_eq!((watching.lines.len(), briefs(&world.alerts)), (4, alarming.to_vec()));
    assert!(world.alerts[0]["text"].as_str().unwrap().contains("Warning: poor price."));

    world.forks.push(world.settlements[1].block);
    world.settlements.truncate(2);
    world.settlements[1].block = HEAD - 10;
    watching.go_on(&mut world, MINUTE);
    let mut dropped = [event("dropped -", "poor-price"), event("dropped -", "short-of-bid")];
    dropped.sort();
    assert_eq!(briefs(&world.alerts[2..]), dropped);
    assert_eq!(briefs(&watching.lines[4..6]), dropped);
    assert_eq!(briefs(&watching.lines[6..]), [event("moved PASS", "jit")]);
}

#[test]
fn a_kill_after_any_step_loses_nothing_and_repeats_no_line() {
    let scenarios = ["direct", "short-of-bid"];
    let expected =
        [event("settlement PASS", "direct"), event("settlement VIOLATION", "short-of-bid")];
    for steps in 1.. {
        let mut world = World { kill_after: Some(steps), ..World::with(&scenarios) };
        let mut killed = Watching::start(Vec::new());
        killed.go_on(&mut world, MINUTE);
        let was_killed = world.kill_after.take() == Some(0);
        let mut resumed = Watching::start(killed.lines);
        resumed.go_on(&mut world, MINUTE);
        world.alerts.dedup_by_key(|alert| alert["sequence"].clone());
        assert_eq!(briefs(&resumed.lines), expected, "killed after {steps}");
        assert_eq!(briefs(&world.alerts), expected[1..], "killed after {steps}");
        if !was_killed {
            return assert!(steps > 8);
        }
    }
}

#[test]
fn an_outage_is_told_once_and_skips_no_block() {
    for failing in ["eth_getBlockByNumber", "eth_getLogs", "alert"] {
        let mut world = World { failing: Some((failing, 403)), ..World::with(&["short-of-bid"]) };
        let mut watching = Watching::start(Vec::new());
        watching.go_on(&mut world, 10 * MINUTE);
        world.failing = None;
        watching.go_on(&mut world, MINUTE);
        assert_eq!((watching.lines.len(), world.alerts.len()), (1, 1));
        let [_, warning, recovery] = watching.notes.as_slice() else {
            panic!("{:?}", watching.notes)
        };
        assert!(warning.contains("HTTP 403") && recovery == "working again", "{warning}");
    }
}

#[test]
fn a_doubt_is_held_back_until_it_lifts_or_the_patience_runs_out() {
    for (lag, verdict) in [(5 * MINUTE, "PASS"), (11 * MINUTE, "UNCERTAIN")] {
        let failing = Some(("solver_competition", 404));
        let mut world = World { failing, ..World::with(&["direct"]) };
        let mut watching = Watching::start(Vec::new());
        watching.go_on(&mut world, lag);
        world.failing = None;
        watching.go_on(&mut world, 10 * MINUTE);
        assert_eq!(briefs(&watching.lines), [event(&format!("settlement {verdict}"), "direct")]);

        watching.run.stop();
        assert!(matches!(watching.go_on(&mut world, 0), Some(Ok(()))));
    }
}
