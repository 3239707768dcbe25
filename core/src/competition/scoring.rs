//! Recomputing a solution's score, order by order.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};

use super::NotComputable;
use super::policies::{Candidates, PolicySource};
use crate::protocol::fee_schedule::Policies;
use crate::protocol::fees::{self, Policy};
use crate::protocol::math::MathError;
use crate::protocol::order::{Amounts, Order, OrderUid};
use crate::protocol::score::{Fill, total};
use crate::wire::competition::Record;

/// How many partial sums the search for a reported score may hold.
const SEARCH_BUDGET: usize = 20_000;

/// One order of a solution.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traded<'a> {
    pub(crate) uid: OrderUid,
    /// `None` if unknown, as for liquidity that a losing bid brought with it.
    pub(crate) order: Option<&'a Order>,
    pub(crate) executed: Amounts,
    pub(crate) candidates: &'a Candidates,
}

/// What an order's policies took, in atoms of its surplus token.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Fees {
    /// In the order charged.
    pub(crate) charged: Vec<(Policy, U256)>,
    pub(crate) total: U256,
    /// The partners' part of the total; `None` without the app data that tells it apart.
    pub(crate) partner: Option<U256>,
}

impl Fees {
    pub(crate) fn read_back(fill: &Fill, policies: &Policies) -> Result<Self, MathError> {
        let amounts = fees::read_back(fill, &policies.list)?;
        let last = |count| total(amounts.iter().rev().take(count).copied());
        Ok(Self {
            total: last(amounts.len()),
            partner: policies.partners.map(last),
            charged: policies.list.iter().copied().zip(amounts).collect(),
        })
    }

    /// The protocol's own part of the total.
    pub(crate) fn protocol(&self) -> Option<U256> {
        self.partner.map(|partner| self.total.saturating_sub(partner))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OrderScore {
    pub(crate) uid: OrderUid,
    /// False for liquidity from outside the auction, which pays no fees and scores zero.
    pub(crate) counts: bool,
    /// `None` for an order from outside the auction, which has no policies.
    pub(crate) source: Option<PolicySource>,
    /// In atoms of the surplus token.
    pub(crate) surplus: Result<U256, NotComputable>,
    pub(crate) fees: Result<Fees, NotComputable>,
    /// In wei.
    pub(crate) score: Result<U256, NotComputable>,
    /// The score if there were no fees.
    pub(crate) lower_bound: Result<U256, NotComputable>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SolutionScore {
    /// In the order given. Unless `is_reproduced`, each is under its likeliest policies.
    pub(crate) orders: Vec<OrderScore>,
    pub(crate) score: Result<U256, NotComputable>,
    pub(crate) lower_bound: Result<U256, NotComputable>,
    /// Whether `score` is the reported one.
    pub(crate) is_reproduced: bool,
    /// The least reliable source among the orders.
    pub(crate) source: PolicySource,
}

/// Scores a solution at the record's prices, under the candidates that give `reported` if any do.
pub(crate) fn score_solution(
    record: &Record,
    trades: &[Traded<'_>],
    reported: Option<U256>,
) -> SolutionScore {
    let readings: Vec<_> = trades
        .iter()
        .map(|trade| trade.readings(record.lists(trade.uid), &record.prices))
        .collect();
    let choice = reported.and_then(|reported| search(&readings, reported));
    let is_reproduced = choice.is_some();
    let choice = choice.unwrap_or_else(|| vec![0; readings.len()]);
    let mut orders: Vec<OrderScore> = readings
        .into_iter()
        .zip(choice)
        .filter_map(|(readings, index)| readings.into_iter().nth(index))
        .collect();
    for order in &mut orders {
        // A derived list without partners has just been confirmed, so there were none.
        if let (true, Some(PolicySource::Derived), Ok(fees)) =
            (is_reproduced, order.source, &mut order.fees)
        {
            fees.partner.get_or_insert_default();
        }
    }
    let sum = |figure: fn(&OrderScore) -> Result<U256, NotComputable>| {
        orders.iter().try_fold(U256::ZERO, |sum, order| Ok(sum.saturating_add(figure(order)?)))
    };
    SolutionScore {
        score: sum(|order| order.score),
        lower_bound: sum(|order| order.lower_bound),
        is_reproduced,
        source: orders.iter().filter_map(|order| order.source).max().unwrap_or(PolicySource::None),
        orders,
    }
}

impl Traded<'_> {
    fn fill(&self) -> Result<Fill, NotComputable> {
        let order = self.order.ok_or(NotComputable::UnknownOrder)?;
        Ok(Fill { kind: order.kind, limits: order.limits, executed: self.executed })
    }

    fn surplus(&self) -> Result<U256, NotComputable> {
        self.fill()?.surplus().map_err(|error| match error {
            MathError::Negative => NotComputable::BelowLimit,
            other => other.into(),
        })
    }

    fn score(&self, fees: U256, prices: &BTreeMap<Address, U256>) -> Result<U256, NotComputable> {
        self.surplus()?;
        let token = self.order.ok_or(NotComputable::UnknownOrder)?.buy_token;
        let price = prices.get(&token).ok_or(NotComputable::NoPrice(token))?;
        Ok(self.fill()?.score(fees, *price)?)
    }

    /// Every way in which the autopilot may have scored this order, the likeliest first.
    fn readings(
        &self,
        is_listed: Option<bool>,
        prices: &BTreeMap<Address, U256>,
    ) -> Vec<OrderScore> {
        let no_fees = Fees { partner: Some(U256::ZERO), ..Fees::default() };
        let as_liquidity = OrderScore {
            uid: self.uid,
            counts: false,
            source: None,
            surplus: self.surplus(),
            fees: Ok(no_fees.clone()),
            score: Ok(U256::ZERO),
            lower_bound: Ok(U256::ZERO),
        };
        let scored = |source, fees: Result<Fees, NotComputable>| OrderScore {
            counts: true,
            source,
            score: fees.as_ref().map_err(|e| *e).and_then(|fees| self.score(fees.total, prices)),
            lower_bound: self.score(U256::ZERO, prices),
            fees,
            ..as_liquidity.clone()
        };
        if is_listed == Some(false) {
            // The record does not name the owners whose liquidity does score.
            return vec![as_liquidity.clone(), scored(None, Ok(no_fees))];
        }
        let source = Some(self.candidates.source);
        let fees_under = |policies| {
            self.surplus()?;
            Ok(Fees::read_back(&self.fill()?, policies)?)
        };
        let mut readings = match &self.candidates.lists {
            Ok(lists) => lists.iter().map(|list| scored(source, fees_under(list))).collect(),
            Err(reason) => vec![scored(source, self.fill().and(Err(*reason)))],
        };
        readings.extend(is_listed.is_none().then_some(as_liquidity));
        readings
    }
}

/// One reading for each order, such that their scores add up to `target`.
fn search(readings: &[Vec<OrderScore>], target: U256) -> Option<Vec<usize>> {
    fn scores(readings: &[OrderScore]) -> impl Iterator<Item = (usize, U256)> {
        readings
            .iter()
            .enumerate()
            .filter_map(|(index, reading)| Some((index, reading.score.ok()?)))
    }
    // The least and the most that the orders after each one can add.
    let mut rest = vec![(U256::ZERO, U256::ZERO)];
    for order in readings.iter().skip(1).rev() {
        let (&(least, most), own) = (rest.last()?, || scores(order).map(|(_, score)| score));
        rest.push((least.saturating_add(own().min()?), most.saturating_add(own().max()?)));
    }
    // For each order: the sums that can still reach the target, and the step that led to each.
    let mut layers: Vec<BTreeMap<U256, (U256, usize)>> = Vec::new();
    let (mut sums, mut budget) = (vec![U256::ZERO], SEARCH_BUDGET + readings.len());
    for (order, (least, most)) in readings.iter().zip(rest.into_iter().rev()) {
        let mut layer = BTreeMap::new();
        for before in sums {
            for (index, score) in scores(order) {
                let sum = before.saturating_add(score);
                if (sum.saturating_add(least)..=sum.saturating_add(most)).contains(&target) {
                    layer.entry(sum).or_insert((before, index));
                }
            }
        }
        budget = budget.checked_sub(layer.len())?;
        sums = layer.keys().copied().collect();
        layers.push(layer);
    }
    let (mut sum, mut choice) = (target, Vec::new());
    for layer in layers.iter().rev() {
        let (before, index) = *layer.get(&sum)?;
        choice.push(index);
        sum = before;
    }
    choice.reverse();
    sum.is_zero().then_some(choice)
}
