//! Keys derived from names.

use alloy_primitives::{Address, B256, keccak256};
use anyhow::{Result, anyhow};
use k256::ecdsa::SigningKey;

/// An account whose key follows from its name. [`crate::Node::account`] gives a funded one.
#[derive(Clone, Debug)]
pub struct Account {
    /// The account's address.
    pub address: Address,
    key: SigningKey,
}

impl Account {
    pub(crate) fn named(name: &str) -> Result<Self> {
        let seed = keccak256(format!("cowitness devnet {name}"));
        let key = SigningKey::from_slice(seed.as_slice()).map_err(|error| anyhow!("{error}"))?;
        let point = key.verifying_key().to_sec1_point(false);
        Ok(Self { address: Address::from_raw_public_key(&point.as_bytes()[1..]), key })
    }

    /// Signs a digest, giving `r ‖ s ‖ v` with `v` 27 or 28.
    pub fn sign(&self, digest: B256) -> [u8; 65] {
        let (signature, recovery) = self.key.sign_prehash_recoverable(digest.as_slice());
        let mut bytes = [27 + u8::from(recovery.is_y_odd()); 65];
        bytes[..64].copy_from_slice(&signature.to_bytes());
        bytes
    }
}
