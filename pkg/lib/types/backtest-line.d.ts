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
  /** Settlements within the window that the record names, and that the node's logs left out. */
  txs_missed_by_scan?: number;
  /** The chain had not yet passed the time in which another winner may settle. */
  winners_may_be_incomplete?: boolean;
  /** How many pools `--liquidity baseline` put into a body that had none. */
  pools_added?: number | null;
  record?: RecordState | null;
  /** How many pools the body offered to the solvers. */
  body_pools?: number | null;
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
  /** The place of its best proposal among the real bids, from 1, as the protocol ranks them. */
  rank?: number | null;
  win?: Win | null;
  consistency?: Consistency | null;
  orders?: OrderResult[];
  /** The best first, up to a limit. */
  solutions?: SolutionResult[];
  /** How many more there are. They are judged and counted as the listed ones are. */
  solutions_not_listed?: number;
};

/** How an answer, a solution or an order fared. */
type Fate = "won" | "lost" | "no_bid" | "filtered" | "proposed" | "not_proposed" | "unproven" | "dropped" | "rejected" | "already_won";

/** What a win is worth. CoW may correct prices or exclude an auction, so these are estimates. */
type Win = {
  score_wei: Amount;
  reference_score_wei: Amount;
  uncapped_reward_wei: Amount;
  /** `null` where the fees that cap it are unknown. */
  reward_wei: Amount | null;
  /** What failing to settle would cost. */
  penalty_at_stake_wei: Amount;
  /** `null` unless it was simulated or declared. */
  gas: number | null;
  gas_source: GasSource | null;
  /** That gas at the body's `effectiveGasPrice`. */
  gas_cost_wei: Amount | null;
  /** The solver's own fees, at the auction's prices of their tokens. */
  network_fee_wei: Amount | null;
  /** What its simulated route fell short of its prices, which the solver pays. */
  slippage_wei?: Amount | null;
  /** The reward and the fees, less gas and slippage, if it settles in time. */
  net_wei: Amount | null;
};

/** How a win's gas is known, from the more to the less certain. */
type GasSource = "simulated" | "declared";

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
  /** `null` if it was not proposed. */
  offer?: Offer | null;
  /** `null` unless a bid kept the proposal from winning. */
  gap?: Gap | null;
  /** Its part of the entry's consistency `shares`. */
  share?: number;
  /** The pools of the real winner's route that the solver's solutions for this order name too. */
  pools_shared?: `0x${string}`[];
  /** Those solutions have calls of their own, which may reach other pools without naming them. */
  has_custom_route?: boolean;
};

/** A proposal's part in one order. The four amounts are atoms on the order's own side: sold by a sell order, and bought by a buy order. */
type Offer = {
  score_wei: Amount;
  /** The solver's own fee; `null` if the sell token has no price. */
  network_fee_wei: Amount | null;
  /** What the proposal fills. */
  filled: Amount;
  /** What the auction showed as open. */
  open: Amount;
  /** What the order was signed for. */
  size: Amount;
  /** What this auction's real winners filled. */
  executed: Amount;
};

/** How far a proposal was from winning. A batch's amounts are divided evenly among its orders. */
type Gap = {
  /** The score that it lacked to draw level. */
  short_wei: Amount;
  /** How much better the rival's price on this order was, if the rival held it too. */
  bps: number | null;
  /** What the solver kept: its `fee`, and whatever its route gives beyond its prices. */
  own_fee_wei: Amount | null;
  /** How much higher its score would have been had it kept nothing. */
  fee_score_wei: Amount;
  gas_cost_wei: Amount | null;
};

type SolutionResult = {
  id: number;
  /** The ids of its parts, if the driver merged it. `id` is one of them. */
  merged_ids?: number[];
  outcome: Fate;
  /** For a dropped solution, the score before protocol fees, if it has one. */
  score_wei: Amount | null;
  /** What stands behind a solution's prices. */
  proof?: "simulated" | "consistent_as_declared" | "unproven" | "unchecked";
  /** Steps that were recomputed from the body's pools pay for its trades. */
  recomputed?: boolean;
  /** Why it is dropped, unproven or unchecked. */
  reason?: string;
  detail?: string;
  trades?: TradeResult[];
  simulation?: Simulated | null;
  /** The solution's own `gas`. */
  declared_gas?: number | null;
  /** Only the replay of a single auction has it. */
  route?: RouteStep[];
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
  /** What the transaction uses, without any fee for data on a rollup's parent chain. */
  gas: number;
  /** The node ran the transaction itself. Otherwise `gas` is measured inside a call, where storage is warm and refunds are not seen. */
  gas_is_exact?: boolean;
  /** What the settlement contract lost, beyond rounding, at the reference prices. */
  buffer_loss_wei: Amount;
  /** By how much the route fell short, which the solver pays. Its own fee is not set against this. */
  slippage_wei: Amount;
  /** Of the traders and of the settlement contract. */
  balance_changes: BalanceChange[];
  /** The settlement contract, the flash-loan router or the first wrapper. */
  to: Address | null;
  calldata: `0x${string}`;
  access_list?: Access[];
};

type BalanceChange = {
  holder: Address;
  token: Address;
  change: Amount;
};

/** An entry of a transaction's access list (EIP-2930), as nodes write it. */
type Access = {
  address: Address;
  storageKeys: FixedBytes[];
};

/** One of a solution's main interactions. */
type RouteStep = {
  /** The id of one of the body's pools; `null` for a call of the engine's own. */
  pool_id: string | null;
  /** The pool, or the contract that is called. */
  address: Address | null;
  /** The buffers stand in for it, so it is not run. */
  internalized: boolean;
  inputs: RouteAmount[];
  outputs: RouteAmount[];
};

/** An amount that a step declares. */
type RouteAmount = {
  token: Address;
  symbol: string;
  decimals: number | null;
  atoms: Amount;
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
  /** The record's bids in their order of rank. Beside an engine, only the best are listed. */
  bids?: RealBid[];
  /** How many are not listed. */
  more_bids?: number;
  /** The run's `--self-address`, all of whose bids are listed. */
  self_address?: Address | null;
  routes?: WinnerRoute[];
  /** The worth of the chain's coin, by the auction's price of a stablecoin. */
  usd_per_native?: Dollars | null;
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
  /** The orders of its wins, but for those whose fate is unknown. */
  orders_won?: number;
  settled_in_time?: number;
};

/** A bid of the record. */
type RealBid = {
  solver: Address;
  score_wei: Amount;
  /** How it really fared: `won`, `lost` or `filtered`. */
  outcome: Fate;
  /** What it offered for those of its orders that some bid won. */
  offers?: RealOffer[];
};

/** A real bid's part in one order. */
type RealOffer = {
  /** The order's position in `official.orders`. */
  order: number;
  score_wei: Amount;
  /** How much better the winner's price was. */
  gap_bps?: number | null;
};

/** The pools that one winning transaction swapped through, for any of its orders. */
type WinnerRoute = {
  orders: `0x${string}`[];
  pools: UsedPool[];
};

/** A pool that a winner swapped through. */
type UsedPool = {
  /** Its address, or the id of a Uniswap V4 pool. */
  pool: `0x${string}`;
  /** Whose event it logged. A fork of that protocol has the same name. */
  protocol: string;
  /** Whether the auction's body offered it to the engine. */
  in_body?: boolean;
};

/** US dollars in decimal, with up to six places. */
type Dollars = string;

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
  /** What a restarted watch needs to tell a late log from one that it has had. */
  taken_up?: TakenUp | null;
  /** Troubles that a reader should know of, such as an archive that could not be written. */
  notices: string[];
  /** How often the cache had an entry, lacked one and was written to. */
  cache: number[] | null;
  /** What shaped the rows, of which `run` has only the digest. */
  settings?: unknown;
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

/** The recent transactions that a watch has dealt with. */
type TakenUp = {
  /** The list is complete from this block on. */
  from_block: number;
  /** In a `_meta` line, only those that no row names. */
  places: Sighting[];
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
  /** The percentage of wins that is taken not to settle; `null` for the rate in the window. */
  failure_rate_pct?: number | null;
  /** What decides between two solvers. */
  metric?: Metric;
  self_address: Address | null;
  simulate: boolean;
  fork: boolean;
  filtered: boolean;
  /** The auctions were picked by id, so they stand for no stretch of time. */
  by_id?: boolean;
};

/** What decides between two solvers. */
type Metric = "score" | "net";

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

/** A solver's outcomes and wins, with every order filled only once. */
type OfficialFigures = {
  /** Its score on the orders that a real solver got. These three leave out artefacts. */
  score_wei: Amount;
  winner_score_wei: Amount;
  capture_pct: number | null;
  /** Auctions by outcome. */
  outcomes: Record<string, number>;
  /** Auctions lost to a bid of the very same score. */
  ties: number;
  won_score_wei: Amount;
  /** Over the wins whose cap is known. */
  reward_wei: Amount;
  wins_without_cap: number;
  uncapped_reward_wei: Amount;
  penalty_at_stake_wei: Amount;
  /** The place of its best proposal among the real bids; `null` if it never had one. */
  ranks: Places | null;
  /** `null` if no auction was run again. */
  earnings: Earnings | null;
  /** Answers that came in time and as a list of solutions, yet that the driver refuses. */
  rejected: number;
  /** Answers that were the engine's own, well-formed `error`. */
  declined: number;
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
  /** For each kind of fault, the first auction that showed it and what was wrong. */
  examples: Record<string, [number, string]>;
  /** Those on which the solver bid come first. */
  largest_losses: LargestLoss[];
  consistency: ConsistencyShare | null;
};

/** Where a solver's proposals came among the real bids, as the protocol ranks them. */
type Places = {
  auctions: number;
  first: number;
  top_three: number;
  median: number;
};

/** A solver's earnings. Auctions with a wrong reference price are left out. */
type Earnings = {
  /** The auctions that were run again. */
  auctions: number;
  wins: number;
  /** Of all `wins`. */
  score_wei: Amount;
  /** The wins whose fee and gas are known. */
  priced: number;
  /** Those of them whose gas was simulated, and not declared. */
  simulated: number;
  without_gas: number;
  without_fee: number;
  /** The priced wins whose reward is unknown, and the most that those rewards can be. */
  without_reward: number;
  unknown_rewards_at_most_wei: Amount;
  reward_wei: Amount;
  network_fee_wei: Amount;
  gas_cost_wei: Amount;
  slippage_wei: Amount;
  expected_penalty_wei: Amount;
  /** Without the rewards that are unknown. `null` if there are wins, and none is priced. */
  net_wei: Amount | null;
  net_usd: Dollars | null;
  /** The wins that cost more than they bring even if they settle, and what they lose together. */
  losing_wins: number;
  losing_wei: Amount;
  /** The wins that lose money unless a reward that is unknown makes up for it. */
  doubtful_wins: number;
  largest: LargestWin | null;
  /** On the orders that nobody executed. They are in no other figure here. */
  unexecuted: Account;
  /** The wins of either kind whose prices nothing but the engine vouches for. */
  unchecked_wins: number;
  failure_rate: FailureRate;
  /** The median over the auctions, by their prices of stablecoins. */
  usd_per_native: Dollars | null;
  /** `null` with fewer than two auctions, or for auctions that were picked by id. */
  weekly: Weekly | null;
};

/** The win that earns most. */
type LargestWin = {
  auction_id: number;
  net_wei: Amount;
  /** The net earnings of all the others. */
  rest_wei: Amount;
};

/** The earnings of some wins. The amounts cover the `priced` ones. */
type Account = {
  wins: number;
  /** Of all `wins`. */
  score_wei: Amount;
  /** The wins whose fee and gas are known. */
  priced: number;
  /** Those of them whose gas was simulated, and not declared. */
  simulated: number;
  without_gas: number;
  without_fee: number;
  /** The priced wins whose reward is unknown, and the most that those rewards can be. */
  without_reward: number;
  unknown_rewards_at_most_wei: Amount;
  reward_wei: Amount;
  network_fee_wei: Amount;
  gas_cost_wei: Amount;
  slippage_wei: Amount;
  expected_penalty_wei: Amount;
  /** Without the rewards that are unknown. `null` if there are wins, and none is priced. */
  net_wei: Amount | null;
  net_usd: Dollars | null;
  /** The wins that cost more than they bring even if they settle, and what they lose together. */
  losing_wins: number;
  losing_wei: Amount;
  /** The wins that lose money unless a reward that is unknown makes up for it. */
  doubtful_wins: number;
  largest: LargestWin | null;
};

/** The share of wins that is taken not to settle in time. */
type FailureRate = {
  percent: number;
  basis: FailureBasis;
};

/** Where a rate of failure comes from. */
type FailureBasis = "given" | "own" | "field" | "none";

/** The window's net earnings, scaled to seven days. */
type Weekly = {
  window_hours: number;
  net_wei: Amount;
  net_usd: Dollars | null;
  /** The ends of its 95 % interval, by resampling the auctions. */
  interval_wei: Amount[];
  interval_usd: Dollars[] | null;
};

type LargestLoss = {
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
  /** Each solver's verdict, whether or not `--readiness` was given. */
  verdicts: Assessment[];
  losses: Losses[];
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

/** A solver's verdict, and why. */
type Assessment = {
  /** The solver's name. */
  solver: string;
  /** Its verdict. */
  verdict: Verdict;
  /** The checks that decided it, in one line. */
  reason: string;
};

/** Why a solver lost the orders that it lost. It serializes as JSON. */
type Losses = {
  format: number;
  network: Network | null;
  /** The engine's name, or the address of the real bids. */
  solver: string;
  basis: Bidder;
  auctions: number;
  /** Auctions with a wrong reference price, or without the record that would tell. */
  auctions_left_out: number;
  orders_won: number;
  lost: LossTotal;
  causes: ByCause[];
  /** A change is left out if a smaller one of its kind wins as much. */
  changes: Gain[];
  pairs: ByName[];
  sizes: ByName[];
  rivals: ByRival[];
  pools: ByPool[];
  /** Those that were lost by less than 5 basis points of price. */
  near_misses: LossTotal;
  /** The nearest of them. */
  nearest: LostOrder[];
  /** The largest on which the solver bid. */
  largest: LostOrder[];
  /** What is missing from the run, or doubtful in it. */
  notices: string[];
  /** Every lost order, by auction. A `_meta` line leaves this out. */
  orders?: LostOrder[] | null;
};

/** A chain with a CoW Protocol orderbook. It parses from its name, a common alias or its chain id, in any letter case. */
type Network = "mainnet" | "arbitrum" | "base" | "gnosis" | "polygon" | "avalanche" | "bnb" | "ink" | "linea" | "plasma" | "sepolia";

/** Whose bids are meant. */
type Bidder = "engine" | "real_bids";

/** Some lost orders together. */
type LossTotal = {
  orders: number;
  /** What was at stake: the real winners' score on these orders. */
  score_wei: Amount;
  /** The score that the solver's bids lacked; `null` if it made none. */
  short_wei: Amount | null;
  median_gap_bps: number | null;
  /** The cause with the most at stake. */
  main_cause: Cause | null;
};

/** Why an order was lost. */
type Cause = "own_fee" | "route" | "smaller_fill" | "tie" | "other_orders" | "filtered" | "not_proposed" | "unproven" | "rejected" | "deadline" | "no_bid";

/** The orders that were lost for one cause. */
type ByCause = {
  cause: Cause;
  orders: number;
  /** What was at stake: the real winners' score on these orders. */
  score_wei: Amount;
  /** The score that the solver's bids lacked; `null` if it made none. */
  short_wei: Amount | null;
  median_gap_bps: number | null;
  /** The cause with the most at stake. */
  main_cause: Cause | null;
  /** What the solver kept for itself in these bids. */
  own_fee_wei: Amount | null;
  reasons: Record<string, number>;
};

/** What one change would have won, had the rivals bid as they did. */
type Gain = {
  change: Change;
  orders: number;
  score_wei: Amount;
};

/** One thing that a solver could do otherwise. */
type Change = "fee_at_cost" | "no_fee" | "one_bps_better" | "five_bps_better" | "twenty_five_bps_better" | "split_batches" | "propose_more" | "prove_prices";

/** The orders that were lost on one pair, or of one size. */
type ByName = {
  name: string;
  orders: number;
  /** What was at stake: the real winners' score on these orders. */
  score_wei: Amount;
  /** The score that the solver's bids lacked; `null` if it made none. */
  short_wei: Amount | null;
  median_gap_bps: number | null;
  /** The cause with the most at stake. */
  main_cause: Cause | null;
};

/** The orders that were lost to one solver. */
type ByRival = {
  solver: Address;
  orders: number;
  /** What was at stake: the real winners' score on these orders. */
  score_wei: Amount;
  /** The score that the solver's bids lacked; `null` if it made none. */
  short_wei: Amount | null;
  median_gap_bps: number | null;
  /** The cause with the most at stake. */
  main_cause: Cause | null;
};

/** The orders that were lost to transactions through one pool that the solver's route did not name. */
type ByPool = {
  /** Its address, or the id of a Uniswap V4 pool. */
  pool: `0x${string}`;
  /** Whose event it logged. A fork of that protocol has the same name. */
  protocol: string;
  /** Whether the auction's body offered it to the engine. */
  in_body?: boolean;
  orders: number;
  /** What was at stake: the real winners' score on these orders. */
  score_wei: Amount;
  /** The score that the solver's bids lacked; `null` if it made none. */
  short_wei: Amount | null;
  median_gap_bps: number | null;
  /** The cause with the most at stake. */
  main_cause: Cause | null;
  /** In some of them, the solver's own calls may have reached the pool without naming it. */
  may_be_used: boolean;
};

/** One order that was lost in one auction. */
type LostOrder = {
  auction_id: number;
  order: Label;
  cause: Cause;
  /** The driver's or the proof's reason, where there is one. */
  reason: string | null;
  rival: Address | null;
  /** What was at stake: the real winner's score on the order, or the solver's own if nobody won it. */
  score_wei: Amount;
  /** The solver's own score on the order. */
  offered_wei: Amount | null;
  /** The score that its bid lacked. */
  short_wei: Amount | null;
  /** How much better the rival's price was. */
  gap_bps: number | null;
  /** What the solver kept for itself. */
  own_fee_wei: Amount | null;
  /** The pools of the winner's transaction that the solver's route does not name. */
  pools: UsedPool[];
  /** The solver's route has calls of its own, which may reach those pools without naming them. */
  has_custom_route: boolean;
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
