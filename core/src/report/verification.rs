//! What verifying an evidence folder showed, above the report that it derived again.

use super::audit::Links;
use super::document::{Block, Document, Line, Section, Tone};
use super::statement::Form;
use super::terminal::Terminal;
use crate::runs::audit::online::Remark;
use crate::runs::audit::{Online, Verification};
use crate::text::count;

/// The JSON has the settlements of each kind past this many.
const REMARKS_SHOWN: usize = 50;

impl Verification {
    /// The outcome, and then the statement.
    pub fn to_text(&self, terminal: Terminal) -> String {
        self.document(Form::Text).to_text(terminal)
    }

    /// The same as one HTML file, with no scripts and nothing to load.
    pub fn to_html(&self) -> String {
        self.document(Form::Html(Links::ToExplorer)).to_html()
    }

    /// The same without a document around it, for a page.
    pub fn to_html_fragment(&self) -> String {
        self.document(Form::Html(Links::WithinPage)).to_html_fragment()
    }

    fn document(&self, form: Form) -> Document {
        let (title, subtitle) = self.statement.heading();
        let sentence = format!(
            "Every file matches the manifest. {}, the totals and the ledger were derived again offline from the saved responses.",
            count(self.certificates, "certificate")
        );
        let is_refuted = self.online.as_ref().is_some_and(|online| !online.confirms());
        let outcome = match (is_refuted, self.notes.is_empty()) {
            (true, _) => Block::paragraph(sentence),
            (false, true) => Block::verdict(Tone::Good, "VERIFIED", sentence),
            (false, false) => Block::verdict(Tone::Doubt, "VERIFIED IN PART", sentence),
        };
        let limit = self.online.is_none().then(|| {
            let limit = "That does not prove the responses authentic, or that no trade was left out. To test both against your own node, run ";
            Block::Paragraph(Line::default().soft(limit).code("cowitness verify --online"))
        });
        let hash = Line::default().soft("The manifest's SHA-256 is ").code(&self.manifest_sha256);
        let notes = self.notes.iter().map(Block::warning);
        let offline =
            [outcome].into_iter().chain(notes).chain(limit).chain([Block::paragraph(hash)]);
        Document::new(format!("Evidence: {title}"), subtitle)
            .with_all(self.online.as_ref().map(Online::section))
            .with(Section::untitled(offline))
            .with_all(self.statement.sections(form))
    }
}

impl Online {
    fn section(&self) -> Section {
        let settlements = |number| count(number, "transaction");
        let agreement = match (self.differing.len(), self.unchecked.is_empty()) {
            (0, true) => Block::verdict(
                Tone::Good,
                "AGREES",
                format!("Your node agrees with the evidence on all {}.", settlements(self.agreed)),
            ),
            (0, false) => Block::verdict(
                Tone::Doubt,
                "NOT CONFIRMED",
                format!(
                    "Your node could not be asked everything. It confirmed {}.",
                    settlements(self.agreed)
                ),
            ),
            (differing, _) => Block::verdict(
                Tone::Bad,
                "DISAGREES",
                format!("Your node contradicts the evidence on {}.", settlements(differing)),
            ),
        };
        let completeness = match self.left_out.len() {
            0 if !self.unchecked.is_empty() => None,
            0 => Some(Block::verdict(
                Tone::Good,
                "WHOLE",
                "The chain's logs show no trade that was left out.",
            )),
            missing => Some(Block::verdict(
                Tone::Bad,
                "LEFT OUT",
                format!("The report leaves out {} of its period.", settlements(missing)),
            )),
        };
        let remarks = |remarks: &[Remark]| {
            let line = |it: &Remark| {
                Line::default().code(it.tx_hash.to_string()).plain(format!(
                    " on {}: {}",
                    it.network.title(),
                    it.detail
                ))
            };
            Block::list(remarks.iter().take(REMARKS_SHOWN).map(line))
        };
        let unchecked = self.unchecked.iter().chain(&self.beyond_nodes);
        let unchecked =
            unchecked.map(|sentence| Block::warning(format!("Not checked: {sentence}")));
        let note = Block::note(
            "A node confirms transactions, amounts and times. Quotes, published fees and auctions, and so the dollars, rest on what CoW's API said.",
        );
        let blocks = [agreement, remarks(&self.differing)].into_iter().chain(completeness);
        Section::untitled(blocks.chain([remarks(&self.left_out)]).chain(unchecked).chain([note]))
    }
}
