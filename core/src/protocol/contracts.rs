//! Contract addresses. They are the same on every chain unless noted.

use std::cell::Cell;

use alloy_primitives::{Address, address};
use alloy_sol_types::eip712_domain;

use super::network::{Env, Network};
use super::order::Domain;

/// Stands for the chain's own coin as a buy token.
pub(crate) const NATIVE_MARKER: Address = Address::repeat_byte(0xee);

/// The allow-list of solvers behind the production settlement contract.
pub(crate) const AUTHENTICATOR: Address = address!("0x2c4c28ddbdac9c5e7055b4c863b72ea0149d8afe");

/// It pays out the order of a `swap()`.
pub(crate) const BALANCER_VAULT: Address = address!("0xba12222222228d8ba445958a75a0704d566bf2c8");

/// It takes a settlement's flash loans, and then calls `settle()` (CIP-66).
pub(crate) const FLASH_LOAN_ROUTER: Address =
    address!("0x9da8b48441583a2b93e2ef8213aad0ec0b392c69");

/// Called by drivers so that a settlement reverts after its deadline.
pub(crate) const DEADLINE_CHECK: Address = address!("0x0e91b5b157e98c20b90332cc3b9cf4ae67b222ad");

/// EthFlow's `wrapAll()`, which the orderbook has every solver call before an EthFlow order trades.
pub(crate) const WRAP_ALL_SELECTOR: [u8; 4] = [0x4c, 0x84, 0xc1, 0xc8];

/// EthFlow, which owns orders on behalf of traders who sell the native coin: production, staging,
/// then the retired contracts of staging, Ethereum and Gnosis, Arbitrum, Base and Sepolia.
pub(crate) const ETH_FLOWS: [Address; 7] = [
    address!("0xba3cb449bd2b4adddbc894d8697f5170800eadec"),
    address!("0xb37add6ac288bd3825a901cba6ec65a89f31b8cc"),
    address!("0x04501b9b1d52e67f6862d157e00d13419d2d6e95"),
    address!("0x40a50cf069e992aa4536211b23f286ef88752187"),
    address!("0x6dfe75b5ddce1ade279d4fa6bd6aef3cbb6f49db"),
    address!("0x3c3ea1829891bc9bec3d06a81d5d169e52a415e3"),
    address!("0x0b7795e18767259cc253a2df471db34c72b49516"),
];

/// When staging moved to a settlement contract of its own, in seconds since 1970. The move was on
/// about 16 March 2026; this is 1 April, to be safe on every chain.
pub(crate) const STAGING_MOVED_BY: u64 = 1_775_001_600;

/// A deployment of `GPv2Settlement`. It is not an [`Env`], which names an API and a bucket: until
/// March 2026, staging's auctions were settled on the production contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Contract {
    Production,
    Staging,
}

impl Contract {
    pub(crate) const ALL: [Self; 2] = [Self::Production, Self::Staging];

    pub(crate) fn address(self) -> Address {
        match self {
            Self::Production => address!("0x9008d19f58aabd9ed0d60971565aa8510560ab41"),
            Self::Staging => address!("0xf553d092b50bdcbdded1a99af2ca29fbe5e2cb13"),
        }
    }

    /// The settlement contract at `address`, if it is one.
    pub(crate) fn at(address: Address) -> Option<Self> {
        Self::ALL.into_iter().find(|contract| contract.address() == address)
    }

    /// The environment that settles on it today.
    pub(crate) fn env(self) -> Env {
        match self {
            Self::Production => Env::Prod,
            Self::Staging => Env::Staging,
        }
    }

    /// The EIP-712 domain under which its orders are signed (`GPv2Signing.sol`).
    pub(crate) fn domain(self, network: Network) -> Domain {
        thread_local! {
            /// It takes four hashes, and a run asks for the same one with every order.
            static LAST: Cell<Option<(Contract, Network, Domain)>> = const { Cell::new(None) };
        }
        if let Some((_, _, domain)) = LAST.get().filter(|it| (it.0, it.1) == (self, network)) {
            return domain;
        }
        let domain = eip712_domain! {
            name: "Gnosis Protocol",
            version: "v2",
            chain_id: network.chain_id(),
            verifying_contract: self.address(),
        };
        let domain = Domain(domain.separator());
        LAST.set(Some((self, network, domain)));
        domain
    }
}

impl Env {
    pub(crate) const ALL: [Self; 2] = [Self::Prod, Self::Staging];

    /// The contract on which its auctions are settled today.
    pub(crate) fn contract(self) -> Contract {
        match self {
            Self::Prod => Contract::Production,
            Self::Staging => Contract::Staging,
        }
    }

    /// Every contract on which its auctions were ever settled, today's first.
    pub(crate) fn contracts(self) -> &'static [Contract] {
        match self {
            Self::Prod => &[Contract::Production],
            Self::Staging => &[Contract::Staging, Contract::Production],
        }
    }
}
