//! A devnet with baseline pools, and settlements at fair and at poor prices.

use alloy_primitives::{Address, B256, U256};
use anyhow::{Context, Result};

use super::{Exchanges, Offer, Plan, Pool, Venue};
use crate::addresses::{COW, DAI, Environment, SETTLEMENT, USDC, WETH};
use crate::math::WAD;
use crate::{Account, Auction, Devnet, Kind, Order, OrderRequest, units};

/// The worth of each side of a pool, in ether.
const DEPTH: f64 = 2_000.0;

/// A devnet on which WETH trades for USDC on Uniswap V2 and V3, for COW on V2, and for DAI on
/// Balancer.
pub struct PoolWorld {
    /// The chain and its API.
    pub devnet: Devnet,
    /// The exchanges on it.
    pub exchanges: Exchanges,
    /// Holds WETH, USDC, DAI and COW.
    pub trader: Account,
    /// Wins every auction.
    pub solver: Account,
    /// WETH and USDC on V3, with a fee of 0.05 %.
    pub usdc_v3: Pool,
    /// WETH and USDC on V2.
    pub usdc_v2: Pool,
    /// WETH and COW on V2.
    pub cow_v2: Pool,
    /// WETH and DAI on Balancer. Auctions list it.
    pub dai_balancer: Pool,
}

/// An auction that is won, and not yet settled.
pub struct Round {
    /// The orders.
    pub orders: Vec<Order>,
    /// The winning bid.
    pub plan: Plan,
    /// The auction.
    pub auction: Auction,
}

impl Offer {
    /// A price this much worse than the pools', with an ordinary network fee.
    pub fn worse_by(worse_bps: i32) -> Self {
        Self { worse_bps, network_fee: units(0.000_01, 18) }
    }
}

impl PoolWorld {
    /// Opens the pools on a devnet.
    pub fn open(devnet: Devnet) -> Result<Self> {
        let exchanges = devnet.install_exchanges()?;
        let (trader, solver) = (devnet.trader("ada")?, devnet.solver("otter")?);
        let worth = |token, ether| anyhow::Ok((token, worth(&devnet, token, ether)?));
        let relayer = Environment::Production.vault_relayer();
        for token in [WETH, USDC, DAI, COW] {
            let (_, plenty) = worth(token, 20_000.0)?;
            devnet.market.fund(&trader, token, plenty, relayer)?;
            devnet.market.mint(token, SETTLEMENT, plenty)?;
        }
        let open =
            |venue, token| exchanges.open(venue, [worth(WETH, DEPTH)?, worth(token, DEPTH)?]);
        let (usdc_v3, usdc_v2) = (open(Venue::V3(500), USDC)?, open(Venue::V2, USDC)?);
        let (cow_v2, dai_balancer) = (open(Venue::V2, COW)?, open(Venue::Balancer, DAI)?);
        devnet.list_pool(&dai_balancer);
        Ok(Self { devnet, exchanges, trader, solver, usdc_v3, usdc_v2, cow_v2, dai_balancer })
    }

    /// The atoms of a token that are worth this much ether.
    pub fn worth(&self, token: Address, ether: f64) -> Result<U256> {
        worth(&self.devnet, token, ether)
    }

    /// The trader's request for a trade worth this much ether, with room for a poor price.
    pub fn request(
        &self,
        kind: Kind,
        ether: f64,
        (sell, buy): (Address, Address),
    ) -> Result<OrderRequest> {
        let amount = self.worth(if kind == Kind::Sell { sell } else { buy }, ether)?;
        Ok(OrderRequest {
            kind,
            slippage_bps: 3_000,
            ..OrderRequest::sell(&self.trader, amount, sell, buy)
        })
    }

    /// Places orders of one pair and kind, and lets the solver win them with this offer.
    pub fn round(
        &self,
        requests: impl IntoIterator<Item = OrderRequest>,
        offer: Offer,
    ) -> Result<Round> {
        let orders = requests.into_iter().map(|request| self.devnet.place_order(request));
        let orders: Vec<_> = orders.collect::<Result<_>>()?;
        let plan = self.exchanges.plan(
            &self.devnet,
            self.solver.address,
            &Vec::from_iter(&orders),
            offer,
        )?;
        let auction = self.devnet.publish_auction(orders.clone(), vec![plan.bid.clone()])?;
        Ok(Round { orders, plan, auction })
    }

    /// Settles a round in the next block.
    pub fn settle(&self, round: &Round) -> Result<B256> {
        round.plan.settle(&self.devnet, &self.solver, &round.auction)
    }

    /// One order, settled two blocks after its auction began, in a still market.
    pub fn trade(&self, request: OrderRequest, offer: Offer) -> Result<B256> {
        let round = self.round([request], offer)?;
        self.devnet.node.mine_to(round.auction.start_block + 1)?;
        self.settle(&round)
    }

    /// Settles a sale of COW at 1 % under the pool's price. Its price falls by 2 % and comes back
    /// before the settlement: in blocks of their own, or both inside one.
    fn trade_over_a_dip(&self, is_inside_a_block: bool) -> Result<B256> {
        let round =
            self.round([self.request(Kind::Sell, 2.0, (COW, WETH))?], Offer::worse_by(100))?;
        let amount = self.worth(COW, DEPTH / 100.0)?;
        let down_and_up = [(COW, Kind::Sell), (WETH, Kind::Buy)];
        if is_inside_a_block {
            let submit = |(sell, kind)| {
                self.exchanges.submit_swap(&self.cow_v2, sell, kind, amount).map(drop)
            };
            self.exchanges.in_one_block(|| down_and_up.into_iter().try_for_each(submit))?;
        } else {
            for (sell, kind) in down_and_up {
                self.exchanges.swap(&self.cow_v2, sell, kind, amount)?;
            }
        }
        self.settle(&round)
    }

    /// Settles a sale of COW at the pool's price, which rises by 2 % before the settlement.
    fn trade_before_a_rise(&self) -> Result<B256> {
        let round =
            self.round([self.request(Kind::Sell, 2.0, (COW, WETH))?], Offer::worse_by(0))?;
        self.exchanges.swap(&self.cow_v2, WETH, Kind::Sell, units(DEPTH / 100.0, 18))?;
        self.settle(&round)
    }

    /// Plays one settlement of each kind, and gives their names and transactions.
    pub fn play(&self) -> Result<Vec<(&'static str, B256)>> {
        let sale = |offer| self.trade(self.request(Kind::Sell, 1.5, (WETH, USDC))?, offer);
        let played = [
            ("fair", sale(Offer::worse_by(0))),
            ("poor", sale(Offer::worse_by(100))),
            (
                "poor-two-hops",
                self.trade(self.request(Kind::Buy, 3.0, (DAI, COW))?, Offer::worse_by(150)),
            ),
            ("high-network-fee", sale(Offer { worse_bps: 0, network_fee: units(0.02, 18) })),
            ("poor-but-for-one-block", self.trade_over_a_dip(false)),
            ("poor-but-inside-a-block", self.trade_over_a_dip(true)),
            ("poor-only-at-the-end", self.trade_before_a_rise()),
        ];
        played
            .into_iter()
            .map(|(name, tx)| Ok((name, tx.with_context(|| format!("playing {name}"))?)))
            .collect()
    }
}

fn worth(devnet: &Devnet, token: Address, ether: f64) -> Result<U256> {
    Ok(units(ether, 18) * WAD / devnet.market.native_price(token)?)
}
