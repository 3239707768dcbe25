//! The routes of the CoW API stand-in.

use alloy_primitives::Address;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::Response;
use crate::order::OrderUid;
use crate::orderbook::Orderbook;

const MAX_UIDS: usize = 128;
const DEFAULT_PAGE: usize = 10;
const MAX_PAGE: usize = 1000;

/// `route` is the path after `/base/api`.
pub(crate) fn answer(
    book: &Orderbook,
    method: &str,
    route: &[&str],
    query: &str,
    body: &Value,
) -> Response {
    let found = match (method, route) {
        ("GET", ["v2", "solver_competition", selector @ ..]) => {
            let auction_id = match selector {
                ["latest"] => book.latest_auction(),
                ["by_tx_hash", tx] => tx.parse().ok().and_then(|tx| book.auction_of(tx)),
                [id] => id.parse().ok(),
                _ => None,
            };
            auction_id.and_then(|id| book.competition(id))
        }
        ("GET", ["v1", "orders", uid]) => uid.parse().ok().and_then(|uid| book.order(uid)),
        ("POST", ["v1", "orders", "by_uids"]) => return orders_by_uids(book, body),
        ("GET", ["v1", "account", owner, "orders"]) => return account_orders(book, owner, query),
        ("GET", ["v1", "trades"]) => return trades(book, query, usize::MAX),
        ("GET", ["v2", "trades"]) => return trades(book, query, DEFAULT_PAGE),
        ("GET", ["v1", "app_data", hash]) => return app_data(book, hash),
        _ => None,
    };
    found.map_or_else(|| error(404, "NotFound", "not found"), |json| Response::json(200, &json))
}

fn orders_by_uids(book: &Orderbook, body: &Value) -> Response {
    match Vec::<OrderUid>::deserialize(body) {
        Ok(uids) if uids.len() <= MAX_UIDS => {
            let orders = uids.into_iter().filter_map(|uid| book.order(uid));
            Response::json(200, &orders.map(|order| json!({ "order": order })).collect())
        }
        _ => Response::text(400, "expected an array of at most 128 order uids"),
    }
}

fn app_data(book: &Orderbook, hash: &str) -> Response {
    match hash.parse().ok().and_then(|hash| book.app_data(hash)) {
        Some(document) => Response::json(200, &json!({ "fullAppData": document })),
        None => Response::text(404, "full app data not found"),
    }
}

fn parameter<'a>(query: &'a str, name: &str) -> Option<&'a str> {
    query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

fn account_orders(book: &Orderbook, owner: &str, query: &str) -> Response {
    let number = |name, default| parameter(query, name).map_or(Ok(default), str::parse::<usize>);
    match (owner.parse(), number("offset", 0), number("limit", DEFAULT_PAGE)) {
        (Ok(owner), Ok(offset), Ok(limit @ 1..=MAX_PAGE)) => {
            Response::json(200, &book.orders_of(owner).skip(offset).take(limit).collect())
        }
        (Ok(_), Ok(_), Ok(_)) => error(400, "LIMIT_OUT_OF_BOUNDS", "the limit is from 1 to 1000"),
        _ => Response::text(400, "malformed owner, offset or limit"),
    }
}

fn trades(book: &Orderbook, query: &str, default_limit: usize) -> Response {
    let parameter = |name| parameter(query, name);
    let uid = parameter("orderUid").map(str::parse::<OrderUid>);
    let (uid, owner) = match (uid, parameter("owner").map(str::parse::<Address>)) {
        (Some(Ok(uid)), None) => (Some(uid), None),
        (None, Some(Ok(owner))) => (None, Some(owner)),
        _ => return error(400, "InvalidTradeFilter", "give exactly one of owner and orderUid"),
    };
    let limit = match parameter("limit").map(str::parse) {
        None => default_limit,
        Some(Ok(limit @ 1..=MAX_PAGE)) => limit,
        Some(_) => return error(400, "InvalidLimit", "limit must be between 1 and 1000"),
    };
    let Ok(offset) = parameter("offset").map_or(Ok(0), str::parse) else {
        return Response::text(400, "offset must be a number");
    };
    // An EthFlow trade is listed under the user who placed it too.
    let trades = book.trades(|order| {
        uid == Some(order.uid) || owner == Some(order.owner) || owner == Some(order.trader())
    });
    Response::json(200, &trades.skip(offset).take(limit).collect())
}

fn error(status: u16, kind: &str, description: &str) -> Response {
    Response::json(status, &json!({ "errorType": kind, "description": description }))
}
