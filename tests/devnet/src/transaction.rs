//! Signing transactions of each type.

use alloy_primitives::{Address, B256, Bytes, TxKind, U256, keccak256};
use alloy_rlp::{Encodable, Header};
use alloy_sol_types::SolCall;

use crate::account::Account;
use crate::addresses::CHAIN_ID;
use crate::chain::Chain;

// Fixed, because a call that is meant to revert cannot be estimated.
const GAS_LIMIT: u64 = 8_000_000;
const MAX_FEE_PER_GAS: u64 = 2_000_000_000;
const PRIORITY_FEE_PER_GAS: u64 = 1_000_000;

/// A transaction before it has a sender.
#[derive(Clone, Debug)]
pub struct Transaction {
    /// The callee, or a creation.
    pub to: TxKind,
    /// Wei sent along.
    pub value: U256,
    /// Calldata or creation code.
    pub input: Bytes,
    /// The transaction type.
    pub envelope: Envelope,
}

/// A transaction type, with what only that type carries.
#[derive(Clone, Debug)]
pub enum Envelope {
    /// Type 0, with EIP-155 replay protection.
    Legacy,
    /// Type 1, listing one storage slot of one contract.
    AccessList(Address, B256),
    /// Type 2.
    DynamicFee,
    /// Type 4, with one authorization.
    SetCode(Authorization),
}

/// An account's signed consent to run a delegate's code (EIP-7702).
#[derive(Clone, Debug)]
pub struct Authorization(Vec<u8>);

impl Authorization {
    /// `nonce` is the authority's nonce when the authorization is applied.
    pub fn sign(authority: &Account, delegate: Address, nonce: u64) -> Self {
        let fields = List::default().with(CHAIN_ID).with(delegate).with(nonce);
        let signature = authority.sign(keccak256(fields.encode_typed(5)));
        Self(fields.with_signature(&signature, 0).encode())
    }
}

impl Transaction {
    /// A type-2 transaction with this calldata.
    pub fn new(to: Address, input: impl Into<Bytes>) -> Self {
        let envelope = Envelope::DynamicFee;
        Self { to: to.into(), value: U256::ZERO, input: input.into(), envelope }
    }

    /// A type-2 transaction that makes this call.
    pub fn call(to: Address, call: impl SolCall) -> Self {
        Self::new(to, call.abi_encode())
    }

    /// The bytes for `eth_sendRawTransaction`.
    pub fn sign(&self, sender: &Account, nonce: u64) -> Bytes {
        self.sign_for(Chain::Base, sender, nonce)
    }

    pub(crate) fn sign_for(&self, chain: Chain, sender: &Account, nonce: u64) -> Bytes {
        let empty = List::default;
        let typed = empty().with(chain.id()).with(nonce);
        let dynamic = || self.with_call(typed.clone().with(PRIORITY_FEE_PER_GAS)).nest(empty());
        let (type_id, fields) = match &self.envelope {
            Envelope::Legacy => return self.sign_legacy(chain, sender, nonce),
            Envelope::AccessList(contract, slot) => {
                let entry = empty().with(contract).nest(empty().with(slot));
                (1, self.with_call(typed.clone()).nest(empty().nest(entry)))
            }
            Envelope::DynamicFee => (2, dynamic()),
            Envelope::SetCode(authorization) => (4, dynamic().nest(List(authorization.0.clone()))),
        };
        let signature = sender.sign(keccak256(fields.encode_typed(type_id)));
        fields.with_signature(&signature, 0).encode_typed(type_id).into()
    }

    fn sign_legacy(&self, chain: Chain, sender: &Account, nonce: u64) -> Bytes {
        let fields = self.with_call(List::default().with(nonce));
        let digest = keccak256(fields.clone().with(chain.id()).with(0u8).with(0u8).encode());
        fields.with_signature(&sender.sign(digest), 35 + 2 * chain.id()).encode().into()
    }

    /// Appends the run of fields that every type has.
    fn with_call(&self, list: List) -> List {
        list.with(MAX_FEE_PER_GAS).with(GAS_LIMIT).with(self.to).with(self.value).with(&self.input)
    }
}

/// An RLP list under construction: its encoded items.
#[derive(Clone, Default)]
struct List(Vec<u8>);

impl List {
    fn with(mut self, item: impl Encodable) -> Self {
        item.encode(&mut self.0);
        self
    }

    fn nest(mut self, list: Self) -> Self {
        self.0.extend(list.encode());
        self
    }

    fn with_signature(self, signature: &[u8; 65], parity_offset: u64) -> Self {
        self.with(u64::from(signature[64] - 27) + parity_offset)
            .with(U256::from_be_slice(&signature[..32]))
            .with(U256::from_be_slice(&signature[32..64]))
    }

    fn encode(&self) -> Vec<u8> {
        let mut encoded = Vec::new();
        Header { list: true, payload_length: self.0.len() }.encode(&mut encoded);
        encoded.extend(&self.0);
        encoded
    }

    fn encode_typed(&self, type_id: u8) -> Vec<u8> {
        [vec![type_id], self.encode()].concat()
    }
}
