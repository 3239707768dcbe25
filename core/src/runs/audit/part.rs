//! One chain's settlements, examined a hundred at a time.

use std::collections::VecDeque;
use std::rc::Rc;

use super::auditor::{Auditor, Plan};
use super::prepare::Prepared;
use super::trade_list::TradeList;
use crate::audit::{Examined, examine_among};
use crate::certify::Verdict;
use crate::certify::finding::Check;
use crate::scan::Sighting;
use crate::text::count;

/// The settlements that are prepared together. Their orders usually fit one bulk request.
const AT_A_TIME: usize = 100;
/// After this many settlements in a row without a certificate, the chain's nodes count as down.
const FAILURES_IN_A_ROW: usize = 32;

/// The settlements of one chain that are still to be examined.
pub(super) struct Part {
    pub(super) auditor: Rc<Auditor>,
    waiting: VecDeque<Sighting>,
    lists: Vec<TradeList>,
    /// Those that have been prepared or are waiting, and have no result yet.
    pub(super) unexamined: usize,
    failures_in_a_row: usize,
    /// In a partner's audit, those of which it is unknown whether they pay the partner.
    undecided: usize,
}

impl Part {
    pub(super) fn new(auditor: Auditor, sightings: Vec<Sighting>, lists: Vec<TradeList>) -> Self {
        Self {
            unexamined: sightings.len(),
            waiting: sightings.into(),
            auditor: auditor.into(),
            lists,
            failures_in_a_row: 0,
            undecided: 0,
        }
    }

    pub(super) fn has_more(&self) -> bool {
        !self.waiting.is_empty() && self.failures_in_a_row < FAILURES_IN_A_ROW
    }

    /// The next settlements to examine, oldest first.
    pub(super) async fn prepare_next(&mut self) -> Vec<Prepared> {
        let next: Vec<_> = self.waiting.drain(..AT_A_TIME.min(self.waiting.len())).collect();
        let taken = next.len();
        let (prepared, undecided) = self.auditor.prepare(next, &mut self.lists).await;
        self.unexamined -= taken - prepared.len();
        self.undecided += undecided;
        prepared
    }

    pub(super) fn note(&mut self, examined: &Examined) {
        self.unexamined -= 1;
        let has_failed = examined.row().is_some_and(|row| row.verdict().is_none());
        self.failures_in_a_row = if has_failed { self.failures_in_a_row + 1 } else { 0 };
    }

    /// A sentence for each kind of settlement that was found and not examined.
    pub(super) fn gaps(&self) -> Vec<String> {
        let cause = if self.failures_in_a_row < FAILURES_IN_A_ROW {
            "the run was interrupted"
        } else {
            "those before them kept failing"
        };
        let unexamined = (self.unexamined > 0).then(|| {
            format!("The newest {} of the settlements found, since {cause}.", self.unexamined)
        });
        let undecided = (self.undecided > 0).then(|| {
            let settlements = count(self.undecided, "settlement");
            format!("{settlements} whose orders could not be read, and may have paid this partner.")
        });
        unexamined.into_iter().chain(undecided).collect()
    }
}

impl Auditor {
    /// Certifies a settlement, and keeps its bundle.
    ///
    /// Where the wallets' lists give no fees for an order, the auction's score has to bear out the
    /// fee schedule. If it does not, the order's own trades are asked for after all.
    pub(super) async fn examine(&self, prepared: &Prepared) -> Examined {
        let Plan { network, env, .. } = self.plan;
        let job = || {
            let parties = self.plan.parties();
            examine_among(
                &self.fetcher.sources,
                network,
                env,
                parties,
                prepared.seen,
                self.certifier,
                true,
            )
            .knowing(&prepared.given)
        };
        let examined = self.fetcher.run(job().knowing(&prepared.listed)).await;
        let certificate = examined.bundle.as_ref().map(|bundle| bundle.certificate());
        let is_score_open = certificate.is_some_and(|certificate| {
            let passes = |check| certificate.finding(check).map(|it| it.verdict == Verdict::Pass);
            passes(Check::Binding) == Some(true) && passes(Check::Score) == Some(false)
        });
        let mut examined = if prepared.lacks_fees && is_score_open {
            self.fetcher.run(job()).await
        } else {
            examined
        };
        examined.doubt_if_empty(&self.plan.parties());
        examined
    }
}
