//! The sections on one solver.

use crate::backtest::Report;
use crate::backtest::checks::listed;
use crate::backtest::earnings::{Places, Results};
use crate::backtest::figures::{ConsistencyShare, Figures, OfficialFigures};
use crate::backtest::official::report::Fate;
use crate::backtest::tally::{Rulings, Tally};
use crate::report::document::{Block, Facts, Section};
use crate::text::amount::{Coin, percentage};
use crate::text::{count, excerpt};

pub(super) fn errors(figures: &Figures) -> String {
    let labels =
        figures.errors.iter().map(|(label, reasons)| format!("{label} ({})", listed(reasons, 5)));
    labels.collect::<Vec<_>>().join("; ")
}

pub(super) fn latency(figures: &Figures) -> String {
    match (figures.p50_ms, figures.p95_ms, figures.max_ms) {
        (Some(p50), Some(p95), Some(max)) => format!("p50 {p50} ms / p95 {p95} ms / max {max} ms"),
        _ => String::new(),
    }
}

fn outcomes(results: &Results) -> String {
    let part = |(fate, auctions): (&Fate, &u64)| match (fate, results.ties) {
        (Fate::Lost, 1..) => {
            format!("{auctions} lost ({} on a tie, which is drawn by lot)", results.ties)
        }
        _ => format!("{auctions} {}", fate.words()),
    };
    results.outcomes.iter().map(part).collect::<Vec<_>>().join(", ")
}

fn reward(coin: Coin, results: &Results) -> String {
    let wins = results.auctions(Fate::Won);
    let uncapped = coin.fixed(results.uncapped_reward_wei);
    match results.wins_without_cap {
        _ if wins == 0 => String::new(),
        0 => format!("about {} ({uncapped} before the cap)", coin.fixed(results.reward_wei)),
        all if all == wins => format!("at most {uncapped}; the fees that cap it are unknown"),
        some => format!(
            "between {} and {uncapped}; the fees that cap {some} of {wins} wins are unknown",
            coin.fixed(results.reward_wei)
        ),
    }
}

fn places(it: Places) -> String {
    format!(
        "{} first and {} among the first three, of {} with a bid; median place {}",
        it.first,
        it.top_three,
        count(it.auctions as usize, "auction"),
        it.median
    )
}

fn consistency(share: &ConsistencyShare) -> String {
    if !share.win_floor_met {
        return "nothing, since a solver without a win is paid none".to_owned();
    }
    let pool = percentage(share.challenger_share_pct);
    let mut text = format!("{pool} of the pool (metric {:.4}", share.challenger_metric);
    text += &format!(" over {}, ", count(share.challenger_orders_bid as usize, "order"));
    text += &if share.success_rate_assumed {
        "if every win settles)".to_owned()
    } else {
        format!("at your real success rate of {:.0}%)", 100.0 * share.success_rate)
    };
    if let Some((cow, budget)) = share.consistency_cow_estimate.zip(share.budget_cow) {
        text += &format!(", about {cow:.2} of {budget} COW");
    }
    text
}

/// What the protocol's own rules make of a solver, as facts.
pub(super) fn official_facts(report: &Report<'_>, official: &OfficialFigures, facts: &mut Facts) {
    let coin = report.coin();
    let rulings = &official.rulings;
    let ours = Coin::cell(official.score_wei.0);
    let winners = coin.fixed(official.winner_score_wei.0);
    let results = &official.results;
    facts.add("auctions", outcomes(results));
    facts.add("rank", results.ranks.map(places));
    facts.add(
        "score captured",
        format!("{} of the winners' ({ours} of {winners})", percentage(official.capture_pct)),
    );
    facts.add("reward", reward(coin, results));
    let at_stake = format!("{} if no win were settled", coin.fixed(results.penalty_at_stake_wei.0));
    facts.add_if(results.auctions(Fate::Won) > 0, "penalty at stake", at_stake);
    facts.add("consistency", official.consistency.as_ref().map(consistency));
    facts.add("prices", listed(&rulings.proofs, 4).replace('_', " "));
    facts.add("dropped", listed(&rulings.dropped, usize::MAX));
    let held_back = count(rulings.orders_not_proposed as usize, "executed order");
    let held_back = format!("solutions for {held_back}; see --max-solutions-to-propose");
    facts.add_if(rulings.orders_not_proposed > 0, "not proposed", held_back);
    let unknown = rulings.orders_without_policies as usize;
    facts.add_if(
        unknown > 0,
        "fee policies",
        format!("unknown for {}, scored without them", count(unknown, "order")),
    );
    let estimated = report.summary.estimated as usize;
    let basis = format!(
        "{} without a record: no re-run, and the winners' score includes their network fees. See --compete.",
        count(estimated, "auction")
    );
    facts.add_if(estimated > 0, "basis", basis);
}

/// Simulations that did not take place, and an example of each fault.
pub(super) fn official_notes(rulings: &Rulings) -> Vec<Block> {
    let notices = rulings.not_simulated.iter().take(5).map(|(reason, auctions)| {
        let auctions = count(*auctions as usize, "auction");
        Block::warning(format!("Not simulated in {auctions}, so checked as declared: {reason}."))
    });
    let mut examples = Facts::default();
    for (reason, (auction, detail)) in &rulings.examples {
        examples.add(
            &excerpt(reason, 32),
            format!("as in auction {auction}: {}", excerpt(detail, 200)),
        );
    }
    notices.chain([Block::Facts(examples)]).collect()
}

pub(super) fn official(report: &Report<'_>, figures: &Figures) -> Section {
    let title = format!("By the protocol's rules — {}", figures.solver);
    let Some(official) = figures.official.as_ref().filter(|_| !report.has_verdicts()) else {
        // The readiness section says all this.
        return Section::new(title, []);
    };
    let mut facts = Facts::default();
    official_facts(report, official, &mut facts);
    facts.add("driver errors", errors(figures));
    Section::new(title, [Block::Facts(facts)].into_iter().chain(official_notes(&official.rulings)))
}

pub(super) fn captures(figures: &Figures, facts: &mut Facts) {
    let all = percentage(figures.capture_pct);
    let answered = percentage(figures.capture_conditional_pct);
    facts.add("surplus claimed", format!("{all} of the winners', {answered} where it answered"));
    let ids: Vec<_> = figures
        .artefact_auctions
        .iter()
        .take(5)
        .map(|it| it.artefact.auction_id.to_string())
        .collect();
    let sound =
        format!("{} (auctions {})", percentage(figures.capture_ex_artefact_pct), ids.join(", "));
    facts.add_if(!ids.is_empty(), "without artefacts", sound);
    let median = figures.per_bid_median_ratio.map(|ratio| {
        format!("{ratio:.3}x the winners' surplus, over {}", count(figures.per_bid_ratio_n, "bid"))
    });
    facts.add("per-bid median", median);
}

/// A solver's answers. Rows of cow-backtester are also shown at their claimed prices, having no others.
pub(super) fn claimed(report: &Report<'_>, figures: &Figures, tally: &Tally) -> Section {
    let coin = report.coin();
    let claims = &tally.claims;
    let mut facts = Facts::default();
    facts.add("answered", format!("{} of {}", claims.answered, figures.auctions_attempted));
    if figures.official.is_some() {
        // Claimed prices leave the solver's own fee in, so they can show a loser ahead.
        facts.add("with a solution", claims.bids.to_string());
        facts.add("latency", latency(figures));
        return Section::new(format!("Answers — {}", figures.solver), [Block::Facts(facts)]);
    }
    if claims.answered > 0 {
        let bids = claims.bids;
        let valid = claims.valid;
        let positive = claims.positive;
        let beat = claims.beat;
        facts.add("of those", format!("{bids} with a solution, {valid} valid, {positive} with surplus, {beat} above the winners"));
        let ours = coin.fixed(figures.surplus_wei.0);
        let winners = coin.fixed(figures.winner_surplus_wei.0);
        facts.add("surplus", format!("{ours} against the winners' {winners}"));
        captures(figures, &mut facts);
        facts.add_if(
            figures.basis_mix.len() > 1,
            "on exact baselines",
            percentage(figures.capture_exact_basis_pct),
        );
        let lost = coin.fixed(figures.lost_to_errors_wei.0);
        facts.add_if(claims.answered < figures.auctions_attempted, "lost to errors", lost);
        ranks(report, figures, &mut facts);
        facts.add("latency", latency(figures));
        facts.add("invalid", listed(&claims.invalid, usize::MAX));
        facts.add_if(
            claims.implausible > 0,
            "implausible",
            count(claims.implausible as usize, "auction"),
        );
    }
    facts.add("errors", errors(figures));
    Section::new(
        format!("Counterfactual — {}, at its claimed prices", figures.solver),
        [Block::Facts(facts)],
    )
}

fn ranks(report: &Report<'_>, figures: &Figures, facts: &mut Facts) {
    let Some(ranks) = &figures.field_rank else { return };
    let gap = |bps: Option<f64>| bps.map_or(String::new(), |bps| format!(", median gap {bps} bps"));
    let text = format!(
        "first in {}%, top 3 in {}% of {} ranked ({} more without a valid bid), median rank {}{}",
        ranks.rank1_pct,
        ranks.top3_pct,
        ranks.auctions_ranked,
        ranks.no_valid_bid,
        ranks.median_rank,
        gap(ranks.median_gap_bps)
    );
    facts.add("field rank", text);
    for rival in ranks.rivals.iter().take(3) {
        let wins = count(rival.wins, "win");
        facts.add(
            "rival",
            format!("{}: {wins}{}", report.name(rival.solver), gap(rival.median_gap_bps)),
        );
    }
}
