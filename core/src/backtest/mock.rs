//! Stand-in solvers, with which to try a backtest.

use alloy_primitives::U256;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::protocol::math::wide_mul_div_down;
use crate::protocol::order::{Amounts, Kind};
use crate::wire::lenient::Maybe;
use crate::wire::solve_pool::Pool;
use crate::wire::solve_request::BodyOrder;

/// About what a settlement of one order through one pool takes.
const GAS_OF_ONE_SWAP: u64 = 200_000;

/// How a stand-in answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MockSolver {
    /// With no solution.
    Empty,
    /// With the first sell order, filled at its signed limit and without a route.
    Limit,
    /// The same at 1.5 times the limit.
    Better,
    /// As [`Self::Better`], in hex.
    Hex,
    /// The same at 1,000 times the limit.
    Garbage,
    /// The same at half the limit.
    Invalid,
    /// With every sell order that one of the body's pools can fill.
    Pool {
        /// The basis points of the amount sold that it keeps.
        fee_bps: u16,
    },
}

#[derive(Deserialize)]
struct Request {
    orders: Vec<Maybe<BodyOrder>>,
    #[serde(default)]
    liquidity: Vec<Box<RawValue>>,
}

#[derive(Deserialize)]
struct PoolId {
    id: String,
}

/// A pool's id, and its state.
fn read_pool(json: &RawValue) -> Option<(String, Pool)> {
    let PoolId { id } = serde_json::from_str(json.get()).ok()?;
    Some((id, serde_json::from_str(json.get()).ok()?))
}

fn output(pool: &Pool, order: &BodyOrder, input: U256) -> Option<U256> {
    let (from, to) = (order.sell_token, order.buy_token);
    pool.swaps(from, to)?.then(|| pool.state()?.swap(from, to, input)).flatten()
}

impl MockSolver {
    /// The response to a `/solve` request; `None` if it is not one.
    pub fn answer(self, request: &[u8]) -> Option<String> {
        let Request { orders, liquidity } = serde_json::from_slice(request).ok()?;
        let orders = orders.iter().filter_map(|order| order.0.as_ref());
        let is_open = |Amounts { sell, buy }| !sell.is_zero() && !buy.is_zero();
        let orders = orders.filter(|order| order.kind == Kind::Sell && is_open(order.presented()));
        let solutions: Vec<Value> = match self {
            Self::Pool { fee_bps } => {
                let pools: Vec<_> = liquidity.iter().filter_map(|json| read_pool(json)).collect();
                orders.filter_map(|it| through_pool(it, &pools, fee_bps)).collect()
            }
            _ => orders.take(1).filter_map(|order| self.at_fixed_price(order)).collect(),
        };
        let number = |(id, mut solution): (usize, Value)| {
            solution.as_object_mut()?.insert("id".to_owned(), id.into());
            Some(solution)
        };
        let solutions: Vec<Value> = solutions.into_iter().enumerate().filter_map(number).collect();
        Some(json!({ "solutions": solutions }).to_string())
    }

    fn at_fixed_price(self, order: &BodyOrder) -> Option<Value> {
        let (times, over) = match self {
            Self::Limit => (1, 1),
            Self::Better | Self::Hex => (3, 2),
            Self::Garbage => (1000, 1),
            Self::Invalid => (1, 2),
            Self::Empty | Self::Pool { .. } => return None,
        };
        let (Amounts { sell, buy }, open) = (order.limits(), order.presented().sell);
        let fee = if self == Self::Limit { U256::ZERO } else { open / U256::from(1000) };
        let prices = [buy.checked_mul(U256::from(times))?, sell.checked_mul(U256::from(over))?];
        Some(solution(order, prices, fee, Vec::new(), self == Self::Hex))
    }
}

fn through_pool(order: &BodyOrder, pools: &[(String, Pool)], fee_bps: u16) -> Option<Value> {
    let open = order.presented();
    let fee = wide_mul_div_down(open.sell, U256::from(fee_bps), U256::from(10_000)).ok()?;
    let input = open.sell.checked_sub(fee)?;
    let offers = pools.iter().filter_map(|(id, pool)| Some((output(pool, order, input)?, id)));
    let (output, id) = offers.max().filter(|(output, _)| *output >= open.buy)?;
    let swap = json!({
        "kind": "liquidity", "internalize": false, "id": id,
        "inputToken": order.sell_token, "outputToken": order.buy_token,
        "inputAmount": input.to_string(), "outputAmount": output.to_string(),
    });
    let mut solution = solution(order, [output, input], fee, vec![swap], false);
    solution.as_object_mut()?.insert("gas".to_owned(), GAS_OF_ONE_SWAP.into());
    Some(solution)
}

fn solution(
    order: &BodyOrder,
    [sell, buy]: [U256; 2],
    fee: U256,
    steps: Vec<Value>,
    hex: bool,
) -> Value {
    let number = |amount: U256| if hex { format!("{amount:#x}") } else { amount.to_string() };
    let executed = number(order.presented().sell.saturating_sub(fee));
    json!({
        "prices": {
            format!("{:#x}", order.sell_token): number(sell),
            format!("{:#x}", order.buy_token): number(buy),
        },
        "trades": [{ "kind": "fulfillment", "order": order.uid, "executedAmount": executed, "fee": number(fee) }],
        "interactions": steps,
    })
}
