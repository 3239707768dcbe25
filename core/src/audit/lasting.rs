//! Which of a certificate's answers are final, although they do not show so themselves.

use crate::certify::{Certificate, RECORDS_KEPT_SECONDS};
use crate::fetch::evidence::{Evidence, Outcome};
use crate::fetch::need::{Nodes, Orderbook};
use crate::protocol::network::Env;

/// By this time the API has linked every winner of an auction that it ever will.
const INDEXED_WITHIN_SECONDS: u64 = 86_400;

/// Vouches for what is final about a settlement whose block is finalized. It only reads answers
/// that the certificate has, and asks for nothing.
pub(super) fn vouch(
    evidence: &Evidence<'_>,
    nodes: Nodes,
    book: Orderbook,
    certificate: &Certificate,
) {
    let Some(age) = finalized_for(evidence, nodes, certificate) else { return };
    let hash = certificate.subject.tx_hash;
    let trace = nodes.trace(hash);
    if let Ok(Outcome::Found(_)) = evidence.peek(&trace) {
        evidence.vouch_for(&trace);
    }
    for book in Env::ALL.map(|env| Orderbook { env, ..book }) {
        let by_id = certificate.auction().map(|(_, id)| book.record(id));
        for record in by_id.into_iter().chain([book.record_by_tx(hash)]) {
            match evidence.peek(&record) {
                Ok(Outcome::Found(_)) if age > INDEXED_WITHIN_SECONDS => {
                    evidence.vouch_for(&record)
                }
                Ok(Outcome::Absent) if age > RECORDS_KEPT_SECONDS => evidence.vouch_for(&record),
                _ => {}
            }
        }
    }
    // An order that cannot be filled in parts has this trade and no other.
    let whole = certificate.ledger.iter();
    for entry in whole.filter(|it| it.signed.as_ref().is_some_and(|it| !it.partially_fillable)) {
        let trades = book.trades(entry.uid, 0);
        if let Ok(Outcome::Found(listed)) = evidence.peek(&trades)
            && let [only] = listed.as_slice()
            && only.tx_hash.0 == Some(hash)
            && (only.has_fees() || age > INDEXED_WITHIN_SECONDS)
        {
            evidence.vouch_for(&trades);
        }
    }
}

/// The seconds from the settlement to the newest finalized block. `None` unless it is finalized.
fn finalized_for(evidence: &Evidence<'_>, nodes: Nodes, certificate: &Certificate) -> Option<u64> {
    let block = certificate.subject.block_number?;
    let header = |tag: &str| evidence.peek(&nodes.header(tag)).ok()?.found();
    let finalized = header("finalized").filter(|it| it.number.small() >= Some(block))?;
    finalized.timestamp.small()?.checked_sub(header(&format!("{block:#x}"))?.timestamp.small()?)
}
