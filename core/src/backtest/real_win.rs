//! What became of an auction's real wins, by the account that every command gives of a win's fate.

use std::sync::Arc;

use alloy_primitives::B256;
use serde::{Deserialize, Serialize};

use super::settled::Settled;
use crate::facts::fate::{FateKind, Lookout, WinFate, bears_out};
use crate::facts::win::{Inclusion, is_overdue};
use crate::fetch::need::Orderbook;
use crate::fetch::{Session, Sources};
use crate::protocol::network::Network;
use crate::wire::competition::{Record, Solution};

/// One of a record's winning bids.
#[derive(Clone)]
pub(crate) struct RealWin {
    record: Arc<Record>,
    /// Its place among the record's winners.
    pub(crate) position: usize,
}

/// A win's fate, in a form that a host can store.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct StoredFate {
    pub(crate) kind: FateKind,
    /// The transaction that answers the bid, if it traded anything.
    pub(crate) traded_in: Option<B256>,
}

impl RealWin {
    pub(super) fn all(record: &Arc<Record>) -> Vec<Self> {
        let win = |(position, _)| Self { record: Arc::clone(record), position };
        record.winners().enumerate().map(win).collect()
    }

    fn bid(&self) -> Option<&Solution> {
        self.record.winners().nth(self.position)
    }

    /// Whether the record names a transaction for it.
    pub(crate) fn is_linked(&self) -> bool {
        self.bid().is_some_and(|bid| bid.tx_hash.is_some())
    }

    /// Whether it is too late, at `head`, for anything more to become of it.
    pub(crate) fn is_overdue(&self, network: Network, head: u64) -> bool {
        self.record.deadline_block.is_some_and(|deadline| is_overdue(network, deadline, head))
    }

    /// Its fate, if the transaction that the record names is among `read` and bears the record out.
    /// That holds for most wins, and spares them a second look at the chain.
    pub(super) fn fate_by(&self, read: &[Settled]) -> Option<FateKind> {
        let bid = self.bid()?;
        let own = || read.iter().filter(|settled| Some(settled.place.tx) == bid.tx_hash);
        let Settled { place, senders, .. } = own().next()?;
        let trades: Vec<_> = own().flat_map(|it| &it.trades).map(|(it, _)| it.clone()).collect();
        let inclusion = Inclusion { node_block: Some(place.block), ..Inclusion::default() };
        bears_out(&self.record, bid, Some(senders), &trades)
            .then(|| WinFate::linked(&self.record, place.tx, inclusion).kind())
    }

    /// Looks for it on the chain. A backtest need not tell a revert from a win that was never sent,
    /// so it reads no whole blocks, and does not wait past the deadline.
    pub(super) fn look_for(
        self,
        sources: &Sources,
        book: Orderbook,
        head: u64,
    ) -> Session<StoredFate> {
        Session::new(sources, move |evidence| {
            let record = &self.record;
            let lookout =
                Lookout { book, record, head: Ok(head), wait_blocks: 0, reads_blocks: false };
            let fate = self.bid().map(|bid| lookout.fate(evidence, bid, None)).transpose()?;
            let has_traded = |it: &&WinFate| it.trades.as_ref().is_some_and(|it| !it.is_empty());
            Ok(StoredFate {
                kind: fate.as_ref().map_or(FateKind::Unknown, WinFate::kind),
                traded_in: fate.as_ref().filter(has_traded).and_then(|fate| fate.tx),
            })
        })
    }
}
