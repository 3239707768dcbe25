//! The protocol's rules by date: which ones may have been in force for an auction.
//!
//! Fee rates and switch-over times are private configuration, set per chain. So a date only chooses
//! the rules to try, the likeliest first, and the evidence chooses among them.

mod added;
mod changes;
#[cfg(test)]
mod tests;

pub use self::added::FeeSchedules;
use self::changes::Change;
#[cfg(test)]
pub(crate) use self::changes::day;
use super::fee_schedule::Schedule;
use super::math::Rounding;
use super::network::Network;
use super::order::OrderUid;
use super::reward::{NoTerms, RewardTerms};
use super::score::{Conversion, ScoreRule};
use super::winners::SelectionRule;

/// What a solver's part of the consistency budget is in proportion to (CIP-85).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ConsistencyRule {
    /// There was no budget.
    None,
    /// The number of executed orders that it bid on.
    OrdersBid,
    /// Its shares of the surplus offered, times its rate of success.
    SurplusAndSuccess,
}

/// The chain and the time of an auction or a trade.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Era<'a> {
    pub(crate) network: Network,
    /// Seconds since 1970. Unless `is_dated`, this is only the latest time that is possible.
    time: u64,
    is_dated: bool,
    added: Option<&'a FeeSchedules>,
}

impl<'a> Era<'a> {
    /// `time` is that of a block. Without it, the first expiry among the orders that were `open`
    /// still shows how late it can have been.
    pub(crate) fn new(
        network: Network,
        time: Option<u64>,
        open: impl IntoIterator<Item = OrderUid>,
    ) -> Self {
        let first_expiry = || {
            let expiries = open.into_iter().map(|uid| u64::from(uid.valid_to()));
            expiries.filter(|expiry| *expiry >= changes::LAUNCH).min()
        };
        let latest = time.or_else(first_expiry).unwrap_or(u64::from(u32::MAX));
        Self { network, time: latest, is_dated: time.is_some(), added: None }
    }

    /// The same era, in which a user's fee schedules are tried too.
    pub(crate) fn with(self, added: &'a FeeSchedules) -> Self {
        Self { added: Some(added), ..self }
    }

    /// What a command needs at its end to be run with the same schedules again.
    pub(crate) fn schedule_flag(self) -> &'static str {
        if self.added.is_some_and(|added| !added.is_empty()) { " --fee-schedule FILE" } else { "" }
    }

    /// The same era for an auction that is known to be recent, so that older rules are not tried.
    pub(crate) fn recent(self) -> Self {
        Self { is_dated: true, ..self }
    }

    /// The same era for a record in the first form, which the API no longer serves.
    pub(crate) fn of_v1_record(self) -> Self {
        Self { time: self.time.min(changes::LAST_V1_RECORD), ..self }
    }

    fn may_precede(self, change: Change) -> bool {
        !self.is_dated || self.time < change.latest
    }

    fn may_follow(self, change: Change) -> bool {
        self.time >= change.earliest
    }

    /// Whether the time is known to lie before the change had happened everywhere.
    fn is_within_reach_of_old_rule(self, change: Change) -> bool {
        self.time < change.latest
    }

    /// The rules that may have been in force, the likeliest first and then from new to old.
    /// `first` held until the first of the `later` changes.
    fn in_force<T: Copy>(self, first: T, later: &[(Change, T)]) -> Vec<T> {
        let starts = [(Change::ALWAYS, first)].into_iter().chain(later.iter().copied());
        let ends = later.iter().map(|(change, _)| Some(*change)).chain([None]);
        let is_possible = |((start, _), end): &((Change, T), Option<Change>)| {
            self.may_follow(*start) && end.is_none_or(|end| self.may_precede(end))
        };
        let mut rules: Vec<_> = starts.zip(ends).filter(is_possible).map(|(it, _)| it).collect();
        rules.reverse();
        rules.sort_by_key(|(start, _)| self.time < start.likely);
        rules.into_iter().map(|(_, rule)| rule).collect()
    }

    /// The fee schedules to try. Those that the user added for this time come first.
    pub(crate) fn fee_schedules(self) -> Vec<Schedule<'a>> {
        let added = self.added.into_iter().flat_map(|added| added.covering(self));
        let mut schedules: Vec<Schedule<'a>> = added.collect();
        for built_in in self.in_force(changes::FREE, &changes::FEE_SCHEDULES) {
            schedules.push(built_in);
        }
        schedules
    }

    /// Whether no chain had a protocol fee yet.
    pub(crate) fn is_before_fees(self) -> bool {
        !self.may_follow(changes::SURPLUS_FEE)
    }

    /// Whether a sell order's volume was most likely measured in its sell token.
    pub(crate) fn measures_volume_sold(self) -> bool {
        self.is_dated && self.time < changes::VOLUME_BOUGHT.likely
    }

    /// Whether an order's app data may have granted a partner fee.
    pub(crate) fn has_partner_fees(self) -> bool {
        self.may_follow(changes::PARTNER_FEES)
    }

    /// Whether a quote's winner may have been given the order alone, outside any auction.
    pub(crate) fn has_fast_path(self) -> bool {
        self.may_follow(changes::FAST_PATH)
    }

    /// Whether each solver chose its own score, which then cannot be recomputed (CIP-20).
    pub(crate) fn has_chosen_scores(self) -> bool {
        !self.may_follow(changes::CIP_38)
    }

    /// Whether a recorded score may be the solver's own figure, made by arithmetic of its own.
    pub(crate) fn has_drivers_scores(self) -> bool {
        self.is_within_reach_of_old_rule(changes::AUTOPILOT_SCORES)
    }

    /// Whether a record may rank a losing bid above a winner.
    pub(crate) fn has_unordered_winners(self) -> bool {
        self.is_within_reach_of_old_rule(changes::WINNERS_RANKED_FIRST)
    }

    /// Whether the date shows that one bid alone may have won. Without a date that rule is tried
    /// all the same, but a record that fits only it proves nothing.
    pub(crate) fn confirms_single_winners(self) -> bool {
        self.is_within_reach_of_old_rule(changes::CIP_67)
    }

    /// The ways of working out a score to try.
    pub(crate) fn score_rules(self) -> Vec<ScoreRule> {
        let mut conversions = Vec::new();
        for is_once in self.in_force(false, &[(changes::ONE_CONVERSION, true)]) {
            if is_once {
                conversions.push(Conversion::Once);
            } else {
                conversions.extend([Conversion::FeesTogether, Conversion::EachFee]);
            }
        }
        let roundings = [(changes::ROUNDED_FACTORS, Rounding::Nearest)];
        let mut rules = Vec::new();
        for has_cip_65 in self.in_force(false, &[(changes::CIP_65, true)]) {
            for &conversion in &conversions {
                for rounding in self.in_force(Rounding::CutOff, &roundings) {
                    rules.push(ScoreRule { has_cip_65, conversion, rounding });
                }
            }
        }
        rules
    }

    /// The ways of picking an ordinary auction's winners to try.
    pub(crate) fn selection_rules(self) -> Vec<SelectionRule> {
        let later = [
            (changes::CIP_67, SelectionRule::AllPairs),
            (changes::SCORING_PAIRS, SelectionRule::ScoringPairs),
        ];
        self.in_force(SelectionRule::SingleWinner, &later)
    }

    /// Whether orders are likely to have had their own caps on a penalty (CIP-87).
    pub(crate) fn has_order_caps(self) -> bool {
        self.time >= changes::CIP_87
    }

    /// How the week's consistency budget was shared.
    pub(crate) fn consistency_rule(self) -> ConsistencyRule {
        match self.time {
            changes::CONSISTENCY_METRIC.. => ConsistencyRule::SurplusAndSuccess,
            changes::CIP_85.. => ConsistencyRule::OrdersBid,
            _ => ConsistencyRule::None,
        }
    }

    /// The likeliest caps on a reward. No public record says which applied.
    pub(crate) fn reward_terms(self) -> Result<RewardTerms, NoTerms> {
        changes::reward_terms(self.network, self.time)
    }
}
