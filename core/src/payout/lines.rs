//! How sure each total of a statement is, and why.

use serde::Serialize;

use super::books::Books;
use super::figures::Account;
use super::rows::{SignedWei, TransactionKind, TransactionRow};
use crate::facts::penalty_cap::CapSource;
use crate::protocol::eras::ConsistencyRule;
use crate::text::count;

/// What a figure rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(rename = "PayoutBasis"))]
pub(crate) enum Basis {
    /// It follows from public data by CoW's rules, but for rounding and CoW's later corrections.
    Exact,
    Estimated,
    /// No public source has it, and it was not given. Its amount is null.
    NotPublic,
}

/// One total of a statement.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(rename = "PayoutLine"))]
pub(crate) struct Line {
    /// `performance`, `penalties`, `consistency`, `network_fees`, `slippage`, `gas`, `service_fee`,
    /// `quote_rewards` or `profit`.
    pub(crate) name: &'static str,
    pub(crate) wei: Option<SignedWei>,
    pub(crate) basis: Basis,
    /// What it covers and leaves out.
    pub(crate) note: String,
}

impl Basis {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Estimated => "estimated",
            Self::NotPublic => "not public",
        }
    }
}

impl TransactionRow {
    /// Whether it may have fees and slippage.
    pub(crate) fn may_settle(&self) -> bool {
        matches!(self.kind, TransactionKind::Settlement | TransactionKind::Unread)
    }
}

/// How many of some things a total covers.
struct Coverage {
    known: usize,
    all: usize,
}

impl Coverage {
    fn of(is_known: impl Iterator<Item = bool>) -> Self {
        let add =
            |it: Self, is_known| Self { known: it.known + usize::from(is_known), all: it.all + 1 };
        is_known.fold(Self { known: 0, all: 0 }, add)
    }

    fn is_whole(&self) -> bool {
        self.known == self.all
    }

    /// `12 auctions`, or `11 of 12 auctions`.
    fn words(&self, noun: &str) -> String {
        let all = count(self.all, noun);
        if self.is_whole() { all } else { format!("only {} of {all}", self.known) }
    }
}

pub(super) fn of(books: &Books, team: &Account, quote_wei: Option<SignedWei>) -> Vec<Line> {
    let line = |name, wei: Option<SignedWei>, (is_exact, note): (bool, String)| {
        let is_exact = is_exact && wei.is_some() && books.gaps.is_empty();
        Line { name, wei, basis: if is_exact { Basis::Exact } else { Basis::Estimated }, note }
    };
    let not_public =
        |name, note: &str| Line { name, wei: None, basis: Basis::NotPublic, note: note.to_owned() };
    let settled = || books.transactions.iter().filter(|row| row.may_settle());
    let fees = Coverage::of(settled().map(|row| row.network_fees_wei.is_some()));
    let slippage = Coverage::of(settled().map(|row| row.slippage_wei.is_some()));
    let slippage_note = format!(
        "{}, at each auction's prices; CoW uses hourly prices that are not public",
        slippage.words("settlement")
    );
    let [performance, penalties] = rewards(books);
    vec![
        line("performance", team.performance_wei, performance),
        line("penalties", team.penalties_wei, penalties),
        line("consistency", team.consistency_wei, consistency(books)),
        line("network_fees", team.network_fees_wei, (fees.is_whole(), fees.words("settlement"))),
        line("slippage", team.slippage_wei, (slippage.all == 0, slippage_note)),
        line("gas", team.gas_wei, gas(books)),
        match books.terms.service_fee {
            Some(fee) => {
                let note = format!("{fee} of positive rewards, as given");
                line("service_fee", team.service_fee_wei, (fee.0.is_zero(), note))
            }
            None => not_public("service_fee", "15% in CoW DAO's bonding pool; give --service-fee"),
        },
        match quote_wei {
            Some(_) => line("quote_rewards", quote_wei, (false, "as given".to_owned())),
            None => not_public("quote_rewards", "give --quote-reward and --cow-rate to count them"),
        },
        line("profit", team.profit_wei, (false, profit(books, quote_wei.is_some()))),
    ]
}

/// Whether the performance and the penalties are exact, each with its note.
fn rewards(books: &Books) -> [(bool, String); 2] {
    let rows = || books.auctions.iter();
    let rewards = Coverage::of(rows().map(|row| row.reward_wei.is_some()));
    let missed =
        Coverage::of(rows().filter_map(|it| it.missed().and(Some(it.reward_wei.is_some()))));
    let recomputed =
        rows().filter(|row| row.penalty_cap_source == Some(CapSource::Recomputed)).count();
    let mut note = format!("{} with a missed win", missed.words("auction"));
    if recomputed > 0 {
        note += &format!("; without their bodies, the caps of {recomputed} may be too high");
    }
    let won = format!("{} won, net of penalties", rewards.words("auction"));
    [(rewards.is_whole() && recomputed == 0, won), (missed.is_whole() && recomputed == 0, note)]
}

fn consistency(books: &Books) -> (bool, String) {
    if books.consistency_rule() == ConsistencyRule::None {
        return (true, "none was paid before April 2026".to_owned());
    }
    let field = &books.field;
    let size = |number: u64| usize::try_from(number).unwrap_or(usize::MAX);
    let mut note = format!("your share over {}", count(size(field.auctions), "auction"));
    if books.period.week.is_none() || books.period.shard_of.is_some() {
        note += "; CoW shares it by whole weeks";
    }
    if field.unknown_rewards > 0 {
        note += &format!("; the budget lacks {}", count(size(field.unknown_rewards), "reward"));
    }
    if field.unshared_orders > 0 {
        note += &format!("; the shares lack {}", count(size(field.unshared_orders), "order"));
    }
    (false, note)
}

fn gas(books: &Books) -> (bool, String) {
    let rows = || books.transactions.iter();
    let known = Coverage::of(rows().map(|row| row.gas_wei.is_some()));
    let reverted = rows().filter(|row| row.kind == TransactionKind::Reverted).count();
    let has_relayers = rows().filter_map(|row| row.sender).any(|it| !books.solvers.contains(&it));
    let doubt = match books.gas_search.unfound {
        _ if has_relayers => {
            "; other accounts sent some, and their cancellations are missing".to_owned()
        }
        0 if books.gas_search.has_ends => String::new(),
        0 => "; the node has no old nonces to show that these are all".to_owned(),
        unfound => format!("; the nonces show {unfound} more, which an archive node would find"),
    };
    let note = format!("{}, {reverted} of them reverted{doubt}", known.words("transaction"));
    (known.is_whole() && doubt.is_empty(), note)
}

fn profit(books: &Books, has_quote_reward: bool) -> String {
    match (books.terms.service_fee.is_some(), has_quote_reward) {
        (true, true) => "all of the above",
        (true, false) => "without quote rewards",
        (false, true) => "before any service fee",
        (false, false) => "before any service fee, and without quote rewards",
    }
    .to_owned()
}
