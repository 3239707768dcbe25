//! What a fill cost its trader: each kind of fee, and any shortfall against the winning bid.

use alloy_primitives::U256;

use super::checks;
use super::gather::Case;
use crate::facts::fees::Fees;
use crate::facts::not_computable::NotComputable;
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::link::AuctionLink;
use crate::protocol::fees;
use crate::protocol::math::{self, MathError, Rounding};
use crate::protocol::order::{Amounts, Kind, Order};
use crate::protocol::score;

/// A fill may be this much worse than its bid by rounding alone.
const ROUNDING_ATOMS: u64 = 2;

/// Atoms of the order's surplus token, or why they are not known.
pub(super) type Amount = Result<U256, Unknown>;

/// Why a cost cannot be given. Its text completes "not computable: …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Unknown {
    #[error(transparent)]
    Fees(#[from] NotComputable),
    #[error(transparent)]
    Math(#[from] MathError),
    #[error(
        "without the order's app data, the protocol's and the partner's fees cannot be told apart"
    )]
    NoAppData,
    #[error("the partners' fees cannot be told apart")]
    UnsplitPartners,
    #[error("the solver's prices are in a call that could not be read")]
    UnreadCall,
    #[error("the solver's own prices leave no room for it")]
    NoRoom,
    #[error("there is no winning bid on record to compare with")]
    NoBid,
    #[error("the trade differs from the bid on record, and the data does not show why")]
    DoubtfulBid,
}

/// A fill's fees.
pub(super) struct Costs {
    pub(super) protocol: Amount,
    pub(super) partner: Amount,
    /// The protocol's and the partner's together.
    pub(super) policies: Amount,
    pub(super) network: Amount,
    pub(super) total: Amount,
}

impl Costs {
    /// `paid` is what the order's fee policies took.
    pub(super) fn new(
        fill: &Fill<'_>,
        order: &Order,
        paid: Result<Fees, NotComputable>,
        shortfall: Amount,
    ) -> Self {
        let paid = paid.as_ref().map_err(|reason| Unknown::Fees(*reason));
        let policies = paid.map(|fees| fees.total);
        // Without a bid there is no promise to fall short of.
        let shortfall = if shortfall == Err(Unknown::NoBid) { Ok(U256::ZERO) } else { shortfall };
        let (network, total) = if !order.fee_amount.is_zero() {
            // An order with a signed fee paid no other.
            let fee = signed_fee(fill, order.kind);
            (fee, fee)
        } else {
            match paid {
                Ok(fees) => {
                    let network = shortfall.and_then(|short| network_fee(fill, order, fees, short));
                    (network, network.and_then(|network| Ok(math::add(fees.total, network)?)))
                }
                Err(reason) => (Err(reason), shortfall.and_then(|short| left_after(fill, short))),
            }
        };
        Self {
            protocol: paid.and_then(|fees| fees.protocol().ok_or(Unknown::NoAppData)),
            partner: paid.and_then(|fees| fees.partner.ok_or(Unknown::NoAppData)),
            policies,
            network,
            total,
        }
    }

    /// Prices that show no fee at all may hide one, unless the fee policies say the same.
    pub(super) fn may_hide_fees(&self) -> bool {
        self.network.is_err() && self.total == Ok(U256::ZERO)
    }
}

/// The fee that the owner signed, which paid for gas until March 2024 (CIP-38). It is in the sell
/// token, so a sell order's is converted at the trade's own price: `⌊fee · bought / sold⌋`.
fn signed_fee(fill: &Fill<'_>, kind: Kind) -> Amount {
    let net = fill.trade.net();
    match kind {
        Kind::Sell => Ok(math::wide_mul_div_down(fill.trade.fee, net.buy, net.sell)?),
        Kind::Buy => Ok(fill.trade.fee),
    }
}

/// The gap between the solver's uniform prices and the trade's own, less `explained`.
fn left_after(fill: &Fill<'_>, explained: U256) -> Amount {
    let encoded = fill.encoded.ok_or(Unknown::UnreadCall)?;
    encoded.network_fee(explained).map_err(|_| Unknown::NoRoom)
}

/// The network fee as it was bid. A shortfall also lowers the fees that are a share of the surplus,
/// and neither amount went on gas, so the policies are read back from the amounts that were due.
fn network_fee(fill: &Fill<'_>, order: &Order, paid: &Fees, shortfall: U256) -> Amount {
    if shortfall.is_zero() {
        return left_after(fill, paid.total);
    }
    let due = fill.trade.net().improved_by(order.kind, shortfall)?;
    let policies: Vec<_> = paid.charged.iter().map(|(policy, _)| *policy).collect();
    let as_bid = fees::read_back(&score::Fill::of(order, due), &policies, Rounding::Nearest)?;
    left_after(fill, math::add(score::total(as_bid), shortfall)?)
}

/// How much worse each of the case's fills was than the winning bid's price, in their order. A
/// shortfall is a claim on the solver, so it is given only where the checks prove the bid broken.
pub(super) fn shortfalls(case: &Case<'_>) -> Vec<Amount> {
    let links: Vec<_> =
        case.links.iter().map(|link| (link, checks::is_bid_broken(case, link))).collect();
    let shortfall = |fill: &Fill<'_>| {
        let own = links.iter().find(|(link, _)| link.positions.contains(&fill.position));
        let (link, is_broken) = own.ok_or(Unknown::NoBid)?;
        match gap_to_bid(case, link, fill)? {
            gap if gap <= U256::from(ROUNDING_ATOMS) => Ok(U256::ZERO),
            gap if *is_broken => Ok(gap),
            _ => Err(Unknown::DoubtfulBid),
        }
    };
    case.fills.iter().map(shortfall).collect()
}

/// Whether less of the fill's order was settled than the winning bid holds.
pub(super) fn is_smaller_than_bid(
    case: &Case<'_>,
    link: &AuctionLink<'_>,
    fill: &Fill<'_>,
) -> bool {
    promised_and_settled(case, link, fill)
        .is_ok_and(|(kind, promised, settled)| settled.fixed_side(kind) < promised.fixed_side(kind))
}

/// The kind of the fill's order, and its totals in the winning bid and in the settlement.
fn promised_and_settled(
    case: &Case<'_>,
    link: &AuctionLink<'_>,
    fill: &Fill<'_>,
) -> Result<(Kind, Amounts, Amounts), Unknown> {
    let uid = fill.trade.uid;
    let kind = fill.order.as_ref().ok_or(NotComputable::UnknownOrder)?.kind;
    let bids = &link.matched().ok_or(Unknown::NoBid)?.bids;
    let offers = bids.iter().flat_map(|bid| &bid.orders).filter(|order| order.uid == Some(uid));
    let offers = offers.map(|order| order.executed).collect::<Option<Vec<_>>>();
    let offers = offers.filter(|offers| !offers.is_empty()).ok_or(Unknown::NoBid)?;
    let promised = offers.into_iter().try_fold(Amounts::default(), Amounts::plus)?;
    let settled = case
        .fills_of(link)
        .into_iter()
        .filter(|other| other.trade.uid == uid)
        .try_fold(Amounts::default(), |sum, other| sum.plus(other.trade.executed))?;
    Ok((kind, promised, settled))
}

/// An order may be filled more than once in a bid. Its totals are compared, and each fill bears the
/// gap in proportion to its size.
fn gap_to_bid(case: &Case<'_>, link: &AuctionLink<'_>, fill: &Fill<'_>) -> Amount {
    let (kind, promised, settled) = promised_and_settled(case, link, fill)?;
    let due = promised.limit_for(kind, settled).map_err(|_| Unknown::NoBid)?;
    let gap = match kind {
        Kind::Sell => due.saturating_sub(settled.buy),
        Kind::Buy => settled.sell.saturating_sub(due),
    };
    if gap.is_zero() {
        return Ok(gap);
    }
    let size = fill.trade.executed.fixed_side(kind);
    Ok(math::wide_mul_div_down(gap, size, settled.fixed_side(kind))?)
}
