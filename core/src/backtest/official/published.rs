//! An order's trades as the API lists them, with the fee policies that each paid.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::fetch::inflate;
use crate::fetch::need::FromServed;
use crate::protocol::order::OrderUid;
use crate::wire::orderbook::ApiTrade;

/// An order's newest trades, in a form that a host can store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OrderTrades(Vec<Box<RawValue>>);

impl FromServed for OrderTrades {
    fn from_served(served: &Bytes) -> Result<Self, String> {
        let json = inflate(served.clone()).map_err(|_| "damaged or too large".to_owned())?;
        serde_json::from_slice(&json).map_err(|error| format!("no list of trades ({error})"))
    }
}

impl OrderTrades {
    /// Those that can be read and are of this order, which in a stored copy they may not be.
    pub(in crate::backtest) fn of(&self, uid: OrderUid) -> Vec<ApiTrade> {
        let readable = self.0.iter().filter_map(|trade| serde_json::from_str(trade.get()).ok());
        readable.filter(|trade: &ApiTrade| trade.order_uid.0 == Some(uid)).collect()
    }
}
