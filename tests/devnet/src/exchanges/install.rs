//! Putting the makers' published code at its Base addresses.

use alloy_primitives::aliases::{I24, U24};
use alloy_primitives::{Address, Bytes, U256, address};
use alloy_sol_types::SolValue;
use anyhow::{Context, Result};
use serde_json::json;

use super::{
    Exchanges, MAKER, POSITIONS, QUOTER, V2_FACTORY, V2_ROUTER, V3_FACTORY, V3_ROUTER,
    WEIGHTED_FACTORY, abi,
};
use crate::addresses::{BALANCER_VAULT, WETH};
use crate::artifacts::Artifacts;
use crate::math::WAD;

const MULTICALL3: Address = address!("0xca11bde05977b3631167028862be2a173976ca11");
const CAPPED_MULTICALL: Address = address!("0x091e99cb1c49331a94dd62755d168e941abd0693");
const TICK_LENS: Address = address!("0x0cdee061c75d43c82520ed998c23ac2991c9ac6d");
const FEE_PROVIDER: Address = address!("0xded7fef7d8ecdcb74f22f0169e1a9ec696e6695d");

fn uniswap(package: &str, folder: &str, contract: &str) -> String {
    format!("@uniswap/{package}/artifacts/contracts/{folder}{contract}.sol/{contract}.json")
}

fn balancer(task: &str, contract: &str) -> String {
    format!("@balancer-labs/v2-deployments/dist/tasks/{task}/artifact/{contract}.json")
}

/// Each contract's address, artifact and constructor arguments, in the order that they need.
fn contracts() -> [(Address, String, Vec<u8>); 11] {
    let half = WAD / U256::from(2);
    let none = Address::ZERO;
    [
        (V2_FACTORY, "@uniswap/v2-core/build/UniswapV2Factory.json".into(), none.abi_encode()),
        (
            V2_ROUTER,
            "@uniswap/v2-periphery/build/UniswapV2Router02.json".into(),
            (V2_FACTORY, WETH).abi_encode(),
        ),
        (V3_FACTORY, uniswap("v3-core", "", "UniswapV3Factory"), Vec::new()),
        (
            POSITIONS,
            uniswap("v3-periphery", "", "NonfungiblePositionManager"),
            (V3_FACTORY, WETH, none).abi_encode(),
        ),
        (
            CAPPED_MULTICALL,
            uniswap("v3-periphery", "lens/", "UniswapInterfaceMulticall"),
            Vec::new(),
        ),
        (TICK_LENS, uniswap("v3-periphery", "lens/", "TickLens"), Vec::new()),
        (
            QUOTER,
            uniswap("swap-router-contracts", "lens/", "QuoterV2"),
            (V3_FACTORY, WETH).abi_encode(),
        ),
        (
            V3_ROUTER,
            uniswap("swap-router-contracts", "", "SwapRouter02"),
            (V2_FACTORY, V3_FACTORY, POSITIONS, WETH).abi_encode(),
        ),
        (
            BALANCER_VAULT,
            balancer("20210418-vault", "Vault"),
            (MAKER, WETH, U256::ZERO, U256::ZERO).abi_encode(),
        ),
        (
            FEE_PROVIDER,
            balancer(
                "20220725-protocol-fee-percentages-provider",
                "ProtocolFeePercentagesProvider",
            ),
            (BALANCER_VAULT, half, half).abi_encode(),
        ),
        // Base has the fourth factory at this address. npm has only the third.
        (
            WEIGHTED_FACTORY,
            balancer("20230206-weighted-pool-v3", "WeightedPoolFactory"),
            (BALANCER_VAULT, FEE_PROVIDER, "factory", "pool").abi_encode_params(),
        ),
    ]
}

impl Exchanges {
    pub(super) fn install(&self, artifacts: &Artifacts) -> Result<()> {
        // Setting code changes the newest block's state, which an earlier auction may rest on.
        self.node.rpc("evm_mine", json!([]))?;
        self.node.rpc("anvil_impersonateAccount", json!([MAKER]))?;
        self.node.rpc("anvil_setBalance", json!([MAKER, U256::ONE << 120]))?;
        self.node.set_code(MULTICALL3, artifacts.runtime_code("Multicall3")?)?;
        for (at, artifact, arguments) in contracts() {
            let creation = [artifacts.published(&artifact)?, arguments].concat();
            self.construct_at(at, creation).with_context(|| format!("installing {artifact}"))?;
        }
        self.send(V3_FACTORY, abi::enableFeeAmountCall { fee: U24::from(100), spacing: I24::ONE })?;
        Ok(())
    }

    /// Runs a constructor as the code of `at`. The V3 factory remembers where it was built.
    fn construct_at(&self, at: Address, creation: Vec<u8>) -> Result<()> {
        self.node.set_code(at, creation)?;
        self.node.rpc("anvil_setNonce", json!([at, "0x1"]))?;
        let call = json!([{ "from": MAKER, "to": at }, "latest"]);
        let runtime: Bytes = self.node.read("eth_call", call)?;
        self.transact(at, Vec::new(), U256::ZERO)?;
        self.node.set_code(at, runtime)
    }
}
