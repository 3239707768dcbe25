//! Which node to ask for which blocks, and when an answer is enough.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::blocks::Blocks;
use super::filter::{Filter, Sighting};
use super::piece::{Answer, Call, Reply};
use crate::fetch::need::Nodes;
use crate::fetch::{LogHabits, NO_NODE, Node, Session, Sources, WIDEST_SPAN};
use crate::protocol::network::Network;
use crate::text::excerpt;

/// A node with a smaller span than this is narrow: a second opinion from it takes many calls.
const NARROW: u64 = WIDEST_SPAN / 4;
/// How many calls a scan spends on second opinions from narrow nodes, unless they find something.
const NARROW_OPINIONS: u32 = 64;

/// What a scan found, and what it could not look at.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scanned {
    /// Each transaction once.
    pub found: BTreeSet<Sighting>,
    /// Blocks for which no node gave logs, in order.
    pub gaps: Vec<Blocks>,
    /// Why the first of them failed.
    pub cause: Option<String>,
    /// Blocks that one node called empty, although it may have pruned them, and that none of the
    /// other nodes could confirm.
    pub(crate) unconfirmed: Vec<Blocks>,
}

impl Scanned {
    /// Why there are gaps.
    pub(crate) fn gap_cause(&self) -> &str {
        self.cause.as_deref().unwrap_or("the scan was stopped")
    }

    /// Drops the gaps outside `blocks`, and their cause if none is left.
    pub(crate) fn keep_gaps_within(&mut self, blocks: Blocks) {
        self.gaps = self.gaps.iter().filter_map(|gap| gap.overlap(blocks)).collect();
        if self.gaps.is_empty() {
            self.cause = None;
        }
    }
}

/// How some blocks stand with one node. The order is that in which nodes are asked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Unasked,
    /// It failed a hurried call, and gets a patient one if no other node has the logs.
    Hurried,
    /// It has no logs for them, and has not shown that its history goes back so far.
    Empty,
    Over,
}

/// Blocks that are still to be scanned, with what each node has made of them.
#[derive(Clone)]
struct Stretch {
    blocks: Blocks,
    turns: Vec<Turn>,
    /// Why nodes have failed, by their position.
    causes: BTreeMap<usize, String>,
}

impl Stretch {
    /// Keeps the blocks up to `last`, and gives the others.
    fn split_after(&mut self, last: u64) -> Option<Self> {
        if last >= self.blocks.1 {
            return None;
        }
        let rest = Self { blocks: Blocks(last + 1, self.blocks.1), ..self.clone() };
        self.blocks.1 = last;
        Some(rest)
    }

    fn set(&mut self, node: usize, turn: Turn) {
        if let Some(own) = self.turns.get_mut(node) {
            *own = turn;
        }
    }

    fn leave(&mut self, node: usize, cause: String) {
        self.set(node, Turn::Over);
        self.causes.insert(node, cause);
    }
}

/// The result of one of a scan's sessions.
pub struct Piece {
    stretch: Stretch,
    /// The position of the node that was asked.
    node: usize,
    is_hurried: bool,
    reply: Reply,
}

/// A scan in progress. It fits its calls to each node, and leaves a node that refuses, lags or has
/// pruned for another.
pub struct Scan {
    network: Network,
    filter: Filter,
    nodes: Vec<Node>,
    /// The nodes that refuse every range, by their position, with their words.
    refusing: BTreeMap<usize, String>,
    waiting: VecDeque<Stretch>,
    running: usize,
    /// Until a call has worked there is one at a time, so that a limit is learnt once.
    has_answer: bool,
    narrow_opinions_left: u32,
    done: u64,
    result: Scanned,
}

impl Scan {
    /// A scan of `ranges`. Scans that share `sources` share what they learn of each node.
    pub fn new(sources: &Sources, network: Network, filter: Filter, ranges: &[Blocks]) -> Self {
        let nodes = sources.each_node(network);
        let stretch = |blocks: &Blocks| Stretch {
            blocks: *blocks,
            turns: vec![Turn::Unasked; nodes.len()],
            causes: BTreeMap::new(),
        };
        let waiting = ranges.iter().filter(|range| range.count() > 0).map(stretch).collect();
        Self {
            network,
            filter,
            nodes,
            refusing: BTreeMap::new(),
            waiting,
            running: 0,
            has_answer: false,
            narrow_opinions_left: NARROW_OPINIONS,
            done: 0,
            result: Scanned::default(),
        }
    }

    /// The next call to make, if one can be made now.
    pub fn next_session(&mut self) -> Option<Session<Piece>> {
        if self.running > 0 && !self.has_answer {
            return None;
        }
        loop {
            let mut stretch = self.waiting.pop_front()?;
            let Some((node, turn, habits)) = self.choose(&stretch) else {
                self.close(stretch);
                continue;
            };
            self.shorten(&mut stretch, habits.span);
            if stretch.turns.contains(&Turn::Empty) && habits.span < NARROW {
                self.narrow_opinions_left = self.narrow_opinions_left.saturating_sub(1);
            }
            for node in &self.nodes {
                node.learn(|habits| habits.rest = habits.rest.saturating_sub(1));
            }
            let has_rivals = self.nodes.len() > 1;
            let is_hurried = has_rivals && turn == Turn::Unasked;
            let call = Call {
                nodes: Nodes::Of(self.network),
                filter: self.filter,
                blocks: stretch.blocks,
                habits,
                has_rivals,
                is_hurried,
            };
            self.running += 1;
            return Some(Session::new(&self.nodes.get(node)?.sources, move |evidence| {
                let reply = call.make(evidence)?;
                Ok(Piece { stretch: stretch.clone(), node, is_hurried, reply })
            }));
        }
    }

    /// The node to ask: one that is rested, and of those the one that takes the most blocks.
    fn choose(&self, stretch: &Stretch) -> Option<(usize, Turn, LogHabits)> {
        let opinions = stretch.turns.iter().filter(|turn| **turn == Turn::Empty).count();
        let may_ask = |(node, turn, habits): &(usize, Turn, LogHabits)| {
            let is_worth_it = habits.span >= NARROW || self.narrow_opinions_left > 0;
            let has_turn = match turn {
                Turn::Unasked => opinions == 0 || is_worth_it,
                Turn::Hurried => opinions == 0 || (opinions == 1 && !habits.keeps_failing()),
                Turn::Empty | Turn::Over => false,
            };
            has_turn && !self.refusing.contains_key(node)
        };
        let all = self.nodes.iter().zip(&stretch.turns).enumerate();
        all.map(|(position, (node, turn))| (position, *turn, node.habits()))
            .filter(may_ask)
            .min_by_key(|(_, turn, habits)| {
                let is_pruned = habits.pruned_to >= Some(stretch.blocks.0);
                (*turn, is_pruned, habits.rest > 0, WIDEST_SPAN - habits.span)
            })
    }

    /// Cuts a stretch down to `span` blocks. The others are next in line.
    fn shorten(&mut self, stretch: &mut Stretch, span: u64) {
        if let Some(rest) = stretch.split_after(stretch.blocks.0.saturating_add(span - 1)) {
            self.waiting.push_front(rest);
        }
    }

    /// Takes in the result of a session.
    pub fn absorb(&mut self, Piece { mut stretch, node: position, is_hurried, reply }: Piece) {
        self.running = self.running.saturating_sub(1);
        let Some(node) = self.nodes.get(position).cloned() else { return };
        let blocks = stretch.blocks;
        let named = |cause: &str| format!("{}: {cause}", node.name);
        node.learn(|habits| habits.head = habits.head.max(reply.head));
        match reply.answer {
            Answer::Found(found) => {
                if let Some(is_lacking) = reply.lacks_receipts {
                    node.learn(|habits| habits.note_receipts(blocks.0, is_lacking));
                }
                return self.take_in(stretch, position, &node, found);
            }
            Answer::TooWide { span, is_named } => node.learn(|it| it.narrow(span, is_named)),
            Answer::Troubled => self.shorten(&mut stretch, blocks.count().div_ceil(2)),
            Answer::Behind(head) if head >= blocks.0 => {
                self.shorten(&mut stretch, head - blocks.0 + 1);
            }
            Answer::Behind(_) => {
                node.learn(LogHabits::note_failure);
                stretch.leave(position, named("it has not reached these blocks"));
            }
            Answer::Refuses(words) => {
                node.learn(|habits| {
                    habits.span = WIDEST_SPAN;
                    habits.note_failure();
                });
                let cause = format!("it refuses every range, saying \"{}\"", excerpt(&words, 160));
                self.refusing.insert(position, named(&cause));
            }
            Answer::Failed(cause) => {
                node.learn(LogHabits::note_failure);
                stretch.leave(position, cause);
                if is_hurried {
                    stretch.set(position, Turn::Hurried);
                }
            }
        }
        self.waiting.push_front(stretch);
    }

    /// Takes in a node's logs. The blocks before the oldest log that it has ever given may be pruned
    /// ones, so they go to another node for a second opinion.
    fn take_in(
        &mut self,
        mut stretch: Stretch,
        position: usize,
        node: &Node,
        found: Vec<Sighting>,
    ) {
        let blocks = stretch.blocks;
        let found_in = || found.iter().map(|seen| seen.block);
        node.learn(|habits| {
            habits.note_answer(blocks.count());
            habits.has_logs_from = found_in().chain(habits.has_logs_from).min();
        });
        let missed_by = self.nodes.iter().zip(&stretch.turns).filter(|it| *it.1 == Turn::Empty);
        for (other, _) in missed_by.filter(|_| !found.is_empty()) {
            other.learn(|habits| habits.pruned_to = habits.pruned_to.max(found_in().max()));
            self.narrow_opinions_left = NARROW_OPINIONS;
        }
        self.has_answer = true;
        self.result.found.extend(found);
        let believed =
            node.habits().has_logs_from.and_then(|it| blocks.overlap(Blocks(it, u64::MAX)));
        self.done = self.done.saturating_add(believed.map_or(0, Blocks::count));
        if let Some(doubted) = blocks.without(believed).pop() {
            stretch.blocks = doubted;
            if node.habits().pruned_to >= Some(doubted.0) {
                stretch.leave(position, format!("{}: it has pruned these blocks", node.name));
            } else {
                stretch.set(position, Turn::Empty);
            }
            self.waiting.push_front(stretch);
        }
    }

    /// Ends a stretch for which no node is left to ask.
    fn close(&mut self, Stretch { blocks, turns, mut causes }: Stretch) {
        self.done = self.done.saturating_add(blocks.count());
        self.has_answer = true;
        match turns.iter().filter(|turn| **turn == Turn::Empty).count() {
            0 => {
                causes.extend(self.refusing.clone());
                let causes: Vec<_> = causes.into_values().collect();
                let cause = if causes.is_empty() { NO_NODE.to_owned() } else { causes.join("; ") };
                self.result.gaps.push(blocks);
                self.result.cause.get_or_insert(cause);
            }
            1 if turns.len() > 1 => self.result.unconfirmed.push(blocks),
            _ => {}
        }
    }

    /// The number of blocks dealt with so far.
    pub fn blocks_done(&self) -> u64 {
        self.done
    }

    /// The result. Blocks that were never asked for count as gaps.
    pub fn finish(self) -> Scanned {
        let Scanned { found, gaps, cause, unconfirmed } = self.result;
        // A reorganisation during the scan can show a transaction in two blocks. The later stays.
        let newest: BTreeMap<_, _> = found.into_iter().map(|seen| (seen.tx, seen)).collect();
        Scanned {
            found: newest.into_values().collect(),
            gaps: Blocks::joined(gaps.into_iter().chain(self.waiting.iter().map(|it| it.blocks))),
            cause,
            unconfirmed: Blocks::joined(unconfirmed),
        }
    }
}
