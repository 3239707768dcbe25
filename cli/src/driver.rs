//! The loop that carries out a run's steps.

use std::pin::pin;

use anyhow::bail;
use bytes::Bytes;
use cowitness_core::runs::{Key, Run, SolveCall, Solved, Step};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::task::JoinSet;

use crate::output;
use crate::signals::{self, Signals};
use crate::transport::{InFlight, Transport, joined};

/// A command's part in its run: where its files are, and how it shows the news.
pub(crate) trait Host<E> {
    /// An error ends the run at once.
    fn emit(&mut self, news: E) -> anyhow::Result<()>;
    /// `None` if nothing is stored under `key`.
    fn load(&mut self, key: &Key) -> anyhow::Result<Option<Bytes>>;
    fn store(&mut self, key: &Key, bytes: Bytes) -> anyhow::Result<()>;

    fn append(&mut self, key: &Key, _line: &str) -> anyhow::Result<()> {
        bail!("this command has no file of lines for {key:?}")
    }

    fn list(&mut self, folder: &Key) -> anyhow::Result<Vec<String>> {
        bail!("this command has no folder for {folder:?}")
    }

    /// Starts the call at once. The result ends when every solver has been heard.
    fn solve(&mut self, _call: SolveCall) -> anyhow::Result<BoxFuture<'static, Solved>> {
        bail!("this command has no solvers")
    }

    /// Whether the run has no end of its own, and so must stop once nobody reads its output.
    fn is_watch(&self) -> bool {
        false
    }
}

/// How a run ended.
pub(crate) struct Ended<T> {
    pub(crate) result: T,
    /// The exit code that a shell gives for the signal that stopped it, if one did.
    pub(crate) signal: Option<u8>,
}

/// Drives `run` to its end. Ctrl-C stops it, and it then still gives its result.
pub(crate) async fn drive<E, T>(
    mut run: Run<E, T>,
    transport: &Transport,
    host: &mut impl Host<E>,
) -> anyhow::Result<Ended<T>> {
    let mut signals = Signals::listen()?;
    let mut signal = None;
    let mut in_flight = InFlight::new(transport);
    let mut reader_gone = pin!(signals::reader_gone().fuse());
    let mut solving = JoinSet::new();
    let explained = |error: anyhow::Error| format!("{error:#}");
    loop {
        let mut caught = None;
        match in_flight.next_step(&mut run) {
            Step::Done(result) => return Ok(Ended { result, signal }),
            Step::Load(id, key) => run.loaded(id, host.load(&key).map_err(explained)),
            Step::Store(id, key, bytes) => {
                run.stored(id, host.store(&key, bytes).map_err(explained))
            }
            Step::Append(id, key, line) => {
                run.stored(id, host.append(&key, &line).map_err(explained))
            }
            Step::List(id, key) => run.listed(id, host.list(&key).map_err(explained)),
            Step::Solve(id, call) => {
                solving.spawn(host.solve(call)?.map(move |solved| (id, solved)));
            }
            Step::Emit(news) => {
                host.emit(news)?;
                if host.is_watch() && output::has_lost_reader() {
                    run.stop();
                }
                // A run from disk never waits, and would otherwise not notice a signal.
                tokio::task::yield_now().await;
                caught = signals.next().now_or_never();
            }
            Step::Wait(until) => {
                tokio::select! {
                    () = in_flight.wait(&mut run, until) => {}
                    Some(done) = solving.join_next() => {
                        let (id, solved) = joined(done);
                        run.solved(id, solved);
                    }
                    () = &mut reader_gone, if host.is_watch() => run.stop(),
                    code = signals.next() => caught = Some(code),
                }
            }
            _ => bail!("the run asks for a step that this program does not know"),
        }
        while let Some((id, solved)) = solving.try_join_next().map(joined) {
            run.solved(id, solved);
        }
        if caught.is_some() {
            signal = caught;
            run.stop();
        }
    }
}
