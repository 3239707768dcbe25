//! Whether each wrapper that an order requires ran around its settlement, with the signed data (CIP-81).

use crate::certify::data::{ListedWrapper, WrapperStatus};
use crate::certify::gather::Case;
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::route::Settlement;
use crate::protocol::hooks::{WRAPPERS_SINCE, wrapper_chain, wrapper_chain_of_transaction};
use crate::wire::app_data::Wrapper;
use crate::wire::node::Frame;

/// What became of the wrappers that one fill may not do without.
pub(super) fn of_fill(
    case: &Case<'_>,
    fill: &Fill<'_>,
    settlement: &Settlement<'_>,
    wrappers: &[Wrapper],
) -> Vec<ListedWrapper> {
    let mined_at = case.block.timestamp;
    if fill.is_liquidity() || mined_at.is_some_and(|time| time < WRAPPERS_SINCE) {
        return Vec::new();
    }
    // An EthFlow order's document may have reached the orderbook too late to be passed to solvers.
    let is_surely_owed = mined_at.is_some()
        && !fill.is_eth_flow()
        && fill.record.and_then(|record| record.lists(fill.trade.uid)) == Some(true);
    let listed = |wrapper: &Wrapper| {
        let status = match status(case, settlement, wrapper) {
            WrapperStatus::Skipped if !is_surely_owed => WrapperStatus::Unconfirmed,
            status => status,
        };
        ListedWrapper { uid: fill.trade.uid, address: wrapper.address, status }
    };
    wrappers.iter().filter(|wrapper| !wrapper.is_omittable).map(listed).collect()
}

fn status(case: &Case<'_>, settlement: &Settlement<'_>, wrapper: &Wrapper) -> WrapperStatus {
    let tx = case.execution.tx;
    if tx.to == Some(settlement.contract.address()) {
        return WrapperStatus::Skipped;
    }
    let signed = (wrapper.address, wrapper.data.clone());
    let chain = tx.to.and_then(|to| wrapper_chain_of_transaction(to, &tx.input));
    let is_in_input = chain.is_some_and(|chain| chain.contains(&signed));
    let Some((root, traced)) = case.route.trace.zip(settlement.traced.as_ref()) else {
        return if is_in_input { WrapperStatus::Included } else { WrapperStatus::Unconfirmed };
    };
    let is_given_its_data = |frame: &Frame| {
        frame.to == Some(wrapper.address)
            && wrapper_chain(wrapper.address, &frame.input)
                .is_some_and(|chain| chain.first() == Some(&signed))
            && frame.any(&|inner| std::ptr::eq(inner, traced.frame))
    };
    if root.any(&is_given_its_data) {
        WrapperStatus::Ran
    } else if is_in_input || root.any(&|frame| frame.to == Some(wrapper.address)) {
        WrapperStatus::Unconfirmed
    } else {
        WrapperStatus::Skipped
    }
}
