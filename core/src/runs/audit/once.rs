//! An audit of blocks that are already there.

use std::collections::BTreeSet;
use std::pin::pin;

use futures_util::StreamExt;

use super::auditor::{Auditor, Error, News, Plan, Selection};
use crate::audit::{Audit, Event, Examined, Scope, WalletTrades};
use crate::runs::machine::Run;
use crate::runs::pace::{Access, Progress};
use crate::scan::{Blocks, Scan, Scanned, Sighting};

/// Finds the plan's settlements and certifies each, telling them oldest first. If it is stopped
/// among them, the result says how many it left out.
pub fn once(access: &Access, plan: Plan) -> Run<News, Result<Audit, Error>> {
    Run::new(|context| {
        let auditor = Auditor::new(context, access, plan);
        async move {
            let (mut audit, selection) = auditor.unless_stopped(auditor.select()).await??;
            let examine = |seen| auditor.fetcher.run(auditor.examination(seen));
            auditor.examine_all(selection, examine, &mut audit).await;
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

    /// Adds each selected settlement to `audit`, until the host stops the run.
    pub(super) async fn examine_all<F: Future<Output = Examined>>(
        &self,
        Selection { sightings, limited_to, gaps }: Selection,
        examine: impl FnMut(Sighting) -> F,
        audit: &mut Audit,
    ) {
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
            if let Some(row) = examined.row() {
                self.context.notify(News::Event(Event::settlement(row.clone()).into()));
            }
            audit.add(examined);
            done += 1;
            tell(done);
        }
        if done < total {
            audit.add_gap(format!(
                "The newest {} of the settlements found, since the run was interrupted.",
                total - done
            ));
        }
    }
}
