//! Finding the `settle()` calls inside the input of a wrapper, router or solver contract.
//!
//! No route is known by name. Whatever decodes is a candidate, and a candidate counts only once
//! [`SettleCall::reproduces`] has proven it against the logs.

use alloy_primitives::{Address, U256};

use super::contracts::Contract;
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

/// The call that starts where the input was split.
fn call_at((before, from): (&[u8], &[u8])) -> Option<SettleCall> {
    let prefix = |len: U256| from.get(..usize::try_from(len).ok()?);
    // An ABI `bytes` argument states its length.
    let stated = before.last_chunk::<32>().and_then(|word| prefix(U256::from_be_bytes(*word)));
    // An EIP-7702 delegate takes the raw target and forwards all the rest.
    let forwarded = Address::try_from(before).ok().and_then(Contract::at).is_some();
    stated.and_then(SettleCall::decode).or_else(|| SettleCall::decode_prefix(from, forwarded))
}

#[cfg(test)]
mod tests {
    use alloy_sol_types::{SolCall, SolValue};
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::protocol::network::Network;
    use crate::protocol::settle::{Suffix, abi};

    fn call() -> Vec<u8> {
        let trade = abi::Trade {
            sellTokenIndex: U256::ZERO,
            buyTokenIndex: U256::ONE,
            receiver: Address::ZERO,
            sellAmount: U256::from(100),
            buyAmount: U256::from(90),
            validTo: 1,
            appData: Default::default(),
            feeAmount: U256::ZERO,
            flags: U256::from(2),
            executedAmount: U256::from(50),
            signature: [27; 65].into(),
        };
        let interaction =
            abi::Interaction { target: Address::ZERO, value: U256::ZERO, callData: [1; 40].into() };
        let call = abi::settleCall {
            tokens: vec![Address::repeat_byte(1), Address::repeat_byte(2)],
            clearingPrices: vec![U256::from(95), U256::from(100)],
            trades: vec![trade],
            interactions: [vec![], vec![interaction], vec![]],
        };
        [call.abi_encode(), 42_u64.to_be_bytes().to_vec()].concat()
    }

    fn suffixes(input: &[u8]) -> Vec<Suffix> {
        embedded_calls(input).iter().map(|call| call.suffix).collect()
    }

    #[test]
    fn the_id_is_certain_only_where_the_calls_end_is() {
        assert_eq!(
            suffixes(&(alloy_primitives::Bytes::from(call()), 7_u32).abi_encode_params()),
            [Suffix::AuctionId(42)]
        );
        assert_eq!(
            suffixes(&[Contract::Production.address().as_slice(), &call()].concat()),
            [Suffix::AuctionId(42)]
        );
        assert_eq!(suffixes(&call()), [Suffix::AuctionId(42)]);
        assert_eq!(suffixes(&[&[9; 5][..], &call()].concat()), [Suffix::AuctionId(42)]);
        assert_eq!(suffixes(&[&[9; 5][..], &call(), &[9; 5]].concat()), [Suffix::Unbounded(42)]);
    }

    #[test]
    fn an_input_stuffed_with_selectors_gives_no_candidates() {
        assert_eq!(suffixes(&[call(), SELECTOR.repeat(MAX_PLACES)].concat()), []);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(38), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_damaged_call_causes_a_panic(
            words in proptest::collection::vec((any::<Index>(), 0..2048_u16, 0..256_usize), 0..4),
            (is_cut, end) in any::<(bool, Index)>(),
        ) {
            let mut input = call();
            for (place, value, shift) in words {
                let word = U256::from(value).wrapping_shl(if shift < 128 { 0 } else { shift });
                let start = 4 + 32 * place.index(input.len() / 32);
                input[start..start + 32].copy_from_slice(&word.to_be_bytes::<32>());
            }
            input.truncate(if is_cut { end.index(input.len()) } else { input.len() });
            for call in embedded_calls(&input) {
                let domain = Contract::Production.domain(Network::Base);
                let logged: Vec<_> = call.trades.iter().filter_map(|trade| trade.replay(domain)).collect();
                prop_assert_eq!(call.reproduces(&logged, domain), logged.len() == call.trades.len());
            }
        }
    }
}
