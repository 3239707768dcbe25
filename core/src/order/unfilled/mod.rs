//! The third step: why an order did not fill, as far as public data shows.
//!
//! Each thing that is looked into ends as a cause, as something that was no cause, or as something
//! that could not be looked at. Silence never counts as a cause.

mod auctions;
mod market;
mod search;
mod wallet;

use alloy_primitives::{B256, U256};
use serde::{Deserialize, Serialize};

use super::found::{Found, Piece};
use super::model::{PartStatus, Status};
use super::totals::Progress;
use crate::fetch::evidence::{Evidence, Pending};
use crate::fetch::{Session, Sources};
use crate::scan::first_block_at;
use crate::text::{count, excerpt};

/// Why an order did not fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub enum Cause {
    /// Its owner withdrew it.
    Cancelled,
    /// Its deposit of the chain's coin was paid back.
    Refunded,
    /// The orderbook refused it, or a TWAP's part was never posted.
    NotPlaced,
    /// Its owner did not sign it on the chain, or took the signature back.
    NeverSigned,
    /// Its owner did not hold what it sells.
    NoBalance,
    /// Its owner did not allow CoW Protocol to take what it sells.
    NoApproval,
    /// A solver won it, and then did not settle it.
    SettlementFailed,
    /// Its limit asked for more than the market gave.
    LimitOffMarket,
    /// Solvers bid on it, but none of those bids won.
    BidsLost,
    /// It was on offer, and nobody bid.
    NoBid,
    /// CoW kept it out of the auctions, and public data does not show why.
    LeftOut,
    /// Nothing that was looked at explains it.
    Unknown,
}

/// One cause, in a sentence for the trader.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Reason {
    pub(crate) cause: Cause,
    pub(crate) sentence: String,
}

/// All that came of looking into an unfilled order.
#[derive(Debug, Default)]
pub(crate) struct Diagnosis {
    pub(super) reasons: Vec<Reason>,
    /// What the trader should act on, although it is no cause.
    pub(super) warnings: Vec<String>,
    pub(super) looked_at: Vec<String>,
    pub(super) not_looked_at: Vec<String>,
}

impl Diagnosis {
    /// That of a run that was stopped before it.
    pub(crate) fn skipped() -> Self {
        Self {
            not_looked_at: vec!["Why it did not fill: the run was stopped.".to_owned()],
            ..Self::default()
        }
    }

    fn because(&mut self, cause: Cause, sentence: impl Into<String>) {
        self.reasons.push(Reason { cause, sentence: sentence.into() });
    }

    /// A symptom, which stands in for the cause only while there is no other.
    fn unless_explained(&mut self, cause: Cause, sentence: String) {
        if self.is_explained() { self.saw(sentence) } else { self.because(cause, sentence) }
    }

    fn saw(&mut self, sentence: impl Into<String>) {
        self.looked_at.push(sentence.into());
    }

    fn missed(&mut self, sentence: impl Into<String>) {
        self.not_looked_at.push(sentence.into());
    }

    /// Whether something other than a refund, which only follows from not filling, explains it.
    fn is_explained(&self) -> bool {
        self.reasons.iter().any(|reason| reason.cause != Cause::Refunded)
    }

    fn merge(&mut self, other: Self) {
        self.reasons.extend(other.reasons);
        self.warnings.extend(other.warnings);
        self.looked_at.extend(other.looked_at);
        self.not_looked_at.extend(other.not_looked_at);
    }
}

/// An order, or one part of a TWAP, that is not wholly filled.
struct Unfilled {
    found: Found,
    piece: Piece,
    status: Status,
    /// What it has sold so far.
    sold: U256,
    /// The transactions that filled some of it.
    fills: Vec<B256>,
}

/// The blocks in which an order could trade.
#[derive(Clone, Copy, Debug)]
struct Life {
    first: u64,
    last: u64,
}

impl Unfilled {
    fn is_live(&self) -> bool {
        matches!(self.status, Status::Open | Status::PresignaturePending)
    }

    /// `None` if the node cannot tell.
    fn life(&self, evidence: &Evidence<'_>) -> Result<Option<Life>, Pending> {
        let Found { place, head, now, schedule, .. } = &self.found;
        let opens = schedule.as_ref().map(|it| it.twap.opens(self.piece.order.valid_to));
        let created = opens.or_else(|| self.piece.listed.as_ref()?.created());
        let (Some(head), Some(created), Some(expires)) = (*head, created, self.piece.expires())
        else {
            return Ok(None);
        };
        let block_before = |time: u64| {
            if time > *now {
                return Ok(Some(head));
            }
            let block = first_block_at(evidence, place.network, head, time)?;
            Ok(block.ok().map(|block| block.saturating_sub(1)))
        };
        let (first, last) = (block_before(created), block_before(expires.saturating_add(1)));
        Ok(first?.zip(last?).map(|(first, last)| Life { first, last }))
    }

    fn diagnose(&self, evidence: &Evidence<'_>) -> Result<Diagnosis, Pending> {
        let mut diagnosis = Diagnosis::default();
        let deposit = wallet::deposit(evidence, self);
        let refusal = self.piece.listed.as_ref().and_then(|it| it.placement_error());
        if self.status == Status::Cancelled {
            diagnosis.because(Cause::Cancelled, "It was cancelled by its owner.");
            diagnosis.missed("When it was cancelled, and why it had not filled until then.");
        } else if let Some(error) = refusal {
            let error = excerpt(error, 60);
            let sentence =
                format!("CoW's orderbook refused it ({error}), so it was never on offer.");
            diagnosis.because(Cause::NotPlaced, sentence);
        } else {
            let life = self.life(evidence)?;
            let signature = wallet::signature(evidence, self, life);
            let funds = wallet::funds(evidence, self, life);
            diagnosis.merge(signature?);
            // An order that is not signed enters no auction.
            let is_unsigned = diagnosis.is_explained();
            let sample =
                (!is_unsigned).then(|| search::sample(evidence, self, life)).transpose()?;
            diagnosis.merge(funds?);
            if let Some(sample) = sample {
                auctions::judge(evidence, self, &sample, &mut diagnosis)?;
            }
        }
        diagnosis.merge(deposit?);
        if !diagnosis.is_explained() {
            let sentence = if self.is_live() {
                "Nothing that was looked at keeps it from filling."
            } else {
                "Nothing that was looked at shows why it did not fill."
            };
            diagnosis.because(Cause::Unknown, sentence);
        }
        diagnosis.reasons.sort_by_key(|reason| reason.cause);
        Ok(diagnosis)
    }
}

impl Progress {
    /// Starts looking into what is left unfilled. For a TWAP, that is its newest missed part.
    pub(crate) fn diagnose(&self, sources: &Sources) -> Session<Diagnosis> {
        let unfilled = self.unfilled();
        let is_removed = self.found.schedule.as_ref().is_some_and(|it| it.is_removed == Some(true));
        let is_cancelled_twap = is_removed && self.status() == Status::Cancelled;
        let missed = self.count(PartStatus::Missed) as usize;
        let newest = self.parts.iter().rfind(|part| part.status == PartStatus::Missed);
        let label = newest.map(|part| match part.number {
            Some(number) => format!("Part {number}"),
            None => "The newest missed part".to_owned(),
        });
        Session::new(sources, move |evidence| {
            let mut diagnosis = Diagnosis::default();
            if is_cancelled_twap {
                diagnosis.because(Cause::Cancelled, "The TWAP was cancelled by its owner.");
            }
            let Some(unfilled) = &unfilled else { return Ok(diagnosis) };
            let mut own = unfilled.diagnose(evidence)?;
            if let Some((label, first)) = label.as_ref().zip(own.reasons.first_mut()) {
                first.sentence = format!("{label} was missed. {}", first.sentence);
            }
            diagnosis.merge(own);
            if missed > 1 {
                let others = count(missed - 1, "earlier missed part");
                diagnosis.missed(format!("{others}: only the newest was looked into."));
            }
            Ok(diagnosis)
        })
    }

    fn unfilled(&self) -> Option<Unfilled> {
        let (piece, status, sold) = if self.found.schedule.is_some() {
            let index = self.parts.iter().rposition(|part| part.status == PartStatus::Missed)?;
            (self.found.pieces.get(index)?, Status::Expired, U256::ZERO)
        } else {
            let status = Some(self.status())
                .filter(|it| !matches!(it, Status::Fulfilled | Status::Unknown))?;
            (&self.found.asked, status, self.total()?.sell)
        };
        let own = self.fills.iter().filter(|fill| fill.order_uid == piece.uid);
        let fills = own.map(|fill| fill.tx_hash).collect();
        Some(Unfilled { found: self.found.clone(), piece: piece.clone(), status, sold, fills })
    }
}
