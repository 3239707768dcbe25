//! The second step: each listed fill, as its certificate shows it.

use alloy_primitives::{I256, U256};

use super::found::ListedFill;
use super::model::{Cost, Costs, Fill};
use crate::certify::ledger::Entry;
use crate::certify::money::{Comparison, Figure, Money};
use crate::certify::{self, Certificate, Outcome};
use crate::protocol::order::Amounts;
use crate::text::{Decimal, short};

/// What came of certifying one listed fill.
pub(crate) enum Certified {
    /// The order's trades in that transaction.
    Fills(Vec<Fill>),
    /// The chain contradicts the listing, as this sentence says.
    Refuted(String),
}

impl Certified {
    /// The listing's own trades, with why they have no certificate.
    pub(crate) fn unchecked(listed: &ListedFill, why: &str) -> Self {
        let fill = |amounts: &Amounts| Fill {
            tx_hash: listed.tx,
            order_uid: listed.uid,
            block_number: listed.block,
            time: None,
            sold: Decimal(amounts.sell),
            received: Decimal(amounts.buy),
            verdict: None,
            summary: format!("Not checked: {why}."),
            outcome: Outcome::Unknown,
            solver: None,
            solver_name: None,
            value_usd: None,
            usd_source: None,
            costs: None,
            best_price: None,
            warnings: Vec::new(),
            paid_out: amounts.buy,
        };
        Self::Fills(listed.trades.iter().map(fill).collect())
    }
}

/// The trades that the certificate shows of a listed fill.
pub(crate) fn certified_fills(
    listed: &ListedFill,
    result: Result<&Certificate, &certify::Error>,
) -> Certified {
    let refuted = |fact: &str| {
        let tx = short(listed.tx);
        Certified::Refuted(format!(
            "CoW's API lists a fill in transaction {tx}, but {fact}. It is left out."
        ))
    };
    let certificate = match result {
        Ok(certificate) => certificate,
        Err(certify::Error::OrderNotInTransaction { .. }) => {
            return refuted("the node shows no trade of the order there");
        }
        Err(error) => return Certified::unchecked(listed, &error.to_string()),
    };
    let own = certificate.ledger.iter().filter(|entry| entry.uid == listed.uid);
    let fills: Vec<_> = own.map(|entry| fill(certificate, entry)).collect();
    match certificate.subject.status_ok {
        _ if !fills.is_empty() => Certified::Fills(fills),
        Some(false) => refuted("the node reports that it reverted"),
        _ => Certified::unchecked(listed, "the node did not give the transaction's logs"),
    }
}

fn fill(certificate: &Certificate, entry: &Entry) -> Fill {
    let subject = &certificate.subject;
    let outcome = certificate.outcomes.iter().find(|it| it.uid == entry.uid);
    let own =
        certificate.warnings.iter().filter(|it| it.order_uid.is_none_or(|uid| uid == entry.uid));
    Fill {
        tx_hash: subject.tx_hash,
        order_uid: entry.uid,
        block_number: subject.block_number,
        time: subject.block_time.clone(),
        sold: entry.executed_sell,
        received: entry.received,
        verdict: Some(certificate.overall),
        summary: certificate.summary.clone(),
        outcome: outcome.map_or(Outcome::Unknown, |it| it.outcome),
        solver: subject.solver,
        solver_name: None,
        value_usd: entry.value_usd,
        usd_source: entry.usd_source,
        costs: entry.money.as_ref().map(Costs::of),
        best_price: entry.best_price.clone(),
        warnings: own.map(|warning| warning.sentence.clone()).collect(),
        paid_out: entry.executed_buy.0,
    }
}

impl Costs {
    /// What one trade cost.
    pub(crate) fn of(money: &Money) -> Self {
        let before_fees = money.before_fees.map(|atoms| atoms.0);
        let cost = |figure: &Figure| {
            let atoms: U256 = figure.atoms?.0;
            Some(Cost::new(I256::try_from(atoms).ok()?, figure.usd, before_fees, 1))
        };
        let gain = |it: &Comparison| {
            Cost::new(it.advantage_atoms.0, it.advantage_usd, Some(it.atoms.0), 1)
        };
        Self {
            total_fee: before_fees.and_then(|_| cost(&money.total_fee)),
            protocol_fee: cost(&money.protocol_fee),
            partner_fee: cost(&money.partner_fee),
            network_fee: cost(&money.network_fee),
            shortfall: cost(&money.shortfall),
            against_quote: money.quote.as_ref().map(gain),
            against_quote_before_fees: money.quote_before_fees.as_ref().map(gain),
            fees_estimated: money.fees_estimated,
        }
    }
}
