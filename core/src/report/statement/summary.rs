//! A statement's first screen: what is missing, the verdict, and the totals in words.

use crate::audit::statement::sums::DollarSum;
use crate::audit::{Scope, Statement};
use crate::certify::Verdict;
use crate::facts::dollars::Usd;
use crate::report::document::{Block, Facts, Line, Section, Tone};
use crate::scan::readable_moment;
use crate::text::amount::{Coin, percentage};
use crate::text::count;

const DOLLARS: &str = "Dollars are those of the moment of each trade: CoW's own prices then, or else the stablecoin that was traded. The ledger says which.";

impl Statement {
    pub(super) fn top(&self) -> Section {
        let mut blocks = Vec::new();
        for chain in &self.chains {
            let name = chain.audit.network.title();
            let missing = |gap| Block::Banner(Tone::Bad, format!("Missing on {name}: {gap}"));
            blocks.extend(chain.gaps().iter().map(missing));
            blocks.extend(chain.period.until.filter(|_| chain.period.is_running).map(|until| {
                let newest = readable_moment(until.saturating_sub(1));
                Block::warning(format!(
                    "The period is not over on {name}, whose newest block is of {newest}."
                ))
            }));
            blocks.extend(chain.audit.limit.map(|limit| {
                let newest = count(limit, "transaction");
                Block::warning(format!("On {name}, every figure covers only the newest {newest}."))
            }));
        }
        blocks.push(self.verdict());
        blocks.extend(self.tally().warning_counts());
        blocks.push(self.tiles());
        Section::untitled(blocks)
    }

    fn verdict(&self) -> Block {
        let tally = self.tally();
        let all: usize = self.audits().map(|audit| audit.settlements).sum();
        let transactions = count(all, "transaction");
        let (tone, sentence) = match (tally.count(Verdict::Violation), tally.count(Verdict::Uncertain)) {
            (broken @ 1.., _) => {
                let harm = self.harm();
                (Tone::Bad, format!("{broken} of {transactions} broke a rule of CoW Protocol. {harm}"))
            }
            _ if all == 0 && self.is_complete() => (Tone::Info, "No trade was found.".to_owned()),
            _ if all == 0 => (Tone::Doubt, "No trade was found in the part that could be searched.".to_owned()),
            _ if tally.certified == 0 => (Tone::Doubt, format!("None of the {transactions} could be checked.")),
            (_, 0) if self.is_complete() => (Tone::Good, "Every trade was carried out as promised.".to_owned()),
            (_, 0) if tally.errors() == 0 => (
                Tone::Doubt,
                "The trades that were found were carried out as promised, but this report is incomplete.".to_owned(),
            ),
            _ => {
                let open = all.saturating_sub(tally.count(Verdict::Pass)).max(tally.errors());
                let doubt = format!("{open} of {transactions} could not be fully checked");
                (Tone::Doubt, format!("No rule is shown to be broken, but {doubt}."))
            }
        };
        Block::verdict(tone, "", sentence)
    }

    /// What broken rules cost the trades that are counted. A transaction may hold others' trades too.
    fn harm(&self) -> String {
        match (self.figures.short_fills, self.figures.all.shortfall.usd) {
            (0, _) => {
                "No trade of this report is shown to have got less for it; see Checks.".to_owned()
            }
            (short, Some(usd)) if usd > Usd::default() => {
                format!("{} got {} less than promised.", count(short, "trade"), Usd::readable(usd))
            }
            (short, _) => format!("{} got less than promised.", count(short, "trade")),
        }
    }

    fn tiles(&self) -> Block {
        let all = &self.figures.all;
        let fills = all.fills;
        let mut tiles = vec![("Trades", fills.to_string()), ("Volume", all.volume.of(fills))];
        if let Scope::Partner(_) = self.scope() {
            tiles.push(("Your fees, gross", all.partner_gross.of(fills)));
            tiles.push(("After CoW's cut", all.partner_net.of(fills)));
        } else {
            tiles.push(("All fees", all.fees.of(fills)));
            tiles.extend(all.fees.percent().map(|share| ("Fees, of volume", percentage(share))));
            tiles.push(("Against quotes", better_or_worse(all.vs_quote, fills)));
        }
        let tiles = tiles.into_iter().filter(|_| fills > 0);
        Block::Tiles(tiles.map(|(label, value)| (label.to_owned(), value)).collect())
    }

    pub(super) fn costs(&self) -> Section {
        let all = &self.figures.all;
        let mut facts = Facts::default();
        let fee = |sum: DollarSum, meaning: &str| {
            Line::from(sum.with_share(all.fills)).soft(format!("  ({meaning})"))
        };
        facts.add("Protocol fees", fee(all.protocol_fee, "to CoW Protocol"));
        facts.add(
            "Partner fees",
            fee(all.partner_fee, "to the app or wallet that placed the order"),
        );
        facts.add("Network fees", fee(all.network_fee, "for gas"));
        facts.add("All fees", Line::default().strong(all.fees.with_share(all.fills)));
        let estimated = self.tally().estimated_trades;
        let estimated = (estimated > 0).then(|| {
            Block::note(format!(
                "The split of the fees is an estimate for {}.",
                count(estimated, "trade")
            ))
        });
        let blocks = [Block::Facts(facts), Block::note(DOLLARS)].into_iter().chain(estimated);
        Section::new("What the trades cost", blocks.filter(|_| all.fills > 0))
    }

    pub(super) fn quotes(&self) -> Section {
        let all = &self.figures.all;
        let mut facts = Facts::default();
        if all.quoted == 0 {
            facts.add("Result", "unknown, since CoW keeps no quote for these orders");
        } else {
            facts.add("After all fees", better_or_worse(all.vs_quote, all.fills));
            facts.add(
                "Before protocol and partner fees",
                better_or_worse(all.vs_quote_before_fees, all.fills),
            );
            let quoted = count(all.quoted, "trade");
            facts.add("Worse than quoted", format!("{} of {quoted} with a quote", all.below_quote));
        }
        let note = "A quote is CoW's estimate from when the order was placed. It allows for gas, but not for the other fees, and the market may move before the trade.";
        let blocks = [Block::Facts(facts), Block::note(note)].into_iter();
        Section::new("Against the quotes", blocks.filter(|_| all.fills > 0))
    }

    pub(super) fn partner_fees(&self) -> Section {
        let all = &self.figures.all;
        let mut facts = Facts::default();
        facts.add("Gross", all.partner_gross.with_share(all.fills));
        facts.add("CoW's cut", self.terms.partner_cut.map(|cut| cut.to_string()));
        facts.add("Yours", Line::default().strong(all.partner_net.of(all.fills)));
        for (network, chain) in self.figures.by_network.iter().filter(|(_, it)| it.sums.fills > 0) {
            let coin = Coin::of(*network);
            let (gross, net) = (chain.partner_gross_native, chain.partner_net_native);
            let covered = match net.fills {
                fills if fills == chain.sums.fills || fills == 0 => String::new(),
                fills => format!(", in {fills} of {}", count(chain.sums.fills, "trade")),
            };
            let amounts = format!(
                "{} of {} gross{covered}",
                coin.amount(net.atoms),
                coin.amount(gross.atoms)
            );
            facts.add(&format!("Yours on {}", network.title()), amounts);
        }
        let note = "The cut is an input (--partner-cut): 25% is CoW's standard, and an agreement of your own overrides it. CoW pays weekly in each chain's coin, and may hold back a very small sum or correct a price, so a payment can differ a little.";
        let blocks = [Block::Facts(facts), Block::note(note), Block::note(DOLLARS)].into_iter();
        Section::new("Your fees", blocks.filter(|_| all.fills > 0))
    }
}

/// `$12.50 better`, and how many of `fills` that covers if it is not all.
fn better_or_worse(sum: DollarSum, fills: usize) -> String {
    let Some(usd) = sum.usd else { return Usd::readable(None) };
    let size = Usd::readable(usd.abs());
    let side = if usd < Usd::default() { "worse" } else { "better" };
    if sum.fills == fills {
        format!("{size} {side}")
    } else {
        format!("{size} {side} in {} of {}", sum.fills, count(fills, "trade"))
    }
}
