//! One trade against the best routes at the first and the last block of its auction.
//!
//! Under the rule the solver may name any state from the auction's start to its settlement. So one
//! block without a gap is a pass, and a claim needs a gap at every state.

use alloy_primitives::U256;

use super::Scope;
use super::terms::{Gap, GasAllowance, Terms, Unchecked};
use super::window::{self, Confirmed};
use crate::certify::gather::Case;
use crate::facts::pools::Route;
use crate::facts::pools::batch::{State, Unreadable};
use crate::facts::pools::rehearsal::Mishap;
use crate::facts::pools::search::{Found, Search};
use crate::fetch::evidence::{Pending, Stop, together, unless_pending};
use crate::protocol::math::MathError;

/// A route at a block, beside the trade.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) block: u64,
    pub(super) route: Route,
    pub(super) gap: Gap,
}

/// How one trade's price stands.
pub(super) enum Judgement {
    Meets(Box<Terms>, Point),
    Below(Box<Terms>, Confirmed),
    Uncertain(Box<Terms>, Point, Doubt),
    NotChecked(Unchecked),
}

/// Why a trade neither meets the baseline nor is shown to be below it. It completes "…, but".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Doubt {
    #[error("{0}")]
    OfTrade(&'static str),
    #[error("a pool that could have offered more needs more gas to quote than the node gives")]
    UnquotedPool,
    #[error("the network fee that the solver declared would explain it")]
    NetworkFee,
    #[error("the gas of the whole transaction would explain it")]
    Gas,
    #[error(
        "the pools could not have taken the trade at block {0}, and the solver may name that block"
    )]
    NoRouteAt(u64),
    #[error(
        "the price moved: there was no such gap at block {0}, and the solver may name that block"
    )]
    MovedAt(u64),
    #[error(
        "the price moved inside a block far enough to close the gap, and the solver may name that moment"
    )]
    MovedInside,
    #[error(
        "a pool changed inside a block in a way that cannot be quoted, and the solver may name that moment"
    )]
    UnknownState,
    #[error("the pools changed in too many blocks to quote each")]
    TooManyBlocks,
    #[error(
        "another trade of the same auction used the same pools, and both could not have had their price"
    )]
    SharedPools,
    #[error(
        "a pool held more than its reserves, as it would of a token whose balances change by themselves"
    )]
    Rebasing,
    #[error("the node gave no logs to show how the pools moved ({0})")]
    NoLogs(String),
    #[error("the node's answers on the pools contradict each other")]
    Contradictory,
    #[error("a trial of the swap at block {0} {1}")]
    Trial(u64, Mishap),
    #[error(transparent)]
    State(#[from] Unreadable),
    #[error(transparent)]
    Math(#[from] MathError),
}

/// `state` is that of the auction's first block.
pub(super) fn judge(
    state: State<'_, '_>,
    case: &Case<'_>,
    scope: &Scope,
    terms: Terms,
) -> Result<Judgement, Pending> {
    let gas_cost = |gas| terms.gas_cost(gas).unwrap_or(U256::MAX);
    let search = Search {
        exchanges: terms.exchanges,
        balancer: scope.balancer(),
        swap: terms.swap,
        gas_cost: &gas_cost,
    };
    let mut blocks = vec![terms.last_block(), terms.start_block];
    blocks.dedup();
    let searched =
        together(blocks.iter().map(|block| unless_pending(search.run(state.at(*block)))))?;
    let ends: Vec<_> = blocks.into_iter().zip(searched).collect();
    let points = match points(&terms, &ends) {
        Ok(points) => points,
        Err(reason) => return Ok(Judgement::NotChecked(reason)),
    };
    let passes =
        points.iter().filter(|(point, is_complete)| *is_complete && !point.gap.is_too_wide());
    if let Some((point, _)) = passes.min_by_key(|(point, _)| point.gap.atoms) {
        return Ok(Judgement::Meets(Box::new(terms), *point));
    }
    if let Some(error) = ends.iter().find_map(|(_, found)| found.as_ref().err()) {
        return Ok(Judgement::NotChecked(error.clone().into()));
    }
    let Some(&(closest, _)) = points.iter().min_by_key(|(point, _)| point.gap.atoms) else {
        return Ok(Judgement::NotChecked(Unchecked::NoRoute));
    };
    let confirmed = match doubt_at_ends(&terms, &ends, &closest) {
        Some(doubt) => Err(Stop::Failed(doubt)),
        None => window::confirm(state, case, &terms, &closest),
    };
    Ok(match unless_pending(confirmed)? {
        Ok(confirmed) => Judgement::Below(Box::new(terms), confirmed),
        Err(doubt) => Judgement::Uncertain(Box::new(terms), closest, doubt),
    })
}

/// How the search at each block ended.
type Ends = [(u64, Result<Found, Unreadable>)];

/// Each route that was found, with whether its search was complete.
fn points(terms: &Terms, ends: &Ends) -> Result<Vec<(Point, bool)>, Unchecked> {
    let mut points = Vec::new();
    for (block, found) in ends {
        if let Ok(Found { route: Some(route), is_complete }) = *found {
            if !terms.is_price_believable(route.quoted()) {
                return Err(Unchecked::NoPrice);
            }
            let gap = terms.gap(route.quoted(), route.gas(), GasAllowance::Least)?;
            points.push((Point { block: *block, route, gap }, is_complete));
        }
    }
    Ok(points)
}

/// What rules out a claim before any more is asked. `closest` has the smallest gap.
fn doubt_at_ends(terms: &Terms, ends: &Ends, closest: &Point) -> Option<Doubt> {
    if !closest.gap.is_too_wide() {
        return Some(Doubt::UnquotedPool);
    }
    if let Some((block, _)) =
        ends.iter().find(|(_, found)| found.as_ref().is_ok_and(|it| it.route.is_none()))
    {
        return Some(Doubt::NoRouteAt(*block));
    }
    let excused = match terms.gap(closest.route.quoted(), closest.route.gas(), GasAllowance::Most) {
        Ok(gap) if gap.is_too_wide() => None,
        Ok(gap) if gap.comparison.gas == terms.network_fee => Some(Doubt::NetworkFee),
        Ok(_) => Some(Doubt::Gas),
        Err(error) => Some(error.into()),
    };
    terms.doubt.map(Doubt::OfTrade).or(excused)
}
