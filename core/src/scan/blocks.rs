//! Ranges of blocks.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// A range of blocks with both ends included. In JSON it is `[first, last]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Blocks(pub u64, pub u64);

impl Blocks {
    /// How many blocks it holds.
    pub fn count(self) -> u64 {
        self.1.checked_sub(self.0).map_or(0, |gap| gap.saturating_add(1))
    }

    /// Whether it holds `block`.
    pub fn contains(self, block: u64) -> bool {
        (self.0..=self.1).contains(&block)
    }

    /// The blocks that both hold.
    pub fn overlap(self, other: Self) -> Option<Self> {
        Some(Self(self.0.max(other.0), self.1.min(other.1))).filter(|both| both.count() > 0)
    }

    /// The same blocks as few ranges as possible, in order.
    pub fn joined(ranges: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut joined: Vec<Self> = Vec::new();
        for range in ranges.into_iter().collect::<BTreeSet<_>>() {
            match joined.last_mut() {
                Some(last) if range.0 <= last.1.saturating_add(1) => last.1 = last.1.max(range.1),
                _ => joined.push(range),
            }
        }
        joined
    }

    /// The parts that none of `others` holds.
    pub fn without(self, others: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let (mut left, mut next) = (Vec::new(), Some(self.0));
        for other in Self::joined(others.into_iter().filter_map(|other| other.overlap(self))) {
            left.extend(next.filter(|next| *next < other.0).map(|next| Self(next, other.0 - 1)));
            next = other.1.checked_add(1);
        }
        left.extend(next.filter(|next| *next <= self.1).map(|next| Self(next, self.1)));
        left
    }
}
