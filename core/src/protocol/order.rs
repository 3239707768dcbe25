//! Signed orders, their digests and their uids (`GPv2Order.sol`, `GPv2Signing.sol`).

use std::fmt;
use std::str::FromStr;

use alloy_primitives::{
    Address, B256, FixedBytes, U256, b256, eip191_hash_message, hex, keccak256,
};
use alloy_sol_types::SolValue;
use serde::{Deserialize, Serialize};

use super::math::{self, MathError};
use super::signature::recover_packed;

const ORDER_TYPE_HASH: B256 =
    b256!("0xd5a25ba2e97094ad7d83dc28a6572da797d6b3e7fc6663bd93efb789fc17e489");

/// An order's id: its digest, its owner and its expiry, 56 bytes in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(inline, with = "crate::schemas::Hex"))]
pub struct OrderUid(pub(crate) FixedBytes<56>);

impl OrderUid {
    pub(crate) fn new(digest: B256, owner: Address, valid_to: u32) -> Self {
        let head: FixedBytes<52> = digest.concat_const(owner.0);
        Self(head.concat_const(FixedBytes(valid_to.to_be_bytes())))
    }

    pub(crate) fn digest(&self) -> B256 {
        B256::from_slice(&self.0.0[..32])
    }

    pub(crate) fn owner(&self) -> Address {
        Address::from_slice(&self.0.0[32..52])
    }

    /// The last second at which the order can trade.
    pub(crate) fn valid_to(&self) -> u32 {
        let [.., a, b, c, d] = self.0.0;
        u32::from_be_bytes([a, b, c, d])
    }
}

impl FromStr for OrderUid {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

impl fmt::Display for OrderUid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

impl fmt::LowerHex for OrderUid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(&self.0, f)
    }
}

/// The EIP-712 domain of one settlement contract on one chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Domain(pub(crate) B256);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Kind {
    Sell,
    Buy,
}

impl Kind {
    /// The Keccak-256 of its name, as which it is signed.
    fn hash(self) -> B256 {
        match self {
            Self::Sell => {
                b256!("0xf3b277728b3fee749481eb3e0b3b48980dbbab78658fc419025cb16eee346775")
            }
            Self::Buy => {
                b256!("0x6ed88e868af0a1983e3886d5f3e95a2fafbd6c3450bc229e27342283dc429ccc")
            }
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sell => "sell",
            Self::Buy => "buy",
        }
    }
}

/// Where funds are taken from or paid to. All but `Erc20` go through the Balancer vault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Balance {
    #[default]
    Erc20,
    External,
    Internal,
}

impl Balance {
    /// The Keccak-256 of its name, as which it is signed.
    fn hash(self) -> B256 {
        match self {
            Self::Erc20 => {
                b256!("0x5a28e9363bb942b639270062aa6bb295f434bcdfc42c97267bf003f272060dc9")
            }
            Self::External => {
                b256!("0xabee3b73373acd583a130924aad6dc38cfdc44ba0555ba94ce2ff63980ea0632")
            }
            Self::Internal => {
                b256!("0x4ac99ace14ee0a5ef932dc609df0943ab7ac16b7583634612f8dc35a4289a6ce")
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Scheme {
    Eip712,
    #[serde(alias = "ethSign")]
    EthSign,
    Eip1271,
    #[serde(alias = "preSign")]
    PreSign,
}

impl Scheme {
    pub(crate) fn is_ecdsa(self) -> bool {
        matches!(self, Self::Eip712 | Self::EthSign)
    }

    /// The owner that a signature in its on-chain form names. Only for ECDSA is that a proof.
    pub(crate) fn owner(self, digest: B256, signature: &[u8]) -> Option<Address> {
        match self {
            Self::Eip712 => recover_packed(digest, signature),
            Self::EthSign => recover_packed(eip191_hash_message(digest), signature),
            Self::Eip1271 => signature.first_chunk::<20>().map(Address::from),
            Self::PreSign => Address::try_from(signature).ok(),
        }
    }
}

/// A sell amount and a buy amount: an order's limits, or what a trade moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Amounts {
    pub(crate) sell: U256,
    pub(crate) buy: U256,
}

impl Amounts {
    /// The amount that an order of this kind fixes: sold by a sell order, bought by a buy order.
    pub(crate) fn fixed_side(self, kind: Kind) -> U256 {
        match kind {
            Kind::Sell => self.sell,
            Kind::Buy => self.buy,
        }
    }

    /// The amount that the price decides: bought by a sell order, sold by a buy order.
    pub(crate) fn surplus_side(self, kind: Kind) -> U256 {
        match kind {
            Kind::Sell => self.buy,
            Kind::Buy => self.sell,
        }
    }

    pub(crate) fn plus(self, other: Self) -> Result<Self, MathError> {
        Ok(Self { sell: math::add(self.sell, other.sell)?, buy: math::add(self.buy, other.buy)? })
    }

    /// The same trade, better by `atoms` of the surplus token: more bought, or less sold.
    pub(crate) fn improved_by(self, kind: Kind, atoms: U256) -> Result<Self, MathError> {
        Ok(match kind {
            Kind::Sell => Self { buy: math::add(self.buy, atoms)?, ..self },
            Kind::Buy => Self { sell: math::sub(self.sell, atoms)?, ..self },
        })
    }

    /// The worst that an order with these limits accepts for `executed`, in the surplus token: the
    /// least bought by a sell order, the most sold by a buy order.
    pub(crate) fn limit_for(self, kind: Kind, executed: Self) -> Result<U256, MathError> {
        match kind {
            Kind::Sell => math::wide_mul_div_up(executed.sell, self.buy, self.sell),
            Kind::Buy => math::wide_mul_div_down(executed.buy, self.sell, self.buy),
        }
    }

    /// Whether `executed` is at these limits or better.
    pub(crate) fn allows(self, executed: Self) -> bool {
        math::wide_mul(executed.buy, self.sell) >= math::wide_mul(self.buy, executed.sell)
    }
}

/// A directed pair of tokens: selling A for B does not compete with selling B for A.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pair {
    pub(crate) sell: Address,
    pub(crate) buy: Address,
}

impl Pair {
    /// The token of [`Amounts::fixed_side`].
    pub(crate) fn fixed_token(self, kind: Kind) -> Address {
        match kind {
            Kind::Sell => self.sell,
            Kind::Buy => self.buy,
        }
    }

    /// The token of [`Amounts::surplus_side`].
    pub(crate) fn surplus_token(self, kind: Kind) -> Address {
        match kind {
            Kind::Sell => self.buy,
            Kind::Buy => self.sell,
        }
    }
}

/// What an owner signs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Order {
    pub(crate) sell_token: Address,
    pub(crate) buy_token: Address,
    /// Zero means the owner.
    pub(crate) receiver: Address,
    pub(crate) limits: Amounts,
    pub(crate) valid_to: u32,
    pub(crate) app_data: B256,
    pub(crate) fee_amount: U256,
    pub(crate) kind: Kind,
    pub(crate) partially_fillable: bool,
    pub(crate) sell_balance: Balance,
    pub(crate) buy_balance: Balance,
}

impl Order {
    /// The token in which surplus and fees are counted: the buy token of a sell order, the sell
    /// token of a buy order.
    pub(crate) fn surplus_token(&self) -> Address {
        self.pair().surplus_token(self.kind)
    }

    pub(crate) fn pair(&self) -> Pair {
        Pair { sell: self.sell_token, buy: self.buy_token }
    }

    pub(crate) fn digest(&self, domain: Domain) -> B256 {
        let fields = (
            ORDER_TYPE_HASH,
            self.sell_token,
            self.buy_token,
            self.receiver,
            self.limits.sell,
            self.limits.buy,
            self.valid_to,
            self.app_data,
            self.fee_amount,
            self.kind.hash(),
            self.partially_fillable,
            self.sell_balance.hash(),
            self.buy_balance.hash(),
        );
        keccak256(
            [&[0x19, 0x01], domain.0.as_slice(), keccak256(fields.abi_encode()).as_slice()]
                .concat(),
        )
    }

    pub(crate) fn uid(&self, owner: Address, domain: Domain) -> OrderUid {
        OrderUid::new(self.digest(domain), owner, self.valid_to)
    }

    /// Whether this is the order that `uid` commits to.
    pub(crate) fn hashes_to(&self, uid: OrderUid, domain: Domain) -> bool {
        self.uid(uid.owner(), domain) == uid
    }

    pub(crate) fn payee(&self, owner: Address) -> Address {
        if self.receiver.is_zero() { owner } else { self.receiver }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::network::{Env, Network};

    #[test]
    fn kinds_and_balances_are_signed_as_the_hashes_of_their_names() {
        assert_eq!([Kind::Sell, Kind::Buy].map(Kind::hash), ["sell", "buy"].map(keccak256));
        assert_eq!(
            [Balance::Erc20, Balance::External, Balance::Internal].map(Balance::hash),
            ["erc20", "external", "internal"].map(keccak256)
        );
    }

    #[test]
    fn domains_equal_the_deployed_separators() {
        let deployed = [
            (
                Network::Mainnet,
                b256!("0xc078f884a2676e1345748b1feace7b0abee5d00ecadb6e574dcdd109a63e8943"),
            ),
            (
                Network::Gnosis,
                b256!("0x8f05589c4b810bc2f706854508d66d447cd971f8354a4bb0b3471ceb0a466bc7"),
            ),
            (
                Network::Base,
                b256!("0xd72ffa789b6fae41254d0b5a13e6e1e92ed947ec6a251edf1cf0b6c02c257b4b"),
            ),
        ];
        for (network, separator) in deployed {
            assert_eq!(Env::Prod.contract().domain(network), Domain(separator));
        }
    }
}
