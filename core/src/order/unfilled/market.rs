//! How far an order's limit was from the market.

use super::{Cause, Diagnosis, Unfilled};
use crate::protocol::math::native_value;
use crate::protocol::order::{Amounts, Kind};
use crate::text::{BasisPoints, count};
use crate::wire::competition::Record;

const AT_MARKET: BasisPoints = BasisPoints::whole(0);

/// How much more the limit asks for than a trade at `rate` would give.
fn excess(limits: Amounts, rate: Amounts) -> Option<BasisPoints> {
    BasisPoints::change(rate.limit_for(Kind::Sell, limits).ok()?, limits.buy)
}

/// Compares the limit with the prices of `records`, or else with the order's own quote. The limit
/// is no cause if a solver offered to meet it, which `has_bids` says.
pub(super) fn judge(
    unfilled: &Unfilled,
    records: &[&Record],
    has_bids: bool,
    diagnosis: &mut Diagnosis,
) {
    let order = &unfilled.piece.order;
    let network = unfilled.found.place.network;
    let against = |record: &&Record| {
        let value = |atoms, token| native_value(atoms, record.price(network, token)?).ok();
        let sold = value(order.limits.sell, order.sell_token)?;
        BasisPoints::change(sold, value(order.limits.buy, order.buy_token)?)
    };
    let excesses: Vec<_> = records.iter().filter_map(against).collect();
    let quote = unfilled.piece.listed.as_ref().and_then(|listed| listed.quote.0).map(|it| it.0);
    let over_quote =
        quote.and_then(|it| excess(order.limits, Amounts { sell: it.sell, buy: it.buy }));
    let over_net_quote = quote.and_then(|it| excess(order.limits, it.net(order.kind).ok()?));
    let auctions = count(excesses.len(), "auction");
    let (is_off_market, sentence) = match (excesses.iter().min(), over_quote, over_net_quote) {
        (Some(least), ..) if *least > AT_MARKET => {
            let least = least.percent();
            (
                true,
                format!(
                    "Its limit asked for {least} more than the market price, at the closest in the {auctions} looked at."
                ),
            )
        }
        (None, Some(over), _) if over > AT_MARKET => (
            true,
            format!(
                "When it was placed, its limit asked for {} more than the market price in its quote.",
                over.percent()
            ),
        ),
        (_, Some(over), Some(net)) if over <= AT_MARKET && net > AT_MARKET => {
            let net = net.percent();
            (
                true,
                format!(
                    "Its limit left no room for the network fee: when it was placed, it asked for {net} more than the market price after that fee."
                ),
            )
        }
        (Some(least), ..) => {
            let room = least.percent();
            (
                false,
                format!(
                    "In the {auctions} looked at, its limit left up to {room} of room below the market price, for fees and price impact."
                ),
            )
        }
        (None, Some(over), _) => (
            false,
            format!(
                "When it was placed, its limit left {} of room below its quote, for fees.",
                over.percent()
            ),
        ),
        (None, None, _) => {
            return diagnosis.missed(
                "How its limit compared with the market: no price of that time was found.",
            );
        }
    };
    if is_off_market && !has_bids {
        diagnosis.because(Cause::LimitOffMarket, sentence);
    } else {
        diagnosis.saw(sentence);
    }
}
