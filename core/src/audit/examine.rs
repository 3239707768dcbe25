//! One transaction of an audit.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256};
use serde::Serialize;

use super::named::Named;
use super::{Parties, Row, Scope, lasting};
use crate::certify::{self, Bundle, Certifier, Subject, Target};
use crate::facts::fate::FateKind;
use crate::facts::settlement::{link, route};
use crate::fetch::evidence::{Evidence, Pending};
use crate::fetch::need::{Nodes, Orderbook};
use crate::fetch::{Session, Sources};
use crate::protocol::network::{Env, Network};
use crate::protocol::order::OrderUid;
use crate::scan::Sighting;
use crate::text::Decimal;
use crate::wire::competition::{Record, Solution};

/// What one transaction adds to an audit.
#[derive(Clone, Debug, Default)]
pub struct Examined {
    /// `None` for a settlement of another solver, or of another environment.
    pub(super) row: Option<Row>,
    pub(super) auction_id: Option<u64>,
    pub(super) unlinked_wins: Vec<Win>,
    pub(super) is_record_unread: bool,
    /// The settlements that its auction's record names, as far as they may be audited.
    pub(crate) named: Vec<Named>,
    /// The row's certificate with its evidence, if that was asked for.
    pub(crate) bundle: Option<Box<Bundle>>,
}

/// A winning bid that was not settled as bid.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Win {
    pub(crate) auction_id: u64,
    pub(crate) deadline_block: u64,
    pub(crate) orders: BTreeSet<OrderUid>,
    /// Null where only the record was read, and not the chain, as in an audit with a limit.
    pub(crate) why: Option<FateKind>,
    /// The transaction that reverted, or that settled it otherwise.
    pub(crate) tx_hash: Option<B256>,
    /// What its solver pays for the auction.
    pub(crate) penalty_wei: Option<Decimal>,
    pub(crate) detail: Option<String>,
}

impl Examined {
    /// A transaction of which only the row is known.
    pub(crate) fn of_row(row: Row) -> Self {
        Self { row: Some(row), ..Self::default() }
    }

    /// A settlement that was found for some wallets, and shows no trade of theirs, must not pass for
    /// one that has none.
    pub(crate) fn doubt_if_empty(&mut self, parties: &Parties) {
        if let Some(row) = self.row.as_mut().filter(|row| row.trades.is_empty())
            && !parties.wallets().is_empty()
        {
            let cause =
                "it is listed for the wallet, but no trade of the wallet could be made out in it";
            row.error.get_or_insert_with(|| cause.to_owned());
        }
    }

    /// Its row, unless it turned out to be another solver's settlement.
    pub fn row(&self) -> Option<&Row> {
        self.row.as_ref()
    }
}

/// Certifies a transaction, if it falls within `scope`.
pub fn examine(
    sources: &Sources,
    network: Network,
    env: Env,
    scope: Scope,
    seen: Sighting,
) -> Session<Examined> {
    examine_among(sources, network, env, scope.into(), seen, Certifier::PLAIN, false)
}

/// The same for several wallets, or several addresses of one solver.
pub(crate) fn examine_among(
    sources: &Sources,
    network: Network,
    env: Env,
    parties: Parties,
    seen: Sighting,
    certifier: Certifier,
    keeps_bundle: bool,
) -> Session<Examined> {
    let pools = sources.clone();
    Session::new(sources, move |evidence| {
        let book = Orderbook { network, env };
        let nodes = if pools.has_given_nodes() { Nodes::Given } else { Nodes::Of(network) };
        let subject =
            Subject { network: Some(network), target: Target::Transaction { tx: seen.tx } };
        let placed =
            |row: Row| Some(Row { block_number: row.block_number.or(Some(seen.block)), ..row });
        let mut examined = Examined::default();
        match link::belongs_to(evidence, book, nodes, seen.tx, parties.scope.wallet())? {
            Ok(true) => {}
            Ok(false) => return Ok(examined),
            Err(cause) => {
                let error = certify::Error::ApiUnreachable(cause.to_owned());
                examined.row = placed(Row::failed(Some(subject), error.to_string()));
                return Ok(examined);
            }
        }
        let solvers = parties.solvers();
        let is_ours = |solver: Option<Address>| solver.is_some_and(|it| solvers.contains(&it));
        let mut has_only_won = false;
        if !solvers.is_empty() {
            let is_sender = is_sender(evidence, nodes, seen.tx, solvers);
            let record = evidence.peek(&book.record_by_tx(seen.tx))?.found();
            let wins =
                || record.into_iter().flat_map(Record::winners).filter(|bid| is_ours(bid.solver));
            examined.auction_id = record.and_then(|record| record.auction_id);
            examined.unlinked_wins = wins().filter_map(|bid| unlinked(record?, bid)).collect();
            examined.is_record_unread = record.is_none();
            examined.named = record.map_or_else(Vec::new, |it| Named::in_record(it, &[]));
            if !is_sender? && wins().all(|bid| bid.tx_hash != Some(seen.tx)) {
                return Ok(examined);
            }
            has_only_won = !is_sender?;
        }
        let row = match (certifier.job)(evidence, &pools, subject)? {
            Ok(bundle) => {
                lasting::vouch(evidence, nodes, book, bundle.certificate());
                let row = Row::among(bundle.certificate(), &parties);
                examined.bundle = keeps_bundle.then(|| bundle.into());
                row
            }
            Err(error) => Row::failed(Some(subject), error.to_string()),
        };
        let by_id = row.auction_id.and_then(|id| evidence.held(&book.record(id)));
        if let Some(record) = by_id.or(evidence.held(&book.record_by_tx(seen.tx))) {
            examined.named = Named::in_record(record, parties.wallets());
        }
        // A winner does not answer for what somebody else sent in its place.
        if has_only_won && row.verdict.is_some() && !is_ours(row.solver) {
            return Ok(examined);
        }
        if parties.partner().is_some() && row.error.is_none() && row.trades.is_empty() {
            return Ok(examined);
        }
        examined.row = placed(row);
        Ok(examined)
    })
}

/// Whether one of `solvers` may have sent the transaction. Without a receipt, nothing rules that out.
fn is_sender(
    evidence: &Evidence<'_>,
    nodes: Nodes,
    hash: B256,
    solvers: &[Address],
) -> Result<bool, Pending> {
    let senders = evidence.peek(&nodes.receipt(hash))?.found().and_then(route::senders_by_receipt);
    Ok(senders.is_none_or(|senders| solvers.iter().any(|solver| senders.contains(solver))))
}

fn unlinked(record: &Record, bid: &Solution) -> Option<Win> {
    let win = Win {
        auction_id: record.auction_id?,
        deadline_block: record.deadline_block?,
        orders: bid.uids()?,
        why: None,
        tx_hash: None,
        penalty_wei: None,
        detail: None,
    };
    bid.tx_hash.is_none().then_some(win)
}
