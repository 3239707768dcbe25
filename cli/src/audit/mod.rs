//! `cowitness audit`.

mod args;
mod folder;
mod host;
mod ledger;

use std::path::PathBuf;

use cowitness_core::audit::{Scope, Statement};
use cowitness_core::certify::Verdict;
use cowitness_core::fetch::{Endpoints, Sources};
use cowitness_core::runs::Access;
use cowitness_core::runs::audit::{self, Error, Plan, StatementPlan};

pub(crate) use self::args::Args;
use self::host::AuditHost;
use crate::driver::{Ended, drive};
use crate::entry::OPERATIONAL;
use crate::journal::Journal;
use crate::transport::{Transport, block_on};
use crate::{output, rpc_map, store};

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let mut plan = args.plan()?;
    block_on(async {
        let endpoints = place(args, &mut plan).await?;
        let transport = Transport::over(Sources::new(&endpoints)?, &args.endpoints)?;
        let transport = args.fee_schedule.add_to(transport)?;
        let access = transport.access(args.pace.pace(&endpoints)).with_cache(args.cache.is_on());
        let access = if args.best_price { access.with_best_price() } else { access };
        if args.watch.watch {
            watch(args, &transport, &access, plan.for_watch()?).await
        } else {
            report(args, &transport, &access, &plan).await
        }
    })?
}

/// Matches chains and nodes: a plan without a chain gets that of the nodes, and each of several
/// chains gets the nodes that serve it.
async fn place(args: &Args, plan: &mut StatementPlan) -> anyhow::Result<Endpoints> {
    let mut endpoints = args.rpc_map.endpoints(&args.endpoints)?;
    let has_given_nodes = !endpoints.rpc_urls.is_empty();
    match plan.chains().as_slice() {
        [] if plan.has_left_out() && (!args.network.is_empty() || plan.wallets.is_empty()) => {}
        [] if has_given_nodes => {
            plan.networks
                .push(Transport::new(&args.endpoints)?.network(None, &args.endpoints).await?);
        }
        [] => plan.networks.extend(endpoints.network_rpc_urls.keys()),
        chains @ [_, _, ..] if has_given_nodes => {
            rpc_map::sort_by_chain(&mut endpoints, &args.endpoints).await?;
            for network in chains.iter().filter(|it| !endpoints.network_rpc_urls.contains_key(it)) {
                plan.leave_out(
                    *network,
                    "no --rpc-url that answered serves it; add a node of that chain",
                );
            }
        }
        _ => {}
    }
    Ok(endpoints)
}

async fn report(
    args: &Args,
    transport: &Transport,
    access: &Access,
    plan: &StatementPlan,
) -> anyhow::Result<u8> {
    let lists_settlements = args.lists_settlements(plan);
    let mut host = AuditHost::of_report(args, lists_settlements)?;
    let statement = match drive(audit::statement(access, plan), transport, &mut host).await? {
        Ended { result: Err(Error::Stopped), signal: Some(code) } => return Ok(code),
        ended => ended.result?,
    };
    let AuditHost { journal, ledger, folder, bar, .. } = host;
    drop(bar);
    let out = &args.output;
    let gap = if lists_settlements { "\n" } else { "" };
    let printed = out.print(&statement, |it, terminal| format!("{gap}{}", it.to_text(terminal)));
    // Every file is tried, so that one bad path loses no other.
    let saved = [
        Some(printed),
        journal.map(|mut journal| journal.append(&statement)),
        folder.map(folder::EvidenceFolder::publish),
        ledger.map(ledger::LedgerFile::save),
        out.csv.as_ref().map(|path| store::write_csv(path, statement.table())),
        out.html.as_ref().map(|path| output::save(path, &statement.to_html())),
        out.markdown.as_ref().map(|path| output::save(path, &statement.to_markdown())),
    ];
    saved.into_iter().flatten().collect::<anyhow::Result<()>>()?;
    if !statement.is_complete() && out.ledger.is_some() {
        output::note("warning: the ledger is incomplete; the report says what is missing");
    }
    Ok(exit_code(&statement))
}

pub(crate) fn exit_code(statement: &Statement) -> u8 {
    if statement.count(Verdict::Violation) > 0 {
        1
    } else if !statement.is_complete() {
        OPERATIONAL
    } else if statement.count(Verdict::Uncertain) > 0 {
        2
    } else {
        0
    }
}

async fn watch(
    args: &Args,
    transport: &Transport,
    access: &Access,
    plan: Plan,
) -> anyhow::Result<u8> {
    let mut options = args.watch.plan(matches!(plan.scope, Scope::Solver(_)))?;
    let position = args.watch.state.clone().unwrap_or_else(|| default_position(&plan));
    options.position_name = position.display().to_string();
    if let Some(events) = &args.output.json_out {
        crate::clash::refuse(("the watch's position", &position), ("--json-out", events))?;
    }
    let _guard = store::guard(&position)?;
    let reopen = |path| Journal::reopen(path, |line| line.clone_into(&mut options.last_line));
    let journal = args.output.json_out.as_deref().map(reopen).transpose()?;
    let mut host = AuditHost::new(args, journal, Some(&position));
    let ended = drive(audit::watch(access, plan, options), transport, &mut host).await;
    // A reader that has seen enough, such as `head`, is no error.
    if !output::has_lost_reader() {
        ended?.result?;
    }
    Ok(0)
}

fn default_position(plan: &Plan) -> PathBuf {
    let whose = match plan.scope {
        Scope::Owner(address) | Scope::Solver(address) => format!("{address:#x}"),
        _ => "all".to_owned(),
    };
    format!("cowitness-watch-{}-{whose}.json", plan.network).into()
}
