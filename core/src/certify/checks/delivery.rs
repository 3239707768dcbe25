//! Whether the tokens' own logs show each payout reaching its receiver.

use std::collections::BTreeSet;

use super::list;
use crate::certify::finding::{Check, Finding};
use crate::certify::gather::Case;
use crate::facts::settlement::payouts::{Arrival, Payout, payouts};
use crate::text::short;

pub(super) fn check(case: &Case<'_>) -> Finding {
    let payouts = payouts(&case.execution, &case.route, &case.fills);
    let reduced = payouts.iter().filter_map(|payout| reduction(case, payout));
    Finding::gravest(reduced).unwrap_or_else(|| all_arrived(case, &payouts))
}

/// The finding on a payout of which less arrived, if this is one.
fn reduction(case: &Case<'_>, payout: &Payout) -> Option<Finding> {
    let check = Check::Delivery;
    let token = case.tokens.get(payout.leg.token);
    let shown = format!(
        "The token's logs show {} reaching {}, not {}",
        token.amount(payout.arrived()),
        short(payout.leg.to),
        token.amount(payout.due())
    );
    Some(match payout.arrival {
        Arrival::Whole => return None,
        Arrival::Rounded => check.info(format!("{shown}, which is the token's own rounding.")),
        Arrival::AfterTransferFee => {
            check.info(format!("{shown}: the token itself took the rest as a fee on the transfer."))
        }
        Arrival::Unexplained => check.uncertain(format!(
            "{shown}. Some tokens log other amounts than they move, so check the receiver's balance."
        )),
    })
}

fn all_arrived(case: &Case<'_>, payouts: &[Payout]) -> Finding {
    let check = Check::Delivery;
    if payouts.is_empty() {
        return check.info(
            "The payout leaves no token log, being native coin or a vault balance. Had it failed, the settlement would have reverted.",
        );
    }
    let receivers: BTreeSet<_> = payouts.iter().map(|payout| payout.leg.to).collect();
    let receivers = list(receivers.into_iter().map(short));
    let finding =
        check.pass(format!("The tokens' own logs show the full amounts reaching {receivers}."));
    if payouts.iter().map(Payout::fill_count).sum::<usize>() < case.fills.len() {
        finding.noting("Native and vault payouts leave no log.")
    } else {
        finding
    }
}
