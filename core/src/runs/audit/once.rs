//! An audit of blocks that are already there.

use std::collections::BTreeSet;
use std::pin::pin;

use futures_util::StreamExt;

use super::auditor::{Auditor, Error, News, Plan, Selection};
use crate::audit::{Audit, Event, Examined, Named, Scope, WalletTrades, Whereabouts};
use crate::runs::machine::Run;
use crate::runs::pace::{Access, Progress};
use crate::scan::{Blocks, Scan, Scanned, Sighting};
use crate::text::count;

/// Finds the plan's settlements and certifies each, telling them oldest first. If it is stopped
/// among them, the result says how many it left out.
pub fn once(access: &Access, plan: Plan) -> Run<News, Result<Audit, Error>> {
    Run::new(|context| {
        let auditor = Auditor::new(context, access, plan);
        async move {
            let (mut audit, selection) = auditor.unless_stopped(auditor.select()).await??;
            let examine = |seen| auditor.fetcher.run(auditor.examination(seen));
            let whole = audit.blocks.filter(|_| selection.limited_to.is_none());
            let unscanned = auditor.examine_all(selection, examine, &mut audit).await;
            if let Some(blocks) = whole {
                auditor.check_scan(unscanned, blocks, &mut audit).await;
            }
            Ok(audit)
        }
    })
}

impl Auditor {
    /// The blocks to scan. `None` stands for a wallet's whole history.
    async fn blocks(&self) -> Result<Option<Blocks>, Error> {
        let Some(start) = self.plan.start else {
            return match (self.plan.scope, self.plan.last_block) {
                (Scope::Owner(_), None) => Ok(None),
                _ => Err(Error::NoStart),
            };
        };
        let head = self.head().await?;
        let last = self.plan.last_block.unwrap_or(head);
        if last > head {
            return Err(Error::PastHead { last, head });
        }
        let blocks = Blocks(self.first_block(start, last).await?, last);
        if blocks.count() == 0 { Err(Error::Backwards(blocks)) } else { Ok(Some(blocks)) }
    }

    async fn scan(&self, blocks: Blocks) -> Scanned {
        let Plan { network, env, scope, .. } = self.plan;
        let tell =
            |done| self.context.notify(News::Progress(Progress::blocks(done, blocks.count())));
        tell(0);
        let scan = Scan::new(&self.fetcher.sources, network, scope.filter(env), &[blocks]);
        self.fetcher.scan(scan, self.pace.scans_at_once(), tell).await
    }

    /// The settlements to examine, and an audit that so far holds only what could not be searched.
    async fn select(&self) -> Result<(Audit, Selection), Error> {
        let blocks = self.blocks().await?;
        let limit = self.plan.limit.unwrap_or(usize::MAX);
        let mut audit = Audit::new(self.plan.network, self.plan.scope, blocks);
        let mut logged = BTreeSet::new();
        if let Some(blocks) = blocks {
            let scanned = self.scan(blocks).await;
            audit.add_gaps(&scanned);
            logged = scanned.found;
        }
        let listed = match self.listed(blocks, limit).await {
            Ok(listed) => listed,
            Err(error) if blocks.is_none() => return Err(Error::Unlisted(error)),
            Err(error) => {
                audit.add_gap(format!("EthFlow trades, which only the API lists: {error}."));
                WalletTrades::default()
            }
        };
        Ok((audit, Selection::merge(logged, listed, limit)))
    }

    /// Looks for the settlements that records name and that the scan of `blocks` did not find. One
    /// that is in those blocks is added, and shows that the scan cannot be called complete.
    async fn check_scan(&self, unscanned: Vec<Named>, blocks: Blocks, audit: &mut Audit) {
        let mut left_out = 0;
        let mut unknown = unscanned.len();
        let check = async {
            for named in unscanned {
                match self.locate(named, blocks).await {
                    Whereabouts::Unknown => continue,
                    Whereabouts::Elsewhere => {}
                    Whereabouts::Within(seen) => {
                        self.add(self.fetcher.run(self.examination(seen)).await, audit);
                        left_out += 1;
                    }
                }
                unknown -= 1;
            }
        };
        self.context.unless_stopped(check).await;
        if left_out > 0 {
            audit.add_gap(format!(
                "Any further settlements that the nodes' logs left out. They left out {} that an auction's record led to; audit again with another node.",
                count(left_out, "settlement")
            ));
        }
        if unknown > 0 {
            audit.add_gap(format!(
                "{} that an auction's record names, and that no node showed.",
                count(unknown, "settlement")
            ));
        }
    }

    fn add(&self, examined: Examined, audit: &mut Audit) {
        if let Some(row) = examined.row() {
            self.context.notify(News::Event(Event::settlement(row.clone()).into()));
        }
        audit.add(examined);
    }

    /// Adds each selected settlement to `audit`, until the host stops the run. Gives the settlements
    /// that their records name and that were not selected.
    pub(super) async fn examine_all<F: Future<Output = Examined>>(
        &self,
        Selection { sightings, limited_to, gaps }: Selection,
        examine: impl FnMut(Sighting) -> F,
        audit: &mut Audit,
    ) -> Vec<Named> {
        let mut known: BTreeSet<_> = sightings.iter().map(|seen| seen.tx).collect();
        let mut unselected: Vec<Named> = Vec::new();
        gaps.into_iter().for_each(|gap| audit.add_gap(gap));
        if let Some(limit) = limited_to {
            audit.set_limit(limit);
        }
        let total = sightings.len();
        let tell = |done| self.context.notify(News::Progress(Progress::settlements(done, total)));
        self.context.emit(News::Started).await;
        tell(0);
        let mut results =
            pin!(self.pace.in_order(&self.context, sightings.into_iter().map(examine)));
        let mut done = 0;
        while let Some(Some(examined)) = self.context.unless_stopped(results.next()).await {
            unselected.extend(examined.named.iter().filter(|named| known.insert(named.tx)));
            self.add(examined, audit);
            done += 1;
            tell(done);
        }
        if done < total {
            audit.add_gap(format!(
                "The newest {} of the settlements found, since the run was interrupted.",
                total - done
            ));
        }
        unselected
    }
}
