//! The chains that a devnet can pose as.

use alloy_primitives::{Address, address};
use serde::Serialize;

use crate::addresses::{CHAIN_ID, USDC};

/// A chain whose wrapped coin and settlement contracts are at the same addresses as Base's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Chain {
    /// The usual one.
    Base,
    /// The second, for commands that take several chains.
    Ink,
}

impl Chain {
    /// Its EIP-155 id.
    pub fn id(self) -> u64 {
        match self {
            Self::Base => CHAIN_ID,
            Self::Ink => 57_073,
        }
    }

    /// Its name in flags, and in the paths of the API and the bucket.
    pub fn name(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Ink => "ink",
        }
    }

    /// Its own USDC, which every auction prices.
    pub fn dollar_token(self) -> Address {
        match self {
            Self::Base => USDC,
            Self::Ink => address!("0x2d270e6886d130d724215a266106e6832161eaed"),
        }
    }
}
