//! What the contract paid out to each receiver, against what the token's own logs show arriving.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};

use super::execution::Execution;
use super::fills::Fill;
use super::flows;
use super::route::Route;
use crate::protocol::contracts::{BALANCER_VAULT, NATIVE_MARKER};
use crate::protocol::events::Transfer;
use crate::protocol::order::Balance;
use crate::protocol::score::total;

/// Share-based tokens may log this much less for each transfer.
const ROUNDING_ATOMS: usize = 2;
/// A token's own fee is logged right beside the payout, in at most this many parts.
const FEE_PARTS: usize = 3;

/// One token's way from a sender to a receiver.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Leg {
    pub(crate) token: Address,
    from: Address,
    pub(crate) to: Address,
}

impl Leg {
    fn of(transfer: &Transfer) -> Self {
        Self { token: transfer.token, from: transfer.from, to: transfer.to }
    }
}

/// How the token's logs compare with what the contract paid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrival {
    Whole,
    /// A few atoms less, as share-based tokens round.
    Rounded,
    /// Less, and the token logged the rest as going elsewhere.
    AfterTransferFee,
    /// Less or nothing, and no log accounts for the rest.
    Unexplained,
}

/// All that was paid out along one leg.
pub(crate) struct Payout {
    pub(crate) leg: Leg,
    /// The position of each fill among all the fills, and what it bought.
    fills: Vec<(usize, U256)>,
    /// The transfers along the leg, in order.
    logged: Vec<U256>,
    pub(crate) arrival: Arrival,
}

impl Payout {
    pub(crate) fn fill_count(&self) -> usize {
        self.fills.len()
    }

    pub(crate) fn due(&self) -> U256 {
        total(self.fills.iter().map(|(_, bought)| *bought))
    }

    pub(crate) fn arrived(&self) -> U256 {
        total(self.logged.iter().copied())
    }

    /// Each fill of which less arrived than it bought: its position, and what arrived. It is empty
    /// if the transfers cannot be told apart by fill.
    pub(crate) fn reduced_fills(&self) -> Vec<(usize, U256)> {
        if self.arrival == Arrival::Whole || self.logged.is_empty() {
            return Vec::new();
        }
        match self.fills.as_slice() {
            [(position, _)] => vec![(*position, self.arrived())],
            fills if fills.len() == self.logged.len() => {
                let pairs = fills.iter().copied().zip(self.logged.iter().copied());
                let reduced = pairs.filter(|((_, bought), arrived)| arrived < bought);
                reduced.map(|((position, _), arrived)| (position, arrived)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The payouts that should have left a log. Those in the native coin or to a vault balance do not.
pub(crate) fn payouts(
    execution: &Execution<'_>,
    route: &Route<'_>,
    fills: &[Fill<'_>],
) -> Vec<Payout> {
    let transfers = flows::transfers(execution);
    let mut legs = BTreeMap::<Leg, Vec<(usize, U256)>>::new();
    for (position, fill) in fills.iter().enumerate() {
        if let Some(leg) = leg_of(fill, route, &transfers) {
            legs.entry(leg).or_default().push((position, fill.trade.executed.buy));
        }
    }
    let payout = |(&leg, fills): (&Leg, &Vec<(usize, U256)>)| {
        let along = transfers.iter().filter(|transfer| Leg::of(transfer) == leg);
        let logged: Vec<_> = along.map(|transfer| transfer.amount).collect();
        let bought: Vec<_> = fills.iter().map(|(_, bought)| *bought).collect();
        let due = total(bought.iter().copied());
        let arrived = total(logged.iter().copied());
        let is_payout = |other: &Leg| legs.contains_key(other);
        let arrival = if arrived >= due {
            Arrival::Whole
        } else if !arrived.is_zero() && due - arrived <= U256::from(ROUNDING_ATOMS * fills.len()) {
            Arrival::Rounded
        } else if with_token_fees(leg, &bought, &transfers, &is_payout) >= due {
            Arrival::AfterTransferFee
        } else {
            Arrival::Unexplained
        };
        Payout { leg, fills: fills.clone(), logged, arrival }
    };
    legs.iter().map(payout).collect()
}

fn leg_of(fill: &Fill<'_>, route: &Route<'_>, transfers: &[Transfer]) -> Option<Leg> {
    let token = fill.trade.buy_token;
    let order = fill.order.as_ref();
    if token == NATIVE_MARKER || order.is_some_and(|order| order.buy_balance == Balance::Internal) {
        return None;
    }
    let settlement = route.settlements.get(fill.position)?;
    let to = order.map_or(fill.trade.owner, |order| order.payee(fill.trade.owner));
    let by_vault = Leg { token, from: BALANCER_VAULT, to };
    let is_swap =
        settlement.call.is_none() && transfers.iter().any(|transfer| Leg::of(transfer) == by_vault);
    Some(if is_swap { by_vault } else { Leg { token, from: settlement.contract.address(), to } })
}

/// What was sent along a leg, counting the fees that the token split off from a payout.
fn with_token_fees(
    leg: Leg,
    bought: &[U256],
    transfers: &[Transfer],
    is_payout: &dyn Fn(&Leg) -> bool,
) -> U256 {
    let is_fee = |transfer: &&Transfer| {
        (transfer.token, transfer.from) == (leg.token, leg.from) && !is_payout(&Leg::of(transfer))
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
        wholes.find(|whole| bought.contains(whole)).unwrap_or(payout.amount)
    };
    total(transfers.iter().enumerate().filter(|(_, transfer)| Leg::of(transfer) == leg).map(sent))
}
