//! One solver's figures, under the names that cow-backtester's report object gives them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};
use serde::Serialize;

use super::artefacts::{self, Artefact};
use super::baseline::EXACT;
use super::earnings::{Earnings, Results};
use super::meta::{Meta, Options};
use super::numbers::{Counts, Sorted, Wei, percent, ratio, round, tally};
use super::official::report::Fate;
use super::summary::{Point, Summary};
use super::tally::{Attempt, Claims, Rulings, Tally};
use super::winnings::Winnings;
use crate::text::Decimal;

/// A solver's attempts, each with its auction.
pub(crate) struct Paired<'a> {
    pub(crate) rows: Vec<(u64, &'a Point, &'a Attempt)>,
    pub(crate) artefacts: Vec<Artefact>,
    flagged: BTreeSet<u64>,
}

impl<'a> Paired<'a> {
    pub(crate) fn new(summary: &'a Summary, tally: &'a Tally) -> Self {
        let rows =
            tally.attempts.iter().filter_map(|(id, it)| Some((*id, summary.points.get(id)?, it)));
        let rows: Vec<_> = rows.collect();
        let artefacts = artefacts::all(rows.iter().map(|(id, point, _)| (*id, *point)));
        Self { flagged: artefacts.iter().map(|it| it.auction_id).collect(), rows, artefacts }
    }

    /// The auctions that are no artefacts.
    pub(crate) fn sound(&self) -> impl Iterator<Item = &(u64, &'a Point, &'a Attempt)> + Clone {
        self.rows.iter().filter(|(id, ..)| !self.flagged.contains(id))
    }
}

fn capture(ours: U256, winners: U256) -> Option<f64> {
    ratio(ours, winners).map(|ratio| 100.0 * ratio)
}

/// The solver's surplus and the winners'.
fn surpluses<'a>(rows: impl Iterator<Item = &'a (u64, &'a Point, &'a Attempt)>) -> (U256, U256) {
    rows.fold(Default::default(), |(ours, winners): (U256, U256), (_, point, attempt)| {
        (ours.saturating_add(attempt.surplus), winners.saturating_add(point.surplus))
    })
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Figures {
    pub(crate) solver: String,
    pub(crate) auctions_attempted: u64,
    pub(crate) answered: u64,
    pub(crate) bids: u64,
    pub(crate) valid: u64,
    pub(crate) transport: u64,
    pub(crate) deadline_miss: u64,
    pub(crate) implausible: u64,
    pub(crate) errors: BTreeMap<String, Counts>,
    pub(crate) answer_rate_pct: Option<f64>,
    pub(crate) bid_rate_pct: Option<f64>,
    pub(crate) valid_rate_pct: Option<f64>,
    pub(crate) transport_rate_pct: Option<f64>,
    pub(crate) deadline_miss_rate_pct: Option<f64>,
    pub(crate) surplus_wei: Decimal,
    pub(crate) winner_surplus_wei: Decimal,
    pub(crate) lost_to_errors_wei: Decimal,
    pub(crate) capture_pct: Option<f64>,
    pub(crate) capture_conditional_pct: Option<f64>,
    pub(crate) capture_exact_basis_pct: Option<f64>,
    pub(crate) capture_ex_artefact_pct: Option<f64>,
    pub(crate) capture_conditional_ex_artefact_pct: Option<f64>,
    pub(crate) per_bid_median_ratio: Option<f64>,
    pub(crate) per_bid_ratio_n: usize,
    pub(crate) per_bid_ratio_basis: &'static str,
    pub(crate) basis_mix: Counts,
    pub(crate) artefact_auctions: Vec<ArtefactAuction>,
    pub(crate) p50_ms: Option<u64>,
    pub(crate) p95_ms: Option<u64>,
    pub(crate) max_ms: Option<u64>,
    pub(crate) latency_basis: &'static str,
    pub(crate) field_rank: Option<Ranks>,
    /// `None` for rows of cow-backtester.
    pub(crate) official: Option<OfficialFigures>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ArtefactAuction {
    #[serde(flatten)]
    pub(crate) artefact: Artefact,
    rest_wei: Wei,
    our_surplus_wei: Wei,
    answered: bool,
    winner_reference_score: Option<Decimal>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct OfficialFigures {
    /// Its score on the orders that a real solver got. These three leave out artefacts.
    pub(crate) score_wei: Decimal,
    pub(crate) winner_score_wei: Decimal,
    pub(crate) capture_pct: Option<f64>,
    #[serde(flatten)]
    pub(crate) results: Results,
    /// `None` if no auction was run again.
    pub(crate) earnings: Option<Earnings>,
    #[serde(flatten)]
    pub(crate) rulings: Rulings,
    pub(crate) consistency: Option<ConsistencyShare>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct ConsistencyShare {
    pub(crate) challenger_metric: f64,
    pub(crate) challenger_orders_bid: u64,
    pub(crate) challenger_share_pct: Option<f64>,
    pub(crate) success_rate: f64,
    /// The solver has no real wins in these auctions, so it is taken to settle all that it wins.
    pub(crate) success_rate_assumed: bool,
    pub(crate) surplus_estimated: bool,
    pub(crate) win_floor_met: bool,
    pub(crate) counterfactual_wins: u64,
    pub(crate) budget_cow: Option<f64>,
    pub(crate) consistency_cow_estimate: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Ranks {
    pub(crate) auctions_ranked: usize,
    pub(crate) no_valid_bid: u64,
    pub(crate) rank1_pct: f64,
    pub(crate) top3_pct: f64,
    pub(crate) median_rank: u64,
    pub(crate) median_gap_bps: Option<f64>,
    pub(crate) rivals: Vec<Rival>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Rival {
    pub(crate) solver: Address,
    pub(crate) wins: usize,
    pub(crate) median_gap_bps: Option<f64>,
}

impl Figures {
    pub(super) fn new(
        summary: &Summary,
        tally: &Tally,
        (paired, winnings): (&Paired<'_>, &Winnings<'_>),
        meta: &Meta,
    ) -> Self {
        let (claims, attempted) = (&tally.claims, paired.rows.len() as u64);
        let share = |(ours, winners)| capture(ours, winners);
        let (all, answered) = (|| paired.rows.iter(), |row: &&(_, _, &Attempt)| row.2.is_answered);
        let bids = paired.sound().filter(|(.., attempt)| attempt.has_bid && !attempt.is_flagged);
        let ratios: Sorted =
            bids.filter_map(|(_, point, it)| ratio(it.surplus, point.surplus)).collect();
        let latencies: Sorted = all().filter_map(|(.., it)| Some(it.latency_ms? as f64)).collect();
        let latency = |q| latencies.percentile(q).map(|ms| ms as u64);
        let mut basis_mix = Counts::new();
        all().for_each(|(_, point, _)| self::tally(&mut basis_mix, point.quality, 1));
        Self {
            solver: tally.name.clone(),
            auctions_attempted: attempted,
            answered: claims.answered,
            bids: claims.bids,
            valid: claims.valid,
            transport: claims.transport,
            deadline_miss: claims.deadline_miss,
            implausible: claims.implausible,
            errors: tally.errors.clone(),
            answer_rate_pct: percent(claims.answered, attempted),
            bid_rate_pct: percent(claims.bids, claims.answered),
            valid_rate_pct: percent(claims.valid, claims.bids),
            transport_rate_pct: percent(claims.transport, attempted),
            deadline_miss_rate_pct: percent(claims.deadline_miss, attempted),
            surplus_wei: all().map(|(.., attempt)| attempt.surplus).sum(),
            winner_surplus_wei: all().map(|(_, point, _)| point.surplus).sum(),
            lost_to_errors_wei: all().filter(|it| !answered(it)).map(|it| it.1.surplus).sum(),
            capture_pct: share(surpluses(all())),
            capture_conditional_pct: share(surpluses(all().filter(answered))),
            capture_exact_basis_pct: share(surpluses(all().filter(|it| it.1.quality == EXACT))),
            capture_ex_artefact_pct: share(surpluses(paired.sound())),
            capture_conditional_ex_artefact_pct: share(surpluses(paired.sound().filter(answered))),
            per_bid_median_ratio: ratios.median(),
            per_bid_ratio_n: ratios.0.len(),
            per_bid_ratio_basis: "answers with a solution, without implausible ones, artefacts and zero winners",
            basis_mix,
            artefact_auctions: artefact_auctions(summary, tally, &paired.artefacts),
            p50_ms: latency(0.5),
            p95_ms: latency(0.95),
            max_ms: latency(1.0),
            latency_basis: "whole answers, late ones included",
            field_rank: ranks(claims),
            official: tally
                .is_official()
                .then(|| official(summary, tally, (paired, winnings), meta)),
        }
    }
}

fn artefact_auctions(summary: &Summary, tally: &Tally, all: &[Artefact]) -> Vec<ArtefactAuction> {
    let describe = |artefact: &Artefact| {
        let attempt = tally.attempts.get(&artefact.auction_id)?;
        Some(ArtefactAuction {
            artefact: *artefact,
            rest_wei: artefact.rest_wei,
            our_surplus_wei: Wei(attempt.surplus),
            answered: attempt.is_answered,
            winner_reference_score: summary.points.get(&artefact.auction_id)?.reference_score,
        })
    };
    all.iter().filter_map(describe).collect()
}

fn official(
    summary: &Summary,
    tally: &Tally,
    (paired, winnings): (&Paired<'_>, &Winnings<'_>),
    meta: &Meta,
) -> OfficialFigures {
    let sound = paired.sound().filter_map(|(id, ..)| Some((*id, winnings.0.get(id)?)));
    let sound: BTreeMap<_, _> = sound.collect();
    let results = Results::of(winnings);
    let score_wei: Decimal = sound.values().map(|auction| auction.captured()).sum();
    let winner_score_wei: Decimal = paired.sound().map(|(_, point, _)| point.score).sum();
    OfficialFigures {
        score_wei,
        winner_score_wei,
        capture_pct: capture(score_wei.0, winner_score_wei.0),
        rulings: tally.rulings.clone(),
        earnings: Earnings::new(summary, &sound, meta),
        consistency: (tally.shares.auctions > 0).then(|| {
            consistency(summary, (tally, winnings), results.auctions(Fate::Won), &meta.options)
        }),
        results,
    }
}

fn consistency(
    summary: &Summary,
    (tally, winnings): (&Tally, &Winnings<'_>),
    wins: u64,
    options: &Options,
) -> ConsistencyShare {
    let success = |solver: &Address| summary.field.get(solver)?.success_rate();
    let own_rate = options.self_address.as_ref().and_then(success);
    // The success rate of a solver without a win is 0.
    let rate = if wins == 0 { 0.0 } else { own_rate.unwrap_or(1.0) };
    let shares = &tally.shares;
    let orders = || winnings.0.values().flat_map(|auction| &auction.orders);
    let repeated: f64 = orders().map(|it| it.order.share * (1.0 - it.part.to_f64())).sum();
    let used_up = orders().filter(|it| it.order.share > 0.0 && it.part.is_none()).count() as u64;
    let metric = (shares.own - repeated).max(0.0) * rate;
    let rivals =
        shares.field.iter().map(|(solver, shares)| shares * success(solver).unwrap_or(0.0));
    let share = Some(metric / (metric + rivals.sum::<f64>())).filter(|share| share.is_finite());
    ConsistencyShare {
        challenger_metric: round(metric, 4),
        challenger_orders_bid: shares.orders_bid.saturating_sub(used_up),
        challenger_share_pct: share.map(|share| round(100.0 * share, 2)),
        success_rate: rate,
        success_rate_assumed: wins > 0 && own_rate.is_none(),
        surplus_estimated: shares.estimated,
        win_floor_met: wins > 0,
        counterfactual_wins: wins,
        budget_cow: options.consistency_budget,
        consistency_cow_estimate: share
            .zip(options.consistency_budget)
            .map(|(a, b)| round(a * b, 2)),
    }
}

fn ranks(claims: &Claims) -> Option<Ranks> {
    let all = &claims.ranks;
    let within = |top| {
        let count = all.iter().filter(|(rank, ..)| *rank <= top).count();
        percent(count as u64, all.len() as u64).map(|share| round(share, 1))
    };
    let mut leaders = BTreeMap::<Address, Vec<Option<f64>>>::new();
    for (leader, gap) in all.iter().filter_map(|(_, leader, gap)| Some(((*leader)?, *gap))) {
        leaders.entry(leader).or_default().push(gap);
    }
    let rival = |(solver, gaps): (Address, Vec<Option<f64>>)| Rival {
        solver,
        wins: gaps.len(),
        median_gap_bps: gaps.into_iter().flatten().collect::<Sorted>().percentile(0.5),
    };
    let mut rivals: Vec<Rival> = leaders.into_iter().map(rival).collect();
    rivals.sort_by_key(|rival| Reverse(rival.wins));
    rivals.truncate(5);
    Some(Ranks {
        auctions_ranked: all.len(),
        no_valid_bid: claims.unranked,
        rank1_pct: within(1)?,
        top3_pct: within(3)?,
        median_rank: all.iter().map(|it| it.0 as f64).collect::<Sorted>().percentile(0.5)? as u64,
        median_gap_bps: all.iter().filter_map(|it| it.2).collect::<Sorted>().percentile(0.5),
        rivals,
    })
}

/// One real solver's consistency metric.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Leader {
    pub(crate) solver: Address,
    pub(crate) shares: f64,
    pub(crate) success_rate: f64,
    pub(crate) metric: f64,
    pub(crate) share_pct: f64,
}

/// The real field, the highest metric first.
pub(super) fn leaderboard(summary: &Summary) -> Vec<Leader> {
    let rated = || {
        summary
            .field
            .iter()
            .map(|(solver, it)| (*solver, it.shares, it.success_rate().unwrap_or(0.0)))
    };
    let pool: f64 = rated().map(|(_, shares, rate)| shares * rate).sum();
    let leader = |(solver, shares, success_rate): (Address, f64, f64)| Leader {
        solver,
        shares: round(shares, 4),
        success_rate,
        metric: round(shares * success_rate, 4),
        share_pct: if pool > 0.0 { round(100.0 * shares * success_rate / pool, 2) } else { 0.0 },
    };
    let mut leaders: Vec<Leader> = rated().map(leader).collect();
    leaders.sort_by(|a, b| b.metric.total_cmp(&a.metric).then(b.shares.total_cmp(&a.shares)));
    leaders
}
