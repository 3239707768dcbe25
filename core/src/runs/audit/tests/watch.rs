//! The watch, through reorganisations, outages and kills.

use alloy_primitives::B256;
use serde_json::Value;

use super::world::{HEAD, WEBHOOK, World, access, plan, tx};
use crate::audit::Scope;
use crate::fetch::Millis;
use crate::runs::audit::{Error, News, WatchPlan, watch};
use crate::runs::{Pace, Run};
use crate::scan::Sighting;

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
        let mut world = World::with(&scenarios);
        world.host.kill_after = Some(steps);
        let mut killed = Watching::start(Vec::new());
        killed.go_on(&mut world, MINUTE);
        let was_killed = world.host.kill_after.take() == Some(0);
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

#[test]
fn a_log_that_comes_many_looks_late_is_still_told() {
    let mut world = World::with(&["direct"]);
    let late = world.settlements.remove(0);
    let mut watching = Watching::start(Vec::new());
    for head in late.block..late.block + 20 {
        world.head = head;
        watching.go_on(&mut world, MINUTE / 4);
    }
    world.settlements.push(late);
    world.head += 1;
    watching.go_on(&mut world, MINUTE);
    assert_eq!(briefs(&watching.lines), [event("settlement PASS", "direct")]);
}

#[test]
fn nodes_that_are_far_behind_or_stand_still_are_warned_of_once() {
    for (head, words) in [(HEAD - 100, "have not reached block 249"), (HEAD, "no new block since")]
    {
        let mut world = World::with(&[]);
        let mut watching = Watching::start(Vec::new());
        watching.go_on(&mut world, MINUTE);
        world.head = head;
        watching.go_on(&mut world, 20 * MINUTE);
        assert!(watching.notes.len() == 2 && watching.notes[1].contains(words), "{words}");
        world.head = HEAD + 1;
        watching.go_on(&mut world, MINUTE);
        assert_eq!(watching.notes[2..], ["working again"]);
    }
}

#[test]
fn what_was_waiting_is_told_after_the_clock_has_been_set_back_and_a_line_torn() {
    let mut world =
        World { failing: Some(("solver_competition", 404)), ..World::with(&["direct"]) };
    world.host.now = 1_000_000 * MINUTE;
    let mut ahead = Watching::start(Vec::new());
    ahead.go_on(&mut world, MINUTE / 2);
    assert!(ahead.lines.is_empty());
    world.host.files.values_mut().for_each(|file| file.extend(br#"{"found":{"wat"#));
    world.host.now = 0;
    world.failing = None;
    let mut corrected = Watching::start(Vec::new());
    corrected.go_on(&mut world, MINUTE);
    assert_eq!(briefs(&corrected.lines), [event("settlement PASS", "direct")]);
}

#[test]
fn an_alert_that_the_webhook_refuses_holds_up_no_other_and_is_kept() {
    let mut world = World::with(&["poor-price", "short-of-bid"]);
    world.unwelcome = Some(tx("poor-price"));
    let mut watching = Watching::start(Vec::new());
    watching.go_on(&mut world, MINUTE);
    assert_eq!(briefs(&world.alerts), [event("settlement VIOLATION", "short-of-bid")]);
    assert!(watching.notes.len() == 2 && watching.notes[1].contains("HTTP 400"));
    world.unwelcome = None;
    watching.go_on(&mut world, MINUTE);
    assert_eq!(briefs(&world.alerts[1..]), [event("settlement PASS", "poor-price")]);
}

#[test]
fn writes_grow_in_step_with_a_backlog_of_alerts_which_are_all_posted_in_the_end() {
    let written = |count: u8| {
        // No node has these transactions, so each ends as an alert.
        let unknown = |at: u8| Sighting { block: at.into(), tx: B256::repeat_byte(at) };
        let mut world = World { failing: Some(("alert", 503)), ..World::with(&[]) };
        world.settlements = (1..=count).map(unknown).collect();
        let options =
            WatchPlan { patience: 0, webhook: Some(WEBHOOK.to_owned()), ..WatchPlan::default() };
        let mut run = watch(&access(Pace::new(16, 0)), plan(Scope::Everything), options);
        world.drive(&mut run, 2 * MINUTE, drop);
        assert!(world.asked("alert") < usize::from(count) + 40);
        world.failing = None;
        world.drive(&mut run, MINUTE, drop);
        assert_eq!(world.alerts.len(), usize::from(count));
        world.host.written
    };
    assert!(written(200) < 25 * written(20));
}
