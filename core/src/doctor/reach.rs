//! How far back a service's history goes.

use super::{Probe, Trial};
use crate::protocol::network::Network;

const DAY_MILLIS: u64 = 86_400_000;
/// The ages that are tried, in days.
const AGES: [(u64, &str); 4] = [(1, "a day"), (30, "30 days"), (90, "90 days"), (365, "a year")];
/// How many of them must work. Auction bodies are kept for 30 days.
const NEEDED: usize = 2;

/// The shorter ages at which state is also tried, in seconds. Most nodes keep it only for minutes.
const SHORT_AGES: [(u64, &str); 6] = [
    (15, "15 seconds"),
    (60, "a minute"),
    (240, "4 minutes"),
    (1_200, "20 minutes"),
    (3_600, "an hour"),
    (18_000, "5 hours"),
];

/// A block of the past.
#[derive(Clone, Copy, Debug)]
pub(super) struct Age {
    pub(super) name: &'static str,
    pub(super) block: u64,
    /// It only narrows down a short reach, and is not among those that are enough.
    is_short: bool,
}

/// The ages that the chain has, youngest first, going by its usual time between blocks.
pub(super) fn ages(network: Network, head: u64) -> Vec<Age> {
    let age = |(days, name): (u64, &'static str)| {
        let block = head.checked_sub(days * DAY_MILLIS / network.chain().block_millis)?;
        Some(Age { name, block, is_short: false })
    };
    let ages: Vec<_> = AGES.into_iter().filter_map(age).collect();
    if ages.is_empty() {
        vec![Age { name: "half the chain", block: head / 2, is_short: false }]
    } else {
        ages
    }
}

/// [`ages`], after the shorter ones that tell one ordinary node from another.
pub(super) fn ages_of_state(network: Network, head: u64) -> Vec<Age> {
    let long = ages(network, head);
    let age = |(seconds, name): (u64, &'static str)| {
        let block = head.checked_sub(seconds * 1000 / network.chain().block_millis)?;
        long.iter().all(|older| older.block < block).then_some(Age { name, block, is_short: true })
    };
    SHORT_AGES.into_iter().filter_map(age).chain(long.iter().copied()).collect()
}

/// Says how old the oldest thing was that a service gave. `loss` is what is missing without more.
pub(super) fn probe(
    feature: &'static str,
    trials: &[(Age, Result<(), String>)],
    loss: &str,
) -> Probe {
    let reached = trials.iter().rposition(|(_, trial)| trial.is_ok());
    let beyond = reached.map_or(0, |position| position + 1);
    let oldest = reached.and_then(|position| trials.get(position));
    let oldest =
        oldest.map(|(age, _)| format!("it goes back {}, to block {}", age.name, age.block));
    let missing = trials.get(beyond).and_then(|(age, trial)| {
        Some(format!("nothing from {} back: {}", age.name, trial.as_ref().err()?))
    });
    let detail = oldest.into_iter().chain(missing).collect::<Vec<_>>().join("; ");
    let needed = trials.iter().filter(|(age, _)| age.is_short).count() + NEEDED;
    let trial: Trial = if beyond >= needed.min(trials.len()) { Ok(detail) } else { Err(detail) };
    Probe::optional(feature, trial, loss)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::Status;

    #[test]
    fn history_is_enough_from_30_days_on_and_its_end_is_named() {
        let reaching = |oldest: u64| {
            let trial =
                |age: Age| (age, (age.block >= oldest).then_some(()).ok_or("pruned".into()));
            let trials: Vec<_> = ages(Network::Base, 20_000_000).into_iter().map(trial).collect();
            probe("old logs", &trials, "lost")
        };
        let day = reaching(19_000_000);
        assert_eq!(
            day.detail,
            "lost (it goes back a day, to block 19956800; nothing from 30 days back: pruned)"
        );
        assert_eq!([day.status, reaching(18_000_000).status], [Status::Lacking, Status::Works]);
        assert_eq!(reaching(0).detail, "it goes back a year, to block 4232000");
    }

    #[test]
    fn state_is_measured_down_to_minutes() {
        let keeping = |blocks: u64| {
            let trial = |age: Age| {
                (age, (20_000_000 - age.block <= blocks).then_some(()).ok_or("pruned".into()))
            };
            let trials: Vec<_> =
                ages_of_state(Network::Base, 20_000_000).into_iter().map(trial).collect();
            probe("old state", &trials, "lost")
        };
        let geth = "lost (it goes back 4 minutes, to block 19999880; nothing from 20 minutes back: pruned)";
        assert_eq!(keeping(128).detail, geth);
        assert_eq!(
            [keeping(50_000).status, keeping(2_000_000).status],
            [Status::Lacking, Status::Works]
        );
    }
}
