//! The logs that a settlement leaves.

use alloy_primitives::{Address, B256, Bytes, FixedBytes, U256};
use alloy_sol_types::SolEvent;

use super::contracts::Contract;
use super::order::{Amounts, OrderUid};

pub(crate) mod abi {
    alloy_sol_types::sol! {
        event Trade(address indexed owner, address sellToken, address buyToken, uint256 sellAmount, uint256 buyAmount, uint256 feeAmount, bytes orderUid);
        event Settlement(address indexed solver);
        event Transfer(address indexed from, address indexed to, uint256 amount);
    }
}

/// One log of a receipt, not yet decoded.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
pub(crate) struct Log {
    pub(crate) address: Address,
    pub(crate) topics: Vec<B256>,
    pub(crate) data: Bytes,
}

impl Log {
    /// The `Settlement` log with which `contract` ends a call by `caller`.
    pub(crate) fn of_settlement(contract: Contract, caller: Address) -> Self {
        let topics = vec![abi::Settlement::SIGNATURE_HASH, caller.into_word()];
        Self { address: contract.address(), topics, data: Bytes::new() }
    }
}

/// One fill, as the settlement contract logs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Trade {
    pub(crate) uid: OrderUid,
    pub(crate) owner: Address,
    pub(crate) sell_token: Address,
    pub(crate) buy_token: Address,
    /// The sell amount includes `fee`.
    pub(crate) executed: Amounts,
    /// The signed fee, zero for today's orders.
    pub(crate) fee: U256,
}

impl Trade {
    /// The amounts that the order's limits apply to.
    pub(crate) fn net(&self) -> Amounts {
        Amounts { sell: self.executed.sell.saturating_sub(self.fee), buy: self.executed.buy }
    }

    fn from_log(log: &Log) -> Option<Self> {
        let event = abi::Trade::decode_raw_log(log.topics.iter().copied(), &log.data).ok()?;
        Some(Self {
            uid: OrderUid(FixedBytes::try_from(&*event.orderUid.0).ok()?),
            owner: event.owner,
            sell_token: event.sellToken,
            buy_token: event.buyToken,
            executed: Amounts { sell: event.sellAmount, buy: event.buyAmount },
            fee: event.feeAmount,
        })
    }
}

/// The logs of one successful `settle()` or `swap()`.
#[derive(Clone, Debug)]
pub(crate) struct LoggedSettlement {
    pub(crate) contract: Contract,
    /// Who called the contract. `None` if the closing event is missing, which no real receipt has.
    pub(crate) caller: Option<Address>,
    pub(crate) trades: Vec<Trade>,
}

/// Splits a receipt into its settlements. Look-alike logs of other contracts are ignored.
pub(crate) fn settlements(logs: &[Log]) -> Vec<LoggedSettlement> {
    let mut closed = Vec::new();
    let mut open = Vec::<(Contract, Trade)>::new();
    let mut close = |open: &mut Vec<(Contract, Trade)>, contract, caller: Option<Address>| {
        let trades: Vec<_> = open
            .extract_if(.., |(logger, _)| *logger == contract)
            .map(|(_, trade)| trade)
            .collect();
        if caller.is_some() || !trades.is_empty() {
            closed.push(LoggedSettlement { contract, caller, trades });
        }
    };
    for log in logs {
        let Some(contract) = Contract::at(log.address) else { continue };
        match log.topics.as_slice() {
            [abi::Settlement::SIGNATURE_HASH, caller] => {
                close(&mut open, contract, Some(Address::from_word(*caller)))
            }
            _ => open.extend(Trade::from_log(log).map(|trade| (contract, trade))),
        }
    }
    for contract in Contract::ALL {
        close(&mut open, contract, None);
    }
    closed
}

/// An ERC-20 transfer, as the token itself claims it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub(crate) token: Address,
    pub(crate) from: Address,
    pub(crate) to: Address,
    pub(crate) amount: U256,
}

/// The `Transfer` events among `logs`, in order.
pub(crate) fn transfers(logs: &[Log]) -> Vec<Transfer> {
    let transfer = |log: &Log| {
        let [abi::Transfer::SIGNATURE_HASH, from, to, rest @ ..] = log.topics.as_slice() else {
            return None;
        };
        // A few tokens index the amount.
        let amount = log.data.first_chunk::<32>().or(rest.first().map(|topic| &topic.0))?;
        Some(Transfer {
            token: log.address,
            from: Address::from_word(*from),
            to: Address::from_word(*to),
            amount: U256::from_be_bytes(*amount),
        })
    };
    logs.iter().filter_map(transfer).collect()
}
