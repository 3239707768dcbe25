//! How far back a service's history goes.

use super::{Probe, Trial};
use crate::protocol::network::Network;

const DAY_MILLIS: u64 = 86_400_000;
/// The ages that are tried, in days.
const AGES: [(u64, &str); 4] = [(1, "a day"), (30, "30 days"), (90, "90 days"), (365, "a year")];
/// How many of them must work. Auction bodies are kept for 30 days.
const NEEDED: usize = 2;

/// A block of the past.
#[derive(Clone, Copy, Debug)]
pub(super) struct Age {
    pub(super) name: &'static str,
    pub(super) block: u64,
}

/// The ages that the chain has, youngest first, going by its usual time between blocks.
pub(super) fn ages(network: Network, head: u64) -> Vec<Age> {
    let age = |(days, name): (u64, &'static str)| {
        let block = head.checked_sub(days * DAY_MILLIS / network.chain().block_millis)?;
        Some(Age { name, block })
    };
    let ages: Vec<_> = AGES.into_iter().filter_map(age).collect();
    if ages.is_empty() { vec![Age { name: "half the chain", block: head / 2 }] } else { ages }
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
    let trial: Trial = if beyond >= NEEDED.min(trials.len()) { Ok(detail) } else { Err(detail) };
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
}
