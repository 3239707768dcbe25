//! `cowitness audit`.

mod args;
mod host;

use std::path::PathBuf;

use cowitness_core::audit::{Audit, Scope};
use cowitness_core::certify::Verdict;
use cowitness_core::runs::Access;
use cowitness_core::runs::audit::{self, Error, Plan};

pub(crate) use self::args::Args;
use self::host::AuditHost;
use crate::driver::{Ended, drive};
use crate::entry::OPERATIONAL;
use crate::journal::Journal;
use crate::transport::{Transport, block_on};
use crate::{output, store};

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let transport = args.fee_schedule.add_to(Transport::new(&args.endpoints)?)?;
    let access = transport.access(args.pace.pace(&args.endpoints.endpoints()));
    let access = access.with_cache(args.cache.is_on());
    block_on(async {
        let plan = args.plan(transport.network(args.network, &args.endpoints).await?);
        if args.watch.watch {
            watch(args, &transport, &access, plan).await
        } else {
            once(args, &transport, &access, plan).await
        }
    })?
}

async fn once(
    args: &Args,
    transport: &Transport,
    access: &Access,
    plan: Plan,
) -> anyhow::Result<u8> {
    let mut host = AuditHost::new(args, None, None);
    let audit = match drive(audit::once(access, plan), transport, &mut host).await? {
        Ended { result: Err(Error::Stopped), signal: Some(code) } => return Ok(code),
        ended => ended.result?,
    };
    let journal = host.finish();
    args.output.print(&audit, |audit, terminal| format!("\n{}", audit.to_text(terminal)))?;
    // Every file is tried, so that one bad path loses no other.
    let saved = [
        journal.map(|mut journal| journal.append(&audit)),
        args.output.csv.as_ref().map(|path| store::write_csv(path, audit.table())),
        args.output.html.as_ref().map(|path| output::save(path, &audit.to_html())),
    ];
    saved.into_iter().flatten().collect::<anyhow::Result<()>>()?;
    Ok(exit_code(&audit))
}

fn exit_code(audit: &Audit) -> u8 {
    match audit.tally() {
        tally if tally.count(Verdict::Violation) > 0 => 1,
        _ if !audit.is_complete() => OPERATIONAL,
        tally if tally.count(Verdict::Uncertain) > 0 => 2,
        _ => 0,
    }
}

async fn watch(
    args: &Args,
    transport: &Transport,
    access: &Access,
    plan: Plan,
) -> anyhow::Result<u8> {
    let mut options = args.watch.plan()?;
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
