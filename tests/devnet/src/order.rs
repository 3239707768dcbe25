//! Orders: what a trader asks for, and what gets signed.

use alloy_primitives::{Address, B256, Bytes, FixedBytes, U256, keccak256};
use alloy_sol_types::{Eip712Domain, SolStruct, eip712_domain};

use crate::abi::{self, Hook, Interaction};
use crate::account::Account;
use crate::addresses::Environment;
use crate::chain::Chain;
use crate::fees::{Policy, Quote};

/// An order's digest, owner and expiry.
pub type OrderUid = FixedBytes<56>;

/// Which amount of an order is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Sells an exact amount.
    Sell,
    /// Buys an exact amount.
    Buy,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sell => "sell",
            Self::Buy => "buy",
        }
    }
}

/// How the trader authorises an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signing {
    /// A signature over the digest.
    Eip712,
    /// A signature over the digest as a text message.
    EthSign,
    /// This wallet owns the order, and checks the trader's signature.
    Eip1271(Address),
    /// A `setPreSignature` transaction.
    PreSign,
    /// A deposit of ether with the EthFlow contract, which then owns the order.
    EthFlow,
}

impl Signing {
    /// The scheme's name in the API and its number in a trade's flags.
    pub(crate) fn scheme(self) -> (&'static str, u8) {
        match self {
            Self::Eip712 => ("eip712", 0),
            Self::EthSign => ("ethsign", 1),
            Self::Eip1271(_) | Self::EthFlow => ("eip1271", 2),
            Self::PreSign => ("presign", 3),
        }
    }
}

/// What a trader asks for. The limit and the quote follow from the market.
#[derive(Clone, Debug)]
pub struct OrderRequest {
    /// Who signs. The owner must already hold and have approved the sell token.
    pub trader: Account,
    /// The token sold.
    pub sell_token: Address,
    /// The token bought, or the native marker.
    pub buy_token: Address,
    /// Which side `amount` is on.
    pub kind: Kind,
    /// The exact amount.
    pub amount: U256,
    /// The receiver as signed; the trader's address if `None`.
    pub receiver: Option<Address>,
    /// Whether the order may be filled in parts.
    pub partially_fillable: bool,
    /// How the order is authorised.
    pub signing: Signing,
    /// How far the limit is below the market after the partner fee. Negative is above it.
    pub slippage_bps: i32,
    /// How far the quote is below the market. A quote worse than the limit makes the order out of
    /// market, so that it pays a surplus fee instead of a price-improvement fee.
    pub quote_lag_bps: i32,
    /// The partner's volume fee, at most 100.
    pub partner_fee_bps: u16,
    /// Whether the order has the legacy class `market`, which pays no protocol fee.
    pub market_class: bool,
    /// Hooks to run before the trade.
    pub pre_hooks: Vec<Hook>,
    /// Hooks to run after the trade.
    pub post_hooks: Vec<Hook>,
    /// The entries of `metadata.wrappers` in its app data.
    pub wrappers: Vec<serde_json::Value>,
    /// Where the order is placed.
    pub environment: Environment,
}

impl OrderRequest {
    /// A fill-or-kill order to sell `amount`, with 0.5 % slippage.
    pub fn sell(trader: &Account, amount: U256, sell_token: Address, buy_token: Address) -> Self {
        Self {
            trader: trader.clone(),
            sell_token,
            buy_token,
            kind: Kind::Sell,
            amount,
            receiver: None,
            partially_fillable: false,
            signing: Signing::Eip712,
            slippage_bps: 50,
            quote_lag_bps: 8,
            partner_fee_bps: 0,
            market_class: false,
            pre_hooks: Vec::new(),
            post_hooks: Vec::new(),
            wrappers: Vec::new(),
            environment: Environment::Production,
        }
    }

    /// A fill-or-kill order to buy `amount`, with 0.5 % slippage.
    pub fn buy(trader: &Account, amount: U256, buy_token: Address, sell_token: Address) -> Self {
        Self { kind: Kind::Buy, ..Self::sell(trader, amount, sell_token, buy_token) }
    }
}

/// A signed order.
#[derive(Clone, Debug)]
pub struct Order {
    /// What was asked for.
    pub request: OrderRequest,
    /// The owner on chain: the trader, a wallet or EthFlow.
    pub owner: Address,
    /// The signed sell amount.
    pub sell_amount: U256,
    /// The signed buy amount.
    pub buy_amount: U256,
    /// When the trader wants the order to expire. EthFlow signs another value.
    pub expires: u32,
    /// The document that `appData` is the hash of.
    pub full_app_data: String,
    /// The signature as the API shows it, without an owner prefix.
    pub signature: Bytes,
    /// The quote stored with the order.
    pub quote: Quote,
    /// Protocol policies, then the partner's, in the order they are charged.
    pub policies: Vec<Policy>,
    /// Calls due before the first fill.
    pub pre_interactions: Vec<Interaction>,
    /// Calls due after every fill.
    pub post_interactions: Vec<Interaction>,
    /// The timestamp of the head block at signing.
    pub created: u64,
    /// The chain that it is signed for.
    pub chain: Chain,
    /// The order's id.
    pub uid: OrderUid,
}

impl Order {
    /// The amount on the exact side.
    pub fn amount(&self) -> U256 {
        self.request.amount
    }

    /// The hash of the app data.
    pub fn app_data(&self) -> B256 {
        keccak256(&self.full_app_data)
    }

    /// The receiver as signed. Zero means the owner.
    pub fn receiver(&self) -> Address {
        self.request.receiver.unwrap_or(self.trader())
    }

    /// Whose money is traded: the owner, or the user behind an EthFlow order.
    pub fn trader(&self) -> Address {
        if self.is_eth_flow() { self.request.trader.address } else { self.owner }
    }

    pub(crate) fn is_eth_flow(&self) -> bool {
        self.request.signing == Signing::EthFlow
    }

    pub(crate) fn valid_to(&self) -> u32 {
        if self.is_eth_flow() { u32::MAX } else { self.expires }
    }

    pub(crate) fn pair(&self) -> (Address, Address) {
        (self.request.sell_token, self.request.buy_token)
    }

    pub(crate) fn surplus_token(&self) -> Address {
        match self.request.kind {
            Kind::Sell => self.request.buy_token,
            Kind::Buy => self.request.sell_token,
        }
    }

    pub(crate) fn digest(&self) -> B256 {
        self.signed().eip712_signing_hash(&self.domain())
    }

    pub(crate) fn domain(&self) -> Eip712Domain {
        eip712_domain! {
            name: "Gnosis Protocol",
            version: "v2",
            chain_id: self.chain.id(),
            verifying_contract: self.request.environment.settlement(),
        }
    }

    pub(crate) fn signed(&self) -> abi::Order {
        abi::Order {
            sellToken: self.request.sell_token,
            buyToken: self.request.buy_token,
            receiver: self.receiver(),
            sellAmount: self.sell_amount,
            buyAmount: self.buy_amount,
            validTo: self.valid_to(),
            appData: self.app_data(),
            feeAmount: U256::ZERO,
            kind: self.request.kind.name().into(),
            partiallyFillable: self.request.partially_fillable,
            sellTokenBalance: "erc20".into(),
            buyTokenBalance: "erc20".into(),
        }
    }
}
