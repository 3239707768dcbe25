//! What is kept of one solver's result in one auction.
//!
//! A row judges its auction alone. What a win is worth depends on the solver's earlier wins, which
//! may come in later from another shard, so each is kept until a report adds them up.

use alloy_primitives::U256;

use super::losses::Loss;
use super::official::orders::Offer;
use super::official::report::{Fate, Official, OrderResult, Proof, Win};
use super::row::{Entry, Label, Row};
use crate::text::{Decimal, excerpt};

/// How many of an answer's solutions are kept for the table of auctions.
const SOLUTIONS_KEPT: usize = 3;

/// One answer, under the protocol's rules.
#[derive(Clone, Debug)]
pub(crate) struct Judged {
    pub(crate) outcome: Fate,
    /// Whether the auction was run again, which takes its record.
    pub(crate) has_rivals: bool,
    /// It lost to a bid of the very same score.
    pub(crate) is_tie: bool,
    /// It won with a solution whose prices rest on the engine's word.
    pub(crate) is_unchecked: bool,
    pub(crate) rank: Option<usize>,
    pub(crate) win: Option<Box<Win>>,
    pub(crate) orders: Vec<JudgedOrder>,
    /// The scores and outcomes of its best solutions.
    pub(crate) solutions: Vec<(Option<Decimal>, Fate)>,
    /// What was wrong with the answer, or else with its best solution.
    pub(crate) fault: Option<String>,
}

/// An order that the solver proposed, or that a real solver won.
#[derive(Clone, Debug)]
pub(crate) struct JudgedOrder {
    pub(crate) label: Label,
    pub(crate) outcome: Fate,
    /// Its part of the score that capture counts.
    pub(crate) score: U256,
    /// `None` if it was not proposed.
    pub(crate) offer: Option<Box<Offer>>,
    /// Its part of the solver's consistency shares.
    pub(crate) share: f64,
    /// Whether a real solver won or executed it in this auction.
    pub(crate) is_awarded: bool,
    pub(crate) loss: Option<Box<Loss>>,
}

/// Stands in for the offer in a row of version 0.1.0, which has no amounts. A proposal is taken to
/// fill all that was open, and so is a real winner.
fn offer_without_amounts(order: &OrderResult, is_executed: bool) -> Option<Offer> {
    order.fee_policies.map(|_| Offer {
        score_wei: order.score_wei,
        network_fee_wei: None,
        filled: Decimal(U256::ONE),
        open: Decimal(U256::ONE),
        size: Decimal(U256::MAX),
        executed: Decimal(U256::from(is_executed)),
    })
}

fn fault(official: &Official) -> Option<String> {
    let (reason, detail) = match &official.rejection {
        Some(rejection) => (&rejection.reason, &rejection.detail),
        None => {
            let best = official.solutions.first().filter(|it| it.outcome == official.outcome)?;
            best.reason.as_ref().zip(best.detail.as_ref())?
        }
    };
    Some(excerpt(format!("{reason}: {detail}").trim_end_matches([':', ' ']), 160))
}

impl Judged {
    pub(super) fn of(row: &Row, entry: &Entry, official: &Official) -> Self {
        // Version 0.1.0 gave only the sum of the shares.
        let has_shares = official.orders.iter().any(|order| order.share > 0.0);
        let shares = official.consistency.as_ref().filter(|_| !has_shares);
        let even_share = shares.map(|it| it.shares / f64::from(it.orders_bid.max(1)));
        let order = |order: &OrderResult| {
            let uid = order.order.uid;
            let is_executed = row.winner_trades.iter().any(|trade| trade.order.uid == uid);
            let offer = order.offer.clone().or_else(|| offer_without_amounts(order, is_executed));
            JudgedOrder {
                label: order.order.clone(),
                outcome: order.outcome,
                score: order.score_wei.0,
                share: even_share.filter(|_| order.outcome == Fate::Won).unwrap_or(order.share),
                is_awarded: is_executed || row.winner_of(uid).is_some(),
                loss: Loss::of_engine(row, (entry, official), order).map(Box::new),
                offer: offer.map(Box::new),
            }
        };
        let is_level = |it: &OrderResult| {
            it.outcome == Fate::Lost && it.behind_wei == Some(Decimal(U256::ZERO))
        };
        let solutions = official.solutions.iter().take(SOLUTIONS_KEPT);
        Self {
            outcome: official.outcome,
            has_rivals: official.consistency.is_some(),
            is_tie: official.outcome == Fate::Lost && official.orders.iter().any(is_level),
            is_unchecked: (official.solutions.iter())
                .any(|it| it.outcome == Fate::Won && it.proof == Some(Proof::Unchecked)),
            rank: official.rank,
            win: official.win.clone().map(Box::new),
            orders: official.orders.iter().map(order).collect(),
            solutions: solutions.map(|it| (it.score_wei, it.outcome)).collect(),
            fault: fault(official),
        }
    }
}
