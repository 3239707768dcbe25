//! Finding the settlements of one chain that an audit will examine.

use std::collections::BTreeMap;

use alloy_primitives::B256;

use super::auditor::{Auditor, Error, News, Plan, Start};
use super::cross_check::{CrossCheck, Source};
use super::trade_list::{TradeList, Wanted};
use crate::audit::expired::expired_page;
use crate::audit::listing::Clock;
use crate::audit::statement::{ChainAudit, ChainPeriod};
use crate::audit::{Audit, Scope};
use crate::fetch::Session;
use crate::fetch::evidence::unless_pending;
use crate::runs::pace::Progress;
use crate::scan::{
    self, Blocks, Dates, Filter, NodeError, Scan, Scanned, Sighting, readable_moment,
};
use crate::text::short;

/// The most pages of a wallet's orders that are searched for expired ones.
const MAX_ORDER_PAGES: usize = 200;
/// The most expired orders that are listed for one chain.
const MAX_EXPIRED: usize = 5_000;

/// What has been found on one chain.
pub(super) struct Selection {
    /// So far it holds only what could not be searched.
    pub(super) chain: ChainAudit,
    /// Oldest first.
    pub(super) sightings: Vec<Sighting>,
    pub(super) lists: Vec<TradeList>,
    /// Whether the limit left older ones out.
    pub(super) is_limited: bool,
    /// Why the API did not list a wallet's trades, in an audit that scanned for them too.
    pub(super) unlisted: Option<String>,
    pub(super) cross_check: CrossCheck,
}

impl Plan {
    fn dates(&self) -> Dates {
        Dates { since: self.start.and_then(Start::moment), until: self.until }
    }

    /// Whether the API's lists are all that is searched.
    fn is_by_list(&self) -> bool {
        let names_no_block = match self.start {
            None | Some(Start::At(_)) => true,
            Some(Start::Ago(_)) => self.until.is_some(),
            Some(Start::Block(_)) => false,
        };
        let is_of_wallets = matches!(self.scope, Scope::Owner(_));
        is_of_wallets && names_no_block && self.last_block.is_none() && !self.scans
    }

    /// The blocks that are known to lie within the dates, given what the lists had for them.
    pub(super) fn listed_blocks(&self, listed: &[Sighting], clock: Option<Clock>) -> Blocks {
        let Dates { since, until } = self.dates();
        let first = listed.first().filter(|_| since.is_some()).map_or(0, |seen| seen.block);
        let head = clock.filter(|_| until.is_none()).map(|clock| clock.head);
        Blocks(first, head.max(listed.last().map(|seen| seen.block)).unwrap_or(0))
    }

    fn filters(&self) -> Vec<Filter> {
        match self.parties().wallets() {
            [] => vec![self.scope.filter(self.env)],
            wallets => wallets.iter().map(|it| Scope::Owner(*it).filter(self.env)).collect(),
        }
    }
}

impl Auditor {
    pub(super) async fn select(&self) -> Result<Selection, Error> {
        let plan = &self.plan;
        if plan.start.is_none() && !plan.is_by_list() {
            return Err(Error::NoStart);
        }
        let clock = self.clock().await?;
        let blocks = if plan.is_by_list() { None } else { Some(self.blocks().await?) };
        let period = self.period(clock, blocks).await?;
        let wanted = match (blocks, clock) {
            (Some(blocks), _) => Wanted::In(blocks),
            (None, _) if plan.dates() == Dates::default() => Wanted::All,
            (None, Some(clock)) => {
                Wanted::Between(clock, period.since, plan.dates().on_clock(clock.now).1)
            }
            (None, None) => {
                let cause = "it gives no latest block".to_owned();
                return Err(NodeError::Silent { method: "eth_getBlockByNumber", cause }.into());
            }
        };
        let mut audit = Audit::among(plan.network, plan.parties(), blocks);
        let mut found = BTreeMap::new();
        let (lists, unlisted) = self.list(wanted, &mut found, &mut audit).await?;
        for filter in plan.filters() {
            let Some(blocks) = blocks else { break };
            let scanned = self.scan(filter, blocks).await;
            audit.add_gaps(&scanned);
            // Where the API puts a transaction into another block, the node is believed.
            found.extend(scanned.found.into_iter().map(|seen| (seen.tx, seen.block)));
        }
        let mut sightings: Vec<_> =
            found.into_iter().map(|(tx, block)| Sighting { block, tx }).collect();
        sightings.sort();
        let source = if blocks.is_some() { Source::Logs } else { Source::WalletList };
        let searched = blocks.unwrap_or_else(|| plan.listed_blocks(&sightings, clock));
        let mut cross_check = CrossCheck::new(source, searched, &sightings);
        let older = plan.limit.map_or(0, |limit| sightings.len().saturating_sub(limit));
        let newest_cut_off = sightings.drain(..older).next_back();
        if let Some((limit, cut_off)) = plan.limit.zip(newest_cut_off) {
            audit.set_limit(limit);
            // A list is read no further than the limit needs, so it may end within that block.
            let is_block_whole = blocks.is_some();
            cross_check.start_at(cut_off.block.saturating_add(u64::from(!is_block_whole)));
            cross_check.start_at(sightings.first().map_or(u64::MAX, |oldest| oldest.block));
        }
        let chain = ChainAudit { audit, period };
        Ok(Selection { chain, sightings, lists, is_limited: older > 0, unlisted, cross_check })
    }

    /// Adds what the API lists for each wallet, which alone shows its EthFlow trades.
    async fn list(
        &self,
        wanted: Wanted,
        found: &mut BTreeMap<B256, u64>,
        audit: &mut Audit,
    ) -> Result<(Vec<TradeList>, Option<String>), Error> {
        let limit = self.plan.limit.unwrap_or(usize::MAX);
        let parties = self.plan.parties();
        let mut lists = Vec::new();
        let mut failures = Vec::new();
        for wallet in parties.wallets() {
            match TradeList::read(self, *wallet, wanted, limit).await {
                Ok((mut list, mut listed)) => {
                    list.gaps.drain(..).for_each(|gap| audit.add_gap(gap));
                    found.append(&mut listed);
                    lists.push(list);
                }
                Err(Error::Unlisted(error)) => failures.push((*wallet, error)),
                Err(error) => return Err(error),
            }
        }
        match (failures.first(), wanted) {
            (None, _) => {}
            (Some((_, error)), Wanted::In(_)) => return Ok((lists, Some(error.to_string()))),
            (Some((_, error)), _) if lists.is_empty() => {
                return Err(Error::Unlisted(error.clone()));
            }
            _ => {
                for (wallet, error) in failures {
                    audit.add_gap(format!("All trades of {wallet:#x}: {error}."));
                    audit.unlisted_wallets.push(wallet);
                }
            }
        }
        Ok((lists, None))
    }

    /// The blocks to scan.
    async fn blocks(&self) -> Result<Blocks, Error> {
        let Plan { network, start, until, last_block, .. } = self.plan;
        let head = self.head().await?;
        let last = last_block.unwrap_or(head);
        if last > head {
            return Err(Error::PastHead { last, head });
        }
        let mut blocks = Blocks(0, last);
        if until.is_some() || self.plan.dates().since.is_some() {
            let search =
                scan::blocks_within(&self.fetcher.sources, network, last, self.plan.dates());
            let none = || Error::NoBlocks(format!("no block up to {last} lies within the period"));
            blocks = self.fetcher.run(search).await?.ok_or_else(none)?;
        }
        if let Some(Start::Block(first)) = start {
            blocks.0 = first;
        }
        if blocks.count() == 0 { Err(Error::Backwards(blocks)) } else { Ok(blocks) }
    }

    /// The period by the chain's clock. An end that was given as a block is that block's time.
    async fn period(
        &self,
        clock: Option<Clock>,
        blocks: Option<Blocks>,
    ) -> Result<ChainPeriod, Error> {
        let plan = &self.plan;
        let Some(Clock { now, .. }) = clock else { return Ok(ChainPeriod::default()) };
        let (mut since, mut until) = plan.dates().on_clock(now);
        if let Some(blocks) = blocks {
            if !matches!(plan.start, Some(Start::At(_))) {
                since = self.time_of(blocks.0).await;
            }
            if plan.last_block.is_some() {
                until = self.time_of(blocks.1).await.map(|time| time.saturating_add(1));
            }
        } else if since > Some(now) {
            let newest = readable_moment(now);
            return Err(Error::NoBlocks(format!(
                "the period begins after the newest block, of {newest}"
            )));
        }
        let end = now.saturating_add(1);
        let is_running = plan.until.is_some() && until > Some(end);
        let until = until.map_or(end, |until| until.min(end));
        if blocks.is_none() && since >= Some(until) {
            return Err(scan::DatesError::Backwards.into());
        }
        Ok(ChainPeriod { since, until: Some(until), is_running, ..ChainPeriod::default() })
    }

    pub(super) async fn time_of(&self, block: u64) -> Option<u64> {
        let network = self.plan.network;
        let job = Session::new(&self.fetcher.sources, move |evidence| {
            unless_pending(scan::block_time(evidence, network, block))
        });
        self.fetcher.run(job).await.ok()
    }

    async fn scan(&self, filter: Filter, blocks: Blocks) -> Scanned {
        let tell =
            |done| self.context.notify(News::Progress(Progress::blocks(done, blocks.count())));
        tell(0);
        let scan = Scan::new(&self.fetcher.sources, self.plan.network, filter, &[blocks]);
        self.fetcher.scan(scan, self.pace.scans_at_once(), tell).await
    }

    /// Adds the wallets' orders that expired unfilled within the period, or why they are unknown.
    pub(super) async fn find_expired(&self, period: &mut ChainPeriod) {
        let has_undated_start = self.plan.start.is_some() && period.since.is_none();
        if has_undated_start && self.plan.scope.wallet().is_some() {
            period.expired_unknown = Some("no node gave the time of the first block".to_owned());
            return;
        }
        for wallet in self.plan.parties().wallets() {
            for page in 0.. {
                if page == MAX_ORDER_PAGES || period.expired.len() >= MAX_EXPIRED {
                    period.expired_unknown = Some("there are more orders than are read".to_owned());
                    break;
                }
                let dates = (period.since, period.until);
                let job = expired_page(&self.fetcher.sources, self.book(), (*wallet, page), dates);
                match self.fetcher.run(job).await {
                    Ok(page) => {
                        period.expired.extend(page.orders);
                        if !page.has_more {
                            break;
                        }
                    }
                    Err(cause) => {
                        let wallet = short(wallet);
                        period.expired_unknown =
                            Some(format!("the API did not list the orders of {wallet}: {cause}"));
                        break;
                    }
                }
            }
        }
        // A new order shifts the pages, which may then repeat an old one.
        period
            .expired
            .sort_by(|a, b| (&a.expired_at, a.order_uid).cmp(&(&b.expired_at, b.order_uid)));
        period.expired.dedup_by_key(|order| order.order_uid);
    }
}
