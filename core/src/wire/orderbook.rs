//! The orderbook's orders and trades.

use alloy_primitives::{Address, B256, Bytes};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::lenient::{Maybe, Number};
use super::policy::{ApiQuote, ExecutedFee};
use crate::protocol::app_data_hash;
use crate::protocol::fee_schedule::Class;
use crate::protocol::network::{Env, Network};
use crate::protocol::order::{Amounts, Balance, Domain, Kind, Order, OrderUid, Scheme};
use crate::protocol::settle::Interaction;

/// An order as the API reports it. Nothing in it counts until [`ApiOrder::verified`] says so.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ApiOrder {
    pub(crate) uid: Maybe<OrderUid>,
    pub(crate) owner: Maybe<Address>,
    pub(crate) sell_token: Maybe<Address>,
    pub(crate) buy_token: Maybe<Address>,
    pub(crate) receiver: Maybe<Address>,
    pub(crate) sell_amount: Maybe<Number>,
    pub(crate) buy_amount: Maybe<Number>,
    pub(crate) valid_to: Maybe<Number>,
    /// When it joins the ordinary auctions, if it is held back at first.
    pub(crate) valid_from: Maybe<Number>,
    pub(crate) app_data: Maybe<B256>,
    pub(crate) fee_amount: Maybe<Number>,
    pub(crate) kind: Maybe<Kind>,
    pub(crate) partially_fillable: Maybe<bool>,
    pub(crate) sell_token_balance: Maybe<Balance>,
    pub(crate) buy_token_balance: Maybe<Balance>,
    pub(crate) signing_scheme: Maybe<Scheme>,
    pub(crate) signature: Maybe<Bytes>,
    pub(crate) status: Maybe<String>,
    pub(crate) full_app_data: Maybe<String>,
    pub(crate) class: Maybe<Class>,
    /// Not signed, so it rests on the API alone.
    pub(crate) quote: Maybe<ApiQuote>,
    /// The calls that the auction asked solvers to make for this order.
    pub(crate) interactions: Maybe<OrderInteractions>,
    /// What all its fills have sold so far.
    pub(crate) executed_sell_amount: Maybe<Number>,
    /// What they have bought.
    pub(crate) executed_buy_amount: Maybe<Number>,
    pub(crate) creation_date: Maybe<String>,
    pub(crate) onchain_order_data: Maybe<OnchainOrderData>,
    /// The trader behind an EthFlow order.
    pub(crate) onchain_user: Maybe<Address>,
    pub(crate) ethflow_data: Maybe<EthFlowData>,
}

/// What the orderbook made of an order that was placed by a transaction.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct OnchainOrderData {
    placement_error: Maybe<String>,
}

/// What the EthFlow contract knows of an order, and the signed order does not say.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct EthFlowData {
    /// The trader's own expiry. The signed order's is always the year 2106.
    pub(crate) user_valid_to: Maybe<Number>,
    /// The transaction that paid the unsold coins back.
    pub(crate) refund_tx_hash: Maybe<B256>,
}

/// An order's calls before and after the trade.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct OrderInteractions {
    #[serde(deserialize_with = "interactions")]
    pub(crate) pre: Vec<Interaction>,
    #[serde(deserialize_with = "interactions")]
    pub(crate) post: Vec<Interaction>,
}

fn interactions<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Interaction>, D::Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Fields {
        target: Address,
        #[serde(default)]
        value: Number,
        call_data: Bytes,
    }
    let call =
        |it: Fields| Interaction { target: it.target, value: it.value.0, data: it.call_data };
    Ok(Vec::<Fields>::deserialize(deserializer)?.into_iter().map(call).collect())
}

impl ApiOrder {
    /// The signed order, if it is the one that `uid` commits to.
    pub(crate) fn verified(&self, uid: OrderUid, domain: Domain) -> Option<Order> {
        let order = Order {
            sell_token: self.sell_token.0?,
            buy_token: self.buy_token.0?,
            receiver: self.receiver.0.unwrap_or_default(),
            limits: Amounts { sell: self.sell_amount.amount()?, buy: self.buy_amount.amount()? },
            valid_to: u32::try_from(self.valid_to.amount()?).ok()?,
            app_data: self.app_data.0?,
            fee_amount: self.fee_amount.amount().unwrap_or_default(),
            kind: self.kind.0?,
            partially_fillable: self.partially_fillable.0.unwrap_or_default(),
            sell_balance: self.sell_token_balance.0.unwrap_or_default(),
            buy_balance: self.buy_token_balance.0.unwrap_or_default(),
        };
        order.hashes_to(uid, domain).then_some(order)
    }

    /// The same for an order of `env`'s orderbook, under whichever contract it was signed for.
    pub(crate) fn verified_in(&self, uid: OrderUid, network: Network, env: Env) -> Option<Order> {
        env.contracts().iter().find_map(|contract| self.verified(uid, contract.domain(network)))
    }

    /// When the orderbook took it in, in seconds since 1970.
    pub(crate) fn created(&self) -> Option<u64> {
        let time: jiff::Timestamp = self.creation_date.0.as_ref()?.parse().ok()?;
        u64::try_from(time.as_second()).ok()
    }

    /// Why the orderbook keeps it out of every auction, if it does.
    pub(crate) fn placement_error(&self) -> Option<&str> {
        self.onchain_order_data.0.as_ref()?.placement_error.0.as_deref()
    }

    /// The app-data document, if it is the one that `order` was signed with.
    pub(crate) fn verified_app_data(&self, order: &Order) -> Option<&str> {
        app_data_hash::document(order.app_data, self.full_app_data.0.as_deref())
    }
}

/// An order with the JSON that it was read from, for a store to keep.
#[derive(Debug)]
pub(crate) struct ServedOrder {
    pub(crate) order: ApiOrder,
    pub(crate) json: Box<RawValue>,
}

impl<'de> Deserialize<'de> for ServedOrder {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        Ok(Self { order: serde_json::from_str(json.get()).map_err(D::Error::custom)?, json })
    }
}

impl AsRef<ApiOrder> for ServedOrder {
    fn as_ref(&self) -> &ApiOrder {
        &self.order
    }
}

impl AsRef<Self> for ApiOrder {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// One entry of the answer to `orders/by_uids`.
#[derive(Debug, Deserialize)]
pub(crate) struct OrderEntry<T = ApiOrder> {
    pub(crate) order: Option<T>,
    pub(crate) error: Option<OrderError>,
}

/// An order that the API knows and could not load.
#[derive(Debug, Deserialize)]
pub(crate) struct OrderError {
    pub(crate) uid: OrderUid,
}

/// One fill of an order.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ApiTrade {
    pub(crate) order_uid: Maybe<OrderUid>,
    pub(crate) block_number: Maybe<Number>,
    pub(crate) log_index: Maybe<Number>,
    pub(crate) tx_hash: Maybe<B256>,
    pub(crate) sell_amount: Maybe<Number>,
    pub(crate) buy_amount: Maybe<Number>,
    /// In the order charged. It is also empty until the settlement has been processed.
    pub(crate) executed_protocol_fees: Maybe<Vec<ExecutedFee>>,
    /// The order's cap on a penalty in the auction that settled it, in wei (CIP-87).
    pub(crate) penalty_cap_native: Maybe<Number>,
}

impl ApiTrade {
    /// Whether the API has published fees for it.
    pub(crate) fn has_fees(&self) -> bool {
        self.executed_protocol_fees.0.as_ref().is_some_and(|fees| !fees.is_empty())
    }
}

/// A trade with the JSON that it was read from, for a bundle to keep.
#[derive(Debug)]
pub(crate) struct ServedTrade {
    pub(crate) trade: ApiTrade,
    pub(crate) json: Box<RawValue>,
}

impl<'de> Deserialize<'de> for ServedTrade {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        Ok(Self { trade: serde_json::from_str(json.get()).map_err(D::Error::custom)?, json })
    }
}
