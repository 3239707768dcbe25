//! Whether the tokens' own logs show each payout reaching its receiver.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};

use super::list;
use crate::certify::finding::{Check, Finding};
use crate::certify::gather::Case;
use crate::facts::settlement::flows;
use crate::protocol::contracts::{BALANCER_VAULT, NATIVE_MARKER};
use crate::protocol::events::Transfer;
use crate::protocol::order::Balance;
use crate::protocol::score::total;
use crate::text::short;

/// Share-based tokens may log this much less for each transfer.
const ROUNDING_ATOMS: usize = 2;
/// A token's own fee is logged right beside the payout, in at most this many parts.
const FEE_PARTS: usize = 3;

/// The payouts of one token from one sender to one receiver.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Leg {
    token: Address,
    from: Address,
    to: Address,
}

impl Leg {
    fn holds(&self, transfer: &Transfer) -> bool {
        (transfer.token, transfer.from, transfer.to) == (self.token, self.from, self.to)
    }
}

pub(super) fn check(case: &Case<'_>) -> Finding {
    let check = Check::Delivery;
    let transfers = flows::transfers(&case.execution);
    let (mut legs, mut unlogged) = (BTreeMap::<Leg, Vec<U256>>::new(), 0);
    for fill in &case.fills {
        let trade = &fill.trade;
        let order = fill.order.as_ref();
        let settlement = case.route.settlements.get(fill.position);
        let Some(settlement) = settlement.filter(|_| {
            trade.buy_token != NATIVE_MARKER
                && order.is_none_or(|order| order.buy_balance != Balance::Internal)
        }) else {
            unlogged += 1;
            continue;
        };
        let to = order.map_or(trade.owner, |order| order.payee(trade.owner));
        let by_vault = Leg { token: trade.buy_token, from: BALANCER_VAULT, to };
        let is_swap =
            settlement.call.is_none() && transfers.iter().any(|transfer| by_vault.holds(transfer));
        let from = if is_swap { BALANCER_VAULT } else { settlement.contract.address() };
        legs.entry(Leg { token: trade.buy_token, from, to }).or_default().push(trade.executed.buy);
    }
    let shortfalls = legs.iter().filter_map(|(leg, payouts)| {
        let due = total(payouts.iter().copied());
        let paid = total(transfers.iter().filter(|t| leg.holds(t)).map(|t| t.amount));
        let lacking = due.checked_sub(paid).filter(|lacking| !lacking.is_zero())?;
        let token = case.tokens.get(leg.token);
        let shown = format!("The token's logs show {} reaching {}, not {}", token.amount(paid), short(leg.to), token.amount(due));
        Some(if !paid.is_zero() && lacking <= U256::from(ROUNDING_ATOMS * payouts.len()) {
            check.info(format!("{shown}, which is the token's own rounding."))
        } else if with_token_fees(leg, payouts, &transfers, &legs) >= due {
            check.info(format!("{shown}: the token itself took the rest as a fee on the transfer."))
        } else {
            check.uncertain(format!("{shown}. Some tokens log other amounts than they move, so check the receiver's balance."))
        })
    });
    Finding::gravest(shortfalls).unwrap_or_else(|| {
        let receivers = list(legs.keys().map(|leg| leg.to).collect::<BTreeSet<_>>().into_iter().map(short));
        match (legs.is_empty(), unlogged) {
            (true, _) => check.info("The payout leaves no token log, being native coin or a vault balance. Had it failed, the settlement would have reverted."),
            (false, 0) => check.pass(format!("The tokens' own logs show the full amounts reaching {receivers}.")),
            (false, _) => check.pass(format!("The tokens' own logs show the full amounts reaching {receivers}. Native and vault payouts leave no log.")),
        }
    })
}

/// What was sent for a leg, counting the fees that a token split off from a payout.
fn with_token_fees(
    leg: &Leg,
    payouts: &[U256],
    transfers: &[Transfer],
    legs: &BTreeMap<Leg, Vec<U256>>,
) -> U256 {
    let is_fee = |transfer: &&Transfer| {
        let other = Leg { token: transfer.token, from: transfer.from, to: transfer.to };
        (other.token, other.from) == (leg.token, leg.from) && !legs.contains_key(&other)
    };
    let sums = |side: &mut dyn Iterator<Item = &Transfer>| {
        let fees = side.take(FEE_PARTS).take_while(is_fee).map(|fee| fee.amount);
        let running = fees.scan(U256::ZERO, |sum, fee| {
            *sum = sum.saturating_add(fee);
            Some(*sum)
        });
        [U256::ZERO].into_iter().chain(running).collect::<Vec<_>>()
    };
    let sent = |(position, payout): (usize, &Transfer)| {
        let before = sums(&mut transfers.iter().take(position).rev());
        let after = sums(&mut transfers.iter().skip(position + 1));
        let mut wholes =
            before.iter().flat_map(|a| after.iter().map(move |b| total([*a, *b, payout.amount])));
        wholes.find(|whole| payouts.contains(whole)).unwrap_or(payout.amount)
    };
    total(transfers.iter().enumerate().filter(|(_, transfer)| leg.holds(transfer)).map(sent))
}
