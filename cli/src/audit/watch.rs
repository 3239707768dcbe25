//! `cowitness audit --watch`.
//!
//! An event is saved with the position that made it before anyone is told, and is struck off
//! afterwards. So a kill at any moment loses none.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, ensure};
use cowitness_core::audit::{Event, Scope, Watch};
use cowitness_core::fetch::Millis;
use cowitness_core::scan::Blocks;
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};

use super::webhook::Webhook;
use super::{Args, Auditor};
use crate::journal::Journal;
use crate::signals::interrupt;
use crate::store;
use crate::{input, output, pacing};

const MAX_STATE_MIB: u64 = 256;

#[derive(clap::Args)]
#[command(next_help_heading = "Watching")]
pub(super) struct WatchArgs {
    /// Follow the chain until stopped, from the saved position or else from now
    #[arg(long)]
    pub(super) watch: bool,
    /// Where the position is kept [default: cowitness-watch-<network>-<whose>.json]
    #[arg(long, value_name = "FILE", requires = "watch")]
    state: Option<PathBuf>,
    /// POST each violation and each lasting uncertainty here, as JSON [env: COWITNESS_WEBHOOK]
    #[arg(long, value_name = "URL", requires = "watch")]
    webhook: Option<String>,
    /// Time between two looks at the chain
    #[arg(long, value_name = "SECONDS", default_value = "12", value_parser = pacing::seconds, requires = "watch")]
    interval: Duration,
    /// Stay this many blocks behind the newest
    #[arg(long, value_name = "N", default_value_t = 2, requires = "watch")]
    confirmations: u64,
    /// How long to keep looking again at an uncertain settlement before reporting it
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = pacing::seconds, requires = "watch")]
    patience: Duration,
}

#[derive(Serialize, Deserialize)]
struct State {
    #[serde(flatten)]
    watch: Watch,
    unprinted: VecDeque<Event>,
    unposted: VecDeque<Event>,
}

struct Watcher<'a> {
    args: &'a Args,
    auditor: &'a Auditor,
    path: PathBuf,
    state: State,
    journal: Option<Journal>,
    webhook: Option<Webhook>,
    /// The last warning, so that an outage is told once.
    trouble: Option<String>,
}

pub(super) async fn run(args: &Args, auditor: &Auditor) -> anyhow::Result<u8> {
    let url = args
        .watch
        .webhook
        .clone()
        .or(std::env::var("COWITNESS_WEBHOOK").ok().filter(|url| !url.is_empty()));
    let webhook = url.as_deref().map(Webhook::new).transpose()?;
    let path = args.watch.state.clone().unwrap_or_else(|| default_path(auditor));
    let _guard = store::guard(&path)?;
    let state = load(args, auditor, &path).await?;
    let mut last_line = Vec::new();
    let reopen = |path| Journal::reopen(path, |line| line.clone_into(&mut last_line));
    let journal = args.output.json_out.as_deref().map(reopen).transpose()?;
    output::note(&format!(
        "watching {} from block {}; the position is kept in {}",
        auditor.network.title(),
        state.watch.next_block(),
        path.display()
    ));
    let mut watcher = Watcher { args, auditor, path, state, journal, webhook, trouble: None };
    // The last run may have been killed between writing a line and striking it off.
    if watcher
        .state
        .unprinted
        .front()
        .is_some_and(|event| serde_json::to_vec(event).is_ok_and(|line| line == last_line))
    {
        watcher.state.unprinted.pop_front();
    }
    watcher.publish([])?;
    tokio::select! {
        failure = watcher.follow() => failure,
        () = interrupt() => Ok(0),
    }
}

fn default_path(auditor: &Auditor) -> PathBuf {
    let whose = match auditor.scope {
        Scope::Owner(address) | Scope::Solver(address) => format!("{address:#x}"),
        _ => "all".to_owned(),
    };
    format!("cowitness-watch-{}-{whose}.json", auditor.network).into()
}

async fn load(args: &Args, auditor: &Auditor, path: &Path) -> anyhow::Result<State> {
    let Auditor { network, env, scope, .. } = *auditor;
    if path.exists() {
        let advice = || {
            format!(
                "{} is not a saved position; give another --state, or delete it to start afresh",
                path.display()
            )
        };
        let state: State =
            serde_json::from_str(&input::text(path, MAX_STATE_MIB)?).with_context(advice)?;
        ensure!(
            state.watch.is_of(network, env, scope),
            "{} belongs to a watch of another chain, wallet or solver; give another --state",
            path.display()
        );
        return Ok(state);
    }
    let head = auditor.head().await?;
    let first = auditor.first_block(args, head).await?.unwrap_or(head.saturating_add(1));
    Ok(State {
        watch: Watch::new(network, env, scope, first),
        unprinted: VecDeque::new(),
        unposted: VecDeque::new(),
    })
}

impl Watcher<'_> {
    /// It returns only when it can no longer write. A network that fails is waited for.
    async fn follow(&mut self) -> anyhow::Result<u8> {
        loop {
            let swept = self.sweep().await?;
            self.examine_due().await?;
            let posted = self.post().await?;
            let is_behind = swept == Ok(true);
            self.tell_trouble(swept.and(posted).err());
            if !is_behind {
                tokio::time::sleep(self.args.watch.interval.max(Duration::from_millis(50))).await;
            }
        }
    }

    /// Scans the new blocks, and tells whether more are waiting. The inner error is the network's.
    async fn sweep(&mut self) -> anyhow::Result<Result<bool, String>> {
        let (auditor, transport) = (self.auditor, &self.auditor.transport);
        let last = match auditor.head().await {
            Ok(head) => head.saturating_sub(self.args.watch.confirmations),
            Err(error) => return Ok(Err(error.to_string())),
        };
        let sweep = match transport.run(self.state.watch.plan(&transport.sources, last)).await {
            Ok(Some(sweep)) => sweep,
            idle => return Ok(idle.map(|_| false).map_err(|error| error.to_string())),
        };
        let scanned = auditor.scan(sweep.blocks()).await;
        if let Some(Blocks(first, last)) = scanned.gaps.first() {
            return Ok(Err(format!(
                "blocks {first} to {last} could not be scanned ({})",
                scanned.cause.unwrap_or_default()
            )));
        }
        let listed =
            match auditor.listed(Some(self.state.watch.remembered(sweep)), usize::MAX).await {
                Ok(listed) => listed.found,
                Err(error) => return Ok(Err(error.to_string())),
            };
        let dropped = self.state.watch.advance(sweep, &scanned.found, &listed, transport.now());
        self.publish(dropped)?;
        Ok(Ok(sweep.blocks().1 < last))
    }

    async fn examine_due(&mut self) -> anyhow::Result<()> {
        let auditor = self.auditor;
        let patience =
            Millis::try_from(self.args.watch.patience.as_millis()).unwrap_or(Millis::MAX);
        let due = self.state.watch.due(auditor.transport.now());
        let mut results =
            pin!(auditor.pace.in_order(due.into_iter().map(|seen| auditor.examine(seen))));
        while let Some((seen, examined)) = results.next().await {
            let event =
                self.state.watch.conclude(seen, examined, auditor.transport.now(), patience);
            if event.is_some() {
                self.publish(event)?;
            }
        }
        Ok(())
    }

    fn publish(&mut self, events: impl IntoIterator<Item = Event>) -> anyhow::Result<()> {
        for event in events {
            self.state
                .unposted
                .extend((event.is_alert() && self.webhook.is_some()).then(|| event.clone()));
            self.state.unprinted.push_back(event);
        }
        self.save()?;
        while let Some(event) = self.state.unprinted.pop_front() {
            self.args.output.print_event(&event)?;
            self.journal.as_mut().map(|journal| journal.append(&event)).transpose()?;
            self.save()?;
        }
        Ok(())
    }

    async fn post(&mut self) -> anyhow::Result<Result<(), String>> {
        while let (Some(webhook), Some(event)) = (&self.webhook, self.state.unposted.front()) {
            if let Err(cause) = webhook.post(event).await {
                return Ok(Err(format!("the webhook did not take an alert ({cause})")));
            }
            self.state.unposted.pop_front();
            self.save()?;
        }
        Ok(Ok(()))
    }

    fn save(&self) -> anyhow::Result<()> {
        store::write_json(&self.path, &self.state, b" ")
    }

    fn tell_trouble(&mut self, trouble: Option<String>) {
        match (&trouble, &self.trouble) {
            (Some(now), before) if Some(now) != before.as_ref() => {
                output::note(&format!("warning: {now}; trying again"))
            }
            (None, Some(_)) => output::note("working again"),
            _ => {}
        }
        self.trouble = trouble;
    }
}
