//! The inputs of one solver's reward for one auction, each of which may be unknown.

use alloy_primitives::{Address, I256, U256};

use super::fees::Fees;
use super::not_computable::NotComputable;
use super::penalty_cap::PenaltyCap;
use super::policies::PolicySource;
use super::score::BidScore;
use super::win::Landing;
use crate::protocol::eras::Era;
use crate::protocol::events::Trade;
use crate::protocol::math::{MathError, native_value};
use crate::protocol::order::{Order, OrderUid};
use crate::protocol::reward::{NoTerms, Performance, Reward, UpperCap};
use crate::protocol::score::{Fill, total};
use crate::wire::competition::Record;

/// Why a reward or one of its inputs is unknown. Its text completes "not computable: …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum RewardDoubt {
    #[error(transparent)]
    Terms(#[from] NoTerms),
    #[error("whether a win on the fast path earns a reward is not public")]
    FastPath,
    #[error("the record garbles a solution")]
    GarbledRecord,
    #[error("a winner has no score")]
    NoScore,
    #[error("its reference score is unknown")]
    NoReferenceScore,
    #[error("whether a win landed in time is unknown")]
    UnknownLanding,
    #[error("the fees of a win are not confirmed by its score")]
    UnconfirmedFees,
    #[error("without an order's app data, partner fees cannot be told apart")]
    UnknownPartnerFees,
    #[error("the caps on its penalty are unknown without the auction's body")]
    UnknownCap,
    #[error(transparent)]
    Figure(#[from] NotComputable),
    #[error(transparent)]
    Math(#[from] MathError),
}

/// An amount in wei, or why it is unknown.
pub(crate) type Input = Result<U256, RewardDoubt>;

/// The total, unless a part is unknown.
pub(crate) fn sum(parts: impl Iterator<Item = Input>) -> Input {
    parts.collect::<Result<Vec<_>, _>>().map(total)
}

/// The scores of all the record's winners together.
pub(crate) fn winning_total(record: &Record) -> Input {
    if record.unreadable_solutions > 0 {
        return Err(RewardDoubt::GarbledRecord);
    }
    sum(record.winners().map(|winner| winner.score.ok_or(RewardDoubt::NoScore)))
}

/// The protocol's own part of an order's fees, at the auction's `price` of its surplus token.
pub(crate) fn protocol_fee(
    order: &Order,
    fees: &Fees,
    price: impl Fn(Address) -> Option<U256>,
) -> Input {
    // CoW's accounts book a lone policy as the protocol's, whatever the app data grants.
    let is_lone = fees.charged.len() == 1;
    let atoms = if is_lone { Some(fees.total) } else { fees.protocol() };
    let atoms = atoms.ok_or(RewardDoubt::UnknownPartnerFees)?;
    let token = order.surplus_token();
    Ok(native_value(atoms, price(token).ok_or(NotComputable::NoPrice(token))?)?)
}

/// Whether the policies behind a score are published, or confirmed by it.
pub(crate) fn are_fees_known(score: &BidScore) -> bool {
    score.is_reproduced() || score.source == PolicySource::Published
}

/// The [`protocol_fee`] of a win whose [fees are known](are_fees_known): on the `trades` that settled it if they
/// are known, and else on the amounts that it bid.
pub(crate) fn fees_of_win<'a>(
    era: Era<'_>,
    record: &Record,
    score: &BidScore,
    trades: Option<&[Trade]>,
    signed: impl Fn(OrderUid) -> Option<&'a Order>,
) -> Input {
    if !are_fees_known(score) {
        return Err(RewardDoubt::UnconfirmedFees);
    }
    let price = |token| record.price(era.network, token);
    sum(score.orders.iter().filter(|it| it.source.is_some() && it.counts).map(|scored| {
        let order = signed(scored.uid).ok_or(NotComputable::UnknownOrder)?;
        let Some(trades) = trades else {
            return protocol_fee(order, scored.fees.as_ref().map_err(|reason| *reason)?, price);
        };
        sum(trades
            .iter()
            .filter(|trade| trade.uid == scored.uid)
            .map(|trade| protocol_fee(order, &fees_of_trade(score, order, trade)?, price)))
    }))
}

/// What one trade of a win paid, under the policies that reproduce the win's score.
pub(crate) fn fees_of_trade(
    score: &BidScore,
    order: &Order,
    trade: &Trade,
) -> Result<Fees, RewardDoubt> {
    let scored = score.orders.iter().find(|it| it.uid == trade.uid && it.source.is_some());
    let Some(scored) = scored.filter(|it| it.counts) else { return Ok(Fees::NONE) };
    let candidate = scored.candidate.as_ref().ok_or(NotComputable::NoPolicies)?;
    Ok(Fees::read_back(&Fill::of(order, trade.net()), &candidate.policies, score.rule.rounding)?)
}

/// One winning bid's part in its solver's reward.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RewardedWin {
    pub(crate) score: Input,
    pub(crate) landing: Landing,
    /// The [`protocol_fee`] of its orders together, were it settled.
    pub(crate) protocol_fees: Input,
}

/// The terms of a [`Performance`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct RewardInputs {
    pub(crate) winning_total: Input,
    pub(crate) reference_score: Input,
    pub(crate) missed: Input,
    pub(crate) protocol_fees: Input,
}

impl RewardInputs {
    /// From all the wins of one solver in an auction.
    pub(crate) fn new(
        winning_total: Input,
        reference_score: Option<U256>,
        wins: &[RewardedWin],
    ) -> Self {
        let missed = |win: &RewardedWin| match win.landing {
            Landing::OnTime => Ok(U256::ZERO),
            Landing::Late { .. } | Landing::Never | Landing::Otherwise(_) => win.score,
            Landing::Unknown(_) => Err(RewardDoubt::UnknownLanding),
        };
        // The fees of a late settlement count.
        let settled = wins.iter().filter(|win| win.landing.is_late() || !win.landing.is_missed());
        Self {
            winning_total,
            reference_score: reference_score.ok_or(RewardDoubt::NoReferenceScore),
            missed: sum(wins.iter().map(missed)),
            protocol_fees: sum(settled.map(|win| win.protocol_fees)),
        }
    }

    /// The reward before any cap, for which the fees are not needed.
    pub(crate) fn uncapped(&self) -> Result<I256, RewardDoubt> {
        Ok(self.performance(U256::ZERO)?.contribution()?)
    }

    /// Whether it is a penalty, for which alone a [`PenaltyCap`] is needed.
    pub(crate) fn is_penalty(&self) -> bool {
        self.uncapped().is_ok_and(|uncapped| uncapped.is_negative())
    }

    /// The reward under the caps of `era`.
    pub(crate) fn reward(&self, era: Era<'_>, cap: PenaltyCap) -> Result<Reward, RewardDoubt> {
        let mut terms = era.reward_terms()?;
        match cap {
            PenaltyCap::Published(wei) | PenaltyCap::Recomputed(wei) => terms.penalty_cap = wei,
            PenaltyCap::Unknown if self.is_penalty() => return Err(RewardDoubt::UnknownCap),
            PenaltyCap::Unknown | PenaltyCap::Flat => {}
        }
        // Fees cap a reward from above only, so a penalty can be given without them.
        let is_capped_by_fees = matches!(terms.upper_cap, UpperCap::FeePercent(_));
        let needs_fees = is_capped_by_fees && self.uncapped()?.is_positive();
        let fees = if needs_fees { self.protocol_fees? } else { U256::ZERO };
        Ok(terms.reward(&self.performance(fees)?)?)
    }

    fn performance(&self, protocol_fees: U256) -> Result<Performance, RewardDoubt> {
        Ok(Performance {
            winning_total: self.winning_total?,
            reference_score: self.reference_score?,
            missed: self.missed?,
            protocol_fees,
        })
    }
}
