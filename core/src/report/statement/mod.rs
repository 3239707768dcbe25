//! A statement for a treasurer or an integrator, who need not know how CoW Protocol works.

mod lists;
mod over_time;
mod summary;
mod tables;

use alloy_primitives::Address;

use super::audit::Links;
use super::document::{Block, Document, Section, Tone};
use super::terminal::Terminal;
use crate::audit::statement::sums::DollarSum;
use crate::audit::{Scope, Statement};
use crate::facts::dollars::Usd;
use crate::scan::readable_moment;
use crate::text::amount::percentage;
use crate::text::{count, short};

/// What a document will be drawn as, where that changes what it holds.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Text,
    Markdown,
    Html(Links),
}

impl Form {
    fn links(self) -> Links {
        if let Self::Html(links) = self { links } else { Links::ToExplorer }
    }
}

impl Statement {
    /// The report, without a line for each settlement.
    pub fn to_text(&self, terminal: Terminal) -> String {
        self.document(Form::Text).to_text(terminal)
    }

    /// The report as Markdown, for a forum or a repository.
    pub fn to_markdown(&self) -> String {
        self.document(Form::Markdown).to_markdown()
    }

    /// The report as one HTML file, with no scripts and nothing to load.
    pub fn to_html(&self) -> String {
        self.document(Form::Html(Links::ToExplorer)).to_html()
    }

    /// The same without a document around it, for a page. Each trade links to `?net=&tx=&order=`.
    pub fn to_html_fragment(&self) -> String {
        self.document(Form::Html(Links::WithinPage)).to_html_fragment()
    }

    fn document(&self, form: Form) -> Document {
        let (title, subtitle) = self.heading();
        Document::new(title, subtitle).with_all(self.sections(form))
    }

    fn scope(&self) -> Scope {
        self.audits().next().map_or(Scope::Everything, |audit| audit.scope)
    }

    pub(super) fn heading(&self) -> (&'static str, String) {
        let chains = in_words(self.audits().map(|audit| audit.network.title().to_owned()));
        let place = format!("on {chains}{}", self.period_in_words());
        match self.scope() {
            Scope::Owner(first) => {
                let whose = match self.wallets().as_slice() {
                    [_] => self
                        .terms
                        .label(first)
                        .map_or(format!("{first:#x}"), |label| format!("{label} ({first:#x})")),
                    several => count(several.len(), "wallet"),
                };
                ("Trades through CoW Protocol", format!("{whose} {place}"))
            }
            Scope::Partner(partner) => {
                ("Partner fees from CoW Protocol", format!("{partner:#x} {place}"))
            }
            _ => ("Audit", self.audits().map(|audit| audit.title()).collect::<Vec<_>>().join("; ")),
        }
    }

    fn period_in_words(&self) -> String {
        let (since, until) = self.period();
        let since = since.map(|time| format!(" from {}", readable_moment(time)));
        let until = until.map(|time| format!(" to just before {}", readable_moment(time)));
        let blocks = match self.chains.as_slice() {
            [only] => only.audit.blocks.map(|it| format!(" (blocks {} to {})", it.0, it.1)),
            _ => None,
        };
        let words: String = [since, until, blocks].into_iter().flatten().collect();
        if words.is_empty() { words } else { format!(",{words}") }
    }

    /// The wallets that were audited on some chain, in the order given.
    fn wallets(&self) -> Vec<Address> {
        let mut wallets = Vec::new();
        for wallet in self.audits().flat_map(|audit| audit.parties.wallets()) {
            if !wallets.contains(wallet) {
                wallets.push(*wallet);
            }
        }
        wallets
    }

    fn wallet_name(&self, wallet: Address) -> String {
        self.terms.label(wallet).map_or_else(|| short(wallet), str::to_owned)
    }

    pub(super) fn sections(&self, form: Form) -> Vec<Section> {
        let left_out = self.terms.left_out.iter().map(|sentence| {
            Block::Banner(
                Tone::Bad,
                format!("{sentence} Its trades are unknown, and are in no figure below."),
            )
        });
        let mut sections = vec![Section::untitled(left_out)];
        match self.scope() {
            Scope::Owner(_) => {
                sections.extend([self.top(), self.costs(), self.quotes()]);
                sections.extend(self.tally().against_pools());
                sections.extend(self.breakdowns(form));
                sections.extend([self.worst(form), self.shortfalls(form), self.expired()]);
                sections.push(self.checks(form));
                sections.extend(self.tally().money());
            }
            Scope::Partner(_) => {
                sections.extend([self.top(), self.partner_fees()]);
                sections.extend(self.tally().against_pools());
                sections.extend(self.breakdowns(form));
                sections.push(self.checks(form));
            }
            _ => {
                let links = (!matches!(form, Form::Text)).then(|| form.links());
                for audit in self.audits() {
                    let chain =
                        (self.chains.len() > 1).then(|| Block::Banner(Tone::Info, audit.title()));
                    sections.push(Section::untitled(chain));
                    sections.extend(audit.sections(links));
                }
                return sections;
            }
        }
        sections.push(Section::new("Not covered", [Block::list(self.not_covered())]));
        sections.extend(matches!(form, Form::Html(_)).then(|| self.newest(form)));
        sections
    }

    fn breakdowns(&self, form: Form) -> [Section; 4] {
        [self.by_wallet(), self.by_chain(), self.by_pair(), self.over_time(form)]
    }
}

/// `a`, `a and b`, or `a, b and c`.
fn in_words(items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<_> = items.collect();
    match items.pop() {
        Some(last) if items.is_empty() => last,
        Some(last) => format!("{} and {last}", items.join(", ")),
        None => String::new(),
    }
}

impl DollarSum {
    /// `$12.50`, and how many of `fills` it covers if that is not all.
    fn of(self, fills: usize) -> String {
        match self.fills {
            0 => Usd::readable(None),
            covered if covered == fills => Usd::readable(self.usd),
            covered => {
                format!("{} in {covered} of {}", Usd::readable(self.usd), count(fills, "trade"))
            }
        }
    }

    /// The same with its share: `$12.50, or 0.25% of the volume`.
    fn with_share(self, fills: usize) -> String {
        let whose = if self.fills == fills { "the" } else { "their" };
        let share = self.percent().filter(|it| it.is_finite());
        let share = share.map(|it| format!(", or {} of {whose} volume", percentage(it)));
        [Some(self.of(fills)), share].into_iter().flatten().collect()
    }

    /// For a table: `$12.50`, with a star if it covers only some of `fills`.
    fn cell(self, fills: usize) -> String {
        match self.fills {
            _ if fills == 0 => "-".to_owned(),
            covered if covered == fills || covered == 0 => Usd::readable(self.usd),
            _ => format!("{}*", Usd::readable(self.usd)),
        }
    }
}
