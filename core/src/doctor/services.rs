//! What CoW's APIs and the bucket support, and whether their answers have the shape assumed.

use alloy_primitives::B256;

use super::{Probe, Service, found, holds};
use crate::certify::{self, Subject, Target, Verdict};
use crate::facts::replay::replay;
use crate::fetch::Sources;
use crate::fetch::evidence::{Evidence, Pending};
use crate::fetch::need::Orderbook;
use crate::protocol::network::{Env, Network};
use crate::text::count;
use crate::wire::competition::Record;

pub(super) fn probe(
    evidence: &Evidence<'_>,
    sources: &Sources,
    network: Network,
    sample: Option<B256>,
) -> Result<Vec<Service>, Pending> {
    let [book, staging] = Env::ALL.map(|env| Orderbook { network, env });
    let certificate = sample.map(|tx| certificate(evidence, sources, network, tx)).transpose();
    let staged = evidence.ask(&staging.latest_record().optional());
    let linked = sample.map(|tx| evidence.ask(&book.record_by_tx(tx))).transpose();
    let latest = found(evidence.ask(&book.latest_record())?);
    let linked = linked?.map(found);

    let mut api = vec![Probe::required(
        "auctions",
        latest.clone().and_then(|record| replays(record, network)),
    )];
    api.push(match &linked {
        Some(linked) => Probe::optional(
            "by transaction",
            linked.clone().map(|_| "a recent settlement has its record".to_owned()),
            "the settlement tried is not linked to an auction, which can be normal",
        ),
        None => Probe::untried("by transaction", "no recent settlement was found"),
    });
    let settled = linked.and_then(Result::ok).or(latest.ok());
    let bucket =
        settled.and_then(|record| record.auction_id).map(|id| evidence.ask(&book.auction_body(id)));
    api.extend(orders(evidence, book, settled)?);
    let bucket = match bucket.transpose()? {
        Some(body) => Probe::optional(
            "auction bodies",
            found(body).map(|body| format!("a recent one has {} bytes", body.len())),
            "penalty caps and backtests need saved bodies",
        ),
        None => Probe::untried("auction bodies", "no auction id is known"),
    };
    let staged = found(staged?).and_then(|record| replays(record, network));
    Ok(vec![
        Service::new("CoW API", api),
        Service::new(
            "Staging API",
            vec![Probe::optional("auctions", staged, "staging settlements stay UNCERTAIN")],
        ),
        Service::new("Bucket", vec![bucket]),
        Service::new(
            "All together",
            vec![certificate?.unwrap_or_else(|| {
                Probe::untried("certificate", "no recent settlement was found")
            })],
        ),
    ])
}

fn replays(record: &Record, network: Network) -> Result<String, String> {
    let id = record.auction_id.ok_or("the newest record has no auction id")?;
    if record.deadline_block.is_none()
        || record.auction_orders.is_none()
        || record.prices.is_empty()
    {
        return Err(format!("the record of auction {id} lacks its deadline, orders or prices"));
    }
    let replayed = replay(record, network).map_err(|reason| format!("auction {id}: {reason}"))?;
    match replayed.discrepancies.first() {
        Some(discrepancy) => {
            Err(format!("the rules may have changed; in auction {id}, {discrepancy}"))
        }
        None => Ok(format!(
            "the newest, {id}, replays from its {}",
            count(replayed.entries.len(), "bid")
        )),
    }
}

fn orders(
    evidence: &Evidence<'_>,
    book: Orderbook,
    record: Option<&Record>,
) -> Result<Vec<Probe>, Pending> {
    let uid = record.and_then(|record| {
        let won = record.winners().flat_map(|bid| {
            bid.orders.iter().filter_map(move |order| Some((bid.tx_hash, order.uid?)))
        });
        won.filter(|(_, uid)| record.lists(*uid) == Some(true)).max()
    });
    let Some((_, uid)) = uid else {
        return Ok(["orders", "orders in bulk", "fee policies"]
            .map(|feature| Probe::untried(feature, "no order is known"))
            .into());
    };
    let one = evidence.ask(&book.order(uid));
    let many = evidence.ask(&book.orders(&[uid]));
    let trades = evidence.ask(&book.trades(uid, 0));
    let one = found(one?).and_then(|order| {
        holds(
            order.verified_in(uid, book.network, book.env).is_some(),
            "an order hashes to its uid",
            "an order does not hash to its uid",
        )
    });
    let many = found(many?).and_then(|entries| {
        holds(
            entries.iter().any(|entry| entry.order.is_some()),
            "several in one request",
            "a known order was left out",
        )
    });
    let policies = found(trades?).and_then(|trades| {
        let fees: Vec<_> = trades
            .iter()
            .filter_map(|trade| trade.executed_protocol_fees.0.as_ref())
            .flatten()
            .collect();
        holds(!fees.is_empty(), "", "the order tried has none")?;
        holds(
            fees.iter().all(|fee| fee.policy.0.is_some()),
            "published with each trade",
            "one is of an unknown kind",
        )
    });
    Ok(vec![
        Probe::required("orders", one),
        Probe::optional("orders in bulk", many, "each order takes a request of its own"),
        Probe::optional("fee policies", policies, "fees are derived from the schedule"),
    ])
}

fn certificate(
    evidence: &Evidence<'_>,
    sources: &Sources,
    network: Network,
    tx: B256,
) -> Result<Probe, Pending> {
    let subject = Subject { network: Some(network), target: Target::Transaction { tx } };
    Ok(match certify::job(evidence, sources, subject)? {
        Err(error) => Probe::required("certificate", Err(error.to_string())),
        Ok(bundle) => {
            let certificate = bundle.certificate();
            let trial = holds(
                certificate.overall == Verdict::Pass,
                &format!("{tx} is a PASS"),
                certificate.summary.trim_end_matches('.'),
            );
            Probe::optional(
                "certificate",
                trial,
                &format!("{tx} is {}; certify it to see why", certificate.overall),
            )
        }
    })
}
