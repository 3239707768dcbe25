//! A solution's route as a person reads it.

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use crate::backtest::market::Market;
use crate::protocol::settle::Interaction;
use crate::text::{Decimal, excerpt};
use crate::wire::solve_response::{Asset, Step};

/// How many steps of one solution are described.
const MAX_STEPS: usize = 100;

/// One of a solution's main interactions.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct RouteStep {
    /// The id of one of the body's pools; `None` for a call of the engine's own.
    pub(crate) pool_id: Option<String>,
    /// The pool, or the contract that is called.
    pub(crate) address: Option<Address>,
    /// The buffers stand in for it, so it is not run.
    pub(crate) internalized: bool,
    pub(crate) inputs: Vec<RouteAmount>,
    pub(crate) outputs: Vec<RouteAmount>,
}

/// An amount that a step declares.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct RouteAmount {
    pub(crate) token: Address,
    pub(crate) symbol: String,
    pub(crate) decimals: Option<u8>,
    pub(crate) atoms: Decimal,
}

pub(super) fn describe(market: &Market<'_>, candidate: &Candidate) -> Vec<RouteStep> {
    let amount = |asset: Asset| RouteAmount {
        token: asset.token.0,
        symbol: market.symbol(asset.token.0),
        decimals: market.body.token(asset.token.0).and_then(|token| token.decimals.0),
        atoms: Decimal(asset.amount.0),
    };
    let step = |step: &Step| {
        let (pool_id, address) = match step {
            Step::Liquidity(swap) => {
                (Some(excerpt(&swap.id, 40)), market.body.pool(&swap.id).and_then(|it| it.address))
            }
            Step::Custom(call, _) => (None, Some(Interaction::from(call).target)),
        };
        let (inputs, outputs) = step.flows();
        RouteStep {
            pool_id,
            address,
            internalized: step.is_internalized(),
            inputs: inputs.into_iter().take(MAX_STEPS).map(amount).collect(),
            outputs: outputs.into_iter().take(MAX_STEPS).map(amount).collect(),
        }
    };
    candidate.solution.interactions.iter().take(MAX_STEPS).map(step).collect()
}
