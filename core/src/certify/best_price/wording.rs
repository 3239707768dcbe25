//! A judgement as figures and as plain words.

use alloy_primitives::{Address, I256, U256};

use super::judge::{Doubt, Judgement, Point};
use super::price_check::{PriceCheck, PriceOutcome, RouteHop};
use super::terms::{Terms, UNPUBLISHED_FEES};
use crate::certify::gather::Case;
use crate::certify::ledger::Entry;
use crate::facts::pools::{Hop, Pool, PoolState, Route};
use crate::protocol::best_price::{day, last_day_to_claim};
use crate::protocol::exchanges::Protocol;
use crate::protocol::math::native_value;
use crate::protocol::order::Kind;
use crate::text::{BasisPoints, Decimal, count, short, units};

/// The finding's own words cover this many trades, the gravest first.
const TRADES_TOLD: usize = 3;

/// What C21 says of one trade.
pub(super) fn describe(case: &Case<'_>, entry: &Entry, judgement: &Judgement) -> PriceCheck {
    let blank = |outcome| PriceCheck::blank(entry, outcome);
    let with_figures =
        |outcome, terms, point| blank(outcome).with_figures(case, entry, terms, point);
    match judgement {
        Judgement::NotChecked(reason) => PriceCheck {
            reason: Some(reason.to_string()),
            sentence: format!("Not checked: {reason}."),
            ..blank(PriceOutcome::NotChecked)
        },
        Judgement::Meets(terms, point) => {
            let check = with_figures(PriceOutcome::Meets, terms, point);
            let tolerated = if point.gap.atoms.is_positive() {
                ", which is too little for a claim"
            } else {
                ""
            };
            let sentence = format!("A fair price. {}{tolerated}.", compared(&check, entry, point));
            PriceCheck { sentence, ..check }
        }
        Judgement::Uncertain(terms, point, doubt) => {
            let check = with_figures(PriceOutcome::Uncertain, terms, point);
            let sentence = format!(
                "Not established either way. {}, but {doubt}.",
                compared(&check, entry, point)
            );
            let awaits_fees = *doubt == Doubt::OfTrade(UNPUBLISHED_FEES);
            PriceCheck { reason: Some(doubt.to_string()), awaits_fees, sentence, ..check }
        }
        Judgement::Below(terms, confirmed) => {
            let mut check = with_figures(PriceOutcome::Below, terms, &confirmed.point);
            let last_day = case.block.timestamp.and_then(last_day_to_claim);
            let today = case.block.finalized_at.and_then(day);
            check.claim_by = last_day.map(|day| day.to_string());
            check.claim_expired = last_day.zip(today).is_some_and(|(last, today)| today > last);
            let quotes = confirmed.quotes.iter();
            check.confirmations =
                quotes.map(|(block, route)| (*block, hops(case, terms, route))).collect();
            check.sentence = format!(
                "{}. The gap was at least that wide from the auction's start to the settlement, and a trial of the swap bore the quote out. {}",
                compared(&check, entry, &confirmed.point),
                check.grounds(),
            );
            check
        }
    }
}

impl PriceCheck {
    fn blank(entry: &Entry, outcome: PriceOutcome) -> Self {
        Self {
            uid: entry.uid,
            position: entry.position,
            outcome,
            reason: None,
            gap_atoms: None,
            gap_wei: None,
            gap_usd: None,
            gap_bps: None,
            threshold_atoms: None,
            baseline_atoms: None,
            gas_atoms: None,
            fees_atoms: None,
            block: None,
            route: Vec::new(),
            claim_by: None,
            claim_expired: false,
            awaits_fees: false,
            sentence: String::new(),
            confirmations: Vec::new(),
        }
    }

    fn with_figures(self, case: &Case<'_>, entry: &Entry, terms: &Terms, point: &Point) -> Self {
        let (gap, comparison) = (point.gap.atoms, point.gap.comparison);
        let wei = native_value(gap.unsigned_abs(), terms.price).ok();
        let bps = BasisPoints::share(gap.unsigned_abs(), comparison.baseline);
        Self {
            gap_atoms: Some(Decimal(gap)),
            gap_wei: wei
                .and_then(|wei| I256::checked_from_sign_and_abs(gap.sign(), wei))
                .map(Decimal),
            gap_usd: entry.money.as_ref().and_then(|money| money.dollar_rate?.value(gap)),
            gap_bps: bps.map(|bps| if gap.is_negative() { bps.negated() } else { bps }),
            threshold_atoms: Some(Decimal(point.gap.threshold)),
            baseline_atoms: Some(Decimal(comparison.baseline)),
            gas_atoms: Some(Decimal(comparison.gas)),
            fees_atoms: terms.fees.map(Decimal),
            block: Some(point.block),
            route: hops(case, terms, &point.route),
            ..self
        }
    }
}

/// What the pools would have done, what the trade did, and the difference, with no full stop.
fn compared(check: &PriceCheck, entry: &Entry, point: &Point) -> String {
    let comparison = point.gap.comparison;
    let (token, pools_verb, trade_verb, fees_word) = match comparison.kind {
        Kind::Sell => (&entry.buy_token, "given", "got", "after"),
        Kind::Buy => (&entry.sold_token, "charged", "paid", "including"),
    };
    let route: Vec<_> = check.route.iter().map(|hop| hop.title.as_str()).collect();
    let fees = match check.fees_atoms {
        Some(fees) => format!("{fees_word} {} in protocol and partner fees", token.amount(fees)),
        None => format!("{fees_word} fees of an unknown size"),
    };
    let share = check.gap_bps.map_or_else(String::new, |bps| format!(" ({})", bps.percent()));
    format!(
        "At block {}, {} would have {pools_verb} {}, before {} for gas. The trade {trade_verb} {}, {fees}. Like for like, it did {}{share} {} than the pools",
        point.block,
        route.join(" and then "),
        token.amount(comparison.baseline),
        token.amount(comparison.gas),
        token.amount(comparison.traded),
        token.amount(point.gap.atoms.unsigned_abs()),
        if point.gap.atoms.is_positive() { "worse" } else { "better" },
    )
}

fn hops(case: &Case<'_>, terms: &Terms, route: &Route) -> Vec<RouteHop> {
    let name = |token: Address| {
        let known = terms.exchanges.base_symbol(token).map(str::to_owned);
        known.unwrap_or_else(|| case.tokens.get(token).name())
    };
    let describe = |hop: Hop| {
        let (pool_id, fee_ppm, tier) = match (hop.pool, hop.state) {
            (Pool::Balancer { id }, _) => (Some(id), None, String::new()),
            (Pool::V3 { fee, .. }, _) => {
                (None, Some(fee), format!(" {}%", units(U256::from(fee), 4)))
            }
            (_, PoolState::V2 { fee_bps, .. }) => {
                (None, Some(u32::from(fee_bps) * 100), String::new())
            }
            _ => (None, None, String::new()),
        };
        let protocol = hop.pool.protocol();
        let (to, data) = hop.pool.quote_call(hop.swap);
        RouteHop {
            pool: hop.pool.address(),
            protocol,
            pool_id,
            fee_ppm,
            sell_token: hop.swap.sell,
            buy_token: hop.swap.buy,
            sell_atoms: Decimal(hop.amounts().sell),
            buy_atoms: Decimal(hop.amounts().buy),
            title: format!(
                "the {}/{}{tier} pool of {}",
                name(hop.swap.sell),
                name(hop.swap.buy),
                protocol.title()
            ),
            quote_call: (to, data.into()),
        }
    };
    route.hops().map(describe).collect()
}

/// The finding's words: the gravest trades, and what was searched.
pub(super) fn detail(
    orders: &[PriceCheck],
    protocols: &[Protocol],
    lacks_balancer: bool,
) -> String {
    let mut gravest: Vec<_> = orders.iter().collect();
    gravest.sort_by_key(|order| std::cmp::Reverse(order.outcome));
    let mut sentences: Vec<_> = match orders {
        [] => vec!["Not checked: no trader's order was filled.".to_owned()],
        [first, rest @ ..] if rest.iter().all(|it| it.sentence == first.sentence) => {
            vec![first.sentence.clone()]
        }
        _ => {
            let told = gravest
                .iter()
                .take(TRADES_TOLD)
                .map(|it| format!("Order {}: {}", short(it.uid), it.sentence));
            let untold = orders.len().saturating_sub(TRADES_TOLD);
            let rest = (untold > 0)
                .then(|| format!("The receipts cover {} more.", count(untold, "trade")));
            told.chain(rest).collect()
        }
    };
    if !protocols.is_empty() {
        let titles: Vec<_> = protocols.iter().map(|protocol| protocol.title()).collect();
        sentences.push(format!("Searched: {}.", titles.join(", ")));
    }
    if lacks_balancer {
        sentences.push("Balancer was not searched, for want of a list of its pools.".to_owned());
    }
    sentences.join(" ")
}
