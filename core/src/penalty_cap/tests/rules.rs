use alloy_primitives::{Address, U256};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{each, replayed, with_settings};
use crate::Network::{self, Gnosis, Mainnet};
use crate::penalty_cap::settings::Factor;
use crate::penalty_cap::{Options, Vectors, replay_body};
use crate::protocol::penalty::{self, Defaults};
use crate::random::{any_amount, seeded};

const E18: u128 = 1_000_000_000_000_000_000;
/// $20 through USDC, USDT and DAI, with ether at about $2,500.
const BOUND: u128 = 8_000_000_000_000_000;
const USDT_BOUND: u128 = 8_020_000_000_000_000;
const DAI_BOUND: u128 = 7_980_000_000_000_000;
const USDT: Address = Address::repeat_byte(1);
const DAI: Address = Address::repeat_byte(2);
const UNPRICED: Address = Address::repeat_byte(3);
const MEME: Address = Address::repeat_byte(4);

fn weth() -> Address {
    Mainnet.chain().wrapped_native
}

fn usdc(network: Network) -> Address {
    Defaults::of(network).unwrap().usd_token
}

fn token(symbol: &str, decimals: u8, price: u128) -> Value {
    json!({ "symbol": symbol, "decimals": decimals, "referencePrice": price.to_string() })
}

fn sell(amount: u128, from: Address, to: Address, cap: u128) -> Value {
    json!({
        "uid": format!("0x{amount:x}{cap:x}"), "kind": "sell", "sellToken": from, "buyToken": to,
        "fullSellAmount": amount.to_string(), "fullBuyAmount": "1", "penaltyCapNative": cap.to_string(),
    })
}

fn body(orders: &[Value]) -> Value {
    let tokens = json!({
        weth().to_string(): token("WETH", 18, E18),
        usdc(Mainnet).to_string(): token("USDC", 6, 400_000_000 * E18),
        USDT.to_string(): token("USDT", 6, 401_000_000 * E18),
        DAI.to_string(): token("DAI", 18, 399_000_000_000_000),
        MEME.to_string(): token("MEME", 18, 402_000_000_000_000),
    });
    json!({ "id": "1", "tokens": tokens, "orders": orders })
}

fn mainnet(orders: &[Value]) -> Value {
    replayed(&body(orders), &Options::new(Mainnet))
}

fn whale(cap: u128) -> Value {
    sell(100_000 * E18, weth(), DAI, cap)
}

#[test]
fn each_regime_matches_to_the_wei_only() {
    let orders = |off| {
        [
            sell(E18, weth(), DAI, 4 * E18 / 10_000 + off),
            whale(BOUND + off),
            sell(5, UNPRICED, DAI, BOUND + off),
        ]
    };
    assert_eq!(
        each(&mainnet(&orders(0)), "regime"),
        json!(["volume_factor", "absolute_bound", "no_price_fallback"])
    );
    assert_eq!(mainnet(&orders(1))["summary"]["verdicts"], json!({ "DIFFERENCE": 3 }));
    assert_eq!(mainnet(&[sell(5, UNPRICED, DAI, 0)])["overall"], "DIFFERENCE");
}

#[test]
fn a_bound_is_inferred_only_through_one_dollar_token() {
    let inferred = mainnet(&[whale(USDT_BOUND)]);
    assert_eq!(inferred["overall"], "MATCH");
    assert_eq!(each(&inferred, "bound_token_inferred"), json!([USDT]));
    assert_eq!(
        replayed(&body(&[whale(USDT_BOUND)]), &Options { strict: true, ..Options::new(Mainnet) })["overall"],
        "DIFFERENCE"
    );
    for not_dollars in [20 * E18, 8_040_000_000_000_000] {
        assert_eq!(mainnet(&[whale(not_dollars)])["overall"], "DIFFERENCE");
    }
    let mixed = mainnet(&[whale(USDT_BOUND), whale(DAI_BOUND), whale(DAI_BOUND)]);
    assert_eq!(each(&mixed, "verdict"), json!(["DIFFERENCE", "MATCH", "MATCH"]));
    assert_eq!(
        each(&mainnet(&[whale(BOUND), whale(USDT_BOUND)]), "verdict"),
        json!(["MATCH", "DIFFERENCE"])
    );
}

#[test]
fn an_unlikely_correlation_matches_but_is_flagged() {
    let report = mainnet(&[
        sell(E18, weth(), DAI, E18 / 100_000),
        sell(1_000_000, USDT, usdc(Mainnet), 4_010_000_000),
    ]);
    assert_eq!(report["summary"]["regimes"], json!({ "correlated_override": 2 }));
    assert_eq!(each(&report, "flags"), json!([["implausible_correlation"], []]));
    let report = mainnet(&[
        sell(1_000_000, USDT, DAI, 4_010_000_000),
        sell(E18, DAI, USDT, 159_600_000_000),
    ]);
    assert_eq!(report["overall"], "MATCH");
    assert_eq!(report["summary"]["flags"], json!({ "inconsistent_pair": 1 }));
}

#[test]
fn an_unknown_bound_does_not_excuse_a_cap_far_above_twenty_dollars() {
    let wxdai = Gnosis.chain().wrapped_native;
    let orders = [
        sell(1_000_000 * E18, wxdai, UNPRICED, 300 * E18),
        sell(10_000 * E18, wxdai, UNPRICED, 3 * E18),
        sell(1, UNPRICED, wxdai, 7),
    ];
    let body = json!({ "tokens": { wxdai.to_string(): token("WXDAI", 18, E18), usdc(Gnosis).to_string(): {} }, "orders": orders });
    let report = replayed(&body, &Options::new(Gnosis));
    assert_eq!(each(&report, "verdict"), json!(["NOT_COMPUTABLE", "MATCH", "NOT_COMPUTABLE"]));
    assert_eq!(each(&report, "flags"), json!([["implausible_bound"], [], []]));
    assert_eq!(report["summary"]["matches_with_unknown_bound"], 1);
    assert_eq!(report["orders"][1]["vector"]["usd_reference_price_source"], "unpublished");
}

#[test]
fn an_odd_order_costs_only_itself() {
    let changed = |key: &str, value: Value| {
        let mut order = whale(BOUND);
        order[key] = value;
        order
    };
    let odd = [
        Value::Null,
        json!([1]),
        changed("kind", json!("swap")),
        changed("penaltyCapNative", json!("0x10")),
        changed("penaltyCapNative", json!(1.5)),
        changed("fullSellAmount", Value::Null),
        changed("sellToken", json!(7)),
    ];
    for order in odd {
        let report = mainnet(&[order, changed("fullBuyAmount", json!(true))]);
        assert_eq!(each(&report, "verdict"), json!(["NOT_COMPUTABLE", "MATCH"]));
    }
    assert_eq!(
        mainnet(&[whale(BOUND), changed("penaltyCapNative", Value::Null)])["overall"],
        "NO_PUBLISHED_CAP"
    );
    assert_eq!(mainnet(&[])["overall"], "NOT_COMPUTABLE");
}

#[test]
fn a_retuned_factor_is_named_and_can_be_declared() {
    let orders = [sell(E18 + 12_345, weth(), DAI, (E18 + 12_345) / 2000)];
    let report = mainnet(&orders);
    assert_eq!(
        (&report["overall"], &report["orders"][0]["implied_ppm"]),
        (&json!("DIFFERENCE"), &json!(500))
    );
    let overrides = json!([{ "name": "blue", "bps": 5, "tokens": [weth(), DAI] }]);
    for (settings, source) in [
        (json!({ "default_bps": 5 }), "default"),
        (
            json!({ "default_bps": 1, "network": { "ethereum": { "default_bps": 5 }, "base": { "default_bps": 2 } } }),
            "default",
        ),
        (json!({ "overrides": overrides }), "override:blue"),
    ] {
        let report = replayed(&body(&orders), &with_settings(Mainnet, settings));
        assert_eq!(
            (&report["overall"], &report["orders"][0]["factor_source"]),
            (&json!("MATCH"), &json!(source))
        );
    }
}

#[test]
fn factors_and_dollars_round_as_upstream_does() {
    let factors = [0.005, -3.0, 10_000.0, f64::NAN, 9999.99].map(|bps| Factor::try_from(bps).ok());
    assert_eq!(factors, [None, None, None, None, Some(Factor(999_999))]);
    let atoms = [(20.0, 18), (20.5, 6), (0.000_000_5, 6)]
        .map(|(usd, decimals)| penalty::usd_atoms(usd, decimals));
    assert_eq!(atoms, [20 * E18, 20_500_000, 1].map(U256::from));
    assert_eq!(penalty::bound(U256::from(20_000_000), U256::MAX), U256::MAX);
    assert_eq!(penalty::volume_cap(U256::MAX, 10), None);
    assert_eq!(penalty::volume_cap(U256::from(999_999), 200), Some(U256::from(199)));
}

#[test]
fn amounts_are_bare_numbers_of_any_length_with_string_twins() {
    let mut order = whale(BOUND);
    order["fullSellAmount"] = json!(U256::MAX.to_string());
    let report = replay_body(body(&[order]).to_string(), None, &Options::new(Mainnet), 0).unwrap();
    let expected = format!(r#""volume_amount":{0},"volume_amount_str":"{0}""#, U256::MAX);
    assert!(serde_json::to_string(&report).unwrap().contains(&expected));
}

#[test]
fn what_is_not_the_auction_asked_for_is_refused() {
    let code = |body: &'static str, network| {
        replay_body(body, Some(2), &Options::new(network), 0).err().map(|error| error.code())
    };
    assert_eq!(code(r#"{"id": 2, "orders": []}"#, Mainnet), None);
    assert_eq!(code(r#"{"id": "1", "orders": []}"#, Mainnet), Some("wrong_auction"));
    assert_eq!(code(r#"{"id": 2, "orders": []}"#, Network::Sepolia), Some("unsupported_network"));
    for body in ["", "[]", "{", r#"{"id": 2}"#, r#"{"orders": 3}"#] {
        assert_eq!(code(body, Mainnet), Some("bad_body"), "{body}");
    }
}

#[test]
fn a_vector_that_was_tampered_with_fails_its_check() {
    let mut report = mainnet(&[whale(BOUND)]);
    report["orders"][0]["vector"]["expected_cap"] = json!("1");
    let mut vectors = Vectors::default();
    vectors.add(&report.to_string()).unwrap();
    assert_eq!(vectors.mismatches().len(), 1);
}

#[test]
fn outside_text_stays_text() {
    let mut body = body(&[whale(BOUND)]);
    body["tokens"][DAI.to_string()]["symbol"] = json!("<b>\u{1b}[2J");
    let report = replay_body(body.to_string(), None, &Options::new(Mainnet), 0).unwrap();
    let fragment = report.to_html_fragment();
    assert!(fragment.contains("&lt;b&gt;") && !fragment.contains("style="));
    assert!(!report.to_text(Default::default()).contains('\u{1b}'));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_cap_never_exceeds_its_bound(amount in any_amount(), price in prop::option::of(any_amount()), usd_price in any_amount(), ppm in 0..1_000_000_u32) {
        let mut body = body(&[whale(0)]);
        body["orders"][0]["fullSellAmount"] = json!(amount.to_string());
        body["tokens"][weth().to_string()]["referencePrice"] = json!(price.map(|price| price.to_string()));
        body["tokens"][usdc(Mainnet).to_string()]["referencePrice"] = json!(usd_price.to_string());
        let options = with_settings(Mainnet, json!({ "default_bps": f64::from(ppm) / 100.0 }));
        let cap = replayed(&body, &options)["orders"][0]["expected_cap_str"].clone();
        let bound = usd_price.checked_mul(U256::from(20_000_000)).map_or(U256::MAX, |product| product / U256::from(E18));
        prop_assert!(cap.as_str().unwrap().parse::<U256>().unwrap() <= bound);
        body["orders"][0]["penaltyCapNative"] = cap;
        prop_assert_eq!(&replayed(&body, &options)["overall"], "MATCH");
    }
}
