//! Orders that do not simply fill: unsigned, cancelled, expired and refunded ones.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{B256, Bytes};
use anyhow::Result;
use serde_json::{Value, json};

use crate::addresses::{ETH_FLOW, Environment};
use crate::order::{Order, OrderRequest, OrderUid, Signing};
use crate::placing::eth_flow_order;
use crate::transaction::Transaction;
use crate::{Devnet, abi, lock};

/// What the API stand-in knows of its orders besides their fills.
#[derive(Default)]
pub(crate) struct Lifecycles {
    /// The API's clock, which only [`Devnet::pass_time`] moves.
    now: u64,
    unsigned: BTreeSet<OrderUid>,
    cancelled: BTreeSet<OrderUid>,
    refunds: BTreeMap<OrderUid, B256>,
}

impl Lifecycles {
    /// Gives an order's JSON the first status that applies, as the real API does.
    pub(crate) fn apply(&self, order: &Order, mut json: Value) -> Value {
        let is_cancelled = self.cancelled.contains(&order.uid);
        json["invalidated"] = json!(is_cancelled);
        if json["status"] == "open" {
            json["status"] = json!(if is_cancelled {
                "cancelled"
            } else if u64::from(order.expires) < self.now {
                "expired"
            } else if self.unsigned.contains(&order.uid) {
                "presignaturePending"
            } else {
                "open"
            });
        }
        if let Some(tx) = self.refunds.get(&order.uid) {
            json["ethflowData"]["refundTxHash"] = json!(tx);
        }
        json
    }
}

impl Devnet {
    /// Mines a block this many seconds after the head, and moves the API's clock there.
    pub fn pass_time(&self, seconds: u64) -> Result<()> {
        let now = self.node.head()?.1 + seconds;
        self.node.rpc("evm_setNextBlockTimestamp", json!([now]))?;
        self.node.rpc("evm_mine", json!([]))?;
        for environment in [Environment::Production, Environment::Staging] {
            lock(self.books.of(environment)).lifecycles.now = now;
        }
        Ok(())
    }

    /// Passes time until the order has expired, and with it every older one.
    pub fn let_expire(&self, order: &Order) -> Result<()> {
        self.pass_time(u64::from(order.expires).saturating_sub(self.node.head()?.1) + 1)
    }

    /// Places an order that is to be pre-signed, and never signs it.
    pub fn place_unsigned(&self, request: OrderRequest) -> Result<Order> {
        let mut order =
            self.sign_order(OrderRequest { signing: Signing::Eip712, ..request }, None)?;
        order.request.signing = Signing::PreSign;
        order.signature = Bytes::new();
        let mut book = lock(self.books.of(order.request.environment));
        book.lifecycles.unsigned.insert(order.uid);
        book.add_order(order.clone());
        Ok(order)
    }

    /// Cancels an order through the API, which leaves no mark on the chain.
    pub fn cancel_order(&self, order: &Order) {
        lock(self.books.of(order.request.environment)).lifecycles.cancelled.insert(order.uid);
    }

    /// Has EthFlow pay back the deposit of an order that sold nothing. Before the order's expiry
    /// that cancels it, and the API then names no transaction.
    pub fn refund(&self, order: &Order) -> Result<B256> {
        self.node.set_code(ETH_FLOW, self.artifacts.runtime_code("RefundingEthFlow")?)?;
        let call = abi::invalidateOrderCall { order: eth_flow_order(order) };
        let receipt =
            self.node.execute(&order.request.trader, &Transaction::call(ETH_FLOW, call))?;
        if self.node.head()?.1 > order.expires.into() {
            let mut book = lock(self.books.of(order.request.environment));
            book.lifecycles.refunds.insert(order.uid, receipt.transaction_hash);
        } else {
            self.cancel_order(order);
        }
        Ok(receipt.transaction_hash)
    }
}
