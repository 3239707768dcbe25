//! What a watch remembers of a solver's wins, and the events that they lead to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::event::{EventKind, WinNews};
use super::{AlertOn, Row};
use crate::facts::fate::FateKind;
use crate::facts::win::overdue_after;
use crate::fetch::Millis;
use crate::payout::rows::{AuctionRow, RewardRow, TransactionRow, Winner};
use crate::protocol::network::Network;
use crate::text::amount::Coin;
use crate::text::{Decimal, readable_time, utc};

/// An auction is given up on when it has been in doubt for this many times the usual wait.
const LONGEST_DOUBT: u64 = 20;

/// How far a watch has got through the auctions' ids.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct WinWatch {
    /// An auction whose deadline is before this block is none of the watch's business.
    pub(crate) first_block: u64,
    /// The first id that has not been asked for. Null until the watch has caught up once.
    pub(crate) next_auction: Option<u64>,
    /// The auctions to look at again, by id.
    open: BTreeMap<u64, OpenAuction>,
    /// The last win, or else the watch's start.
    pub(crate) quiet_since: Option<Quiet>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct OpenAuction {
    /// The block from which to look again.
    due: u64,
    /// The block after which to give up.
    until: u64,
    /// The missed win that was told.
    told: Option<FateKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Quiet {
    /// By the chain's clock, in seconds since 1970.
    pub(crate) time: u64,
    /// By the host's.
    pub(crate) seen_at: Millis,
    pub(crate) last_win: Option<u64>,
    pub(crate) is_told: bool,
}

/// An event before it has its place in the sequence.
pub(crate) struct Finding {
    pub(crate) kind: EventKind,
    pub(crate) is_alert: bool,
    pub(crate) row: Row,
    pub(crate) news: WinNews,
}

/// The state of the chain in one round.
#[derive(Clone, Copy)]
pub(crate) struct Round {
    pub(crate) network: Network,
    pub(crate) head: u64,
    pub(crate) now: Millis,
    pub(crate) alert_on: AlertOn,
}

impl WinWatch {
    pub(crate) fn new(first_block: u64) -> Self {
        Self { first_block, ..Self::default() }
    }

    /// The auctions that are worth another look at `head`.
    pub(crate) fn due(&self, head: u64) -> impl Iterator<Item = u64> {
        self.open.iter().filter(move |(_, open)| open.due <= head).map(|(id, _)| *id)
    }

    /// Notes an auction to be asked for again in the next round.
    pub(crate) fn retry(&mut self, id: u64, round: Round) {
        let until = round.head.saturating_add(LONGEST_DOUBT * overdue_after(round.network));
        self.open.entry(id).or_insert(OpenAuction { due: round.head, until, told: None });
    }

    /// Forgets the auctions that have been in doubt for too long, and gives their ids.
    pub(crate) fn give_up(&mut self, head: u64) -> Vec<u64> {
        self.open.extract_if(.., |_, open| open.until < head).map(|(id, _)| id).collect()
    }

    pub(crate) fn forget(&mut self, id: u64) {
        self.open.remove(&id);
    }

    /// Takes in an auction, and gives what is new in it.
    pub(crate) fn take(&mut self, row: &AuctionRow, round: Round) -> Vec<Finding> {
        let id = row.auction_id;
        let own = || row.winners.iter().filter(|winner| winner.transactions.is_some());
        let wins = || own().flat_map(|winner| &winner.reward.wins);
        if row.deadline_block < self.first_block || wins().next().is_none() {
            self.forget(id);
            return Vec::new();
        }
        if wins().any(|win| win.fate == FateKind::Unknown) {
            self.retry(id, round);
            self.open.entry(id).and_modify(|open| open.due = open.due.max(row.deadline_block));
            return Vec::new();
        }
        self.note_win(id, own().find_map(|winner| winner.reward.time), round);
        let told = self.open.remove(&id).and_then(|open| open.told);
        let missed = wins().map(|win| win.fate).find(|fate| fate.is_missed());
        // What is missing now may yet land late, so it gets one more look.
        let due = row.deadline_block.saturating_add(overdue_after(round.network));
        if round.head < due && missed.is_some_and(|fate| fate != FateKind::Late) {
            self.retry(id, round);
            self.open
                .entry(id)
                .and_modify(|open| *open = OpenAuction { due, told: missed, ..*open });
        }
        if told.is_some() && told == missed {
            return Vec::new();
        }
        own().flat_map(|winner| findings(winner, round, told.is_some())).collect()
    }

    fn note_win(&mut self, auction_id: u64, time: Option<u64>, round: Round) {
        if self.quiet_since.is_none_or(|quiet| quiet.last_win >= Some(auction_id)) {
            return;
        }
        // A win that is decided before its deadline has no time yet, and is as new as can be.
        let time = time.unwrap_or(u64::MAX);
        self.quiet_since =
            Some(Quiet { time, seen_at: round.now, last_win: Some(auction_id), is_told: false });
    }

    /// The alert on a solver that has won nothing for too long, by the chain's clock or the host's.
    /// It is given once, until the next win.
    pub(crate) fn silence(&mut self, head_time: u64, round: Round) -> Option<Finding> {
        let quiet = self.quiet_since.as_mut()?;
        quiet.time = quiet.time.min(head_time);
        let seconds = (head_time - quiet.time).max(round.now.saturating_sub(quiet.seen_at) / 1000);
        if quiet.is_told || seconds < round.alert_on.silent? {
            return None;
        }
        quiet.is_told = true;
        let since = readable_time(&utc(quiet.time));
        let summary = match quiet.last_win {
            Some(id) => {
                format!("No win for {}: the last was auction {id}, at {since}.", duration(seconds))
            }
            None => format!("No win for {}, since the watch began at {since}.", duration(seconds)),
        };
        let row = Row {
            network: Some(round.network),
            block_number: Some(round.head),
            auction_id: quiet.last_win,
            summary: Some(summary + " A silent solver earns no rewards."),
            ..Row::default()
        };
        let news = WinNews { silent_seconds: Some(seconds), ..WinNews::default() };
        Some(Finding { kind: EventKind::Silent, is_alert: true, row, news })
    }
}

fn duration(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds} seconds"),
        120..7200 => format!("{} minutes", seconds / 60),
        _ => format!("{} hours", seconds / 3600),
    }
}

/// The events of one winner. With `is_correction`, an earlier one said something else.
fn findings(winner: &Winner, round: Round, is_correction: bool) -> Vec<Finding> {
    let sent = winner.transactions.as_deref().unwrap_or(&[]);
    let slippage = sent.iter().filter_map(|sent| slippage(sent, round));
    missed(&winner.reward, sent, round, is_correction).into_iter().chain(slippage).collect()
}

fn missed(
    reward: &RewardRow,
    sent: &[TransactionRow],
    round: Round,
    is_correction: bool,
) -> Option<Finding> {
    let win = reward.missed().or(reward.wins.first().filter(|_| is_correction))?;
    let is_late = win.fate == FateKind::Late;
    if is_late && !round.alert_on.late && !is_correction {
        return None;
    }
    let coin = Coin::of(round.network);
    let mut cost = format!("Penalty: {}", coin.fixed(reward.penalty()));
    if let Some(lost) = sent.iter().find(|it| Some(it.tx_hash) == win.tx_hash && !it.may_settle()) {
        cost += &format!(", and {} of gas", coin.fixed(lost.gas_wei));
    }
    let now = if is_correction { "after all " } else { "" };
    // A revert's message is outside text, and a chat would act on a mention or a link in it.
    let cause = win.detail.as_deref().unwrap_or("settled on time");
    let cause = cause.replace(['@', '<', '>', '[', ']', '`'], " ").replace("://", " ");
    let row = Row {
        network: Some(round.network),
        tx_hash: win.tx_hash,
        block_number: Some(reward.deadline_block),
        auction_id: Some(reward.auction_id),
        solver: Some(reward.solver),
        summary: Some(format!("The win in auction {}: {now}{cause}. {cost}.", reward.auction_id)),
        ..Row::default()
    };
    let is_alert = (is_late && round.alert_on.late)
        || ((!is_late || is_correction) && round.alert_on.unsettled);
    let news = WinNews {
        why: Some(win.fate),
        penalty_wei: reward.penalty().map(Decimal),
        ..WinNews::default()
    };
    Some(Finding { kind: EventKind::Missed, is_alert, row, news })
}

fn slippage(sent: &TransactionRow, round: Round) -> Option<Finding> {
    let loss = sent.slippage_wei.filter(|wei| wei.0.is_negative())?.0.unsigned_abs();
    if loss < round.alert_on.slippage? {
        return None;
    }
    let summary = format!(
        "The settlement of auction {} lost {} to slippage, at the auction's prices.",
        sent.auction_id?,
        Coin::of(round.network).fixed(loss)
    );
    let row = Row {
        network: Some(round.network),
        tx_hash: Some(sent.tx_hash),
        block_number: sent.block,
        auction_id: sent.auction_id,
        solver: Some(sent.solver),
        summary: Some(summary),
        ..Row::default()
    };
    let news = WinNews { slippage_wei: sent.slippage_wei, ..WinNews::default() };
    Some(Finding { kind: EventKind::Slippage, is_alert: true, row, news })
}
