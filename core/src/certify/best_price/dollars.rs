//! The dollar value of the chain's coin from a pool, for a trade that has none from its auction.

use alloy_primitives::U256;

use crate::certify::gather::Case;
use crate::certify::ledger::Entry;
use crate::facts::dollars::DollarRate;
use crate::facts::pools::Swap;
use crate::facts::pools::batch::State;
use crate::facts::pools::search::Search;
use crate::fetch::evidence::{Pending, unless_pending};
use crate::protocol::exchanges::Exchanges;
use crate::protocol::math::E18;
use crate::protocol::order::Kind;

/// What one coin sold for just before the settlement, if that would value a trade that has no value.
pub(super) fn coin_rate<'e, 'a: 'e>(
    case: &Case<'_>,
    ledger: &[Entry],
    at: impl Fn(u64) -> State<'e, 'a>,
) -> Result<Option<DollarRate>, Pending> {
    let (network, chain) = (case.network, case.network.chain());
    let would_help = ledger
        .iter()
        .filter(|entry| entry.value_usd.is_none())
        .filter_map(|entry| case.fills.get(entry.position))
        .any(|fill| {
            let has_price = |token| {
                network.wrap(token) == chain.wrapped_native || fill.price(network, token).is_some()
            };
            [fill.trade.sell_token, fill.trade.buy_token].into_iter().any(has_price)
        });
    let block =
        case.execution.block().and_then(|block| block.checked_sub(1)).filter(|_| would_help);
    let (Some(block), Some(exchanges), Some(dollar)) =
        (block, Exchanges::of(network), chain.stablecoins.first())
    else {
        return Ok(None);
    };
    let swap =
        Swap { sell: chain.wrapped_native, buy: dollar.token, kind: Kind::Sell, amount: E18 };
    let search = Search { exchanges, balancer: &[], swap, gas_cost: &|_| U256::ZERO };
    let route = unless_pending(search.run(at(block)))?.ok().and_then(|found| found.route);
    Ok(route.and_then(|route| DollarRate::of_coin_in_pool(network, dollar.token, route.quoted())))
}
