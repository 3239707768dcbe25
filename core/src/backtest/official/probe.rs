//! Making several calls in one `eth_call`, as a solver, through code that exists only in that call.

use alloy_primitives::{Address, B256, U256, address, hex, keccak256};
use serde_json::{Value, json};

use super::report::Access;
use crate::protocol::contracts::{AUTHENTICATOR, NATIVE_MARKER};

const PROBE: Address = address!("0x00000000000000000000000000000000c0ffee01");
const COIN_READER: Address = address!("0x00000000000000000000000000000000c0ffee02");

/// Its input is a run of `target, length, data`; its output one of `success, gas, length, data`.
const PROBE_CODE: &[u8] = &hex!(
    "6000 6000"                              // out = 0, in = 0
    "5b 80 36 11 600f 57"                    // loop: go on while in < calldatasize
    "50 6000 f3"                             // return memory[..out]
    "5b 80 6020 01 35"                       // length = calldata[in + 32]
    "80 82 6040 01 84 37"                    // copy the data to memory[out..]
    "5a 6000 6000 83 86 6000 87 35 5a f1"    // note the gas, and call calldata[in]
    "84 52"                                  // memory[out] = success
    "5a 90 03 83 6020 01 52"                 // memory[out + 32] = the gas used
    "3d 83 6040 01 52"                       // memory[out + 64] = returndatasize
    "3d 6000 84 6060 01 3e"                  // copy the return data after it
    "01 6040 01"                             // in += 64 + length
    "90 3d 01 6060 01 90"                    // out += 96 + returndatasize
    "6004 56"                                // jump to loop
);

/// Answers `balanceOf` with the holder's balance of the native coin.
const COIN_READER_CODE: &[u8] = &hex!("6004 35 31 6000 52 6020 6000 f3");

const BALANCE_OF: [u8; 4] = hex!("70a08231");
const IS_SOLVER: [u8; 4] = hex!("02cc250d");

/// A callee, and its calldata.
pub(super) type Call = (Address, Vec<u8>);

pub(super) fn balance_of(token: Address, holder: Address) -> Call {
    let target = if token == NATIVE_MARKER { COIN_READER } else { token };
    (target, [&BALANCE_OF, holder.into_word().as_slice()].concat())
}

/// Asks whether the probe is a solver, which shows that the node applies [`admission`].
pub(super) fn is_admitted() -> Call {
    (AUTHENTICATOR, [&IS_SOLVER, PROBE.into_word().as_slice()].concat())
}

/// The override of the authenticator's state that makes `account` a solver.
pub(super) fn admission(account: Address) -> Value {
    // The allow-list is the mapping in slot 1.
    let one = B256::with_last_byte(1);
    json!({ "stateDiff": { keccak256([account.into_word(), one].concat()).to_string(): one } })
}

/// A transaction as nodes take it. An empty access list is left out, since a few refuse the key.
pub(super) fn transaction(from: Address, (to, data): &Call, access_list: &[Access]) -> Value {
    let data = hex::encode_prefixed(data);
    match access_list {
        [] => json!({ "from": from, "to": to, "data": data }),
        list => json!({ "from": from, "to": to, "data": data, "accessList": list }),
    }
}

/// The parameters of the `eth_call`. `origin` is what the calls see as the transaction's sender.
pub(super) fn params(calls: &[Call], origin: Address, access_list: &[Access], block: u64) -> Value {
    let mut input = Vec::new();
    for (target, data) in calls {
        input.extend(target.into_word());
        input.extend(U256::from(data.len()).to_be_bytes::<32>());
        input.extend(data);
    }
    let overrides = json!({
        format!("{PROBE:#x}"): { "code": hex::encode_prefixed(PROBE_CODE) },
        format!("{COIN_READER:#x}"): { "code": hex::encode_prefixed(COIN_READER_CODE) },
        format!("{AUTHENTICATOR:#x}"): admission(PROBE),
    });
    json!([transaction(origin, &(PROBE, input), access_list), format!("{block:#x}"), overrides])
}

pub(super) struct Returned<'a> {
    pub(super) succeeded: bool,
    pub(super) gas: u64,
    pub(super) data: &'a [u8],
}

impl Returned<'_> {
    pub(super) fn amount(&self) -> Option<U256> {
        self.data
            .first_chunk::<32>()
            .filter(|_| self.succeeded)
            .map(|word| U256::from_be_bytes(*word))
    }
}

/// What each call returned.
pub(super) fn results(mut output: &[u8]) -> Vec<Returned<'_>> {
    let next = || {
        let mut word = || {
            let word;
            (word, output) = output.split_first_chunk::<32>()?;
            u64::try_from(U256::from_be_bytes(*word)).ok()
        };
        let succeeded = word()? == 1;
        let gas = word()?;
        let length = usize::try_from(word()?).ok()?;
        let data;
        (data, output) = output.split_at_checked(length)?;
        Some(Returned { succeeded, gas, data })
    };
    std::iter::from_fn(next).collect()
}
