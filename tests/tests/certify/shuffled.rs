//! Seeded properties: sources that repeat, drop, reorder and swap what they serve accuse no honest
//! solver, and clear no dishonest one.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use cowitness_core::certify::{Certificate, Verdict, certify};
use cowitness_devnet::Scenario;
use cowitness_tests::host::Recording;
use proptest::collection::btree_map;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

use crate::support::*;

const CASES_PER_SCENARIO: u32 = 8;
const PLAIN_PASS: &str = "This settlement did what its auction promised.";

static RECORDING: LazyLock<Recording> = LazyLock::new(Recording::default);

/// Each scenario with its untouched answers, from which foreign elements are taken.
static DONORS: LazyLock<Vec<(&Scenario, Vec<Exchange>)>> = LazyLock::new(|| {
    let answers =
        |scenario: &'static Scenario| (scenario, run(scenario, NODE, untouched).exchanges);
    DEVNET.scenarios().iter().map(answers).collect()
});

fn run(
    scenario: &Scenario,
    node: &str,
    tamper: impl FnMut(&mut Exchange),
) -> Run<Option<Certificate>> {
    let session = certify(&sources(&[node]), on_base(scenario.tx));
    let Run { output, exchanges, elapsed } = RECORDING.run(&DEVNET, session, tamper).unwrap();
    Run { output: output.ok().map(|bundle| bundle.certificate().clone()), exchanges, elapsed }
}

/// What is damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Logs,
    Bids,
    OrdersOfTheBid,
    OrdersOfTheAuction,
    Orders,
    HooksOfTheOrder,
    Trades,
    Link,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Repeat,
    RepeatAll,
    Drop,
    Reorder,
    /// For an element of another settlement's answer.
    Swap,
}

#[derive(Clone, Copy, Debug)]
struct Damage {
    action: Action,
    first: Index,
    second: Index,
    donor: Index,
}

impl Target {
    fn is_in(self, exchange: &Exchange) -> bool {
        let request = match self {
            Self::Logs => RECEIPT,
            Self::Bids | Self::OrdersOfTheBid | Self::OrdersOfTheAuction | Self::Link => RECORD,
            Self::Orders | Self::HooksOfTheOrder => ORDER,
            Self::Trades => "trades",
        };
        exchange.is(request) && exchange.status == 200
    }

    /// The list in an answer, or `None` where the target is the whole answer or is not there.
    fn list(self, answer: &mut Value) -> Option<&mut Vec<Value>> {
        let list = match self {
            Self::Logs => answer.get_mut("logs")?,
            Self::Bids => answer.get_mut("solutions")?,
            Self::OrdersOfTheBid => {
                let bids = answer.get_mut("solutions")?.as_array_mut()?;
                bids.iter_mut().rfind(|bid| bid["isWinner"] == true)?.get_mut("orders")?
            }
            Self::OrdersOfTheAuction => answer.pointer_mut("/auction/orders")?,
            Self::HooksOfTheOrder => answer.pointer_mut("/interactions/post")?,
            Self::Orders | Self::Trades => answer,
            Self::Link => return None,
        };
        list.as_array_mut()
    }
}

impl Damage {
    /// Another settlement's answer of the same kind.
    fn foreign(self, target: Target) -> Option<(&'static Scenario, Value)> {
        let (donor, exchanges) = self.donor.get(&DONORS[..]);
        let mut exchange = exchanges.iter().find(|exchange| target.is_in(exchange))?.clone();
        Some((*donor, exchange.result().take()))
    }

    fn apply(self, target: Target, scenario: &Scenario, exchange: &mut Exchange) {
        if !target.is_in(exchange) {
            return;
        }
        if let Some(list) = target.list(exchange.result()) {
            self.on_list(target, list);
        } else if matches!(target, Target::Link | Target::Orders) {
            self.on_whole(target, scenario, exchange);
        }
    }

    fn on_list(self, target: Target, list: &mut Vec<Value>) {
        if list.is_empty() {
            return;
        }
        let first = self.first.index(list.len());
        let second = self.second.index(list.len());
        match self.action {
            Action::Repeat => list.insert(second, list[first].clone()),
            Action::RepeatAll => list.extend_from_within(..),
            Action::Drop => drop(list.remove(first)),
            Action::Reorder => list.swap(first, second),
            Action::Swap => {
                let Some((_, mut answer)) = self.foreign(target) else { return };
                if let Some(foreign) = target.list(&mut answer).filter(|list| !list.is_empty()) {
                    list[first] = foreign[self.second.index(foreign.len())].clone();
                }
            }
        }
    }

    /// Loses an order or a link, or serves another in its place as though it were this one's.
    fn on_whole(self, target: Target, scenario: &Scenario, exchange: &mut Exchange) {
        // Half the time, a record can still be had by its id.
        if target == Target::Link && self.first.index(2) == 0 && !exchange.is("by_tx_hash") {
            return;
        }
        match (self.action, self.foreign(target)) {
            (Action::Drop, _) | (_, None) => exchange.refuse(404),
            (_, Some((donor, answer))) => {
                let text =
                    answer.to_string().replace(&donor.tx.to_string(), &scenario.tx.to_string());
                *exchange.result() = serde_json::from_str(&text).unwrap();
            }
        }
    }
}

/// Up to three targets, each damaged once in every answer that holds it.
fn damages() -> impl Strategy<Value = BTreeMap<Target, Damage>> {
    use Target::{
        Bids, HooksOfTheOrder, Link, Logs, Orders, OrdersOfTheAuction, OrdersOfTheBid, Trades,
    };
    let targets =
        vec![Logs, Bids, OrdersOfTheBid, OrdersOfTheAuction, Orders, HooksOfTheOrder, Trades, Link];
    let actions =
        vec![Action::Repeat, Action::RepeatAll, Action::Drop, Action::Reorder, Action::Swap];
    let damage = (select(actions), any::<(Index, Index, Index)>())
        .prop_map(|(action, (first, second, donor))| Damage { action, first, second, donor });
    btree_map(select(targets), damage, 1..=3)
}

/// Holds `is_right` against every honest scenario, or every dishonest one, with and without a trace.
/// `SHUFFLED_CASES` sets another number of cases for each.
fn on_every_scenario(honest: bool, is_right: fn(&Certificate) -> bool) {
    let cases = std::env::var("SHUFFLED_CASES").map_or(CASES_PER_SCENARIO, |n| n.parse().unwrap());
    for (seed, scenario) in (1..).zip(DEVNET.scenarios()).filter(|(_, it)| it.honest == honest) {
        let config = ProptestConfig {
            cases,
            rng_seed: RngSeed::Fixed(seed),
            failure_persistence: None,
            max_shrink_iters: 20,
            ..ProptestConfig::default()
        };
        let inputs = (select(vec![NODE, TRACELESS_NODE]), damages());
        let outcome = TestRunner::new(config).run(&inputs, |(node, damages)| {
            let damage = |exchange: &mut Exchange| {
                damages.iter().for_each(|(target, it)| it.apply(*target, scenario, exchange));
            };
            let certificate = run(scenario, node, damage).output.unwrap();
            let text = || certificate.to_text(Default::default(), false);
            prop_assert!(is_right(&certificate), "{}", text());
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{}: {failure}", scenario.name));
    }
}

#[test]
fn shuffled_answers_never_accuse_an_honest_solver() {
    on_every_scenario(true, |certificate| certificate.overall() != Verdict::Violation);
}

#[test]
fn shuffled_answers_never_give_a_dishonest_solver_a_plain_pass() {
    on_every_scenario(false, |it| it.summary() != PLAIN_PASS || it.warnings().count() > 0);
}
