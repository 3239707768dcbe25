//! From auction ids to rows, in as few requests to the API as there can be.
//!
//! Each id takes one request. The orders of all the auctions are looked up together, and their fee
//! policies are derived, and count once they reproduce a score. Only where none does are an order's
//! trades asked for.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::StreamExt;

use crate::facts::policies::{Candidate, Candidates};
use crate::facts::score::BidScore;
use crate::fetch::evidence::{Evidence, Outcome, Pending};
use crate::fetch::need::Nodes;
use crate::fetch::{Session, orders};
use crate::payout::auction::{Accounted, Auction, Depth, KnownOrder, Orders, Viewpoint};
use crate::protocol::eras::Era;
use crate::protocol::fee_schedule::{FeeRule, Policies};
use crate::protocol::fees::Policy;
use crate::protocol::order::OrderUid;
use crate::runs::context::Context;
use crate::runs::fetching::Fetcher;
use crate::runs::pace::Pace;
use crate::wire::competition::{Record, Solution};
use crate::wire::orderbook::ApiTrade;

/// How many published lists of policies are remembered, to be tried on later orders.
const MAX_SEEN_POLICIES: usize = 8;
/// Rivals' orders may take this many requests for trades, and one more for each so many auctions.
const SPARE_REQUESTS: usize = 16;
const AUCTIONS_PER_SPARE_REQUEST: usize = 25;

/// What came of asking for one auction.
pub(in crate::runs) enum Reading {
    Row(Accounted),
    /// The API has no record, as for an auction without bids.
    NoRecord,
    /// With the cause.
    Failed(String),
}

/// A record with only what a payout needs of it.
struct Slim {
    id: u64,
    deadline_block: u64,
    record: Record,
}

type Trades = BTreeMap<OrderUid, Vec<ApiTrade>>;

/// The maker of rows, for one state of the chain.
pub(in crate::runs) struct Accountant<'a, E> {
    pub(super) context: &'a Context<E>,
    pub(super) fetcher: &'a Fetcher<E>,
    pace: Pace,
    pub(super) view: Arc<Viewpoint>,
    /// Policies that were published for one order, and that no schedule gave.
    seen_policies: RefCell<Vec<Policies>>,
    auctions: Cell<usize>,
    spent_on_rivals: Cell<usize>,
}

impl<'a, E: 'static> Accountant<'a, E> {
    pub(in crate::runs) fn new(
        context: &'a Context<E>,
        fetcher: &'a Fetcher<E>,
        pace: Pace,
        view: Viewpoint,
    ) -> Self {
        Self {
            context,
            fetcher,
            pace,
            view: Arc::new(view),
            seen_policies: RefCell::default(),
            auctions: Cell::new(0),
            spent_on_rivals: Cell::new(0),
        }
    }

    /// Runs a job past the store of raw answers. A week's records would fill tens of gigabytes of
    /// it, so what is kept are the rows.
    pub(super) async fn ask<T>(
        &self,
        job: impl Fn(&Evidence<'_>) -> Result<T, Pending> + Send + 'static,
    ) -> T {
        self.fetcher.run_afresh(Session::new(&self.fetcher.sources, job)).await
    }

    /// The results of `work`, in any order.
    pub(super) async fn each<F: Future>(
        &self,
        work: impl IntoIterator<Item = F>,
    ) -> Vec<F::Output> {
        self.pace.as_ready(self.context, work).collect().await
    }

    /// Accounts for some auctions. All their records are in memory at once.
    pub(in crate::runs) async fn read(&self, ids: &[u64]) -> BTreeMap<u64, Reading> {
        let mut readings = BTreeMap::new();
        let mut records = Vec::new();
        for (id, fetched) in self.each(ids.iter().map(|id| self.record(*id))).await {
            match fetched {
                Ok(Some(record)) => records.push(record),
                Ok(None) => drop(readings.insert(id, Reading::NoRecord)),
                Err(cause) => drop(readings.insert(id, Reading::Failed(cause))),
            }
        }
        records.sort_by_key(|slim| slim.id);
        self.auctions.set(self.auctions.get() + records.len());
        let wanted = records.iter().flat_map(|slim| self.view.wanted(&slim.record));
        let uids = wanted.flat_map(|bid| &bid.orders).filter_map(|order| order.uid).collect();
        let first_block = records.first().map(|slim| slim.deadline_block.min(self.view.head));
        let (orders, failed, time) = self.orders(uids, first_block).await;
        let rows = records.into_iter().map(|slim| self.row(slim, &orders, &failed, time));
        let rows = self.each(rows).await.into_iter();
        readings.extend(rows.map(|accounted| (accounted.row.auction_id, Reading::Row(accounted))));
        readings
    }

    async fn record(&self, id: u64) -> (u64, Result<Option<Slim>, String>) {
        let view = Arc::clone(&self.view);
        let slim = self.ask(move |evidence| {
            Ok(match evidence.ask(&view.book.record(id))? {
                Outcome::Found(record) => Slim::of(id, record, &view).map(Some),
                Outcome::Absent => Ok(None),
                Outcome::Unavailable(cause) => Err(cause.to_owned()),
            })
        });
        (id, slim.await)
    }

    /// The orders that hash to their uid, those that the API failed to give, and the time of `block`.
    async fn orders(
        &self,
        uids: BTreeSet<OrderUid>,
        block: Option<u64>,
    ) -> (Arc<Orders>, BTreeSet<OrderUid>, Option<u64>) {
        let book = self.view.book;
        let header = block.filter(|_| !uids.is_empty()).map(|block| format!("{block:#x}"));
        self.ask(move |evidence| {
            let header =
                header.as_ref().map(|it| evidence.ask(&Nodes::Of(book.network).header(it)));
            let listed = orders::look_up(evidence, book, &uids)?;
            let time = header.transpose()?.and_then(|header| header.found()?.timestamp.small());
            let known = listed.iter().filter_map(|(uid, outcome)| {
                let listed = outcome.found()?;
                let order = listed.verified_in(*uid, book.network, book.env)?;
                Some((*uid, KnownOrder { order, listed: listed.clone() }))
            });
            let failed = listed.iter().filter(|(_, it)| matches!(it, Outcome::Unavailable(_)));
            Ok((Arc::new(known.collect()), failed.map(|(uid, _)| *uid).collect(), time))
        })
        .await
    }

    async fn row(
        &self,
        Slim { id, deadline_block, record }: Slim,
        orders: &Arc<Orders>,
        failed: &BTreeSet<OrderUid>,
        rough_time: Option<u64>,
    ) -> Accounted {
        let schedules = self.fetcher.sources.fee_schedules();
        let era = record.era(self.view.book.network, rough_time).with(schedules);
        let mut scores = Vec::new();
        let mut is_provisional = false;
        for bid in self.view.wanted(&record) {
            let mut score = self.score(era, &record, bid, orders, &Trades::new());
            if score.as_ref().is_some_and(|it| !it.is_reproduced()) && self.may_ask_trades(bid) {
                let (trades, is_whole) = self.trades(&record, bid).await;
                is_provisional |= !is_whole;
                score = self.score(era, &record, bid, orders, &trades);
                score.iter().filter(|it| it.is_reproduced()).for_each(|it| self.learn(it));
            }
            is_provisional |=
                bid.orders.iter().filter_map(|it| it.uid).any(|it| failed.contains(&it));
            scores.push(score);
        }
        let orders = Arc::clone(orders);
        let auction =
            Auction { id, deadline_block, record, rough_time, orders, scores, is_provisional };
        let view = Arc::clone(&self.view);
        self.ask(move |evidence| auction.account(evidence, &view)).await
    }

    fn score(
        &self,
        era: Era<'_>,
        record: &Record,
        bid: &Solution,
        orders: &Orders,
        trades: &Trades,
    ) -> Option<BidScore> {
        let settlements = record.settlements();
        let with_policies = |uid: OrderUid| {
            let KnownOrder { order, listed } = orders.get(&uid)?;
            let trades = trades.get(&uid).map_or(&[][..], Vec::as_slice);
            let mut candidates = Candidates::find(era, order, Some(listed), trades, &settlements);
            if trades.is_empty() {
                self.add_seen(&mut candidates);
            }
            Some((uid, (order, candidates)))
        };
        let known: BTreeMap<_, _> =
            bid.orders.iter().filter_map(|it| with_policies(it.uid?)).collect();
        BidScore::of(era, record, bid, |uid| known.get(&uid).map(|(order, it)| (*order, it)))
    }

    /// Lets an order without partners have the policies that were published for an earlier one.
    fn add_seen(&self, candidates: &mut Candidates) {
        let has_no_partner = candidates.likeliest().is_ok_and(|it| it.policies.partners == Some(0));
        if let (true, Ok(lists)) = (has_no_partner, &mut candidates.lists) {
            let candidate =
                |it: &Policies| Candidate { rule: FeeRule::Published, policies: it.clone() };
            lists.extend(self.seen_policies.borrow().iter().map(candidate));
        }
    }

    fn learn(&self, score: &BidScore) {
        let mut seen = self.seen_policies.borrow_mut();
        for Candidate { policies, .. } in score.orders.iter().filter_map(|it| it.candidate.as_ref())
        {
            // A fee on price improvement holds its own order's quote, and so fits no other.
            let has_quote =
                policies.list.iter().any(|it| matches!(it, Policy::PriceImprovement { .. }));
            if policies.partners == Some(0) && !has_quote && !seen.contains(policies) {
                seen.insert(0, policies.clone());
                seen.truncate(MAX_SEEN_POLICIES);
            }
        }
    }

    /// Policies are published only with a linked settlement. The team's are always worth a request.
    fn may_ask_trades(&self, bid: &Solution) -> bool {
        if bid.tx_hash.is_none() || self.view.is_own(bid) {
            return bid.tx_hash.is_some();
        }
        let spent = self.spent_on_rivals.get() + bid.orders.len();
        let is_spare = spent <= SPARE_REQUESTS + self.auctions.get() / AUCTIONS_PER_SPARE_REQUEST;
        if is_spare {
            self.spent_on_rivals.set(spent);
        }
        is_spare
    }

    /// The trades of a bid's orders, and whether the API answered for each.
    async fn trades(&self, record: &Record, bid: &Solution) -> (Trades, bool) {
        let book = self.view.book;
        let uids = bid.orders.iter().filter_map(|order| order.uid);
        let uids: Vec<_> = uids.filter(|uid| record.lists(*uid) != Some(false)).collect();
        self.ask(move |evidence| {
            let lists = evidence.ask_each(uids.iter().map(|uid| book.trades(*uid, 0)))?;
            let is_whole = !lists.iter().any(|list| matches!(list, Outcome::Unavailable(_)));
            let found =
                uids.iter().zip(lists).filter_map(|(uid, it)| Some((*uid, it.found()?.clone())));
            Ok((found.collect(), is_whole))
        })
        .await
    }
}

impl Slim {
    /// A record lists thousands of open orders and their prices. Only those that were bid on count.
    fn of(id: u64, record: &Record, view: &Viewpoint) -> Result<Self, String> {
        if let Some(other) = record.auction_id.filter(|found| *found != id) {
            return Err(format!("the API answered with auction {other}"));
        }
        let deadline_block = record.deadline_block.ok_or("it gives no deadline")?;
        if record.unreadable_solutions > 0 || record.winners().any(|it| it.solver.is_none()) {
            return Err("it garbles a solution".to_owned());
        }
        let is_needed = view.depth == Depth::Field || view.wanted(record).next().is_some();
        let is_kept = |bid: &&Solution| is_needed || bid.is_winner;
        let solutions: Vec<Solution> = record.solutions.iter().filter(is_kept).cloned().collect();
        let offers = || solutions.iter().flat_map(|bid| &bid.orders);
        // Two more are kept, since a record that lists just one order may be of the fast path.
        let auction_orders = record.auction_orders.as_ref().map(|listed| {
            let bid_on = offers().filter_map(|offer| offer.uid).filter(|uid| listed.contains(uid));
            bid_on
                .chain(listed.iter().min().into_iter().chain(listed.iter().max()).copied())
                .collect()
        });
        // The team's settlements may leave any token over.
        let keeps_all = record.winners().any(|bid| view.is_own(bid));
        let chain = view.book.network.chain();
        let traded = offers().flat_map(|offer| [offer.sell_token, offer.buy_token]).flatten();
        let dollars = chain.stablecoins.iter().map(|coin| coin.token);
        let tokens: BTreeSet<_> = traded.chain(dollars).chain([chain.wrapped_native]).collect();
        let prices = record.prices.iter().filter(|(token, _)| keeps_all || tokens.contains(*token));
        let record = Record {
            auction_id: Some(id),
            transaction_hashes: record.transaction_hashes.clone(),
            reference_scores: record.reference_scores.clone(),
            auction_orders,
            prices: prices.map(|(token, price)| (*token, *price)).collect(),
            solutions,
            ..*record
        };
        Ok(Self { id, deadline_block, record })
    }
}
