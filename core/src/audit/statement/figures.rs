//! What a statement says of its fills: totals of each group, and the fills that stand out.
//!
//! Nothing here grows with the number of fills, only with that of wallets, pairs and days.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use alloy_primitives::{Address, B256};
use serde::{Serialize, Serializer};

use super::sums::{AtomSum, Sums};
use crate::audit::figures::Destination;
use crate::audit::ledger::Fill;
use crate::audit::row::{Row, TradeRow};
use crate::certify::Verdict;
use crate::fetch::tokens::Token;
use crate::protocol::network::Network;
use crate::text::Decimal;

const WORST_KEPT: usize = 5;
/// The ledger has the shortfalls, and the settlements to look at, past this many.
const LISTED: usize = 50;

/// The figures of a statement.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(rename = "StatementFigures"))]
pub(crate) struct Figures {
    pub(crate) all: Sums,
    pub(crate) by_wallet: BTreeMap<Address, Sums>,
    pub(crate) by_network: BTreeMap<Network, ChainSums>,
    #[serde(serialize_with = "values")]
    #[cfg_attr(feature = "schemas", schemars(with = "Vec<PairSums>"))]
    pub(crate) by_pair: BTreeMap<(Network, Address, Address), PairSums>,
    /// By the UTC day, as `2026-07-01`.
    pub(crate) by_day: BTreeMap<String, Sums>,
    /// The fills that did worst against their quotes, the worst first.
    pub(crate) worst: Vec<NotableFill>,
    /// The fills with the highest fees for their size.
    pub(crate) dearest: Vec<NotableFill>,
    /// The number of fills that got less than their auction promised.
    pub(crate) short_fills: usize,
    /// The largest 50 of them.
    pub(crate) shortfalls: Vec<NotableFill>,
    /// Up to 50 settlements with a violation, an error or a warning, the gravest first.
    #[serde(skip)]
    pub(crate) to_look_at: Vec<Row>,
    #[serde(skip)]
    pub(crate) all_to_look_at: usize,
    /// The number of uncertain settlements for each reason.
    #[serde(skip)]
    pub(crate) doubts: BTreeMap<String, usize>,
}

/// The totals of one chain.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ChainSums {
    #[serde(flatten)]
    pub(crate) sums: Sums,
    /// A partner's fees in wei, in which CoW pays them.
    pub(crate) partner_gross_native: AtomSum,
    pub(crate) partner_net_native: AtomSum,
}

/// The totals of the fills that sold one token for another on one chain.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct PairSums {
    pub(crate) network: Network,
    pub(crate) sold_token: Token,
    pub(crate) received_token: Token,
    pub(crate) sold: AtomSum,
    pub(crate) received: AtomSum,
    #[serde(flatten)]
    pub(crate) sums: Sums,
}

/// A fill that stands out.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct NotableFill {
    pub(crate) network: Network,
    pub(crate) tx_hash: B256,
    pub(crate) time: Option<String>,
    pub(crate) wallet: Option<Address>,
    pub(crate) trade: TradeRow,
}

impl Figures {
    pub(super) fn add_fill(&mut self, fill: &Fill<'_>) {
        let (Some(trade), Some(network), Some(tx_hash)) =
            (fill.trade, fill.row.network, fill.row.tx_hash)
        else {
            return;
        };
        self.all.add(fill, trade);
        if let Some(wallet) = fill.wallet {
            self.by_wallet.entry(wallet).or_default().add(fill, trade);
        }
        let chain = self.by_network.entry(network).or_default();
        chain.sums.add(fill, trade);
        if let Some([gross, net]) = fill.partner {
            chain.partner_gross_native.add(gross.native);
            chain.partner_net_native.add(net.native);
        }
        if let Some(day) = fill.row.block_time.as_deref().and_then(|time| time.split('T').next()) {
            self.by_day.entry(day.to_owned()).or_default().add(fill, trade);
        }
        self.add_to_pair(network, fill, trade);
        let time = fill.row.block_time.clone();
        self.rank(&NotableFill {
            network,
            tx_hash,
            time,
            wallet: fill.wallet,
            trade: trade.clone(),
        });
    }

    fn add_to_pair(&mut self, network: Network, fill: &Fill<'_>, trade: &TradeRow) {
        let (sold_token, sold) = trade.sold();
        let (received_token, received) = trade.received();
        let key = (network, sold_token.address, received_token.address);
        let pair = self.by_pair.entry(key).or_insert_with(|| PairSums {
            network,
            sold_token: sold_token.clone(),
            received_token: received_token.clone(),
            sold: AtomSum::default(),
            received: AtomSum::default(),
            sums: Sums::default(),
        });
        pair.sold.add(Some(Decimal(sold)));
        pair.received.add(Some(Decimal(received)));
        pair.sums.add(fill, trade);
    }

    fn rank(&mut self, fill: &NotableFill) {
        let worth = &fill.trade.worth;
        if worth.vs_quote_bps.is_some() {
            keep_first(&mut self.worst, fill, WORST_KEPT, |it| it.trade.worth.vs_quote_bps);
        }
        if worth.fees_bps.is_some() {
            keep_first(&mut self.dearest, fill, WORST_KEPT, |it| Reverse(it.trade.worth.fees_bps));
        }
        if fill.trade.atoms.amount(Destination::Shortfall).is_some_and(|atoms| !atoms.is_zero()) {
            self.short_fills += 1;
            keep_first(&mut self.shortfalls, fill, LISTED, |it| {
                Reverse(it.trade.worth.shortfall_usd)
            });
        }
    }

    pub(super) fn add_settlement(&mut self, row: &Row) {
        if let (Some(Verdict::Uncertain), Some(reason)) = (row.verdict, &row.summary) {
            *self.doubts.entry(reason.clone()).or_default() += 1;
        }
        let gravity = |row: &Row| {
            (row.verdict == Some(Verdict::Violation), row.error.is_some(), !row.warnings.is_empty())
        };
        if gravity(row) != (false, false, false) {
            self.all_to_look_at += 1;
            keep_first(&mut self.to_look_at, row, LISTED, |row| Reverse(gravity(row)));
        }
    }
}

/// Keeps the `most` items with the lowest keys, in order. Of equals, the earlier comes first.
fn keep_first<T: Clone, K: Ord>(items: &mut Vec<T>, item: &T, most: usize, key: impl Fn(&T) -> K) {
    let place = items.partition_point(|other| key(other) <= key(item));
    if place < most {
        items.insert(place, item.clone());
        items.truncate(most);
    }
}

fn values<K, S: Serializer>(map: &BTreeMap<K, PairSums>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(map.values())
}
