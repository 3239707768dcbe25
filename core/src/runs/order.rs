//! Following one order: its whole report, or the receipt of its fill as soon as there is one.

use std::cell::OnceCell;
use std::pin::pin;

use futures_util::StreamExt;

use super::context::Context;
use super::fetching::Fetcher;
use super::machine::Run;
use super::pace::{Access, Progress};
use crate::certify::{self, Bundle, Certifier, Subject};
use crate::fetch::Millis;
use crate::order::found::{Found, ListedFill};
use crate::order::unfilled::Diagnosis;
use crate::order::{self, Certified, Error, Report, certified_fills};

/// The most settlements of one order that are certified. Older ones are taken from the API.
const MAX_CERTIFIED: usize = 500;

/// Reports on the order or TWAP that `subject` leads to: an order's uid, or a transaction that
/// placed or filled it. If the run is stopped, the report says what it left out.
pub fn report(access: &Access, subject: Subject) -> Run<Progress, Result<Report, Error>> {
    let access = access.clone();
    Run::new(|context| async move {
        let fetcher = Fetcher::new(&context, &access.sources, access.time_limit);
        let finding = fetcher.run(Found::look_up(&access.sources, subject, context.now()));
        let found = context.unless_stopped(finding).await.ok_or(Error::Stopped)??;
        // Nodes that have not given even their newest block are not waited for with patience.
        let patient =
            found.head.map(|_| access.fetcher(&context, found.place.network).of_the_past());
        let fetcher = patient.unwrap_or(fetcher);
        let certified = certify_fills(&context, &access, &fetcher, &found).await;
        let progress = order::Progress::new(found, certified);
        let diagnosis =
            context.unless_stopped(fetcher.run(progress.diagnose(&access.sources))).await;
        Ok(progress.into_report(diagnosis.unwrap_or_else(Diagnosis::skipped)))
    })
}

/// One result for each listed fill, in their order.
async fn certify_fills(
    context: &Context<Progress>,
    access: &Access,
    fetcher: &Fetcher<Progress>,
    found: &Found,
) -> Vec<Certified> {
    let (older, newest) = found.fills.split_at(found.fills.len().saturating_sub(MAX_CERTIFIED));
    let past_limit =
        format!("only the newest {MAX_CERTIFIED} settlements of an order are certified");
    let mut all: Vec<_> =
        older.iter().map(|fill| Certified::unchecked(fill, &past_limit)).collect();
    let outage = OnceCell::new();
    let certify = async |fill: &ListedFill| {
        if let Some(error) = outage.get() {
            return certified_fills(fill, Err(error));
        }
        let result =
            fetcher.run(access.certifier.start(&access.sources, found.subject_of(fill))).await;
        if let (None, Err(error @ certify::Error::NodeUnreachable(_))) = (found.head, &result) {
            outage.get_or_init(|| error.clone());
        }
        certified_fills(fill, result.as_ref().map(Bundle::certificate))
    };
    let mut results = pin!(access.pace.in_order(context, newest.iter().map(certify)));
    for (done, fill) in newest.iter().enumerate() {
        context.notify(Progress::settlements(done, newest.len()));
        let result = context.unless_stopped(results.next()).await.flatten();
        all.push(result.unwrap_or_else(|| Certified::unchecked(fill, "the run was stopped")));
    }
    all
}

/// The time between two looks at an order that is waited for.
const POLL: Millis = 4_000;
/// How long a new order may be unknown to the API, whose reads can lag behind its writes.
const PLACING: Millis = 20_000;

/// Certifies the newest fill of an order, and waits up to `wait` milliseconds for there to be one.
///
/// A fresh settlement's record may be hidden for a few blocks, and that is waited for too. An order
/// that ends unfilled is [`certify::Error::Unfilled`] at once.
pub fn receipt(
    access: &Access,
    order: Subject,
    wait: Millis,
) -> Run<Progress, Result<Bundle, Error>> {
    let access = access.clone();
    Run::new(|context| async move {
        let fetcher = Fetcher::new(&context, &access.sources, access.time_limit);
        let waiting =
            wait_for_receipt(&context, &fetcher, access.certifier, order.as_order()?, wait);
        Ok(context.unless_stopped(waiting).await.ok_or(Error::Stopped)??)
    })
}

async fn wait_for_receipt(
    context: &Context<Progress>,
    fetcher: &Fetcher<Progress>,
    certifier: Certifier,
    mut subject: Subject,
    wait: Millis,
) -> Result<Bundle, certify::Error> {
    let began = context.now();
    let has_time =
        |limit: Millis| context.now().saturating_add(POLL) <= began.saturating_add(limit);
    while has_time(wait) {
        match fetcher.run_afresh(order::watch::look(&fetcher.sources, subject)).await {
            Ok((network, is_waiting)) => {
                subject.network = Some(network);
                if !is_waiting {
                    break;
                }
            }
            Err(certify::Error::UnknownOrder(_)) if has_time(PLACING) => {}
            Err(certify::Error::ApiUnreachable(_)) => {}
            Err(error) => return Err(error),
        }
        context.sleep(POLL).await;
    }
    loop {
        let result = fetcher.run(certifier.start(&fetcher.sources, subject)).await;
        let is_early = match &result {
            Ok(bundle) => bundle.certificate().awaits_record(),
            // The API has seen the fill, and the node has not.
            Err(certify::Error::UnknownTransaction(_)) => true,
            Err(_) => false,
        };
        if !is_early || !has_time(wait) {
            return result;
        }
        context.sleep(2 * POLL).await;
    }
}
