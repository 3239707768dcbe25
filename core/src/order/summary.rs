//! The last step: the report, and the sentence that leads it.

use alloy_primitives::U256;

use super::model::{Costs, PartStatus, Report, SCHEMA_VERSION, Status, Terms, Totals, TwapTerms};
use super::totals::Progress;
use super::unfilled::Diagnosis;
use crate::certify::best_price::totals::PriceTotals;
use crate::certify::{Target, Verdict};
use crate::facts::dollars::Usd;
use crate::fetch::tokens::Token;
use crate::protocol::order::{Amounts, Kind};
use crate::text::{Decimal, count, significant, utc};
use crate::wire::app_data::AppData;

impl Progress {
    pub(crate) fn into_report(self, diagnosis: Diagnosis) -> Report {
        let found = &self.found;
        let network = found.place.network;
        let uid = found.asked.uid;
        let total = self.total();
        let fraction = self.filled_of().filter(|(_, size)| !size.is_zero());
        let fraction = fraction.map(|(filled, size)| f64::from(filled.min(size)) / f64::from(size));
        let verdicts = self.fills.iter().map(|fill| fill.verdict.unwrap_or(Verdict::Uncertain));
        let is_in_doubt = self.has_unlisted_fills || total.is_none() || !self.warnings.is_empty();
        let sentences: Vec<_> = diagnosis.reasons.iter().map(|it| it.sentence.as_str()).collect();
        let twap = self.twap_terms();
        let totals = self.totals();
        let best_price = self.price_totals(&totals.token);
        let price_flag = if best_price.is_some() { " --best-price" } else { "" };
        Report {
            schema_version: SCHEMA_VERSION.to_owned(),
            summary: self.summary(fraction, twap.as_ref()),
            status: self.status(),
            uid,
            network,
            chain_id: network.chain_id(),
            env: found.env,
            verdict: verdicts.chain(is_in_doubt.then_some(Verdict::Uncertain)).max(),
            sold: total.map(|it| Decimal(it.sell)),
            received: total.map(|it| Decimal(it.buy)),
            filled_fraction: fraction,
            average_price: total.and_then(|total| self.price(total)),
            unfilled_reason: (!sentences.is_empty()).then(|| sentences.join(" ")),
            unfilled_causes: diagnosis.reasons,
            terms: self.terms(),
            totals,
            best_price,
            twap,
            warnings: [diagnosis.warnings, self.all_warnings()].concat(),
            looked_at: diagnosis.looked_at,
            not_looked_at: diagnosis.not_looked_at,
            reproduce: format!(
                "cowitness order --network {network} {}{price_flag}",
                self.subject()
            ),
            tool_version: crate::VERSION.to_owned(),
            disclaimer: crate::DISCLAIMER.to_owned(),
            fills: self.fills,
            parts: self.parts,
        }
    }

    /// The words that lead to this report again. A transaction may tell more of a TWAP than a uid.
    fn subject(&self) -> String {
        match (self.found.target, &self.found.schedule) {
            (Target::Transaction { tx }, Some(_)) => tx.to_string(),
            (Target::Fill { tx, order }, Some(_)) => format!("{tx} --order {order}"),
            _ => self.found.asked.uid.to_string(),
        }
    }

    /// `None` unless some fill was compared with public pools.
    fn price_totals(&self, token: &Token) -> Option<PriceTotals> {
        let mut totals = PriceTotals::default();
        for fill in &self.fills {
            match &fill.best_price {
                Some(check) => {
                    totals.add(self.found.place.network, fill.tx_hash, Some(token), check)
                }
                None => totals.not_checked += 1,
            }
        }
        self.fills.iter().any(|fill| fill.best_price.is_some()).then_some(totals)
    }

    fn price(&self, amounts: Amounts) -> Option<String> {
        self.found.sell_token.price_in(amounts.sell, &self.found.buy_token, amounts.buy)
    }

    fn terms(&self) -> Terms {
        let found = &self.found;
        let piece = &found.asked;
        let order = &piece.order;
        let owner = piece.uid.owner();
        let listed = found.pieces.iter().find_map(|piece| piece.listed.as_ref());
        let (parts, created, expires) = match &found.schedule {
            Some(schedule) => {
                let twap = &schedule.twap;
                let end = schedule.start.and_then(|start| twap.valid_to(start, twap.parts - 1));
                (twap.parts, schedule.start, end.map(u64::from))
            }
            None => (1, listed.and_then(|listed| listed.created()), piece.expires()),
        };
        let whole = |amount: U256| Decimal(amount.saturating_mul(U256::from(parts)));
        let document = listed.and_then(|listed| listed.verified_app_data(order));
        Terms {
            kind: order.kind,
            sell_token: found.sell_token.clone(),
            buy_token: found.buy_token.clone(),
            sell_amount: whole(order.limits.sell),
            buy_amount: whole(order.limits.buy),
            limit_price: self.price(order.limits),
            partially_fillable: order.partially_fillable,
            owner,
            trader: if piece.is_eth_flow() {
                listed.and_then(|it| it.onchain_user.0)
            } else {
                Some(owner)
            },
            receiver: order.payee(owner),
            eth_flow: piece.is_eth_flow(),
            created: created.map(utc),
            expires: expires.map(utc),
            app_code: document.and_then(AppData::parse).and_then(|data| data.app_code),
        }
    }

    fn twap_terms(&self) -> Option<TwapTerms> {
        let twap = &self.found.schedule.as_ref()?.twap;
        let unplaced = twap.parts.saturating_sub(self.parts.len() as u32);
        Some(TwapTerms {
            id: twap.id,
            parts: twap.parts,
            part_sell_amount: Decimal(self.found.asked.order.limits.sell),
            interval_seconds: twap.interval,
            filled: self.count(PartStatus::Filled),
            missed: self.count(PartStatus::Missed),
            open: self.count(PartStatus::Open),
            to_come: self.count(PartStatus::ToCome),
            cancelled: self.count(PartStatus::Cancelled),
            unknown: self.count(PartStatus::Unknown) + unplaced,
        })
    }

    fn totals(&self) -> Totals {
        let found = &self.found;
        let costs: Vec<_> = self.fills.iter().filter_map(|fill| fill.costs.as_ref()).collect();
        let value =
            self.fills.iter().try_fold(Usd::default(), |sum, it| sum.checked_add(it.value_usd?));
        Totals {
            token: match found.asked.order.kind {
                Kind::Sell => found.buy_token.clone(),
                Kind::Buy => found.sell_token.clone(),
            },
            value_usd: value.filter(|_| !self.has_unlisted_fills && self.total().is_some()),
            costs: Costs::sum(&costs),
        }
    }

    fn all_warnings(&self) -> Vec<String> {
        let found = &self.found;
        let mut warnings = self.warnings.clone();
        if self.has_unlisted_fills {
            warnings.push(match self.total() {
                Some(_) => "CoW's API does not list every fill. The amounts are its own totals, and the unlisted fills were not checked.",
                None => "More has been filled than CoW's API lists, so the amounts are unknown. If it has just filled, ask again in a minute.",
            }.to_owned());
        }
        if found.pieces.iter().any(|piece| piece.is_unanswered) {
            warnings.push("CoW's API did not answer, so there may be fills that are not shown. Try again later.".to_owned());
        }
        let mut unchecked = self.fills.iter().filter(|fill| fill.verdict.is_none());
        if let Some(first) = unchecked.next() {
            let fills = count(unchecked.count() + 1, "fill");
            warnings
                .push(format!("The amounts of {fills} rest on CoW's API alone. {}", first.summary));
        }
        if found.schedule.as_ref().is_some_and(|schedule| schedule.start.is_none()) {
            warnings.push(
                "When the TWAP began could not be read from the chain, so its parts have no numbers, and those never posted cannot be told from those to come. Give the transaction that created it.".to_owned(),
            );
        }
        warnings
    }

    fn summary(&self, fraction: Option<f64>, twap: Option<&TwapTerms>) -> String {
        let found = &self.found;
        let noun = if twap.is_some() { "TWAP" } else { "order" };
        let status = self.status();
        let trade = self.total().filter(|total| !total.sell.is_zero()).map(|total| {
            let (sold, received) =
                (found.sell_token.amount(total.sell), found.buy_token.amount(total.buy));
            format!(" It sold {sold} for {received}.")
        });
        let progress = match (twap, fraction) {
            (Some(twap), _) => format!("with {} of its {} parts filled", twap.filled, twap.parts),
            (None, None) => "and how much of it filled is unknown".to_owned(),
            (None, Some(0.0)) => "with nothing filled".to_owned(),
            // An order that is not wholly filled is never rounded up to 100%.
            (None, Some(share)) => {
                format!("with {}% filled", significant((share * 100.0).min(99.99), 4))
            }
        };
        let state = match status {
            Status::Fulfilled => format!("The {noun} was filled in full."),
            Status::Open => format!("The {noun} is still open, {progress}."),
            Status::PresignaturePending => {
                format!("The {noun} is waiting for its owner's signature, {progress}.")
            }
            Status::Cancelled => format!("The {noun} was cancelled, {progress}."),
            Status::Expired if twap.is_some() => format!("The {noun} has ended, {progress}."),
            Status::Expired => format!("The {noun} expired, {progress}."),
            Status::Unknown => format!("Whether the {noun} is still open is unknown, {progress}."),
        };
        state + trade.as_deref().unwrap_or("")
    }
}
