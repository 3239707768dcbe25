//! An engine inside one auction, beside the real bids.

use serde::Serialize;

use super::judged::Judged;
use super::losses::LostOrder;
use super::official::real::RealBid;
use super::official::report::Official;
use super::row::{FORMAT, Row};
use super::settings::Settings;
use super::tally::Silences;
use crate::auction;
use crate::facts::dollars::Usd;
use crate::protocol::network::Network;

/// An auction's audit, with what an engine would have done in it. It serializes as the audit
/// does, with one more key, `engine`.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct AuctionReplay {
    #[serde(flatten)]
    pub(crate) audit: Option<auction::Report>,
    pub(crate) engine: Entrant,
}

/// An engine's answer to one auction, under the protocol's rules.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Entrant {
    format: u32,
    pub(crate) network: Network,
    pub(crate) auction_id: u64,
    /// `None` for an answer from a file.
    pub(crate) latency_ms: Option<u64>,
    #[serde(flatten)]
    pub(crate) official: Official,
    pub(crate) lost_orders: Vec<LostOrder>,
    /// The bids that it met, without those of `--self-address`.
    pub(crate) rivals: Vec<RealBid>,
    pub(crate) usd_per_native: Option<Usd>,
    /// How many pools `--liquidity baseline` put into a body that had none.
    pub(crate) pools_added: Option<u64>,
    /// What may have kept it from bidding.
    pub(crate) likely_causes: Vec<String>,
}

impl AuctionReplay {
    /// From the row of one engine. `is_timed` is false for an answer from a file.
    pub(crate) fn of(row: &Row, settings: &Settings, is_timed: bool) -> Option<Self> {
        let (_, entry) = row.solvers.first()?;
        let official = entry.official.as_ref()?;
        let winners = row.official.as_ref()?;
        let auction_id = row.auction_id;
        let orders = Judged::of(row, entry, official).orders.into_iter();
        let lost = orders
            .filter_map(|it| Some(LostOrder { auction_id, order: it.label, loss: *it.loss? }));
        let rivals = winners.bids.iter().filter(|bid| Some(bid.solver) != settings.self_address);
        let mut silences = Silences::default();
        if is_timed && entry.n_solutions == Some(0) {
            silences.add(row);
        }
        let engine = Entrant {
            format: FORMAT,
            network: settings.network,
            auction_id,
            latency_ms: is_timed.then_some(entry.latency_ms),
            official: official.clone(),
            lost_orders: lost.collect(),
            rivals: rivals.map(|bid| RealBid { offers: Vec::new(), ..*bid }).collect(),
            usd_per_native: winners.usd_per_native,
            pools_added: row.pools_added,
            likely_causes: silences.likely_causes(),
        };
        Some(Self { audit: None, engine })
    }

    /// The verdict of the audit, if there is one.
    pub fn overall(&self) -> Option<auction::Verdict> {
        self.audit.as_ref().map(auction::Report::overall)
    }

    /// The same beside the audit of the auction's record.
    pub fn with_audit(self, audit: auction::Report) -> Self {
        Self { audit: Some(audit), ..self }
    }
}

impl auction::Report {
    /// The auction's chain and id, with which to replay it. `None` if its record has no id.
    pub fn auction(&self) -> Option<(Network, u64)> {
        Some((self.subject.network, self.subject.auction_id.as_ref()?.parse().ok()?))
    }
}
