//! A list of settlements as a run: each is certified into a folder, with a journal to resume from.

mod list;
mod resume;
mod summary;

use std::pin::pin;

use futures_util::StreamExt;

pub use self::list::List;
use self::list::{Done, Task};
pub use self::summary::Summary;
use super::context::Context;
use super::fetching::Fetcher;
use super::json::store_json;
use super::machine::{Place, Run};
use super::pace::{Access, Progress};
use crate::audit::Row;
use crate::certify::{self, Bundle, Verdict, certify};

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
        (line, task, fetcher.run(certify(&fetcher.sources, task.subject)).await)
    });
    let mut results = pin!(access.pace.as_ready(context, work));
    let mut finished = 0;
    tell(finished);
    while let Some(Some((line, task, result))) = context.unless_stopped(results.next()).await {
        let done = store(context, list, task, result, with_bundles).await?;
        context.emit(News::Journal(task.journal_line(&done)?)).await;
        if let Some(remark) = remark(&done.row) {
            context.notify(News::Text(format!("line {line}: {remark}")));
        }
        list.finish(task, done);
        finished += 1;
        tell(finished);
    }
    Ok(())
}

async fn store(
    context: &Context<News>,
    list: &mut List,
    task: Task,
    result: Result<Bundle, certify::Error>,
    with_bundle: bool,
) -> Result<Done, String> {
    let bundle = match result {
        Ok(bundle) => bundle,
        Err(error) => return Ok(Done::failed(Some(task.subject), error.to_string())),
    };
    let certificate = bundle.certificate();
    let name = list.claim_file(certificate);
    if with_bundle {
        store_json(context, Place::Output.key(bundle_file(&name)), &bundle).await?;
    }
    store_json(context, Place::Output.key(&name), certificate).await?;
    Ok(Done { file: Some(name), row: Row::new(certificate, task.scope()) })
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
