//! What is fetched once for many settlements, so that each certificate asks the API for little
//! more than its auction's record.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, B256};
use futures_util::StreamExt;

use super::auditor::Auditor;
use super::trade_list::TradeList;
use crate::facts::settlement::route;
use crate::fetch::evidence::{Evidence, Outcome};
use crate::fetch::need::Nodes;
use crate::fetch::{Given, Session, orders};
use crate::protocol::events::{self, Log};
use crate::protocol::order::OrderUid;
use crate::runs::bulk_orders::bulk_orders;
use crate::scan::{Blocks, Filter, Sighting};
use crate::wire::app_data::AppData;
use crate::wire::logs::{Logs, PlacedLog};
use crate::wire::orderbook::ApiOrder;

/// A settlement with the answers that the run has for it.
pub(super) struct Prepared {
    pub(super) seen: Sighting,
    uids: BTreeSet<OrderUid>,
    /// Its receipt and its orders.
    pub(super) given: Vec<Given>,
    /// Each order's trades, from the wallets' lists.
    pub(super) listed: Vec<Given>,
    /// Some order has no published fees in those lists, as a stranger's never has.
    pub(super) lacks_fees: bool,
}

/// Whether a settlement pays a fee to the partner.
enum Pays {
    Yes,
    No,
    Unknown,
}

fn uids(logs: &[Log]) -> impl Iterator<Item = OrderUid> + use<> {
    events::settlements(logs).into_iter().flat_map(|it| it.trades).map(|trade| trade.uid)
}

impl Auditor {
    /// Prepares some settlements. Of a partner's candidates it keeps those that pay the partner, and
    /// also counts those of which that is unknown.
    pub(super) async fn prepare(
        &self,
        sightings: Vec<Sighting>,
        lists: &mut [TradeList],
    ) -> (Vec<Prepared>, usize) {
        let partner = self.plan.parties().partner();
        let logged =
            if partner.is_some() { self.logged_orders(&sightings).await } else { BTreeMap::new() };
        // A pause between settlements is meant to spare the nodes too.
        let reads_ahead = partner.is_some() || !self.pace.has_gap();
        let reads = sightings.into_iter().map(async |seen| match logged.get(&seen.tx) {
            Some(uids) => Prepared::new(seen, uids.clone(), None),
            None if reads_ahead => self.fetcher.run(self.receipt(seen)).await,
            None => Prepared::bare(seen),
        });
        let mut all: Vec<_> =
            self.pace.without_gap().in_order(&self.context, reads).collect().await;
        for prepared in &mut all {
            prepared.take_listed(self, lists).await;
        }
        let wanted = all.iter().flat_map(|it| &it.uids).copied().collect();
        let orders = bulk_orders(&self.fetcher, self.book(), wanted).await;
        for prepared in &mut all {
            prepared.given.extend(prepared.uids.iter().filter_map(|uid| orders.get(uid)).cloned());
        }
        let Some(partner) = partner else { return (all, 0) };
        let questions = all.iter().map(|it| self.fetcher.run(self.pays(it, partner)));
        let answers: Vec<_> =
            self.pace.without_gap().in_order(&self.context, questions).collect().await;
        let unknown = answers.iter().filter(|it| matches!(it, Pays::Unknown)).count();
        let paying = all.into_iter().zip(answers).filter(|(_, pays)| matches!(pays, Pays::Yes));
        (paying.map(|(prepared, _)| prepared).collect(), unknown)
    }

    /// The orders that a settlement's receipt names. Another solver's are of no use.
    fn receipt(&self, seen: Sighting) -> Session<Prepared> {
        let sources = &self.fetcher.sources;
        let nodes =
            if sources.has_given_nodes() { Nodes::Given } else { Nodes::Of(self.plan.network) };
        let solvers = self.plan.parties().solvers().to_vec();
        Session::new(sources, move |evidence| {
            let need = nodes.receipt(seen.tx).optional();
            let receipt = evidence.ask(&need)?.found().filter(|it| it.succeeded() == Some(true));
            let Some(receipt) = receipt else { return Ok(Prepared::bare(seen)) };
            let is_theirs = route::senders_by_receipt(receipt).is_none_or(|senders| {
                solvers.is_empty() || solvers.iter().any(|solver| senders.contains(solver))
            });
            let origin = evidence.replies(&need).0.iter().find(|reply| reply.fact.is_some());
            let given = origin.map(|reply| Given::new(&need, reply, reply.body.clone()));
            Ok(Prepared::new(seen, uids(&receipt.logs).filter(|_| is_theirs).collect(), given))
        })
    }

    /// The orders of these settlements from one call for logs, which spares a receipt for each. It
    /// is empty if the nodes refuse so wide a range.
    async fn logged_orders(&self, sightings: &[Sighting]) -> BTreeMap<B256, BTreeSet<OrderUid>> {
        let Some((first, last)) = sightings.first().zip(sightings.last()) else {
            return BTreeMap::new();
        };
        let blocks = Blocks(first.block, last.block);
        let need =
            Filter::trades(self.plan.env, None).logs_as(Nodes::Of(self.plan.network), blocks);
        let need = need.optional();
        let job = move |evidence: &Evidence<'_>| {
            let mut orders = BTreeMap::<_, BTreeSet<_>>::new();
            if let Outcome::Found(Logs::<PlacedLog>::Found(logs)) = evidence.ask(&need)? {
                for placed in logs {
                    let uid = uids(std::slice::from_ref(&placed.log)).next();
                    uid.into_iter()
                        .for_each(|uid| _ = orders.entry(placed.tx).or_default().insert(uid));
                }
            }
            Ok(orders)
        };
        self.fetcher.run(Session::new(&self.fetcher.sources, job)).await
    }

    fn pays(&self, prepared: &Prepared, partner: Address) -> Session<Pays> {
        let (book, uids) = (self.book(), prepared.uids.clone());
        // Neither the logs nor a receipt showed what it traded.
        let is_unread = uids.is_empty() && prepared.given.is_empty();
        let names_partner = move |order: &ApiOrder| {
            let app_data = order.full_app_data.0.as_deref().and_then(AppData::parse);
            app_data.is_some_and(|it| it.partner_recipients.contains(&Some(partner)))
        };
        let job = move |evidence: &Evidence<'_>| {
            let orders = orders::look_up(evidence, book, &uids)?;
            Ok(if orders.values().any(|order| order.found().is_some_and(names_partner)) {
                Pays::Yes
            } else if is_unread || orders.values().any(|it| matches!(it, Outcome::Unavailable(_))) {
                Pays::Unknown
            } else {
                Pays::No
            })
        };
        Session::new(&self.fetcher.sources, job).knowing(&prepared.given)
    }
}

impl Prepared {
    /// A settlement whose job has to ask for everything.
    pub(super) fn bare(seen: Sighting) -> Self {
        Self::new(seen, BTreeSet::new(), None)
    }

    fn new(seen: Sighting, uids: BTreeSet<OrderUid>, receipt: Option<Given>) -> Self {
        Self {
            seen,
            uids,
            given: receipt.into_iter().collect(),
            listed: Vec::new(),
            lacks_fees: false,
        }
    }

    /// Takes each order's trades from the list of the wallet that has it. A stranger's order gets
    /// an empty excerpt, and is then judged by the fee schedule and the auction's score.
    async fn take_listed(&mut self, auditor: &Auditor, lists: &mut [TradeList]) {
        let (book, Sighting { block, tx }) = (auditor.book(), self.seen);
        let mut pages = Vec::new();
        for list in lists {
            pages.extend(list.page_at(auditor, block).await);
        }
        let mut own = BTreeSet::new();
        for page in &pages {
            for (uid, has_fees) in page.orders_in(tx).filter(|(uid, _)| own.insert(*uid)) {
                self.listed.push(page.excerpt(book, tx, uid));
                self.lacks_fees |= !has_fees;
            }
        }
        if let Some(page) = pages.first().filter(|_| !own.is_empty()) {
            let parties = auditor.plan.parties();
            let is_strangers = |uid: &&OrderUid| !parties.wallets().contains(&uid.owner());
            for uid in self.uids.difference(&own).filter(is_strangers) {
                self.listed.push(page.excerpt(book, tx, *uid));
                self.lacks_fees = true;
            }
        }
        self.uids.append(&mut own);
    }
}
