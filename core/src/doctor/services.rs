//! What CoW's APIs and the bucket support, and whether their answers have the shape assumed.

use alloy_primitives::B256;
use bytes::Bytes;

use super::reach::{self, Age};
use super::{Probe, Service, found, holds, shapes};
use crate::certify::{self, Subject, Target, Verdict};
use crate::facts::replay::replay;
use crate::fetch::Sources;
use crate::fetch::evidence::{Evidence, Pending, together};
use crate::fetch::need::Orderbook;
use crate::protocol::network::{Env, Network};
use crate::text::count;
use crate::wire::competition::Record;

pub(super) fn probe(
    evidence: &Evidence<'_>,
    sources: &Sources,
    network: Network,
    sample: Option<B256>,
    old_samples: &[(Age, Vec<B256>)],
) -> Result<Vec<Service>, Pending> {
    let [book, staging] = Env::ALL.map(|env| Orderbook { network, env });
    let certificate = sample.map(|tx| certificate(evidence, sources, network, tx)).transpose();
    let old_records = old_records(evidence, book, old_samples);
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
    let linked = linked.and_then(Result::ok);
    let untried = || Probe::untried("record fields", "no settled auction is known");
    api.push(linked.map_or_else(untried, shapes::record));
    let settled = linked.or(latest.ok());
    let bucket =
        settled.and_then(|record| record.auction_id).map(|id| evidence.ask(&book.auction_body(id)));
    api.extend(orders(evidence, book, settled)?);
    api.push(old_records?);
    let staged = found(staged?).and_then(|record| replays(record, network));
    let untried = || Probe::untried("certificate", "no recent settlement was found");
    let certificate = certificate?.unwrap_or_else(untried);
    let bucket = bodies(bucket.transpose()?.map(found));
    Ok(vec![
        Service::new("CoW API", api),
        Service::new(
            "Staging API",
            vec![Probe::optional("auctions", staged, "staging settlements stay UNCERTAIN")],
        ),
        Service::new("Bucket", bucket),
        Service::new("All together", vec![certificate]),
    ])
}

fn bodies(body: Option<Result<&Bytes, String>>) -> Vec<Probe> {
    let Some(body) = body else {
        return vec![Probe::untried("auction bodies", "no auction id is known")];
    };
    let contents = body.as_ref().ok().map(|body| shapes::body(body));
    let trial = body.map(|body| format!("a recent one has {} bytes", body.len()));
    let loss = "penalty caps and backtests need saved bodies";
    let probe = Probe::optional("auction bodies", trial, loss);
    [probe].into_iter().chain(contents.into_iter().flatten()).collect()
}

/// How far back the API has the records of settlements.
fn old_records(
    evidence: &Evidence<'_>,
    book: Orderbook,
    samples: &[(Age, Vec<B256>)],
) -> Result<Probe, Pending> {
    if samples.is_empty() {
        return Ok(Probe::untried("old records", "no node showed an old settlement"));
    }
    let trial = |(age, hashes): &(Age, Vec<B256>)| {
        let records = evidence.ask_each(hashes.iter().map(|tx| book.record_by_tx(*tx)))?;
        let any = records.into_iter().map(|record| found(record).map(|_| ())).reduce(Result::or);
        Ok((*age, any.unwrap_or_else(|| Err("no settlement was tried".to_owned()))))
    };
    let trials = together(samples.iter().map(trial))?;
    Ok(reach::probe("old records", &trials, "older trades cannot be checked against their auction"))
}

fn replays(record: &Record, network: Network) -> Result<String, String> {
    let id = record.auction_id.ok_or("the newest record has no auction id")?;
    if record.deadline_block.is_none()
        || record.auction_orders.is_none()
        || record.prices.is_empty()
    {
        return Err(format!("the record of auction {id} lacks its deadline, orders or prices"));
    }
    // This happens whenever all bids were discarded.
    if record.solutions.is_empty() && record.unreadable_solutions == 0 {
        return Ok(format!("the newest, {id}, has no bids to replay"));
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
        return Ok(["orders", "orders in bulk", "trade fields", "fee policies"]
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
    let trades = found(trades?);
    let shape = match &trades {
        Ok(trades) => shapes::trades(trades),
        Err(cause) => {
            Probe::optional("trade fields", Err(cause.clone()), "wallets cannot be listed")
        }
    };
    let policies = trades.and_then(|trades| {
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
        shape,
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
