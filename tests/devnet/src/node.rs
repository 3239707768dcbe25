//! A JSON-RPC client for anvil.

use std::thread;
use std::time::{Duration, Instant};

use alloy_primitives::{Address, B256, Bytes, TxKind, U64, U256};
use alloy_sol_types::SolCall;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::abi;
use crate::account::Account;
use crate::chain::Chain;
use crate::math::units;
use crate::transaction::Transaction;

const TIMEOUT: Duration = Duration::from_secs(60);

/// Talks to anvil directly: nothing here is delayed or logged.
#[derive(Clone)]
pub struct Node {
    /// The chain that it poses as.
    pub chain: Chain,
    url: String,
    agent: ureq::Agent,
}

/// The outcome of a mined transaction.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// The transaction's hash.
    pub transaction_hash: B256,
    /// The sender.
    pub from: Address,
    /// The logs, in order.
    pub logs: Vec<Log>,
    block_number: U64,
    status: U64,
    contract_address: Option<Address>,
}

/// An event in a receipt.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Log {
    /// The emitter.
    pub address: Address,
    /// The signature and indexed fields.
    pub topics: Vec<B256>,
    /// The other fields.
    pub data: Bytes,
    /// The position in the block.
    pub log_index: U64,
}

impl Receipt {
    /// The number of the block that holds the transaction.
    pub fn block(&self) -> u64 {
        self.block_number.to()
    }

    /// Whether the transaction did not revert.
    pub fn succeeded(&self) -> bool {
        !self.status.is_zero()
    }
}

impl Node {
    pub(crate) fn new(url: &str, chain: Chain) -> Self {
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .max_idle_connections(128)
            .max_idle_connections_per_host(128)
            .timeout_recv_response(Some(TIMEOUT));
        Self { chain, url: url.to_owned(), agent: config.build().into() }
    }

    pub(crate) fn post(&self, body: &[u8]) -> Result<Vec<u8>> {
        let mut response =
            self.agent.post(&self.url).content_type("application/json").send(body)?;
        Ok(response.body_mut().with_config().read_to_vec()?)
    }

    /// Makes any JSON-RPC call, anvil's own methods included.
    pub fn rpc(&self, method: &str, params: Value) -> Result<Value> {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let mut reply: Value = serde_json::from_slice(&self.post(request.to_string().as_bytes())?)?;
        if let Some(error) = reply.get("error") {
            bail!("{method} failed: {error}");
        }
        Ok(reply["result"].take())
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        serde_json::from_value(self.rpc(method, params)?).with_context(|| method.to_owned())
    }

    /// Calls a view at the latest block.
    pub fn view<C: SolCall>(&self, to: Address, call: C) -> Result<C::Return> {
        let request = json!({ "to": to, "data": Bytes::from(call.abi_encode()) });
        let output: Bytes = self.read("eth_call", json!([request, "latest"]))?;
        Ok(C::abi_decode_returns(&output)?)
    }

    /// A holder's current balance of an ERC-20 token.
    pub fn balance(&self, token: Address, holder: Address) -> Result<U256> {
        self.view(token, abi::balanceOfCall { holder })
    }

    /// The number and timestamp of the latest block.
    pub fn head(&self) -> Result<(u64, u64)> {
        let block = self.rpc("eth_getBlockByNumber", json!(["latest", false]))?;
        Ok((U64::deserialize(&block["number"])?.to(), U64::deserialize(&block["timestamp"])?.to()))
    }

    /// Mines empty blocks until the head is at least `block`.
    pub fn mine_to(&self, block: u64) -> Result<()> {
        for _ in self.head()?.0..block {
            self.rpc("evm_mine", json!([]))?;
        }
        Ok(())
    }

    /// The account of this name, with its ether topped up.
    pub fn account(&self, name: &str) -> Result<Account> {
        let account = Account::named(name)?;
        self.give_ether(account.address)?;
        Ok(account)
    }

    pub(crate) fn give_ether(&self, to: Address) -> Result<()> {
        self.rpc("anvil_setBalance", json!([to, units(1e6, 18)])).map(drop)
    }

    pub(crate) fn set_code(&self, at: Address, code: impl Into<Bytes>) -> Result<()> {
        self.rpc("anvil_setCode", json!([at, code.into()])).map(drop)
    }

    /// The account's next nonce.
    pub fn nonce(&self, account: Address) -> Result<u64> {
        Ok(self.read::<U64>("eth_getTransactionCount", json!([account, "latest"]))?.to())
    }

    /// Mines a transaction in a block of its own. A revert is not an error.
    pub fn send(&self, sender: &Account, transaction: &Transaction) -> Result<Receipt> {
        let raw = transaction.sign_for(self.chain, sender, self.nonce(sender.address)?);
        self.receipt(self.read("eth_sendRawTransaction", json!([raw]))?)
    }

    /// Mines a transaction that must succeed.
    pub fn execute(&self, sender: &Account, transaction: &Transaction) -> Result<Receipt> {
        let receipt = self.send(sender, transaction)?;
        if !receipt.succeeded() {
            let params = json!([receipt.transaction_hash, { "tracer": "callTracer" }]);
            let trace = self.rpc("debug_traceTransaction", params)?;
            bail!(
                "a call to {} reverted: {} {}",
                trace["to"],
                trace["error"],
                trace["revertReason"]
            );
        }
        Ok(receipt)
    }

    /// Mines a call from an address whose key nobody has, such as a contract's. It costs that
    /// address nothing.
    pub fn call_as(&self, from: Address, to: Address, call: impl SolCall) -> Result<()> {
        let balance = self.rpc("eth_getBalance", json!([from, "latest"]))?;
        self.rpc("anvil_impersonateAccount", json!([from]))?;
        self.give_ether(from)?;
        let request = json!([{ "from": from, "to": to, "data": Bytes::from(call.abi_encode()) }]);
        let receipt = self.receipt(self.read("eth_sendTransaction", request)?)?;
        ensure!(receipt.succeeded(), "a call from {from} to {to} reverted");
        self.rpc("anvil_setBalance", json!([from, balance])).map(drop)
    }

    /// Runs creation code and returns the new contract's address.
    pub fn deploy(&self, sender: &Account, code: Vec<u8>) -> Result<Address> {
        let creation = Transaction { to: TxKind::Create, ..Transaction::new(Address::ZERO, code) };
        self.execute(sender, &creation)?.contract_address.context("no contract was created")
    }

    /// Waits for a transaction's receipt.
    pub fn receipt(&self, tx: B256) -> Result<Receipt> {
        let start = Instant::now();
        loop {
            if let Some(receipt) = self.read("eth_getTransactionReceipt", json!([tx]))? {
                return Ok(receipt);
            }
            ensure!(start.elapsed() < TIMEOUT, "{tx} was not mined");
            thread::sleep(Duration::from_millis(1));
        }
    }
}
