//! A certificate for people: the verdict, then the receipts, then the checks.

mod html;
mod lead;
mod receipt;
mod shares;
mod text;

use crate::certify::finding::Check;
use crate::certify::ledger::Entry;
use crate::certify::{Certificate, Verdict};
use crate::protocol::network::Env;
use crate::text::readable_time;

impl Certificate {
    /// The order that was asked about comes first, and the solver's own liquidity last.
    fn receipts(&self) -> Vec<&Entry> {
        let mut entries: Vec<_> = self.ledger.iter().collect();
        entries.sort_by_key(|entry| (self.subject.order_uid != Some(entry.uid), entry.liquidity));
        entries
    }

    /// The solver's address, after its name if it has one.
    fn solver(&self) -> Option<(Option<&str>, String)> {
        let solver = self.subject.solver?;
        Some((self.names.get(solver), format!("{solver:#x}")))
    }

    /// `12 passed, 1 uncertain, 7 for information`.
    fn tally(&self) -> String {
        let labels = [
            (Verdict::Violation, "violated"),
            (Verdict::Uncertain, "uncertain"),
            (Verdict::Pass, "passed"),
            (Verdict::Info, "for information"),
        ];
        let counted = labels.into_iter().filter_map(|(verdict, label)| {
            let count = self.verdicts().filter(|(_, other)| *other == verdict).count();
            (count > 0).then(|| format!("{count} {label}"))
        });
        counted.collect::<Vec<_>>().join(", ")
    }

    /// `Base, auction 28538777, block 49609879`.
    fn place(&self) -> String {
        let subject = &self.subject;
        let staging = if subject.env == Some(Env::Staging) { " staging" } else { "" };
        let mut pieces = vec![format!("{}{staging}", subject.network.title())];
        pieces.extend(subject.auction_id.flatten().map(|id| format!("auction {id}")));
        pieces.extend(subject.block_number.map(|number| format!("block {number}")));
        pieces.extend(subject.block_time.as_deref().map(readable_time));
        pieces.join(", ")
    }
}

impl Check {
    /// A title that is true whatever the verdict, and what the check means.
    fn explained(self) -> (&'static str, &'static str) {
        match self {
            Self::Shape => (
                "Is it a CoW Protocol settlement?",
                "A settlement calls CoW's contract, directly or through other contracts.",
            ),
            Self::Binding => (
                "Does it answer the right auction?",
                "A solver writes the auction's id into its call, and that must be the auction on record.",
            ),
            Self::Winner => (
                "Did the auction's winner settle it?",
                "Only a solver that won the auction may settle its orders.",
            ),
            Self::Fidelity => (
                "Did traders get what the winner bid?",
                "A solver wins by promising amounts, and must then deliver them.",
            ),
            Self::Limits => (
                "Were the signed limits respected?",
                "Each order states the worst price that its owner accepts.",
            ),
            Self::Surplus => {
                ("Surplus delivered", "Surplus is what a trader got beyond the limit price.")
            }
            Self::Timeliness => {
                ("Did it land in time?", "Each auction sets a last block for its settlements.")
            }
            Self::Competition => (
                "The competition",
                "How many solvers bid, and what the auction would have scored without this one.",
            ),
            Self::Execution => (
                "Did the transaction succeed?",
                "A reverted settlement moves no funds. It takes two nodes to confirm one.",
            ),
            Self::Authorization => (
                "Was the caller an authorised solver?",
                "The contract takes settlements only from an allow-list.",
            ),
            Self::Ledger => ("The trades", "What the contract logged for each order."),
            Self::Delivery => (
                "Did the tokens reach the receiver?",
                "Each payout should appear in the token's own transfer log.",
            ),
            Self::Authenticity => (
                "Is it the order in the orderbook?",
                "The order that settled is compared, field by field, with the API's copy.",
            ),
            Self::Interactions => {
                ("Other calls", "Solvers may call any contract to find liquidity.")
            }
            Self::Price => (
                "Price against the reference",
                "The auction's reference prices are estimates, so this is context and no verdict.",
            ),
            Self::Buffer => (
                "The contract's own balances",
                "Fees collect there, and solvers may trade against them.",
            ),
            Self::Signatures => (
                "Do the hashes and signatures hold?",
                "They are recomputed here, so a node cannot pass off another transaction or order.",
            ),
            Self::Score => (
                "Does the official score recompute?",
                "A bid's score is its traders' surplus plus protocol and partner fees.",
            ),
            Self::Hooks => (
                "Were the order's hooks attempted?",
                "An order may ask for calls before or after its trade. They may fail, but must be tried.",
            ),
            Self::Selection => (
                "Do the winners follow from the bids?",
                "The auction's own selection rules are run again on the recorded bids.",
            ),
            Self::BestPrice => (
                "Was the price as good as public pools?",
                "A solver must match the main exchanges at some moment of its auction, or refund the difference.",
            ),
            Self::Finality => ("Finality", "A block that is not yet final can still be replaced."),
        }
    }
}
