//! A solver team's [`statement`] for a week, or any other period.
//!
//! It scans the period's settlements, walks the ids of its auctions, looks into the settlements that
//! no record explains, and then into the gaps among the team's nonces. An audit of a solver finds
//! its missed wins by the same walk.

mod accountant;
mod bounds;
mod nonces;
mod pages;
mod plan;
mod strays;
mod walk;

use std::cmp::Reverse;

pub(super) use self::accountant::{Accountant, Reading};
pub(super) use self::bounds::settlements_around;
pub(super) use self::pages::PAGE_IDS;
pub use self::plan::{Error, News, Plan, Shard, Span};
use self::strays::Strays;
pub(super) use self::walk::Walk;
use super::context::Context;
use super::fetching::Fetcher;
use super::follow::Outage;
use super::machine::Run;
use super::pace::{Access, Progress};
use crate::facts::win::overdue_after;
use crate::fetch::evidence::unless_pending;
use crate::fetch::need::{Nodes, Orderbook};
use crate::fetch::tokens::{Token, Tokens};
use crate::fetch::{Millis, Session};
use crate::payout::auction::{Depth, Viewpoint};
use crate::payout::books::{Books, Period};
use crate::payout::rows::{AuctionRow, TransactionKind};
use crate::payout::{Statement, figures, payment};
use crate::scan::{self, Blocks, Dates, Filter, Moment, Scan, readable_moment};
use crate::text::count;

/// The shortest rest of a watch.
const SHORTEST_REST: Millis = 50;

/// Makes the plan's statement. What cannot be had is a gap in it.
pub fn statement(access: &Access, plan: Plan) -> Run<News, Result<Statement, Error>> {
    Run::new(|context| {
        let access = access.clone();
        async move {
            let fetcher = access.fetcher(&context, plan.network).of_the_past();
            let run = Payout { context: &context, fetcher, access: &access, plan };
            context.unless_stopped(run.make()).await.ok_or(Error::Stopped)?
        }
    })
}

struct Payout<'a> {
    context: &'a Context<News>,
    fetcher: Fetcher<News>,
    access: &'a Access,
    plan: Plan,
}

/// A span whose ends do not move as a watch goes on. An end that is `None` is open.
#[derive(Clone, Copy)]
enum Ends {
    Blocks(u64, Option<u64>),
    Times(Option<u64>, Option<u64>),
}

/// The period as the chain now stands.
struct Extent {
    head: u64,
    /// `None` if it has not begun.
    blocks: Option<Blocks>,
    /// `None` if it has no end of its own.
    is_over: Option<bool>,
}

impl Payout<'_> {
    async fn head(&self) -> Result<u64, Error> {
        Ok(self.fetcher.run_afresh(scan::head(&self.fetcher.sources, self.plan.network)).await?)
    }

    async fn time_of(&self, block: u64) -> Result<u64, Error> {
        let network = self.plan.network;
        let session = Session::new(&self.fetcher.sources, move |evidence| {
            unless_pending(scan::block_time(evidence, network, block))
        });
        Ok(self.fetcher.run(session).await?)
    }

    async fn make(&self) -> Result<Statement, Error> {
        let (ends, week) = self.ends().await?;
        if let Some(interval) = self.plan.watch_interval {
            self.watch(ends, interval).await?;
        }
        let Extent { head, blocks, is_over } = self.extent(ends).await?;
        let whole = match (blocks, ends) {
            (_, Ends::Blocks(_, Some(last))) if last > head => {
                return Err(Error::PastHead { last, head });
            }
            (None, Ends::Blocks(first, last)) => {
                return Err(Error::Backwards(Blocks(first, last.unwrap_or(head))));
            }
            (blocks, _) => blocks.ok_or(Error::NoBlocks)?,
        };
        let part = |shard: Shard| shard.part_of(whole).filter(|_| is_over == Some(true));
        let blocks = self.plan.shard.map_or(Some(whole), part).ok_or(Error::BadShard)?;
        let times = [self.time_of(blocks.0).await?, self.time_of(blocks.1).await?];
        let period = Period { blocks, times, shard_of: self.plan.shard.map(|_| whole), week };
        let Plan { network, env, terms, .. } = self.plan;
        let mut books = Books::new(network, env, self.plan.solvers.clone(), period);
        books.terms = terms;
        // It comes first, so that a wrong hash is refused before hours of work.
        books.payment = self.payment().await?;
        if is_over == Some(false) {
            let until = readable_moment(times[1]);
            books.add_gap(
                None,
                format!("The period is not over. This covers it up to block {head}, at {until}."),
            );
        }
        self.keep(&mut books, head).await?;
        books.tokens = self.tokens(&books).await;
        Ok(Statement::new(books))
    }

    /// The ends of the plan's span, and the start of the week if it is one.
    async fn ends(&self) -> Result<(Ends, Option<u64>), Error> {
        let now = async || self.time_of(self.head().await?).await;
        Ok(match self.plan.span {
            Span::Week(week) => {
                let (start, end) = week.on_clock(now().await?);
                (Ends::Times(Some(start), Some(end)), Some(start))
            }
            Span::Dates(dates) => {
                let (since, until) = dates.on_clock(now().await?);
                (Ends::Times(since, until), None)
            }
            Span::Blocks(first, last) => (Ends::Blocks(first, last), None),
        })
    }

    async fn extent(&self, ends: Ends) -> Result<Extent, Error> {
        let head = self.head().await?;
        match ends {
            Ends::Blocks(first, last) => {
                let blocks = Blocks(first, last.unwrap_or(head)).overlap(Blocks(0, head));
                Ok(Extent { head, blocks, is_over: last.map(|last| last <= head) })
            }
            Ends::Times(since, until) => {
                let dates = Dates { since: since.map(Moment::At), until: until.map(Moment::At) };
                let search =
                    scan::blocks_within(&self.fetcher.sources, self.plan.network, head, dates);
                let blocks = self.fetcher.run(search).await?;
                let now = self.time_of(head).await?;
                Ok(Extent { head, blocks, is_over: until.map(|until| until <= now) })
            }
        }
    }

    async fn payment(&self) -> Result<Option<payment::Payment>, Error> {
        let Plan { network, payments, solvers, reward_targets, .. } = self.plan.clone();
        if payments.is_empty() {
            return Ok(None);
        }
        let recipients = &solvers | &reward_targets;
        let session = Session::new(&self.fetcher.sources, move |evidence| {
            payment::read(evidence, network, &payments, &recipients)
        });
        self.fetcher.run_afresh(session).await.map(Some).map_err(Error::Payment)
    }

    fn tell(&self, progress: Progress) {
        self.context.notify(News::Progress(progress));
    }

    /// Scans the blocks for settlements. Gives an accountant that knows them and their neighbours,
    /// and a sentence on any blocks that could not be scanned.
    async fn survey(
        &self,
        blocks: Blocks,
        head: u64,
        tell: impl Fn(Progress),
    ) -> Result<(Accountant<'_, News>, Option<String>), Error> {
        let book = Orderbook { network: self.plan.network, env: self.plan.env };
        let pace = self.access.pace;
        let filter = Filter::settlements(book.env, None);
        let scan = Scan::new(&self.fetcher.sources, book.network, filter, &[blocks]);
        let tell = |done| tell(Progress::blocks(done, blocks.count()));
        tell(0);
        let scanned = self.fetcher.scan(scan, pace.scans_at_once(), tell).await;
        let unscanned: u64 = scanned.gaps.iter().map(|gap| gap.count()).sum();
        if unscanned == blocks.count() {
            return Err(Error::NoLogs(scanned.gap_cause().to_owned()));
        }
        let gap = scanned.gaps.first().map(|Blocks(first, _)| {
            format!(
                "{unscanned} blocks from {first} on could not be scanned ({}).",
                scanned.gap_cause()
            )
        });
        let around = settlements_around(&self.fetcher, book, blocks, head).await;
        let view = Viewpoint {
            book,
            team: self.plan.solvers.clone(),
            depth: Depth::Field,
            head,
            wait_blocks: overdue_after(book.network),
            landed: scanned.found.into_iter().chain(around).map(|it| (it.tx, it.block)).collect(),
        };
        Ok((Accountant::new(self.context, &self.fetcher, pace, view), gap))
    }

    /// Fills the books with all of their period.
    async fn keep(&self, books: &mut Books, head: u64) -> Result<(), Error> {
        let blocks = books.period.blocks;
        let (accountant, gap) = self.survey(blocks, head, |it| self.tell(it)).await?;
        gap.into_iter().for_each(|gap| books.add_gap(None, gap));
        let inside = accountant.view.landed.iter().filter(|(_, block)| blocks.contains(**block));
        let mut strays = Strays(inside.map(|(hash, _)| *hash).collect());
        let mut walk = Walk::new(&accountant, blocks, self.fetcher.has_cache());
        walk.read_all(&mut |row| strays.explain(books, row), |it| self.tell(it)).await;
        strays.look_into(&accountant, &mut walk, books).await;
        books.sort();
        accountant.find_other_transactions(books).await;
        // A revert that only its nonce led to may be that of an auction whose record is missing.
        let reverted = books.transactions.iter().filter(|it| it.kind == TransactionKind::Reverted);
        let named: Vec<u64> = reverted.filter_map(|sent| sent.auction_id).collect();
        for id in named {
            if walk.is_plausible(id) {
                walk.insist_on(id, &mut |row| books.add(row)).await;
            }
        }
        books.gaps.extend(walk.into_gaps());
        Ok(())
    }

    /// The tokens in which there was slippage, the largest first.
    async fn tokens(&self, books: &Books) -> Vec<Token> {
        let mut slipped = figures::slippage_by_token(&books.transactions);
        slipped.sort_by_key(|total| Reverse(total.wei.0.unsigned_abs()));
        let network = books.network;
        let session = Session::new(&self.fetcher.sources, move |evidence| {
            let addresses = || slipped.iter().map(|total| total.token);
            let tokens = Tokens::look_up(evidence, network, Nodes::Of(network), addresses())?;
            Ok(addresses().map(|address| tokens.get(address)).collect())
        });
        self.fetcher.run(session).await
    }

    /// Fills the cache as the period goes, and returns once all its wins are decided. A node or an
    /// API that fails is waited for.
    async fn watch(&self, ends: Ends, interval: Millis) -> Result<(), Error> {
        let note = |text: String| self.context.notify(News::Note(text));
        if self.extent(ends).await?.is_over.is_none() {
            return Err(Error::NoEnd);
        }
        note("watching until the period ends; the statement follows then".to_owned());
        let mut outage = Outage::default();
        let mut next = 0;
        loop {
            let round = self.fill_cache(ends, &mut next).await;
            if round == Ok(true) {
                return Ok(());
            }
            outage.update(round.err()).into_iter().for_each(note);
            self.context.sleep(interval.max(SHORTEST_REST)).await;
        }
    }

    /// Reads the decided auctions from block `next` on, and tells whether the period is over.
    async fn fill_cache(&self, ends: Ends, next: &mut u64) -> Result<bool, String> {
        let Extent { head, blocks, is_over } =
            self.extent(ends).await.map_err(|it| it.to_string())?;
        let decided = head.saturating_sub(overdue_after(self.plan.network));
        if is_over == Some(true) && blocks.is_none_or(|blocks| blocks.1 <= decided) {
            return Ok(true);
        }
        let Some(new) = blocks.and_then(|blocks| blocks.overlap(Blocks(*next, decided))) else {
            return Ok(false);
        };
        // Only the first round, which catches up, is long enough to show its progress.
        let is_first = *next == 0;
        let tell = |progress| is_first.then_some(progress).into_iter().for_each(|it| self.tell(it));
        let (accountant, _) = self.survey(new, head, tell).await.map_err(|it| it.to_string())?;
        let mut walk = Walk::new(&accountant, new, true);
        let mut read = 0;
        let mut take = |row: AuctionRow| read += usize::from(new.contains(row.deadline_block));
        walk.read_all(&mut take, tell).await;
        // What failed is asked for again by the statement itself.
        *next = new.1.saturating_add(1);
        if read > 0 {
            let note = format!("read {}, up to block {}", count(read, "auction"), new.1);
            self.context.notify(News::Note(note));
        }
        let gap = walk.into_gaps().into_iter().next();
        gap.map_or(Ok(false), |gap| Err(gap.detail.trim_end_matches('.').to_owned()))
    }
}
