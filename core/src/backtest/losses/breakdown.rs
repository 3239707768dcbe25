//! Lost orders added up in each of the ways that show what to fix.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};
use serde::Serialize;

use super::LostOrder;
use super::cause::{Cause, Loss};
use crate::backtest::numbers::{Counts, Sorted, tally};
use crate::backtest::official::real::UsedPool;
use crate::text::Decimal;

/// A loss by less than this many basis points of price is a near miss.
pub(crate) const NEAR_MISS_BPS: f64 = 5.0;
/// How many single orders are listed as the largest and as the nearest.
const ORDERS_LISTED: usize = 5;

/// Some lost orders together.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct LossTotal {
    pub(crate) orders: u64,
    /// What was at stake: the real winners' score on these orders.
    pub(crate) score_wei: Decimal,
    /// The score that the solver's bids lacked; `None` if it made none.
    pub(crate) short_wei: Option<Decimal>,
    pub(crate) median_gap_bps: Option<f64>,
    /// The cause with the most at stake.
    pub(crate) main_cause: Option<Cause>,
}

fn sum(amounts: impl Iterator<Item = Option<Decimal>>) -> Option<Decimal> {
    amounts.flatten().reduce(|sum, it| Decimal(sum.0.saturating_add(it.0)))
}

impl LossTotal {
    pub(super) fn of(losses: &[&Loss]) -> Self {
        let mut causes = BTreeMap::<Cause, Decimal>::new();
        for loss in losses {
            *causes.entry(loss.cause).or_default() += loss.score_wei.0;
        }
        Self {
            orders: losses.len() as u64,
            score_wei: losses.iter().map(|loss| loss.score_wei.0).sum(),
            short_wei: sum(losses.iter().map(|loss| loss.short_wei)),
            median_gap_bps: losses.iter().filter_map(|it| it.gap_bps).collect::<Sorted>().median(),
            main_cause: causes.into_iter().max_by_key(|(_, score)| *score).map(|(cause, _)| cause),
        }
    }
}

/// The orders that were lost for one cause.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ByCause {
    pub(crate) cause: Cause,
    #[serde(flatten)]
    pub(crate) total: LossTotal,
    /// What the solver kept for itself in these bids.
    pub(crate) own_fee_wei: Option<Decimal>,
    pub(crate) reasons: Counts,
}

/// The orders that were lost on one pair, or of one size.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ByName {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) total: LossTotal,
}

/// The orders that were lost to one solver.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ByRival {
    pub(crate) solver: Address,
    #[serde(flatten)]
    pub(crate) total: LossTotal,
}

/// The orders that were lost to transactions through one pool that the solver's route did not name.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ByPool {
    #[serde(flatten)]
    pub(crate) pool: UsedPool,
    #[serde(flatten)]
    pub(crate) total: LossTotal,
    /// In some of them, the solver's own calls may have reached the pool without naming it.
    pub(crate) may_be_used: bool,
}

/// One thing that a solver could do otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Change {
    /// Keep only the cost of gas.
    FeeAtCost,
    /// Keep nothing.
    NoFee,
    /// Give prices that are better by one basis point.
    OneBpsBetter,
    /// By five.
    FiveBpsBetter,
    /// By twenty-five.
    TwentyFiveBpsBetter,
    /// Bid on each order of a batch by itself too.
    SplitBatches,
    /// Have the driver propose every solution.
    ProposeMore,
    /// Give routes that back the prices.
    ProvePrices,
}

impl Change {
    const ALL: [Self; 8] = [
        Self::FeeAtCost,
        Self::NoFee,
        Self::OneBpsBetter,
        Self::FiveBpsBetter,
        Self::TwentyFiveBpsBetter,
        Self::SplitBatches,
        Self::ProposeMore,
        Self::ProvePrices,
    ];

    fn wins(self, loss: &Loss) -> bool {
        match self {
            Self::FeeAtCost => loss.wins_at_cost,
            Self::NoFee => loss.cause == Cause::OwnFee,
            Self::OneBpsBetter => loss.is_within(1.0),
            Self::FiveBpsBetter => loss.is_within(5.0),
            Self::TwentyFiveBpsBetter => loss.is_within(25.0),
            Self::SplitBatches => {
                loss.was_better && matches!(loss.cause, Cause::Filtered | Cause::OtherOrders)
            }
            Self::ProposeMore => loss.was_better && loss.cause == Cause::NotProposed,
            Self::ProvePrices => loss.was_better && loss.cause == Cause::Unproven,
        }
    }

    /// The smaller change of the same kind, which wins some of the same orders.
    fn milder(self) -> Option<Self> {
        match self {
            Self::NoFee => Some(Self::FeeAtCost),
            Self::FiveBpsBetter => Some(Self::OneBpsBetter),
            Self::TwentyFiveBpsBetter => Some(Self::FiveBpsBetter),
            _ => None,
        }
    }
}

/// What one change would have won, had the rivals bid as they did.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Gain {
    pub(crate) change: Change,
    pub(crate) orders: u64,
    pub(crate) score_wei: Decimal,
}

impl Loss {
    /// Whether it was lost on price alone, and by less than `bps`.
    fn is_within(&self, bps: f64) -> bool {
        matches!(self.cause, Cause::OwnFee | Cause::Route | Cause::Tie)
            && self.gap_bps.is_some_and(|gap| (0.0..bps).contains(&gap))
    }
}

/// All lost orders. Each list has the most at stake first.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Breakdown {
    pub(crate) lost: LossTotal,
    pub(crate) causes: Vec<ByCause>,
    /// A change is left out if a smaller one of its kind wins as much.
    pub(crate) changes: Vec<Gain>,
    pub(crate) pairs: Vec<ByName>,
    pub(crate) sizes: Vec<ByName>,
    pub(crate) rivals: Vec<ByRival>,
    pub(crate) pools: Vec<ByPool>,
    /// Those that were lost by less than 5 basis points of price.
    pub(crate) near_misses: LossTotal,
    /// The nearest of them.
    pub(crate) nearest: Vec<LostOrder>,
    /// The largest on which the solver bid.
    pub(crate) largest: Vec<LostOrder>,
}

/// The losses under each key that `keys` gives, with their total.
fn grouped<'a, K: Ord, I: IntoIterator<Item = K>>(
    orders: &'a [LostOrder],
    keys: impl Fn(&'a LostOrder) -> I,
) -> impl Iterator<Item = (K, LossTotal, Vec<&'a Loss>)> {
    let mut groups = BTreeMap::<K, Vec<&Loss>>::new();
    for order in orders {
        keys(order).into_iter().for_each(|key| groups.entry(key).or_default().push(&order.loss));
    }
    let mut groups: Vec<_> =
        groups.into_iter().map(|(key, losses)| (key, LossTotal::of(&losses), losses)).collect();
    groups.sort_by_key(|(_, total, _)| Reverse((total.score_wei, total.orders)));
    groups.into_iter()
}

fn causes(orders: &[LostOrder]) -> Vec<ByCause> {
    let describe = |(cause, total, losses): (Cause, LossTotal, Vec<&Loss>)| {
        let mut reasons = Counts::new();
        losses.iter().flat_map(|it| &it.reason).for_each(|it| tally(&mut reasons, it, 1));
        ByCause { cause, total, own_fee_wei: sum(losses.iter().map(|it| it.own_fee_wei)), reasons }
    };
    grouped(orders, |it| [it.loss.cause]).map(describe).collect()
}

fn changes(orders: &[LostOrder]) -> Vec<Gain> {
    let gain = |change: Change| {
        let won = || orders.iter().filter(|it| change.wins(&it.loss));
        let score_wei = won().map(|it| it.loss.score_wei.0).sum();
        Gain { change, orders: won().count() as u64, score_wei }
    };
    let mut gains = Change::ALL.map(gain).to_vec();
    gains.retain(|it| it.orders > it.change.milder().map_or(0, |milder| gain(milder).orders));
    gains.sort_by_key(|it| Reverse(it.score_wei));
    gains
}

fn pools(orders: &[LostOrder]) -> Vec<ByPool> {
    let groups = grouped(orders, |it| it.loss.pools.iter().map(|it| (&it.pool, &it.protocol)));
    let describe = |((pool, protocol), total, losses): ((&_, &String), _, Vec<&Loss>)| {
        let mut listed = losses.iter().flat_map(|loss| &loss.pools);
        let in_body = listed.any(|it| it.pool == *pool && it.in_body);
        ByPool {
            pool: UsedPool { pool: Clone::clone(pool), protocol: protocol.clone(), in_body },
            total,
            may_be_used: losses.iter().any(|loss| loss.has_custom_route),
        }
    };
    groups.map(describe).collect()
}

impl Breakdown {
    pub(super) fn of(orders: &[LostOrder]) -> Self {
        let named = |name: fn(&LostOrder) -> [&String; 1]| {
            grouped(orders, name)
                .map(|(name, total, _)| ByName { name: name.clone(), total })
                .collect()
        };
        let total = |some: &[&LostOrder]| {
            LossTotal::of(&some.iter().map(|it| &it.loss).collect::<Vec<_>>())
        };
        let first =
            |some: &[&LostOrder]| some.iter().take(ORDERS_LISTED).copied().cloned().collect();
        let mut near: Vec<_> =
            orders.iter().filter(|it| it.loss.is_within(NEAR_MISS_BPS)).collect();
        near.sort_by_key(|it| {
            (it.loss.gap_bps.map(|bps| bps.abs().to_bits()), Reverse(it.loss.score_wei))
        });
        let mut bid: Vec<_> =
            orders.iter().filter(|it| it.loss.offered_wei > Some(Decimal(U256::ZERO))).collect();
        bid.sort_by_key(|it| Reverse(it.loss.score_wei));
        let rivals = grouped(orders, |it| it.loss.rival);
        Self {
            lost: total(&orders.iter().collect::<Vec<_>>()),
            causes: causes(orders),
            changes: changes(orders),
            pairs: named(|it| [&it.order.pair]),
            sizes: named(|it| [&it.order.size]),
            rivals: rivals.map(|(solver, total, _)| ByRival { solver, total }).collect(),
            pools: pools(orders),
            near_misses: total(&near),
            nearest: first(&near),
            largest: first(&bid),
        }
    }

    /// Keeps only the first `most` of each list that grows with the run.
    pub(super) fn shorten(&mut self, most: usize) {
        self.pairs.truncate(most);
        self.rivals.truncate(most);
        self.pools.truncate(most);
    }
}
