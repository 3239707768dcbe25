//! A bid's score, recomputed order by order, and how it compares with the recorded one.

use alloy_primitives::U256;

use super::fees::{Fees, surplus};
use super::not_computable::NotComputable;
use super::policies::{Candidate, Candidates, PolicySource};
use super::score_search::{Fit, SUMS_PER_BID, search};
use crate::protocol::eras::Era;
use crate::protocol::fee_schedule::{FeeRule, Policies};
use crate::protocol::network::Network;
use crate::protocol::order::{Amounts, Order, OrderUid};
use crate::protocol::score::{Fill, ScoreRule, total};
use crate::wire::competition::{Record, Solution};

/// One order of a solution.
#[derive(Clone, Copy, Debug)]
pub(super) struct Traded<'a> {
    pub(crate) uid: OrderUid,
    /// `None` if unknown, as for liquidity that a losing bid brought with it.
    pub(crate) order: Option<&'a Order>,
    pub(crate) executed: Amounts,
    pub(crate) candidates: &'a Candidates,
}

/// What one order adds to a bid's score, under one list of fee policies.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OrderScore {
    pub(crate) uid: OrderUid,
    /// False for liquidity from outside the auction, which pays no fees and scores zero.
    pub(crate) counts: bool,
    /// `None` for an order from outside the auction, which has no policies.
    pub(crate) source: Option<PolicySource>,
    /// The policies of this reading, if there are any to try.
    pub(crate) candidate: Option<Candidate>,
    /// `None` if the order's signed limits are unknown.
    pub(crate) fill: Option<Fill>,
    /// In atoms of the surplus token.
    pub(crate) surplus: Result<U256, NotComputable>,
    pub(crate) fees: Result<Fees, NotComputable>,
    /// In wei.
    pub(crate) score: Result<U256, NotComputable>,
    /// The score if there were no fees.
    pub(crate) lower_bound: Result<U256, NotComputable>,
}

/// How a recomputed score compares with the recorded one. Amounts are in wei.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScoreJudgement {
    /// They are equal to the wei.
    Reproduced,
    /// The published fee policies give another score.
    Differs {
        recomputed: U256,
        reported: U256,
    },
    /// The traders' surplus alone is worth more than the recorded score, and fees only add to it.
    BelowBound {
        bound: U256,
        reported: U256,
    },
    /// Either of the two above, from the years in which a record held the solver's own figure.
    /// That solver may have had arithmetic of its own.
    RuleUnknown {
        reported: U256,
    },
    /// The likeliest policies give another score, but others may have been in force.
    Unconfirmed {
        recomputed: U256,
    },
    /// The record gives no score to compare with.
    Unreported {
        recomputed: U256,
    },
    NotComputable(NotComputable),
}

/// A bid's recomputed score.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BidScore {
    /// In the bid's order. Unless the score is reproduced, each is under its likeliest policies.
    pub(crate) orders: Vec<OrderScore>,
    pub(crate) score: Result<U256, NotComputable>,
    /// The score if there were no fees.
    pub(crate) lower_bound: Result<U256, NotComputable>,
    /// The least reliable source among the orders.
    pub(crate) source: PolicySource,
    pub(crate) judgement: ScoreJudgement,
    /// The arithmetic that reproduces the score, or else the likeliest.
    pub(crate) rule: ScoreRule,
}

impl BidScore {
    /// Scores a bid of the record. `known` gives an order's signed terms and its fee policies.
    /// It is `None` if the record gives the bid no orders, or garbles one.
    pub(crate) fn of<'a>(
        era: Era<'_>,
        record: &Record,
        bid: &Solution,
        known: impl Fn(OrderUid) -> Option<(&'a Order, &'a Candidates)>,
    ) -> Option<Self> {
        let trades = bid.orders.iter().map(|order| {
            let uid = order.uid?;
            let (signed, candidates) = known(uid).unzip();
            let candidates = candidates.unwrap_or(&Candidates::NONE);
            Some(Traded { uid, order: signed, executed: order.executed?, candidates })
        });
        let trades = trades.collect::<Option<Vec<_>>>().filter(|trades| !trades.is_empty())?;
        Some(Self::of_trades(era, record, &trades, bid.score))
    }

    /// Scores trades at the record's prices, under the rules of `era` that give `reported` if any do.
    pub(super) fn of_trades(
        era: Era<'_>,
        record: &Record,
        trades: &[Traded<'_>],
        reported: Option<U256>,
    ) -> Self {
        let trials = Trial::all(era, trades);
        let readings = |trial: &Trial<'_>| -> Vec<Vec<OrderScore>> {
            trades.iter().map(|trade| trade.readings(era.network, record, trial)).collect()
        };
        let is_chosen = record.has_chosen_scores(era);
        let target = reported.filter(|_| !is_chosen);
        let likeliest = trials.first().unwrap_or(&Trial::TODAY);
        let is_likeliest = |trial: &Trial<'_>| trial.rule == likeliest.rule;
        let mut is_exhausted = true;
        let mut allowance = SUMS_PER_BID;
        for (trial, target) in trials.iter().filter_map(|it| Some((it, target?))) {
            let readings = readings(trial);
            let scores = |all: &Vec<OrderScore>| all.iter().map(|it| it.score.ok()).collect();
            let scores: Vec<Vec<_>> = readings.iter().map(scores).collect();
            is_exhausted &= scores.iter().flatten().all(Option::is_some) || !is_likeliest(trial);
            match search(&scores, target, &mut allowance) {
                Fit::Found(choice) => {
                    let chosen = readings.iter().zip(choice).filter_map(|(all, at)| all.get(at));
                    let orders = chosen.cloned().map(OrderScore::into_confirmed).collect();
                    return Self::new(orders, trial.rule, ScoreJudgement::Reproduced);
                }
                Fit::GaveUp => is_exhausted = false,
                Fit::None => {}
            }
        }
        let orders = readings(likeliest).into_iter().filter_map(|all| all.into_iter().next());
        let unjudged = ScoreJudgement::NotComputable(NotComputable::ChosenScore);
        let mut score = Self::new(orders.collect(), likeliest.rule, unjudged);
        if is_chosen {
            score.score = Err(NotComputable::ChosenScore);
            score.lower_bound = Err(NotComputable::ChosenScore);
        } else {
            score.judge_mismatch(era, record, reported, is_exhausted);
        }
        score
    }

    fn new(orders: Vec<OrderScore>, rule: ScoreRule, judgement: ScoreJudgement) -> Self {
        let sum = |figure: fn(&OrderScore) -> Result<U256, NotComputable>| {
            orders.iter().map(figure).collect::<Result<Vec<_>, _>>().map(total)
        };
        let sources = orders.iter().filter_map(|order| order.source);
        Self {
            score: sum(|order| order.score),
            lower_bound: sum(|order| order.lower_bound),
            source: sources.max().unwrap_or(PolicySource::None),
            judgement,
            rule,
            orders,
        }
    }

    /// Judges a score that no rule reproduced, and withdraws the estimates that it refutes.
    /// `is_exhausted` is whether every reading of every order was tried.
    fn judge_mismatch(
        &mut self,
        era: Era<'_>,
        record: &Record,
        reported: Option<U256>,
        is_exhausted: bool,
    ) {
        // An order that the auction did not hold may score nothing, so it raises no bound.
        let listed = self.orders.iter().filter(|order| record.lists(order.uid) == Some(true));
        let bound = total(listed.filter_map(|order| order.lower_bound.ok()));
        let is_refuted = is_exhausted && self.source == PolicySource::Published;
        self.judgement = match (self.score, reported) {
            (score, Some(reported))
                if era.has_drivers_scores()
                    && (reported < bound || is_refuted && score.is_ok()) =>
            {
                ScoreJudgement::RuleUnknown { reported }
            }
            (Ok(recomputed), Some(reported)) if is_refuted => {
                ScoreJudgement::Differs { recomputed, reported }
            }
            (_, Some(reported)) if reported < bound => {
                ScoreJudgement::BelowBound { bound, reported }
            }
            (Ok(recomputed), Some(_)) => ScoreJudgement::Unconfirmed { recomputed },
            (Ok(recomputed), None) => ScoreJudgement::Unreported { recomputed },
            (Err(reason), _) => ScoreJudgement::NotComputable(reason),
        };
        if self.score.is_ok() && reported.is_some() {
            for order in self.orders.iter_mut().filter(|order| order.is_estimate()) {
                order.fees = Err(NotComputable::RefutedByScore);
            }
        }
    }

    pub(crate) fn is_reproduced(&self) -> bool {
        self.judgement == ScoreJudgement::Reproduced
    }

    /// The rule that reproduces the score, if one does. Its text completes "recomputes with …".
    pub(crate) fn rule_name(&self) -> Option<String> {
        let mut parts: Vec<String> = Vec::new();
        for candidate in self.orders.iter().filter_map(|order| order.candidate.as_ref()) {
            let name = candidate.rule.to_string();
            if !parts.contains(&name) {
                parts.push(name);
            }
        }
        if parts.is_empty() {
            parts.push(FeeRule::NoFees.to_string());
        }
        parts.extend(self.rule.differences().into_iter().map(str::to_owned));
        self.is_reproduced().then(|| parts.join(", and "))
    }
}

impl OrderScore {
    /// Whether its fees rest on a schedule alone.
    fn is_estimate(&self) -> bool {
        self.fees.is_ok() && self.candidate.as_ref().is_some_and(|it| !it.rule.is_certain())
    }

    /// This reading once the recorded score has confirmed it. See [`Candidate::into_confirmed`].
    fn into_confirmed(mut self) -> Self {
        self.candidate = self.candidate.map(Candidate::into_confirmed);
        if let (Some(PolicySource::Derived), Ok(fees)) = (self.source, &mut self.fees) {
            fees.partner.get_or_insert(U256::ZERO);
        }
        self
    }
}

/// One set of rules under which a whole bid is tried, since an auction had one configuration.
struct Trial<'a> {
    rule: ScoreRule,
    /// `None` if no order's policies come from a schedule.
    schedule: Option<&'a FeeRule>,
    /// Whether single orders may depart from the schedule.
    has_exceptions: bool,
}

impl<'a> Trial<'a> {
    const TODAY: Self = Self { rule: ScoreRule::TODAY, schedule: None, has_exceptions: false };

    /// The likeliest first.
    fn all(era: Era<'_>, trades: &[Traded<'a>]) -> Vec<Self> {
        let mut schedules = Vec::new();
        for candidate in trades.iter().filter_map(|it| it.candidates.all().ok()).flatten() {
            let schedule = Some(&candidate.rule);
            if matches!(candidate.rule, FeeRule::Schedule { .. }) && !schedules.contains(&schedule)
            {
                schedules.push(schedule);
            }
        }
        if schedules.is_empty() {
            schedules.push(None);
        }
        let rules = era.score_rules();
        let mut trials = Vec::new();
        for has_exceptions in [false, true] {
            for &rule in &rules {
                trials.extend(schedules.iter().map(|&schedule| Self {
                    rule,
                    schedule,
                    has_exceptions,
                }));
            }
        }
        trials
    }

    fn admits(&self, rule: &FeeRule) -> bool {
        rule.is_certain()
            || self.schedule == Some(rule)
            || self.has_exceptions && rule.is_exception()
    }
}

/// A fill's score in wei under some policies, and the fees that are part of it. `price` is that of
/// the rule's priced token.
pub(crate) fn score_under(
    rule: ScoreRule,
    fill: &Fill,
    policies: &Policies,
    price: U256,
) -> Result<(U256, Fees), NotComputable> {
    let fees = Fees::read_back(fill, policies, rule.rounding)?;
    let amounts: Vec<U256> = fees.charged.iter().map(|(_, amount)| *amount).collect();
    Ok((rule.score(fill, &amounts, price)?, fees))
}

/// The record's bids on one order alone, each with its score. Such a score tests a list of policies.
pub(crate) fn lone_bids(record: &Record, uid: OrderUid, order: &Order) -> Vec<(Fill, U256)> {
    let lone = record.solutions.iter().filter_map(|bid| match bid.orders.as_slice() {
        [only] if only.uid == Some(uid) => Some((Fill::of(order, only.executed?), bid.score?)),
        _ => None,
    });
    lone.collect()
}

impl Traded<'_> {
    /// Every way in which this order may have been scored in `trial`, the likeliest first.
    fn readings(&self, network: Network, record: &Record, trial: &Trial<'_>) -> Vec<OrderScore> {
        let order = self.order.ok_or(NotComputable::UnknownOrder);
        let fill = order.map(|order| Fill::of(order, self.executed));
        let surplus = fill.and_then(|fill| surplus(&fill));
        let score_with = |fees: &Fees| -> Result<U256, NotComputable> {
            surplus?;
            let token = trial.rule.priced_token(order?);
            let price = record.price(network, token).ok_or(NotComputable::NoPrice(token))?;
            let amounts: Vec<U256> = fees.charged.iter().map(|(_, amount)| *amount).collect();
            Ok(trial.rule.score(&fill?, &amounts, price)?)
        };
        let as_liquidity = OrderScore {
            uid: self.uid,
            counts: false,
            source: None,
            candidate: None,
            fill: fill.ok(),
            surplus,
            fees: Ok(Fees::NONE),
            score: Ok(U256::ZERO),
            lower_bound: Ok(U256::ZERO),
        };
        let lower_bound = score_with(&Fees::NONE);
        let scored = |source, candidate: Option<&Candidate>, fees: Result<Fees, _>| OrderScore {
            uid: self.uid,
            counts: true,
            source,
            candidate: candidate.cloned(),
            fill: fill.ok(),
            surplus,
            score: fees.as_ref().map_err(|reason| *reason).and_then(score_with),
            lower_bound,
            fees,
        };
        let is_listed = record.lists(self.uid);
        if is_listed == Some(false) {
            // Liquidity scores only if its owner is on a list, which the record does not give.
            return vec![as_liquidity, scored(None, None, Ok(Fees::NONE))];
        }
        let source = self.candidates.source;
        let under = |source, candidate: &Candidate| {
            let read_back = |fill| Fees::read_back(&fill, &candidate.policies, trial.rule.rounding);
            let fees =
                surplus.and(fill).and_then(|fill| read_back(fill).map_err(NotComputable::from));
            scored(Some(source), Some(candidate), fees)
        };
        let mut readings: Vec<OrderScore> = match self.candidates.all() {
            Ok(all) => {
                all.iter().filter(|it| trial.admits(&it.rule)).map(|it| under(source, it)).collect()
            }
            Err(reason) => vec![scored(Some(source), None, fill.and(Err(reason)))],
        };
        if trial.has_exceptions && source != PolicySource::Published {
            // Fees only add to a score, so one that equals the surplus proves that there were none.
            readings.push(under(PolicySource::Derived, &Candidate::NO_FEES));
        }
        readings.extend(is_listed.is_none().then_some(as_liquidity));
        readings
    }
}
