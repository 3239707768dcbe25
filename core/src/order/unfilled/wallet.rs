//! What the owner had to provide: a signature, the tokens, and an approval.

use alloy_primitives::{Address, U256};

use super::{Cause, Diagnosis, Life, Unfilled};
use crate::fetch::evidence::{Evidence, Pending};
use crate::order::Status;
use crate::protocol::order::{Balance, Scheme};
use crate::protocol::placement::{REFUNDED, abi};
use crate::wire::app_data::AppData;

/// The moment whose state was read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    /// The order is live, and this is the newest block.
    Now,
    /// The last block in which the order could trade.
    Expiry,
    /// The order has expired, and the node has only today's state.
    Afterwards,
}

/// Reads at the moment that matters, or else at the head. `read` takes the block.
fn at_best_moment<T>(
    unfilled: &Unfilled,
    life: Option<Life>,
    read: impl Fn(Option<u64>) -> Result<Option<T>, Pending>,
) -> Result<Option<(T, Moment)>, Pending> {
    if unfilled.is_live() {
        return Ok(read(None)?.map(|state| (state, Moment::Now)));
    }
    if let Some(life) = life
        && let Some(state) = read(Some(life.last))?
    {
        return Ok(Some((state, Moment::Expiry)));
    }
    Ok(read(None)?.map(|state| (state, Moment::Afterwards)))
}

/// Whether an order that is signed by a transaction ever got one.
pub(super) fn signature(
    evidence: &Evidence<'_>,
    unfilled: &Unfilled,
    life: Option<Life>,
) -> Result<Diagnosis, Pending> {
    let Unfilled { found, piece, .. } = unfilled;
    let mut diagnosis = Diagnosis::default();
    if piece.listed.as_ref().and_then(|listed| listed.signing_scheme.0) != Some(Scheme::PreSign) {
        return Ok(diagnosis);
    }
    let read = |block| {
        let call = abi::preSignatureCall { orderUid: piece.uid.0.into() };
        found.place.word(evidence, found.contract.address(), call, block)
    };
    let is_signed = at_best_moment(unfilled, life, read)?.map(|(word, _)| !word.is_zero());
    let is_pending = unfilled.status == Status::PresignaturePending;
    match is_signed {
        Some(true) if is_pending => {
            diagnosis.saw("It is signed on the chain, although CoW's API has not yet noticed.");
        }
        Some(true) => diagnosis.saw("It was signed on the chain."),
        None if !is_pending => diagnosis.missed("Whether it was signed on the chain: the node did not tell."),
        _ if !unfilled.fills.is_empty() => {
            diagnosis.because(Cause::NeverSigned, "Its owner took the signature back.");
        }
        _ => diagnosis.because(
            Cause::NeverSigned,
            "It was never signed, or its signature was taken back. Such an order needs a transaction from its owner; in a Safe, that must be confirmed and executed.",
        ),
    }
    Ok(diagnosis)
}

/// Whether the owner held the sell token, and had allowed the protocol to take it.
pub(super) fn funds(
    evidence: &Evidence<'_>,
    unfilled: &Unfilled,
    life: Option<Life>,
) -> Result<Diagnosis, Pending> {
    let Unfilled { found, piece, .. } = unfilled;
    let order = &piece.order;
    let mut diagnosis = Diagnosis::default();
    if piece.is_eth_flow() {
        return Ok(diagnosis);
    }
    if order.sell_balance != Balance::Erc20 {
        diagnosis.missed("The owner's funds, which are drawn through Balancer's vault.");
        return Ok(diagnosis);
    }
    let holder = piece.uid.owner();
    let spender = found.contract.vault_relayer();
    let read = |block| {
        let token = order.sell_token;
        let balance = found.place.word(evidence, token, abi::balanceOfCall { holder }, block);
        let allowance =
            found.place.word(evidence, token, abi::allowanceCall { holder, spender }, block);
        Ok(balance?.zip(allowance?))
    };
    match at_best_moment(unfilled, life, read)? {
        Some(((balance, allowance), moment)) => {
            judge_funds(unfilled, [balance, allowance], moment, &mut diagnosis)
        }
        None => diagnosis.missed("The owner's balance and approval: the node did not tell."),
    }
    Ok(diagnosis)
}

fn judge_funds(
    unfilled: &Unfilled,
    [balance, allowance]: [U256; 2],
    moment: Moment,
    diagnosis: &mut Diagnosis,
) {
    let order = &unfilled.piece.order;
    let token = &unfilled.found.sell_token;
    let rest = order.limits.sell.saturating_add(order.fee_amount).saturating_sub(unfilled.sold);
    let (when, is, needs) = match moment {
        Moment::Now => ("The", "is", "needs"),
        Moment::Expiry => ("When the order expired, the", "was", "needed"),
        Moment::Afterwards => ("Today the", "is", "needed"),
    };
    let funds = [
        (Cause::NoBalance, "balance", balance),
        (Cause::NoApproval, "approval for CoW Protocol", allowance),
    ];
    for (cause, what, amount) in funds.into_iter().filter(|(.., amount)| *amount < rest) {
        let (has, rest) = (token.amount(amount), token.amount(rest));
        let fact = format!("{when} wallet's {what} {is} {has}, and the order {needs} {rest}.");
        if order.partially_fillable && !amount.is_zero() {
            diagnosis.saw(format!("{fact} It could still fill that far."));
        } else if may_be_funded_later(unfilled, cause) {
            diagnosis.saw(format!("{fact} A call that comes with the order may supply that."));
        } else if moment == Moment::Afterwards {
            diagnosis
                .because(cause, format!("{fact} That is the likely cause, if it was so then."));
        } else {
            diagnosis.because(cause, fact);
        }
    }
    if balance.min(allowance) >= rest {
        diagnosis.saw(format!("{when} wallet's {} {is} enough, and approved.", token.name()));
    }
    match moment {
        Moment::Now => {}
        Moment::Expiry => diagnosis.missed("The wallet's funds earlier in the order's life."),
        Moment::Afterwards => diagnosis.missed(
            "The wallet's funds while the order was open: that takes a node that keeps old state.",
        ),
    }
}

/// Whether a hook, a flash loan or a wrapper could supply what is lacking, in the settlement itself.
fn may_be_funded_later(unfilled: &Unfilled, lack: Cause) -> bool {
    /// The selectors of EIP-2612's and DAI's `permit`, which give an approval and no tokens.
    const PERMITS: [[u8; 4]; 2] = [[0xd5, 0x05, 0xac, 0xcf], [0x8f, 0xcb, 0xaf, 0x0c]];
    let piece = &unfilled.piece;
    let Some(listed) = &piece.listed else { return false };
    let Some(data) = listed.verified_app_data(&piece.order).and_then(AppData::parse) else {
        return listed.interactions.0.as_ref().is_some_and(|calls| !calls.pre.is_empty());
    };
    // A flash loan reaches the owner through a hook or a wrapper.
    let may_supply =
        |call: &[u8]| lack == Cause::NoApproval || !PERMITS.iter().any(|it| call.starts_with(it));
    !data.wrappers.is_empty() || data.hooks.pre.iter().any(|hook| may_supply(&hook.call_data))
}

/// What became of the coins that were deposited for an EthFlow order that has ended.
pub(super) fn deposit(evidence: &Evidence<'_>, unfilled: &Unfilled) -> Result<Diagnosis, Pending> {
    let Unfilled { found, piece, .. } = unfilled;
    let mut diagnosis = Diagnosis::default();
    if !piece.is_eth_flow() || unfilled.is_live() {
        return Ok(diagnosis);
    }
    let contract = piece.uid.owner();
    let entry = found.place.word(
        evidence,
        contract,
        abi::ordersCall { digest: piece.uid.digest() },
        None,
    )?;
    let user = entry.map(|word| Address::from_word(word.into())).filter(|user| !user.is_zero());
    let refund = piece.listed.as_ref().and_then(|listed| listed.ethflow_data.0?.refund_tx_hash.0);
    let whole = piece.order.limits.sell.saturating_add(piece.order.fee_amount);
    let rest = found.sell_token.amount(whole.saturating_sub(unfilled.sold));
    let place = refund.map_or_else(String::new, |hash| format!(" in transaction {hash}"));
    let is_refund_listed = refund.is_some() || piece.listed_status() == Some("cancelled");
    match user {
        Some(REFUNDED) => diagnosis.because(Cause::Refunded, format!("The unsold {rest} was refunded{place}.")),
        _ if is_refund_listed => {
            let doubt = if user.is_some() { ", but the node does not show it yet" } else { "" };
            let sentence = format!("CoW's API reports that the unsold {rest} was refunded{place}{doubt}.");
            diagnosis.because(Cause::Refunded, sentence);
        }
        Some(_) => diagnosis.warnings.push(format!(
            "The unsold {rest} has not been paid back, and is still in the EthFlow contract {contract:#x}. Anyone can call its invalidateOrder with this order, which sends it to the trader."
        )),
        None => diagnosis.missed("Whether the deposit was paid back: the node did not tell."),
    }
    Ok(diagnosis)
}
