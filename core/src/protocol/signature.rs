//! secp256k1 recovery as the EVM's `ecrecover` does it.

use alloy_primitives::{Address, B256, U256};
use k256::ecdsa::{RecoveryId, Signature, VerifyingKey};

/// The address that signed `digest`. A high `s` is valid on chain, so it is valid here.
pub(crate) fn recover(digest: B256, r: U256, s: U256, odd_y: bool) -> Option<Address> {
    let given = Signature::from_scalars(r.to_be_bytes::<32>(), s.to_be_bytes::<32>()).ok()?;
    let low = given.normalize_s();
    let id = RecoveryId::new(odd_y ^ (low != given), false);
    let key = VerifyingKey::recover_from_prehash(digest.as_slice(), &low, id).ok()?;
    Some(Address::from_raw_public_key(key.to_sec1_point(false).as_bytes().get(1..65)?))
}

/// The same for the 65 bytes `r ‖ s ‖ v`, with `v` 27 or 28.
pub(crate) fn recover_packed(digest: B256, signature: &[u8]) -> Option<Address> {
    let (r, rest) = signature.split_first_chunk::<32>()?;
    let (s, &[v @ (27 | 28)]) = rest.split_first_chunk::<32>()? else { return None };
    recover(digest, U256::from_be_bytes(*r), U256::from_be_bytes(*s), v == 28)
}
