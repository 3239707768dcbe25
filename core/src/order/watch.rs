//! One cheap look at an order that is waited for.

use super::found::Place;
use super::identify;
use crate::certify::{self, Subject};
use crate::fetch::evidence::Outcome;
use crate::fetch::need::{Nodes, Orderbook};
use crate::fetch::{Session, Sources};
use crate::protocol::network::Network;

/// Starts finding an order's chain, and whether its first fill may still come: it is live, or
/// filled in a transaction that the API has yet to name.
pub(crate) fn look(
    sources: &Sources,
    order: Subject,
) -> Session<Result<(Network, bool), certify::Error>> {
    let pools = sources.clone();
    Session::new(sources, move |evidence| {
        let (network, uid) = match (certify::network_of(evidence, &pools, order)?, order.order()) {
            (Ok(network), Some(uid)) => (network, uid),
            (Ok(network), None) => return Ok(Ok((network, false))),
            (Err(error), _) => return Ok(Err(error)),
        };
        let (env, listed) =
            identify::listed(evidence, Place { network, nodes: Nodes::Of(network) }, uid)?;
        let listed = match listed {
            Outcome::Found(listed) => listed,
            Outcome::Unavailable(cause) => {
                return Ok(Err(certify::Error::ApiUnreachable(cause.to_owned())));
            }
            Outcome::Absent => {
                let cause = format!("the orderbook of {network} has no such order");
                return Ok(Err(certify::Error::UnknownOrder(cause)));
            }
        };
        let status = listed.status.0.as_deref();
        let has_sold = listed.executed_sell_amount.amount().is_some_and(|sold| !sold.is_zero());
        if !has_sold && status != Some("fulfilled") {
            return Ok(Ok((network, !matches!(status, Some("cancelled" | "expired")))));
        }
        let trades = evidence.ask(&Orderbook { network, env }.trades(uid, 0))?;
        let is_named = trades.found().into_iter().flatten().any(|trade| trade.tx_hash.0.is_some());
        Ok(Ok((network, !is_named)))
    })
}
