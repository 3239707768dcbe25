// Generated from the Rust types: see docs/formats.md.
export type { BacktestLine };

/** One line of a backtest: an auction's row, or the `_meta` line that ends a run. */
type BacktestLine = Row | Line;

/** The result of one auction. It serializes as one line of JSON. */
type Row = {
  v: string;
  chain: string;
  env: Env;
  auction_id: number;
  settlement_block: number;
  block_ts: number | null;
  age_hours: number | null;
  winner_txs: WinnerTx[];
  winner_surplus_wei: Wei;
  winner_fee_wei: Wei;
  baseline_quality: string;
  body_sha256: string;
  api_check?: string | null;
  auction_start_block?: number | null;
  auction_deadline_block?: number | null;
  auction_start_ts?: number | null;
  winner_reference_score?: Amount | null;
  expired_orders_pct?: number | null;
  validto_clamped?: number;
  solvers?: Record<string, Entry>;
  original_deadline?: string | null;
  replay_deadline?: string | null;
  budget_s?: number | null;
  budget_source?: BudgetSource | null;
  original_budget_upper_s?: number | null;
  original_budget_upper_basis?: string | null;
  format: number;
  run: Stamp | null;
  winner_trades: TradeSurplus[];
  /** Winning trades that add nothing, by reason. */
  trade_exclusions?: Record<string, number>;
  /** Transactions that named this auction but did not prove it. */
  foreign_txs?: number;
  /** The chain had not yet passed the time in which another winner may settle. */
  winners_may_be_incomplete?: boolean;
  record?: RecordState | null;
  official: Winners | null;
};

/** Which of CoW Protocol's two deployments ran an auction. They number auctions independently. */
type Env = "prod" | "staging";

type WinnerTx = {
  tx: FixedBytes;
  block: number;
  submitter: Address;
  entry: string;
  surplus_wei: Wei;
  fee_wei: Wei;
  trades: number;
};

/** hexadecimal string */
type FixedBytes = `0x${string}`;

/** hexadecimal string */
type Address = `0x${string}`;

/** An amount that JSON holds as a bare integer, as cow-backtester's keys have it. Every newer key is a `Decimal`. */
type Wei = number;

/** A whole number of atoms or wei, in decimal. */
type Amount = string;

/** One solver's answer. A failed one has none of the keys before `latency_ms`. */
type Entry = {
  solve_error?: string | null;
  driver_result?: string | null;
  best_surplus_wei?: Wei | null;
  best_single_wei?: Wei | null;
  n_solutions?: number | null;
  n_valid?: number | null;
  invalid?: Record<string, number> | null;
  fairness?: Fairness | null;
  fairness_filtered?: number | null;
  valid_zero_surplus?: number | null;
  udcp_checked?: number | null;
  udcp_violations?: number | null;
  latency_ms: number;
  outcome: Outcome;
  flags?: string[];
  field_rank?: FieldRank | null;
  /** The trades that make up `best_surplus_wei`. */
  trades?: TradeSurplus[];
  official: Official | null;
};

type Fairness = "evaluated" | "not_evaluated";

type Outcome = "answered" | "deadline_miss" | "transport";

type FieldRank = {
  rank: number;
  field_size: number;
  winner_solver: Address | null;
  winner_score_wei: Wei;
  gap_to_winner_bps: number | null;
  beats_winner: boolean;
  filtered_out_bids: number;
  field_solvers: number;
  rank_basis: string;
  historical_self?: HistoricalBid | null;
  score_wei: Wei;
  rank_combined?: number | null;
  combined_score_wei?: Wei | null;
};

type HistoricalBid = {
  score_wei: Wei;
  ranking: number | null;
  is_winner: boolean;
  filtered_out: boolean;
};

/** A trade's surplus before fees. */
type TradeSurplus = {
  order: Label;
  surplus_wei: Amount;
};

/** An order, and the groups under which reports count it. */
type Label = {
  /** An order's id: its digest, its owner and its expiry, 56 bytes in all. */
  uid: `0x${string}`;
  pair: string;
  size: string;
};

/** A solver's answer under the protocol's own rules. */
type Official = {
  outcome: Fate;
  rejection?: {
    /** The driver's own label. */
    driver_result: string;
    reason: string;
    detail?: string;
  };
  /** The fair, proven, proposed solutions that can win together. Capture counts this. */
  score_wei: Amount;
  n_solutions: number;
  /** Those that the driver keeps. */
  n_valid: number;
  dropped?: Record<string, number>;
  proofs?: Record<string, number>;
  implausible?: number;
  /** Why a simulation that was asked for did not take place. */
  not_simulated?: string | null;
  win?: Win | null;
  consistency?: Consistency | null;
  orders?: OrderResult[];
  /** The best first, up to a limit. */
  solutions?: SolutionResult[];
};

/** How an answer, a solution or an order fared. */
type Fate = "won" | "lost" | "no_bid" | "filtered" | "proposed" | "not_proposed" | "unproven" | "dropped" | "rejected";

/** What a win is worth. The production calculation is not public, so these are estimates. */
type Win = {
  score_wei: Amount;
  reference_score_wei: Amount;
  uncapped_reward_wei: Amount;
  /** `null` where the fees that cap it are unknown. */
  reward_wei: Amount | null;
  /** What failing to settle would cost. */
  penalty_at_stake_wei: Amount;
};

/** The terms of the consistency metric with the solver in the field. */
type Consistency = {
  shares: number;
  orders_bid: number;
  /** Some fees were unknown, so what the trader would have kept is estimated. */
  estimated?: boolean;
  field: Record<string, number>;
};

type OrderResult = {
  order: Label;
  outcome: Fate;
  /** Its part of the entry's `score_wei`. */
  score_wei: Amount;
  /** How an order's fee policies are known, from the most to the least certain. */
  fee_policies?: "exempt" | "body" | "published" | "confirmed" | "derived" | "unknown";
  /** The solver whose bid took the order's pair, or set the baseline that was missed. */
  lost_to?: `0x${string}`;
  /** By how much that bid scored more: on the whole, or on the pair if it set the baseline. */
  behind_wei?: string;
  /** The same on this order alone, where that bid holds it too. */
  behind_on_order_wei?: Amount | null;
};

type SolutionResult = {
  id: number;
  outcome: Fate;
  /** For a dropped solution, the score before protocol fees, if it has one. */
  score_wei: Amount | null;
  /** What stands behind a solution's prices. */
  proof?: "simulated" | "consistent_as_declared" | "unproven";
  /** Why it is dropped or unproven. */
  reason?: string;
  detail?: string;
  trades?: TradeResult[];
  simulation?: Simulated | null;
};

/** The amounts that the driver would bid, after all fees. */
type TradeResult = {
  order: Label;
  sold: Amount;
  bought: Amount;
  /** `null` for liquidity that the solver brings, which does not score. */
  score_wei: Amount | null;
  fee_policies: FeeSource;
};

/** How an order's fee policies are known, from the most to the least certain. */
type FeeSource = "exempt" | "body" | "published" | "confirmed" | "derived" | "unknown";

type Simulated = {
  block: number;
  succeeded: boolean;
  revert_reason?: string | null;
  /** Execution and calldata. Reading balances first warms storage, so a real transaction differs. */
  gas: number;
  /** What the settlement contract lost, beyond rounding, at the reference prices. */
  buffer_loss_wei: Amount;
  /** Of the traders and of the settlement contract. */
  balance_changes: BalanceChange[];
  calldata: `0x${string}`;
};

type BalanceChange = {
  holder: Address;
  token: Address;
  change: Amount;
};

/** Where a `Budget` comes from. */
type BudgetSource = "override" | "observed" | "assumed";

/** Ties a line to its run. A run that is killed writes no `_meta`, so each row carries this. */
type Stamp = {
  /** The fingerprint of the settings. */
  settings: string;
  /** The blocks of the whole window, before any sharding. */
  window: Blocks;
  /** This share of that many. */
  shard?: [number, number] | null;
  /** The number of the watch cycle, from 1. */
  cycle?: number | null;
};

/** A range of blocks with both ends included. In JSON it is `[first, last]`. */
type Blocks = [number, number];

type RecordState = "found" | "absent" | "unavailable";

/** The real winners, by the protocol's score. */
type Winners = {
  score_wei: Amount;
  /** Whether that is the record's figure. Otherwise it is worked out from the uniform prices, and so includes the winners' network fees. */
  from_record: boolean;
  /** A winning trade hands out over twice the value that it takes, so a reference price is wrong. */
  misvalued?: boolean;
  orders: WonOrder[];
  field?: Record<string, Standing>;
};

type WonOrder = {
  order: Label;
  solver: Address;
  score_wei: Amount;
};

/** One solver's terms of the consistency metric (CIP-85). */
type Standing = {
  /** Its shares of the executed orders' surplus, added up. */
  shares: number;
  orders_won?: number;
  settled_in_time?: number;
};

type Line = {
  _meta: Closing;
};

/** One window's coverage. The keys up to `validto_clamped_auctions` are cow-backtester's. */
type Closing = {
  v: string;
  chain: string;
  env: Env;
  from_block: number;
  to_block: number;
  budget_s: number;
  budget_source: BudgetSource | null;
  /** `s3` or `archive`. */
  bodies_source: string;
  /** The path as typed. */
  archive_bodies: string | null;
  /** The path as typed. */
  bodies_dir: string | null;
  /** The cap; 0 for none. */
  max_auctions: number;
  threshold_profile: string;
  /** Transactions with a trade in the window. */
  settlement_txs_found: number;
  /** Auctions that they name, before any cap or filter. */
  auctions_formed: number;
  rows: number;
  skipped: Record<string, number>;
  failed_ranges: Blocks[];
  unscanned_blocks: number;
  competition_missing: number;
  validto_clamped_auctions: number;
  format: number;
  /** `null` in a line of cow-backtester. */
  run: Stamp | null;
  /** The window was not finished. */
  partial: boolean;
  /** Auctions that a filter left out. */
  not_selected: number;
  /** Transactions that a watch will look at again. */
  deferred?: Deferred[];
  /** Where a watch has got to, with the hashes by which it notices a reorganisation. */
  position?: Position | null;
  /** Troubles that a reader should know of, such as an archive that could not be written. */
  notices: string[];
  /** How often the cache had an entry, lacked one and was written to. */
  cache: number[] | null;
  /** What shapes the report but not the rows. */
  options: Options;
  winner_surplus_artefacts: Artefact[];
  caveats: string[];
  readiness: Readiness[] | null;
  scorecard: Scorecard;
};

/** A transaction whose auction could not be replayed yet. */
type Deferred = {
  /** The transaction. */
  place: Sighting;
  /** When it was first put off, in seconds since 1970. */
  since: number;
  /** Whether its auction has been counted as formed. */
  is_formed: boolean;
};

/** A transaction with a matching log. They sort by block, then hash. */
type Sighting = {
  /** Its block. */
  block: number;
  /** Its hash. */
  tx: FixedBytes;
};

/** A watch's place on its chain. In JSON it is at most 6 kB. */
type Position = {
  /** Nothing before this block is scanned again. */
  first_block: number;
  /** The last block of each recent sweep, with its hash, oldest first. A hash that has changed shows a reorganisation. */
  checkpoints: [number, FixedBytes][];
};

/** The choices behind a report. */
type Options = {
  /** Whether a verdict was asked for. */
  readiness: boolean;
  /** The attempted auctions that READY needs; `null` for 500. */
  min_evidence: number | null;
  /** Whether the consistency leaderboard was asked for. */
  reward_ev: boolean;
  /** The weekly consistency pool in COW. */
  consistency_budget: number | null;
  /** Older auctions get a warning. */
  max_age_hours: number | null;
  /** How many auctions were with the solvers at once. */
  concurrency: number;
  /** The solvers' URLs without their secrets, in order. */
  solver_urls: string[];
  /** A command that repeats the run. */
  reproduce: string | null;
  self_address: Address | null;
  simulate: boolean;
  fork: boolean;
  filtered: boolean;
};

type Artefact = {
  auction_id: number;
  winner_surplus_wei: Wei;
  /** Its surplus as a multiple of that of all sound auctions. */
  ratio: number | null;
};

type Readiness = {
  solver: string;
  auctions_attempted: number;
  answered: number;
  bids: number;
  valid: number;
  transport: number;
  deadline_miss: number;
  implausible: number;
  errors: Record<string, Record<string, number>>;
  answer_rate_pct: number | null;
  bid_rate_pct: number | null;
  valid_rate_pct: number | null;
  transport_rate_pct: number | null;
  deadline_miss_rate_pct: number | null;
  surplus_wei: Amount;
  winner_surplus_wei: Amount;
  lost_to_errors_wei: Amount;
  capture_pct: number | null;
  capture_conditional_pct: number | null;
  capture_exact_basis_pct: number | null;
  capture_ex_artefact_pct: number | null;
  capture_conditional_ex_artefact_pct: number | null;
  per_bid_median_ratio: number | null;
  per_bid_ratio_n: number;
  per_bid_ratio_basis: string;
  basis_mix: Record<string, number>;
  artefact_auctions: ArtefactAuction[];
  p50_ms: number | null;
  p95_ms: number | null;
  max_ms: number | null;
  latency_basis: string;
  field_rank: Ranks | null;
  /** `null` for rows of cow-backtester. */
  official: OfficialFigures | null;
  url: string | null;
  verdict: Verdict;
  chain: string;
  env: Env;
  checks: Check[];
  reproduce: string | null;
  partial: boolean;
  concurrency: number;
  counts: Funnel;
  auctions_per_hour: number | null;
  artefact_rule: Rule;
  budget_s: number;
  budget_source: BudgetSource | null;
  original_budget_upper_s: BudgetBound | null;
  window: Window;
  validity_basis: string;
  fairness_filtered: number;
  fairness_evaluated: number;
  fairness_not_evaluated: number;
  valid_zero_surplus: number;
  udcp_checked: number;
  udcp_violations: number;
  excluded: Excluded;
  skipped: Record<string, number>;
  unscanned_blocks: number;
  validto_clamped_auctions: number;
  sample_capped: boolean;
  min_evidence: number;
  threshold_profile: string;
  threshold_sources: ThresholdSources;
  thresholds: Thresholds;
};

type ArtefactAuction = {
  auction_id: number;
  winner_surplus_wei: Wei;
  /** Its surplus as a multiple of that of all sound auctions. */
  ratio: number | null;
  rest_wei: Wei;
  our_surplus_wei: Wei;
  answered: boolean;
  winner_reference_score: Amount | null;
};

type Ranks = {
  auctions_ranked: number;
  no_valid_bid: number;
  rank1_pct: number;
  top3_pct: number;
  median_rank: number;
  median_gap_bps: number | null;
  rivals: Rival[];
};

type Rival = {
  solver: Address;
  wins: number;
  median_gap_bps: number | null;
};

/** The same under the protocol's own rules. */
type OfficialFigures = {
  /** These three leave out artefacts. */
  score_wei: Amount;
  winner_score_wei: Amount;
  capture_pct: number | null;
  /** Auctions by outcome. */
  outcomes: Record<string, number>;
  /** Auctions lost to a bid of the very same score. */
  ties: number;
  /** Answers that came in time and as a list of solutions, yet that the driver refuses. */
  rejected: number;
  /** Auctions with a solution that the driver keeps. */
  valid: number;
  solutions: number;
  valid_solutions: number;
  dropped: Record<string, number>;
  proofs: Record<string, number>;
  implausible: number;
  /** Auctions by the reason why a simulation did not take place. */
  not_simulated: Record<string, number>;
  /** Orders that were scored without their fee policies. */
  orders_without_policies: number;
  /** Executed orders that only a solution past the driver's limit would have filled. */
  orders_not_proposed: number;
  won_score_wei: Amount;
  /** Over the wins whose cap is known. */
  reward_wei: Amount;
  wins_without_cap: number;
  uncapped_reward_wei: Amount;
  penalty_at_stake_wei: Amount;
  /** For each kind of fault, the first auction that showed it and what was wrong. */
  examples: Record<string, [number, string]>;
  largest_losses: Loss[];
  consistency: ConsistencyShare | null;
};

type Loss = {
  auction_id: number;
  result: OrderResult;
};

type ConsistencyShare = {
  challenger_metric: number;
  challenger_orders_bid: number;
  challenger_share_pct: number | null;
  success_rate: number;
  /** The solver has no real wins in these auctions, so it is taken to settle all that it wins. */
  success_rate_assumed: boolean;
  surplus_estimated: boolean;
  win_floor_met: boolean;
  counterfactual_wins: number;
  budget_cow: number | null;
  consistency_cow_estimate: number | null;
};

/** Whether a solver is fit for production. They sort from best to worst. */
type Verdict = "READY" | "REVIEW" | "NOT READY";

type Check = {
  level: Level;
  label: string;
  detail: string;
};

type Level = "ok" | "warn" | "fail";

/** How many are left at each step, from the settlements found to the auctions with a bid. */
type Funnel = {
  settlements_found: number;
  auctions_formed: number;
  attempted: number;
  replayed: number;
  returned: number;
};

/** The rule that finds artefacts, as a report states it. */
type Rule = {
  ratio: number;
  min_attempted: number;
  group_gap: number;
  evaluated: boolean;
  basis: string;
};

/** The time that the real driver had at most. */
type BudgetBound = {
  p5_s: number;
  p50_s: number;
  p95_s: number;
  p99_s: number;
  min_s: number;
  max_s: number;
  n: number;
  basis: string;
};

type Window = {
  from_block: number;
  to_block: number;
  span_start_ts: number | null;
  span_end_ts: number | null;
  span_hours: number | null;
  ts_basis: string;
};

/** How many settlements were left out, with the three most frequent reasons. */
type Excluded = {
  n: number;
  top: [string, number][];
};

/** Whether each threshold that a flag can set is the `default` or an `override`. */
type ThresholdSources = {
  min_evidence: string;
};

/** Rates are percentages. */
type Thresholds = {
  answer_rate_pass: number;
  answer_rate_warn: number;
  transport_warn: number;
  transport_fail: number;
  deadline_miss_warn: number;
  deadline_miss_fail: number;
  latency_pass_frac: number;
  latency_warn_frac: number;
  validity_pass: number;
  validity_warn: number;
  capture_pass: number;
  capture_warn: number;
  bid_coverage_pass: number;
  field_coverage_excluded_max_frac: number;
  min_evidence: number;
};

type Scorecard = {
  /** Empty where `readiness` holds the same figures. */
  solvers: Figures[];
  sizes: Record<string, Group>;
  pairs: Record<string, Group>;
  field_consistency: Leader[];
  head_to_head: Comparison | null;
};

type Figures = {
  solver: string;
  auctions_attempted: number;
  answered: number;
  bids: number;
  valid: number;
  transport: number;
  deadline_miss: number;
  implausible: number;
  errors: Record<string, Record<string, number>>;
  answer_rate_pct: number | null;
  bid_rate_pct: number | null;
  valid_rate_pct: number | null;
  transport_rate_pct: number | null;
  deadline_miss_rate_pct: number | null;
  surplus_wei: Amount;
  winner_surplus_wei: Amount;
  lost_to_errors_wei: Amount;
  capture_pct: number | null;
  capture_conditional_pct: number | null;
  capture_exact_basis_pct: number | null;
  capture_ex_artefact_pct: number | null;
  capture_conditional_ex_artefact_pct: number | null;
  per_bid_median_ratio: number | null;
  per_bid_ratio_n: number;
  per_bid_ratio_basis: string;
  basis_mix: Record<string, number>;
  artefact_auctions: ArtefactAuction[];
  p50_ms: number | null;
  p95_ms: number | null;
  max_ms: number | null;
  latency_basis: string;
  field_rank: Ranks | null;
  /** `null` for rows of cow-backtester. */
  official: OfficialFigures | null;
};

/** The trades of one pair or one size. */
type Group = {
  trades: number;
  winners: Sums;
  solvers: Record<string, Sums>;
};

/** The surplus before fees and the official score on some trades. */
type Sums = {
  surplus_wei: Amount;
  score_wei: Amount;
};

/** One real solver's consistency metric. */
type Leader = {
  solver: Address;
  shares: number;
  success_rate: number;
  metric: number;
  share_pct: number;
};

/** A candidate against a baseline. It serializes as JSON. */
type Comparison = {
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

/** How a candidate compares with a baseline. */
type Judgement = "better" | "worse" | "cannot_tell_yet";
