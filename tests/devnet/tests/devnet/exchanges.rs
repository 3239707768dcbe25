//! The real exchanges take swaps, and settlements go through them.

use cowitness_devnet::addresses::{USDC, WETH};
use cowitness_devnet::exchanges::{Offer, Venue};
use cowitness_devnet::{Devnet, Kind, OrderRequest, units};

#[test]
fn each_kind_of_pool_swaps_at_its_price_and_serves_a_settlement() -> anyhow::Result<()> {
    let devnet = Devnet::start_empty()?;
    let exchanges = devnet.install_exchanges()?;
    for venue in [Venue::V2, Venue::V3(500), Venue::Balancer] {
        let pool = exchanges.open(venue, [(WETH, units(1e3, 18)), (USDC, units(2.5e6, 6))])?;
        devnet.list_pool(&pool);
        let (_, got) = exchanges.swap(&pool, WETH, Kind::Sell, units(1.0, 18))?;
        assert!((units(2_485.0, 6)..units(2_500.0, 6)).contains(&got), "{venue:?}: {got}");
        let (spent, _) = exchanges.swap(&pool, USDC, Kind::Buy, units(1.0, 18))?;
        assert!((got..units(2_515.0, 6)).contains(&spent), "{venue:?}: {spent}");
    }
    let (trader, solver) = (devnet.trader("ada")?, devnet.solver("otter")?);
    let order = devnet.place_order(OrderRequest::sell(&trader, units(1.5, 18), WETH, USDC))?;
    let plan = exchanges.plan(&devnet, solver.address, &[&order], Offer::default())?;
    let auction = devnet.publish_auction(vec![order], vec![plan.bid.clone()])?;
    let before = devnet.node.balance(USDC, trader.address)?;
    plan.settle(&devnet, &solver, &auction)?;
    assert_eq!(devnet.node.balance(USDC, trader.address)? - before, plan.bid.fills[0].received);
    Ok(())
}
