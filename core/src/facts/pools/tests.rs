//! The chains that have no multicall of Uniswap's, on a node that stands in for Multicall3. Base's
//! path is tested on the real contracts, with the certifier.

use std::cell::RefCell;

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::{SolCall, SolValue};
use serde_json::{Value, json};

use super::batch::{PlainCall, PlainResult, State, aggregate3Call};
use super::search::{Found, Search};
use super::{Pool, Swap, abi};
use crate::fetch::evidence::{Answer, Evidence, Reply, replay, unless_pending};
use crate::fetch::need::{Nodes, Query, Want};
use crate::protocol::exchanges::{Exchanges, MULTICALL3, Protocol};
use crate::protocol::network::Network;
use crate::protocol::order::Kind;

const BLOCK: u64 = 77;
const SOLD: Address = Address::repeat_byte(1);
const BOUGHT: Address = Address::repeat_byte(0xff);

/// What a call returns, as words. `None` burns all the gas that is left.
type Contracts<'c> = &'c dyn Fn(&PlainCall) -> Option<Vec<u64>>;

fn aggregate(calls: &[PlainCall], contracts: Contracts<'_>) -> Vec<PlainResult> {
    let mut has_gas = true;
    let result = |call: &PlainCall| {
        let words = match call.target {
            MULTICALL3 => Some(vec![BLOCK]),
            sentinel if sentinel == Address::with_last_byte(8) => Some(vec![1]),
            _ => contracts(call),
        };
        has_gas &= words.is_some();
        let words = words.into_iter().flatten().filter(|_| has_gas);
        PlainResult { success: has_gas, data: words.flat_map(|word| word.abi_encode()).collect() }
    };
    calls.iter().map(result).collect()
}

/// The best route for selling 1,000 atoms, and the calls of each request.
fn search(network: Network, contracts: Contracts<'_>) -> (Found, Vec<Vec<PlainCall>>) {
    let requests = RefCell::new(Vec::new());
    let answer = |want: &Want| {
        let Query::Rpc { params, .. } = &want.query else { panic!("only nodes are asked") };
        let params: Value = serde_json::from_str(params).unwrap();
        assert_eq!((&params[0]["to"], &params[1]), (&json!(MULTICALL3), &json!("0x4d")));
        let input: Bytes = params[0]["data"].as_str().unwrap().parse().unwrap();
        let calls = aggregate3Call::abi_decode(&input).unwrap().calls;
        let result = Bytes::from(aggregate3Call::abi_encode_returns(&aggregate(&calls, contracts)));
        requests.borrow_mut().push(calls);
        let reply = Reply {
            endpoint: 0,
            source: String::new(),
            custom: true,
            status: 200,
            body: json!({ "result": result }).to_string().into(),
            fetched_at: String::new(),
            fact: None,
        };
        Answer::restored(want, vec![reply], None)
    };
    let job = |evidence: &Evidence<'_>| {
        let search = Search {
            exchanges: Exchanges::of(network).unwrap(),
            balancer: &[],
            swap: Swap { sell: SOLD, buy: BOUGHT, kind: Kind::Sell, amount: U256::from(1_000) },
            gas_cost: &|_| U256::ZERO,
        };
        unless_pending(search.run(State { evidence, nodes: Nodes::Given, network, block: BLOCK }))
    };
    (replay(job, answer).unwrap(), requests.take())
}

fn is<C: SolCall>(call: &PlainCall) -> bool {
    call.data.starts_with(&C::SELECTOR)
}

#[test]
fn on_gnosis_a_route_may_join_two_forks_and_a_swapr_pair_has_its_own_fee() {
    let exchanges = Exchanges::of(Network::Gnosis).unwrap();
    let base = Network::Gnosis.chain().wrapped_native;
    let pair = |protocol, a, b| {
        let mut pools = Pool::between(exchanges, &[], a, b).into_iter();
        pools.find(|pool| pool.protocol() == protocol).unwrap().address()
    };
    let pairs = [pair(Protocol::Swapr, SOLD, base), pair(Protocol::Honeyswap, base, BOUGHT)];
    let (found, _) = search(Network::Gnosis, &|call| {
        Some(match pairs.contains(&call.target) {
            _ if is::<abi::balanceOfCall>(call) => vec![2_000_000],
            true if is::<abi::swapFeeCall>(call) => vec![1_000],
            true => vec![1_000_000, 2_000_000, 0],
            false => Vec::new(),
        })
    });
    let hops: Vec<_> =
        found.route.unwrap().hops().map(|it| (it.pool.address(), it.quoted.to::<u64>())).collect();
    // 900 after a fee of 10 %, at two for one less 0.09 %; then two for one less 0.3 % and 0.18 %.
    assert_eq!((hops, found.is_complete), (vec![(pairs[0], 1_798), (pairs[1], 3_578)], true));
}

#[test]
fn on_plasma_each_quote_goes_alone_so_that_an_empty_pool_spoils_no_other() {
    let with_unquotable_pool_holding = |held: u64| {
        search(
            Network::Plasma,
            &|call| match abi::quoteExactInputSingleCall::abi_decode(&call.data) {
                Ok(it) if it.quote.buy != BOUGHT => Some(vec![0, 1]),
                Ok(it) if it.quote.fee.to::<u32>() == 100 => None,
                Ok(it) => Some(vec![2_000 - it.quote.fee.to::<u64>() / 500, 1]),
                Err(_) => Some(vec![held]),
            },
        )
    };
    let (found, requests) = with_unquotable_pool_holding(5);
    assert_eq!((found.route.unwrap().quoted(), found.is_complete), (U256::from(1_999), true));
    let quotes = |calls: &Vec<PlainCall>| {
        calls.iter().filter(|it| is::<abi::quoteExactInputSingleCall>(it)).count()
    };
    assert_eq!(requests.iter().map(quotes).max(), Some(1));
    assert!(!with_unquotable_pool_holding(2_000).0.is_complete, "it might have given more");
}
