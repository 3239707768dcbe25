//! What each winning solver earned or owes, as far as CoW's documentation tells.

use std::collections::BTreeMap;

use alloy_primitives::Address;

use super::bids::ScoredBid;
use super::gather::AuctionEvidence;
use super::model::Reward;
use crate::Network;
use crate::facts::not_computable::NotComputable;
use crate::facts::replay::Replay;
use crate::facts::reward::{
    Input, RewardDoubt, RewardInputs, RewardedWin, protocol_fee, sum, winning_total,
};
use crate::protocol::reward;
use crate::text::Decimal;

/// One for each solver that the record names as a winner, in order of its best rank.
pub(super) fn estimate(
    gathered: &AuctionEvidence<'_>,
    replay: Option<&Replay<'_>>,
    scored: &[ScoredBid<'_>],
) -> Vec<Reward> {
    let mut wins = BTreeMap::<Address, Vec<RewardedWin>>::new();
    for bid in scored {
        if let (Some(solver), Some(landing)) = (bid.solution.solver, bid.landing) {
            wins.entry(solver).or_default().push(RewardedWin {
                score: bid.solution.score.ok_or(RewardDoubt::NoScore),
                landing,
                protocol_fees: protocol_fees(gathered, bid),
            });
        }
    }
    let winning_total = winning_total(gathered.record);
    let reward = |win: &ScoredBid<'_>| {
        let (solver, wins) = wins.remove_entry(&win.solution.solver?)?;
        let replayed = || replay?.ranking.reference_scores.get(&solver).copied();
        let reference_score = gathered.record.reference_score(win.solution).or_else(replayed);
        let inputs = RewardInputs::new(winning_total, reference_score, &wins);
        Some(describe(gathered.book.network, solver, &inputs))
    };
    scored.iter().filter(|bid| bid.solution.is_winner).filter_map(reward).collect()
}

fn protocol_fees(gathered: &AuctionEvidence<'_>, win: &ScoredBid<'_>) -> Input {
    let score = win.score.as_ref().filter(|score| score.is_reproduced());
    let orders = &score.ok_or(RewardDoubt::UnconfirmedFees)?.orders;
    sum(orders.iter().filter(|scored| scored.source.is_some() && scored.counts).map(|scored| {
        let (order, _) = gathered.orders.get(&scored.uid).ok_or(NotComputable::UnknownOrder)?;
        let fees = scored.fees.as_ref().map_err(|reason| *reason)?;
        protocol_fee(order, fees, |token| gathered.record.price(gathered.book.network, token))
    }))
}

fn describe(network: Network, solver: Address, inputs: &RewardInputs) -> Reward {
    let known = |input: Input| input.ok().map(Decimal);
    let reward = inputs.reward(network, None);
    Reward {
        solver,
        estimate: true,
        reward: reward.ok().map(|reward| Decimal(reward.capped)),
        uncapped_reward: inputs.uncapped().ok().map(Decimal),
        winning_total: known(inputs.winning_total),
        reference_score: known(inputs.reference_score),
        missed_score: known(inputs.missed),
        protocol_fees: known(inputs.protocol_fees),
        detail: match reward {
            Ok(reward) => explain(&reward, inputs),
            Err(reason) => format!("not computable: {reason}"),
        },
    }
}

fn explain(reward: &reward::Reward, inputs: &RewardInputs) -> String {
    if reward.capped < reward.uncapped {
        format!("capped at {}% of the protocol fees that it earned", reward.terms.fee_percent)
    } else if reward.capped > reward.uncapped {
        "a penalty, limited to the chain's flat cap".to_owned()
    } else if inputs.missed.is_ok_and(|missed| missed.is_zero()) {
        "what its wins added over the reference score".to_owned()
    } else {
        "what its wins added over the reference score, less the score that it did not settle in time".to_owned()
    }
}
