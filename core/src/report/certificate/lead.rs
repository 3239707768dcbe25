//! What a trader reads first: what became of the order, what it cost, and what to do about it.

use crate::certify::finding::Check;
use crate::certify::ledger::Entry;
use crate::certify::outcome::OrderOutcome;
use crate::certify::{Certificate, Outcome, Verdict};
use crate::order::model::Costs;
use crate::protocol::order::OrderUid;
use crate::report::tone::Tone;
use crate::report::trader::{complaint, evidence_command};
use crate::text::short;

impl Outcome {
    pub(super) fn tone(self) -> Tone {
        match self {
            Self::AsPromised => Tone::Good,
            Self::Unknown | Self::NotTraded => Tone::Doubt,
            Self::Short | Self::SmallerFill | Self::HookLeftOut => Tone::Bad,
        }
    }
}

/// What a violation means for the traders.
pub(super) struct Remedy {
    /// What it cost them.
    pub(super) cost: String,
    /// What to send, and where.
    pub(super) advice: String,
    /// The command that writes the evidence.
    pub(super) command: String,
}

impl Certificate {
    /// The order that the certificate is read for: the one asked about, or else its only trader's.
    pub(super) fn main_outcome(&self) -> Option<&OrderOutcome> {
        self.outcomes
            .first()
            .filter(|_| self.subject.order_uid.is_some() || self.outcomes.len() == 1)
    }

    /// The outcome of a trade's order, unless it leads the certificate.
    pub(super) fn side_outcome(&self, entry: &Entry) -> Option<&OrderOutcome> {
        let is_main = self.main_outcome().is_some_and(|main| main.uid == entry.uid);
        self.outcomes.iter().find(|outcome| outcome.uid == entry.uid && !is_main)
    }

    /// The look of an outcome. One that comes with a warning is never plainly good.
    pub(super) fn tone_of(&self, outcome: &OrderOutcome) -> Tone {
        let is_warned = self.warnings.iter().any(|warning| warning.order_uid == Some(outcome.uid));
        match outcome.outcome.tone() {
            Tone::Good if is_warned => Tone::Doubt,
            tone => tone,
        }
    }

    /// `All fees: 20.1 USDC ($20.10), 0.54% of the trade.` `None` if the order did not trade.
    pub(super) fn whole_cost(&self, uid: OrderUid) -> Option<String> {
        let own: Vec<_> = self.ledger.iter().filter(|entry| entry.uid == uid).collect();
        let token = own.first()?.surplus_token();
        let each: Vec<_> =
            own.iter().filter_map(|entry| entry.money.as_ref()).map(Costs::of).collect();
        let fees = Costs::sum(&each.iter().collect::<Vec<_>>()).total_fee;
        Some(match fees.zip(token) {
            Some((fees, token)) => {
                format!("All fees: {}{}.", fees.share_of_trade(token), fees.coverage(own.len()))
            }
            None => "Its fees could not be worked out.".to_owned(),
        })
    }

    /// `None` unless the verdict is VIOLATION.
    pub(super) fn remedy(&self) -> Option<Remedy> {
        (self.overall == Verdict::Violation).then_some(())?;
        let concerned = self.main_outcome().map_or(self.outcomes.as_slice(), std::slice::from_ref);
        let mut costs: Vec<_> =
            concerned.iter().map(|it| self.cost_to(it, concerned.len() > 1)).collect();
        costs.dedup();
        let is_reverted =
            self.finding(Check::Execution).is_some_and(|it| it.verdict == Verdict::Violation);
        if is_reverted {
            costs = vec!["Nothing was traded and no trader paid a fee. An order that has not expired goes into the next auction, at that auction's price.".to_owned()];
        } else if costs.is_empty() {
            costs.push("No trader's order was filled, so none paid a fee.".to_owned());
        }
        let has_loss = concerned.iter().any(|it| it.outcome == Outcome::Short);
        let order = self.main_outcome().map(|it| it.uid);
        Some(Remedy {
            cost: costs.join(" "),
            advice: complaint(has_loss),
            command: evidence_command(self.network(), self.subject.tx_hash, order),
        })
    }

    fn cost_to(&self, outcome: &OrderOutcome, is_one_of_several: bool) -> String {
        let order = if is_one_of_several {
            format!("order {}", short(outcome.uid))
        } else {
            "this order".to_owned()
        };
        let token = self
            .ledger
            .iter()
            .find(|entry| entry.uid == outcome.uid)
            .and_then(Entry::surplus_token);
        match (outcome.outcome, token) {
            (Outcome::Short, Some(token)) => {
                format!(
                    "The violation cost {order} {}.",
                    token.priced(outcome.shortfall, outcome.shortfall_usd)
                )
            }
            (Outcome::AsPromised, _) => {
                format!("The violation cost {order} nothing against what it was promised.")
            }
            (Outcome::SmallerFill, _) => {
                format!("The price of {order} was as promised, but less of it was filled.")
            }
            (Outcome::HookLeftOut, _) => format!(
                "A call that {order} required was not made. If it was to bridge or pass on the tokens bought, they are still with the receiver."
            ),
            _ => format!("What the violation cost {order} is unknown."),
        }
    }
}
