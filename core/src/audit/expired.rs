//! A wallet's orders that ran out without a single fill, on the API's word.

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};

use crate::fetch::evidence::Outcome;
use crate::fetch::need::{Nodes, Orderbook, TRADES_PER_PAGE};
use crate::fetch::tokens::{Token, Tokens};
use crate::fetch::{Session, Sources};
use crate::protocol::order::OrderUid;
use crate::text::{Decimal, utc};
use crate::wire::lenient::{Maybe, Number};
use crate::wire::orderbook::EthFlowData;

/// The orderbook takes no order that lives longer, so older ones cannot expire within a period.
const LONGEST_LIFE_SECONDS: u64 = 366 * 86_400;

/// An order that expired unfilled.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ExpiredOrder {
    pub(crate) order_uid: OrderUid,
    pub(crate) wallet: Address,
    pub(crate) expired_at: String,
    pub(crate) sell_token: Token,
    pub(crate) sell_amount: Option<Decimal>,
    pub(crate) buy_token: Token,
    pub(crate) buy_amount: Option<Decimal>,
}

/// The few fields that are read of the many orders in a wallet's list.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ListedOrder {
    uid: Maybe<OrderUid>,
    status: Maybe<String>,
    creation_date: Maybe<String>,
    sell_token: Maybe<Address>,
    buy_token: Maybe<Address>,
    sell_amount: Maybe<Number>,
    buy_amount: Maybe<Number>,
    executed_sell_amount: Maybe<Number>,
    ethflow_data: Maybe<EthFlowData>,
}

impl ListedOrder {
    /// When it expired, if it did so unfilled.
    fn expired_at(&self) -> Option<u64> {
        let is_unfilled = self.executed_sell_amount.amount().is_none_or(|sold| sold.is_zero());
        let own = self.ethflow_data.0.and_then(|data| data.user_valid_to.small());
        let expiry = own.or(self.uid.0.map(|uid| uid.valid_to().into()));
        expiry.filter(|_| is_unfilled && self.status.0.as_deref() == Some("expired"))
    }

    fn created(&self) -> Option<u64> {
        let time: jiff::Timestamp = self.creation_date.0.as_deref()?.parse().ok()?;
        time.as_second().try_into().ok()
    }
}

/// What one page of a wallet's orders holds.
pub(crate) struct ExpiredPage {
    pub(crate) orders: Vec<ExpiredOrder>,
    pub(crate) has_more: bool,
}

/// The orders on one page that expired from `since` and before `until`. The error says why the API
/// gave no page.
pub(crate) fn expired_page(
    sources: &Sources,
    book: Orderbook,
    (wallet, page): (Address, usize),
    (since, until): (Option<u64>, Option<u64>),
) -> Session<Result<ExpiredPage, String>> {
    Session::new(sources, move |evidence| {
        let listed: &Vec<ListedOrder> = match evidence.ask(&book.orders_of(wallet, page))? {
            Outcome::Found(listed) => listed,
            Outcome::Absent => return Ok(Err("HTTP 404".to_owned())),
            Outcome::Unavailable(cause) => return Ok(Err(cause.to_owned())),
        };
        let is_within =
            |time: &u64| since <= Some(*time) && until.is_none_or(|until| *time < until);
        let expired =
            || listed.iter().filter_map(|it| Some((it, it.expired_at().filter(is_within)?)));
        let traded = expired().flat_map(|(it, _)| [it.sell_token.0, it.buy_token.0]).flatten();
        let tokens = Tokens::look_up(evidence, book.network, Nodes::Of(book.network), traded)?;
        let order = |(it, time): (&ListedOrder, u64)| {
            let sold = tokens.get(it.sell_token.0?);
            Some(ExpiredOrder {
                order_uid: it.uid.0?,
                wallet,
                expired_at: utc(time),
                sell_token: if it.ethflow_data.0.is_some() {
                    Token::native(book.network)
                } else {
                    sold
                },
                sell_amount: it.sell_amount.amount().map(Decimal),
                buy_token: tokens.get(it.buy_token.0?),
                buy_amount: it.buy_amount.amount().map(Decimal),
            })
        };
        let oldest = listed.last().and_then(ListedOrder::created);
        let is_past =
            oldest.is_some_and(|it| Some(it.saturating_add(LONGEST_LIFE_SECONDS)) < since);
        Ok(Ok(ExpiredPage {
            orders: expired().filter_map(order).collect(),
            has_more: listed.len() >= TRADES_PER_PAGE && !is_past,
        }))
    })
}
