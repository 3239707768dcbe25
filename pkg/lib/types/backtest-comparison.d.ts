// Generated from the Rust types: see docs/formats.md.
export type { BacktestComparison };

/** A candidate against a baseline. It serializes as JSON. */
type BacktestComparison = {
  format: number;
  baseline: string;
  candidate: string;
  /** `official_score`, or `surplus` where a run has no official scores. */
  basis: string;
  auctions: number;
  /** Auctions that only one had, whose bodies differ, or that are artefacts. */
  left_out: number;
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

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** How a candidate compares with a baseline. */
type Judgement = "better" | "worse" | "cannot_tell_yet";
