//! How a settlement passes on what an order's app data asks for: hooks through a trampoline
//! (`HooksTrampoline.sol`), and wrappers in a chain (CIP-81).

use alloy_primitives::{Address, Bytes, U256, address};

use super::settle::{Interaction, decode_bounded};

pub(crate) mod abi {
    alloy_sol_types::sol! {
        struct Hook {
            address target;
            bytes callData;
            uint256 gasLimit;
        }
        function execute(Hook[] hooks);
        function multiSend(bytes transactions);
        function wrappedSettle(bytes call, bytes chain);
        function forward(address target, bytes input);
    }
}

/// Today's trampoline. It reverts unless it can give each hook its gas limit.
pub(crate) const TRAMPOLINE: Address = address!("0x60bf78233f48ec42ee3f101b9a05ec7878728006");

/// Safe's `MultiSendCallOnly`, which ran hooks for a week of July 2023. It sets no gas limit.
const MULTI_SEND: Address = address!("0x40a2accbd92bca938b02010e17a5b8929b49130d");

const OTHER_TRAMPOLINES: [Address; 4] = [
    // Until July 2025, and still on Gnosis.
    address!("0x01dcb88678aedd0c4cc9552b20f4718550250574"),
    // Gnosis until August 2023.
    address!("0xd49fa4e610d489ab98008bc4424b9f7276ff34ba"),
    // Linea until November 2025.
    address!("0xefcf0d30db41ae0b136c5e3b4340dfee2d099ada"),
    // Staging.
    address!("0xd496f9fcfba14d7bd1e45e4840d38ad85ded14dd"),
];

/// The release that first knew wrappers, of 31 October 2025, in seconds since 1970.
pub(crate) const WRAPPERS_SINCE: u64 = 1_761_868_800;

/// Whether CoW's backend ever sent hooks through this contract.
pub(crate) fn is_trampoline(address: Address) -> bool {
    [TRAMPOLINE, MULTI_SEND].contains(&address) || OTHER_TRAMPOLINES.contains(&address)
}

/// Whether a hook that `caller` gave `gas` got less than its limit. Today's trampoline checks the
/// gas just before the call, whose own cost may then come out of the hook's share.
pub(crate) fn is_starved(caller: Address, gas: u64, gas_limit: u64) -> bool {
    const CALL_OVERHEAD: u64 = 5_000;
    let allowance = if caller == TRAMPOLINE { CALL_OVERHEAD } else { 0 };
    gas.saturating_add(allowance) < gas_limit
}

/// The hooks that `call` asks its target to run, if the target is a trampoline. A call that a
/// trampoline cannot decode runs none.
pub(crate) fn carried_hooks(call: &Interaction) -> Vec<abi::Hook> {
    let hooks = if call.target == MULTI_SEND {
        decode_bounded::<abi::multiSendCall>(&call.data).and_then(|it| unpack(&it.transactions))
    } else {
        decode_bounded::<abi::executeCall>(&call.data).map(|it| it.hooks)
    };
    hooks.unwrap_or_else(Vec::new)
}

/// Each packed call is an operation (1 byte), a target (20), a value (32), a length (32) and data.
fn unpack(mut packed: &[u8]) -> Option<Vec<abi::Hook>> {
    let mut hooks = Vec::new();
    while let Some((_operation, rest)) = packed.split_first() {
        let (target, rest) = rest.split_first_chunk::<20>()?;
        let (length, rest) = rest.get(32..)?.split_first_chunk::<32>()?;
        let length = usize::try_from(U256::from_be_bytes(*length)).ok()?;
        let (data, rest) = rest.split_at_checked(length)?;
        hooks.push(abi::Hook {
            target: Address::from(*target),
            callData: Bytes::copy_from_slice(data),
            gasLimit: U256::MAX,
        });
        packed = rest;
    }
    Some(hooks)
}

/// Each wrapper with its data, if `input` is a `wrappedSettle()` call on `first`. The chain is
/// `length (2 bytes) ‖ data`, then `address ‖ length ‖ data` for each further wrapper.
pub(crate) fn wrapper_chain(first: Address, input: &[u8]) -> Option<Vec<(Address, Bytes)>> {
    let call = decode_bounded::<abi::wrappedSettleCall>(input)?;
    let mut wrappers = Vec::new();
    let mut wrapper = first;
    let mut chain: &[u8] = &call.chain;
    loop {
        let (length, rest) = chain.split_first_chunk::<2>()?;
        let (data, rest) = rest.split_at_checked(usize::from(u16::from_be_bytes(*length)))?;
        wrappers.push((wrapper, Bytes::copy_from_slice(data)));
        let Some((next, rest)) = rest.split_first_chunk::<20>() else { return Some(wrappers) };
        wrapper = Address::from(*next);
        chain = rest;
    }
}

/// The same for a whole transaction, which a solver's EIP-7702 account may pass on: as
/// `target ‖ input`, or through `forward(target, input)`.
pub(crate) fn wrapper_chain_of_transaction(
    to: Address,
    input: &[u8],
) -> Option<Vec<(Address, Bytes)>> {
    let delegated = || {
        let (target, input) = input.split_first_chunk::<20>()?;
        wrapper_chain(Address::from(*target), input)
    };
    let forwarded = || {
        let call = decode_bounded::<abi::forwardCall>(input)?;
        wrapper_chain(call.target, &call.input)
    };
    wrapper_chain(to, input).or_else(delegated).or_else(forwarded)
}

#[cfg(test)]
mod tests {
    use alloy_sol_types::SolCall;

    use super::*;

    const FIRST: Address = Address::repeat_byte(1);
    const SECOND: Address = Address::repeat_byte(2);

    #[test]
    fn the_first_hook_contract_took_its_calls_packed() {
        let length = U256::from(4).to_be_bytes::<32>();
        let packed = [&[0][..], FIRST.as_slice(), &[0; 32], &length, b"ping"].concat();
        let hooks = |packed: &[u8]| {
            let call = abi::multiSendCall { transactions: Bytes::copy_from_slice(packed) };
            let data = call.abi_encode().into();
            let hooks = carried_hooks(&Interaction { target: MULTI_SEND, value: U256::ZERO, data });
            hooks.into_iter().map(|hook| (hook.target, hook.callData)).collect::<Vec<_>>()
        };
        assert_eq!(hooks(&packed.repeat(2)), vec![(FIRST, Bytes::from_static(b"ping")); 2]);
        assert!(hooks(&packed[..packed.len() - 1]).is_empty());
    }

    #[test]
    fn a_wrapper_chain_is_read_on_each_route() {
        let chain = [&[0, 3][..], b"one", SECOND.as_slice(), &[0, 0]].concat().into();
        let input = abi::wrappedSettleCall { call: Bytes::new(), chain }.abi_encode();
        let delegated = [FIRST.as_slice(), &input].concat();
        let forwarded = abi::forwardCall { target: FIRST, input: input.clone().into() };
        let expected = Some(vec![(FIRST, Bytes::from_static(b"one")), (SECOND, Bytes::new())]);
        assert_eq!(wrapper_chain_of_transaction(FIRST, &input), expected);
        assert_eq!(wrapper_chain_of_transaction(Address::ZERO, &delegated), expected);
        assert_eq!(wrapper_chain_of_transaction(Address::ZERO, &forwarded.abi_encode()), expected);
    }
}
