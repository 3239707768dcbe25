//! The most that one solver can be charged for the wins that it missed in one auction.

use alloy_primitives::U256;
use serde::{Deserialize, Serialize};

use crate::protocol::eras::Era;
use crate::protocol::order::{Amounts, Kind, Order, OrderUid};
use crate::protocol::penalty::{self, BOUND_USD, Defaults};
use crate::protocol::score::{Fill, total};
use crate::wire::cap_body::{CapBody, CapOrder};
use crate::wire::competition::{BidOrder, Record, Solution};
use crate::wire::orderbook::ApiTrade;

/// The lower bound on a reward, as a positive amount in wei.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PenaltyCap {
    /// The chain's flat cap: the auction is from before CIP-87, or an order has no cap of its own.
    Flat,
    /// The published caps of the missed orders, each scaled by its fill.
    Published(U256),
    /// The same with a cap that had to be worked out. For a pair of correlated tokens, whose list is
    /// private, that is up to 40 times too high.
    Recomputed(U256),
    Unknown,
}

/// Where a [`PenaltyCap`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum CapSource {
    Flat,
    Published,
    Recomputed,
}

impl PenaltyCap {
    pub(crate) fn source(self) -> Option<CapSource> {
        match self {
            Self::Flat => Some(CapSource::Flat),
            Self::Published(_) => Some(CapSource::Published),
            Self::Recomputed(_) => Some(CapSource::Recomputed),
            Self::Unknown => None,
        }
    }
}

/// All that can tell an order's cap in one auction.
pub(crate) struct CapEvidence<'a> {
    pub(crate) era: Era<'a>,
    pub(crate) record: &'a Record,
    /// The auction's body. The bucket keeps it for about 30 days.
    pub(crate) body: Option<&'a CapBody>,
    pub(crate) signed: &'a dyn Fn(OrderUid) -> Option<&'a Order>,
    /// An order's trade in this auction, which only a late win has.
    pub(crate) trade: &'a dyn Fn(OrderUid) -> Option<&'a ApiTrade>,
}

impl CapEvidence<'_> {
    /// The cap on a solver that missed these wins.
    pub(crate) fn cap<'s>(&self, missed: impl Iterator<Item = &'s Solution>) -> PenaltyCap {
        // A solver's own liquidity has no cap.
        let is_traders =
            |it: &&BidOrder| it.uid.is_none_or(|it| self.record.lists(it) != Some(false));
        let orders = missed.flat_map(|bid| &bid.orders).filter(is_traders);
        let caps: Vec<_> =
            orders.map(|it| self.of_order(it).unwrap_or(PenaltyCap::Unknown)).collect();
        let sum = total(caps.iter().filter_map(|cap| match cap {
            PenaltyCap::Published(wei) | PenaltyCap::Recomputed(wei) => Some(*wei),
            _ => None,
        }));
        if caps.is_empty() || caps.contains(&PenaltyCap::Flat) {
            PenaltyCap::Flat
        } else if caps.contains(&PenaltyCap::Unknown) {
            PenaltyCap::Unknown
        } else if caps.iter().all(|cap| matches!(cap, PenaltyCap::Published(_))) {
            PenaltyCap::Published(sum)
        } else {
            PenaltyCap::Recomputed(sum)
        }
    }

    /// The orders of the body, unless it is another auction's.
    fn shown_orders(&self) -> impl Iterator<Item = &CapOrder> {
        let is_ours = |body: &&CapBody| {
            let id = body.id.as_u64().or_else(|| body.id.as_str()?.parse().ok());
            id.zip(self.record.auction_id).is_none_or(|(id, wanted)| id == wanted)
        };
        let orders = self.body.filter(is_ours).and_then(|body| body.orders.as_ref());
        orders.into_iter().flatten().filter_map(|order| order.0.as_ref())
    }

    fn of_order(&self, order: &BidOrder) -> Option<PenaltyCap> {
        let uid = order.uid?;
        let text = uid.to_string();
        let is_it =
            |it: &&CapOrder| it.uid.0.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(&text));
        let shown = self.shown_orders().find(is_it);
        let trade = (self.trade)(uid);
        let signed = (self.signed)(uid);
        let scaled = |cap| {
            let (kind, limits) = signed.map(|it| (it.kind, it.limits)).or_else(|| terms(shown?))?;
            penalty::scaled(cap, &Fill { kind, limits, executed: order.executed? }).ok()
        };
        let published = shown.and_then(|shown| shown.penalty_cap_native.value());
        if let Some(cap) = published.or_else(|| trade?.penalty_cap_native.amount()) {
            return scaled(cap).map(PenaltyCap::Published);
        }
        // A body is one driver's view and may lack the order. Its others show whether caps were on.
        let mut others = self.shown_orders().map(|it| it.penalty_cap_native.value()).peekable();
        let has_caps = match others.peek() {
            Some(_) => others.any(|cap| cap.is_some()),
            None => self.era.has_order_caps(),
        };
        if shown.is_some() || !has_caps {
            return Some(PenaltyCap::Flat);
        }
        scaled(self.recomputed(signed?)?).map(PenaltyCap::Recomputed)
    }

    /// An order's cap under the chain's default share, at the record's prices.
    fn recomputed(&self, order: &Order) -> Option<U256> {
        let network = self.era.network;
        let defaults = Defaults::of(network)?;
        let price = |token| self.record.price(network, token);
        let token = if order.kind == Kind::Sell { order.sell_token } else { order.buy_token };
        let volume = penalty::volume(order.limits.fixed_side(order.kind), price(token)?)?;
        let usd_atoms = penalty::usd_atoms(BOUND_USD, defaults.usd_decimals);
        let bound = price(defaults.usd_token).map(|price| penalty::bound(usd_atoms, price));
        penalty::cap(penalty::volume_cap(volume, defaults.ppm), bound)
    }
}

/// An order's kind and signed limits, as the body shows them.
fn terms(shown: &CapOrder) -> Option<(Kind, Amounts)> {
    let kind =
        [Kind::Sell, Kind::Buy].into_iter().find(|it| shown.kind.0.as_deref() == Some(it.name()));
    let sell = shown.full_sell_amount.value()?;
    Some((kind?, Amounts { sell, buy: shown.full_buy_amount.value()? }))
}
