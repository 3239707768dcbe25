//! What a run has learnt about one node's `eth_getLogs`.

/// The most blocks that are asked for in one call.
pub(crate) const WIDEST_SPAN: u64 = 2000;
/// After this many full calls, twice the span is tried. Each refused try doubles the wait.
const FIRST_WAIT: u32 = 4;
/// The wait after a node has named its limit, and the longest there is.
const LONGEST_WAIT: u32 = 256;
/// For how many calls a node that has failed is asked last. Each further failure doubles it.
const FIRST_REST: u32 = 8;

/// One node's limit, health and history, as far as its answers have shown them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LogHabits {
    /// How many blocks to ask for in one call.
    pub(crate) span: u64,
    /// Full calls that have worked since `span` changed, and how many it takes to widen it.
    streak: u32,
    wait: u32,
    /// Whether `span` has just been doubled, and has not worked yet.
    is_widening: bool,
    /// For how many more calls it is asked last, and how long its next rest will be.
    pub(crate) rest: u32,
    next_rest: u32,
    /// The newest block that it has announced.
    pub(crate) head: Option<u64>,
    /// The oldest block for which it has given a log. Pruning removes only the oldest blocks, so
    /// from here on an empty answer can be believed.
    pub(crate) has_logs_from: Option<u64>,
    /// The oldest block for which it has been tested for receipts, and did not fail.
    pub(crate) has_receipts_from: Option<u64>,
    /// The newest block that it is known to have pruned.
    pub(crate) pruned_to: Option<u64>,
}

impl Default for LogHabits {
    fn default() -> Self {
        Self {
            span: WIDEST_SPAN,
            streak: 0,
            wait: FIRST_WAIT,
            is_widening: false,
            rest: 0,
            next_rest: FIRST_REST,
            head: None,
            has_logs_from: None,
            has_receipts_from: None,
            pruned_to: None,
        }
    }
}

impl LogHabits {
    /// Notes that a call for so many blocks worked.
    pub(crate) fn note_answer(&mut self, blocks: u64) {
        self.rest = 0;
        self.next_rest = FIRST_REST;
        if blocks < self.span {
            return;
        }
        self.streak += 1;
        self.is_widening = self.streak >= self.wait;
        if self.is_widening {
            self.span = WIDEST_SPAN.min(self.span * 2);
            self.streak = 0;
        }
    }

    /// Narrows the span after a refusal. A limit that the node has named is likely to stay.
    pub(crate) fn narrow(&mut self, span: u64, is_named: bool) {
        if span < self.span {
            self.span = span.max(1);
            if is_named {
                self.wait = LONGEST_WAIT;
            } else if self.is_widening {
                self.wait = LONGEST_WAIT.min(self.wait * 2);
            }
            self.is_widening = false;
            self.streak = 0;
        }
    }

    /// Notes the result of testing it for the receipts of `block`.
    pub(crate) fn note_receipts(&mut self, block: u64, is_lacking: bool) {
        if is_lacking {
            self.pruned_to = self.pruned_to.max(Some(block));
        } else {
            self.has_receipts_from = Some(self.has_receipts_from.map_or(block, |it| it.min(block)));
            // A very new block may have failed the same test a moment ago.
            self.pruned_to = self.pruned_to.filter(|pruned| *pruned != block);
        }
    }

    /// Whether it has failed again after a rest.
    pub(crate) fn keeps_failing(&self) -> bool {
        self.next_rest > 2 * FIRST_REST
    }

    pub(crate) fn note_failure(&mut self) {
        if self.rest == 0 {
            self.rest = self.next_rest;
            self.next_rest = LONGEST_WAIT.min(self.next_rest * 2);
        }
    }
}
