//! The tokens that a transaction moved, by the tokens' own logs.

use std::collections::BTreeMap;

use alloy_primitives::{Address, I256, U256, address};
use alloy_sol_types::{SolCall, SolEvent};

use super::execution::Execution;
use super::route::{Route, Settlement};
use crate::protocol::contracts::{Contract, NATIVE_MARKER};
use crate::protocol::events::{self, Log, Transfer};
use crate::protocol::math::difference;
use crate::protocol::network::Network;
use crate::protocol::score::total;
use crate::protocol::settle::Interaction;

/// Tokens on Ethereum that log a mint or a burn as an event of their own.
const SDAI: Address = address!("0x83f20f44975d03b1b09e64809b757c47f942beea");
const MKR: Address = address!("0x9f8f72aa9304c8b593d555f12ef6589cc3a579a2");

/// Pairs of an old and a new contract that share one balance, and both log each transfer:
/// Monerium's EURe on Ethereum, Gnosis and Polygon, and its GBPe on Gnosis.
const TWIN_TOKENS: [(Address, Address); 4] = [
    (
        address!("0x3231cb76718cdef2155fc47b5286d82e6eda273f"),
        address!("0x39b8b6385416f4ca36a20319f70d28621895279d"),
    ),
    (
        address!("0xcb444e90d8198415266c6a2724b7900fb12fc56e"),
        address!("0x420ca0f9b9b604ce0fd9c18ef134c705e5fa3430"),
    ),
    (
        address!("0x18ec0a6e18e5bc3784fdd3a3634b31245ab704f6"),
        address!("0xe0aea583266584dafbb3f9c3211d5588c73fea8d"),
    ),
    (
        address!("0x5cb9073902f2035222b9749f8fb0c9bfe5527108"),
        address!("0x8e34bfec4f6eb781f9743d9b4af99cd23f9b7053"),
    ),
];

mod abi {
    alloy_sol_types::sol! {
        function approve(address spender, uint256 amount);

        interface Wrapped {
            event Deposit(address indexed owner, uint256 amount);
            event Withdrawal(address indexed owner, uint256 amount);
        }

        interface Vault {
            event Deposit(address indexed sender, address indexed owner, uint256 assets, uint256 shares);
            event Withdraw(address indexed sender, address indexed receiver, address indexed owner, uint256 assets, uint256 shares);
        }

        interface Maker {
            event Mint(address indexed owner, uint256 amount);
            event Burn(address indexed owner, uint256 amount);
        }
    }
}

/// Every ERC-20 transfer of the transaction, in order. The chain's own coin leaves no log.
pub(crate) fn transfers(execution: &Execution<'_>) -> Vec<Transfer> {
    events::transfers(execution.logs())
}

/// How the settlement contracts' own balance of each token (its buffer) changed: received − sent,
/// wrapping and unwrapping included. A change is `None` if the token's logs add up past 256 bits.
pub(crate) fn buffer_changes(execution: &Execution<'_>) -> BTreeMap<Address, Option<I256>> {
    changes_in(execution.network, execution.logs())
}

fn changes_in(network: Network, logs: &[Log]) -> BTreeMap<Address, Option<I256>> {
    let mut changes = BTreeMap::new();
    for movement in movements(network, logs) {
        let amount = I256::try_from(movement.amount).ok();
        let change = match (Contract::at(movement.from), Contract::at(movement.to)) {
            (None, None) => continue,
            (None, Some(_)) => amount,
            (Some(_), None) => amount.and_then(I256::checked_neg),
            (Some(_), Some(_)) => Some(I256::ZERO),
        };
        let total = changes.entry(movement.token).or_insert(Some(I256::ZERO));
        *total = total.zip(change).and_then(|(total, change)| total.checked_add(change));
    }
    for (old, new) in TWIN_TOKENS {
        if changes.contains_key(&new) {
            changes.remove(&old);
        }
    }
    changes
}

/// The transfers, and then the mints and burns that were not logged as transfers too.
fn movements(network: Network, logs: &[Log]) -> Vec<Transfer> {
    let key = |it: &Transfer| (it.token, it.from, it.to, it.amount);
    let mut movements = events::transfers(logs);
    let mut unpaired = BTreeMap::<_, usize>::new();
    for transfer in &movements {
        *unpaired.entry(key(transfer)).or_default() += 1;
    }
    for change in logs.iter().filter_map(|log| mint_or_burn(network, log)) {
        match unpaired.get_mut(&key(&change)).filter(|count| **count > 0) {
            Some(count) => *count -= 1,
            None => movements.push(change),
        }
    }
    movements
}

/// A wrapping, an unwrapping, or another mint or burn, as a transfer from or to the zero address.
fn mint_or_burn(network: Network, log: &Log) -> Option<Transfer> {
    fn read<E: SolEvent>(log: &Log) -> Option<E> {
        let is_event = log.topics.first() == Some(&E::SIGNATURE_HASH);
        is_event.then(|| E::decode_raw_log(log.topics.iter().copied(), &log.data).ok())?
    }
    let token = log.address;
    let mint = |to, amount| Transfer { token, from: Address::ZERO, to, amount };
    let burn = |from, amount| Transfer { token, from, to: Address::ZERO, amount };
    match (network, token) {
        _ if token == network.chain().wrapped_native => read::<abi::Wrapped::Deposit>(log)
            .map(|it| mint(it.owner, it.amount))
            .or_else(|| read::<abi::Wrapped::Withdrawal>(log).map(|it| burn(it.owner, it.amount))),
        (Network::Mainnet, SDAI) => read::<abi::Vault::Deposit>(log)
            .map(|it| mint(it.owner, it.shares))
            .or_else(|| read::<abi::Vault::Withdraw>(log).map(|it| burn(it.owner, it.shares))),
        (Network::Mainnet, MKR) => read::<abi::Maker::Mint>(log)
            .map(|it| mint(it.owner, it.amount))
            .or_else(|| read::<abi::Maker::Burn>(log).map(|it| burn(it.owner, it.amount))),
        _ => None,
    }
}

/// Whether a settlement contract wrapped or unwrapped the chain's own coin.
pub(crate) fn wraps_or_unwraps(execution: &Execution<'_>) -> bool {
    let network = execution.network;
    movements(network, execution.logs()).iter().any(|movement| {
        let parties = [movement.from, movement.to];
        movement.token == network.chain().wrapped_native
            && parties.contains(&Address::ZERO)
            && parties.into_iter().any(|party| Contract::at(party).is_some())
    })
}

/// Whether a settlement's logs or calls show that it dealt in the chain's own coin.
pub(crate) fn moves_native_coin(execution: &Execution<'_>, route: &Route<'_>) -> bool {
    wraps_or_unwraps(execution) || !native_payouts(route).is_zero() || sends_value(route)
}

fn native_payouts(route: &Route<'_>) -> U256 {
    let trades = route.settlements.iter().flat_map(|settlement| &settlement.trades);
    total(trades.filter(|it| it.buy_token == NATIVE_MARKER).map(|trade| trade.executed.buy))
}

fn sends_value(route: &Route<'_>) -> bool {
    let calls = route.settlements.iter().filter_map(Settlement::call);
    calls.flat_map(|call| call.interactions.iter().flatten()).any(|it| !it.value.is_zero())
}

/// How the settlement contracts' balance of the chain's own coin changed. It leaves no log, so
/// without a trace this is known only where all of it was unwrapped, and went to traders or stayed.
pub(crate) fn native_change(execution: &Execution<'_>, route: &Route<'_>) -> Option<I256> {
    let is_contract = |address| Contract::at(address).is_some();
    let sum = |all: &[Transfer], test: &dyn Fn(&Transfer) -> bool| {
        total(all.iter().filter(|it| test(it)).map(|it| it.amount))
    };
    if let Some(root) = route.trace {
        let payments = root.payments();
        let received = sum(&payments, &|it| is_contract(it.to));
        return difference(received, sum(&payments, &|it| is_contract(it.from))).ok();
    }
    let mut wrapped = movements(execution.network, execution.logs());
    wrapped.retain(|it| it.token == execution.network.chain().wrapped_native);
    let unwrapped = sum(&wrapped, &|it| is_contract(it.from) && it.to.is_zero());
    let has_wrapped = wrapped.iter().any(|it| it.from.is_zero() && is_contract(it.to));
    let change = difference(unwrapped, native_payouts(route)).ok()?;
    (!has_wrapped && !sends_value(route) && !change.is_negative()).then_some(change)
}

/// The spender and the amount, if the call lets someone take the settlement contract's tokens.
pub(crate) fn approval(call: &Interaction) -> Option<(Address, U256)> {
    let abi::approveCall { spender, amount } = abi::approveCall::abi_decode(&call.data).ok()?;
    (!amount.is_zero()).then_some((spender, amount))
}

/// The tokens that were traded, then those whose buffer changed, then those that were approved.
pub(crate) fn tokens(execution: &Execution<'_>, route: &Route<'_>) -> Vec<Address> {
    let trades = route.settlements.iter().flat_map(|settlement| &settlement.trades);
    let mut tokens: Vec<_> = trades.flat_map(|trade| [trade.sell_token, trade.buy_token]).collect();
    if execution.succeeded() && !route.settlements.is_empty() {
        let changes = buffer_changes(execution).into_iter();
        let changed = changes.filter(|(_, change)| change.is_some_and(|it| !it.is_zero()));
        tokens.extend(changed.map(|(token, _)| token));
        let calls = route.settlements.iter().filter_map(Settlement::call);
        let interactions = calls.flat_map(|call| call.interactions.iter().flatten());
        tokens.extend(interactions.filter(|it| approval(it).is_some()).map(|it| it.target));
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::events::abi::Transfer as Moved;

    fn log(address: Address, event: &impl SolEvent) -> Log {
        let (topics, data) = event.encode_log_data().split();
        Log { address, topics, data }
    }

    fn changes(network: Network, logs: &[Log]) -> Vec<(Address, i64)> {
        let changes = changes_in(network, logs).into_iter();
        changes.map(|(token, change)| (token, change.unwrap().as_i64())).collect()
    }

    #[test]
    fn a_wrapping_counts_once_whether_or_not_it_is_also_logged_as_a_transfer() {
        let owner = Contract::Production.address();
        let amount = U256::from(7);
        let weth = Network::Base.chain().wrapped_native;
        let wrap = log(weth, &abi::Wrapped::Deposit { owner, amount });
        let mint = log(weth, &Moved { from: Address::ZERO, to: owner, amount });
        let unwrap = log(weth, &abi::Wrapped::Withdrawal { owner, amount: U256::from(2) });
        assert_eq!(changes(Network::Base, &[wrap.clone(), unwrap.clone()]), [(weth, 5)]);
        assert_eq!(changes(Network::Base, &[wrap.clone(), mint, unwrap]), [(weth, 5)]);
        assert!(changes(Network::Base, &[Log { address: MKR, ..wrap }]).is_empty());
    }

    #[test]
    fn the_mints_and_burns_of_sdai_and_mkr_count() {
        let owner = Contract::Production.address();
        let assets = U256::from(11);
        let shares = U256::from(10);
        let logs = [
            log(SDAI, &abi::Vault::Deposit { sender: Address::ZERO, owner, assets, shares }),
            log(MKR, &abi::Maker::Burn { owner, amount: U256::from(3) }),
        ];
        assert_eq!(changes(Network::Mainnet, &logs), [(SDAI, 10), (MKR, -3)]);
    }

    #[test]
    fn a_balance_that_two_contracts_log_changes_once() {
        let from = Contract::Production.address();
        let payout = Moved { from, to: Address::repeat_byte(1), amount: U256::from(9) };
        for (old, new) in TWIN_TOKENS {
            let logs = [log(old, &payout), log(new, &payout)];
            assert_eq!(changes(Network::Gnosis, &logs), [(new, -9)]);
            assert_eq!(changes(Network::Gnosis, &logs[..1]), [(old, -9)]);
        }
    }
}
