//! What can be known of a solution's steps without running them.

use std::collections::BTreeMap;

use alloy_primitives::U256;
use alloy_sol_types::SolCall;

use super::encode::{approveCall, withdrawCall};
use crate::backtest::market::Market;
use crate::protocol::amm::Amm;
use crate::protocol::settle::Interaction;
use crate::wire::solve_response::{Call, Solution, Step, Swap};

/// A pool's output may be overstated by two atoms and this fraction of it, for rounding.
const ROUNDING_PARTS: u64 = 1_000_000_000;

/// What stands behind the amounts of one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Backing {
    /// Its pool, as the body shows it, gives the output.
    Pool,
    /// Its pool gives only this much.
    Overstated(U256),
    /// The engine's word, for a step that cannot bring in more than it says.
    Stated,
    /// The engine's word, for a call that may do anything. The driver never reads that word.
    Opaque,
}

/// The backing of each of a solution's steps.
pub(super) struct Route {
    pub(super) steps: Vec<Backing>,
    /// Whether a call before or after the steps, or a wrapper, may move tokens.
    has_opaque_frame: bool,
}

impl Route {
    pub(super) fn of(market: &Market<'_>, solution: &Solution) -> Self {
        let mut pools = BTreeMap::new();
        let backing = |step: &Step| match step {
            Step::Liquidity(swap) => {
                let state = || market.body.pool(&swap.id)?.state();
                recompute(pools.entry(swap.id.clone()).or_insert_with(state), swap)
            }
            Step::Custom(call, _) if is_opaque(market, call) => Backing::Opaque,
            Step::Custom(..) => Backing::Stated,
        };
        let mut frame = solution.pre_interactions.iter().chain(&solution.post_interactions);
        Self {
            steps: solution.interactions.iter().map(backing).collect(),
            has_opaque_frame: !solution.wrappers.is_empty()
                || frame.any(|call| is_opaque(market, call)),
        }
    }

    /// Whether a step may deliver more than it declares.
    pub(super) fn is_opaque(&self) -> bool {
        self.has_opaque_frame || self.steps.contains(&Backing::Opaque)
    }

    /// The same of the steps that the transaction holds, which the internalized ones are not.
    pub(super) fn runs_opaque_calls(&self, solution: &Solution) -> bool {
        let mut steps = solution.interactions.iter().zip(&self.steps);
        self.has_opaque_frame
            || steps.any(|(step, backing)| *backing == Backing::Opaque && !step.is_internalized())
    }
}

/// Runs a step on its pool, which keeps its new state for the solution's later steps.
fn recompute(pool: &mut Option<Amm>, swap: &Swap) -> Backing {
    let (from, to) = (swap.input_token.0, swap.output_token.0);
    let Some(output) = pool.as_mut().and_then(|it| it.swap(from, to, swap.input_amount.0)) else {
        *pool = None;
        return Backing::Stated;
    };
    let rounding = output / U256::from(ROUNDING_PARTS) + U256::from(2);
    if swap.output_amount.0.saturating_sub(output) <= rounding {
        Backing::Pool
    } else {
        Backing::Overstated(output)
    }
}

/// Whether a call may swap. An empty one, an approval and an unwrap do not.
fn is_opaque(market: &Market<'_>, call: &Call) -> bool {
    let call = Interaction::from(call);
    let is_empty = call.data.is_empty() && call.value.is_zero();
    !(is_empty || call.data.starts_with(&approveCall::SELECTOR) || is_unwrap(market, &call))
}

pub(super) fn is_unwrap(market: &Market<'_>, call: &Interaction) -> bool {
    call.target == market.network.chain().wrapped_native
        && call.data.starts_with(&withdrawCall::SELECTOR)
}
