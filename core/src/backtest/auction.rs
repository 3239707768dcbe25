//! One auction on its way from fetched facts to a row.
//!
//! A host calls the methods of [`Auction`] in the order written.

use std::collections::BTreeSet;
use std::sync::Arc;

use alloy_primitives::B256;
use bytes::Bytes;

use super::baseline::{self, Won};
use super::facts::{Competition, Fetched, Listings, Services};
use super::market::{Market, TradesByOrder};
use super::numbers::{percent, round};
use super::official::driver::{DESERIALIZE_ERROR, DTO_ERROR, HTTP_ERROR};
use super::official::ledger::Precedent;
use super::official::report::Rejection;
use super::official::{self, OrderTrades, Review, Simulation};
use super::row::{Entry, FORMAT, Outcome, RecordState, Row, Stamp};
use super::settings::Settings;
use super::settled::{Settled, Skip};
use super::{claimed, rank};
use crate::fetch::{Session, inflate};
use crate::protocol::order::OrderUid;
use crate::text::Decimal;
use crate::wire::canonical::Canonical;
use crate::wire::competition::Record;
use crate::wire::solve_request::{BadBody, Body};

/// How long past the budget an extended order stays valid, in seconds.
const EXTENSION: u64 = 600;

/// An auction body that has been checked.
pub struct AuctionBody(Body);

impl AuctionBody {
    /// Reads the body of auction `id`, gzipped or not. It also gives the canonical form, whose
    /// SHA-256 is the row's `body_sha256`.
    pub fn read(served: Bytes, id: u64) -> Result<(Self, Canonical), Skip> {
        match Body::parse(inflate(served).map_err(|_| Skip::BadBody)?) {
            Ok((body, _)) if body.id().is_some_and(|own| own != id) => Err(Skip::BodyIdMismatch),
            Ok((body, canonical)) => Ok((Self(body), canonical)),
            Err(BadBody::Empty) => Err(Skip::BodyMissing),
            Err(_) => Err(Skip::BadBody),
        }
    }
}

/// All that was fetched for an auction.
pub struct Gathered {
    /// The auction's id.
    pub id: u64,
    /// Every settlement that names it.
    pub settlements: Vec<Settled>,
    /// Its body.
    pub body: AuctionBody,
    /// The SHA-256 of the body's canonical form, in hex.
    pub body_sha256: String,
    /// `None` if it was not asked for.
    pub record: Option<Fetched<Competition>>,
    /// Whether another winner could still settle.
    pub is_open: bool,
}

/// Why an auction is not replayed.
pub enum Left {
    /// None of this many transactions belongs to it.
    Foreign(u64),
    /// It is not among those selected.
    NotSelected,
}

/// What came back from a solver.
pub struct Answer {
    /// From sending the first byte to receiving the last.
    pub latency_ms: u64,
    /// The body of a successful response.
    pub body: Result<Bytes, NoAnswer>,
}

/// Why there is no body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoAnswer {
    /// The wait ran out.
    Timeout,
    /// A status other than success.
    Status(u16),
    /// The response passed the size limit.
    TooLarge,
    /// The connection failed, in the host's words.
    Unreachable(String),
}

/// One solver's answer while it is judged.
pub struct Trial {
    entry: Entry,
    review: Review,
}

/// An auction that is ready to be replayed.
pub struct Auction {
    settings: Arc<Settings>,
    body: Body,
    record: Option<Arc<Record>>,
    won: Vec<Won>,
    trades: TradesByOrder,
    row: Row,
}

impl Auction {
    /// Proves each settlement against the body, and works out what the winners gave.
    pub fn open(settings: &Arc<Settings>, stamp: &Stamp, gathered: Gathered) -> Result<Self, Left> {
        let Gathered { id, mut settlements, body: AuctionBody(body), body_sha256, record, is_open } =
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
        if kept.is_empty() {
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
            body_sha256,
            api_check: settings.verify_api.then(|| api_check(fetched, &kept).to_owned()),
            format: FORMAT,
            run: Some(stamp.clone()),
            foreign_txs: (named - kept.len()) as u64,
            winners_may_be_incomplete: is_open
                && !found.as_ref().is_some_and(Competition::is_complete),
            record: state.filter(|_| settings.records),
            ..Row::default()
        };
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
        Ok(Self {
            settings: settings.clone(),
            body,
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
    pub fn id(&self) -> u64 {
        self.row.auction_id
    }

    /// The block of its last settlement.
    pub fn settlement_block(&self) -> u64 {
        self.row.settlement_block
    }

    /// The block at which it was cut, if the record says.
    pub fn start_block(&self) -> Option<u64> {
        self.row.auction_start_block.flatten()
    }

    /// Takes in the times of those two blocks and the present, all in seconds since 1970.
    pub fn set_times(&mut self, settled: Option<u64>, started: Option<u64>, now: u64) {
        self.row.block_ts = settled;
        self.row.age_hours = settled.map(|then| round((now as f64 - then as f64) / 3600.0, 2));
        self.row.auction_start_ts = self.start_block().map(|_| started);
    }

    /// The bytes for every solver: the body with a deadline one budget after `now`.
    pub fn request(&mut self, now_micros: u64) -> Vec<u8> {
        let (budget, now, row) = (self.settings.budget, now_micros / 1_000_000, &mut self.row);
        let deadline = deadline_after(now_micros, budget.seconds);
        let (expired, all) = self.body.expired(now);
        let extend =
            self.settings.clamp_valid_to.then_some((now, now + budget.seconds as u64 + EXTENSION));
        let original = self.body.deadline();
        let original_time = original.as_ref().and_then(|text| text.parse::<jiff::Timestamp>().ok());
        if let Some((time, Some(start))) = original_time.zip(row.auction_start_ts) {
            let seconds = time.as_microsecond() as f64 / 1e6 - start as f64;
            row.original_budget_upper_s = Some(round(seconds, 3));
            row.original_budget_upper_basis = Some(BUDGET_BASIS.to_owned());
        }
        row.expired_orders_pct = Some(round(percent(expired as u64, all as u64).unwrap_or(0.0), 1));
        row.validto_clamped = extend.map_or(0, |_| expired);
        (row.budget_s, row.budget_source) = (Some(budget.seconds), Some(budget.source));
        row.original_deadline = Some(original);
        self.body.spliced(row.replay_deadline.insert(deadline), extend)
    }

    /// Begins to judge one solver's answer.
    pub fn read(&self, answer: &Answer) -> Trial {
        let (market, latency_ms) = (self.market(), answer.latency_ms);
        let is_late = latency_ms as f64 > self.settings.budget.seconds * 1000.0;
        let json = answer.body.as_ref().map_err(|failure| match failure {
            NoAnswer::Timeout => "timeout".to_owned(),
            NoAnswer::Status(status) => format!("http_{status}"),
            NoAnswer::TooLarge => "response_too_large".to_owned(),
            NoAnswer::Unreachable(cause) => format!("unreachable ({cause})"),
        });
        let solutions = json.clone().and_then(|json| match claimed::solutions(json)? {
            _ if is_late => Err("late".to_owned()),
            solutions => Ok(solutions),
        });
        let mut entry = match solutions {
            Ok(solutions) => self.claims(&market, claimed::judge(&market, &solutions)),
            Err(error) => failed(error),
        };
        entry.latency_ms = latency_ms;
        let review = match (json, entry.driver_result.as_deref(), entry.error_key()) {
            (Ok(json), ..) if entry.outcome != Outcome::DeadlineMiss => Review::read(&market, json),
            (_, label, reason) => Review::rejected(Rejection::new(
                label.unwrap_or_default(),
                reason.unwrap_or_default(),
                "",
            )),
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
    pub fn unlisted(&self, trials: &[Trial]) -> BTreeSet<OrderUid> {
        let market = self.market();
        trials.iter().flat_map(|trial| trial.review.unlisted(&market)).collect()
    }

    /// The settled orders whose fee policies neither the body nor the schedule gives. The API
    /// publishes them with each trade.
    pub fn unexplained(&self, trials: &[Trial], listings: &Listings) -> BTreeSet<OrderUid> {
        let market = self.market();
        trials
            .iter()
            .flat_map(|trial| trial.review.unexplained(&market, listings, &self.won))
            .collect()
    }

    /// Takes in the trades of one of those orders.
    pub fn add_trades(&mut self, uid: OrderUid, trades: &OrderTrades) {
        self.trades.insert(uid, trades.of(uid));
    }

    /// Applies fees, scores the solutions and checks that their tokens add up.
    pub fn price(&self, trial: &mut Trial, listings: &Listings) {
        let market = self.market();
        trial.review.price(&market, listings, &Precedent::of(&market, &self.won));
    }

    /// One session for each solution that can be simulated on the node of `services`.
    pub fn simulations(&self, trial: &mut Trial, services: &Services) -> Vec<Session<Simulation>> {
        trial.review.simulations(&self.market(), services)
    }

    /// Takes in the result of one of those sessions.
    pub fn absorb(&self, trial: &mut Trial, simulation: Simulation) {
        trial.review.absorb(&self.market(), simulation);
    }

    /// The row. `trials` are in the order of the settings' solvers.
    pub fn finish(self, trials: Vec<Trial>, listings: &Listings) -> Result<Row, Skip> {
        let (entries, reviews): (Vec<_>, Vec<_>) =
            trials.into_iter().map(|it| (it.entry, it.review)).unzip();
        let real = (self.won.as_slice(), self.row.winner_txs.as_slice());
        let (winners, results) = official::conclude(&self.market(), listings, real, reviews);
        let entries = entries.into_iter().zip(results);
        let entries = entries.map(|(entry, result)| Entry { official: Some(result), ..entry });
        let solvers = self.settings.solvers.iter().cloned().zip(entries).collect();
        match self.body.is_damaged() {
            true => Err(Skip::BadBody),
            false => Ok(Row { solvers, official: Some(winners), ..self.row }),
        }
    }
}

pub(super) const BUDGET_BASIS: &str =
    "the original deadline less the start block's time: an upper bound";

fn deadline_after(now_micros: u64, seconds: f64) -> String {
    let micros =
        i64::try_from(now_micros).unwrap_or(i64::MAX).saturating_add((seconds * 1e6) as i64);
    format!("{:.6}", jiff::Timestamp::from_microsecond(micros).unwrap_or(jiff::Timestamp::MAX))
}

/// An auction without orders, with which to see that a solver listens.
pub fn probe_request(now_micros: u64) -> String {
    let deadline = deadline_after(now_micros, 5.0);
    format!(
        r#"{{"id":"0","tokens":{{}},"orders":[],"liquidity":[],"effectiveGasPrice":"0","deadline":"{deadline}","surplusCapturingJitOrderOwners":[]}}"#
    )
}

fn failed(error: String) -> Entry {
    let (outcome, label) = match error.as_str() {
        "late" | "timeout" => (Outcome::DeadlineMiss, "DeadlineExceeded"),
        "bad_json" => (Outcome::Transport, DESERIALIZE_ERROR),
        "bad_schema" => (Outcome::Transport, DTO_ERROR),
        _ => (Outcome::Transport, HTTP_ERROR),
    };
    Entry {
        solve_error: Some(error),
        driver_result: Some(label.to_owned()),
        outcome,
        ..Entry::default()
    }
}

impl Entry {
    /// The `solve_error` without the cause in brackets.
    pub(super) fn error_key(&self) -> Option<&str> {
        self.solve_error.as_deref()?.split(" (").next()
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
