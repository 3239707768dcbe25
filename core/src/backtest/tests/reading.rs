//! The spellings that the driver reads and refuses, and the check of a saved response.

use std::io::Write;

use alloy_primitives::{Address, B256, Bytes};
use serde_json::{Value, json};

use super::driver::{edited, remove};
use super::scene::*;
use crate::backtest::{Limits, ResponseCheck, check_response};
use crate::{Env, Network};

/// The solver's own order, which takes the other side of an order of 10,000 for 9,030.
fn jit(number: u8) -> Value {
    json!({ "kind": "jit", "executedAmount": "9030", "order": {
        "sellToken": order(number).buy_token, "buyToken": order(number).sell_token, "receiver": RIVAL,
        "sellAmount": "9030", "buyAmount": "10000", "validTo": 1, "appData": B256::ZERO,
        "kind": "sell", "sellTokenBalance": "erc20", "buyTokenBalance": "erc20",
        "signingScheme": "preSign", "signature": RIVAL,
    }})
}

fn through_jit(solution: &mut Value, edit: impl Fn(&mut Value)) {
    let mut maker = jit(P);
    edit(&mut maker);
    solution["trades"].as_array_mut().unwrap().push(maker);
    solution["interactions"] = json!([]);
}

fn loan() -> Value {
    json!({
        "liquidityProvider": RIVAL, "protocolAdapter": RIVAL, "receiver": OWNER, "token": token(0),
        "amount": "1",
    })
}

#[test]
fn spellings_that_the_driver_reads_still_score() {
    let bare = |address: Address| format!("{address:x}");
    let spellings: [Edit<'_>; 10] = [
        &|it| it["maxPriorityFeePerGas"] = json!("1000"),
        &|it| it["interactions"][0]["value"] = json!("0x"),
        &|it| it["trades"][0]["fee"] = json!(""),
        &|it| it["interactions"][0]["value"] = json!(u64::MAX),
        &|it| it["interactions"][0]["target"] = json!(bare(RIVAL)),
        &|it| it["prices"] = json!({ bare(token(0)): 9030, bare(token(1)): "0x2710" }),
        &|it| it["wrappers"] = json!([{ "address": RIVAL }]),
        &|it| it["flashloans"] = json!({ uid(P).to_string(): loan() }),
        &|it| through_jit(it, |_| ()),
        // The fee of a JIT order counts towards its amount, though it is not encoded.
        &|it| through_jit(it, |jit| (jit["executedAmount"], jit["fee"]) = (json!(9000), json!(30))),
    ];
    for (position, edit) in spellings.into_iter().enumerate() {
        let official = edited(&Scene::won_with(&[(P, 30)]), edit);
        assert_eq!(official["score_wei"], "30", "{position}: {official}");
    }
    let mut both = offer(&[&[(P, 30)]]);
    both["error"] = json!(7);
    assert_eq!(Scene::won_with(&[(P, 30)]).official(&both)["score_wei"], "30");
}

#[test]
fn spellings_that_it_cannot_read_lose_the_whole_answer() {
    let spellings: [Edit<'_>; 7] = [
        &|it| {
            remove(&mut it["interactions"][0], "callData");
            it["interactions"][0]["calldata"] = json!("0x");
        },
        &|it| it["interactions"][0]["callData"] = json!("1234"),
        &|it| through_jit(it, |jit| jit["order"]["signingScheme"] = json!("presign")),
        &|it| through_jit(it, |jit| jit["order"]["signingScheme"] = json!("ethsign")),
        &|it| it["wrappers"] = json!([{ "target": RIVAL }]),
        &|it| it["flashloans"] = json!({ uid(P).to_string(): { "lender": RIVAL, "amount": "1" } }),
        &|it| it["gas"] = json!("100000"),
    ];
    for (position, edit) in spellings.into_iter().enumerate() {
        let official = edited(&Scene::won_with(&[(P, 30)]), edit);
        assert_eq!(official["rejection"]["reason"], "unreadable", "{position}");
    }
    let text = offer(&[&[(P, 30)]]).to_string();
    let text = text.replace(r#""value":"0""#, r#""value":18446744073709551616"#);
    let rejection = check(text.as_bytes()).official.rejection.unwrap();
    assert!(rejection.detail.contains("must be written as a string"), "{rejection:?}");
}

#[test]
fn a_zero_price_loses_the_whole_answer_only_if_the_order_pays_a_fee() {
    let zero: Edit<'_> = &|it| it["prices"][format!("{:#x}", token(0))] = json!(0);
    let mut scene = Scene::won_with(&[(P, 30)]);
    assert_eq!(edited(&scene, zero)["score_wei"], "5");
    scene.body["orders"][0]["fullBuyAmount"] = json!(9000);
    scene.body["orders"][0]["buyAmount"] = json!(9002);
    let official = edited(&scene, zero);
    assert_eq!(
        [&official["outcome"], &official["rejection"]["reason"]],
        ["rejected", "zero_price"]
    );
}

#[test]
fn a_jit_order_that_the_contract_would_refuse_drops_only_its_solution() {
    let key = k256::ecdsa::SigningKey::from_slice(&[7; 32]).unwrap();
    let signature = key.sign_prehash_recoverable(&[1; 32]).0.to_bytes();
    let dropped = |edit: Edit<'_>| edited(&Scene::won_with(&[(P, 30)]), edit)["dropped"].take();
    let signed_with = |v: u8| {
        dropped(&|it| {
            through_jit(it, |jit| {
                jit["order"]["signingScheme"] = json!("eip712");
                jit["order"]["signature"] = json!(Bytes::from([&signature[..], &[v]].concat()));
            })
        })
    };
    assert_eq!([signed_with(27), signed_with(0)], [Value::Null, json!({ "bad_jit_signature": 1 })]);
    let twice = dropped(&|it| (0..2).for_each(|_| through_jit(it, |_| ())));
    assert_eq!(twice, json!({ "duplicate_trade": 1 }));
}

#[test]
fn a_jit_order_claims_its_pair_only_until_october_2026() {
    let outcome = |deadline: &str| {
        let mut scene = Scene::recorded(&[(P, 10), (Q, 500)]);
        scene.body["deadline"] = json!(deadline);
        let mut ours = solution(&[(P, 30)]);
        let mut on_winners_pair = jit(Q);
        on_winners_pair["order"]["sellToken"] = json!(order(Q).sell_token);
        on_winners_pair["order"]["buyToken"] = json!(order(Q).buy_token);
        on_winners_pair["order"]["buyAmount"] = json!("1");
        ours["trades"].as_array_mut().unwrap().push(on_winners_pair);
        scene.official(&response([ours]))["outcome"].take()
    };
    assert_eq!([outcome("2026-08-06T12:00:00Z"), outcome("2026-11-18T12:00:00Z")], ["lost", "won"]);
}

fn check(response: &[u8]) -> ResponseCheck {
    let body = Scene::won_with(&[]).body.to_string();
    check_response(Network::Base, Env::Prod, Limits::default(), body.as_bytes(), response).unwrap()
}

fn answer_of(solutions: u64) -> Value {
    response((1..=solutions).map(|number| solution(&[(P, number % 900)])))
}

#[test]
fn every_solution_is_checked_and_a_cut_list_says_so() {
    let mut forty = answer_of(40);
    forty["solutions"][39]["trades"] = json!([]);
    let whole = check(forty.to_string().as_bytes());
    assert_eq!((whole.official.solutions.len(), whole.official.n_valid), (40, 39));
    let page = whole.html_fragment();
    assert!(page.contains("no_scoring_trade") && !page.contains("which is the limit"));

    let cut = check(answer_of(1003).to_string().as_bytes());
    let counts =
        (cut.official.n_valid, cut.official.solutions.len(), cut.official.solutions_not_listed);
    assert_eq!(counts, (1003, 1000, 3));
    assert!(cut.html_fragment().contains("All 1003 solutions were checked"));
    let row = Scene::won_with(&[(P, 30)]).official(&answer_of(40));
    assert_eq!(json!([row["score_wei"], row["solutions_not_listed"]]), json!(["40", 8]));
}

#[test]
fn a_gzipped_response_or_one_with_a_mark_is_read_as_the_plain_one() {
    let gzip = |plain: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(plain).unwrap();
        encoder.finish().unwrap()
    };
    let plain = answer_of(3).to_string().into_bytes();
    let marked = [b"\xef\xbb\xbf", &plain[..]].concat();
    let result = |file: &[u8]| serde_json::to_value(check(file)).unwrap();
    assert_eq!(result(&plain)["score_wei"], "3");
    for file in [gzip(&plain), gzip(&marked), marked] {
        assert_eq!(result(&file), result(&plain));
    }
    let torn = check(&gzip(&plain)[..40]).official.rejection.unwrap();
    assert!(torn.detail.contains("damaged gzip"), "{torn:?}");
}

#[test]
fn a_response_is_checked_against_a_body_alone() {
    let body = Scene::won_with(&[]).body.to_string();
    let check = |body: &str, response: &str| {
        check_response(
            Network::Base,
            Env::Prod,
            Limits::default(),
            body.as_bytes(),
            response.as_bytes(),
        )
    };
    let good = check(&body, &offer(&[&[(P, 30)], &[(Q, 5)]]).to_string()).unwrap();
    let json = serde_json::to_value(&good).unwrap();
    assert_eq!(
        [&json["outcome"], &json["score_wei"], &json["solutions"][1]["outcome"]],
        ["proposed", "30", "not_proposed"]
    );
    assert!(good.html_fragment().contains("keeps 2 of 2"));
    let page =
        check(&body, r#"{"solutions":[{"trades":[{"kind":"<b>"}]}]}"#).unwrap().html_fragment();
    assert!(
        page.contains("SolverDeserializeError")
            && page.contains("&lt;b&gt;")
            && !page.contains("style=")
    );
    assert!(check("[1]", "{}").unwrap_err().to_string().contains("no list of orders"));
}
