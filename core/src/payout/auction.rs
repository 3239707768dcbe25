//! One auction's row: the fate of each win, each winner's reward, and the team's transactions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use alloy_primitives::{Address, B256, U256};

use super::rows::{AuctionRow, RewardRow, TransactionRow, WinRow, Winner};
use super::shares;
use super::transaction::{self, Pricing};
use crate::facts::fast_path::FastPath;
use crate::facts::fate::{FateKind, Lookout, WinFate};
use crate::facts::penalty_cap::{CapEvidence, PenaltyCap};
use crate::facts::replay::replay_in;
use crate::facts::reward::{
    Input, RewardDoubt, RewardInputs, RewardedWin, fees_of_win, winning_total,
};
use crate::facts::score::BidScore;
use crate::facts::win::{Inclusion, is_overdue};
use crate::fetch::evidence::{Evidence, Outcome, Pending, together};
use crate::fetch::need::{Nodes, Orderbook};
use crate::protocol::eras::Era;
use crate::protocol::fee_schedule::is_in_market;
use crate::protocol::order::{Order, OrderUid};
use crate::text::Decimal;
use crate::wire::cap_body::CapBody;
use crate::wire::competition::{Record, Solution};
use crate::wire::orderbook::ApiOrder;

/// How much of each auction is worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    /// Every winner, since the consistency reward depends on them all.
    Field,
    /// The team's wins alone.
    Team,
    /// Only the auctions in which the record names no transaction for a win of the team.
    Unlinked,
}

/// For whom auctions are accounted, and what is known of the chain.
pub(crate) struct Viewpoint {
    pub(crate) book: Orderbook,
    pub(crate) team: BTreeSet<Address>,
    pub(crate) depth: Depth,
    pub(crate) head: u64,
    /// See [`Lookout::wait_blocks`].
    pub(crate) wait_blocks: u64,
    /// The block of each settlement that a scan of the logs found.
    pub(crate) landed: BTreeMap<B256, u64>,
}

impl Viewpoint {
    pub(crate) fn is_own(&self, bid: &Solution) -> bool {
        bid.solver.is_some_and(|solver| self.team.contains(&solver))
    }

    /// The winning bids that are to be worked out.
    pub(crate) fn wanted<'r>(&self, record: &'r Record) -> impl Iterator<Item = &'r Solution> {
        let has_unlinked = record.winners().any(|bid| self.is_own(bid) && bid.tx_hash.is_none());
        record.winners().filter(move |bid| match self.depth {
            Depth::Field => true,
            Depth::Team => self.is_own(bid),
            Depth::Unlinked => has_unlinked && self.is_own(bid),
        })
    }
}

/// An order that hashes to its uid, with what else the API says of it.
pub(crate) struct KnownOrder {
    pub(crate) order: Order,
    pub(crate) listed: ApiOrder,
}

pub(crate) type Orders = BTreeMap<OrderUid, KnownOrder>;

impl KnownOrder {
    pub(super) fn is_in_market(&self) -> bool {
        let quote = self.listed.quote.0;
        quote.is_some_and(|quote| is_in_market(self.order.kind, self.order.limits, &quote.0))
    }
}

/// An auction whose winning bids have been scored.
pub(crate) struct Auction {
    pub(crate) id: u64,
    pub(crate) deadline_block: u64,
    pub(crate) record: Record,
    /// The time of a block close to it, which dates its rules.
    pub(crate) rough_time: Option<u64>,
    pub(crate) orders: Arc<Orders>,
    /// One for each of [`Viewpoint::wanted`].
    pub(crate) scores: Vec<Option<BidScore>>,
    /// The API failed to answer something, so a later run may know more.
    pub(crate) is_provisional: bool,
}

/// A row, and whether asking again could change it.
pub(crate) struct Accounted {
    pub(crate) row: AuctionRow,
    pub(crate) is_final: bool,
}

struct Win<'a> {
    bid: &'a Solution,
    score: Option<&'a BidScore>,
    fate: WinFate,
}

impl Auction {
    pub(crate) fn account(
        &self,
        evidence: &Evidence<'_>,
        view: &Viewpoint,
    ) -> Result<Accounted, Pending> {
        let network = view.book.network;
        let is_won = view.wanted(&self.record).any(|bid| view.is_own(bid));
        let header = Nodes::Of(network).header(&format!("{:#x}", self.deadline_block));
        let header = is_won.then(|| evidence.ask(&header)).transpose();
        let wins = self.wins(evidence, view)?;
        let time = header?.and_then(|header| header.found()?.timestamp.small());
        let era = self.record.era(network, time.or(self.rough_time));

        let solvers: BTreeSet<Address> = self.record.winners().filter_map(|it| it.solver).collect();
        let winners = together(solvers.into_iter().map(|solver| {
            let own: Vec<_> = wins.iter().filter(|win| win.bid.solver == Some(solver)).collect();
            self.winner(evidence, view, (era, time), solver, &own)
        }))?;
        let is_final = winners.iter().all(|(_, is_final)| *is_final)
            && !self.is_provisional
            && is_overdue(network, self.deadline_block, view.head);
        let settled = wins.iter().filter(|win| win.fate.landing.is_settled());
        let executed = settled.flat_map(|win| self.traders_orders(win.bid)).collect();
        let (shares, unshared_orders) = match view.depth {
            Depth::Field => shares::of(&self.record, &self.orders, &executed),
            _ => (BTreeMap::new(), 0),
        };
        let row = AuctionRow {
            auction_id: self.id,
            deadline_block: self.deadline_block,
            winners: winners.into_iter().map(|(winner, _)| winner).collect(),
            shares,
            unshared_orders,
        };
        Ok(Accounted { row, is_final })
    }

    fn wins(&self, evidence: &Evidence<'_>, view: &Viewpoint) -> Result<Vec<Win<'_>>, Pending> {
        let record = &self.record;
        together(view.wanted(record).zip(&self.scores).map(|(bid, score)| {
            let is_own = view.is_own(bid);
            let logged = bid.tx_hash.and_then(|hash| view.landed.get(&hash).copied());
            let lookout = Lookout {
                book: view.book,
                record,
                head: Ok(view.head),
                wait_blocks: view.wait_blocks,
                reads_blocks: is_own,
            };
            let fate = match bid.tx_hash {
                // For a rival, the API's link and the log's block are all that CoW itself goes by.
                Some(hash) if logged.is_some() && !is_own => WinFate::linked(
                    record,
                    hash,
                    Inclusion { node_block: logged, ..Inclusion::default() },
                ),
                _ => lookout.fate(evidence, bid, logged)?,
            };
            Ok(Win { bid, score: score.as_ref(), fate })
        }))
    }

    fn traders_orders<'a>(&'a self, bid: &'a Solution) -> impl Iterator<Item = OrderUid> + 'a {
        let uids = bid.orders.iter().filter_map(|order| order.uid);
        uids.filter(|uid| self.record.lists(*uid) != Some(false))
    }

    fn signed(&self, uid: OrderUid) -> Option<&Order> {
        self.orders.get(&uid).map(|known| &known.order)
    }

    /// One solver's part of the row, and whether it is final.
    fn winner(
        &self,
        evidence: &Evidence<'_>,
        view: &Viewpoint,
        (era, time): (Era<'_>, Option<u64>),
        solver: Address,
        wins: &[&Win<'_>],
    ) -> Result<(Winner, bool), Pending> {
        let is_own = view.team.contains(&solver);
        let mut reward = RewardRow {
            auction_id: self.id,
            solver,
            deadline_block: self.deadline_block,
            time,
            wins: wins.iter().map(|win| self.win_row(win)).collect(),
            ..RewardRow::default()
        };
        if wins.is_empty() {
            // Nothing was wanted of this solver. Its own team would want more only of an unlinked win.
            let is_unlinked = |bid: &Solution| bid.solver == Some(solver) && bid.tx_hash.is_none();
            let has_unlinked = view.depth == Depth::Team || self.record.winners().any(is_unlinked);
            return Ok((
                Winner { reward, transactions: (is_own || !has_unlinked).then(Vec::new) },
                true,
            ));
        }
        let transactions = is_own.then(|| self.transactions(evidence, view, solver, wins));
        let known = |uid| self.orders.get(&uid).map(|known| (&known.order, &known.listed));
        let fast_path = FastPath::of(&self.record, era, None, known);
        let inputs = self.inputs(era, fast_path, solver, wins, is_own);
        let (cap, is_cap_final) = if inputs.is_penalty() {
            self.penalty_cap(evidence, view, era, wins)?
        } else {
            (PenaltyCap::Unknown, true)
        };
        reward.fill_in(era, fast_path, &inputs, cap);
        let transactions = transactions.transpose()?;
        let is_open = |win: &&Win<'_>| match win.fate.kind() {
            FateKind::Unknown => true,
            _ => is_own && win.fate.node_fault.is_some(),
        };
        let is_final = is_cap_final
            && !wins.iter().any(is_open)
            && (!is_own || reward.reward_wei.is_some() || reward.is_not_public)
            && transactions.iter().flatten().all(|it| it.gas_wei.is_some());
        Ok((Winner { reward, transactions }, is_final))
    }

    fn win_row(&self, win: &Win<'_>) -> WinRow {
        let count = |test: &dyn Fn(&OrderUid) -> bool| {
            u32::try_from(self.traders_orders(win.bid).filter(test).count()).unwrap_or(u32::MAX)
        };
        let fate = win.fate.kind();
        WinRow {
            fate,
            tx_hash: win.fate.shown_tx(),
            score_wei: win.bid.score.map(Decimal),
            orders: count(&|_| true),
            in_market_orders: count(&|uid| {
                self.orders.get(uid).is_some_and(|it| it.is_in_market())
            }),
            missed_orders: win
                .bid
                .uids()
                .filter(|_| fate.is_missed())
                .into_iter()
                .flatten()
                .collect(),
            detail: (fate != FateKind::OnTime).then(|| win.fate.sentence()),
        }
    }

    fn inputs(
        &self,
        era: Era<'_>,
        fast_path: FastPath,
        solver: Address,
        wins: &[&Win<'_>],
        is_own: bool,
    ) -> RewardInputs {
        let record = &self.record;
        let fees = |win: &Win<'_>| -> Input {
            let score = win.score.ok_or(RewardDoubt::UnconfirmedFees)?;
            let trades = win.fate.trades.as_deref();
            let exact = fees_of_win(era, record, score, trades, |uid| self.signed(uid));
            // A rival's fees only feed the consistency budget, which is an estimate anyway. A score
            // is the surplus plus the fees, the partners' included.
            let rough = || win.bid.score?.checked_sub(score.lower_bound.ok()?);
            exact.or_else(|doubt| rough().filter(|_| !is_own).ok_or(doubt))
        };
        let rewarded = |win: &&Win<'_>| RewardedWin {
            score: win.bid.score.ok_or(RewardDoubt::NoScore),
            landing: win.fate.landing,
            protocol_fees: fees(win),
        };
        let recorded = wins.iter().find_map(|win| record.reference_score(win.bid));
        let replayed = || {
            replay_in(record, era, fast_path).ok()?.ranking.reference_scores.get(&solver).copied()
        };
        let wins: Vec<_> = wins.iter().map(rewarded).collect();
        RewardInputs::new(winning_total(record), recorded.or_else(replayed), &wins)
    }

    /// The cap on the penalty, and whether the bucket answered.
    fn penalty_cap(
        &self,
        evidence: &Evidence<'_>,
        view: &Viewpoint,
        era: Era<'_>,
        wins: &[&Win<'_>],
    ) -> Result<(PenaltyCap, bool), Pending> {
        let body = evidence.ask(&view.book.auction_json::<CapBody>(self.id))?;
        // Without the body, the trades of a late win still carry their caps.
        let late = wins.iter().filter(|win| win.fate.landing.is_late() && view.is_own(win.bid));
        let late = late.filter(|_| body.found().is_none());
        let uids = late.flat_map(|win| self.traders_orders(win.bid).map(|uid| (uid, win.fate.tx)));
        let trades: BTreeMap<_, _> = together(uids.map(|(uid, tx)| {
            let trades = evidence.ask(&view.book.trades(uid, 0))?.found();
            Ok((uid, trades.and_then(|trades| trades.iter().find(|it| it.tx_hash.0 == tx))))
        }))?
        .into_iter()
        .collect();
        let caps = CapEvidence {
            era,
            record: &self.record,
            body: body.found(),
            signed: &|uid| self.signed(uid),
            trade: &|uid| trades.get(&uid).copied().flatten(),
        };
        let missed = wins.iter().filter(|win| win.fate.landing.is_missed());
        Ok((caps.cap(missed.map(|win| win.bid)), !matches!(body, Outcome::Unavailable(_))))
    }

    /// Each transaction that the solver sent for its wins, once.
    fn transactions(
        &self,
        evidence: &Evidence<'_>,
        view: &Viewpoint,
        solver: Address,
        wins: &[&Win<'_>],
    ) -> Result<Vec<TransactionRow>, Pending> {
        let sent = wins.iter().filter(|win| win.fate.settled_by().is_none());
        let failed = wins.iter().flat_map(|win| &win.fate.failed).map(|attempt| attempt.tx);
        let hashes: BTreeSet<B256> = sent.filter_map(|win| win.fate.tx).chain(failed).collect();
        together(hashes.into_iter().map(|hash| {
            let settled = wins.iter().filter(|win| win.fate.tx == Some(hash));
            let settled = settled.filter(|win| !win.fate.landing.is_otherwise());
            let pricing = Pricing {
                record: &self.record,
                bids: settled.map(|win| (win.bid, win.score)).collect(),
            };
            let row =
                transaction::account(evidence, view.book.network, solver, hash, Some(&pricing));
            Ok(TransactionRow { auction_id: Some(self.id), ..row? })
        }))
    }
}

impl RewardRow {
    fn fill_in(
        &mut self,
        era: Era<'_>,
        fast_path: FastPath,
        inputs: &RewardInputs,
        cap: PenaltyCap,
    ) {
        let reward = match fast_path {
            FastPath::No => inputs.reward(era, cap),
            FastPath::Possible | FastPath::Yes => Err(RewardDoubt::FastPath),
        };
        let upper_cap = |fees: U256| reward.ok()?.terms.upper_cap.at(fees).ok();
        let penalty = reward.ok().filter(|_| inputs.is_penalty());
        self.reference_score_wei = inputs.reference_score.ok().map(Decimal);
        self.uncapped_wei = inputs.uncapped().ok().map(Decimal);
        self.upper_cap_wei = inputs.protocol_fees.ok().and_then(upper_cap).map(Decimal);
        self.penalty_cap_wei = penalty.map(|penalty| Decimal(penalty.terms.penalty_cap));
        self.penalty_cap_source = penalty.and(cap.source());
        self.reward_wei = reward.ok().map(|reward| Decimal(reward.capped));
        self.doubt = reward.err().map(|doubt| doubt.to_string());
        self.is_not_public = matches!(reward, Err(RewardDoubt::FastPath | RewardDoubt::Terms(_)));
    }
}
