//! The words that a receipt and the report on an order share. They are for a trader, who may not
//! know what a solver is.

use alloy_primitives::B256;

use crate::fetch::tokens::Token;
use crate::order::model::{Cost, Costs};
use crate::protocol::network::Network;
use crate::protocol::order::OrderUid;

/// Says what the word means, for the first place that uses it.
pub(super) const SOLVER: &str = "the firm that carried out the trade";

impl Cost {
    /// `20.1 USDC ($20.10), 0.54% of the trade`.
    pub(super) fn share_of_trade(&self, token: &Token) -> String {
        let amount = token.priced(self.atoms, self.usd);
        match self.bps.filter(|_| !self.atoms.0.is_zero()) {
            Some(bps) => format!("{amount}, {} of the trade", bps.percent()),
            None => amount,
        }
    }

    /// `0.05% better than quoted, by 1.2 USDC ($1.20)`.
    fn against_quote(&self, token: &Token) -> String {
        let gain = self.atoms.0;
        if gain.is_zero() {
            return "exactly as quoted".to_owned();
        }
        let percent = self.bps.map_or_else(String::new, |bps| format!("{} ", bps.percent()));
        let word = if gain.is_positive() { "better" } else { "worse" };
        let amount = token.priced(gain.unsigned_abs(), self.usd.map(|usd| usd.abs()));
        format!("{percent}{word} than quoted, by {amount}")
    }

    /// `, in 2 of 3 fills`, unless it covers all.
    pub(super) fn coverage(&self, fills: usize) -> String {
        if self.fills < fills {
            format!(", in {} of {fills} fills", self.fills)
        } else {
            String::new()
        }
    }
}

impl Costs {
    /// The result against the quote: after fees, and then before those that a quote leaves out.
    pub(super) fn quote_lines(&self, token: &Token, fills: usize) -> Vec<String> {
        let line = |cost: &Cost, when: &str| {
            format!("{}, {when}{}", cost.against_quote(token), cost.coverage(fills))
        };
        let after = self.against_quote.iter().map(|cost| line(cost, "after all fees"));
        let before = self.against_quote_before_fees.iter();
        after.chain(before.map(|cost| line(cost, "before protocol and partner fees"))).collect()
    }
}

/// What to send about a violation, and where. CoW's documentation names no form for a complaint.
pub(super) fn complaint(has_loss: bool) -> String {
    let aim = if has_loss { "To ask for the difference back" } else { "To report it" };
    format!(
        "{aim}, send the transaction's hash, the order's uid and the evidence file to CoW's core team, on Discord (discord.com/invite/cowprotocol) or at forum.cow.fi. Do not wait: a complaint about a price lapses after three months. Only CoW DAO decides on a refund, and nobody needs your keys or a signature for it."
    )
}

/// The command that writes the evidence file of one fill.
pub(super) fn evidence_command(network: Network, tx: B256, order: Option<OrderUid>) -> String {
    let order = order.map_or_else(String::new, |uid| format!(" --order {uid}"));
    format!("cowitness certify --network {network} {tx}{order} --bundle evidence.json")
}
