//! What the input of a settlement transaction says, with no network.
//!
//! Decoding proves nothing: the call may have reverted, or never have been sent. To learn what
//! happened, [certify](crate::certify) the transaction.

use alloy_primitives::{Address, B256, Bytes, U256, hex};
use serde::Serialize;

use crate::protocol::inner_call::embedded_calls;
use crate::protocol::order::{Domain, Kind, Scheme};
use crate::protocol::settle::{EncodedTrade, SettleCall};
use crate::text::Decimal;
use crate::{Env, Network, OrderUid};

/// Many times what fits in a block.
const MAX_INPUT_BYTES: usize = 8 << 20;

/// Why an input cannot be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error("the calldata is not hex; give the transaction's input")]
    NotHex,
    #[error("the calldata is over the limit of {} MiB", MAX_INPUT_BYTES >> 20)]
    TooLong,
    #[error("the calldata holds no settle() call; give the whole input of a settlement")]
    NoSettlement,
}

impl Error {
    /// A name for the kind of error that never changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NotHex | Self::TooLong => "bad_calldata",
            Self::NoSettlement => "no_settlement",
        }
    }
}

/// One `settle()` call. It serializes with amounts as decimal strings.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Settlement {
    /// Found inside a call to another contract, which may or may not have made it.
    embedded: bool,
    auction_id: Option<u64>,
    trades: Vec<Trade>,
    interactions: Vec<Interaction>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Trade {
    /// This and the next three are `None` where the contract would refuse the signature or prices.
    uid: Option<OrderUid>,
    owner: Option<Address>,
    executed_sell: Option<Decimal<U256>>,
    executed_buy: Option<Decimal<U256>>,
    kind: Kind,
    partially_fillable: bool,
    sell_token: Address,
    buy_token: Address,
    signed_sell: Decimal<U256>,
    signed_buy: Decimal<U256>,
    signed_fee: Decimal<U256>,
    receiver: Option<Address>,
    valid_to: u32,
    app_data: B256,
    signing_scheme: Scheme,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Interaction {
    #[cfg_attr(feature = "schemas", schemars(extend("enum" = ["pre", "intra", "post"])))]
    stage: &'static str,
    target: Address,
    value: Decimal<U256>,
    #[cfg_attr(feature = "schemas", schemars(with = "crate::schemas::Hex"))]
    calldata: Bytes,
}

/// Every `settle()` call in a transaction's input, given as hex.
///
/// Orders are signed for one contract on one chain, so uids and owners are right only if `network`
/// and `env` are. Staging shared production's contract until March 2026: for a call from before
/// then, give [`Env::Prod`].
pub fn settlements(input: &str, network: Network, env: Env) -> Result<Vec<Settlement>, Error> {
    if input.len() / 2 > MAX_INPUT_BYTES {
        return Err(Error::TooLong);
    }
    let input = hex::decode(input.trim().to_ascii_lowercase()).map_err(|_| Error::NotHex)?;
    let (calls, embedded) = match SettleCall::decode(&input) {
        Some(call) => (vec![call], false),
        None => (embedded_calls(&input), true),
    };
    if calls.is_empty() {
        return Err(Error::NoSettlement);
    }
    let domain = env.contract().domain(network);
    Ok(calls.into_iter().map(|call| Settlement::new(call, embedded, domain)).collect())
}

impl Settlement {
    fn new(call: SettleCall, embedded: bool, domain: Domain) -> Self {
        let stages = ["pre", "intra", "post"].into_iter().zip(call.interactions);
        let interactions = stages.flat_map(|(stage, calls)| {
            calls.into_iter().map(move |call| Interaction {
                stage,
                target: call.target,
                value: Decimal(call.value),
                calldata: call.data,
            })
        });
        Self {
            embedded,
            auction_id: call.suffix.auction_id(),
            trades: call.trades.iter().map(|trade| Trade::new(trade, domain)).collect(),
            interactions: interactions.collect(),
        }
    }
}

impl Trade {
    fn new(trade: &EncodedTrade, domain: Domain) -> Self {
        let order = &trade.order;
        let event = trade.replay(domain);
        let event = event.as_ref();
        Self {
            uid: event.map(|event| event.uid),
            owner: event.map(|event| event.owner),
            executed_sell: event.map(|event| Decimal(event.executed.sell)),
            executed_buy: event.map(|event| Decimal(event.executed.buy)),
            kind: order.kind,
            partially_fillable: order.partially_fillable,
            sell_token: order.sell_token,
            buy_token: order.buy_token,
            signed_sell: Decimal(order.limits.sell),
            signed_buy: Decimal(order.limits.buy),
            signed_fee: Decimal(order.fee_amount),
            receiver: event.map(|event| order.payee(event.owner)),
            valid_to: order.valid_to,
            app_data: order.app_data,
            signing_scheme: trade.scheme,
        }
    }
}

#[cfg(test)]
mod tests {
    use alloy_sol_types::SolCall;

    use super::*;
    use crate::protocol::settle::abi;

    fn decode(input: &str) -> Result<Vec<Settlement>, Error> {
        settlements(input, Network::Base, Env::Prod)
    }

    #[test]
    fn a_call_is_found_alone_or_inside_another() {
        let empty = abi::settleCall {
            tokens: vec![],
            clearingPrices: vec![],
            trades: vec![],
            interactions: Default::default(),
        };
        let call = [empty.abi_encode(), 77_u64.to_be_bytes().to_vec()].concat();
        let wrapped = format!("0xdeadbeef{:064x}{}00", call.len(), hex::encode(&call));
        for (input, embedded) in [(format!(" 0X{}\n", hex::encode(&call)), false), (wrapped, true)]
        {
            let found = decode(&input).unwrap();
            let found: Vec<_> = found.iter().map(|call| (call.embedded, call.auction_id)).collect();
            assert_eq!(found, [(embedded, Some(77))]);
        }
    }

    #[test]
    fn other_input_is_refused_with_its_cause() {
        assert_eq!(decode("0xzz").unwrap_err(), Error::NotHex);
        assert_eq!(decode("0x13d79a0b00").unwrap_err(), Error::NoSettlement);
        assert_eq!(decode(&"00".repeat(MAX_INPUT_BYTES + 1)).unwrap_err(), Error::TooLong);
    }
}
