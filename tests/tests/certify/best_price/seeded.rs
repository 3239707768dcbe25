//! Many random trades that really went through the best route, and the same trades made worse.

use alloy_primitives::{Address, U256, keccak256};
use cowitness_devnet::addresses::{COW, DAI, USDC, WETH};
use cowitness_devnet::exchanges::Offer;
use cowitness_devnet::{Kind, OrderRequest, units};

use super::*;

const TRADES: u64 = 200;
const TOKENS: [Address; 4] = [WETH, USDC, COW, DAI];

/// A number from 0 up to 1 that depends on nothing but the trade and the purpose.
fn random(trade: u64, purpose: &str) -> f64 {
    f64::from(U256::from_be_bytes(keccak256(format!("{trade} {purpose}")).0)) / 2f64.powi(256)
}

fn pick(trade: u64, purpose: &str, choices: usize) -> usize {
    (random(trade, purpose) * choices as f64) as usize
}

/// From 0.02 to 10 ether's worth, with up to 1 % for a partner and up to 0.0002 ETH for gas.
fn trade(world: &PoolWorld, number: u64, worse_bps: i32) -> (OrderRequest, Offer) {
    let sell = pick(number, "sell", 4);
    let pair = (TOKENS[sell], TOKENS[(sell + 1 + pick(number, "buy", 3)) % 4]);
    let kind = [Kind::Sell, Kind::Buy][pick(number, "kind", 2)];
    let request = OrderRequest {
        partner_fee_bps: [0, 0, 25, 100][pick(number, "partner", 4)],
        quote_lag_bps: pick(number, "quote", 200) as i32,
        ..world.request(kind, 0.02 * 500f64.powf(random(number, "size")), pair).unwrap()
    };
    (request, Offer { worse_bps, network_fee: units(0.0002 * random(number, "gas"), 18) })
}

/// Moves one pool by up to 3 %, towards the price that it opened at so that none drifts away.
fn move_a_price(world: &PoolWorld, number: u64, when: &str) {
    let pools = [&world.usdc_v3, &world.usdc_v2, &world.cow_v2, &world.dai_balancer];
    let pool = pools[pick(number, when, 4)];
    let token = pool.other(WETH);
    let is_dear = world.exchanges.try_swap(pool, WETH, Kind::Sell, units(1.0, 18)).unwrap()
        < world.worth(token, 0.997).unwrap();
    let sell = if is_dear { token } else { WETH };
    let ether =
        random(number, &format!("{when} by")) * if *pool == world.usdc_v3 { 900.0 } else { 30.0 };
    world
        .exchanges
        .submit_swap(pool, sell, Kind::Sell, world.worth(sell, ether).unwrap())
        .and_then(|tx| world.devnet.node.receipt(tx))
        .unwrap();
}

fn price_check(world: &PoolWorld, tx: B256, start_block: u64) -> Value {
    let begun_earlier = edit(RECORD, |record| record["auctionStartBlock"] = json!(start_block));
    let bundle = run(world, tx, &[NODE], begun_earlier).output;
    Certified(serde_json::to_value(bundle.certificate()).unwrap()).price().clone()
}

#[test]
fn no_trade_through_the_best_route_is_below() {
    let world = new_world();
    let mut outcomes = BTreeMap::<String, u64>::new();
    for number in 0..TRADES {
        let start_block = world.devnet.node.head().unwrap().0;
        let maybe_move = |when| {
            if random(number, &format!("moves {when}")) < 0.6 {
                move_a_price(&world, number, when)
            }
        };
        maybe_move("before the bid");
        let (request, offer) = trade(&world, number, 0);
        let round = world.round([request], offer).unwrap();
        maybe_move("after the bid");
        let check = price_check(&world, world.settle(&round).unwrap(), start_block);
        assert!(
            check["outcome"] == "meets" || check["outcome"] == "uncertain",
            "{number}: {check:#}"
        );
        *outcomes.entry(check["outcome"].as_str().unwrap().to_owned()).or_default() += 1;
    }
    println!("{outcomes:?}");
    assert!(outcomes["meets"] > TRADES * 9 / 10, "{outcomes:?}");
}

#[test]
fn the_same_trades_made_worse_in_a_still_market_are_below_by_that_much() {
    let world = new_world();
    let mut below = 0;
    for number in 0..TRADES {
        let (request, offer) = trade(&world, number, 100);
        let surplus_token =
            if request.kind == Kind::Sell { request.buy_token } else { request.sell_token };
        let round = world.round([request], offer).unwrap();
        let check = price_check(&world, world.settle(&round).unwrap(), round.auction.start_block);
        let taken = f64::from(round.plan.quoted) / 100.0;
        // The declared fee, or the real cost where that is more; and what rounding loses.
        let gas = f64::from(
            world.worth(surplus_token, f64::from(offer.network_fee) / 1e18 + 2e-6).unwrap(),
        );
        let threshold = f64::from(world.worth(surplus_token, 0.0005).unwrap());
        let gap = f64::from(atoms(&check["gap_atoms"]).into_raw());
        assert!((gap - taken).abs() <= gas * 1.1, "{number}: {taken} taken, {check:#}");
        // Within a hair of the threshold, either outcome is right.
        if (taken / threshold - 1.0).abs() > 0.02 {
            assert_eq!(check["outcome"] == "below", taken > threshold, "{number}: {check:#}");
        }
        below += u64::from(check["outcome"] == "below");
    }
    println!("{below} below");
    assert!(below > TRADES * 3 / 4, "{below}");
}
