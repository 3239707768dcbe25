//! A list of settlements as a run: each is certified into a folder, with a journal to resume from.

mod list;
mod resume;
mod summary;

use std::pin::pin;

use futures_util::StreamExt;

pub use self::list::List;
use self::list::{Done, Task, unique_file};
pub use self::summary::Summary;
use super::context::Context;
use super::fetching::Fetcher;
use super::json::store_json;
use super::machine::{Place, Run};
use super::pace::{Access, Progress};
use crate::audit::Row;
use crate::certify::{self, Bundle, Certificate, Target, Verdict, certify};

/// What a batch tells on its way.
#[derive(Debug)]
#[non_exhaustive]
pub enum News {
    /// How far it has got.
    Progress(Progress),
    /// A line for the user: the size of the list, or a row that failed or is a violation.
    Text(String),
    /// A line for the journal, from which [`List::resume`] learns that a row is done.
    Journal(String),
}

/// Certifies each row of `list` that is not done yet, and stores its certificate in
/// [`Place::Output`], as well as its bundle if `with_bundles`.
pub fn batch(access: &Access, mut list: List, with_bundles: bool) -> Run<News, Summary> {
    let access = access.clone();
    Run::new(|context| async move {
        list.opening().into_iter().for_each(|line| context.notify(News::Text(line)));
        let failure = certify_all(&context, &access, &mut list, with_bundles).await.err();
        Summary::new(list, failure)
    })
}

/// It ends early if the host stops the run, or with an error if a file cannot be stored.
async fn certify_all(
    context: &Context<News>,
    access: &Access,
    list: &mut List,
    with_bundles: bool,
) -> Result<(), String> {
    let fetcher = &Fetcher::new(context, &access.sources, access.time_limit).patient();
    let open = list.open_tasks();
    let total = open.len();
    let tell = |done| context.notify(News::Progress(Progress::settlements(done, total)));
    let work = open.into_iter().map(|(line, task)| async move {
        let result = fetcher.run(certify(&fetcher.sources, task.subject)).await;
        let earlier = earlier_fills(context, fetcher, task, &result, with_bundles).await;
        (line, task, result, earlier)
    });
    let mut results = pin!(access.pace.as_ready(context, work));
    let mut finished = 0;
    tell(finished);
    while let Some(Some((line, task, result, earlier))) =
        context.unless_stopped(results.next()).await
    {
        let name = |certificate: &Certificate| list.claim_file(certificate);
        let mut done = store(context, task, result, with_bundles, name).await?;
        done.earlier_fills = earlier?;
        context.emit(News::Journal(task.journal_line(&done)?)).await;
        for remark in done.settlements().filter_map(|done| remark(&done.row)) {
            context.notify(News::Text(format!("line {line}: {remark}")));
        }
        list.finish(task, done);
        finished += 1;
        tell(finished);
    }
    Ok(())
}

/// Certifies and stores the other settlements of an order, which stands for all of its fills.
async fn earlier_fills(
    context: &Context<News>,
    fetcher: &Fetcher<News>,
    task: Task,
    newest: &Result<Bundle, certify::Error>,
    with_bundles: bool,
) -> Result<Vec<Done>, String> {
    let subjects = match (task.subject.target, newest) {
        (Target::Order { .. }, Ok(bundle)) => bundle.certificate().other_fills(),
        _ => Vec::new(),
    };
    let mut earlier = Vec::new();
    for subject in subjects {
        let result = fetcher.run(certify(&fetcher.sources, subject)).await;
        earlier.push(
            store(context, Task { subject, ..task }, result, with_bundles, unique_file).await?,
        );
    }
    Ok(earlier)
}

async fn store(
    context: &Context<News>,
    task: Task,
    result: Result<Bundle, certify::Error>,
    with_bundle: bool,
    name: impl FnOnce(&Certificate) -> String,
) -> Result<Done, String> {
    let bundle = match result {
        Ok(bundle) => bundle,
        Err(error) => return Ok(Done::failed(Some(task.subject), error.to_string())),
    };
    let certificate = bundle.certificate();
    let name = name(certificate);
    if with_bundle {
        store_json(context, Place::Output.key(bundle_file(&name)), &bundle).await?;
    }
    store_json(context, Place::Output.key(&name), certificate).await?;
    let row = Row::new(certificate, task.scope());
    Ok(Done { file: Some(name), row, earlier_fills: Vec::new() })
}

/// Where the bundle of the certificate in `file` lies.
fn bundle_file(file: &str) -> String {
    format!("bundles/{file}")
}

/// What the user should hear of a row at once.
fn remark(row: &Row) -> Option<String> {
    match (row.verdict(), row.error(), row.warnings_in_brief()) {
        (Some(Verdict::Violation), ..) => Some(format!("VIOLATION {}", row.tx_hash()?)),
        (_, Some(error), _) => Some(format!("ERROR {error}")),
        (_, _, Some(warnings)) => Some(format!("WARNING {warnings} in {}", row.tx_hash()?)),
        _ => None,
    }
}
