//! `certify`, `auction`, `audit` and `backtest` give one account of every devnet scenario, from
//! sound sources and from damaged ones.

#![cfg(unix)]

mod accounts;
mod forgeries;
#[allow(dead_code, reason = "shared with the backtester's tests")]
#[path = "../backtest/server.rs"]
mod server;
mod sources;
mod staging;
#[allow(dead_code, reason = "shared with the other tests")]
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;

use accounts::{Account, Accounts};
use serde_json::Value;
use sources::{DEVNET, Damage, Desk};

/// Where a command means to differ from `certify`.
struct Difference {
    why: &'static str,
    commands: &'static [&'static str],
    scenarios: &'static [&'static str],
    facts: &'static [&'static str],
    /// Under which damage. Empty for any.
    damages: &'static [Damage],
}

const MONEY: &[&str] = &["surplus", "protocol_fee", "partner_fee"];

const DIFFERENCES: &[Difference] = &[
    Difference {
        why: "an auction's audit values what was bid, and a certificate what was delivered",
        commands: &["auction"],
        scenarios: &["short-of-bid", "wrapped-short-of-bid", "extra-order", "empty-settlement"],
        facts: MONEY,
        damages: &[],
    },
    Difference {
        why: "an auction's audit names who won, and a certificate who sent the settlement",
        commands: &["auction"],
        scenarios: &["wrong-winner", "wrapped-wrong-winner"],
        facts: &["solver"],
        damages: &[],
    },
    Difference {
        why: "a backtest reads no bid into the calldata's fee, and a certificate sets a shortfall apart",
        commands: &["backtest"],
        scenarios: &["short-of-bid", "wrapped-short-of-bid"],
        facts: &["fees_wei"],
        damages: &[],
    },
    Difference {
        why: "the calldata of swap() holds no amounts, so a certificate rests on the node's logs",
        commands: &["auction"],
        scenarios: &["swap"],
        facts: MONEY,
        damages: &[Damage::AlteredTrades],
    },
    Difference {
        why: "a bid rounds an order once, and a settlement rounds each of its trades",
        commands: &["auction"],
        scenarios: &["repeated-uid"],
        facts: MONEY,
        damages: &[],
    },
    Difference {
        why: "an auction's audit covers only the settlement that the API links, which is the first",
        commands: &["auction"],
        scenarios: &["two-auctions", "two-settlements"],
        facts: &["surplus", "protocol_fee", "partner_fee", "score"],
        damages: &[],
    },
    Difference {
        why: "a backtest skips a transaction whose call names an auction without a body",
        commands: &["backtest"],
        scenarios: &["wrong-auction", "wrapped-wrong-auction"],
        facts: &["has_trades"],
        damages: &[],
    },
    Difference {
        why: "on the shared contract, only the API's link makes a settlement staging's",
        commands: &["audit", "backtest"],
        scenarios: &[
            "not-indexed",
            "swap",
            "extra-order",
            "wrong-winner",
            "wrapped-wrong-winner",
            "wrong-auction",
            "wrapped-wrong-auction",
        ],
        facts: &["has_trades"],
        damages: &[Damage::StagingOnProduction],
    },
    Difference {
        why: "an auction's audit is told that it is staging's, and finds unlinked wins on the chain",
        commands: &["auction"],
        scenarios: &["not-indexed", "swap", "extra-order", "wrong-winner", "wrapped-wrong-winner"],
        facts: &[
            "auction_id",
            "surplus",
            "protocol_fee",
            "partner_fee",
            "score",
            "score_is_reproduced",
        ],
        damages: &[Damage::StagingOnProduction],
    },
];

/// Amounts in wei are sums of rounded parts, so they may differ by a few atoms' worth.
fn agree(fact: &str, ours: &Value, theirs: &Value) -> bool {
    match (ours.as_f64(), theirs.as_f64()) {
        (Some(ours), Some(theirs)) if fact.ends_with("_wei") => {
            (ours - theirs).abs() <= ours / 10_000.0
        }
        _ => ours == theirs,
    }
}

/// The facts that both accounts state and that differ.
fn differing<'a>(certified: &'a Account, other: &'a Account) -> impl Iterator<Item = &'a str> {
    let differs = |fact: &&str| {
        certified.get(fact).zip(other.get(fact)).is_some_and(|(a, b)| !agree(fact, a, b))
    };
    other.keys().copied().filter(differs)
}

/// Holds each command against `certify`, and returns the reasons of the differences that showed.
fn compare(damage: Damage) -> BTreeSet<&'static str> {
    let desk = Desk::new(damage);
    let accounts = Accounts::gather(&desk);
    let mut shown = BTreeSet::new();
    let mut unnamed = Vec::new();
    for scenario in DEVNET.scenarios() {
        let certified = accounts.certify(scenario);
        for (command, other) in accounts.others(scenario, &certified) {
            for fact in differing(&certified, &other) {
                let named = DIFFERENCES.iter().find(|row| {
                    row.commands.contains(&command)
                        && row.scenarios.contains(&scenario.name)
                        && row.facts.contains(&fact)
                        && (row.damages.is_empty() || row.damages.contains(&damage))
                });
                match named {
                    Some(row) => drop(shown.insert(row.why)),
                    None => unnamed.push(format!(
                        "{}: {fact} is {} by certify, {} by {command}",
                        scenario.name, certified[fact], other[fact]
                    )),
                }
            }
        }
    }
    assert!(unnamed.is_empty(), "with {damage:?}:\n{}", unnamed.join("\n"));
    if damage == Damage::None {
        accounts.assert_complete();
    }
    shown
}

#[test]
fn the_four_commands_agree_but_for_the_named_differences() {
    sources::prepare_traces();
    let mut shown = BTreeSet::new();
    for pair in Damage::ALL.chunks(2) {
        std::thread::scope(|scope| {
            let runs: Vec<_> = pair.iter().map(|damage| scope.spawn(|| compare(*damage))).collect();
            shown.extend(runs.into_iter().flat_map(|run| run.join().unwrap()));
        });
    }
    for row in DIFFERENCES {
        assert!(shown.contains(row.why), "this difference is gone: {}", row.why);
    }
}
