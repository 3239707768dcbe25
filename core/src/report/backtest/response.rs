//! The check of one response.

use crate::backtest::ResponseCheck;
use crate::backtest::official::MAX_IN_A_CHECK;
use crate::backtest::official::report::{Fate, FeeSource, Proof, SolutionResult};
use crate::report::document::{Block, Document, Facts, Section, Tone};
use crate::text::amount::Coin;
use crate::text::short;

pub(super) fn solution(coin: Coin, result: &SolutionResult) -> Section {
    let mut facts = Facts::default();
    facts.add("score", result.score_wei.map(|it| format!("{} ({} wei)", coin.fixed(it.0), it.0)));
    let prices = result.proof.map(|proof| match proof {
        Proof::ConsistentAsDeclared if result.recomputed => {
            "recomputed from the body's pools".to_owned()
        }
        _ => proof.key().replace('_', " "),
    });
    facts.add("prices", prices);
    let reason = result.reason.as_ref().zip(result.detail.as_ref());
    facts.add("reason", reason.map(|(reason, detail)| format!("{detail} ({reason})")));
    let is_unknown = result.trades.iter().any(|trade| trade.fee_policies == FeeSource::Unknown);
    facts.add_if(
        is_unknown,
        "fee policies",
        "not in the body, so it is scored without them".to_owned(),
    );
    super::single::add_route(result, &mut facts);
    let trades = result.trades.iter().map(|trade| {
        let score = trade.score_wei.map_or("liquidity".to_owned(), |score| Coin::cell(score.0));
        vec![
            short(trade.order.uid),
            trade.order.pair.clone(),
            trade.sold.0.to_string(),
            trade.bought.0.to_string(),
            score,
        ]
    });
    let trades = Block::table(
        ["order", "pair", "atoms sold", "atoms bought", &format!("score, {}", coin.symbol)],
        2,
        trades,
    );
    let tone = match result.outcome {
        _ if result.proof == Some(Proof::Unchecked) => Tone::Doubt,
        Fate::Proposed | Fate::Won => Tone::Good,
        Fate::NotProposed | Fate::Lost => Tone::Info,
        Fate::Dropped => Tone::Bad,
        _ => Tone::Doubt,
    };
    Section::new(format!("Solution {}", result.id), [Block::Facts(facts), trades])
        .with_verdict(tone, result.outcome.words())
}

impl ResponseCheck {
    /// The result as one self-contained page.
    pub fn html(&self) -> String {
        self.document().to_html()
    }

    /// The result as HTML for a page that has the reports' stylesheet. It has no inline styles.
    pub fn html_fragment(&self) -> String {
        self.document().to_html_fragment()
    }

    fn document(&self) -> Document {
        let it = &self.official;
        let coin = Coin::of(self.network);
        let kept = format!("The driver keeps {} of {} solutions", it.n_valid, it.n_solutions);
        let mut proposals = it.solutions.iter().filter(|it| it.outcome == Fate::Proposed);
        let is_unchecked = proposals.any(|it| it.proof == Some(Proof::Unchecked));
        let (tone, sentence) = match (&it.rejection, it.outcome) {
            (Some(why), _) => {
                let cause = if why.detail.is_empty() { &why.reason } else { &why.detail };
                (
                    Tone::Bad,
                    format!(
                        "The driver rejects the whole response as {}: {cause}.",
                        why.driver_result
                    ),
                )
            }
            (_, Fate::NoBid) => {
                (Tone::Doubt, "The response is well formed and holds no solution.".to_owned())
            }
            (_, Fate::Proposed) if is_unchecked => (
                Tone::Doubt,
                format!(
                    "{kept}, and would bid a score of {} if the route delivers, which only a simulation can show.",
                    coin.fixed(it.score_wei.0)
                ),
            ),
            (_, Fate::Proposed) => (
                Tone::Good,
                format!("{kept}, and would bid a score of {}.", coin.fixed(it.score_wei.0)),
            ),
            (_, Fate::Dropped) => (Tone::Bad, format!("{kept}.")),
            _ => (Tone::Doubt, format!("{kept}, but none is both fair and proven.")),
        };
        let limits = "Nothing was run on a chain: a step on one of the body's pools is recomputed from it, and any other is taken at the inputs and outputs that it declares.";
        let cut = (it.solutions_not_listed > 0).then(|| {
            Block::warning(format!(
                "All {} solutions were checked and counted, but only {MAX_IN_A_CHECK} are described below, which is the limit.",
                it.n_solutions
            ))
        });
        let summary = [Block::Banner(tone, sentence), Block::note(limits)].into_iter().chain(cut);
        let auction = self.auction_id.map_or(String::new(), |id| format!(" to auction {id}"));
        Document::new(format!("Response{auction} on {}", self.network.title()), "")
            .with(Section::untitled(summary))
            .with_all(it.solutions.iter().map(|it| solution(coin, it)))
    }
}
