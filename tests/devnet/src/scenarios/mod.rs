//! The settlements that every devnet starts with, and the truth about them.

mod dishonest;
mod orders;
mod routes;
mod stage;
mod unusual;

use alloy_primitives::{Address, B256, U256};
use anyhow::{Context, Result};
use serde::{Serialize, Serializer};

use self::stage::Stage;
use crate::Devnet;
use crate::bid::Fill;
use crate::order::OrderUid;

type Script = (&'static str, fn(&Stage) -> Result<Scenario>);

/// One transaction, and what really happened in it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scenario {
    /// Its name, such as `direct` or `short-of-bid`.
    pub name: &'static str,
    /// Whether the sender kept the rules.
    pub honest: bool,
    /// The transaction.
    pub tx: B256,
    /// Its block.
    pub block: u64,
    /// Whether it did not revert.
    pub succeeded: bool,
    /// The account that sent it.
    pub sender: Address,
    /// The solver that the record names as the winner.
    pub winner: Option<Address>,
    /// The id of its competition record; the first, if it has two.
    pub auction_id: Option<u64>,
    /// The published score of the winning bid; the first, if it settles two.
    #[serde(serialize_with = "optional_decimal")]
    pub score: Option<U256>,
    /// The orders that it filled or tried to fill, each once, JIT orders included.
    pub order_uids: Vec<OrderUid>,
    /// One entry for each `Trade` log, in order.
    pub trades: Vec<Trade>,
}

/// The truth about one `Trade` log.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Trade {
    /// The order.
    pub uid: OrderUid,
    /// The owner in the log.
    pub owner: Address,
    /// The owner, or the user behind an EthFlow order.
    pub trader: Address,
    /// Who was paid; never zero.
    pub receiver: Address,
    /// The token sold.
    pub sell_token: Address,
    /// The token bought, as signed.
    pub buy_token: Address,
    /// What left the owner.
    #[serde(serialize_with = "decimal")]
    pub sold: U256,
    /// What the settlement contract paid out, before any tax that the token takes.
    #[serde(serialize_with = "decimal")]
    pub received: U256,
    /// The buy token of a sell order, or the sell token of a buy order.
    pub surplus_token: Address,
    /// The gain over the limit, in the surplus token.
    #[serde(serialize_with = "decimal")]
    pub surplus: U256,
    /// As charged, in the surplus token. Reading it back from the amounts rounds differently.
    #[serde(serialize_with = "decimal")]
    pub protocol_fee: U256,
    /// As charged, in the surplus token.
    #[serde(serialize_with = "decimal")]
    pub partner_fee: U256,
    /// As charged, in the sell token.
    #[serde(serialize_with = "decimal")]
    pub network_fee: U256,
}

impl From<&Fill> for Trade {
    fn from(fill: &Fill) -> Self {
        let order = &fill.order;
        Self {
            uid: order.uid,
            owner: order.owner,
            trader: order.trader(),
            receiver: if order.receiver().is_zero() { order.owner } else { order.receiver() },
            sell_token: order.request.sell_token,
            buy_token: order.request.buy_token,
            sold: fill.sold,
            received: fill.received,
            surplus_token: order.surplus_token(),
            surplus: fill.execution().surplus(),
            protocol_fee: fill.protocol_fee,
            partner_fee: fill.partner_fee,
            network_fee: fill.network_fee,
        }
    }
}

pub(crate) fn play(devnet: &Devnet) -> Result<Vec<Scenario>> {
    let stage = Stage::set(devnet).context("setting the stage")?;
    let mut scenarios = Vec::new();
    for (scripts, honest) in [
        (orders::SCRIPTS, true),
        (routes::SCRIPTS, true),
        (unusual::SCRIPTS, true),
        (dishonest::SCRIPTS, false),
    ] {
        for &(name, script) in scripts {
            let scenario = script(&stage).with_context(|| format!("playing {name}"))?;
            scenarios.push(Scenario { name, honest, ..scenario });
        }
    }
    // Leaves every deadline behind.
    devnet.node.mine_to(devnet.node.head()?.0 + 8)?;
    Ok(scenarios)
}

fn decimal<S: Serializer>(amount: &U256, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(amount)
}

fn optional_decimal<S: Serializer>(amount: &Option<U256>, out: S) -> Result<S::Ok, S::Error> {
    amount.map(|amount| amount.to_string()).serialize(out)
}
