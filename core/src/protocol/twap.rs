//! TWAP orders: one sale, split into equal parts at equal intervals (`ComposableCoW.sol`, `TWAP.sol`).
//!
//! The orderbook knows only the parts, each an ordinary order of a contract wallet. Part `i` opens
//! at `start + i·t`, and is valid until `start + i·t + (span, or t if span is 0) − 1`. A part that
//! is missed is not made up for.

use alloy_primitives::{Address, B256, U256, address, keccak256};
use alloy_sol_types::{SolCall, SolEvent, SolValue};

use super::events::Log;
use super::order::{Amounts, Balance, Kind, Order};
use super::settle::decode_bounded;

/// The registry of conditional orders.
pub(crate) const COMPOSABLE_COW: Address = address!("0xfdafc9d1902f4e0b84f65f49f244b32b31013b74");
/// The handler that makes a conditional order a TWAP.
const HANDLER: Address = address!("0x6cf1e9ca41f7611def408122793c358a3d11e5a5");

pub(crate) mod abi {
    alloy_sol_types::sol! {
        struct Params { address handler; bytes32 salt; bytes staticInput; }
        struct Payload { bytes32[] proof; Params params; bytes offchainInput; }
        struct Terms {
            address sellToken; address buyToken; address receiver; uint256 partSellAmount;
            uint256 minPartLimit; uint256 t0; uint256 n; uint256 t; uint256 span; bytes32 appData;
        }
        event ConditionalOrderCreated(address indexed owner, Params params);
        function cabinet(address owner, bytes32 id) returns (bytes32);
        function singleOrders(address owner, bytes32 id) returns (bool);
        function safeSignature(bytes32 domain, bytes32 typeHash, bytes order, bytes payload);

        // No contract has these. They give the layout of values that are encoded on their own.
        function forwarded(bytes32[12] order, Payload payload);
        function payload(Payload payload);
        function params(Params params);
    }
}

/// What the owner of a TWAP authorised.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Twap {
    pub(crate) owner: Address,
    /// The hash of its parameters, by which the registry knows it.
    pub(crate) id: B256,
    /// Every part, but for its expiry.
    part: Order,
    /// `None` if it starts when it is created. The registry's cabinet then holds that time.
    pub(crate) start: Option<u64>,
    pub(crate) parts: u32,
    pub(crate) interval: u32,
    /// For how many seconds each part can trade.
    pub(crate) lifetime: u32,
    /// It is authorised by a Merkle root, and so has no entry of its own in the registry.
    pub(crate) is_under_root: bool,
}

/// Decodes `arguments` as those of `C`.
fn decode_arguments<C: SolCall>(arguments: &[u8]) -> Option<C> {
    decode_bounded(&[C::SELECTOR.as_slice(), arguments].concat())
}

impl Twap {
    fn new(owner: Address, params: &abi::Params, is_under_root: bool) -> Option<Self> {
        let terms = abi::Terms::abi_decode_validate(&params.staticInput).ok()?;
        let small = |number: U256| u32::try_from(number).ok();
        let (parts, interval, span) = (small(terms.n)?, small(terms.t)?, small(terms.span)?);
        let is_valid = params.handler == HANDLER && parts >= 2 && interval > 0 && span <= interval;
        is_valid.then_some(())?;
        Some(Self {
            owner,
            id: keccak256(params.abi_encode()),
            part: Order {
                sell_token: terms.sellToken,
                buy_token: terms.buyToken,
                receiver: terms.receiver,
                limits: Amounts { sell: terms.partSellAmount, buy: terms.minPartLimit },
                valid_to: 0,
                app_data: terms.appData,
                fee_amount: U256::ZERO,
                kind: Kind::Sell,
                partially_fillable: false,
                sell_balance: Balance::Erc20,
                buy_balance: Balance::Erc20,
            },
            start: Some(u64::from(small(terms.t0)?)).filter(|start| *start > 0),
            parts,
            interval,
            lifetime: if span > 0 { span } else { interval },
            is_under_root,
        })
    }

    /// The TWAP that an EIP-1271 signature carries, as a Safe or a forwarder lays it out. Only a
    /// part that hashes to the order's uid shows that the order belongs to it.
    pub(crate) fn in_signature(owner: Address, signature: &[u8]) -> Option<Self> {
        let payload = match decode_bounded::<abi::safeSignatureCall>(signature) {
            Some(safe) => decode_arguments::<abi::payloadCall>(&safe.payload)?.payload,
            None => decode_arguments::<abi::forwardedCall>(signature)?.payload,
        };
        Self::new(owner, &payload.params, !payload.proof.is_empty())
    }

    /// The TWAP whose creation the registry logged, if this is such a log.
    pub(crate) fn created_in(log: &Log) -> Option<Self> {
        let [abi::ConditionalOrderCreated::SIGNATURE_HASH, owner] = log.topics.as_slice() else {
            return None;
        };
        (log.address == COMPOSABLE_COW).then_some(())?;
        let params = decode_arguments::<abi::paramsCall>(&log.data)?.params;
        Self::new(Address::from_word(*owner), &params, false)
    }

    /// The part that is valid until `valid_to`.
    pub(crate) fn part_until(&self, valid_to: u32) -> Order {
        Order { valid_to, ..self.part.clone() }
    }

    /// The last second of part `index`, counting from 0. `None` past the year 2106.
    pub(crate) fn valid_to(&self, start: u64, index: u32) -> Option<u32> {
        let opens = start.checked_add(u64::from(index) * u64::from(self.interval))?;
        u32::try_from(opens.checked_add(u64::from(self.lifetime) - 1)?).ok()
    }

    /// When the part that is valid until `valid_to` opens.
    pub(crate) fn opens(&self, valid_to: u32) -> u64 {
        (u64::from(valid_to) + 1).saturating_sub(self.lifetime.into())
    }

    /// Whether a TWAP that began at `start` has a part that is valid until `valid_to`.
    pub(crate) fn has_part(&self, start: u64, valid_to: u32) -> bool {
        let interval = u64::from(self.interval);
        let offset = self.opens(valid_to).checked_sub(start);
        offset.is_some_and(|it| it.is_multiple_of(interval) && it / interval < self.parts.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn params(parts: u64, interval: u64, span: u64) -> abi::Params {
        let terms = abi::Terms {
            sellToken: Address::repeat_byte(1),
            buyToken: Address::repeat_byte(2),
            receiver: Address::ZERO,
            partSellAmount: U256::from(10),
            minPartLimit: U256::from(9),
            t0: U256::ZERO,
            n: U256::from(parts),
            t: U256::from(interval),
            span: U256::from(span),
            appData: B256::ZERO,
        };
        abi::Params { handler: HANDLER, salt: B256::ZERO, staticInput: terms.abi_encode().into() }
    }

    fn forwarded(params: abi::Params) -> Option<Twap> {
        let payload = abi::Payload { proof: Vec::new(), params, offchainInput: [].into() };
        let call = abi::forwardedCall { order: [B256::ZERO; 12], payload }.abi_encode();
        Twap::in_signature(Address::ZERO, &call[4..])
    }

    #[test]
    fn a_part_is_valid_for_its_span_or_else_until_the_next_opens() {
        let whole = forwarded(params(3, 600, 0)).unwrap();
        assert_eq!([0, 2].map(|index| whole.valid_to(1000, index)), [Some(1599), Some(2799)]);
        let brief = forwarded(params(3, 600, 60)).unwrap();
        assert_eq!((brief.valid_to(1000, 1), brief.opens(1659)), (Some(1659), 1600));
        assert!(brief.has_part(1000, 1659) && !brief.has_part(1001, 1659));
        assert!(!brief.has_part(1000, 2859), "a fourth part");
        assert_eq!(brief.valid_to(u32::MAX.into(), 0), None);
    }

    #[test]
    fn terms_that_the_handler_refuses_are_no_twap() {
        for (parts, interval, span) in [(1, 600, 0), (2, 0, 0), (2, 600, 601), (1 << 40, 600, 0)] {
            assert_eq!(forwarded(params(parts, interval, span)), None);
        }
        assert_eq!(forwarded(abi::Params { handler: Address::ZERO, ..params(2, 600, 0) }), None);
        assert_eq!(Twap::in_signature(Address::ZERO, &[0x5f, 0xd7, 0xe9, 0x7d, 0]), None);
    }
}
