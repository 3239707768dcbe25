//! Adding up an order's fills, and telling from them what state it is in.

use alloy_primitives::{I256, U256};

use super::fills::Certified;
use super::found::{Found, Piece};
use super::model::{Cost, Costs, Fill, Part, PartStatus, Status};
use super::schedule::Schedule;
use crate::facts::dollars::Usd;
use crate::protocol::order::{Amounts, Kind};
use crate::protocol::score::total;
use crate::text::{BasisPoints, Decimal, utc};

impl Cost {
    pub(super) fn new(atoms: I256, usd: Option<Usd>, of: Option<U256>, fills: usize) -> Self {
        let size = of.and_then(|of| BasisPoints::share(atoms.unsigned_abs(), of));
        let bps = size.map(|size| if atoms.is_negative() { size.negated() } else { size });
        Self { atoms: Decimal(atoms), usd, bps, of: of.map(Decimal), fills }
    }

    fn plus(self, other: Self) -> Option<Self> {
        let usd = self.usd.zip(other.usd).and_then(|(own, other)| own.checked_add(other));
        let of = self.of.zip(other.of).and_then(|(own, other)| own.0.checked_add(other.0));
        Some(Self::new(self.atoms.0.checked_add(other.atoms.0)?, usd, of, self.fills + other.fills))
    }
}

impl Costs {
    /// Each cost over those of `all` in which it is known.
    pub(crate) fn sum(all: &[&Self]) -> Self {
        let sum = |cost: fn(&Self) -> Option<Cost>| {
            let mut known = all.iter().copied().filter_map(cost);
            let first = known.next()?;
            known.try_fold(first, Cost::plus)
        };
        Self {
            total_fee: sum(|it| it.total_fee),
            protocol_fee: sum(|it| it.protocol_fee),
            partner_fee: sum(|it| it.partner_fee),
            network_fee: sum(|it| it.network_fee),
            shortfall: sum(|it| it.shortfall),
            against_quote: sum(|it| it.against_quote),
            against_quote_before_fees: sum(|it| it.against_quote_before_fees),
            fees_estimated: all.iter().any(|it| it.fees_estimated),
        }
    }
}

/// An order with its fills certified: how far it has got.
pub(crate) struct Progress {
    pub(super) found: Found,
    pub(super) fills: Vec<Fill>,
    /// What each piece has sold and received. `None` where that is not known.
    pub(super) traded: Vec<Option<Amounts>>,
    /// Some fills are known only from a total, and so have no certificate.
    pub(super) has_unlisted_fills: bool,
    pub(super) parts: Vec<Part>,
    pub(super) warnings: Vec<String>,
}

impl Progress {
    /// `certified` has an entry for each of the listed fills.
    pub(crate) fn new(found: Found, certified: Vec<Certified>) -> Self {
        let (mut fills, mut warnings) = (Vec::new(), Vec::new());
        let mut refuted = Vec::new();
        for (listed, result) in found.fills.iter().zip(certified) {
            match result {
                Certified::Fills(own) => fills.extend(own),
                Certified::Refuted(sentence) => {
                    refuted.push(listed.uid);
                    warnings.push(sentence);
                }
            }
        }
        let mut has_unlisted_fills = false;
        let mut traded_by = |piece: &Piece| {
            let (amounts, is_whole) = traded(&found, piece, &fills, refuted.contains(&piece.uid));
            has_unlisted_fills |= !is_whole;
            amounts
        };
        let traded: Vec<_> = found.pieces.iter().map(&mut traded_by).collect();
        let parts = match &found.schedule {
            Some(schedule) => parts(&found, schedule, &traded, &fills),
            None => Vec::new(),
        };
        Self { found, fills, traded, has_unlisted_fills, parts, warnings }
    }

    /// What all fills have sold and received, if that is known of every piece.
    pub(super) fn total(&self) -> Option<Amounts> {
        self.traded.iter().try_fold(Amounts::default(), |sum, amounts| sum.plus((*amounts)?).ok())
    }

    /// What is filled and what was ordered, on the side that the order fixes.
    pub(super) fn filled_of(&self) -> Option<(U256, U256)> {
        let order = &self.found.asked.order;
        let size = order.limits.fixed_side(order.kind);
        if let Some(schedule) = &self.found.schedule {
            return Some((
                self.total()?.sell,
                size.saturating_mul(U256::from(schedule.twap.parts)),
            ));
        }
        let Some(total) = self.total() else { return Some((self.found.counted_on_chain()?, size)) };
        // What is sold includes a signed fee, which each fill pays in proportion.
        let fee = if order.kind == Kind::Sell { order.fee_amount } else { U256::ZERO };
        Some((total.fixed_side(order.kind), size.saturating_add(fee)))
    }

    pub(super) fn count(&self, status: PartStatus) -> u32 {
        self.parts.iter().filter(|part| part.status == status).count() as u32
    }

    pub(crate) fn status(&self) -> Status {
        let found = &self.found;
        if let Some(schedule) = &found.schedule {
            return self.twap_status(schedule);
        }
        let piece = &found.asked;
        let is_filled =
            self.filled_of().is_some_and(|(filled, size)| filled >= size && !filled.is_zero());
        match piece.listed_status() {
            _ if is_filled => Status::Fulfilled,
            // The orderbook's word stands, unless the chain has refuted one of its fills.
            Some("fulfilled") if self.warnings.is_empty() => Status::Fulfilled,
            Some("cancelled") => Status::Cancelled,
            _ if found.filled_on_chain == Some(U256::MAX) => Status::Cancelled,
            Some("expired") => Status::Expired,
            Some("fulfilled") => Status::Unknown,
            // Without a node, the time is the host's, and the orderbook knows better.
            _ if found.head.is_some() && piece.expires().is_some_and(|it| it < found.now) => {
                Status::Expired
            }
            Some("presignaturePending") => Status::PresignaturePending,
            Some("open") => Status::Open,
            _ => Status::Unknown,
        }
    }

    fn twap_status(&self, schedule: &Schedule) -> Status {
        let twap = &schedule.twap;
        let first = self.found.pieces.first().map_or(0, |piece| twap.opens(piece.order.valid_to));
        // If the start is unknown, this is the latest that it can have been.
        let end = twap.valid_to(first, twap.parts - 1).map_or(u64::MAX, u64::from);
        let has_rest = self.count(PartStatus::Open) + self.count(PartStatus::ToCome) > 0;
        if self.count(PartStatus::Filled) == twap.parts {
            Status::Fulfilled
        } else if schedule.is_removed == Some(true) {
            Status::Cancelled
        } else if has_rest {
            Status::Open
        } else if self.count(PartStatus::Unknown) > 0
            || (schedule.start.is_none() && end >= self.found.now)
        {
            Status::Unknown
        } else {
            Status::Expired
        }
    }
}

impl Found {
    /// What the settlement contract counts as filled. Cancelling overwrites the count.
    fn counted_on_chain(&self) -> Option<U256> {
        self.filled_on_chain.filter(|count| *count != U256::MAX)
    }
}

/// What one piece has sold and received, and whether `fills` account for all of it.
fn traded(
    found: &Found,
    piece: &Piece,
    fills: &[Fill],
    is_refuted: bool,
) -> (Option<Amounts>, bool) {
    let own = || fills.iter().filter(|fill| fill.order_uid == piece.uid);
    let sell = total(own().map(|fill| fill.sold.0));
    let paid_out = Amounts { sell, buy: total(own().map(|fill| fill.paid_out)) };
    let size = |amounts: Amounts| amounts.fixed_side(piece.order.kind);
    let listed = piece.listed_total().filter(|it| !is_refuted && size(*it) > size(paid_out));
    let is_chain_ahead =
        found.counted_on_chain().is_some_and(|it| it > size(listed.unwrap_or(paid_out)));
    let is_filled_unseen = own().next().is_none() && !is_refuted && piece.has_listed_fills();
    let is_whole_fill = own().next().is_some() && !piece.order.partially_fillable;
    match listed {
        _ if is_chain_ahead => (None, false),
        Some(listed) => (Some(listed), false),
        None if is_filled_unseen => (None, false),
        None if piece.is_unanswered && !is_whole_fill => (None, true),
        None => (Some(Amounts { sell, buy: total(own().map(|fill| fill.received.0)) }), true),
    }
}

fn parts(
    found: &Found,
    schedule: &Schedule,
    traded: &[Option<Amounts>],
    fills: &[Fill],
) -> Vec<Part> {
    let is_removed = schedule.is_removed == Some(true);
    // Cancelling leaves no time stamp. The parts after the last that was posted are put down to it.
    let last_posted = found.pieces.iter().rposition(|piece| piece.listed.is_some());
    let part = |(index, (piece, traded)): (usize, (&Piece, &Option<Amounts>))| {
        let valid_to = piece.order.valid_to;
        let opens = schedule.twap.opens(valid_to);
        let is_over = u64::from(valid_to) < found.now || piece.listed_status() == Some("expired");
        let status = match traded {
            Some(amounts) if !amounts.sell.is_zero() => PartStatus::Filled,
            None if piece.has_listed_fills() => PartStatus::Filled,
            None => PartStatus::Unknown,
            _ if piece.listed_status() == Some("cancelled") => PartStatus::Cancelled,
            _ if is_removed && (!is_over || last_posted < Some(index)) => PartStatus::Cancelled,
            _ if is_over => PartStatus::Missed,
            _ if opens <= found.now || piece.listed.is_some() => PartStatus::Open,
            _ => PartStatus::ToCome,
        };
        Part {
            number: schedule.start.map(|_| index as u32 + 1),
            uid: piece.uid,
            status,
            opens: utc(opens),
            expires: utc(valid_to.into()),
            posted: (!piece.is_unanswered).then_some(piece.listed.is_some()),
            sold: traded.map(|amounts| Decimal(amounts.sell)),
            received: traded.map(|amounts| Decimal(amounts.buy)),
            tx_hash: fills.iter().find(|fill| fill.order_uid == piece.uid).map(|fill| fill.tx_hash),
        }
    };
    found.pieces.iter().zip(traded).enumerate().map(part).collect()
}
