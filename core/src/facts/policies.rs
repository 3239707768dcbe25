//! Which fee policies an order may have had in an auction, and who says so.

use alloy_primitives::B256;
use serde::Serialize;

use super::not_computable::NotComputable;
use crate::protocol::fee_schedule::{self, Class, Policies};
use crate::protocol::network::Network;
use crate::protocol::order::Order;
use crate::wire::app_data::AppData;
use crate::wire::orderbook::{ApiOrder, ApiTrade};

/// Where an order's fee policies come from, from the most to the least reliable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum PolicySource {
    /// The API's trades endpoint gives them for this very auction.
    Published,
    /// They follow from the fee schedule, the order's quote and its app data.
    Derived,
    /// They are unknown, so only a lower bound on the score can be given.
    None,
}

/// The lists of fee policies that an order may have had in an auction.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Candidates {
    pub(crate) source: PolicySource,
    /// At least one list, the likeliest first.
    pub(crate) lists: Result<Vec<Policies>, NotComputable>,
}

impl Candidates {
    pub(crate) const NONE: Self =
        Self { source: PolicySource::None, lists: Err(NotComputable::NoPolicies) };

    /// The published policies if there are any, or else those that the fee schedule allows.
    ///
    /// Policies belong to an order and an auction, not to a bid. So those published for any of the
    /// auction's `settlements` hold for its losing bids too. `trades` are this order's.
    pub(crate) fn find(
        network: Network,
        order: &Order,
        listed: Option<&ApiOrder>,
        trades: &[ApiTrade],
        settlements: &[B256],
    ) -> Self {
        let document = listed.and_then(|listed| listed.verified_app_data(order));
        // The autopilot grants no partner fees on a document that does not parse.
        let app_data = document.map(|document| AppData::parse(document).unwrap_or_default());
        let partner_fees = app_data.as_ref().map(|data| data.partner_fees.as_slice());
        let published = trades
            .iter()
            .filter(|trade| trade.tx_hash.0.is_some_and(|hash| settlements.contains(&hash)))
            .find_map(|trade| {
                trade.executed_protocol_fees.0.as_ref().filter(|fees| !fees.is_empty())
            });
        if let Some(fees) = published {
            let partners = partner_fees.map(<[_]>::len).filter(|count| *count <= fees.len());
            let list = fees.iter().map(|fee| fee.policy.0).collect::<Option<_>>();
            let lists = list.map(|list| vec![Policies { list, partners }]);
            return Self {
                source: PolicySource::Published,
                lists: lists.ok_or(NotComputable::UnknownPolicy),
            };
        }
        let Some(listed) = listed else { return Self::NONE };
        let class = listed.class.0.unwrap_or(Class::Limit);
        let quote = listed.quote.0.map(|quote| quote.0);
        let lists = fee_schedule::derive(network, order, class, quote, partner_fees);
        Self { source: PolicySource::Derived, lists: Ok(lists) }
    }

    /// What the schedule gives an order whose quote and app data are unknown, if it has no partner.
    /// This is a guess, of use only where a recorded score then confirms it.
    pub(crate) fn guess(network: Network, order: &Order, class: Class) -> Self {
        let lists = fee_schedule::derive(network, order, class, None, Some(&[]));
        Self { source: PolicySource::Derived, lists: Ok(lists) }
    }

    pub(crate) fn likeliest(&self) -> Result<&Policies, NotComputable> {
        self.lists.as_ref().map_err(|reason| *reason)?.first().ok_or(NotComputable::NoPolicies)
    }

    /// The likeliest list that outside data bears out, as judged by `fits`.
    pub(crate) fn confirmed(&self, fits: impl Fn(&Policies) -> bool) -> Option<Policies> {
        let mut policies = self.lists.as_ref().ok()?.iter().find(|list| fits(list))?.clone();
        if self.source == PolicySource::Derived {
            // Without app data a list is derived with no partners. It fits, so there were none.
            policies.partners.get_or_insert(0);
        }
        Some(policies)
    }
}
