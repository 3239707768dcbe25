//! Each trade, joined with its order and with what the API says of that order.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};

use super::auctions::Claim;
use super::route::Part;
use crate::fetch::evidence::{Evidence, Outcome, Pending, together};
use crate::fetch::need::Orderbook;
use crate::fetch::orders;
use crate::protocol::contracts::ETH_FLOWS;
use crate::protocol::events::Trade;
use crate::protocol::network::{Env, Network};
use crate::protocol::order::{Domain, Order, OrderUid};
use crate::protocol::settle::EncodedTrade;
use crate::wire::app_data::{AppData, Hooks};
use crate::wire::competition::Record;
use crate::wire::orderbook::{ApiOrder, ApiTrade};

/// Each order's trades take a request of their own, and the public API allows 100 a minute.
const MAX_HISTORIES: usize = 64;

pub(crate) struct Fill<'a> {
    /// Its settlement's position in the route.
    pub(crate) part: usize,
    pub(crate) domain: Domain,
    pub(crate) trade: Trade,
    pub(crate) encoded: Option<EncodedTrade>,
    /// The signed order, from the call or from the API; either way it hashes to the uid.
    pub(crate) order: Option<Order>,
    /// Whose orderbook was asked.
    pub(crate) env: Env,
    pub(crate) listed: Outcome<'a, ApiOrder>,
    /// The order's newest trades.
    pub(crate) history: Option<&'a [ApiTrade]>,
    pub(crate) record: Option<&'a Record>,
}

impl Fill<'_> {
    /// Liquidity that the solver brought, as opposed to a trader's order in the auction.
    pub(crate) fn is_liquidity(&self) -> bool {
        self.record.and_then(|record| record.lists(self.trade.uid)) == Some(false)
    }

    /// The auction's price of a token, in wei per 10^18 atoms.
    pub(crate) fn price(&self, network: Network, token: Address) -> Option<U256> {
        let prices = &self.record?.prices;
        prices.get(&token).or_else(|| prices.get(&network.wrap(token))).copied()
    }

    /// Who deposited the coins of an EthFlow order, on the API's word.
    pub(crate) fn eth_flow_user(&self) -> Option<Address> {
        self.listed.found()?.onchain_user.0.filter(|_| self.is_eth_flow())
    }

    pub(crate) fn is_eth_flow(&self) -> bool {
        ETH_FLOWS.contains(&self.trade.owner)
    }

    /// The hooks that the owner signed for. `None` if the app data is unknown.
    pub(crate) fn hooks(&self) -> Option<Hooks> {
        let order = self.order.as_ref()?;
        if order.app_data.is_zero() {
            return Some(Hooks::default());
        }
        let document = self.listed.found()?.verified_app_data(order)?;
        Some(AppData::parse(document).unwrap_or_default().hooks)
    }
}

pub(super) fn look_up<'a>(
    evidence: &Evidence<'a>,
    network: Network,
    parts: &[Part<'_>],
    claims: &[Claim<'a>],
) -> Result<Vec<Fill<'a>>, Pending> {
    let mut fills = Vec::new();
    for (position, part) in parts.iter().enumerate() {
        let contest =
            claims.iter().find(|claim| claim.parts.contains(&position)).and_then(Claim::contest);
        let mut encoded = part.fitting_call().into_iter().flat_map(|call| &call.trades);
        fills.extend(part.trades.iter().map(|trade| Fill {
            part: position,
            domain: part.domain,
            trade: trade.clone(),
            encoded: encoded.next().cloned(),
            order: None,
            env: contest.map_or(part.contract, |contest| contest.env),
            listed: Outcome::Absent,
            history: None,
            record: contest.map(|contest| contest.record),
        }));
    }
    let ask = |env| {
        let book = Orderbook { network, env };
        let of_env = fills.iter().filter(|fill| fill.env == env);
        let uids: BTreeSet<OrderUid> = of_env.map(|fill| fill.trade.uid).collect();
        let orders = orders::look_up(evidence, book, &uids);
        let histories = evidence
            .ask_each(uids.iter().take(MAX_HISTORIES).map(|uid| book.trades(*uid, 0).optional()));
        Ok((orders?, uids.into_iter().zip(histories?).collect::<BTreeMap<_, _>>()))
    };
    let answers = together(Env::ALL.map(ask))?;
    for (env, (orders, histories)) in Env::ALL.into_iter().zip(answers) {
        for fill in fills.iter_mut().filter(|fill| fill.env == env) {
            let uid = fill.trade.uid;
            fill.listed = orders.get(&uid).copied().unwrap_or(Outcome::Absent);
            fill.history = histories.get(&uid).and_then(|trades| trades.found()).map(Vec::as_slice);
            let from_api = || fill.listed.found()?.verified(uid, fill.domain);
            fill.order =
                fill.encoded.as_ref().map(|encoded| encoded.order.clone()).or_else(from_api);
        }
    }
    Ok(fills)
}
