//! What the solver allow-list says, where the transaction itself does not prove it.

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;

use crate::fetch::evidence::{Evidence, Pending};
use crate::fetch::need::Nodes;
use crate::protocol::contracts::{AUTHENTICATOR, Contract};

alloy_sol_types::sol! {
    function isSolver(address solver) returns (bool);
    function authenticator() returns (address);
}

/// The allow-list's answer about one address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AllowListEntry {
    pub(crate) is_solver: bool,
    /// Read at the transaction's block, not at the head.
    pub(crate) is_pinned: bool,
}

/// Asks at `block`, or at the head if the node keeps no state that old.
pub(super) fn read(
    evidence: &Evidence<'_>,
    nodes: Nodes,
    contract: Contract,
    solver: Address,
    block: Option<u64>,
) -> Result<Option<AllowListEntry>, Pending> {
    let word = |to, data: &[u8], block| -> Result<Option<[u8; 32]>, Pending> {
        let outcome = evidence.ask(&nodes.call(to, data, block).optional())?;
        Ok(outcome.found().and_then(|outcome| outcome.returned()?.try_into().ok()))
    };
    let list = match contract {
        Contract::Production => Some(AUTHENTICATOR),
        Contract::Staging => word(contract.address(), &authenticatorCall::SELECTOR, None)?
            .map(|word| Address::from_word(word.into())),
    };
    let Some(list) = list else { return Ok(None) };
    let question = isSolverCall { solver }.abi_encode();
    let reading = |block: Option<u64>| {
        Ok(word(list, &question, block)?.map(|word| AllowListEntry {
            is_solver: U256::from_be_bytes(word) == U256::ONE,
            is_pinned: block.is_some(),
        }))
    };
    let latest = reading(None);
    reading(block)?.map_or(latest, |pinned| Ok(Some(pinned)))
}
