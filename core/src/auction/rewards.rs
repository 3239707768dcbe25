//! What each winning solver earned or owes, as far as public data tells.

use std::collections::BTreeMap;

use alloy_primitives::Address;

use super::bids::ScoredBid;
use super::gather::AuctionEvidence;
use super::model::Reward;
use crate::facts::fast_path::FastPath;
use crate::facts::penalty_cap::{CapEvidence, PenaltyCap};
use crate::facts::replay::Replay;
use crate::facts::reward::{
    Input, RewardDoubt, RewardInputs, RewardedWin, fees_of_win, winning_total,
};
use crate::fetch::tokens::Token;
use crate::protocol::reward::{self, UpperCap};
use crate::text::Decimal;

/// One for each solver that the record names as a winner, in order of its best rank.
pub(super) fn estimate(
    gathered: &AuctionEvidence<'_>,
    replay: Option<&Replay<'_>>,
    scored: &[ScoredBid<'_>],
) -> Vec<Reward> {
    let mut wins = BTreeMap::<Address, Vec<RewardedWin>>::new();
    for bid in scored {
        if let (Some(solver), Some(fate)) = (bid.solution.solver, bid.fate) {
            wins.entry(solver).or_default().push(RewardedWin {
                score: bid.solution.score.ok_or(RewardDoubt::NoScore),
                landing: fate.landing,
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
        Some(describe(gathered, solver, &inputs, penalty_cap(gathered, scored, solver)))
    };
    scored.iter().filter(|bid| bid.solution.is_winner).filter_map(reward).collect()
}

fn protocol_fees(gathered: &AuctionEvidence<'_>, win: &ScoredBid<'_>) -> Input {
    let score = win.score.as_ref().ok_or(RewardDoubt::UnconfirmedFees)?;
    let trades = win.fate.and_then(|fate| fate.trades.as_deref());
    let signed = |uid| gathered.orders.get(&uid).map(|(order, _)| order);
    fees_of_win(gathered.era, gathered.record, score, trades, signed)
}

fn penalty_cap(
    gathered: &AuctionEvidence<'_>,
    scored: &[ScoredBid<'_>],
    solver: Address,
) -> PenaltyCap {
    let is_missed = |bid: &&ScoredBid<'_>| {
        bid.solution.solver == Some(solver) && bid.fate.is_some_and(|it| it.landing.is_missed())
    };
    let missed = || scored.iter().filter(is_missed);
    let trade = |uid| {
        let is_late_one = |hash| missed().any(|bid| bid.fate.and_then(|it| it.tx) == Some(hash));
        gathered.trades.get(&uid)?.iter().find(|trade| trade.tx_hash.0.is_some_and(is_late_one))
    };
    let evidence = CapEvidence {
        era: gathered.era,
        record: gathered.record,
        body: gathered.body,
        signed: &|uid| gathered.orders.get(&uid).map(|(order, _)| order),
        trade: &trade,
    };
    evidence.cap(missed().map(|bid| bid.solution))
}

fn describe(
    gathered: &AuctionEvidence<'_>,
    solver: Address,
    inputs: &RewardInputs,
    cap: PenaltyCap,
) -> Reward {
    let known = |input: Input| input.ok().map(Decimal);
    let reward = match gathered.fast_path {
        FastPath::No => inputs.reward(gathered.era, cap),
        FastPath::Possible | FastPath::Yes => Err(RewardDoubt::FastPath),
    };
    let penalty = reward.ok().filter(|_| inputs.is_penalty());
    Reward {
        solver,
        estimate: true,
        reward: reward.ok().map(|reward| Decimal(reward.capped)),
        uncapped_reward: inputs.uncapped().ok().map(Decimal),
        winning_total: known(inputs.winning_total),
        reference_score: known(inputs.reference_score),
        missed_score: known(inputs.missed),
        protocol_fees: known(inputs.protocol_fees),
        penalty_cap: penalty.map(|penalty| Decimal(penalty.terms.penalty_cap)),
        penalty_cap_source: penalty.and(cap.source()),
        detail: match reward {
            Ok(reward) => explain(gathered, &reward, inputs, cap),
            Err(reason) => format!("not computable: {reason}"),
        },
    }
}

fn explain(
    gathered: &AuctionEvidence<'_>,
    reward: &reward::Reward,
    inputs: &RewardInputs,
    cap: PenaltyCap,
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
    } else if inputs.is_penalty() && matches!(cap, PenaltyCap::Recomputed(_)) {
        "a penalty, at most this much: without the auction's body, the caps of its orders (CIP-87) were worked out, and a pair of correlated tokens has a lower one".to_owned()
    } else if reward.capped > reward.uncapped && cap == PenaltyCap::Flat {
        "a penalty, limited to the chain's flat cap".to_owned()
    } else if reward.capped > reward.uncapped {
        "a penalty, limited to the caps of its orders (CIP-87)".to_owned()
    } else if inputs.missed.is_ok_and(|missed| missed.is_zero()) {
        "what its wins added over the reference score".to_owned()
    } else {
        "what its wins added over the reference score, less the score that it did not settle in time".to_owned()
    }
}
