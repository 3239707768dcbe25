//! What the property tests share.

use alloy_primitives::U256;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The same cases on every run.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(87),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Zero, the maximum, and every bit length between them.
pub(crate) fn any_amount() -> impl Strategy<Value = U256> {
    let random = (any::<[u64; 4]>(), 0..256_usize)
        .prop_map(|(limbs, shift)| U256::from_limbs(limbs) >> shift);
    prop_oneof![1 => Just(U256::ZERO), 1 => Just(U256::MAX), 8 => random, 10 => any::<u64>().prop_map(U256::from)]
}
