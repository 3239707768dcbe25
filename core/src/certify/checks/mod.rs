//! The checks. Each is a pure function from a case to a finding.

mod auction;
mod delivery;
mod execution;
mod fidelity;
mod hooks;
mod interactions;
mod limits;
mod orders;
mod score;
mod selection;
mod transaction;
mod value;
mod wrappers;

pub(super) use self::auction::is_late;
pub(super) use self::score::{Scores, scores};
use super::finding::{Check, Finding, Verdict};
use super::gather::Case;
use super::ledger::Entry;
use crate::facts::settlement::link::AuctionLink;
use crate::wire::transaction::Proof;

/// Passes that mean nothing if the transaction is not the one asked for.
const ON_TRANSACTION: [Check; 3] = [Check::Shape, Check::Binding, Check::Winner];

/// Passes that mean nothing if the logs are not those of the transaction.
const ON_LOGS: [Check; 7] = [
    Check::Winner,
    Check::Fidelity,
    Check::Limits,
    Check::Authorization,
    Check::Delivery,
    Check::Score,
    Check::Hooks,
];

/// Every finding, and the notes on what could not be verified.
pub(super) fn run(
    case: &Case<'_>,
    ledger: &[Entry],
    scores: &Scores,
) -> (Vec<Finding>, Vec<String>) {
    let mut findings = vec![Some(transaction::shape(case)), execution::status(case)];
    if case.route.settlements.is_empty() {
        findings
            .push((case.execution.proof == Proof::Forged).then(|| transaction::signatures(case)));
    } else {
        let each = |check: fn(&Case<'_>, &AuctionLink<'_>) -> Option<Finding>| {
            on_each_link(case, |link| check(case, link))
        };
        let score = score::check(scores);
        let is_score_reproduced = score.verdict == Verdict::Pass;
        let fidelity = || on_each_link(case, |it| fidelity::check(case, it, is_score_reproduced));
        let succeeded = case.execution.succeeded();
        let traded = !case.fills.is_empty();
        findings.extend([
            each(auction::binding),
            each(auction::winner),
            succeeded.then(fidelity).flatten(),
            traded.then(|| orders::limits(case)),
            traded.then(|| each(value::surplus)).flatten(),
            each(auction::timeliness),
            each(auction::competition),
            execution::authorization(case),
            traded.then(|| value::ledger(ledger)),
            traded.then(|| delivery::check(case)),
            traded.then(|| orders::authenticity(case)),
            succeeded.then(|| interactions::check(case)),
            traded.then(|| value::price(ledger)),
            succeeded.then(|| value::buffer(case)).flatten(),
            Some(transaction::signatures(case)),
            traded.then_some(score),
            traded.then(|| hooks::check(case)),
            succeeded.then(|| each(selection::check)).flatten(),
            Some(transaction::finality(case)),
        ]);
    }
    findings.push(case.best_price.clone());
    let findings = findings.into_iter().flatten().map(|finding| discount(case, finding)).collect();
    (findings, limits::notes(case))
}

/// Whether it is proven that the settlement did not deliver what the winning bid promised.
pub(super) fn is_bid_broken(case: &Case<'_>, link: &AuctionLink<'_>) -> bool {
    // The ledger is made before the score is judged, so the score counts as unconfirmed here.
    let finding = fidelity::check(case, link, false).map(|finding| discount(case, finding));
    link.matched().is_some_and(|matched| matched.doubt.is_none())
        && finding.is_some_and(|finding| finding.verdict == Verdict::Violation)
}

/// The gravest finding on any of the transaction's auctions. A record in doubt accuses nobody.
fn on_each_link(
    case: &Case<'_>,
    check: impl Fn(&AuctionLink<'_>) -> Option<Finding>,
) -> Option<Finding> {
    Finding::gravest(case.links.iter().filter_map(|link| {
        let finding = check(link)?;
        Some(match link.matched().and_then(|matched| matched.doubt) {
            Some(doubt) if finding.verdict == Verdict::Violation => withdrawn(finding, doubt),
            _ => finding,
        })
    }))
}

/// Data that is unproven cannot accuse, and data that is disproven cannot clear.
fn discount(case: &Case<'_>, finding: Finding) -> Finding {
    let proof = case.execution.proof;
    let check = finding.check;
    let reason = match (finding.verdict, proof, case.conflict) {
        (Verdict::Violation, Proof::Forged, _) => {
            "the node's copy of the transaction is not authentic"
        }
        (Verdict::Violation, Proof::Unhashable, _) => {
            "the node's copy of the transaction cannot be checked against its hash"
        }
        (Verdict::Violation, _, Some(conflict)) => conflict,
        (Verdict::Pass, Proof::Forged, _) if ON_TRANSACTION.contains(&check) => {
            "the node's copy of the transaction is not authentic"
        }
        (Verdict::Pass, _, Some(conflict)) if ON_LOGS.contains(&check) => conflict,
        _ => return finding,
    };
    withdrawn(finding, reason)
}

fn withdrawn(finding: Finding, reason: &str) -> Finding {
    let detail = format!("Not established, because {reason}. As served: {}", finding.detail);
    Finding { verdict: Verdict::Uncertain, detail, ..finding }
}

/// `a`, `a and b`, `a, b, c and 4 more`.
fn list(items: impl IntoIterator<Item = String>) -> String {
    const SHOWN: usize = 3;
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > SHOWN + 1 {
        let hidden = items.split_off(SHOWN).len();
        items.push(format!("{hidden} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}
