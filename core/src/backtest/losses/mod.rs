//! Every order that a solver lost, and why.

pub(crate) mod breakdown;
mod cause;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use alloy_primitives::Address;
use serde::Serialize;

use self::breakdown::Breakdown;
pub(crate) use self::cause::{Cause, Loss};
use super::artefacts;
use super::official::report::Fate;
use super::row::{FORMAT, Label, Row};
use super::summary::Summary;
use super::tally::Tally;
use super::winnings::Winnings;
use crate::protocol::network::Network;
use crate::text::excerpt;

/// How many pairs, rivals and pools a run's `_meta` line lists.
const LISTED_IN_META: usize = 12;

/// One order that was lost in one auction.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct LostOrder {
    pub(crate) auction_id: u64,
    pub(crate) order: Label,
    #[serde(flatten)]
    pub(crate) loss: Loss,
}

/// Whose bids are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Bidder {
    /// An engine to which the auctions were replayed.
    Engine,
    /// A solver's real bids, from the records.
    RealBids,
}

/// Why a solver lost the orders that it lost. It serializes as JSON.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Losses {
    format: u32,
    pub(crate) network: Option<Network>,
    /// The engine's name, or the address of the real bids.
    pub(crate) solver: String,
    pub(crate) basis: Bidder,
    pub(crate) auctions: u64,
    /// Auctions with a wrong reference price, or without the record that would tell.
    pub(crate) auctions_left_out: u64,
    pub(crate) orders_won: u64,
    #[serde(flatten)]
    pub(crate) breakdown: Breakdown,
    /// What is missing from the run, or doubtful in it.
    pub(crate) notices: Vec<String>,
    /// Every lost order, by auction. A `_meta` line leaves this out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) orders: Option<Vec<LostOrder>>,
    #[serde(skip)]
    pub(crate) names: BTreeMap<Address, String>,
}

/// Why a saved run tells of no losses.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LossesError {
    /// The engine is not clear.
    #[error("the run has {0}; name one of them with --solver")]
    Solver(String),
    /// The run has no engine, and no address was given.
    #[error("the run had no engine; give --self-address to see why that solver's real bids lost")]
    Nobody,
    /// Nothing shows which bids would have won.
    #[error("the run has no competition records; run `cowitness backtest` again with --compete")]
    NoRecords,
    /// The rows do not list that solver's bids.
    #[error(
        "the rows do not hold the real bids of {0:#x}; run `cowitness backtest` with --self-address {0:#x} and no --solver-url"
    )]
    NoRealBids(Address),
}

/// The real bids of one solver, gathered while rows are added.
#[derive(Debug, Default)]
pub(crate) struct RealLosses {
    /// Unless it is given, it is the `--self-address` of the first row without an engine.
    pub(super) solver: Option<Address>,
    has_bid: bool,
    /// For each auction whose row lists all that solver's bids, the orders won and those lost.
    auctions: BTreeMap<u64, (usize, Vec<(Label, Loss)>)>,
}

impl RealLosses {
    pub(super) fn add(&mut self, row: &Row) {
        let Some(winners) = &row.official else { return };
        self.solver = self.solver.or(winners.self_address.filter(|_| row.solvers.is_empty()));
        let is_listed = |own: &Address| {
            !winners.bids.is_empty()
                && (winners.more_bids == 0 || winners.self_address == Some(*own))
        };
        if let Some(own) = self.solver.filter(is_listed) {
            self.has_bid |= winners.bids.iter().any(|bid| bid.solver == own);
            let won = winners.orders.iter().filter(|order| order.solver == own).count();
            self.auctions.insert(row.auction_id, (won, Loss::of_real_bids(row, own)));
        }
    }
}

impl Losses {
    fn new(summary: &Summary, solver: String, basis: Bidder, orders: Vec<LostOrder>) -> Self {
        Self {
            format: FORMAT,
            network: summary.network(),
            solver,
            basis,
            auctions: 0,
            auctions_left_out: 0,
            orders_won: 0,
            breakdown: Breakdown::of(&orders),
            notices: Vec::new(),
            orders: Some(orders),
            names: BTreeMap::new(),
        }
    }

    /// `None` if no auction was run again.
    pub(super) fn of_engine(
        summary: &Summary,
        tally: &Tally,
        winnings: &Winnings<'_>,
    ) -> Option<Self> {
        let artefacts = summary.artefact_ids(|id| tally.attempts.contains_key(&id));
        let is_judged = |id: &u64| !artefacts.contains(id);
        let sound = || winnings.0.iter().filter(|(id, it)| it.judged.has_rivals && is_judged(id));
        winnings.0.values().find(|it| it.judged.has_rivals)?;
        let mut unawarded = HashSet::new();
        let mut lost = Vec::new();
        let mut orders_won = 0;
        for (id, auction) in sound() {
            for order in auction.orders.iter().filter(|it| !it.part.is_none()).map(|it| it.order) {
                orders_won += u64::from(order.outcome == Fate::Won);
                // An order that nobody gets comes back in each auction, and is lost only once.
                if let Some(loss) = order.loss.as_deref()
                    && (order.is_awarded || unawarded.insert(order.label.uid))
                {
                    lost.push(LostOrder {
                        auction_id: *id,
                        order: order.label.clone(),
                        loss: loss.clone(),
                    });
                }
            }
        }
        let auctions = sound().count() as u64;
        Some(Self {
            auctions,
            auctions_left_out: tally.attempts.len() as u64 - auctions,
            orders_won,
            ..Self::new(summary, tally.name.clone(), Bidder::Engine, lost)
        })
    }

    /// `None` if no row lists the real bids of the solver that is meant.
    pub(super) fn of_real_bids(summary: &Summary) -> Option<Self> {
        let real = &summary.real_losses;
        let own = real.solver.filter(|_| !real.auctions.is_empty())?;
        let artefacts = summary.artefact_ids(|_| true);
        let sound = || real.auctions.iter().filter(|(id, _)| !artefacts.contains(id));
        let lost = sound().flat_map(|(id, (_, lost))| {
            let describe = |(order, loss)| LostOrder { auction_id: *id, order, loss };
            lost.iter().cloned().map(describe)
        });
        let auctions = sound().count() as u64;
        let silent = format!("{own:#x} made no bid in any of these auctions. Check the address.");
        Some(Self {
            auctions,
            auctions_left_out: summary.points.len() as u64 - auctions,
            orders_won: sound().map(|(_, (won, _))| *won as u64).sum(),
            notices: (!real.has_bid).then_some(silent).into_iter().collect(),
            ..Self::new(summary, format!("{own:#x}"), Bidder::RealBids, lost.collect())
        })
    }

    /// The same without the lists that grow with the run.
    pub(super) fn brief(mut self) -> Self {
        self.breakdown.shorten(LISTED_IN_META);
        Self { orders: None, ..self }
    }

    /// Shows these names in place of addresses.
    pub fn with_names(self, names: BTreeMap<Address, String>) -> Self {
        Self { names, ..self }
    }
}

impl Summary {
    /// An empty summary that follows the real bids of `solver` through the rows added to it.
    pub fn of_real_bids(solver: Address) -> Self {
        let mut summary = Self::default();
        summary.real_losses.solver = Some(solver);
        summary
    }

    fn artefact_ids(&self, is_meant: impl Fn(u64) -> bool) -> BTreeSet<u64> {
        let points = self.points.iter().map(|(id, it)| (*id, it)).filter(|(id, _)| is_meant(*id));
        artefacts::all(points).iter().map(|it| it.auction_id).collect()
    }

    /// The losses of an engine, whose name is needed only where the run has several. Those of
    /// real bids are given instead after [`Self::of_real_bids`], or for a run with
    /// `--self-address` and no engine.
    pub fn losses(&self, engine: Option<&str>) -> Result<Losses, LossesError> {
        let mut losses = match self.real_losses.solver.filter(|_| engine.is_none()) {
            Some(own) => Losses::of_real_bids(self).ok_or(LossesError::NoRealBids(own))?,
            None if self.solvers.is_empty() => return Err(LossesError::Nobody),
            None => {
                let tally = self.choose(engine).map_err(LossesError::Solver)?;
                let winnings = Winnings::of(self, tally);
                Losses::of_engine(self, tally, &winnings).ok_or(LossesError::NoRecords)?
            }
        };
        let (meta, missing) = self.coverage();
        losses.notices.extend(missing.map(|why| format!("PARTIAL RUN: {why}.")));
        losses.notices.extend(meta.notices.iter().map(|notice| excerpt(notice, 400)));
        Ok(losses)
    }
}
