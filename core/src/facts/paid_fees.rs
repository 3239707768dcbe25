//! The protocol and partner fees that a settled trade paid, from the best evidence that there is.
//!
//! In order: policies that give the recorded score, published policies, and an estimate from the
//! schedule of the day. An estimate that the score or the calldata refutes is withdrawn.

use super::fees::{Fees, surplus};
use super::not_computable::NotComputable;
use super::policies::{Candidate, Candidates, PolicySource};
use super::score::BidScore;
use crate::protocol::eras::Era;
use crate::protocol::fee_schedule::FeeRule;
use crate::protocol::math::Rounding;
use crate::protocol::order::{Kind, OrderUid};
use crate::protocol::score::{Fill, ScoreRule};
use crate::protocol::settle::EncodedTrade;

/// What one trade paid to the protocol and to partners, and how that is known.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PaidFees {
    pub(crate) fees: Result<Fees, NotComputable>,
    pub(crate) source: PolicySource,
    /// The fees rest on a schedule, and no score confirms them.
    pub(crate) is_estimated: bool,
    /// The rule that gives the fees, if they are known.
    pub(crate) rule: Option<FeeRule>,
}

/// A settled trade.
pub(crate) struct SettledTrade<'a> {
    pub(crate) uid: OrderUid,
    pub(crate) fill: Fill,
    /// The trade in the call, whose total fee is a ceiling on an estimate.
    pub(crate) encoded: Option<&'a EncodedTrade>,
    /// The score of the winning bid that holds it.
    pub(crate) bid: Option<&'a BidScore>,
}

impl PaidFees {
    pub(crate) fn find(era: Era<'_>, trade: &SettledTrade<'_>, candidates: &Candidates) -> Self {
        let scored = trade
            .bid
            .and_then(|bid| Some((bid, bid.orders.iter().find(|order| order.uid == trade.uid)?)));
        if let Some((bid, order)) = scored {
            if let (true, Some(candidate), Some(source)) =
                (bid.is_reproduced(), &order.candidate, order.source)
            {
                return Self::under(candidate, source, &trade.fill, bid.rule.rounding);
            }
            if order.fees == Err(NotComputable::RefutedByScore) {
                return Self::unknown(candidates.source, NotComputable::RefutedByScore);
            }
        }
        let rounding = era.score_rules().first().unwrap_or(&ScoreRule::TODAY).rounding;
        let all = match candidates.all() {
            Ok(all) => all,
            Err(reason) => return Self::unknown(candidates.source, reason),
        };
        for (place, candidate) in all.iter().filter(|it| !it.rule.is_exception()).enumerate() {
            let mut paid = Self::under(candidate, candidates.source, &trade.fill, rounding);
            if era.measures_volume_sold() {
                paid.fees = paid.fees.and_then(|fees| trade.bounded_by_sold(fees, rounding));
            }
            match &paid.fees {
                Ok(fees) if !candidate.rule.is_certain() => {
                    // No ceiling can refute a fee of zero, so it is no fallback.
                    if (place == 0 || !fees.total.is_zero()) && !trade.is_below(fees) {
                        return Self { is_estimated: true, ..paid };
                    }
                }
                _ => return paid,
            }
        }
        Self::unknown(candidates.source, NotComputable::ExceedsTotalFee)
    }

    fn under(candidate: &Candidate, source: PolicySource, fill: &Fill, rounding: Rounding) -> Self {
        let read_back = || Fees::read_back(fill, &candidate.policies, rounding);
        match surplus(fill).and_then(|_| read_back().map_err(NotComputable::from)) {
            Ok(fees) => {
                let rule = Some(candidate.rule.clone());
                Self { fees: Ok(fees), source, is_estimated: false, rule }
            }
            Err(reason) => Self::unknown(source, reason),
        }
    }

    fn unknown(source: PolicySource, reason: NotComputable) -> Self {
        Self { fees: Err(reason), source, is_estimated: false, rule: None }
    }
}

impl SettledTrade<'_> {
    /// `fees` with the bound of a sell order measured in its sell token. Without the call's prices
    /// they stay as they are, which is less by a hundredth of the network fee at most.
    fn bounded_by_sold(&self, fees: Fees, rounding: Rounding) -> Result<Fees, NotComputable> {
        let (Kind::Sell, Some(encoded), &[(policy, _)]) =
            (self.fill.kind, self.encoded, fees.charged.as_slice())
        else {
            return Ok(fees);
        };
        let total = policy.read_back_by_sold(&self.fill, encoded.uniform_prices, rounding)?;
        Ok(Fees { charged: vec![(policy, total)], total, ..fees })
    }

    /// Whether all the fees that its calldata shows come to less than `fees`.
    fn is_below(&self, fees: &Fees) -> bool {
        !fees.total.is_zero() && self.encoded.is_some_and(|it| it.network_fee(fees.total).is_err())
    }
}
