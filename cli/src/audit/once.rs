//! An audit of blocks that are already there.

use std::collections::BTreeSet;
use std::pin::pin;

use anyhow::{bail, ensure};
use cowitness_core::audit::{Audit, Event, Row, Scope};
use cowitness_core::certify::Verdict;
use cowitness_core::scan::{Blocks, Sighting};
use futures_util::StreamExt;

use super::{Args, Auditor};
use crate::entry::OPERATIONAL;
use crate::journal::Journal;
use crate::signals::interrupt;
use crate::store;
use crate::{output, pacing};

pub(super) async fn run(args: &Args, auditor: &Auditor) -> anyhow::Result<u8> {
    let blocks = blocks(args, auditor).await?;
    let mut audit = Audit::new(auditor.network, auditor.scope, blocks);
    let found = find(args, auditor, blocks, &mut audit).await?;
    let mut journal = args.output.json_out.as_deref().map(Journal::create).transpose()?;

    let (bar, mut left) = (pacing::progress(found.len() as u64, "settlements"), found.len());
    let work = found.into_iter().map(|seen| auditor.examine(seen));
    let mut results = pin!(auditor.pace.in_order(work).take_until(interrupt()));
    while let Some((_, examined)) = results.next().await {
        if let Some(event) = examined.row().cloned().map(Event::settlement) {
            journal.as_mut().map(|journal| journal.append(&event)).transpose()?;
            bar.suspend(|| args.output.print_event(&event))?;
        }
        audit.add(examined);
        bar.inc(1);
        left -= 1;
    }
    bar.finish_and_clear();
    if left > 0 {
        audit.add_gap(format!(
            "The newest {left} of the settlements found, since the run was interrupted."
        ));
    }

    args.output.print(&audit, |audit, terminal| format!("\n{}", audit.to_text(terminal)))?;
    let header = Row::COLUMNS.map(str::to_owned);
    let table =
        || [header.to_vec()].into_iter().chain(audit.rows().map(|row| row.cells().to_vec()));
    let saved = [
        journal.map(|mut journal| journal.append(&audit)),
        args.output.csv.as_ref().map(|path| store::write_csv(path, table())),
        args.output.html.as_ref().map(|path| output::save(path, &audit.to_html())),
    ];
    saved.into_iter().flatten().collect::<anyhow::Result<()>>()?;
    Ok(match audit.tally() {
        tally if tally.count(Verdict::Violation) > 0 => 1,
        _ if !audit.is_complete() => OPERATIONAL,
        tally if tally.count(Verdict::Uncertain) > 0 => 2,
        _ => 0,
    })
}

/// `None` stands for a wallet's whole history.
async fn blocks(args: &Args, auditor: &Auditor) -> anyhow::Result<Option<Blocks>> {
    if args.from_block.is_none() && args.since.is_none() {
        match (auditor.scope, args.to_block) {
            (Scope::Owner(_), None) => return Ok(None),
            _ => bail!(
                "say where to start, with --since 6h or --from-block N, or follow the chain with --watch"
            ),
        }
    }
    let head = auditor.head().await?;
    let last = args.to_block.unwrap_or(head);
    ensure!(
        last <= head,
        "--to-block {last} is past the node's newest block, {head}; lower it, or leave it out"
    );
    let first = auditor.first_block(args, last).await?.unwrap_or(last);
    ensure!(first <= last, "--from-block {first} is after the last block, {last}; lower it");
    Ok(Some(Blocks(first, last)))
}

async fn find(
    args: &Args,
    auditor: &Auditor,
    blocks: Option<Blocks>,
    audit: &mut Audit,
) -> anyhow::Result<Vec<Sighting>> {
    let limit = args.limit.map_or(usize::MAX, |limit| limit as usize);
    let mut found = BTreeSet::new();
    if let Some(blocks) = blocks {
        let scanned = auditor.scan(blocks).await;
        audit.add_gaps(&scanned);
        found = scanned.found;
    }
    let mut has_more = false;
    match auditor.listed(blocks, limit).await {
        Ok(listed) => {
            // The node's word on a transaction's block goes before the API's.
            let scanned: BTreeSet<_> = found.iter().map(|seen| seen.tx).collect();
            found.extend(listed.found.into_iter().filter(|seen| !scanned.contains(&seen.tx)));
            listed.gaps.into_iter().for_each(|gap| audit.add_gap(gap));
            has_more = listed.has_more;
        }
        Err(error) if blocks.is_some() => {
            audit.add_gap(format!("EthFlow trades, which only the API lists: {error}."))
        }
        Err(error) => bail!("{error}; or scan the chain instead, with --since"),
    }
    if has_more || found.len() > limit {
        audit.set_limit(limit);
    }
    let older = found.len().saturating_sub(limit);
    Ok(found.into_iter().skip(older).collect())
}
