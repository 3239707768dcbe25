use serde_json::{Map, Value, json};

use super::{checked, replayed, with_settings};
use crate::penalty_cap::{Options, replay_body};
use crate::protocol::penalty::Defaults;
use crate::{Network, reference};

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn recorded_bodies_give_their_verdicts() {
    let expected = reference::vectors("penalty/expected.json");
    assert_eq!(expected.as_object().unwrap().len(), 8);
    for (name, expected) in expected.as_object().unwrap() {
        let body = reference::file(&format!("penalty/{name}"));
        let options = Options::new(expected["network"].as_str().unwrap().parse().unwrap());
        let id = expected["auction_id"].as_str().unwrap().parse().ok();
        let report = checked(&replay_body(body, id, &options, 0).unwrap());
        assert_eq!(report["overall"], expected["overall"], "{name}");
        let orders = expected["orders"].as_array().unwrap();
        assert_eq!(report["summary"]["orders"], orders.len());
        for (order, expected) in report["orders"].as_array().unwrap().iter().zip(orders) {
            for (key, value) in expected.as_object().unwrap() {
                let key = if key == "published" { "published_cap" } else { key };
                assert_eq!(
                    order.get(format!("{key}_str")).unwrap_or(&order[key]),
                    value,
                    "{name}: {key}"
                );
            }
        }
    }
}

/// The draft rule valued the other side of an order, so its cases apply with the kind flipped.
#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn published_and_draft_cases_give_their_caps() {
    let vectors = reference::vectors("penalty_cap.json");
    let cases =
        ["published", "draft"].map(|list| vectors[list].as_array().unwrap()).into_iter().flatten();
    assert_eq!(cases.clone().count(), 15);
    for case in cases {
        let (config, order) = (&case["config"], &case["order"]);
        let network = Network::from_chain_id(case["chainId"].as_u64().unwrap_or(1)).unwrap();
        let native = |value: &Value| {
            value.to_string().replace(
                config["wrappedNative"].as_str().unwrap(),
                &format!("{:#x}", network.chain().wrapped_native),
            )
        };
        let bps = |ppm: &Value| ppm.as_f64().unwrap() / 100.0;
        let set = |set: &Value| json!({ "name": "set", "bps": bps(&set["ppm"]), "tokens": set["tokens"] });
        let usd_token = format!("{:#x}", Defaults::of(network).unwrap().usd_token);
        let settings = json!({
            "default_bps": bps(&config["defaultPpm"]),
            "absolute_cap_usd": config["capUsd"],
            "overrides": config["overrides"].as_array().unwrap().iter().map(set).collect::<Value>(),
            "usd_reference": { "token": usd_token, "decimals": config["usdDecimals"] },
        });
        let prices = case["nativePrices"]
            .as_object()
            .unwrap()
            .iter()
            .chain([(&usd_token, &config["usdPrice"])]);
        let tokens: Map<_, _> = prices
            .map(|(token, price)| (token.clone(), json!({ "referencePrice": price })))
            .collect();
        let is_sell = (order["kind"] == "sell") == (case["volumeSide"] == "own");
        let body = json!({ "tokens": tokens, "orders": [{
            "kind": if is_sell { "sell" } else { "buy" },
            "sellToken": order["sellToken"], "buyToken": order["buyToken"],
            "fullSellAmount": order["sellAmount"], "fullBuyAmount": order["buyAmount"],
            "penaltyCapNative": case["expectedCap"],
        }] });
        let [body, settings] =
            [body, settings].map(|value| serde_json::from_str::<Value>(&native(&value)).unwrap());
        let options = Options { strict: true, ..with_settings(network, settings) };
        assert_eq!(replayed(&body, &options)["overall"], "MATCH", "{}", case["name"]);
    }
}
