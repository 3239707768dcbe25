//! The `settle()` call: decoding it, and replaying what the contract does with it
//! (`GPv2Settlement.sol`, `GPv2Trade.sol`).

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::{SolCall, abi::AbiDecoderConfig};

use super::events::Trade;
use super::math::{self, MathError, mul_div_down, mul_div_up};
use super::order::{Amounts, Balance, Domain, Kind, Order, OrderUid, Scheme};

pub(crate) mod abi {
    alloy_sol_types::sol! {
        struct Trade {
            uint256 sellTokenIndex;
            uint256 buyTokenIndex;
            address receiver;
            uint256 sellAmount;
            uint256 buyAmount;
            uint32 validTo;
            bytes32 appData;
            uint256 feeAmount;
            uint256 flags;
            uint256 executedAmount;
            bytes signature;
        }
        struct Interaction {
            address target;
            uint256 value;
            bytes callData;
        }
        function settle(address[] tokens, uint256[] clearingPrices, Trade[] trades, Interaction[][3] interactions);
    }
}

pub(crate) const SELECTOR: [u8; 4] = abi::settleCall::SELECTOR;

/// The contract's other entry, which fills one order against Balancer.
pub(crate) const SWAP_SELECTOR: [u8; 4] = [0x84, 0x5a, 0x10, 0x1f];

/// The auction id after the arguments of a `swap()` call, which fill whole words.
pub(crate) fn auction_of_swap(input: &[u8]) -> Option<u64> {
    let arguments = input.strip_prefix(&SWAP_SELECTOR).filter(|rest| rest.len() % 32 == 8)?;
    arguments.last_chunk().copied().map(u64::from_be_bytes)
}

/// Decodes a call within a memory budget, since offsets may point at the same bytes many times.
pub(crate) fn decode_bounded<C: SolCall>(input: &[u8]) -> Option<C> {
    let budget = input.len().saturating_mul(8).saturating_add(4096);
    C::abi_decode_with_config(input, AbiDecoderConfig::new().memory_limit(budget)).ok()
}

/// What follows the arguments. Drivers append the auction id there, as 8 big-endian bytes, and the
/// autopilot reads the call's last 8 (`autopilot/src/domain/settlement/transaction`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Suffix {
    None,
    /// Exactly 8 bytes, which is the only id that is beyond doubt.
    AuctionId(u64),
    /// The next 8 bytes of a call whose end is unknown: the id, or a wrapper's own data.
    Unbounded(u64),
    /// Another length, or arguments laid out so unusually that their end is in doubt.
    Unreadable {
        len: usize,
    },
}

impl Suffix {
    pub(crate) fn auction_id(self) -> Option<u64> {
        match self {
            Self::AuctionId(id) => Some(id),
            _ => None,
        }
    }

    /// Whether the 8 bytes after the arguments spell `id`.
    pub(crate) fn may_name(self, id: u64) -> bool {
        self == Self::AuctionId(id) || self == Self::Unbounded(id)
    }
}

/// A call that the settlement contract makes for the solver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Interaction {
    pub(crate) target: Address,
    pub(crate) value: U256,
    pub(crate) data: Bytes,
}

/// The clearing prices of a trade's two tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Prices {
    pub(crate) sell: U256,
    pub(crate) buy: U256,
}

/// One trade as the solver encoded it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct EncodedTrade {
    pub(crate) order: Order,
    pub(crate) scheme: Scheme,
    pub(crate) signature: Bytes,
    /// The contract ignores this for a fill-or-kill order.
    pub(crate) executed_amount: U256,
    /// The prices that move the funds.
    pub(crate) prices: Prices,
    /// The prices at each token's first position: the solver's own word on the rate before fees.
    pub(crate) uniform_prices: Prices,
}

/// A decoded `settle()` call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SettleCall {
    pub(crate) trades: Vec<EncodedTrade>,
    /// Before funds are pulled, before they are paid out, and after.
    pub(crate) interactions: [Vec<Interaction>; 3],
    pub(crate) suffix: Suffix,
    /// The suffix's id, however doubtful, or the last 8 bytes of a suffix that is too long.
    pub(crate) likely_auction_id: Option<u64>,
}

impl SettleCall {
    /// Decodes the whole input of a call. `None` where the contract would refuse it unread.
    pub(crate) fn decode(input: &[u8]) -> Option<Self> {
        Self::decode_prefix(input, true)
    }

    /// Decodes a call that starts `bytes`. Unless `is_whole`, other data may follow it.
    pub(crate) fn decode_prefix(bytes: &[u8], is_whole: bool) -> Option<Self> {
        let call: abi::settleCall = decode_bounded(bytes)?;
        let canonical = call.abi_encode();
        let tail = bytes.strip_prefix(canonical.as_slice());
        let suffix = match tail {
            Some([]) => Suffix::None,
            Some(tail) => match tail.first_chunk().copied().map(u64::from_be_bytes) {
                Some(id) if tail.len() == 8 => Suffix::AuctionId(id),
                Some(id) if !is_whole => Suffix::Unbounded(id),
                _ => Suffix::Unreadable { len: tail.len() },
            },
            None => Suffix::Unreadable { len: bytes.len().saturating_sub(canonical.len()) },
        };
        let likely_auction_id = match suffix {
            Suffix::AuctionId(id) => Some(id),
            // Zeros are a wrapper's padding.
            Suffix::Unbounded(id) => Some(id).filter(|id| *id > 0),
            _ => tail.and_then(<[u8]>::last_chunk).copied().map(u64::from_be_bytes),
        };
        let trade = |trade| EncodedTrade::new(trade, &call.tokens, &call.clearingPrices);
        let interaction = |i: abi::Interaction| Interaction {
            target: i.target,
            value: i.value,
            data: i.callData,
        };
        Some(Self {
            trades: call.trades.into_iter().map(trade).collect::<Option<_>>()?,
            interactions: call
                .interactions
                .map(|stage| stage.into_iter().map(interaction).collect()),
            suffix,
            likely_auction_id,
        })
    }

    /// Whether executing this call logs exactly `logged`: the same uids, owners, tokens and amounts.
    pub(crate) fn reproduces(&self, logged: &[Trade], domain: Domain) -> bool {
        let is_signed = |(trade, event): (&EncodedTrade, &Trade)| {
            trade.scheme.owner(trade.order.digest(domain), &trade.signature) == Some(event.owner)
        };
        self.fits(logged, domain) && self.trades.iter().zip(logged).all(is_signed)
    }

    /// The same, but for the signatures, which cost far more to check than all the rest.
    pub(crate) fn fits(&self, logged: &[Trade], domain: Domain) -> bool {
        let fits = |(trade, event): (&EncodedTrade, &Trade)| {
            let order = &trade.order;
            trade.execute() == Ok((event.executed, event.fee))
                && (order.sell_token, order.buy_token) == (event.sell_token, event.buy_token)
                && event.uid.owner() == event.owner
                && order.hashes_to(event.uid, domain)
        };
        self.trades.len() == logged.len() && self.trades.iter().zip(logged).all(fits)
    }
}

impl EncodedTrade {
    fn new(trade: abi::Trade, tokens: &[Address], prices: &[U256]) -> Option<Self> {
        let token_at = |index: U256| {
            let index = usize::try_from(index).ok()?;
            let token = *tokens.get(index)?;
            let first = tokens.iter().position(|other| *other == token)?;
            Some((token, *prices.get(index)?, *prices.get(first)?))
        };
        let (sell_token, sell_price, uniform_sell) = token_at(trade.sellTokenIndex)?;
        let (buy_token, buy_price, uniform_buy) = token_at(trade.buyTokenIndex)?;
        let flags = u8::try_from(trade.flags).ok()?;
        let scheme = [Scheme::Eip712, Scheme::EthSign, Scheme::Eip1271, Scheme::PreSign]
            .get(usize::from(flags >> 5));
        let order = Order {
            sell_token,
            buy_token,
            receiver: trade.receiver,
            limits: Amounts { sell: trade.sellAmount, buy: trade.buyAmount },
            valid_to: trade.validTo,
            app_data: trade.appData,
            fee_amount: trade.feeAmount,
            kind: if flags & 1 == 0 { Kind::Sell } else { Kind::Buy },
            partially_fillable: flags & 2 != 0,
            sell_balance: match (flags >> 2) & 3 {
                2 => Balance::External,
                3 => Balance::Internal,
                _ => Balance::Erc20,
            },
            buy_balance: if flags & 16 == 0 { Balance::Erc20 } else { Balance::Internal },
        };
        Some(Self {
            order,
            scheme: *scheme?,
            signature: trade.signature,
            executed_amount: trade.executedAmount,
            prices: Prices { sell: sell_price, buy: buy_price },
            uniform_prices: Prices { sell: uniform_sell, buy: uniform_buy },
        })
    }

    /// The amount filled on the order's own side.
    pub(crate) fn filled(&self) -> U256 {
        let Order { kind, limits, partially_fillable, .. } = self.order;
        if partially_fillable { self.executed_amount } else { limits.fixed_side(kind) }
    }

    /// The amounts that the contract moves, the signed fee included, and that fee
    /// (`computeTradeExecution`). A sell order buys ⌈filled · sell price / buy price⌉, and a buy
    /// order sells ⌊filled · buy price / sell price⌋. A partial fill pays its share of the fee.
    fn execute(&self) -> Result<(Amounts, U256), MathError> {
        let Self { order, prices, .. } = self;
        let filled = self.filled();
        let fee = if order.partially_fillable {
            let whole = order.limits.fixed_side(order.kind);
            mul_div_down(order.fee_amount, filled, whole)?
        } else {
            order.fee_amount
        };
        let (sold, bought) = match order.kind {
            Kind::Sell => (filled, mul_div_up(filled, prices.sell, prices.buy)?),
            Kind::Buy => (mul_div_down(filled, prices.buy, prices.sell)?, filled),
        };
        Ok((Amounts { sell: math::add(sold, fee)?, buy: bought }, fee))
    }

    /// The event that the contract logs if it accepts this trade.
    pub(crate) fn replay(&self, domain: Domain) -> Option<Trade> {
        let (executed, fee) = self.execute().ok()?;
        let digest = self.order.digest(domain);
        let owner = self.scheme.owner(digest, &self.signature)?;
        let uid = OrderUid::new(digest, owner, self.order.valid_to);
        Some(Trade {
            uid,
            owner,
            sell_token: self.order.sell_token,
            buy_token: self.order.buy_token,
            executed,
            fee,
        })
    }
}
