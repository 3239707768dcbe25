//! What a watch raises an alert for.

use std::str::FromStr;

use alloy_primitives::U256;

use super::event::{Event, EventKind};
use crate::certify::Verdict;
use crate::payout::Amount;
use crate::protocol::math::E18;
use crate::scan::Period;

/// No loss of this many whole coins is meant, so such a number was meant as wei.
const TOO_MANY_COINS: u64 = 1_000_000_000;

/// The kinds of alert that are on. It parses from a list such as
/// `unsettled,late,violation,slippage:0.01,silent:30m`.
///
/// By default they are `violation`, `uncertain`, `warning` and `unsettled`. A late settlement is
/// UNCERTAIN, so those cover it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AlertOn {
    violation: bool,
    uncertain: bool,
    warning: bool,
    pub(crate) unsettled: bool,
    pub(crate) late: bool,
    /// The loss in wei from which one settlement's slippage is told.
    pub(crate) slippage: Option<U256>,
    /// How long a solver may go without a win, in seconds.
    pub(crate) silent: Option<u64>,
}

/// A list of alerts that cannot be read. The text names the entry and what to write.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadAlert(String);

impl Default for AlertOn {
    fn default() -> Self {
        Self { violation: true, uncertain: true, warning: true, unsettled: true, ..Self::NOTHING }
    }
}

/// `0.01` in the chain's coin, or `10000000000000000wei`.
fn wei(text: &str) -> Option<U256> {
    if let Some(digits) = text.strip_suffix("wei") {
        let digits = digits.trim();
        return U256::from_str_radix(digits, 10).ok().filter(|_| !digits.is_empty());
    }
    let Amount(wei) = text.strip_suffix("eth").unwrap_or(text).parse().ok()?;
    (wei < U256::from(TOO_MANY_COINS) * E18).then_some(wei)
}

impl FromStr for AlertOn {
    type Err = BadAlert;

    fn from_str(list: &str) -> Result<Self, BadAlert> {
        let bad = |advice: &str| BadAlert(advice.to_owned());
        let mut on = Self::NOTHING;
        for entry in list.to_ascii_lowercase().split([',', ';']).map(str::trim) {
            let (name, value) = entry.split_once([':', '=']).unwrap_or((entry, ""));
            match (name.trim(), value.trim()) {
                ("", "") => {}
                ("violation", "") => on.violation = true,
                ("uncertain", "") => on.uncertain = true,
                ("warning", "") => on.warning = true,
                ("unsettled", "") => on.unsettled = true,
                ("late", "") => on.late = true,
                ("slippage", amount) => {
                    let advice = "give slippage a loss in the chain's coin, such as slippage:0.01, or in wei, such as slippage:5000wei";
                    on.slippage = Some(wei(amount).ok_or_else(|| bad(advice))?);
                }
                ("silent", period) => {
                    let advice = "give silent a number and a unit, such as silent:30m";
                    on.silent = Some(period.parse::<Period>().map_err(|_| bad(advice))?.seconds);
                }
                _ => return Err(bad(Self::CHOICES)),
            }
        }
        if on == Self::NOTHING { Err(bad(Self::CHOICES)) } else { Ok(on) }
    }
}

impl AlertOn {
    const CHOICES: &str = "choose among unsettled, late, violation, uncertain, warning, slippage:AMOUNT and silent:PERIOD, with commas between";
    const NOTHING: Self = Self {
        violation: false,
        uncertain: false,
        warning: false,
        unsettled: false,
        late: false,
        slippage: None,
        silent: None,
    };

    /// Whether one of them can be raised only for a solver's wins.
    pub fn needs_solver(&self) -> bool {
        self.unsettled || self.slippage.is_some() || self.silent.is_some()
    }

    /// Takes the alert off an event about a settlement, unless it is of a kind that is on. With
    /// `has_solver`, a late win is an event of its own, which knows its penalty.
    pub(crate) fn sift(&self, event: &mut Event, has_solver: bool) {
        let row = &event.row;
        event.alert &= match event.kind {
            EventKind::Settlement => {
                let by_verdict = match row.verdict {
                    Some(Verdict::Violation) => self.violation,
                    Some(Verdict::Pass) => false,
                    _ => self.uncertain,
                };
                by_verdict
                    || (self.warning && !row.warnings.is_empty())
                    || (self.late && !has_solver && row.late_by_blocks.is_some())
            }
            // These take back what a settlement's alert said.
            EventKind::Dropped | EventKind::Moved => {
                self.violation || self.uncertain || self.warning
            }
            EventKind::Missed | EventKind::Slippage | EventKind::Silent => true,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_alerts_is_read_as_people_type_it() {
        let on: AlertOn = " Late, slippage: 0.01 ETH;silent=30m,".parse().unwrap();
        let slippage = Some(U256::from(10_u64.pow(16)));
        assert_eq!(on, AlertOn { late: true, slippage, silent: Some(1800), ..AlertOn::NOTHING });
        assert_eq!("slippage:10000000000000000wei".parse::<AlertOn>().unwrap().slippage, slippage);
        for text in [
            "",
            "lates",
            "late:1",
            "slippage",
            "slippage:$5",
            "slippage:10000000000000000",
            "silent:30",
        ] {
            assert!(text.parse::<AlertOn>().is_err(), "{text}");
        }
    }
}
