//! Orders that are placed by a transaction, and what contracts remember of an order
//! (`GPv2Signing.sol`, `CoWSwapEthFlow.sol`).

use alloy_primitives::{Address, FixedBytes, address};
use alloy_sol_types::SolEvent;

use super::contracts::{Contract, ETH_FLOWS};
use super::events::Log;
use super::order::{Amounts, Balance, Kind, Order};

pub(crate) mod abi {
    alloy_sol_types::sol! {
        struct PlacedOrder {
            address sellToken; address buyToken; address receiver; uint256 sellAmount;
            uint256 buyAmount; uint32 validTo; bytes32 appData; uint256 feeAmount; bytes32 kind;
            bool partiallyFillable; bytes32 sellTokenBalance; bytes32 buyTokenBalance;
        }
        struct Signature { uint8 scheme; bytes data; }
        event OrderPlacement(address indexed sender, PlacedOrder order, Signature signature, bytes data);
        event PreSignature(address indexed owner, bytes orderUid, bool signed);

        /// The greatest number once the owner has cancelled the order on the chain.
        function filledAmount(bytes orderUid) returns (uint256);
        function preSignature(bytes orderUid) returns (uint256);
        /// EthFlow's entry for a digest.
        function orders(bytes32 digest) returns (address owner, uint32 validTo);
        function balanceOf(address holder) returns (uint256);
        function allowance(address holder, address spender) returns (uint256);
    }
}

/// What EthFlow writes in place of an order's user once it has paid the deposit back.
pub(crate) const REFUNDED: Address = Address::repeat_byte(0xff);

impl Contract {
    /// The contract that traders allow to take their tokens.
    pub(crate) fn vault_relayer(self) -> Address {
        match self {
            Self::Production => address!("0xc92e8bdf79f0507f65a392b0ab4667716bfe0110"),
            Self::Staging => address!("0xc7242d167563352e2bca4d71c043fbe542db8fb2"),
        }
    }
}

/// The uid that a settlement contract logged as pre-signed, if this is such a log.
pub(crate) fn presigned(log: &Log) -> Option<FixedBytes<56>> {
    Contract::at(log.address)?;
    let event = abi::PreSignature::decode_raw_log(log.topics.iter().copied(), &log.data).ok()?;
    FixedBytes::try_from(&*event.orderUid.0).ok()
}

/// The order that EthFlow logged as placed, if this is such a log. The log's emitter owns it.
pub(crate) fn deposited(log: &Log) -> Option<Order> {
    ETH_FLOWS.contains(&log.address).then_some(())?;
    let event = abi::OrderPlacement::decode_raw_log(log.topics.iter().copied(), &log.data).ok()?;
    let placed = event.order;
    Some(Order {
        sell_token: placed.sellToken,
        buy_token: placed.buyToken,
        receiver: placed.receiver,
        limits: Amounts { sell: placed.sellAmount, buy: placed.buyAmount },
        valid_to: placed.validTo,
        app_data: placed.appData,
        fee_amount: placed.feeAmount,
        kind: Kind::Sell,
        partially_fillable: placed.partiallyFillable,
        sell_balance: Balance::Erc20,
        buy_balance: Balance::Erc20,
    })
}
