//! A node's transaction, and whether it matches its own hash and signature.

use std::sync::OnceLock;

use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_rlp::{Encodable, Header};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::lenient::{Maybe, Number};
use crate::protocol::contracts::Contract;
use crate::protocol::inner_call::embedded_calls;
use crate::protocol::settle::{SELECTOR, SettleCall};
use crate::protocol::signature::recover;

/// How far a copy of a transaction can be believed, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Proof {
    /// It hashes to the hash asked for, and its signature recovers its sender.
    Proven,
    /// Its type has no known encoding, or it lacks a signed field or a real signature.
    Unhashable,
    /// It is not the transaction that was asked for, or not its sender's.
    Forged,
}

/// What follows from a transaction's signed fields.
#[derive(Clone, Copy, Debug)]
struct Recomputed {
    hash: B256,
    /// The signature recovers `from`.
    is_by_sender: bool,
}

/// A node's answer to `eth_getTransactionByHash`.
#[derive(Clone, Debug)]
pub(crate) struct Transaction {
    pub(crate) from: Address,
    pub(crate) to: Option<Address>,
    pub(crate) input: Bytes,
    pub(crate) gas: Option<u64>,
    pub(crate) chain_id: Option<u64>,
    pub(crate) block_number: Option<u64>,
    pub(crate) block_hash: Option<B256>,
    pub(crate) signed: SignedFields,
    claimed_hash: Option<B256>,
    recomputed: OnceLock<Option<Recomputed>>,
    /// Kept here because a job runs many times over the same evidence.
    calls: OnceLock<Vec<SettleCall>>,
}

/// The signature, and all that it covers besides the target and the input.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SignedFields {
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

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Access {
    address: Address,
    /// Some nodes write an empty list as null.
    storage_keys: Option<Vec<B256>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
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

impl SignedFields {
    pub(crate) fn nonce(&self) -> Option<u64> {
        self.nonce?.small()
    }

    /// The wei that the transaction sends.
    pub(crate) fn value(&self) -> Option<U256> {
        self.value.map(|value| value.0)
    }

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
    fn payload(&self, tx_type: u8, to: Option<Address>, input: &Bytes) -> Option<List> {
        let mut list = List::default();
        if tx_type > 0 {
            list = list.with(self.chain_id?.0);
        }
        list = list.with(self.nonce?.0);
        list = match tx_type {
            0 | 1 => list.with(self.gas_price?.0),
            _ => list.with(self.max_priority_fee_per_gas?.0).with(self.max_fee_per_gas?.0),
        };
        let to = to.as_ref().map_or(&[][..], |to| to.as_slice());
        list = list.with(self.gas?.0).with(to).with(self.value?.0).with(input);
        if tx_type > 0 {
            let entry = |access: &Access| {
                let keys: Vec<&B256> = access.storage_keys.iter().flatten().collect();
                List::default().with(access.address).with(keys)
            };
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

    /// Whether the signature is mere filling, as a simulated chain gives: zeros, or the digits of
    /// the hash. A real one cannot repeat the hash, which is computed from it.
    fn is_placeholder(&self, hash: B256) -> bool {
        let digits = |number: Option<Number>| number.map(|number| B256::from(number.0));
        let both = [digits(self.r), digits(self.s)];
        both == [Some(B256::ZERO); 2]
            || both.iter().flatten().any(|half| half.0[1..] == hash.0[1..])
    }

    /// `None` for a type without a known encoding, or if a needed field was left out.
    fn recompute(&self, from: Address, to: Option<Address>, input: &Bytes) -> Option<Recomputed> {
        let tx_type = self.tx_type()?;
        let r = self.r?.0;
        let s = self.s?.0;
        let payload = self.payload(tx_type, to, input)?;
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
        Some(Recomputed {
            hash: payload.with(v).with(r).with(s).hash(tx_type),
            is_by_sender: recover(unsigned.hash(tx_type), r, s, odd_y) == Some(from),
        })
    }
}

impl<'de> Deserialize<'de> for Transaction {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct OtherFields {
            from: Address,
            to: Option<Address>,
            input: Bytes,
            hash: Option<B256>,
            block_hash: Option<B256>,
            #[serde(default)]
            block_number: Maybe<Number>,
        }
        // Read twice, since a `Number` needs its raw text, which `#[serde(flatten)]` loses.
        let json = <&RawValue>::deserialize(deserializer)?.get();
        let other: OtherFields = serde_json::from_str(json).map_err(D::Error::custom)?;
        let signed = serde_json::from_str(json).map_err(D::Error::custom)?;
        Ok(Self {
            block_number: other.block_number.small(),
            block_hash: other.block_hash,
            claimed_hash: other.hash,
            ..Self::new(other.from, other.to, other.input, signed)
        })
    }
}

impl Transaction {
    pub(crate) fn new(
        from: Address,
        to: Option<Address>,
        input: Bytes,
        signed: SignedFields,
    ) -> Self {
        Self {
            from,
            to,
            input,
            gas: signed.gas.and_then(Number::small),
            chain_id: signed.signed_chain(),
            block_number: None,
            block_hash: None,
            signed,
            claimed_hash: None,
            recomputed: OnceLock::new(),
            calls: OnceLock::new(),
        }
    }

    /// Whether this is the transaction `hash`.
    pub(crate) fn proof(&self, hash: B256) -> Proof {
        let recompute = || self.signed.recompute(self.from, self.to, &self.input);
        let recomputed = if self.signed.is_placeholder(hash) {
            None
        } else {
            *self.recomputed.get_or_init(recompute)
        };
        match recomputed {
            Some(own) if own.hash == hash && own.is_by_sender => Proof::Proven,
            None if self.claimed_hash.is_none_or(|claimed| claimed == hash) => Proof::Unhashable,
            _ => Proof::Forged,
        }
    }

    pub(crate) fn is_proven_to_be(&self, hash: B256) -> bool {
        self.proof(hash) == Proof::Proven
    }

    /// The contract whose `settle()` it calls directly, if it does.
    pub(crate) fn settles_on(&self) -> Option<Contract> {
        self.to.and_then(Contract::at).filter(|_| self.input.starts_with(&SELECTOR))
    }

    /// The `settle()` calls in its input: the input itself if it is a direct call, or else every
    /// one that is embedded in it.
    pub(crate) fn calls(&self) -> &[SettleCall] {
        self.calls.get_or_init(|| match self.settles_on() {
            Some(_) => SettleCall::decode(&self.input).into_iter().collect(),
            None => embedded_calls(&self.input),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// The example of EIP-155.
    fn example() -> (Value, B256) {
        let hash = "0x33469b22e9f636356c4160a87eb19df52b7412e8eac32a4a55ffe88ea8350788";
        let tx = json!({
            "hash": hash, "from": "0x9d8a62f656a8d1615c1294fd71e9cfb3e4855a4f",
            "to": Address::repeat_byte(0x35), "input": "0x", "nonce": 9, "gas": 21_000,
            "gasPrice": "20000000000", "value": "1000000000000000000", "v": 37,
            "r": "0x28ef61340bd939bc2195fe537567866003e1a15d3c71ff63e1590620aa636276",
            "s": "0x67cbe9d8997f761aecb703304b3800ccf555c9f3dc64214b297fb1966a3b6d83",
        });
        (tx, hash.parse().unwrap())
    }

    fn proof_with(changes: &[(&str, Value)]) -> Proof {
        let (mut tx, hash) = example();
        changes.iter().for_each(|(key, value)| tx[*key] = value.clone());
        serde_json::from_str::<Transaction>(&tx.to_string()).unwrap().proof(hash)
    }

    #[test]
    fn any_change_to_a_signed_transaction_is_a_forgery() {
        assert_eq!(proof_with(&[]), Proof::Proven);
        let changes = [
            ("input", json!("0x00")),
            ("from", json!(Address::repeat_byte(1))),
            ("to", json!(Address::repeat_byte(1))),
            ("s", json!(5)),
            ("r", json!(0)),
        ];
        for change in changes {
            assert_eq!(proof_with(std::slice::from_ref(&change)), Proof::Forged, "{change:?}");
        }
    }

    #[test]
    fn null_storage_keys_are_an_empty_list() {
        let recomputed = |keys: Value| {
            let (mut tx, _) = example();
            tx["type"] = json!(1);
            tx["chainId"] = json!(1);
            tx["accessList"] = json!([{ "address": Address::ZERO, "storageKeys": keys }]);
            let tx: Transaction = serde_json::from_str(&tx.to_string()).unwrap();
            tx.signed.recompute(tx.from, tx.to, &tx.input).unwrap().hash
        };
        assert_eq!(recomputed(Value::Null), recomputed(json!([])));
        assert_ne!(recomputed(Value::Null), recomputed(json!([B256::ZERO])));
    }

    #[test]
    fn a_missing_or_placeholder_signature_proves_nothing_either_way() {
        assert_eq!(proof_with(&[("r", Value::Null)]), Proof::Unhashable);
        assert_eq!(proof_with(&[("r", json!(0)), ("s", json!(0))]), Proof::Unhashable);
        assert_eq!(proof_with(&[("s", json!(example().1))]), Proof::Unhashable);
        assert_eq!(proof_with(&[("r", Value::Null), ("hash", json!(B256::ZERO))]), Proof::Forged);
    }
}
