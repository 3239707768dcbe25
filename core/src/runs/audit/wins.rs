//! A solver's missed wins, found by walking the auctions' ids as a payout does.

use std::collections::{BTreeMap, BTreeSet};

use super::auditor::{Auditor, News};
use crate::audit::wins::{Finding, Quiet, Round, WinWatch};
use crate::audit::{Audit, Scope, Win};
use crate::facts::fate::{FateKind, grace_blocks};
use crate::facts::win::overdue_after;
use crate::fetch::Session;
use crate::fetch::evidence::unless_pending;
use crate::fetch::need::Orderbook;
use crate::payout::auction::{Depth, Viewpoint};
use crate::payout::books::Gap;
use crate::payout::rows::AuctionRow;
use crate::runs::payout::{Accountant, PAGE_IDS, Reading, Walk, settlements_around};
use crate::scan::{self, Blocks, Filter, Scan, Sighting};
use crate::text::Decimal;

/// What one round of a watch found among the auctions.
#[derive(Default)]
pub(super) struct Followed {
    pub(super) findings: Vec<Finding>,
    /// More ids are waiting.
    pub(super) is_behind: bool,
    pub(super) trouble: Option<String>,
}

impl Auditor {
    fn accountant(
        &self,
        depth: Depth,
        head: u64,
        seen: BTreeSet<Sighting>,
    ) -> Accountant<'_, News> {
        let network = self.plan.network;
        let view = Viewpoint {
            book: Orderbook { network, env: self.plan.env },
            team: self.plan.parties().solvers().iter().copied().collect(),
            depth,
            head,
            // A watch tells of a miss at once, and takes it back if the win lands late.
            wait_blocks: if depth == Depth::Team {
                grace_blocks(network)
            } else {
                overdue_after(network)
            },
            landed: seen.into_iter().map(|seen| (seen.tx, seen.block)).collect(),
        };
        Accountant::new(&self.context, &self.fetcher, self.pace, view)
    }

    /// Gives `take` the auctions of `blocks`, and tells what could not be read.
    async fn walk(
        &self,
        depth: Depth,
        blocks: Blocks,
        head: u64,
        mut take: impl FnMut(AuctionRow),
    ) -> Vec<Gap> {
        let book = Orderbook { network: self.plan.network, env: self.plan.env };
        let mut seen = settlements_around(&self.fetcher, book, blocks, head).await;
        if !seen.iter().any(|it| it.block.saturating_add(overdue_after(book.network)) < blocks.0) {
            // With no auction before the blocks to start from, the walk needs one within them.
            let scan = Scan::new(
                &self.fetcher.sources,
                book.network,
                Filter::settlements(book.env, None),
                &[blocks],
            );
            seen.extend(self.fetcher.scan(scan, self.pace.scans_at_once(), |_| ()).await.found);
        }
        let accountant = self.accountant(depth, head, seen);
        let mut walk =
            Walk::new(&accountant, blocks, self.fetcher.has_cache() && depth != Depth::Team);
        let tell = |progress| {
            (depth != Depth::Team)
                .then_some(progress)
                .into_iter()
                .for_each(|it| self.context.notify(News::Progress(it)))
        };
        walk.read_all(&mut take, tell).await;
        walk.into_gaps()
    }

    /// Adds to a solver's audit each win of `blocks` that was not settled as bid.
    pub(super) async fn find_missed_wins(&self, blocks: Blocks, audit: &mut Audit) {
        if !matches!(self.plan.scope, Scope::Solver(_)) {
            return;
        }
        let search = async {
            let head = self.head().await.map_err(|error| error.to_string())?;
            let mut rows = Vec::new();
            let mut auctions = 0;
            let take = |row: AuctionRow| {
                if blocks.contains(row.deadline_block) {
                    auctions += 1;
                    rows.extend(
                        row.winners
                            .into_iter()
                            .map(|it| it.reward)
                            .filter(|it| !it.wins.is_empty()),
                    );
                }
            };
            let gaps = self.walk(Depth::Unlinked, blocks, head, take).await;
            Ok::<_, String>((head, auctions, rows, gaps))
        };
        let (head, auctions, mut rows, gaps) = match self.context.unless_stopped(search).await {
            Some(Ok(found)) => found,
            Some(Err(cause)) => {
                return audit.add_gap(format!("Wins that were not settled: {cause}."));
            }
            None => {
                return audit.add_gap(
                    "Wins that were not settled, since the run was interrupted.".to_owned(),
                );
            }
        };
        gaps.into_iter().for_each(|gap| audit.add_gap(gap.detail));
        let team = self.plan.parties();
        rows.retain(|row| team.solvers().contains(&row.solver));
        rows.sort_by_key(|row| (row.auction_id, row.solver));
        let mut unsettled = Vec::new();
        let mut undecided = 0;
        for (row, win) in rows.iter().flat_map(|row| row.wins.iter().map(move |win| (row, win))) {
            let is_overdue =
                head >= row.deadline_block.saturating_add(overdue_after(self.plan.network));
            match win.fate {
                FateKind::OnTime | FateKind::Late => {}
                FateKind::Unknown if !is_overdue => undecided += 1,
                FateKind::Unknown => audit.add_gap(format!(
                    "What became of the win in auction {}: {}.",
                    row.auction_id,
                    win.detail.as_deref().unwrap_or("unknown")
                )),
                why => unsettled.push(Win {
                    auction_id: row.auction_id,
                    deadline_block: row.deadline_block,
                    orders: win.missed_orders.clone(),
                    why: Some(why),
                    tx_hash: win.tx_hash,
                    penalty_wei: row.penalty().map(Decimal),
                    detail: win.detail.clone(),
                }),
            }
        }
        audit.set_walked(auctions, unsettled, undecided);
    }

    async fn fresh_time_of(&self, block: u64) -> Result<u64, String> {
        let network = self.plan.network;
        let session = Session::new(&self.fetcher.sources, move |evidence| {
            unless_pending(scan::block_time(evidence, network, block))
        });
        self.fetcher.run_afresh(session).await.map_err(|error| error.to_string())
    }

    /// One round of a watch: the new auctions, those still open, and the solver's silence.
    pub(super) async fn follow_wins(&self, wins: &mut WinWatch, round: Round) -> Followed {
        let mut followed = Followed::default();
        if let Err(trouble) = self.follow(wins, round, &mut followed).await {
            followed.trouble = Some(format!("missed wins cannot be seen: {trouble}"));
        }
        for id in wins.give_up(round.head) {
            self.context.notify(News::Note(format!(
                "warning: auction {id} could not be looked into; try `cowitness auction {id}`"
            )));
        }
        followed
    }

    async fn follow(
        &self,
        wins: &mut WinWatch,
        round: Round,
        followed: &mut Followed,
    ) -> Result<(), String> {
        let is_timed = round.alert_on.silent.is_some();
        if is_timed && wins.quiet_since.is_none() {
            let time = self.fresh_time_of(wins.first_block.min(round.head)).await?;
            wins.quiet_since =
                Some(Quiet { time, seen_at: round.now, last_win: None, is_told: false });
        }
        let accountant = self.accountant(Depth::Team, round.head, BTreeSet::new());
        let newest =
            accountant.newest_auction().await?.ok_or("the API names no newest auction")?.id;
        let next = match wins.next_auction {
            Some(next) => next,
            None => self.catch_up(wins, round, newest, followed).await,
        };
        let last = newest.min(next.saturating_add(PAGE_IDS - 1));
        let ids: BTreeSet<u64> =
            wins.due(round.head).take(PAGE_IDS as usize).chain(next..=last).collect();
        let readings = accountant.read(&Vec::from_iter(ids)).await;
        wins.next_auction = Some(next.max(last.saturating_add(1)));
        take_readings(wins, readings, round, followed)?;
        followed.is_behind = last < newest;
        if is_timed && !followed.is_behind {
            followed.findings.extend(wins.silence(self.fresh_time_of(round.head).await?, round));
        }
        Ok(())
    }

    /// Reads the auctions from the watch's first block to now, and gives the next id.
    async fn catch_up(
        &self,
        wins: &mut WinWatch,
        round: Round,
        newest: u64,
        followed: &mut Followed,
    ) -> u64 {
        // The walk also covers the auctions that are running as the watch starts.
        let blocks = Blocks(wins.first_block.min(round.head), round.head);
        let mut rows = Vec::new();
        let mut highest = None;
        let take = |row: AuctionRow| {
            highest = highest.max(Some(row.auction_id));
            rows.extend(row.winners.iter().any(|it| it.transactions.is_some()).then_some(row));
        };
        for gap in self.walk(Depth::Team, blocks, round.head, take).await {
            match gap.auction_id {
                Some(id) => wins.retry(id, round),
                None => self.context.notify(News::Note(format!("warning: {}", gap.detail))),
            }
        }
        rows.sort_by_key(|row| row.auction_id);
        followed.findings.extend(rows.iter().flat_map(|row| wins.take(row, round)));
        highest.unwrap_or(newest).saturating_add(1)
    }
}

fn take_readings(
    wins: &mut WinWatch,
    readings: BTreeMap<u64, Reading>,
    round: Round,
    followed: &mut Followed,
) -> Result<(), String> {
    let mut trouble = Ok(());
    for (id, reading) in readings {
        match reading {
            Reading::Row(accounted) => followed.findings.extend(wins.take(&accounted.row, round)),
            Reading::NoRecord => wins.forget(id),
            Reading::Failed(cause) => {
                wins.retry(id, round);
                trouble = Err(cause);
            }
        }
    }
    trouble
}
