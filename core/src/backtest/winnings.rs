//! A solver's results with every order filled only once.
//!
//! A replayed win changes nothing on the chain, so the next auction offers the same order again. The
//! auctions are therefore taken in order, and a proposal counts only for what would be left:
//!
//! ```text
//! ahead = Σ over its earlier wins of (what it filled − what the real winners filled)
//! left  = min(open − ahead, signed amount − all that it has won)
//! ```

use std::collections::{BTreeMap, BTreeSet, HashMap};

use alloy_primitives::{I256, U256};

use super::judged::{Judged, JudgedOrder};
use super::official::orders::Offer;
use super::official::report::{Fate, Win};
use super::summary::Summary;
use super::tally::Tally;
use crate::protocol::math::wide_mul_div_down;
use crate::protocol::order::OrderUid;
use crate::protocol::score::total;
use crate::text::Decimal;

/// A part of a whole, from none of it to all.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    part: U256,
    whole: U256,
}

impl Part {
    const ALL: Self = Self { part: U256::ONE, whole: U256::ONE };
    const NONE: Self = Self { part: U256::ZERO, whole: U256::ONE };

    /// All of nothing is all.
    fn new(part: U256, whole: U256) -> Self {
        if part >= whole { Self::ALL } else { Self { part, whole } }
    }

    pub(crate) fn is_none(self) -> bool {
        self.part.is_zero()
    }

    /// That part of an amount, rounded down.
    pub(crate) fn of(self, amount: U256) -> U256 {
        if self.part == self.whole {
            return amount;
        }
        // The part is less than the whole, so the result fits.
        wide_mul_div_down(amount, self.part, self.whole).unwrap_or(amount)
    }

    fn of_signed(self, amount: I256) -> I256 {
        let size = I256::try_from(self.of(amount.unsigned_abs())).unwrap_or(I256::MAX);
        if amount.is_negative() { -size } else { size }
    }

    pub(crate) fn to_f64(self) -> f64 {
        f64::from(self.part) / f64::from(self.whole)
    }
}

/// What a solver has won of one order so far, in atoms on the order's own side.
#[derive(Clone, Copy, Default)]
struct Taken {
    won: U256,
    /// What the real winners filled in the same auctions, which its wins replace.
    replaced: U256,
    /// Nothing was left after its last win, although something really was.
    is_used_up: bool,
}

impl Taken {
    fn left(self, offer: &Offer) -> U256 {
        let open = offer.open.0.saturating_add(self.replaced).saturating_sub(self.won);
        open.min(offer.size.0.saturating_sub(self.won))
    }

    /// The part of an order's result that counts. A win is noted for the later auctions.
    fn count(&mut self, order: &JudgedOrder) -> Part {
        let Some(offer) = &order.offer else {
            return if self.is_used_up { Part::NONE } else { Part::ALL };
        };
        let left = self.left(offer);
        let filled = offer.filled.0.min(left);
        if order.is_taken() && !filled.is_zero() {
            self.won = self.won.saturating_add(filled);
            self.replaced = self.replaced.saturating_add(offer.executed.0);
            self.is_used_up = filled == left && self.won > self.replaced;
        }
        Part::new(filled, offer.filled.0)
    }
}

impl JudgedOrder {
    /// Whether the solver gets the order. Without a record, a proposal is taken to win.
    fn is_taken(&self) -> bool {
        matches!(self.outcome, Fate::Won | Fate::Proposed)
    }
}

/// An order's result, as far as it counts.
pub(crate) struct CountedOrder<'a> {
    pub(crate) order: &'a JudgedOrder,
    pub(crate) part: Part,
    /// Whether a real solver executed it, in any auction of the run.
    is_executed: bool,
}

impl CountedOrder<'_> {
    /// A lost bid on an order that nobody got may be made again and again, so it adds nothing.
    fn score(&self) -> U256 {
        let counts = self.order.is_awarded || self.order.is_taken();
        if counts { self.part.of(self.order.score) } else { U256::ZERO }
    }

    /// The same where the winners have a score to set it against.
    pub(crate) fn captured(&self) -> U256 {
        if self.order.is_awarded || self.is_executed { self.score() } else { U256::ZERO }
    }
}

/// One auction's result, as far as it counts.
pub(crate) struct Counted<'a> {
    pub(crate) judged: &'a Judged,
    pub(crate) outcome: Fate,
    pub(crate) orders: Vec<CountedOrder<'a>>,
}

/// Which of a win's orders are meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Orders {
    All,
    Executed,
    /// Those that no real solver executed, which may have a reason that a backtest cannot see.
    Unexecuted,
}

impl Counted<'_> {
    pub(crate) fn score(&self) -> U256 {
        total(self.orders.iter().map(CountedOrder::score))
    }

    pub(crate) fn captured(&self) -> U256 {
        total(self.orders.iter().map(CountedOrder::captured))
    }

    /// The part of its win that is on these orders; `None` if there is none.
    ///
    /// Fees go by order, gas by the number of orders, and all else by score.
    pub(crate) fn win(&self, which: Orders) -> Option<Win> {
        let win = self.judged.win.as_deref()?;
        let won = || self.orders.iter().filter(|it| it.order.outcome == Fate::Won);
        let is_meant = |it: &&CountedOrder<'_>| {
            !it.part.is_none()
                && (which == Orders::All || it.is_executed == (which == Orders::Executed))
        };
        let meant = || won().filter(is_meant);
        meant().next()?;
        if won().all(|it| is_meant(&it) && it.part.part == it.part.whole) {
            return Some(win.clone());
        }
        let offers = || meant().filter_map(|it| Some((it.part, it.order.offer.as_ref()?)));
        let score = total(offers().map(|(part, offer)| part.of(offer.score_wei.0)));
        let fees = offers().map(|(part, offer)| Some(part.of(offer.network_fee_wei?.0)));
        let by_score = Part::new(score, win.score_wei.0);
        let by_count = Part::new(U256::from(meant().count()), U256::from(won().count()));
        let scaled = Win {
            score_wei: Decimal(score),
            uncapped_reward_wei: Decimal(by_score.of_signed(win.uncapped_reward_wei.0)),
            reward_wei: win.reward_wei.map(|it| Decimal(by_score.of_signed(it.0))),
            penalty_at_stake_wei: Decimal(by_score.of(win.penalty_at_stake_wei.0)),
            network_fee_wei: fees.collect::<Option<Vec<_>>>().map(total).map(Decimal),
            gas_cost_wei: win.gas_cost_wei.map(|it| Decimal(by_count.of(it.0))),
            slippage_wei: win.slippage_wei.map(|it| Decimal(by_score.of(it.0))),
            ..win.clone()
        };
        Some(scaled.with_net())
    }
}

/// One solver's results, by auction.
pub(crate) struct Winnings<'a>(pub(crate) BTreeMap<u64, Counted<'a>>);

impl<'a> Winnings<'a> {
    pub(crate) fn of(summary: &Summary, tally: &'a Tally) -> Self {
        Self::within(summary, tally, None)
    }

    /// With `only`, as if the solver had been given no other auctions.
    pub(crate) fn within(
        summary: &Summary,
        tally: &'a Tally,
        only: Option<&BTreeSet<u64>>,
    ) -> Self {
        let mut taken = HashMap::<OrderUid, Taken>::new();
        let mut count = |judged: &'a Judged| {
            let order = |order: &'a JudgedOrder| CountedOrder {
                order,
                part: taken.entry(order.label.uid).or_default().count(order),
                is_executed: summary.executed.contains(&order.label.uid),
            };
            let orders: Vec<_> = judged.orders.iter().map(order).collect();
            Counted { judged, outcome: outcome(judged, &orders), orders }
        };
        let all = tally.judged.iter().filter(|(id, _)| only.is_none_or(|only| only.contains(id)));
        Self(all.map(|(id, judged)| (*id, count(judged))).collect())
    }
}

/// The best outcome among the proposed orders of which something was left.
fn outcome(judged: &Judged, orders: &[CountedOrder<'_>]) -> Fate {
    let proposed = || orders.iter().filter(|it| it.order.offer.is_some());
    if !proposed().any(|it| it.part.is_none()) {
        return judged.outcome;
    }
    let open = proposed().filter(|it| !it.part.is_none());
    open.map(|it| it.order.outcome).min().unwrap_or(Fate::AlreadyWon)
}
