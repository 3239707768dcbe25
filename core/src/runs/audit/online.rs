//! Putting an evidence folder to the verifier's own nodes: are its answers true, and is it whole?

use std::collections::BTreeSet;
use std::pin::pin;

use alloy_primitives::B256;
use futures_util::StreamExt;
use serde::Serialize;

use super::auditor::{Auditor, News, Plan, Start};
use super::part::Part;
use super::verify::read_bundle;
use crate::audit::folder::{ListedSettlement, Manifest};
use crate::audit::row::TradeRow;
use crate::audit::statement::{ChainPeriod, Coverage};
use crate::audit::{Row, Scope};
use crate::certify::Recheck;
use crate::protocol::network::Network;
use crate::runs::context::Context;
use crate::runs::pace::{Access, Progress};
use crate::scan::Moment;
use crate::text::count;

/// What the verifier's own nodes say of a folder.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Online {
    /// The settlements for which they give the folder's transaction, receipt, block and tokens.
    pub(crate) agreed: usize,
    /// Those for which they give something else.
    pub(crate) differing: Vec<Remark>,
    /// The settlements that belong in the folder and are not there.
    pub(crate) left_out: Vec<Remark>,
    /// A sentence for each thing that they could not be asked.
    pub(crate) unchecked: Vec<String>,
    /// A sentence for each thing that no node can tell.
    pub(crate) beyond_nodes: Vec<String>,
}

/// One settlement, and what is to be said of it.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(rename = "OnlineRemark"))]
pub(crate) struct Remark {
    pub(crate) network: Network,
    pub(crate) tx_hash: B256,
    pub(crate) detail: String,
}

impl Online {
    /// Whether the nodes answered everything, agree with all of it, and know of no further trade.
    pub fn confirms(&self) -> bool {
        self.differing.is_empty() && self.left_out.is_empty() && self.unchecked.is_empty()
    }
}

pub(super) async fn ask(context: &Context<News>, access: &Access, manifest: &Manifest) -> Online {
    let mut online = Online::default();
    for coverage in &manifest.chains {
        let network = coverage.network;
        let auditor = Auditor::of_the_past(context.clone(), access, plan(manifest, coverage));
        if let Err(error) = auditor.clock().await {
            online.unchecked.push(format!("Nothing on {}: {error}.", network.title()));
            continue;
        }
        let listed: Vec<_> =
            manifest.settlements.iter().filter(|it| it.network == network).collect();
        online.compare(&auditor, &listed).await;
        online.check_dates(&auditor, coverage).await;
        online.search(auditor, coverage, &listed).await;
    }
    online
}

/// The audit that the folder claims to be, with every block scanned.
fn plan(manifest: &Manifest, coverage: &Coverage) -> Plan {
    let mut plan = Plan::new(coverage.network, manifest.terms.env, coverage.scope);
    plan.others.clone_from(&coverage.others);
    plan.scans = true;
    match (coverage.period.since, coverage.period.until, coverage.blocks) {
        (Some(since), until @ Some(_), None) => {
            plan.start = Some(Start::At(since));
            plan.until = until.map(Moment::At);
        }
        (.., Some(blocks)) => {
            plan.start = Some(Start::Block(blocks.0));
            plan.last_block = Some(blocks.1);
        }
        (_, until, None) => {
            plan.start = Some(Start::Block(0));
            plan.until = until.map(Moment::At);
        }
    }
    if coverage.limit.is_some() {
        let own = manifest.settlements.iter().filter(|it| it.network == coverage.network);
        plan.start = own.map(|it| it.seen.block).min().map(Start::Block).or(plan.start);
    }
    plan
}

impl Online {
    async fn compare(&mut self, auditor: &Auditor, listed: &[&ListedSettlement]) {
        let network = auditor.plan.network;
        let fetcher = &auditor.fetcher;
        let recheck =
            async |settlement: &&ListedSettlement| {
                let recheck =
                    match read_bundle(&auditor.context, settlement, settlement.bundle.as_ref()?)
                        .await
                    {
                        Ok(bundle) => fetcher.run(bundle.recheck(&fetcher.sources)).await,
                        Err(fault) => Recheck::Unanswered(fault),
                    };
                Some((settlement.seen.tx, recheck))
            };
        let tell = |done| {
            auditor.context.notify(News::Progress(Progress::settlements(done, listed.len())))
        };
        tell(0);
        let mut results =
            pin!(auditor.pace.in_order(&auditor.context, listed.iter().map(recheck)).enumerate());
        let mut unanswered = Vec::new();
        while let Some((position, result)) = results.next().await {
            match result {
                Some((_, Recheck::Agrees)) => self.agreed += 1,
                Some((tx_hash, Recheck::Differs(detail))) => {
                    self.differing.push(Remark { network, tx_hash, detail })
                }
                Some((_, Recheck::Unanswered(cause))) => unanswered.push(cause),
                None => {}
            }
            tell(position + 1);
        }
        self.unchecked.extend(unanswered.first().map(|cause| {
            format!("{} on {}: {cause}.", count(unanswered.len(), "settlement"), network.title())
        }));
    }

    /// The folder's blocks are what is searched, so they must span the dates that its report shows.
    async fn check_dates(&mut self, auditor: &Auditor, coverage: &Coverage) {
        let Some(blocks) = coverage.blocks else { return };
        let ChainPeriod { since, until, .. } = coverage.period;
        let time = async |block: Option<u64>| auditor.time_of(block?).await;
        let before = time(blocks.0.checked_sub(1)).await;
        let after = time(blocks.1.checked_add(1)).await;
        // Several blocks may share the second at either end.
        let starts_late = before.zip(since).is_some_and(|(before, since)| before > since);
        let ends_early =
            after.zip(until).is_some_and(|(after, until)| after.saturating_add(1) < until);
        if starts_late || ends_early {
            let chain = coverage.network.title();
            self.unchecked.push(format!(
                "A part of the period on {chain}, since the folder's blocks do not span its dates."
            ));
        }
    }

    /// Searches the chain's logs as an audit would, and examines what the folder does not list.
    async fn search(
        &mut self,
        auditor: Auditor,
        coverage: &Coverage,
        listed: &[&ListedSettlement],
    ) {
        let network = coverage.network;
        let unsearched =
            |cause: &str| format!("Whether a trade on {} was left out: {cause}", network.title());
        let mut selection = match auditor.select().await {
            Ok(selection) => selection,
            Err(error) => return self.unchecked.push(unsearched(&format!("{error}."))),
        };
        self.unchecked.extend(selection.chain.gaps().iter().map(|gap| unsearched(gap)));
        if selection.unlisted.is_some() {
            self.beyond_nodes.push(format!(
                "Whether a sale of {} itself (through EthFlow) was left out on {}: the chain's logs do not name its seller, and CoW's API did not answer.",
                network.chain().native_symbol,
                network.title()
            ));
        }
        let known: BTreeSet<_> = listed.iter().map(|it| it.seen.tx).collect();
        // A limit may have cut between two settlements of one block.
        let oldest = listed.iter().map(|it| it.seen).min().filter(|_| coverage.limit.is_some());
        selection.sightings.retain(|seen| !known.contains(&seen.tx) && Some(*seen) > oldest);
        let is_sure = matches!(coverage.scope, Scope::Owner(_) | Scope::Everything);
        let mut part = Part::new(auditor, selection.sightings, selection.lists);
        while part.has_more() {
            let prepared = part.prepare_next().await;
            let auditor = part.auditor.clone();
            let work = prepared.iter().map(async |it| (it.seen.tx, auditor.examine(it).await));
            let mut results = pin!(auditor.pace.in_order(&auditor.context, work));
            while let Some((tx_hash, examined)) = results.next().await {
                part.note(&examined);
                match examined.row() {
                    Some(row) if is_sure || !row.trades.is_empty() || row.error().is_none() => {
                        self.left_out.push(Remark { network, tx_hash, detail: describe(row) });
                    }
                    Some(_) => {
                        self.unchecked.push(unsearched(&format!("{tx_hash} could not be read.")))
                    }
                    None => {}
                }
            }
        }
        self.unchecked.extend(part.gaps().iter().map(|gap| unsearched(gap)));
    }
}

fn describe(row: &Row) -> String {
    let trades: Vec<_> = row.trades.iter().map(TradeRow::describe).collect();
    let trades = if trades.is_empty() {
        "its trades could not be read".to_owned()
    } else {
        trades.join("; ")
    };
    row.block_time.as_ref().map_or(trades.clone(), |time| format!("{time}, {trades}"))
}
