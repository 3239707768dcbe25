//! The ways in which an order's `appData` hash names its document.

use alloy_primitives::{B256, b256, keccak256};
use sha2::{Digest, Sha256};

/// The longest document that fits in one IPFS block.
const MAX_IPFS_BYTES: usize = 262_144;

/// Hashes without a known document, which the orderbook reads as the empty one.
const EMPTY_BY_DECREE: [B256; 8] = [
    B256::ZERO,
    b256!("0x0000000000000000000000000000000000000000000000000000000000000ccc"),
    b256!("0x1ba2c7f5680dd17a4d852b9c590afa0969893c2b1052a7f553542697f5668171"),
    b256!("0x8906d5e6f69e3d8133f70c0451990044978ad5ed54be76f6f618b6c5784526c5"),
    b256!("0x2947be33ebfa25686ec204857135dd1c676f35d6c252eb066fffaf9b493a01b4"),
    b256!("0xd19e76e4a302bc4e0018de6210f5fde3c55e3618a23a261fa94e4d19ceeb039d"),
    b256!("0xf785fae7a7c5abc49f3cd6a61f6df1ff26433392b066ee9ff2240ff1eb7ab6e4"),
    b256!("0x9b5c6dfa0fa4be89e17700f05bee8775b281aa6d2dac7dfbf3945e0f9642d777"),
];

/// The document that `hash` stands for: `{}` by decree, or else `served` if it has that hash.
///
/// The hash is the document's keccak, or its IPFS digest. That form is older, and still accepted.
pub(crate) fn document(hash: B256, served: Option<&str>) -> Option<&str> {
    if EMPTY_BY_DECREE.contains(&hash) {
        return Some("{}");
    }
    served.filter(|text| keccak256(text) == hash || ipfs_digest(text.as_bytes()) == Some(hash))
}

/// The digest in a file's CIDv0: the SHA-256 of a DAG-PB node that holds it as one UnixFS file.
fn ipfs_digest(content: &[u8]) -> Option<B256> {
    if content.len() > MAX_IPFS_BYTES {
        return None;
    }
    let length = varint(content.len());
    let file = [&[0x08, 0x02, 0x12][..], &length, content, &[0x18], &length].concat();
    let node = [&[0x0a][..], &varint(file.len()), &file].concat();
    Some(B256::from_slice(&Sha256::digest(node)))
}

/// A number as Protocol Buffers write it: seven bits to a byte, the lowest first.
fn varint(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push((number & 0x7f) as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_is_known_by_its_keccak_or_its_ipfs_digest() {
        let long = r#"{"version":"0.4.0","appCode":"DefiLlama","environment":"production","metadata":{"referrer":{"version":"0.1.0","address":"0x08a3c2A819E3de7ACa384c798269B3Ce1CD0e437"}}}"#;
        let hashes = [
            ("{}", keccak256("{}")),
            ("{}", b256!("0xc09b19f65afd0df610c90ea00120bccd1fc1b8c6e7cdbe440376ee13e156a5bc")),
            (long, b256!("0xf249b3db926aa5b5a1b18f3fec86b9cc99b9a8a99ad7e8034242d2838ae97422")),
        ];
        for (text, hash) in hashes {
            assert_eq!(document(hash, Some(text)), Some(text));
            assert_eq!(document(hash, Some(&format!("{text} "))), None);
            assert_eq!(document(hash, None), None);
        }
    }

    #[test]
    fn a_decreed_hash_is_the_empty_document_whatever_is_served() {
        let hash = B256::left_padding_from(&[0x0c, 0xcc]);
        assert_eq!(document(hash, Some(r#"{"metadata":{}}"#)), Some("{}"));
        assert_eq!(document(B256::ZERO, None), Some("{}"));
    }
}
