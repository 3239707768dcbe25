//! Which fee policies an order had in an auction.
//!
//! The schedule in force is private, so a list counts only once published data bears it out.

use std::cell::RefCell;
use std::collections::BTreeMap;

use alloy_primitives::U256;

use super::report::FeeSource;
use crate::backtest::facts::{Listing, Listings};
use crate::backtest::market::Market;
use crate::competition::policies::Candidates;
use crate::competition::scoring::Fees;
use crate::protocol::fee_schedule::{self, Policies};
use crate::protocol::fees::Policy;
use crate::protocol::math::{mul_factor, wide_mul_div_down, wide_mul_div_up};
use crate::protocol::order::{Amounts, Kind, Order, OrderUid};
use crate::protocol::score::Fill;
use crate::wire::solve_request::BodyOrder;

#[derive(Clone, Debug)]
pub(super) struct Terms {
    pub(super) source: FeeSource,
    /// Empty if unknown.
    pub(super) policies: Policies,
}

impl Terms {
    pub(super) fn without_policies(source: FeeSource) -> Self {
        Self { source, policies: Policies::default() }
    }

    /// The policies that the driver takes from a solution's amounts.
    pub(super) fn charged_by_driver(&self) -> &[Policy] {
        if self.source == FeeSource::Body { &[] } else { &self.policies.list }
    }
}

/// The score of a fill, and the fees that are part of it.
pub(super) fn score(fill: &Fill, policies: &Policies, buy_price: U256) -> Option<(U256, Fees)> {
    let fees = Fees::read_back(fill, policies).ok()?;
    Some((fill.score(fees.total, buy_price).ok()?, fees))
}

pub(super) struct FeeBook<'a> {
    pub(super) market: &'a Market<'a>,
    listings: &'a Listings,
    known: RefCell<BTreeMap<OrderUid, Terms>>,
}

impl<'a> FeeBook<'a> {
    pub(super) fn new(market: &'a Market<'a>, listings: &'a Listings) -> Self {
        Self { market, listings, known: RefCell::default() }
    }

    pub(super) fn terms(&self, shown: &BodyOrder) -> Terms {
        let find = || self.find(shown).unwrap_or(Terms::without_policies(FeeSource::Unknown));
        self.known.borrow_mut().entry(shown.uid).or_insert_with(find).clone()
    }

    fn find(&self, shown: &BodyOrder) -> Option<Terms> {
        if let Some(stated) = &shown.fee_policies {
            let policies = Policies { list: stated.0.clone()?, partners: None };
            return Some(Terms { source: FeeSource::Body, policies });
        }
        let (network, order) = (self.market.network, shown.signed(self.market.domain));
        let listed = self.listings.get(&shown.uid).and_then(Listing::order);
        let mut candidates = match &listed {
            Some(listed) => Candidates::find(network, &order, Some(listed), &[], &[]).lists.ok()?,
            None => fee_schedule::derive(network, &order, shown.class, None, Some(&[])),
        }
        .into_iter();
        let witnesses = self.witnesses(shown.uid, &order);
        if witnesses.is_empty() {
            listed?;
            let policies =
                candidates.find(|it| tightened(shown, &it.list) == Some(shown.presented()));
            return Some(Terms { source: FeeSource::Derived, policies: policies? });
        }
        let price = self.market.price(order.buy_token)?;
        let reproduces = |policies: &Policies| {
            let recomputed = |fill| score(fill, policies, price).map(|(score, _)| score);
            witnesses.iter().any(|(fill, published)| recomputed(fill) == Some(*published))
        };
        Some(Terms { source: FeeSource::Confirmed, policies: candidates.find(reproduces)? })
    }

    /// The record's bids on this order alone, whose published scores test a list of policies.
    fn witnesses(&self, uid: OrderUid, order: &Order) -> Vec<(Fill, U256)> {
        let solutions = self.market.record.iter().flat_map(|record| &record.solutions);
        let witness = solutions.filter_map(|solution| match solution.orders.as_slice() {
            [only] if only.uid == Some(uid) => {
                let fill =
                    Fill { kind: order.kind, limits: order.limits, executed: only.executed? };
                Some((fill, solution.score?))
            }
            _ => None,
        });
        witness.collect()
    }
}

/// The amounts that a driver presents for an order with these policies.
fn tightened(shown: &BodyOrder, policies: &[Policy]) -> Option<Amounts> {
    let (kind, limits, presented) = (shown.kind, shown.limits(), shown.presented());
    let (open, whole) = kind.pick((presented.sell, limits.sell), (presented.buy, limits.buy));
    let mut amounts = Amounts {
        sell: wide_mul_div_down(limits.sell, open, whole).ok()?,
        buy: wide_mul_div_up(limits.buy, open, whole).ok()?,
    };
    for policy in policies {
        match (policy, kind) {
            (Policy::Volume { factor }, Kind::Sell) => {
                amounts.buy = mul_factor(amounts.buy, 1.0 / (1.0 - factor)).ok()?;
            }
            (Policy::Volume { factor }, Kind::Buy) => {
                amounts.sell = mul_factor(amounts.sell, 1.0 / (1.0 + factor)).ok()?;
            }
            _ => {}
        }
    }
    Some(amounts)
}
