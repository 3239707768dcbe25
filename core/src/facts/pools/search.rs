//! The best route for a swap at one block: direct, or through one base token (CIP-11).
//!
//! The first round trip quotes every pool at the fixed amount. The second carries the best amount
//! of each base token on to the other end; more input never gives less, so that loses nothing.
//! A swap is not split over pools. So the result is a lower bound on what the pools offered: a gap
//! in the search can hide a poor price, but cannot invent one.

use alloy_primitives::{Address, U256};

use super::batch::{Reading, State};
use super::quote::{self, Question, Quote};
use super::{BalancerPool, Hop, Pool, Route, Swap, worse};
use crate::protocol::exchanges::Exchanges;
use crate::protocol::order::Kind;

/// A search for the best route.
pub(crate) struct Search<'s> {
    pub(crate) exchanges: &'static Exchanges,
    pub(crate) balancer: &'s [BalancerPool],
    pub(crate) swap: Swap,
    /// What this much gas costs, in atoms of the token whose amount is not fixed.
    pub(crate) gas_cost: &'s dyn Fn(u64) -> U256,
}

/// How a search ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Found {
    /// The best after the gas of its swaps.
    pub(crate) route: Option<Route>,
    /// No pool that went unquoted could have done better.
    pub(crate) is_complete: bool,
}

/// What all the pools of one pair of tokens say of one swap.
struct Leg {
    swap: Swap,
    hops: Vec<Hop>,
    /// The pools whose quote ran out of gas, with what each holds of the token bought.
    unquoted: Vec<(Pool, Option<U256>)>,
}

impl Leg {
    fn best(&self) -> Option<Hop> {
        let is_worse = |a: &Hop, b: &Hop| worse(self.swap.kind, a.quoted, b.quoted) != b.quoted;
        self.hops.iter().copied().reduce(|a, b| if is_worse(&a, &b) { b } else { a })
    }

    fn most_received(&self) -> U256 {
        self.hops.iter().map(|hop| hop.amounts().buy).fold(U256::ZERO, U256::max)
    }

    /// Whether an unquoted pool that `holds` this much could fill a purchase, or give more than
    /// `received` in a sale.
    fn could_matter(&self, holds: Option<U256>, received: U256) -> bool {
        holds.is_none_or(|holds| match self.swap.kind {
            Kind::Sell => holds > received,
            Kind::Buy => holds >= self.swap.amount,
        })
    }

    fn is_settled(&self, received: U256) -> bool {
        self.unquoted.iter().all(|(_, holds)| !self.could_matter(*holds, received))
    }

    /// The most that a sale could give, if an unquoted pool holds more than any other gives.
    fn ceiling(&self) -> Option<U256> {
        let held: Option<Vec<_>> = self.unquoted.iter().map(|(_, holds)| *holds).collect();
        let most = held?.into_iter().max()?;
        (self.swap.kind == Kind::Sell && most > self.most_received()).then_some(most)
    }

    fn note(&mut self, pool: Pool, quote: Quote) {
        self.unquoted.retain(|(other, _)| *other != pool);
        match quote {
            Quote::Given(hop) => self.hops.push(hop),
            Quote::Unknown { holds } => self.unquoted.push((pool, holds)),
            Quote::Refused => {}
        }
    }
}

/// Whether a quote that ran out of gas is asked again with more, which takes a round trip.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    Quick,
    Thorough,
}

impl Search<'_> {
    /// It takes two round trips, and up to three more if a pool that matters needs much gas.
    pub(crate) fn run(&self, state: State<'_, '_>) -> Reading<Found> {
        let quick = self.with(state, Effort::Quick)?;
        if quick.is_complete { Ok(quick) } else { self.with(state, Effort::Thorough) }
    }

    fn with(&self, state: State<'_, '_>, effort: Effort) -> Reading<Found> {
        let Swap { sell, buy, .. } = self.swap;
        let bases = self.exchanges.base_tokens.iter().filter(|base| ![sell, buy].contains(base));
        let swaps = [self.swap].into_iter().chain(bases.map(|base| self.up_to(*base)));
        let near = self.legs(state, swaps.collect(), effort)?;
        let Some((direct, to_bases)) = near.split_first() else {
            return Ok(Found { route: None, is_complete: false });
        };

        // Most unquoted pools are empty but for dust. Carrying on all that they hold shows it.
        let starts: Vec<_> = to_bases.iter().filter_map(Leg::best).collect();
        let ceilings =
            to_bases.iter().filter_map(|leg| Some(self.onward(leg.swap, leg.ceiling()?)));
        let onward = starts.iter().map(|hop| self.onward(hop.swap, hop.quoted));
        let far = self.legs(state, onward.chain(ceilings).collect(), effort)?;

        let mut routes: Vec<_> =
            direct.hops.iter().map(|&near| Route { near, far: None }).collect();
        for (&near, leg) in starts.iter().zip(&far) {
            // The first swap would move a pool of three tokens before the second met it.
            let others = leg.hops.iter().filter(|hop| hop.pool != near.pool);
            routes.extend(others.map(|&far| Route { near, far: Some(far) }));
        }
        let received = routes.iter().map(Route::quoted).fold(U256::ZERO, U256::max);
        let is_bounded = |leg: &Leg| leg.ceiling().is_some() || leg.is_settled(leg.most_received());
        let is_complete = to_bases.iter().all(is_bounded)
            && far.iter().chain([direct]).all(|leg| leg.is_settled(received))
            && far.iter().skip(starts.len()).all(|leg| leg.most_received() <= received);
        Ok(Found { route: self.best_after_gas(routes), is_complete })
    }

    fn best_after_gas(&self, routes: Vec<Route>) -> Option<Route> {
        // The shortfall from an ideal, so that the least is the best for either kind.
        let loss = |route: &Route| {
            let on_price = match self.swap.kind {
                Kind::Sell => (U256::MAX >> 1_usize).saturating_sub(route.quoted()),
                Kind::Buy => route.quoted(),
            };
            on_price.saturating_add((self.gas_cost)(route.gas()))
        };
        routes.into_iter().min_by_key(loss)
    }

    /// The swap between the token whose amount is fixed and a base token.
    fn up_to(&self, base: Address) -> Swap {
        match self.swap.kind {
            Kind::Sell => Swap { buy: base, ..self.swap },
            Kind::Buy => Swap { sell: base, ..self.swap },
        }
    }

    /// The swap of `amount` of the base token in which `near` ends, to the other end.
    fn onward(&self, near: Swap, amount: U256) -> Swap {
        match self.swap.kind {
            Kind::Sell => Swap { sell: near.buy, amount, ..self.swap },
            Kind::Buy => Swap { buy: near.sell, amount, ..self.swap },
        }
    }

    fn legs(&self, state: State<'_, '_>, swaps: Vec<Swap>, effort: Effort) -> Reading<Vec<Leg>> {
        let empty = |swap| Leg { swap, hops: Vec::new(), unquoted: Vec::new() };
        let mut legs: Vec<_> = swaps.into_iter().map(empty).collect();
        ask(state, &mut legs, |leg| {
            let pools = Pool::between(self.exchanges, self.balancer, leg.swap.sell, leg.swap.buy);
            pools.into_iter().map(|pool| Question::new(pool, leg.swap)).collect()
        })?;
        if effort == Effort::Thorough {
            ask(state, &mut legs, |leg| {
                let open = leg
                    .unquoted
                    .iter()
                    .filter(|(_, holds)| leg.could_matter(*holds, leg.most_received()));
                open.map(|(pool, _)| Question { is_heavy: true, ..Question::new(*pool, leg.swap) })
                    .collect()
            })?;
        }
        Ok(legs)
    }
}

/// Puts each leg's questions in one round trip, and notes the answers in it.
fn ask(
    state: State<'_, '_>,
    legs: &mut [Leg],
    questions: impl Fn(&Leg) -> Vec<Question>,
) -> Reading<()> {
    let questions: Vec<_> = legs.iter().map(questions).collect();
    let mut quotes = quote::ask(state, &questions.concat())?.into_iter();
    for (leg, own) in legs.iter_mut().zip(questions) {
        for (question, quote) in own.iter().zip(quotes.by_ref()) {
            leg.note(question.pool, quote);
        }
    }
    Ok(())
}
