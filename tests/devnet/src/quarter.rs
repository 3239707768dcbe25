//! A treasury's quarter: three wallets on two chains, from October to December 2026.

use alloy_primitives::{Address, B256, U256};
use anyhow::Result;
use serde::Serialize;

use crate::addresses::{COW, DAI, NATIVE, SETTLEMENT, WETH};
use crate::math::add_bps;
use crate::placing::PARTNER;
use crate::{
    Account, Chain, Devnet, Environment, Fill, Order, OrderRequest, OrderUid, Policy, Signing,
    Trade, Transaction, units,
};

/// Midnight of 1 October 2026.
const START: u64 = 1_790_812_800;
const DAY: u64 = 86_400;
/// anvil calls a block finalized when it is this deep.
const FINAL_DEPTH: u64 = 64;

/// Two devnets on which a quarter has been played, and the truth about it.
pub struct Quarter {
    /// Its `api_url` serves both chains.
    pub base: Devnet,
    /// The second chain.
    pub ink: Devnet,
    /// Each has traded on both chains, and also before and after the quarter.
    pub wallets: [Address; 3],
    /// The recipient of the partner fees.
    pub partner: Address,
    /// Every fill of the three wallets within the quarter, oldest first.
    pub fills: Vec<TrueFill>,
    /// Their orders that expired unfilled within it.
    pub expired: Vec<OrderUid>,
}

/// What really happened in one fill.
#[derive(Clone, Debug, Serialize)]
pub struct TrueFill {
    /// Its chain.
    pub chain: Chain,
    /// Its transaction.
    pub tx: B256,
    /// Its block's time, in seconds since 1970.
    pub time: u64,
    /// Whether less was paid out than was bid.
    pub is_short: bool,
    /// The protocol's and the partner's fee as CoW books them: read back from the amounts paid, which
    /// rounds a little differently from charging them.
    pub booked_fees: [U256; 2],
    /// Its amounts and fees.
    #[serde(flatten)]
    pub trade: Trade,
}

impl Quarter {
    /// The quarter's first day.
    pub const SINCE: &str = "2026-10-01";
    /// The first day after it.
    pub const UNTIL: &str = "2027-01-01";

    /// Starts both chains, and plays the quarter on each. One fill on Base is short of its bid.
    pub fn play() -> Result<Self> {
        let base = Devnet::start_empty()?;
        let ink = base.add_chain(Chain::Ink)?;
        let mut fills = Vec::new();
        let mut expired = Vec::new();
        let mut wallets = [Address::ZERO; 3];
        for (devnet, hours) in [(&base, 0), (&ink, 5)] {
            let mut desk = Desk::open(devnet, hours)?;
            expired.push(desk.play()?.uid);
            wallets = desk.wallets.each_ref().map(|wallet| wallet.address);
            fills.append(&mut desk.fills);
        }
        let days = START..START + 92 * DAY;
        fills.retain(|fill| days.contains(&fill.time) && wallets.contains(&fill.trade.trader));
        fills.sort_by_key(|fill| fill.time);
        Ok(Self { base, ink, wallets, partner: PARTNER, fills, expired })
    }
}

fn booked_fees(fill: &Fill) -> [U256; 2] {
    let fees = || fill.order.policies.iter().zip(fill.execution().read_back());
    [false, true].map(|of_partner| {
        let is_meant = |policy: &Policy| matches!(policy, Policy::Partner(_)) == of_partner;
        fees().filter(|(policy, _)| is_meant(policy)).map(|(_, fee)| fee).sum()
    })
}

/// The cast on one chain.
struct Desk<'a> {
    devnet: &'a Devnet,
    wallets: [Account; 3],
    stranger: Account,
    solver: Account,
    /// How late in the day this chain's trades are.
    hours: u64,
    fills: Vec<TrueFill>,
}

impl<'a> Desk<'a> {
    fn open(devnet: &'a Devnet, hours: u64) -> Result<Self> {
        let wallets =
            [devnet.trader("treasury")?, devnet.trader("payroll")?, devnet.trader("grants")?];
        let relayer = Environment::Production.vault_relayer();
        devnet.market.fund(
            &wallets[1],
            devnet.node.chain.dollar_token(),
            units(1e5, 6),
            relayer,
        )?;
        let stranger = devnet.trader("stranger")?;
        Ok(Self {
            devnet,
            wallets,
            stranger,
            solver: devnet.solver("otter")?,
            hours,
            fills: Vec::new(),
        })
    }

    /// Gives the order that expired.
    fn play(&mut self) -> Result<Order> {
        let devnet = self.devnet;
        let dollar = devnet.node.chain.dollar_token();
        let [treasury, payroll, grants] = self.wallets.clone();
        let sell = |wallet: &Account, ether, token| {
            OrderRequest::sell(wallet, units(ether, 18), WETH, token)
        };
        self.trade(vec![sell(&treasury, 1.0, dollar)], 0)?;
        devnet.place_order(sell(&treasury, 7.0, DAI))?;

        self.go_to(1)?;
        self.trade(vec![OrderRequest { partner_fee_bps: 50, ..sell(&treasury, 1.5, dollar) }], 0)?;
        self.go_to(9)?;
        self.trade(vec![OrderRequest::buy(&payroll, units(2.0, 18), WETH, dollar)], 0)?;
        let expired =
            devnet.place_order(OrderRequest { slippage_bps: -900, ..sell(&grants, 40.0, COW) })?;
        self.go_to(24)?;
        let with_fee = OrderRequest { partner_fee_bps: 20, ..sell(&self.stranger, 0.7, COW) };
        self.trade(vec![sell(&grants, 3.0, DAI), with_fee], 0)?;
        self.go_to(40)?;
        self.trade(
            vec![OrderRequest { signing: Signing::EthFlow, ..sell(&treasury, 0.8, DAI) }],
            0,
        )?;
        self.go_to(55)?;
        self.trade(
            vec![
                sell(&treasury, 0.5, COW),
                OrderRequest::sell(&payroll, units(900.0, 18), DAI, NATIVE),
            ],
            0,
        )?;
        self.go_to(70)?;
        let in_parts = devnet
            .place_order(OrderRequest { partially_fillable: true, ..sell(&grants, 2.0, DAI) })?;
        for ether in [0.5, 1.5] {
            self.settle(&[(&in_parts, units(ether, 18))], 0)?;
        }
        self.go_to(91)?;
        let short_bps = if devnet.node.chain == Chain::Base { 30 } else { 0 };
        self.trade(
            vec![OrderRequest { slippage_bps: 100, ..sell(&payroll, 1.25, dollar) }],
            short_bps,
        )?;

        self.go_to(92)?;
        self.trade(vec![sell(&grants, 1.0, dollar)], 0)?;
        devnet.node.mine_to(devnet.node.head()?.0 + FINAL_DEPTH)?;
        Ok(expired)
    }

    fn go_to(&self, day: u64) -> Result<()> {
        self.devnet.pass_time(START + day * DAY + self.hours * 3600 - self.devnet.node.head()?.1)
    }

    /// Places orders, and fills them all in one settlement.
    fn trade(&mut self, requests: Vec<OrderRequest>, short_bps: i32) -> Result<()> {
        let orders = requests.into_iter().map(|request| self.devnet.place_order(request));
        let orders = orders.collect::<Result<Vec<_>>>()?;
        self.settle(
            &orders.iter().map(|order| (order, order.amount())).collect::<Vec<_>>(),
            short_bps,
        )
    }

    fn settle(&mut self, parts: &[(&Order, U256)], short_bps: i32) -> Result<()> {
        let devnet = self.devnet;
        let bid = devnet.bid(self.solver.address, parts, 0)?;
        let orders = parts.iter().map(|&(order, _)| order.clone()).collect();
        let auction = devnet.publish_auction(orders, vec![bid.clone()])?;
        let mut actual = bid.clone();
        actual.fills[0].received = add_bps(actual.fills[0].received, -short_bps);
        let call = Transaction::new(SETTLEMENT, devnet.settle_call(&actual, auction.id));
        let receipt = devnet.node.execute(&self.solver, &call)?;
        let tx = receipt.transaction_hash;
        devnet.index_trades(&receipt, &actual.fills)?;
        devnet.link_settlement(&auction, &bid, tx)?;
        let (chain, time) = (devnet.node.chain, devnet.node.head()?.1);
        let truth = |fill| TrueFill {
            chain,
            tx,
            time,
            is_short: short_bps > 0,
            booked_fees: booked_fees(fill),
            trade: Trade::from(fill),
        };
        self.fills.extend(actual.fills.iter().map(truth));
        Ok(())
    }
}
