//! One auction on its way from fetched facts to a row.
//!
//! The run calls the methods of [`Auction`] in the order written.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use alloy_primitives::B256;
use bytes::Bytes;

use super::baseline::{self, Won};
use super::facts::{Competition, Fetched, Listings, Services};
use super::liquidity::{AddedPools, PoolQuery};
use super::market::{Market, TradesByOrder};
use super::official::ledger::Precedent;
use super::official::{self, OrderTrades, Review, Simulation};
use super::real_win::RealWin;
use super::row::{Entry, FORMAT, RecordState, Row, Stamp};
use super::settings::{Liquidity, Settings};
use super::settled::{Settled, Skip};
pub(crate) use super::solve_error::NoAnswer;
use super::solve_error::{SolveError, engine_text};
use super::timing::{self, Timing};
use super::{claimed, rank};
use crate::facts::fate::FateKind;
use crate::facts::replay::pair_of;
use crate::fetch::{Session, bounds, inflate_auction};
use crate::protocol::order::OrderUid;
use crate::text::Decimal;
use crate::wire::canonical::Canonical;
use crate::wire::competition::Record;
use crate::wire::solve_request::{BadBody, Body};

/// An auction body that has been checked.
pub(crate) struct AuctionBody(Body);

impl AuctionBody {
    /// Reads the body of auction `id`, gzipped or not. It also gives the canonical form, whose
    /// SHA-256 is the row's `body_sha256`.
    pub(crate) fn read(served: Bytes, id: u64) -> Result<(Self, Canonical), Skip> {
        match Body::parse(inflate_auction(served).map_err(|_| Skip::BadBody)?) {
            Ok((body, _)) if body.id().is_some_and(|own| own != id) => Err(Skip::BodyIdMismatch),
            Ok((body, canonical)) => Ok((Self(body), canonical)),
            Err(BadBody::Empty) => Err(Skip::BodyMissing),
            Err(_) => Err(Skip::BadBody),
        }
    }
}

/// All that was fetched for an auction.
pub(crate) struct Gathered {
    /// The auction's id.
    pub(crate) id: u64,
    /// Every settlement that names it.
    pub(crate) settlements: Vec<Settled>,
    /// Its body.
    pub(crate) body: AuctionBody,
    /// The SHA-256 of the body's canonical form, in hex.
    pub(crate) body_sha256: String,
    /// `None` if it was not asked for.
    pub(crate) record: Option<Fetched<Competition>>,
    /// Whether another winner could still settle.
    pub(crate) is_open: bool,
    /// How many of the settlements a scan should have found, and did not.
    pub(crate) txs_missed_by_scan: u64,
}

/// Why an auction is not replayed.
pub(crate) enum Left {
    /// None of this many transactions belongs to it.
    Foreign(u64),
    /// It is not among those selected.
    NotSelected,
}

/// What came back from a solver.
pub(crate) struct Answer {
    /// From sending the first byte to receiving the last.
    pub(crate) latency_ms: u64,
    /// The body of a successful response.
    pub(crate) body: Result<Bytes, NoAnswer>,
}

impl Answer {
    /// An answer from a file, plain or gzipped.
    pub(crate) fn saved(file: Bytes) -> Self {
        // One that cannot be inflated is judged as it is, and so is not JSON.
        let json = inflate_auction(file.clone()).unwrap_or(file);
        let body = bounds::check(&json).map(|()| json).map_err(|_| NoAnswer::TooLarge);
        Self { latency_ms: 0, body }
    }

    /// All that the solver wrote, also with an error's status.
    pub(crate) fn into_text(self) -> Option<Bytes> {
        match self.body {
            Ok(text) => Some(text),
            Err(NoAnswer::Status(_, text)) => Some(text).filter(|text| !text.is_empty()),
            Err(_) => None,
        }
    }
}

/// One solver's answer while it is judged.
pub(crate) struct Trial {
    entry: Entry,
    review: Review,
}

/// An auction that is ready to be replayed.
pub(crate) struct Auction {
    settings: Arc<Settings>,
    body: Rc<Body>,
    record: Option<Arc<Record>>,
    won: Vec<Won>,
    /// What became of each of the record's winners, where that has been found.
    fates: Vec<Option<FateKind>>,
    trades: TradesByOrder,
    /// The keys of its row that do not depend on the replay.
    row: Row,
}

impl Auction {
    /// Proves each settlement against the body, and works out what the winners gave.
    pub(crate) fn open(
        settings: &Arc<Settings>,
        stamp: &Stamp,
        gathered: Gathered,
    ) -> Result<Self, Left> {
        let Gathered { id, mut settlements, body: AuctionBody(body), record, is_open, .. } =
            gathered;
        let (state, found) = match record {
            Some(Fetched::Found(found)) => (Some(RecordState::Found), Some(found)),
            Some(Fetched::Absent) => (Some(RecordState::Absent), None),
            Some(Fetched::Unavailable(_)) => (Some(RecordState::Unavailable), None),
            None => (None, None),
        };
        let fetched = found.as_ref().map(|found| &*found.record);
        let witness = Market::new(settings, &body, fetched);
        let hashes = |all: &[Settled]| all.iter().map(|it| it.place.tx).collect::<BTreeSet<_>>();
        let named = hashes(&settlements).len();
        settlements.retain(|settled| baseline::proves_itself(&witness, settled));
        settlements.sort_by_key(|settled| settled.place);
        let kept = hashes(&settlements);
        if kept.is_empty() && named > 0 {
            return Err(Left::Foreign(named as u64));
        }
        for settled in settlements.iter_mut().filter(|settled| settled.is_wrapped()) {
            settled.attribute(found.as_ref().and_then(|found| found.attribution(settled.place.tx)));
        }
        let mut row = Row {
            v: crate::VERSION.to_owned(),
            chain: settings.chain().to_owned(),
            env: settings.env,
            auction_id: id,
            body_sha256: gathered.body_sha256,
            txs_missed_by_scan: gathered.txs_missed_by_scan,
            api_check: settings.verify_api.then(|| api_check(fetched, &kept).to_owned()),
            format: FORMAT,
            run: Some(stamp.clone()),
            foreign_txs: (named - kept.len()) as u64,
            winners_may_be_incomplete: is_open
                && !found.as_ref().is_some_and(Competition::is_complete),
            record: state.filter(|_| settings.records),
            ..Row::default()
        };
        if let Some(start) = fetched.and_then(|it| it.start_block).filter(|_| named == 0) {
            row.settlement_block = start;
        }
        let won = baseline::describe(&witness, &settlements, &mut row);
        let is_wanted = |won: &Won| {
            let usd = witness.usd(won.pair, won.terms.kind, won.terms.filled);
            settings.selection.has_trade(&witness, won.pair, usd)
        };
        if settings.selection.looks_at_trades() && !won.iter().any(is_wanted) {
            return Err(Left::NotSelected);
        }
        let record = found.map(|found| found.record).filter(|_| settings.records);
        if let Some(record) = &record {
            row.auction_start_block = Some(record.start_block);
            row.auction_deadline_block = Some(record.deadline_block);
            row.winner_reference_score = reference_score(record).map(Decimal);
        }
        let wins = record.iter().flat_map(RealWin::all);
        Ok(Self {
            fates: wins.map(|win| win.fate_by(&settlements)).collect(),
            settings: settings.clone(),
            body: Rc::new(body),
            record,
            won,
            trades: TradesByOrder::new(),
            row,
        })
    }

    fn market(&self) -> Market<'_> {
        Market::new(&self.settings, &self.body, self.record.as_deref()).with_trades(&self.trades)
    }

    /// The auction's id.
    pub(crate) fn id(&self) -> u64 {
        self.row.auction_id
    }

    /// The block of its last settlement.
    pub(crate) fn settlement_block(&self) -> u64 {
        self.row.settlement_block
    }

    /// The block at which it was cut, if the record says.
    pub(crate) fn start_block(&self) -> Option<u64> {
        self.row.auction_start_block.flatten()
    }

    /// The real wins that have to be looked for on the chain.
    pub(crate) fn wins_without_fate(&self) -> Vec<RealWin> {
        let wins = self.record.iter().flat_map(RealWin::all).zip(&self.fates);
        wins.filter(|(_, fate)| fate.is_none()).map(|(win, _)| win).collect()
    }

    /// Takes in what became of one of those.
    pub(crate) fn add_fate(&mut self, win: &RealWin, kind: FateKind) {
        self.fates.get_mut(win.position).into_iter().for_each(|fate| *fate = Some(kind));
    }

    /// The pools to fetch, if the settings want some added and the body has none. The error says
    /// why they cannot be had.
    pub(crate) fn lacking_pools(&self) -> Result<Option<PoolQuery>, &'static str> {
        if self.settings.liquidity == Liquidity::Body || self.body.pool_count() > 0 {
            return Ok(None);
        }
        let block = self.start_block().ok_or("the start block is unknown without the record")?;
        // Where nobody settled, the orders that were to be executed are those of the winning bids.
        let won_by_bids = self.record.iter().flat_map(|it| it.winners()).flat_map(|it| &it.orders);
        let orders = self.won.iter().map(|won| won.pair).chain(won_by_bids.filter_map(pair_of));
        let query = PoolQuery::new(self.settings.network, block, orders);
        query.map(Some).ok_or("no exchanges are known on this chain")
    }

    /// Puts those pools into the body. `body_sha256` stays that of the archived one.
    pub(crate) fn add_pools(&mut self, pools: &AddedPools) -> Result<(), Skip> {
        let body = self.body.with_pools(&pools.entries, pools.tokens.iter().copied());
        self.body = Rc::new(body.map_err(|_| Skip::BadBody)?);
        self.row.pools_added = Some(pools.entries.len() as u64);
        Ok(())
    }

    /// What writes the bytes for every solver, given the time of sending in microseconds. The
    /// deadline is `budget` seconds later.
    pub(crate) fn request(&self, budget: f64) -> impl FnOnce(u64) -> Vec<u8> + use<> {
        let settings = Arc::clone(&self.settings);
        let body = Rc::clone(&self.body);
        move |sent_at| timing::request(&settings, &body, sent_at, budget)
    }

    /// Begins to judge one solver's answer.
    pub(crate) fn read(&self, answer: &Answer) -> Trial {
        let market = self.market();
        let latency_ms = answer.latency_ms;
        let is_late = latency_ms as f64 > self.settings.budget.seconds * 1000.0;
        let json = answer.body.as_ref().map_err(SolveError::NoAnswer);
        let solutions = json.and_then(|json| match claimed::solutions(json)? {
            _ if is_late => Err(SolveError::Late),
            solutions => Ok(solutions),
        });
        let mut entry = match &solutions {
            Ok(solutions) => self.claims(&market, claimed::judge(&market, solutions)),
            Err(error) => error.entry(),
        };
        entry.latency_ms = latency_ms;
        let review = match (json, solutions) {
            (Err(error), _) | (_, Err(error @ SolveError::Late)) => {
                Review::rejected(error.rejection())
            }
            (Ok(json), Err(_)) => Review::read(&market, json).quoting(&engine_text(json)),
            (Ok(json), _) => Review::read(&market, json),
        };
        Trial { entry, review }
    }

    fn claims(&self, market: &Market<'_>, mut entry: Entry) -> Entry {
        let claimed = entry.best_surplus_wei.unwrap_or_default().0;
        if claimed::is_outsized(claimed, self.row.winner_surplus_wei.0) {
            entry.flags.push("implausible_surplus".to_owned());
        }
        let record = market.record.filter(|_| self.settings.compete);
        entry.field_rank =
            record.and_then(|it| rank::field_rank(it, &entry, self.settings.self_address));
        entry
    }

    /// The orders whose listings would tell their fee policies.
    pub(crate) fn unlisted(&self, trials: &[Trial]) -> BTreeSet<OrderUid> {
        let market = self.market();
        trials.iter().flat_map(|trial| trial.review.unlisted(&market)).collect()
    }

    /// The settled orders whose fee policies neither the body nor the schedule gives. The API
    /// publishes them with each trade.
    pub(crate) fn unexplained(&self, trials: &[Trial], listings: &Listings) -> BTreeSet<OrderUid> {
        let market = self.market();
        trials
            .iter()
            .flat_map(|trial| trial.review.unexplained(&market, listings, &self.won))
            .collect()
    }

    /// Takes in the trades of one of those orders.
    pub(crate) fn add_trades(&mut self, uid: OrderUid, trades: &OrderTrades) {
        self.trades.insert(uid, trades.of(uid));
    }

    /// Applies fees, scores the solutions and checks that their tokens add up.
    pub(crate) fn price(&self, trial: &mut Trial, listings: &Listings) {
        let market = self.market();
        trial.review.price(&market, listings, &Precedent::of(&market, &self.won));
    }

    /// One session for each solution that can be simulated on the node of `services`.
    pub(crate) fn simulations(
        &self,
        trial: &mut Trial,
        services: &Services,
    ) -> Vec<Session<Simulation>> {
        trial.review.simulations(&self.market(), services)
    }

    /// Takes in the result of one of those sessions.
    pub(crate) fn absorb(&self, trial: &mut Trial, simulation: Simulation) {
        trial.review.absorb(&self.market(), simulation);
    }

    /// The row. `trials` are in the order of the settings' solvers.
    pub(crate) fn finish(
        self,
        trials: Vec<Trial>,
        listings: &Listings,
        timing: Timing,
    ) -> Result<Row, Skip> {
        let (entries, reviews): (Vec<_>, Vec<_>) =
            trials.into_iter().map(|it| (it.entry, it.review)).unzip();
        let real = (self.won.as_slice(), self.fates.as_slice());
        let (winners, results) = official::conclude(&self.market(), listings, real, reviews);
        let entries = entries.into_iter().zip(results);
        let entries = entries.map(|(entry, result)| Entry { official: Some(result), ..entry });
        let solvers = self.settings.solvers.iter().cloned().zip(entries).collect();
        if self.body.is_damaged() {
            return Err(Skip::BadBody);
        }
        let body_pools = (!self.settings.solvers.is_empty()).then(|| self.body.pool_count());
        let row = Row { solvers, body_pools, official: Some(winners), ..self.row };
        Ok(timing.added_to(row, &self.settings, &self.body))
    }
}

fn api_check(record: Option<&Record>, scored: &BTreeSet<B256>) -> &'static str {
    match record.map(|record| record.transaction_hashes.iter().copied().collect::<BTreeSet<_>>()) {
        Some(listed) if listed == *scored => "match",
        Some(listed) if !listed.is_empty() => "mismatch",
        _ => "unavailable",
    }
}

/// That of the winner with the highest score.
fn reference_score(record: &Record) -> Option<alloy_primitives::U256> {
    record.reference_score(record.winners().max_by_key(|winner| winner.score)?)
}
