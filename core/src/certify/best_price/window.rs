//! Confirming a gap: one route must show it at every state from the auction's start to the
//! settlement, and must really work from the trader's account. It takes three round trips.

use std::collections::BTreeSet;

use alloy_primitives::{Bytes, U256};

use super::judge::{Doubt, Point};
use super::terms::{self, GasAllowance, Terms};
use crate::certify::gather::Case;
use crate::facts::pools::batch::{Reading, State};
use crate::facts::pools::moves::{self, Move};
use crate::facts::pools::rehearsal::{self, Mishap, Rehearsal};
use crate::facts::pools::{PoolState, Route, worse};
use crate::facts::settlement::link::AuctionLink;
use crate::fetch::evidence::{Outcome, Stop, together, unless_pending};

/// The most blocks of one auction at which a route is quoted again.
const MAX_BLOCKS: usize = 32;

type Confirming<T> = Result<T, Stop<Doubt>>;

/// A gap that held throughout.
pub(super) struct Confirmed {
    /// The block with the worst quote. Its gap is that of the worst state, even one inside a block.
    pub(super) point: Point,
    /// The route at each block that was quoted, in order.
    pub(super) quotes: Vec<(u64, Route)>,
}

/// `state` is that of the auction's first block, and `closest` the end with the smaller gap.
pub(super) fn confirm(
    state: State<'_, '_>,
    case: &Case<'_>,
    terms: &Terms,
    closest: &Point,
) -> Confirming<Confirmed> {
    let route = &closest.route;
    ensure(!shares_pools_in_transaction(case, terms, route), Doubt::SharedPools)?;
    let code = state.evidence.ask(&rehearsal::code(state.at(terms.last_block())));
    let moves = moves_before_settlement(state, case, terms, route)?;
    let code = code?;

    let state_of = |it: &Move| it.block.min(terms.last_block());
    let blocks: BTreeSet<_> =
        moves.iter().map(state_of).chain([terms.start_block, terms.last_block()]).collect();
    ensure(blocks.len() <= MAX_BLOCKS, Doubt::TooManyBlocks)?;
    let tried = together(
        blocks.iter().map(|block| unless_pending(try_at(state.at(*block), terms, route, code))),
    )?;
    let quotes = blocks.into_iter().zip(tried).map(|(block, route)| Ok((block, route?)));
    let quotes: Vec<_> = quotes.collect::<Result<_, _>>().map_err(Stop::Failed)?;
    ensure(agree(&quotes, closest, &moves, terms), Doubt::Contradictory)?;

    let kind = route.kind();
    let gap = |quoted| {
        terms
            .gap(quoted, route.gas(), GasAllowance::Most)
            .map_err(|error| Stop::Failed(error.into()))
    };
    let mut point = Point { gap: gap(route.quoted())?, ..*closest };
    let mut worst = route.quoted();
    for (index, &(block, route)) in quotes.iter().enumerate() {
        if worse(kind, route.quoted(), point.route.quoted()) != point.route.quoted() {
            point = Point { block, route, gap: gap(route.quoted())? };
        }
        // Of two pools, one may still stand as at this block while the other moves in the next.
        let next = quotes.get(index + 1).filter(|_| route.far.is_some()).map(|(next, _)| *next);
        let own = moves.iter().filter(|it| state_of(it) == block || Some(state_of(it)) == next);
        let inside = route.worst_during(&own.copied().collect::<Vec<_>>());
        worst = worse(kind, worst, inside.ok_or(Stop::Failed(Doubt::UnknownState))?);
    }
    ensure(point.gap.is_too_wide(), Doubt::MovedAt(point.block))?;
    point.gap = gap(worst)?;
    ensure(point.gap.is_too_wide(), Doubt::MovedInside)?;
    Ok(Confirmed { point, quotes })
}

fn ensure(holds: bool, otherwise: Doubt) -> Confirming<()> {
    if holds { Ok(()) } else { Err(Stop::Failed(otherwise)) }
}

/// Whether the settlement used the route's pools, and has a trader on another pair who may have.
fn shares_pools_in_transaction(case: &Case<'_>, terms: &Terms, route: &Route) -> bool {
    let own_pair = (terms.swap.sell, terms.swap.buy);
    let mut logs = case.execution.receipt.iter().flat_map(|receipt| &receipt.logs);
    case.fills.iter().any(|fill| !fill.is_liquidity() && terms::pair(case, fill) != own_pair)
        && logs.any(|log| route.hops().any(|hop| hop.pool.emitted(log)))
}

fn moves_before_settlement(
    state: State<'_, '_>,
    case: &Case<'_>,
    terms: &Terms,
    route: &Route,
) -> Confirming<Vec<Move>> {
    let all = moves::since(state, route, terms.landed_block)?;
    let mut moves = all.map_err(|cause| Stop::Failed(Doubt::NoLogs(cause)))?;
    let own_index = case.execution.receipt.and_then(|receipt| receipt.transaction_index);
    // A log whose place in the settlement's block is unknown counts as having come first.
    let is_later = |it: &Move| it.tx_index.zip(own_index).is_some_and(|(index, own)| index > own);
    moves.retain(|it| it.tx != case.hash && !(it.block == terms.landed_block && is_later(it)));
    let records = case.links.iter().filter_map(AuctionLink::matched);
    let of_auction: Vec<_> = records.flat_map(|matched| matched.record.settlements()).collect();
    ensure(moves.iter().all(|it| !of_auction.contains(&it.tx)), Doubt::SharedPools)?;
    Ok(moves)
}

/// The route at one block, if a trial from the trader's account bears its quote out.
fn try_at(
    state: State<'_, '_>,
    terms: &Terms,
    route: &Route,
    code: Outcome<'_, Bytes>,
) -> Confirming<Route> {
    fn quoted<T>(reading: Reading<Option<T>>, block: u64) -> Confirming<T> {
        let quote = unless_pending(reading)?.map_err(|error| Stop::Failed(error.into()))?;
        quote.ok_or(Stop::Failed(Doubt::NoRouteAt(block)))
    }
    let near = quoted(route.near.again(state, terms.swap.amount), state.block)?;
    let requoted = route.continued(state, near);
    let rehearsal = Rehearsal {
        route: &Route { near, ..*route },
        trader: terms.owner,
        amount: terms.own_amount(),
        wraps: if terms.is_eth_flow { terms.executed.sell } else { U256::ZERO },
    };
    let trial = rehearsal.run(state, code);
    let route = quoted(requoted, state.block)?;
    let has_excess =
        route.hops().any(|hop| matches!(hop.state, PoolState::V2 { has_excess: true, .. }));
    ensure(!has_excess, Doubt::Rebasing)?;

    let real = trial?.map_err(|mishap| Stop::Failed(Doubt::Trial(state.block, mishap)))?;
    let kind = route.kind();
    let promised = terms.share(route.quoted()).map_err(|error| Stop::Failed(error.into()))?;
    let got = real.surplus_side(kind);
    // A part of the whole moves the price less, and so may do better than its share.
    let is_part = terms.own_amount() != terms.swap.amount;
    let is_as_quoted = got == promised || (is_part && worse(kind, got, promised) == promised);
    let is_borne_out = is_as_quoted && real.fixed_side(kind) == terms.own_amount();
    ensure(is_borne_out, Doubt::Trial(state.block, Mishap::Differs))?;
    Ok(route)
}

/// Whether the node repeated the search's quote, and showed logs for any change in the quotes.
fn agree(quotes: &[(u64, Route)], closest: &Point, moves: &[Move], terms: &Terms) -> bool {
    let at = |wanted| quotes.iter().find(|(block, _)| *block == wanted).map(|(_, it)| it.quoted());
    let has_moved = moves.iter().any(|it| it.block <= terms.last_block());
    at(closest.block) == Some(closest.route.quoted())
        && (has_moved || at(terms.start_block) == at(terms.last_block()))
}
