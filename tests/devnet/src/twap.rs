//! A contract wallet's TWAP. The registry and the wallet are stand-ins of our own, and a test plays
//! the watch-tower that posts each part.

use alloy_primitives::{Address, B256, Bytes, U256, address, keccak256};
use alloy_sol_types::{SolCall, SolStruct, SolValue};
use anyhow::{Result, ensure};

use crate::order::{Order, OrderRequest, OrderUid, Signing};
use crate::transaction::Transaction;
use crate::{Devnet, abi, lock};

const COMPOSABLE_COW: Address = address!("0xfdaFc9d1902f4e0b84f65F49f244b32b31013b74");
const HANDLER: Address = address!("0x6cF1e9cA41f7611dEf408122793c358a3d11E5a5");

alloy_sol_types::sol! {
    struct Params { address handler; bytes32 salt; bytes staticInput; }
    struct Payload { bytes32[] proof; Params params; bytes offchainInput; }
    function createWithContext(Params params, address factory, bytes data, bool dispatch);
    function remove(bytes32 id);
    function act(address target, bytes input);
    function safeSignature(bytes32 domain, bytes32 typeHash, bytes order, bytes payload);
}

/// A TWAP that starts when it is created, as CoW Swap's do.
#[derive(Clone, Debug)]
pub struct Twap {
    /// The wallet that owns it.
    pub wallet: Address,
    /// The transaction that created it.
    pub creation: B256,
    /// Its parts, none of which the API knows until it is posted.
    pub parts: Vec<Order>,
    id: B256,
    interval: u32,
}

impl Devnet {
    /// Creates a TWAP of `parts` orders like `part`, `interval` seconds apart, for a new wallet
    /// that holds `funds` of the sell token.
    pub fn create_twap(
        &self,
        part: OrderRequest,
        parts: u32,
        interval: u32,
        funds: U256,
    ) -> Result<Twap> {
        self.node.set_code(COMPOSABLE_COW, self.artifacts.runtime_code("ConditionalOrders")?)?;
        let signer = part.trader.clone();
        let wallet = self.deploy_stand_in(&signer, "TwapWallet")?;
        let spender = part.environment.vault_relayer();
        let funding = abi::mintAndApproveCall { to: wallet, amount: funds, spender };
        self.node.execute(&signer, &Transaction::call(part.sell_token, funding))?;

        let model =
            self.sign_order(OrderRequest { signing: Signing::Eip1271(wallet), ..part }, None)?;
        let (sell, buy) = model.pair();
        let amounts = (model.sell_amount, model.buy_amount);
        let timing = [0, parts, interval, 0].map(U256::from);
        let terms = (sell, buy, model.receiver(), amounts, timing, model.app_data());
        let params =
            Params { handler: HANDLER, salt: B256::ZERO, staticInput: terms.abi_encode().into() };
        let create = createWithContextCall {
            params: params.clone(),
            factory: Address::ZERO,
            data: Bytes::new(),
            dispatch: true,
        };
        let call = actCall { target: COMPOSABLE_COW, input: create.abi_encode().into() };
        let creation =
            self.node.execute(&signer, &Transaction::call(wallet, call))?.transaction_hash;

        let start = u32::try_from(self.node.head()?.1)?;
        let id = keccak256(params.abi_encode());
        let payload =
            Payload { proof: Vec::new(), params, offchainInput: Bytes::new() }.abi_encode();
        let part = |index: u32| {
            let opens = start + index * interval;
            let mut order =
                Order { created: opens.into(), expires: opens + interval - 1, ..model.clone() };
            let uid = [&order.digest()[..], &wallet[..], &order.expires.to_be_bytes()].concat();
            order.uid = OrderUid::from_slice(&uid);
            order.signature = safe_signature(&order, &payload);
            order
        };
        Ok(Twap { wallet, creation, parts: (0..parts).map(part).collect(), id, interval })
    }

    /// Passes time until a part has opened, and posts it to the API with a fresh quote.
    pub fn post_part(&self, twap: &Twap, index: usize) -> Result<Order> {
        let part = &twap.parts[index];
        let now = self.node.head()?.1;
        ensure!(now < part.created + u64::from(twap.interval), "part {index} has expired");
        self.pass_time(part.created.saturating_sub(now).max(1))?;
        let quoted = self.sign_order(part.request.clone(), Some(part.buy_amount))?;
        let order = Order { quote: quoted.quote, policies: quoted.policies, ..part.clone() };
        lock(self.books.of(order.request.environment)).add_order(order.clone());
        Ok(order)
    }

    /// Has the wallet cancel its TWAP, which leaves no log and erases its start.
    pub fn remove_twap(&self, twap: &Twap) -> Result<()> {
        let call = actCall {
            target: COMPOSABLE_COW,
            input: removeCall { id: twap.id }.abi_encode().into(),
        };
        self.node
            .execute(&twap.parts[0].request.trader, &Transaction::call(twap.wallet, call))
            .map(drop)
    }
}

/// A part's signature as a Safe wants it.
fn safe_signature(order: &Order, payload: &[u8]) -> Bytes {
    let signed = order.signed();
    let call = safeSignatureCall {
        domain: order.domain().separator(),
        typeHash: signed.eip712_type_hash(),
        order: signed.eip712_encode_data().into(),
        payload: payload.to_vec().into(),
    };
    call.abi_encode().into()
}
