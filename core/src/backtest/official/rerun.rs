//! The auction run again, with the solver's proposals in place of its own past bids.

use std::collections::BTreeSet;

use alloy_primitives::U256;

use super::candidate::{Candidate, Priced};
use super::consistency;
use super::report::{Consistency, Fate, FeeSource, Win};
use crate::backtest::baseline::Won;
use crate::backtest::market::Market;
use crate::facts::field::Rival;
use crate::facts::penalty_cap::PenaltyCap;
use crate::facts::reward::{RewardDoubt, RewardInputs, RewardedWin, protocol_fee, sum};
use crate::facts::win::Landing;
use crate::protocol::eras::Era;
use crate::protocol::penalty;
use crate::protocol::score::total;
use crate::protocol::winners::{Baselines, Bid, Placement, Ranking, Rules, SelectionRule};
use crate::text::Decimal;

/// The winners of an auction in which the solver takes part.
pub(super) struct Rerun<'a> {
    pub(super) market: &'a Market<'a>,
    /// `None` without a record, when the proposals meet only each other.
    pub(super) rivals: Option<Vec<&'a Rival<'a>>>,
    pub(super) rule: SelectionRule,
    proposals: Vec<&'a Candidate>,
    /// The rivals' bids, then the proposals, so that a tie goes against the solver.
    pub(super) bids: Vec<Bid>,
    pub(super) baselines: Baselines,
    pub(super) ranking: Ranking,
    /// By index into `bids`.
    fates: Vec<Placement>,
    /// The proposals that would win together if nobody else bid.
    pub(super) counted: BTreeSet<usize>,
}

impl<'a> Rerun<'a> {
    pub(super) fn run(
        market: &'a Market<'a>,
        field: Option<&'a [Rival<'a>]>,
        proposals: Vec<&'a Candidate>,
    ) -> Self {
        let own = market.settings.self_address;
        let all = field.unwrap_or(&[]);
        let rivals: Vec<_> = all.iter().filter(|rival| Some(rival.bid.solver) != own).collect();
        let likeliest = || market.era.selection_rules().first().copied();
        let rule = all.first().map(|rival| rival.rule).or_else(likeliest);
        let rule = rule.unwrap_or(SelectionRule::ScoringPairs);
        let ours: Vec<Bid> = proposals.iter().map(|it| it.bid.clone().under(rule)).collect();
        let bids: Vec<Bid> = rivals.iter().map(|it| it.bid.clone()).chain(ours.clone()).collect();
        let before = Baselines::of(&all.iter().map(|rival| rival.bid.clone()).collect::<Vec<_>>());
        let baselines = Baselines::of(&bids);
        let is_filtered = |index: usize, bid: &Bid| match rivals.get(index) {
            Some(rival) => rival.is_filtered_after(&before, &baselines),
            None => baselines.shortfall(bid).is_some(),
        };
        let real_winners = all.iter().filter(|rival| rival.solution.is_winner).count();
        let max_winners = market.settings.limits.max_winners.max(real_winners);
        let rules = Rules { max_winners, ..Rules::of(market.network) };
        let (ranking, counted) = if rule.has_fairness_filter() {
            let is_unfair = |_, bid: &Bid| baselines.shortfall(bid).is_some();
            (rules.rank(&bids, is_filtered), rules.rank(&ours, is_unfair))
        } else {
            (rules.rank_for_one_winner(&bids), rules.rank_for_one_winner(&ours))
        };
        Self {
            market,
            rivals: field.map(|_| rivals),
            rule,
            proposals,
            bids,
            baselines,
            fates: ranking.by_bid(),
            ranking,
            counted: counted.winners().collect(),
        }
    }

    pub(super) fn rivals(&self) -> &[&'a Rival<'a>] {
        self.rivals.as_deref().unwrap_or(&[])
    }

    /// Each proposal with its place in the auction.
    pub(super) fn own(&self) -> impl Iterator<Item = (&'a Candidate, Placement)> {
        self.proposals.iter().copied().zip(self.fates.iter().copied().skip(self.rivals().len()))
    }

    pub(super) fn outcome(&self, fate: Placement) -> Fate {
        match fate {
            Placement::Filtered => Fate::Filtered,
            _ if self.rivals.is_none() => Fate::Proposed,
            Placement::Won => Fate::Won,
            _ => Fate::Lost,
        }
    }

    /// One for each proposal.
    pub(super) fn outcomes(&self) -> Vec<Fate> {
        self.own().map(|(_, fate)| self.outcome(fate)).collect()
    }

    pub(super) fn score(&self) -> U256 {
        total(self.counted.iter().filter_map(|index| Some(self.proposals.get(*index)?.bid.score)))
    }

    fn trades(&self, keep: impl Fn(Placement) -> bool) -> Vec<&'a Priced> {
        let kept = self.own().filter(|(_, fate)| keep(*fate));
        kept.flat_map(|(proposal, _)| &proposal.trades).filter(|it| it.score.is_some()).collect()
    }

    pub(super) fn consistency(&self, won: &[Won]) -> Option<Consistency> {
        let fair = self.rivals.as_ref()?.iter().zip(&self.fates);
        let fair = fair.filter(|(_, fate)| **fate != Placement::Filtered).map(|(it, _)| *it);
        let newly_won = self.trades(|fate| fate == Placement::Won);
        let executed = won.iter().map(|won| won.label.uid);
        let executed = executed.chain(newly_won.iter().map(|trade| trade.leg.uid));
        Some(consistency::shares(executed, fair, &self.trades(|fate| fate != Placement::Filtered)))
    }

    pub(super) fn win(&self) -> Option<Win> {
        self.rivals.as_ref()?;
        let trades = self.trades(|fate| fate == Placement::Won);
        let solver = self.proposals.first().filter(|_| !trades.is_empty())?.bid.solver;
        let score = total(trades.iter().filter_map(|trade| trade.score));
        let protocol_fees = sum(trades.iter().map(|trade| match trade.source {
            FeeSource::Unknown => Err(RewardDoubt::UnconfirmedFees),
            _ => protocol_fee(&trade.leg.order, &trade.fees, |token| self.market.price(token)),
        }));
        let reference_score = *self.ranking.reference_scores.get(&solver)?;
        let inputs = |landing| {
            let win = RewardedWin { score: Ok(score), landing, protocol_fees };
            RewardInputs::new(Ok(self.ranking.total), Some(reference_score), &[win])
        };
        let cap = |trade: &&Priced| {
            penalty::scaled(trade.leg.shown.as_ref()?.penalty_cap_native?.0, &trade.fill).ok()
        };
        // Liquidity that the solver brought has no cap, and does not bring the flat one back.
        let caps = trades.iter().filter(|trade| trade.leg.shown.is_some()).map(cap);
        let caps = caps.collect::<Option<Vec<_>>>().filter(|caps| !caps.is_empty());
        let caps = caps.map_or(PenaltyCap::Flat, |caps| PenaltyCap::Published(total(caps)));
        let settled = inputs(Landing::OnTime);
        let reward = settled.reward(self.market.era, caps).ok();
        // The flat cap on a penalty has never changed, so it is known where a date's other terms are not.
        let today = Era::new(self.market.network, None, []);
        let penalty = inputs(Landing::Never).reward(today, caps).ok()?;
        let won = self.own().filter(|(_, fate)| *fate == Placement::Won);
        let won: Vec<_> = won.map(|(proposal, _)| proposal).collect();
        let win = Win {
            score_wei: Decimal(score),
            reference_score_wei: Decimal(reference_score),
            uncapped_reward_wei: Decimal(settled.uncapped().ok()?),
            reward_wei: reward.map(|reward| Decimal(reward.capped)),
            penalty_at_stake_wei: Decimal(penalty.capped.unsigned_abs()),
            ..Win::default()
        };
        Some(win.with_takings(self.market, &won))
    }
}
