//! Which fee policies an order may have had in an auction, and who says so.

use alloy_primitives::B256;
use serde::Serialize;

use super::NotComputable;
use crate::protocol::fee_schedule::{self, Policies};
use crate::protocol::network::Network;
use crate::protocol::order::Order;
use crate::wire::app_data::AppData;
use crate::wire::competition::Record;
use crate::wire::orderbook::{ApiOrder, ApiTrade};

/// From the most to the least reliable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PolicySource {
    /// By the trades endpoint, for this very auction.
    Published,
    /// From the fee schedule, the order's quote and its app data.
    Derived,
    /// Only a lower bound on the score follows.
    None,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Candidates {
    pub(crate) source: PolicySource,
    /// At least one list, the likeliest first.
    pub(crate) lists: Result<Vec<Policies>, NotComputable>,
}

impl Candidates {
    pub(crate) const NONE: Self =
        Self { source: PolicySource::None, lists: Err(NotComputable::NoPolicies) };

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
        let (class, quote) =
            (listed.class.0.unwrap_or_default(), listed.quote.0.map(|quote| quote.0));
        let lists = fee_schedule::derive(network, order, class, quote, partner_fees);
        Self { source: PolicySource::Derived, lists: Ok(lists) }
    }
}

/// Every transaction that a record ties to its auction.
pub(crate) fn settlements(record: &Record) -> Vec<B256> {
    let of_winners = record.winners().filter_map(|winner| winner.tx_hash);
    let mut hashes: Vec<B256> =
        of_winners.chain(record.transaction_hashes.iter().copied()).collect();
    hashes.sort();
    hashes.dedup();
    hashes
}
