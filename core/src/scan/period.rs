//! The head of a chain, and the block at which a period before it began.

use std::str::FromStr;

use crate::fetch::evidence::{Evidence, Outcome, Pending};
use crate::fetch::need::{Need, Nodes};
use crate::fetch::{Session, Sources};
use crate::protocol::network::Network;
use crate::wire::lenient::Number;

/// A length of time, parsed from text such as `90s`, `30m`, `6h`, `1.5d` or `2 weeks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    seconds: u64,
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
        let time = |block: u64| {
            let header = Nodes::Of(network).header(&format!("{block:#x}"));
            match number(evidence, "eth_getBlockByNumber", &header, |header| header.timestamp) {
                Ok(answer) => answer.map_err(Ok),
                Err(pending) => Err(Err(pending)),
            }
        };
        search(time, last, period).map_or_else(|stop| stop.map(Err), |block| Ok(Ok(block)))
    })
}

/// Steps back in growing strides before bisecting, since a pruned node lacks the oldest headers.
fn search<E>(time: impl Fn(u64) -> Result<u64, E>, last: u64, period: Period) -> Result<u64, E> {
    let start = time(last)?.saturating_sub(period.seconds);
    let (mut inside, mut stride) = (last, 256_u64);
    let mut outside = loop {
        let block = last.saturating_sub(stride);
        if time(block)? < start {
            break block;
        } else if block == 0 {
            return Ok(0);
        }
        (inside, stride) = (block, stride.saturating_mul(4));
    };
    while inside - outside > 1 {
        let middle = inside.midpoint(outside);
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
        assert_eq!(search(four_a_second, 1_000_003, Period { seconds: 3600 }), Ok(985_600));
        assert_eq!(search(four_a_second, 500, Period { seconds: 3600 }), Ok(0));
    }
}
