//! What each winning solver earned or owes, as far as CoW's documentation tells.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};

use super::bids::ScoredBid;
use super::gather::AuctionEvidence;
use super::model::Reward;
use crate::facts::fast_path::FastPath;
use crate::facts::not_computable::NotComputable;
use crate::facts::replay::Replay;
use crate::facts::reward::{
    Input, RewardDoubt, RewardInputs, RewardedWin, protocol_fee, sum, winning_total,
};
use crate::facts::win::Landing;
use crate::fetch::tokens::Token;
use crate::protocol::math::wide_mul_div_down;
use crate::protocol::reward::{self, UpperCap};
use crate::protocol::score::total;
use crate::text::Decimal;
use crate::wire::competition::{BidOrder, Solution};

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
        Some(describe(gathered, solver, &inputs, order_caps(gathered, scored, solver)))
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

/// The sum of the caps on the orders that a solver did not settle in time (CIP-87), if it missed
/// any and the API publishes every one of them.
fn order_caps(
    gathered: &AuctionEvidence<'_>,
    scored: &[ScoredBid<'_>],
    solver: Address,
) -> Option<U256> {
    let is_missed = |bid: &&ScoredBid<'_>| {
        bid.solution.solver == Some(solver)
            && matches!(bid.landing, Some(Landing::Late { .. } | Landing::Never))
    };
    let mut caps = Vec::new();
    for win in scored.iter().filter(is_missed).map(|bid| bid.solution) {
        for order in &win.orders {
            if gathered.record.lists(order.uid?) != Some(false) {
                caps.push(order_cap(gathered, win, order)?);
            }
        }
    }
    (!caps.is_empty()).then(|| total(caps))
}

/// An order's published cap, scaled by the part of the order that the bid fills.
fn order_cap(gathered: &AuctionEvidence<'_>, win: &Solution, order: &BidOrder) -> Option<U256> {
    let uid = order.uid?;
    let trade = gathered.trades.get(&uid)?.iter().find(|trade| trade.tx_hash.0 == win.tx_hash)?;
    let (signed, _) = gathered.orders.get(&uid)?;
    let filled = order.executed?.fixed_side(signed.kind);
    let whole = signed.limits.fixed_side(signed.kind);
    wide_mul_div_down(trade.penalty_cap_native.amount()?, filled.min(whole), whole).ok()
}

fn describe(
    gathered: &AuctionEvidence<'_>,
    solver: Address,
    inputs: &RewardInputs,
    order_caps: Option<U256>,
) -> Reward {
    let known = |input: Input| input.ok().map(Decimal);
    let reward = match gathered.fast_path {
        FastPath::No => inputs.reward(gathered.era, order_caps),
        FastPath::Possible | FastPath::Yes => Err(RewardDoubt::FastPath),
    };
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
            Ok(reward) => explain(gathered, &reward, inputs, order_caps.is_some()),
            Err(reason) => format!("not computable: {reason}"),
        },
    }
}

fn explain(
    gathered: &AuctionEvidence<'_>,
    reward: &reward::Reward,
    inputs: &RewardInputs,
    has_order_caps: bool,
) -> String {
    if reward.capped < reward.uncapped {
        match reward.terms.upper_cap {
            UpperCap::FeePercent(percent) => {
                format!("capped at {percent}% of the protocol fees that it earned")
            }
            UpperCap::Flat(wei) => {
                let cap = Token::native(gathered.book.network).amount(wei);
                format!("capped at {cap}, the flat cap until November 2025")
            }
        }
    } else if reward.capped > reward.uncapped && has_order_caps {
        "a penalty, limited to the caps of its orders (CIP-87)".to_owned()
    } else if reward.capped > reward.uncapped {
        "a penalty, limited to the chain's flat cap".to_owned()
    } else if inputs.missed.is_ok_and(|missed| missed.is_zero()) {
        "what its wins added over the reference score".to_owned()
    } else {
        "what its wins added over the reference score, less the score that it did not settle in time".to_owned()
    }
}
