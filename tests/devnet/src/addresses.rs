//! The addresses that the devnet shares with Base.

use alloy_primitives::{Address, address};

/// The devnet poses as Base.
pub const CHAIN_ID: u64 = 8453;

/// The production settlement contract.
pub const SETTLEMENT: Address = address!("0x9008D19f58AAbD9eD0D60971565AA8510560ab41");
/// The staging settlement contract.
pub const STAGING_SETTLEMENT: Address = address!("0xf553d092b50bdcbddeD1A99aF2cA29FBE5E2CB13");
/// The solver allow-list, shared by both settlement contracts.
pub const AUTHENTICATOR: Address = address!("0x2c4c28DDBdAc9C5E7055b4C863b72eA0149D8aFE");
/// The EthFlow stand-in.
pub const ETH_FLOW: Address = address!("0xbA3cB449bD2B4ADddBc894D8697F5170800EAdeC");
/// The hooks trampoline stand-in.
pub const TRAMPOLINE: Address = address!("0x60Bf78233f48eC42eE3F101b9a05eC7878728006");
/// The flash-loan router stand-in.
pub const FLASH_LOAN_ROUTER: Address = address!("0x9da8b48441583a2b93e2ef8213aad0ec0b392c69");
/// The Balancer vault stand-in.
pub const BALANCER_VAULT: Address = address!("0xBA12222222228d8Ba445958a75a0704d566BF2C8");

/// The marker that an order uses to buy the native token.
pub const NATIVE: Address = Address::repeat_byte(0xee);
/// The real WETH9 contract.
pub const WETH: Address = address!("0x4200000000000000000000000000000000000006");
/// A mintable token with 6 decimals and a WETH pool.
pub const USDC: Address = address!("0x833589fcd6edb6e08f4c7c32d4f71b54bda02913");
/// A mintable token with 18 decimals and a WETH pool.
pub const DAI: Address = address!("0x50c5725949a6f0c72e6c4a641f24049a917db0cb");
/// A mintable token with 18 decimals and a WETH pool.
pub const COW: Address = address!("0xc694a91e6b071bf030a18bd3053a7fe09b6dae69");

/// A settlement contract with its own API and auction ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Environment {
    /// Served at `api_url`.
    Production,
    /// Served at `staging_api_url`.
    Staging,
}

impl Environment {
    /// The settlement contract.
    pub fn settlement(self) -> Address {
        match self {
            Self::Production => SETTLEMENT,
            Self::Staging => STAGING_SETTLEMENT,
        }
    }

    /// The contract that traders approve: the first one the settlement contract created.
    pub fn vault_relayer(self) -> Address {
        self.settlement().create(1)
    }
}

/// Turns the native marker into WETH.
pub(crate) fn wrapped(token: Address) -> Address {
    if token == NATIVE { WETH } else { token }
}
