//! Two runs side by side, by score and by net earnings.

use serde_json::{Value, json};

use super::rows::*;
use super::scene::*;
use crate::backtest::meta::{Meta, Options};
use crate::backtest::{CompareError, CompareOptions, Comparison, Judgement, Metric, Summary};
use crate::report::Terminal;

fn run(auctions: u8, fee: u64, gas: Option<u64>) -> Summary {
    let rows = (0..auctions).map(|order| row(&auction(order, 500), [charging(order, fee, gas)]));
    saved(&numbered(rows))
}

fn compare(
    baseline: &Summary,
    candidate: &Summary,
    metric: Metric,
) -> Result<Comparison, CompareError> {
    let options = CompareOptions { metric, ..CompareOptions::default() };
    Comparison::with_options((baseline, None), (candidate, None), options)
}

fn text(comparison: &Comparison) -> String {
    flat(comparison.text(Terminal::default()))
}

#[test]
fn of_two_engines_with_one_route_the_one_that_charges_no_gas_is_better_on_score_and_worse_on_net() {
    let (honest, free) = (run(8, 100, Some(100)), run(8, 0, Some(100)));
    let [score, net] = [Metric::Score, Metric::Net].map(|it| compare(&honest, &free, it).unwrap());
    assert_eq!([score.judgement(), net.judgement()], [Judgement::Better, Judgement::Worse]);
    assert_eq!([score.is_regression(), net.is_regression()], [false, true]);
    for comparison in [score, net] {
        let json = serde_json::to_value(&comparison).unwrap();
        let keys = [
            "/score/difference_wei",
            "/net/difference_wei",
            "/metrics_differ",
            "/auctions_differing",
        ];
        assert_eq!(at(&json, keys), json!(["800", "-800", true, 8]));
        for shown in [text(&comparison), comparison.markdown()] {
            assert!(shown.contains("is better on score, and worse on net earnings"), "{shown}");
            assert!(shown.contains("auctions that differ"));
        }
    }
}

#[test]
fn unknown_earnings_decide_nothing() {
    let (known, unknown) = (run(8, 100, Some(100)), run(8, 0, None));
    assert!(matches!(compare(&known, &unknown, Metric::Net), Err(CompareError::NoEarnings)));
    let by_score = compare(&known, &unknown, Metric::Score).unwrap();
    assert_eq!(serde_json::to_value(&by_score).unwrap()["net"], Value::Null);
    assert!(text(&by_score).contains("net earnings : unknown"));
}

#[test]
fn a_verdict_without_some_rewards_stands_only_if_they_cannot_turn_it_round() {
    // No real bid shows the fees of the orders that are won here.
    let run = |solution: fn(u8) -> Option<Value>| {
        saved(&numbered((0..8).map(|order| row(&auction(20, 500), solution(order)))))
    };
    let honest = run(|order| Some(charging(order, 100, Some(100))));
    let free = run(|order| Some(charging(order, 0, Some(100))));
    let against = |baseline: &Summary| compare(baseline, &free, Metric::Net).unwrap();
    assert_eq!(against(&honest).judgement(), Judgement::Worse);
    assert!(text(&against(&honest)).contains("without the rewards of 8 auctions"));
    let silent = run(|_| None);
    assert_eq!(against(&silent).judgement(), Judgement::CannotTellYet);
}

#[test]
fn the_gate_fails_a_candidate_that_covers_too_few_auctions() {
    let baseline = run(20, 100, Some(100));
    let gate =
        |auctions| compare(&baseline, &run(auctions, 100, Some(100)), Metric::Score).unwrap();
    assert_eq!([18, 17].map(|auctions| gate(auctions).is_regression()), [false, true]);
    assert!(text(&gate(4)).contains("covers only 4 of the baseline's 20 auctions"));
    assert!(!compare(&run(4, 100, Some(100)), &baseline, Metric::Score).unwrap().is_regression());
}

#[test]
fn runs_with_the_same_results_are_called_identical_and_no_others() {
    let baseline = run(3, 100, Some(100));
    let against = |gas| text(&compare(&baseline, &run(3, 100, gas), Metric::Score).unwrap());
    assert!(against(Some(100)).contains("[IDENTICAL]"));
    assert!(against(Some(101)).contains("[CANNOT TELL YET]"));
}

#[test]
fn a_setting_that_differs_is_named() {
    let baseline = run(3, 100, Some(100));
    let mut candidate = run(3, 100, Some(100));
    let remarks =
        |candidate: &Summary| text(&compare(&baseline, candidate, Metric::Score).unwrap());
    assert!(!remarks(&candidate).contains("settings"));
    let mut settings = auction(P, 1).proposing(3).settings;
    settings.solvers = vec!["renamed".to_owned()];
    candidate.close(Meta::new(&settings, &stamp(), Options::default()));
    let remarks = remarks(&candidate);
    assert!(
        remarks.contains("max_solutions_to_propose is 1 in the baseline and 3 in the candidate.")
    );
    assert!(!remarks.contains("renamed"));
}
