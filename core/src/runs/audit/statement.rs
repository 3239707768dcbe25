//! An audit over several chains, whose settlements are told in one order of time.

use std::collections::VecDeque;
use std::pin::pin;
use std::rc::Rc;

use futures_util::StreamExt;
use futures_util::future::join_all;

use super::auditor::{Auditor, Error, News, Plan};
use super::cross_check::CrossCheck;
use super::evidence::EvidenceWriter;
use super::part::Part;
use super::plan::{StatementPlan, not_audited};
use super::prepare::Prepared;
use super::select::Selection;
use crate::audit::statement::Terms;
use crate::audit::{Audit, Event, Examined, Statement};
use crate::protocol::network::Network;
use crate::runs::context::Context;
use crate::runs::machine::Run;
use crate::runs::pace::{Access, Progress};
use crate::scan::{Blocks, Sighting};

/// Finds the plan's settlements on each chain and certifies them. It tells each as an event and as
/// lines of the ledger, oldest first.
///
/// A chain that cannot be searched costs only its own part, and the statement names it. It is an
/// error only if no chain can. If the run is stopped, the statement says how much it left out.
pub fn statement(access: &Access, plan: &StatementPlan) -> Run<News, Result<Statement, Error>> {
    let access = access.clone();
    let split = plan.split(access.certifier.compares_pools);
    let keeps = Keeps { rows: plan.keeps_rows, evidence: plan.saves_evidence };
    Run::new(|context| async move {
        let (terms, plans) = split?;
        draw_up(&context, &access, terms, plans, keeps).await
    })
}

/// The same for one chain, with every row kept.
pub fn once(access: &Access, plan: Plan) -> Run<News, Result<Audit, Error>> {
    let access = access.clone();
    let terms = Terms {
        env: plan.env,
        wallets: Vec::new(),
        partner_cut: None,
        left_out: Vec::new(),
        compares_pools: access.certifier.compares_pools,
    };
    Run::new(|context| async move {
        let keeps = Keeps { rows: true, evidence: false };
        let mut statement = draw_up(&context, &access, terms, vec![plan], keeps).await?;
        statement.chains.pop().map(|chain| chain.audit).ok_or(Error::Stopped)
    })
}

#[derive(Clone, Copy)]
struct Keeps {
    rows: bool,
    evidence: bool,
}

/// One chain's settlements on their way into the statement.
struct Lane {
    part: Part,
    /// Examined, and waiting until no other chain can have an older one.
    ready: VecDeque<(Sighting, Examined)>,
    /// The blocks that were scanned, if every settlement found in them is examined.
    whole: Option<Blocks>,
    cross_check: CrossCheck,
}

struct Writer<'a> {
    context: &'a Context<News>,
    statement: Statement,
    evidence: Option<EvidenceWriter>,
}

async fn draw_up(
    context: &Context<News>,
    access: &Access,
    mut terms: Terms,
    plans: Vec<Plan>,
    keeps: Keeps,
) -> Result<Statement, Error> {
    let selected = select_all(context, access, &mut terms, plans);
    let selected = context.unless_stopped(selected).await.ok_or(Error::Stopped)??;
    let mut chains = Vec::new();
    let mut lanes = Vec::new();
    for (auditor, selection) in selected {
        let Selection { mut chain, sightings, lists, is_limited, unlisted, cross_check } =
            selection;
        if let Some(error) = unlisted {
            chain.audit.add_gap(format!("EthFlow trades, which only the API lists: {error}."));
        }
        let whole = chain.audit.blocks.filter(|_| !is_limited);
        lanes.push(Lane {
            part: Part::new(auditor, sightings, lists),
            ready: VecDeque::new(),
            whole,
            cross_check,
        });
        chains.push(chain);
    }
    let statement = Statement::new(terms, chains, keeps.rows);
    let mut writer =
        Writer { context, statement, evidence: keeps.evidence.then(EvidenceWriter::default) };
    context.emit(News::Started).await;
    writer.write_line(writer.statement.ledger_header()).await?;
    writer.examine_all(&mut lanes).await?;
    for (position, lane) in lanes.iter().enumerate() {
        let mut gaps = lane.part.gaps();
        gaps.extend(writer.add_left_out(lane).await?);
        if let Some(chain) = writer.statement.chains.get_mut(position) {
            gaps.into_iter().for_each(|gap| chain.audit.add_gap(gap));
            if let Some(blocks) = lane.whole {
                lane.part.auditor.find_missed_wins(blocks, &mut chain.audit).await;
            }
        }
    }
    if let Some(evidence) = writer.evidence {
        evidence.finish(context, &writer.statement).await.map_err(Error::Evidence)?;
    }
    Ok(writer.statement)
}

/// Searches all chains at once. Each that fails goes into `terms`.
async fn select_all(
    context: &Context<News>,
    access: &Access,
    terms: &mut Terms,
    plans: Vec<Plan>,
) -> Result<Vec<(Auditor, Selection)>, Error> {
    let is_alone = plans.len() == 1 && terms.left_out.is_empty();
    let select = async |plan| {
        let auditor = Auditor::of_the_past(context.clone(), access, plan);
        let mut selection = auditor.select().await;
        if let Ok(selection) = &mut selection {
            auditor.find_expired(&mut selection.chain.period).await;
        }
        (auditor, selection)
    };
    let mut selected = Vec::new();
    for (auditor, selection) in join_all(plans.into_iter().map(select)).await {
        match selection {
            Ok(selection) => selected.push((auditor, selection)),
            Err(error) if is_alone || matches!(error, Error::NoStart) => return Err(error),
            Err(error) => {
                terms.left_out.push(not_audited(auditor.plan.network, &error.to_string()))
            }
        }
    }
    if selected.is_empty() {
        return Err(Error::Impossible(terms.left_out.join(" ")));
    }
    Ok(selected)
}

impl Writer<'_> {
    /// Ends early if the host stops the run.
    async fn examine_all(&mut self, lanes: &mut [Lane]) -> Result<(), Error> {
        let left = |lanes: &[Lane]| lanes.iter().map(|lane| lane.part.unexamined).sum::<usize>();
        let total = left(lanes);
        let context = self.context;
        let tell =
            |left| context.notify(News::Progress(Progress::settlements(total - left, total)));
        tell(total);
        while let Some(at) =
            lanes.iter().position(|lane| lane.ready.is_empty() && lane.part.has_more())
        {
            let Some(lane) = lanes.get_mut(at) else { break };
            let Some(prepared) = context.unless_stopped(lane.part.prepare_next()).await else {
                break;
            };
            let auditor = Rc::clone(&lane.part.auditor);
            let mut unexamined = prepared.len();
            let examine = async |it: Prepared| (it.seen, auditor.examine(&it).await);
            let mut results =
                pin!(auditor.pace.in_order(context, prepared.into_iter().map(examine)));
            while let Some(Some((seen, mut examined))) =
                context.unless_stopped(results.next()).await
            {
                unexamined -= 1;
                self.save_bundle(auditor.plan.network, seen, &mut examined).await?;
                if let Some(lane) = lanes.get_mut(at) {
                    lane.part.note(&examined);
                    lane.cross_check.note(&examined);
                    lane.ready.extend([(seen, examined)]);
                }
                let is_due = |(other, lane): (usize, &Lane)| {
                    lane.part.has_more() || (other == at && unexamined > 0)
                };
                let due: Vec<_> = lanes.iter().enumerate().map(is_due).collect();
                self.write_oldest(lanes, &due).await?;
                tell(left(lanes));
            }
            let due: Vec<_> = lanes.iter().map(|lane| lane.part.has_more()).collect();
            if unexamined > 0 {
                break;
            }
            self.write_oldest(lanes, &due).await?;
            tell(left(lanes));
        }
        self.write_oldest(lanes, &[]).await
    }

    /// Writes settlements in order of time, until a chain that has more `due` has none ready.
    async fn write_oldest(&mut self, lanes: &mut [Lane], due: &[bool]) -> Result<(), Error> {
        while !lanes.iter().zip(due).any(|(lane, is_due)| *is_due && lane.ready.is_empty()) {
            let time =
                |lane: &&mut Lane| lane.ready.front().and_then(|it| it.1.row()?.block_time.clone());
            let oldest = lanes.iter_mut().filter(|lane| !lane.ready.is_empty()).min_by_key(time);
            let Some(lane) = oldest else { break };
            if let Some((seen, examined)) = lane.ready.pop_front() {
                self.write(lane.part.auditor.plan.network, seen, examined).await?;
            }
        }
        Ok(())
    }

    /// Takes the bundle out of `examined`, since it is far larger than the row.
    async fn save_bundle(
        &mut self,
        network: Network,
        seen: Sighting,
        examined: &mut Examined,
    ) -> Result<(), Error> {
        match (examined.bundle.take().filter(|_| examined.row().is_some()), &mut self.evidence) {
            (Some(bundle), Some(evidence)) => evidence
                .save_bundle(self.context, network, seen, &bundle)
                .await
                .map_err(Error::Evidence),
            _ => Ok(()),
        }
    }

    async fn write(
        &mut self,
        network: Network,
        seen: Sighting,
        examined: Examined,
    ) -> Result<(), Error> {
        if let Some(row) = examined.row() {
            self.context.notify(News::Event(Event::settlement(row.clone()).into()));
            self.evidence.iter_mut().for_each(|evidence| evidence.list(network, seen, row));
        }
        for line in self.statement.add(network, examined) {
            self.write_line(line).await?;
        }
        Ok(())
    }

    async fn write_line(&mut self, line: String) -> Result<(), Error> {
        if let Some(evidence) = &mut self.evidence {
            evidence.add_line(self.context, &line).await.map_err(Error::Evidence)?;
        }
        self.context.emit(News::Ledger(line)).await;
        Ok(())
    }

    /// Adds the settlements that only a record led to, and gives the gaps that they show.
    async fn add_left_out(&mut self, lane: &Lane) -> Result<Vec<String>, Error> {
        let auditor = &lane.part.auditor;
        let (left_out, gaps) = lane.cross_check.finish(auditor).await;
        for seen in left_out {
            let mut examined = auditor.examine(&Prepared::bare(seen)).await;
            self.save_bundle(auditor.plan.network, seen, &mut examined).await?;
            self.write(auditor.plan.network, seen, examined).await?;
        }
        Ok(gaps)
    }
}
