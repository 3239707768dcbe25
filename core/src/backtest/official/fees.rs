//! The fee policies under which a backtest prices each order of an auction.
//!
//! The schedule in force is private, so a derived list counts only once public data bears it out.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::report::FeeSource;
use crate::backtest::facts::{Listing, Listings};
use crate::backtest::market::Market;
use crate::facts::policies::{Candidate, Candidates, PolicySource};
use crate::facts::score::lone_bids;
use crate::protocol::fee_schedule::Policies;
use crate::protocol::fees::{Policy, presented_limits};
use crate::protocol::order::OrderUid;
use crate::wire::solve_request::BodyOrder;

/// An order's fee policies, and how they are known.
#[derive(Clone, Debug)]
pub(super) struct OrderPolicies {
    pub(super) source: FeeSource,
    /// Empty if unknown.
    pub(super) policies: Policies,
}

impl OrderPolicies {
    /// Those of an order that the solver brings itself.
    pub(super) const EXEMPT: Self = Self { source: FeeSource::Exempt, policies: Policies::NONE };
    const UNKNOWN: Self = Self {
        source: FeeSource::Unknown,
        policies: Policies { list: Vec::new(), partners: None },
    };

    /// The policies that the driver takes from a solution's amounts. Those that a body states are
    /// for the solver to take.
    pub(super) fn charged_by_driver(&self) -> &[Policy] {
        if self.source == FeeSource::Body { &[] } else { &self.policies.list }
    }
}

/// The policies of an auction's orders, each worked out when it is first asked for.
pub(super) struct FeeBook<'a> {
    pub(super) market: &'a Market<'a>,
    listings: &'a Listings,
    known: RefCell<BTreeMap<OrderUid, OrderPolicies>>,
}

impl<'a> FeeBook<'a> {
    pub(super) fn new(market: &'a Market<'a>, listings: &'a Listings) -> Self {
        Self { market, listings, known: RefCell::default() }
    }

    pub(super) fn policies(&self, shown: &BodyOrder) -> OrderPolicies {
        let find = || self.find(shown).unwrap_or(OrderPolicies::UNKNOWN);
        self.known.borrow_mut().entry(shown.uid).or_insert_with(find).clone()
    }

    /// Whether an order's published policies are worth a request, since no score confirms any.
    /// The body's limit shows only the volume fees.
    pub(super) fn needs_published(&self, shown: &BodyOrder) -> bool {
        self.market.record.is_some() && self.policies(shown).source >= FeeSource::Derived
    }

    fn find(&self, shown: &BodyOrder) -> Option<OrderPolicies> {
        if let Some(stated) = &shown.fee_policies {
            // A body does not mark partners' policies, so all are counted as the protocol's.
            let policies = Policies { list: stated.0.clone()?, partners: Some(0) };
            return Some(OrderPolicies { source: FeeSource::Body, policies });
        }
        let market = self.market;
        let order = shown.signed(market.domain);
        let listed = self.listings.get(&shown.uid).and_then(Listing::order);
        let (trades, settlements) = match (market.trades.get(&shown.uid), market.record) {
            (Some(trades), Some(record)) => (trades.as_slice(), record.settlements()),
            _ => (&[][..], Vec::new()),
        };
        let mut candidates =
            Candidates::find(market.era, &order, listed.as_ref(), trades, &settlements);
        match candidates.source {
            PolicySource::Published => {
                let policies = candidates.likeliest().ok()?.policies.clone();
                return Some(OrderPolicies { source: FeeSource::Published, policies });
            }
            PolicySource::Derived => {}
            PolicySource::None => candidates = Candidates::guess(market.era, &order, shown.class),
        }
        let bids =
            market.record.map_or_else(Vec::new, |record| lone_bids(record, shown.uid, &order));
        if bids.is_empty() {
            // The body's limit shows only the volume fees, which is too little to confirm a guess.
            listed?;
            let presented = shown.presented();
            let open = presented.fixed_side(shown.kind);
            // Nor does it tell schedules apart, so only the likeliest is tried.
            let likeliest = &candidates.likeliest().ok()?.rule;
            let policies = candidates.confirmed(|Candidate { rule, policies }| {
                let limits = presented_limits(shown.kind, shown.limits(), open, &policies.list);
                rule == likeliest && limits == Ok(presented)
            })?;
            return Some(OrderPolicies { source: FeeSource::Derived, policies });
        }
        let gives_a_score = |policies: &Policies| {
            bids.iter().any(|bid| market.reproduces(bid, order.pair(), policies))
        };
        // Fees only add to a score, so one that equals the surplus proves that there were none.
        let free = || Some(Policies::NONE).filter(gives_a_score);
        let policies = candidates.confirmed(|it| gives_a_score(&it.policies)).or_else(free)?;
        Some(OrderPolicies { source: FeeSource::Confirmed, policies })
    }
}
