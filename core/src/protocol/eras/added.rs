//! Fee schedules that a user adds, so that a new one needs no new release.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::Era;
use super::changes::day;
use crate::protocol::fee_schedule::{GainFee, Schedule};
use crate::protocol::network::Network;
use crate::text::{excerpt, is_deceptive};

const MAX_SCHEDULES: usize = 16;
const MAX_VOLUME_FACTORS: usize = 8;
const MAX_NAME_CHARACTERS: usize = 60;

/// Fee schedules to try before the built-in ones. The default adds none.
///
/// It deserializes from the file that `docs/eras.md` describes, or from the same in JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct FeeSchedules {
    #[serde(rename = "schedule", deserialize_with = "checked")]
    schedules: Vec<AddedSchedule>,
}

/// One schedule, with the days and the chains that it covers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct AddedSchedule {
    name: String,
    /// Its first day.
    from: Option<Day>,
    /// The day after its last.
    until: Option<Day>,
    /// Empty for all chains.
    #[serde(default)]
    networks: Vec<Network>,
    out_of_market: Option<GainFee>,
    in_market: Option<GainFee>,
    #[serde(default)]
    volume_factors: Vec<f64>,
}

impl FeeSchedules {
    pub(crate) fn is_empty(&self) -> bool {
        self.schedules.is_empty()
    }

    /// Those that may have been in force, the last in the file first.
    pub(super) fn covering<'a>(&'a self, era: Era<'_>) -> Vec<Schedule<'a>> {
        let covers = |added: &&AddedSchedule| {
            (added.networks.is_empty() || added.networks.contains(&era.network))
                && added.from.as_ref().is_none_or(|from| era.time >= from.start)
                && added.until.as_ref().is_none_or(|until| !era.is_dated || era.time < until.start)
        };
        let schedule = |added: &'a AddedSchedule| Schedule {
            name: &added.name,
            is_added: true,
            out_of_market: added.out_of_market,
            in_market: added.in_market,
            volume_factors: &added.volume_factors,
        };
        self.schedules.iter().rev().filter(covers).map(schedule).collect()
    }
}

fn checked<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<AddedSchedule>, D::Error> {
    let schedules = Vec::<AddedSchedule>::deserialize(deserializer)?;
    if !(1..=MAX_SCHEDULES).contains(&schedules.len()) {
        return Err(de::Error::custom(format!("give 1 to {MAX_SCHEDULES} schedules")));
    }
    for schedule in &schedules {
        let is_repeated = schedules.iter().filter(|it| it.name == schedule.name).count() > 1;
        let repeated = is_repeated.then(|| "give each schedule a name of its own".to_owned());
        if let Some(advice) = schedule.fault().or(repeated) {
            let name = excerpt(&schedule.name, MAX_NAME_CHARACTERS);
            return Err(de::Error::custom(format!("schedule \"{name}\": {advice}")));
        }
    }
    Ok(schedules)
}

impl AddedSchedule {
    /// What to correct, if the schedule cannot be used.
    fn fault(&self) -> Option<String> {
        let gain_fees = self.out_of_market.iter().chain(&self.in_market);
        let mut factors = gain_fees
            .flat_map(|fee| [fee.factor, fee.max_volume_factor])
            .chain(self.volume_factors.iter().copied());
        let days = self.from.as_ref().zip(self.until.as_ref());
        if self.name.trim().is_empty()
            || self.name.chars().count() > MAX_NAME_CHARACTERS
            || self.name.chars().any(|letter| letter.is_control() || is_deceptive(letter))
        {
            Some(format!("give it a name of 1 to {MAX_NAME_CHARACTERS} visible characters"))
        } else if days.is_some_and(|(from, until)| from.start >= until.start) {
            Some("`until` must be later than `from`".to_owned())
        } else if self.volume_factors.len() > MAX_VOLUME_FACTORS {
            Some(format!("give at most {MAX_VOLUME_FACTORS} volume factors"))
        } else {
            let wrong =
                factors.find(|factor| factor.is_sign_negative() || !(..1.0).contains(factor));
            wrong.map(|factor| {
                format!(
                    "the factor {factor} is not from 0 to below 1; write 2 basis points as 0.0002"
                )
            })
        }
    }
}

/// A day in UTC, written like 2027-01-15.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "WrittenDay", into = "String")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(with = "String"))]
struct Day {
    text: String,
    /// Seconds since 1970.
    start: u64,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "write a day like 2027-01-15")]
enum WrittenDay {
    Quoted(String),
    /// A TOML parser hands over a bare date as a table with one entry.
    Bare(BTreeMap<String, String>),
}

impl TryFrom<WrittenDay> for Day {
    type Error = &'static str;

    fn try_from(written: WrittenDay) -> Result<Self, Self::Error> {
        let text = match written {
            WrittenDay::Quoted(text) => text,
            WrittenDay::Bare(table) => table.into_values().collect(),
        };
        let start = start_of(&text).ok_or("write a day like 2027-01-15")?;
        Ok(Self { text, start })
    }
}

fn start_of(text: &str) -> Option<u64> {
    let (year, rest) = text.split_once('-')?;
    let (month, date) = rest.split_once('-')?;
    let date = jiff::civil::Date::new(year.parse().ok()?, month.parse().ok()?, date.parse().ok()?);
    let date = date.ok().filter(|date| date.year() >= 1970)?;
    let [month, day_of_month] = [date.month(), date.day()].map(|it| u64::from(it.unsigned_abs()));
    Some(day(u64::from(date.year().unsigned_abs()), month, day_of_month))
}

impl From<Day> for String {
    fn from(day: Day) -> Self {
        day.text
    }
}
