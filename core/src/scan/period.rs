//! The head of a chain, and the blocks that lie within a stretch of time.

use std::str::FromStr;

use super::blocks::Blocks;
use super::dates::Dates;
use crate::fetch::evidence::{Evidence, Outcome, Pending, Stop, unless_pending};
use crate::fetch::need::{Need, Nodes};
use crate::fetch::{Session, Sources};
use crate::protocol::network::Network;
use crate::wire::lenient::Number;

/// A length of time, parsed from text such as `90s`, `30m`, `6h`, `1.5d` or `2 weeks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub(crate) seconds: u64,
}

/// Text that is no [`Period`].
#[derive(Debug, thiserror::Error)]
#[error("write a number and a unit, such as 30m, 6h or 2d")]
#[non_exhaustive]
pub struct PeriodError;

impl FromStr for Period {
    type Err = PeriodError;

    fn from_str(text: &str) -> Result<Self, PeriodError> {
        let text = text.trim().to_ascii_lowercase();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).ok_or(PeriodError)?);
        let unit = match unit {
            "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
            "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86_400.0,
            "w" | "week" | "weeks" => 604_800.0,
            _ => return Err(PeriodError),
        };
        let seconds = number.trim().parse::<f64>().map_err(|_| PeriodError)? * unit;
        (seconds >= 1.0).then_some(Self { seconds: seconds as u64 }).ok_or(PeriodError)
    }
}

/// Why a chain's nodes cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NodeError {
    /// None answered.
    #[error("no node answered {method} ({cause}); check --rpc-url, or name another node")]
    Silent {
        /// What was asked.
        method: &'static str,
        /// What each endpoint did instead.
        cause: String,
    },
    /// They serve another chain.
    #[error(
        "the node serves chain {found}, but {} is chain {}; correct the chain or --rpc-url",
        expected.title(), expected.chain_id()
    )]
    WrongChain {
        /// The chain that was asked for.
        expected: Network,
        /// The id that the node gave.
        found: u64,
    },
    /// Their newest block is well before the one that a watch has got to.
    #[error("the nodes have not reached block {next}, where the watch goes on; check --rpc-url")]
    Behind {
        /// The first block that the watch has not scanned.
        next: u64,
    },
    /// Their newest block has been the same for a long time.
    #[error("the nodes have had no new block since {head}; check --rpc-url")]
    Stalled {
        /// That block.
        head: u64,
    },
}

type Step<T> = Result<Result<T, NodeError>, Pending>;

fn number<T: 'static>(
    evidence: &Evidence<'_>,
    method: &'static str,
    need: &Need<T>,
    read: impl Fn(&T) -> Number,
) -> Step<u64> {
    let silent = |cause: &str| NodeError::Silent { method, cause: cause.to_owned() };
    Ok(match evidence.ask(need)? {
        Outcome::Found(fact) => read(fact).small().ok_or_else(|| silent("a number out of range")),
        Outcome::Absent => Err(silent("the answer is null")),
        Outcome::Unavailable(cause) => Err(silent(cause)),
    })
}

/// The newest block that any node of `network` has, so that one that lags holds nothing back.
pub fn head(sources: &Sources, network: Network) -> Session<Result<u64, NodeError>> {
    let nodes = Nodes::Of(network);
    Session::new(sources, move |evidence| {
        let ids = numbers(evidence, "eth_chainId", nodes.chain_id());
        let heads = numbers(evidence, "eth_blockNumber", nodes.newest_block());
        let other = ids?.map(|ids| ids.into_iter().find(|id| *id != network.chain_id()));
        Ok(match other {
            Ok(None) => heads?.map(|heads| heads.into_iter().fold(0, u64::max)),
            Ok(Some(found)) => Err(NodeError::WrongChain { expected: network, found }),
            Err(error) => Err(error),
        })
    })
}

/// Each node's answer. There is at least one.
fn numbers(evidence: &Evidence<'_>, method: &'static str, need: Need<Number>) -> Step<Vec<u64>> {
    let need = need.of_every_prompt_node();
    let first = number(evidence, method, &need, |number| *number)?;
    let all = evidence.replies(&need).0.iter().filter_map(|reply| reply.fact::<Number>()?.small());
    Ok(first.map(|_| all.collect()))
}

/// The first block that is at most `period` older than block `last`.
pub fn first_block_since(
    sources: &Sources,
    network: Network,
    last: u64,
    period: Period,
) -> Session<Result<u64, NodeError>> {
    Session::new(sources, move |evidence| {
        let time = |block| block_time(evidence, network, block);
        let start = time(last).map(|end| end.saturating_sub(period.seconds));
        unless_pending(start.and_then(|start| search(time, last, start)))
    })
}

/// The blocks up to `head` whose time lies within `dates`, or `None` if there is no such block.
pub fn blocks_within(
    sources: &Sources,
    network: Network,
    head: u64,
    dates: Dates,
) -> Session<Result<Option<Blocks>, NodeError>> {
    Session::new(sources, move |evidence| {
        unless_pending(within(|block| block_time(evidence, network, block), head, dates))
    })
}

/// The first block up to `last` whose time is `time` or later, for a job that needs it on its way.
pub(crate) fn first_block_at(
    evidence: &Evidence<'_>,
    network: Network,
    last: u64,
    time: u64,
) -> Step<u64> {
    unless_pending(search(|block| block_time(evidence, network, block), last, time))
}

/// A block's time, in seconds since 1970.
pub(crate) fn block_time(
    evidence: &Evidence<'_>,
    network: Network,
    block: u64,
) -> Result<u64, Stop<NodeError>> {
    let header = Nodes::Of(network).header(&format!("{block:#x}"));
    number(evidence, "eth_getBlockByNumber", &header, |it| it.timestamp)?.map_err(Stop::Failed)
}

fn within<E>(
    time: impl Fn(u64) -> Result<u64, E>,
    head: u64,
    dates: Dates,
) -> Result<Option<Blocks>, E> {
    let now = time(head)?;
    let (since, until) = dates.on_clock(now);
    let first_from =
        |start| if start > now { Ok(head.saturating_add(1)) } else { search(&time, head, start) };
    // Both searches get to ask before either is waited for.
    let (first, after) = (since.map(first_from), until.map(first_from));
    let first = first.transpose()?.unwrap_or(0);
    let last = after.transpose()?.map_or(Some(head), |after| after.checked_sub(1));
    Ok(last.map(|last| Blocks(first, last)).filter(|blocks| blocks.count() > 0))
}

/// The first block up to `last` whose time is `start` or later.
///
/// It steps back in growing strides before bisecting, since a pruned node lacks the oldest headers.
/// Only round block numbers are tried, so that a later search finds most of them in a cache.
fn search<E>(time: impl Fn(u64) -> Result<u64, E>, last: u64, start: u64) -> Result<u64, E> {
    let (mut inside, mut stride) = (last, 256_u64);
    let mut outside = loop {
        let block = last.saturating_sub(stride);
        let block = block - block % (stride / 4);
        if time(block)? < start {
            break block;
        } else if block == 0 {
            return Ok(0);
        }
        inside = block;
        stride = stride.saturating_mul(4);
    };
    while inside - outside > 1 {
        // Of the blocks between the two, the one whose number ends in the most zero bits.
        let zeros = (outside ^ (inside - 1)).ilog2();
        let middle = (inside - 1) >> zeros << zeros;
        if time(middle)? < start { outside = middle } else { inside = middle }
    }
    Ok(inside)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_are_read_as_people_type_them() {
        for (text, seconds) in [("6h", 21_600), ("1.5D", 129_600), (" 2 weeks", 1_209_600)] {
            assert_eq!(text.parse::<Period>().unwrap().seconds, seconds);
        }
        for text in ["6", "h", "-1h", "0m", "nan s", "6 months"] {
            assert!(text.parse::<Period>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_search_ends_on_the_first_block_of_the_period() {
        let four_a_second = |block: u64| Ok::<_, ()>(1000 + block / 4);
        assert_eq!(search(four_a_second, 1_000_003, 247_400), Ok(985_600));
        assert_eq!(search(four_a_second, 500, 0), Ok(0));
        for start in 1000..1300 {
            assert_eq!(search(four_a_second, 1200, start), Ok((start - 1000) * 4));
        }
    }

    #[test]
    fn dates_take_in_the_block_at_their_start_and_not_the_one_at_their_end() {
        use crate::scan::Moment::At;
        let blocks = |since: Option<u64>, until: Option<u64>| {
            let dates = Dates::new(since.map(At), until.map(At)).unwrap();
            within(|block| Ok::<_, ()>(1000 + 2 * block), 5000, dates).unwrap()
        };
        assert_eq!(blocks(Some(1200), Some(1400)), Some(Blocks(100, 199)));
        assert_eq!(blocks(Some(1201), Some(99_000)), Some(Blocks(101, 5000)));
        assert_eq!(blocks(None, Some(1001)), Some(Blocks(0, 0)));
        assert_eq!([blocks(Some(11_001), None), blocks(None, Some(1000))], [None; 2]);
        assert_eq!(blocks(Some(1201), Some(1202)), None);
    }
}
