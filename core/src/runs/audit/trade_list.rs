//! The API's list of one wallet's trades, of which a single page is held at a time.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256};

use super::auditor::{Auditor, Error};
use crate::audit::listing::{Clock, Page};
use crate::certify;
use crate::fetch::need::TRADES_PER_PAGE;
use crate::scan::Blocks;
use crate::text::{count, short};

const MAX_PAGES: usize = 200;

/// Which of a wallet's trades are wanted.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    All,
    In(Blocks),
    /// From one time and before another.
    Between(Clock, Option<u64>, Option<u64>),
}

pub(super) struct TradeList {
    wallet: Address,
    /// The oldest block of each page. The list is newest first, and an audit goes oldest first.
    oldest: Vec<u64>,
    /// The page that was last needed, by its number. It is `None` if the API did not give it again.
    held: (usize, Option<Page>),
    /// A sentence for each reason why the list is incomplete.
    pub(super) gaps: Vec<String>,
}

impl TradeList {
    /// Pages through the list until it is past what is wanted, or has over `limit` settlements.
    /// Gives each of them with its block.
    pub(super) async fn read(
        auditor: &Auditor,
        wallet: Address,
        wanted: Wanted,
        limit: usize,
    ) -> Result<(Self, BTreeMap<B256, u64>), Error> {
        let mut list = Self { wallet, oldest: Vec::new(), held: (0, None), gaps: Vec::new() };
        let mut found = BTreeMap::new();
        let mut unindexed = 0;
        for number in 0.. {
            let page = match list.fetch(auditor, number).await {
                Ok(page) => page,
                Err(cause) if number == 0 => {
                    return Err(Error::Unlisted(certify::Error::ApiUnreachable(cause)));
                }
                Err(cause) => {
                    list.cut_short(number, &format!("the API gave no more ({cause})"));
                    break;
                }
            };
            let blocks = page.blocks();
            let oldest = blocks.first().copied();
            let range = wanted.among(auditor, blocks).await?;
            for place in &page.places {
                match *place {
                    (Some(block), _) if !range.contains(block) => {}
                    (Some(block), Some(tx)) => _ = found.insert(tx, block),
                    _ => unindexed += 1,
                }
            }
            let is_done = page.is_last() || oldest < Some(range.0) || found.len() > limit;
            list.oldest.push(oldest.unwrap_or(0));
            list.held = (number, Some(page));
            if is_done {
                break;
            }
            if number + 1 == MAX_PAGES {
                list.cut_short(MAX_PAGES, "that is the limit; scan a range of blocks for them");
                break;
            }
        }
        list.gaps.extend((unindexed > 0).then(|| {
            format!("{} for which the API has no transaction yet.", count(unindexed, "trade"))
        }));
        Ok((list, found))
    }

    fn cut_short(&mut self, pages: usize, why: &str) {
        let (wallet, trades) = (short(self.wallet), pages * TRADES_PER_PAGE);
        self.gaps.push(format!("Trades of {wallet} before its newest {trades}, since {why}."));
    }

    async fn fetch(&self, auditor: &Auditor, number: usize) -> Result<Page, String> {
        let fetcher = &auditor.fetcher;
        fetcher.run(Page::fetch(&fetcher.sources, auditor.book(), self.wallet, number)).await
    }

    /// The page on which a trade in `block` was. New trades may since have pushed it onto another.
    pub(super) async fn page_at(&mut self, auditor: &Auditor, block: u64) -> Option<&Page> {
        let last = self.oldest.len().checked_sub(1)?;
        let number = self.oldest.iter().position(|oldest| *oldest <= block).unwrap_or(last);
        if self.held.0 != number {
            self.held = (number, None);
            self.held.1 = self.fetch(auditor, number).await.ok();
        }
        self.held.1.as_ref()
    }
}

impl Wanted {
    /// The range that holds just the wanted ones of `blocks`.
    async fn among(self, auditor: &Auditor, blocks: Vec<u64>) -> Result<Blocks, Error> {
        match self {
            Self::All => Ok(Blocks(0, u64::MAX)),
            Self::In(range) => Ok(range),
            Self::Between(clock, since, until) => {
                let fetcher = &auditor.fetcher;
                let cut = clock.cut(&fetcher.sources, auditor.plan.network, blocks, (since, until));
                Ok(fetcher.run(cut).await?)
            }
        }
    }
}
