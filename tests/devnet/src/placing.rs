//! Quoting, signing and placing orders.

use std::sync::atomic::Ordering;

use alloy_primitives::{Address, Bytes, U256, address, eip191_hash_message};
use anyhow::Result;
use serde_json::{Value, json};

use crate::abi::{self, Hook, Interaction};
use crate::addresses::{ETH_FLOW, TRAMPOLINE};
use crate::fees::{self, Quote};
use crate::math::add_bps;
use crate::order::{Kind, Order, OrderRequest, OrderUid, Signing};
use crate::transaction::Transaction;
use crate::{Devnet, lock};

/// The recipient of every partner fee.
pub(crate) const PARTNER: Address = address!("0x00000000000000000000000000000000000Fee01");
const LIFETIME_SECONDS: u32 = 86_400;

impl Devnet {
    /// Signs an order and makes it known to the API.
    pub fn place_order(&self, request: OrderRequest) -> Result<Order> {
        let order = self.sign_order(request, None)?;
        lock(self.books.of(order.request.environment)).add_order(order.clone());
        Ok(order)
    }

    /// Signs an order without telling the API, as for JIT liquidity. `limit` replaces the amount
    /// that the market and the slippage would give for the other side.
    pub fn sign_order(&self, request: OrderRequest, limit: Option<U256>) -> Result<Order> {
        let pair = (request.sell_token, request.buy_token);
        let (sold, bought) = self.market.swap_amounts(pair, request.kind, request.amount)?;
        let worse_by = |bps: i32| match request.kind {
            Kind::Sell => (sold, add_bps(bought, -bps)),
            Kind::Buy => (add_bps(sold, bps), bought),
        };
        let (sell_amount, buy_amount) = match (limit, request.kind) {
            (Some(limit), Kind::Sell) => (sold, limit),
            (Some(limit), Kind::Buy) => (limit, bought),
            (None, _) => worse_by(request.slippage_bps + i32::from(request.partner_fee_bps)),
        };
        let sell_token_price = self.market.native_price(request.sell_token)?;
        let (_, created) = self.node.head()?;
        // The serial number keeps otherwise equal orders apart.
        let serial = self.orders_signed.fetch_add(1, Ordering::Relaxed);
        let mut order = Order {
            owner: match request.signing {
                Signing::Eip1271(wallet) => wallet,
                Signing::EthFlow => ETH_FLOW,
                _ => request.trader.address,
            },
            sell_amount,
            buy_amount,
            expires: u32::try_from(created)? + LIFETIME_SECONDS + serial,
            full_app_data: app_data(&request),
            signature: Bytes::new(),
            quote: Quote::new(worse_by(request.quote_lag_bps), sell_token_price),
            policies: Vec::new(),
            pre_interactions: through_trampoline(&request.pre_hooks),
            post_interactions: through_trampoline(&request.post_hooks),
            created,
            chain: self.node.chain,
            uid: OrderUid::ZERO,
            request,
        };
        order.policies = fees::schedule(&order);
        self.authorise(&mut order)?;
        Ok(order)
    }

    fn authorise(&self, order: &mut Order) -> Result<()> {
        let digest = order.digest();
        let uid = [&digest[..], &order.owner[..], &order.valid_to().to_be_bytes()].concat();
        order.uid = OrderUid::from_slice(&uid);
        let trader = &order.request.trader;
        match order.request.signing {
            Signing::Eip712 | Signing::Eip1271(_) => order.signature = trader.sign(digest).into(),
            Signing::EthSign => order.signature = trader.sign(eip191_hash_message(digest)).into(),
            Signing::PreSign => {
                let call = abi::setPreSignatureCall { orderUid: uid.into(), signed: true };
                let settlement = order.request.environment.settlement();
                if order.owner == settlement {
                    self.node.call_as(settlement, settlement, call)?;
                } else {
                    self.node.execute(trader, &Transaction::call(settlement, call))?;
                }
            }
            Signing::EthFlow => {
                self.node.execute(trader, &eth_flow_deposit(order))?;
                order.pre_interactions.insert(0, Interaction::call(ETH_FLOW, abi::wrapAllCall {}));
            }
        }
        Ok(())
    }
}

fn eth_flow_deposit(order: &Order) -> Transaction {
    let call = abi::createOrderCall { order: eth_flow_order(order) };
    Transaction { value: order.sell_amount, ..Transaction::call(ETH_FLOW, call) }
}

pub(crate) fn eth_flow_order(order: &Order) -> abi::EthFlowOrder {
    abi::EthFlowOrder {
        buyToken: order.request.buy_token,
        receiver: order.receiver(),
        sellAmount: order.sell_amount,
        buyAmount: order.buy_amount,
        appData: order.app_data(),
        feeAmount: U256::ZERO,
        validTo: order.expires,
        partiallyFillable: order.request.partially_fillable,
        quoteId: 1,
    }
}

fn through_trampoline(hooks: &[Hook]) -> Vec<Interaction> {
    if hooks.is_empty() {
        return Vec::new();
    }
    vec![Interaction::call(TRAMPOLINE, abi::executeCall { hooks: hooks.to_vec() })]
}

fn app_data(request: &OrderRequest) -> String {
    let mut metadata = json!({ "quote": { "slippageBips": request.slippage_bps.max(0) } });
    if request.partner_fee_bps > 0 {
        metadata["partnerFee"] =
            json!({ "recipient": PARTNER, "volumeBps": request.partner_fee_bps });
    }
    if !(request.pre_hooks.is_empty() && request.post_hooks.is_empty()) {
        let (pre, post) = (hooks_json(&request.pre_hooks), hooks_json(&request.post_hooks));
        metadata["hooks"] = json!({ "post": post, "pre": pre });
    }
    if !request.wrappers.is_empty() {
        metadata["wrappers"] = json!(request.wrappers);
    }
    json!({ "appCode": "cowitness devnet", "metadata": metadata, "version": "1.14.0" }).to_string()
}

fn hooks_json(hooks: &[Hook]) -> Value {
    let entry = |hook: &Hook| {
        let gas_limit = hook.gasLimit.to_string();
        json!({ "callData": hook.callData, "gasLimit": gas_limit, "target": hook.target })
    };
    hooks.iter().map(entry).collect()
}
