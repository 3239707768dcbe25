use alloy_primitives::{Address, B256, U256};
use serde_json::{Value, json};

use super::{Era, FeeSchedules, day};
use crate::protocol::network::Network;
use crate::protocol::order::OrderUid;
use crate::protocol::reward::{NoTerms, UpperCap};
use crate::protocol::score::ScoreRule;
use crate::protocol::winners::SelectionRule::{AllPairs, ScoringPairs, SingleWinner};

fn on(time: u64) -> Era<'static> {
    Era::new(Network::Base, Some(time), [])
}

fn names(era: Era<'_>) -> Vec<&str> {
    era.fee_schedules().iter().map(|schedule| schedule.name).collect()
}

fn added(schedule: Value) -> Result<FeeSchedules, String> {
    serde_json::from_value(json!({ "schedule": [schedule] })).map_err(|error| error.to_string())
}

#[test]
fn a_day_starts_when_the_calendar_says() {
    for (year, month, date) in [(1970, 1, 1), (2024, 2, 29), (2024, 3, 1), (2100, 12, 31)] {
        let start: jiff::Timestamp = format!("{year}-{month:02}-{date:02}T00:00Z").parse().unwrap();
        assert_eq!(day(year, month, date), start.as_second().unsigned_abs());
    }
}

#[test]
fn around_a_change_both_rules_are_tried_and_the_likelier_first() {
    assert_eq!(names(on(day(2023, 11, 14))), ["2021"]);
    assert_eq!(names(on(day(2025, 3, 3))), ["April 2024"]);
    assert_eq!(names(on(day(2025, 11, 22))), ["April 2024", "November 2025"]);
    assert_eq!(names(on(day(2025, 11, 28))), ["November 2025", "April 2024"]);
    assert_eq!(names(on(day(2026, 12, 1))), ["late 2026", "February 2026"]);
    assert_eq!(on(day(2025, 3, 3)).selection_rules(), [SingleWinner]);
    assert_eq!(on(day(2025, 7, 20)).selection_rules(), [AllPairs, SingleWinner]);
    assert_eq!(on(day(2026, 11, 18)).selection_rules(), [ScoringPairs, AllPairs]);
    assert_eq!(on(day(2026, 3, 1)).score_rules(), [ScoreRule::TODAY]);
}

#[test]
fn without_a_date_the_first_expiry_rules_out_what_came_later() {
    let expiring = |time: u64| OrderUid::new(B256::ZERO, Address::ZERO, time.try_into().unwrap());
    let open = [day(2030, 1, 1), day(2024, 6, 15), 0].map(expiring);
    let era = Era::new(Network::Base, None, open);
    assert_eq!(names(era), ["April 2024", "January 2024", "2021"]);
    assert!(era.confirms_single_winners());
    let undated = Era::new(Network::Base, None, []);
    assert_eq!(undated.selection_rules(), [ScoringPairs, AllPairs, SingleWinner]);
    assert!(!undated.confirms_single_winners());
}

#[test]
fn a_rewards_cap_goes_by_date_and_chain() {
    let cap =
        |network, time| Era::new(network, Some(time), []).reward_terms().map(|it| it.upper_cap);
    let flat = |wei: u128| Ok(UpperCap::Flat(U256::from(wei)));
    assert_eq!(cap(Network::Mainnet, day(2023, 6, 1)), Err(NoTerms::GasRefunded));
    assert_eq!(cap(Network::Mainnet, day(2024, 6, 1)), flat(12_000_000_000_000_000));
    assert_eq!(cap(Network::Gnosis, day(2024, 6, 1)), Err(NoTerms::Unpublished));
    assert_eq!(cap(Network::Polygon, day(2025, 9, 1)), flat(40_000_000_000_000_000_000));
    assert_eq!(cap(Network::Base, day(2026, 1, 1)), Ok(UpperCap::FeePercent(100)));
    assert_eq!(cap(Network::Base, day(2026, 5, 1)), Ok(UpperCap::FeePercent(50)));
    assert_eq!(cap(Network::Sepolia, day(2026, 5, 1)), Err(NoTerms::TestNetwork));
}

#[test]
fn an_added_schedule_comes_first_on_its_own_days_and_chains() {
    let schedule =
        json!({ "name": "new", "from": "2027-01-15", "until": "2027-02-01", "networks": ["Base"] });
    let schedules = added(schedule).unwrap();
    let is_first =
        |network, time| names(Era::new(network, Some(time), []).with(&schedules))[0] == "new";
    assert!(is_first(Network::Base, day(2027, 1, 15)));
    assert!(!is_first(Network::Base, day(2027, 1, 15) - 1));
    assert!(!is_first(Network::Base, day(2027, 2, 1)));
    assert!(!is_first(Network::Gnosis, day(2027, 1, 20)));
    let saved = serde_json::to_string(&schedules).unwrap();
    assert_eq!(serde_json::from_str::<FeeSchedules>(&saved).unwrap(), schedules);
}

#[test]
fn a_schedule_that_cannot_be_meant_is_refused_with_its_cause() {
    let faults = [
        (json!({ "name": "a", "volume_factors": [2] }), "write 2 basis points as 0.0002"),
        (json!({ "name": "a", "in_market": { "factor": -0.5, "max_volume_factor": 0 } }), "-0.5"),
        (json!({ "name": "a", "volume_factor": [0.1] }), "unknown field `volume_factor`"),
        (json!({ "name": "a", "from": "2027-02-30" }), "like 2027-01-15"),
        (json!({ "name": "a", "from": "2027-02-01", "until": "2027-02-01" }), "later than"),
        (json!({ "name": "a\u{1b}[2J" }), "visible characters"),
    ];
    for (schedule, cause) in faults {
        let error = added(schedule).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
