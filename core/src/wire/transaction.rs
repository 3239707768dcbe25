//! A node's transaction, checked against its own hash and signature as it is parsed.

use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_rlp::{Encodable, Header};
use serde::Deserialize;

use super::lenient::{Maybe, Number};
use crate::protocol::signature::recover;

/// What a transaction's own fields prove about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Seal {
    /// The fields hash to `hash`, and the signature recovers `from`.
    Intact { hash: B256 },
    /// The signature does not recover `from`.
    Broken,
    /// A type without a known encoding, or a needed field was left out.
    Unhashable,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Fields")]
pub(crate) struct Transaction {
    /// The hash that the node claims.
    pub(crate) hash: Option<B256>,
    pub(crate) from: Address,
    pub(crate) to: Option<Address>,
    pub(crate) input: Bytes,
    pub(crate) gas: Option<u64>,
    pub(crate) chain_id: Option<u64>,
    pub(crate) block_number: Option<u64>,
    pub(crate) block_hash: Option<B256>,
    pub(crate) seal: Seal,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    from: Address,
    to: Option<Address>,
    input: Bytes,
    hash: Option<B256>,
    block_hash: Option<B256>,
    #[serde(default)]
    block_number: Maybe<Number>,
    r#type: Option<Number>,
    chain_id: Option<Number>,
    nonce: Option<Number>,
    gas: Option<Number>,
    gas_price: Option<Number>,
    max_fee_per_gas: Option<Number>,
    max_priority_fee_per_gas: Option<Number>,
    max_fee_per_blob_gas: Option<Number>,
    value: Option<Number>,
    access_list: Option<Vec<Access>>,
    blob_versioned_hashes: Option<Vec<B256>>,
    authorization_list: Option<Vec<Authorization>>,
    y_parity: Option<Number>,
    v: Option<Number>,
    r: Option<Number>,
    s: Option<Number>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Access {
    address: Address,
    storage_keys: Vec<B256>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Authorization {
    chain_id: Number,
    address: Address,
    nonce: Number,
    y_parity: Option<Number>,
    v: Option<Number>,
    r: Number,
    s: Number,
}

/// An RLP list under construction.
#[derive(Clone, Default)]
struct List(Vec<u8>);

impl List {
    fn with(mut self, item: impl Encodable) -> Self {
        item.encode(&mut self.0);
        self
    }

    fn hash(&self, tx_type: u8) -> B256 {
        let mut bytes = if tx_type == 0 { Vec::new() } else { vec![tx_type] };
        self.encode(&mut bytes);
        keccak256(bytes)
    }
}

impl Encodable for List {
    fn encode(&self, out: &mut dyn alloy_rlp::BufMut) {
        Header { list: true, payload_length: self.0.len() }.encode(out);
        out.put_slice(&self.0);
    }
}

impl Fields {
    fn tx_type(&self) -> Option<u8> {
        u8::try_from(self.r#type.unwrap_or_default().0).ok().filter(|tx_type| *tx_type <= 4)
    }

    /// The chain that the signature commits to (EIP-155 for a legacy transaction).
    fn signed_chain(&self) -> Option<u64> {
        match (self.tx_type(), self.v) {
            (Some(0), Some(v)) => Some(v.small()?.checked_sub(35)? / 2),
            _ => self.chain_id?.small(),
        }
    }

    /// The signed fields of types 0 to 4 (EIP-2930, 1559, 4844 and 7702).
    fn payload(&self, tx_type: u8) -> Option<List> {
        let mut list = List::default();
        if tx_type > 0 {
            list = list.with(self.chain_id?.0);
        }
        list = list.with(self.nonce?.0);
        list = match tx_type {
            0 | 1 => list.with(self.gas_price?.0),
            _ => list.with(self.max_priority_fee_per_gas?.0).with(self.max_fee_per_gas?.0),
        };
        let to = self.to.as_ref().map_or(&[][..], |to| to.as_slice());
        list = list.with(self.gas?.0).with(to).with(self.value?.0).with(&self.input);
        if tx_type > 0 {
            let entry =
                |access: &Access| List::default().with(access.address).with(&access.storage_keys);
            list = list.with(self.access_list.iter().flatten().map(entry).collect::<Vec<_>>());
        }
        let authorization = |a: &Authorization| {
            let unsigned = List::default().with(a.chain_id.0).with(a.address).with(a.nonce.0);
            Some(unsigned.with(a.y_parity.or(a.v)?.0).with(a.r.0).with(a.s.0))
        };
        Some(match tx_type {
            3 => list.with(self.max_fee_per_blob_gas?.0).with(self.blob_versioned_hashes.as_ref()?),
            4 => list.with(
                self.authorization_list
                    .as_ref()?
                    .iter()
                    .map(authorization)
                    .collect::<Option<Vec<_>>>()?,
            ),
            _ => list,
        })
    }

    fn seal(&self) -> Option<Seal> {
        let (tx_type, r, s) = (self.tx_type()?, self.r?.0, self.s?.0);
        let payload = self.payload(tx_type)?;
        let (v, odd_y, unsigned) = match (tx_type, self.signed_chain()) {
            (0, Some(chain)) => {
                (self.v?.0, !self.v?.0.bit(0), payload.clone().with(chain).with(0_u8).with(0_u8))
            }
            (0, None) => (self.v?.0, !self.v?.0.bit(0), payload.clone()),
            _ => {
                // Some nodes write a typed transaction's parity the legacy way.
                let v = self.y_parity.or(self.v)?.0;
                let odd_y = v.bit(0) == (v <= U256::ONE);
                (U256::from(odd_y), odd_y, payload.clone())
            }
        };
        if recover(unsigned.hash(tx_type), r, s, odd_y) != Some(self.from) {
            return Some(Seal::Broken);
        }
        Some(Seal::Intact { hash: payload.with(v).with(r).with(s).hash(tx_type) })
    }
}

impl From<Fields> for Transaction {
    fn from(fields: Fields) -> Self {
        Self {
            seal: fields.seal().unwrap_or(Seal::Unhashable),
            chain_id: fields.signed_chain(),
            hash: fields.hash,
            from: fields.from,
            to: fields.to,
            gas: fields.gas.and_then(Number::small),
            block_number: fields.block_number.small(),
            block_hash: fields.block_hash,
            input: fields.input,
        }
    }
}

impl Transaction {
    pub(crate) fn is_proven_to_be(&self, hash: B256) -> bool {
        self.seal == Seal::Intact { hash }
    }
}
