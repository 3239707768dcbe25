//! Why a call reverted, in plain words.

use alloy_primitives::hex;
use alloy_sol_types::{Panic, Revert, SolError};

use crate::text::excerpt;

/// What `GPv2Settlement`'s revert messages mean. The first entry that a message contains applies.
const MEANINGS: &[(&str, &str)] = &[
    ("not a solver", "the caller was not an authorised solver"),
    ("order expired", "an order had expired"),
    ("limit price not respected", "the price was worse than an order's limit"),
    ("order filled", "an order had already been filled"),
    ("ecdsa signature", "an order's signature was invalid"),
    ("invalid eip1271 signature", "a smart-contract wallet refused its order"),
    ("presign", "an order was not pre-signed, or that was revoked"),
    ("forbidden interaction", "the solver tried to call the vault relayer"),
    (" ETH", "an order used the native coin in a way that the contract does not allow"),
    ("failed transferFrom", "a sell token could not be collected"),
    ("failed transfer", "a buy token could not be paid out"),
    ("not a contract", "a token address has no code"),
    ("malformed transfer result", "a token answered a transfer in an unknown way"),
    ("addition overflow", "an order had most likely been cancelled on chain"),
    ("mul overflow", "a price or an amount was too large"),
    ("division by 0", "a price or an amount was zero"),
    ("reentrant call", "one settlement was started inside another"),
    ("limit too", "the swap's limit was worse than the order's"),
    ("amount not respected", "the swap did not trade the order's amount"),
];

const CUSTOM_ERRORS: [([u8; 4], &str); 2] = [
    (hex!("0cd41ec0"), "the hooks trampoline was called from outside a settlement"),
    (hex!("8e4a23d6"), "the solver's account refused the sender"),
];

/// A revert's message, and its meaning if it is one of the protocol's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RevertReason {
    /// As the contract gave it, made safe to show.
    pub(crate) message: String,
    pub(crate) meaning: Option<&'static str>,
}

impl RevertReason {
    /// From the data that a reverted call returned.
    pub(crate) fn decode(output: &[u8]) -> Option<Self> {
        let selector = output.first_chunk::<4>()?;
        if let Ok(revert) = Revert::abi_decode(output) {
            return Some(Self::from_message(&revert.reason));
        }
        let meaning = CUSTOM_ERRORS.iter().find(|(known, _)| known == selector);
        Some(Self {
            message: match Panic::abi_decode(output) {
                Ok(panic) => panic.to_string(),
                Err(_) => format!("error {}", hex::encode_prefixed(selector)),
            },
            meaning: meaning.map(|(_, meaning)| *meaning),
        })
    }

    pub(crate) fn from_message(message: &str) -> Self {
        let is_ours =
            ["GPv2: ", "SafeMath: ", "ReentrancyGuard: "].iter().any(|own| message.contains(own));
        let meaning = MEANINGS.iter().find(|(part, _)| is_ours && message.contains(part));
        Self { message: excerpt(message, 120), meaning: meaning.map(|(_, meaning)| *meaning) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meaning(message: &str) -> Option<&'static str> {
        RevertReason::decode(&Revert::from(message).abi_encode()).unwrap().meaning
    }

    #[test]
    fn only_the_protocols_own_messages_are_explained() {
        assert_eq!(
            meaning("GPv2: failed transferFrom"),
            Some("a sell token could not be collected")
        );
        assert_eq!(meaning("GPv2: failed transfer"), Some("a buy token could not be paid out"));
        assert_eq!(meaning("Pool: order expired"), None);
        assert_eq!(RevertReason::decode(&[1, 2, 3, 4]).unwrap().message, "error 0x01020304");
        assert_eq!(RevertReason::decode(&[]), None);
    }
}
