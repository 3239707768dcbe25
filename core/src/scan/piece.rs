//! One call for logs to one node, and what its answer means.

use alloy_primitives::B256;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::blocks::Blocks;
use super::filter::{Filter, Sighting};
use crate::fetch::LogHabits;
use crate::fetch::evidence::{Evidence, Outcome, Pending};
use crate::fetch::need::{Need, Nodes};
use crate::wire::lenient::Number;
use crate::wire::logs::Logs;

/// A node that refuses so few blocks, while it names a higher limit, is refusing every range.
const TOO_FEW_TO_REFUSE: u64 = 8;

/// What a node made of a range of blocks.
pub(super) enum Answer {
    Found(Vec<Sighting>),
    /// Refused as too wide. `span` should do, and `is_named` if that is the node's stated limit.
    TooWide {
        span: u64,
        is_named: bool,
    },
    /// The node's newest block is this one, which is before the end of the range.
    Behind(u64),
    /// Failed for no stated reason, while a single block of it works.
    Troubled,
    /// It refuses every range, in these words.
    Refuses(String),
    Failed(String),
}

/// An answer, and what else the node showed on the way.
pub(super) struct Reply {
    pub(super) answer: Answer,
    pub(super) head: Option<u64>,
    /// Whether it lacks the receipts of the first block, if that was tested.
    pub(super) lacks_receipts: Option<bool>,
}

/// A call for the logs of some blocks.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub(super) nodes: Nodes,
    pub(super) filter: Filter,
    pub(super) blocks: Blocks,
    pub(super) habits: LogHabits,
    /// Whether the chain has other nodes, one of which may have announced the last block.
    pub(super) has_rivals: bool,
    /// Whether to give up soon, since another node can be asked instead.
    pub(super) is_hurried: bool,
}

impl Call {
    pub(super) fn make(self, evidence: &Evidence<'_>) -> Result<Reply, Pending> {
        let reply = |answer, head| Reply { answer, head, lacks_receipts: None };
        let mut head = self.habits.head;
        // A node that is behind answers `[]` for blocks that it has not seen.
        if self.has_rivals && head < Some(self.blocks.1) {
            head = match self.ask(evidence, self.nodes.newest_block())? {
                Ok(number) => number.small(),
                Err(cause) => return Ok(reply(Answer::Failed(cause.to_owned()), None)),
            };
            if let Some(newest) = head.filter(|newest| *newest < self.blocks.1) {
                return Ok(reply(Answer::Behind(newest), head));
            }
        }
        let answer = self.logs(evidence)?;
        let is_old = |from: u64| from <= self.blocks.0;
        let known = [self.habits.has_logs_from, self.habits.has_receipts_from];
        let needs_test = !known.into_iter().flatten().any(is_old)
            && matches!(&answer, Answer::Found(found) if !found.iter().any(|it| is_old(it.block)));
        let test = needs_test.then(|| lacks_receipts(evidence, self.nodes, self.blocks.0));
        Ok(Reply { answer, head, lacks_receipts: test.transpose()? })
    }

    fn ask<'a, T: 'static>(
        self,
        evidence: &Evidence<'a>,
        need: Need<T>,
    ) -> Result<Result<&'a T, &'a str>, Pending> {
        let need = if self.is_hurried { need.optional() } else { need };
        Ok(match evidence.ask(&need)? {
            Outcome::Found(fact) => Ok(fact),
            Outcome::Absent => Err("the node answered null"),
            Outcome::Unavailable(cause) => Err(cause),
        })
    }

    fn logs(self, evidence: &Evidence<'_>) -> Result<Answer, Pending> {
        let Self { nodes, blocks, .. } = self;
        let filter = self.filter.since(evidence, nodes, blocks.0)?;
        let ask = |blocks| self.ask(evidence, filter.logs(nodes, blocks));
        let cause = match ask(blocks)? {
            Ok(Logs::Found(logs)) => return Ok(Answer::Found(filter.sightings(logs, blocks))),
            Ok(Logs::Refused(message)) => return Ok(refusal(message, blocks.count())),
            Err(cause) => cause,
        };
        // Halving helps only if the node gives logs at all, and never against a rate limit.
        let may_split = !self.is_hurried
            && blocks.count() > 1
            && !evidence.is_rate_limited(&filter.logs(nodes, blocks));
        let gives = |block| Ok(matches!(ask(Blocks(block, block))?, Ok(Logs::Found(_))));
        let works = may_split && (gives(blocks.1)? || gives(blocks.0)?);
        Ok(if works { Answer::Troubled } else { Answer::Failed(cause.to_owned()) })
    }
}

/// Whether a node has a transaction in `block` and no receipt for it. Logs are kept in receipts, so
/// its empty answer then means nothing.
fn lacks_receipts(evidence: &Evidence<'_>, nodes: Nodes, block: u64) -> Result<bool, Pending> {
    #[derive(Deserialize)]
    struct Named {
        hash: B256,
    }
    let place = json!([format!("{block:#x}"), "0x0"]);
    let first = nodes.rpc::<Named>("eth_getTransactionByBlockNumberAndIndex", place);
    let Some(first) = evidence.ask(&first.optional())?.found() else { return Ok(false) };
    let receipt = nodes.rpc::<IgnoredAny>("eth_getTransactionReceipt", json!([first.hash]));
    Ok(matches!(evidence.ask(&receipt.optional())?, Outcome::Absent))
}

/// What to do about a node that calls `refused` blocks too many.
fn refusal(message: &str, refused: u64) -> Answer {
    let lowercase = message.to_ascii_lowercase();
    let counts_logs =
        ["results", "logs matched", "response size"].iter().any(|it| lowercase.contains(it));
    let is_smaller = |span: &u64| (1..refused).contains(span);
    let suggested = message.rsplit_once('[').and_then(|(_, range)| match numbers(range)[..] {
        [first, last] => Some(Blocks(first, last).count()),
        _ => None,
    });
    let limits = if counts_logs { Vec::new() } else { numbers(&message.replace(',', "")) };
    let span = match suggested {
        Some(span) => Some(span).filter(is_smaller),
        None => limits.iter().copied().filter(is_smaller).max(),
    };
    let is_below_its_limit = limits.iter().any(|limit| *limit > refused);
    match span {
        Some(span) => Answer::TooWide { span, is_named: !counts_logs },
        None if is_below_its_limit && refused <= TOO_FEW_TO_REFUSE => {
            Answer::Refuses(message.to_owned())
        }
        None if refused > 1 => Answer::TooWide { span: refused.div_ceil(2), is_named: false },
        None if counts_logs => Answer::Failed("one block holds more logs than it gives".to_owned()),
        None => Answer::Refuses(message.to_owned()),
    }
}

fn numbers(text: &str) -> Vec<u64> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter_map(|word| Number::parse(word)?.small()).collect()
}
