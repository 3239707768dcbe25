//! How many trades stood against public pools, and what may be claimed.

use super::document::{Block, Facts, Line, Section};
use crate::certify::best_price::totals::{GapSum, OpenClaim, PriceTotals};
use crate::facts::dollars::Usd;
use crate::text::count;

/// The sums in more tokens than this, and further claims, are left to the JSON.
const TOKENS_SHOWN: usize = 6;
const CLAIMS_SHOWN: usize = 10;

impl GapSum {
    /// `$37.20 (37.2 USDC), in 1 trade`.
    fn in_words(&self) -> Option<String> {
        let mut amounts: Vec<_> = self.tokens.iter().map(|it| it.token.amount(it.atoms)).collect();
        if amounts.len() > TOKENS_SHOWN {
            let hidden = amounts.split_off(TOKENS_SHOWN).len();
            amounts.push(format!("and {}", count(hidden, "more token")));
        }
        let (amounts, usd) = (amounts.join(", "), Usd::readable(self.usd));
        let trades = count(self.trades, "trade");
        Some(match self.usd_trades {
            _ if self.trades == 0 => return None,
            0 => format!("{amounts}, in {trades}"),
            valued if valued == self.trades => format!("{usd} ({amounts}), in {trades}"),
            valued => format!("{amounts}, in {trades}; {usd} in the {valued} with a dollar price"),
        })
    }
}

impl OpenClaim {
    fn blocks(&self) -> [Block; 2] {
        let Self { tx_hash, order_uid, gap, .. } = self;
        let until = self.claim_by.as_deref().unwrap_or("three months after the trade");
        let amount = gap.token.priced(gap.atoms, self.usd);
        [
            Block::paragraph(format!(
                "{amount} may be claimed until {until}. This writes the claim:"
            )),
            Block::Code(format!(
                "cowitness certify --network {} {tx_hash} --order {order_uid} --claim claim.md",
                gap.network
            )),
        ]
    }
}

impl PriceTotals {
    pub(super) fn section(&self, lead: Option<Block>) -> Section {
        let all = count(self.trades(), "trade");
        let of_all = |number: usize| format!("{number} of {all}");
        let mut facts = Facts::default();
        facts.add("Fair price", of_all(self.meets));
        facts.add_if(self.below > 0, "Worse than the pools", of_all(self.below));
        facts.add_if(self.uncertain > 0, "Not established", of_all(self.uncertain));
        let why = self.not_checked_because.as_ref().map_or_else(String::new, |reason| {
            format!("{} {reason}", if self.not_checked == 1 { ":" } else { "; the first because" })
        });
        facts.add_if(
            self.not_checked > 0,
            "Not checked",
            format!("{}{why}", of_all(self.not_checked)),
        );
        let nothing = || match self.meets + self.below {
            0 => "unknown".to_owned(),
            judged if judged == self.trades() => "nothing".to_owned(),
            judged => format!("nothing in the {} that could be judged", count(judged, "trade")),
        };
        facts.add(
            "May be claimed",
            Line::default().strong(self.claimable.in_words().unwrap_or_else(nothing)),
        );
        facts.add("Too late to claim", self.expired.in_words());
        facts.add("Gained over the pools", self.gained.in_words());

        let mut blocks = Vec::from_iter(lead.into_iter().chain([Block::Facts(facts)]));
        blocks.extend(self.claims.iter().take(CLAIMS_SHOWN).flat_map(OpenClaim::blocks));
        let hidden = self.claimable.trades.saturating_sub(CLAIMS_SHOWN);
        blocks.extend((hidden > 0).then(|| {
            Block::note(format!("The JSON has {} that lapse later.", count(hidden, "more claim")))
        }));
        blocks.push(Block::note(
            "Each trade is compared with the main public exchanges at the time, after gas and fees on both sides. That treatment and the threshold are cowitness's own; CoW DAO decides on a claim.",
        ));
        Section::new("Against public pools", blocks)
    }
}
