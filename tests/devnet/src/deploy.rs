//! Putting the protocol's contracts at their real addresses.

use alloy_primitives::{Address, B256, Bytes, address, hex};
use alloy_sol_types::{SolCall, SolValue};
use anyhow::{Result, ensure};
use serde_json::json;

use crate::abi;
use crate::account::Account;
use crate::addresses::{
    AUTHENTICATOR, BALANCER_VAULT, ETH_FLOW, FLASH_LOAN_ROUTER, STAGING_SETTLEMENT, TRAMPOLINE,
    WETH,
};
use crate::artifacts::Artifacts;
use crate::node::Node;
use crate::transaction::Transaction;

const CREATE2_DEPLOYER: Address = address!("0x4e59b44847b379578588920cA78FbF26c0B4956C");
const SALT: &[u8] = b"Mattresses in Berlin!";
const ALLOW_LIST_CODE: Address = address!("0x9E7Ae8Bdba9AA346739792d219a808884996Db67");
const MANAGER: Address = address!("0x6Fb5916c0f57f88004d5b5EB25f6f4D77353a1eD");
const INITIALIZE_MANAGER: [u8; 4] = hex!("7f7120fe");

pub(crate) fn protocol(node: &Node, artifacts: &Artifacts, deployer: &Account) -> Result<()> {
    let gpv2 = |name: &str, arguments: Vec<u8>| -> Result<Vec<u8>> {
        let path = format!("@cowprotocol/contracts/deployments/mainnet/GPv2{name}.json");
        Ok([artifacts.published(&path)?, arguments].concat())
    };
    let initializer = Bytes::from([&INITIALIZE_MANAGER[..], &MANAGER.abi_encode()].concat());
    let proxy_arguments = (ALLOW_LIST_CODE, MANAGER, initializer).abi_encode_params();
    let settlement = gpv2("Settlement", (AUTHENTICATOR, BALANCER_VAULT).abi_encode_params())?;
    for code in [
        &gpv2("AllowListAuthentication_Implementation", Vec::new())?,
        &gpv2("AllowListAuthentication_Proxy", proxy_arguments)?,
        &settlement,
    ] {
        let input = [B256::right_padding_from(SALT).as_slice(), code].concat();
        node.execute(deployer, &Transaction::new(CREATE2_DEPLOYER, input))?;
    }
    construct_at(node, deployer, STAGING_SETTLEMENT, settlement)?;
    let weth = artifacts.published("canonical-weth/build/contracts/WETH9.json")?;
    construct_at(node, deployer, WETH, weth)?;

    for (contract, at) in [
        ("BalancerVault", BALANCER_VAULT),
        ("EthFlow", ETH_FLOW),
        ("FlashLoanRouter", FLASH_LOAN_ROUTER),
        ("HooksTrampoline", TRAMPOLINE),
    ] {
        node.set_code(at, artifacts.runtime_code(contract)?)?;
    }
    node.give_ether(MANAGER)?;
    node.rpc("anvil_impersonateAccount", json!([MANAGER]))?;
    allow_solver(node, FLASH_LOAN_ROUTER)
}

/// Runs a constructor as the code of `at`, so that storage, immutables and child contracts come
/// out as if the contract had been created there.
fn construct_at(node: &Node, deployer: &Account, at: Address, creation: Vec<u8>) -> Result<()> {
    node.set_code(at, creation)?;
    node.rpc("anvil_setNonce", json!([at, "0x1"]))?;
    let runtime: Bytes = node.read("eth_call", json!([{ "to": at }, "latest"]))?;
    node.execute(deployer, &Transaction::new(at, Bytes::new()))?;
    node.set_code(at, runtime)
}

pub(crate) fn allow_solver(node: &Node, solver: Address) -> Result<()> {
    let data = Bytes::from(abi::addSolverCall { solver }.abi_encode());
    let request = json!({
        "from": MANAGER, "to": AUTHENTICATOR, "data": data,
        "gas": "0x20000", "gasPrice": "0x77359400",
    });
    let receipt = node.receipt(node.read("eth_sendTransaction", json!([request]))?)?;
    ensure!(receipt.succeeded(), "the authenticator refused {solver}");
    Ok(())
}
