//! The tokens that a transaction moved, by the tokens' own logs.

use std::collections::BTreeMap;

use alloy_primitives::{Address, I256};

use super::execution::Execution;
use crate::protocol::contracts::Contract;
use crate::protocol::events::{self, Transfer};

/// Every ERC-20 transfer of the transaction, in order. The chain's own coin leaves no log.
pub(crate) fn transfers(execution: &Execution<'_>) -> Vec<Transfer> {
    events::transfers(execution.logs())
}

/// How the settlement contracts' own balance of each token (its buffer) changed: received − sent.
/// A change is `None` if the token's logs add up past 256 bits.
pub(crate) fn buffer_changes(execution: &Execution<'_>) -> BTreeMap<Address, Option<I256>> {
    let mut changes = BTreeMap::new();
    for transfer in transfers(execution) {
        let amount = I256::try_from(transfer.amount).ok();
        let change = match (Contract::at(transfer.from), Contract::at(transfer.to)) {
            (None, None) => continue,
            (None, Some(_)) => amount,
            (Some(_), None) => amount.and_then(I256::checked_neg),
            (Some(_), Some(_)) => Some(I256::ZERO),
        };
        let total = changes.entry(transfer.token).or_insert(Some(I256::ZERO));
        *total = total.zip(change).and_then(|(total, change)| total.checked_add(change));
    }
    changes
}
