// Generated from the Rust types: see docs/formats.md.
export type { BacktestComparison };

/** A candidate against a baseline. It serializes as JSON. */
type BacktestComparison = {
  format: number;
  baseline: string;
  candidate: string;
  metric: Metric;
  /** What the verdict rests on: `official_score`; `surplus` where a run has no official scores; or `net`. */
  basis: string;
  /** The auctions in which it is known for both. */
  auctions: number;
  baseline_wei: Amount;
  candidate_wei: Amount;
  difference_wei: Amount;
  verdict: Judgement;
  ahead: number;
  behind: number;
  ties: number;
  /** Two-sided. */
  sign_test_p: number;
  /** For the sum of the differences, in wei. */
  interval: number[];
  confidence: number;
  /** Auctions that only one had, whose bodies differ, or that are artefacts. */
  left_out: number;
  /** The baseline's auctions, without artefacts. */
  baseline_auctions: number;
  /** The percentage of them on which the verdict rests. */
  coverage_pct: number;
  min_coverage_pct: number;
  score: Measure;
  /** `null` if it is known for no auction. */
  net: Measure | null;
  /** The auctions of `net` in which a reward is unknown, and so is left out of it. */
  auctions_without_reward: number;
  /** The difference in `net`, were those rewards paid without a cap. */
  uncapped_net_difference_wei: Amount | null;
  /** The two metrics have different verdicts, or point in opposite directions. */
  metrics_differ: boolean;
  /** Outcome, score and net earnings are the same in every auction that both had. */
  identical: boolean;
  auctions_differing: number;
  /** Those auctions, the largest difference first. A `_meta` line lists only the first 20. */
  differing: BothSides[];
  /** How the two runs' settings differ, if they do. */
  settings_differences: string[];
  failure_rate: FailureRate;
  usd_per_native: Dollars | null;
};

/** What decides between two solvers. */
type Metric = "score" | "net";

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** How a candidate compares with a baseline. */
type Judgement = "better" | "worse" | "cannot_tell_yet";

/** The two solvers under one metric. */
type Measure = {
  /** The auctions in which it is known for both. */
  auctions: number;
  baseline_wei: Amount;
  candidate_wei: Amount;
  difference_wei: Amount;
  verdict: Judgement;
  ahead: number;
  behind: number;
  ties: number;
  /** Two-sided. */
  sign_test_p: number;
  /** For the sum of the differences, in wei. */
  interval: number[];
  confidence: number;
};

/** An auction with both solvers' results. */
type BothSides = {
  auction_id: number;
  baseline: Side;
  candidate: Side;
};

/** One solver's result in one auction. */
type Side = {
  /** `null` for a row of cow-backtester. */
  outcome: Fate | null;
  score_wei: Amount;
  /** Without a reward that is unknown. */
  net_wei: Amount | null;
  /** The most that such a reward can be. */
  unknown_reward_at_most_wei: Amount | null;
};

/** How an answer, a solution or an order fared. */
type Fate = "won" | "lost" | "no_bid" | "filtered" | "proposed" | "not_proposed" | "unproven" | "dropped" | "rejected" | "already_won";

/** The share of wins that is taken not to settle in time. */
type FailureRate = {
  percent: number;
  basis: FailureBasis;
};

/** Where a rate of failure comes from. */
type FailureBasis = "given" | "own" | "field" | "none";

/** US dollars in decimal, with up to six places. */
type Dollars = string;
