//! A solver's accounting week in small, with the totals that balances and receipts show.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, Bytes, I256, U256, address};
use anyhow::{Result, ensure};
use serde_json::json;

use crate::addresses::{DAI, Environment, NATIVE, SETTLEMENT, USDC, WETH, wrapped};
use crate::instance::penalty_cap;
use crate::math::WAD;
use crate::ranking::reference_scores;
use crate::{
    Account, Auction, Bid, Devnet, Fill, Kind, Order, OrderRequest, Receipt, Signing, Transaction,
    abi, units,
};

/// Tuesday 22 September 2026, the first after the devnet's genesis.
const WEEK_START: u64 = 1_790_035_200;
const HALF_A_DAY: u64 = 43_200;
const PAYOUT_SAFE: Address = address!("0xA03be496e67Ec29bC62F01a428683D7F9c204930");
const TOKENS: [Address; 4] = [WETH, USDC, DAI, NATIVE];

/// What was played, and what it came to for [`Self::solver`]. Amounts are in wei.
#[derive(Clone, Debug, Default)]
pub struct Week {
    /// The address whose week it is.
    pub solver: Address,
    /// The other one that bids.
    pub rival: Address,
    /// The blocks of the first auction's start, and of the last one's deadline.
    pub blocks: (u64, u64),
    /// Each auction's id, by what happens in it.
    pub auctions: BTreeMap<&'static str, u64>,
    /// The last transaction that was sent for each.
    pub transactions: BTreeMap<&'static str, B256>,
    /// The solver's reward in each that it won. A negative one is a penalty.
    pub rewards: BTreeMap<&'static str, I256>,
    /// Its part of the consistency budget.
    pub consistency: U256,
    /// The network fees that it put into its prices.
    pub network_fees: U256,
    /// What its settlements left in the contract, beyond the protocol's and the partners' fees.
    pub left_in_contract: I256,
    /// By how much its own balance fell.
    pub gas: U256,
}

/// What becomes of a win.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    OnTime,
    /// On time, and the API never links it.
    Unlinked,
    /// On time, after an attempt that reverted.
    Retried,
    Late,
    Reverted,
    NeverSent,
    /// Half as much is filled as was bid.
    Otherwise,
}

/// One solver's terms of the consistency metric.
#[derive(Default)]
struct Standing {
    shares: U256,
    won: u64,
    in_time: u64,
}

struct Player<'a> {
    devnet: &'a Devnet,
    solver: Account,
    rival: Account,
    week: Week,
    budget: I256,
    standings: BTreeMap<Address, Standing>,
}

impl Devnet {
    /// Plays the week from 22 September 2026 on an empty devnet, and goes on past its end.
    pub fn play_week(&self) -> Result<Week> {
        let trader = self.trader("wren")?;
        let (solver, rival) = (self.solver("otter")?, self.solver("heron")?);
        self.node.mine_to(self.node.head()?.0 + 40)?;
        self.pass_time(WEEK_START - self.node.head()?.1)?;
        let first_block = self.node.head()?.0;
        let balance = self.native_balance(solver.address)?;
        let week = Week { solver: solver.address, rival: rival.address, ..Week::default() };
        let mut player = Player {
            devnet: self,
            solver,
            rival,
            week,
            budget: I256::ZERO,
            standings: BTreeMap::new(),
        };
        player.play_all(&trader)?;
        let mut week = player.week;
        week.blocks = (first_block, self.node.head()?.0);
        week.gas = balance - self.native_balance(week.solver)?;
        let metric = |it: &Standing| it.shares * U256::from(it.in_time) / U256::from(it.won.max(1));
        let all: U256 = player.standings.values().map(metric).sum();
        week.consistency =
            player.budget.unsigned_abs() * metric(&player.standings[&week.solver]) / all;
        self.pass_time(WEEK_START + 14 * HALF_A_DAY - self.node.head()?.1)?;
        self.node.mine_to(self.node.head()?.0 + 40)?;
        Ok(week)
    }

    fn native_balance(&self, holder: Address) -> Result<U256> {
        self.node.read("eth_getBalance", json!([holder, "latest"]))
    }

    fn buffers(&self) -> Result<Vec<U256>> {
        let of = |token| match token {
            NATIVE => self.native_balance(SETTLEMENT),
            _ => self.node.balance(token, SETTLEMENT),
        };
        TOKENS.into_iter().map(of).collect()
    }
}

/// A fill's fees in its surplus token: all of them, and the protocol's own.
fn fees(fill: &Fill) -> (Address, U256, U256) {
    let charged = fill.execution().read_back();
    let all: U256 = charged.iter().sum();
    let partner = charged.last().filter(|_| fill.order.request.partner_fee_bps > 0);
    let (sell, buy) = fill.order.pair();
    let token = if fill.order.request.kind == Kind::Sell { buy } else { sell };
    (token, all, all - partner.copied().unwrap_or_default())
}

impl Player<'_> {
    fn play_all(&mut self, trader: &Account) -> Result<()> {
        let sell = |ether, token| OrderRequest::sell(trader, units(ether, 18), WETH, token);
        let in_parts = || OrderRequest { partially_fillable: true, ..sell(8.0, USDC) };
        let buy = OrderRequest {
            kind: Kind::Buy,
            partner_fee_bps: 30,
            ..OrderRequest::sell(trader, units(0.7, 18), USDC, WETH)
        };
        let for_coin = OrderRequest::sell(trader, units(1500.0, 18), DAI, NATIVE);
        // The margins are how much worse than the pool the solver bids, and how much its rival.
        let rounds = [
            ("capped", sell(1.0, USDC), [0, 30], Fate::OnTime),
            ("uncapped", sell(2.0, DAI), [0, 1], Fate::OnTime),
            ("gain", buy, [6, 9], Fate::OnTime),
            ("loss", sell(3.0, USDC), [-8, 2], Fate::OnTime),
            ("partial", in_parts(), [0, 5], Fate::OnTime),
            ("native", for_coin, [1, 4], Fate::OnTime),
            ("withdrawal", self.fee_withdrawal(trader)?, [0, 3], Fate::OnTime),
            ("lost", sell(1.2, USDC), [7, 0], Fate::OnTime),
            ("unlinked", sell(1.1, USDC), [0, 2], Fate::Unlinked),
            ("retried", sell(0.9, DAI), [0, 2], Fate::Retried),
            ("late", sell(1.3, USDC), [0, 4], Fate::Late),
            ("reverted", sell(1.4, USDC), [0, 4], Fate::Reverted),
            ("otherwise", in_parts(), [0, 4], Fate::Otherwise),
            ("rival-missed", sell(1.6, USDC), [5, 0], Fate::NeverSent),
            ("never-sent", in_parts(), [0, 4], Fate::NeverSent),
        ];
        for (index, (name, request, margins, fate)) in rounds.into_iter().enumerate() {
            if index % 4 == 3 {
                self.devnet.pass_time(2 * HALF_A_DAY)?;
            }
            self.play(name, &self.devnet.place_order(request)?, margins, fate)?;
        }
        let cancellation = Transaction::new(self.solver.address, Bytes::new());
        self.devnet.node.mine_to(self.devnet.node.head()?.0 + 9)?;
        self.devnet.node.execute(&self.solver, &cancellation).map(drop)
    }

    /// An order by which the settlement contract sells fees that it has collected, for CoW's Safe.
    fn fee_withdrawal(&self, any: &Account) -> Result<OrderRequest> {
        let amount = units(900.0, 18);
        self.devnet.market.mint(DAI, SETTLEMENT, amount)?;
        let spender = Environment::Production.vault_relayer();
        self.devnet.node.call_as(SETTLEMENT, DAI, abi::approveCall { spender, amount })?;
        let mut contract = any.clone();
        contract.address = SETTLEMENT;
        Ok(OrderRequest {
            signing: Signing::PreSign,
            receiver: Some(PAYOUT_SAFE),
            ..OrderRequest::sell(&contract, amount, DAI, WETH)
        })
    }

    fn play(
        &mut self,
        name: &'static str,
        order: &Order,
        margins: [i32; 2],
        fate: Fate,
    ) -> Result<()> {
        let devnet = self.devnet;
        let amount =
            order.amount() / U256::from(if order.request.partially_fillable { 4 } else { 1 });
        let bid = |(solver, margin): (&Account, i32)| {
            devnet.bid(solver.address, &[(order, amount)], margin)
        };
        let bids =
            [&self.solver, &self.rival].into_iter().zip(margins).map(bid).collect::<Result<_>>()?;
        let auction = devnet.publish_auction(vec![order.clone()], bids)?;
        let won = auction.ranking[0].bid.clone();
        self.week.auctions.insert(name, auction.id);
        if matches!(fate, Fate::Reverted | Fate::Retried) {
            let mut below_limit = won.clone();
            below_limit.fills[0].received /= U256::from(2);
            ensure!(!self.send(name, &auction, &below_limit)?.succeeded(), "it did not revert");
        }
        if fate == Fate::Late {
            devnet.node.mine_to(auction.deadline_block + 1)?;
        }
        let settled = match fate {
            Fate::Reverted | Fate::NeverSent => None,
            Fate::Otherwise => {
                Some(devnet.bid(won.solver, &[(order, amount / U256::from(2))], margins[0])?)
            }
            _ => Some(won.clone()),
        };
        if let Some(settled) = settled {
            let receipt = self.settle(name, &auction, &settled, fate != Fate::Otherwise)?;
            devnet.index_trades(&receipt, &settled.fills)?;
            if fate != Fate::Unlinked {
                devnet.link_settlement(&auction, &won, receipt.transaction_hash)?;
            }
        }
        self.book_reward(name, &auction, fate);
        devnet.node.mine_to(auction.deadline_block)
    }

    fn send(&mut self, name: &'static str, auction: &Auction, bid: &Bid) -> Result<Receipt> {
        let sender = if bid.solver == self.solver.address { &self.solver } else { &self.rival };
        let call = Transaction::new(SETTLEMENT, self.devnet.settle_call(bid, auction.id));
        let receipt = self.devnet.node.send(sender, &call)?;
        self.week.transactions.insert(name, receipt.transaction_hash);
        Ok(receipt)
    }

    /// Settles a bid, and books what that left in the contract. CoW records fees only for a
    /// settlement that carries out its bid.
    fn settle(
        &mut self,
        name: &'static str,
        auction: &Auction,
        bid: &Bid,
        has_fees: bool,
    ) -> Result<Receipt> {
        let before = self.devnet.buffers()?;
        let receipt = self.send(name, auction, bid)?;
        ensure!(receipt.succeeded(), "the settlement of {name} reverted");
        if bid.solver != self.week.solver {
            return Ok(receipt);
        }
        let price = |token| auction.prices.get(&wrapped(token)).copied().unwrap_or_default();
        let fill = &bid.fills[0];
        let (fee_token, all_fees, _) = fees(fill);
        for ((token, before), after) in TOKENS.into_iter().zip(before).zip(self.devnet.buffers()?) {
            let kept = if has_fees && token == fee_token { all_fees } else { U256::ZERO };
            let is_withdrawn = fill.order.owner == SETTLEMENT && token == fill.order.pair().0;
            let before = if is_withdrawn { before - fill.sold } else { before };
            let atoms = I256::from_raw(after) - I256::from_raw(before) - I256::from_raw(kept);
            self.week.left_in_contract +=
                (atoms * I256::from_raw(price(token))).div_euclid(I256::from_raw(WAD));
        }
        if has_fees {
            self.week.network_fees += fill.network_fee * price(fill.order.request.sell_token) / WAD;
        }
        Ok(receipt)
    }

    /// The winner's reward, and both solvers' terms of the consistency metric.
    fn book_reward(&mut self, name: &'static str, auction: &Auction, fate: Fate) {
        let winner = &auction.ranking[0];
        let fill = &winner.bid.fills[0];
        let is_in_time = matches!(fate, Fate::OnTime | Fate::Unlinked | Fate::Retried);
        let is_settled = is_in_time || fate == Fate::Late;
        let (token, _, protocol_fee) = fees(fill);
        let earned =
            if is_settled { protocol_fee * auction.prices[&token] / WAD } else { U256::ZERO };
        let upper = I256::from_raw(earned / U256::from(2));
        let lower =
            penalty_cap(&fill.order, &auction.prices) * fill.executed() / fill.order.amount();
        let reference = reference_scores(&auction.ranking)[&winner.bid.solver];
        let counted = if is_in_time { winner.score } else { U256::ZERO };
        let reward = (I256::from_raw(counted) - I256::from_raw(reference))
            .clamp(-I256::from_raw(lower), upper);
        self.budget += upper - reward;
        if winner.bid.solver == self.week.solver {
            self.week.rewards.insert(name, reward);
        }
        let standing = self.standings.entry(winner.bid.solver).or_default();
        standing.won += 1;
        standing.in_time += u64::from(is_in_time);
        let surplus = |bid: &Bid| bid.fills[0].execution().surplus();
        let all: U256 = auction.ranking.iter().map(|entry| surplus(&entry.bid)).sum();
        for entry in auction.ranking.iter().filter(|_| is_settled) {
            self.standings.entry(entry.bid.solver).or_default().shares +=
                surplus(&entry.bid) * WAD * WAD / all;
        }
    }
}
