//! Each trade, joined with its order and with what the API says of that order.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, B256, U256};

use super::link::AuctionLink;
use super::route::Settlement;
use crate::fetch::evidence::{Evidence, Outcome, Pending, together};
use crate::fetch::need::{Orderbook, TRADES_PER_PAGE};
use crate::fetch::orders;
use crate::protocol::contracts::ETH_FLOWS;
use crate::protocol::events::Trade;
use crate::protocol::network::{Env, Network};
use crate::protocol::order::{Domain, Order, OrderUid};
use crate::protocol::score::total;
use crate::protocol::settle::EncodedTrade;
use crate::wire::app_data::AppData;
use crate::wire::competition::Record;
use crate::wire::orderbook::{ApiOrder, ApiTrade};

/// Each order's trades take a request of their own, and the public API allows 100 a minute.
const MAX_HISTORIES: usize = 64;

/// One trade of a settlement, with all that is known of its order.
pub(crate) struct Fill<'a> {
    /// Its settlement's position in the route.
    pub(crate) position: usize,
    pub(crate) domain: Domain,
    pub(crate) trade: Trade,
    /// The trade in the call, if the call is known.
    pub(crate) encoded: Option<&'a EncodedTrade>,
    /// The signed order, from the call or from the API; either way it hashes to the uid.
    pub(crate) order: Option<Order>,
    /// Whose orderbook was asked.
    pub(crate) env: Env,
    /// The order as that orderbook lists it.
    pub(crate) listed: Outcome<'a, ApiOrder>,
    /// The order's newest trades.
    pub(crate) history: Option<&'a [ApiTrade]>,
    pub(crate) record: Option<&'a Record>,
}

impl Fill<'_> {
    /// Whether it is liquidity that the solver brought, as opposed to a trader's order in the auction.
    pub(crate) fn is_liquidity(&self) -> bool {
        self.record.and_then(|record| record.lists(self.trade.uid)) == Some(false)
    }

    /// The auction's price of a token, in wei per 10^18 atoms.
    pub(crate) fn price(&self, network: Network, token: Address) -> Option<U256> {
        self.record?.price(network, token)
    }

    /// Who deposited the coins of an EthFlow order, on the API's word.
    pub(crate) fn eth_flow_user(&self) -> Option<Address> {
        self.listed.found()?.onchain_user.0.filter(|_| self.is_eth_flow())
    }

    pub(crate) fn is_eth_flow(&self) -> bool {
        ETH_FLOWS.contains(&self.trade.owner)
    }

    /// What the owner asked for in the app data. `None` if the document is unknown.
    pub(crate) fn app_data(&self) -> Option<AppData> {
        let order = self.order.as_ref()?;
        if order.app_data.is_zero() {
            return Some(AppData::default());
        }
        let document = self.listed.found()?.verified_app_data(order)?;
        // The orderbook asks for nothing on behalf of a document that it cannot read.
        Some(AppData::parse(document).unwrap_or_default())
    }

    /// Whether the transaction `hash` is known to be the first to fill the order. For an order that
    /// can be filled in parts that takes its whole history, adding up to all that it has sold.
    pub(crate) fn is_first(&self, hash: B256) -> bool {
        if self.order.as_ref().is_some_and(|order| !order.partially_fillable) {
            return true;
        }
        let Some(history) = self.history.filter(|trades| trades.len() < TRADES_PER_PAGE) else {
            return false;
        };
        let by_place: BTreeMap<_, _> = history
            .iter()
            .filter(|trade| trade.order_uid.0.is_none_or(|uid| uid == self.trade.uid))
            .map(|trade| ((trade.block_number.small(), trade.log_index.small()), trade))
            .collect();
        let sold = total(by_place.values().filter_map(|trade| trade.sell_amount.amount()));
        let executed = self.listed.found().and_then(|listed| listed.executed_sell_amount.amount());
        executed.is_none_or(|executed| sold >= executed)
            && by_place.values().next().is_some_and(|oldest| oldest.tx_hash.0 == Some(hash))
    }
}

/// Whether an order's trades in this transaction are not enough: a pre-hook is due on the first of
/// an order's fills only.
fn needs_earlier_fills(order: &ApiOrder) -> bool {
    let app_data = || AppData::parse(order.full_app_data.0.as_deref()?);
    order.partially_fillable.0 != Some(false)
        && app_data().is_some_and(|it| !it.hooks.pre.is_empty())
}

/// Every trade of `settlements`, in order, after one round trip to the orderbook.
pub(crate) fn look_up<'a>(
    evidence: &Evidence<'a>,
    network: Network,
    settlements: &[Settlement<'a>],
    links: &[AuctionLink<'a>],
) -> Result<Vec<Fill<'a>>, Pending> {
    let mut fills = Vec::new();
    for (position, settlement) in settlements.iter().enumerate() {
        let link = links.iter().find(|link| link.positions.contains(&position));
        let matched = link.and_then(AuctionLink::matched);
        let mut encoded = settlement.fitting_call().into_iter().flat_map(|call| &call.trades);
        fills.extend(settlement.trades.iter().map(|trade| Fill {
            position,
            domain: settlement.domain,
            trade: trade.clone(),
            encoded: encoded.next(),
            order: None,
            env: matched.map_or(settlement.contract.env(), |matched| matched.env),
            listed: Outcome::Absent,
            history: None,
            record: matched.map(|matched| matched.record),
        }));
    }
    let ask = |env| {
        let book = Orderbook { network, env };
        let of_env = fills.iter().filter(|fill| fill.env == env);
        let uids: BTreeSet<OrderUid> = of_env.map(|fill| fill.trade.uid).collect();
        let orders = orders::look_up(evidence, book, &uids);
        let history = |(position, uid): (usize, &OrderUid)| {
            if let Some(listed) = evidence.excerpt(&book.trades_excerpt(*uid))? {
                let order = orders.as_ref().map_err(|pending| *pending)?.get(uid);
                if !order.and_then(|order| order.found()).is_some_and(needs_earlier_fills) {
                    return Ok(Some(listed));
                }
            }
            if position >= MAX_HISTORIES {
                return Ok(None);
            }
            Ok(evidence.ask(&book.trades(*uid, 0).optional())?.found())
        };
        let histories = together(uids.iter().enumerate().map(history));
        Ok((orders?, uids.into_iter().zip(histories?).collect::<BTreeMap<_, _>>()))
    };
    let answers = together(Env::ALL.map(ask))?;
    for (env, (orders, histories)) in Env::ALL.into_iter().zip(answers) {
        for fill in fills.iter_mut().filter(|fill| fill.env == env) {
            let uid = fill.trade.uid;
            fill.listed = orders.get(&uid).copied().unwrap_or(Outcome::Absent);
            fill.history = histories.get(&uid).copied().flatten().map(Vec::as_slice);
            let from_api = || fill.listed.found()?.verified(uid, fill.domain);
            fill.order = fill.encoded.map(|encoded| encoded.order.clone()).or_else(from_api);
        }
    }
    Ok(fills)
}
