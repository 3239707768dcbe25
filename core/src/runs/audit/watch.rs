//! An audit that follows the chain.
//!
//! An event is saved with the position that made it before anyone is told, and is struck off
//! afterwards. So a kill at any moment loses none.

use std::cell::Cell;
use std::convert::Infallible;
use std::pin::pin;

use futures_util::StreamExt;

use super::auditor::{Auditor, Error, News, Plan};
use super::position_file::{Change, PositionFile, State};
use super::webhook::{self, Outbox, Round};
use crate::audit::wins::{self, WinWatch};
use crate::audit::{AlertOn, Event, Named, Scope, Watch, Whereabouts};
use crate::fetch::Millis;
use crate::runs::follow::{Follower, Look, Outage};
use crate::runs::machine::Run;
use crate::runs::pace::Access;
use crate::scan::{Blocks, Sighting};

/// How a watch follows the chain and tells its events. It has no `Debug`, because the webhook's URL
/// may hold a key.
#[derive(Clone)]
#[non_exhaustive]
pub struct WatchPlan {
    /// The time between two looks at the chain.
    pub interval: Millis,
    /// How many blocks to stay behind the newest.
    pub confirmations: u64,
    /// How long to keep looking again at an uncertain settlement before telling it.
    pub patience: Millis,
    /// The URL to POST each alert to.
    pub webhook: Option<String>,
    /// What raises an alert.
    pub alert_on: AlertOn,
    /// What messages call the file that the host keeps as [`Place::Position`](crate::runs::Place::Position).
    pub position_name: String,
    /// The last line of the host's own file of events. It is not told again.
    pub last_line: Vec<u8>,
}

impl Default for WatchPlan {
    fn default() -> Self {
        Self {
            interval: 12_000,
            confirmations: 2,
            patience: 600_000,
            webhook: None,
            alert_on: AlertOn::default(),
            position_name: "the position file".to_owned(),
            last_line: Vec::new(),
        }
    }
}

/// Follows the chain until it is stopped, from the saved position or else from the plan's start.
/// A node, an API or a webhook that fails is waited for.
pub fn watch(access: &Access, plan: Plan, options: WatchPlan) -> Run<News, Result<(), Error>> {
    Run::new(|context| {
        let auditor = Auditor::new(context, access, plan);
        async move {
            match follow(&auditor, &options).await {
                Err(Error::Stopped) => Ok(()),
                Err(error) => Err(error),
            }
        }
    })
}

async fn follow(auditor: &Auditor, options: &WatchPlan) -> Result<Infallible, Error> {
    let Plan { network, env, scope, .. } = auditor.plan;
    let mut state = auditor.unless_stopped(load(auditor, options)).await??;
    let first = state.watch.next_block();
    if matches!(scope, Scope::Solver(_)) {
        state.watch.wins.get_or_insert_with(|| WinWatch::new(first));
    }
    auditor.context.notify(News::Started);
    auditor.context.notify(News::Note(format!(
        "watching {} from block {first}; the position is kept in {}",
        network.title(),
        options.position_name
    )));
    let follower = Follower {
        network,
        filter: scope.filter(env),
        confirmations: options.confirmations,
        interval: options.interval,
        workers: auditor.pace.scans_at_once(),
        newest: Cell::default(),
    };
    let mut watcher = Watcher {
        auditor,
        options,
        follower,
        remembered_from: state.watch.position.horizon(),
        state,
        file: PositionFile::new(&auditor.context),
        outbox: Outbox::default(),
    };
    let Err(error) = watcher.run().await;
    if matches!(error, Error::Stopped) {
        watcher.file.write_afresh(&watcher.state).await?;
    }
    Err(error)
}

/// The saved state, or else a new one.
async fn load(auditor: &Auditor, options: &WatchPlan) -> Result<State, Error> {
    let Plan { network, env, scope, start, .. } = auditor.plan;
    if let Some(saved) = auditor.context.load(PositionFile::key()).await.map_err(Error::Position)? {
        let mut state = resume(&saved, &auditor.plan, options).map_err(Error::Position)?;
        state.watch.resume_at(auditor.context.now());
        return Ok(state);
    }
    let head = auditor.head().await?;
    let first = match start {
        Some(start) => auditor.first_block(start, head).await?,
        None => head.saturating_add(1),
    };
    let mut watch = Watch::new(network, env, scope, first);
    watch.others.extend(&auditor.plan.others);
    Ok(State::new(watch))
}

fn resume(saved: &[u8], plan: &Plan, options: &WatchPlan) -> Result<State, String> {
    let name = &options.position_name;
    let mut state = State::read(saved).map_err(|cause| {
        format!(
            "{name} is not a saved position; give another --state, or delete it to start afresh: {cause}"
        )
    })?;
    if !state.watch.is_of_all(plan.network, plan.env, plan.scope, &plan.others) {
        return Err(format!(
            "{name} belongs to a watch of another chain, wallet or solver; give another --state"
        ));
    }
    // The last run may have been killed between writing a line and striking it off.
    if let Ok(written) = serde_json::from_slice::<Event>(&options.last_line)
        && state.unprinted.front().is_some_and(|event| event.is_same_as(&written))
    {
        state.unprinted.pop_front();
    }
    Ok(state)
}

/// Why a step came to nothing this round. It is tried again in the next.
type Trouble = String;

struct Watcher<'a> {
    auditor: &'a Auditor,
    options: &'a WatchPlan,
    follower: Follower,
    state: State,
    /// The state holds every settlement that has been found from this block on.
    remembered_from: u64,
    file: PositionFile,
    outbox: Outbox,
}

impl Watcher<'_> {
    async fn run(&mut self) -> Result<Infallible, Error> {
        let auditor = self.auditor;
        self.publish(Vec::new()).await?;
        let mut outage = Outage::default();
        loop {
            let swept = self.sweep().await?;
            // A node that has just failed, or serves another chain, would show every win as missed.
            let followed = if swept.is_ok() { self.follow_wins().await? } else { Ok(false) };
            self.examine_due().await?;
            self.post_alerts().await?;
            let is_behind = swept == Ok(true) || followed == Ok(true);
            if let Some(note) =
                outage.update(swept.and(followed).err().or_else(|| self.outbox.trouble()))
            {
                auditor.context.notify(News::Note(note));
            }
            auditor.unless_stopped(self.follower.rest(&auditor.context, is_behind)).await?;
        }
    }

    /// Takes in the new blocks, and tells whether more are waiting.
    async fn sweep(&mut self) -> Result<Result<bool, Trouble>, Error> {
        let (look, listed) = match self.auditor.unless_stopped(self.look()).await? {
            Ok(Some(found)) => found,
            Ok(None) => return Ok(Ok(false)),
            Err(trouble) => return Ok(Err(trouble)),
        };
        let now = self.auditor.context.now();
        let dropped = self.state.watch.advance(look.sweep, &look.scanned.found, &listed, now);
        self.remembered_from = self.state.watch.position.horizon();
        if look.sweep.first_undone().is_none() {
            // All that is in new blocks is waiting, and so is kept even beyond the horizon.
            self.remembered_from = self.remembered_from.min(look.sweep.new_blocks().0);
        }
        self.publish(dropped).await?;
        Ok(Ok(look.is_behind))
    }

    /// The logs of the new blocks and the API's list for them, or nothing unless both are whole.
    async fn look(&self) -> Result<Option<(Look, Vec<Sighting>)>, Trouble> {
        let watch = &self.state.watch;
        let look = self.follower.look(&self.auditor.fetcher, &watch.position).await;
        let Some(look) = look.map_err(|error| error.to_string())? else { return Ok(None) };
        if let Some(gap) = look.gap() {
            return Err(gap);
        }
        let listed = self.auditor.listed(Some(watch.remembered(look.sweep)), usize::MAX).await;
        Ok(Some((look, listed.map_err(|error| error.to_string())?.found)))
    }

    /// Tells of a solver's missed wins at once, and whether more auctions are waiting.
    async fn follow_wins(&mut self) -> Result<Result<bool, Trouble>, Error> {
        let auditor = self.auditor;
        let (Some(mut wins), Some((newest, _))) =
            (self.state.watch.wins.clone(), self.follower.newest.get())
        else {
            return Ok(Ok(false));
        };
        let round = wins::Round {
            network: auditor.plan.network,
            head: newest.saturating_sub(self.options.confirmations),
            now: auditor.context.now(),
            alert_on: self.options.alert_on,
        };
        let followed = auditor.unless_stopped(auditor.follow_wins(&mut wins, round)).await?;
        if self.state.watch.wins.as_ref() != Some(&wins) || !followed.findings.is_empty() {
            self.state.watch.wins = Some(wins);
            let events =
                followed.findings.into_iter().map(|it| self.state.watch.number(it)).collect();
            self.publish(events).await?;
            self.post_alerts().await?;
        }
        Ok(followed.trouble.map_or(Ok(followed.is_behind), Err))
    }

    async fn examine_due(&mut self) -> Result<(), Error> {
        let auditor = self.auditor;
        let examine = |seen: Sighting| {
            // A kept answer may be the very cause of the doubt.
            let is_doubted = self.state.watch.is_doubted(seen);
            async move {
                let examination = auditor.examination(seen);
                let examined = if is_doubted {
                    auditor.fetcher.run_afresh(examination).await
                } else {
                    auditor.fetcher.run(examination).await
                };
                (seen, examined)
            }
        };
        let work: Vec<_> =
            self.state.watch.due(auditor.context.now()).into_iter().map(examine).collect();
        let mut results = pin!(auditor.pace.in_order(&auditor.context, work));
        while let Some((seen, examined)) = auditor.unless_stopped(results.next()).await? {
            self.add_unlogged(&examined.named).await?;
            let now = auditor.context.now();
            let event = self.state.watch.conclude(seen, examined, now, self.options.patience);
            if let Some(event) = event {
                self.publish(vec![event]).await?;
            }
        }
        Ok(())
    }

    /// Takes in the settlements that a record names and that the logs of scanned blocks left out.
    async fn add_unlogged(&mut self, named: &[Named]) -> Result<(), Error> {
        let auditor = self.auditor;
        let watch = &mut self.state.watch;
        let scanned = Blocks(self.remembered_from, watch.next_block().saturating_sub(1));
        for named in named {
            if !watch.has_seen(named.tx)
                && let Whereabouts::Within(seen) =
                    auditor.unless_stopped(auditor.locate(*named, scanned)).await?
            {
                watch.add_unlogged(seen, auditor.context.now());
            }
        }
        Ok(())
    }

    /// Saves the position with `events`, and then tells the host all that it has not been told.
    async fn publish(&mut self, mut events: Vec<Event>) -> Result<(), Error> {
        let has_solver = self.state.watch.wins.is_some();
        events.iter_mut().for_each(|event| self.options.alert_on.sift(event, has_solver));
        let has_webhook = self.options.webhook.is_some();
        self.state.queue(events.clone(), has_webhook);
        let change = Change::Found { watch: self.state.watch.take_change(), events, has_webhook };
        self.file.note(&change, &self.state).await?;
        while let Some(event) = self.state.unprinted.pop_front() {
            self.auditor.context.emit(News::Event(event.into())).await;
            self.file.note(&Change::Printed, &self.state).await?;
        }
        Ok(())
    }

    async fn post_alerts(&mut self) -> Result<(), Error> {
        let Some(url) = &self.options.webhook else { return Ok(()) };
        let mut round = Round::default();
        while let Some(alert) = self.outbox.next(&mut round, &self.state.unposted) {
            let posted = webhook::post(&self.auditor.context, url, alert);
            if let Err(refusal) = self.auditor.unless_stopped(posted).await? {
                self.outbox.note_refusal(&mut round, alert, refusal);
                continue;
            }
            let sequence = alert.sequence;
            self.outbox.note_taken(sequence);
            self.state.strike_off(sequence);
            self.file.note(&Change::Posted(sequence), &self.state).await?;
        }
        Ok(())
    }
}
