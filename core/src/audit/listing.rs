//! One page of the API's list of a wallet's trades, and which of them lie within a period.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256};
use bytes::Bytes;
use serde_json::value::RawValue;

use crate::fetch::evidence::{Outcome, Reply, Stop, unless_pending};
use crate::fetch::need::{Nodes, Orderbook, TRADES_PER_PAGE};
use crate::fetch::{Given, Session, Sources};
use crate::protocol::network::Network;
use crate::protocol::order::OrderUid;
use crate::scan::{self, Blocks, NodeError};
use crate::wire::orderbook::ServedTrade;

/// A page of trades. Each keeps its JSON, from which certificates take the published fees.
pub(crate) struct Page {
    /// Where and when the page came from.
    origin: Reply,
    /// The block of each trade, with its transaction unless the API has yet to index that.
    pub(crate) places: Vec<(Option<u64>, Option<B256>)>,
    trades: BTreeMap<B256, Vec<Listed>>,
}

struct Listed {
    uid: OrderUid,
    has_fees: bool,
    json: Box<RawValue>,
}

impl Page {
    /// The error says why the API gave none.
    pub(crate) fn fetch(
        sources: &Sources,
        book: Orderbook,
        owner: Address,
        number: usize,
    ) -> Session<Result<Self, String>> {
        Session::new(sources, move |evidence| {
            let need = book.trades_of_as::<ServedTrade>(owner, number);
            let (served, origin) = match (evidence.ask(&need)?, evidence.replies(&need).0.first()) {
                (Outcome::Found(served), Some(origin)) => (served, origin.unparsed(Bytes::new())),
                (Outcome::Unavailable(cause), _) => return Ok(Err(cause.to_owned())),
                _ => return Ok(Err("HTTP 404".to_owned())),
            };
            let mut page = Self { origin, places: Vec::new(), trades: BTreeMap::new() };
            for served in served {
                let trade = &served.trade;
                page.places.push((trade.block_number.small(), trade.tx_hash.0));
                if let Some((tx, uid)) = trade.tx_hash.0.zip(trade.order_uid.0) {
                    let listed =
                        Listed { uid, has_fees: trade.has_fees(), json: served.json.clone() };
                    page.trades.entry(tx).or_default().push(listed);
                }
            }
            Ok(Ok(page))
        })
    }

    pub(crate) fn is_last(&self) -> bool {
        self.places.len() < TRADES_PER_PAGE
    }

    /// Its blocks, each once, oldest first.
    pub(crate) fn blocks(&self) -> Vec<u64> {
        let mut blocks: Vec<_> = self.places.iter().filter_map(|(block, _)| *block).collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    /// The orders that it lists in a transaction, and whether each has published fees.
    pub(crate) fn orders_in(&self, tx: B256) -> impl Iterator<Item = (OrderUid, bool)> {
        self.trades.get(&tx).into_iter().flatten().map(|listed| (listed.uid, listed.has_fees))
    }

    /// What it lists for an order in a transaction. For a stranger's order that is nothing.
    pub(crate) fn excerpt(&self, book: Orderbook, tx: B256, uid: OrderUid) -> Given {
        let own = self.trades.get(&tx).into_iter().flatten().filter(|listed| listed.uid == uid);
        let body = format!("[{}]", own.map(|it| it.json.get()).collect::<Vec<_>>().join(","));
        Given::new(&book.trades_excerpt(uid), &self.origin, body.into())
    }
}

/// A chain's newest block and its time.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub(crate) head: u64,
    pub(crate) now: u64,
}

impl Clock {
    /// Also asks which block is finalized, so that the run knows from the start what it may keep.
    /// It is `None` for nodes that answer, but not with their newest block.
    pub(crate) fn read(
        sources: &Sources,
        network: Network,
    ) -> Session<Result<Option<Self>, NodeError>> {
        let nodes = Nodes::Of(network);
        Session::new(sources, move |evidence| {
            let id = evidence.ask(&nodes.chain_id());
            let latest = evidence.ask(&nodes.header("latest"));
            evidence.ask(&nodes.header("finalized").optional().of_every_prompt_node())?;
            let (id, latest) = (id?, latest?);
            let served = id.found().and_then(|id| id.small());
            if let Some(found) = served.filter(|id| *id != network.chain_id()) {
                return Ok(Err(NodeError::WrongChain { expected: network, found }));
            }
            Ok(match (id, latest) {
                (_, Outcome::Found(header)) => {
                    let numbers = header.number.small().zip(header.timestamp.small());
                    Ok(numbers.map(|(head, now)| Self { head, now }))
                }
                (Outcome::Unavailable(cause), _) => {
                    Err(NodeError::Silent { method: "eth_chainId", cause: cause.to_owned() })
                }
                _ => Ok(None),
            })
        })
    }

    /// The range that holds just those of `blocks` whose time is from `since` and before `until`.
    /// It bisects among the blocks themselves, whose headers their certificates need anyway.
    pub(crate) fn cut(
        self,
        sources: &Sources,
        network: Network,
        blocks: Vec<u64>,
        (since, until): (Option<u64>, Option<u64>),
    ) -> Session<Result<Blocks, NodeError>> {
        Session::new(sources, move |evidence| {
            let time = |block: u64| {
                // The API may be a moment ahead of the node.
                if block > self.head {
                    return Ok(self.now.saturating_add(1));
                }
                scan::block_time(evidence, network, block)
            };
            let first_from = |start: u64| -> Result<u64, Stop<NodeError>> {
                let (mut before, mut from) = (0_usize, blocks.len());
                while let Some(block) = blocks.get(before.midpoint(from)).filter(|_| before < from)
                {
                    let middle = before.midpoint(from);
                    if time(*block)? < start { before = middle + 1 } else { from = middle }
                }
                Ok(blocks.get(from).copied().unwrap_or(u64::MAX))
            };
            let until = until.filter(|until| *until <= self.now.saturating_add(1));
            let (first, after) = (since.map(first_from), until.map(first_from));
            unless_pending(first.unwrap_or(Ok(0)).and_then(|first| {
                let after = after.unwrap_or(Ok(u64::MAX))?;
                Ok(after.checked_sub(1).map_or(Blocks(first.max(1), 0), |last| Blocks(first, last)))
            }))
        })
    }
}
