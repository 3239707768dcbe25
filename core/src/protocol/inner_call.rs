//! Finding the `settle()` calls inside the input of a wrapper, router or solver contract.
//!
//! No route is known by name. Whatever decodes is a candidate, and a candidate counts only once
//! [`SettleCall::reproduces`] has proven it against the logs.

use alloy_primitives::{Address, U256};

use super::network::Env;
use super::settle::{SELECTOR, SettleCall};

/// Each place that is tried may cost a pass over the whole input.
const MAX_PLACES: usize = 64;

/// Every call that decodes somewhere in `input`, in order. Past the limit there are none, since
/// the one left out could be the one that ran.
pub(crate) fn embedded_calls(input: &[u8]) -> Vec<SettleCall> {
    let places: Vec<usize> =
        memchr::memmem::find_iter(input, &SELECTOR).take(MAX_PLACES + 1).collect();
    if places.len() > MAX_PLACES {
        return Vec::new();
    }
    places
        .into_iter()
        .filter_map(|place| input.split_at_checked(place))
        .filter_map(call_at)
        .collect()
}

fn call_at((before, from): (&[u8], &[u8])) -> Option<SettleCall> {
    let prefix = |len: U256| from.get(..usize::try_from(len).ok()?);
    // An ABI `bytes` argument states its length.
    let stated = before.last_chunk::<32>().and_then(|word| prefix(U256::from_be_bytes(*word)));
    // An EIP-7702 delegate takes the raw target and forwards all the rest.
    let forwarded = Address::try_from(before).ok().and_then(Env::of_settlement).is_some();
    stated.and_then(SettleCall::decode).or_else(|| SettleCall::decode_prefix(from, forwarded))
}
