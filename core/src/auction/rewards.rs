//! What each winning solver earned or owes, as far as CoW's documentation tells.

use std::collections::BTreeMap;

use alloy_primitives::{Address, I256, U256};

use super::bids::Scored;
use super::gather::Facts;
use super::model::{LandingStatus, Reward};
use crate::competition::NotComputable;
use crate::competition::replay::Replay;
use crate::protocol::math::native_value;
use crate::protocol::reward::{Performance, Terms};
use crate::protocol::score::total;
use crate::text::Decimal;

/// An amount, or why it is not computable.
type Figure = Result<U256, String>;

fn sum(figures: impl Iterator<Item = Figure>) -> Figure {
    figures.collect::<Result<Vec<_>, _>>().map(total)
}

fn score(win: &Scored<'_>) -> Figure {
    win.solution.score.ok_or_else(|| "a winner has no score".to_owned())
}

fn status(win: &Scored<'_>) -> LandingStatus {
    win.landing.as_ref().map_or(LandingStatus::Unknown, |landing| landing.status)
}

/// One for each solver that the record names as a winner, in order of its best rank.
pub(super) fn estimate(
    facts: &Facts<'_>,
    replay: Option<&Replay<'_>>,
    scored: &[Scored<'_>],
) -> Vec<Reward> {
    let winners = || scored.iter().filter(|scored| scored.solution.is_winner);
    let winning_total = match facts.record.unreadable_solutions {
        0 => sum(winners().map(score)),
        _ => Err("the record garbles a solution".to_owned()),
    };
    let mut wins = BTreeMap::<Address, Vec<_>>::new();
    for (solver, win) in winners().filter_map(|win| Some((win.solution.solver?, win))) {
        wins.entry(solver).or_default().push(win);
    }
    let reward = |win: &Scored<'_>| {
        let (solver, wins) = wins.remove_entry(&win.solution.solver?)?;
        let reference = (facts.record.reference_scores.get(&solver).copied())
            .or(win.solution.reference_score)
            .or_else(|| replay?.ranking.reference_scores.get(&solver).copied());
        let inputs = Inputs {
            winning_total: winning_total.clone(),
            reference_score: reference.ok_or_else(|| "its reference score is unknown".to_owned()),
            missed: sum(wins.iter().map(|win| missed(win))),
            protocol_fees: sum(wins.iter().map(|win| protocol_fees(facts, win))),
        };
        Some(inputs.reward(solver, Terms::of(facts.book.network)))
    };
    winners().filter_map(reward).collect()
}

fn missed(win: &Scored<'_>) -> Figure {
    match status(win) {
        LandingStatus::OnTime => Ok(U256::ZERO),
        LandingStatus::Late | LandingStatus::Never => score(win),
        LandingStatus::Unknown => Err("whether a win landed in time is unknown".to_owned()),
    }
}

/// In wei, at the auction's price of each surplus token.
fn protocol_fees(facts: &Facts<'_>, win: &Scored<'_>) -> Figure {
    if status(win) == LandingStatus::Never {
        return Ok(U256::ZERO);
    }
    let orders = win.confirmed().ok_or("the fees of a win are not confirmed by its score")?;
    sum(orders.filter(|(_, score)| score.source.is_some() && score.counts).map(|(_, score)| {
        let fee = score.fees.as_ref().ok().and_then(|fees| fees.protocol());
        let fee = fee.ok_or("without an order's app data, partner fees cannot be told apart")?;
        let value = || {
            let (order, _) = facts.orders.get(&score.uid).ok_or(NotComputable::UnknownOrder)?;
            let token = order.surplus_token();
            let price = facts.record.prices.get(&token).ok_or(NotComputable::NoPrice(token))?;
            Ok(native_value(fee, *price)?)
        };
        value().map_err(|reason: NotComputable| reason.to_string())
    }))
}

struct Inputs {
    winning_total: Figure,
    reference_score: Figure,
    missed: Figure,
    protocol_fees: Figure,
}

impl Inputs {
    fn reward(&self, solver: Address, terms: Option<Terms>) -> Reward {
        let known = |figure: &Figure| figure.as_ref().ok().copied().map(Decimal);
        let (reward, detail) = match self.capped(terms) {
            Ok((reward, detail)) => (Some(Decimal(reward)), detail),
            Err(reason) => (None, format!("not computable: {reason}")),
        };
        Reward {
            solver,
            estimate: true,
            reward,
            uncapped_reward: self
                .before_fees()
                .ok()
                .and_then(|performance| performance.contribution().ok())
                .map(Decimal),
            winning_total: known(&self.winning_total),
            reference_score: known(&self.reference_score),
            missed_score: known(&self.missed),
            protocol_fees: known(&self.protocol_fees),
            detail,
        }
    }

    fn before_fees(&self) -> Result<Performance, String> {
        Ok(Performance {
            winning_total: self.winning_total.clone()?,
            reference_score: self.reference_score.clone()?,
            missed: self.missed.clone()?,
            protocol_fees: U256::ZERO,
        })
    }

    fn capped(&self, terms: Option<Terms>) -> Result<(I256, String), String> {
        let terms = terms.ok_or("this network pays no rewards")?;
        let mut performance = self.before_fees()?;
        // Fees cap a reward from above only, so a penalty can be given without them.
        if performance.contribution().is_ok_and(|amount| amount.is_positive()) {
            performance.protocol_fees = self.protocol_fees.clone()?;
        }
        let reward = terms.reward(&performance).map_err(|error| error.to_string())?;
        let detail = match reward.capped {
            capped if capped < reward.uncapped => format!("capped at {}% of the protocol fees that it earned", terms.fee_percent),
            capped if capped > reward.uncapped => "a penalty, limited to the chain's flat cap".to_owned(),
            _ if performance.missed.is_zero() => "what its wins added over the reference score".to_owned(),
            _ => "what its wins added over the reference score, less the score that it did not settle in time".to_owned(),
        };
        Ok((reward.capped, detail))
    }
}
