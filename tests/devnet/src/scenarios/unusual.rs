//! Transactions that break no rule, but could be mistaken for ones that do.

use alloy_primitives::{Address, keccak256};
use anyhow::Result;

use super::stage::{Round, Stage, describe};
use super::{Scenario, Script};
use crate::abi::{self, Interaction};
use crate::addresses::{COW, DAI, SETTLEMENT, USDC, WETH};
use crate::{Environment, Order, OrderRequest, Token, Transaction, units};

pub(super) const SCRIPTS: &[Script] = &[
    ("no-trades", no_trades),
    ("fee-on-transfer", |stage| buy_token(stage, Token { tax_bps: 200, ..token("TAX", 18, 9e3) })),
    ("markup-token", |stage| buy_token(stage, token("<img src=x onerror=alert(1)>", 18, 640.0))),
    ("ten-orders", ten_orders),
    ("poor-price", poor_price),
    ("not-indexed", not_indexed),
    ("rich-auction", rich_auction),
    ("unrelated", unrelated),
];

fn no_trades(stage: &Stage) -> Result<Scenario> {
    let withdrawal = abi::transferCall { to: stage.solver.address, amount: units(250.0, 6) };
    let call = abi::settleCall {
        tokens: Vec::new(),
        clearingPrices: Vec::new(),
        trades: Vec::new(),
        interactions: [Vec::new(), vec![Interaction::call(USDC, withdrawal)], Vec::new()],
    };
    let receipt = stage.devnet.node.execute(&stage.solver, &Transaction::call(SETTLEMENT, call))?;
    Ok(describe(&receipt, &[]))
}

fn token(symbol: &str, decimals: u8, per_ether: f64) -> Token {
    Token::new(Address::from_word(keccak256(symbol)), symbol, decimals, per_ether)
}

fn buy_token(stage: &Stage, token: Token) -> Result<Scenario> {
    stage.devnet.market.list(&token)?;
    stage.devnet.market.fill_buffer(token.address)?;
    stage.trade(OrderRequest { buy_token: token.address, ..stage.sell_weth(0.3) })
}

fn ten_orders(stage: &Stage) -> Result<Scenario> {
    let orders = (1..=10).map(|n| order_on_new_tokens(stage, n)).collect::<Result<Vec<_>>>()?;
    let parts: Vec<_> = orders.iter().map(|order| (order, order.amount())).collect();
    stage.settle(&stage.contest(stage.solver.address, &parts, 0)?)
}

fn order_on_new_tokens(stage: &Stage, number: u8) -> Result<Order> {
    let (devnet, size) = (stage.devnet, f64::from(number));
    let sell = token(&format!("IN{number}"), 18, 310.0 * size);
    let buy = token(&format!("OUT{number}"), [18, 8, 6][usize::from(number % 3)], 9_700.0 / size);
    let trader = devnet.node.account(&format!("trader {number}"))?;
    let amount = units(100.0 * size, sell.decimals);
    devnet.market.list(&sell)?;
    devnet.market.list(&buy)?;
    devnet.market.fill_buffer(buy.address)?;
    devnet.market.fund(&trader, sell.address, amount, Environment::Production.vault_relayer())?;
    devnet.place_order(OrderRequest::sell(&trader, amount, sell.address, buy.address))
}

/// The trader allowed 10 % slippage, and no solver bid anywhere near the market.
fn poor_price(stage: &Stage) -> Result<Scenario> {
    let request = OrderRequest { slippage_bps: 1000, ..stage.sell_weth(1.0) };
    let order = stage.devnet.place_order(request)?;
    stage.settle(&stage.contest(stage.solver.address, &[(&order, order.amount())], 770)?)
}

fn not_indexed(stage: &Stage) -> Result<Scenario> {
    let round = stage.round(stage.sell_weth(0.65))?;
    let receipt = stage.devnet.node.execute(&stage.solver, &stage.direct(&round))?;
    stage.devnet.index_trades(&receipt, &round.bid.fills)?;
    round.describe(&receipt, &round.bid.fills)
}

/// Three winners: this one on time, one late and one never. The bid with the highest score is
/// filtered out, because it gives each of its pairs less than a bid on that pair alone.
fn rich_auction(stage: &Stage) -> Result<Scenario> {
    let devnet = stage.devnet;
    let orders = [
        devnet.place_order(stage.sell_weth(2.2))?,
        devnet.place_order(OrderRequest::sell(&stage.bob, units(4_000.0, 18), DAI, WETH))?,
        devnet.place_order(OrderRequest { buy_token: COW, ..stage.sell_weth(0.9) })?,
    ];
    let [usdc, dai, cow] = orders.each_ref().map(|order| (order, order.amount()));
    let [late, absent, batcher] = &stage.rivals;
    let bids = vec![
        devnet.bid(stage.solver.address, &[usdc], 0)?,
        devnet.bid(late.address, &[dai], 0)?,
        devnet.bid(absent.address, &[cow], 0)?,
        devnet.bid(batcher.address, &[usdc, dai], 4)?,
        devnet.bid(late.address, &[usdc], 6)?,
        devnet.bid(batcher.address, &[usdc], 11)?,
        devnet.bid(absent.address, &[dai], 7)?,
        devnet.bid(stage.solver.address, &[cow], 13)?,
    ];
    let late_bid = bids[1].clone();
    let round = stage.publish(orders.to_vec(), bids)?;
    let scenario = stage.settle(&round)?;

    devnet.node.mine_to(round.auction.deadline_block + 1)?;
    let late_round = Round { bid: late_bid, ..round };
    stage.land(&late_round, late, &stage.direct(&late_round))?;
    Ok(scenario)
}

fn unrelated(stage: &Stage) -> Result<Scenario> {
    let transfer = abi::transferCall { to: stage.bob.address, amount: units(42.0, 6) };
    Ok(describe(&stage.devnet.node.execute(&stage.alice, &Transaction::call(USDC, transfer))?, &[]))
}
