//! Unusual calls that were really signed and really executed.

use std::convert::identity;

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use cowitness_devnet::abi::{self, Hook, Interaction};
use cowitness_devnet::addresses::{SETTLEMENT, WETH};
use cowitness_devnet::{OrderRequest, Transaction};

use crate::support::*;

const WRONG_ID: [u8; 8] = 7_u64.to_be_bytes();

fn rewritten(change: impl FnOnce(&mut abi::settleCall)) -> Certified {
    let hash = settle_edited(|bytes| {
        let mut call = abi::settleCall::abi_decode(bytes).unwrap();
        change(&mut call);
        *bytes = [&call.abi_encode(), &bytes[bytes.len() - 8..]].concat();
    });
    certified_by(hash, BOTH, untouched)
}

#[test]
fn a_longer_tail_is_not_read_as_an_auction_id() {
    let certificate = certified_by(settle_edited(|call| call.extend(WRONG_ID)), BOTH, untouched);
    assert_eq!(certificate.expect("overall=UNCERTAIN C1=UNCERTAIN").check("C1")["suffix_len"], 16);
}

#[test]
fn the_tail_of_an_unusual_layout_is_not_read_as_an_auction_id() {
    let hash = settle_edited(|call| {
        // A gap after the four offsets, which move past it.
        for offset in call[4..132].chunks_mut(32) {
            let moved = U256::from_be_slice(offset) + U256::from(32);
            offset.copy_from_slice(&moved.to_be_bytes::<32>());
        }
        call.splice(132..132, [0; 32]);
        call.splice(call.len() - 8.., WRONG_ID);
    });
    certified_by(hash, BOTH, untouched).expect("overall=UNCERTAIN C1=UNCERTAIN C3=PASS C16=PASS");
}

#[test]
fn a_call_without_a_tail_is_direct_and_not_compared() {
    let certificate =
        certified_by(settle_edited(|call| call.truncate(call.len() - 8)), BOTH, untouched);
    assert!(!certificate.expect("overall=PASS C0=PASS C1=INFO").detail("C1").contains("wrapper"));
}

#[test]
fn uniform_prices_change_only_the_network_fee() {
    let certificate = rewritten(|call| call.clearingPrices[..2].fill(U256::ZERO));
    let (entry, money) = (certificate.entry(), &certificate.entry()["money"]);
    certificate.expect("overall=PASS C17=PASS");
    assert_eq!(
        amount(&entry["surplus_atoms"]),
        amount(&entry["executed_buy"]) - amount(&entry["signed_buy"])
    );
    assert!(
        money["network_fee"]["atoms"].is_null()
            && money["network_fee"]["not_computable"].is_string()
    );
}

#[test]
fn an_unlimited_approval_is_pointed_out() {
    let approval = abi::approveCall { spender: Address::repeat_byte(0x66), amount: U256::MAX };
    let certificate =
        rewritten(|call| call.interactions[2].push(Interaction::call(WETH, approval)));
    assert!(
        certificate
            .expect("overall=PASS")
            .detail("C13")
            .contains("unlimited WETH to 0x666666…6666")
    );
}

#[test]
fn a_decoy_copy_with_another_id_accuses_nobody() {
    let hash = settle(identity, |bid, auction| {
        let decoy = DEVNET.settle_call(bid, auction + 1);
        let real = abi::wrappedSettleCall {
            settleCall: DEVNET.settle_call(bid, auction),
            chain: Bytes::from_static(&[0, 0]),
        };
        let stated_length = U256::from(decoy.len()).to_be_bytes::<32>();
        Transaction::new(wrapper(), [&real.abi_encode()[..], &stated_length, &decoy].concat())
    });
    certified_by(hash, &[TRACELESS_NODE], untouched).expect("C1=UNCERTAIN");
    certified_by(hash, &[NODE], untouched).expect("C1=PASS");
}

fn with_hook(request: OrderRequest) -> OrderRequest {
    let hook = Hook {
        target: Address::repeat_byte(0x77),
        callData: Bytes::from_static(b"ping"),
        gasLimit: U256::from(50_000),
    };
    OrderRequest { pre_hooks: vec![hook], ..request }
}

#[test]
fn a_hook_run_at_the_wrong_stage_is_doubtful_but_not_missing() {
    let hash = settle(with_hook, |bid, auction| {
        let order = &mut bid.fills[0].order;
        order.post_interactions = std::mem::take(&mut order.pre_interactions);
        Transaction::new(SETTLEMENT, DEVNET.settle_call(bid, auction))
    });
    certified_by(hash, BOTH, untouched).expect("C18=UNCERTAIN");
}

#[test]
fn a_pre_hook_is_owed_only_on_a_fill_known_to_be_the_first() {
    let partial = |request| OrderRequest { partially_fillable: true, ..with_hook(request) };
    let hash = settle(partial, |bid, auction| {
        bid.fills[0].order.pre_interactions.clear();
        Transaction::new(SETTLEMENT, DEVNET.settle_call(bid, auction))
    });
    certified_by(hash, BOTH, untouched).expect("C18=VIOLATION");
    let sold_before = edit(ORDER, |order| shift(&mut order["executedSellAmount"], 1_000));
    certified_by(hash, BOTH, sold_before).expect("overall=PASS C18=INFO");
    certified_by(hash, BOTH, refuse("trades", 500)).expect("overall=PASS C18=INFO");
    let earlier = json!({ "blockNumber": 1, "logIndex": 0, "txHash": tx("direct") });
    let filled_before =
        edit("trades", move |trades| trades.as_array_mut().unwrap().push(earlier.clone()));
    certified_by(hash, BOTH, filled_before).expect("overall=PASS C18=INFO");
}

#[test]
fn a_hook_that_the_auction_never_asked_for_is_not_owed() {
    let unasked = edit(ORDER, |order| order["interactions"]["post"] = json!([]));
    certified("missing-hook", unasked).expect("overall=PASS C18=INFO");
}

#[test]
fn a_trace_cut_short_proves_no_hook_missing() {
    let shallow = || edit("debug_trace", |trace| trace["calls"] = json!([]));
    certified("hooks", shallow()).expect("overall=PASS C18=PASS");
    certified("missing-hook", shallow()).expect("C18=UNCERTAIN");
}
