//! Tying a transaction to a winning bid, on the same terms as CoW's autopilot.

use std::collections::{BTreeSet, VecDeque};

use alloy_primitives::{Address, B256, Bytes, U256};
use alloy_sol_types::{SolCall, SolEvent};
use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::json;

use crate::addresses::AUTHENTICATOR;
use crate::auction::Auction;
use crate::bid::Bid;
use crate::order::Kind;
use crate::{Devnet, abi, lock};

/// A transaction, or one call of its trace.
#[derive(Deserialize)]
struct Call {
    from: Address,
    to: Option<Address>,
    input: Bytes,
    #[serde(default)]
    calls: Vec<Call>,
}

/// The first `settle()` call, breadth first, with its callers from the outermost in.
fn first_settle(root: Call, contract: Address) -> Option<(Bytes, Vec<Address>)> {
    let mut queue = VecDeque::from([(root, Vec::new())]);
    while let Some((call, mut callers)) = queue.pop_front() {
        callers.push(call.from);
        if call.to == Some(contract) && call.input.starts_with(&abi::settleCall::SELECTOR) {
            return Some((call.input, callers));
        }
        queue.extend(call.calls.into_iter().map(|inner| (inner, callers.clone())));
    }
    None
}

impl Devnet {
    /// Records `tx` as the settlement of a winning bid, if the real API would: its first `settle()`
    /// call names the auction, comes from the bid's solver, and fills exactly the bid's orders by
    /// the bid's amounts on their exact side. Otherwise the API knows no auction for it.
    pub fn link_settlement(&self, auction: &Auction, bid: &Bid, tx: B256) -> Result<()> {
        let position = auction.position(bid)?;
        ensure!(auction.ranking[position].is_winner, "the bid lost auction {}", auction.id);
        if self.carries_out(tx, auction, &auction.ranking[position].bid)? {
            self.link_unchecked(auction, bid, tx)?;
        }
        Ok(())
    }

    /// Links `tx` whatever it holds, as only a faulty API would.
    pub fn link_unchecked(&self, auction: &Auction, bid: &Bid, tx: B256) -> Result<()> {
        lock(self.books.of(auction.environment)).link(auction.id, auction.position(bid)?, tx);
        Ok(())
    }

    fn carries_out(&self, tx: B256, auction: &Auction, bid: &Bid) -> Result<bool> {
        let contract = auction.environment.settlement();
        let mut root: Call = self.node.read("eth_getTransactionByHash", json!([tx]))?;
        if root.to != Some(contract) {
            let tracer = json!({ "tracer": "callTracer" });
            root = self.node.read("debug_traceTransaction", json!([tx, tracer]))?;
        }
        let Some((input, callers)) = first_settle(root, contract) else { return Ok(false) };
        let trades = abi::settleCall::abi_decode(&input)?.trades.len();
        let logs = self.node.receipt(tx)?.logs;
        let logged = logs.iter().filter_map(|log| {
            abi::Trade::decode_raw_log(log.topics.iter().copied(), &log.data).ok()
        });
        let logged: Vec<_> = logged.take(trades).collect();
        Ok(input.ends_with(&auction.id.to_be_bytes())
            && fills_exactly(bid, &logged)
            && self.outermost_solver(&callers)? == Some(bid.solver))
    }

    fn outermost_solver(&self, callers: &[Address]) -> Result<Option<Address>> {
        for &solver in callers {
            if self.node.view(AUTHENTICATOR, abi::isSolverCall { solver })? {
                return Ok(Some(solver));
            }
        }
        Ok(None)
    }
}

/// Whether the trades are of the bid's orders alone, and add up to its amount of each.
fn fills_exactly(bid: &Bid, trades: &[abi::Trade]) -> bool {
    let totals = bid.totals();
    let orders: BTreeSet<_> = trades.iter().map(|trade| &trade.orderUid).collect();
    orders.len() == totals.len()
        && totals.iter().all(|total| {
            let own = trades.iter().filter(|trade| trade.orderUid[..] == total.order.uid[..]);
            match total.order.request.kind {
                Kind::Sell => own.map(|trade| trade.sellAmount).sum::<U256>() == total.sold,
                Kind::Buy => own.map(|trade| trade.buyAmount).sum::<U256>() == total.received,
            }
        })
}
