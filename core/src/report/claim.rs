//! The complaint that a trader sends to CoW's core team about a price below the baseline.

use super::document::{Block, Document, Facts, Line, Section};
use crate::certify::Certificate;
use crate::certify::best_price::price_check::{PriceCheck, PriceOutcome, RouteHop};
use crate::certify::ledger::Entry;
use crate::protocol::exchanges::Protocol;
use crate::protocol::order::Kind;
use crate::text::amount::Coin;
use crate::text::readable_time;

impl Certificate {
    /// A claim in Markdown for each trade that the best-price check found below the baseline, or
    /// `None` if there is none. If an order was asked about, only its trades are claimed.
    pub fn claim(&self) -> Option<String> {
        let is_asked = |entry: &&Entry| self.subject.order_uid.is_none_or(|uid| uid == entry.uid);
        let claims = self.ledger.iter().filter(is_asked).filter_map(|entry| {
            let check = entry.best_price.as_ref().filter(|it| it.outcome == PriceOutcome::Below)?;
            Some(self.claim_document(entry, check)?.to_markdown())
        });
        claims.reduce(|all, next| format!("{all}\n{next}"))
    }

    fn claim_document(&self, entry: &Entry, check: &PriceCheck) -> Option<Document> {
        let kind = entry.signed.as_ref()?.kind;
        let token = entry.surplus_token()?;
        let request = format!(
            "This trade did worse than the baseline pools at every state from the start of its auction to its settlement. Under CoW Protocol's best-execution rule (EBBO; CIP-11, CIP-52), I ask that the solver refund {}.",
            token.amount(check.gap_atoms)
        );
        let expired = check.claim_expired.then(|| Block::warning(check.grounds()));
        let method = "The rule says nothing of gas, fees or a threshold, so their treatment here is cowitness's own. The allowance for gas is the largest of the route's own gas, the whole transaction's cost and the solver's network fee. The amount is the smallest gap of any state. CoW DAO decides.";
        let channels = Line::from("Send this to CoW's core team, on ")
            .link("Discord", "https://discord.com/invite/cowprotocol".to_owned())
            .plain(" or on ")
            .link("the forum", "https://forum.cow.fi".to_owned())
            .plain(". The solver then has 72 hours to name another block at which the pools offered no more.");
        let document = Document::new("Best-price claim", self.network().title())
            .with(Section::untitled(expired.into_iter().chain([Block::paragraph(request)])))
            .with(Section::new("The trade", [Block::Facts(self.trade_facts(entry, check))]))
            .with(Section::new(
                "The baseline",
                [Block::Facts(self.baseline_facts(entry, check, kind)?), Block::note(method)],
            ))
            .with(Section::new("Repeating the quotes", self.repetition(check, kind)))
            .with(Section::new("Where to send it", [Block::paragraph(channels)]));
        Some(document)
    }

    fn trade_facts(&self, entry: &Entry, check: &PriceCheck) -> Facts {
        let subject = &self.subject;
        let mut facts = Facts::default();
        facts.add("Order", entry.uid.to_string());
        facts.add("Trader", entry.trader.map(|trader| format!("{trader:#x}")));
        facts.add("Transaction", self.tx_hash());
        facts.add("Auction", subject.auction_id.flatten().map(|id| id.to_string()));
        facts.add("Solver", subject.solver.map(|solver| format!("{solver:#x}")));
        facts.add("Settled in block", subject.block_number.map(|block| block.to_string()));
        facts.add("Time", subject.block_time.as_deref().map(readable_time));
        facts.add("Sold", entry.sold_token.amount(entry.executed_sell));
        facts.add("Received", entry.buy_token.amount(entry.executed_buy));
        facts.add(
            "Last day to claim",
            check.claim_by.as_deref().unwrap_or("three months after the trade"),
        );
        facts
    }

    fn baseline_facts(&self, entry: &Entry, check: &PriceCheck, kind: Kind) -> Option<Facts> {
        let token = entry.surplus_token()?;
        let mut facts = Facts::default();
        facts.add("Block", check.block.map(|block| block.to_string()));
        for hop in &check.route {
            facts.add("Route", format!("{}, at {:#x}", hop.title, hop.pool));
        }
        let label =
            if kind == Kind::Sell { "It would have given" } else { "It would have charged" };
        facts.add(label, token.amount(check.baseline_atoms));
        facts.add("Allowed for gas", token.amount(check.gas_atoms));
        facts.add("Allowed for protocol and partner fees", token.amount(check.fees_atoms));
        let share = check
            .gap_bps
            .map_or_else(String::new, |bps| format!(", {} of the baseline", bps.percent()));
        let worth = Coin::of(self.network()).rough(check.gap_wei);
        let exact = format!(
            " ({} atoms of {:#x}; about {worth}{share})",
            check.gap_atoms?.0, token.address
        );
        facts.add(
            "Amount claimed",
            Line::default().strong(token.amount(check.gap_atoms)).plain(exact),
        );
        Some(facts)
    }

    fn repetition(&self, check: &PriceCheck, kind: Kind) -> Vec<Block> {
        let quotes = check
            .confirmations
            .iter()
            .flat_map(|(block, hops)| hops.iter().map(|hop| command(*block, hop, kind)));
        vec![
            Block::paragraph(Line::from("Set ").code("RPC_URL").plain(
                " to a node that still has the state of these blocks. Each command asks the exchange's own contract. Where the transaction filled several orders in this direction, the quotes are for their sum.",
            )),
            Block::Code(quotes.collect::<Vec<_>>().join("\n")),
            Block::paragraph("The whole check, with the pools' moves inside blocks and a trial of the swap:"),
            Block::Code(self.reproduce.clone()),
        ]
    }
}

/// A comment with the expected answer, and the command that gives it. Tokens' symbols are outside
/// text, so none appears in what a reader may paste into a shell.
fn command(block: u64, hop: &RouteHop, kind: Kind) -> String {
    let (to, data) = &hop.quote_call;
    let (sold, bought) = (hop.sell_atoms.0, hop.buy_atoms.0);
    let quoted = if kind == Kind::Sell { bought } else { sold };
    let place = match (hop.protocol, kind) {
        (Protocol::UniswapV3, _) => "first word is",
        (Protocol::BalancerV2, Kind::Sell) => "last word is minus",
        (_, Kind::Sell) => "last word is",
        (_, Kind::Buy) => "third word is",
    };
    let request = format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"eth_call","params":[{{"to":"{to:#x}","data":"{data}"}},"{block:#x}"]}}"#
    );
    format!(
        "# Block {block}, {}: {sold} atoms in, {bought} out. The {place} {quoted:#x}.\ncurl -s \"$RPC_URL\" -H 'content-type: application/json' -d '{request}'",
        hop.protocol.title()
    )
}
