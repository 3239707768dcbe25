//! Quotes against real swaps, and pools and tokens that mislead.

use alloy_primitives::{Address, U256};
use cowitness_devnet::addresses::{COW, DAI, Environment, NATIVE, USDC, WETH};
use cowitness_devnet::exchanges::{Offer, Pool, Venue};
use cowitness_devnet::{Kind, OrderRequest, Signing, Token, Transaction, abi, units};

use super::*;

/// The world that these tests add to, one at a time. Each brings tokens of its own.
fn world() -> std::sync::MutexGuard<'static, PoolWorld> {
    static WORLD: LazyLock<std::sync::Mutex<PoolWorld>> = LazyLock::new(|| new_world().into());
    WORLD.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// A new token at 1,000 to the ether, which the trader and the settlement contract hold.
fn list(world: &PoolWorld, byte: u8) -> Address {
    let token = Token::new(Address::repeat_byte(byte), "NEW", 18, 1_000.0);
    world.devnet.market.list(&token).unwrap();
    world.devnet.market.fill_buffer(token.address).unwrap();
    let relayer = Environment::Production.vault_relayer();
    world.devnet.market.fund(&world.trader, token.address, units(1e6, 18), relayer).unwrap();
    token.address
}

fn deposit(token: Address, ether: f64, per_ether: f64) -> [(Address, U256); 2] {
    [(WETH, units(ether, 18)), (token, units(ether * per_ether, 18))]
}

fn open(world: &PoolWorld, venue: Venue, token: Address) -> Pool {
    world.exchanges.open(venue, deposit(token, 500.0, 1_000.0)).unwrap()
}

fn trade(
    world: &PoolWorld,
    kind: Kind,
    ether: f64,
    pair: (Address, Address),
    worse_bps: i32,
) -> Certified {
    let request = world.request(kind, ether, pair).unwrap();
    checked(world, world.trade(request, Offer::worse_by(worse_bps)).unwrap())
}

#[test]
fn quotes_equal_real_swaps_to_the_atom() {
    let world = world();
    for (byte, venue) in [
        (0x01, Venue::V2),
        (0xa2, Venue::V3(3000)),
        (0x03, Venue::V3(100)),
        (0xa4, Venue::Balancer),
    ] {
        let token = list(&world, byte);
        let pool = open(&world, venue, token);
        world.devnet.list_pool(&pool);
        for kind in [Kind::Sell, Kind::Buy] {
            for (pair, hops) in [((WETH, token), 1), ((token, COW), 2)] {
                // The settlement is paid from the buffers, so the pools still stand as they were
                // quoted. The trade is large enough to cross a V3 pool's ticks.
                let mut round = world
                    .round([world.request(kind, 90.0, pair).unwrap()], Offer::worse_by(0))
                    .unwrap();
                world
                    .devnet
                    .market
                    .mint(token, Environment::Production.settlement(), units(1e6, 18))
                    .unwrap();
                round.plan.swaps.clear();
                let certified = checked(&world, world.settle(&round).unwrap());
                let route = certified.expect_price("meets", "").price()["route"]
                    .as_array()
                    .unwrap()
                    .clone();
                assert_eq!((route.len(), &route[0]["pool"]), (hops, &json!(pool.address)));
                for (hop, pool) in route.iter().zip([&pool, &world.cow_v2]) {
                    let [sold, bought] =
                        ["sell_atoms", "buy_atoms"].map(|key| atoms(&hop[key]).into_raw());
                    let sell = hop["sell_token"].as_str().unwrap().parse().unwrap();
                    let fixed = if kind == Kind::Sell { sold } else { bought };
                    assert_eq!(
                        world.exchanges.swap(pool, sell, kind, fixed).unwrap(),
                        (sold, bought),
                        "{venue:?} {kind:?}"
                    );
                }
                // Puts the price of COW back, for the other tests.
                if let Some(hop) = route.get(1) {
                    world
                        .exchanges
                        .swap(&world.cow_v2, COW, Kind::Sell, atoms(&hop["buy_atoms"]).into_raw())
                        .unwrap();
                }
            }
        }
    }
}

#[test]
fn empty_and_dry_pools_neither_slow_the_search_nor_count() {
    let world = world();
    let token = list(&world, 0x10);
    let pair = open(&world, Venue::V2, token);
    let round = world
        .round([world.request(Kind::Sell, 5.0, (WETH, token)).unwrap()], Offer::worse_by(0))
        .unwrap();
    // Each offers twice the price. The first is empty but for dust, and the second soon runs dry.
    let empty = world.exchanges.open_v3(100, deposit(token, 1.0, 2_000.0), &[]).unwrap();
    world.devnet.market.mint(token, empty.address, U256::from(1_000)).unwrap();
    world.exchanges.open_v3(3000, deposit(token, 3.0, 2_000.0), &[60]).unwrap();
    let on_the_way =
        world.exchanges.open_v3(100, [(WETH, units(1.0, 18)), (DAI, units(5e3, 18))], &[]).unwrap();
    world.devnet.market.mint(DAI, on_the_way.address, U256::from(1_000)).unwrap();
    let start = world.devnet.node.head().unwrap().0;
    let tx = world.settle(&round).unwrap();
    let run =
        run(&world, tx, &[NODE], edit(RECORD, |record| record["auctionStartBlock"] = json!(start)));
    let certified = Certified::new(&run.output);
    assert_eq!(
        certified.expect_price("meets", "").price()["route"][0]["pool"],
        json!(pair.address)
    );
    assert_eq!(run.elapsed / LATENCY, 4);
}

#[test]
fn a_swap_across_many_ticks_is_quoted_with_more_gas() {
    let world = world();
    let token = list(&world, 0x20);
    let widths: Vec<i32> = (1..=50).map(|step| 10 * step).collect();
    world.exchanges.open_v3(500, deposit(token, 50.0, 1_000.0), &widths).unwrap();
    world.devnet.market.mint(token, Environment::Production.settlement(), units(1e6, 18)).unwrap();
    let request = world.request(Kind::Sell, 49.0, (WETH, token)).unwrap();
    let run = run(&world, world.trade(request, Offer::worse_by(100)).unwrap(), &[NODE], untouched);
    Certified::new(&run.output).expect_price("below", "0.05% pool of Uniswap V3");
    assert!(run.elapsed / LATENCY > 7, "the first quote ran out of gas");
}

#[test]
fn a_taxed_or_rebasing_token_is_never_below() {
    let world = world();
    let set_tax = |token, tax_bps| {
        let call = abi::initializeCall { symbol: "NEW".into(), decimals: 18, taxBps: tax_bps };
        world.devnet.node.execute(&world.trader, &Transaction::call(token, call)).unwrap();
    };
    let taxed = list(&world, 0x30);
    open(&world, Venue::V2, taxed);
    for (pair, words) in [
        ((WETH, taxed), "takes a fee on transfers"),
        ((taxed, WETH), "as it does with a token that takes a tax"),
    ] {
        let order =
            world.devnet.place_order(world.request(Kind::Sell, 2.0, pair).unwrap()).unwrap();
        let mut plan = world
            .exchanges
            .plan(&world.devnet, world.solver.address, &[&order], Offer::worse_by(200))
            .unwrap();
        plan.swaps.clear();
        set_tax(taxed, 200);
        let auction = world.devnet.publish_auction(vec![order], vec![plan.bid.clone()]).unwrap();
        checked(&world, plan.settle(&world.devnet, &world.solver, &auction).unwrap())
            .expect_price("uncertain", words);
        set_tax(taxed, 0);
    }

    let growing = list(&world, 0x31);
    let pair = open(&world, Venue::V2, growing);
    world.devnet.market.mint(growing, pair.address, units(50.0, 18)).unwrap();
    trade(&world, Kind::Sell, 2.0, (WETH, growing), 100)
        .expect_price("uncertain", "change by themselves");
}

#[test]
fn a_pool_that_only_the_body_vouches_for_must_be_in_the_vault() {
    let world = world();
    let token = list(&world, 0x40);
    open(&world, Venue::V2, token);
    let tx = world
        .trade(world.request(Kind::Sell, 2.0, (WETH, token)).unwrap(), Offer::worse_by(0))
        .unwrap();
    let generous = json!({ WETH.to_string(): { "balance": "1000000000000000000000" }, token.to_string(): { "balance": "9000000000000000000000000" } });
    let made_up = json!({ "liquidity": [
        { "kind": "weightedProduct", "balancerPoolId": B256::repeat_byte(7), "tokens": generous },
        { "kind": "constantProduct", "address": Address::repeat_byte(7), "tokens": generous },
    ] });
    let forge = |it: &mut Exchange| {
        if it.is("/auction/") {
            (it.raw, it.json) = (None, made_up.clone())
        }
    };
    Certified::new(&run(&world, tx, &[NODE], forge).output)
        .expect_price("meets", "pool of Uniswap V2");
}

#[test]
fn orders_in_one_direction_are_quoted_together() {
    let world = world();
    let token = list(&world, 0x50);
    open(&world, Venue::V2, token);
    for (kind, worse_bps, outcome) in
        [(Kind::Sell, 0, "meets"), (Kind::Sell, 100, "below"), (Kind::Buy, 100, "below")]
    {
        // Alone, the small order would have done 2 % better.
        let requests = [1.0, 10.0].map(|ether| world.request(kind, ether, (WETH, token)).unwrap());
        let certified = checked(
            &world,
            world.settle(&world.round(requests, Offer::worse_by(worse_bps)).unwrap()).unwrap(),
        );
        for order in certified.check("C21")["orders"].as_array().unwrap() {
            assert_eq!(order["outcome"], outcome, "{order:#}");
            assert!(
                (order["gap_bps"].as_f64().unwrap() - f64::from(worse_bps)).abs() < 1.0,
                "{order:#}"
            );
        }
    }
}

#[test]
fn another_trade_of_the_auction_in_the_same_pool_is_no_grounds() {
    let world = world();
    let (devnet, solver) = (&world.devnet, &world.solver);
    let token = list(&world, 0x60);
    open(&world, Venue::V2, token);
    let place = |pair| devnet.place_order(world.request(Kind::Sell, 3.0, pair).unwrap()).unwrap();
    let plan = |solver, order| {
        world.exchanges.plan(devnet, solver, &[order], Offer::worse_by(300)).unwrap()
    };

    let rival = devnet.solver("heron").unwrap();
    let orders = [place((USDC, token)), place((WETH, token))];
    let (first, second) = (plan(rival.address, &orders[0]), plan(solver.address, &orders[1]));
    let auction = devnet
        .publish_auction(orders.to_vec(), vec![first.bid.clone(), second.bid.clone()])
        .unwrap();
    first.settle(devnet, &rival, &auction).unwrap();
    let after_a_rival = checked(&world, second.settle(devnet, solver, &auction).unwrap());
    after_a_rival.expect_price("uncertain", "another trade of the same auction");

    let orders = [place((WETH, token)), place((USDC, token))];
    let mut both = plan(solver.address, &orders[0]);
    let other = plan(solver.address, &orders[1]);
    both.bid
        .prices
        .insert(USDC, other.bid.prices[&USDC] * both.bid.prices[&token] / other.bid.prices[&token]);
    both.bid.fills.extend(other.bid.fills);
    both.swaps.extend(other.swaps);
    let auction = devnet.publish_auction(orders.to_vec(), vec![both.bid.clone()]).unwrap();
    checked(&world, both.settle(devnet, solver, &auction).unwrap())
        .expect_price("uncertain", "another trade of the same auction");
}

#[test]
fn a_move_in_the_settlements_block_counts_only_if_it_came_first() {
    let world = world();
    let (devnet, exchanges) = (&world.devnet, &world.exchanges);
    for (byte, kind) in [(0x70, Kind::Sell), (0x07, Kind::Buy)] {
        let token = list(&world, byte);
        let pool = open(&world, Venue::V3(500), token);
        let round = world
            .round([world.request(kind, 2.0, (WETH, token)).unwrap()], Offer::worse_by(100))
            .unwrap();
        let tx = exchanges.in_one_block(|| {
            exchanges.submit_swap(&pool, WETH, Kind::Sell, units(300.0, 18))?;
            round.plan.submit(devnet, &world.solver, &round.auction)
        });
        let tx = tx.unwrap();
        round.plan.confirm(devnet, &round.auction, tx).unwrap();
        checked(&world, tx).expect_price("uncertain", "moved inside a block");
        let came_later = edit("eth_getLogs", |logs| logs[0]["transactionIndex"] = json!("0x9"));
        Certified::new(&run(&world, tx, &[NODE], came_later).output).expect_price("below", "");
    }
}

#[test]
fn the_chains_coin_is_compared_as_its_wrapped_token() {
    let world = world();
    let sale = world.request(Kind::Sell, 2.0, (WETH, USDC)).unwrap();
    let through_eth_flow = OrderRequest { signing: Signing::EthFlow, ..sale };
    for request in [through_eth_flow, world.request(Kind::Sell, 2.0, (USDC, NATIVE)).unwrap()] {
        checked(&world, world.trade(request, Offer::worse_by(100)).unwrap())
            .expect_price("below", "");
    }
    trade(&world, Kind::Sell, 0.02, (WETH, USDC), 100)
        .expect_price("meets", "too little for a claim");
}
